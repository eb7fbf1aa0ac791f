"""The least and most that a metric can be."""

import math
from collections.abc import Sequence
from statistics import fmean

from delibtui.engine.events import SHARED_COUNTS
from delibtui.engine.rules import AnyFamily, diagnoses_of
from delibtui.engine.testimony import UNREAD_TALK

Bounds = tuple[float, float]

UNBOUNDED: Bounds = (-math.inf, math.inf)
SHARE: Bounds = (0.0, 1.0)
NOISE = 1e-9
PARTICIPANT_PAYOFF = "participant_payoff"


def declared_bounds(family: AnyFamily, metric: str) -> Bounds:
    """A metric's own entry wins over a pattern, and a longer pattern over a shorter."""
    ranges = family.diagnostics.ranges
    if metric in (*family.diagnostics.rates, *diagnoses_of(family), UNREAD_TALK):
        return SHARE
    metric = "payoff" if metric in ("partner_payoff", PARTICIPANT_PAYOFF) else metric
    # `utility_*` also covers `utility`, which is that metric for one player.
    patterns = [p for p in ranges if p.endswith("*") and f"{metric}_".startswith(p[:-1])]
    if metric in ranges or patterns:
        low, high = ranges[metric if metric in ranges else max(patterns, key=len)]
        return float(low), float(high)
    if metric.partition("_")[0] == "payoff":  # with no range of its own, it is the score
        return declared_bounds(family, "score")
    return (0.0, math.inf) if metric in SHARED_COUNTS else UNBOUNDED


def within_reach(bounds: Bounds, values: Sequence[float], deviations: float = 2) -> Bounds:
    """Finite ends, between which a rare outcome is taken to lie.

    An end that is open, or that the values pass, is put some standard deviations beyond them. It
    takes in 0, which is what a failure scores on most scales.
    """
    least, most = min(values), max(values)
    has_low = -math.inf < bounds[0] <= least + NOISE
    has_high = most - NOISE <= bounds[1] < math.inf
    spread = 0.0
    if not (has_low and has_high):
        mean = fmean(values)
        spread = deviations * (math.sqrt(fmean([(v - mean) ** 2 for v in values])) or abs(mean) / 2)
    return (
        min(bounds[0], least) if has_low else min(least - spread, 0),
        max(bounds[1], most) if has_high else max(most + spread, 0),
    )
