"""Walking folders without following links."""

import os
import re
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

Entry = tuple[str, os.stat_result]

# History may hold the solution. Python, Finder, Explorer and WSL leave the rest, which differs
# between equal checkouts.
_NOT_SOURCE = re.compile(
    r"\.git|__pycache__|\.DS_Store|__MACOSX|\._.*|Icon\r|Thumbs\.db|[Dd]esktop\.ini"
    r"|.*:Zone\.Identifier",
    re.DOTALL,
)


def walk(root: Path, enter: Callable[[str], bool] = lambda folder: True) -> Iterator[Entry]:
    """Everything under `root` by relative name, in a fixed order, a folder before its content."""
    pending = [""]
    while pending:
        prefix = pending.pop()
        with os.scandir(root / prefix) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        for entry in entries:
            name, status = prefix + entry.name, entry.stat(follow_symlinks=False)
            yield name, status
            if stat.S_ISDIR(status.st_mode) and enter(name):
                pending.append(f"{name}/")


def is_source(name: str) -> bool:
    return not any(map(_NOT_SOURCE.fullmatch, name.split("/")))


def sources(root: Path) -> Iterator[Entry]:
    """What belongs to a task, of the things under `root`. Nothing, if there is no such folder."""
    if root.is_dir():
        yield from (entry for entry in walk(root, is_source) if is_source(entry[0]))


def plain_mode(mode: int) -> int:
    """The permissions as git would keep them."""
    return 0o755 if stat.S_ISDIR(mode) or mode & stat.S_IXUSR else 0o644
