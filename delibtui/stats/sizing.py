"""How large a fresh experiment must be to find a difference, judging by a pilot.

Power is averaged over the true spreads that the pilot leaves possible, as it is for `detectable`.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist, fmean

from delibtui.stats.bounds import UNBOUNDED, Bounds
from delibtui.stats.clustered import Clusters
from delibtui.stats.differences import NEAR_CEILING, Pairs, reach_of_gaps
from delibtui.stats.estimates import Samples, interval_of
from delibtui.stats.power import POWER, rate_power, shift_power, t_power

FEWEST_PAIRS = 5  # in a pilot
FEWEST_GROUPS = 3  # on each side of one
FEWEST_DEGREES = 2  # below which the advice grows without bound
MOST_SAMPLES = 100_000
UNSEEN = 0.5  # of a game, in which the arms differ as they never did in the pilot

Curve = Callable[[int], float]  # power, by the number of pairs, or of groups in each arm


def pairs_curve(pilot: Pairs, effect: float, level: float) -> Curve:
    """A negative effect is a fall below the baseline, and a positive one may go either way."""
    if (size := abs(effect)) > 1:  # so it is a count, which the pilot saw only at 0 and 1
        pilot = replace(pilot, yes_no_repeats=0)
    if (repeats := pilot.yes_no_repeats) == 1:
        losses = _loss_rate(pilot)
        return lambda pairs: rate_power(size, pairs, level, losses)
    top = _leaders_mean(pilot, effect)
    gaps, spread = pilot.gaps, _spread(pilot, size, top)
    tails = _excess_kurtosis(gaps)
    if math.isinf(pilot.bounds[1]):  # a gap between two scores has half their excess
        scores = Samples((*pilot.ours, *pilot.theirs))
        tails = max(tails, _excess_kurtosis(scores, pilot.bounds) / 2)
    degrees = _degrees(gaps.size - 1, gaps.size, tails)
    curves: list[Curve] = [lambda pairs: shift_power(size / spread, pairs, level, degrees)]
    if repeats:  # rates cannot move without spreading
        curves.append(lambda pairs: rate_power(size, pairs * repeats, level, 0))
    elif _is_near_ceiling(top, pilot.bounds):
        curves.append(lambda pairs: _outlasts_failures(pilot, size, top, pairs))
    return lambda pairs: min(curve(pairs) for curve in curves)


def size_needed(curve: Curve) -> int | None:
    """None if that is past all reason."""
    enough = 16
    while curve(enough) < POWER:
        if enough == MOST_SAMPLES:
            return None
        enough = min(2 * enough, MOST_SAMPLES)
    return bisect_left(range(enough), True, lo=FEWEST_GROUPS, key=lambda n: curve(n) >= POWER)


def _loss_rate(pilot: Pairs) -> float:
    """For yes or no, how often the better arm loses a game. The lesser of two counts errs low."""
    losses = min(sum(gap * sign > 0 for gap in pilot.gaps.values) for sign in (1, -1))
    trailing, leading = sorted((sum(pilot.ours), sum(pilot.theirs)))
    # It can lose only where it fails, and only where the other succeeds.
    openings = min(len(pilot) - leading, trailing)
    return min((losses + 1.5) / (len(pilot) + 3), (openings + UNSEEN) / (len(pilot) + 1))


def _leaders_mean(pilot: Pairs, effect: float) -> float:
    ours, theirs = fmean(pilot.ours), fmean(pilot.theirs)
    if effect < 0 or ours < theirs:
        return theirs
    return max(ours, min(theirs + effect, pilot.bounds[1]))


def _is_near_ceiling(mean: float, bounds: Bounds) -> bool:
    low, high = bounds
    return math.isfinite(high - low) and mean - low >= NEAR_CEILING * (high - low)


def _spread(pilot: Pairs, effect: float, top: float) -> float:
    """The gaps' standard deviation, or more where a short run is apt to hide some of it."""
    gaps, repeats, sides = pilot.gaps, pilot.yes_no_repeats, (pilot.ours, pilot.theirs)
    seen = gaps.variance * gaps.size / (gaps.size - 1)
    ties = fmean(gap == 0 for gap in gaps.values)
    jump = 1 / repeats if repeats else _jump(sides, pilot.bounds, effect)
    # Where games tie, a difference has to come from fewer and larger gaps.
    least = ties * effect * (jump - effect)
    if repeats:  # the luck within each game's rate
        least = max(least, sum(fmean(x * (1 - x) for x in side) for side in sides) / (repeats - 1))
    rare = jump * (1 if gaps.is_constant else ties)
    if not repeats and _is_near_ceiling(top, pilot.bounds):
        rare = top - pilot.bounds[0]
    # A pilot that already holds such a gap is not charged for another.
    unseen = max(UNSEEN * rare**2 / (gaps.size + 1) - seen / 2, 0)
    return math.sqrt(max(seen, least) + unseen)


