"""Where an Env's episode is played: in memory, or through a store as in a sweep."""

import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol
from weakref import WeakValueDictionary

from delibtui.engine.events import Event, Metrics, Move
from delibtui.engine.match import Match, play_out
from delibtui.engine.player import Turn
from delibtui.engine.script import TURN_SECONDS, NoScore
from delibtui.episodes.calls import Unanswered
from delibtui.episodes.clients import Clients
from delibtui.episodes.driver import Driver, EpisodeFailed
from delibtui.episodes.job import Job
from delibtui.episodes.stored import enrol
from delibtui.episodes.temperature import as_sent, refusers
from delibtui.errors import EndpointError, InputError, warn_of
from delibtui.models.exchange import TransportError
from delibtui.players.roster import Roster
from delibtui.store.comparable import RunFacts
from delibtui.store.database import Store, now
from delibtui.store.episodes import Episode, delete_episode, episodes_of_run, open_run, refreshed
from delibtui.store.events import write_early_moves


class Session(Protocol):
    """One episode in play."""

    job: Job
    match: Match

    def turn_of(self, seat: str) -> Turn: ...

    def submit(self, seat: str, move: Move | None, seconds: float) -> None: ...

    def advance(self) -> Metrics | None:
        """Let the others move until an open seat must. At the end, it gives each seat's payoff."""

    def metrics(self) -> Metrics:
        """Once it is over."""


class MemorySession:
    """For bots and functions, when nothing is recorded."""

    def __init__(
        self, roster: Roster, job: Job, open_seats: Sequence[str], early: Sequence[Event]
    ) -> None:
        self.job, self.match = job, job.match([*job.opening, *early])
        self._players = {
            seat: roster.scripted(job.family, job.setup, seat, player)
            for seat, player in job.episode.players.items()
            if seat not in open_seats
        }
        match = self.match
        seconds = self._seconds = defaultdict[int, float](float)
        match.inputs[TURN_SECONDS.name] = lambda: round(seconds[match.turn], 3)

    def turn_of(self, seat: str) -> Turn:
        return self.match.turn_of(seat)

    def submit(self, seat: str, move: Move | None, seconds: float) -> None:
        self._seconds[self.match.turn] += seconds
        self.match.submit(seat, move)

    def advance(self) -> Metrics | None:
        if self._players or self.match.question:
            play_out(self.match, self._players)
        return self.match.payoffs() if self.match.outcome else None

    def metrics(self) -> Metrics:
        try:
            return self.match.metrics()
        except NoScore:
            return {}


class StoredSession:
    def __init__(self, clients: Clients, job: Job, open_seats: Sequence[str]) -> None:
        self.job, self._store = job, clients.store
        self._driver = Driver(clients, job, open_seats)
        self.match = self._driver.stored.match
        self._metrics: Metrics = {}

    def turn_of(self, seat: str) -> Turn:
        return self._driver.stored.turn_of(seat)

    def submit(self, seat: str, move: Move | None, seconds: float) -> None:
        self._driver.stored.submit(seat, move, seconds)

    def advance(self) -> Metrics | None:
        try:
            over = self._driver.play()
        except EpisodeFailed as failed:
            if isinstance(failed.__cause__, TransportError | Unanswered):
                raise EndpointError(str(failed)) from None
            raise failed.__cause__ or failed from None  # as it would be raised in memory
        if not over:
            return None
        self._metrics = dict(refreshed(self._store, self.job.episode).metrics)
        return {s: self._metrics.get(f"payoff_{s}", 0) for s in self.job.episode.contestants}

    def metrics(self) -> Metrics:
        return self._metrics


class Host:
    """What an Env and its forks share: the store, and a client for each model.

    Models need a store even when nothing is recorded. It is then in memory, and is kept empty of
    all but the episodes in play.
    """

    def __init__(
        self, roster: Roster, first: Job, record: bool, db: Path | None, keep_going: bool
    ) -> None:
        self.records, self._roster = record, roster
        self._clients: Clients | None = None
        if not (record or first.episode.models):
            return
        store = Store(db) if record else Store.in_memory()
        self._jobs: list[Job] = []
        self._sessions: WeakValueDictionary[str, StoredSession] = WeakValueDictionary()
        self._clients = Clients(store, roster, self._jobs, warn_of, keep_going)
        # One of each game and arm is enough to hold new episodes to.
        earlier = episodes_of_run(store, first.episode.run)
        self._earlier = list({(e.arm, e.game): e for e in earlier}.values())
        self._clients.refusing = refusers(earlier)
        self._facts = RunFacts(store)
        for episode in self._earlier:
            self._facts.take(episode)
        self._require_alike(store, as_sent(first.episode, self._clients.refusing))

    def session(self, job: Job, open_seats: Sequence[str], early: Sequence[Event] = ()) -> Session:
        if (clients := self._clients) is None:
            return MemorySession(self._roster, job, open_seats, early)
        for cause in clients.first_replies.given_up.values():
            raise EndpointError(f"{cause} With keep_going=True it plays on.")
        # The same game and seed may be played any number of times, and by several processes.
        episode = as_sent(
            replace(job.episode, id=secrets.token_hex(6), started_at=now()), clients.refusing
        )
        job, store = replace(job, episode=episode), clients.store
        self._require_alike(store, episode)
        with store.transaction():
            for left in [old for old in self._jobs if old.episode.id not in self._sessions]:
                self._jobs.remove(left)
                if not self.records:
                    delete_episode(store, left.episode.id)
            open_run(store, episode.run, None)
            enrol(store, job)
            write_early_moves(store, episode.id, early)
            self._jobs.append(job)
            session = self._sessions[episode.id] = StoredSession(clients, job, open_seats)
        return session

    def close(self) -> None:
        if self._clients:
            self._clients.close()
            self._clients.store.close()

    def _require_alike(self, store: Store, episode: Episode) -> None:
        if self._facts.difference(episode):
            new = RunFacts(store)
            new.take(episode)
            change = next(filter(None, map(new.difference, self._earlier)))
            raise InputError(f"Run {episode.run!r} cannot go on: {change}. Choose another name.")
