"""Numbers as people read them. Templates use these as filters."""

from datetime import datetime

from leaderboard.statistics import Interval

UNKNOWN = "–"


def percent(fraction: float | None) -> str:
    return UNKNOWN if fraction is None else f"{fraction:.1%}"


def span(interval: Interval | None) -> str:
    return UNKNOWN if interval is None else f"{interval[0] * 100:.0f}–{interval[1]:.0%}"


def points(gap: float) -> str:
    return f"{gap * 100:+.1f}".replace("-", "−")


def dollars(amount: float | None) -> str:
    if amount is None:
        return UNKNOWN
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:,.1f} min"


def amount(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    return f"{value:,.1f}" if value < 1000 else f"{value:,.0f}"


def day(moment: datetime | None) -> str:
    return UNKNOWN if moment is None else moment.date().isoformat()


def p_value(p: float) -> str:
    if p < 0.001:
        return "p < 0.001"
    return f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"
