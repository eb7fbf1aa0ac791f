"""Estimates drawn as matplotlib figures, each as wide as one column of a paper.

A series has a number as well as a colour, so that it reads in grey.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len

from delibtui.engine.escaping import one_line
from delibtui.engine.parts import Reference
from delibtui.stats.bounds import NOISE
from delibtui.stats.estimates import Estimate

WIDTH, HEIGHT, ROW_HEIGHT, AXIS_HEIGHT = 3.4, 2.2, 0.33, 0.42  # in inches
MAX_LABEL_CELLS = 52
LEAST_NUMBERED_SHARE = 0.025  # of the axis: a shorter bar has no room for its number
COLOURS = ("#2b7bba", "#d9730d", "#1a9570", "#c2549b", "#7a63c9", "#cf4747", "#9a8700", "#6f7b88")
DASHES = ("-", "--", "-.", ":")
INK, RULE = "#1d232b", "#dfe3e8"
TIP = "tip:"  # starts the gid of a mark, whose rest says what it stands for, percent-encoded
STYLE: Any = {
    "font.size": 7,
    "text.parse_math": False,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.2,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 6,
    "ytick.major.pad": 6,
    "savefig.transparent": True,
    "svg.fonttype": "none",
}


@contextmanager
def styled() -> Iterator[None]:
    """Whatever the user's matplotlibrc says. Save a figure in it too: its ticks are made then."""
    with matplotlib.style.context(["default", STYLE]):
        yield


@styled()
def intervals(
    x_label: str,
    rows: Mapping[str, Estimate],
    people: float | None = None,
    published: Mapping[str, Sequence[Reference]] | None = None,
) -> Figure:
    """A published figure is a hollow diamond, in each row that it holds for."""
    figure, axes = _labelled_rows(x_label, list(rows))
    for row, (label, value) in enumerate(rows.items()):
        axes.plot(_ends(value), [row, row], color=COLOURS[0], clip_on=False)
        _dot(axes, value.mean, row, COLOURS[0], 4, f"{label}: {value.mean:.3f}")
        for reference in (published or {}).get(label, ()):
            _diamond(axes, reference.value, row, reference)
    if people is not None:
        axes.axvline(people, **_peoples_line())
    axes.set_xlim(round_span(axes.xaxis))
    return figure


@styled()
def stacks(x_label: str, parts: Sequence[str], rows: Mapping[str, Sequence[float]]) -> Figure:
    """Positive parts stack to the right of 0, and negative ones to the left."""
    figure, axes = _labelled_rows(x_label, list(rows))
    bars = []
    for row, values in enumerate(rows.values()):
        for series, value in enumerate(values):
            start = sum(v for v in values[:series] if v * value > 0)
            tip = _tip(f"{parts[series]}: {value:.3f}")
            axes.barh(row, value, 0.33, start, color=_colour(series), linewidth=0, gid=tip)
            bars.append((start + value / 2, row, series, abs(value)))
    left, right = axes.set_xlim(round_span(axes.xaxis))
    for middle, row, series, length in bars:
        if length >= LEAST_NUMBERED_SHARE * (right - left):
            _number(axes, middle, row, series)
    return figure


@styled()
def points(
    x_label: str,
    y_label: str,
    series: Mapping[str, tuple[float, Estimate]],
    people: float | None = None,
    published: Mapping[str, Sequence[Reference]] | None = None,
) -> Figure:
    figure, axes = _blank(x_label, y_label, HEIGHT)
    for index, (label, (x, value)) in enumerate(series.items()):
        axes.plot([x, x], _ends(value), color=_colour(index), clip_on=False)
        _numbered_dot(axes, x, value.mean, index, label)
        for reference in (published or {}).get(label, ()):
            _diamond(axes, x, reference.value, reference)
    if people is not None:
        axes.axhline(people, **_peoples_line())
    axes.set(xlim=round_span(axes.xaxis), ylim=round_span(axes.yaxis))
    return figure


@styled()
def curves(x_label: str, y_label: str, series: Mapping[str, Mapping[int, float]]) -> Figure:
    """Over turns or rounds."""
    figure, axes = _blank(x_label, y_label, HEIGHT)
    for index, (label, curve) in enumerate(series.items()):
        xs, ys = zip(*sorted(curve.items()), strict=True)
        dashes = DASHES[index % len(DASHES)]
        axes.plot(xs, ys, dashes, color=_colour(index), clip_on=False, gid=_tip(label))
        _numbered_dot(axes, xs[-1], ys[-1], index, label)
    axes.set(xlim=round_span(axes.xaxis, whole=True), ylim=round_span(axes.yaxis))
    return figure


def _blank(x_label: str, y_label: str, height: float) -> tuple[Figure, Axes]:
    figure = Figure((WIDTH, height), layout="constrained")
    return figure, figure.add_subplot(xlabel=x_label, ylabel=y_label)


def _labelled_rows(x_label: str, labels: Sequence[str]) -> tuple[Figure, Axes]:
    """A label goes above its row, where it takes no width from the plot in any script."""
    figure, axes = _blank(x_label, "", AXIS_HEIGHT + ROW_HEIGHT * len(labels))
    axes.set(yticks=[], ylim=(len(labels) - 0.7, -0.6))
    at_left = axes.get_yaxis_transform()
    for row, label in enumerate(labels):
        axes.text(0, row - 0.25, _shortened(label), transform=at_left, in_layout=False)
    return figure, axes


def _shortened(label: str) -> str:
    """In the middle, since its end has the settings and any marks."""
    short = label = one_line(label)
    kept = MAX_LABEL_CELLS // 2
    while cell_len(short) > MAX_LABEL_CELLS:
        short, kept = f"{label[: kept - 1]}…{label[-kept:]}", kept - 1
    return short


def round_span(axis: Axis, *, whole: bool = False) -> tuple[float, float]:
    """Gives it round ticks that take in all its values and 0, and returns the outer two."""
    low, high = min(0, *axis.get_data_interval()), max(0, *axis.get_data_interval())
    locator = MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole)
    ticks = locator.tick_values(low, high if high - low > NOISE else 1)
    axis.set_ticks(ticks, [f"{tick:,.6g}" for tick in ticks])
    return ticks[0], ticks[-1]


def _ends(value: Estimate) -> list[float]:
    return [value.mean if end is None else end for end in (value.low, value.high)]


def _colour(series: int) -> str:
    return COLOURS[series % len(COLOURS)]


def _tip(text: str) -> str:
    return TIP + quote(one_line(text))


def _peoples_line() -> dict[str, Any]:
    return {"color": INK, "dashes": (5, 4), "lw": 0.7, "clip_on": False, "gid": _tip("people")}


def _dot(axes: Axes, x: float, y: float, colour: str, size: float, tip: str) -> None:
    axes.plot(x, y, "o", color=colour, markersize=size, clip_on=False, zorder=3, gid=_tip(tip))


def _diamond(axes: Axes, x: float, y: float, reference: Reference) -> None:
    tip = _tip(f"published: {reference.value:g}, {reference.name}")
    axes.plot(x, y, "D", color=INK, fillstyle="none", markersize=5, mew=0.7, clip_on=False, gid=tip)


def _number(axes: Axes, x: float, y: float, series: int) -> None:
    axes.text(x, y, str(series + 1), color="white", size=6, weight="bold", ha="center", va="center")


def _numbered_dot(axes: Axes, x: float, y: float, series: int, label: str) -> None:
    _dot(axes, x, y, _colour(series), 8, label)
    _number(axes, x, y, series)
