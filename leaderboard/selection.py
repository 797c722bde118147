"""The filters in a URL, and the entries that they pick."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, Self
from urllib.parse import urlencode

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from evaluator.hints import HintLevel
from leaderboard import boards
from leaderboard.boards import Board
from leaderboard.entries import Entry, Method, Metric, Source

ALL: Literal["all"] = "all"
LEVEL_LABELS: dict[str, str] = {**{level: level.label for level in HintLevel}, ALL: "All"}
METRIC_LABELS = {metric: metric.label for metric in Metric}
# A board with more entries than this opens on one hint level.
_SMALL_BOARD = 20

SORT_KEYS: dict[str, Callable[[Entry], Any]] = {
    "agent": lambda entry: entry.agent.name.casefold(),
    "final_success": lambda entry: entry.score,
    "execution_success": lambda entry: entry.scores[Metric.EXECUTION_SUCCESS],
    "file_recall": lambda entry: entry.scores[Metric.FILE_RECALL],
    "runs": lambda entry: entry.runs,
    "cost": lambda entry: entry.usage.cost_usd,
    "source": lambda entry: entry.source,
    "date": lambda entry: entry.date,
}


class Scope(BaseModel):
    """Names a board."""

    model_config = ConfigDict(frozen=True)

    suite: str | None = Field(None, max_length=50, description="By default, the first suite.")
    edition: int | None = Field(None, ge=1, description="By default, the latest edition.")

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, values: dict[str, Any]) -> dict[str, Any]:
        """A form sends its empty fields too."""
        return {name: value for name, value in values.items() if value != ""}

    def board(self) -> Board:
        return boards.load(self.suite, self.edition)

    def on(self, board: Board) -> Self:
        """With the suite spelled out, and the edition if it is not the latest."""
        edition = None if board.edition == board.suite.latest else board.edition
        return self.but(suite=board.suite.slug, edition=edition)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def parameters(self, *, without: Iterable[str] = ()) -> list[tuple[str, Any]]:
        return list(self.model_dump(mode="json", exclude_defaults=True, exclude={*without}).items())

    @property
    def query(self) -> str:
        return urlencode(self.parameters())


class Filters(Scope):
    """Picks and orders a board's entries."""

    hint_level: HintLevel | Literal["all"] | None = None
    framework: str | None = Field(None, max_length=200)
    model: str | None = Field(None, max_length=200)
    source: Source | None = None
    q: str | None = Field(
        None, max_length=200, description="Words in the agent's name, owner or affiliation."
    )
    sort: str | None = Field(
        None,
        description=f"One of {', '.join(SORT_KEYS)}; a leading - reverses it. "
        "By default, by hint level and rank.",
    )
    interval: Method = Field(
        Method.TASKS,
        description="tasks: a 95% interval that allows for the choice of tasks. "
        "runs: ±2 standard errors across runs, null unless two runs are known.",
    )

    @field_validator("sort")
    @classmethod
    def _known_column(cls, sort: str | None) -> str | None:
        if sort and sort.removeprefix("-") not in SORT_KEYS:
            raise ValueError(f"The columns are {', '.join(SORT_KEYS)}")
        return sort

    def pick(self, board: Board) -> list[Entry]:
        entries: Sequence[Entry] = board.entries
        if isinstance(self.hint_level, HintLevel):
            entries = board.by_level[self.hint_level]
        return self._sorted([entry for entry in entries if self._admits(entry)])

    def _admits(self, entry: Entry) -> bool:
        agent = entry.agent
        if self.q:
            text = f"{agent.name} {agent.owner} {agent.affiliation}".casefold()
            if not all(word in text for word in self.q.casefold().split()):
                return False
        return (
            (not self.framework or self.framework.casefold() == agent.framework.casefold())
            and (not self.model or self.model.casefold() == agent.model.casefold())
            and self.source in (None, entry.source)
        )

    def _sorted(self, entries: list[Entry]) -> list[Entry]:
        if not self.sort:
            return entries
        key = SORT_KEYS[self.sort.removeprefix("-")]
        known = [entry for entry in entries if key(entry) is not None]
        unknown = [entry for entry in entries if key(entry) is None]
        return sorted(known, key=key, reverse=self.sort.startswith("-")) + unknown


class Selection(Filters):
    """All that a page's URL says."""

    page: int = Field(1, ge=1)
    metric: Metric = Metric.FINAL_SUCCESS

    def opened_on(self, board: Board) -> Self:
        """Fills in what the URL leaves out, so that every link on the page means the same."""
        level = ALL if len(board.entries) <= _SMALL_BOARD else board.entries[0].hint_level
        return self.on(board).but(hint_level=self.hint_level or level)


class Pair(Scope):
    """Names two entries of a board."""

    a: str | None = Field(None, max_length=200, description="By default, the first entry.")
    b: str | None = Field(
        None, max_length=200, description="By default, the best other entry at a's hint level."
    )
    metric: Metric = Metric.FINAL_SUCCESS

    def entries(self, board: Board) -> tuple[Entry, Entry]:
        first = board.entry(self.a or next(iter(board.by_id), ""))
        rivals = (*board.by_level[first.hint_level], *board.entries)
        rival = next((entry for entry in rivals if entry is not first), first)
        return first, board.entry(self.b) if self.b else rival
