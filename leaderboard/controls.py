"""Tabs, menus and page links. Each changes one parameter of the URL."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Page, Paginator
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from leaderboard.entries import Entry
from leaderboard.selection import Scope, Selection

PAGE_SIZE = 25
# The last page takes these too, so that the paper's 42 entries fit on one.
_ORPHANS = 20


@dataclass(frozen=True)
class Tab:
    label: str
    query: str
    current: bool


def tabs(scope: Scope, name: str, labels: Mapping[Any, str]) -> list[Tab]:
    return [
        Tab(label, scope.but(**{name: value}).query, getattr(scope, name) == value)
        for value, label in labels.items()
    ]


def options(labels: Iterable[tuple[str, str]], chosen: str | None) -> SafeString:
    """For a `<select>`. A template loop is too slow for a thousand entries."""
    return format_html_join(
        "",
        '<option value="{}"{}>{}</option>',
        ((value, " selected" * (value == chosen), label) for value, label in labels),
    )


def paginate(entries: list[Entry], selection: Selection) -> tuple[Page[Entry], list[Tab | None]]:
    """The page, and links to the others with None for a gap."""
    page = Paginator(entries, PAGE_SIZE, _ORPHANS).get_page(selection.page)
    numbers = page.paginator.get_elided_page_range(page.number, on_each_side=1, on_ends=1)
    return page, [
        Tab(str(number), selection.but(page=number).query, number == page.number)
        if isinstance(number, int)
        else None
        for number in numbers
    ]
