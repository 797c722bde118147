"""Finding gold's values spelled out in the lines that a patch adds."""

import contextlib
import re
import time
from collections.abc import Iterator
from itertools import islice

from django.db.models import Exists, OuterRef, QuerySet

from evaluator.leaks import target_literals
from evaluator.patch import patch_text
from portal import blobs
from portal.staff.contents import contents_of
from portal.staff.models import TargetSearch
from portal.submissions.models import Evaluation
from portal.tasks.models import TaskVersion

# Honest code is full of numbers like 0.5 and 0.95.
_TELLING_DIGITS = 3
_MOST_PASSAGES = 5
_SEARCH_SECONDS = 2
_ADDED_LINE = re.compile(rb"^\+.*", re.MULTILINE)
_SEARCH = TargetSearch.objects.filter(patch=OuterRef("patch"), version=OuterRef("version"))
HOLDS_A_TARGET = Exists(_SEARCH.exclude(passages=[]))


def unsearched(evaluations: QuerySet[Evaluation]) -> QuerySet[Evaluation]:
    return evaluations.filter(~Exists(_SEARCH)).exclude(patch="")


def passages_of(evaluation: Evaluation) -> list[str] | None:
    """None if there is no patch, or a stored file can't be read."""
    search = TargetSearch.objects.filter(patch=evaluation.patch, version=evaluation.version_id)
    if (found := search.first()) is None and search_some(
        Evaluation.objects.filter(pk=evaluation.pk)
    ):
        found = search.first()
    return found.passages if found else None


def literals_of(version: TaskVersion) -> re.Pattern[bytes] | None:
    contents = contents_of(version)
    targets = contents and contents.targets
    return target_literals(targets, _TELLING_DIGITS) if targets else None


def search_some(evaluations: QuerySet[Evaluation]) -> int:
    """Search patches for target values, for a moment. Returns how many it got through."""
    waiting = unsearched(evaluations)
    versions = TaskVersion.objects.filter(pk__in=waiting.values("version")).defer("public")
    literals = {version.pk: literals_of(version) for version in versions}
    deadline = time.monotonic() + _SEARCH_SECONDS
    searches: list[TargetSearch] = []
    for version, patch in waiting.values_list("version", "patch").distinct():
        if searches and time.monotonic() > deadline:
            break
        if pattern := literals.get(version):
            with contextlib.suppress(OSError):  # It stays unsearched, and the page says so.
                passages = list(islice(_passages(blobs.read(patch), pattern), _MOST_PASSAGES))
                searches.append(TargetSearch(version_id=version, patch=patch, passages=passages))
    TargetSearch.objects.bulk_create(searches, ignore_conflicts=True)
    return len(searches)


def _passages(patch: bytes, literals: re.Pattern[bytes]) -> Iterator[str]:
    for line in _ADDED_LINE.finditer(patch_text(patch).encode()):
        if match := literals.search(line[0]):
            yield line[0][max(match.start() - 80, 0) : match.end() + 80].decode(errors="ignore")
