"""Each arm against a baseline, paired by game."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from delibtui.analysis.arms import Arm, players_label, setting_label
from delibtui.analysis.estimates import estimate, t_quantile
from delibtui.analysis.sheets import Sheet
from delibtui.analysis.stats import arm_labels, figure, interval
from delibtui.errors import InputError, InputWarning, unknown
from delibtui.store.episodes import Episode

POWER = 0.8


@dataclass(frozen=True)
class Difference:
    """Arm minus baseline. What one pair cannot give is None."""

    difference: float
    se: float | None
    low: float | None
    high: float | None
    pairs: int
    detectable: float | None = None  # the smallest difference found 80% of the time at 5%
    p_t: float | None = None
    p_wilcoxon: float | None = None
    p_t_holm: float | None = None
    p_wilcoxon_holm: float | None = None


@dataclass
class Comparison:
    arm: Arm
    baseline: Arm
    unpaired: int  # finished episodes, on either side, with no partner
    metrics: dict[str, Difference]

    @property
    def errors(self) -> int:
        return self.arm.count("error") + self.baseline.count("error")

    def as_json(self) -> dict[str, Any]:
        return {
            "run": self.baseline.run,
            "players": self.baseline.players,
            "condition": self.baseline.condition,
            "unpaired": self.unpaired,
            "errors": self.errors,
            "metrics": {name: asdict(value) for name, value in self.metrics.items()},
        }


def compare_arms(arms: Sequence[Arm], against: str) -> list[Comparison]:
    """`against` is a player, or settings such as `mode=central`. Holm's family is one metric's."""
    if not arms:
        return []
    choose = _baseline_chooser([arm for arm in arms if not arm.branch], against.strip())
    baselines = [(arm, choose(arm)) for arm in arms if not arm.branch]
    comparisons = [_compare(arm, base) for arm, base in baselines if base and base is not arm]
    used = {id(arm) for c in comparisons for arm in (c.arm, c.baseline)}
    if left := [arm for arm in arms if id(arm) not in used]:
        names = (
            f"{arm.dataset} {label}" for arm, label in zip(left, arm_labels(left), strict=True)
        )
        message = f"Not compared, since no other arm differs by {against} alone: {'; '.join(names)}"
        warnings.warn(message, InputWarning, stacklevel=2)
    for name in {name for comparison in comparisons for name in comparison.metrics}:
        for test in ("p_t", "p_wilcoxon"):
            tested = [
                c for c in comparisons if getattr(c.metrics.get(name), test, None) is not None
            ]
            adjusted = holm([getattr(c.metrics[name], test) for c in tested])
            for comparison, p in zip(tested, adjusted, strict=True):
                changes: dict[str, Any] = {f"{test}_holm": p}
                comparison.metrics[name] = replace(comparison.metrics[name], **changes)
    return comparisons


def stats_json(arms: Sequence[Arm], against: str | None) -> list[dict[str, Any]]:
    """With `against`, each arm gains that key: null for a baseline, or for an arm with none."""
    if against is None:
        return [arm.as_json() for arm in arms]
    compared = {id(c.arm): c.as_json() for c in compare_arms(arms, against)}
    return [arm.as_json() | {"against": compared.get(id(arm))} for arm in arms]


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, floor = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[index]))
    return adjusted


def _settings_of(arm: Arm) -> set[str]:
    return {part for item in arm.condition.items() for part in setting_label(*item).split(" ")}


def _baseline_chooser(arms: Sequence[Arm], against: str) -> Callable[[Arm], Arm | None]:
    players = dict.fromkeys(player for arm in arms for player in arm.players.values())
    by_player = against in players or "=" not in against
    if by_player and against not in players:
        raise unknown("player in these runs", against, players)
    wanted = set() if by_player else {"".join(part.split()) for part in against.split(",")}
    known = sorted({setting for arm in arms for setting in _settings_of(arm)})
    for setting in wanted - set(known):
        raise unknown("condition in these runs", setting, known)

    def distance(arm: Arm, other: Arm) -> tuple[int, ...] | None:
        if other.dataset != arm.dataset or not wanted <= _settings_of(other):
            return None
        differing = {s.partition("=")[0] for s in _settings_of(arm) ^ _settings_of(other)}
        if not by_player:
            same = players_label(arm.players) == players_label(other.players)
            return (len(differing), other.run != arm.run) if same else None
        # A model's own sampling settings are part of the player, so they alone may differ.
        seats = list(other.players.values()).count(against)
        if not seats or differing - {"temperature", "max_tokens"}:
            return None
        changed = sum(arm.players.get(seat) != player for seat, player in other.players.items())
        return -seats, len(differing), changed, other.run != arm.run

    def choose(arm: Arm) -> Arm | None:
        ranked = [(d, other) for other in arms if (d := distance(arm, other)) is not None]
        nearest = [other for d, other in ranked if d == min(d for d, _ in ranked)]
        if len(nearest) > 1:
            labels = zip(nearest, arm_labels(nearest), strict=True)
            listed = "; ".join(f"{label} in run {other.run}" for other, label in labels)
            raise InputError(
                f"--against {against} fits several arms equally: {listed}. "
                "Name fewer runs, or more settings, as in mode=central,tools=true."
            )
        return nearest[0] if nearest else None

    return choose


def _compare(arm: Arm, baseline: Arm) -> Comparison:
    """A game pairs only with the very same game. If there is just one, its repeats are paired."""
    games = [{episode.game_text for episode in side.done} for side in (arm, baseline)]
    one_game = len(games[0]) == 1 and games[0] == games[1]

    def unit(episode: Episode) -> tuple[object, ...]:
        return episode.game, episode.game_text, episode.repeat if one_game else None

    def by_unit(side: Arm) -> dict[tuple[object, ...], list[Episode]]:
        units: dict[tuple[object, ...], list[Episode]] = {}
        for episode in side.done:
            units.setdefault(unit(episode), []).append(episode)
        return units

    ours, theirs = by_unit(arm), by_unit(baseline)
    paired = [(ours[key], theirs[key]) for key in ours if key in theirs]
    metrics = {}
    for name in arm.metrics:
        means = ((_mean(a, name), _mean(b, name)) for a, b in paired)
        # Rounded, so that float noise is not ranked as a difference.
        if gaps := [round(a - b, 12) for a, b in means if a is not None and b is not None]:
            metrics[name] = paired_difference(gaps)
    unpaired = len(arm.done) + len(baseline.done) - sum(len(a) + len(b) for a, b in paired)
    return Comparison(arm, baseline, unpaired, metrics)


def _mean(episodes: Sequence[Episode], name: str) -> float | None:
    values = [episode.metrics[name] for episode in episodes if name in episode.metrics]
    return sum(values) / len(values) if values else None


def paired_difference(gaps: Sequence[float]) -> Difference:
    from scipy import stats

    mean = estimate([[gap] for gap in gaps])
    result = Difference(mean.mean, mean.se, mean.low, mean.high, len(gaps))
    if mean.se is None:
        return result
    if not any(gaps):
        return replace(result, p_t=1.0, p_wilcoxon=1.0)
    result = replace(result, p_wilcoxon=float(stats.wilcoxon(gaps).pvalue))
    if not mean.se:
        return result  # with no spread, t is undefined and so is the power
    degrees = len(gaps) - 1
    return replace(
        result,
        p_t=float(2 * stats.t.sf(abs(mean.mean) / mean.se, degrees)),
        detectable=(t_quantile(degrees) + t_quantile(degrees, POWER)) * mean.se,
    )


def _p(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}" if value >= 0.001 else f"{value:.0e}"


def comparison_sheets(
    comparisons: Sequence[Comparison], against: str, metrics: Sequence[str] = ()
) -> list[Sheet]:
    columns = [
        "arm",
        "pairs",
        "difference",
        "95% interval",
        "p (t)",
        "Holm",
        "p (Wilcoxon)",
        "Holm",
    ]
    columns += ["detectable", "errors", "unpaired"]
    note = (
        "Arm minus baseline, paired by game. Detectable is the smallest difference that this many "
        "pairs would find 80% of the time. Errors and unpaired count episodes on both sides."
    )
    sheets = []
    for dataset in dict.fromkeys(c.arm.dataset for c in comparisons):
        group = [c for c in comparisons if c.arm.dataset == dataset]
        labels = arm_labels([c.arm for c in group] + [c.baseline for c in group], runs=True)
        for name in metrics or ["score"]:
            rows = []
            for c, label in zip(group, labels, strict=False):
                cells = ["0", *"-" * 7]
                if d := c.metrics.get(name):
                    tests = map(_p, (d.p_t, d.p_t_holm, d.p_wilcoxon, d.p_wilcoxon_holm))
                    gap = "+" * (d.difference > 0) + figure(d.difference)
                    cells = [str(d.pairs), gap, interval(d), *tests, figure(d.detectable)]
                rows.append([label, *cells, str(c.errors), str(c.unpaired)])
            sheets.append(
                Sheet(f"{dataset}: {name} against {against}", columns, rows, notes=[note])
            )
    return sheets
