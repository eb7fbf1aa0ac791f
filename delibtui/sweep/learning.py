"""A forecast from what each model has used on the same family, scaled by rehearsals.

A pilot gives the rates: thinking, retries, cache hits, and how readily games end. Rehearsing both
its games and the planned ones gives how much more there is to read and to answer.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from delibtui.engine.events import MOVE
from delibtui.episodes.job import Job
from delibtui.errors import InputError
from delibtui.players.roster import Roster
from delibtui.store.comparable import model_behind, same_models
from delibtui.store.database import Store, to_json
from delibtui.store.episodes import Episode, select_episodes
from delibtui.store.setups import played_under
from delibtui.sweep.forecast import (
    BRISK,
    WORDY,
    Expense,
    Forecast,
    Rehearsed,
    both_ends,
    forecast,
    most_steps,
    sampled,
)
from delibtui.sweep.pilot import Pilot, Use, read_pilot

PLAYERS = "players"
GAMES_REHEARSED = 10  # of each table size

# Weighted by length, so that the names of options do not pass for short messages.
_TEXT_CHARS = """SELECT total(length(atom) * length(atom)) / total(length(atom))
    FROM events, json_tree(data)
    WHERE episode IN (SELECT value FROM json_each(?)) AND kind = ? AND instr(atom, ' ')"""


@dataclass(frozen=True)
class Course:
    """Games, each with its weight, rehearsed at their shortest and at their longest."""

    games: list[tuple[float, list[Rehearsed], list[Rehearsed]]]

    def expected(self, going_on: float, player: str | None = None) -> tuple[float, float, float]:
        """Steps, characters sent and those repeated, if a game goes past each with this chance."""
        steps = chars = cached = 0.0
        for weight, short, long in self.games:
            later = [(going_on**n, call) for n, call in enumerate(long[len(short) :], 1)]
            # A game that goes on begins as the long one does.
            start = [(1 - going_on, c) for c in short] + [(going_on, c) for c in long[: len(short)]]
            for chance, call in start + later:
                if player in (None, call.player):
                    steps += weight * chance
                    chars += weight * chance * call.prompt_chars
                    cached += weight * chance * call.cached_chars
        return steps, chars, cached

    def going_on(self, steps: float) -> float | None:
        """The chance that gives games of this length. None if they have only one."""
        if self.expected(1)[0] - self.expected(0)[0] < 0.5:
            return None
        low, high = 0.0, 1.0
        for _ in range(16):
            middle = (low + high) / 2
            low, high = (middle, high) if self.expected(middle)[0] < steps else (low, middle)
        return low


@dataclass(frozen=True)
class Lesson:
    pilot: Pilot
    text_chars: int
    course: Course
    going_on: float | None


@dataclass(frozen=True)
class Basis:
    """What one model's part of a forecast rests on."""

    player: str
    pilot: Pilot
    differences: list[str]  # between the pilot and the arm


@dataclass
class Learnt(Forecast):
    """`low` and `high` differ only by what no pilot tells. `full` adds to models that have none."""

    bases: list[Basis] = field(default_factory=list)
    unseen: list[str] = field(default_factory=list)  # the models with no pilot
    shortest: Expense = field(default_factory=Expense)  # at the pilots' rates
    longest: Expense = field(default_factory=Expense)


