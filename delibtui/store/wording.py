"""The fields that a game type lists in `WORDING`, which only say how its results are worded.

They are no part of a game's stored text or hash. Its episodes keep them, and so need no file.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from delibtui.store.database import Store, to_json
from delibtui.store.episodes import Episode

WORDING = "wording"  # its key in an episode's `named`
NOTHING_NAMED: Mapping[str, Any] = {"seats": [], "settings": [], "roles": {}}


def wording_fields(game: BaseModel) -> Sequence[str]:
    return getattr(type(game), "WORDING", ())


def _wording(game: BaseModel) -> dict[str, Any]:
    return {name: value for name in wording_fields(game) if (value := getattr(game, name))}


def with_wording(named: Mapping[str, Any] | None, game: BaseModel) -> Mapping[str, Any] | None:
    wording = _wording(game)
    return {**(named or NOTHING_NAMED), WORDING: wording} if wording else named


def stored_wording(episode: Episode) -> dict[str, Any]:
    return dict((episode.named or {}).get(WORDING, {}))


def reword(store: Store, planned: Iterable[tuple[Episode, BaseModel]]) -> None:
    """Today's wording goes to the run's episodes, and to any of the same games that have none."""
    datasets: dict[tuple[str, str, str], tuple[BaseModel, set[str]]] = {}
    for episode, game in planned:
        if wording_fields(game):
            key = episode.run, episode.dataset, episode.family
            _, hashes = datasets.setdefault(key, (game, set()))
            hashes.add(episode.game_hash)
    for (run, dataset, family), (game, hashes) in datasets.items():
        store.write(
            """UPDATE episodes SET named = json_set(coalesce(named, :blank), :path, json(:wording))
            WHERE coalesce(json_extract(named, :path), '{}') != json(:wording) AND (
                (run = :run AND dataset = :dataset AND family = :family AND status != 'replaced')
                OR (coalesce(json_extract(named, :path), '{}') = '{}'
                    AND game_text IN (SELECT value FROM json_each(:hashes))))""",
            {
                "run": run,
                "dataset": dataset,
                "family": family,
                "hashes": json.dumps(sorted(hashes)),
                "path": f"$.{WORDING}",
                "wording": to_json(_wording(game)),
                "blank": to_json(NOTHING_NAMED),
            },
        )
