"""A mean with its standard error and 95% interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist, fmean

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    """`n` counts episodes. One episode gives no spread, so the other fields may be None."""

    mean: float
    se: float | None
    low: float | None
    high: float | None
    n: int


@cache
def t_quantile(degrees: int, probability: float = (1 + CONFIDENCE) / 2) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees, probability))


def standard_error(values: Sequence[float]) -> float:
    mean, count = fmean(values), len(values)
    return math.sqrt(math.fsum((value - mean) ** 2 for value in values) / (count - 1) / count)


def unit_means(clusters: Sequence[Sequence[float]]) -> list[float]:
    """The independent observations. A game's repeats are not independent, so it counts once.

    With only one game, as in forks, the repeats are the sample, and speak for that game alone.
    """
    return list(clusters[0]) if len(clusters) == 1 else [fmean(cluster) for cluster in clusters]


def wilson(rate: float, size: float) -> tuple[float, float]:
    """An interval for a rate that stays within 0 and 1, and keeps its width at either end."""
    weight = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2 / size
    centre = (rate + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return (centre - margin if rate > 0 else 0.0), (centre + margin if rate < 1 else 1.0)


def estimate(clusters: Sequence[Sequence[float]], is_rate: bool = False) -> Estimate:
    """Each cluster is one game's repeats."""
    means = unit_means(clusters)
    episodes, games, mean = sum(map(len, clusters)), len(means), fmean(means)
    if is_rate:
        se = standard_error(means) if games > 1 else None
        # Repeats count for as much as they differ: from one a game up to one an episode.
        size = mean * (1 - mean) / se**2 if se and episodes > games else games
        return Estimate(mean, se, *wilson(mean, min(max(size, games), episodes)), episodes)
    if games < 2:
        return Estimate(mean, None, None, None, episodes)
    if min(means) == max(means):
        return Estimate(means[0], 0.0, means[0], means[0], episodes)
    se = standard_error(means)
    margin = t_quantile(games - 1) * se
    return Estimate(mean, se, mean - margin, mean + margin, episodes)
