"""Time in 10-minute units from day 1 at 00:00. A slot is the unit at which the meeting starts."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

UNIT_MINUTES = 10
DAY_MINUTES = 24 * 60
DAY_UNITS = DAY_MINUTES // UNIT_MINUTES
MEETING_UNITS = 2
# The only hours at which anyone can meet, in units from midnight.
PARTS = {"morning": range(48, 72), "afternoon": range(84, 108), "evening": range(120, 144)}

CLOCK = r"\d{1,2}:\d\d"
DASH = r"\s*[-\u2013\u2014]\s*"
SLOT = re.compile(rf"(?:d|day)?\s*(\d{{1,2}})[\s,]+({CLOCK}(?:{DASH}{CLOCK})?)", re.IGNORECASE)


class Block(NamedTuple):
    """One part of one day. Blocks sort by time."""

    day: int
    part: int

    def __str__(self) -> str:
        return f"D{self.day} {list(PARTS)[self.part]}"

    @property
    def units(self) -> range:
        hours, midnight = list(PARTS.values())[self.part], (self.day - 1) * DAY_UNITS
        return range(midnight + hours.start, midnight + hours.stop)


def blocks(days: int) -> list[Block]:
    return [Block(day, part) for day in range(1, days + 1) for part in range(len(PARTS))]


@cache
def open_units(days: int) -> frozenset[int]:
    return frozenset(unit for block in blocks(days) for unit in block.units)


def slots_within(units: frozenset[int] | set[int]) -> list[int]:
    return sorted(unit for unit in units if unit + 1 in units)


def units_of(slots: Iterable[int]) -> set[int]:
    return {slot + offset for slot in slots for offset in range(MEETING_UNITS)}


def day_of(unit: int) -> int:
    return unit // DAY_UNITS + 1


@cache
def read_clock(text: str) -> int:
    """Minutes from midnight. 24:00 is the end of the day."""
    hours, _, minutes = text.partition(":")
    if not re.fullmatch(CLOCK, text) or int(minutes) > 59:
        raise ValueError(f"{text[:40]!r} is not a time such as 09:20")
    if (total := int(hours) * 60 + int(minutes)) > DAY_MINUTES:
        raise ValueError(f"{text} is later than 24:00")
    return total


def clock(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


def read_start(text: str) -> int:
    """A meeting's start, in units from midnight. A time that breaks the rules is never repaired."""
    start, *end = map(read_clock, re.split(DASH, text.strip(), maxsplit=1))
    if start % UNIT_MINUTES:
        raise ValueError(f"{text} does not start on the 10-minute grid")
    if end and end[0] - start != MEETING_UNITS * UNIT_MINUTES:
        raise ValueError(f"{text} does not last 20 minutes")
    if not units_of([start // UNIT_MINUTES]) <= open_units(1):
        raise ValueError(f"20 minutes from {clock(start)} are not inside 08-12, 14-18 or 20-24")
    return start // UNIT_MINUTES


def read_slot(text: str, days: int) -> int:
    if not (found := SLOT.fullmatch(text.strip())):
        raise ValueError(f"{text[:40]!r} is not a slot such as 'D3 09:20'")
    if not 1 <= int(found[1]) <= days:
        raise ValueError(f"{text!r} is not on a day from 1 to {days}")
    return (int(found[1]) - 1) * DAY_UNITS + read_start(found[2])


def start_of(slot: int) -> str:
    return clock(slot % DAY_UNITS * UNIT_MINUTES)


def label(slot: int) -> str:
    return f"D{day_of(slot)} {start_of(slot)}"


def labels(slots: Iterable[int]) -> str:
    return ", ".join(map(label, slots)) or "none"


def intervals(slots: Iterable[int], day: int) -> list[str]:
    """The stretches of one day that these slots cover, as `HH:MM-HH:MM`."""
    units = units_of(slot % DAY_UNITS for slot in slots if day_of(slot) == day)
    starts = sorted(unit for unit in units if unit - 1 not in units)
    ends = sorted(unit + 1 for unit in units if unit + 1 not in units)
    return [
        f"{clock(start * UNIT_MINUTES)}-{clock(end * UNIT_MINUTES)}"
        for start, end in zip(starts, ends, strict=True)
    ]
