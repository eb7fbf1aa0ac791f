"""What a run that stops early fixed before it began."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass

from delibtui.errors import InputError
from delibtui.store.database import Store, to_json


@dataclass(frozen=True)
class Looks:
    """Of one dataset. They count games, repeats where it has one game, or cases with variants."""

    games: Mapping[str, str]  # each one's hash, by number
    repeats: int
    sizes: Sequence[int]  # how many have been played at each; the last is all
    shares: Sequence[float]  # of the 5%, which add up to 1

    @property
    def unit(self) -> str:
        if len(self.games) == 1:
            return "repeats"
        return "games" if self.sizes[-1] == len(self.games) else "cases"


@dataclass(frozen=True)
class StoppingRule:
    against: str
    metric: str
    comparisons: int
    episodes: str  # a hash of all that were planned
    looks: Mapping[str, Looks]  # by dataset


def stopping_rule(store: Store, run: str) -> StoppingRule | None:
    for (text,) in store.rows("SELECT rule FROM stopping_rules WHERE run = ?", (run,)):
        rule = json.loads(text)
        return StoppingRule(**rule | {"looks": {k: Looks(**v) for k, v in rule["looks"].items()}})
    return None


def set_stopping_rule(store: Store, run: str, rule: StoppingRule | None) -> None:
    with store.transaction() as db:
        db.execute("DELETE FROM stopping_rules WHERE run = ?", (run,))
        if rule:
            db.execute("INSERT INTO stopping_rules VALUES (?, ?)", (run, to_json(asdict(rule))))


def take_stopping_rule(target: Store, source: Store, run: str) -> None:
    if not (theirs := stopping_rule(source, run)):
        return
    if stopping_rule(target, run) not in (None, theirs):
        raise InputError(
            f"These databases cannot be merged: each stops the run {run!r} early by another rule. "
            "Nothing was changed."
        )
    set_stopping_rule(target, run, theirs)


def set_level_share(store: Store, episode_ids: Collection[str], share: float) -> None:
    update = "UPDATE episodes SET level_share = ? WHERE id IN (SELECT value FROM json_each(?))"
    store.write(update, (share, to_json(list(episode_ids))))
