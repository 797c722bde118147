"""`rexbench submit`: upload, show the site's checks, ask, and submit."""

import os
import re
import tempfile
import time
import zipfile
from pathlib import Path

from portal.client import progress
from portal.client.errors import Failure
from portal.client.site import Json, Site, pauses
from portal.client.terminal import confirmed, counted, indented, note, table
from portal.uploads import names
from portal.uploads.files import UploadFile
from portal.uploads.local import read_path
from portal.uploads.words import is_telling_archive


def make_draft(site: Site, path: Path, suite: str) -> Json:
    """Returns once the site has checked every patch."""
    with tempfile.TemporaryDirectory(prefix="rexbench-") as scratch:
        _, layout, files = read_path(path, {suite: site.tasks_of(suite)}, Path(scratch))
        if not layout.slots:
            raise Failure("\n".join(["There is nothing to submit.", *layout.problems]))
        archive = Path(scratch, _title(path))
        _pack(files, archive)
        with progress.bar("Uploading", in_bytes=True) as bar:
            draft = site.upload("drafts", data={"suite": suite}, archive=archive, report=bar)
    with progress.bar("Checking") as bar:
        for pause in pauses(longest=2):
            if draft["checked"]:
                break
            bar(
                sum(patch["status"] != "pending" for patch in draft["patches"]),
                len(draft["patches"]),
            )
            time.sleep(pause)
            draft = site.get("drafts", draft["id"])
    return draft


def _title(path: Path) -> str:
    """What the site calls the upload. A name such as `hints` would be read as a folder."""
    name = re.sub(r"[^\w-]+", "-", names.stem(Path(os.path.abspath(path)).name))[:50]
    return f"{name}.zip" if name and not is_telling_archive(name) else "upload.zip"


def _pack(files: list[UploadFile], path: Path) -> None:
    with (
        progress.bar("Packing") as bar,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for done, file in enumerate(files):
            bar(done, len(files))
            archive.write(file.path, file.name)


def show_draft(draft: Json, *, trial: bool) -> None:
    patches = draft["patches"]
    rows = [
        (
            each["task"],
            each["hint_level"],
            each["run"],
            each["status"].replace("_", " "),
            each["log"] or "none",
        )
        for each in patches
    ]
    header, *lines = table(("Task", "Hint level", "Run", "Check", "Log"), rows)
    note(header)
    for patch, line in zip(patches, lines, strict=True):
        note(line, colour=None if patch["status"] == "applies" else "red")
        for remark in filter(None, [patch["feedback"], *patch["repairs"], *patch["warnings"]]):
            note(indented(remark), colour="yellow")
    note()
    for problem in draft["problems"]:
        note(f"Problem: {problem}", colour="yellow")
    if draft["missing"] and not trial:
        count = counted(draft["missing"], "patch is", "patches are")
        note(f"{count} missing. Each counts as a failure.", colour="yellow")
    hours = f", about {draft['gpu_hours']:.1f} GPU-hours" if draft["gpu_hours"] else ""
    note(
        f"{counted(len(patches), 'patch', 'patches')}{hours}. Quota left: {draft['quota_left']:,}."
    )


def submit(site: Site, draft: Json, *, agent: str, model: str, trial: bool, ask: bool) -> Json:
    # What the site is about to refuse is not worth a question.
    if ask and (draft["conflicts"] or (draft["refusals"] and not trial)):
        reasons = [] if trial else draft["refusals"]
        raise Failure("\n".join([*reasons, "Nothing was submitted.", _way_on(draft)]))
    kind = "a private trial" if trial else "a scored submission"
    if ask and not confirmed(f"Spend {len(draft['patches']):,} of your quota on {kind}?"):
        site.delete("drafts", draft["id"])
        raise Failure("Nothing was submitted. To submit without being asked, pass --yes.")
    try:
        details = {"agent": agent, "model": model, "trial": trial}
        submission = site.post("drafts", draft["id"], "submit", json=details)
    except Failure as failure:
        raise type(failure)(f"{failure}\n{_way_on(draft)}") from failure
    if repeated := submission["repeated_runs"]:
        note(f"Left out: {counted(repeated, 'run')} that this agent already has.")
    return submission


def _way_on(draft: Json) -> str:
    return f"You can also go on from the draft: {draft['url']}"
