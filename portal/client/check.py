"""`rexbench check`: how an upload will be read."""

import tempfile
from pathlib import Path

from portal.client import suites
from portal.client.terminal import counted, say, say_json, table
from portal.uploads.layout import Layout
from portal.uploads.local import read_path


def check(path: Path, suite: str | None, *, as_json: bool) -> bool:
    """Whether every patch found its place."""
    candidates = {suite: suites.tasks_of(suite)} if suite else suites.shipped()
    with tempfile.TemporaryDirectory(prefix="rexbench-") as scratch:
        best, layout, _ = read_path(path, candidates, Path(scratch))
    missing = _missing(layout, candidates[best])
    if as_json:
        say_json(_report(best, layout, missing))
    else:
        _show(best, layout, missing, guessed=not suite)
    return bool(layout.patches) and not layout.conflicts and not layout.unplaced


def _missing(layout: Layout, tasks: list[str]) -> list[tuple[str, str, int]]:
    filled = {(slot.task, slot.hint_level, slot.run) for slot in layout.slots}
    runs = sorted({(slot.hint_level, slot.run) for slot in layout.slots})
    return [(task, *run) for run in runs for task in tasks if (task, *run) not in filled]


def _report(suite: str, layout: Layout, missing: list[tuple[str, str, int]]) -> dict[str, object]:
    return {
        "suite": suite,
        "patches": [
            {
                "task": slot.task,
                "hint_level": slot.hint_level,
                "run": slot.run,
                "patch": slot.patch.name,
                "log": slot.logs[0].name if slot.logs else None,
                "logs": [log.name for log in slot.logs],
            }
            for slot in layout.patches
        ],
        "problems": layout.problems,
        "missing": [
            {"task": task, "hint_level": level, "run": run} for task, level, run in missing
        ],
    }


def _show(
    suite: str, layout: Layout, missing: list[tuple[str, str, int]], *, guessed: bool
) -> None:
    if layout.patches:
        rows = [
            (
                slot.task,
                slot.hint_level,
                slot.run,
                slot.patch.name,
                _logs(slot.patch.name, [log.name for log in slot.logs]),
            )
            for slot in layout.patches
        ]
        say("\n".join(table(("Task", "Hint level", "Run", "Patch", "Logs"), rows)))
        say(f"\n{counted(len(rows), 'patch', 'patches')} for the suite {suite}.")
    if missing:
        names = ", ".join(dict.fromkeys(task for task, _, _ in missing))
        count = counted(len(missing), "patch is", "patches are")
        say(f"{count} missing ({names}). A scored submission counts each as a failure.")
    if without := sum(not slot.logs for slot in layout.patches):
        count = counted(without, "patch has", "patches have")
        say(f"{count} no log. A scored submission needs logs; a trial does not.")
    for problem in layout.problems:
        say(f"Problem: {problem}", colour="yellow")
    if guessed and layout.unplaced:
        say(f"The suite was taken to be {suite}. Name another with --suite.")


def _logs(patch: str, logs: list[str]) -> str:
    folder = patch[: patch.rfind("/") + 1]
    shown = [name.removeprefix(folder) for name in logs[:3]]
    return ", ".join(shown) + f" and {len(logs) - 3:,} more" * (len(logs) > 3) or "none"
