"""A deliberation as an onlooker sees it, and the aids of a person who plays one."""

from collections.abc import Mapping, Sequence
from typing import Any

from delibtui import kit
from delibtui.families.deliberation.blame import VALUE_TOLERANCE
from delibtui.families.deliberation.bots import estimate
from delibtui.families.deliberation.knowledge import Knowledge, listing
from delibtui.families.deliberation.packing import TOLERANCE, Option, Packing, Plan, Resource
from delibtui.families.deliberation.reports import read_reports
from delibtui.families.deliberation.tools import BELIEF, belief_note, run_tools, verdict
from delibtui.families.deliberation.world import Belief, Catalog, DeliberationGame
from delibtui.kit.offers import ACCEPT, PROPOSAL

ONLY_A_SHARE = "The others hold more. It counts here once it is in your estimates."
ANSWERS = (
    kit.Action("Reject, propose mine", "ctrl+s", {ACCEPT: False}),
    kit.Action("Accept", kit.ACCEPT_KEY, {ACCEPT: True}, ignores=(PROPOSAL, kit.EXPLANATION)),
)


def standing_of(catalog: Catalog, events: Sequence[kit.Event]) -> tuple[str | None, Plan]:
    last = kit.last_of(events, PROPOSAL)
    return (last.seat, catalog.plan(last.data["decision"])) if last else (None, ())


def judged(packing: Packing, plan: Plan, lead: str = "It") -> kit.Span:
    fits = packing.fits(plan)
    return kit.Span(
        f"{'✓' if fits else '✗'} {lead} {verdict(packing, plan)}", "good" if fits else "bad"
    )


def plan_lines(plan: Plan) -> list[kit.Cell | list[kit.Cell]]:
    """One line for each seat that is given something."""
    by_seat: dict[str | None, list[str]] = {}
    for option in sorted(plan, key=lambda option: option.seat or ""):
        by_seat.setdefault(option.seat, []).append(option.item)
    return [
        [kit.Span(f"{seat}: " if seat else "", "muted"), "; ".join(items)]
        for seat, items in by_seat.items()
    ]


def proposal_panel(game: DeliberationGame, events: Sequence[kit.Event]) -> kit.Panel:
    seat, plan = standing_of(game.catalog, events)
    if not plan:
        return kit.Lines("Standing proposal", ["None yet."])
    return kit.Lines(
        f"Standing proposal, from {seat}", [*plan_lines(plan), judged(game.packing, plan)]
    )


def best_panel(game: DeliberationGame) -> kit.Panel:
    return kit.Lines(
        f"The optimum earns {game.optimum:.2f}", plan_lines(game.catalog.plan(game.best))
    )


def belief_panels(truth: Packing, plan: Plan, beliefs: Mapping[str, Packing]) -> list[kit.Panel]:
    used = truth.usage(plan)
    stock: list[list[kit.Cell]] = [
        [
            str(resource),
            _use(used.get(resource, 0), held),
            kit.number(held),
            *(_marked(belief.stock[resource], held, TOLERANCE) for belief in beliefs.values()),
        ]
        for resource, held in truth.stock.items()
        if held or resource in used or any(belief.stock[resource] for belief in beliefs.values())
    ]
    values: list[list[kit.Cell]] = [
        [
            str(option),
            kit.number(round(value, 2)),
            *(_marked(b.values[option], value, VALUE_TOLERANCE * value) for b in beliefs.values()),
        ]
        for option, value in truth.values.items()
        if truth.fits([option])
    ]
    return [
        kit.Grid("Resources: beliefs beside the truth", ["", "needed", "truth", *beliefs], stock),
        kit.Grid("Values: beliefs beside the truth", ["", "truth", *beliefs], values),
    ]


def _use(amount: float, held: float) -> kit.Span:
    over = amount > held + TOLERANCE
    return (
        kit.Span(f"✗ {kit.number(amount)}", "bad")
        if over
        else kit.Span(kit.number(amount) if amount else "")
    )


def _marked(believed: float, true: float, tolerance: float) -> kit.Span:
    shown = kit.number(round(believed, 2))
    if abs(believed - true) <= tolerance:
        return kit.Span(shown, "muted")
    return kit.Span(f"{'▲' if believed > true else '▼'} {shown}", "bad")


