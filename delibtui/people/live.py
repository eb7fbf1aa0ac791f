"""A game with people in it: a seat for each of them, and a driver for the other players."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from math import inf
from typing import Any

from delibtui.engine.events import Move
from delibtui.engine.player import Turn
from delibtui.engine.player_names import is_human
from delibtui.episodes.clients import Clients, Notify
from delibtui.episodes.driver import Driver, EpisodeFailed, take_episode
from delibtui.episodes.functions import FunctionThreads
from delibtui.episodes.job import Job
from delibtui.errors import InputError
from delibtui.models.exchange import Wait
from delibtui.people.seat import PersonSeat
from delibtui.players.roster import Roster
from delibtui.store.database import Store
from delibtui.store.locks import Owner, Taken
from delibtui.store.move_times import UNCOUNTED, Activity

# A person would rather be told and asked than watch minutes of back-off.
MAX_RETRIES = 2


def clients_for_people(
    store: Store, roster: Roster, jobs: Sequence[Job], notify: Notify, patience_s: float = inf
) -> Clients:
    roster.drop_flex()
    for name, spec in roster.specs.items():
        retries, timeout_s = min(spec.retries, MAX_RETRIES), min(spec.timeout_s, patience_s)
        roster.specs[name] = replace(spec, retries=retries, timeout_s=timeout_s)
    clients = Clients(store, roster, jobs, notify, keep_going=True)
    clients.functions = FunctionThreads(clients.stop)
    return clients


class LiveGame:
    """Many can share their clients and their owner, as in a server."""

    def __init__(self, clients: Clients, owner: Owner, job: Job) -> None:
        self.store, self.episode, self.stop = clients.store, job.episode, clients.stop
        self._clients, self._owner, self._job = clients, owner, job
        self.on_change: Callable[[], object] = lambda: None
        self._playing = threading.Lock()
        self._lock()
        try:
            self.driver = Driver(clients, job)
        except EpisodeFailed as error:
            raise InputError(f"Episode {job.episode.id} cannot go on: {error}") from None
        self.driver.stored.on_save = lambda: self.on_change()
        self.people = {
            seat: PersonSeat(self.store, job.episode, self.driver.stored, seat)
            for seat, name in job.episode.players.items()
            if is_human(name)
        }

    def _lock(self) -> bool:
        try:
            return take_episode(self._clients, self._owner, self._job)
        except Taken as error:
            message = f"{error} If you have just left it, a call is still being saved."
            raise InputError(message) from None

    def advance(self) -> bool:
        """Let the others move until a person must. True at the end. After a failure, call again."""
        with self._playing:
            self.driver.seat_stand_ins(self.episode)
            return not self._lock() or self.driver.play()

    def submit(self, turn: Turn, move: Move, activity: Activity = UNCOUNTED) -> None:
        """A person's. An IllegalMove changes nothing, and any other failure is the episode's."""
        turn.ask.parse(move)
        with self.driver.recording_failure():
            self._lock()
            self.people[turn.seat].submit(turn, move, activity)


class KeyboardGame(LiveGame):
    """The one game of a process, whose people take turns at its keyboard."""

    def __init__(self, store: Store, roster: Roster, job: Job) -> None:
        self.notify: Notify = lambda notice: None
        self.on_wait: Callable[[Wait], Any] = lambda wait: None
        clients = clients_for_people(store, roster, [job], lambda news: self.notify(news))
        clients.on_wait = lambda wait: self.on_wait(wait)
        super().__init__(clients, Owner(store), job)
        self.person = next(iter(self.people.values()))  # who has the keyboard

    def next_turn(self) -> Turn | None:
        """The turn of a person who must move now, if any. The keyboard passes to that person."""
        for person in (self.person, *self.people.values()):
            if turn := person.turn():
                self.person = person
                return turn
        return None

    def close(self) -> None:
        """Waits for any call in flight to be saved."""
        self.stop.set()
        with self._playing:
            self.person.keep()
            self._clients.close()
            self._owner.release()
