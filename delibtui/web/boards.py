"""A family's panels, made ready for a page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from delibtui.engine.escaping import for_terminal
from delibtui.engine.panels import TONES, Cell, Grid, Lines, Panel, Plot, Span, gauge
from delibtui.engine.prompts import number
from delibtui.web.wording import Wording

PICTURE_WIDTHS = (24, 32, 40, 48, 56, 64)  # the style sheet has a size of type for each
BULLETS = ("- ", "· ")
GAUGE_MARKS = set(gauge(1, 2))
LEFT, TOP, RIGHT, BOTTOM = 44, 10, 308, 130  # a plot's area, in a drawing of 320 by 160


@dataclass(frozen=True)
class Curve:
    name: str
    points: Sequence[tuple[float, float]]  # in the drawing
    joined: bool
    values: str  # for whoever cannot see it


@dataclass(frozen=True)
class Drawn:
    shape: Literal["lines", "picture", "grid", "plot"]
    title: str
    rows: Sequence[Sequence[Span]] = ()
    columns: Sequence[str] = ()
    width: int = 0  # a picture's, in characters
    curves: Sequence[Curve] = ()
    axes: dict[str, str] = field(default_factory=dict)


def is_picture(panel: Panel) -> bool:
    return isinstance(panel, Lines) and not panel.wrap


def draw(panels: Sequence[Panel], words: Wording) -> list[Drawn]:
    drawn = (_draw(panel, words) for panel in panels)
    return [panel for panel in drawn if panel.rows or panel.curves]


def _draw(panel: Panel, words: Wording) -> Drawn:
    title = words.text(panel.title)
    if isinstance(panel, Plot):
        return _plot(title, panel, words)
    if isinstance(panel, Grid):
        rows = [[_span(cell, words) for cell in row] for row in panel.rows]
        return Drawn("grid", title, rows, [_span(name, words).text for name in panel.columns])
    lines = [line if isinstance(line, list) else [line] for line in panel.lines]
    if panel.wrap:
        return Drawn("lines", title, [row for line in lines for row in _prose(line, words)])
    rows = [[_span(cell, None) for cell in line] for line in lines]
    longest = max((sum(len(span.text) for span in row) for row in rows), default=0)
    width = next((width for width in PICTURE_WIDTHS if width >= longest), PICTURE_WIDTHS[-1])
    return Drawn("picture", title, rows, width=width)


def _prose(line: list[Cell], words: Wording) -> list[list[Span]]:
    """Lines that are typed as a list become its items."""
    spans = [_span(cell, words) for cell in line]
    parts = spans[0].text.split("\n") if len(spans) == 1 else []
    if parts and all(part.startswith(BULLETS) for part in parts):
        return [[Span(part[2:], f"{spans[0].tone} item")] for part in parts]
    return [spans]


def _span(cell: Cell, words: Wording | None) -> Span:
    text, tone = Span(cell) if isinstance(cell, str) else cell
    tone = tone if tone in TONES else ""
    if words is None:  # in a picture, a longer name would shift the line
        return Span(for_terminal(text), tone)
    if text and set(text) <= GAUGE_MARKS:
        return Span(text, f"{tone} gauge")
    return Span(words.name(text) if text in words.names else words.text(text), tone)


def _plot(title: str, plot: Plot, words: Wording) -> Drawn:
    finite = [[p for p in s.points if all(map(math.isfinite, p))] for s in plot.series]
    if not any(finite):
        return Drawn("plot", title)
    xs, ys = zip(*(point for points in finite for point in points), strict=True)
    (x_low, x_high), (y_low, y_high) = (min(xs), max(xs)), plot.y_range or (min(ys), max(ys))

    def placed(x: float, y: float) -> tuple[float, float]:
        across = (x - x_low) / (x_high - x_low) if x_high > x_low else 0.5
        up = (y - y_low) / (y_high - y_low) if y_high > y_low else 0.5
        return round(LEFT + across * (RIGHT - LEFT), 1), round(BOTTOM - up * (BOTTOM - TOP), 1)

    curves = [
        Curve(
            _span(series.name, words).text,
            [placed(*point) for point in points],
            series.joined,
            "; ".join(f"{short(x)}: {short(y)}" for x, y in points),
        )
        for series, points in zip(plot.series, finite, strict=True)
        if points
    ]
    ends = {"x_low": x_low, "x_high": x_high, "y_low": y_low, "y_high": y_high}
    axes = {name: short(end) for name, end in ends.items()} | {"x": words.text(plot.x_label)}
    return Drawn("plot", title, curves=curves, axes=axes)


def short(amount: float) -> str:
    return number(round(amount, 2) + 0)
