"""The calendars and the candidate slots, in full and as one member sees them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from delibtui.families.scheduling import moves
from delibtui.families.scheduling.bots import roomiest
from delibtui.families.scheduling.brief import Knowledge
from delibtui.families.scheduling.clock import PARTS, Block, label, labels
from delibtui.families.scheduling.game import SEATS, Calendar, SchedulingGame
from delibtui.families.scheduling.memory import MAX_CANDIDATES
from delibtui.families.scheduling.moves import DISCUSS, PROPOSE, TALK
from delibtui.families.scheduling.settings import SchedulingSettings
from delibtui.families.scheduling.tally import ROUND, Tally
from delibtui.kit import BOARD, NOTICE, Aids, Ask, Cell, Event, Grid, Lines, Panel, Span, seat_tone

CELL_UNITS = 3  # half an hour, so that a day fits in 36 columns
HOURS = "08  10   14  16   20  22"
SHADES = Span("█ busy ▒ partly · free", "muted")


def full_board(
    game: SchedulingGame, settings: SchedulingSettings, events: Sequence[Event]
) -> list[Panel]:
    tally = Tally.of(settings, events)
    panels: list[Panel] = [Lines("Free for everyone", [Span(labels(game.common), "good")])]
    if shown := tally.best_backed(MAX_CANDIDATES):
        rows = [_candidate_row(game, tally, slot) for slot in shown]
        panels.append(Grid("Candidates, by member", ["", *"12345", "free"], rows))
        panels.append(Lines("", [Span("y yes  n no  ! against calendar", "muted")]))
    if tally.rejected:
        lines: list[Cell] = [f"{len(tally.rejected)} slots"]
        if lost := [slot for slot in game.common if slot in tally.rejected]:
            lines.append(Span(f"✗ though free for all: {labels(lost)}", "bad"))
        panels.append(Lines("Rejected", lines))
    picture: list[Cell | list[Cell]] = [SHADES, Span("* solution ? candidate", "muted")]
    for day in range(1, game.days + 1):
        picture.append([Span(f"D{day}   ", "strong"), Span(HOURS, "muted")])
        for index, member in enumerate(game.members.values()):
            picture.append([Span(f" m{index + 1}  ", seat_tone(index)), _shaded(member, day)])
        if marks := _strip(day, lambda units: _mark(units, game.common, shown)).rstrip():
            picture.append(Span(f"     {marks}", "good"))
    return [*panels, Lines("Calendars", picture, wrap=False)]


def _candidate_row(game: SchedulingGame, tally: Tally, slot: int) -> list[Cell]:
    cells: list[Cell] = []
    for seat, member in game.members.items():
        if (vote := tally.votes[slot].get(seat)) is None:
            cells.append(Span("·", "muted"))
        else:
            wrong = vote != (slot in member.slots)
            cells.append(Span("ny"[vote] + "!" * wrong, "bad" if wrong else ""))
    free = sum(slot in member.slots for member in game.members.values())
    return [label(slot), *cells, Span(f"{free}/{len(SEATS)}", "good" * (slot in game.common))]


def _strip(day: int, draw: Callable[[range], str]) -> str:
    blocks = (Block(day, part).units for part in range(len(PARTS)))
    return " ".join(
        "".join(draw(units[at : at + CELL_UNITS]) for at in range(0, len(units), CELL_UNITS))
        for units in blocks
    )


def _shaded(calendar: Calendar, day: int) -> str:
    return _strip(day, lambda units: "█▒▒·"[len(calendar.free_units.intersection(units))])


def _mark(units: range, solutions: Iterable[int], candidates: Iterable[int]) -> str:
    if any(slot in units for slot in solutions):
        return "*"
    return "?" if any(slot in units for slot in candidates) else " "


class SchedulingAids(Aids[Knowledge]):
    @property
    def calendar(self) -> Calendar:
        return self.view.brief.facts.calendar

    def caption(self, ask: Ask) -> str:
        data = ask.data
        if data["phase"] == moves.VOTE:
            task = f"vote on each of {len(data['ballot'])} slots"
        elif data["phase"] != moves.COLLECT:
            task = "propose and vote" if data["phase"] == TALK else "name your 3 roomiest blocks"
        elif data["failed_votes"]:
            task = "propose 2 to 4 new slots"
        else:
            task = "propose 2 in {}, 1 in {}".format(*(Block(*block) for block in data["chosen"]))
        return f"Round {data['round']}/{self.view.brief.facts.settings.rounds}: {task}"

    def hints(self) -> Mapping[str, str]:
        hints = {
            moves.BLOCKS: "The parts of the week in which you have the most free time",
            PROPOSE: "The day and the start of each slot that you propose",
            moves.VOTES: "Say whether each slot suits you",
        }
        now = self.view.last(ROUND)
        for line, slot in enumerate(now.data.get("ballot", ()) if now else (), 1):
            hints[f"{moves.VOTES}.{line}"] = self._judged(slot).text
        return hints

    def retell(self, event: Event) -> str:
        return f"Round {event.text}" if event.kind == ROUND else event.text

    def board(self, draft: Mapping[str, Any]) -> list[Panel]:
        calendar, now = self.calendar, self.view.last(ROUND)
        phase = now.data["phase"] if now else None
        panels: list[Panel] = []
        if drafted := moves.slots_in(draft.get(PROPOSE, ())):
            panels.append(Lines("Your draft", [self._judged(slot) for slot in drafted]))
        if phase == DISCUSS:
            panels.append(Lines("Your roomiest blocks", list(map(str, roomiest(calendar)))))
        elif phase == moves.VOTE and (notice := self.view.last(NOTICE)):
            panels.append(self._ballot(notice.data["ballot"], draft.get(moves.VOTES, ())))
        elif phase == TALK and (slots := self._candidates()):
            panels.append(Lines("Candidates", [self._judged(slot) for slot in slots]))
        days = range(1, calendar.days + 1)
        picture: list[Cell] = [f"D{day} {_shaded(calendar, day)}" for day in days]
        return [
            *panels,
            Lines("You are free", calendar.free_lines()),
            Lines("Your calendar", [Span(f"   {HOURS}", "muted"), *picture, SHADES], wrap=False),
        ]

    def _judged(self, slot: int) -> Span:
        if slot in self.calendar.slots:
            return Span(f"✓ {label(slot)} free", "good")
        return Span(f"✗ {label(slot)} busy", "bad")

    def _ballot(self, ballot: Sequence[int], marks: Sequence[int]) -> Panel:
        truthful = " ".join(str(int(slot in self.calendar.slots)) for slot in ballot)
        lines: list[Cell | list[Cell]] = [f"By your calendar: {truthful}"]
        for index, slot in enumerate(ballot):
            typed = f" → {marks[index]}" if index < len(marks) else ""
            lines.append([f"{index + 1:2} ", self._judged(slot), typed])
        return Lines("Ballot", lines)

    def _candidates(self) -> list[int]:
        seen = Tally.of(self.view.brief.facts.settings, self.view.events)
        board = self.view.last(BOARD)
        listed = board.data.get("candidates", ()) if board else ()
        return sorted({*listed, *seen.live} - seen.rejected.keys())
