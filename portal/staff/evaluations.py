"""The list of evaluations, each one's page, and its files."""

from pathlib import PurePosixPath
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.template.defaultfilters import pluralize
from django.urls import URLPattern
from django_htmx.http import HttpResponseClientRefresh

from portal.lifecycle import leases
from portal.staff import audit, badges, dossier
from portal.staff.downloads import download
from portal.staff.evaluation_list import EvaluationList, TaskFilter, matching
from portal.staff.evaluation_operations import Release, Rerun, Retry, Withhold, rerun_each
from portal.staff.record import RecordAdmin
from portal.submissions.models import Evaluation

MOST_RERUNS = 500


class EvaluationAdmin(RecordAdmin[Evaluation]):
    heading, template = "Evaluations", "staff/evaluation.html"
    operations = [Retry, Rerun, Release, Withhold]
    actions = ["retry", "rerun"]
    list_display = ["number", "status", "task", "agent", "run", "added"]
    list_select_related = ()
    list_per_page = 25
    list_filter = ["state", "outcome", "task__suite", ("task", TaskFilter), "current"]
    search_fields = ["worker"]  # Shows the box. `search` does the work.
    search_help_text = "Number, task, agent, owner or worker"
    sortable_by = ["number"]
    ordering = ["-id"]

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[EvaluationList]:
        return EvaluationList

    def search(
        self, request: HttpRequest, rows: QuerySet[Evaluation], term: str
    ) -> QuerySet[Evaluation]:
        return matching(rows, term)

    def get_object(
        self, request: HttpRequest, object_id: str, from_field: Any = None
    ) -> Evaluation | None:
        if not object_id.isdecimal():
            return None
        rows = Evaluation.objects.select_related(
            "run__submission__agent", "task", "version", "owner"
        )
        return (
            rows.defer("task__paper", "task__instructions", "version__public")
            .filter(pk=object_id)
            .first()
        )

    @admin.display(ordering="id")
    def number(self, evaluation: Evaluation) -> int:
        return evaluation.pk

    def agent(self, evaluation: Evaluation) -> str:
        return str(evaluation.run.submission.agent)

    def status(self, evaluation: Evaluation) -> str:
        return badges.of_evaluation(evaluation)

    @admin.action(description="Retry those that are parked")
    def retry(self, request: HttpRequest, queryset: QuerySet[Evaluation]) -> None:
        parked = list(queryset.filter(state=Evaluation.State.PARKED))
        count = leases.retry_parked(queryset)
        audit.did(request, parked, "Put it back in the queue.")
        messages.success(request, f"Put {count} evaluation{pluralize(count)} back in the queue.")

    @admin.action(description="Rerun those that have a verdict")
    def rerun(self, request: HttpRequest, queryset: QuerySet[Evaluation]) -> None:
        if queryset.count() > MOST_RERUNS:
            messages.error(request, f"Rerun up to {MOST_RERUNS} evaluations at a time.")
            return
        accepted = rerun_each(queryset)
        audit.did(request, accepted, "Queued a rerun.")
        messages.success(request, f"Queued {len(accepted)} rerun{pluralize(len(accepted))}.")

    def details(self, request: HttpRequest, row: Evaluation) -> dict[str, Any]:
        audit.saw(request, row, "Viewed its measured values, targets, output and gold's files.")
        return dossier.of(row, log=request.GET.get("log", ""))

    def pages(self) -> list[URLPattern]:
        return [
            self.route("<str:object_id>/patch/", self.patch, "patch"),
            self.route("<str:object_id>/output/", self.output, "output"),
            self.route("<str:object_id>/log/", self.log, "log"),
            self.route("<str:object_id>/watch/", self.watch, "watch"),
        ]

    def watch(self, request: HttpRequest, object_id: str) -> HttpResponse:
        """Drawing the page again and again would fill the audit log, and lose a reader's place."""
        unchanged = self.row(request, object_id).state == request.GET.get("state")
        return HttpResponse(status=204) if unchanged else HttpResponseClientRefresh()

    def patch(self, request: HttpRequest, object_id: str) -> HttpResponseBase:
        row = self.row(request, object_id)
        return download(
            request, row, row.patch, name=f"evaluation-{row.pk}.patch", what="the patch"
        )

    def output(self, request: HttpRequest, object_id: str) -> HttpResponseBase:
        row = self.row(request, object_id)
        digest = row.attempts.values_list("output", flat=True).last() or ""
        name = f"evaluation-{row.pk}-output.txt"
        return download(request, row, digest, name=name, what="the run's output")

    def log(self, request: HttpRequest, object_id: str) -> HttpResponseBase:
        row, name = self.row(request, object_id), request.GET.get("log", "")
        if not (name := dossier.log_named(row, name)):
            raise Http404
        what = "the agent's log"
        return download(request, row, row.logs[name], name=PurePosixPath(name).name, what=what)
