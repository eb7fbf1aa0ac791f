"""A scenario: issues, and parties with linear additive utilities over them."""

from collections.abc import Mapping, Sequence
from functools import cached_property, reduce
from itertools import pairwise
from math import inf, prod
from operator import add
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field, StrictFloat, StrictInt, model_validator

from delibtui.families.bargaining.cache import Cache
from delibtui.kit import Name, Strict, edited, require_distinct, require_known
from delibtui.kit.pareto import Array, totals

if TYPE_CHECKING:
    from delibtui.families.bargaining.frontier import Frontier

MAX_MAGNITUDE = 10**12
MAX_OPTIONS = 10_000
MAX_PARTIES = 12
MAX_OUTCOMES = 2_000_000
MAX_OUTCOMES_ABOVE_THREE_PARTIES = 100_000  # their frontier takes quadratic time at worst
DEFAULT_LEVELS = 10
FINER_OUTCOMES = 100_000
DECIMALS = 9

Amount = Annotated[float, Field(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE)]
Whole = Annotated[int, Field(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE)]
Value = str | int | float
Deal = Mapping[str, Value]  # an outcome: one value for each issue, by name

_FRONTIERS: Cache["Frontier"] = Cache()


def rounded(utility: float) -> float:
    """Bit for bit what numpy gives, so that a deal compares equal to its place on the frontier."""
    return round(utility * 10.0**DECIMALS) / 10.0**DECIMALS


def label(value: Value) -> str:
    return f"{value + 0.0:.13g}" if isinstance(value, float) else str(value)


def require_enumerable(outcomes: int, parties: int) -> None:
    limit = MAX_OUTCOMES if parties <= 3 else MAX_OUTCOMES_ABOVE_THREE_PARTIES
    if outcomes > limit:
        count = f"{outcomes:,}" if outcomes < 10**18 else "more than 10^18"
        raise ValueError(
            f"it has {count} outcomes, and the limit for {parties} parties is {limit:,}. "
            "Use fewer issues or values, a wider stride or fewer levels"
        )


class Issue(Strict):
    name: Name
    options: list[Name | StrictInt | StrictFloat] = Field([], max_length=MAX_OPTIONS)
    integers: tuple[Whole, Whole] | None = None
    stride: int = Field(1, ge=1)
    reals: tuple[Amount, Amount] | None = None
    levels: int = Field(DEFAULT_LEVELS, ge=2, le=MAX_OPTIONS)

    @model_validator(mode="after")
    def _check(self) -> Self:
        where = f"the issue {self.name!r}"
        if sum(map(bool, (self.options, self.integers, self.reals))) != 1:
            raise ValueError(f"{where} needs exactly one of options, integers and reals")
        if self.stride != 1 and not self.integers:
            raise ValueError(f"{where} has a stride, which only integers take")
        if self.levels != DEFAULT_LEVELS and not self.reals:
            raise ValueError(f"{where} has levels, which only reals take")
        if self.span and self.span[0] > self.span[1]:
            raise ValueError(f"{where} must give its lower end first")
        if self.integers and (self.integers[1] - self.integers[0]) % self.stride:
            raise ValueError(f"{where} has a stride of {self.stride} that misses its upper end")
        if any(not isinstance(o, str) and abs(o) > MAX_MAGNITUDE for o in self.options):
            raise ValueError(f"{where} has a number over the limit of {MAX_MAGNITUDE:,}")
        require_distinct(f"{self.name} option", [label(option) for option in self.options])
        return self

    @property
    def span(self) -> tuple[float, float] | None:
        return self.integers or self.reals

    @cached_property
    def grid(self) -> Sequence[Value]:
        """Every value, or for a real interval the evenly spaced ones that stand for it."""
        if self.integers:
            return range(self.integers[0], self.integers[1] + 1, self.stride)
        if not self.reals:
            return self.options
        low, high = self.reals
        inner = (low + (high - low) * n / (self.levels - 1) for n in range(1, self.levels - 1))
        tidy = (min(max(float(label(value)), low), high) for value in inner)
        return list(dict.fromkeys([low, *tidy, high]))

    @cached_property
    def by_label(self) -> dict[str, Value]:
        return {label(value): value for value in self.grid}


