"""Whether there is a place, and the money, for one more participant."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from math import ceil
from typing import Literal

from delibtui.episodes.budget import Budget, Spent
from delibtui.episodes.job import Job
from delibtui.people.procedure import Procedure
from delibtui.people.schedule import human_seats
from delibtui.people.study import PeopleStudy
from delibtui.store.episodes import Episode
from delibtui.store.participants import Participant, places_left
from delibtui.sweep.forecast import Expense, forecast

Door = Literal["open", "paused", "full"]


class GameCost:
    """What to set aside for one game: in the dearest arm, and with any stand-in in every seat."""

    def __init__(self, study: PeopleStudy) -> None:
        jobs = [_with_stand_ins(job, study) for job in study.plan.jobs]
        arms = forecast(jobs, study.roster)
        self._calls = max(arm.high.calls / len(arm.jobs) for arm in arms)
        self.likely = _most(_each(arm.high, len(arm.jobs)) for arm in arms)
        self._full = _most(_each(arm.full, len(arm.jobs)) for arm in arms)
        self.unmeasured = {name for job in study.plan.jobs for name in job.episode.models}

    @property
    def safe(self) -> Spent:
        """Until a model has played, it may be one that thinks until its room is full."""
        return _most([self.likely, self._full]) if self.unmeasured else self.likely

    def learn(self, episode: Episode) -> None:
        """From its cost a call, since it may have been a short game."""
        if calls := episode.calls:
            longer = max(self._calls / calls, 1)
            seen = Spent(ceil(longer * episode.bill.tokens), longer * (episode.cost_usd or 0))
            self.likely = _most([self.likely, seen])
            self.unmeasured -= episode.models.keys() if episode.metrics else set()


def _each(expense: Expense, games: int) -> Spent:
    tokens = expense.prompt_tokens + expense.completion_tokens
    return Spent(ceil(tokens / games), (expense.cost_usd or 0) / games)


def _most(amounts: Iterable[Spent]) -> Spent:
    tokens, usd = zip(*amounts, strict=True)
    return Spent(max(tokens), max(usd))


def _with_stand_ins(job: Job, study: PeopleStudy) -> Job:
    if not (stand_in := study.procedure.stand_in):
        return job
    players = {**job.episode.players, **dict.fromkeys(human_seats(job.episode)[1:], stand_in)}
    models = study.roster.identities(players, job.setup.settings)
    return replace(job, episode=replace(job.episode, players=players, models=models))


@dataclass(frozen=True)
class Admission:
    procedure: Procedure
    budget: Budget | None
    cost: GameCost

    def has_place(self, everyone: Collection[Participant], table_size: int) -> bool:
        """And enough of them for the newcomer's table to fill."""
        free, unseated = places_left(self.procedure.places, everyone), _unseated(everyone)
        return (free + unseated) // table_size * table_size > unseated

    def by_budget(self, everyone: Collection[Participant], table_size: int) -> Door:
        """`paused` where the games under way may yet leave enough."""
        each = self.procedure.games_each
        playing = (person for person in everyone if person.is_playing)
        owed = sum({(p.arm, p.repeat): each - len(p.bonuses) for p in playing}.values())
        owed += each * ceil((_unseated(everyone) + 1) / table_size)
        if not self._covers(each, self.cost.likely):
            return "full"
        return "open" if owed == each or self._covers(owed, self.cost.safe) else "paused"

    def _covers(self, games: int, cost: Spent) -> bool:
        return not self.budget or self.budget.covers(Spent(games * cost.tokens, games * cost.usd))


def _unseated(everyone: Collection[Participant]) -> int:
    return sum(not (person.ending or person.arm) for person in everyone)
