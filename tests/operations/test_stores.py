"""Both kinds of store, held to the same promises."""

import hashlib
import io
import os
import secrets
import tempfile
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from portal import blobs
from portal.errors import Refusal
from portal.operations import retention
from portal.stores import StoreUnavailable
from portal.stores.choice import storage_for
from portal.submissions.models import Evaluation
from tests import factories, servers, tiny
from tests.operations.helpers import stored_digests

KEYS = {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret"}


@pytest.fixture(scope="session")
def bucket():
    with servers.object_store() as server:
        yield server.env_for_site


def use(settings, env):
    settings.STORAGES = {**settings.STORAGES, "default": storage_for(env)}


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.full)])
def store(request, settings, own_store):
    if request.param == "s3":
        env = request.getfixturevalue("bucket")
        use(
            settings, env | {"REXBENCH_STORE_URL": env["REXBENCH_STORE_URL"] + secrets.token_hex(4)}
        )


@hypothesis_settings(max_examples=15)
@given(content=st.binary())
def test_what_is_put_comes_back(store, content):
    stream = io.BytesIO(content)
    stream.seek(len(content))
    digest = blobs.put(stream)
    assert digest == hashlib.sha256(content).hexdigest()
    assert blobs.read(digest) == content
    with blobs.open_blob(digest) as file:
        file.seek(file.size // 2)
        assert file.read() == content[len(content) // 2 :]
    assert not stream.closed


@pytest.mark.parametrize("same_disk", [True, False])
def test_an_adopted_file_outlasts_its_source(store, tmp_path, same_disk):
    with tempfile.TemporaryDirectory(dir=tmp_path if same_disk else "/dev/shm") as folder:
        source, digest = Path(folder, "upload"), hashlib.sha256(b"content").hexdigest()
        source.write_bytes(b"content")
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(blobs.adopt, [source] * 8, [digest] * 8))
    assert blobs.read(digest) == b"content"
    assert [name for name, _ in blobs.store.listing()] == [blobs.name_of(digest)]


def test_many_writers_of_one_content_leave_one_file(store):
    with ThreadPoolExecutor(8) as pool:
        [digest] = set(pool.map(blobs.put, (io.BytesIO(b"same") for _ in range(16))))
    assert [name for name, _ in blobs.store.listing()] == [blobs.name_of(digest)]


def test_a_large_file_passes_in_bounded_memory(store, tmp_path):
    blobs.probe()
    with (tmp_path / "large").open("w+b") as file, open(os.devnull, "wb") as nowhere:
        file.truncate(100 << 20)
        tracemalloc.start()
        try:
            blobs.copy_to(blobs.put(file), nowhere)
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    assert peak < 40 << 20


def test_a_missing_or_altered_file_is_named(store):
    with pytest.raises(blobs.Damaged, match=r"00/0{64} is missing"):
        blobs.read("0" * 64)
    digest = blobs.put(io.BytesIO(b"right"))
    blobs.store.save(blobs.name_of(digest), io.BytesIO(b"wrong"))
    with pytest.raises(blobs.Damaged, match="is damaged"):
        blobs.read(digest)


def clean_up_everything_old_enough(monkeypatch):
    monkeypatch.setattr(retention, "GRACE", timedelta(minutes=-1))
    return retention.clean_up()


def test_an_unused_file_goes_by_way_of_the_trash(store, transactional_db, monkeypatch):
    factories.make_real_suite(tasks=["alpha"])
    needed, unused = stored_digests(), blobs.put(io.BytesIO(b"unused"))
    blobs.store.save("notes/readme.txt", io.BytesIO(b"Someone else's."))
    assert not retention.clean_up()

    moved_at = timezone.now() - timedelta(seconds=2)
    blobs.store.move(blobs.name_of(unused), blobs.name_in_trash(unused))
    assert blobs.store.get_modified_time(blobs.name_in_trash(unused)) > moved_at
    assert blobs.read(unused) == b"unused"

    assert clean_up_everything_old_enough(monkeypatch) == {"files deleted": 1}
    assert {name for name, _ in blobs.store.listing()} == {
        "notes/readme.txt",
        *map(blobs.name_of, needed),
    }


def test_a_file_that_is_uploaded_again_as_it_is_cleaned_up_is_kept(
    store, transactional_db, monkeypatch
):
    suite = factories.make_real_suite(tasks=["alpha"])
    patch = factories.make_patch("alpha", tiny.CORRECT, log=None)
    blobs.store.move(blobs.name_of(patch.digest), blobs.name_in_trash(patch.digest))

    factories.submit(factories.make_user(), suite, [patch], scored=False)
    clean_up_everything_old_enough(monkeypatch)

    assert Evaluation.objects.get().patch in stored_digests()
    assert not blobs.store.exists(blobs.name_in_trash(patch.digest))


@pytest.mark.full
@pytest.mark.parametrize("mistake", ["key", "bucket"])
def test_a_store_that_refuses_us_is_not_taken_for_a_missing_file(bucket, settings, mistake):
    wrong = {
        "key": {"AWS_SECRET_ACCESS_KEY": "wrong"},
        "bucket": {"REXBENCH_STORE_URL": bucket["REXBENCH_STORE_URL"].replace("/rexb", "/b")},
    }
    use(settings, bucket | wrong[mistake])
    with pytest.raises(StoreUnavailable):
        blobs.read("0" * 64)


def test_the_url_names_server_bucket_and_folder():
    url = " https://s3.example.org:9000/bucket/a/b/ "
    options = storage_for({"REXBENCH_STORE_URL": url, **KEYS})["OPTIONS"]
    found = [options[name] for name in ("endpoint_url", "bucket_name", "location")]
    assert found == ["https://s3.example.org:9000", "bucket", "a/b"]


@pytest.mark.parametrize("url", ["s3://bucket", "https://host", "host/b", "https://k:s@host/b"])
def test_a_wrong_url_is_explained(url):
    with pytest.raises(Refusal, match="https://HOST/BUCKET"):
        storage_for({"REXBENCH_STORE_URL": url, **KEYS})


def test_the_keys_are_required():
    with pytest.raises(Refusal, match="AWS_SECRET_ACCESS_KEY"):
        storage_for({"REXBENCH_STORE_URL": "https://s3.example.org/bucket"})
