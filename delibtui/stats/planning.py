"""From a pilot's comparisons to the size of the experiment that should follow it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, harmonic_mean

from delibtui.episodes.arms import arm_labels
from delibtui.errors import InputError
from delibtui.stats.arms import MeasuredArm
from delibtui.stats.clustered import Clusters
from delibtui.stats.comparison import baselines
from delibtui.stats.differences import Pairs
from delibtui.stats.estimates import LEVEL
from delibtui.stats.pairing import Shared, shared_by
from delibtui.stats.people import groups_of, people_in
from delibtui.stats.sizing import (
    FEWEST_GROUPS,
    FEWEST_PAIRS,
    MOST_SAMPLES,
    Curve,
    groups_curve,
    pairs_curve,
    size_needed,
)
from delibtui.stats.variants import Cases

GAME, REPEAT = "game", "repeat"  # the units that are not people


@dataclass(frozen=True)
class Need:
    """Of one comparison. Sizes count what is played, of which some may give no figure."""

    label: str
    unit: str
    had: float
    size: int
    curve: Curve
    is_flat: bool  # the pilot showed no spread at all
    cases: Cases | None = None  # the pilot's, where some games are variants
    per_case: int = 1  # games, where each case with its variants is one sample


@dataclass(frozen=True)
class Advice:
    """Every arm plays as much as the neediest comparison asks for."""

    arms: Sequence[MeasuredArm]
    against: str
    metric: str
    effect: float
    needs: Sequence[Need]

    @property
    def neediest(self) -> Need:
        return max(self.needs, key=lambda need: need.size)

    @property
    def size(self) -> int:
        return self.neediest.size

    @property
    def unit(self) -> str:
        return self.neediest.unit

    @property
    def cases(self) -> int | None:
        """How many cases the games must be variants of, if they are variants."""
        need = self.neediest
        if need.cases is None:
            return None
        return self.size // need.per_case if len(need.cases) > 1 else 1

    @property
    def has_people(self) -> bool:
        return self.unit not in (GAME, REPEAT)

    def power(self, size: int) -> float:
        return min(need.curve(size) for need in self.needs)

    @property
    def repeats(self) -> int:
        """Where games are the sample, the pilot's, since its spread rests on them."""
        if self.unit == REPEAT:
            return self.size
        return 1 + max(episode.repeat for arm in self.arms for episode in arm.done)

    @property
    def places(self) -> int:
        groups = ([people_in(g[0]) for g in groups_of(arm.done)] for arm in self.arms)
        return sum(math.ceil(self.size * fmean(map(len, own))) for own in groups if own)

    def episodes(self, arm: MeasuredArm) -> int:
        """Those that this arm would play."""
        if self.has_people:
            had = len(groups_of(arm.done)) or self.neediest.had
            return math.ceil(len(arm.done) * self.size / had)
        return self.repeats * (self.size if self.unit == GAME else _game_count(arm))


def advise(arms: Sequence[MeasuredArm], against: str, metric: str, effect: float) -> Advice:
    if not effect or not math.isfinite(effect):
        raise InputError(
            f"No number of games finds a difference of {effect:g}. Give --effect the least "
            f"difference in {metric} that would matter to you, such as 0.1."
        )
    arms = [arm for arm in arms if not arm.branch]
    if not (compared := baselines(arms, against)):
        raise InputError(
            f"No arm of this run differs from another by {against} alone. Pilot both sides in "
            "one run, as in: delib run menu -m MODEL_A -m MODEL_B -e 10"
        )
    labels = dict(zip(map(id, arms), arm_labels(arms), strict=True))
    several = len({arm.dataset for arm in arms}) > 1
    # An arm that has yet to play would be among the comparisons, but one without the metric not.
    compared = [p for p in compared if all(metric in a.metrics or not a.done for a in p)]
    if not compared:
        raise InputError(f"No arm and its baseline both have {metric}. Choose another --metric.")
    level = LEVEL / len(compared)  # what Holm's correction leaves for a lone real difference
    needs = [
        _need(f"{arm.dataset} " * several + labels[id(arm)], arm, base, metric, effect, level)
        for arm, base in compared
    ]
    if len({need.unit if need.unit in (GAME, REPEAT) else "" for need in needs}) > 1:
        units = " and ".join(sorted({f"{need.unit}s" for need in needs}))
        raise InputError(f"This run's samples are {units}. Pilot each kind in a run of its own.")
    return Advice([arm for arm in arms if arm.done], against, metric, effect, needs)


