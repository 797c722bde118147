"""Symbolic links. Inside an archive, one to another of its files is a copy of that file."""

import posixpath
from collections.abc import Mapping

from portal.uploads import names
from portal.uploads.errors import BadUpload
from portal.uploads.files import Store, UploadFile


def copies(links: Mapping[str, str], files: list[UploadFile], store: Store) -> list[UploadFile]:
    """`links` has each one's target as it was written."""
    by_name, found = {file.name: file for file in files}, []
    for name, target in links.items():
        original = by_name.get(posixpath.normpath(posixpath.join(posixpath.dirname(name), target)))
        if original and (names.is_patch(name) or names.is_log(name)):
            found.append(store.alias(name, original))
        elif names.is_patch(name):
            raise leads_nowhere(name)
    return found


def leads_nowhere(name: str) -> BadUpload:
    """Passing over it would score the task as missing."""
    return BadUpload(
        f"{name} is a link to a file that is not there. Put the patch itself in its place, "
        "or remove the link."
    )
