"""Episodes grouped into arms (one run, dataset, lineup and condition), and the arms' names."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from delibtui.engine.prompts import digest, quote
from delibtui.store.episodes import Episode

MOST_FORFEITED = 0.1
FORFEITED = "were forfeited, so its scores reflect unusable replies as well as play."
UNSET = {"instructions": "default", "moderator": "none", "whispers": "none", "max_tokens": "none"}


@dataclass
class Arm:
    run: str
    dataset: str
    family: str
    players: Mapping[str, str]
    condition: Mapping[str, Any]
    branch: str = ""  # for forks, where they left their parent
    episodes: list[Episode] = field(default_factory=list)


def arm_of(episode: Episode) -> tuple[str, str, str, str]:
    """What the episodes of one arm have in common."""
    return episode.run, episode.dataset, episode.arm, branch_label(episode.parent, episode.fork)


def group_arms(episodes: Iterable[Episode]) -> list[Arm]:
    arms: dict[tuple[str, ...], Arm] = {}
    for episode in episodes:
        if (key := arm_of(episode)) not in arms:
            arms[key] = Arm(*key[:2], episode.family, episode.lineup, episode.condition, key[3])
        arms[key].episodes.append(episode)
    return with_seat_settings(list(arms.values()))


def forfeit_warning(forfeits: float, turns: int) -> str | None:
    if not turns or forfeits / turns <= MOST_FORFEITED:
        return None
    return f"{forfeits / turns:.0%} of its turns ({forfeits:.0f} of {turns}) {FORFEITED}"


def with_seat_settings(arms: list[Arm]) -> list[Arm]:
    """What one arm sets for a seat, the others state too, so that they can be paired."""
    keys = dict.fromkeys((arm.dataset, key) for arm in arms for key in arm.condition if "." in key)
    for dataset, key in keys:
        setting, _, name = key.rpartition(".")[0].partition(".")
        for arm in arms:
            if arm.dataset == dataset and key not in arm.condition:
                shared = arm.condition.get(setting)
                arm.condition = {
                    **arm.condition,
                    key: (shared or {}).get(name, "default") if name else shared,
                }
    return arms


def branch_label(parent: str | None, fork: Mapping[str, Any] | None) -> str:
    if not fork:
        return ""
    label = f"fork of {parent} at turn {fork['turn']}"
    if say := fork["say"]:
        text = say["text"]
        brief = text if len(text) <= 30 else f"{text[:24]}… #{digest(text)[:4]}"
        label += f", {say['seat']} says {quote(brief)}"
    return label


def players_label(players: Mapping[str, str]) -> str:
    """One name if it fills every seat; otherwise the exceptions are named by seat."""
    usual, seats = Counter(players.values()).most_common(1)[0]
    if seats == 1 and len(players) > 1:
        return ", ".join(f"{seat}={player}" for seat, player in players.items())
    return ", ".join([usual, *(f"{seat}={p}" for seat, p in players.items() if p != usual)])


def setting_label(key: str, value: Any) -> str:
    """As `--set` would take it."""
    if isinstance(value, Mapping):
        entries = (setting_label(key if k == "all" else f"{key}.{k}", v) for k, v in value.items())
        return " ".join(entries) or f"{key}=default"
    if value is None and (name := key.partition(".")[0]) in UNSET:
        return f"{key}={UNSET[name]}"
    return f"{key}={value if isinstance(value, str) else json.dumps(value)}"


def varying_settings(arms: Sequence[Arm]) -> list[str]:
    """The settings that tell these arms apart."""
    seen: dict[str, set[str]] = {}
    for arm in arms:
        for key, value in arm.condition.items():
            seen.setdefault(f"{arm.family} {key}", set()).add(repr(value))
    return list(dict.fromkeys(k.split(" ")[1] for k, values in seen.items() if len(values) > 1))


def condition_labels(arms: Sequence[Arm]) -> list[str]:
    """For each arm, the settings that tell it from the others on its dataset."""
    datasets = {arm.dataset for arm in arms}
    keys = {d: varying_settings([arm for arm in arms if arm.dataset == d]) for d in datasets}
    return [condition_label(arm.condition, keys[arm.dataset]) for arm in arms]


def condition_label(condition: Mapping[str, Any], keys: Iterable[str]) -> str:
    return " ".join(setting_label(key, condition[key]) for key in keys if key in condition)


def arm_labels(arms: Sequence[Arm], *, runs: bool = False) -> list[str]:
    """What tells these arms apart. With `runs`, that includes the run if they have several."""
    keys = varying_settings(arms)
    runs = runs and len({arm.run for arm in arms}) > 1
    parts = (
        (
            players_label(a.players),
            condition_label(a.condition, keys),
            a.branch,
            runs and f"({a.run})",
        )
        for a in arms
    )
    return [" ".join(word for word in part if word) for part in parts]
