"""Apply one commit's sections to the tree, and check the results against the patch's hashes."""

import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evaluator.patch.fit import Fit, fit
from evaluator.patch.git_apply import Job, git_apply, unpacked_size
from evaluator.patch.hashes import has_hash
from evaluator.patch.limits import Budget
from evaluator.patch.locate import Misfit
from evaluator.patch.repairs import Repair, Repairs
from evaluator.patch.result import NewFile, Rejected, printable
from evaluator.patch.sections import CUT_SHORT, LINK_MODE, Section
from evaluator.patch.tree import Tree, folders_of

_OTHER_BASE = (
    "Make the patch against the codebase as it was given. If the work is in several commits, "
    "give the first one's parent: `git diff --binary BASE_COMMIT`."
)
_REVERSED = (
    "the patch seems to be reversed, as its result is what the codebase already has",
    "Give the original first and the changed version second.",
)


@dataclass
class _Change:
    section: Section
    before: NewFile
    same_base: bool
    fit: Fit | None = None

    @property
    def needs_git(self) -> bool:
        return not self.section.deleted and bool(self.fit or self.section.binary)


class Applier:
    def __init__(self, tree: Tree, repairs: Repairs, budget: Budget) -> None:
        self._tree, self._repairs, self._budget = tree, repairs, budget
        # A hash may be stale because the patch was edited on purpose. That is accepted
        # only if nothing has damaged the patch, which may show in a later file.
        self.stale: list[Section] = []
        # Whether each file was as the patch's hashes and modes say that it was.
        self.as_expected = True

    def apply(self, sections: Sequence[Section]) -> None:
        removed = {each.source for each in sections if each.deleted or each.renamed}
        changes = [self._prepare(section, removed) for section in sections]
        jobs = [Job(c.section, c.before.content, c.fit) for c in changes if c.needs_git]
        contents = iter(git_apply(jobs))
        for path in removed:
            self._tree.write(path, None)
        for change in changes:
            if not change.section.deleted:
                content = next(contents) if change.needs_git else change.before.content
                file = _with_mode(self._checked(change, content), change)
                self._tree.write(change.section.target, file)
        if self.stale and self._repairs.damaged:
            raise _altered(self.stale[0])

    def _prepare(self, section: Section, removed: set[str]) -> _Change:
        before = self._before(section, removed)
        self._budget.versions.spend(len(before.content))
        same_base = has_hash(before.content, section.old_hash)
        if not (same_base or section.created) and has_hash(before.content, section.new_hash):
            raise section.rejected(*_REVERSED)
        change = _Change(section, before, same_base or (section.created and bool(section.new_hash)))
        other_mode = section.old_mode and bool(section.old_mode & stat.S_IXUSR) != before.executable
        if other_mode or (section.old_hash and not change.same_base):
            self.as_expected = False
        if section.hunks:
            change.fit = self._fit(change)
        elif section.left_out and not (section.deleted and same_base):
            raise section.rejected("it is a binary file, and its new content is not in the patch")
        elif (section.binary or section.deleted) and not change.same_base:
            raise section.rejected("it is not the file that the patch was made from", _OTHER_BASE)
        if section.deleted:
            _check_all_removed(change)
        elif section.binary:
            self._budget.binary.spend(unpacked_size(section))
        return change

    def _before(self, section: Section, removed: set[str]) -> NewFile:
        tree, source, target = self._tree, section.source, section.target
        if target != source and tree.is_file(target) and target not in removed:
            if has_hash((tree.read(target) or NewFile(b"")).content, section.new_hash):
                raise section.rejected(*_REVERSED)
            raise section.rejected("the patch creates this file, but it exists", _OTHER_BASE)
        file = tree.read(source) if source else NewFile(b"")
        if file is None and _is_typed_as_new(section):
            file = NewFile(b"")
        if file is None:
            raise _missing(source, tree)
        if source and section.old_mode == LINK_MODE and not file.symlink:
            raise section.rejected("the patch takes this file for a symbolic link", _OTHER_BASE)
        return file

    def _fit(self, change: _Change) -> Fit:
        section = change.section
        if section.binary or section.left_out:
            raise section.rejected("it has both binary data and hunks")
        try:
            fitted = fit(section, change.before.content, self._budget, same_base=change.same_base)
        except Misfit as misfit:
            if change.same_base or CUT_SHORT in str(misfit):
                raise section.rejected(str(misfit)) from None
            raise section.rejected(str(misfit), _OTHER_BASE) from None
        for repair in fitted.repairs:
            self._repairs.note(repair, section.path)
        return fitted

    def _checked(self, change: _Change, content: bytes) -> bytes:
        section, fitted = change.section, change.fit
        if change.same_base:
            if has_hash(content, section.new_hash):
                return content
            for other in _with_other_endings(content):
                if has_hash(other, section.new_hash):
                    self._repairs.note(Repair.LINE_ENDINGS, section.path)
                    return other
        if doubt := (fitted and fitted.doubt) or section.doubt:
            raise section.rejected(doubt)
        if change.same_base:
            if fitted is None or fitted.repairs or has_hash(content[:-1], section.new_hash):
                raise _altered(section)
            self.stale.append(section)
        return content


def _missing(path: str, tree: Tree) -> Rejected:
    advice = _OTHER_BASE
    for folder in folders_of(path):
        if tree.is_file(rest := path.removeprefix(f"{folder}/")):
            advice = f"If {printable(rest)} is meant, make the patch in the codebase's top folder."
            break
    return Rejected(f"{printable(path)}: there is no such file in the codebase. {advice}")


def _is_typed_as_new(section: Section) -> bool:
    """`--- a/new.py` in place of `--- /dev/null`, with a hunk that starts from nothing."""
    starts = [hunk.start for hunk, *_ in section.hunks]
    return starts == [0] and section.source == section.target and not section.old_hash


def _check_all_removed(change: _Change) -> None:
    if (fitted := change.fit) is None:
        return
    left = len(fitted.file) - sum(edit.removed for edit in fitted.edits)
    if left or any(edit.added for edit in fitted.edits):
        reason = "the patch deletes this file, but not all of its lines"
        raise change.section.rejected(f"{reason}: it is another version, or {CUT_SHORT}")


def _with_other_endings(content: bytes) -> Iterator[bytes]:
    unix = content.replace(b"\r\n", b"\n")
    yield unix
    yield unix.replace(b"\n", b"\r\n")


def _altered(section: Section) -> Rejected:
    return section.rejected(
        "the result does not have the hash on the patch's `index` line, "
        f"so lines were altered on the way or {CUT_SHORT}"
    )


def _with_mode(content: bytes, change: _Change) -> NewFile:
    mode = change.section.new_mode
    if mode is None or not change.section.sets_mode:
        return NewFile(content, change.before.executable, change.before.symlink)
    return NewFile(content, bool(mode & stat.S_IXUSR), mode == LINK_MODE)
