"""`rexbench fill`: give a submission the patches that it lacked."""

import tempfile
from pathlib import Path

from portal.client.errors import Failure, Unreachable
from portal.client.site import Json, Site
from portal.client.terminal import confirmed, counted, note, table
from portal.uploads.layout import Slot
from portal.uploads.local import read_path


def fill(site: Site, submission: Json, path: Path, *, ask: bool, even_if_failing: bool) -> int:
    """Returns how many patches the site turned down. Their gaps stay open."""
    gaps = [
        (each["task"], each["hint_level"], each["run"])
        for each in submission["evaluations"]
        if each["outcome"] == "missing_patch"
    ]
    if not gaps:
        raise Failure("This submission lacks no patch.")
    suite = submission["suite"]
    with tempfile.TemporaryDirectory(prefix="rexbench-") as scratch:
        layout = read_path(path, {suite: site.tasks_of(suite)}, Path(scratch)).layout
        for problem in layout.problems:
            note(f"Problem: {problem}", colour="yellow")
        slots = [slot for slot in layout.patches if slot[:3] in gaps]
        if not slots:
            task, level, run = gaps[0]
            raise Failure(
                f"{path} has none of the missing patches. Its names must give each one's place, "
                f"as in {level}/run{run}/{task}/agent.patch."
            )
        rows = [(*slot[:3], slot.patch.name) for slot in slots]
        note("\n".join(table(("Task", "Hint level", "Run", "Patch"), rows)))
        if ask and not confirmed(f"Fill in {counted(len(slots), 'gap')}? There is one try each."):
            raise Failure("Nothing was filled in. To go on without being asked, pass --yes.")
        return sum(not _send(site, submission["id"], slot, even_if_failing) for slot in slots)


def _send(site: Site, submission_id: str, slot: Slot, even_if_failing: bool) -> bool:
    place = ("submissions", submission_id, "patches", slot.task, slot.hint_level, str(slot.run))
    files = [("patch", slot.patch), *(("logs", log) for log in slot.logs)]
    try:
        site.send_files(
            *place,
            files=[(field, file.name, file.path) for field, file in files],
            even_if_failing=even_if_failing,
        )
    except Unreachable:
        raise
    except Failure as refusal:
        note(f"Turned down: {slot.patch.name}. {refusal}", colour="red")
        return False
    return True
