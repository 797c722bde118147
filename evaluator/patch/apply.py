"""From the bytes of a patch to the files that it leaves."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from evaluator.errors import Fault
from evaluator.patch import rules
from evaluator.patch.commit import Applier
from evaluator.patch.limits import (
    MAX_COMMITS,
    MAX_PATCH_BYTES,
    MAX_PATH_BYTES,
    Allowance,
    Budget,
    check_lines,
)
from evaluator.patch.names import resolve_paths
from evaluator.patch.parse import parse
from evaluator.patch.repairs import Repair, Repairs
from evaluator.patch.result import Empty, NewFile, Patched, Rejected, printable
from evaluator.patch.sections import REMAKE, Section
from evaluator.patch.series import commits
from evaluator.patch.transport import Reading, readings
from evaluator.patch.tree import Tree


def apply_patch(
    patch: bytes, codebase: Path, *, protected: Sequence[str] = (), mounts: Sequence[str] = ()
) -> Patched:
    """Work out what `patch` does to `codebase`, which is only read.

    `protected` are globs and `mounts` are paths. Raises `Fault` if this machine fails.
    """
    results = []
    try:
        Allowance(MAX_PATCH_BYTES, "bytes").spend(len(patch))
        for reading in readings(patch):
            result, as_expected = _attempt(reading, codebase, protected, mounts)
            if as_expected and result.outcome is None:
                return result
            results.append(result)
    except Rejected as rejected:
        return Patched(outcome=rejected.outcome, feedback=str(rejected))
    except OSError as error:
        raise Fault(f"Could not apply a patch: {error}") from error
    return min(results, key=lambda result: result.outcome is not None)


def _attempt(
    reading: Reading, codebase: Path, protected: Sequence[str], mounts: Sequence[str]
) -> tuple[Patched, bool]:
    repairs, budget = Repairs(*reading.repairs), Budget()
    tree = Tree(codebase, budget)
    check_lines(reading.text)
    sections = parse(reading.text, repairs, budget)
    if not sections:
        found = "holds text but no diff" if reading.text.strip() else "is empty"
        raise Empty(f"The patch {found}. {REMAKE}")
    resolve_paths(sections, tree)
    sections = _without_noise(sections, repairs)
    touched = {printable(path, MAX_PATH_BYTES) for each in sections for path in each.touched}
    read = Patched(
        outcome=None,
        touched=tuple(sorted(touched)),
        lines=sum(section.changed_lines for section in sections),
    )
    applier = Applier(tree, repairs, budget)
    try:
        rules.check_paths(sections, protected, mounts)
        changes = _changes(sections, tree, applier)
        rules.check_result(changes, tree, protected, mounts)
    except Rejected as rejected:
        read = replace(read, outcome=rejected.outcome, feedback=str(rejected))
    else:
        read = replace(read, changes=changes, fingerprint=_fingerprint(changes))
        if applier.stale and applier.stale[-1] is sections[-1]:
            read = replace(read, unconfirmed_end=printable(sections[-1].path))
    return replace(read, repairs=repairs.sentences()), applier.as_expected


def _without_noise(sections: Sequence[Section], repairs: Repairs) -> list[Section]:
    kept = []
    for section in sections:
        if rules.is_noise(section):
            repairs.note(Repair.NOISE, section.path)
        else:
            kept.append(section)
    return kept


def _changes(
    sections: Sequence[Section], tree: Tree, applier: Applier
) -> dict[str, NewFile | None]:
    for section in sections:
        if section.problem:
            raise section.rejected(section.problem)
    rounds = Allowance(MAX_COMMITS, "commits")
    for commit in commits(sections, tree):
        rounds.spend()
        rules.check_links(commit, tree)
        applier.apply(commit)
    if changes := tree.changes():
        return changes
    cause = "Its changes cancel out" if sections else "It holds only generated files"
    raise Empty(f"The patch leaves the codebase as it is. {cause}. {REMAKE}")


def _fingerprint(changes: Mapping[str, NewFile | None]) -> str:
    digest = hashlib.sha256()
    for path, file in changes.items():
        state = file and (file.executable, file.symlink, hashlib.sha256(file.content).hexdigest())
        digest.update(b"%b\0%a\0" % (os.fsencode(path), state))
    return digest.hexdigest()
