"""Searching, filtering and paging the one table that is too large for Django's own ways."""

import re
from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.text import smart_split

from portal.submissions.models import Agent, Evaluation, Run
from portal.tasks.models import Task

_NUMBER = re.compile(r"(?:evaluation )?([0-9]{1,18})", re.IGNORECASE)
_LISTED = Evaluation.objects.select_related("task", "run__submission__agent").only(
    *("state", "outcome", "created_at", "task__slug", "run__hint_level", "run__number"),
    *("run__submission__agent__framework", "run__submission__agent__model"),
)


class EvaluationList(ChangeList):
    def get_results(self, request: HttpRequest) -> None:
        """An index can sort and page numbers alone. Only the page's own rows are then read."""
        super().get_results(request)
        numbers = list(self.result_list.values_list("pk", flat=True))
        rows = _LISTED.in_bulk(numbers)
        self.result_list = [rows[number] for number in numbers if number in rows]


class TaskFilter(admin.RelatedFieldListFilter):
    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[Any]:
        """Django's own loads every task's paper."""
        return list(
            Task.objects.order_by("suite__position", "suite", "slug").values_list("pk", "slug")
        )


def matching(evaluations: QuerySet[Evaluation], search: str) -> QuerySet[Evaluation]:
    """Each word is looked up among the few names there are. Django would try it on every row."""
    # Quotation marks hold a phrase together, as in the other lists.
    if not (words := [word.strip("\"'") for word in smart_split(search)]):
        return evaluations
    tasks = list(Task.objects.values_list("pk", "slug"))
    workers = set(Evaluation.objects.values_list("worker", flat=True).distinct())
    of_agent, conditions = [], []
    for word in words:
        its_tasks = [pk for pk, slug in tasks if word.lower() in slug]
        its_workers = [name for name in workers if word.lower() in name.lower()]
        if its_tasks or its_workers:
            conditions.append(Q(task__in=its_tasks) | Q(worker__in=its_workers) | _by_agent([word]))
        else:
            of_agent.append(word)
    found = Q(*conditions) & _by_agent(of_agent)
    number = _NUMBER.fullmatch(search.strip())
    return evaluations.filter(found | Q(pk=number[1]) if number else found)


def _by_agent(words: list[str]) -> Q:
    agents = Agent.objects.all()
    for word in words:
        agents = agents.filter(
            Q(framework__icontains=word)
            | Q(model__icontains=word)
            | Q(owner__email__icontains=word)
        )
    return Q(run__in=Run.objects.filter(submission__agent__in=agents)) if words else Q()
