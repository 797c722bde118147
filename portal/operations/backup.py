"""A backup is a folder: every row as of one moment, and every stored file that they refer to."""

import gzip
import os
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import TypeVar

import pydantic
from django.apps import apps
from django.conf import settings
from django.utils import timezone

from portal import blobs
from portal.errors import Refusal
from portal.operations import database, references, tables
from portal.stores.folder import FolderStore, flush

ROWS = "database.jsonl.gz"
_MANIFEST = "manifest.json"
T = TypeVar("T")


class Manifest(pydantic.BaseModel, frozen=True):
    created_at: datetime
    migrations: list[tuple[str, str]]
    secret_key: str = pydantic.Field(repr=False)
    rows: int
    rows_digest: str
    files: list[str]
    # Those that the site itself had lost. One such file must not prevent every backup.
    damaged: list[str]


def back_up(folder: Path) -> Manifest:
    """The folder appears once it is whole and has been read back."""
    if folder.exists():
        raise Refusal(f"{folder} exists already. Name a new folder.")
    executor = database.migration_executor()
    if not executor.loader.applied_migrations:
        raise Refusal(f"There is no site in {settings.DATA_DIR}. Set REXBENCH_DATA_DIR.")
    if not database.is_up_to_date():
        raise Refusal("An older version of rexbench wrote this database. Back up with that one.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".unfinished-") as temporary:
        draft = Path(temporary, "backup")
        draft.mkdir(mode=0o700)
        _write(draft, executor.loader.graph.leaf_nodes())
        manifest = verify(draft)
        draft.rename(folder)
    flush(folder.parent)
    return manifest


def verify(folder: Path) -> Manifest:
    try:
        manifest = Manifest.model_validate_json((folder / _MANIFEST).read_bytes())
    except (OSError, pydantic.ValidationError) as error:
        raise Refusal(f"{folder} is not a backup: it has no readable {_MANIFEST}.") from error
    expected = {file_in(folder, digest): digest for digest in manifest.files}
    for path, digest in {folder / ROWS: manifest.rows_digest, **expected}.items():
        if not path.is_file() or _digest(path) != digest:
            raise Refusal(f"{path} is missing or damaged. Use another backup.")
    return manifest


def file_in(folder: Path, digest: str) -> Path:
    return folder / "files" / blobs.name_of(digest)


def side_by_side(copy: Callable[[str], T], digests: Iterable[str]) -> list[T]:
    """Copying a small file is nearly all waiting."""
    pool = ThreadPoolExecutor(8)
    try:
        return list(pool.map(copy, digests))
    finally:
        pool.shutdown(cancel_futures=True)


def _write(folder: Path, migrations: list[tuple[str, str]]) -> None:
    with database.snapshot(), gzip.open(folder / ROWS, "wt", compresslevel=3) as target:
        created_at, wanted = timezone.now(), sorted(references.referenced())
        rows = tables.dump(apps, target)
    copies = FolderStore(folder / "files")

    def copy(digest: str) -> bool:
        name = blobs.name_of(digest)
        try:
            with blobs.open_blob(digest) as file:
                return blobs.digest_of(file) == digest and bool(copies.save(name, file))
        except blobs.Damaged:
            return False

    whole = dict(zip(wanted, side_by_side(copy, wanted), strict=True))
    manifest = Manifest(
        created_at=created_at,
        migrations=migrations,
        secret_key=settings.SECRET_KEY,
        rows=rows,
        rows_digest=_digest(folder / ROWS),
        files=[digest for digest in wanted if whole[digest]],
        damaged=[digest for digest in wanted if not whole[digest]],
    )
    (folder / _MANIFEST).write_text(manifest.model_dump_json(indent=1))
    for name in (ROWS, _MANIFEST):
        with (folder / name).open("rb") as file:
            os.fchmod(file.fileno(), 0o600)
            os.fsync(file.fileno())
    flush(folder)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return blobs.digest_of(file)
