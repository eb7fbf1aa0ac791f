"""How far two raters agree: accuracy, Cohen's kappa and F1, with intervals over episodes."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from delibtui.engine.claims import CLAIMS
from delibtui.labels.label_sets import LabelSet, is_judge
from delibtui.labels.rubric import Question
from delibtui.store.annotations import read_set
from delibtui.store.database import Store

RESAMPLES = 2000
RESAMPLES_AT_ONCE = 50
FEWEST_EPISODES = 5  # resampling fewer gives an interval that is far too narrow

Array = NDArray[np.float64]
Tally = Callable[[Array, Array], Array]
Answers = Mapping[tuple[str, int | None, str | None], Mapping[str, Any]]  # by episode and place
Pair = tuple[str, Any, Any]  # an episode, and two raters' answers at one place in it


@dataclass(frozen=True)
class Figure:
    """None where it is undefined, as kappa is when both raters always say the same one thing."""

    value: float | None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Agreement:
    question: str
    raters: tuple[LabelSet, LabelSet]
    n: int
    episodes: int
    figures: Mapping[str, Figure]
    found: tuple[int, int] | None = None  # for a yes or no: how often each rater said yes
    labels: Mapping[str, "Agreement"] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        return {
            "rubric": self.raters[0].key.rubric,
            "question": self.question,
            "raters": [rater.name for rater in self.raters],
            "model_labelled": [is_judge(rater.key.rater) for rater in self.raters],
            "episodes": self.episodes,
            **self._figures_json(),
            "labels": {name: own._figures_json() for name, own in self.labels.items()},
        }

    def _figures_json(self) -> dict[str, Any]:
        return {
            "n": self.n,
            **{name: figure.value for name, figure in self.figures.items()},
            "intervals": {name: [f.low, f.high] for name, f in self.figures.items()},
            "found": self.found and list(self.found),
        }


def agreements(
    store: Store, runs: Sequence[str], sets: Sequence[LabelSet], only: LabelSet | None = None
) -> Iterator[Agreement]:
    """For every two of one rubric's sets, or the pairs with `only`, where both answered."""
    ordered = sorted(sets, key=lambda s: (is_judge(s.key.rater), s.name))
    pairs = [
        p for p in combinations(ordered, 2) if only is None or only.key in (p[0].key, p[1].key)
    ]
    answers: dict[LabelSet, Answers] = {
        s: {(episode, a.turn, a.seat): a.answers for episode, a in read_set(store, runs, s.key)}
        for s in {s for pair in pairs for s in pair}
    }
    served = "SELECT id, participants FROM episodes WHERE participants IS NOT NULL"
    groups = dict(store.rows(served))
    for first, second in pairs:
        ours, theirs = answers[first], answers[second]
        for name, question in second.rubric.questions.items():
            other = first.rubric.questions.get(name)
            if other and (other.type, other.low, other.high) == _kind(question):
                paired = [
                    (place[0], said[name], theirs[place][name])
                    for place, said in ours.items()
                    if name in said and name in theirs.get(place, ())
                ]
                if paired:
                    yield measure(name, question, (first, second), paired, groups)


def _kind(question: Question) -> tuple[object, ...]:
    return question.type, question.low, question.high


def measure(
    name: str,
    question: Question,
    raters: tuple[LabelSet, LabelSet],
    pairs: Sequence[Pair],
    groups: Mapping[str, str] | None = None,
) -> Agreement:
    """Only the answers that either rater ever gave count as classes.

    Episodes with the same people in `groups` are one observation.
    """
    episodes = [episode for episode, _, _ in pairs]
    ids, episode_of = np.unique([(groups or {}).get(e, e) for e in episodes], return_inverse=True)
    given = [[question.values(pair[side]) for pair in pairs] for side in (1, 2)]
    sets = [[frozenset(values) for values in side] for side in given]
    if question.type == CLAIMS:
        # Few claims come twice, so as classes they are numbered afresh in each message.
        slots = [sorted(ours | theirs) for ours, theirs in zip(*sets, strict=True)]
        given = [[list(map(s.index, v)) for s, v in zip(slots, g, strict=True)] for g in given]
    used = {value for side in given for values in side for value in values}
    classes = [True] if question.type == "boolean" else sorted(used)
    a, b = (np.array([[c in values for c in classes] for values in side], float) for side in given)

    def agreement(a: Array, b: Array, tally: Tally, figures: Any, **more: Any) -> Agreement:
        totals = np.zeros((len(ids), (columns := tally(a, b)).shape[1]))
        np.add.at(totals, episode_of, columns)
        ends = [tally(a, a) + tally(b, b), tally(a, _unlike(a)) + tally(_unlike(b), b)]
        unseen = np.array([end.sum(axis=0) for end in ends]) / (2 * len(ids))
        found = _resampled(totals, unseen, figures)
        return Agreement(name, raters, len(pairs), len(set(episodes)), found, **more)

    def yes_or_no(index: int) -> Agreement:
        ours, theirs = a[:, [index]], b[:, [index]]
        found = int(ours.sum()), int(theirs.sum())
        return agreement(ours, theirs, _tallies, _of_labels, found=found)

    if question.type == CLAIMS:
        first, second = map(Counter, sets)
        chance = sum(count * second[said] for said, count in first.items()) / len(pairs) ** 2
        return agreement(a, b, _tallies, partial(_of_claims, chance=chance))
    if question.type == "boolean":
        return yes_or_no(0)
    labels = {} if question.type == "scale" else {c: yes_or_no(i) for i, c in enumerate(classes)}
    if question.type == "labels":
        return agreement(a, b, _tallies, _of_labels, labels=labels)
    if question.type == "choice":
        return agreement(a, b, _tallies, _of_choices, labels=labels)
    points = np.array(classes, float)

    def with_gaps(a: Array, b: Array) -> Array:
        return np.column_stack([_tallies(a, b), np.square((a - b) @ points)])

    return agreement(a, b, with_gaps, lambda totals: _of_scale(totals, points))


