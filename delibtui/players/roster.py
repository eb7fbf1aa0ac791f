"""From names on the command line to bots and scaffolds."""

from functools import cache
from importlib.metadata import entry_points
from typing import Any

from delibtui.engine.family import AnyFamily
from delibtui.engine.player import Player, Scaffold
from delibtui.errors import unknown

BOT_PREFIX = "bot:"
LOG_PREFIX = "log:"  # a player known only from another tool's record
HUMAN = "human"


def is_human(player: str) -> bool:
    """`human`, or `human:NAME` to tell people apart."""
    return player.partition(":")[0] == HUMAN


def is_bot(player: str) -> bool:
    return player.startswith(BOT_PREFIX)


@cache
def _plugged_in(group: str, family: str) -> dict[str, Any]:
    """Entry points are named `FAMILY.NAME`, or just `NAME` to serve every family."""
    found = {}
    for point in entry_points(group=group):
        owner, _, name = point.name.rpartition(".")
        if owner in ("", family):
            found[name] = point.load()
    return found


def bots_of(family: AnyFamily) -> dict[str, Player]:
    bots = _plugged_in("delibtui.bots", family.name) | dict(family.bots)
    return {BOT_PREFIX + name: bot for name, bot in bots.items()}


def find_bot(family: AnyFamily, player: str) -> Player:
    if player not in (bots := bots_of(family)):
        raise unknown(f"{family.name} player", player, bots)
    return bots[player]


def find_scaffold(family: AnyFamily, name: str) -> Scaffold:
    scaffolds: dict[str, Scaffold] = _plugged_in("delibtui.scaffolds", family.name) | dict(
        family.scaffolds
    )
    if name not in scaffolds:
        raise unknown(f"{family.name} scaffold", name, scaffolds)
    return scaffolds[name]
