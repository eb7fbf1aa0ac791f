"""One game that participants are in, while the other players move on a thread of their own."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager

from delibtui.engine.player import Turn
from delibtui.engine.script import Ask
from delibtui.engine.seats import MODERATOR
from delibtui.engine.speech import LISTENERS
from delibtui.episodes.answerers import WrongModel
from delibtui.episodes.driver import EpisodeFailed
from delibtui.errors import EndpointError
from delibtui.models.exchange import TransportError
from delibtui.people.live import LiveGame
from delibtui.people.page import Delay
from delibtui.store.participants import Participant

SLOW_AFTER_S = 20
FIRST_RETRY_S = 3

# Told, under the lock, when the others have moved: whether the game is over, or what went wrong.
OnRest = Callable[["ServedGame", bool, Exception | None], None]


def may_pass(error: Exception) -> bool:
    """Whether the same call is worth trying again."""
    if isinstance(error, EpisodeFailed):
        return isinstance(error.__cause__, TransportError)
    return isinstance(error, EndpointError) and not isinstance(error, WrongModel)


class ServedGame:
    """Its methods are called with `lock` held, so none waits for the game's script."""

    def __init__(
        self,
        live: LiveGame,
        members: Sequence[Participant],
        lock: AbstractContextManager[object],
        on_rest: OnRest,
    ) -> None:
        self.live, self.members = live, members
        self._lock, self._on_rest = lock, on_rest
        self.thread: threading.Thread | None = None
        self.moves_arriving = 0  # people's, which the script is at work on
        self.turns: Mapping[str, Turn] = {}  # of the people who must move, as of the last event
        self._asks: Mapping[str, Ask] | None = None  # of everyone; None until the game begins
        self.failure: Exception | None = None  # the latest, until a move is made
        self.stalled_s = 0.0  # that the others have taken since the last move
        self.why_called_off = ""
        self._is_due = False
        self._retry_at_s = 0.0  # on the clock of `stalled_s`
        live.on_change = self._moved

    @property
    def present(self) -> list[Participant]:
        return [person for person in self.members if not person.ending]

    @property
    def is_at_work(self) -> bool:
        return bool(self.thread or self.moves_arriving)

    @property
    def is_waiting_for_models(self) -> bool:
        return self.is_at_work or bool(self.failure)

    @property
    def delay(self) -> Delay | None:
        if self.failure:
            return "failing"
        return "slow" if self.is_at_work and self.stalled_s > SLOW_AFTER_S else None

    def awaited(self, seat: str) -> list[str]:
        """Who must move, if this seat would learn it anyway. A secret role may be at work."""
        asks, is_pair = self._asks or {}, len(self.live.episode.players) == 2
        named = [
            other
            for other, ask in asks.items()
            if is_pair or other == MODERATOR or seat in ask.data.get(LISTENERS, ())
        ]
        return [other for other in named if other != seat] if len(named) == len(asks) else []

    def advance(self) -> None:
        if self._asks is None:
            self._moved()
        self._is_due = True
        if self.thread is None:
            self.thread = threading.Thread(target=self._play, name="game", daemon=True)
            self.thread.start()

    def tick(self, seconds: float) -> None:
        if self.is_waiting_for_models:
            self.stalled_s += seconds
        if self.failure and not self.thread and self.stalled_s >= self._retry_at_s:
            self.advance()

    def _moved(self) -> None:
        self.failure, self.stalled_s = None, 0
        self._asks = dict(self.live.driver.stored.match.asks)
        self.turns = {id: turn for id, seat in self.live.people.items() if (turn := seat.turn())}

    def call_off(self, cause: str) -> bool:
        """False if the game is over, and only being scored."""
        driver = self.live.driver
        is_still = driver.stored.lock.acquire(timeout=0.05)  # or else its driver will look again
        try:
            if is_still and driver.stored.match.outcome and self.is_at_work:
                return False
            driver.is_called_off, self.why_called_off = True, cause
            return True
        finally:
            if is_still:
                driver.stored.lock.release()

    def _play(self) -> None:
        while True:
            self._is_due, is_over, error = False, False, None
            try:
                is_over = self.live.advance()
            except Exception as raised:  # whatever it is, the people must be told
                error = raised
            with self._lock:
                if self._is_due and not (is_over or error):
                    continue  # a person moved meanwhile
                self.thread, self.failure = None, error
                self._retry_at_s = min(2 * self.stalled_s, self.stalled_s + 30) + FIRST_RETRY_S
                self._on_rest(self, is_over, error)
                return
