"""`rexbench fill`: give a submission the patches that it lacked."""

import tempfile
from pathlib import Path

from portal.client.errors import Failure, Unreachable
from portal.client.site import Json, Site
from portal.client.terminal import confirmed, counted, note, table
from portal.uploads import names
from portal.uploads.layout import Layout, Slot
from portal.uploads.local import read_path


def fill(site: Site, submission: Json, path: Path, *, ask: bool, even_if_failing: bool) -> int:
    """Returns how many gaps stay open although a patch was meant for them."""
    places = {
        (each["task"], each["hint_level"], each["run"]): each["outcome"]
        for each in submission["evaluations"]
    }
    if not (gaps := [place for place, outcome in places.items() if outcome == "missing_patch"]):
        raise Failure("This submission lacks no patch.")
    if path.is_file() and names.is_patch(path.name):
        raise Failure("Name the folder that you submitted, so that the patch's logs go too.")
    suite = submission["suite"]
    with tempfile.TemporaryDirectory(prefix="rexbench-") as scratch:
        layout = read_path(path, {suite: site.tasks_of(suite)}, Path(scratch)).layout
        for problem in layout.problems:
            note(f"Problem: {problem}", colour="yellow")
        _check_runs(layout, {place[1:] for place in places}, path)
        if not (slots := [slot for slot in layout.patches if slot[:3] in gaps]):
            raise Failure(f"{path} has none of the missing patches, such as that for {gaps[0][0]}.")
        rows = [(*slot[:3], slot.patch.name) for slot in slots]
        note("\n".join(table(("Task", "Hint level", "Run", "Patch"), rows)))
        if ask and not confirmed(f"Fill in {counted(len(slots), 'gap')}? There is one try each."):
            raise Failure("Nothing was filled in. To go on without being asked, pass --yes.")
        sent = [_send(site, submission["id"], slot, even_if_failing) for slot in slots]
    return sent.count(False) + sum(claims[0][:3] in gaps for claims in layout.conflicts)


def _check_runs(layout: Layout, runs: set[tuple[str, int]], path: Path) -> None:
    """A folder's number may depend on its neighbours: beside run0, run1 is the second run."""
    if absent := sorted(runs - {(slot.hint_level, slot.run) for slot in layout.slots}):
        level, number = absent[0]
        raise Failure(
            f"{path} lacks the submission's run {number} ({level}), so its runs may be numbered "
            "differently. Add the patches to the folder that you submitted, and name that."
        )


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
