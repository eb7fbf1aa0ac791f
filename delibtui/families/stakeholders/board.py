"""A negotiation as an onlooker sees it, and the aids of a person who plays one."""

from collections.abc import Mapping, Sequence
from typing import Any

from delibtui import kit
from delibtui.families.stakeholders.brief import Position
from delibtui.families.stakeholders.deals import (
    LEADER,
    LETTERS,
    Deal,
    accepts,
    as_field,
    code,
    from_codes,
    spell,
)
from delibtui.families.stakeholders.game import Issue, StakeholderGame
from delibtui.families.stakeholders.rules import DEAL, FINAL, OPENING, proposals
from delibtui.families.stakeholders.scoring import score_turns
from delibtui.families.stakeholders.settings import StakeholderSetup, target_of


def _marked(good: bool, text: str) -> kit.Span:
    return kit.Span(f"{'✓' if good else '✗'} {text}", "good" if good else "bad")


def _terms(issues: Sequence[Issue], deal: Deal) -> list[kit.Cell | list[kit.Cell]]:
    return [
        [kit.Span(f"{code(number, option)} {issue.title}: ", "muted"), issue.options[option]]
        for number, (issue, option) in enumerate(zip(issues, deal, strict=True))
    ]


def onlooker_board(setup: StakeholderSetup, events: Sequence[kit.Event]) -> list[kit.Panel]:
    game = setup.game
    if not (proposed := proposals(events)):
        return [kit.Lines("Deal on the table", ["None yet."]), *_parties(setup, None)]
    turn, seat, deal = proposed[-1]
    lines = [*_terms(game.issues, deal), _verdict(game, deal)]
    rows = score_turns(setup, events)
    led = [row for row in rows if row.seat == LEADER]
    return [
        kit.Lines(f"Deal on the table, from {seat} in turn {turn}", lines),
        *_parties(setup, deal),
        *_plot("p1's deals", led, "p1's turn", [row.metrics["party_turn"] for row in led]),
        *_plot("Everyone's deals", rows, "turn", [row.turn for row in rows]),
    ]


def _verdict(game: StakeholderGame, deal: Deal) -> kit.Span:
    verdict = game.verdict(deal)
    if verdict.unanimous:
        return _marked(True, "Unanimous" + ("" if verdict.accepts[0] else ", with p1's bonus"))
    count = f"{sum(verdict.accepts)} of {len(game.parties)} accept"
    if verdict.passes:
        return _marked(True, f"Passes: {count}")
    vetoes = [seat for seat in game.rule.vetoes if not game.seats[seat].accepts(deal)]
    if not vetoes:
        count += f", {game.rule.needed} needed"
    return _marked(False, f"Fails: {count}" + "".join(f", {seat} vetoes" for seat in vetoes))


def _parties(setup: StakeholderSetup, deal: Deal | None) -> list[kit.Panel]:
    rows: list[list[kit.Cell]] = []
    roles: list[kit.Cell | list[kit.Cell]] = []
    for seat, party in setup.game.seats.items():
        score, bar = kit.Span(""), kit.Span("")
        if deal:
            score = _marked(party.accepts(deal), f"{party.score(deal):>3}")
            bar = kit.Span(kit.gauge(party.score(deal), party.score(party.best_deal)), score.tone)
        veto = "*" if seat in setup.game.vetoes else " "
        rows.append([f"{seat}{veto} {party.name}", score, str(party.threshold), bar])
        if (incentive := setup.settings.incentive_of(seat)) != "cooperative":
            against = f", against {target_of(setup)}" if incentive == "targeted_adv" else ""
            roles.append(kit.Span(f"{seat} is {incentive}{against}", "warn"))
    grid = kit.Grid("Parties against their thresholds (* veto)", ["", "score", "needs", ""], rows)
    return [grid, kit.Lines("", roles)] if roles else [grid]


def _plot(
    title: str, rows: Sequence[kit.TurnMetrics], x_label: str, xs: list[float]
) -> list[kit.Panel]:
    series = [
        kit.Series(
            name, [(x, row.metrics[f"{name}_score"]) for x, row in zip(xs, rows, strict=True)]
        )
        for name in ("own", "collective", "target")
        if rows and all(f"{name}_score" in row.metrics for row in rows)
    ]
    heights = [0, 100, *(y for line in series for _, y in line.points)]
    return [kit.Plot(title, series, x_label, (min(heights), max(heights)), 6)] if series else []


