"""Split a patch into sections, and make sure that the text between them holds no changes."""

import re

from evaluator.patch import diffstat, gaps, hunks
from evaluator.patch.headers import file_name, read_git_header, read_plain_header, split_names
from evaluator.patch.limits import Budget
from evaluator.patch.repairs import Repair, Repairs
from evaluator.patch.sections import CUT_SHORT, Section, count_lines

_MARK = re.compile(
    rb"^(?:diff --git (?P<git>.*)\n"
    rb"|(?P<plain>--- .*\n\+\+\+ .*\n)"
    rb"|(?P<hunk>@@).*\n"
    rb"|(?P<mail>From [0-9a-f]{40,64} Mon Sep 17 ).*\n"
    rb"|(?P<commit>commit [0-9a-f]{7,64})\b.*\n"
    rb"|diff --(?:cc|combined) (?P<merge>.*)\n"
    rb"|Binary files (?P<binary>.{1,4096}) differ\n"
    rb"|Only in (?P<only>.{1,4096})\n"
    rb"|(?P<other>(?:Files|Symbolic links) .{1,4096} differ|File \S+ is a .{1,40} while file .*"
    rb"|Submodule \S+ (?:contains |[0-9a-f]{7,}\.\.).*|\* Unmerged path .*)\n)",
    re.M,
)
_MESSAGE_END = re.compile(rb"^(?:---$|diff --git |From [0-9a-f]{40,64} Mon Sep 17 )", re.M)
_NUMBERED = re.compile(rb"^Subject: \[[^]\n]{0,40}?(\d{1,4})/(\d{1,4})\]", re.M)


def parse(text: bytes, repairs: Repairs, budget: Budget) -> list[Section]:
    return _Parser(text, repairs, budget).sections()


