"""Figures for print: one column wide, with their own keys, and legible without colour."""

import io
import warnings
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from math import inf, nan
from textwrap import wrap
from typing import Any

from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from delibtui.engine.escaping import one_line
from delibtui.engine.parts import Reference
from delibtui.output.figures import INK, round_span, styled
from delibtui.stats.estimates import Estimate

# In inches.
WIDTH, PLOT_HEIGHT, LINE, AXIS_HEIGHT = 3.3, 2.0, 0.118, 0.3
LABEL_WIDTH, KEY_WIDTH, ROW_HEIGHT = 2.9, 2.7, 0.17
POINTS = 7
MOST_LINES = 4
MOST_MARKS = 12  # on one line, beyond which it is thinned and its intervals become a band
# Okabe and Ito's colours, less the yellow.
COLOURS = ("#0072b2", "#d55e00", "#000000", "#009e73", "#cc79a7", "#e69f00")
MARKS = ("o", "s", "^", "v", "P", "X")
DASHES: Any = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1)), (0, (2, 2)), (0, (7, 1.5)))
FILLS = ("#9ecae9", "#f6b27f", "#ffffff", "#8fd9c2", "#e8bcd5", "#d9d9d9")
HATCHES = ("", "/////", "....", "\\\\\\\\\\", "xxxx", "||||")
MOST_SERIES = len(MARKS)
PRINT: Any = {"pdf.fonttype": 42, "svg.hashsalt": "delib", "hatch.linewidth": 0.4}
UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
UNMEASURED = Estimate(nan, None, None, None, 0)  # which breaks a line

Key = list[tuple[Artist, str]]


@styled()
def rows(
    x_label: str,
    values: Sequence[tuple[str, Estimate]],
    published: Sequence[Sequence[Reference]] = (),
    line: tuple[float, str] | None = None,
) -> Figure:
    """`published` has each row's figures, and `line` a level for all the rows with its name."""
    figure, axes, places = _labelled_rows(x_label, [label for label, _ in values])
    key: dict[str, Artist] = {}
    for place, (_, value) in zip(places, values, strict=True):
        if value.low is not None and value.high is not None:
            axes.plot([value.low, value.high], [place] * 2, "|-", color=COLOURS[0], clip_on=False)
        axes.plot(value.mean, place, "o", color=COLOURS[0], markersize=4, clip_on=False)
    names = list(dict.fromkeys(reference for own in published for reference in own))
    for place, own in zip(places, published, strict=False):
        for reference in own:
            mark = "Dsv^"[names.index(reference) % 4]
            style: Any = {"color": INK, "fillstyle": "none", "markersize": 4.5, "mew": 0.7}
            (drawn,) = axes.plot(reference.value, place, mark, clip_on=False, **style)
            key[_published(reference)] = drawn
    if line:
        # A piece in each row, clear of the labels between them.
        ys = [place + part * ROW_HEIGHT for place in places for part in (-0.36, 0.5, nan)]
        (key[line[1]],) = axes.plot([line[0]] * len(ys), ys, color=INK, lw=0.7, clip_on=False)
    axes.set_xlim(_span(axes.xaxis))
    return _with_key(figure, [(drawn, name) for name, drawn in key.items() if name])


