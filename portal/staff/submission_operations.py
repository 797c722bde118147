"""What an admin can do to a submission."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.template.defaultfilters import pluralize
from django.urls import reverse

from evaluator.verdict import Outcome
from portal.errors import Refusal
from portal.lifecycle import closing
from portal.staff.evaluation_operations import rerun_each
from portal.staff.operation import Operation, remark_field
from portal.submissions.models import Evaluation, Submission

_FINISHED = Submission.State.FINISHED


class NoteForm(forms.Form):
    note = remark_field("Public note", "Anyone can read this, beside the leaderboard.")


class Verify(Operation[Submission]):
    name, label, style, asks_first = "verify", "Verify", "", False

    def offered(self) -> bool:
        row = self.row
        return row.scored and row.state == _FINISHED and not (row.verified or row.void_note)

    def perform(self, answers: dict[str, Any]) -> str:
        self.row.verified = True
        self.row.save(update_fields=["verified"])
        self.next_page = reverse("admin:submissions_submission_review")
        return f"Verified submission {self.row} of {self.row.agent}."


class Unverify(Operation[Submission]):
    name, label, asks_first = "unverify", "Undo verification", False

    def offered(self) -> bool:
        return self.row.verified

    def perform(self, answers: dict[str, Any]) -> str:
        self.row.verified = False
        self.row.save(update_fields=["verified"])
        return f"Submission {self.row} is no longer verified."


class Void(Operation[Submission]):
    name, label, style, form = "void", "Void", "danger", NoteForm

    def offered(self) -> bool:
        row = self.row
        return row.scored and row.state != Submission.State.WITHDRAWN and not row.void_note

    def explanation(self) -> str:
        return (
            "This is for an honest mistake. The submission stops counting towards the score of "
            f"{self.row.agent}, and whatever of it is still running is cancelled."
        )

    def warning(self) -> str:
        return "Voiding can't be undone."

    def perform(self, answers: dict[str, Any]) -> str:
        closing.void(self.row, answers["note"])
        return f"Voided submission {self.row}: {answers['note']}"


class Cancel(Operation[Submission]):
    name, label, style = "cancel", "Cancel the submission", "danger"

    def offered(self) -> bool:
        return closing.can_cancel(self.row)

    def explanation(self) -> str:
        if closing.would_withdraw(self.row):
            return "None of its patches has finished running, so it is withdrawn and won't count."
        return "Its verdicts so far stay. The other patches score as cancelled, which is a failure."

    def perform(self, answers: dict[str, Any]) -> str:
        closing.cancel(self.row)
        return f"Cancelled submission {self.row}."


class RerunAll(Operation[Submission]):
    name, label = "rerun", "Rerun all"

    def offered(self) -> bool:
        return self.row.state == _FINISHED and not self.row.void_note

    def explanation(self) -> str:
        count = self._ran().count()
        return (
            f"This runs {count} patch{pluralize(count, 'es')} again, at no cost to the owner. "
            "Each new verdict replaces the old one."
        )

    def perform(self, answers: dict[str, Any]) -> str:
        if not (count := len(rerun_each(self._ran()))):
            raise Refusal("No patch of this submission ran, or all are being run again already.")
        return f"Queued {count} rerun{pluralize(count)} for submission {self.row}."

    def _ran(self) -> QuerySet[Evaluation]:
        rows = Evaluation.objects.filter(run__submission=self.row, current=True, attempt__gt=0)
        return rows.exclude(outcome=Outcome.CANCELLED)
