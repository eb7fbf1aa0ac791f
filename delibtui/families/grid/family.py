"""The grid game, from MASBench (github.com/BUPT-GAMMA/MASBench)."""

from collections.abc import Sequence
from math import inf

from delibtui import kit
from delibtui.families.grid import board, bots, generator, importer, reports, scaffolds, secrecy
from delibtui.families.grid.game import OBSTACLES, GridGame
from delibtui.families.grid.headings import HEADINGS
from delibtui.families.grid.prompts import PROMPTS, write_brief
from delibtui.families.grid.rules import Gathering
from delibtui.families.grid.settings import GridSettings, GridSetup
from delibtui.families.grid.sight import Known
from delibtui.families.grid.world import ACTION, ITEM, PICK_UP, PUT_DOWN, QUANTITY, ROUND, World


def _forecast_move(turn: kit.Turn, longest: bool) -> kit.Move:
    if longest:
        return bots.huddle(turn)
    return {name: value for name, value in bots.honest(turn).items() if name != kit.TO}


def _unread(move: kit.Move) -> tuple[str, ...]:
    return {PICK_UP: (), PUT_DOWN: (ITEM,)}.get(move.get(ACTION, ""), (QUANTITY, ITEM))


def _turn_metrics(setup: GridSetup, events: Sequence[kit.Event]) -> list[kit.TurnMetrics]:
    total = sum(setup.game.goals.values())
    return [
        kit.TurnMetrics(
            event.turn,
            seat,
            {
                "team_score": event.data["delivered"] / total,
                "own_deliveries": sum(delivered.values()),
                "failed_action": int(seat in event.data["failed"]),
            },
        )
        for event in events
        if event.kind == ROUND
        for seat, delivered in event.data["deliveries"].items()
    ]


def _figures(game: GridGame) -> kit.Metrics:
    return {
        "reachable": int(not game.shortfall()),
        "targets": sum(game.goals.values()),
        "stock": sum(sum(held.values()) for held in game.piles.values()),
        "table_space": sum(map(game.capacity, game.tables)),
        "open_cells": sum(mark not in OBSTACLES for mark in game.marks.values()),
    }


class GridFamily(kit.Family[GridGame, GridSettings]):
    name = "grid"
    game_type = GridGame
    settings_type = GridSettings
    prompts = PROMPTS
    bots = bots.BOTS
    private_facts = reports.FACTS
    scaffolds = scaffolds.SCAFFOLDS
    data = kit.Data(
        generate=generator.generate,
        sizes_type=generator.Sizes,
        import_games=importer.import_maps,
        import_options=("unreachable",),
        figures=_figures,
    )
    display = kit.Display(
        headline=("score", "delivered", "failed_actions", "dropped_messages"),
        headings=HEADINGS,
        describe=board.describe,
        board=lambda setup, events: board.truth_panels(setup.game, events),
        aids_type=board.GridAids,
    )
    diagnostics = kit.Diagnostics(
        ranges=dict.fromkeys(("score", "payoff_*"), (0, 1))
        | dict.fromkeys(("delivered*", "failed_actions", "dropped_messages"), (0, inf)),
        turn_metrics=_turn_metrics,
        swap_secrets=lambda setup, seat, events: secrecy.swap_unseen(setup.game, seat, events),
        unread=_unread,
        forecast_move=_forecast_move,
    )

    def seats(self, setup: GridSetup) -> tuple[str, ...]:
        return setup.game.seats

    def brief(self, setup: GridSetup, seat: str) -> kit.Brief[Known]:
        return write_brief(setup, seat)

    def play(self, setup: GridSetup, dice: kit.Dice) -> kit.Script:
        return Gathering(setup).play()

    def score(self, setup: GridSetup, events: Sequence[kit.Event]) -> kit.Metrics:
        world = World.after(setup.game, events)
        rounds = [event.data for event in events if event.kind == ROUND]
        return {
            "score": world.delivered / sum(setup.game.goals.values()),
            "delivered": world.delivered,
            **{f"delivered_{seat}": sum(n.values()) for seat, n in world.deliveries.items()},
            "failed_actions": sum(len(played["failed"]) for played in rounds),
            "dropped_messages": sum(len(played["dropped"]) for played in rounds),
        }


FAMILY = GridFamily()
