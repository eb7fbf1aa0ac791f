"""Every deal of a game at once. This is the module that loads numpy, so import it when needed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from delibtui.families.stakeholders.deals import Deal, Shape, Verdict, decide
from delibtui.families.stakeholders.game import StakeholderGame

Array = NDArray[Any]


def totals(table: Sequence[Sequence[float]]) -> Array:
    """One party's score for each deal, with the last issue changing fastest."""
    sums = np.asarray(table[0])
    for row in table[1:]:
        sums = np.add.outer(sums, row).ravel()
    return sums


def deal_at(index: Any, shape: Shape) -> Deal:
    return tuple(map(int, np.unravel_index(index, shape)))


def index_of(deal: Deal, shape: Shape) -> int:
    return int(np.ravel_multi_index(deal, shape))


class Space:
    def __init__(self, game: StakeholderGame) -> None:
        self.scores = [totals(party.table) for party in game.parties]
        self.thresholds = game.thresholds

    def verdicts(self, bonus: int, margin: int = 0) -> Verdict:
        return decide(self.scores, [threshold + margin for threshold in self.thresholds], bonus)

    def pareto_optimal_passing(self) -> int:
        """Whatever dominates a passing deal passes too, so only those need comparing."""
        left = np.stack(self.scores)[:, self.verdicts(bonus=0).passes]
        left = left[:, np.argsort(-left.sum(axis=0))]
        count = 0
        while left.size:
            top = left[:, :1]
            count += int((left == top).all(axis=0).sum())
            left = left[:, (left > top).any(axis=0)]
        return count
