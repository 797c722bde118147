"""Figures with a row for each entry."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from evaluator.hints import HintLevel
from evaluator.verdict import Outcome
from leaderboard import formats
from leaderboard.boards import Board
from leaderboard.entries import Entry, Method, Metric
from leaderboard.figures import style
from leaderboard.figures.style import Figure, Swatch
from leaderboard.links import Links

HINT_KEY = [
    Swatch(level.label, f"var(--level-{level})", symbol)
    for level, symbol in style.HINT_SYMBOLS.items()
]
# Each fits inside the one before, so that equal scores don't hide each other.
_HINT_SIZES = (16, 11, 6)
SHARE_KEY = [
    Swatch("Success", "var(--outcome-success)"),
    Swatch("Implicit error", "var(--outcome-wrong_result)"),
    Swatch("Explicit error", "var(--outcome-explicit)"),
]


def metrics(board: Board, entries: Sequence[Entry], method: Method) -> Figure:
    links = Links(board)
    data, layout = [], Figure(margin={"t": 28}, bargap=0.38, annotations=[])
    for panel, metric in enumerate(Metric):
        axis = str(panel + 1) if panel else ""
        data.append(
            {
                "type": "bar",
                "orientation": "h",
                "name": metric.label,
                "meta": metric,
                "xaxis": f"x{axis}",
                "x": [entry.scores[metric] for entry in entries],
                "y": list(range(len(entries))),
                "error_x": style.error_bars(entries, metric, method),
                "marker": {"color": style.colours(board, entries), "cornerradius": 2},
                "hovertext": [style.hover(e, style.estimate(e, metric, method)) for e in entries],
                "customdata": [links.entry(entry) for entry in entries],
            }
        )
        left = panel * 0.35
        layout[f"xaxis{axis}"] = style.rate_axis(
            domain=[left, left + 0.3], range=[0, 1.02], dtick=0.25, tickangle=0, anchor="y"
        )
        layout["annotations"].append(_panel_title(metric.label, left))
    figure = style.with_rows({"data": data, "layout": layout}, entries)
    figure["narrow"] |= {
        **{
            name: {"tickvals": [0, 0.5], "tickfont": {"size": 9}}
            for name in ("xaxis", "xaxis2", "xaxis3")
        },
        "annotations": [
            {"text": word, "font": {"size": 9}} for word in ("Final", "Execution", "Recall")
        ],
    }
    return figure


def _panel_title(title: str, left: float) -> Figure:
    place = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    font = {"color": "var(--text)", "weight": 600}
    return {"text": title, "x": left, "y": 1, "showarrow": False, "font": font, **place}


def one_per_agent(entries: Sequence[Entry]) -> list[Entry]:
    return list({entry.agent.key: entry for entry in entries}.values())


def hints(board: Board, entries: Sequence[Entry], method: Method) -> Figure:
    """Every hint level of these entries' agents."""
    links = Links(board)
    agents = one_per_agent(entries)
    levels = [board.entries_of(entry.agent.key) for entry in agents]
    spans = [(min(e.score for e in own), max(e.score for e in own), None) for own in levels]
    data: list[Figure] = [
        {
            "mode": "lines",
            "x": list(chain.from_iterable(spans)),
            "y": [row for row in range(len(agents)) for _ in range(3)],
            "line": {"color": "var(--line)", "width": 4},
            "hoverinfo": "skip",
            "showlegend": False,
        }
    ]
    for level, (label, colour, symbol), size in zip(HintLevel, HINT_KEY, _HINT_SIZES, strict=True):
        found = {row: e for row, own in enumerate(levels) for e in own if e.hint_level is level}
        data.append(
            {
                "mode": "markers",
                "name": label,
                "meta": level,
                "x": [entry.score for entry in found.values()],
                "y": list(found),
                "marker": {"color": colour, "symbol": symbol, "size": size},
                "hovertext": [
                    style.hover(entry, style.estimate(entry, Metric.FINAL_SUCCESS, method))
                    for entry in found.values()
                ],
                "customdata": [links.entry(entry) for entry in found.values()],
            }
        )
    best = max(0.1, *(high for _, high, _ in spans))
    layout = {"xaxis": style.rate_axis(range=[-0.06 * best, 1.06 * best], nticks=6)}
    return style.with_rows({"data": data, "layout": layout}, agents, name_levels=False)


def heat_map(board: Board, entries: Sequence[Entry], metric: Metric) -> Figure:
    links = Links(board)
    cells = {
        "type": "heatmap",
        "meta": metric,
        "z": [entry.by_task[metric] for entry in entries],
        "zmin": 0,
        "zmax": 1,
        "xgap": 3,
        "ygap": 3,
        "colorscale": [[0, "var(--sunken)"], [1, "var(--heat)"]],
        "showscale": False,
        "texttemplate": "%{z:.0%}",
        "textfont": {"size": 11},
        "hovertext": [
            [
                style.hover(entry, f"{task.title}: {formats.percent(value)}")
                for task, value in zip(board.tasks, entry.by_task[metric], strict=True)
            ]
            for entry in entries
        ],
        "customdata": [[links.cell(entry, task) for task in board.tasks] for entry in entries],
    }
    tasks = {
        "tickvals": list(range(len(board.tasks))),
        "ticktext": [_column_title(task.title) for task in board.tasks],
        "side": "top",
        "tickangle": 0,
        "ticks": "",
        "tickfont": {"size": 11},
        "showgrid": False,
    }
    return style.with_rows({"data": [cells], "layout": {"xaxis": tasks}}, entries)


def _column_title(title: str) -> str:
    return "<br>".join(map(style.text, textwrap.wrap(title, 12, max_lines=3, placeholder="…")))


def shares(board: Board, entries: Sequence[Entry]) -> Figure:
    return _stacked(board, entries, SHARE_KEY, [entry.shares for entry in entries])


def _outcome_counts(entry: Entry) -> Counter[Outcome]:
    return Counter(chain.from_iterable(entry.outcomes or ()))


def _outcomes_seen(entries: Sequence[Entry]) -> list[Outcome]:
    seen = set[Outcome]().union(*(task for entry in entries for task in entry.outcomes or ()))
    return [outcome for outcome in Outcome if outcome in seen]


def outcome_key(entries: Sequence[Entry]) -> list[Swatch]:
    return [
        Swatch(outcome.label, f"var(--outcome-{outcome})") for outcome in _outcomes_seen(entries)
    ]


def outcomes(board: Board, entries: Sequence[Entry]) -> Figure:
    seen = _outcomes_seen(entries)
    table = [
        [counts[outcome] / counts.total() for outcome in seen]
        for counts in map(_outcome_counts, entries)
    ]
    return _stacked(board, entries, outcome_key(entries), table)


def _stacked(
    board: Board, entries: Sequence[Entry], key: Sequence[Swatch], table: Sequence[Sequence[float]]
) -> Figure:
    links = Links(board)
    data = [
        {
            "type": "bar",
            "orientation": "h",
            "name": label,
            "x": column,
            "y": list(range(len(entries))),
            "marker": {"color": colour, "line": {"color": "var(--surface)", "width": 1}},
            "hovertext": [
                style.hover(entry, f"{label}: {formats.percent(share)}")
                for entry, share in zip(entries, column, strict=True)
            ],
            "customdata": [links.entry(entry) for entry in entries],
        }
        for (label, colour, _), column in zip(key, zip(*table, strict=True), strict=True)
    ]
    layout = {
        "barmode": "stack",
        "bargap": 0.38,
        "xaxis": style.rate_axis(range=[0, 1], dtick=0.25),
    }
    return style.with_rows({"data": data, "layout": layout}, entries)
