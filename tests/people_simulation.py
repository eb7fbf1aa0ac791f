"""Seeded studies of people who differ strongly, on games that do too.

`python -m tests.people_simulation` prints the docs' tables.
"""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import ndtr, stdtr

from delibtui.stats.clustered import Clusters, Slot
from delibtui.stats.differences import corrected, difference_of
from delibtui.stats.estimates import Samples, estimate

PERSON, GAME, LUCK = 1.0, 1.0, 0.5  # standard deviations, on the scale behind every outcome
CUTS = np.linspace(-2.5, 2.5, 6)
SKEW = 0.5
# Each outcome, its bounds, and its mean for a normal score with a given centre and spread.
OUTCOMES = {
    "yes or no": (lambda x: 1.0 * (x > -1), (0, 1), lambda m, s: ndtr((m + 1) / s)),
    "1 to 7": (
        lambda x: 1.0 + np.searchsorted(CUTS, x),
        (1, 7),
        lambda m, s: 1 + sum(ndtr((m - cut) / s) for cut in CUTS),
    ),
    "skewed": (
        lambda x: np.exp(SKEW * x),
        (0, math.inf),
        lambda m, s: np.exp(SKEW * m + (SKEW * s) ** 2 / 2),
    ),
}


@dataclass(frozen=True)
class Study:
    groups: int = 20  # in the first arm
    games: int = 10
    games_each: int = 1
    size: int = 1  # of a group, whose outcome is its members' mean
    ratio: int = 1  # the second arm has this many times the groups
    spread: float = 1  # of the first arm's outcomes about each game's mean, over the second's
    lost: float = 0  # the chance that a group of the first arm leaves a hard game
    model: bool = False  # the second arm is one play of each game, with no people


STUDIES = {
    "1 game": Study(games=1),
    "10 games": Study(),
    "10 games, 2 each": Study(games_each=2),
    "10 games, 4 each": Study(games_each=4),
    "A game for each pair": Study(games=200),
    "Groups of three, 3 each": Study(games_each=3, size=3),
    "The other arm 3 times as large": Study(games=4, games_each=2, ratio=3),
    "The same, and half as spread": Study(games=4, games_each=2, ratio=3, spread=2),
    "One arm leaves 40% of hard games": Study(games_each=2, lost=0.4),
    "Against a model, 4 each": Study(games_each=4, model=True),
}
GROUPS = (6, 20, 60)


def draw(rng, study, outcome, effect=0.0):
    """The evidence, with the true difference over its games, and the first arm's true mean."""
    shape, bounds, mean_of = OUTCOMES[outcome]
    ease, spread = rng.normal(0, GAME, study.games), math.hypot(PERSON, LUCK)
    truths = [mean_of(ease + effect, spread), mean_of(ease, spread)]
    rows = []
    for side in (0, 1):
        is_model = side and study.model
        each = 1 if is_model else study.games_each
        count = study.games if is_model else study.groups * study.ratio**side
        games = (np.arange(count)[:, None] * each + np.arange(each)) % study.games
        scores = ease[games][..., None] + effect * (not side)
        scores = scores + rng.normal(0, PERSON, (count, 1, study.size))
        values = shape(scores + rng.normal(0, LUCK, (count, each, study.size))).mean(axis=2)
        if side:
            values = truths[1][games] + (values - truths[1][games]) / study.spread
        leaves = (ease[games] < 0) & (rng.random(games.shape) < study.lost * (not side))
        for group, turn in zip(*np.nonzero(np.cumsum(leaves, axis=1) == 0), strict=True):
            slot = Slot(2 * int(group) + side, int(games[group, turn]), side)
            rows.append((slot, float(values[group, turn])))
    ours, theirs = ({slot.cell for slot, _ in rows if slot.side == side} for side in (0, 1))
    if not (shared := [row for row in rows if row[0].cell in ours & theirs]):
        return draw(rng, study, outcome, effect)
    evidence = Clusters(*zip(*shared, strict=True), len(ours & theirs), bounds, not study.model)
    counts = np.zeros((2, study.games))
    for slot in evidence.slots:
        counts[slot.side, slot.cell] += 1
    weights = counts.prod(axis=0) / np.maximum(counts.sum(axis=0), 1)
    gap = np.average(truths[0] - truths[1], weights=weights)
    return evidence, gap, np.average(truths[0], weights=counts[0])


