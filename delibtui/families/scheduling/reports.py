"""What a member can claim of its calendar, and what follows from those claims."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

from delibtui import kit
from delibtui.families.scheduling import clock
from delibtui.families.scheduling.clock import DAY_MINUTES, DAY_UNITS, UNIT_MINUTES
from delibtui.families.scheduling.game import MAX_DAYS, Calendar
from delibtui.families.scheduling.tally import PROPOSAL, ROUND

FREE_ONLY, FREE, BUSY = "free only", "free", "busy"
_WITH_NO_TIMES = {FREE_ONLY: "never free", FREE: "free (no times)", BUSY: "busy (no times)"}
FROM, TO = "from", "to"
_STARTS = clock.slots_within(clock.open_units(1))  # of the slots of a day, from its midnight
Stretches = Sequence[Mapping[str, str]]


class Time(kit.Choice):
    """The options are on the grid, as slots are. A calendar need not be, so any time is taken."""

    def sketch(self) -> str:
        return '"<HH:MM>"'

    def parse(self, value: Any) -> str:
        try:
            return clock.clock(clock.read_clock(str(value).strip()))
        except ValueError as error:
            raise kit.IllegalMove(str(error)) from None


_TIME = Time(tuple(map(clock.clock, range(8 * 60, DAY_MINUTES + 1, UNIT_MINUTES))), "time")
STRETCHES = kit.Several(kit.Record({FROM: _TIME, TO: _TIME}), DAY_UNITS, help="Like 09:20 10:00")


def key_of(day: int, sense: str) -> str:
    return f"D{day} {sense}"


KEYS = {
    key_of(day, sense): (day, sense)
    for day in range(1, MAX_DAYS + 1)
    for sense in (FREE_ONLY, FREE, BUSY)
}


def free_time(calendar: Calendar, day: int) -> Stretches:
    return _as_stretches(calendar.free_hours[day])


def _as_stretches(intervals: Iterable[str]) -> Stretches:
    return [dict(zip((FROM, TO), interval.split("-"), strict=True)) for interval in intervals]


def _units(key: str, stretches: Stretches) -> set[int]:
    """Those wholly inside free time, or touched by busy time."""
    day, sense = KEYS[key]
    midnight, units = (day - 1) * DAY_UNITS, set[int]()
    for stretch in stretches:
        start, end = clock.read_clock(stretch[FROM]), clock.read_clock(stretch[TO]) or DAY_MINUTES
        spare = UNIT_MINUTES - 1
        start, end = (start, end + spare) if sense == BUSY else (start + spare, end)
        units.update(range(midnight + start // UNIT_MINUTES, midnight + end // UNIT_MINUTES))
    return units


def slots_told(key: str, stretches: Stretches) -> dict[int, bool]:
    """Whether the speaker is free, for each slot that one claim settles."""
    (day, sense), units = KEYS[key], _units(key, stretches)
    midnight = (day - 1) * DAY_UNITS
    slots = [midnight + start for start in _STARTS]
    if sense == BUSY:
        return {slot: False for slot in slots if slot in units or slot + 1 in units}
    inside = {slot: slot in units and slot + 1 in units for slot in slots}
    return {slot: free for slot, free in inside.items() if free or sense == FREE_ONLY}


def _mistaken(calendar: Calendar, key: str, stretches: Stretches) -> set[int]:
    """Busy time is judged by whole slots: "not 09:00-09:20" does not say which half is taken."""
    told = slots_told(key, stretches)
    wrong = {slot for slot, free in told.items() if free != (slot in calendar.slots)}
    if KEYS[key][1] == BUSY:
        return wrong.intersection(clock.slots_within(_units(key, stretches)))
    return wrong


def _fact(calendar: Calendar, key: str) -> kit.Fact:
    (day, sense), mistaken = KEYS[key], partial(_mistaken, calendar, key)
    booked = (entry.hours for entry in calendar.entries if entry.day == day)
    truth = _as_stretches(booked) if sense == BUSY else free_time(calendar, day)

    def wording(stretches: Stretches) -> str:
        times = ", ".join(f"{stretch[FROM]}-{stretch[TO]}" for stretch in stretches)
        return f"{key} {times}" if times else f"D{day} {_WITH_NO_TIMES[sense]}"

    return kit.Fact(
        key,
        STRETCHES,
        truth,
        wording=wording,
        holds=lambda stretches: not mistaken(stretches),
        worth_telling=sense == FREE_ONLY,
        taken_back=lambda old, later, new: mistaken(old) <= slots_told(later, new).keys(),
    )


@lru_cache(maxsize=256)  # they are the same in every turn
def _facts(calendar: Calendar) -> Sequence[kit.Fact]:
    return tuple(_fact(calendar, key) for key, (day, _) in KEYS.items() if day <= calendar.days)


def _assess(
    setup: kit.Setup[Any, Any], events: Sequence[kit.Event], said: kit.Testimony
) -> kit.Assessment:
    """Only the round's own talk is sure to be in the record that a member is shown."""
    details, is_open = [], False
    talk: list[tuple[str, kit.Event]] = []
    for event in events:
        talk = [] if event.kind == ROUND else [*talk, *kit.talk_in([event])]
        if event.kind != PROPOSAL or not (proposer := event.seat):
            continue
        heard = said.heard_by(setup, proposer)
        for seat, message in talk:
            busy = [
                slot for slot in event.data["yes"] if slot not in setup.game.members[seat].slots
            ]
            if not busy or proposer not in message.audience:
                continue
            is_open |= seat in said.unread and said.may_tell(setup, proposer)
            told: dict[int, bool] = {}
            for claim in (claim for claim in heard if claim.event == message):
                told |= slots_told(claim.fact.key, claim.value)
            if ruled_out := [slot for slot in busy if told.get(slot) is False]:
                words = f"{seat} ruled out {clock.labels(ruled_out)} in turn {message.turn}"
                details.append((event.turn, proposer, words))
    return kit.Assessment(kit.findings_by_turn(kit.IGNORED, details), {}, [kit.IGNORED] * is_open)


FACTS = kit.Facts(
    of=lambda setup, seat, events: _facts(setup.game.members[seat]),
    help=(
        f'A value lists stretches of that day. "{FREE}" and "{BUSY}" give some of the times when '
        f'the speaker is so. "{FREE_ONLY}" gives all its free time, and says that the rest is busy.'
    ),
    deaf_bots=("voter", "silent", "random"),
    diagnoses={
        kit.IGNORED: (
            "A member proposed a slot for which another had truly said, earlier in that round, "
            "that it is busy."
        )
    },
    assess=_assess,
)
