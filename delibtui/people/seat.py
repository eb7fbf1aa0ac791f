"""One person's seat in a game. A front end gets its view, and nothing else."""

import time
from dataclasses import replace
from typing import Any

from delibtui.engine.events import FORFEIT, MOVE, Move, View
from delibtui.engine.panels import Aids, Note
from delibtui.engine.player import Turn
from delibtui.engine.schema import IllegalMove
from delibtui.engine.seats import Seat
from delibtui.episodes.stored import StoredMatch
from delibtui.store.database import Store
from delibtui.store.episodes import Episode
from delibtui.store.move_times import UNCOUNTED, Activity, record_move_time
from delibtui.store.seat_states import SeatState, read_seat_state, write_seat_state


class PersonSeat:
    """Its clock, notes and draft are stored, so they outlast the process."""

    def __init__(self, store: Store, episode: Episode, stored: StoredMatch, id: str) -> None:
        self.id, self._store, self._episode, self._stored = id, store, episode, stored
        moves = sum(e.seat == id and e.kind in (MOVE, FORFEIT) for e in self.view.events)
        self._state = read_seat_state(store, episode.id, id, moves)
        self._running_since_s: float | None = None

    @property
    def table(self) -> tuple[Seat, ...]:
        """Every seat, with its role's name."""
        return self._stored.match.seats

    @property
    def view(self) -> View[Any]:
        with self._stored.lock:
            return self._stored.match.view(self.id)

    @property
    def told(self) -> int:
        """How many events have reached it."""
        return self._stored.match.told(self.id)

    @property
    def aids(self) -> Aids[Any]:
        display = self._stored.match.family.display
        kind = display.aids_type if self.id in self._episode.contestants else Aids
        return kind(self.view, list(self._state.notes))

    @property
    def listening_bots(self) -> tuple[str, ...]:
        """Their seats."""
        return self._stored.match.setup.listening_bots

    @property
    def has_claims(self) -> bool:
        return self._stored.match.setup.has_claims

    @property
    def has_payoff(self) -> bool:
        """Whether its rules pay it on a known scale. Or else the score is the researcher's."""
        ranges = self._stored.match.family.diagnostics.ranges
        return self.id in self._episode.contestants and "payoff_*" in ranges

    @property
    def has_worksheet(self) -> bool:
        return self.aids.worksheet() is not None

    def turn(self) -> Turn | None:
        """If it must move now. Its clock starts when this is first asked."""
        with self._stored.lock:
            if self.id not in self._stored.match.asks:
                return None
            if self._running_since_s is None:
                self._running_since_s = time.monotonic()
            return self._stored.turn_of(self.id)

    def up_to_date(self, turn: Turn) -> Turn:
        """A past turn with the present view, for preparing the next."""
        return replace(turn, _look=lambda steps: self.view)

    def submit(self, turn: Turn, move: Move, activity: Activity = UNCOUNTED) -> None:
        """Raises IllegalMove, also if that turn is over, as after a double click."""
        with self._stored.lock:
            if (now := self.turn()) is None or now.number != turn.number:
                raise IllegalMove("that turn is over")
            now.ask.parse(move)
            for note in self._state.notes:
                now.note(*note)
            took_s = self._read_clock()
            # First, so that no stored move lacks its time. One whose move is lost is written over.
            record_move_time(self._store, self._episode.id, now.number, self.id, took_s, activity)
            self._state, self._running_since_s = SeatState(self._state.moves + 1), None
            self._stored.submit(self.id, move, took_s)

    def work_out(self, figures: Move) -> list[Note]:
        """Run the tools on a person's figures. Both become events with their next move."""
        notes = self.aids.work_out(figures)
        with self._stored.lock:
            self._state.notes += notes
            self.keep()
        return notes

    @property
    def notes(self) -> list[Note]:
        """What `work_out` has given since the last move."""
        return list(self._state.notes)

    @property
    def draft(self) -> Any:
        """What was last kept of the form, since the last move."""
        return self._state.draft

    def keep_draft(self, entered: Any) -> None:
        with self._stored.lock:
            self._state.draft = entered
            self.keep()

    def keep(self) -> None:
        with self._stored.lock:
            self._read_clock()
            write_seat_state(self._store, self._episode.id, self.id, self._state)

    def _read_clock(self) -> float:
        if self._running_since_s is not None:
            before_s, self._running_since_s = self._running_since_s, time.monotonic()
            self._state.took_s += self._running_since_s - before_s
        return self._state.took_s