class DeliberationAids(kit.Aids[Knowledge]):
    @property
    def known(self) -> Knowledge:
        return self.view.brief.facts

    def actions(self, ask: kit.Ask) -> Sequence[kit.Action]:
        return ANSWERS if ask.data.get("standing") else [kit.Action("Propose", "ctrl+s")]

    def caption(self, ask: kit.Ask) -> str:
        known, now = self.known, ask.data.get("round")
        last = (now, known.seat) == (known.settings.rounds, known.catalog.seats[-1])
        return f"Round {now} of {known.settings.rounds}{': the last turn' * last}" if now else ""

    def _estimates(self) -> Mapping[str, Any] | None:
        made = [note.data for note in self.notes if note.kind == BELIEF]
        stored = self.view.last(BELIEF)
        return made[-1] if made else stored.data if stored else None

    def _belief(self) -> Belief:
        estimates = self._estimates()
        return self.known.certain if estimates is None else self.known.believe(estimates)

    def board(self, draft: Mapping[str, Any]) -> list[kit.Panel]:
        catalog = self.known.catalog
        packing = catalog.packing(self._belief())
        guessing = self._estimates() is not None
        basis = (
            "your estimates" if guessing else "your share" if self.known.unseen else "your brief"
        )
        panels: list[kit.Panel] = []
        if mine := catalog.plan(draft[PROPOSAL]) if draft.get(PROPOSAL) else ():
            panels.append(kit.Lines("Your draft", [judged(packing, mine, f"On {basis} it")]))
        seat, standing = standing_of(catalog, self.view.events)
        used = packing.usage(mine or standing)
        rows = [
            self._stock_row(resource, used.get(resource, 0), held)
            for resource, held in sorted(packing.stock.items(), key=lambda row: row[0] not in used)
            if held or resource in used
        ]
        stock = kit.Grid(f"Needed, of {basis}", ["", "", ""], rows)
        hint = [kit.Lines("", [kit.Span(ONLY_A_SHARE, "muted")])] if basis == "your share" else []
        if not standing:
            return [*panels, stock, *hint]
        lines = [*plan_lines(standing), judged(packing, standing, f"On {basis} it")]
        offer = kit.Lines(f"Standing, from {seat}", lines)
        return [*panels, stock, offer, *hint] if mine else [offer, stock, *hint]

    def _stock_row(self, resource: Resource, used: float, held: float) -> list[kit.Cell]:
        over = used > held + TOLERANCE
        tone = "bad" if over else "good" if used else "muted"
        amounts = f"{'✗ ' if over else ''}{kit.number(used)}/{kit.number(held)}"
        return [str(resource), kit.Span(amounts, tone), kit.Span(kit.gauge(used, held, 5), tone)]

    def hints(self) -> Mapping[str, str]:
        catalog, own = self.known.catalog, self.known.certain.values.get(self.known.seat, {})
        hints = {}
        for item in catalog.items:
            options = (Option(item), Option(item, self.known.seat), Option(item, catalog.seats[0]))
            needs = next(catalog.needs[option] for option in options if option in catalog.needs)
            worth = f"worth {kit.number(own[item])} · " if item in own else ""
            hints[item] = worth + listing({resource.name: n for resource, n in needs.items()})
        return hints

    def standing(self, ask: kit.Ask) -> kit.Move:
        last = self.view.last(PROPOSAL)
        return {PROPOSAL: last.data["decision"]} if last and ask.data.get("standing") else {}

    def retell(self, event: kit.Event) -> str:
        return event.text.replace(" -> ", " → ")

    def for_models(self) -> Sequence[str]:
        return [self.view.brief.prompts.templates["method"]]

    def unstated(self, ask: kit.Ask) -> kit.Move:
        return estimate(self.known, read_reports(self.known, ())) | dict(self._estimates() or {})

    def worksheet(self) -> kit.Worksheet:
        known = self.known
        schema = known.estimates_schema
        # A person needs only what the tools read, and the others' shares are not that.
        schema = schema.only([name for name in schema.fields if name != "shares"])
        current = self._estimates() or estimate(known, read_reports(known, ()))
        heard = estimate(known, read_reports(known, self.view.events))
        return kit.Worksheet(schema, schema.parse(dict(current)), schema.parse(heard))

    def work_out(self, figures: kit.Move) -> list[kit.Note]:
        known = self.known
        notes = [belief_note(known, figures)]
        if known.settings.tools:
            standing = known.catalog.decision(standing_of(known.catalog, self.view.events)[1])
            notes += run_tools(known.catalog, known.believe(figures), standing)
        return notes
