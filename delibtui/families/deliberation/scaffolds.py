"""How a model takes a turn: the paper's four steps, or one call that does it all."""

from dataclasses import replace

from delibtui.families.deliberation.knowledge import Knowledge
from delibtui.families.deliberation.rules import describe_plan
from delibtui.families.deliberation.tools import (
    note_belief,
    note_tools,
    note_tools_before_estimating,
)
from delibtui.kit import (
    EXPLANATION,
    MESSAGE,
    NOBODY,
    TO,
    Ask,
    Flag,
    Foreseeing,
    Mind,
    Move,
    Record,
    Scaffold,
    Turn,
    speak,
    speaking_forms,
)
from delibtui.kit.offers import ACCEPT, PROPOSAL

PLAN = "plan"
DECISION = "decision"
PLANNING = (PROPOSAL, EXPLANATION)


def paper(mind: Mind) -> Move:
    """Observe, use the tools, plan, decide and talk."""
    turn = mind.turn
    known: Knowledge = turn.view.brief.facts
    schema = turn.ask.schema

    def think(step: str, reply: Record) -> Move:
        return mind.think(step, Ask(reply, _request(turn, step)))

    belief = known.certain
    if _needs_estimates(known):
        belief = note_belief(turn, think("observe", known.estimates_schema))
    note_tools(turn, belief)

    move = think("plan", _planning(schema))
    plan = known.catalog.plan(move[PROPOSAL])
    text = f"{describe_plan(plan)}. {move.get(EXPLANATION, '')}".strip()
    turn.note(PLAN, text, {"decision": known.catalog.decision(plan)})

    if ACCEPT in schema.fields:
        move |= think("decide", schema.only([ACCEPT]))
        choice = "Accept the standing proposal" if move[ACCEPT] else "Reject it and put my own plan"
        turn.note(DECISION, choice, {ACCEPT: move[ACCEPT]})
        if move[ACCEPT] and turn.ask.data["accepting_ends"]:
            return move | {TO: NOBODY, MESSAGE: ""}

    return move | speak(mind, _request(turn, "talk"))


def _paper_forms(turn: Turn) -> list[Record]:
    """With the decision even before there is a proposal, so that the schema never changes."""
    known: Knowledge = turn.view.brief.facts
    if known.settings.mode == "central":
        return []  # its two calls would not repay the wider schema
    deciding = Record({ACCEPT: Flag()})
    return [known.estimates_schema, _planning(turn.ask.schema), deciding, *speaking_forms(turn)]


def _planning(schema: Record) -> Record:
    return schema.only([name for name in PLANNING if name in schema.fields])


def direct(mind: Mind) -> Move:
    """One call. The tools run first, on the seat's last estimates, or on its brief alone."""
    turn = mind.turn
    known: Knowledge = turn.view.brief.facts
    note_tools_before_estimating(turn)
    if not _needs_estimates(known):
        return mind.think("move", Ask(turn.ask.schema, _request(turn, "plan")))
    schema = known.estimates_schema | turn.ask.schema
    reply = mind.think("move", replace(turn.ask, schema=schema, prompt=_request(turn, "move")))
    note_belief(turn, {name: reply.pop(name) for name in known.estimates_schema.fields})
    return reply


def _needs_estimates(known: Knowledge) -> bool:
    """A central planner estimates only when there are values that it was not given."""
    return known.settings.mode != "central" or bool(known.unvalued)


def _request(turn: Turn, step: str) -> str:
    return f"{turn.ask.prompt}\n{turn.view.brief.prompts.fill(step)}"


SCAFFOLDS: dict[str, Scaffold] = {"paper": Foreseeing(paper, _paper_forms), "direct": direct}
