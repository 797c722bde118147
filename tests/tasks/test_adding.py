import errno
import shutil

from portal.tasks import from_folder
from tests import tiny


def test_targets_that_cannot_be_saved_are_mentioned(db, tmp_path, monkeypatch):
    folder, lines = tiny.write_task(tmp_path / "new", targets=False), []
    copy = shutil.copyfile

    def refuse_the_folder(source, target, **options):  # Modes would not stop root.
        if target == folder / "private/targets.json":
            raise PermissionError(errno.EACCES, "Permission denied")
        return copy(source, target, **options)

    monkeypatch.setattr(shutil, "copyfile", refuse_the_folder)
    _, summary = from_folder.add_task(folder, "mine", on_workers=False, progress=lines.append)
    assert summary == "new is active in the suite mine."
    assert "targets.json: Permission denied. Adding it again will calibrate" in lines[-1]
