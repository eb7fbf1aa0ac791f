"""The interface that models, bots and people share, and the one that scaffolds think through."""

from collections.abc import Callable, Mapping
from random import Random
from typing import Any, Protocol

from delibtui.engine.events import Move, View
from delibtui.engine.script import Ask


class Turn(Protocol):
    """One seat's chance to move."""

    number: int
    seat: str
    ask: Ask

    @property
    def view(self) -> View[Any]: ...

    def rng(self, purpose: str) -> Random: ...

    def note(self, kind: str, text: str = "", data: Mapping[str, Any] | None = None) -> None:
        """Store a private step, which joins this seat's view."""

    def commit(self) -> None:
        """Write the steps so far to the store. A player does this before it waits for anything."""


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
