"""Enumerating the outcomes, and keeping the results within a budget of memory."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from delibtui.families.bargaining.game import DECIMALS, Issue, Party, Valuation, rounded

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

CACHE_BYTES = 128 * 2**20
CACHE_ENTRIES = 1024


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


ResultT = TypeVar("ResultT", bound=Sized)


class Cache(Generic[ResultT]):
    """The most recently used results. One is built at a time, which bounds the peak as well."""

    def __init__(self) -> None:
        self._kept: OrderedDict[str, ResultT] = OrderedDict()
        self._bytes = 0
        self._lock = Lock()

    def get(self, key: str, build: Callable[[], ResultT]) -> ResultT:
        with self._lock:
            if key not in self._kept:
                self._kept[key] = build()
                self._bytes += self._kept[key].nbytes + len(key)
            self._kept.move_to_end(key)
            while len(self._kept) > (1 if self._bytes > CACHE_BYTES else CACHE_ENTRIES):
                old_key, old = self._kept.popitem(last=False)
                self._bytes -= old.nbytes + len(old_key)
            return self._kept[key]


def _term(issue: Issue, valuation: Valuation) -> Floats:
    if valuation.table or not issue.integers:
        return np.array([valuation.points(value) for value in issue.grid], dtype=float)
    values = np.arange(len(issue.grid), dtype=float) * issue.stride + issue.integers[0]
    if valuation.curve:
        xs, ys = zip(*valuation.curve, strict=True)
        return np.asarray(valuation.weight * np.interp(values, xs, ys))
    return np.asarray(valuation.weight * (valuation.slope * values + valuation.offset))


def enumerate_utilities(issues: Sequence[Issue], party: Party) -> Floats:
    totals = np.array([party.bias], dtype=float)
    for issue in issues:
        totals = np.add.outer(totals, _term(issue, party.values[issue.name])).ravel()
    return totals.round(DECIMALS)


@dataclass(frozen=True)
class Ladder:
    """One party's outcomes from worst to best. Those of equal utility keep enumeration order."""

    utilities: Floats
    outcomes: Indices

    @property
    def nbytes(self) -> int:
        return self.utilities.nbytes + self.outcomes.nbytes

    @property
    def best(self) -> float:
        return float(self.utilities[-1])

    @property
    def second_best(self) -> float:
        return float(self.utilities[max(self.rung(self.best) - 1, 0)])

    def rung(self, floor: float) -> int:
        """The place of the lowest outcome at or above `floor`, or of the best if there is none."""
        return int(np.searchsorted(self.utilities, min(rounded(floor), self.best)))

    def lowest_from(self, floor: float) -> int:
        return int(self.outcomes[self.rung(floor)])

    def around(self, target: float, floor: float, count: int) -> list[int]:
        """The outcomes nearest to `target` that are worth `floor` or more, the best first."""
        middle = self.rung(max(target, floor))
        first, last = max(middle - count, self.rung(floor)), min(middle + count, len(self.outcomes))
        nearest = sorted(range(first, last), key=lambda rung: abs(self.utilities[rung] - target))
        return [int(self.outcomes[rung]) for rung in sorted(nearest[:count], reverse=True)]

    def kindest_from(self, floor: float, issues: Sequence[Issue], others: Sequence[Party]) -> int:
        """Of the outcomes at or above `floor`, the best for whichever other party gains least."""
        candidates = self.outcomes[self.rung(floor) :][::-1]  # a tie goes to this party's better
        least = np.full(len(candidates), np.inf)
        for other in others:
            worst, best = other.extremes(issues)
            base = worst if other.reserved_value is None else max(worst, other.reserved_value)
            gains = enumerate_utilities(issues, other)[candidates] - base
            least = np.minimum(least, gains / (best - base if best > base else 1))
        return int(candidates[least.argmax()])


_LADDERS: Cache[Ladder] = Cache()


def ladder_of(issues: Sequence[Issue], party: Party, fingerprint: str) -> Ladder:
    def build() -> Ladder:
        utilities = enumerate_utilities(issues, party)
        order = utilities.argsort(kind="stable")
        return Ladder(utilities[order], order)

    return _LADDERS.get(fingerprint, build)
