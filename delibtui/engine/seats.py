"""Seats, and settings that differ from one to the next."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self, TypeVar

from delibtui.engine.model import fold
from delibtui.errors import unknown

EVERY_SEAT = "all"
MODERATOR = "moderator"
ValueT = TypeVar("ValueT")


class Seat(str):
    """It equals its id, so it serves wherever an id does. `role` is its name in the story."""

    role: str
    settings: Mapping[str, Any]  # those in which it differs from the rest of the table

    def __new__(cls, id: str, role: str = "", settings: Mapping[str, Any] | None = None) -> Self:
        seat = super().__new__(cls, id)
        seat.role, seat.settings = role or getattr(id, "role", ""), settings or {}
        return seat

    @property
    def id(self) -> str:
        return str(self)


def seats_called(name: str, seats: Sequence[str]) -> list[str]:
    """The seat with this id, or else those with this role's name, in any case and spacing."""
    if name in seats:
        return [name]
    return [str(s) for s in seats if fold(name) in (fold(s), fold(Seat(s).role)) and name.strip()]


def find_seat(name: str, seats: Sequence[str]) -> str:
    if len(found := seats_called(name, seats)) != 1:
        raise unknown("seat", name, seat_names(seats))
    return found[0]


def seat_names(seats: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*map(str, seats), *filter(None, (Seat(s).role for s in seats))]))


def for_seat(values: Mapping[str, ValueT], seat: str, default: ValueT) -> ValueT:
    """From a setting that is given as `KEY.SEAT=VALUE` for one seat, or as `KEY=VALUE` for all."""
    return values.get(seat, values.get(EVERY_SEAT, default))


def require_seats(setting: str, named: Iterable[str | None], seats: Sequence[str]) -> None:
    """Raise InputError if a setting names an unknown seat."""
    for name in named:
        if name not in (None, EVERY_SEAT, *seats):
            raise unknown(f"seat in {setting}:", str(name), [EVERY_SEAT, *seats])
