"""Where `portal.blobs` keeps files: in a folder, or in an S3-compatible store."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from django.core.files import File
from django.core.files.storage import Storage


class StoreUnavailable(OSError):
    """The store does not answer, or refuses us. That says nothing about any one file."""


class Store(Storage, ABC):
    """Saving replaces a file at once and whole. Opening a missing one is `FileNotFoundError`."""

    def adopt(self, name: str, source: Path) -> None:
        """Save a temporary file that nobody will write to again."""
        with source.open("rb") as content:
            self.save(name, File(content))

    @abstractmethod
    def listing(self) -> Iterator[tuple[str, datetime]]:
        """Every name, and when it was last written."""

    @abstractmethod
    def move(self, name: str, new_name: str) -> None:
        """Counts as writing it. At every moment the file is under one of the names."""
