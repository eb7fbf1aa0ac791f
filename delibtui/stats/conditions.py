"""Which arms were played under one condition, so that their players can be set side by side."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from delibtui.engine.settings import PER_MODEL
from delibtui.stats.arms import MeasuredArm
from delibtui.store.episodes import Episode

# How a model is asked, which follows from the model and from when its run began.
WITH_THE_PLAYER = (*PER_MODEL, "schemas")


def table_conditions(arms: Sequence[MeasuredArm]) -> list[dict[str, Any]]:
    """Each arm's condition, less the sampling settings that merely came with its players.

    Such a setting is an axis only where one lineup was played under two values of it.
    """
    values: dict[tuple[str, str, str], set[Any]] = {}
    lineups = [json.dumps(arm.players, sort_keys=True) for arm in arms]
    for arm, lineup in zip(arms, lineups, strict=True):
        for key in WITH_THE_PLAYER:
            values.setdefault((arm.dataset, lineup, key), set()).add(arm.condition.get(key))
    return [
        {
            key: value
            for key, value in arm.condition.items()
            if key not in WITH_THE_PLAYER or len(values[arm.dataset, lineup, key]) > 1
        }
        for arm, lineup in zip(arms, lineups, strict=True)
    ]


def by_condition(arms: Sequence[MeasuredArm]) -> list[list[MeasuredArm]]:
    """The arms that differ only in their players and their run. Forks are left out."""
    swept = [arm for arm in arms if not arm.branch]
    groups: dict[str, list[MeasuredArm]] = {}
    for arm, shared in zip(swept, table_conditions(swept), strict=True):
        groups.setdefault(json.dumps([arm.dataset, shared], sort_keys=True), []).append(arm)
    return list(map(_to_one_look, groups.values()))


def _to_one_look(arms: list[MeasuredArm]) -> list[MeasuredArm]:
    """For figures that span arms. Or those that stopped first, as winners do, would weigh less."""
    stopped = [arm for arm in arms if arm.level_share < 1]
    if not stopped:
        return arms
    played: dict[tuple[int, frozenset[str]], set[tuple[int, int]]] = {}
    for arm in stopped:
        for e in arm.episodes:
            played.setdefault((id(arm), frozenset(e.players)), set()).add((e.game, e.repeat))

    def is_in_all(e: Episode) -> bool:
        alike = (games for (_, seats), games in played.items() if seats == e.players.keys())
        return all((e.game, e.repeat) in games for games in alike)

    share = min(arm.level_share for arm in stopped)
    kept = ([replace(e, level_share=share) for e in a.episodes if is_in_all(e)] for a in arms)
    return [replace(arm, episodes=own) for arm, own in zip(arms, kept, strict=True) if own]


def shared_condition(group: Sequence[MeasuredArm]) -> dict[str, Any]:
    """Null where the players differ."""
    return {
        key: value if all(arm.condition.get(key) == value for arm in group) else None
        for key, value in group[0].condition.items()
    }
