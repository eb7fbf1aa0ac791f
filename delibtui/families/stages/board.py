"""Choices and points by round, for the viewer and for a person in a seat."""

from collections.abc import Mapping, Sequence
from typing import Any

import tomli_w

from delibtui import kit
from delibtui.families.stages.game import Game
from delibtui.families.stages.rules import CHOICE, NEWS, PAY, ROUND, VALUE
from delibtui.families.stages.state import Setup, given
from delibtui.families.stages.values import written

MAX_ROUNDS_SHOWN = 12
MAX_CELL_CHARS = 40


def panels(
    seats: Sequence[str], events: Sequence[kit.Event], every_round: bool = False
) -> list[kit.Panel]:
    """They hold only what is in these events."""
    rows: dict[tuple[int, str], dict[str | None, Any]] = {}
    totals: dict[str, dict[int, float]] = {}
    sums: dict[str, float] = {}
    for event in (e for e in events if e.origin == "game" and e.kind in (CHOICE, VALUE, PAY)):
        data, seat = event.data, event.data.get("of", event.seat)
        if event.kind == PAY:
            gains = rows.setdefault((data[ROUND], "points"), {})
            gains[seat] = gains.get(seat, 0) + data["gain"]
            sums[seat] = sums.get(seat, 0) + data["gain"]
            totals.setdefault(seat, {})[data[ROUND]] = sums[seat]
        for name, value in data.get("values", {}).items():
            mark = " (default)" * data.get("defaulted", False)
            rows.setdefault((data[ROUND], name), {})[seat] = written(value) + mark
    last = max((number for number, _ in rows), default=0)
    dropped = 0 if every_round else last - MAX_ROUNDS_SHOWN
    recent = {key: row for key, row in rows.items() if not 0 < key[0] <= dropped}
    by_seat = [
        [f"{number or 'setup'} {name}", *(_cell(row.get(seat, "")) for seat in seats)]
        for (number, name), row in recent.items()
        if None not in row
    ]
    if sums:
        by_seat.append(["total points", *(_cell(sums.get(seat, "")) for seat in seats)])
    drawn: list[kit.Panel] = [kit.Grid("Choices and points by round", ["round", *seats], by_seat)]
    table = {
        f"{number or 'setup'} {name}" if every_round else name: row[None]
        for (number, name), row in rows.items()
        if None in row
    }
    if table:
        drawn.append(kit.Lines("Values", [f"{name} = {value}" for name, value in table.items()]))
    if last > 1 and totals:
        series = [kit.Series(seat, list(points.items())) for seat, points in totals.items()]
        drawn.append(kit.Plot("Points so far", series, x_label="round"))
    return drawn


def _cell(value: Any) -> str:
    words = written(round(value, 2) if isinstance(value, float) else value)
    return words if len(words) <= MAX_CELL_CHARS else words[: MAX_CELL_CHARS - 1] + "…"


def draw_board(setup: Setup, events: Sequence[kit.Event]) -> list[kit.Panel]:
    return panels(given(setup)["seats"], events)


def truth(setup: Setup, events: Sequence[kit.Event]) -> list[kit.Panel]:
    """The settings as they were played, and every round's draws, choices and points."""
    names = given(setup)
    seats = names.pop("seats")
    played = kit.Lines("Played with", [f"{name} = {written(v)}" for name, v in names.items()])
    return [played, *(p for p in panels(seats, events, True) if not isinstance(p, kit.Plot))]


def turn_metrics(setup: Setup, events: Sequence[kit.Event]) -> list[kit.TurnMetrics]:
    """Each choice that is a number, where its seat made it."""
    return [
        kit.TurnMetrics(event.turn, str(event.seat), numbers)
        for event in events
        if event.kind == CHOICE and event.origin == "game" and not event.data["defaulted"]
        if (numbers := {n: v for n, v in event.data["values"].items() if type(v) in (int, float)})
    ]


def describe(game: Game) -> str:
    row = "".join(f"# {name} = {kit.quote(written(value))}\n" for name, value in game.row.items())
    row += "# The constants, rounds and seats below are the file's, before any --set.\n"
    return row + tomli_w.dumps(game.rules.model_dump(exclude_defaults=True), multiline_strings=True)


class Aids(kit.Aids[Mapping[str, Any]]):
    def board(self, draft: Mapping[str, Any]) -> list[kit.Panel]:
        return panels(self.view.brief.facts["seats"], self.view.events)

    def briefing(self) -> list[str]:
        told = (e for e in self.view.events if e.origin == "game" and e.kind == NEWS)
        return [event.text for event in told if not event.data[ROUND]]

    def retell(self, event: kit.Event) -> str:
        if event.kind != kit.OUTCOME:
            text = event.text
            for name in event.data.get("values", ()):
                text = text.replace(f"{name} = ", f"{name.replace('_', ' ')}: ")
            return text
        seen = (e.data for e in self.view.events if e.origin == "game" and e.kind == PAY)
        gains = [pay["gain"] for pay in seen if pay["of"] == self.view.seat]
        if not gains:
            return event.text
        return f"{event.text}\nThe points that you were shown come to {_cell(sum(gains))}."
