import pytest

from portal.staff.operation import url_of
from portal.tasks import adding
from portal.tasks.models import TaskImport, TaskVersion
from tests import tiny
from tests.factories import add_real_task, make_real_suite
from tests.staff.helpers import words

pytestmark = pytest.mark.usefixtures("admin")
FILES = {f"codebase/{name}": "one\ntwo\n" for name in ("edited", "gone", "script", "windows")}


@pytest.fixture
def folder(tmp_path):
    return tiny.write_task(tmp_path / "alpha", files=FILES)


@pytest.fixture
def confirmation(client, folder):
    suite = make_real_suite(tasks=[])
    add_real_task(suite, "alpha", files=FILES)

    def read():
        request = adding.draft_import(folder, suite)
        request.state, request.report = TaskImport.State.FINISHED, {"problems": []}
        request.save()
        return words(client.get(url_of(request, "activate")))

    return read


def test_each_kind_of_difference_is_named(confirmation, folder):
    (folder / "codebase/edited").write_text("three\n")
    (folder / "codebase/gone").unlink()
    (folder / "codebase/script").chmod(0o755)
    (folder / "codebase/windows").write_bytes(b"one\r\ntwo\r\n")
    for number in range(15):
        (folder / f"codebase/new{number:02}").symlink_to("nowhere")
    page = confirmation()
    for expected in [
        *("Addedcodebase/new00,", "new11 and 3 more", "Changedcodebase/edited"),
        *("Other executable bitcodebase/script", "Other line endscodebase/windows"),
        "Removedcodebase/gone",
    ]:
        assert expected in page


def test_no_difference(confirmation):
    assert "The same as in the current version." in confirmation()


def test_a_lost_folder_does_not_stand_in_the_way(confirmation):
    TaskVersion.objects.update(archive="0" * 64)
    assert "they were not compared" in confirmation()
