"""Who is ahead of whom, from the games that each two of them shared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Generic, TypeVar

from delibtui.stats.arms import MeasuredArm
from delibtui.stats.differences import games_needed, gap_and_p, holm
from delibtui.stats.estimates import LEVEL
from delibtui.stats.pairing import shared_by

ArmT = TypeVar("ArmT", bound=MeasuredArm)


@dataclass(frozen=True)
class Lead:
    """Of one arm over another. It is negative for the one behind."""

    gap: float
    pairs: int
    is_significant: bool
    games_needed: int | None


class Ranking(Generic[ArmT]):
    """Every two are tested, with Holm's correction over them all."""

    def __init__(
        self,
        arms: Sequence[ArmT],
        metric: str,
        compared: Callable[[ArmT, ArmT], bool] = lambda a, b: True,
    ) -> None:
        scored = [arm for arm in arms if metric in arm.metrics]
        met = [
            (a, b, pairs)
            for a, b in combinations(scored, 2)
            if compared(a, b)
            and compared(b, a)
            and (pairs := shared_by(a, b).evidence(metric, a.bounds(metric)))
        ]
        found = [gap_and_p(pairs) for *_, pairs in met]
        adjusted = holm([p for _, p in found])
        needs = games_needed([pairs for *_, pairs in met])
        self.comparisons = len(met)
        self._leads: dict[int, list[tuple[ArmT, Lead]]] = {id(arm): [] for arm in arms}
        for (a, b, pairs), (gap, _), p, needed in zip(met, found, adjusted, needs, strict=True):
            gap, is_significant = round(gap, 12), p is not None and p < LEVEL
            self._leads[id(a)].append((b, Lead(gap, len(pairs), is_significant, needed)))
            self._leads[id(b)].append((a, Lead(-gap, len(pairs), is_significant, needed)))

        def behind(arm: ArmT) -> tuple[float, ...]:
            """By its losses on shared games. One that met nobody has no rank, and comes last."""
            if metric not in arm.metrics:
                return (2,)
            gaps = [lead.gap for _, lead in self.leads(arm)]
            return not gaps, sum(gap < 0 for gap in gaps), -arm.metrics[metric].mean

        self.order = sorted(arms, key=behind)

    def leads(self, arm: ArmT) -> list[tuple[ArmT, Lead]]:
        """Over each other arm with which it shared a game."""
        return self._leads[id(arm)]

    def ranks(self, arm: ArmT) -> tuple[int, int] | None:
        """The best and the worst that it may have, among those that met another.

        A range misses only if some test put two in the wrong order, and Holm's correction bounds
        the chance of that over all the tests. So the ranges hold together.
        """
        if not self.leads(arm):
            return None
        clear = [lead.gap for _, lead in self.leads(arm) if lead.is_significant]
        ranked = sum(map(bool, self._leads.values()))
        return 1 + sum(gap < 0 for gap in clear), ranked - sum(gap > 0 for gap in clear)