@styled()
def stacks(x_label: str, parts: Sequence[str], values: Mapping[str, Sequence[float]]) -> Figure:
    """Positive parts stack to the right of 0, and negative ones to the left."""
    figure, axes, places = _labelled_rows(x_label, list(values))
    key: Key = []
    for index, part in enumerate(parts):
        sizes = [own[index] for own in values.values()]
        starts = [sum(v for v in own[:index] if v * own[index] > 0) for own in values.values()]
        fill, hatch = FILLS[index % MOST_SERIES], HATCHES[(index + index // 6) % MOST_SERIES]
        bars = axes.barh(places, sizes, 0.11, starts, color=fill, hatch=hatch, ec=INK, lw=0.4)
        key.append((bars[0], part))
    axes.set_xlim(_span(axes.xaxis))
    return _with_key(figure, key)


@styled()
def points(x_label: str, y_label: str, series: Mapping[str, tuple[float, Estimate]]) -> Figure:
    figure, axes = _plot(x_label, y_label)
    key: Key = []
    for index, (label, (x, value)) in enumerate(series.items()):
        if value.low is not None and value.high is not None:
            axes.plot([x, x], [value.low, value.high], color=COLOURS[index], lw=0.8, clip_on=False)
        key.append((axes.plot(x, value.mean, linestyle="", **_marked(index))[0], label))
    axes.set(xlim=_span(axes.xaxis), ylim=round_span(axes.yaxis))
    return _with_key(figure, key)


@styled()
def course(
    x_label: str,
    y_label: str,
    series: Mapping[str, Mapping[int, Estimate]],
    published: Sequence[Reference] = (),
    looks: Sequence[int] = range(MOST_SERIES),
    *,
    stages: Mapping[int, str] | None = None,
    joins_gaps: bool = False,
) -> Figure:
    """`looks` numbers each series' mark, so that a player can keep its own in every figure."""
    figure, axes = _plot(x_label, y_label)
    steps = sorted({step for curve in series.values() for step in curve})
    is_dense = len(steps) > MOST_MARKS
    key: Key = []
    for place, (index, (label, curve)) in enumerate(zip(looks, series.items(), strict=False)):
        # Lines that coincide, as bots' often do, are set a little apart.
        shift = (place - (len(series) - 1) / 2) * min(0.012 * (steps[-1] - steps[0]), 0.1)
        own = sorted(curve) if joins_gaps else range(min(curve), max(curve) + 1)
        xs, values = [step + shift for step in own], [curve.get(step, UNMEASURED) for step in own]
        has_gaps = len(own) > len(curve)  # a lone point shows only by its own mark and interval
        lows = [v.mean if v.low is None else v.low for v in values]
        highs = [v.mean if v.high is None else v.high for v in values]
        if is_dense and not has_gaps:
            axes.fill_between(xs, lows, highs, color=COLOURS[index], alpha=0.13, lw=0)
        else:
            axes.vlines(xs, lows, highs, color=COLOURS[index], lw=0.5, alpha=0.6, clip_on=False)
        every = 1 if has_gaps else -(-len(xs) // MOST_MARKS)
        style = {"linestyle": DASHES[index], "lw": 1, "markevery": (index % every, every)}
        key.append((axes.plot(xs, [v.mean for v in values], **style, **_marked(index))[0], label))
    for index, reference in enumerate(published):
        drawn = axes.axhline(reference.value, color="#8c8c8c", lw=1.6, ls=DASHES[index % 6])
        key.append((drawn, _published(reference)))
    axes.xaxis.set_major_locator(MaxNLocator(10, steps=[1, 2, 5, 10], integer=True))
    if stages:
        room = 2.5 * min(b - a for a, b in pairwise([*steps, inf])) / (steps[-1] - steps[0] + 0.8)
        names = [stages.get(step, "") for step in steps]
        if max(map(_inches, names)) < room:
            axes.set_xticks(steps, [f"{s}\n{n}" for s, n in zip(steps, names, strict=True)])
    axes.set(xlim=(steps[0] - 0.4, steps[-1] + 0.4), ylim=round_span(axes.yaxis))
    axes.grid(visible=False, axis="x")
    return _with_key(figure, key)


def files_of(figure: Figure) -> tuple[dict[str, bytes], bool]:
    """By format, and whether the font had every letter."""
    files = {}
    with styled(), rc_context(PRINT), warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        for form, metadata in UNDATED.items():
            figure.savefig(file := io.BytesIO(), format=form, metadata=metadata, transparent=False)
            files[form] = file.getvalue()
            figure.set_layout_engine("none")  # it is laid out, and both must be alike
    return files, not any("Glyph" in str(warning.message) for warning in raised)


def _published(reference: Reference) -> str:
    return f"Published: {reference.name} ({reference.value:g})"


def _marked(index: int) -> dict[str, Any]:
    colour = COLOURS[index]
    face = "white" if index % 2 else colour
    look = {"marker": MARKS[index], "ms": 3.8, "mfc": face, "mew": 0.8, "color": colour}
    return look | {"clip_on": False, "zorder": 3}


def _span(axis: Axis) -> tuple[float, float]:
    """Long numbers get every other label, or they would touch."""
    span = round_span(axis)
    labels = [label.get_text() for label in axis.get_ticklabels()]
    if sum(len(label) + 1 for label in labels) > 42:
        axis.set_ticklabels([label * (index % 2 == 0) for index, label in enumerate(labels)])
    return span


def _plot(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure((WIDTH, PLOT_HEIGHT), layout="constrained")
    labels = {"xlabel": _wrapped(x_label, 2.5), "ylabel": _wrapped(y_label, 1.6)}
    return figure, figure.add_subplot(**labels)


def _labelled_rows(x_label: str, labels: Sequence[str]) -> tuple[Figure, Axes, list[float]]:
    """A label goes above its row, with all the lines that it needs. The y axis is in inches."""
    x_label, texts = _wrapped(x_label, LABEL_WIDTH), [_wrapped(t, LABEL_WIDTH) for t in labels]
    ends = list(accumulate(_height(text) + ROW_HEIGHT for text in texts))
    figure = Figure((WIDTH, ends[-1] + AXIS_HEIGHT + _height(x_label)), layout="constrained")
    axes = figure.add_subplot(xlabel=x_label, yticks=[], ylim=(ends[-1], 0))
    style: Any = {"transform": axes.get_yaxis_transform(), "in_layout": False, "va": "bottom"}
    for text, end in zip(texts, ends, strict=True):
        behind = {"facecolor": "white", "linewidth": 0, "pad": 0.5}  # no rule runs through a name
        axes.text(0, end - ROW_HEIGHT, text, bbox=behind, **style)
    return figure, axes, [end - 0.6 * ROW_HEIGHT for end in ends]


def _with_key(figure: Figure, key: Key) -> Figure:
    """Below the plot, which keeps its height."""
    if key:
        labels = [_wrapped(label, KEY_WIDTH) for _, label in key]
        legend = figure.legend(
            [drawn for drawn, _ in key],
            ["entry"] * len(key),  # matplotlib would leave out a name that starts with _
            loc="outside lower left",
            frameon=False,
            handlelength=3,
            labelspacing=0.3,
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)
        figure.set_figheight(figure.get_figheight() + sum(_height(t) + 0.02 for t in labels) + 0.1)
    return figure


def _height(text: str) -> float:
    return LINE * (text.count("\n") + 1)


def _wrapped(text: str, inches: float) -> str:
    """A very long one loses its middle, since its end has the settings and any marks."""
    text = one_line(text)
    letters = min(len(text), 80) or 1
    while max(map(_inches, lines := wrap(text, letters) or [""])) > inches:
        letters = min(letters, max(map(len, lines))) - 1
    if len(lines) > MOST_LINES:
        lines = [*lines[: MOST_LINES - 2], "…", lines[-1]]
    return "\n".join(lines)


def _inches(line: str) -> float:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of a missing letter, which saving reports
        font = FontProperties(size=POINTS)
        return float(text_to_path.get_text_width_height_descent(line, font, False)[0]) / 72
