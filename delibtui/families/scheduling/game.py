"""A scenario: each member's calendar, and the slots that they all have free."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

from pydantic import Field, model_validator

from delibtui.families.scheduling import clock
from delibtui.families.scheduling.clock import CLOCK, DASH, DAY_UNITS, UNIT_MINUTES
from delibtui.kit import Name, Strict

SEATS = tuple(f"member_{number}" for number in range(1, 6))
MAX_DAYS = 9
ENTRY = re.compile(rf"[Dd](\d{{1,2}})\s+({CLOCK}){DASH}({CLOCK})(?:\s+(.*))?")


class Entry(NamedTuple):
    """Busy from `start` up to, but not including, `end`, in minutes from that day's midnight."""

    day: int
    start: int
    end: int
    what: str

    def __str__(self) -> str:
        return f"D{self.day} {self.hours} {self.what}".strip()

    @property
    def hours(self) -> str:
        return f"{clock.clock(self.start)}-{clock.clock(self.end)}"

    @property
    def units(self) -> range:
        """Every unit that it touches, even in part."""
        midnight = (self.day - 1) * DAY_UNITS
        return range(midnight + self.start // UNIT_MINUTES, midnight - -self.end // UNIT_MINUTES)


@dataclass(frozen=True)
class Calendar:
    days: int
    entries: tuple[Entry, ...]

    @cached_property
    def free_units(self) -> frozenset[int]:
        return clock.open_units(self.days).difference(*(entry.units for entry in self.entries))

    @cached_property
    def slots(self) -> frozenset[int]:
        return frozenset(clock.slots_within(self.free_units))

    @cached_property
    def free_hours(self) -> dict[int, list[str]]:
        return {day: clock.intervals(self.slots, day) for day in range(1, self.days + 1)}

    def activity_lines(self) -> list[str]:
        listed = {
            day: "; ".join(f"{e.hours} {e.what}".strip() for e in self.entries if e.day == day)
            for day in range(1, self.days + 1)
        }
        return [f"D{day}: {text or 'nothing booked'}" for day, text in listed.items()]

    def free_lines(self) -> list[str]:
        return [
            f"D{day}: {', '.join(self.free_hours[day]) or 'no free time'}"
            for day in range(1, self.days + 1)
        ]


def common_slots(calendars: Iterable[Calendar]) -> list[int]:
    return clock.slots_within(frozenset.intersection(*(c.free_units for c in calendars)))


def read_entry(line: str, days: int) -> Entry:
    if not (found := ENTRY.fullmatch(line)):
        raise ValueError("write it like 'D2 09:00-10:30 Dentist'")
    day, start, end, what = found.groups("")
    entry = Entry(int(day), clock.read_clock(start), clock.read_clock(end), what)
    if not 1 <= entry.day <= days:
        raise ValueError(f"its day is not from 1 to {days}")
    if entry.end <= entry.start:
        raise ValueError("it runs backwards. End it after it starts, and by 24:00")
    return entry


def read_calendar(seat: str, lines: Sequence[str], days: int) -> Calendar:
    entries = []
    for line in lines:
        try:
            entries.append(read_entry(line, days))
        except ValueError as error:
            raise ValueError(f"{seat}'s entry {line!r}: {error}") from None
    entries.sort()
    for first, second in pairwise(entries):
        if first.day == second.day and second.start < first.end:
            raise ValueError(f"{seat}'s entries {str(first)!r} and {str(second)!r} overlap")
    return Calendar(days, tuple(entries))


class SchedulingGame(Strict):
    source: str = ""
    days: int = Field(5, ge=1, le=MAX_DAYS)
    solutions: list[str]
    calendars: dict[str, list[Name]]

    @cached_property
    def members(self) -> dict[str, Calendar]:
        return {seat: read_calendar(seat, self.calendars[seat], self.days) for seat in SEATS}

    @cached_property
    def common(self) -> list[int]:
        return common_slots(self.members.values())

    @property
    def single_calendar_chance(self) -> float:
        """How often the best-placed member would be right to pick any of its own free slots."""
        return len(self.common) / min(len(member.slots) for member in self.members.values())

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if set(self.calendars) != set(SEATS):
            given = ", ".join(self.calendars) or "nobody"
            raise ValueError(f"calendars must be those of member_1 to member_5, not of {given}")
        common = set(self.common)
        listed = {clock.read_slot(text, self.days) for text in self.solutions}
        for slot in sorted(listed - common):
            busy = ", ".join(s for s, member in self.members.items() if slot not in member.slots)
            raise ValueError(f"the listed solution {clock.label(slot)} is not free for {busy}")
        if not common:
            raise ValueError("no slot is free for everyone, so it cannot be solved")
        if missing := sorted(common - listed):
            raise ValueError(f"solutions leaves out {clock.labels(missing[:5])}, free for everyone")
        return self
