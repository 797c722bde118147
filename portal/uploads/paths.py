"""What a file's whole path says about its task, hint level and run.

A folder counts when its name says nothing else (`hints`, `cogs_run2`), or when it differs from a
neighbour in nothing else (`gpt_run1` beside `gpt_run2`). The innermost one wins, because scripts
copy earlier results into later ones. The file's own name must agree with its folders.
"""

import functools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

from evaluator.hints import HintLevel
from portal.uploads import names
from portal.uploads.words import Phrase, Vocabulary, words_of

T = TypeVar("T")
# Folders further out than this are passed over, which bounds the work for each file.
_DEEPEST = 24


class Reading(NamedTuple):
    """None where the path is silent."""

    task: str | None = None
    level: HintLevel | None = None
    run: int | None = None
    # Why the path can't be trusted at all.
    ambiguity: str = ""
    # A name that seems to give the level, but may only be an agent's or a project's.
    passed_over: str = ""
    # Tasks that are only a part of the nearest folder's name.
    mentioned: tuple[str, ...] = ()
    # The folders below the last name that said anything.
    below: tuple[str, ...] = ()


class _Ambiguous(Exception):
    pass


class PathReader:
    def __init__(self, tasks: Sequence[str], patch_names: Iterable[str]) -> None:
        self._vocabulary = Vocabulary(tasks)
        variants = defaultdict(set)
        for folder in {folder for name in patch_names for folder in _split(name)[:-1]}:
            phrase = self._vocabulary.read(folder)
            if phrase.levels or phrase.runs:
                variants[phrase.other_words].add((tuple(phrase.levels), tuple(phrase.runs)))
        self._series = {words for words, found in variants.items() if len(found) > 1}
        self._series_of_levels = {
            words for words in self._series if len({levels for levels, _ in variants[words]}) > 1
        }
        # A patch and its logs lie in the same folders.
        self._known_folders = functools.cache(self._read_folders)

    def read(self, name: str) -> Reading:
        *folders, base = _split(name)
        stem = names.stem(base)
        folders, phrase = self._without_agent(folders, stem)
        try:
            return _with_file_name(self._known_folders(*folders), stem, phrase)
        except _Ambiguous as error:
            return Reading(ambiguity=str(error))

    def _read_folders(self, *folders: str) -> Reading:
        tasks: list[str] = []
        levels: list[HintLevel] = []
        runs: list[int] = []
        mentioned: list[str] = []
        below: list[str] = []
        passed_over = ""
        for folder in folders:
            phrase = self._vocabulary.read(folder)
            passed_over = folder if _gives_hints(phrase) else passed_over
            if phrase.is_exact or self._is_in_a_series(phrase):
                # A codebase often has a package that is named after its task.
                if (phrase.tasks, phrase.levels, phrase.runs) != (tasks, [], []):
                    below = []
                tasks, runs = phrase.tasks or tasks, phrase.runs or runs
                is_sure = phrase.is_exact or phrase.other_words in self._series_of_levels
                levels = (phrase.levels if is_sure else _levels_meant(phrase)) or levels
                continue
            # `cogs_output/` names its task, but `cogs_agent/unknown-task/` does not.
            mentioned = phrase.tasks if phrase.items else mentioned
            below = [] if phrase.tasks and not tasks else [*below, folder]
        return Reading(
            _only("tasks", tasks),
            _only("hint levels", levels),
            _only("runs", runs),
            passed_over=passed_over,
            mentioned=tuple(mentioned),
            below=tuple(below),
        )

    def _is_in_a_series(self, phrase: Phrase) -> bool:
        return bool(phrase.levels or phrase.runs) and phrase.other_words in self._series

    def _without_agent(self, folders: list[str], stem: str) -> tuple[list[str], Phrase]:
        """`<agent>/<task>/…/<agent>_<level>_run<N>`: whatever it is called, it is only a name."""
        read, words = self._vocabulary.read, words_of(stem)
        last_task = max((i for i, name in enumerate(folders) if read(name).tasks), default=0)
        for index, folder in enumerate(folders[:last_task]):
            agent = words_of(folder)
            if agent and words[: len(agent)] == agent:
                rest = self._vocabulary.read_words(words[len(agent) :])
                if rest.is_exact and (read(folder).other_words or (rest.levels and rest.runs)):
                    return folders[:index] + folders[index + 1 :], rest
        return folders, read(stem)


def _split(name: str) -> list[str]:
    return name.split("/")[-_DEEPEST:]


def _with_file_name(outer: Reading, stem: str, phrase: Phrase) -> Reading:
    level = _only("hint levels", [outer.level, *_levels_meant(phrase)])
    passed_over = stem if _gives_hints(phrase) else outer.passed_over
    return Reading(
        _only("tasks", [outer.task, *phrase.tasks]) or _only("tasks", outer.mentioned),
        level,
        _only("runs", [outer.run, *phrase.runs[-1:]]),
        passed_over="" if level else passed_over,
        below=() if phrase.tasks and not outer.task else outer.below,
    )


def _levels_meant(phrase: Phrase) -> list[HintLevel]:
    """Among other words, a level counts at the end or next to the run, not inside a name."""
    if phrase.is_exact:
        return phrase.levels[-1:] if phrase.runs else phrase.levels
    items = phrase.items
    last_word = max((i for i, item in enumerate(items) if type(item) is str), default=-1)
    return [
        item
        for i, item in enumerate(items)
        if isinstance(item, HintLevel)
        and (i > last_word or any(isinstance(near, int) for near in items[max(i - 1, 0) : i + 2]))
    ][-1:]


def _gives_hints(phrase: Phrase) -> bool:
    return any(level is not HintLevel.DEFAULT for level in phrase.levels)


def _only(what: str, values: Sequence[T | None]) -> T | None:
    distinct = [value for value in dict.fromkeys(values) if value is not None]
    if len(distinct) > 1:
        raise _Ambiguous(f"names two {what}, {distinct[0]} and {distinct[1]}")
    return distinct[0] if distinct else None
