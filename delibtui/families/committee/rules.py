"""The script: a private poll, rounds of talk, and a ballot.

It is the hidden-profile task of Stasser and Titus (1985). Nothing in it depends on a fact, a payoff
or the answer, and no seat learns of another's vote.
"""

from collections.abc import Generator, Sequence
from typing import Any

from delibtui import kit
from delibtui.families.committee.settings import (
    CommitteeSetup,
    election_of,
    is_polled,
    rounds_of,
    seated,
)

# The stages of a game. A vote is also an event of that kind, which only the voter sees.
POLL, TALK, BALLOT = "poll", "talk", "ballot"


def play(setup: CommitteeSetup) -> kit.Script:
    settings, fill, rounds = setup.settings, setup.prompts.fill, rounds_of(setup)
    speech = kit.Record({kit.MESSAGE: kit.Text(settings.max_chars, help="What you tell them")})
    if is_polled(setup):
        yield from _poll(setup, 0)
    for number in range(1, rounds + 1):
        if number > 1 and settings.poll == "each-round":
            yield from _poll(setup, number - 1)
        request = fill("talk", round=number, rounds=rounds, max_chars=settings.max_chars)
        if number == rounds:
            request += f" {fill('last_round')}"
        caption = f"Round {number} of {rounds}, up to {settings.max_chars} characters"
        data = {"stage": TALK, "round": number, kit.LAST_ASK: number == rounds}
        for seat in seated(setup):
            yield {seat: kit.Ask(speech, request, data, caption=caption)}

    election = election_of(setup)
    request = fill("decide" if settings.mode == "central" else f"ballot_{election.field}")
    ballots = yield from _vote(election, BALLOT, rounds, request, "Final ballot")
    tally = election.count(ballots)
    return kit.Outcome(
        announce(election, tally), {"decision": tally.decision, "points": dict(tally.points)}
    )


def _poll(setup: CommitteeSetup, rounds_done: int) -> Generator[Any, Any, dict[str, kit.Ballot]]:
    opinions = kit.Election(setup.game.options, dict.fromkeys(seated(setup), 1))
    request = setup.prompts.fill("poll")
    return _vote(opinions, POLL, rounds_done, request, "Private poll: it decides nothing")


def _vote(
    election: kit.Election, stage: str, rounds_done: int, request: str, caption: str
) -> Generator[Any, Any, dict[str, kit.Ballot]]:
    button = kit.Action("Vote", "ctrl+s")
    data = {"stage": stage, "round": rounds_done, kit.LAST_ASK: stage == BALLOT}
    ask = election.ask(request, data=data, caption=caption, actions=(button,))
    moves = yield dict.fromkeys(election.weights, ask)
    ballots: dict[str, kit.Ballot] = {seat: election.ballot(move) for seat, move in moves.items()}
    for seat, ballot in ballots.items():
        text = (" > " if election.rule == "borda" else ", ").join(ballot) or "abstains"
        yield kit.Tell((seat,), stage, text, {"choices": ballot, "round": rounds_done}, seat)
    return ballots


def announce(election: kit.Election, tally: kit.Tally) -> str:
    if tally.vetoed_by:
        result = f"No decision: {tally.winner} is vetoed"
    elif tally.winner is not None:
        result = f"The decision is {tally.winner}" + ", by the chair's casting vote" * bool(
            tally.tied
        )
    elif tally.tied:
        result = f"No decision: a tie between {' and '.join(tally.tied)}"
    else:
        lacking = {"majority": "no majority", "unanimity": "the vote is not unanimous"}
        lacking["chair"] = "the chair did not vote"
        result = f"No decision: {lacking.get(election.rule, 'no vote counted')}"
    if len(election.weights) == 1:
        return result
    counts = ", ".join(f"{option} {kit.number(points)}" for option, points in tally.points.items())
    return f"{result} ({counts})"


def votes(events: Sequence[kit.Event], stage: str) -> list[kit.Event]:
    return [event for event in events if event.kind == stage and event.origin == "game"]


def favourite(vote: kit.Event) -> str | None:
    """The option that a poll or a ballot names first."""
    return next(iter(vote.data["choices"]), None)
