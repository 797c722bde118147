"""Signs that a patch which applies will fail. They are only warnings: the run decides."""

import ast
import posixpath
import re
import warnings
from collections.abc import Iterator

from evaluator.layer import Layer
from evaluator.patch import Patched
from evaluator.task import Task

_MOST = 10
# Parsing takes about a hundred times a file's size in memory.
_LARGEST_FILE = 300_000
_LARGEST_TOTAL = 3_000_000
_SCRIPT = re.compile(
    r"(?:^|&&|;)\s*(?:(?:bash|sh|python3?)\s+(?:-[eux]+\s+)*|\./)(\S+\.(?:sh|py))\b"
)


def forecast(task: Task, patched: Patched) -> list[str]:
    signs = [*_possible_cut(patched), *_missing_scripts(task, patched), *_syntax_errors(patched)]
    return signs[:_MOST]


def _possible_cut(patched: Patched) -> Iterator[str]:
    if name := patched.unconfirmed_end:
        yield (
            f"{name}, the patch's last file, does not get the hash on its `index` line. "
            "Unless the patch was edited after it was made, it has been cut short."
        )


def _missing_scripts(task: Task, patched: Patched) -> Iterator[str]:
    mounts = tuple(f"{mount.target}/" for mount in task.spec.mounts)
    names = (
        posixpath.normpath(posixpath.join(step.cwd or "", script)).removeprefix("/stage/")
        for step in task.spec.run.steps
        if not re.search(r"\bcd\b", step.run)
        for script in _SCRIPT.findall(step.run)
    )
    for name in dict.fromkeys(names):
        present = patched.changes.get(name, Layer(task.codebase).find(name))
        if not present and not f"{name}/".startswith((*mounts, "/", "../")) and "$" not in name:
            yield f"The task runs {name}, which does not exist after this patch."


def _syntax_errors(patched: Patched) -> Iterator[str]:
    room = _LARGEST_TOTAL
    for name, new in patched.changes.items():
        if not new or new.symlink or not name.endswith(".py"):
            continue
        if len(new.content) > min(room, _LARGEST_FILE):
            continue
        room -= len(new.content)
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse(new.content)
        except SyntaxError as error:
            yield f"{repr(name)[1:-1]}, line {error.lineno or 1}, has a syntax error: {error.msg}."
        except (ValueError, RecursionError, MemoryError):
            continue
