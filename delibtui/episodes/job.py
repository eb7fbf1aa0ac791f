"""One episode to be played, with everything that it needs."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from pydantic import BaseModel

from delibtui.datasets.files import dump_game
from delibtui.engine.dice import Dice
from delibtui.engine.events import Event, Move
from delibtui.engine.match import JUDGE, Match
from delibtui.engine.prompts import digest
from delibtui.engine.rules import AnyFamily, seated
from delibtui.engine.setup import AnySetup
from delibtui.store.database import to_json
from delibtui.store.episodes import Episode
from delibtui.store.wording import wording_fields


@dataclass(frozen=True, slots=True)
class Job:
    arm: str  # the key of its dataset, lineup and settings
    episode: Episode
    family: AnyFamily
    setup: AnySetup
    opening: Sequence[Event] = ()  # the events that a fork starts with
    defaults: str | None = None  # JSON: those of its run
    # The judge's answers by question, shared by an episode and its forks.
    verdicts: dict[str, Move] | None = None

    def match(
        self,
        stored: Iterable[Event] = (),
        inputs: Mapping[str, Any] | None = None,
        dice: Dice | None = None,
    ) -> Match:
        episode = self.episode
        players = {**episode.players, JUDGE: self.setup.settings.judge_player()}
        by_seat = {who: own for who, name in players.items() if (own := episode.own_settings(name))}
        setup = seated(self.family, self.setup, episode.players)
        return Match(self.family, setup, dice or dice_for(episode), stored, inputs, by_seat)


def arm_key(dataset: str, lineup: Mapping[str, str], chosen: Mapping[str, Any]) -> str:
    """It names episodes. `chosen` leaves out the run's defaults, so a new setting renames none."""
    return json.dumps([dataset, lineup, chosen], sort_keys=True)


def episode_id(run: str, arm: str, game: int, repeat: int) -> str:
    """The same on every machine, so that a resume, a shard and a merge agree on it."""
    return digest(repr((run, arm, game, repeat)))


def game_text(game: BaseModel) -> str:
    """Without its wording, so that a change of that makes no other game."""
    stored = dump_game(game)
    for name in wording_fields(game):
        stored.pop(name, None)
    return to_json(stored)


def sampling_seed(episode: Episode, player: str) -> int | None:
    """In place of the `seed` in the model's `extra`, which would make every repeat a copy.

    None leaves it as configured: in repeat 0, and in the first fork of that. A negative one asks
    the server to draw.
    """
    configured = episode.models[player]["extra"].get("seed")
    if not isinstance(configured, int) or configured < 0:
        return None
    dice = dice_for(episode)
    # A rollout is a fork of a fork, and even the first must differ from that fork's own play.
    own = dice.branches if episode.repeat or dice.branches[1:] else ()
    if not (dice.repeat or own):
        return None
    return Random(repr((configured, dice.repeat, own))).randrange(2**31)


def dice_for(episode: Episode) -> Dice:
    seed = episode.condition["seed"]
    if episode.fork is None:
        return Dice(seed, episode.game, episode.repeat)
    branches = tuple((turn, label) for turn, label in episode.fork["branches"])
    return Dice(seed, episode.game, episode.fork["root_repeat"], branches)
