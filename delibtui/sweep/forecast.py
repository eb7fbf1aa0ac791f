"""What a sweep would cost, from rehearsals of its shortest and longest games. Nothing is sent."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import ceil

from delibtui.engine.events import Move
from delibtui.engine.match import JUDGE, play_out
from delibtui.engine.player import Player, Turn, direct
from delibtui.engine.player_names import is_model
from delibtui.engine.script import Consult
from delibtui.engine.speech import NOBODY, TO, listeners
from delibtui.episodes.job import Job
from delibtui.models.exchange import Usage
from delibtui.models.prefixes import shared_prefix_length
from delibtui.models.room import LAST_CAP
from delibtui.models.spec import ModelSpec
from delibtui.players.rehearsal import Rehearsal
from delibtui.players.roster import Roster
from delibtui.store.database import Store
from delibtui.store.episodes import Episode

GAMES_REHEARSED = 4  # of each table size in each arm


@dataclass(frozen=True)
class Manner:
    """How a model is imagined to behave at one end of the range."""

    lingers: bool
    text_chars: int
    reasoning_chars: int
    chars_per_token: float
    contrary: bool = False  # it makes the moves that the family gives for the other end


BRISK = Manner(lingers=False, text_chars=40, reasoning_chars=80, chars_per_token=4.5)
WORDY = Manner(lingers=True, text_chars=800, reasoning_chars=2500, chars_per_token=3)


@dataclass
class Expense:
    calls: float = 0
    prompt_tokens: float = 0
    completion_tokens: float = 0
    cost_usd: float | None = 0

    def add(self, other: "Expense", times: float = 1) -> None:
        self.calls += times * other.calls
        self.prompt_tokens += times * other.prompt_tokens
        self.completion_tokens += times * other.completion_tokens
        known = self.cost_usd is not None and other.cost_usd is not None
        self.cost_usd = (self.cost_usd or 0) + times * (other.cost_usd or 0) if known else None


@dataclass
class Forecast:
    jobs: list[Job] = field(default_factory=list)
    low: Expense = field(default_factory=Expense)
    high: Expense = field(default_factory=Expense)
    full: Expense = field(default_factory=Expense)  # as `high`, with every reply filling its room


def forecast(jobs: Sequence[Job], roster: Roster) -> list[Forecast]:
    """One for each arm."""
    tables: dict[tuple[str, int], list[Job]] = {}
    for job in jobs:
        tables.setdefault((job.arm, len(job.episode.players)), []).append(job)
    arms: dict[str, Forecast] = {}
    for (arm, _), alike in tables.items():
        total = arms.setdefault(arm, Forecast())
        total.jobs += alike
        sample = to_rehearse(alike) if alike[0].episode.models else []
        for job in sample:
            times, (low, high, full) = len(alike) / len(sample), _both_ends(job, roster)
            total.low.add(low, times)
            total.high.add(high, times)
            total.full.add(full, times)
    return list(arms.values())


def episode_expense(store: Store, roster: Roster, episodes: Sequence[Episode]) -> Expense:
    """One more episode of the arm that these are of, at today's prices."""
    done, mean = [e for e in episodes if e.status == "done"], Expense()
    query = """SELECT player, prompt_tokens, completion_tokens, cached_tokens, cost_usd FROM calls
        WHERE episode = ? AND (error IS NULL OR prompt_tokens IS NOT NULL)"""
    for episode in done:
        for player, sent, received, reused, paid in store.rows(query, (episode.id,)):
            cost_usd = roster.priced(player).cost_usd(Usage(sent, received, reused))
            call = Expense(1, sent or 0, received or 0, paid if cost_usd is None else cost_usd)
            mean.add(call, 1 / len(done))
    return mean


def to_rehearse(jobs: Sequence[Job]) -> Sequence[Job]:
    """A few, evenly spaced."""
    return jobs[:: ceil(len(jobs) / GAMES_REHEARSED)]


def _both_ends(job: Job, roster: Roster) -> tuple[Expense, Expense, Expense]:
    """A family may know the two ends of a move, and not which of them makes the game last."""
    low, (high, full) = _rehearse(job, roster, BRISK)[0], _rehearse(job, roster, WORDY)
    if high.calls < low.calls:
        low = _rehearse(job, roster, replace(BRISK, contrary=True))[0]
        high, full = _rehearse(job, roster, replace(WORDY, contrary=True))
    return low, high, full


def one_call(spec: ModelSpec, sent: int, received: int, reused: int) -> Expense:
    return Expense(1, sent, received, spec.cost_usd(Usage(sent, received, reused)))


def steered(job: Job, manner: Manner, turn: Turn) -> Move:
    """The fields of a rehearsed move that make its game as short or as long as it can be."""
    if turn.seat not in job.episode.contestants:
        return {}
    heard_by = listeners(turn) if manner.lingers else ()
    steering = job.family.diagnostics.forecast_move(turn, manner.lingers != manner.contrary)
    return {TO: next(iter(heard_by), NOBODY)} | steering


def _rehearse(job: Job, roster: Roster, manner: Manner) -> tuple[Expense, Expense]:
    """Its bill, and what that would be if every reply filled its room."""
    family, episode, settings = job.family, job.episode, job.setup.settings
    stand_ins: list[tuple[str, str, Rehearsal]] = []

    fixed = partial(steered, job, manner)

    def writes_reasoning(name: str, seat: str | None) -> bool:
        return bool({**episode.models.get(name, {}), **settings.own(seat or "")}.get("scratchpad"))

    def seated(seat: str, name: str) -> Player:
        """A bot's seat is rehearsed too, since how long it plays depends on the models."""
        scaffold = roster.scaffold(family, settings, seat) if is_model(name) else direct
        actor = Rehearsal(scaffold, manner.text_chars, fixed, writes_reasoning(name, seat))
        if is_model(name):
            stand_ins.append((name, seat, actor))
        return actor

    def consult(question: Consult, turn: Turn) -> Move | None:
        name = episode.players[question.seat] if question.seat else settings.judge_player()
        if name is None or name not in episode.models:
            return None
        actor = Rehearsal(direct, scratchpad=writes_reasoning(name, question.seat))
        stand_ins.append((name, question.seat or JUDGE, actor))
        return actor(turn)

    players = {seat: seated(seat, name) for seat, name in episode.players.items()}
    play_out(job.match(), players, consult)
    bill, full = Expense(), Expense()
    for name, seat, actor in stand_ins:
        previous = ""
        for prompt, reply_chars in zip(actor.prompts, actor.reply_chars, strict=True):
            cached = 0 if manner.lingers else shared_prefix_length(previous, prompt)
            chars = (len(prompt), reply_chars + manner.reasoning_chars * actor.scratchpad, cached)
            sent, received, reused = (round(count / manner.chars_per_token) for count in chars)
            cap = settings.own(seat).get("max_tokens", episode.models[name]["max_tokens"])
            spec = roster.specs[name]
            bill.add(one_call(spec, sent, min(received, cap or LAST_CAP), reused))
            full.add(one_call(spec, sent, cap or LAST_CAP, reused))
            previous = prompt
    return bill, full
