"""Reading single files of a stored task folder, without unpacking its codebase."""

import functools
import io
import json
import tarfile
import tomllib
from dataclasses import dataclass
from typing import NamedTuple

from evaluator.false_failures import false_failure_rate
from evaluator.hints import HintLevel
from evaluator.instructions import split_instructions
from evaluator.spec import Spec
from evaluator.targets import Band, Targets, bands, label
from portal import blobs
from portal.tasks.models import TaskImport, TaskVersion

_TARGETS, _INSTRUCTIONS, _SETTINGS = "private/targets.json", "instructions.md", "task.toml"


class Target(NamedTuple):
    name: str
    band: Band
    gold_values: tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class Contents:
    spec: Spec
    settings: str
    instructions: dict[HintLevel, str]
    # Both are empty before calibration.
    targets: Targets | None
    table: list[Target]

    @functools.cached_property
    def false_failure_percent(self) -> float | None:
        if self.spec.run.deterministic or not self.targets:
            return None
        return 100 * false_failure_rate(self.spec, self.targets)


def contents_of(holder: TaskImport | TaskVersion) -> Contents | None:
    """None if the store has lost the folder, or can't be reached."""
    try:
        files = _small_files(holder.archive) if holder.archive else {}
        spec = Spec.model_validate(tomllib.loads(_text(files[_SETTINGS])))
    except (OSError, KeyError, ValueError, tarfile.TarError):
        return None
    targets: Targets | None
    try:
        targets = Targets.model_validate(json.loads(files[_TARGETS]))
        table = _table(spec, targets)
    except (KeyError, ValueError):  # The import's report says what is wrong with them.
        targets, table = None, []
    return Contents(
        spec=spec,
        settings=_text(files[_SETTINGS]),
        instructions=split_instructions(_text(files.get(_INSTRUCTIONS, b""))),
        targets=targets,
        table=table,
    )


def _table(spec: Spec, targets: Targets) -> list[Target]:
    found = bands(spec, targets)
    return [
        Target(name := label(metric.name, variant), found[name], targets.of(variant)[metric.name])
        for variant in spec.run_names
        for metric in spec.metrics
    ]


def _text(content: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()


@functools.lru_cache(maxsize=128)
def _small_files(archive: str) -> dict[str, bytes]:
    with blobs.open_blob(archive) as file, tarfile.open(fileobj=file) as bundle:
        return {
            member.name: content.read()
            for member in bundle
            if member.name in (_TARGETS, _INSTRUCTIONS, _SETTINGS)
            and (content := bundle.extractfile(member))
        }
