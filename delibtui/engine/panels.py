"""What a family shows of a game, as plain data that any front end can draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple

from delibtui.engine.events import Event, FactsT, Move, View
from delibtui.engine.schema import Record
from delibtui.engine.script import Action, Ask

# Colour never carries a meaning alone: a board marks it in the text too.
TONES = ("good", "bad", "warn", "muted", "strong", "cited", "seat0", "seat1", "seat2", "seat3")


class Span(NamedTuple):
    """Text in a tone: good, bad, warn, muted, strong, or that of `seat_tone`."""

    text: str
    tone: str = ""


Cell = str | Span


@dataclass(frozen=True)
class Lines:
    """Each line is one cell or a list of them. Prose wraps; a picture, such as a map, must not."""

    title: str
    lines: Sequence[Cell | list[Cell]]
    wrap: bool = True


@dataclass(frozen=True)
class Grid:
    """A table whose first column holds labels, and is shortened first when room runs out."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Series:
    """One named set of `(x, y)` points in a `Plot`."""

    name: str
    points: Sequence[tuple[float, float]]
    joined: bool = True


@dataclass(frozen=True)
class Plot:
    """A chart, as a panel."""

    title: str
    series: Sequence[Series]
    x_label: str = "turn"
    y_range: tuple[float, float] | None = None
    height: int = 7


Panel = Lines | Grid | Plot


def seat_tone(index: int) -> str:
    """The tone of a `Span` for the seat at this place."""
    return f"seat{index % 4}"


def gauge(amount: float, limit: float, width: int = 8) -> str:
    """A small bar, as text."""
    filled = min(width, round(width * amount / limit)) if limit > 0 else width * (amount > 0)
    return "━" * max(filled, 0) + "┄" * (width - max(filled, 0))


class Note(NamedTuple):
    """A private step, in the form that `Turn.note` takes."""

    kind: str
    text: str
    data: Mapping[str, Any]


@dataclass(frozen=True)
class Worksheet:
    """Figures that a person may keep, as a model keeps its estimates."""

    schema: Record
    current: Move
    from_messages: Move | None = None  # filled in from what the others have claimed


@dataclass
class Aids(Generic[FactsT]):
    """Help for a person in a seat. It is built from that seat's view, so it cannot leak."""

    view: View[FactsT]
    notes: Sequence[Note] = field(default=())  # made since the view, and not yet stored

    def board(self, draft: Mapping[str, Any]) -> list[Panel]:
        """The game as this seat sees it. `draft` has the valid fields of a move in the making."""
        return []

    def actions(self, ask: Ask) -> Sequence[Action]:
        """The buttons under the form, the usual one first."""
        return ask.actions

    def caption(self, ask: Ask) -> str:
        """The request in a few words, for someone who has the board before them."""
        return ask.caption

    def heading(self, ask: Ask) -> str:
        caption, hint = self.caption(ask), ask.data.get("hint")
        return f"{caption} · {hint}" if caption and hint else caption or ask.prompt

    def hints(self) -> Mapping[str, str]:
        """A few words to show beside a field or an option. `FIELD.OPTION` is for one field.

        `FIELD.1`, `FIELD.2` and so on name the items of a list that has just so many.
        """
        return {}

    def standing(self, ask: Ask) -> Move:
        """The offer on the table, as fields of a move, for a person to start theirs from."""
        return {}

    def retell(self, event: Event) -> str | None:
        """One of the game's events, for a stranger. None leaves it to the board."""
        return event.text

    def briefing(self) -> Sequence[str]:
        """What the game told this seat as events, and a person should find in their brief."""
        return ()

    def for_models(self) -> Sequence[str]:
        """Passages of the brief that a stranger is spared. They may have `$blanks`."""
        return ()

    def statement(self) -> str:
        """For a family that lists no facts: a message that says what this seat holds."""
        return ""

    def unstated(self, ask: Ask) -> Move:
        """For a move exported as a model's reply: values for the fields that it leaves out."""
        return {}

    def worksheet(self) -> Worksheet | None:
        return None

    def work_out(self, figures: Move) -> list[Note]:
        """The worksheet's figures as a step to store, and what the tools make of them."""
        return []
