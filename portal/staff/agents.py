"""The list of agents, and each one's page."""

from typing import Any

from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest

from portal.staff import badges
from portal.staff.agent_operations import Hide, Unhide
from portal.staff.lists import page_of
from portal.staff.record import RecordAdmin
from portal.submissions.models import Agent
from portal.submissions.results import outcome_counts


class AgentAdmin(RecordAdmin[Agent]):
    heading, template = "Agents", "staff/agent.html"
    operations = [Hide, Unhide]
    list_display = ["name", "status", "owner", "submission_count"]
    list_filter = ["published", "sample"]
    search_fields = ["framework", "model", "owner__email", "owner__name"]
    search_help_text = "Agent, model or owner"
    ordering = ["-id"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Agent]:
        return Agent.objects.select_related("owner").annotate(sent=Count("submissions"))

    @admin.display(ordering="framework")
    def name(self, agent: Agent) -> str:
        return str(agent)

    def status(self, agent: Agent) -> str:
        return badges.of_agent(agent)

    @admin.display(ordering="sent", description="Submissions")
    def submission_count(self, agent: Any) -> int:
        return int(agent.sent)

    def details(self, request: HttpRequest, row: Agent) -> dict[str, Any]:
        submissions = row.submissions.select_related("edition__suite")
        page = page_of(request, submissions)
        counts = outcome_counts(page)
        return {"page": page, "rows": [(each, counts[each.pk]) for each in page]}
