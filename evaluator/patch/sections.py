"""A patch once it is read: one section for each file, with hunks."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field

from evaluator.patch.repairs import Repair
from evaluator.patch.result import Rejected, printable

LINK_MODE = 0o120000
REMAKE = "Make the patch again with `git add -A && git diff --cached --binary BASE_COMMIT`."
CUT_SHORT = "the patch seems to have been cut short"


@dataclass(frozen=True, slots=True)
class Hunk:
    start: int | None  # As the header gives it. None for a bare "@@".
    body: bytes  # Every line has its mark and its newline.
    missing: tuple[int, int] = (0, 0)  # Old and new lines that the header promises beyond the body.
    repairs: tuple[Repair, ...] = ()
    # Nothing after the hunk, such as another header, shows that it is whole.
    open_ended: bool = False

    @property
    def may_be_cut(self) -> bool:
        return self.open_ended and max(self.missing) > 0

    @property
    def ends_new_file(self) -> bool:
        """Whether it ends by saying that the changed file has no newline at its end."""
        before, marker, words = self.body.rpartition(b"\n\\ ")
        removed = before.startswith(b"-", before.rfind(b"\n") + 1)
        return bool(marker) and words.count(b"\n") == 1 and not removed

    def lines(self) -> Iterator[tuple[bytes, bytes]]:
        """Each mark with its line as it is in the file."""
        held = b""
        for line in io.BytesIO(self.body):
            if line.startswith(b"\\"):
                held = held.removesuffix(b"\n")
                continue
            if held:
                yield held[:1], held[1:]
            held = line
        if held:
            yield held[:1], held[1:]


def count_lines(body: bytes, *marks: bytes) -> int:
    return sum(body.count(b"\n" + mark) + body.startswith(mark) for mark in marks)


@dataclass(slots=True)
class Section:
    # As the headers give them, with prefixes. Empty for a plain diff's /dev/null.
    old_name: str = ""
    new_name: str = ""
    # Paths in the codebase. `source` is empty for a new file and `target` for a deleted one.
    source: str = ""
    target: str = ""

    commit: int = 0
    git: bool = False
    dated: bool = False
    created: bool = False
    deleted: bool = False
    renamed: bool = False
    copied: bool = False
    old_mode: int | None = None
    new_mode: int | None = None
    sets_mode: bool = False
    old_hash: str = ""
    new_hash: str = ""

    # For each hunk, the ways to read it, likeliest first.
    hunks: list[tuple[Hunk, ...]] = field(default_factory=list)
    binary: bytes = b""
    needs_hunks: bool = False
    left_out: bool = False  # "Binary files … differ"
    listed: bool = False  # "Only in …"
    # Why the section can't be applied. Reading goes on, to learn which files are touched.
    problem: str = ""
    # Why it can't be trusted, unless its result has the hash that the patch gives.
    doubt: str = ""

    @property
    def path(self) -> str:
        return self.target or self.source or self.new_name or self.old_name

    @property
    def touched(self) -> set[str]:
        return {self.target, "" if self.copied else self.source} - {""}

    @property
    def changed_lines(self) -> int:
        return sum(count_lines(hunk.body, b"+", b"-") for *_, hunk in self.hunks)

    def complain(self, problem: str) -> None:
        self.problem = self.problem or problem

    def rejected(self, reason: str, advice: str = REMAKE) -> Rejected:
        return Rejected(f"{printable(self.path) or 'The patch'}: {reason}. {advice}")
