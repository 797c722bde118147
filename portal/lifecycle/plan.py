"""What submitting a set of patches would do, and whether it is allowed."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from django.db.models import QuerySet, Value
from django.db.models.functions import Lower

from evaluator.hints import HintLevel
from portal.accounts.models import User
from portal.lifecycle.patches import Overlap, Patch, RunKey, find_overlap
from portal.submissions.models import Agent
from portal.submissions.quota import Quota, quota_of
from portal.tasks.models import Suite, TaskVersion

MAX_RUNS = 300
_EMPTY_FILE = hashlib.sha256().hexdigest()


@dataclass(frozen=True, kw_only=True)
class Plan:
    # The patches of each run that would be added, by task.
    runs: dict[RunKey, dict[str, Patch]]
    missing: int
    quota: Quota
    refusals: list[str]


def plan(
    owner: User,
    suite: Suite,
    versions: Mapping[str, TaskVersion],
    patches: Sequence[Patch],
    *,
    scored: bool,
    framework: str = "",
    model: str = "",
) -> Plan:
    """`versions` are the suite's active ones."""
    runs: dict[RunKey, dict[str, Patch]] = defaultdict(dict)
    for patch in patches:
        runs[HintLevel(patch.hint_level), patch.run][patch.task] = patch

    overlap = Overlap()
    if scored and framework:
        overlap = find_overlap(agents_named(owner, framework, model), suite.edition, runs)
    repeated = overlap.repeated
    new = {key: runs[key] for key in sorted(runs) if key not in repeated}
    kept = [patch for run in new.values() for patch in run.values()]
    used = [versions[patch.task] for patch in kept if patch.task in versions]

    quota = quota_of(owner, suite)
    refusals = list(_suite_refusals(suite, len(versions), scored))
    if versions:
        refusals += _shape_refusals(patches, runs, repeated, versions)
        refusals += overlap.refusals
        refusals += account_refusals(owner, suite, kept, used, quota, scored=scored)
    return Plan(
        runs=new,
        missing=len(new) * len(versions) - len(used) if scored else 0,
        quota=quota,
        refusals=refusals,
    )


def agents_named(owner: User, framework: str, model: str) -> QuerySet[Agent]:
    """Letter case makes no other agent, by the same rule as the database's own constraint."""
    return owner.agents.alias(a=Lower("framework"), b=Lower("model")).filter(
        a=Lower(Value(tidy(framework))), b=Lower(Value(tidy(model)))
    )


def tidy(name: str) -> str:
    return " ".join("".join(each if each.isprintable() else " " for each in name).split())


def account_refusals(
    owner: User,
    suite: Suite,
    patches: Sequence[Patch],
    versions: Sequence[TaskVersion],
    quota: Quota,
    *,
    scored: bool,
) -> Iterator[str]:
    needs_approval = suite.gpus_need_approval and any(version.gpus for version in versions)
    if needs_approval and not (owner.approved or owner.is_staff):
        yield "These tasks run on GPUs, so an admin has to approve your account first."
    if len(patches) > quota.left:
        more = f" More is free on {quota.frees_at:%-d %B}." if quota.frees_at else ""
        yield (
            f"This needs {len(patches)} of your quota, and you have {quota.left} left of "
            f"{quota.limit} patches in {quota.days} days.{more}"
        )
    bare = [patch for patch in patches if not patch.logs and patch.digest != _EMPTY_FILE]
    if scored and bare:
        others = f" and {len(bare) - 1} more" if len(bare) > 1 else ""
        yield (
            f"A scored submission needs the agent's log beside each patch. There is none for "
            f"{bare[0].name or bare[0].task}{others}. Add the logs. Only a trial needs none."
        )


def _suite_refusals(suite: Suite, active: int, scored: bool) -> Iterator[str]:
    if not active:
        yield f"{suite} can't be evaluated on this site yet: none of its tasks is active."
    elif scored and suite.complete_only and active < (listed := suite.tasks.count()):
        yield (
            f"{suite} takes scored submissions only when all {listed} tasks are active, "
            f"and {active} are. Trials are open."
        )


def _shape_refusals(
    patches: Sequence[Patch],
    runs: Mapping[RunKey, Mapping[str, Patch]],
    repeated: Sequence[RunKey],
    versions: Mapping[str, TaskVersion],
) -> Iterator[str]:
    if not patches:
        yield "There is no patch to submit."
    elif len(repeated) == len(runs):
        yield "This agent already has every run of this upload, so it would add nothing."
    if sum(map(len, runs.values())) < len(patches):
        yield "Two patches claim the same task, hint level and run."
    if len(runs) > MAX_RUNS:
        yield f"A submission may have up to {MAX_RUNS} runs, and this has {len(runs)}."
    if inactive := sorted({patch.task for patch in patches} - versions.keys()):
        yield f"These tasks are not active here: {', '.join(inactive)}. Remove their patches."
