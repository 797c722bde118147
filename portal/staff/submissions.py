"""The list of submissions, each one's page, and the queue for review."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

from portal.staff import badges, review
from portal.staff.agent_operations import Hide, Unhide
from portal.staff.lists import page_of
from portal.staff.record import RecordAdmin
from portal.staff.submission_operations import Cancel, RerunAll, Unverify, Verify, Void
from portal.submissions.models import Evaluation, Submission
from portal.submissions.results import outcome_counts

_COLUMNS = (
    *("task__slug", "run__hint_level", "run__number"),
    *("state", "outcome", "file_recall", "files_touched"),
)


class SubmissionAdmin(RecordAdmin[Submission]):
    heading, template = "Submissions", "staff/submission.html"
    operations = [Verify, Unverify, RerunAll, Cancel, Void]
    list_display = ["name", "status", "agent", "owner", "edition", "added"]
    list_filter = ["edition__suite", "state", "scored", "verified"]
    search_fields = ["^id", "agent__framework", "agent__model", "agent__owner__email"]
    search_help_text = "ID, agent, model or owner"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Submission]:
        return super().get_queryset(request).select_related("agent__owner", "edition__suite")

    @admin.display(description="ID")
    def name(self, submission: Submission) -> str:
        return str(submission)

    @admin.display(ordering="agent__owner__email")
    def owner(self, submission: Submission) -> str:
        return submission.agent.owner.email

    def status(self, submission: Submission) -> str:
        return badges.of_submission(submission)

    def details(self, request: HttpRequest, row: Submission) -> dict[str, Any]:
        context = review.flagging(request, Evaluation.objects.filter(run__submission=row))
        found = context["flags"][row.pk]
        evaluations = review.in_reading_order(row).select_related("task", "run").only(*_COLUMNS)
        if only_flagged := "flagged" in request.GET:
            evaluations = evaluations.filter(pk__in=list(found))
        page = page_of(request, evaluations)
        hiding = (Unhide if row.agent.hidden_reason else Hide)(request, row.agent)
        return {
            "hiding": hiding,
            "counts": outcome_counts([row])[row.pk],
            "flagged": len(found),
            "only_flagged": only_flagged,
            "page": page,
            "rows": [(each, found.get(each.pk, [])) for each in page],
            **context,
        }

    def pages(self) -> list[URLPattern]:
        return [self.route("review/", self.review_queue, "review")]

    def review_queue(self, request: HttpRequest) -> HttpResponse:
        return self.draw(request, "staff/review.html", review.queue(request))
