"""The repairs that a patch can get, and the record of those that it got."""

from enum import Enum

from evaluator.patch.result import printable


class Repair(Enum):
    BOM = "Removed a byte order mark"
    UNICODE = "Converted the patch from UTF-16 or UTF-32"
    CODE_PAGE = "Restored characters that a Windows console had garbled"
    COLOUR = "Removed colour codes"
    CRLF = "Removed the carriage return that was added to each line"
    CR = "Turned the carriage returns that ended its lines into newlines"
    INDENT = "Removed the indentation of the diff"
    PADDING = "Removed the spaces that were added to the end of every line"
    PROSE = "Ignored text around the diff"
    ORDER = "Applied the commits oldest first"
    NOISE = "Left out generated files"
    FINAL_NEWLINE = "Restored the newline at the end of the patch"
    BLANK_CONTEXT = "Restored blank context lines"
    TRAILING_SPACE = "Restored the spaces at the ends of lines"
    LINE_ENDINGS = "Restored the file's own line endings"
    RECOUNT = "Corrected the line counts of a hunk"
    OFFSET = "Applied a hunk at the one place that it fits, rather than at the line it names"


# Whatever made these necessary may have altered any file in the patch.
_DAMAGE = {
    Repair.UNICODE,
    Repair.COLOUR,
    Repair.CRLF,
    Repair.CR,
    Repair.INDENT,
    Repair.PADDING,
    Repair.BLANK_CONTEXT,
    Repair.TRAILING_SPACE,
    Repair.LINE_ENDINGS,
}


class Repairs:
    def __init__(self, *made: Repair) -> None:
        self._paths: dict[Repair, dict[str, None]] = {repair: {} for repair in made}

    def note(self, repair: Repair, path: str = "") -> None:
        self._paths.setdefault(repair, {}).update({path: None} if path else {})

    @property
    def damaged(self) -> bool:
        return not _DAMAGE.isdisjoint(self._paths)

    def sentences(self) -> tuple[str, ...]:
        return tuple(
            f"{repair.value}{_names(list(self._paths[repair]))}."
            for repair in Repair
            if repair in self._paths
        )


def _names(paths: list[str]) -> str:
    more = f" and {len(paths) - 5:,} more" if len(paths) > 5 else ""
    return f" ({', '.join(map(printable, paths[:5]))}{more})" if paths else ""
