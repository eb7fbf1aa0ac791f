"""`--stop-early` in a seeded simulation, through the real test: `python benchmarks/stopping.py`.

The planned effect is the one that the whole run, with no looks, finds four times in five.
"""

import sys
from bisect import bisect_left
from random import Random
from statistics import fmean

from delibtui.stats.bounds import SHARE, UNBOUNDED
from delibtui.stats.differences import Pairs, tested
from delibtui.stats.looks import planned_looks

# A game's two scores, given the true difference, and the most that this can be.
OUTCOMES = {
    "normal": (lambda r, d: (r.gauss(d, 1), r.gauss(0, 1)), UNBOUNDED, 3),
    "skewed": (lambda r, d: (r.expovariate(1 / (1 + d)), r.expovariate(1)), UNBOUNDED, 6),
    "yes or no": (lambda r, d: (int(r.random() < 0.1 + d), int(r.random() < 0.1)), SHARE, 0.9),
}


def trial(rng, outcome, games, effect, arms, looks):
    """Of the first arm; the others are like the baseline, and count as false positives only."""
    draw, bounds, _ = OUTCOMES[outcome]
    found = []
    for arm in range(arms if not effect else 1):
        ours, theirs = zip(*(draw(rng, effect) for _ in range(games)), strict=True)
        for size, share in zip(*looks, strict=True):
            pairs = Pairs(ours[:size], theirs[:size], None, bounds, int(bounds == SHARE), share)
            p, low, high = tested(pairs)
            if p * arms < 0.05:
                break
        found.append(p * arms < 0.05)
        if not arm:
            first = low is None or low <= effect <= high, size / games, pairs.gaps.mean
    return any(found), *first


def rates(trials, *design):
    rng = Random(0)
    return list(map(fmean, zip(*(trial(rng, *design) for _ in range(trials)), strict=True)))


def main(trials=2000):
    print("outcome    games arms  false+  power  | twice that: games  covered  estimate/truth")
    for outcome, (*_, most) in OUTCOMES.items():
        for games, arms in ((20, 1), (40, 1), (100, 1), (40, 3)):
            looks, fixed = planned_looks(games, arms), ([games], [1])

            def power(step, design=(outcome, games), arms=arms, fixed=fixed, most=most):
                return rates(trials // 5, *design, most * step / 128, arms, fixed)[0]

            planned = most * bisect_left(range(128), 0.8, 1, key=power) / 128
            twice = min(2 * planned, most)
            (false, *_), (found, *_), (_, covered, played, mean) = (
                rates(trials, outcome, games, effect, arms, looks) for effect in (0, planned, twice)
            )
            print(
                f"{outcome:10} {games:5} {arms:4} {false:7.1%} {found:6.0%}  | {played:17.0%} "
                f"{covered:8.1%} {mean / twice:15.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
