"""An episode's events in order: those stored earlier, met again on a resume, and then new ones."""

from collections import deque
from collections.abc import Callable, Sequence

from delibtui.engine.events import Event

# Takes new events and the position of the first.
Sink = Callable[[int, Sequence[Event]], None]


class Diverged(Exception):
    """The script no longer gives the events that were stored."""


class Journal:
    def __init__(self, seats: Sequence[str], stored: Sequence[Event], sink: Sink | None) -> None:
        self.events: list[Event] = []
        self.seen_by: dict[str, list[Event]] = {seat: [] for seat in seats}
        self._stored = deque(stored)
        self._saved = len(stored)
        self._sink = sink

    def tell(self, event: Event) -> None:
        """Add an event of the script's. On a resume the stored one stands, wording and all."""
        if self._stored:
            stored = self._stored.popleft()
            if _identity(stored) != _identity(event):
                raise Diverged(
                    f"turn {event.turn} gives a {event.kind} event where {stored.kind} was stored"
                )
            event = stored
        self.extend([event])

    def take_stored(self, turn: int, seat: str) -> list[Event]:
        """Hand over what this seat had stored in this turn: some steps, and perhaps its move."""
        taken = []
        while self._stored and _identity(self._stored[0])[:3] == ("player", turn, seat):
            taken.append(self._stored.popleft())
        return taken

    @property
    def replaying(self) -> bool:
        return bool(self._stored)

    def extend(self, events: Sequence[Event]) -> None:
        self.events.extend(events)
        for event in events:
            for seat in event.audience:
                self.seen_by[seat].append(event)

    def save(self) -> None:
        if self._sink and len(self.events) > self._saved:
            self._sink(self._saved, self.events[self._saved :])
            self._saved = len(self.events)


def _identity(event: Event) -> tuple[object, ...]:
    return event.origin, event.turn, event.seat, event.kind, event.audience