def naive_p(evidence):
    """Least squares with the same game effects, as if every episode were of other people."""
    _, cell, side = np.array(evidence.slots).T

    def centred(values):
        return values - (np.bincount(cell, values) / np.maximum(np.bincount(cell), 1))[cell]

    x, y = centred(1.0 * side), centred(np.array(evidence.values))
    slope, degrees = x @ y / (x @ x), len(y) - len(evidence) - 1
    squares = ((y - slope * x) ** 2).sum()
    if degrees < 1 or squares < 1e-12:
        return float(abs(slope) < 1e-9)
    return 2 * stdtr(degrees, -abs(slope) / math.sqrt(squares / degrees / (x @ x)))


def arm_mean(evidence):
    own = {}
    for slot, value in zip(evidence.slots, evidence.values, strict=True):
        if slot.side == 0:
            own.setdefault(slot.group, []).append(value)
    means = [sum(values) / len(values) for values in own.values()]
    return estimate(Samples(means, [len(values) for values in own.values()]), evidence.bounds)


@cache
def rates(study, outcome, effect, trials):
    """How often p is under 5%, and the naive p; how often each interval holds the truth."""
    rng, rows = np.random.default_rng(list(f"{study} {outcome} {effect}".encode())), []
    for _ in range(trials):
        evidence, gap, level = draw(rng, study, outcome, effect)
        found, mean = difference_of(evidence), arm_mean(evidence)
        rows.append(
            (
                found.p is not None and found.p < 0.05,
                naive_p(evidence) < 0.05,
                found.low is None or found.low <= gap <= found.high,
                mean.low is None or mean.low <= level <= mean.high,
            )
        )
    return np.mean(rows, axis=0)


def detectable_power(study, trials):
    """How often a pilot's `detectable`, added to the first arm's 1 to 7, is found afresh."""
    rng, found = np.random.default_rng(study.groups), []
    for _ in range(trials):
        pilot, fresh = (draw(rng, study, "1 to 7")[0] for _ in "ab")
        if effect := corrected([(difference_of(pilot), pilot)])[0].detectable:
            sides = zip(fresh.slots, fresh.values, strict=True)
            moved = tuple(value + effect * (not slot.side) for slot, value in sides)
            found.append(difference_of(replace(fresh, values=moved)).p < 0.05)
    return np.mean(found)


def table_row(name, trials):
    """Each figure is the mean over the outcomes, and in brackets the worst case."""
    alike, apart = (
        100
        * np.array(
            [
                [rates(replace(STUDIES[name], groups=n), o, effect, trials) for o in OUTCOMES]
                for n in GROUPS
            ]
        )
        for effect in (0, 0.7)
    )

    def cell(figures, worst=None, form=".1f"):
        means = " / ".join(f"{figure:{form}}" for figure in figures.mean(axis=1))
        return f"{means} ({worst(figures):.1f})" if worst else means

    cells = [
        cell(alike[..., 0], np.max),
        cell(alike[..., 1], form=".0f"),
        cell(apart[..., 2], np.min),
        cell(apart[..., 3], form=".0f"),
        *(cell(apart[..., column], form=".0f") for column in (0, 1)),
    ]
    return f"| {name} | {' | '.join(cells)} |"


if __name__ == "__main__":
    for name in STUDIES:
        print(table_row(name, 1000), flush=True)
    powers = (detectable_power(Study(n, games_each=2), 1000) for n in GROUPS)
    print("detectable:", " / ".join(f"{100 * power:.1f}" for power in powers))
