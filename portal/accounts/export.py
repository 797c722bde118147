"""All that an account has put in, and the outcomes that it may see, as a ZIP.

Every field is listed by name, so that one added to a model stays private until it is listed too.
Attempts are left out: a passing run measures the gold values.
"""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PureWindowsPath
from typing import Any

from allauth.socialaccount.models import SocialAccount
from django.db.models import F
from pydantic_core import to_json

from portal import blobs
from portal.accounts.models import User
from portal.submissions.access import showing_recall
from portal.submissions.models import Submission

Member = tuple[str, Iterable[bytes]]
# The _COLUMNS of an evaluation, by name.
Row = Any

_PROFILE = ("email", "name", "affiliation", "approved", "date_joined", "last_login")
_AGENT = ("framework", "model", "published", "paper_url", "code_url", "hidden_reason")
_SUBMISSION = (
    *("id", "scored", "state", "verified", "void_note"),
    *("upload_name", "created_at", "finished_at"),
)
_EVALUATION = (
    *("state", "outcome", "feedback", "exception", "repairs", "files_touched", "patch_name"),
    *("cost_usd", "prompt_tokens", "output_tokens", "turns", "agent_seconds"),
)
_PLACE = ("run__hint_level", "run__number", "task__slug")
_COLUMNS = ("run__submission", *_PLACE, "current", "patch", "logs", "file_recall", *_EVALUATION)


def archive(user: User) -> Iterator[bytes]:
    """The ZIP, piece by piece, so that memory use does not grow with the files in it."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as writer:
        for name, chunks in _members(user):
            with writer.open(name, "w") as member:
                for chunk in chunks:
                    member.write(chunk)
                    if pipe.is_full():
                        yield pipe.drain()
    yield pipe.drain()


class _Pipe(io.BytesIO):
    def tell(self) -> int:
        raise io.UnsupportedOperation  # Tells ZipFile never to go back.

    def is_full(self) -> bool:
        return super().tell() >= blobs.CHUNK // 2

    def drain(self) -> bytes:
        content = self.getvalue()
        self.seek(0)
        self.truncate()
        return content


def _members(user: User) -> Iterator[Member]:
    yield "profile.json", _json(_profile(user))
    yield "agents.json", _json(list(user.agents.order_by("pk").values(*_AGENT)))
    with_recall = set(showing_recall().filter(agent__owner=user).values_list("pk", flat=True))
    evaluations = defaultdict(list)
    for row in user.evaluations.order_by(*_PLACE, "pk").values_list(*_COLUMNS, named=True):
        evaluations[row.run__submission].append(row)
    submissions = Submission.objects.filter(agent__owner=user)
    for submission in submissions.select_related("agent", "edition__suite"):
        folder, rows = f"submissions/{submission.pk}", evaluations.pop(submission.pk, [])
        fields = (*_EVALUATION, "file_recall") if submission.pk in with_recall else _EVALUATION
        yield f"{folder}/submission.json", _json(_submission(submission, rows, fields))
        # The newest row of a slot has its files, even while it waits to become the current one.
        for slot, newest in {_slot(row): row for row in rows}.items():
            for name, digest in _files(newest).items():
                yield f"{folder}/{slot}/{name}", _content(digest)


def _profile(user: User) -> dict[str, Any]:
    linked = SocialAccount.objects.filter(user=user)
    return {
        **_pick(user, _PROFILE),
        "api_tokens": list(user.api_tokens.values("name", "created_at", "last_used_at")),
        "allowances": list(user.allowances.values("quota", suite_slug=F("suite__slug"))),
        "linked_accounts": list(linked.values("provider", "uid", "extra_data")),
    }


def _submission(submission: Submission, rows: list[Row], fields: Iterable[str]) -> dict[str, Any]:
    return {
        **_pick(submission, _SUBMISSION),
        "suite": submission.edition.suite.slug,
        "agent": submission.agent.framework,
        "model": submission.agent.model,
        "evaluations": [
            {
                "task": row.task__slug,
                "hint_level": row.run__hint_level,
                "run": row.run__number,
                **_pick(row, fields),
            }
            for row in rows
            if row.current
        ],
    }


def _slot(row: Row) -> str:
    return f"{row.run__hint_level}/run{row.run__number}/{row.task__slug}"


def _files(row: Row) -> dict[str, str]:
    """Digests by file name. The logs' names came from an upload, so none is taken as a path."""
    files = {"agent.patch": row.patch} if row.patch else {}
    for path, digest in row.logs.items():
        name = re.sub(r"[^\w.-]", "_", PureWindowsPath(path).name)[-120:].rstrip(".") or "log"
        while name.lower() in map(str.lower, files):
            name = f"_{name}"
        files[name] = digest
    return files


def _pick(row: object, fields: Iterable[str]) -> dict[str, Any]:
    return {field: getattr(row, field) for field in fields}


def _json(value: object) -> list[bytes]:
    return [to_json(value, indent=2), b"\n"]


def _content(digest: str) -> Iterator[bytes]:
    with blobs.open_blob(digest) as file:
        yield from file.chunks(blobs.CHUNK)
