"""The patches of an upload, and which of its runs the agent has already."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import QuerySet

from evaluator.hints import HintLevel
from portal.submissions.models import Agent, Evaluation, Submission
from portal.tasks.models import Edition
from portal.uploads.usage import Usage

RunKey = tuple[HintLevel, int]


@dataclass(frozen=True, kw_only=True)
class Patch:
    task: str
    hint_level: str
    run: int
    digest: str
    name: str = ""
    logs: Mapping[str, str] = field(default_factory=dict)
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True)
class Overlap:
    repeated: list[RunKey] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)


# By task: the stored patch and its stored logs.
_Held = dict[str, tuple[str, set[str]]]


def find_overlap(
    agents: QuerySet[Agent], edition: Edition | None, runs: Mapping[RunKey, Mapping[str, Patch]]
) -> Overlap:
    overlap, earlier = Overlap(), _earlier_runs(agents, edition)
    for (level, number), patches in runs.items():
        matches = [
            (submission, sorted(patches.keys() - held.keys()))
            for (submission, _, held_level), held in earlier.items()
            if held_level == level and _agree(patches, held)
        ]
        if any(not added for _, added in matches):
            overlap.repeated.append((level, number))
        elif matches:
            submission, added = matches[0]
            overlap.refusals.append(
                f"{_run_name(level, number).capitalize()} is a run of submission "
                f"{submission}, with patches added for {', '.join(added)}. Leave the run out here, "
                "and fill them in there: on its page, or with `rexbench fill ID PATH`."
            )
    return overlap


def run_holding(submission: Submission, patch: Patch) -> str:
    """The run that has this very attempt at the task, which must not count in a second one."""
    twins = Evaluation.objects.filter(
        run__submission=submission, task__slug=patch.task, patch=patch.digest
    )
    for level, number, logs in twins.values_list("run__hint_level", "run__number", "logs"):
        if set(logs.values()) == set(patch.logs.values()) != set():
            return _run_name(HintLevel(level), number)
    return ""


def _run_name(level: HintLevel, number: int) -> str:
    return f"run {number} ({level.label.lower()})"


def _agree(patches: Mapping[str, Patch], held: _Held) -> bool:
    """Logs count too, since an agent that is run twice may well write the same patches."""

    def same(task: str) -> bool:
        (digest, logs), new_logs = held[task], set(patches[task].logs.values())
        return digest == patches[task].digest and (logs <= new_logs or new_logs <= logs)

    shared = patches.keys() & held.keys()
    # An empty patch with no log is like any other.
    telling = any(held[task][1] for task in shared) or patches.keys() == held.keys()
    return telling and all(map(same, shared))


def _earlier_runs(
    agents: QuerySet[Agent], edition: Edition | None
) -> dict[tuple[UUID, int, str], _Held]:
    counting = Submission.objects.filter(
        agent__in=agents, edition=edition, scored=True, void_note=""
    ).exclude(state=Submission.State.WITHDRAWN)
    rows = Evaluation.objects.filter(run__submission__in=counting).exclude(patch="")
    runs: dict[tuple[UUID, int, str], _Held] = defaultdict(dict)
    for submission, run, level, task, patch, logs in rows.values_list(
        "run__submission", "run", "run__hint_level", "task__slug", "patch", "logs"
    ):
        runs[submission, run, level][task] = (patch, set(logs.values()))
    return runs
