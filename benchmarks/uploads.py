"""Taking an upload, a web worker's memory meanwhile, and how fast the command line starts.

Run `python -m benchmarks.uploads` in a checkout. It needs `wrk`, Redis and 3 GB of disk.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.conf import settings

from benchmarks.forms import form_headers, upload_form
from benchmarks.harness import (
    TARGET_FLOORS,
    Headers,
    Page,
    Server,
    floor_seconds,
    headers_of,
    in_floors,
    report,
    report_memory,
    site_and_floor,
    timed,
)
from benchmarks.seeding import LEVELS, RUNS, large_site, study

ROUNDS = 3
TRIES = 10


def upload(site: Server, headers: Headers, body: list[bytes]) -> tuple[float, Any]:
    page = Page("/api/v1/drafts", headers | form_headers(body), "POST")
    seconds, status, draft = timed(site.connect(), page, body)
    assert status == 201, status
    return seconds, json.loads(draft)


def one_run() -> dict[str, bytes]:
    return study(1, LEVELS[:1])


def write_durably(files: Mapping[str, bytes]) -> float:
    """What the disk alone takes for the same files, one after the other."""
    with tempfile.TemporaryDirectory(dir=settings.DATA_DIR) as folder:
        start = time.perf_counter()
        for number, content in enumerate(files.values()):
            with Path(folder, str(number)).open("wb", buffering=0) as file:
                file.write(content)
                os.fsync(file.fileno())
        return time.perf_counter() - start


def measure_acknowledgement(site: Server, bare: Server, headers: Headers) -> None:
    floors, disk, uploads = [], [], []
    for _ in range(ROUNDS):
        floors.append(floor_seconds(bare))
        for _ in range(TRIES):
            body = b"".join(upload_form({path: [content] for path, content in one_run().items()}))
            uploads.append(upload(site, headers, [body])[0])
            disk.append(write_durably(one_run()))
    floor = min(floors)
    report("floor, one connection", f"{floor * 1000:.3f} ms", "")
    for label, seconds, target in (
        ("12 patches and 12 logs, acknowledged", min(uploads), f"≤ {TARGET_FLOORS}"),
        ("writing and flushing those files alone", min(disk), ""),
    ):
        report(label, in_floors(seconds, floor), target)


def measure_memory(site: Server, headers: Headers) -> None:
    """A whole study, whose logs are OpenHands' events, 5.5 MB for each patch."""
    event = {"source": "agent", "observation": "run", "content": "A line of output.\n" * 100}
    events = f"{json.dumps(event)},".encode() * 2_800
    files = {
        path: [b"[", events, json.dumps({**event, "id": path}).encode(), b"]"]
        if path.endswith(".log")
        else [content]
        for path, content in study(RUNS).items()
    }
    body = list(upload_form(files))
    _, draft = upload(site, headers, body)
    report_memory(f"after an upload of {sum(map(len, body)) / 1e6:.0f} MB", site)
    while not draft["checked"]:
        draft = json.loads(timed(site.connect(), Page(f"/api/v1/drafts/{draft['id']}", headers))[2])
    report_memory("after reading its logs", site)


def seconds_of(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def measure_starting() -> None:
    program = str(Path(sys.executable).with_name("rexbench"))
    with tempfile.TemporaryDirectory() as folder:
        for name, files in (("12", one_run()), ("180", study(RUNS))):
            for path, content in files.items():
                Path(folder, name, path).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name, path).write_bytes(content)
        commands = {
            "python -c pass": [sys.executable, "-c", "pass"],
            "rexbench --help": [program, "--help"],
            "rexbench check, 12 patches": [program, "check", f"{folder}/12"],
            "rexbench check, 180 patches": [program, "check", f"{folder}/180"],
        }
        rounds = [list(map(seconds_of, commands.values())) for _ in range(TRIES)]
    times = list(map(min, zip(*rounds, strict=True)))
    for name, seconds in zip(commands, times, strict=True):
        target = "≤ 10×" if "rexbench" in name else ""
        report(name, f"{seconds / times[0]:.1f}× ({seconds * 1000:.0f} ms)", target)


def main() -> None:
    with large_site(), site_and_floor() as (site, bare):
        from tests.submissions.researcher import Researcher

        headers = headers_of(Researcher())
        print("An upload")
        measure_acknowledgement(site, bare, headers)
        measure_memory(site, headers)
        print("The command line")
        measure_starting()


if __name__ == "__main__":
    main()
