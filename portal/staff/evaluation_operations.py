"""What an admin can do to an evaluation."""

import contextlib
from collections.abc import Iterable
from typing import Any

from evaluator.verdict import Outcome
from portal.errors import Refusal
from portal.lifecycle import intake, leases
from portal.staff.operation import Operation, url_of
from portal.submissions.models import Evaluation


class Retry(Operation[leases.Claimed]):
    """Imports are parked and retried in the same way."""

    name, label, style, asks_first = "retry", "Retry", "", False

    def offered(self) -> bool:
        return self.row.state == leases.State.PARKED

    def perform(self, answers: dict[str, Any]) -> str:
        leases.retry_parked(type(self.row).objects.filter(pk=self.row.pk))
        return f"Put {self.row} back in the queue."


def rerun_each(evaluations: Iterable[Evaluation]) -> list[Evaluation]:
    """Returns those that could be run again."""
    accepted = []
    for evaluation in evaluations:
        with contextlib.suppress(Refusal):
            intake.rerun(evaluation)
            accepted.append(evaluation)
    return accepted


class Rerun(Operation[Evaluation]):
    name, label = "rerun", "Rerun"

    def offered(self) -> bool:
        return bool(self.row.current and self.row.patch and self.row.outcome)

    def explanation(self) -> str:
        return (
            "The patch runs again, at no cost to its owner. The new verdict replaces this one, "
            "which stays on record."
        )

    def perform(self, answers: dict[str, Any]) -> str:
        new = intake.rerun(self.row)
        self.next_page = url_of(new)
        return f"Queued a rerun, as evaluation {new.pk}."


class Release(Operation[Evaluation]):
    name, label = "release", "Release the output"

    def offered(self) -> bool:
        return not self.row.output_released and self.row.attempts.exclude(output="").exists()

    def explanation(self) -> str:
        return f"{self.row.owner} will be able to read everything that this run printed."

    def warning(self) -> str:
        if self.row.outcome == Outcome.SUCCESS:
            return "This run passed, and a passing run prints the gold values."
        return (
            "Read the output first. A passing run prints the gold values, and a failed one may "
            "print some of them, or the task's private input."
        )

    def perform(self, answers: dict[str, Any]) -> str:
        Evaluation.objects.filter(pk=self.row.pk).update(output_released=True)
        return f"Released the output of evaluation {self.row.pk} to its owner."


class Withhold(Operation[Evaluation]):
    name, label, asks_first = "withhold", "Withhold the output", False

    def offered(self) -> bool:
        return self.row.output_released

    def perform(self, answers: dict[str, Any]) -> str:
        Evaluation.objects.filter(pk=self.row.pk).update(output_released=False)
        return f"Took back the release of evaluation {self.row.pk}'s output."
