"""A difference between two arms, with its interval and its tests, alone and among others."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from delibtui.stats.bounds import UNBOUNDED, Bounds, within_reach
from delibtui.stats.clustered import Clusters
from delibtui.stats.estimates import LEVEL, Samples, interval_of, lumpiness
from delibtui.stats.power import (
    detectable_errors,
    detectable_rate,
    detectable_shift,
    fewest_pairs,
    least_p,
)

BESIDE_ZERO = 0.001  # how an end is given that leaves out 0 and nothing more
NEAR_CEILING = 0.75  # of the range


@dataclass(frozen=True)
class Pairs:
    """Two arms' means on each independent sample that they share."""

    ours: tuple[float, ...]
    theirs: tuple[float, ...]
    weights: tuple[float, ...] | None = None
    bounds: Bounds = UNBOUNDED
    yes_no_repeats: int = 0  # a side's episodes for each pair, if they all scored 0 or 1
    level_share: float = 1  # of any level, what planned looks left for these. Each p is over it.

    def __len__(self) -> int:
        return len(self.ours)

    @property
    def gaps(self) -> Samples:
        """Rounded, so that float noise is not ranked as a difference."""
        sides = zip(self.ours, self.theirs, strict=True)
        return Samples([round(a - b, 12) for a, b in sides], self.weights)

    @property
    def weighed_gaps(self) -> Sequence[float]:
        gaps = self.gaps.values
        return [g * w for g, w in zip(gaps, self.weights, strict=True)] if self.weights else gaps


@dataclass(frozen=True)
class Difference:
    """Arm minus baseline. What one pair cannot give is None."""

    difference: float
    se: float | None
    low: float | None
    high: float | None
    pairs: int
    detectable: float | None = None  # the smallest difference that p_holm finds 80% of the time
    p_t: float | None = None
    p_wilcoxon: float | None = None
    p_t_holm: float | None = None
    p_wilcoxon_holm: float | None = None
    # The exact sign-flip test's, unless one rare failure would undo the lead.
    p: float | None = None
    p_holm: float | None = None
    games_needed: int | None = None  # the fewest, where these pairs could show no difference

    @property
    def is_significant(self) -> bool:
        return self.p_holm is not None and self.p_holm < LEVEL


@dataclass(frozen=True)
class GroupDifference(Difference):
    """Where people are the sample. `pairs` counts the shared games, and `p` is a t test's."""

    units: int = 0
    baseline_units: int = 0
    df: float | None = None


Evidence = Pairs | Clusters


def difference_of(evidence: Evidence) -> Difference:
    if isinstance(evidence, Pairs):
        return paired_difference(evidence)
    from scipy.special import stdtr, stdtrit

    (mean, se, degrees), (ours, theirs) = evidence.fit, evidence.groups
    found = GroupDifference(mean, se, None, None, len(evidence), units=ours, baseline_units=theirs)
    if not se:
        return replace(found, p=None if se is None else 1.0)
    reach = se * float(stdtrit(degrees, 1 - LEVEL / 2))
    span = max(evidence.bounds[1], *evidence.values) - min(evidence.bounds[0], *evidence.values)
    low, high = max(mean - reach, -span), min(mean + reach, span)
    p = 2 * float(stdtr(degrees, -abs(mean) / se))
    return replace(found, low=low, high=high, p=p, df=degrees)


def gap_and_p(evidence: Evidence) -> tuple[float, float | None]:
    """Quicker than the whole difference."""
    if isinstance(evidence, Pairs):
        return evidence.gaps.mean, tested(evidence)[0] if len(evidence) > 1 else None
    return evidence.fit.difference, difference_of(evidence).p


@lru_cache(256)  # most metrics of two arms have the values of another metric
def paired_difference(pairs: Pairs) -> Difference:
    from scipy.special import stdtr

    from delibtui.stats.signflip import signed_rank_p  # numpy is slow to import

    gaps = pairs.gaps
    mean, se = gaps.mean, gaps.se
    if se is None:
        return Difference(mean, None, None, None, len(pairs))
    p, low, high = tested(pairs)
    p_t = 2 * float(stdtr(gaps.size - 1, -abs(mean) / se)) if se else None if mean else 1.0
    p_t, p_wilcoxon = p_t and _spent(p_t, pairs), _spent(signed_rank_p(pairs.weighed_gaps), pairs)
    return Difference(mean, se, low, high, len(pairs), p=p, p_t=p_t, p_wilcoxon=p_wilcoxon)


def _spent(p: float, pairs: Pairs) -> float:
    return min(p / pairs.level_share, 1.0)


def tested(pairs: Pairs) -> tuple[float, float | None, float | None]:
    """A p, and an interval that leaves out 0 just when p is under 5%."""
    from delibtui.stats.signflip import sign_flip_p

    gaps, p = pairs.gaps, _spent(sign_flip_p(pairs.weighed_gaps), pairs)
    ends = reach_of_gaps(gaps, pairs.ours, pairs.theirs, pairs.bounds)

    def leaves_out_0(level: float) -> bool:
        low, high = interval_of(gaps, ends, level * pairs.level_share)
        return low is not None and high is not None and not low <= 0 <= high

    low, high = interval_of(gaps, ends, LEVEL * pairs.level_share)
    if low is None or high is None or (p < LEVEL) == leaves_out_0(LEVEL):
        return p, low, high
    if p < LEVEL and _may_hide_failures(pairs, pairs.ours if gaps.mean > 0 else pairs.theirs):
        # Signs show who usually wins. A small lead at the ceiling is lost to one unseen zero.
        levels = [step / 1000 for step in range(round(1000 * LEVEL), 1001)]
        return levels[bisect_left(levels, True, hi=len(levels) - 1, key=leaves_out_0)], low, high
    end = math.copysign(min(BESIDE_ZERO, abs(gaps.mean) / 2), gaps.mean) if p < LEVEL else 0.0
    return (p, end, high) if gaps.mean > 0 else (p, low, end)


