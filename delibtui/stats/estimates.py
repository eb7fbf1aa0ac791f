"""A mean with its standard error and 95% interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from delibtui.stats.bounds import UNBOUNDED, Bounds, within_reach

LEVEL = 0.05


@dataclass(frozen=True)
class Estimate:
    """One sample gives no spread, so `se`, `low` and `high` may be None."""

    mean: float
    se: float | None
    low: float | None
    high: float | None
    n: int  # episodes, with copies counted once
    games: int = 1
    missing: int = 0  # episodes that failed or are unfinished
    mixes_reply_modes: bool = False


@dataclass(frozen=True)
class Samples:
    """Independent observations. One that stands for several copies weighs as much as they do."""

    values: Sequence[float]
    weights: Sequence[float] | None = None

    @property
    def is_constant(self) -> bool:
        """But for float noise."""
        return math.isclose(min(self.values), max(self.values), rel_tol=1e-12, abs_tol=2e-12)

    @property
    def mean(self) -> float:
        return float(self.values[0] if self.is_constant else fmean(self.values, self.weights))

    @property
    def variance(self) -> float:
        mean = self.mean
        return (
            0.0 if self.is_constant else fmean([(v - mean) ** 2 for v in self.values], self.weights)
        )

    @property
    def size(self) -> float:
        """Kish's effective number, which uneven weights bring below the count."""
        if self.weights is None:
            return len(self.values)
        return sum(self.weights) ** 2 / sum(weight**2 for weight in self.weights)

    @property
    def se(self) -> float | None:
        return math.sqrt(self.variance / (self.size - 1)) if len(self.values) > 1 else None


def estimate(
    samples: Samples, bounds: Bounds = UNBOUNDED, is_rate: bool = False, level: float = LEVEL
) -> Estimate:
    count = len(samples.values)
    ends = within_reach(bounds, samples.values)
    low, high = interval_of(samples, ends, level) if count > 1 or is_rate else (None, None)
    return Estimate(samples.mean, samples.se, low, high, count)


def interval_of(samples: Samples, ends: Bounds, level: float = LEVEL) -> Bounds | tuple[None, None]:
    """Quantiles of the mean under Dirichlet weights, with one unseen sample shared by the `ends`.

    That sample stands for rare outcomes, such as the zero that a strong model has not yet scored.
    It is split evenly where the values are spread smoothly. It moves to the end that a limit faces
    as they become all or nothing, which gives Clopper and Pearson's interval, or as one value at
    that end would outweigh all the spread that was seen.
    """
    from scipy.special import betaincinv

    least, most = min(samples.values), max(samples.values)
    if ends[0] == ends[1]:
        return None, None
    mean, size = samples.mean, samples.size
    squares, lumpy = samples.variance * size, lumpiness(samples, ends)

    def limit(near: float, far: float, probability: float) -> float:
        if math.isclose(mean, near, abs_tol=2e-12):
            return mean
        outweighs = (mean - near) ** 2 / ((mean - near) ** 2 + squares)
        share = (1 + min(2 * lumpy + outweighs, 1) ** 3) / 2
        centre, variance = _with_unseen(mean, squares, size, near, far, share)
        # The beta distribution with that mean and variance, over the values that have weight.
        reached = (least, most, near, far if share < 1 else near)
        start, span = min(reached), max(reached) - min(reached)
        place = (centre - start) / span
        weight = place * (1 - place) * span**2 * (size + 2) / variance - 1
        return start + span * float(betaincinv(place * weight, (1 - place) * weight, probability))

    low, high = limit(*ends, level / 2), limit(ends[1], ends[0], 1 - level / 2)
    return min(low, mean), max(high, mean)


def lumpiness(samples: Samples, ends: Bounds) -> float:
    """From 0 to 1, which it is when every value lies at one of the ends."""
    if ends[0] == ends[1]:
        return 0.0
    size = samples.size
    centre, variance = _with_unseen(samples.mean, samples.variance * size, size, *ends, 0.5)
    return variance / ((centre - ends[0]) * (ends[1] - centre))


def _with_unseen(
    mean: float, squares: float, size: float, near: float, far: float, share: float
) -> tuple[float, float]:
    """The mean and variance with one more sample, of which `share` is at `near`."""
    shift = (share * (near - mean) + (1 - share) * (far - mean)) / (size + 1)
    squares += share * (near - mean) ** 2 + (1 - share) * (far - mean) ** 2
    return mean + shift, squares / (size + 1) - shift**2
