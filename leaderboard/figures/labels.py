"""Where a scatter plot's labels go, so that none covers a point or another label."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from leaderboard.figures import style
from leaderboard.figures.style import Figure

# In order of preference, with the way from the point to the label.
_SIDES = {
    "top center": (0, 1),
    "bottom center": (0, -1),
    "middle right": (1, 0),
    "middle left": (-1, 0),
}
# In pixels. The server can only estimate what the browser will draw.
_PLOT_HEIGHT = 270
_MARGIN = 15
_POINT_RADIUS = 6
_LETTER_WIDTH_PER_SIZE = 0.58


class _Box(NamedTuple):
    x: float
    y: float
    half_width: float
    half_height: float

    def overlaps(self, other: "_Box") -> bool:
        return (
            abs(self.x - other.x) < self.half_width + other.half_width
            and abs(self.y - other.y) < self.half_height + other.half_height
        )


def place(figure: Figure, names: Sequence[str], *, width: int, font_size: int) -> Figure:
    """Labels for the figure's one trace. A point with no room has only its hover text."""
    [trace], layout = figure["data"], figure["layout"]
    across = _pixels(trace["x"], layout["xaxis"], width)
    up = _pixels(trace["y"], layout["yaxis"], _PLOT_HEIGHT)
    points = [_Box(x, y, _POINT_RADIUS, _POINT_RADIUS) for x, y in zip(across, up, strict=True)]
    options = [
        _clear_of(points, _boxes_around(point, name, font_size), width)
        for point, name in zip(points, names, strict=True)
    ]
    texts, sides, taken = [""] * len(names), ["top center"] * len(names), list[_Box]()
    for at in sorted(range(len(names)), key=lambda at: len(options[at])):  # The most crowded first.
        if free := _clear_of(taken, options[at], width):
            texts[at], sides[at] = style.text(names[at]), next(iter(free))
            taken.append(free[sides[at]])
    return {"text": texts, "textposition": sides}


def _clear_of(obstacles: Sequence[_Box], boxes: dict[str, _Box], width: int) -> dict[str, _Box]:
    return {
        side: box
        for side, box in boxes.items()
        if box.x + box.half_width < width + _MARGIN and not any(map(box.overlaps, obstacles))
    }


def _boxes_around(point: _Box, name: str, font_size: int) -> dict[str, _Box]:
    width, height = len(name) * font_size * _LETTER_WIDTH_PER_SIZE, font_size
    gap = _POINT_RADIUS + 1
    step_x, step_y = width / 2 + gap, height / 2 + gap
    return {
        side: _Box(point.x + right * step_x, point.y + up * step_y, width / 2, height / 2)
        for side, (right, up) in _SIDES.items()
    }


def _pixels(values: Sequence[float], axis: Figure, length: int) -> list[float]:
    low, high = axis["range"]
    scaled = map(math.log10, values) if axis.get("type") == "log" else values
    return [(value - low) / (high - low) * length for value in scaled]
