"""Each arm against a baseline, on the games that both played."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from delibtui.engine.model import fold
from delibtui.engine.player_names import is_human
from delibtui.engine.prompts import digest
from delibtui.episodes.arms import arm_labels, players_label, setting_label
from delibtui.errors import InputError, InputWarning, unknown
from delibtui.files import read_prompt
from delibtui.stats.arms import MeasuredArm
from delibtui.stats.conditions import WITH_THE_PLAYER
from delibtui.stats.differences import Difference, Evidence, corrected, difference_of
from delibtui.stats.pairing import shared_by
from delibtui.stats.variants import Cases

MODEL_ONLY = (*WITH_THE_PLAYER, "scaffold", "prompt")  # these mean nothing to a person


@dataclass
class Comparison:
    arm: MeasuredArm
    baseline: MeasuredArm
    unpaired: int  # finished episodes, on either side, with no partner
    by_repeat: bool
    metrics: dict[str, Difference]
    unit: str | None = None  # where people are the sample, and not games
    against_people: bool = False
    cases: Cases | None = None  # of both arms, where some games are variants

    @property
    def errors(self) -> int:
        return self.arm.count("error") + self.baseline.count("error")

    @property
    def level_share(self) -> float:
        return min(self.arm.level_share, self.baseline.level_share)

    @property
    def differences(self) -> list[str]:
        """Where people are the baseline, the conditions may differ. This says how."""
        if not self.against_people:
            return []
        theirs = self.baseline.condition
        return [
            f"{setting_label(key, value)}, where people had {setting_label(key, theirs.get(key))}"
            for key, value in self.arm.condition.items()
            if value != theirs.get(key) and key.partition(".")[0] not in MODEL_ONLY
        ]

    @property
    def is_between_studies(self) -> bool:
        """People are put in arms at random only within one run."""
        both = self.arm.attendance and self.baseline.attendance
        ours, theirs = ({e.run for e in arm.done} for arm in (self.arm, self.baseline))
        return bool(both) and ours != theirs

    def as_json(self) -> dict[str, Any]:
        return {
            "run": self.baseline.run,
            "players": self.baseline.players,
            "condition": self.baseline.condition,
            "differences": self.differences,
            "unpaired": self.unpaired,
            "errors": self.errors,
            **({"level_share": share} if (share := self.level_share) < 1 else {}),
            **(
                {"unit": self.unit, "between_studies": self.is_between_studies} if self.unit else {}
            ),
            **(self.cases.as_json() if self.cases else {}),
            "metrics": {name: vars(value).copy() for name, value in self.metrics.items()},
        }


def baselines(arms: Sequence[MeasuredArm], against: str) -> list[tuple[MeasuredArm, MeasuredArm]]:
    """Each arm that has one, with its baseline."""
    swept = [arm for arm in arms if not arm.branch]
    choose = _baseline_chooser(swept, against.strip())
    return [(arm, base) for arm in swept if (base := choose(arm)) and base is not arm]


def compare_arms(
    arms: Sequence[MeasuredArm], against: str, metrics: Sequence[str] = ()
) -> list[Comparison]:
    """`against` is a player, or settings such as `mode=central`. Holm's family is one metric's."""
    if not arms:
        return []
    comparisons = []
    families: dict[str, list[tuple[Comparison, Evidence]]] = {}
    for arm, base in baselines(arms, against):
        shared = shared_by(arm, base)
        unpaired = len(arm.done) + len(base.done) - sum(map(len, shared.episodes()))
        people = is_human(against.strip())
        comparisons.append(
            Comparison(arm, base, unpaired, shared.by_repeat, {}, shared.unit, people, shared.cases)
        )
        for name in metrics or arm.metrics:
            is_known = name in arm.metrics and name in base.metrics
            if is_known and (pairs := shared.evidence(name, arm.bounds(name))):
                comparisons[-1].metrics[name] = difference_of(pairs)
                families.setdefault(name, []).append((comparisons[-1], pairs))
    used = {id(arm) for c in comparisons for arm in (c.arm, c.baseline)}
    if left := [arm for arm in arms if id(arm) not in used]:
        names = (
            f"{arm.dataset} {label}" for arm, label in zip(left, arm_labels(left), strict=True)
        )
        message = f"Not compared, since no other arm differs by {against} alone: {'; '.join(names)}"
        warnings.warn(message, InputWarning, stacklevel=2)
    for name, family in families.items():
        together = corrected([(comparison.metrics[name], pairs) for comparison, pairs in family])
        for (comparison, _), difference in zip(family, together, strict=True):
            comparison.metrics[name] = difference
    return comparisons


def _settings_of(arm: MeasuredArm) -> set[str]:
    labels = {key: setting_label(key, value) for key, value in arm.condition.items()}
    whole = {key for key, value in arm.condition.items() if not isinstance(value, Mapping)}
    return {
        part
        for key, label in labels.items()
        for part in ([label.replace(" ", "")] if key in whole else label.split(" "))
    }


def _as_stored(setting: str, arms: Sequence[MeasuredArm], known: Sequence[str]) -> str:
    """A seat may be called as `delib run` called it, and a file by its name."""
    key, _, value = setting.partition("=")
    roles = {
        fold(role).replace(" ", ""): seat
        for arm in arms
        for role, seat in (arm.episodes[0].named or {}).get("roles", {}).items()
    }
    name, dot, seat = key.rpartition(".")
    key = name + dot + (roles.get(fold(seat).replace(" ", ""), seat) if dot else seat)
    if key == "whispers":
        value = "+".join(sorted(roles.get(fold(seat), seat) for seat in value.split("+")))
    if f"{key}={value}" in known:
        return f"{key}={value}"
    fitting = [label for label in known if label.startswith(f"{key}={Path(value).name}#")]
    if key.startswith("prompt.") and Path(value).is_file():
        fitting = [f"{key}={digest(read_prompt(Path(value), 'template'))}"]
    if value.isdecimal():
        fitting += [label for label in known if label == f"{key}={value}.0"]
    if key == "vetoes":  # stored in one spelling, whatever the case and order of the names
        names = {fold(f"{key}={name}") for name in value.split("+")}
        fitting = [label for label in known if names == _each_name(label)]
    return fitting[0] if len(fitting) == 1 else f"{key}={value}"


def _each_name(label: str) -> set[str]:
    key, _, names = label.replace(" ", "").partition("=")
    return {f"{key}={name}" for name in names.split("+")}


def _baseline_chooser(
    arms: Sequence[MeasuredArm], against: str
) -> Callable[[MeasuredArm], MeasuredArm | None]:
    players = dict.fromkeys(player for arm in arms for player in arm.players.values())
    by_player = against in players or "=" not in against
    if by_player and against not in players:
        raise unknown("player in these runs", against, players)
    wanted = set() if by_player else {"".join(part.split()) for part in against.split(",")}
    settings = {id(arm): _settings_of(arm) for arm in arms}
    known = sorted(set().union(*settings.values()))
    wanted = {_as_stored(setting, arms, known) for setting in wanted}
    for setting in wanted - set(known):
        raise unknown("condition in these runs", setting, known)

    def kind_of(arm: MeasuredArm) -> tuple[object, ...]:
        """What an arm must share with its baseline. Only those of one kind are looked through."""
        if not by_player:
            return arm.dataset, players_label(arm.players)
        # A model's own settings are part of the player, so they alone may differ.
        fixed = (s for s in settings[id(arm)] if s.partition("=")[0] not in WITH_THE_PLAYER)
        return arm.dataset, is_human(against) or frozenset(fixed)

    candidates: dict[tuple[object, ...], list[MeasuredArm]] = {}
    for arm in arms:
        if against in arm.players.values() if by_player else wanted <= settings[id(arm)]:
            candidates.setdefault(kind_of(arm), []).append(arm)

    def distance(arm: MeasuredArm, other: MeasuredArm) -> tuple[int, ...]:
        differing = {s.partition("=")[0] for s in settings[id(arm)] ^ settings[id(other)]}
        if not by_player:
            return len(differing), other.run != arm.run
        seats = list(other.players.values()).count(against)
        if is_human(against):  # people cannot be run again, so take them as they played
            differing = {key for key in differing if key.partition(".")[0] not in MODEL_ONLY}
        changed = sum(arm.players.get(seat) != player for seat, player in other.players.items())
        return -seats, len(differing), changed, other.run != arm.run

    def choose(arm: MeasuredArm) -> MeasuredArm | None:
        ranked = [(distance(arm, other), other) for other in candidates.get(kind_of(arm), ())]
        least = min((d for d, _ in ranked), default=None)
        nearest = [other for d, other in ranked if d == least]
        if len(nearest) > 1:
            labels = zip(nearest, arm_labels(nearest), strict=True)
            listed = "; ".join(f"{label} in run {other.run}" for other, label in labels)
            raise InputError(
                f"--against {against} fits several arms equally: {listed}. "
                "Name fewer runs, or more settings, as in mode=central,tools=true."
            )
        return nearest[0] if nearest else None

    return choose
