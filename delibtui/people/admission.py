"""Whether there is a place, and the money, for one more participant."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from math import ceil
from typing import Literal

from delibtui.episodes.budget import Budget, Spent
from delibtui.episodes.job import Job
from delibtui.people.procedure import Procedure
from delibtui.people.schedule import human_seats
from delibtui.people.study import PeopleStudy
from delibtui.store.episodes import Episode
from delibtui.store.participants import Participant
from delibtui.sweep.forecast import forecast

# Dropouts' places are offered again, but only so often, or a leaked link could cost any sum.
MOST_SEATED_A_PLACE = 2

Door = Literal["open", "paused", "full"]


def dearest_game(study: PeopleStudy) -> Spent:
    """The high end of the dry run, in the dearest arm and with any stand-in in every seat."""
    jobs = [_with_stand_ins(job, study) for job in study.plan.jobs]
    arms = [(arm.high, len(arm.jobs)) for arm in forecast(jobs, study.roster)]
    tokens = max((high.prompt_tokens + high.completion_tokens) / games for high, games in arms)
    return Spent(ceil(tokens), max((high.cost_usd or 0) / games for high, games in arms))


def _with_stand_ins(job: Job, study: PeopleStudy) -> Job:
    if not (stand_in := study.procedure.stand_in):
        return job
    players = {**job.episode.players, **dict.fromkeys(human_seats(job.episode)[1:], stand_in)}
    models = study.roster.identities(players, job.setup.settings)
    return replace(job, episode=replace(job.episode, players=players, models=models))


class Admission:
    def __init__(
        self, procedure: Procedure, sizes: Sequence[int], budget: Budget | None, game_cost: Spent
    ) -> None:
        self._procedure, self._size = procedure, min(sizes)
        self._budget, self._game_cost = budget, game_cost

    def learn(self, episode: Episode) -> None:
        """A game can cost more than its forecast, as with a model that thinks at length."""
        cost = episode.bill.tokens, episode.cost_usd or 0
        self._game_cost = Spent(*map(max, self._game_cost, cost))  # type: ignore[arg-type]

    def door(self, everyone: Collection[Participant], *, counts_places: bool = True) -> Door:
        """`paused` where the games under way may yet leave enough of the budget."""
        places = self._procedure.places
        unseated = sum(not (person.ending or person.arm) for person in everyone)
        free = min(
            places - sum(person.ending in (None, "completed") for person in everyone),
            MOST_SEATED_A_PLACE * places - sum(bool(p.arm) for p in everyone) - unseated,
        )
        if counts_places and (free + unseated) // self._size * self._size <= unseated:
            return "full"  # or too few are left to make up a table
        each = self._procedure.games_each
        playing = (p for p in everyone if p.arm and not p.ending and p.episode not in p.bonuses)
        owed = sum({(p.arm, p.repeat): each - len(p.bonuses) for p in playing}.values())
        if self.can_pay_for(owed + each * ceil((unseated + 1) / self._size)):
            return "open"
        return "paused" if self.can_pay_for(each) else "full"

    def can_pay_for(self, games: int) -> bool:
        tokens, usd = self._game_cost
        return self._budget is None or self._budget.covers(Spent(games * tokens, games * usd))
