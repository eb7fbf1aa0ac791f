"""Stacked alternating offers.

Seats act in order. An offer replaces the standing one, and is agreed once every seat backs it.
A forfeited turn leaves the table as it was: it neither accepts, rejects nor ends.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from delibtui.engine.channel import Channel
from delibtui.engine.dice import Dice
from delibtui.engine.events import Event, Move
from delibtui.engine.model import edited
from delibtui.engine.prompts import Prompts
from delibtui.engine.script import (
    ACCEPT_KEY,
    TURN_SECONDS,
    Action,
    Ask,
    Outcome,
    Passage,
    Script,
    Tell,
)
from delibtui.families.bargaining.game import Deal, Issue
from delibtui.families.bargaining.knowledge import Knowledge
from delibtui.families.bargaining.moves import (
    ACCEPT,
    ACTION,
    DATA,
    END,
    OFFER,
    attached,
    check_talk,
    deal_of,
    move_schema,
)
from delibtui.families.bargaining.settings import MAX_STEPS, BargainingSettings
from delibtui.families.bargaining.wording import describe_deal, figure

PASS = "pass"
BUTTONS = {
    OFFER: Action("Offer", "ctrl+s", {ACTION: OFFER}),
    ACCEPT: Action("Accept", ACCEPT_KEY, {ACTION: ACCEPT}, ignores=(OFFER,)),
    END: Action("End", "ctrl+n", {ACTION: END}, ignores=(OFFER,)),
}


class Offer(NamedTuple):
    turn: int
    seat: str
    deal: Deal


def offers_in(events: Sequence[Event]) -> list[Offer]:
    return [
        Offer(event.turn, event.seat, event.data["outcome"])
        for event in events
        if event.kind == OFFER and event.origin == "game" and event.seat
    ]


def backers_in(events: Sequence[Event]) -> list[str]:
    """The seats that back the standing offer, its author first."""
    last = next((event for event in reversed(events) if event.kind in (OFFER, ACCEPT)), None)
    return list(last.data["backers"]) if last else []


@dataclass
class AlternatingOffers:
    issues: Sequence[Issue]
    settings: BargainingSettings
    known: Mapping[str, Knowledge]  # by seat, in speaking order
    prompts: Prompts
    dice: Dice

    def __post_init__(self) -> None:
        self.seats = tuple(self.known)
        talk = self.settings if self.settings.talks else edited(self.settings, routing="none")
        self.channel = Channel(self.seats, talk, self.prompts, self.dice, self.settings.max_chars)
        self.last_step = (self.settings.steps or MAX_STEPS) - 1
        self.step = 0
        self.elapsed_s = 0.0
        self.standing: Deal | None = None
        self.backers: list[str] = []
        self.offered: list[tuple[str, str]] = []  # each offer's author and wording
        self.schemas = {
            actions: move_schema(self.issues, self.settings, *actions)
            for actions in ((OFFER, END), (OFFER, ACCEPT, END))
        }

    def play(self) -> Script:
        for step in range(self.last_step + 1):
            self.step = step
            for turn, seat in enumerate(self.seats, step * len(self.seats) + 1):
                ask = yield from self.channel.open(seat, turn, self._ask(seat))
                move = (yield {seat: ask})[seat]
                if self.settings.time_limit:
                    self.elapsed_s += (yield TURN_SECONDS) or 0
                    if self.elapsed_s > self.settings.time_limit:
                        return self._outcome("timed_out", f"Time ran out before {seat} moved")
                if move is None:
                    yield Tell(self.seats, PASS, seat=seat)
                    continue
                yield from self._act(seat, move)
                if move[ACTION] == END:
                    return self._outcome("ended", f"{seat} ended the talks with no agreement")
                if self.standing and len(self.backers) == len(self.seats):
                    text = f"Agreed: {describe_deal(self.issues, self.standing)}"
                    return self._outcome("agreement", text, self.standing)
        return self._outcome("timed_out", "The deadline passed with no agreement")

    def _act(self, seat: str, move: Move) -> Passage:
        action, text = move[ACTION], ""
        if action == OFFER:
            self.standing, self.backers = deal_of(self.issues, move[OFFER]), [seat]
            text = describe_deal(self.issues, self.standing)
            self.offered.append((seat, text))
        elif action == ACCEPT and seat not in self.backers:
            # After a forfeit the turn can come back to a backer, who must not count twice.
            self.backers.append(seat)
        table = {} if action == END else {"outcome": self.standing, "backers": list(self.backers)}
        yield Tell(self.seats, action, text, {"step": self.step, **table}, seat)
        yield from self.channel.deliver(seat, move)
        if data := attached(move):
            yield from self.channel.relay(seat, move, DATA, json.dumps(data, ensure_ascii=False))

    def _ask(self, seat: str) -> Ask:
        settings, values = self.settings, self._placeholders(seat)
        fill = partial(self.known[seat].fill, **values)
        clock, caption = [], []
        if settings.steps:
            clock.append(fill("clock_steps"))
            caption.append(f"Step {self.step + 1} of {settings.steps}")
        if settings.time_limit:
            clock.append(fill("clock_seconds"))
            caption.append(f"{values['seconds_left']} s left")
        if self.step == self.last_step:
            clock.append(fill("last_turn" if seat == self.seats[-1] else "last_step"))
            caption.append("your last turn")
        table = fill("standing" if self.standing else "nothing_standing")
        actions = (OFFER, ACCEPT, END) if self.standing else (OFFER, END)
        return Ask(
            self.schemas[actions],
            fill("turn", clock=" ".join(clock), table=table),
            {
                "step": self.step,
                "last_step": self.step == self.last_step,
                "relative_time": settings.relative_time(self.step, self.elapsed_s),
                "standing": self.standing,
                "backers": list(self.backers),
            },
            actions=tuple(BUTTONS[action] for action in actions),
            caption=" · ".join(caption),
            check_speech=partial(check_talk, max_chars=settings.max_chars),
        )

    def _placeholders(self, seat: str) -> dict[str, object]:
        settings, standing = self.settings, self.standing
        mine = [text for author, text in self.offered if author == seat] or ["none"]
        theirs = [text for author, text in self.offered if author != seat] or ["none"]
        seconds_left = f"{settings.time_limit - self.elapsed_s:.0f}"
        return {
            "step": self.step + 1,
            "steps_left": settings.steps - self.step - 1 if settings.steps else "unlimited",
            "seconds_left": seconds_left if settings.time_limit else "unlimited",
            "relative_time": f"{settings.relative_time(self.step, self.elapsed_s):.2f}",
            "standing_offer": self.offered[-1][1] if standing else "none",
            "standing_by": self.backers[0] if standing else "nobody",
            "standing_utility": figure(self.known[seat].utility(standing)) if standing else "none",
            "backers": ", ".join(self.backers) or "nobody",
            "my_first_offer": mine[0],
            "my_last_offer": mine[-1],
            "partner_first_offer": theirs[0],
            "partner_last_offer": theirs[-1],
            "partner_offers": "\n".join(theirs),
            "history": "\n".join(map(": ".join, self.offered)) or "none",
        }

    def _outcome(self, ending: str, text: str, deal: Deal | None = None) -> Outcome:
        """Every seat sees it, so it holds no utilities."""
        return Outcome(text, {"ending": ending, "decision": deal, "steps": self.step + 1})
