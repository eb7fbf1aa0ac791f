"""From what a person has entered to a move, for any front end."""

from collections.abc import Mapping, Sequence
from typing import Any

from delibtui.engine.events import MOVE, Move, View
from delibtui.engine.schema import Choice, Field, Flag, Number, Record, Several, Table
from delibtui.engine.script import Action, Ask
from delibtui.kit.ballots import APPROVE, RANKING
from delibtui.players.ticks import WORDS_BESIDE

ORDERED = (RANKING, APPROVE)  # the lists of options whose order counts


def blank(kind: Field) -> Any:
    """A legal value that says as little as possible."""
    match kind:
        case _ if kind.default is not None:
            return kind.default
        case Flag():
            return False
        case Number():
            return kind.low
        case Choice():
            return kind.options[0]
        case Several():
            return []
        case Table():
            return {key: blank(kind.cell) for key in kind.keys.options}
        case Record():
            return {name: blank(member) for name, member in kind.fields.items()}
    return ""


def open_fields(ask: Ask, actions: Sequence[Action]) -> Record:
    """The fields that a person fills in: those that some action leaves to them."""
    return ask.schema.only(
        [name for name in ask.schema.fields if any(name in needs(ask, a) for a in actions)]
    )


def needs(ask: Ask, action: Action) -> list[str]:
    return [name for name in ask.schema.fields if name not in (*action.sets, *_ignored(action))]


def _ignored(action: Action) -> list[str]:
    """Claims are part of a message."""
    return [*action.ignores, *(c for c, words in WORDS_BESIDE.items() if words in action.ignores)]


def make_move(ask: Ask, action: Action, entered: Mapping[str, Any]) -> Move:
    """Raises IllegalMove, with the reason to show."""
    fields = ask.schema.fields
    ignored = {name: blank(fields[name]) for name in _ignored(action) if name in fields}
    return ask.parse({**entered, **ignored, **action.sets})


def hints_within(field: str, hints: Mapping[str, str]) -> Mapping[str, str]:
    """Those given as `FIELD.OPTION` go by the option's name inside that field."""
    start = f"{field}."
    return {**hints, **{k.removeprefix(start): v for k, v in hints.items() if k.startswith(start)}}


def last_terms(view: View[Any], schema: Record) -> Move:
    """The terms that this seat last gave, to be amended.

    Words are said once, and a vote or a lone figure is chosen afresh, so no default sways it.
    """
    terms: Move = {}
    for event in (e for e in view.events if e.kind == MOVE and e.seat == view.seat):
        for name, kind in schema.fields.items():
            if is_terms(name, kind) and event.data.get(name):
                terms[name] = event.data[name]
    return terms


def is_terms(name: str, kind: Field) -> bool:
    if isinstance(kind, Several):
        return isinstance(kind.item, Choice) and name not in ORDERED
    return isinstance(kind, Record) or (isinstance(kind, Table) and isinstance(kind.cell, Choice))