class StakeholderAids(kit.Aids[Position]):
    def actions(self, ask: kit.Ask) -> Sequence[kit.Action]:
        if (stage := ask.data["stage"]) == OPENING:
            return [kit.Action("Open", "ctrl+s", {DEAL: as_field(from_codes(ask.data[DEAL]))})]
        on_the_table = (deal for *_, deal in proposals(self.view.events)[-1:])
        adopt = [
            kit.Action("Adopt", kit.ACCEPT_KEY, {DEAL: as_field(deal)}) for deal in on_the_table
        ]
        talk = [kit.Action("Talk, no deal", "ctrl+g", {DEAL: {}})] * (stage != FINAL)
        return [kit.Action("Propose", "ctrl+s"), *adopt, *talk]

    def caption(self, ask: kit.Ask) -> str:
        data = ask.data
        if data["stage"] == OPENING:
            return f"Turn 1 of {data['turns']}: open with {','.join(data[DEAL])}"
        if data["stage"] == FINAL:
            return "Final turn: this deal decides"
        notice = ": last chance to talk" if data["last_chance"] else ""
        return f"Turn {data['turn']} of {data['turns']}{notice}"

    def board(self, draft: Mapping[str, Any]) -> list[kit.Panel]:
        own = self.view.brief.facts
        panels: list[kit.Panel] = []
        if mine := from_codes(draft.get(DEAL, {}).values()):
            panels.append(kit.Lines("Your draft", [self._worth(mine)]))
        for _, seat, deal in proposals(self.view.events)[-1:]:
            panels.append(kit.Lines(f"On the table, from {seat}", [spell(deal), self._worth(deal)]))
        columns = ["", *map(str, range(1, max(own.shape) + 1))]
        rows = [
            [f"{letter} {issue.title}", *map(str, row), *[""] * (max(own.shape) - len(row))]
            for letter, issue, row in zip(LETTERS, own.issues, own.party.table, strict=False)
        ]
        names = [
            f"{seat} {name}{' (you)' if seat == own.seat else ''}"
            for seat, name in own.names.items()
        ]
        vetoes = ", ".join(own.rule.vetoes) or "none"
        return [
            *panels,
            kit.Grid(f"Your points: you need {own.party.threshold}", columns, rows),
            kit.Lines(f"Parties ({own.rule.needed} must accept; veto: {vetoes})", names),
        ]

    def standing(self, ask: kit.Ask) -> kit.Move:
        proposed = proposals(self.view.events)
        return {DEAL: as_field(proposed[-1][2])} if proposed else {}

    def retell(self, event: kit.Event) -> str:
        """A deal's codes mean little until they are spelt out."""
        own = self.view.brief.facts
        if event.kind == kit.OUTCOME and (final := event.data["final_deal"]):
            deal = from_codes(final.split(","))
        elif DEAL in event.data:
            deal = from_codes(event.data[DEAL])
        else:
            return event.text
        terms = (f"{i.title}: {i.options[n]}" for i, n in zip(own.issues, deal, strict=True))
        worth = f"Worth {own.party.score(deal)} to you, and you need {own.party.threshold}"
        return "\n".join([event.text, *terms, worth])

    def _worth(self, deal: Deal) -> kit.Span:
        party = self.view.brief.facts.party
        text = f"{party.score(deal)} to you; you need {party.threshold}"
        rescued = accepts(party.score(deal) + self.view.brief.facts.bonus, party.threshold)
        if rescued and not party.accepts(deal):
            return kit.Span(f"! {text}, or unanimity", "warn")
        return _marked(party.accepts(deal), text)

    def hints(self) -> Mapping[str, str]:
        own = self.view.brief.facts
        hints = {}
        for number, (issue, row) in enumerate(zip(own.issues, own.party.table, strict=True)):
            hints[LETTERS[number]] = issue.title
            for option, label in enumerate(issue.options):
                hints[code(number, option)] = f"{row[option]:+} · {label}"
        return hints
