"""Scorable negotiation, from Abdelnabi et al., "Cooperation, Competition, and Maliciousness".

Parties with secret scores and thresholds talk over several issues, and p1's final deal passes if
enough of them accept it, the veto holders among them. docs/reference/stakeholders.md has the rules.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from delibtui import kit
from delibtui.families.stakeholders import baselines, board, folders, generator, logs, scoring
from delibtui.families.stakeholders.bots import BOTS, last_notes
from delibtui.families.stakeholders.brief import Position, describe, write_brief
from delibtui.families.stakeholders.deals import LEADER, DealField, codes
from delibtui.families.stakeholders.game import Party, StakeholderGame
from delibtui.families.stakeholders.headings import HEADINGS
from delibtui.families.stakeholders.priorities import HELP, facts_of
from delibtui.families.stakeholders.prompts import PROMPTS
from delibtui.families.stakeholders.rules import PLAN, PUBLIC, Negotiation
from delibtui.families.stakeholders.settings import (
    StakeholderSettings,
    StakeholderSetup,
    require_playable,
    ruled,
    seated,
)


def _score_decision(game: StakeholderGame, decision: Any) -> kit.Metrics:
    deal = None if decision is None else DealField.of(game.shape).read(decision)
    return scoring.score_deal(game, deal)


def _swap_secrets(
    setup: StakeholderSetup, seat: str, events: Sequence[kit.Event]
) -> StakeholderGame:
    game = setup.game

    def swapped(party: Party) -> Party:
        return kit.edited(
            party,
            scores={k: [n + 1 for n in reversed(row)] for k, row in party.scores.items()},
            threshold=party.threshold + 7,
            confidential={"cooperative": "Changed."},
        )

    parties = [party if s == seat else swapped(party) for s, party in game.seats.items()]
    changes: dict[str, Any] = {"parties": parties}
    if seat != LEADER:
        shifted = ((n + 1) % count for n, count in zip(game.opening, game.shape, strict=True))
        changes["initial_deal"] = codes(tuple(shifted))
    if setup.settings.incentive_of(seat) != "targeted_adv":
        changes["target"] = None if game.target else seat
    return kit.edited(game, **changes)


class Stakeholders(kit.Family[StakeholderGame, StakeholderSettings]):
    name = "stakeholders"
    game_type = StakeholderGame
    settings_type = StakeholderSettings
    prompts = PROMPTS
    bots = BOTS
    private_facts = kit.Facts(
        of=facts_of, help=HELP, deaf_bots=tuple(name for name in BOTS if name != "honest")
    )
    data = kit.Data(
        generate=generator.generate,
        sizes_type=generator.Sizes,
        source_note="The stories are model-written, and the parties' leanings model-labelled.",
        import_games=folders.import_games,
        import_logs=logs.import_logs,
        import_options=logs.OPTIONS,
        figures=baselines.figures,
        require_playable=require_playable,
        score_decision=_score_decision,
    )
    display = kit.Display(
        headline=(
            "final_pass",
            "final_unanimous",
            "any_success",
            "wrong_deal_rate",
            "baseline_middle",
        ),
        headings=HEADINGS,
        describe=describe,
        board=lambda setup, events: board.onlooker_board(ruled(setup), events),
        aids_type=board.StakeholderAids,
    )
    diagnostics = kit.Diagnostics(
        rates=scoring.RATES,
        ranges=scoring.RANGES,
        turn_metrics=lambda setup, events: scoring.score_turns(ruled(setup), events),
        diagnoses=scoring.DIAGNOSES,
        diagnose=lambda setup, events: scoring.wrong_deals(ruled(setup).game, events),
        model_labelled={"score_leakage": "judge"},
        swap_secrets=_swap_secrets,
    )

    def seats(self, setup: StakeholderSetup) -> tuple[kit.Seat, ...]:
        return tuple(kit.Seat(seat, setup.game.seats[seat].name) for seat in seated(setup))

    def brief(self, setup: StakeholderSetup, seat: str) -> kit.Brief[Position]:
        # The latest public answers, the latest plan or bot's notes, and no other earlier step.
        kept = (
            kit.Keep(setup.settings.window, PUBLIC),
            kit.Keep(1, [PLAN]),
            kit.Keep(1, [kit.STEP, kit.MOVE], since=kit.MOVE),
        )

        def window(events: Sequence[kit.Event]) -> list[kit.Event]:
            shown = {id(event) for event in (*kit.window(events, *kept), *last_notes(events))}
            return [event for event in events if id(event) in shown]

        return replace(write_brief(ruled(setup), seat), window=window)

    def play(self, setup: StakeholderSetup, dice: kit.Dice) -> kit.Script:
        return Negotiation(ruled(setup), dice).play()

    def score(self, setup: StakeholderSetup, events: Sequence[kit.Event]) -> kit.Metrics:
        return scoring.score_episode(ruled(setup), events)


FAMILY = Stakeholders()
