import gzip
import hashlib
import io
import json
import lzma
import random
import tarfile
import tracemalloc
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from portal.uploads import limits
from portal.uploads.errors import BadUpload
from portal.uploads.unpack import unpack
from tests.uploads.layouts import PACKINGS, as_explorer_zip, as_tar, as_zip

FILES = {"alpha/agent.patch": random.Random(0).randbytes(3000), "beta/agent.patch": b"two"}
BOMBS = {"zip": as_zip, "deflate64": as_explorer_zip, "tar.gz": as_tar}


@pytest.fixture
def read(tmp_path):
    def read(*sources):
        files = unpack([(name, io.BytesIO(content)) for name, content in sources], tmp_path)
        return {file.name: file.path.read_bytes() for file in files}

    return read


@pytest.fixture
def refusal(read, tmp_path):
    def refusal(content, name="up.zip"):
        with pytest.raises(BadUpload) as caught:
            read((name, content))
        assert list(tmp_path.iterdir()) == []
        return str(caught.value)

    return refusal


def test_files_are_measured_and_written_under_neutral_names(tmp_path):
    [file] = unpack([("a.zip", io.BytesIO(as_zip({"alpha/CON.patch": b"x"})))], tmp_path)
    assert (file.name, file.size) == ("alpha/CON.patch", 1)
    assert file.digest == hashlib.sha256(b"x").hexdigest()
    assert file.path.parent == tmp_path
    assert "patch" not in file.path.name


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("share", [0.1, 0.3, 0.4])
def test_a_truncated_archive(packing, share, refusal):
    whole = PACKINGS[packing](FILES)
    assert "truncated" in refusal(whole[: int(len(whole) * share)])


def test_a_tar_cut_between_two_files(refusal):
    assert "truncated" in refusal(as_tar(FILES, "w")[: 512 + 3072])


@pytest.mark.parametrize("packing", BOMBS)
def test_a_flipped_bit(packing, refusal):
    content = bytearray(BOMBS[packing](FILES))
    content[1500] ^= 1
    assert "damaged" in refusal(bytes(content))


def test_an_encrypted_archive(refusal):
    content = bytearray(as_zip(FILES))
    content[content.index(b"PK\1\2") + 8] |= 1
    assert "up.zip is encrypted" in refusal(bytes(content))


@pytest.mark.parametrize("pack", [as_zip, as_tar])
@pytest.mark.parametrize("name", ["../x.patch", "a/../../x.patch", "a\\..\\x.patch"])
def test_names_that_climb_out(pack, name, refusal):
    assert '".."' in refusal(pack({**FILES, name: b""}))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("up.zip", b"<html>Sign in</html>", "up.zip is not an archive"),
        ("up.zip", b"", "up.zip is not an archive"),
        ("paper.pdf", b"%PDF-1.7", "paper.pdf is not an archive"),
        ("notes.gz", gzip.compress(b"words"), "notes.gz is not an archive"),
        ("up.7z", b"7z\xbc\xaf\x27\x1c", "7-Zip"),
        ("up.tar.xz", lzma.compress(b""), "xz"),
        ("up.zip", as_zip(FILES, zipfile.ZIP_BZIP2), "bzip2"),
    ],
    ids=range(7),
)
def test_a_file_that_is_no_archive(name, content, cause, refusal):
    assert cause in refusal(content, name)


@pytest.mark.parametrize("packing", BOMBS)
def test_an_archive_that_expands_past_a_limit(packing, refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 2_000_000)
    monkeypatch.setattr(limits, "MAX_PATCH_BYTES", 1_000_000)
    monkeypatch.setattr(limits, "MAX_FILES", 10)
    pack = BOMBS[packing]
    assert "limit of 2 MB" in refusal(pack({f"{n}.log": bytes(900_000) for n in range(3)}))
    assert "for a patch is 1 MB" in refusal(pack({"a.patch": bytes(1_000_001)}))
    assert "too many files" in refusal(pack({f"{n}.log": b"x" for n in range(11)}))


def test_a_deflate64_member_that_lies_about_its_size(refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 100_000)
    content = as_explorer_zip({"a.log": bytes(200_000)})
    assert "too large" in refusal(content.replace((200_000).to_bytes(4, "little"), b"\1\0\0\0"))


