"""What reproduces an arm: its command, and what any participants went through."""

import shlex
from collections import Counter
from typing import Any

import tomli_w

from delibtui.engine.player_names import is_human
from delibtui.episodes.arms import setting_label
from delibtui.families import is_game_file, source_of
from delibtui.stats.arms import MeasuredArm
from delibtui.store.participants import ServedRun


def reproduce(arm: MeasuredArm) -> str:
    """A command with every setting spelt out. Others than a plain sweep have only their run's."""
    has_people = any(map(is_human, arm.players.values()))
    if (
        arm.branch
        or has_people
        or arm.level_share < 1
        or any(episode.source for episode in arm.episodes)
    ):
        return ""
    usual = Counter(arm.players.values()).most_common(1)[0][0]
    words = ["delib", "run", arm.dataset, "-m", usual]
    if is_game_file(file := source_of(arm.family)):
        is_own = arm.dataset.partition("#")[0] == file[: -len(".py")]
        words[2:3] = [file] if is_own else [arm.dataset, "--code", file]
    for seat, player in arm.players.items():
        words += ["--seat", f"{seat}={player}"] if player != usual else []
    games = [episode.game for episode in arm.episodes]
    repeats = 1 + max(episode.repeat for episode in arm.episodes)
    words += ["-s", str(min(games)), "-e", str(max(games) + 1), "--repeats", str(repeats)]
    for key, value in arm.condition.items():
        if key == "prompt":  # a hash stands for a file, which the reader must supply
            value = {name: f"FILE_WITH_HASH_{digest}" for name, digest in value.items()}
        elif key.startswith("prompt.") and value != "default":
            value = f"FILE_WITH_HASH_{value}"
        elif key.startswith("instructions") and value:
            value = value.rpartition("#")[0]
        elif key.startswith("max_tokens.") and value is None:
            value = "none"  # where the other seats have a cap
        entries = (
            {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {key: value}
        )
        for name, entry in entries.items():
            words += ["--set", setting_label(name, entry)] if entry is not None else []
    return shlex.join(words)


def procedure_text(served: ServedRun) -> str:
    """Less its exits, whose codes would let a reader claim payment."""
    people = without_nulls({**served.people, "exits": None})
    return tomli_w.dumps({"people": people}, multiline_strings=True)


def without_nulls(table: Any) -> Any:
    """TOML has none."""
    if isinstance(table, list):
        return [without_nulls(item) for item in table if item is not None]
    if not isinstance(table, dict):
        return table
    return {key: without_nulls(value) for key, value in table.items() if value is not None}