class _Parser:
    def __init__(self, text: bytes, repairs: Repairs, budget: Budget) -> None:
        self._ends_mid_line = not text.endswith(b"\n")
        self._text = text + b"\n" if self._ends_mid_line else text
        self._repairs, self._budget = repairs, budget
        self._from_diff = text.startswith((b"diff -", b"Only in ")) or b"\ndiff -r" in text
        self._found: list[Section] = []
        self._open: Section | None = None  # The section that a hunk would belong to.
        self._after_hunk = self._in_message = self._in_fence = False
        self._commit = 0
        self._numbers: set[tuple[int, int]] = set()
        # The latest diffstat, and the number of sections before it.
        self._listed: list[diffstat.Row] = []
        self._listed_from = 0

    def sections(self) -> list[Section]:
        at = 0
        while mark := _MARK.search(self._text, at):
            self._between(self._text[at : mark.start()], mark.lastgroup)
            at = self._read(mark)
        self._between(self._text[at:], None)
        self._check_series()
        if not re.match(gaps.SIGNATURE, self._text[at:].lstrip(b"\n")):
            diffstat.check_end(self._listed, self._found[self._listed_from :])
        return self._found

    def _read(self, mark: re.Match[bytes]) -> int:
        kind = mark.lastgroup or ""
        self._after_hunk, self._in_message = False, kind in ("mail", "commit")
        if kind == "hunk":
            return self._hunk(mark)
        self._open = None
        if self._in_message:
            return self._message(mark)
        if kind == "only" and not self._from_diff:
            self._budget.files.spend()
            return mark.end()
        section = self._add()
        if kind == "git":
            self._open = section
            return read_git_header(section, mark[kind], self._text, mark.end())
        if kind == "plain":
            self._open, section.needs_hunks = section, True
            return read_plain_header(section, self._text, mark.start())
        _read_notice(section, kind, mark[kind])
        return mark.end()

    def _add(self, problem: str = "") -> Section:
        self._budget.files.spend()
        self._found.append(Section(commit=self._commit, problem=problem))
        return self._found[-1]

    def _message(self, mark: re.Match[bytes]) -> int:
        self._budget.commits.spend()
        self._commit += 1
        if mark.lastgroup == "commit":
            return mark.end()
        found = _MESSAGE_END.search(self._text, mark.end())
        end = found.start() if found else len(self._text)
        if number := _NUMBERED.search(self._text, mark.end(), end):
            self._numbers.add((int(number[1]), int(number[2])))
        return end

    def _hunk(self, mark: re.Match[bytes]) -> int:
        self._budget.hunks.spend()
        if self._open is None:
            self._open = self._add(f"the hunk {gaps.quote(mark[0])} has no file header")
        section = self._open
        header = hunks.HEADER.match(self._text, mark.start())
        if header is None:
            section.complain(f"{gaps.quote(mark[0])} is not a whole hunk header")
            return mark.end()
        readings, end = hunks.read_hunk(header, self._text, git=section.git)
        section.hunks.append(readings)
        self._after_hunk = True
        return end

    def _between(self, gap: bytes, following: str | None) -> None:
        section, last = self._open, following is None
        if section and self._after_hunk:
            self._close_hunk(section, gap, last=last)
        if section and following == "hunk" and gaps.parts_hunks(gap):
            section.complain(f"there is text where a hunk should begin: {gaps.quote(gap)}")
        if section and following != "hunk" and section.needs_hunks and not section.hunks:
            _check_empty_file(section, closed=gaps.closes_hunk(gap, last=last))
        if following == "git" and (listed := diffstat.rows(gap)):
            self._listed, self._listed_from = listed, len(self._found)
        if self._in_message:
            if last and self._found:
                self._add(f"its last commit has no changes, so {CUT_SHORT}")
        elif gap:
            self._skip(gap, last=last)

    def _close_hunk(self, section: Section, gap: bytes, *, last: bool) -> None:
        readings = section.hunks[-1]
        if gaps.has_stray_change(gap, miscounted=Repair.RECOUNT in readings[0].repairs):
            section.complain(
                f"hunk {len(section.hunks)} has a line that starts with none of '+', '-' and a "
                f"space, or that was wrapped: {gaps.quote(gap)}"
            )
        if section.git and gap.startswith(b"index "):
            section.complain("another diff begins in the middle of its last line")
        if last and not gap and self._ends_mid_line:
            line = self._text[self._text.rfind(b"\n", 0, -1) + 1 : -1]
            unchecked = self._in_fence and line.startswith(b"+") and not section.new_hash
            if unchecked or gaps.is_part_of_marker(line):
                section.complain(f"its last line breaks off, so {CUT_SHORT}")
            section.hunks[-1] = hunks.mark_open_ended(readings, Repair.FINAL_NEWLINE)
        elif not gaps.closes_hunk(gap, last=last):
            section.hunks[-1] = hunks.mark_open_ended(readings)

    def _skip(self, gap: bytes, *, last: bool) -> None:
        self._in_fence ^= count_lines(gap, b"```", b"~~~") % 2 == 1
        if problem := gaps.unread_changes(gap):
            self._add(problem)
        elif self._found and (problem := gaps.sign_of_cut(gap, last=last)):
            self._found[-1].complain(problem)
        elif gaps.has_prose(gap) and not self._commit:
            self._repairs.note(Repair.PROSE)

    def _check_series(self) -> None:
        for total in sorted({total for _, total in self._numbers}):
            absent = next((n for n in range(1, total + 1) if (n, total) not in self._numbers), 0)
            if absent:
                self._add(f"commit {absent} of {total} is not in it")
                return


def _check_empty_file(section: Section, *, closed: bool) -> None:
    if not (section.git and section.created and closed):
        section.complain(f"its header is followed by no changes, so {CUT_SHORT}")


def _read_notice(section: Section, kind: str, words: bytes) -> None:
    """A line by which diff or git says that it has left a change out."""
    if kind == "binary":
        old, new = split_names(words, b" and ")
        section.old_name, section.new_name, section.left_out = old, new, True
    elif kind == "only":
        folder, _, name = words.partition(b": ")
        section.new_name = f"{file_name(folder).rstrip('/')}/{file_name(name)}"
        section.listed = True
        section.complain(
            "diff says that it is only on one side, and leaves out its content unless given -N"
        )
    elif kind == "merge":
        section.old_name = section.new_name = file_name(words)
        section.complain("this is the combined diff of a merge, which can't be applied")
    else:
        section.complain(f"it names a change but does not hold it: {gaps.quote(words)}")
