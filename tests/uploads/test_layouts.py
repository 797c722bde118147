import io

import pytest

from portal.uploads.layout import arrange
from portal.uploads.local import read_path
from portal.uploads.unpack import unpack
from tests.uploads.layouts import LAYOUTS, PACKINGS, PATCHES

TASKS = list(PATCHES)


def assert_slots(files, upload):
    layout = arrange(files, TASKS)

    def bare(file):
        return file.name.removeprefix("My results 2/")

    assert {
        (slot.task, slot.hint_level, slot.run): (bare(slot.patch), set(map(bare, slot.logs)))
        for slot in layout.patches
    } == upload.slots
    assert all(slot.patch.path.read_bytes() == PATCHES[slot.task] for slot in layout.patches)
    assert layout.problems == layout.spare_logs == layout.unplaced == layout.conflicts == []


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_in_every_archive(name, packing, tmp_path):
    upload = LAYOUTS[name]()
    archive = io.BytesIO(PACKINGS[packing](upload.files))
    assert_slots(unpack([("upload", archive)], tmp_path), upload)


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_as_loose_files(name, tmp_path):
    upload = LAYOUTS[name]()
    sources = ((name, io.BytesIO(content)) for name, content in upload.files.items())
    assert_slots(unpack(sources, tmp_path), upload)


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_read_in_place(name, tmp_path):
    upload = LAYOUTS[name]()
    found = read_path(upload.write(tmp_path / "out"), {"toy": TASKS}, tmp_path / "scratch")
    assert_slots(found.files, upload)
    assert [slot[:4] for slot in found.layout.patches] == [
        slot[:4] for slot in arrange(found.files, TASKS).patches
    ]
