"""Gives each patch its task, hint level and run, and its logs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from evaluator.hints import HintLevel
from portal.uploads import names
from portal.uploads.files import UploadFile
from portal.uploads.logmatch import LogMatcher, best_first
from portal.uploads.paths import PathReader, Reading

Cell = tuple[str, HintLevel, int]
_MOST_PROBLEMS_OF_A_KIND = 20


class Slot(NamedTuple):
    task: str
    hint_level: HintLevel
    run: int
    patch: UploadFile
    # The fullest account of the agent's work comes first.
    logs: tuple[UploadFile, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Layout:
    patches: list[Slot]
    # Each holds different patches for one cell. None of them is in `patches`.
    conflicts: list[tuple[Slot, ...]]
    # Patches whose path names no task, or contradicts itself.
    unplaced: list[UploadFile]
    spare_logs: list[UploadFile]
    problems: list[str]

    @property
    def slots(self) -> list[Slot]:
        """Those in conflict too."""
        return self.patches + [slot for group in self.conflicts for slot in group]


def arrange(files: Iterable[UploadFile], tasks: Sequence[str]) -> Layout:
    # Shallowest first, so that an original is named rather than its copy.
    files = sorted(files, key=lambda file: (file.name.count("/"), file.name))
    patches = [file for file in files if names.is_patch(file.name)]
    reader = PathReader(tasks, (patch.name for patch in patches))
    readings = {patch: reader.read(patch.name) for patch in patches}
    placed = {patch: reading for patch, reading in readings.items() if reading.task}
    # `othello/cogs.patch` is no puzzle if it is a copy of a patch that has its place.
    digests = {patch.digest for patch in placed if patch.size}
    unplaced = [
        patch
        for patch, reading in readings.items()
        if not reading.task and not (reading.ambiguity and patch.digest in digests)
    ]

    logs = LogMatcher(readings, reader, (file for file in files if names.is_log(file.name)))
    groups = [_slots(cell, claims, logs) for cell, claims in _cells(placed, tasks)]
    conflicts = [group for group in groups if len(group) > 1]
    return Layout(
        patches=[group[0] for group in groups if len(group) == 1],
        conflicts=conflicts,
        unplaced=unplaced,
        spare_logs=logs.spare,
        problems=[
            *([] if patches else [_no_patches(files)]),
            *first_few([_conflict(group) for group in conflicts]),
            *first_few([_unplaced(patch, readings[patch], tasks) for patch in unplaced]),
            *first_few(_guesses(placed.values())),
        ],
    )


def _cells(
    placed: dict[UploadFile, Reading], tasks: Sequence[str]
) -> list[tuple[Cell, list[UploadFile]]]:
    shift = any(reading.run == 0 for reading in placed.values())
    cells: dict[Cell, list[UploadFile]] = defaultdict(list)
    for patch, reading in placed.items():
        run = 1 if reading.run is None else reading.run + shift
        cells[str(reading.task), reading.level or HintLevel.DEFAULT, run].append(patch)
    order = {task: index for index, task in enumerate(tasks)}
    return sorted(cells.items(), key=lambda item: (*item[0][1:], order[item[0][0]]))


def _slots(cell: Cell, claims: list[UploadFile], logs: LogMatcher) -> tuple[Slot, ...]:
    """One slot for each different patch that claims the cell."""
    copies = defaultdict(list)
    for patch in claims:
        copies[patch.digest].append(patch)
    return tuple(
        Slot(*cell, same[0], best_first(log for patch in same for log in logs.of(patch)))
        for same in copies.values()
    )


def _no_patches(files: list[UploadFile]) -> str:
    if archive := next((file for file in files if names.is_archive(file.name)), None):
        return (
            f"No patches were found. {archive.name} was not opened, because it is inside a folder "
            "or another archive: upload it by itself."
        )
    return (
        "No patches were found. A patch's name ends in .patch or .diff, as in TASK/agent.patch; "
        'a predictions.jsonl has "instance_id" and "model_patch" on each line.'
    )


def _conflict(slots: tuple[Slot, ...]) -> str:
    first = slots[0]
    files = " and ".join(slot.patch.name for slot in slots[:5])
    more = f" and {len(slots) - 5:,} more" if len(slots) > 5 else ""
    return (
        f"{files}{more} are different patches for {first.task} "
        f"({first.hint_level.label.lower()}, run {first.run}). "
        "Keep one, or give each its own run, as in run1/ and run2/."
    )


def _unplaced(patch: UploadFile, reading: Reading, tasks: Sequence[str]) -> str:
    if reading.ambiguity:
        return f"{patch.name} {reading.ambiguity}. Rename it or its folder so that they agree."
    example = f", as in {tasks[0]}/agent.patch" if tasks else ""
    return (
        f"{patch.name} names no task of this suite. "
        f"Name the file or its folder after the task{example}."
    )


def _guesses(readings: Iterable[Reading]) -> list[str]:
    notes = {}
    for reading in readings:
        if reading.run == 0:
            notes[""] = "The runs are numbered from 0, so run 0 is read as run 1, and so on."
        if name := reading.passed_over:
            notes[name] = (
                f'"{name}" mentions hints but is not the name of a hint level, so its patches are '
                "read as having had none. If they had, put them in a folder named hints or "
                "more_detailed_hints."
            )
    return list(notes.values())


def first_few(problems: list[str]) -> list[str]:
    extra = len(problems) - _MOST_PROBLEMS_OF_A_KIND
    return problems[:_MOST_PROBLEMS_OF_A_KIND] + [f"{extra:,} more are like that."] * (extra > 0)