def _unlike(answers: Array) -> Array:
    """The same answers, each given at a place that had another where that can be."""
    order = np.lexsort(answers.T) if answers.shape[1] else np.arange(len(answers))
    moved = np.empty_like(answers)
    moved[order] = answers[np.roll(order, len(order) // 2)]
    return moved


def _tallies(a: Array, b: Array) -> Array:
    """A row a place: 1, whether the answers are the same, and by class a, b and both."""
    same = (a == b).all(axis=1)
    return np.column_stack([np.ones(len(a)), same, a, b, a * b])


def _shares(totals: Array) -> tuple[Array, Array, Array, Array]:
    shares = totals[:, 1:] / totals[:, :1]
    a, b, both = np.split(shares[:, 1:], 3, axis=1)
    return shares[:, 0], a, b, both


def _mean(values: Array) -> Array:
    """Over the classes for which it is defined."""
    defined = np.isfinite(values)
    mean: Array = np.where(defined, values, 0).sum(axis=1) / defined.sum(axis=1)
    return mean


def _of_labels(totals: Array) -> dict[str, Array]:
    """Each class is a yes or no of its own."""
    same, a, b, both = _shares(totals)
    kappas = 2 * (both - a * b) / (a + b - 2 * a * b)
    return {"accuracy": same, "kappa": _mean(kappas), "f1": _mean(2 * both / (a + b))}


def _of_choices(totals: Array) -> dict[str, Array]:
    same, a, b, both = _shares(totals)
    chance = (a * b).sum(axis=1)
    kappa = (same - chance) / (1 - chance)
    return {"accuracy": same, "kappa": kappa, "f1": _mean(2 * both / (a + b))}


def _of_claims(totals: Array, chance: float) -> dict[str, Array]:
    """Kappa takes all of a message's claims as one answer. F1 is over single claims."""
    same, a, b, both = _shares(totals)
    f1 = 2 * both.sum(axis=1) / (a + b).sum(axis=1)
    return {"accuracy": same, "kappa": (same - chance) / (1 - chance), "f1": f1}


def _of_scale(totals: Array, points: Array) -> dict[str, Array]:
    """The weighted kappa counts a miss by the square of its size."""
    _, a, b, _ = _shares(totals[:, :-1])
    chance = np.einsum("ri,ij,rj->r", a, np.square(points[:, None] - points), b)
    weighted = 1 - totals[:, -1] / totals[:, 0] / chance
    return _of_choices(totals[:, :-1]) | {"weighted_kappa": weighted}


def _resampled(totals: Array, unseen: Array, figures: Any) -> dict[str, Figure]:
    """Dirichlet weights on whole episodes, since an episode's messages are alike.

    Each limit allows for one `unseen` episode: of full agreement above, and of the least below.
    """
    count, rng = len(totals), np.random.default_rng(0)
    batches = range(RESAMPLES // RESAMPLES_AT_ONCE if count >= FEWEST_EPISODES else 0)
    draws = [rng.standard_exponential((RESAMPLES_AT_ONCE, count)) @ totals for _ in batches]
    sums = np.vstack([totals[:0], *draws])
    weights = rng.standard_exponential((len(sums), 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        above, below = (figures(sums + weights * episode) for episode in unseen)
        seen = figures(totals.sum(axis=0, keepdims=True))
    return {name: _figure(value[0], below[name], above[name]) for name, value in seen.items()}


def _figure(value: float, below: Array, above: Array) -> Figure:
    """No interval where the draws all agree, which would read as certainty."""
    if not np.isfinite(value):
        return Figure(None)
    low, high = (
        float(np.quantile(defined.round(12), share)) if len(defined := d[np.isfinite(d)]) else value
        for d, share in ((below, 0.025), (above, 0.975))
    )
    ends = float(min(low, value)), float(max(high, value))
    return Figure(float(value), *(ends if low < high else ()))
