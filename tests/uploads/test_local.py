import pytest

from portal.uploads import limits
from portal.uploads.errors import BadUpload
from portal.uploads.local import read_path
from tests.uploads.layouts import Upload, as_zip


def names(path, tmp_path):
    return [file.name for file in read_path(path, {"toy": ["alpha"]}, tmp_path / "scratch").files]


def test_only_patches_and_logs_are_read_and_they_stay_in_place(tmp_path):
    kept = ["alpha/agent.log", "alpha/agent.patch"]
    others = [
        "alpha/model.pt",
        "notes.txt",
        "alpha/._agent.patch",
        ".git/x.patch",
        ".venv/a/LICENSE.txt",
    ]
    folder = Upload(dict.fromkeys(kept + others, b"x")).write(tmp_path / "out")
    files = read_path(folder, {"toy": ["alpha"]}, tmp_path / "scratch").files
    assert {file.name: file.path for file in files} == {name: folder / name for name in kept}


def test_the_path_itself_may_give_the_task_level_and_run(tmp_path):
    name = "hints/run_2/alpha/agent.patch"
    patch = Upload({name: b"x"}).write(tmp_path / "run_9" / "out") / name
    for path in (patch, *patch.parents[:4]):
        assert names(path, tmp_path) == [name]


def test_links_are_followed_but_not_in_circles(tmp_path):
    Upload({"elsewhere/agent.patch": b"x", "out/alpha.log": b"", "alpha.txt": b""}).write(tmp_path)
    for name, target in {"alpha": "../elsewhere", "self": ".", "up": "..", "b.log": "gone"}.items():
        (tmp_path / "out" / name).symlink_to(target)
    assert names(tmp_path / "out", tmp_path) == ["alpha.log", "alpha/agent.patch"]


def test_files_that_would_not_be_sent_are_not_held_to_the_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 3)
    files = {"alpha/agent.patch": b"x", **{f"alpha/repo/{n}.json": b"{}" for n in range(9)}}
    assert names(Upload(files).write(tmp_path / "out"), tmp_path) == ["alpha/agent.patch"]


def test_an_archive_is_unpacked(tmp_path):
    (tmp_path / "up.zip").write_bytes(as_zip({"alpha/agent.patch": b"x"}))
    assert names(tmp_path / "up.zip", tmp_path) == ["alpha/agent.patch"]


def test_a_log_is_sent_once_however_many_copies_it_has(tmp_path):
    logs = {
        "alpha/a.txt": b"one",
        "alpha/b.log": b"one",
        "alpha/c.log": b"two",
        "alpha/d.log": b"4",
    }
    folder = Upload({"alpha/agent.patch": b"x", **logs}).write(tmp_path / "out")
    assert names(folder, tmp_path) == [
        f"alpha/{n}" for n in ("agent.patch", "b.log", "c.log", "d.log")
    ]


def test_logs_count_towards_the_limits_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 10)
    folder = Upload({"alpha.patch": b"x", "alpha.log": b"x" * 10}).write(tmp_path / "out")
    with pytest.raises(BadUpload, match=r"alpha\.log takes it past"):
        names(folder, tmp_path)


def test_a_patch_that_is_a_dangling_link_is_not_passed_over(tmp_path):
    folder = Upload({"alpha.log": b""}).write(tmp_path / "out")
    (folder / "alpha.patch").symlink_to("gone")
    with pytest.raises(BadUpload, match=r"alpha\.patch is a link"):
        names(folder, tmp_path)
