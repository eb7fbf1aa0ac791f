"""What a test can find with so many observations, at a given level."""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

POWER = 0.8
STEPS = 4000  # of the search for an effect
DRAWS = 2000
FEW_SIGNINGS = 200  # where fewer than this are significant, t overstates the test's power
LOWEST_GAPS = 11
NEGLIGIBLE = 1e-12  # a chance


def least_p(pairs: int) -> float:
    """When every gap has the same sign."""
    return min(math.ldexp(2, -pairs), 1)


def fewest_pairs(level: float) -> int:
    return bisect_left(range(1100), True, key=lambda pairs: least_p(pairs) < level)


@lru_cache(64)
def _spread_ratios(degrees: float) -> Any:
    """How the standard deviation of a sample stands to the true one, at evenly spaced quantiles."""
    import numpy as np
    from scipy.special import chdtri

    return np.sqrt(chdtri(degrees, (np.arange(40) + 0.5) / 40) / degrees)


def t_power(errors: float, degrees: float, level: float, pilot_degrees: float) -> float:
    """For a difference of so many standard errors, averaged over the pilot's noise in that unit."""
    import numpy as np
    from scipy.special import nctdtr, stdtrit

    critical, ratios = stdtrit(degrees, 1 - level / 2), _spread_ratios(pilot_degrees)
    return float(1 - np.nan_to_num(nctdtr(degrees, errors * ratios, critical)).mean())


def detectable_errors(degrees: float, level: float) -> float | None:
    """For a t test, in standard errors, allowing for that figure's own noise."""
    return _least(lambda errors: t_power(errors, degrees, level, degrees), 40)


def shift_power(shift: float, pairs: int, level: float, pilot_degrees: float) -> float:
    """Of the sign-flip test. `shift` is in a pilot's standard deviations of normal gaps."""
    if least_p(pairs) >= level:
        return 0.0
    power = t_power(shift * math.sqrt(pairs), pairs - 1, level, pilot_degrees)
    if level > FEW_SIGNINGS * least_p(pairs):
        return power
    needed = _shifts_needed(pairs, level) / _spread_ratios(pilot_degrees)
    return min(power, float((needed <= shift).mean()))


@cache
def detectable_shift(pairs: int, level: float) -> float | None:
    """In standard deviations of normal gaps."""
    import numpy as np

    if least_p(pairs) >= level:
        return None
    shift = (detectable_errors(pairs - 1, level) or 0) / math.sqrt(pairs)
    if level > FEW_SIGNINGS * least_p(pairs):
        return shift
    needed = _shifts_needed(pairs, level) / _spread_ratios(pairs - 1)
    return max(shift, float(np.quantile(needed, POWER)))


@cache
def _shifts_needed(pairs: int, level: float) -> Any:
    """A column, with the least shift that makes each of many normal samples significant."""
    import numpy as np

    # Shifted gaps are significant once few enough of their subsets have a mean below 0.
    allowed = math.ceil(level / least_p(pairs)) - 2
    draws, kept = np.random.RandomState(0), min(pairs, LOWEST_GAPS)
    lowest = np.sort(draws.standard_normal((DRAWS, pairs)))[:, :kept]
    subsets = (np.arange(1, 2**kept)[:, None] >> np.arange(kept)) & 1
    means = lowest @ (subsets / subsets.sum(axis=1, keepdims=True)).T
    return -np.partition(means, allowed)[:, [allowed]]


def rate_power(effect: float, pairs: int, level: float, losses: float) -> float:
    """For yes or no, where the share of wins passes that of `losses` by `effect`."""
    import numpy as np
    from scipy.special import bdtr

    if least_p(pairs) >= level:
        return 0.0
    decided, either = np.arange(fewest_pairs(level), pairs + 1), min(2 * losses + effect, 1)
    chances = bdtr(decided, pairs, either) - bdtr(decided - 1, pairs, either)
    decided, chances = decided[chances > NEGLIGIBLE], chances[chances > NEGLIGIBLE]
    most_losses = [_most_losses(count, level) for count in decided.tolist()]
    return float(chances @ bdtr(most_losses, decided, (1 - effect / either) / 2))


@cache
def _most_losses(decided: int, level: float) -> int:
    """That still leave p under the level."""
    from scipy.special import bdtrik

    return max(math.ceil(bdtrik(level / 2, decided, 0.5) - 1e-9) - 1, 0)


@cache
def detectable_rate(pairs: int, level: float, losses: float) -> float | None:
    """For yes or no: by how much the share of wins must pass that of `losses`."""
    return _least(lambda effect: rate_power(effect, pairs, level, losses), 1)


def _least(power: Callable[[float], float], most: float) -> float | None:
    effects = range(1, STEPS + 1)
    found = bisect_left(effects, True, key=lambda step: power(most * step / STEPS) >= POWER)
    return most * effects[found] / STEPS if found < STEPS else None
