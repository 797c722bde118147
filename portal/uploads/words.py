"""What the name of one folder or file says about a task, a hint level and a run."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evaluator.hints import HintLevel
from portal.uploads import limits

_TASK_ALIASES = {"implicit-ins": "implicit-instructions"}
# A star stands for "hint" or "hints".
_LEVELS = {
    HintLevel.DEFAULT: ("default", "no *", "non *", "without *", "wo *", "* off", "* false"),
    HintLevel.HINTS: ("*", "with *", "* on", "* true"),
    HintLevel.MORE_DETAILED_HINTS: ("more detailed *", "detailed *", "more *"),
}
# Words that may stand beside a task, level or run without changing what the name means.
_FILLERS = {"patch", "patches", "diff", "log", "logs", "predictions", "preds", "jsonl", "json"}
_WORD = re.compile(r"[^\W\d_]+|\d+")
_COPY_NUMBER = re.compile(r" ?\(\d+\)$")


@dataclass(frozen=True)
class Task:
    slug: str


Meaning = Task | HintLevel | int


@dataclass(frozen=True)
class Phrase:
    """A name as a series of tasks, levels, runs and, as plain strings, other words."""

    items: tuple[Meaning | str, ...]

    @functools.cached_property
    def tasks(self) -> list[str]:
        return list(dict.fromkeys(item.slug for item in self.items if isinstance(item, Task)))

    @functools.cached_property
    def levels(self) -> list[HintLevel]:
        return list(dict.fromkeys(item for item in self.items if isinstance(item, HintLevel)))

    @functools.cached_property
    def runs(self) -> list[int]:
        return list(dict.fromkeys(item for item in self.items if isinstance(item, int)))

    @functools.cached_property
    def other_words(self) -> tuple[str, ...]:
        return tuple(item for item in self.items if type(item) is str)

    @functools.cached_property
    def is_exact(self) -> bool:
        """Whether it names tasks, levels or runs, and nothing else."""
        return bool(self.items) and not self.other_words


@functools.lru_cache(maxsize=200)
def words_of(name: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(_COPY_NUMBER.sub("", name).casefold()))


class Vocabulary:
    """Phrases are matched on whole words, with or without anything between the words."""

    def __init__(self, tasks: Sequence[str]) -> None:
        spellings: list[tuple[str, Meaning]] = [
            *(
                (text.replace("*", word), level)
                for level, texts in _LEVELS.items()
                for text in texts
                for word in ("hint", "hints")
            ),
            *((_TASK_ALIASES[slug], Task(slug)) for slug in tasks if slug in _TASK_ALIASES),
            *((slug, Task(slug)) for slug in tasks),
        ]
        self._meanings = {"".join(words_of(text)): meaning for text, meaning in spellings}
        # Two slugs may differ only in their hyphens.
        self._spelled_out = {words_of(slug): Task(slug) for slug in tasks}
        self._beginnings = {key[:n] for key in self._meanings for n in range(len(key) + 1)}
        self._known = {slug: Phrase((Task(slug),)) for slug in tasks}

    def read(self, name: str) -> Phrase:
        if name not in self._known:
            self._known[name] = self.read_words(words_of(name))
        return self._known[name]

    def read_words(self, words: tuple[str, ...]) -> Phrase:
        return Phrase(tuple(self._items(words)))

    def _items(self, words: tuple[str, ...]) -> Iterator[Meaning | str]:
        start = 0
        while start < len(words):
            item, start = self._longest_match(words, start)
            if item not in _FILLERS:
                yield item

    def _longest_match(self, words: tuple[str, ...], start: int) -> tuple[Meaning | str, int]:
        best: tuple[Meaning | str, int] = words[start], start + 1
        number = words[start + 1] if words[start] == "run" and start + 1 < len(words) else ""
        if number.isdecimal() and int(number) <= limits.MAX_RUN:
            best = int(number), start + 2
        joined = ""
        for end in range(start + 1, len(words) + 1):
            joined += words[end - 1]
            if joined not in self._beginnings:
                break
            if joined in self._meanings and end >= best[1]:
                best = self._spelled_out.get(words[start:end], self._meanings[joined]), end
        return best


@functools.lru_cache(maxsize=1000)
def says_level_or_run(name: str) -> bool:
    """And nothing else."""
    return Vocabulary(()).read(name).is_exact


def is_telling_archive(name: str) -> bool:
    """Whether an archive's name must be read like a folder's: `run2`, but also `gpt5_hints`."""
    phrase = Vocabulary(()).read(name)
    return phrase.is_exact or bool(phrase.levels)
