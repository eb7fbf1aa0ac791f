"""A meeting as an onlooker sees it, and the aids of a person who takes a seat."""

from collections.abc import Mapping, Sequence
from textwrap import shorten
from typing import Any

from delibtui import kit
from delibtui.families.committee.brief import Papers, bullets, explain_vote, points, roster
from delibtui.families.committee.diagnoses import FACTS
from delibtui.families.committee.game import Case, Fact
from delibtui.families.committee.rules import BALLOT, POLL, favourite, votes
from delibtui.families.committee.scoring import score_decision
from delibtui.families.committee.settings import CommitteeSetup, election_of
from delibtui.families.committee.telling import Surfaced

Row = kit.Cell | list[kit.Cell]


def onlooker_board(setup: CommitteeSetup, events: Sequence[kit.Event]) -> list[kit.Panel]:
    game = setup.game
    surfaced = Surfaced.of(game, FACTS.known(setup, events))
    said, in_doubt = surfaced.said, surfaced.in_doubt
    hidden = game.unshared if setup.settings.mode == "deliberate" else []
    common = game.shared if hidden else game.facts
    panels: list[kit.Panel] = [kit.Lines(game.title, _result(setup, events))]
    panels.append(_opinions(setup, events))
    if game.answer is None:
        panels.append(_payoffs(game))
    if game.is_weighed and hidden:
        panels.append(_balance(game, surfaced))
    if hidden:
        rows: list[Row] = [
            [_status(said.get(f.line), f in in_doubt), *_holders(game, f), *_fact(f)]
            for f in sorted(hidden, key=lambda fact: (-fact.force, game.holders(fact)))
        ]
        count = f"{len(said)} of {len(hidden)} said"
        if in_doubt:
            count = f"{len(said)} of {len(hidden)} claimed; words are not read"
        panels.append(kit.Lines(f"Unshared facts: {count}", rows))
    if common:
        panels.append(kit.Lines("Known to all", [["· ", *_fact(fact)] for fact in common]))
    return panels


def _result(setup: CommitteeSetup, events: Sequence[kit.Event]) -> list[Row]:
    game, election = setup.game, election_of(setup)
    rule = "One seat decides." if setup.settings.mode == "central" else f"Rule: {election.rule}."
    lines: list[Row] = [rule + f" Answer: {game.answer}" * (game.answer is not None)]
    if events and (end := events[-1]).kind == kit.OUTCOME:
        score = score_decision(game, end.data["decision"])["score"]
        mark, tone = ("✓", "good") if score == 1 else ("~", "warn") if score else ("✗", "bad")
        lines.append(kit.Span(f"{mark} {end.text}", tone))
        tally = election.count({str(v.seat): v.data["choices"] for v in votes(events, BALLOT)})
        lines += [
            kit.Span(f"{game.seats[seat].name} vetoed it.", "bad") for seat in tally.vetoed_by
        ]
    return lines


def _opinions(setup: CommitteeSetup, events: Sequence[kit.Event]) -> kit.Panel:
    """Each member's favourite in each poll, and then in the ballot."""
    game, election = setup.game, election_of(setup)
    columns: dict[str, dict[str | None, kit.Cell]] = {}
    for vote in (*votes(events, POLL), *votes(events, BALLOT)):
        rounds = vote.data["round"]
        heading = BALLOT if vote.kind == BALLOT else f"round {rounds}" if rounds else "before"
        columns.setdefault(heading, {})[vote.seat] = _choice(game, favourite(vote))
    labels = roster({seat: member.name for seat, member in game.seats.items()}, election)
    rows = [
        [
            kit.Span(label.removeprefix("member_"), kit.seat_tone(index)),
            *(column.get(seat, "") for column in columns.values()),
        ]
        for index, (seat, label) in enumerate(zip(election.weights, labels, strict=True))
    ]
    return kit.Grid("Opinions", ["", *columns], rows)


def _choice(game: Case, option: str | None) -> kit.Cell:
    if option is None:
        return kit.Span("none", "muted")
    if game.answer is None:
        return _short(game, option)
    right = option == game.answer
    return kit.Span(f"{'✓' if right else '✗'} {_short(game, option)}", "good" if right else "bad")


