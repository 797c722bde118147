"""The diffstat that git may put before a diff, which shows when the diff's end is missing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from evaluator.patch.headers import file_name
from evaluator.patch.limits import MAX_FILES
from evaluator.patch.sections import CUT_SHORT, Section

# It must lead straight into the diff. One that is quoted in prose may describe something else.
_TOTAL = re.compile(
    rb"^ (\d{1,9}) files? changed.*\n(?: (?:create|delete|rename|copy|rewrite|mode) .*\n)*\n\Z",
    re.M,
)
_LONGEST_TOTAL = 1 << 16
_COUNT = re.compile(rb" *(?:(\d{1,9}) ?[-+]*|Bin.*)")
_SO_CUT = f"so {CUT_SHORT} (if you removed that part yourself, remove the diffstat too)"


@dataclass(frozen=True, slots=True)
class Row:
    name: bytes
    changed_lines: int

    def describes(self, section: Section) -> bool:
        if section.renamed or section.copied:
            return b" => " in self.name
        # Git shortens a long name to its end, after three dots.
        end = self.name[3:] if self.name.startswith(b"...") else self.name
        return section.path.endswith(file_name(end))


def rows(gap: bytes) -> list[Row]:
    """Those of the diffstat that ends this text, if there is one."""
    total = _TOTAL.search(gap, max(len(gap) - _LONGEST_TOTAL, 0))
    if not total or not 0 < (count := int(total[1])) <= MAX_FILES:
        return []
    found = []
    for line in gap[: total.start()].rsplit(b"\n", count + 1)[-count - 1 : -1]:
        name, _, rest = line.rpartition(b" | ")
        if number := _COUNT.fullmatch(rest):
            found.append(Row(name.strip(), int(number[1] or 0)))
    return found if len(found) == count else []


def check_end(listed: Sequence[Row], sections: Sequence[Section]) -> None:
    """A cut takes only the end. A diff that departs from its diffstat earlier on was edited."""
    if not 0 < len(sections) <= len(listed):
        return
    *earlier, (row, last) = zip(listed, sections, strict=False)
    agrees = all(each.changed_lines == section.changed_lines for each, section in earlier)
    if not (agrees and row.describes(last) and last.changed_lines <= row.changed_lines):
        return
    if len(sections) < len(listed):
        last.complain(f"the diffstat lists more files after this one, {_SO_CUT}")
    elif last.changed_lines < row.changed_lines:
        last.doubt = f"the diffstat lists more changed lines than follow, {_SO_CUT}"
