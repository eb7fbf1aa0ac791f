"""The family and setup that a stored episode was played under."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from delibtui.engine.parts import Display, Reference
from delibtui.engine.rules import AnyFamily, seated
from delibtui.engine.setup import AnySetup, Setup
from delibtui.families import stored_family
from delibtui.kit import Family
from delibtui.store.conditions import resolved_prompts, settings_of
from delibtui.store.database import Store
from delibtui.store.episodes import Episode
from delibtui.store.wording import stored_wording


def played_under(store: Store, episode: Episode) -> tuple[AnyFamily, AnySetup]:
    family = family_of(store, episode)
    setup = Setup(
        _game_of(store, episode),
        settings_of(family, episode.condition),
        resolved_prompts(family, store.get_text(episode.prompts_hash)),
    )
    return family, seated(family, setup, episode.players)


def family_of(store: Store, episode: Episode) -> AnyFamily:
    """With whatever the episode's game adds to it. Most games add nothing, and are not read."""
    family = stored_family(episode.family)
    if type(family).for_game is Family.for_game:
        return family
    return family.for_game(_game_of(store, episode))


def references_for(store: Store, episodes: Sequence[Episode]) -> list[Reference]:
    """The published figures that hold for every game of these episodes, which are of one arm."""
    if not episodes or stored_family(episodes[0].family).display.references is Display.references:
        return []
    games = {episode.game_hash: episode for episode in episodes}.values()
    each = (f.display.references(setup) for f, setup in (played_under(store, e) for e in games))
    shared = list(next(each))
    while shared and (own := next(each, None)) is not None:
        shared = [reference for reference in shared if reference in own]
    return shared


def _game_of(store: Store, episode: Episode) -> Any:
    text, wording = store.get_text(episode.game_hash), json.dumps(stored_wording(episode))
    return _parse_game(stored_family(episode.family), text, wording)


@lru_cache(maxsize=512)
def _parse_game(family: AnyFamily, text: str, wording: str) -> Any:
    return family.game_type.model_validate(json.loads(text) | json.loads(wording))
