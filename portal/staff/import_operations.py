"""What an admin can do to a task import."""

import tarfile
from functools import cached_property
from typing import Any

from portal.lifecycle import versions
from portal.staff import differences
from portal.staff.operation import Operation, url_of
from portal.staff.task_forms import SeedsForm
from portal.staff.task_operations import NEW_EDITION
from portal.submissions.access import signed_in
from portal.tasks import adding, store
from portal.tasks.models import Task, TaskImport, TaskVersion


class Activate(Operation[TaskImport]):
    name, label, style = "activate", "Activate", ""

    def offered(self) -> bool:
        return self.row.valid and not self.row.activated_at

    def explanation(self) -> str:
        task = self._task
        if task and task.active:
            return (
                f"If anything that affects a verdict has changed, the scored patches for {task} "
                "are evaluated again in the background, at no cost to their owners. The "
                "leaderboard switches when the last one is done. Until then you can see which "
                "verdicts flip, and abandon the new version."
            )
        return f"{self.row.slug} starts taking patches, and its kit can be downloaded."

    def warning(self) -> str:
        task = self._task
        if not task or task.retired:
            return NEW_EDITION
        if task.next_version_id:
            return "Another version is waiting to take over. This one replaces it."
        return ""

    def facts(self) -> dict[str, str]:
        if not (self._task and self._task.version):
            return {}
        try:
            found = differences.between(self._task.version.archive, self.row.archive)
        except (OSError, tarfile.TarError):
            return {"Files": "A stored folder can't be read, so they were not compared."}
        return found or {"Files": "The same as in the current version."}

    def perform(self, answers: dict[str, Any]) -> str:
        happened = adding.activate(self.row)
        self.next_page = url_of(self.row.suite.tasks.get(slug=self.row.slug))
        return happened

    @cached_property
    def _task(self) -> Task | None:
        return self.row.suite.tasks.filter(slug=self.row.slug).first()


class Reactivate(Activate):
    """The way back to an earlier version."""

    name, label, style = "reactivate", "Activate again", "secondary"

    def offered(self) -> bool:
        return self.row.valid and bool(self.row.activated_at)


class Calibrate(Operation[TaskImport | TaskVersion]):
    name, label, form = "calibrate", "Calibrate again", SeedsForm

    def offered(self) -> bool:
        return isinstance(self.row, TaskVersion) or self.row.state == TaskImport.State.FINISHED

    def explanation(self) -> str:
        return (
            "This makes a new import of the same files. The workers run gold to find its targets, "
            "and validate it. Nothing changes until you activate it."
        )

    def perform(self, answers: dict[str, Any]) -> str:
        named = self.row.task if isinstance(self.row, TaskVersion) else self.row
        with store.unpacked(self.row.archive, named.slug) as task:
            runs, by = answers["seeds"] or 0, signed_in(self.request)
            draft = adding.draft_import(task.folder, named.suite, calibration_runs=runs, by=by)
        self.next_page = url_of(adding.queue_import(draft))
        return f"Queued {draft}, to calibrate it again."


class CancelImport(Operation[TaskImport]):
    name, label = "cancel", "Cancel the import"

    def offered(self) -> bool:
        return self.row.state != TaskImport.State.FINISHED

    def explanation(self) -> str:
        return "Its calibration and validation stop, and the task stays as it is."

    def perform(self, answers: dict[str, Any]) -> str:
        versions.cancel_import(self.row)
        return "Cancelled the import."
