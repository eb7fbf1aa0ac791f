"""How play went from round to round: a family's measures of each turn, or else the choices."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import isclose, isinf
from statistics import fmean
from typing import Any

from delibtui.engine.events import MOVE
from delibtui.engine.parts import Reference
from delibtui.engine.schema import Choice, Field, Flag, Number, Table
from delibtui.engine.script import Ask
from delibtui.episodes.arms import condition_labels, players_label
from delibtui.episodes.transcript import Transcript, load_transcript
from delibtui.output.headings import heading, meaning
from delibtui.output.moves import requests_in
from delibtui.output.numbers import marks
from delibtui.output.partners import varied_standings
from delibtui.output.references import references_among
from delibtui.stats.arms import MeasuredArm
from delibtui.stats.bounds import SHARE, Bounds, declared_bounds
from delibtui.stats.estimates import LEVEL, Estimate, Samples, estimate
from delibtui.stats.grouping import grouped
from delibtui.store.database import Store
from delibtui.store.episodes import Episode

ROUND, TURN, STAGE = "round", "turn", "stage"
MOST_OPTIONS = 4
MOST_LINEUPS = 4  # with more, as in cross-play, a line follows a player across its partners


@dataclass(frozen=True)
class Measure:
    key: str
    label: str
    options: tuple[str, ...] = ()  # of the field, where this is the share of one of them
    meaning: str = ""


@dataclass(frozen=True)
class Reading:
    measure: Measure
    turn: int
    seat: str
    round: int | None
    value: float
    bounds: Bounds
    stage: str = ""


@dataclass
class Course:
    measure: Measure
    step: str
    series: dict[str, dict[int, Estimate]] = field(default_factory=dict)
    published: list[Reference] = field(default_factory=list)
    pools_partners: bool = False
    stages: dict[int, str] = field(default_factory=dict)  # by step, where they are not all alike


def courses_of(store: Store, arms: Sequence[MeasuredArm]) -> list[Course]:
    """Of one dataset's arms, from all their finished episodes."""
    done = [episode for arm in arms for episode in arm.done]
    readings: dict[Measure, dict[str, list[Reading]]] = {}
    for episode in done:
        for reading in _readings(load_transcript(store, episode)):
            if reading.turn >= episode.first_own_turn:  # a fork's earlier turns are its parent's
                readings.setdefault(reading.measure, {}).setdefault(episode.id, []).append(reading)
    pooled = len({players_label(arm.players) for arm in arms if _is_mixed(arm)}) > MOST_LINEUPS
    lines = list(_by_player(store, arms) if pooled else _by_arm(arms))
    courses = []
    for measure, found in readings.items():
        every = [reading for own in found.values() for reading in own]
        in_rounds = all(reading.round is not None for reading in every)
        is_comparable = _means_one_thing(measure, readings, max(arm.games for arm in arms))
        if is_comparable and len({_step(reading, in_rounds) for reading in every}) > 1:
            course = Course(measure, ROUND if in_rounds else TURN, pools_partners=pooled)
            bounds = _bounds(every)
            for label, arm, player in lines:
                is_untold = (
                    measure.key in arm.untold
                )  # the episodes that have it are no fair sample
                curve = {} if is_untold else _curve(arm, player, found, in_rounds, bounds)
                course.series[label + marks(arm.metrics.get("score"))] = curve
            course.published = [r for r in references_among(arms) if _is_mean_of(r, done, found)]
            course.stages = _stages(every, in_rounds)
            courses.append(course)
    return _without_complements(courses)


def _means_one_thing(measure: Measure, among: Iterable[Measure], games: int) -> bool:
    """Not an option that only some games have, or a bare letter, which each question fills anew."""
    name = measure.key.partition("=")[0]
    offered = {other.options for other in among if other.key.partition("=")[0] == name}
    is_lettered = games > 1 and any(len(option) == 1 for option in measure.options)
    return len(offered) == 1 and not is_lettered


def _is_mixed(arm: MeasuredArm) -> bool:
    return len(set(arm.players.values())) > 1


def _by_arm(arms: Sequence[MeasuredArm]) -> Iterator[tuple[str, MeasuredArm, str]]:
    has_runs = len({arm.run for arm in arms}) > 1
    for arm, condition in zip(arms, condition_labels(arms), strict=True):
        names = list(dict.fromkeys(arm.players.values()))
        for player in names:
            who = player
            if others := [name for name in names if name != player]:
                seats = [seat for seat, name in arm.players.items() if name == player]
                who += f" as {seats[0]}" * (len(seats) == 1) + f" with {', '.join(others)}"
            parts = who, condition, arm.branch, f"({arm.run})" * has_runs
            yield " ".join(filter(None, parts)), arm, player


def _by_player(store: Store, arms: Sequence[MeasuredArm]) -> Iterator[tuple[str, MeasuredArm, str]]:
    tables = varied_standings(store, arms)
    for table, condition in zip(tables, condition_labels([t[0] for t in tables]), strict=True):
        for row in table:
            yield f"{row.player} {condition}".strip(), row, row.player


def _step(reading: Reading, in_rounds: bool) -> int:
    return (reading.round or 0) if in_rounds else reading.turn


def _stages(readings: Sequence[Reading], in_rounds: bool) -> dict[int, str]:
    by_step = grouped(readings, lambda reading: _step(reading, in_rounds))
    names = {step: "/".join(sorted({r.stage for r in own} - {""})) for step, own in by_step.items()}
    return names if len(set(names.values())) > 1 else {}


