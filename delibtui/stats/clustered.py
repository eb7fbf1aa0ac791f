"""A difference between arms whose observations come in groups, such as one person's games.

It is least squares with an effect for each game, and Bell and McCaffrey's bias-reduced
cluster-robust standard error (CR2), with Satterthwaite's degrees of freedom.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from statistics import fmean
from typing import Any, NamedTuple

from delibtui.stats.bounds import UNBOUNDED, Bounds, within_reach
from delibtui.stats.estimates import Samples, lumpiness
from delibtui.stats.grouping import grouped

NOISE = 1e-10


class Slot(NamedTuple):
    group: int
    cell: int  # a game, and a place at its table. Both sides are in every cell.
    side: int  # 0 for the arm, and 1 for its baseline


class Fit(NamedTuple):
    difference: float
    se: float | None = None  # None where a side is one group, whose spread cannot be known
    degrees: float = 0


@dataclass(frozen=True)
class Clusters:
    """Each group's mean in each cell that it played."""

    slots: tuple[Slot, ...]
    values: tuple[float, ...]
    games: int
    bounds: Bounds = UNBOUNDED
    both_people: bool = True
    constant: tuple[bool, bool] = (False, False)  # a side of scripts that always play alike

    def __len__(self) -> int:
        return self.games

    @property
    def groups(self) -> tuple[int, int]:
        ours, theirs = (len({s.group for s in self.slots if s.side == side}) for side in (0, 1))
        return ours, theirs

    @cached_property
    def fit(self) -> Fit:
        import numpy as np

        design, values = _design(self.slots), np.array(self.values, float)
        difference = round(float(design.weights @ values), 12) + 0.0
        varying = [side for side in (0, 1) if not self.constant[side]]
        if design.degrees < 1 - NOISE or any(self.groups[side] < 2 for side in varying):
            return Fit(difference)
        scores = design.adjusted * (design.centred(values) - difference * design.contrast)
        squares = np.bincount(design.group, scores) ** 2
        variance = squares.sum()
        if self.both_people:
            # A small arm that happens to agree with itself is no steadier than the other.
            sizes = np.bincount(design.group, design.weights**2)
            variance = max(variance, (squares / sizes).mean() * sizes.sum())

        def by_side(amounts: Any) -> list[Any]:
            return [np.bincount(design.group, amounts * (design.side == s)) ** 2 for s in varying]

        shares = by_side(design.weights)
        counts = [share.sum() ** 2 / (share**2).sum() for share in shares]
        # The least of those for independent games, for a group's games as one, and as was seen.
        degrees = min(
            design.degrees,
            *(_welch([p.sum() for p in parts], counts) for parts in (shares, by_side(scores))),
        )
        step = math.hypot(*(share.sum() for share in shares))
        se = math.sqrt(variance)
        return Fit(difference, max(se, step * self._unseen(is_flat=se < NOISE)), max(degrees, 1))

    def _unseen(self, *, is_flat: bool) -> float:
        """How far off one more group may be, where outcomes are all or nothing, or never varied."""
        own = grouped(zip(self.slots, self.values, strict=True), lambda o: (o[0].group, o[0].side))
        means = Samples([fmean(value for _, value in seen) for seen in own.values()])
        low, high = ends = within_reach(self.bounds, self.values, deviations=0)
        least = (high - low) * lumpiness(means, ends) ** 3
        if means.is_constant:
            return high - low if is_flat else least
        return max(least, is_flat * (max(self.values) - min(self.values)))


def _welch(variances: Sequence[float], counts: Sequence[float]) -> float:
    spread = sum(v**2 / max(n - 1, NOISE) for v, n in zip(variances, counts, strict=True))
    return float(sum(variances) ** 2 / spread) if sum(variances) > NOISE**2 else math.inf


class _Design:
    """All that depends only on who played what."""

    def __init__(self, slots: Sequence[Slot]) -> None:
        import numpy as np

        self.group, self.cell = (
            np.unique(column, return_inverse=True)[1] for column in np.array(slots).T[:2]
        )
        self.side = np.array([slot.side for slot in slots])
        self.sizes = np.bincount(self.cell)
        self.contrast = self.centred(1.0 - self.side)
        length = math.sqrt(self.contrast @ self.contrast)
        self.weights = self.contrast / length**2
        self.adjusted = np.zeros(len(slots))
        fitted = []
        for rows in grouped(range(len(slots)), lambda row: slots[row].group).values():
            # Its rows of an orthonormal basis of the model: the cells, and then the arm.
            basis = np.zeros((len(rows), len(self.sizes) + 1))
            basis[range(len(rows)), self.cell[rows]] = self.sizes[self.cell[rows]] ** -0.5
            basis[:, -1] = self.contrast[rows] / length
            left, axes = np.linalg.eigh(np.eye(len(rows)) - basis @ basis.T)
            stretch = (left > NOISE) / np.sqrt(np.maximum(left, NOISE))
            self.adjusted[rows] = axes @ (stretch * (axes.T @ self.weights[rows]))
            fitted.append((self.adjusted[rows] @ self.adjusted[rows], self.adjusted[rows] @ basis))
        whole, within = map(np.array, zip(*fitted, strict=True))
        taken = (within**2).sum(axis=1)
        trace = (whole - taken).sum()
        squares = whole @ whole - 2 * whole @ taken + ((within.T @ within) ** 2).sum()
        self.degrees = float(trace**2 / squares) if trace > NOISE else 0.0

    def centred(self, values: Any) -> Any:
        import numpy as np

        return values - (np.bincount(self.cell, values) / self.sizes)[self.cell]


_design = lru_cache(16)(_Design)  # most metrics are defined for the same episodes