def _need(
    label: str, arm: MeasuredArm, base: MeasuredArm, metric: str, effect: float, level: float
) -> Need:
    shared = shared_by(arm, base)
    pilot = shared.evidence(metric, arm.bounds(metric))
    if metric in base.metrics:
        _require_possible(effect, base, metric)
    if isinstance(pilot, Clusters):
        sides = [(a, count) for a, count in zip((arm, base), pilot.groups, strict=True) if a.unit]
        least = min(count for _, count in sides)
        if least < FEWEST_GROUPS or pilot.fit.se is None:
            raise InputError(
                f"The pilot is too small to plan from: {label} and its baseline have "
                f"{pilot.groups[0]} and {pilot.groups[1]} independent results for {metric} on "
                f"games that both played, and it takes {FEWEST_GROUPS} each. Raise `places` and "
                "serve it again, or give a side with no people more --repeats."
            )
        counted = harmonic_mean([count for _, count in sides])
        had = harmonic_mean([len(groups_of(a.done)) for a, _ in sides])
        curve, is_flat = groups_curve(pilot, abs(effect), level, counted), len({*pilot.values}) == 1
    else:
        played = sum(map(len, shared.samples))
        if len(pilot) < FEWEST_PAIRS:
            raise InputError(_too_few_pairs(label, shared, pilot, metric, played))
        counted, had = len(pilot), played / (_game_count(arm) if shared.by_repeat else 1)
        curve, is_flat = pairs_curve(pilot, effect, level), pilot.gaps.is_constant
    unit = shared.unit or (REPEAT if shared.by_repeat else GAME)
    if (needed := size_needed(curve)) is None:
        raise InputError(
            f"Finding {effect:g} in {metric} would take over {MOST_SAMPLES:,} {unit}s. Give a "
            "larger --effect, in the metric's own units, or choose a steadier --metric."
        )

    # More variants are no more cases, so it is whole cases that are added.
    per_case = math.ceil(had / len(shared.samples)) if shared.by_case else 1
    units = len(shared.samples) if shared.by_case else had

    def of_played(size: int) -> float:
        return curve(math.floor(size // per_case * counted / units + 1e-9))

    size = per_case * math.ceil(needed * units / counted - 1e-9)
    return Need(label, unit, had, size, of_played, is_flat, shared.cases, per_case)


def _game_count(arm: MeasuredArm) -> int:
    """By number, though they may all be alike."""
    return len({episode.game for episode in arm.done})


def _too_few_pairs(label: str, shared: Shared, pilot: Pairs, metric: str, played: int) -> str:
    kind = "independent repeat" if shared.by_repeat else "game"
    fix = "Run its command again with a larger -e, which plays only the new games."
    if shared.by_case:
        kind, fix = "case", "A case and its variants count once, so pilot more cases."
    elif shared.by_repeat and len(shared.samples) < played:
        fix = "The rest are copies. Pilot more games, or models at a temperature above 0."
    elif shared.by_repeat:
        fix = "Run its command again with -e 10, or for a single game with --repeats 10."
    return (
        f"The pilot is too small to plan from: {label} and its baseline share {len(pilot)} "
        f"{kind}{'s' * (len(pilot) != 1)} with {metric}, and it takes {FEWEST_PAIRS}. {fix}"
    )


def _require_possible(effect: float, base: MeasuredArm, metric: str) -> None:
    (low, high), seen = base.bounds(metric), base.metrics[metric]
    if abs(effect) > high - low:
        raise InputError(
            f"{metric} runs from {low:g} to {high:g}, so arms cannot differ by {abs(effect):g}. "
            f"Give --effect in those units: {(high - low) / 10:g} is a tenth of the range."
        )
    if effect < 0 and seen.mean + effect < low - 1e-9:
        raise InputError(
            f"No arm can be {-effect:g} below the baseline, whose {metric} averages "
            f"{seen.mean:.3g} where {low:g} is the least. For a difference either way, give "
            f"--effect {-effect:g}."
        )
    if seen.low is None or seen.high is None:
        return
    if effect > max(high - seen.low, seen.high - low):
        raise InputError(
            f"No arm can be {effect:g} from the baseline, whose {metric} averages {seen.mean:.3g} "
            f"on a scale from {low:g} to {high:g}. Give a smaller --effect."
        )
