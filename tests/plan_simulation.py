"""Seeded pilots, each followed by the experiment that `delib plan` advises, under the real test.

`python -m tests.plan_simulation` prints the power that results, and the advice over an oracle's.
"""

import math
import sys
from bisect import bisect_left
from dataclasses import dataclass
from functools import cache
from statistics import fmean, harmonic_mean, median

import numpy as np

from delibtui.stats.bounds import SHARE, UNBOUNDED
from delibtui.stats.differences import Pairs, gap_and_p, holm
from delibtui.stats.sizing import groups_curve, pairs_curve, size_needed
from tests import people_simulation as people

PILOTS = (5, 10, 20)


@dataclass(frozen=True)
class Kind:
    draw: object  # an arm's scores, from a generator, the games' ease, and its true lead
    effect: float
    bounds: tuple = SHARE
    repeats: int = 0  # for yes or no


def chance(rng, odds):
    return 1.0 * (rng.random(len(odds)) < odds)


def ceiling(zeros):
    def draw(rng, ease, lead):
        mean = 0.82 + lead / (1 - zeros)
        return rng.beta(40 * mean, 40 * (1 - mean), len(ease)) * chance(rng, 0 * ease + 1 - zeros)

    return Kind(draw, 0.1)


def normal(rng, ease, lead):
    return rng.normal(ease + lead, 0.15)


def skewed(rng, ease, lead):
    return rng.exponential(ease * (10 + 2 * lead))


def mostly_zero(rng, ease, lead):
    return rng.beta(6, 2, len(ease)) * chance(rng, ease * (0.3 + lead / 0.375))


def yes_or_no(usual, by_ease, effect, repeats=1):
    def draw(rng, ease, lead):
        return rng.binomial(repeats, usual + by_ease * ease + lead) / repeats

    return Kind(draw, effect, repeats=repeats)


KINDS = {
    "normal": Kind(normal, 0.1, UNBOUNDED),
    "normal, large effect": Kind(normal, 0.3, UNBOUNDED),
    "skewed": Kind(skewed, 3, (0, math.inf)),
    "zero-inflated": Kind(mostly_zero, 0.15),
    "near the ceiling": ceiling(0),
    "the same, 5% zeros": ceiling(0.05),
    "the same, 10% zeros": ceiling(0.1),
    "yes or no": yes_or_no(0, 0.8, 0.2),
    "nearly always yes": yes_or_no(0.83, 0, 0.15),
    "yes or no, 3 repeats": yes_or_no(0, 0.8, 0.2, repeats=3),
}


def experiment(rng, kind, games, comparisons, lead):
    """Only the first arm differs from the baseline."""
    ease = rng.beta(2, 2, games)
    base, *arms = (
        tuple(kind.draw(rng, ease, own).tolist()) for own in (0, lead, *[0] * (comparisons - 1))
    )
    return [Pairs(arm, base, None, kind.bounds, kind.repeats) for arm in arms]


def is_found(rng, kind, games, comparisons):
    first, *others = experiment(rng, kind, games, comparisons, kind.effect)
    gap, p = gap_and_p(first)
    if p * comparisons < 0.05 or p >= 0.05:  # whatever the others' are
        return gap > 0 and p < 0.05
    return gap > 0 and holm([p, *(gap_and_p(other)[1] for other in others)])[0] < 0.05


def followed(name, pilot, comparisons, trials):
    """The share of experiments that found the effect, and the median games advised."""
    rng, kind, rows = np.random.default_rng([pilot, comparisons]), KINDS[name], []
    for _ in range(trials):
        pilots = experiment(rng, kind, pilot, comparisons, kind.effect)
        games = max(size_needed(pairs_curve(p, kind.effect, 0.05 / comparisons)) for p in pilots)
        rows.append((is_found(rng, kind, games, comparisons), games))
    return fmean(found for found, _ in rows), median(games for _, games in rows)


@cache
def oracle(name, comparisons, trials):
    """The fewest games with 80% power, for one who knows the true distributions."""

    def is_enough(games):
        rng = np.random.default_rng(games)
        return fmean(is_found(rng, KINDS[name], games, comparisons) for _ in range(trials)) >= 0.8

    return bisect_left(range(200), True, lo=6, key=is_enough)


def followed_with_people(outcome, pilot, trials, shift=0.9):
    """The same for groups who play two of four games. The effect is each study's true one."""
    rows = []
    for trial in range(trials):

        def study(groups, salt, trial=trial):
            design = people.Study(groups=groups, games=4, games_each=2)
            return people.draw(SameGames(trial, salt), design, outcome, shift)

        evidence, effect, _ = study(pilot, 1)
        groups = size_needed(groups_curve(evidence, effect, 0.05, harmonic_mean(evidence.groups)))
        gap, p = gap_and_p(study(groups, 2)[0])
        rows.append((gap > 0 and p < 0.05, groups))
    return fmean(found for found, _ in rows), median(groups for _, groups in rows)


class SameGames:
    """A generator whose first draw, the games' ease, depends on the trial alone."""

    def __init__(self, trial, salt):
        self.next, self.rest = np.random.default_rng(trial), np.random.default_rng([trial, salt])
        self.random = self.rest.random

    def normal(self, *arguments):
        rng, self.next = self.next, self.rest
        return rng.normal(*arguments)


def main(trials):
    print("Power in percent (median games over an oracle's), for pilots of", PILOTS)
    for name in KINDS:
        cells = []
        for comparisons in (1, 3):
            best = oracle(name, comparisons, trials)
            found = (followed(name, pilot, comparisons, trials) for pilot in PILOTS)
            cells += [str(best), " / ".join(f"{100 * p:.0f} ({n / best:.1f})" for p, n in found)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print("Power in percent (median groups), for pilots of", PILOTS, "groups in each arm")
    for outcome in people.OUTCOMES:
        found = (followed_with_people(outcome, pilot, min(trials, 200)) for pilot in PILOTS)
        print(f"| {outcome} | {' / '.join(f'{100 * p:.0f} ({n:.0f})' for p, n in found)} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
