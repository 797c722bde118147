"""What an admin can do to an agent."""

from typing import Any

from django import forms

from portal.staff.operation import Operation, remark_field
from portal.submissions.models import Agent


class ReasonForm(forms.Form):
    reason = remark_field("Reason", "The agent's owner reads this.")


class Hide(Operation[Agent]):
    name, label, style, form = "hide", "Hide the agent", "danger", ReasonForm

    def offered(self) -> bool:
        return not self.row.hidden_reason

    def explanation(self) -> str:
        return "The agent leaves the leaderboard, with all its submissions, until you unhide it."

    def perform(self, answers: dict[str, Any]) -> str:
        self.row.hidden_reason = answers["reason"]
        self.row.save(update_fields=["hidden_reason"])
        return f"Hid {self.row}: {answers['reason']}"


class Unhide(Operation[Agent]):
    name, label, asks_first = "unhide", "Unhide the agent", False

    def offered(self) -> bool:
        return bool(self.row.hidden_reason)

    def perform(self, answers: dict[str, Any]) -> str:
        self.row.hidden_reason = ""
        self.row.save(update_fields=["hidden_reason"])
        return f"{self.row} is no longer hidden."