@pytest.mark.parametrize("pack", [as_zip, as_tar])
def test_clutter_can_not_be_endless(pack, refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ENTRIES", 10)
    assert "too many files" in refusal(pack({f"__MACOSX/{n}": b"" for n in range(11)}))


def test_a_huge_tar_header_is_never_held_in_memory(refusal):
    info = tarfile.TarInfo("long")
    info.type, info.size = tarfile.GNUTYPE_LONGNAME, 20_000_000
    content = gzip.compress(info.tobuf() + bytes(info.size), 1)
    tracemalloc.start()
    try:
        refusal(content)
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_links_are_copies_and_other_special_files_are_passed_over(read):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        info = tarfile.TarInfo("a.patch")
        info.size = 3
        archive.addfile(info, io.BytesIO(b"one"))
        for kind in (tarfile.LNKTYPE, tarfile.SYMTYPE, tarfile.FIFOTYPE):
            info = tarfile.TarInfo(f"{kind.decode()}.patch")
            info.type, info.linkname = kind, "a.patch"
            archive.addfile(info)
    assert read(("up.tar", buffer.getvalue())) == dict.fromkeys(
        ["a.patch", "1.patch", "2.patch"], b"one"
    )


def zip_with_link(name, target):
    buffer, link = io.BytesIO(), zipfile.ZipInfo(name)
    link.external_attr = 0o120777 << 16
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(link, target)
        archive.writestr("out/final", "one")
    return "up.zip", buffer.getvalue()


def test_a_link_leads_only_to_another_file_of_its_archive(read):
    assert read(zip_with_link("alpha/agent.patch", "../out/final"))["alpha/agent.patch"] == b"one"
    assert list(read(zip_with_link("alpha/agent.log", "/out/final"))) == ["out/final"]
    for target in ("/out/final", "../../out/final", "agent.patch", "x" * 5000):
        with pytest.raises(BadUpload, match=r"alpha/agent\.patch is a link"):
            read(zip_with_link("alpha/agent.patch", target))


def test_names_are_relative_and_printable(read):
    names = ["/a.patch", "C:\\b.patch", "./c//d.patch", "e\0\x1b\udc80.patch", "données.log"]
    assert list(read(*((name, b"") for name in names))) == [
        *("a.patch", "b.patch", "c/d.patch", "e\ufffd\ufffd\ufffd.patch", "données.log")
    ]


def test_files_of_one_name_are_all_kept(read):
    sources = [("a.patch", b"1"), ("a.patch", b"1"), ("a.patch", b"2"), ("a (2).patch", b"3")]
    assert read(*sources) == {"a.patch": b"1", "a (3).patch": b"2", "a (2).patch": b"3"}


def test_an_archives_name_counts_if_it_says_something(read):
    content = as_zip({"a/p.diff": b""})
    assert list(read(("results.zip", content))) == ["a/p.diff"]
    assert list(read(("hints_run2.zip", content))) == ["hints_run2/a/p.diff"]
    assert list(read(("x.zip", content), ("y.zip", content))) == ["x/a/p.diff", "y/a/p.diff"]


def test_an_archive_of_one_patch_stands_for_its_tasks_folder(read):
    one = as_zip({"agent.patch": b"", "logs/agent.log": b""})
    assert list(read(("cogs.zip", one))) == ["cogs/agent.patch", "cogs/logs/agent.log"]
    two = as_zip({"cogs.patch": b"", "othello.patch": b""})
    assert list(read(("cogs.zip", two))) == ["cogs.patch", "othello.patch"]


def test_an_archive_inside_a_folder_stays_closed(read):
    assert list(read(("a.patch", b""), ("repo/data.zip", b"PK\3\4"))) == [
        "a.patch",
        "repo/data.zip",
    ]


@given(st.sampled_from(sorted(PACKINGS)), st.lists(st.tuples(st.integers(0), st.integers(0, 255))))
def test_damage_anywhere_is_read_or_refused(read, packing, changes):
    content = bytearray(PACKINGS[packing]({"a.patch": b"one", "b/c.log": b"two"}))
    for place, value in changes:
        content[place % min(len(content), 2048)] = value
    try:
        files = read(("up.zip", bytes(content)))
    except BadUpload as error:
        assert str(error).encode()  # noqa: PT017
    else:
        assert set(files.values()) <= {b"one", b"two", b""} or packing == "tar"


RECORDS = [
    {"instance_id": "alpha", "model_patch": "+é\u2028\r\n"},
    {"model_patch": None, "instance_id": "beta"},
]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("predictions.jsonl", LINES.encode()),
        ("predictions.jsonl", ("\n" + LINES.replace("}\n", "}\r\n\r\n")).encode("utf-8-sig")),
        ("predictions.jsonl", LINES.encode("utf-16")),
        ("predictions.jsonl", json.dumps(RECORDS).encode()),
        ("gpt-5.jsonl", LINES.rstrip().encode()),
        ("predictions.json", json.dumps(RECORDS, indent=2).encode()),
        ("preds.json", json.dumps({each["instance_id"]: each for each in RECORDS}).encode()),
    ],
    ids=range(7),
)
def test_predictions_become_patches(name, content, read):
    assert read((name, content)) == {
        f"{name}/alpha.patch": "+é\u2028\r\n".encode(),
        f"{name}/beta.patch": b"",
    }


def test_a_prediction_may_give_its_level_and_run(read):
    line = json.dumps({**RECORDS[1], "hint_level": "hints", "run": 2}).encode()
    assert list(read(("preds.jsonl", line))) == ["preds.jsonl/hints/run2/beta.patch"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"instance_id": "x", "model_pa', "Line 3 of predictions.jsonl is not valid JSON"),
        ('{"model_patch": ""}', 'Line 3 of predictions.jsonl needs an "instance_id"'),
        ('{"instance_id": "../x", "model_patch": ""}', '".."'),
        ('{"instance_id": "x", "model_patch": "", "hint_level": 2}', 'unknown "hint_level"'),
        ("[" * 100_000, "nested too deeply"),
        ("[" + "[]," * 1_000_000 + "0]", "too many values"),
    ],
    ids=range(6),
)
def test_a_bad_prediction_is_named_by_its_line(line, cause, refusal):
    assert cause in refusal((LINES + line).encode(), "predictions.jsonl")


def test_a_log_that_quotes_a_prediction_is_still_a_log(read):
    log = json.dumps({"type": "user", "text": LINES}).encode()
    assert read(("alpha.jsonl", log)) == {"alpha.jsonl": log}


@pytest.mark.parametrize(("archive", "folder"), [("gpt5_hints", "gpt5_hints/"), ("gpt5", "")])
def test_an_archives_name_is_kept_if_it_mentions_a_hint_level(tmp_path, archive, folder):
    packed = io.BytesIO(as_zip({"cogs/agent.patch": b"patch"}))
    [file] = unpack([(f"{archive}.zip", packed)], tmp_path)
    assert file.name == f"{folder}cogs/agent.patch"
