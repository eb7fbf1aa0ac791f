"""A negotiation as an onlooker sees it, and the aids of a person who takes part in one."""

from collections.abc import Mapping, Sequence
from typing import Any

from delibtui import kit
from delibtui.families.bargaining.game import Deal, Party, Scenario, deal_at, label, normalised
from delibtui.families.bargaining.knowledge import Knowledge
from delibtui.families.bargaining.moves import ACTION, END, OFFER, deal_of, open_actions
from delibtui.families.bargaining.rules import Offer, backers_in, offers_in
from delibtui.families.bargaining.wording import (
    describe_deal,
    describe_issues,
    describe_reserved,
    describe_utility,
    describe_values,
    figure,
)
from delibtui.kit.offers import ACCEPT, REJECT, TALK

MAX_SEATS_DRAWN_APART = 4
RECENT_OFFERS = 8
BUTTONS = (
    kit.Action("Offer", "ctrl+s", {ACTION: OFFER}),
    kit.Action("Accept", kit.ACCEPT_KEY, {ACTION: ACCEPT}, ignores=(OFFER,)),
    kit.Action("Talk", "ctrl+g", {ACTION: TALK}, ignores=(OFFER,)),
    kit.Action("Reject", "ctrl+n", {ACTION: REJECT}, ignores=(OFFER,)),
    kit.Action("End", "ctrl+l", {ACTION: END}, (OFFER,), "End the talks, with no deal for anyone?"),
)


def short(utility: float) -> str:
    return f"{utility:,.0f}" if abs(utility) >= 1000 else f"{utility + 0.0:.4g}"


def _judged(party: Party, utility: float) -> kit.Span:
    takes = party.takes(utility)
    return kit.Span(f"{'✓' if takes else '✗'} {short(utility)}", "good" if takes else "bad")


def _reserved(party: Party) -> str:
    return "none" if party.reserved_value is None else short(party.reserved_value)


def draw_board(game: Scenario, events: Sequence[kit.Event]) -> list[kit.Panel]:
    offers = offers_in(events)
    panels: list[kit.Panel] = [_frontier_plot(game, offers)]
    if offers:
        panels += _standing_panels(game, offers[-1], backers_in(events))
        panels.append(_concession_plot(game, offers))
    return [*panels, kit.Lines("Nash point", [_nash_in_words(game)])]


def _nash_in_words(game: Scenario) -> str:
    frontier = game.frontier
    if not len(frontier):
        return "No deal gives every party its reserved value."
    deal = deal_at(game.issues, int(frontier.outcomes[frontier.solutions["nash"][0]]))
    worth = ", ".join(map(short, game.utilities(deal)))
    return f"{describe_deal(game.issues, deal)} (worth {worth})"


def _frontier_plot(game: Scenario, offers: Sequence[Offer]) -> kit.Plot:
    frontier = game.frontier

    def marks(name: str, vectors: Sequence[Sequence[float]]) -> kit.Series:
        xs, ys = frontier.project(list(zip(*vectors, strict=True))) if vectors else ((), ())
        return kit.Series(name, [(float(x), float(y)) for x, y in zip(xs, ys, strict=True)], False)

    apart = len(game.seats) <= MAX_SEATS_DRAWN_APART
    authors = {seat: [seat] for seat in game.seats} if apart else {"offers": list(game.seats)}
    series = [
        kit.Series("frontier", frontier.outline),
        marks("no deal", [game.utilities(None)]),
        *(
            marks(name, [game.utilities(offer.deal) for offer in offers if offer.seat in seats])
            for name, seats in authors.items()
        ),
        marks("Nash", [frontier.solution("nash")] if len(frontier) else []),
        marks("last", [game.utilities(offer.deal) for offer in offers[-1:]]),
    ]
    upwards = game.seats[1] if len(game.seats) == 2 else "the worst off of the others, 0 to 1"
    return kit.Plot(f"Offers and the frontier (up: {upwards})", series, game.seats[0], height=12)


def _standing_panels(game: Scenario, offer: Offer, backers: Sequence[str]) -> list[kit.Panel]:
    rows: list[list[kit.Cell]] = [
        [
            f"{seat} {party.name}",
            _judged(party, utility),
            kit.gauge(normalised(utility, *extremes), 1),
            _reserved(party),
            "yes" if seat in backers else kit.Span("no", "muted"),
        ]
        for seat, party, utility, extremes in zip(
            game.seats, game.parties, game.utilities(offer.deal), game.ranges, strict=True
        )
    ]
    title = "Agreed" if len(backers) == len(game.seats) else "Last offer" if backers else "Rejected"
    return [
        kit.Lines(f"{title}, from {offer.seat}", [describe_deal(game.issues, offer.deal)]),
        kit.Grid("", ["", "utility", "", "reserved", "backs"], rows),
    ]


