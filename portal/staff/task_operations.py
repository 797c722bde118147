"""What an admin can do to a task."""

from typing import Any

from portal.lifecycle import versions
from portal.staff.operation import Operation
from portal.tasks.models import Task

NEW_EDITION = (
    "Scores over different tasks don't compare. If the suite has scored entries, this starts a new "
    "edition with an empty leaderboard, and the present one stays viewable."
)


class Retire(Operation[Task]):
    name, label, style = "retire", "Retire", "danger"

    def offered(self) -> bool:
        return not self.row.retired

    def explanation(self) -> str:
        text = f"{self.row} takes no more patches. Its results are kept, and you can restore it."
        if self.row.suite.complete_only:
            text += (
                f" {self.row.suite} takes scored submissions only while every listed task is "
                "active, so it will take none until you change that setting."
            )
        return text

    def warning(self) -> str:
        return NEW_EDITION

    def perform(self, answers: dict[str, Any]) -> str:
        versions.set_retired(self.row, True)
        return f"Retired {self.row}. The suite is now {self.row.suite.edition}."


class Restore(Operation[Task]):
    name, label = "restore", "Restore"

    def offered(self) -> bool:
        return self.row.retired

    def explanation(self) -> str:
        return f"{self.row} becomes part of {self.row.suite} again."

    def warning(self) -> str:
        return NEW_EDITION

    def perform(self, answers: dict[str, Any]) -> str:
        versions.set_retired(self.row, False)
        return f"Restored {self.row}. The suite is now {self.row.suite.edition}."


class Abandon(Operation[Task]):
    name, label, style = "abandon", "Abandon the new version", "danger"

    def offered(self) -> bool:
        return self.row.next_version_id is not None

    def explanation(self) -> str:
        return (
            "Its re-evaluations are stopped and thrown away. The current version and its verdicts "
            "stay as they are."
        )

    def perform(self, answers: dict[str, Any]) -> str:
        version = self.row.next_version
        versions.abandon_next_version(self.row)
        return f"Abandoned version {version} of {self.row}."
