"""What a player is handed, whether it is a model, a bot or a person."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, Protocol, TypeVar

from delibtui.engine.dice import Dice
from delibtui.engine.events import FORFEIT, MOVE, Event, Move, View, copied
from delibtui.engine.script import Ask

ResultT = TypeVar("ResultT")


@dataclass
class Turn:
    """One seat's chance to move."""

    number: int
    seat: str
    ask: Ask
    _dice: Dice
    _look: Callable[[Sequence[Event]], View[Any]]  # its view, given its steps so far
    _steps: list[Event]
    # Writes the steps so far to the store. A player does this before it waits for anything.
    commit: Callable[[], None] = lambda: None
    _met: int = 0  # a resumed player meets its stored steps again one by one
    _worked_out: dict[object, Any] = field(default_factory=dict, compare=False)  # copies share it

    @property
    def view(self) -> View[Any]:
        return self._look(self._steps[: self._met])

    def __copy__(self) -> "Turn":
        """Quicker than the default, and every call to a model takes a copy."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def once(self, work: Callable[["Turn"], ResultT]) -> ResultT:
        """For work that reads the turn and notes nothing. `Env` runs a scaffold for each reply."""
        if (key := (work, self._met)) not in self._worked_out:
            self._worked_out[key] = work(self)
        result: ResultT = self._worked_out[key]
        return result

    def rng(self, purpose: str, *, paired: bool = False) -> Random:
        return self._dice.rng(self.number, self.seat, purpose, paired=paired)

    def note(self, kind: str, text: str = "", data: Mapping[str, Any] | None = None) -> None:
        """Store a private step, which joins this seat's view."""
        if kind in (MOVE, FORFEIT):  # a resume would play it as one
            raise ValueError(f"a note cannot be of the kind {kind!r}; choose another word")
        data = dict(data) if data else {}
        if self._met < len(self._steps):
            stored = self._steps[self._met]
            if (stored.kind, stored.text, stored.data) == (kind, text, data):
                self._met += 1
                return
        step = Event(self.number, self.seat, kind, (self.seat,), text, copied(data), "player")
        self._steps.append(step)
        self._met = len(self._steps)


# A player returns None to forfeit the turn.
Player = Callable[[Turn], Move | None]


class Mind(Protocol):
    """A model at work on one turn."""

    turn: Turn

    def think(self, step: str, ask: Ask) -> Move:
        """One call, which reasons and then answers. Three bad replies forfeit the turn."""


Scaffold = Callable[[Mind], Move]


def direct(mind: Mind) -> Move:
    """The scaffold that every family has: one call, which answers the game's request."""
    return mind.think("move", mind.turn.ask)
