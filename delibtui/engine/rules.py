"""A family's seats, briefs, script and metrics, with what the engine adds to those of any."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from delibtui.engine.claims import Claims, Fact
from delibtui.engine.dice import Dice
from delibtui.engine.events import (
    FORFEIT,
    INVALID,
    REFUSED,
    TRUNCATED,
    Brief,
    Event,
    Finding,
    Metrics,
)
from delibtui.engine.family import Family
from delibtui.engine.messenger import Messenger
from delibtui.engine.moderator import moderated, moderators_brief, without_moderator
from delibtui.engine.prompts import INSTRUCTIONS
from delibtui.engine.script import Script
from delibtui.engine.seats import MODERATOR
from delibtui.engine.setup import AnySetup
from delibtui.engine.speech import MESSAGE, WHISPER, communication_cost, count_words
from delibtui.engine.talk import Talk
from delibtui.engine.testimony import UNREAD_TALK, Assessment, Facts
from delibtui.errors import InputError

AnyFamily = Family[Any, Any]


def require_playable(family: AnyFamily, setup: AnySetup) -> None:
    setup.settings.require_room(len(seats := family.seats(setup)))
    if setup.settings.moderator and MODERATOR in seats:
        raise InputError("it has a moderator's seat of its own. Fill that with --seat.")
    if setup.settings.claims == "on" and not family.private_facts:
        raise InputError("its family lists no facts to claim. Leave out claims=on.")
    family.data.require_playable(setup)


def seated(family: AnyFamily, setup: AnySetup, players: Mapping[str, str]) -> AnySetup:
    """With the seats of the family's own bots that listen. Nothing is known of how others read."""
    if not family.private_facts:
        return setup
    listening = {
        f"bot:{name}" for name in family.bots if name not in family.private_facts.deaf_bots
    }
    seats = (str(seat) for seat in family.seats(setup))
    found = tuple(seat for seat in seats if players.get(seat) in listening)
    return setup if found == setup.listening_bots else replace(setup, listening_bots=found)


def seats_of(family: AnyFamily, setup: AnySetup) -> tuple[str, ...]:
    """The family's seats, and last any moderator's."""
    return (*family.seats(setup), *[MODERATOR] * bool(setup.settings.moderator))


def brief_of(
    family: AnyFamily, setup: AnySetup, seat: str, player: Mapping[str, Any] | None = None
) -> Brief[Any]:
    """The family's brief, with what the engine adds. `player` is as in `Setup.for_seat`."""
    own, seats = setup.for_seat(seat, player), family.seats(setup)
    settings, fill = own.settings, own.prompts.fill
    instructions = own.prompts.templates.get(INSTRUCTIONS)
    if settings.moderator and seat == MODERATOR:
        brief = moderators_brief({s: family.brief(own, str(s)) for s in seats}, own.prompts)
        rules, text = [brief.rules], [brief.text]
    else:
        brief = family.brief(own, seat)
        rules, text = [brief.rules], [brief.text]
        if (changes := settings.explain(own.prompts)) not in brief.rules:
            rules.append(f"{fill('mechanisms')}\n{changes}")
        if settings.moderator:
            rules.append(fill("moderated"))
        if partners := settings.whisper_partners(seat, seats):
            text.append(fill("whispers", partners=" or ".join(partners)))
        if (
            family.private_facts
            and setup.has_claims
            and len(seats) > 1
            and settings.routing != "none"
        ):
            text += _about_claims(family.private_facts, own, seat)
    if instructions:
        text.append(fill("own_instructions", text=instructions))
    return replace(brief, rules="\n\n".join(rules), text="\n\n".join(text))


def _about_claims(facts: Facts, setup: AnySetup, seat: str) -> list[str]:
    if not (own := facts.of(setup, seat, ())):
        return []
    bots, fill = ", ".join(s for s in setup.listening_bots if s != seat), setup.prompts.fill
    notice = bots and fill("claims_bots", seats=bots)
    return [fill("claims", help=facts.help, bots=notice, facts=Claims(own).legend())]


