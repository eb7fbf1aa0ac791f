"""What a menu scores without talk, which shows how much the private knowledge matters."""

from statistics import fmean

from delibtui.families.deliberation.solver import solve
from delibtui.families.deliberation.world import Belief
from delibtui.families.menu.game import MenuGame


def baselines(game: MenuGame) -> dict[str, float]:
    """`blind_nr` knows the stock but no guest; `solo_nr` knows what one seat does, on average."""

    def nr(belief: Belief) -> float:
        return game.packing.reward(solve(game.catalog.packing(belief))) / game.optimum

    return {
        "blind_nr": nr(Belief(game.truth.totals)),
        "solo_nr": fmean(
            nr(Belief.from_holdings({seat: holding})) for seat, holding in game.holdings.items()
        ),
    }
