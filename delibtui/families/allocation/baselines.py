"""What an allocation scores without talk, which shows how much the private knowledge matters."""

from dataclasses import replace

from delibtui.families.allocation.game import AllocationGame
from delibtui.families.deliberation.solver import solve
from delibtui.families.deliberation.world import Belief


def baselines(game: AllocationGame) -> dict[str, float]:
    """The leader's score alone (`solo_nr`), and when told all resources (`blind_nr`).

    The blind leader takes its own values to hold for every seat.
    """

    def nr(belief: Belief) -> float:
        return game.packing.reward(solve(game.catalog.packing(belief))) / game.optimum

    leader = game.catalog.seats[-1]
    holding = game.holdings[leader]
    return {
        "blind_nr": nr(replace(game.truth, values=dict.fromkeys(game.seats, holding.values))),
        "solo_nr": nr(Belief.from_holdings({leader: holding})),
    }