def script_of(family: AnyFamily, setup: AnySetup, dice: Dice, events: Sequence[Event]) -> Script:
    """`events` are the match's, and grow as the script runs."""
    script, settings = family.play(setup, dice), setup.settings
    seats = tuple(map(str, family.seats(setup)))

    def facts_of(seat: str, turn: int) -> Sequence[Fact]:
        assert family.private_facts
        return list(
            family.private_facts.at(setup, family_events(setup, events), turn, seat).values()
        )

    has_facts = family.private_facts and len(seats) > 1
    script = Talk(Messenger(seats, setup, dice, facts_of if has_facts else None)).around(script)
    return moderated(script, seats, settings, setup.prompts) if settings.moderator else script


def diagnoses_of(family: AnyFamily) -> dict[str, str]:
    """Each one's definition."""
    return {
        **family.diagnostics.diagnoses,
        **(family.private_facts.all_diagnoses if family.private_facts else {}),
    }


def findings_of(family: AnyFamily, setup: AnySetup, events: Sequence[Event]) -> list[Finding]:
    own = family_events(setup, events)
    found = [*family.diagnostics.diagnose(setup, own), *_claimed(family, setup, own).findings]
    return sorted(found, key=lambda finding: finding.turn)


def _claimed(family: AnyFamily, setup: AnySetup, events: Sequence[Event]) -> Assessment:
    if (facts := family.private_facts) and (said := facts.own_testimony(setup, events)):
        return facts.assessed(setup, events, said)
    return Assessment()


def family_events(setup: AnySetup, events: Sequence[Event]) -> Sequence[Event]:
    return without_moderator(events) if setup.settings.moderator else events


def metrics_of(
    family: AnyFamily, setup: AnySetup, events: Sequence[Event], scores: Metrics | None = None
) -> Metrics:
    """All of a finished episode's metrics. Give its `scores` if they are known."""
    scores = scores or scores_of(family, setup, events)
    metrics = scores | _diagnoses_and_counts(family, setup, family_events(setup, events))
    if setup.settings.moderator:
        made = [event for event in events if event.seat == MODERATOR]
        metrics |= {name: metrics.get(name, 0) + n for name, n in _bad_replies(made).items()}
        metrics["moderator_words"] = sum(count_words(e.text) for e in made if e.kind == MESSAGE)
    if setup.settings.whispers:
        metrics["whispers"] = sum(event.kind == WHISPER for event in events)
    return _finite(metrics)


def scores_of(family: AnyFamily, setup: AnySetup, events: Sequence[Event]) -> Metrics:
    """The family's own, with a payoff for every seat."""
    scores = family.score(setup, family_events(setup, events))
    payoffs = (f"payoff_{seat}" for seat in family.seats(setup))
    return _finite({**scores, **{name: scores.get(name, scores["score"]) for name in payoffs}})


def _finite(metrics: Metrics) -> Metrics:
    for name, value in metrics.items():
        if isinstance(value, float) and not math.isfinite(value):
            raise ValueError(f"the metric {name} is {value}. Leave out what is undefined")
    return metrics


def _diagnoses_and_counts(family: AnyFamily, setup: AnySetup, events: Sequence[Event]) -> Metrics:
    """The counts are those that every family shares."""
    diagnostics, facts = family.diagnostics, family.private_facts
    found = {finding.name for finding in diagnostics.diagnose(setup, events)}
    ruled_out = set(diagnostics.ruled_out(setup))
    return {
        **{name: int(name in found) for name in diagnostics.diagnoses if name not in ruled_out},
        **_claimed(family, setup, events).metrics,
        **({UNREAD_TALK: int(bool(facts.in_words(setup, events)))} if facts else {}),
        **communication_cost(events),
        **_bad_replies(events),
        "turns": events[-1].turn,
    }


def _bad_replies(events: Sequence[Event]) -> Metrics:
    kinds = Counter(event.kind for event in events)
    return {
        "invalid_replies": kinds[INVALID],
        "truncated_replies": kinds[TRUNCATED],
        "refused_replies": kinds[REFUSED],
        "forfeits": kinds[FORFEIT],
    }
