"""Which tasks this worker can run, found by trying."""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db.models import Q, QuerySet

from evaluator import gpus
from evaluator.gpus import Gpu
from evaluator.machine import equip
from evaluator.sandbox.backends import Sandbox, choose
from evaluator.spec import Container, Run
from portal.lifecycle.leases import UNFINISHED
from portal.submissions.models import Evaluation
from portal.tasks import store
from portal.tasks.models import Task, TaskImport, TaskVersion


@dataclass(frozen=True, kw_only=True)
class _Finding:
    obstacle: str = ""
    backends: frozenset[str] = frozenset()


class Abilities:
    def __init__(self, cards: list[Gpu]) -> None:
        self.gpus = cards
        self._without_image = _Finding()
        # Replaced rather than changed, since several threads read it.
        self._by_version: dict[int, _Finding] = {}
        self._replacing = threading.Lock()
        self._import_obstacles: dict[int, tuple[float, str]] = {}

    @property
    def versions(self) -> list[int]:
        return [pk for pk, finding in self._by_version.items() if not finding.obstacle]

    @property
    def backends(self) -> list[str]:
        """Those seen to work. One that needs an image can be tried only with a task's."""
        findings = (self._without_image, *self._by_version.values())
        return sorted({name for finding in findings for name in finding.backends})

    @property
    def sandbox_problem(self) -> str:
        return "" if self.versions else self._without_image.obstacle

    def survey(self) -> None:
        """Look at everything again: an image may have arrived, or a model gone."""
        without_image = _try(lambda: [choose(Container(), store.cache_dir())])
        unused = set(self._by_version)
        for version in versions_in_use():
            unused.discard(version.pk)
            self._survey(version)
        with self._replacing:
            self._by_version = {
                pk: each for pk, each in self._by_version.items() if pk not in unused
            }
        self._without_image = without_image

    def survey_new(self) -> bool:
        new = list(versions_in_use().exclude(pk__in=list(self._by_version)))
        for version in new:
            self._survey(version)
        return bool(new)

    def obstacle_to(self, request: TaskImport) -> str:
        def try_out() -> Iterable[Sandbox]:
            self._require_gpus(request.spec)
            with store.unpacked(request.archive) as task:
                return [equip(task, self.gpus, {}).sandbox]

        looked_at, obstacle = self._import_obstacles.get(request.pk, (float("-inf"), ""))
        if time.monotonic() - looked_at > settings.LEASE_SECONDS:
            obstacle = _try(try_out).obstacle
            self._import_obstacles[request.pk] = (time.monotonic(), obstacle)
        return obstacle

    def obstacles_by_name(self) -> dict[str, str]:
        imports = {f"import {pk}": found[1] for pk, found in self._import_obstacles.copy().items()}
        versions = {str(pk): finding.obstacle for pk, finding in self._by_version.items()}
        return {name: obstacle for name, obstacle in (versions | imports).items() if obstacle}

    def _survey(self, version: TaskVersion) -> None:
        def try_out() -> Iterable[Sandbox]:
            self._require_gpus(version.spec)
            task = store.checkout(version)
            equipment = equip(task, self.gpus, task.targets.assets)
            return filter(None, (equipment.sandbox, equipment.scorer_sandbox))

        finding = _try(try_out)
        with self._replacing:
            self._by_version = {**self._by_version, version.pk: finding}

    def _require_gpus(self, spec: dict[str, Any]) -> None:
        """Before fetching a task, which may be large."""
        gpus.assign(Run.model_validate(spec["run"]), self.gpus)


def versions_in_use() -> QuerySet[TaskVersion]:
    return TaskVersion.objects.defer("public").filter(
        Q(pk__in=Task.objects.filter(retired=False).values("version"))
        | Q(pk__in=Evaluation.objects.filter(state__in=UNFINISHED).values("version"))
    )


def _try(attempt: Callable[[], Iterable[Sandbox]]) -> _Finding:
    try:
        return _Finding(backends=frozenset(sandbox.backend.name for sandbox in attempt()))
    except Exception as error:
        return _Finding(obstacle=str(error) or type(error).__name__)
