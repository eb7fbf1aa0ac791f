"""Bargaining: parties with opposed interests trade offers until all back one or time runs out."""

from collections.abc import Sequence
from typing import Any

from delibtui import kit
from delibtui.families.bargaining import board, casino, generator, importer, scoring, statements
from delibtui.families.bargaining.bots import BOTS
from delibtui.families.bargaining.game import Party, Scenario, Valuation, deal_at
from delibtui.families.bargaining.headings import HEADINGS
from delibtui.families.bargaining.knowledge import Knowledge
from delibtui.families.bargaining.moves import ACTION, END, OFFER, deal_of, offer_field, offering
from delibtui.families.bargaining.prompts import PROMPTS
from delibtui.families.bargaining.rules import AlternatingOffers
from delibtui.families.bargaining.scaffolds import SCAFFOLDS
from delibtui.families.bargaining.settings import BargainingSettings

BargainingSetup = kit.Setup[Scenario, BargainingSettings]


def _score_decision(game: Scenario, decision: Any) -> kit.Metrics:
    if decision is None:
        return scoring.score_deal(game, None)
    if not isinstance(decision, dict):
        raise kit.InputError("a decision is a map from issue to value, or null for no agreement.")
    names = {kit.fold(issue.name): issue.name for issue in game.issues}
    kit.require_distinct("issue", list(decision))
    for name in decision:
        if kit.fold(name) not in names:
            raise kit.unknown("issue", name, names.values())
    offer = offer_field(game.issues).parse(decision)
    return scoring.score_deal(game, deal_of(game.issues, offer))


def _swap_secrets(setup: BargainingSetup, seat: str, events: Sequence[kit.Event]) -> Scenario:
    game = setup.game

    def reversed_taste(valuation: Valuation) -> Valuation:
        return kit.edited(valuation, weight=-2 * valuation.weight or 1)

    def swapped(party: Party) -> Party:
        party = kit.edited(party, background=f"{party.background} Changed.", discount=0.123)
        if setup.settings.partner_utility == "known":
            return party
        values = {name: reversed_taste(valuation) for name, valuation in party.values.items()}
        reserved = (party.reserved_value or 0) - 7
        return kit.edited(party, values=values, bias=party.bias + 3, reserved_value=reserved)

    seated = zip(game.seats, game.parties, strict=True)
    return kit.edited(game, parties=[p if other == seat else swapped(p) for other, p in seated])


def _forecast_move(turn: kit.Turn, longest: bool) -> kit.Move:
    return offering(deal_at(turn.view.brief.facts.issues, 0)) if longest else {ACTION: END}


class Bargaining(kit.Family[Scenario, BargainingSettings]):
    name = "bargaining"
    game_type = Scenario
    settings_type = BargainingSettings
    prompts = PROMPTS
    bots = BOTS
    scaffolds = SCAFFOLDS
    data = kit.Data(
        generate=generator.generate,
        sizes_type=generator.Sizes,
        source_note="The stories, issues and names are model-written.",
        import_games=importer.import_games,
        imported_settings=casino.Dialogue.imported_settings,
        import_logs=casino.Dialogue.import_logs,
        published_datasets={
            "casino": "data/split/casino_train.json in github.com/kushalchawla/CaSiNo"
        },
        import_options=importer.OPTIONS,
        figures=scoring.scenario_figures,
        require_playable=lambda s: kit.require_seats("strategy", s.settings.strategy, s.game.seats),
        score_decision=_score_decision,
    )
    display = kit.Display(
        headline=("score", "agreement", "welfare", "nash_distance", "offers_below_reserved"),
        headings=HEADINGS,
        describe=board.describe_scenario,
        board=lambda setup, events: board.draw_board(setup.game, events),
        aids_type=board.BargainingAids,
    )
    diagnostics = kit.Diagnostics(
        rates=("agreement", "rational", "ended", "timed_out"),
        ranges=scoring.RANGES,
        turn_metrics=lambda setup, events: scoring.offer_metrics(setup.game, events),
        diagnoses=scoring.DIAGNOSES,
        diagnose=lambda setup, events: scoring.deals_below_reserved(setup.game, events),
        swap_secrets=_swap_secrets,
        unread=lambda move: () if move.get(ACTION) == OFFER else (OFFER,),
        forecast_move=_forecast_move,
    )
    private_facts = kit.Facts(
        of=lambda setup, seat, events: statements.facts_of(Knowledge.of(setup, seat)),
        help=statements.HELP,
        deaf_bots=tuple(name for name in BOTS if name not in ("honest", "silent")),
        assess=lambda setup, events, said: statements.assess(events, said),
    )

    def seats(self, setup: BargainingSetup) -> tuple[kit.Seat, ...]:
        return tuple(map(kit.Seat, setup.game.seats, (party.name for party in setup.game.parties)))

    def brief(self, setup: BargainingSetup, seat: str) -> kit.Brief[Knowledge]:
        return Knowledge.of(setup, seat).brief()

    def play(self, setup: BargainingSetup, dice: kit.Dice) -> kit.Script:
        known = {seat: Knowledge.of(setup, seat) for seat in setup.game.seats}
        return AlternatingOffers(setup.game.issues, setup.settings, known).play()

    def score(self, setup: BargainingSetup, events: Sequence[kit.Event]) -> kit.Metrics:
        return scoring.score_episode(setup.game, events)


FAMILY = Bargaining()
