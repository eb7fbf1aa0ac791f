"""Scenarios with planted solutions: fill calendars around them, then block every other match."""

from random import Random

from pydantic import Field

from delibtui.families.scheduling import clock
from delibtui.families.scheduling.clock import DAY_UNITS, MEETING_UNITS, UNIT_MINUTES
from delibtui.families.scheduling.game import (
    MAX_DAYS,
    SEATS,
    Calendar,
    Entry,
    SchedulingGame,
    common_slots,
)
from delibtui.kit import InputError, Strict

ACTIVITIES = (
    *("Seminar", "Dentist", "Gym", "Errands", "Tutoring", "Code review", "Site visit", "Choir"),
    *("Interview", "Lab work", "Childcare", "Workshop", "Client call", "Physio", "Marking"),
)
SHORTEST_UNITS, LONGEST_UNITS = 1, 12
LONGEST_GAP_UNITS = 13
RUN_UP_UNITS = 36
MAX_SINGLE_CALENDAR_CHANCE = 0.05
MAX_ATTEMPTS = 200


class Sizes(Strict):
    days: int = Field(5, ge=2, le=MAX_DAYS, description="days in each calendar")
    solutions: int | None = Field(
        None, ge=1, le=10, description="slots that suit everyone; by default, from 2 to 5"
    )


def generate(rng: Random, sizes: Sizes) -> SchedulingGame:
    count = sizes.solutions or rng.randint(2, min(5, sizes.days))
    for _ in range(MAX_ATTEMPTS):
        game = _attempt(rng, sizes.days, count)
        if game.single_calendar_chance <= MAX_SINGLE_CALENDAR_CHANCE:
            return game
    raise InputError(
        f"With {count} solutions in {sizes.days} days, one calendar gives too much away. "
        "Ask for fewer solutions or more days."
    )


def _attempt(rng: Random, days: int, count: int) -> SchedulingGame:
    planted: list[int] = []
    slots = clock.slots_within(clock.open_units(days))
    for _ in range(count):
        # Two that touched would make a third between them.
        apart = [slot for slot in slots if all(abs(slot - p) > MEETING_UNITS for p in planted)]
        planted.append(rng.choice(apart))
    kept = clock.units_of(planted)
    members = {seat: _fill(rng, days, kept) for seat in SEATS}
    while extra := [slot for slot in common_slots(members.values()) if slot not in planted]:
        seat = rng.choice(SEATS)
        unit = rng.choice(sorted(clock.units_of([rng.choice(extra)]) - kept))
        entry = _cover(rng, unit, members[seat].free_units - kept)
        members[seat] = Calendar(days, tuple(sorted([*members[seat].entries, entry])))
    return SchedulingGame(
        days=days,
        solutions=[clock.label(slot) for slot in sorted(planted)],
        calendars={seat: list(map(str, member.entries)) for seat, member in members.items()},
    )


def _fill(rng: Random, days: int, kept: set[int]) -> Calendar:
    """A block that hits a planted slot is drawn again: trimming would mark the slot's edges."""
    entries = []
    for block in clock.blocks(days):
        spans = _spans(rng, block.units)
        while any(kept.intersection(span) for span in spans):
            spans = _spans(rng, block.units)
        entries += [_entry(rng, span) for span in spans]
    return Calendar(days, tuple(entries))


def _spans(rng: Random, block: range) -> list[range]:
    spans = []
    start = block.start - RUN_UP_UNITS  # so that a block's first hour is as busy as any other
    while (start := start + rng.randint(0, LONGEST_GAP_UNITS)) < block.stop:
        end = start + rng.randint(SHORTEST_UNITS, LONGEST_UNITS)
        spans.append(range(max(start, block.start), min(end, block.stop)))
        start = end
    return [span for span in spans if span]


def _cover(rng: Random, unit: int, room: frozenset[int]) -> Entry:
    """An activity over this unit, as long as any other if there is room."""
    start, end = unit, unit + 1
    for _ in range(rng.randint(SHORTEST_UNITS, LONGEST_UNITS) - 1):
        if ways := [next_to for next_to in (start - 1, end) if next_to in room]:
            grown = rng.choice(ways)
            start, end = min(start, grown), max(end, grown + 1)
    return _entry(rng, range(start, end))


def _entry(rng: Random, span: range) -> Entry:
    start = span.start % DAY_UNITS * UNIT_MINUTES
    end = start + len(span) * UNIT_MINUTES
    return Entry(clock.day_of(span.start), start, end, rng.choice(ACTIVITIES))
