import contextlib
import io
import os
import tarfile
import tempfile
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluator import bundle, tree
from evaluator.task import load_task
from portal.errors import Refusal
from portal.staff import archives, bundles
from portal.tasks import store
from tests import tiny
from tests.staff.helpers import as_tar, as_zip

PACKERS = [as_zip, as_tar, partial(as_tar, mode="w")]


@pytest.fixture
def folder(tmp_path):
    files = {
        "codebase/bin/go": "#!/bin/sh\n",
        "codebase/données é.txt": "x",
        "codebase/vendor/task.toml": "another tool's",
    }
    folder = tiny.write_task(tmp_path / "probe", files=files)
    (folder / "codebase/bin/go").chmod(0o755)
    (folder / "codebase/results").mkdir()
    (folder / "codebase/go").symlink_to("bin/go")
    (folder / "codebase/data").symlink_to("/stage/mounted")
    os.link(folder / "codebase/bin/go", folder / "codebase/bin/twin")
    return folder


def stored(folder):
    content = io.BytesIO()
    bundle.pack(load_task(folder), content)
    return content.getvalue()


def refusal(content, name="probe.zip"):
    before = set(store.cache_dir().iterdir())
    with pytest.raises(Refusal) as refused, bundles.from_archive(name, io.BytesIO(content)):
        pass
    assert set(store.cache_dir().iterdir()) == before
    return str(refused.value)


def tar_of(members):
    """Each member is a name with its content, or with the target of a link."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for name, value in members:
            info = tarfile.TarInfo(name)
            if isinstance(value, bytes):
                info.size = len(value)
                archive.addfile(info, io.BytesIO(value))
            else:
                info.type, info.linkname = tarfile.SYMTYPE, value
                archive.addfile(info)
    return content.getvalue()


@pytest.mark.parametrize("pack", PACKERS)
@pytest.mark.parametrize("prefix", ["", "probe/", "work/tasks/probe/"])
def test_every_packing_gives_the_same_task(folder, pack, prefix):
    litter = [f"__MACOSX/{prefix}._task.toml", f"{prefix}codebase/._run.sh", ".DS_Store"]
    inside = [".git/HEAD", "Icon\r", "desktop.ini", "bin/Thumbs.db", "run.sh:Zone.Identifier"]
    litter += [f"{prefix}codebase/{name}" for name in inside]
    content = pack(folder, prefix, dict.fromkeys(litter, b"litter"))
    name = "Archive.zip" if prefix else "probe.tar.gz"
    with bundles.from_archive(name, io.BytesIO(content)) as unpacked:
        assert unpacked.name == "probe"
        assert stored(unpacked) == stored(folder)


def test_a_name_that_is_no_slug_asks_for_one(folder):
    assert "Fill in “Name”" in refusal(as_zip(folder), "probe (1).zip")
    with bundles.from_archive("probe (1).zip", io.BytesIO(as_zip(folder)), "other") as unpacked:
        assert unpacked.name == "other"


def test_a_server_folder_can_get_another_name(folder):
    with bundles.from_server(folder, "other") as renamed:
        assert (load_task(renamed).slug, stored(renamed)) == ("other", stored(folder))
    assert (folder / "task.toml").exists()


def test_no_task_and_two_tasks(folder):
    assert "holds no task.toml" in refusal(as_zip(folder / "private"))
    tiny.write_task(folder.parent / "second")
    assert "2 tasks (probe, second)" in refusal(as_zip(folder.parent))


def test_what_is_not_a_whole_archive(folder):
    assert "not a ZIP or tar archive" in refusal(b"title = 'x'\n")
    assert "truncated" in refusal(as_zip(folder)[:-40])
    assert "truncated" in refusal(as_tar(folder)[:-6])
    cut_between_files = tar_of([("task.toml", b"x"), ("more", b"y")])[:1024]
    assert "truncated" in refusal(cut_between_files)


def test_a_name_in_a_windows_code_page(folder):
    content = as_zip(folder, extra={"caf?.txt": b""}).replace(b"caf?", "café".encode("cp850"))
    assert "not UTF-8, 'caf\ufffd.txt'" in refusal(content)


def test_an_encrypted_zip(folder):
    content = bytearray(as_zip(folder))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    assert "encrypted" in refusal(bytes(content))


@pytest.mark.parametrize("pack", PACKERS)
def test_names_that_point_outside(folder, pack):
    assert '".."' in refusal(pack(folder, extra={"codebase/../../outside": b"x"}))


@pytest.mark.parametrize("pack", PACKERS)
@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ENTRIES"])
def test_limits(folder, monkeypatch, pack, limit):
    monkeypatch.setattr(archives, limit, 5)
    assert "past the limit" in refusal(pack(folder))


@pytest.mark.parametrize("name", ["private/gold.patch", "instructions.md", "paper/paper.md"])
def test_a_link_cannot_draw_in_a_file_of_the_server(folder, tmp_path, name):
    (tmp_path / "elsewhere").write_text("Not the task's.")
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).unlink(missing_ok=True)
    (folder / name).symlink_to(tmp_path / "elsewhere")
    assert f"{name} is a link that leads out" in refusal(as_tar(folder))


def test_nor_can_a_mount(tmp_path):
    mount = '[[mounts]]\nsource = "codebase/link"\ntarget = "data"\n'
    folder = tiny.write_task(tmp_path / "probe", rest=tiny.METRIC + mount)
    (tmp_path / "elsewhere").mkdir()
    (folder / "codebase/link").symlink_to(tmp_path / "elsewhere")
    assert "codebase/link is a link that leads out" in refusal(as_tar(folder))


_NAMES = st.lists(st.sampled_from(["a", "b", ".", ".."]), min_size=1, max_size=3).map("/".join)
_VALUES = st.sampled_from([b"content", "../outside", "../outside/kept", "a", "b/a", ".."])


@given(st.lists(st.tuples(_NAMES, _VALUES), max_size=5))
def test_nothing_is_ever_written_outside(members):
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        (home / "outside").mkdir()
        (home / "outside/kept").write_text("kept")
        with contextlib.suppress(Refusal):
            archives.unpack("x.tar", io.BytesIO(tar_of(members)), home / "into")
        found = [name for name, _ in tree.walk(home, lambda name: name != "into")]
        assert found == ["into", "outside", "outside/kept"]
        assert (home / "outside/kept").read_text() == "kept"


@given(st.sampled_from(PACKERS), st.floats(0, 0.999), st.integers(1, 255))
def test_a_damaged_byte_is_refused_or_unpacked_but_never_a_crash(folder, pack, place, flip):
    content = bytearray(pack(folder))
    content[int(place * len(content))] ^= flip
    with tempfile.TemporaryDirectory() as home:
        try:
            archives.unpack("x.zip", io.BytesIO(content), Path(home, "into"))
        except Refusal as refused:
            assert "x.zip" in str(refused) or ".." in str(refused)  # noqa: PT017