def _bounds(readings: Sequence[Reading]) -> Bounds:
    """Where none is declared, the extremes of single moves, so that no interval passes them."""
    low, high = min(r.bounds[0] for r in readings), max(r.bounds[1] for r in readings)
    values = [reading.value for reading in readings]
    return min(values) if isinf(low) else low, max(values) if isinf(high) else high


def _curve(
    arm: MeasuredArm,
    player: str,
    found: Mapping[str, Sequence[Reading]],
    in_rounds: bool,
    bounds: Bounds,
) -> dict[int, Estimate]:
    """With the samples and the interval that the arm's means have in the tables."""
    by_step: dict[int, list[list[float]]] = {}  # each sample's games
    for sample in arm.samples:
        games: dict[int, list[float]] = {}
        for game in sample:
            values: dict[int, list[float]] = {}
            for episode in game:
                for reading in found.get(episode.id, ()):
                    if player in (
                        episode.players.get(reading.seat),
                        episode.lineup.get(reading.seat),
                    ):
                        values.setdefault(_step(reading, in_rounds), []).append(reading.value)
            for step, own in values.items():
                games.setdefault(step, []).append(fmean(own))
        for step, means in games.items():
            by_step.setdefault(step, []).append(means)
    return {
        step: estimate(
            Samples(list(map(fmean, samples)), list(map(len, samples))),
            bounds,
            level=LEVEL * arm.level_share,
        )
        for step, samples in by_step.items()
    }


def _is_mean_of(
    reference: Reference, episodes: Sequence[Episode], found: Mapping[str, Sequence[Reading]]
) -> bool:
    """Whether in every episode its metric is this course's mean. A constant proves nothing."""
    if not all(e.id in found and reference.metric in e.metrics for e in episodes):
        return False
    pairs = [(e.metrics[reference.metric], fmean(r.value for r in found[e.id])) for e in episodes]
    return len(set(pairs)) > 1 and all(isclose(a, b, abs_tol=1e-9) for a, b in pairs)


def _without_complements(courses: Sequence[Course]) -> list[Course]:
    """Of two options, one's share says it all. That with a published figure is kept."""
    kept: dict[str, Course] = {}
    for course in courses:
        key = course.measure.key
        key = key.partition("=")[0] if len(course.measure.options) == 2 else key
        if key not in kept or (course.published and not kept[key].published):
            kept[key] = course
    return [course for course in kept.values() if any(course.series.values())]


def _readings(transcript: Transcript) -> Iterator[Reading]:
    asks, family = requests_in(transcript) or {}, transcript.family
    rounds = {place: n for place, ask in asks.items() if type(n := ask.data.get(ROUND)) is int}
    measured = transcript.turn_metrics()
    fields = {name for ask in asks.values() for name in ask.schema.fields}
    if any(row.metrics.keys() - fields for row in measured):
        for row in measured:
            for name, value in row.metrics.items():
                # Neither one for each seat, beside the mover's own, nor a count of turns.
                if not name.endswith(tuple(f"_{s}" for s in (*transcript.episode.players, TURN))):
                    measure = Measure(name, heading(name, family), meaning=meaning(name, family))
                    place, bounds = (row.turn, row.seat), declared_bounds(family, name)
                    stage = str(asks[place].data.get(STAGE, "")) if place in asks else ""
                    yield Reading(measure, *place, rounds.get(place), value, bounds, stage)
        return
    for event in transcript.events:
        place = event.turn, event.seat or ""
        if event.kind == MOVE and event.origin == "player" and place in asks:
            for measure, value, bounds in _choices(transcript, asks[place], event.data):
                yield Reading(measure, *place, rounds.get(place), value, bounds)


def _choices(
    transcript: Transcript, ask: Ask, move: Mapping[str, Any]
) -> Iterator[tuple[Measure, float, Bounds]]:
    unread = set(transcript.family.diagnostics.unread(dict(move)))
    for name, kind in ask.schema.fields.items():
        if move.get(name) is None or name in unread:
            continue
        given, words = move[name], name.replace("_", " ")
        if isinstance(kind, Table) and isinstance(kind.cell, Number):
            cells = [given.get(key, kind.cell.default) or 0 for key in kind.keys.options]
            measure = Measure(name, f"{words}, for each {kind.keys.noun}")
            yield measure, fmean(cells or [0]), (kind.cell.low, kind.cell.high)
        elif isinstance(kind, Number):
            yield Measure(name, words), given, (kind.low, kind.high)
        elif isinstance(kind, Flag):
            yield Measure(name, f"share of yes to {words}"), float(given), SHARE
        elif numbers := _numbers(kind):
            yield (
                Measure(name, words),
                numbers[given],
                (min(numbers.values()), max(numbers.values())),
            )
        elif isinstance(kind, Choice) and len(kind.options) <= MOST_OPTIONS:
            called = {option: _called(transcript, option) for option in kind.options}
            for option, word in called.items():
                label = (
                    f"share whose {words} was “{word}”"
                    if word == option
                    else f"share choosing {word}"
                )
                measure = Measure(f"{name}={word}", label, tuple(sorted(called.values())))
                yield measure, float(given == option), SHARE


def _numbers(kind: Field) -> dict[str, float]:
    """Options such as prices."""
    try:
        return {option: float(option) for option in getattr(kind, "options", ())}
    except ValueError:
        return {}


def _called(transcript: Transcript, option: str) -> str:
    """A game may show a neutral label, such as J, for what its setting calls cooperate."""
    condition, own = transcript.episode.condition, transcript.setup.settings.OF_THE_GAME
    names = [name for name in own if condition.get(name) == option]
    return names[0].replace("_", " ") if len(names) == 1 else option
