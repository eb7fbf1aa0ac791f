"""What a sweep would cost, from rehearsals of its shortest and longest games. Nothing is sent."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import ceil, isnan
from typing import NamedTuple

from delibtui.engine.events import Move
from delibtui.engine.match import JUDGE, play_out
from delibtui.engine.player import Player, Turn, direct
from delibtui.engine.player_names import is_model
from delibtui.engine.script import Consult
from delibtui.engine.speech import NOBODY, TO, listeners
from delibtui.episodes.job import Job
from delibtui.errors import InputError
from delibtui.models.exchange import Usage
from delibtui.models.prefixes import shared_prefix_length
from delibtui.models.room import LAST_CAP
from delibtui.models.spec import ModelSpec
from delibtui.players.rehearsal import Rehearsal
from delibtui.players.roster import Roster
from delibtui.store.database import Store
from delibtui.store.episodes import Episode
from delibtui.store.setups import played_under
from delibtui.sweep.pilot import Use, read_pilot, summed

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

    @classmethod
    def of(cls, use: Use) -> "Expense":
        cost_usd = None if isnan(use.usd) else use.usd
        return cls(use.calls, use.prompt_tokens, use.completion_tokens, cost_usd)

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

    def add(self, other: "Forecast") -> None:
        self.low.add(other.low)
        self.high.add(other.high)
        self.full.add(other.full)


class Rehearsed(NamedTuple):
    """One call."""

    turn: int
    player: str
    prompt_chars: int
    cached_chars: int
    reply_chars: int
    cap: int


def forecast(
    jobs: Sequence[Job], roster: Roster, players: Collection[str] | None = None
) -> list[Forecast]:
    """One for each arm, of the calls of these players or of all."""
    arms: dict[str, Forecast] = {}
    for job in jobs:
        arms.setdefault(job.arm, Forecast()).jobs.append(job)
    for arm in arms.values():
        for job, times in sampled([job for job in arm.jobs if job.episode.models]):
            short, long = (
                [call for call in calls if players is None or call.player in players]
                for calls in both_ends(job, roster)
            )
            arm.low.add(_bill(short, roster, BRISK), times)
            arm.high.add(_bill(long, roster, WORDY), times)
            arm.full.add(_bill(long, roster, WORDY, fills_room=True), times)
    return list(arms.values())


def episode_expense(store: Store, roster: Roster, episodes: Sequence[Episode]) -> Expense:
    """One more episode of the arm that these are of, at today's prices.

    Give its unfinished and failed episodes too, or the short games will count for too much.
    """
    pilot = read_pilot(store, episodes, roster.priced, partial(most_steps, store, roster))
    if pilot is None:
        return Expense(cost_usd=None if any(episode.models for episode in episodes) else 0)
    return Expense.of(summed(pilot.mean.values()))


def most_steps(store: Store, roster: Roster, episode: Episode) -> int:
    """Of a stored episode. 0 if it was played with code that is not at hand."""
    try:
        _, long = both_ends(Job("", episode, *played_under(store, episode)), roster)
    except InputError:
        return 0
    return sum(call.turn >= episode.first_own_turn for call in long)


def to_rehearse(jobs: Sequence[Job], most: int = GAMES_REHEARSED) -> Sequence[Job]:
    """A few, evenly spaced."""
    return jobs[:: ceil(len(jobs) / most)]


def sampled(jobs: Sequence[Job], most: int = GAMES_REHEARSED) -> Iterator[tuple[Job, float]]:
    """A few of each table size, each with the number that it stands for."""
    tables: dict[int, list[Job]] = {}
    for job in jobs:
        tables.setdefault(len(job.episode.players), []).append(job)
    for alike in tables.values():
        sample = to_rehearse(alike, most)
        yield from ((job, len(alike) / len(sample)) for job in sample)


def both_ends(
    job: Job, roster: Roster, brisk: Manner = BRISK, wordy: Manner = WORDY
) -> tuple[list[Rehearsed], list[Rehearsed]]:
    """A family may know the two ends of a move, and not which of them makes the game last."""
    short, long = _rehearse(job, roster, brisk), _rehearse(job, roster, wordy)
    if len(long) < len(short):
        short, long = (_rehearse(job, roster, replace(m, contrary=True)) for m in (brisk, wordy))
    return short, long


def one_call(spec: ModelSpec, sent: int, received: int, reused: int) -> Expense:
    return Expense(1, sent, received, spec.cost_usd(Usage(sent, received, reused)))


def _bill(
    calls: Sequence[Rehearsed], roster: Roster, manner: Manner, *, fills_room: bool = False
) -> Expense:
    bill = Expense()
    for call in calls:
        chars = call.prompt_chars, call.reply_chars, 0 if manner.lingers else call.cached_chars
        sent, received, reused = (round(count / manner.chars_per_token) for count in chars)
        received = call.cap if fills_room else min(received, call.cap)
        bill.add(one_call(roster.specs[call.player], sent, received, reused))
    return bill


def steered(job: Job, manner: Manner, turn: Turn) -> Move:
    """The fields of a rehearsed move that make its game as short or as long as it can be."""
    if turn.seat not in job.episode.contestants:
        return {}
    heard_by = listeners(turn) if manner.lingers else ()
    steering = job.family.diagnostics.forecast_move(turn, manner.lingers != manner.contrary)
    return {TO: next(iter(heard_by), NOBODY)} | steering


def _rehearse(job: Job, roster: Roster, manner: Manner) -> list[Rehearsed]:
    """The calls of its models, in order."""
    family, episode, settings = job.family, job.episode, job.setup.settings
    stand_ins: list[tuple[str, str, Rehearsal, list[int]]] = []  # with the turn of each call

    def standing_in(name: str, seat: str, actor: Rehearsal) -> Player:
        turns: list[int] = []
        stand_ins.append((name, seat, actor, turns))

        def play(turn: Turn) -> Move | None:
            move = actor(turn)
            turns.extend([turn.number] * (len(actor.prompts) - len(turns)))
            return move

        return play

    fixed = partial(steered, job, manner)

    def writes_reasoning(name: str, seat: str | None) -> bool:
        return bool({**episode.models.get(name, {}), **settings.own(seat or "")}.get("scratchpad"))

    def seated(seat: str, name: str) -> Player:
        """A bot's seat is rehearsed too, since how long it plays depends on the models."""
        scaffold = roster.scaffold(family, settings, seat) if is_model(name) else direct
        actor = Rehearsal(scaffold, manner.text_chars, fixed, writes_reasoning(name, seat))
        return standing_in(name, seat, actor) if is_model(name) else actor

    def consult(question: Consult, turn: Turn) -> Move | None:
        name = episode.players[question.seat] if question.seat else settings.judge_player()
        if name is None or name not in episode.models:
            return None
        actor = Rehearsal(direct, scratchpad=writes_reasoning(name, question.seat))
        return standing_in(name, question.seat or JUDGE, actor)(turn)

    players = {seat: seated(seat, name) for seat, name in episode.players.items()}
    play_out(job.match(), players, consult)
    calls = []
    for name, seat, actor, turns in stand_ins:
        cap = settings.own(seat).get("max_tokens", episode.models[name]["max_tokens"]) or LAST_CAP
        previous = ""
        for turn, prompt, reply_chars in zip(turns, actor.prompts, actor.reply_chars, strict=True):
            cached = shared_prefix_length(previous, prompt)
            written = reply_chars + manner.reasoning_chars * actor.scratchpad
            calls.append(Rehearsed(turn, name, len(prompt), cached, written, cap))
            previous = prompt
    return sorted(calls, key=lambda call: call.turn)
