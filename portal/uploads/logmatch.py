"""Finds the patch that each log belongs to. A log that could be anyone's belongs to none."""

import itertools
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from portal.uploads import names
from portal.uploads.files import UploadFile
from portal.uploads.paths import PathReader, Reading

# Any other folder inside a task's is likely a copy of the codebase, whose text files are no logs.
_LOG_FOLDERS = re.compile(r"|agent|outputs?|(logs?|trajs?|trajectories)(/.*)?", re.IGNORECASE)

_Key = tuple[object, ...]


class LogMatcher:
    def __init__(
        self,
        patches: Mapping[UploadFile, Reading],
        reader: PathReader,
        logs: Iterable[UploadFile],
    ) -> None:
        # For each way to describe a patch: the first patch of each cell that fits it.
        self._fitting: dict[_Key, dict[_Key, UploadFile]] = defaultdict(dict)
        for patch, reading in patches.items():
            cell = (reading.task, reading.level, reading.run) if reading.task else (patch.name,)
            for key in _descriptions(patch.name, reading):
                self._fitting[key].setdefault(cell, patch)
        self._logs: dict[UploadFile, list[UploadFile]] = defaultdict(list)
        self.spare: list[UploadFile] = []
        matches = {log: self._match(log.name, reader.read(log.name)) for log in logs}
        provided = {owner for owner, is_sure in matches.values() if is_sure}
        for log, (owner, is_sure) in matches.items():
            if owner and patches[owner].task and (is_sure or owner not in provided):
                self._logs[owner].append(log)
            else:
                self.spare.append(log)

    def of(self, patch: UploadFile) -> list[UploadFile]:
        return self._logs.get(patch, [])

    def _match(self, name: str, reading: Reading) -> tuple[UploadFile | None, bool]:
        """The only patch that fits, and whether the log says enough to be sure of it."""
        folder, said = posixpath.dirname(name), (reading.task, reading.level, reading.run)
        keys: list[_Key] = [("stem", names.stem(name).lower())]
        if not reading.ambiguity:
            keys.append(("folder", folder, *said))
        if reading.task and _LOG_FOLDERS.fullmatch("/".join(reading.below)):
            keys += [("folder", posixpath.dirname(folder), *said), ("same", *said), ("any", *said)]
        for key in keys:
            if len(fitting := self._fitting.get(key, {})) == 1:
                return next(iter(fitting.values())), key[0] != "any"
        return None, False


def _descriptions(name: str, reading: Reading) -> Iterable[_Key]:
    folder, said = posixpath.dirname(name), (reading.task, reading.level, reading.run)
    yield "stem", names.stem(name).lower()
    yield "same", *said
    # A log may spell out the level and run that its patch leaves unsaid, and the other way round.
    spellings = (reading.task, None), (reading.level or "default", None)
    runs = (1 if reading.run is None else reading.run, None)
    for partly in itertools.product(*spellings, runs):
        yield "folder", folder, *partly
        yield "any", *partly


def best_first(logs: Iterable[UploadFile]) -> tuple[UploadFile, ...]:
    """Without repeats, and with the likeliest transcript first."""
    distinct: dict[str, UploadFile] = {}
    for log in sorted(logs, key=_rank):
        distinct.setdefault(log.digest, log)
    return tuple(distinct.values())


def _rank(log: UploadFile) -> tuple[bool, int]:
    endings = map(log.name.lower().endswith, names.LOG_SUFFIXES)
    return not log.size, list(endings).index(True)
