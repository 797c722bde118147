"""What can be learnt of a patch without running it, worked out once for each task version."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from evaluator.forecast import forecast
from portal import blobs
from portal.submissions.models import PatchCheck
from portal.tasks import store
from portal.tasks.models import TaskVersion


class Check(NamedTuple):
    """A row of `PatchCheck`. Hundreds load far faster as these than as models."""

    outcome: str
    touched: list[str]
    fingerprint: str
    feedback: str
    repairs: list[str]
    warnings: list[str]


Checks = dict[tuple[int, str], Check]


def check_patches(pairs: Iterable[tuple[TaskVersion, str]], seconds: float | None = None) -> Checks:
    """By version and stored patch. With `seconds`, only what is known by then."""
    wanted = {(version.pk, digest): version for version, digest in pairs}
    known = PatchCheck.objects.filter(patch__in={digest for _, digest in wanted})
    rows = known.values_list("version", "patch", *Check._fields)
    checks = {row[:2]: Check._make(row[2:]) for row in rows if row[:2] in wanted}
    began, new = time.monotonic(), []
    for (pk, digest), version in wanted.items():
        if (pk, digest) not in checks:
            if seconds is not None and time.monotonic() - began >= seconds:
                break
            check = checks[pk, digest] = _check(version, digest)
            new.append(PatchCheck(version=version, patch=digest, **check._asdict()))
    PatchCheck.objects.bulk_create(new, ignore_conflicts=True)
    return checks


def _check(version: TaskVersion, digest: str) -> Check:
    task = store.checkout(version)
    patched = task.apply(blobs.read(digest))
    return Check(
        outcome=patched.outcome or "",
        touched=list(patched.touched),
        fingerprint=patched.fingerprint,
        feedback=patched.feedback,
        repairs=list(patched.repairs),
        warnings=[] if patched.outcome else forecast(task, patched),
    )
