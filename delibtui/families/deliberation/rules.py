"""The script of a deliberation, after Wang et al. (arXiv 2607.06157).

Seats speak in order. A turn either accepts the standing proposal or puts a new one on the table,
and may carry a message. With no leader the game ends once every seat backs one proposal, and is
lost if the rounds run out. With a leader it ends when the leader accepts; at the round limit the
last proposal backed by the leader stands, or else that of the seat before, and so on.
"""

from dataclasses import dataclass
from typing import Any

from delibtui.engine.channel import Channel
from delibtui.engine.dice import Dice
from delibtui.engine.events import Move
from delibtui.engine.prompts import Prompts, quote
from delibtui.engine.schema import Field, Flag, Record, Text
from delibtui.engine.script import ACCEPT_KEY, Action, Ask, Outcome, Passage, Script, Tell
from delibtui.engine.speech import EXPLANATION
from delibtui.families.deliberation.packing import Plan
from delibtui.families.deliberation.settings import CENTRAL_SEAT, DeliberationSettings
from delibtui.families.deliberation.world import Catalog

PROPOSAL = "proposal"
ACCEPT = "accept"
PROPOSE = Action("Propose", "ctrl+s")
ANSWERS = (
    Action("Reject, propose mine", "ctrl+s", {ACCEPT: False}),
    Action("Accept", ACCEPT_KEY, {ACCEPT: True}, ignores=(PROPOSAL, EXPLANATION)),
)


def describe_plan(plan: Plan) -> str:
    return "; ".join(map(str, plan)) or "nothing"


@dataclass
class Deliberation:
    catalog: Catalog
    settings: DeliberationSettings
    prompts: Prompts
    decision_field: Field
    leader: str | None
    dice: Dice

    def __post_init__(self) -> None:
        self.seats = self.catalog.seats
        self.standing: Plan = ()
        self.backers: list[str] = []  # of the standing proposal, its author first
        self.last_backed: dict[str, Plan] = {}
        limit = self.settings.max_chars
        self.channel = Channel(self.seats, self.settings, self.prompts, self.dice, limit)
        self.planning = Record({PROPOSAL: self.decision_field})
        if self.settings.routing != "none":
            why = Text(limit, default="", help="Why this proposal; it goes with your message")
            self.planning |= Record({EXPLANATION: why})
        accept = Flag(help="Accept the standing proposal, in place of making your own")
        self.answering = Record({ACCEPT: accept}) | self.planning

    def play(self) -> Script:
        if self.settings.mode == "central":
            return (yield from self._plan_alone())
        for round_number in range(1, self.settings.rounds + 1):
            for turn, seat in enumerate(self.seats, (round_number - 1) * len(self.seats) + 1):
                ask = yield from self.channel.open(seat, turn, self._ask(seat, round_number))
                moves = yield {seat: ask}
                move = moves[seat]
                if move is None:
                    yield Tell(self.seats, "pass", seat=seat)
                    continue
                if move.get(ACCEPT):
                    ends = self._accepting_ends(seat)
                    yield from self._accept(seat)
                    if ends:
                        return self._outcome("agreed", "Agreed", self.standing)
                else:
                    yield from self._propose(seat, move)
                yield from self.channel.deliver(seat, move)
        if self.leader:
            for seat in reversed(self.seats):
                if seat in self.last_backed:
                    reason = f"Out of rounds, so {seat}'s last proposal stands"
                    return self._outcome("round_limit", reason, self.last_backed[seat])
        return Outcome("Out of rounds with no agreement", _result("no_agreement", None))

    def _plan_alone(self) -> Script:
        moves = yield {CENTRAL_SEAT: Ask(self.planning, self.prompts.fill("turn_central"))}
        if (move := moves[CENTRAL_SEAT]) is None:
            return Outcome("No plan was made", _result("no_agreement", None))
        plan = self.catalog.plan(move[PROPOSAL])
        yield self._told((CENTRAL_SEAT,), PROPOSAL, CENTRAL_SEAT, plan)
        return self._outcome("planned", "Planned", plan)

    def _can_accept(self, seat: str) -> bool:
        return bool(self.standing) and self.backers[-1] != seat

    def _accepting_ends(self, seat: str) -> bool:
        return seat == self.leader if self.leader else {*self.backers, seat} == set(self.seats)

    def _ask(self, seat: str, round_number: int) -> Ask:
        rounds = self.settings.rounds
        data: dict[str, Any] = {"round": round_number, "standing": None}
        parts = [self.prompts.fill("turn", round=round_number, rounds=rounds)]
        if self._can_accept(seat):
            data |= {
                "standing": self.catalog.decision(self.standing),
                "accepting_ends": self._accepting_ends(seat),
            }
            proposal = quote(describe_plan(self.standing))
            parts.append(self.prompts.fill("standing", seat=self.backers[0], proposal=proposal))
        else:
            parts.append(self.prompts.fill("nothing_standing"))
        caption = f"Round {round_number} of {rounds}"
        if round_number == rounds and seat == self.seats[-1]:
            caption += ": the last turn"
            parts.append(self.prompts.fill("last_turn"))
        if data["standing"]:
            return Ask(self.answering, " ".join(parts), data, actions=ANSWERS, caption=caption)
        return Ask(self.planning, " ".join(parts), data, actions=(PROPOSE,), caption=caption)

    def _accept(self, seat: str) -> Passage:
        self.backers.append(seat)
        self.last_backed[seat] = self.standing
        yield self._told(self.seats, ACCEPT, seat, self.standing)

    def _propose(self, seat: str, move: Move) -> Passage:
        """An empty proposal only talks: whatever stood on the table still stands."""
        if plan := self.catalog.plan(move[PROPOSAL]):
            self.standing, self.backers = plan, [seat]
            self.last_backed[seat] = plan
            yield self._told(self.seats, PROPOSAL, seat, plan)
        yield from self.channel.relay(seat, move, EXPLANATION, move.get(EXPLANATION, ""))

    def _told(self, audience: tuple[str, ...], kind: str, seat: str, plan: Plan) -> Tell:
        data = {"decision": self.catalog.decision(plan)}
        return Tell(audience, kind, describe_plan(plan), data, seat)

    def _outcome(self, ending: str, reason: str, plan: Plan) -> Outcome:
        result = _result(ending, self.catalog.decision(plan))
        return Outcome(f"{reason}: {describe_plan(plan)}", result)


def _result(ending: str, decision: Any) -> dict[str, Any]:
    return {"ending": ending, "decision": decision}
