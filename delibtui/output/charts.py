"""The charts of one dataset's arms: each a figure, with the words that go beside it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from matplotlib.figure import Figure

from delibtui.engine.parts import Reference
from delibtui.episodes.transcript import load_transcript
from delibtui.output import figures
from delibtui.output.arm_tables import loss_parts
from delibtui.output.headings import heading
from delibtui.output.numbers import marks
from delibtui.output.references import reference_notes, references_among
from delibtui.output.tables import footnotes_for
from delibtui.stats.arms import MeasuredArm, peoples_games
from delibtui.store.database import Store

BELIEF_METRIC = "state_accuracy"
DOLLARS, ESTIMATED = "US dollars", "estimated US dollars"

Arms = Mapping[str, MeasuredArm]  # by label


@dataclass(frozen=True)
class Chart:
    title: str
    figure: Figure
    notes: Sequence[str]
    legend: Sequence[str] = ()  # what its series stand for, from number 1


def charts_of(store: Store, arms: Arms, most_replayed: int) -> Iterator[Chart]:
    """Of arms that have finished episodes. A curve reads `most_replayed` of each one's."""
    marked = {label + marks(arm.metrics["score"]): arm for label, arm in arms.items()}
    yield from _score_charts(marked)
    yield from _published_charts(arms)
    yield from _belief_chart(store, marked, most_replayed)
    yield from _loss_chart(marked)


def _score_charts(arms: Arms) -> Iterator[Chart]:
    scores = {label: arm.metrics["score"] for label, arm in arms.items()}
    people, notes = peoples_level(arms.values())
    published, sources = _published(arms, "score")
    notes += sources + footnotes_for("".join(arms))
    name = heading("score", next(iter(arms.values())).rules)
    figure = figures.intervals(f"{name}, with its 95% interval", scores, people, published)
    yield Chart("Scores", figure, notes)
    unit, costs = costs_of(arms)
    points = {label: (costs[label], scores[label]) for label in arms}
    figure = figures.points(f"{unit} an episode", name, points, people, published)
    yield Chart("Score against cost", figure, notes + cost_notes(unit, arms.values()), list(arms))


def _published(arms: Arms, metric: str) -> tuple[dict[str, list[Reference]], list[str]]:
    """Each arm's published figures for this metric, and the notes that explain their marks."""
    own = {label: [r for r in arm.references if r.metric == metric] for label, arm in arms.items()}
    return own, [f"◇ {note}" for note in reference_notes(arms.values(), [metric])]


def _published_charts(arms: Arms) -> Iterator[Chart]:
    """One for each metric but the score that has a published figure."""
    for metric in dict.fromkeys(reference.metric for reference in references_among(arms.values())):
        having = {n + marks(a.metrics[metric]): a for n, a in arms.items() if metric in a.metrics}
        published, notes = _published(having, metric)
        if notes and metric != "score":
            rows = {label: arm.metrics[metric] for label, arm in having.items()}
            name = heading(metric, next(iter(having.values())).rules)
            figure = figures.intervals(f"{name}, with its 95% interval", rows, None, published)
            notes += footnotes_for("".join(rows))
            yield Chart(f"{name}, beside what is published", figure, notes)


def peoples_level(arms: Collection[MeasuredArm]) -> tuple[float | None, list[str]]:
    """Over the games of the other arms, if those are the same for all and people played them."""
    games = peoples_games(arms)
    played = {frozenset(e.game_hash for e in arm.episodes) for arm in arms if not arm.is_people}
    if len(played) != 1 or not (shared := played.pop()) <= games.keys():
        return None, []
    mean = fmean(fmean(e.metrics["score"] for e in games[game]) for game in sorted(shared))
    return mean, [f"The dashed line is people's {mean:.3f}, on the {len(shared)} games in common."]


def costs_of(arms: Arms) -> tuple[str, dict[str, float]]:
    """In dollars if every arm's are known, else in tokens, else (for bots) in words."""
    is_estimate = any(episode.price_table for arm in arms.values() for episode in arm.done)
    dollars = ESTIMATED if is_estimate else DOLLARS
    units = {dollars: ["cost_usd"], "tokens": ["prompt_tokens", "completion_tokens"]}
    for unit, columns in units.items():
        spent = {
            label: [getattr(episode, column) for episode in arm.done for column in columns]
            for label, arm in arms.items()
        }
        if all(None not in amounts for amounts in spent.values()) and any(map(any, spent.values())):
            return unit, {label: sum(spent[label]) / len(arm.done) for label, arm in arms.items()}
    return "words sent", {label: arm.metrics["comm_words"].mean for label, arm in arms.items()}


def cost_notes(unit: str, arms: Collection[MeasuredArm]) -> list[str]:
    tables = sorted({e.price_table for arm in arms for e in arm.done if e.price_table})
    note = f"Costs are estimates from a table of prices ({', '.join(tables)}), and not a bill."
    return [note] * (unit == ESTIMATED)


def _belief_chart(store: Store, arms: Arms, most_replayed: int) -> Iterator[Chart]:
    arms = {label: arm for label, arm in arms.items() if BELIEF_METRIC in arm.metrics}
    curves = {}
    for label, arm in arms.items():
        by_turn: dict[int, list[float]] = {}
        for episode in sorted(arm.done, key=lambda episode: episode.id)[:most_replayed]:
            for row in load_transcript(store, episode).turn_metrics():
                if BELIEF_METRIC in row.metrics:
                    by_turn.setdefault(row.turn, []).append(row.metrics[BELIEF_METRIC])
        if by_turn:
            curves[label] = {turn: fmean(values) for turn, values in by_turn.items()}
    if curves:
        name = heading(BELIEF_METRIC, next(iter(arms.values())).rules)
        note = f"The mover's {name}, over the games still going at that turn."
        if any(len(arm.done) > most_replayed for arm in arms.values()):
            note += f" From a sample of {most_replayed} episodes an arm."
        figure = figures.curves("turn", name, curves)
        notes = [note, *footnotes_for("".join(curves))]
        yield Chart("Belief accuracy over the turns", figure, notes, list(curves))


def _loss_chart(arms: Arms) -> Iterator[Chart]:
    parts = loss_parts(arms.values())
    rows = {
        label: [arm.metrics[part].mean for part in parts]
        for label, arm in arms.items()
        if all(part in arm.metrics for part in parts)
    }
    if parts and rows:
        names = [heading(part, next(iter(arms.values())).rules) for part in parts]
        figure = figures.stacks("share of the optimum lost", names, rows)
        note = "The parts sum to the gap to the optimum. One left of 0 won some of it back."
        yield Chart("Where the reward went", figure, [note, *footnotes_for("".join(rows))], names)
