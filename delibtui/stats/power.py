"""What a test can find with so many observations, at a given level."""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from typing import Any

POWER = 0.8
STEPS = 4000  # of the search for an effect
DRAWS = 2000
FEW_SIGNINGS = 200  # where fewer than this are significant, t overstates the test's power
LOWEST_GAPS = 11


def least_p(pairs: int) -> float:
    """When every gap has the same sign."""
    return min(math.ldexp(2, -pairs), 1)


def fewest_pairs(level: float) -> int:
    return bisect_left(range(1100), True, key=lambda pairs: least_p(pairs) < level)


def _spread_ratios(degrees: float) -> Any:
    """How the standard deviation of a sample stands to the true one, at evenly spaced quantiles."""
    import numpy as np
    from scipy.special import chdtri

    return np.sqrt(chdtri(degrees, (np.arange(40) + 0.5) / 40) / degrees)


def detectable_errors(degrees: float, level: float) -> float | None:
    """For a t test, in standard errors, allowing for that figure's own noise."""
    import numpy as np
    from scipy.special import nctdtr, stdtrit

    critical, ratios = stdtrit(degrees, 1 - level / 2), _spread_ratios(degrees)
    return _least(lambda k: 1 - np.nan_to_num(nctdtr(degrees, k * ratios, critical)).mean(), 40)


@cache
def detectable_shift(pairs: int, level: float) -> float | None:
    """In standard deviations of normal gaps."""
    import numpy as np

    if least_p(pairs) >= level:
        return None
    shift = (detectable_errors(pairs - 1, level) or 0) / math.sqrt(pairs)
    if level > FEW_SIGNINGS * least_p(pairs):
        return shift
    # Shifted gaps are significant once few enough of their subsets have a mean below 0.
    allowed = math.ceil(level / least_p(pairs)) - 2
    draws, kept = np.random.RandomState(0), min(pairs, LOWEST_GAPS)
    lowest = np.sort(draws.standard_normal((DRAWS, pairs)))[:, :kept]
    subsets = (np.arange(1, 2**kept)[:, None] >> np.arange(kept)) & 1
    means = lowest @ (subsets / subsets.sum(axis=1, keepdims=True)).T
    needed = -np.partition(means, allowed)[:, allowed]
    return max(shift, float(np.quantile(needed[:, None] / _spread_ratios(pairs - 1), POWER)))


@cache
def detectable_rate(pairs: int, level: float, losses: float) -> float | None:
    """For yes or no: by how much the share of wins must pass that of `losses`."""
    import numpy as np
    from scipy.special import bdtr, bdtrik

    decided = np.arange(fewest_pairs(level), pairs + 1)
    most_losses = np.maximum(np.ceil(bdtrik(level / 2, decided, 0.5) - 1e-9) - 1, 0)

    def power(effect: float) -> float:
        either = min(2 * losses + effect, 1)
        chances = bdtr(decided, pairs, either) - bdtr(decided - 1, pairs, either)
        return float(chances @ bdtr(most_losses, decided, (1 - effect / either) / 2))

    return _least(power, 1) if len(decided) else None


def _least(power: Callable[[float], float], most: float) -> float | None:
    effects = range(1, STEPS + 1)
    found = bisect_left(effects, True, key=lambda step: power(most * step / STEPS) >= POWER)
    return most * effects[found] / STEPS if found < STEPS else None
