"""Turn-taking over one offer that stands until it is replaced."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Generic, TypeVar

from delibtui.engine.claims import CLAIMS
from delibtui.engine.events import Event, Move
from delibtui.engine.speech import words_of

OfferT = TypeVar("OfferT")

# Actions and kinds of event, which mean the same in every family that has them.
TALK, PROPOSAL, ACCEPT, REJECT, PASS = "talk", "proposal", "accept", "reject", "pass"


def in_turn(seats: Sequence[str], rounds: int) -> Iterator[tuple[int, str]]:
    """Each round's number, from 1, with each seat in order."""
    return product(range(1, rounds + 1), seats)


def says_nothing(move: Move) -> bool:
    return not (words_of(move) or move.get(CLAIMS))


def last_of(events: Sequence[Event], *kinds: str) -> Event | None:
    """The latest event of any of these kinds, or None."""
    return next((event for event in reversed(events) if event.kind in kinds), None)


def standing(events: Sequence[Event]) -> Event | None:
    """The proposal that is on the table after these events, or that was agreed."""
    last = last_of(events, PROPOSAL, REJECT)
    return last if last and last.kind == PROPOSAL else None


@dataclass
class StandingOffer(Generic[OfferT]):
    """One offer and its backers. `put` replaces it, `back` adds a backer, `clear` ends it."""

    offer: OfferT | None = None
    backers: list[str] = field(default_factory=list)  # its author first
    latest: str | None = None  # the seat that last put or backed it

    def put(self, seat: str, offer: OfferT) -> None:
        self.offer, self.backers, self.latest = offer, [seat], seat

    def back(self, seat: str) -> None:
        """After a forfeit the turn can come back to a backer, who must not count twice."""
        self.latest = seat
        if seat not in self.backers:
            self.backers.append(seat)

    def clear(self) -> None:
        self.offer, self.backers, self.latest = None, [], None

    def open_to(self, seat: str) -> OfferT | None:
        """What this seat could accept: nothing, if it had the last word on it."""
        return None if self.latest == seat else self.offer

    def backed_by(self, seats: Sequence[str], adding: str | None = None) -> bool:
        return bool(self.backers) and set(seats) <= {*self.backers, adding}