class Valuation(Strict):
    """One issue's term in a utility: `weight` times a table, a curve or a straight line."""

    weight: Amount = 1
    table: dict[Name, Amount] = Field(default={})
    # Straight between its points, and level outside them.
    curve: list[tuple[Amount, Amount]] = Field(default=[])
    slope: Amount = 1
    offset: Amount = 0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(map(bool, (self.table, self.curve, (self.slope, self.offset) != (1, 0)))) > 1:
            raise ValueError("give only one of a table, a curve, and a slope with an offset")
        if any(left[0] >= right[0] for left, right in pairwise(self.curve)):
            raise ValueError("the points of a curve must run from left to right")
        return self

    def points(self, value: Value) -> float:
        if self.table:
            return self.weight * self.table[label(value)]
        if self.curve:
            return self.weight * self._on_curve(float(value))
        return self.weight * (self.slope * (float(value) if self.slope else 0) + self.offset)

    def grid_points(self, issue: Issue) -> Array:
        import numpy as np

        if self.table or not issue.integers:
            return np.array([self.points(value) for value in issue.grid], dtype=float)
        values = np.arange(len(issue.grid), dtype=float) * issue.stride + issue.integers[0]
        if self.curve:
            xs, ys = zip(*self.curve, strict=True)
            return np.asarray(self.weight * np.interp(values, xs, ys))
        return np.asarray(self.weight * (self.slope * values + self.offset))

    def _on_curve(self, x: float) -> float:
        for (x0, y0), (x1, y1) in pairwise(self.curve):
            if x0 <= x < x1:
                return (y1 - y0) / (x1 - x0) * (x - x0) + y0
        return self.curve[0 if x < self.curve[0][0] else -1][1]

    def corners(self, issue: Issue) -> list[tuple[Value, float]]:
        """Values with their points: all of them, or those between which a range runs straight."""
        if self.table or not issue.span:
            return [(value, self.points(value)) for value in issue.grid]
        low, high = issue.span
        bends = [x for x, _ in self.curve if low < x < high]
        if issue.integers:
            below = [int(low + (x - low) // issue.stride * issue.stride) for x in bends]
            bends = [*below, *(x + issue.stride for x in below if x not in bends)]
        return [(value, self.points(value)) for value in sorted({low, *bends, high})]

    def require_fits(self, issue: Issue, where: str) -> None:
        if not self.table:
            if (self.slope or self.curve) and any(isinstance(o, str) for o in issue.options):
                raise ValueError(f"{where} needs a table, since its options are not numbers")
        elif issue.reals:
            raise ValueError(f"{where} is a real interval, which a table cannot cover")
        else:
            for value in issue.grid:
                if label(value) not in self.table:
                    raise ValueError(f"{where} has no value for {label(value)!r}")
            require_known(where, "option", self.table, issue.by_label)


class Party(Strict):
    name: Name
    background: str = Field("", max_length=20_000)  # for this party's eyes alone
    values: dict[Name, Valuation]
    bias: Amount = 0
    reserved_value: Amount | None = None
    discount: float = Field(1, gt=0)  # kept from an import; nothing here is discounted
    file: str = ""

    def utility(self, issues: Sequence[Issue], deal: Deal) -> float:
        return self._total([self.values[i.name].points(deal[i.name]) for i in issues])

    def every_utility(self, issues: Sequence[Issue]) -> Array:
        """One for each outcome, in the order of `deal_at`."""
        terms = [self.values[issue.name].grid_points(issue) for issue in issues]
        return totals([[self.bias], *terms]).round(DECIMALS)

    def extremes(self, issues: Sequence[Issue]) -> tuple[float, float]:
        terms = [[points for _, points in self.values[i.name].corners(i)] for i in issues]
        return self._total([min(t) for t in terms]), self._total([max(t) for t in terms])

    def _total(self, terms: Sequence[float]) -> float:
        # Not `sum`, which compensates for error from Python 3.12 on, as enumeration does not.
        return rounded(reduce(add, terms, float(self.bias)))

    @property
    def floor(self) -> float:
        return -inf if self.reserved_value is None else rounded(self.reserved_value)

    def takes(self, utility: float) -> bool:
        return utility >= self.floor

    def require_fits(self, issues: Sequence[Issue]) -> None:
        require_known(self.name, "issue", self.values, [issue.name for issue in issues])
        for issue in issues:
            if issue.name not in self.values:
                raise ValueError(f"{self.name} puts no value on the issue {issue.name!r}")
            self.values[issue.name].require_fits(issue, f"{self.name}'s {issue.name!r}")
        if max(map(abs, self.extremes(issues))) > MAX_MAGNITUDE:
            raise ValueError(f"{self.name}'s utility goes over the limit of {MAX_MAGNITUDE:,}")


class Scenario(Strict):
    title: Name
    story: str = Field("", max_length=20_000)
    issues: list[Issue] = Field(min_length=1, max_length=100)
    parties: list[Party] = Field(min_length=2, max_length=MAX_PARTIES)

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_distinct("issue", [issue.name for issue in self.issues])
        require_enumerable(self.outcomes, len(self.parties))
        for party in self.parties:
            party.require_fits(self.issues)
        return self

    @property
    def outcomes(self) -> int:
        return prod(len(issue.grid) for issue in self.issues)

    @cached_property
    def seats(self) -> tuple[str, ...]:
        return tuple(f"party_{index}" for index in range(len(self.parties)))

    @cached_property
    def ranges(self) -> list[tuple[float, float]]:
        return [party.extremes(self.issues) for party in self.parties]

    @cached_property
    def fingerprint(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    @property
    def frontier(self) -> "Frontier":
        return _FRONTIERS.get(self.fingerprint, self._search)

    def _search(self) -> "Frontier":
        from delibtui.families.bargaining.frontier import frontier_of  # it loads numpy

        rows = (party.every_utility(self.issues) for party in self.parties)
        floors = [party.floor for party in self.parties]
        return frontier_of(rows, floors, self.baselines, self.ranges)

    @cached_property
    def finer(self) -> "Scenario":
        """The same scenario with as many levels on its real issues as can quickly be searched."""
        reals = [issue for issue in self.issues if issue.reals]
        if not reals or self.outcomes >= FINER_OUTCOMES:
            return self
        growth = (FINER_OUTCOMES / self.outcomes) ** (1 / len(reals))
        issues = [
            edited(issue, levels=min(int(issue.levels * growth), MAX_OPTIONS))
            if issue.reals
            else issue
            for issue in self.issues
        ]
        return edited(self, issues=issues)

    def utilities(self, deal: Deal | None) -> list[float]:
        """With no deal each party gets its reserved value, or its worst utility if it has none."""
        if deal is not None:
            return [party.utility(self.issues, deal) for party in self.parties]
        return [
            worst if party.reserved_value is None else rounded(party.reserved_value)
            for party, (worst, _) in zip(self.parties, self.ranges, strict=True)
        ]

    @property
    def baselines(self) -> list[float]:
        """What gains are measured from: the larger of the reserved value and the worst utility."""
        pairs = zip(self.parties, self.ranges, strict=True)
        return [max(party.floor, worst) for party, (worst, _) in pairs]


def normalised(utility: float, worst: float, best: float) -> float:
    """A party to whom all deals are alike has 1 for any of them."""
    return (utility - worst) / (best - worst) if best > worst else float(utility >= best)


def deal_at(issues: Sequence[Issue], index: int) -> dict[str, Value]:
    """The outcome at a place in enumeration order, in which the last issue varies fastest."""
    values = []
    for issue in reversed(issues):
        index, place = divmod(index, len(issue.grid))
        values.append(issue.grid[place])
    return {issue.name: value for issue, value in zip(issues, reversed(values), strict=True)}