def _may_hide_failures(pairs: Pairs, scores: Sequence[float]) -> bool:
    """For yes or no, a failure is an ordinary loss, and the test of signs is one of means."""
    return not pairs.yes_no_repeats and _near_ceiling(Samples(scores).mean, pairs.bounds) == 1


def _near_ceiling(mean: float, bounds: Bounds) -> float:
    """From 0 in the middle of a range, or with no range, to 1."""
    if math.isinf(span := bounds[1] - bounds[0]):
        return 0.0
    return min(max(((mean - bounds[0]) / span - 0.5) / (NEAR_CEILING - 0.5), 0), 1)


def reach_of_gaps(
    gaps: Samples, ours: Sequence[float], theirs: Sequence[float], bounds: Bounds
) -> Bounds:
    """Where a rare gap may lie: beyond those seen, or where an arm near the ceiling fails.

    As both arms' scores become all or nothing, they may as well be at opposite ends.
    """
    low, high = ends = within_reach(bounds, (*ours, *theirs), deviations=0)
    a, b = Samples(ours), Samples(theirs)
    lumpy, span = min(lumpiness(a, ends), lumpiness(b, ends)), high - low
    down = _near_ceiling(a.mean, bounds) * (b.mean - low)
    up = _near_ceiling(b.mean, bounds) * (a.mean - low)
    least, most = within_reach(UNBOUNDED, gaps.values, deviations=1)
    limit = max(bounds[1] - bounds[0], span)
    return (
        max(min(least, -down - lumpy * (span - down)), -limit),
        min(max(most, up + lumpy * (span - up)), limit),
    )


def corrected(family: Sequence[tuple[Difference, Evidence]]) -> list[Difference]:
    """With all that depends on how many comparisons are made at once."""
    found = [difference for difference, _ in family]
    level = LEVEL / max(sum(d.p is not None for d in found), 1)
    adjusted = (holm([getattr(d, test) for d in found]) for test in ("p", "p_t", "p_wilcoxon"))
    needs = games_needed([evidence for _, evidence in family])
    return [
        replace(
            d,
            p_holm=p,
            p_t_holm=p_t,
            p_wilcoxon_holm=p_wilcoxon,
            games_needed=needed,
            detectable=_detectable(d, pairs, level),
        )
        for (d, pairs), needed, p, p_t, p_wilcoxon in zip(family, needs, *adjusted, strict=True)
    ]


def _detectable(found: Difference, pairs: Evidence, level: float) -> float | None:
    """At the level that one real difference faces among comparisons that have none."""
    if isinstance(pairs, Clusters):
        if not found.se or not (errors := detectable_errors(pairs.fit.degrees, level)):
            return None
        return errors * found.se if errors * found.se <= pairs.bounds[1] - pairs.bounds[0] else None
    gaps, level = pairs.gaps, level * pairs.level_share
    size = round(gaps.size)
    if pairs.yes_no_repeats == 1:
        losses = min(sum(gap * sign > 0 for gap in gaps.values) for sign in (1, -1))
        # More are allowed for, since the lesser of two small counts errs low.
        return detectable_rate(size, level, (losses + 1.5) / (len(pairs) + 3))
    if not found.se or (shift := detectable_shift(size, level)) is None:
        return None
    effect = shift * found.se * math.sqrt(gaps.size)
    if pairs.yes_no_repeats:  # rates cannot move without spreading
        effect = max(effect, detectable_rate(size * pairs.yes_no_repeats, level, 0) or 0)
    leader = max(pairs.ours, pairs.theirs, key=sum)
    if _may_hide_failures(pairs, leader):  # one more standard error makes it four trials in five
        effect = max(effect, _outlasting_failures(pairs, leader) + found.se)
    return effect if effect <= pairs.bounds[1] - pairs.bounds[0] else None


def _outlasting_failures(pairs: Pairs, leader: Sequence[float]) -> float:
    """The least lead, with the spread of these gaps, whose interval leaves out 0."""
    gaps, span = pairs.gaps, pairs.bounds[1] - pairs.bounds[0]
    mean = gaps.mean

    def leaves_out_0(step: int) -> bool:
        lead = span * step / 1000
        moved = Samples([gap - mean + lead for gap in gaps.values], gaps.weights)
        others = [max(score - lead, pairs.bounds[0]) for score in leader]
        ends = reach_of_gaps(moved, leader, others, pairs.bounds)
        low, _ = interval_of(moved, ends, LEVEL * pairs.level_share)
        return low is not None and low > 0

    return span * bisect_left(range(1000), True, key=leaves_out_0) / 1000


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Among those that are not None."""
    tested = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted, floor = list(p_values), 0.0
    for rank, (p, index) in enumerate(tested):
        adjusted[index] = floor = max(floor, min(1.0, (len(tested) - rank) * p))
    return adjusted


def games_needed(family: Sequence[Evidence]) -> list[int | None]:
    """For each comparison that no outcome could make significant, the fewest pairs that could."""
    # A t test has no least p, and what it lacks is people.
    at_best = holm(
        [
            0 if isinstance(e, Clusters) else _spent(least_p(len(e)), e) if len(e) > 1 else None
            for e in family
        ]
    )
    share = min((e.level_share for e in family if isinstance(e, Pairs)), default=1)
    fewest = fewest_pairs(LEVEL * share / max(len(family), 1))
    return [None if p is not None and p < LEVEL else fewest for p in at_best]