def _concession_plot(game: Scenario, offers: Sequence[Offer]) -> kit.Plot:
    series = [
        kit.Series(
            seat,
            [
                (offer.turn, normalised(party.utility(game.issues, offer.deal), *extremes))
                for offer in offers
                if offer.seat == seat
            ],
        )
        for seat, party, extremes in zip(game.seats, game.parties, game.ranges, strict=True)
    ]
    return kit.Plot("What each asks for itself, normalised", series, y_range=(0, 1), height=5)


def describe_scenario(game: Scenario) -> str:
    sections = [
        f"# {game.title}\n{game.story}".strip(),
        f"# Issues\n{describe_issues(game.issues)}",
    ]
    for seat, party, (worst, best) in zip(game.seats, game.parties, game.ranges, strict=True):
        lines = [
            f"# {seat} ({party.name})",
            party.background,
            describe_utility(game.issues, party),
            f"Deals give {figure(worst)} to {figure(best)}. No deal: {describe_reserved(party)}.",
        ]
        sections.append("\n".join(filter(None, lines)))
    counts = (
        f"Of {game.outcomes:,} outcomes, {game.frontier.rational_outcomes:,} are rational and "
        f"{game.frontier.pareto_outcomes:,} are on the frontier."
    )
    return "\n\n".join([*sections, f"# Nash point\n{_nash_in_words(game)}\n{counts}"])


class BargainingAids(kit.Aids[Knowledge]):
    @property
    def known(self) -> Knowledge:
        return self.view.brief.facts

    def board(self, draft: Mapping[str, Any]) -> list[kit.Panel]:
        known, offers = self.known, offers_in(self.view.events)
        standing = [offers.pop()] if backers_in(self.view.events) else []
        parties = {"you": known.own, **known.partners}

        def row(name: str, deal: Deal) -> list[kit.Cell]:
            return [name, *(_judged(p, p.utility(known.issues, deal)) for p in parties.values())]

        rows = [row("Your draft", deal_of(known.issues, draft[OFFER]))] if draft.get(OFFER) else []
        rows += [row("Standing offer", offer.deal) for offer in standing]
        rows.append(["No deal", *map(_reserved, parties.values())])
        rows.append(["Best", *(short(p.extremes(known.issues)[1]) for p in parties.values())])
        panels: list[kit.Panel] = [kit.Grid("", ["Worth to", *parties], rows)]
        for offer in standing:
            terms = [f"{i.name} = {label(offer.deal[i.name])}" for i in known.issues]
            panels.append(kit.Lines(f"Standing, from {offer.seat}", terms))
        panels.append(kit.Lines("Your points", [describe_utility(known.issues, known.own)]))
        if earlier := offers[::-1][:RECENT_OFFERS]:
            past = [row(f"{offer.turn} {offer.seat}", offer.deal) for offer in earlier]
            panels.append(kit.Grid("Earlier offers, by turn", ["", *parties], past))
        return panels

    def actions(self, ask: kit.Ask) -> Sequence[kit.Action]:
        allowed = open_actions(self.known.settings, bool(ask.data["standing"]))
        return tuple(button for button in BUTTONS if button.sets[ACTION] in allowed)

    def caption(self, ask: kit.Ask) -> str:
        settings = self.known.settings
        parts = (
            settings.steps and f"Step {ask.data['step'] + 1} of {settings.steps}",
            settings.time_limit and f"{ask.data['seconds_left']} s left",
            ask.data["last_step"] and "your last turn",
        )
        return " · ".join(str(part) for part in parts if part)

    def hints(self) -> Mapping[str, str]:
        hints = {}
        for issue in self.known.issues:
            corners = self.known.own.values[issue.name].corners(issue)
            if issue.span:
                favourite = label(max(corners, key=lambda corner: corner[1])[0])
                span = describe_values(issue).partition(" number ")[2]
                hints[issue.name] = f"best {favourite}; {span}"
            else:
                hints |= {f"{issue.name}.{label(o)}": f"{short(p)} points" for o, p in corners}
        return hints

    def standing(self, ask: kit.Ask) -> kit.Move:
        deal = ask.data["standing"]
        if not deal:
            return {}
        return {
            OFFER: {
                i.name: deal[i.name] if i.span else label(deal[i.name]) for i in self.known.issues
            }
        }

    def retell(self, event: kit.Event) -> str:
        known = self.known
        if event.kind != kit.OUTCOME:
            return event.text
        if deal := event.data["decision"]:
            worth = short(known.own.utility(known.issues, deal))
            return f"{event.text}\nThat is worth {worth} to you."
        if known.own.reserved_value is None:
            return event.text
        return f"{event.text}\nYou get your reserved value, {_reserved(known.own)}."

    def for_models(self) -> Sequence[str]:
        return ['Your "offer" field is read only when your action is offer.']

    def unstated(self, ask: kit.Ask) -> kit.Move:
        return {OFFER: ask.data["standing"]}
