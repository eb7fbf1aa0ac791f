"""The history window: which of the events addressed to a seat are still before it."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from delibtui.engine.audience import seen_by
from delibtui.engine.events import FORFEIT, MOVE, OUTCOME, Brief, Event, View
from delibtui.engine.seats import MODERATOR
from delibtui.engine.speech import BOARD, NOTES

STEP = "step"  # as a kind in `Keep`: any private step. MOVE there includes a forfeit.


@dataclass(frozen=True)
class Keep:
    """Of these kinds (or all), by these seats (or any), keep what the `last` few turns hold.

    Only turns with such an event count. With `since`, count events of that kind instead, and keep
    what comes from the earliest of them on.
    """

    last: int
    kinds: Collection[str] | None = None
    by: Collection[str | None] | None = None
    since: str | None = None


def window(events: Sequence[Event], *rules: Keep) -> Sequence[Event]:
    """An event stays if any rule that covers it keeps it, or if none covers it.

    With or without a window, an event of kind `board` or `notes` replaces the one before it.
    """
    places: dict[str, list[int]] = {}
    for place, event in enumerate(events):
        kind = event.kind
        if event.origin == "player":
            kind = MOVE if kind in (MOVE, FORFEIT) else STEP
        places.setdefault(kind, []).append(place)
    covered: set[int] = set()
    kept: set[int] = set()
    for rule in rules:
        own = sorted(place for kind in rule.kinds or places for place in places.get(kind, ()))
        if rule.by is not None:
            own = [place for place in own if events[place].seat in rule.by]
        start = _start(events, own if rule.since is None else places.get(rule.since, []), rule.last)
        covered.update(own)
        kept.update(own[bisect_left(own, start) :])
    gone = covered - kept
    return [event for place, event in enumerate(events) if place not in gone] if gone else events


def _start(events: Sequence[Event], marks: list[int], last: int) -> int:
    turns: set[tuple[int, str | None]] = set()
    start = len(events)
    for place in reversed(marks):
        if events[place].seat == MODERATOR:
            continue  # its remarks push nothing out
        turns.add((events[place].turn, events[place].seat))
        if len(turns) > last:
            return start
        start = place
    return start if len(turns) == last else 0


def view_of(seat: str, brief: Brief[Any], events: Sequence[Event]) -> View[Any]:
    """`events` are those addressed to the seat. A board or a note replaces the one before it."""
    events = brief.window(events) if brief.window else events
    latest = {event.kind: event for event in events if event.kind in (BOARD, NOTES)}
    return View(
        seat, brief, [e for e in events if latest.get(e.kind, e) is e] if latest else events
    )


def shown_to(seat: str, brief: Brief[Any], events: Sequence[Event]) -> list[Event]:
    """What a seat had before it in any of its turns, with what it did itself, and the outcome."""
    addressed = seen_by([seat], events)
    turn_starts: dict[int, int] = {}
    for place, event in enumerate(addressed):
        if event.origin == "player":
            turn_starts.setdefault(event.turn, place)
    views = (view_of(seat, brief, addressed[:place]) for place in turn_starts.values())
    shown = {id(event) for view in views for event in view.events}
    return [e for e in addressed if id(e) in shown or e.seat == seat or e.kind == OUTCOME]