def _short(game: Case, option: str) -> str:
    """Its first words, or both its ends where options begin alike."""
    starts = {other: shorten(other, 14, placeholder="…") for other in game.options}
    if len({"…", *starts.values()}) > len(starts):
        return starts[option]
    return option if len(option) <= 17 else f"{option[:8]}…{option[-8:]}"


def _payoffs(game: Case) -> kit.Panel:
    rows = [
        [
            m.name,
            *(kit.number(m.payoffs[option]) for option in game.options),
            kit.number(m.fallback),
        ]
        for m in game.members
    ]
    return kit.Grid("Payoffs", ["", *(_short(game, o) for o in game.options), "none"], rows)


def _balance(game: Case, surfaced: Surfaced) -> kit.Panel:
    said = [fact for fact in game.unshared if fact.line in surfaced.said]
    columns = {"shared": game.shared, "+ said": [*game.shared, *said], "all": game.facts}
    if surfaced.in_doubt:
        del columns["+ said"]
    totals = [game.totals(facts) for facts in columns.values()]
    rows = [[option, *(kit.number(t[option]) for t in totals)] for option in game.options]
    return kit.Grid("Weight of the facts", ["", *columns], rows)


def _status(event: kit.Event | None, in_doubt: bool) -> kit.Span:
    if event is None:
        return kit.Span("? " if in_doubt else "· unsaid ", "muted")
    return kit.Span(f"✓ turn {event.turn}{' (whisper)' * (event.kind == kit.WHISPER)} ", "good")


def _holders(game: Case, fact: Fact) -> list[kit.Cell]:
    tone = kit.seat_tone(list(game.seats).index(game.holders(fact)[0]))
    return [kit.Span(f"{', '.join(fact.holders)}: ", tone)]


def _fact(fact: Fact) -> list[kit.Cell]:
    return [fact.line, kit.Span(_supports(fact), "muted")]


def _supports(fact: Fact) -> str:
    amounts = (f"{option} {'+' * (n > 0)}{kit.number(n)}" for option, n in fact.supports.items())
    return f" ({', '.join(amounts)})" if fact.supports else ""


def describe(game: Case) -> str:
    options = (f"{option}{' (the answer)' * (option == game.answer)}" for option in game.options)
    sections = [f"# {game.title}\n{game.story}", f"# Options\n{bullets(options)}"]
    if game.shared:
        sections.append(f"# Known to all\n{bullets(f.text + _supports(f) for f in game.shared)}")
    for seat, member in game.seats.items():
        marks = ", veto" * member.veto + f", weight {kit.number(member.weight)}" * (
            member.weight != 1
        )
        payoffs = f"Payoffs: {points(member.payoffs)}; fallback {kit.number(member.fallback)}"
        own = bullets(f.text + _supports(f) for f in game.unshared if member.name in f.holders)
        lines = [member.background, payoffs * bool(member.payoffs), own]
        sections.append("\n".join([f"# {seat}: {member.name}{marks}", *filter(None, lines)]))
    return "\n\n".join(sections)


class CommitteeAids(kit.Aids[Papers]):
    """A person sees what a model sees, and so no fact's weight."""

    def board(self, draft: Mapping[str, Any]) -> list[kit.Panel]:
        papers = self.view.brief.facts
        election, member = papers.election, papers.member
        panels: list[kit.Panel] = []
        if ticked := draft.get("ranking") or draft.get("approve"):
            places = [f"{place}. {option}" for place, option in enumerate(ticked, 1)]
            panels.append(kit.Lines("Your ballot, in order", places))
        if papers.payoffs:
            lines = [f"{papers.names[seat]}: {points(own)}" for seat, own in papers.payoffs.items()]
            fallback = f"With no decision you get {kit.number(member.fallback)}."
            panels.append(kit.Lines("Points", [*lines, fallback]))
        if papers.facts:
            panels.append(kit.Lines("Your facts", [f"· {fact.line}" for fact in papers.facts]))
        panels.append(kit.Lines(papers.title, [papers.story, *filter(None, [member.background])]))
        if len(election.weights) > 1:
            rule = explain_vote(election, self.view.brief.prompts)
            panels.append(kit.Lines("The vote", [*roster(papers.names, election), rule]))
        return panels
