"""Which figures a paper gets, each with its name and its caption."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from matplotlib.figure import Figure

from delibtui.episodes.arms import arm_labels
from delibtui.output.arm_tables import loss_parts
from delibtui.output.charts import cost_notes, costs_of, peoples_level
from delibtui.output.headings import heading, meaning
from delibtui.output.leaderboards import Leaderboard
from delibtui.output.notes import stopping_notes, unit_notes
from delibtui.output.numbers import marks
from delibtui.output.overview import units_of
from delibtui.output.paper import drawing, prose
from delibtui.output.paper.courses import ROUND, courses_of
from delibtui.output.references import reference_notes, references_among
from delibtui.output.tables import footnotes_for
from delibtui.stats.arms import MeasuredArm
from delibtui.stats.comparison import Comparison
from delibtui.stats.estimates import Estimate
from delibtui.store.database import Store

MOST_ROWS = 18  # more would not fit on a page
MOST_COURSES = 6
T = TypeVar("T")


@dataclass(frozen=True)
class Plate:
    name: str
    figure: Figure
    caption: Sequence[str]


def plates_of(
    store: Store,
    arms: Sequence[MeasuredArm],
    rows: Sequence[MeasuredArm],
    metrics: Sequence[str],
    compared: Sequence[Comparison],
) -> Iterator[Plate]:
    """Of one dataset's arms that finished a game. `rows` are the table's: those, or players."""
    published = [reference.metric for reference in references_among(rows)]
    for metric in dict.fromkeys([*metrics, *published]):
        yield from _means([row for row in rows if metric in row.metrics], metric)
    for metric in metrics:
        yield from _differences([c for c in compared if metric in c.metrics], metric)
    yield from _courses(store, arms)
    yield from _costs([arm for arm in arms if metrics[0] in arm.metrics], metrics[0])
    yield from _losses(arms)


def leaderboard_plates(board: Leaderboard) -> Iterator[Plate]:
    rows = [
        (f"{f'Rank {e.rank}' if e.ranks else 'No rank'}: {e.player}{marks(e.value)}", e.value)
        for e in board.entries
    ]
    for part in _parts(rows, MOST_ROWS):
        figure = drawing.rows(_with_interval(board.measure), part)
        caption = [f"Players in {board.where}.", *board.notes, *_footnotes(part)]
        yield Plate(f"{board.where} leaderboard", figure, caption)


def _parts(items: Sequence[T], most: int) -> Iterator[Sequence[T]]:
    """Of even sizes."""
    if items:
        size = -(-len(items) // -(-len(items) // most))
        yield from (items[start : start + size] for start in range(0, len(items), size))


def _sentence_case(words: str) -> str:
    return words[:1].upper() + words[1:]


def _with_interval(words: str) -> str:
    return _sentence_case(words) + (", 95% interval" if "(" in words else " (95% interval)")


def _footnotes(rows: Sequence[tuple[str, object]]) -> list[str]:
    return footnotes_for("".join(label for label, _ in rows))


def _labelled(arms: Sequence[MeasuredArm], metric: str) -> list[tuple[str, MeasuredArm]]:
    labels = arm_labels(arms, runs=True)
    return [(n + marks(a.metrics[metric]), a) for n, a in zip(labels, arms, strict=True)]


def _means(arms: Sequence[MeasuredArm], metric: str) -> Iterator[Plate]:
    level, notes = peoples_level(arms) if arms and metric == "score" else (None, [])
    for part in _parts(_labelled(arms, metric), MOST_ROWS):
        dataset, family = arms[0].dataset, arms[0].rules
        figure = drawing.rows(
            _with_interval(heading(metric, family)),
            [(label, arm.metrics[metric]) for label, arm in part],
            [[r for r in arm.references if r.metric == metric] for _, arm in part],
            None if level is None else (level, "People, on the same games"),
        )
        caption = [
            f"{_sentence_case(heading(metric, family))} in {dataset}: means, with 95% intervals "
            f"over {units_of(arms)}.",
            meaning(metric, family),
            *unit_notes(arms),
            *notes,
            *reference_notes(arms, [metric]),
            *_footnotes(part),
        ]
        yield Plate(f"{dataset} {metric}", figure, caption)


def _differences(compared: Sequence[Comparison], metric: str) -> Iterator[Plate]:
    labels = arm_labels([c.arm for c in compared] + [c.baseline for c in compared], runs=True)
    baselines = labels[len(compared) :]
    has_several = len(set(baselines)) > 1
    rows = [
        (
            label + f", against {baseline}" * has_several + " *" * d.is_significant,
            Estimate(d.difference, d.se, d.low, d.high, d.pairs),
        )
        for label, baseline, c in zip(labels, baselines, compared, strict=False)
        for d in [c.metrics[metric]]
    ]
    for part in _parts(rows, MOST_ROWS):
        arm, baseline = compared[0].arm, "the baseline" if has_several else baselines[0]
        name = heading(metric, arm.rules)
        axis = _with_interval(f"difference in {name} from {baseline}")
        caption = [
            f"Differences in {name} from {baseline} in {arm.dataset}, on shared games. Each 95% "
            "interval is for one comparison, and * marks p < 0.05 after Holm's correction.",
            *stopping_notes(c.arm for c in compared),
        ]
        figure = drawing.rows(axis, part, line=(0, ""))
        yield Plate(f"{arm.dataset} {metric} difference", figure, caption)


def _courses(store: Store, arms: Sequence[MeasuredArm]) -> Iterator[Plate]:
    for course in courses_of(store, arms)[:MOST_COURSES]:
        label, step = _sentence_case(course.measure.label), course.step
        absent = [name for name, curve in course.series.items() if not curve]
        for lines in _parts(list(course.series.items()), drawing.MOST_SERIES):
            if not (part := [(name, curve) for name, curve in lines if curve]):
                continue
            looks = [index for index, (_, curve) in enumerate(lines) if curve]
            # A seat has no move in another's turn, so there a gap hides nothing.
            figure = drawing.course(
                step.capitalize(),
                label,
                dict(part),
                course.published,
                looks,
                stages=course.stages,
                joins_gaps=step != ROUND,
            )
            has_gaps = step == ROUND and any(max(c) - min(c) >= len(c) for _, c in part)
            caption = [
                f"{label} by {step} in {arms[0].dataset}: means over each player's own moves, with "
                f"95% intervals over {units_of(arms)} where there are several. A {step} counts "
                "only the episodes that had such a move in it.",
                course.measure.meaning,
                "No line is drawn across rounds in which it was not measured." * has_gaps,
                f"Not shown, for lack of this measure: {prose.series(absent)}." if absent else "",
                "It cannot be had from free talk that nobody has labelled."
                * any(course.measure.key in arm.untold for arm in arms),
                "Each line takes in all of a player's seats and partners." * course.pools_partners,
                "A published level is for the whole game." * bool(course.published),
                *reference_notes(arms, [reference.metric for reference in course.published]),
                *_footnotes(part),
            ]
            name = course.measure.key.rpartition("=")[2]
            yield Plate(f"{arms[0].dataset} {name} by {step}", figure, caption)


def _costs(arms: Sequence[MeasuredArm], metric: str) -> Iterator[Plate]:
    """Only where models were paid for, since a bot costs nothing."""
    if len(arms) < 2 or not any(episode.calls for arm in arms for episode in arm.done):
        return
    labelled = dict(_labelled(arms, metric))
    unit, costs = costs_of(labelled)
    name = _sentence_case(heading(metric, arms[0].rules))
    for part in _parts(list(labelled.items()), drawing.MOST_SERIES):
        series = {label: (costs[label], arm.metrics[metric]) for label, arm in part}
        figure = drawing.points(_sentence_case(f"{unit} an episode"), name, series)
        caption = [f"{name} against cost in {arms[0].dataset}, with 95% intervals."]
        caption += cost_notes(unit, arms) + _footnotes(part)
        yield Plate(f"{arms[0].dataset} {metric} against cost", figure, caption)


def _losses(arms: Sequence[MeasuredArm]) -> Iterator[Plate]:
    names = loss_parts(arms)
    rows = [
        (label, [arm.metrics[name].mean for name in names])
        for label, arm in _labelled(arms, "score")
        if names and all(name in arm.metrics for name in names)
    ]
    for part in _parts(rows, MOST_ROWS):
        headings = [heading(name, arms[0].rules) for name in names]
        figure = drawing.stacks("Share of the optimum lost", headings, dict(part))
        caption = (
            f"Where the reward went in {arms[0].dataset}. The parts sum to the gap to the optimum, "
            "and one left of 0 won some of it back."
        )
        yield Plate(f"{arms[0].dataset} losses", figure, [caption, *_footnotes(part)])
