"""Where a patch may write, and which of its files are not meant to be in it."""

from collections.abc import Mapping, Sequence

from evaluator import globs
from evaluator.patch.limits import MAX_DEPTH, MAX_NAME_BYTES, MAX_PATH_BYTES, Budget
from evaluator.patch.result import NewFile, Refused, Rejected, printable
from evaluator.patch.sections import LINK_MODE, Section
from evaluator.patch.tree import Tree, can_exist, folders_of, is_inside
from evaluator.tree import is_source

_LEAVE_OUT = "Leave it out of the patch."
_BYTECODE = (".pyc", ".pyo")


def is_noise(section: Section) -> bool:
    """What tasks leave out too, such as a file manager's notes, or bytecode without its content."""
    paths = {section.source, section.target} - {""}
    no_content = section.left_out or section.listed
    if not paths or (section.problem and not section.listed):
        return False
    return all(
        is_inside(path)
        and not _in_git(path)
        and (not is_source(path) or (no_content and path.endswith(_BYTECODE)))
        for path in paths
    )


def _in_git(path: str) -> bool:
    return ".git" in path.lower().split("/")


def _refused(path: str, reason: str) -> Refused:
    return Refused(f"{printable(path)} {reason}. {_LEAVE_OUT}")


def check_paths(
    sections: Sequence[Section], protected: Sequence[str], mounts: Sequence[str]
) -> None:
    # "Only in /tmp/after" names the folder that was compared, not a place to write.
    sections = [each for each in sections if not each.listed or is_inside(each.target)]
    for path in sorted({path for each in sections for path in (each.source, each.target) if path}):
        if not is_inside(path):
            raise _refused(path, "is outside the codebase")
        if _in_git(path):
            raise _refused(path, "is one of git's own files")
        if not can_exist(path):
            raise Refused(
                f"{printable(path)} can't be a file's path. The limits are {MAX_NAME_BYTES} bytes "
                f"for a name, {MAX_PATH_BYTES} for a path and {MAX_DEPTH} levels, with no NUL."
            )
    # Matching is slow, so a folder is matched once however many of its files are touched.
    cleared: set[str] = set()
    allowance = Budget().paths
    for path in sorted({path for section in sections for path in section.touched}):
        for place in sorted({*folders_of(path), path} - cleared):
            allowance.spend()
            if place in mounts:
                raise _refused(path, "is provided by the task when it runs")
            if protected and globs.matches(place, protected):
                raise _refused(path, "is protected: the task does not allow changes to it")
            cleared.add(place)


def check_links(sections: Sequence[Section], tree: Tree) -> None:
    """Refuse what would be read or written through a link, old or made by these sections."""
    removed = {each.source for each in sections if each.deleted or each.renamed}
    made = {each.target for each in sections if each.new_mode == LINK_MODE}
    for section in sections:
        for folder in folders_of(section.source):
            if tree.is_link(folder) or (folder in made and section.source not in removed):
                raise _through_link(section.source, folder)
        for folder in folders_of(section.target):
            if folder in made or (tree.is_link(folder) and folder not in removed):
                raise _through_link(section.target, folder)
        as_file = section.hunks or section.binary or section.sets_mode
        if as_file and section.old_mode != LINK_MODE and tree.is_link(section.source):
            raise _through_link(section.source, section.source)


def _through_link(path: str, link: str) -> Refused:
    return Refused(
        f"{printable(path)} would be changed through the symbolic link {printable(link)}. "
        "Change the file that the link leads to instead."
    )


def check_result(
    changes: Mapping[str, NewFile | None],
    tree: Tree,
    protected: Sequence[str],
    mounts: Sequence[str],
) -> None:
    """Make sure that the changes can be written, and that they cover up nothing of the task's."""
    above_mounts = {folder for mount in mounts for folder in folders_of(mount)}
    above_protected = [each for glob in protected for each in folders_of(glob) if "*" not in each]
    for path, file in changes.items():
        if file is None:
            continue
        if path in above_mounts or path in above_protected:
            raise _refused(path, "must be a folder, since the task has files of its own there")
        for folder in folders_of(path):
            if tree.is_link(folder):
                raise _through_link(path, folder)
            if tree.is_file(folder):
                raise _clash(folder)
        if tree.is_folder(path) and tree.keeps_files(path):
            raise _clash(path)
        if file.symlink and (not 0 < len(file.content) <= MAX_PATH_BYTES or b"\0" in file.content):
            raise _refused(path, "is a symbolic link to something that can't be a path")


def _clash(path: str) -> Rejected:
    return Rejected(f"{printable(path)} would be both a file and a folder. Rename one of them.")
