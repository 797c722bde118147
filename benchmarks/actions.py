"""What a researcher changes, from upload to cancelling, through the API of a large site.

Run `python -m benchmarks.actions` in a checkout. It needs `wrk` and Redis.
"""

import json
import time
import uuid
from collections import defaultdict
from typing import Any

from benchmarks.forms import form_headers, patch_form, upload_form
from benchmarks.harness import (
    TARGET_FLOORS,
    Headers,
    Page,
    Server,
    floor_seconds,
    headers_of,
    in_floors,
    report,
    site_and_floor,
    timed,
)
from benchmarks.seeding import LEVELS, RUNS, large_site, study
from tests import tiny

ROUNDS = 5
SIZES = {"12 patches": (1, LEVELS[:1]), "180 patches": (RUNS, LEVELS)}
# These store or apply every patch, so they can only grow with the upload.
WITHOUT_TARGET = ("upload", "check every patch, read every log")


class Caller:
    def __init__(self, site: Server, headers: Headers) -> None:
        self._site, self._headers = site, headers
        self.times: dict[str, list[float]] = defaultdict(list)

    def __call__(self, label: str, request: str, body: Any = None) -> Any:
        method, address = request.split()
        headers = self._headers
        if isinstance(body, dict):
            body = json.dumps(body)
        elif body:
            body = b"".join(body)
            headers = headers | form_headers([body])
        page = Page(f"/api/v1/{address}", headers, method)
        seconds, status, content = timed(self._site.connect(), page, body)
        assert status < 300, content
        if label:
            self.times[label].append(seconds)
        return json.loads(content or "null")


def one_patch() -> Any:
    return patch_form(tiny.script(f"echo {uuid.uuid4()}"), b"A log.")


def journey(call: Caller, files: dict[str, bytes]) -> None:
    form = list(upload_form({path: [content] for path, content in files.items()}))
    draft, start = call("upload", "POST drafts", form), time.perf_counter()
    while not draft["checked"]:
        draft = call("", f"GET drafts/{draft['id']}")
    call.times[WITHOUT_TARGET[1]].append(time.perf_counter() - start)
    pk, (first, second, *_) = draft["id"], draft["patches"]
    call("remove a patch", f"DELETE drafts/{pk}/files/{first['id']}")
    call("move a patch", f"PATCH drafts/{pk}/files/{second['id']}", {"task": first["task"]})
    call("replace a patch", f"POST drafts/{pk}/patches/{first['task']}/default/1", one_patch())
    call("submit", f"POST drafts/{pk}/submit", {"agent": "Framework", "model": pk})
    call("fill a gap", f"POST submissions/{pk}/patches/{second['task']}/default/1", one_patch())
    call("publish", f"POST submissions/{pk}/publish")
    call("cancel", f"POST submissions/{pk}/cancel")
    call("discard a draft", f"DELETE drafts/{call('', 'POST drafts', form)['id']}")


def main() -> None:
    with large_site(), site_and_floor() as (site, bare):
        from tests.submissions.researcher import Researcher

        for title, size in SIZES.items():
            call, floors = Caller(site, headers_of(Researcher())), []
            for _ in range(ROUNDS):
                floors.append(floor_seconds(bare))
                journey(call, study(*size))
            print(f"Changes, with {title}. Floor: {min(floors) * 1000:.3f} ms")
            for label, times in call.times.items():
                target = "" if label in WITHOUT_TARGET else f"≤ {TARGET_FLOORS}"
                report(label, in_floors(min(times), min(floors)), target)


if __name__ == "__main__":
    main()
