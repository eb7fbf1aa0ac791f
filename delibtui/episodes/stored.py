"""A match together with its rows. Whatever it takes is committed before the call returns."""

import threading
from collections.abc import Callable
from dataclasses import replace

from delibtui.engine.events import Event, Move
from delibtui.engine.match import Match
from delibtui.engine.player import Turn
from delibtui.engine.script import TURN_SECONDS
from delibtui.episodes.job import Job, game_text
from delibtui.store.calls import seconds_in_turn
from delibtui.store.conditions import prompts_text
from delibtui.store.database import Store
from delibtui.store.episodes import add_episode
from delibtui.store.events import append_events, read_early_moves, read_events, write_early_moves
from delibtui.store.outline import with_outline
from delibtui.store.wording import with_wording


def enrol(store: Store, job: Job) -> None:
    """Write a new episode's row, with the game and the prompts that it is played under."""
    with store.transaction():
        for text in filter(
            None, (game_text(job.setup.game), prompts_text(job.setup.prompts), job.defaults)
        ):
            store.put_text(text)
        named = with_wording(with_outline(job.episode.named, job.family), job.setup.game)
        add_episode(store, replace(job.episode, named=named))
        append_events(store, job.episode.id, 0, job.opening)


class StoredMatch:
    """For an episode that this process has locked. The seats of a round may share it."""

    def __init__(self, store: Store, job: Job) -> None:
        self._store, self._id = store, job.episode.id
        events, self._early = read_events(store, self._id), read_early_moves(store, self._id)
        self._saved = len(events)
        self.lock = threading.RLock()
        self.match: Match = job.match([*events, *self._early])
        self._uncalled_s: dict[int, float] = {}  # by turn: time that is in no stored call
        self.match.inputs[TURN_SECONDS.name] = self._turn_seconds
        self.on_save: Callable[[], object] = lambda: None
        self.save()

    def turn_of(self, seat: str) -> Turn:
        with self.lock:
            return replace(self.match.turn_of(seat), commit=self.save)

    def submit(self, seat: str, move: Move | None, took_s: float = 0) -> None:
        with self.lock:
            self._uncalled_s[self.match.turn] = self._uncalled_s.get(self.match.turn, 0) + took_s
            self.match.submit(seat, move)
            self.save()

    def answer(self, answer: Move | None) -> None:
        with self.lock:
            self.match.answer(answer)
            self.save()

    def save(self) -> None:
        with self.lock:
            new: list[Event] = self.match.events[self._saved :]
            early = self.match.early_moves
            if new or early != self._early:
                with self._store.transaction():
                    append_events(self._store, self._id, self._saved, new)
                    if early != self._early:
                        write_early_moves(self._store, self._id, early)
                self._saved, self._early = self._saved + len(new), early
                self.on_save()

    def _turn_seconds(self) -> float:
        turn = self.match.turn
        return round(
            seconds_in_turn(self._store, self._id, turn) + self._uncalled_s.get(turn, 0), 3
        )
