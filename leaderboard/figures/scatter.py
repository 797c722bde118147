"""Axes that leave a scatter plot's labels room."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta

from leaderboard.figures import style
from leaderboard.figures.style import Figure

_MOST_TICKS = 6
NARROW_FONT_SIZE = 9


def figure(data: list[Figure], x_axis: Figure, y_axis: Figure) -> Figure:
    narrow_axis = {"tickangle": 0, "title": {"font": {"size": 10}}}
    return {
        "data": data,
        "layout": {"xaxis": x_axis, "yaxis": y_axis},
        "narrow": {"font": {"size": NARROW_FONT_SIZE}, "xaxis": narrow_axis, "yaxis": narrow_axis},
    }


def _is_logarithmic(values: Sequence[float]) -> bool:
    """Such an axis would drop a zero, and has no round numbers within a short range."""
    return 0 < 8 * min(values) < max(values)


def size_axis(title: str, values: Sequence[float], *, left: float, right: float) -> Figure:
    """With margins on each side, as shares of the values' range."""
    if not _is_logarithmic(values):
        most = max(values) or 1
        return {"range": [0, most * (1 + right)], "nticks": 7, "title": {"text": title}}
    low, high = math.log10(min(values)), math.log10(max(values))
    decades = range(math.floor(low) - 1, math.ceil(high) + 1)
    steps = next((s for s in ((1, 2, 5), (1, 3)) if len(s) * (high - low) <= _MOST_TICKS), (1,))
    return {
        "type": "log",
        "range": [low - left * (high - low), high + right * (high - low)],
        "tickvals": [step * 10.0**decade for decade in decades for step in steps],
        "tickformat": ",~g",
        "title": {"text": f"{title} (log scale)"},
    }


def timestamp(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%d %H:%M:%S")


def time_axis(title: str, moments: Sequence[datetime]) -> Figure:
    first, last = min(moments), max(moments)
    span = max(last - first, timedelta(minutes=5))
    ends = [timestamp(first - span * 0.35), timestamp(last + span * 0.08)]
    return {"type": "date", "range": ends, "nticks": 4, "title": {"text": title}}


def success_axis(title: str, rates: Sequence[float]) -> Figure:
    most = max(*rates, 0.1)
    return style.rate_axis(title, range=[-0.12 * most, 1.14 * most], ticklabelstandoff=4)