def _jump(sides: Sequence[Sequence[float]], bounds: Bounds, effect: float) -> float:
    """How far one gap may lie from the rest: across the scores seen, or else to the far bound."""
    scores = [score for side in sides for score in side]
    reach = max(scores) - min(scores)
    if all(Samples(side).is_constant for side in sides):
        mean = fmean(scores)
        reach = max(abs(end - mean) for end in bounds)
        if math.isinf(reach):
            reach = abs(mean) / 2 or 1
    return min(max(reach, 2 * effect), bounds[1] - bounds[0])


def _degrees(degrees: float, count: float, excess_kurtosis: float) -> float:
    """A spread that rests on a few large values is less sure than one of normal values."""
    return max(2 / (2 / degrees + max(excess_kurtosis, 0) / count), FEWEST_DEGREES)


def _excess_kurtosis(seen: Samples, bounds: Bounds = UNBOUNDED) -> float:
    """A short run seldom shows long tails, but scores near an open scale's floor foretell them."""
    if seen.is_constant:
        return 0.0
    mean, variance, (low, high) = seen.mean, seen.variance, bounds
    own = fmean([(value - mean) ** 4 for value in seen.values], seen.weights) / variance**2 - 3
    if math.isinf(low) or math.isfinite(high):
        return own
    return max(own, 6 * variance / max((mean - low) ** 2, variance))  # a gamma's, up to 6


@dataclass(frozen=True)
class _Grown(Samples):
    """As many values as `count`, spread as these are."""

    count: int = 0

    @property
    def size(self) -> float:
        return self.count


def _outlasts_failures(pilot: Pairs, effect: float, top: float, pairs: int) -> float:
    """The chance of a lead whose interval leaves out 0, which the test asks for near a ceiling."""
    gaps, floor = pilot.gaps, pilot.bounds[0]
    centred = [gap - gaps.mean for gap in gaps.values]
    error = (gaps.se or 0) * math.sqrt(gaps.size / pairs)

    def leaves_out_0(percentile: int) -> bool:
        lead = effect + error * NormalDist().inv_cdf((percentile + 0.5) / 100)
        moved = _Grown([gap + lead for gap in centred], gaps.weights, pairs)
        ends = reach_of_gaps(moved, [top], [max(top - lead, floor)], pilot.bounds)
        low, _ = interval_of(moved, ends)
        return low is not None and low > 0

    return 1 - bisect_left(range(100), True, key=leaves_out_0) / 100


def groups_curve(pilot: Clusters, effect: float, level: float, had: float) -> Curve:
    """`had` is the size of each arm in the pilot. Both sides grow in proportion."""
    _, se, degrees = pilot.fit
    tails = _excess_kurtosis(Samples(pilot.values), pilot.bounds)
    known_to = _degrees(degrees, sum(pilot.groups), tails)
    se = se or _jump([pilot.values], pilot.bounds, effect) * math.sqrt(2) / had

    def power(groups: int) -> float:
        errors = effect / se * math.sqrt(groups / had)
        return t_power(errors, max(degrees * (groups - 1) / (had - 1), 1), level, known_to)

    return power