class Learner:
    def __init__(self, store: Store, roster: Roster) -> None:
        self._store, self._roster = store, roster
        self._stored: dict[str, list[list[Episode]]] = {}
        self._lessons: dict[tuple[str, str, str], Lesson | None] = {}

    def forecast(self, jobs: Sequence[Job]) -> list[Learnt]:
        """One for each arm."""
        arms: dict[str, list[Job]] = {}
        for job in jobs:
            arms.setdefault(job.arm, []).append(job)
        return [self._arm(arm) for arm in arms.values()]

    def _arm(self, jobs: list[Job]) -> Learnt:
        learnt, courses = Learnt(jobs), {}
        for player, episode in {n: j.episode for j in jobs for n in j.episode.models}.items():
            for name, episodes in self._candidates(episode, player):
                if lesson := self._lesson(episodes, name, player):
                    if lesson.text_chars not in courses:
                        courses[lesson.text_chars] = self._course(jobs, lesson.text_chars)
                    scaled = partial(_scaled, lesson, name, courses[lesson.text_chars], player)
                    unlike = _differences(episodes[0], episode)
                    _add(learnt, scaled, None if PLAYERS in unlike else lesson.going_on)
                    learnt.bases.append(Basis(player, lesson.pilot, unlike))
                    break
            else:
                learnt.unseen.append(player)
        if learnt.unseen:
            (rest,) = forecast(jobs, self._roster, learnt.unseen)
            learnt.add(rest)
            learnt.shortest.add(rest.low)
            learnt.longest.add(rest.high)
        return learnt

    def _candidates(self, planned: Episode, player: str) -> list[tuple[str, list[Episode]]]:
        """Stored arms with this model, and its name in each. The most alike come first."""
        wanted = model_behind(planned.models[player])
        found = [
            (name, arm)
            for arm in self._arms_of(planned.family)
            for name, model in arm[0].models.items()
            if model_behind(model) == wanted
        ]
        return sorted(
            found, key=lambda f: (len(_differences(f[1][0], planned)), f[0] != player, -len(f[1]))
        )

    def _arms_of(self, family: str) -> list[list[Episode]]:
        """Across runs. A fork pays for only a part of its game."""
        if family not in self._stored:
            where = """family = ? AND parent IS NULL AND status != 'replaced'
                AND EXISTS (SELECT 1 FROM calls WHERE episode = episodes.id)"""
            arms: dict[tuple[str, str], list[Episode]] = {}
            for episode in select_episodes(self._store, where, [family]):
                arms.setdefault((episode.arm, to_json(episode.models)), []).append(episode)
            self._stored[family] = list(arms.values())
        return self._stored[family]

    def _lesson(self, episodes: list[Episode], name: str, player: str) -> Lesson | None:
        if (key := (episodes[0].id, name, player)) not in self._lessons:
            try:
                self._lessons[key] = self._learn(episodes, name, player)
            except InputError:  # it was played with code that is not at hand
                self._lessons[key] = None
        return self._lessons[key]

    def _learn(self, episodes: list[Episode], name: str, player: str) -> Lesson | None:
        store, roster = self._store, self._roster
        pilot = read_pilot(
            store,
            episodes,
            lambda stored: roster.priced(player if stored == name else stored),
            partial(most_steps, store, roster),
        )
        if pilot is None or name not in pilot.mean:
            return None
        ids = to_json([episode.id for episode in pilot.episodes])
        text_chars = round(store.rows(_TEXT_CHARS, (ids, MOVE))[0][0] or BRISK.text_chars)
        jobs = [Job("", e, *played_under(store, e)) for e in pilot.episodes]
        course = self._course(jobs, text_chars, 1 / len(jobs))
        if not course.expected(1, name)[0]:
            return None
        steps = sum(use.steps for use in pilot.mean.values())
        return Lesson(pilot, text_chars, course, course.going_on(steps))

    def _course(self, jobs: Sequence[Job], text_chars: int, each: float = 1) -> Course:
        manners = replace(BRISK, text_chars=text_chars), replace(WORDY, text_chars=text_chars)
        return Course(
            [
                (each * times, *both_ends(job, self._roster, *manners))
                for job, times in sampled(jobs, GAMES_REHEARSED)
            ]
        )


def _scaled(lesson: Lesson, name: str, course: Course, player: str, going_on: float) -> Use:
    steps, chars, cached = course.expected(going_on, player)
    was = lesson.course.expected(going_on if lesson.going_on is None else lesson.going_on, name)
    was_steps, was_chars, was_cached = was if was[0] else lesson.course.expected(1, name)
    more_cached = cached / was_cached if was_cached else None
    return lesson.pilot.mean[name].scaled(steps / was_steps, chars / was_chars, more_cached)


def _add(learnt: Learnt, scaled: Callable[[float], Use], going_on: float | None) -> None:
    """A pilot with other partners, or with games of one length, cannot tell how long these are."""
    low, high = (0, 1) if going_on is None else (going_on, going_on)
    totals = learnt.shortest, learnt.low, learnt.high, learnt.full, learnt.longest
    for total, chance in zip(totals, (0, low, high, high, 1), strict=True):
        total.add(Expense.of(scaled(chance)))


def _differences(pilot: Episode, planned: Episode) -> list[str]:
    was, now = pilot.condition, planned.condition
    found = [key for key in {**was, **now} if key != "seed" and was.get(key) != now.get(key)]
    found += ["dataset"] * (pilot.dataset != planned.dataset)
    if pilot.lineup != planned.lineup:
        found.append(PLAYERS)
    elif not (found or same_models(pilot.models, planned.models)):
        found.append("models' settings")
    return found
