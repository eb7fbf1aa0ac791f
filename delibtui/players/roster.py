"""From names on the command line to bots, scaffolds and models."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, cast

from delibtui.engine import moderator
from delibtui.engine.foresight import Foreseeing
from delibtui.engine.player import Player, Scaffold, direct
from delibtui.engine.player_names import (
    BOT_PREFIX,
    LOG_PREFIX,
    is_function,
    is_human,
    is_model,
    is_negmas,
)
from delibtui.engine.rules import AnyFamily
from delibtui.engine.seats import MODERATOR
from delibtui.engine.settings import PER_MODEL, Settings
from delibtui.engine.setup import AnySetup
from delibtui.engine.speech import addressing
from delibtui.errors import InputError, InputWarning, unknown
from delibtui.families import plugged_in, source_of
from delibtui.models.config import Config, load_config
from delibtui.models.credentials import Scrubber
from delibtui.models.flex import TIER
from delibtui.models.routes import load_environment
from delibtui.models.spec import ModelSpec, resolve_model
from delibtui.players.functions.identity import Identity
from delibtui.players.functions.own_files import OwnFiles
from delibtui.players.functions.player import FunctionPlayer
from delibtui.players.functions.redaction import NAMES_A_SECRET
from delibtui.players.random_bot import random_move
from delibtui.players.sharing import Sharing
from delibtui.players.stepped import SteppedPlayer

CodeT = TypeVar("CodeT", bound=Callable[[Any], Any])


def bots_of(family: AnyFamily, setup: AnySetup) -> dict[str, Player]:
    plugged = plugged_in("delibtui.bots", getattr(family, "name", ""))
    bots = plugged | dict(family.bots_at(setup))
    bots.setdefault("random", random_move)
    return {BOT_PREFIX + name: addressing(bot) for name, bot in bots.items()}


def find_bot(family: AnyFamily, setup: AnySetup, player: str) -> Player:
    if player not in (bots := bots_of(family, setup)):
        raise unknown(
            f"{source_of(getattr(family, 'name', type(family).__name__))} player", player, bots
        )
    return bots[player]


def find_scaffold(family: AnyFamily, name: str) -> Scaffold:
    scaffolds: dict[str, Scaffold] = plugged_in(
        "delibtui.scaffolds", getattr(family, "name", "")
    ) | dict(family.scaffolds)
    if name not in scaffolds:
        raise unknown(f"{family.name} scaffold", name, scaffolds)
    return scaffolds[name]


class Roster:
    """Looks each player up once, before anything is paid for."""

    def __init__(self, config: Config, env: Mapping[str, str], *, offline: bool = False) -> None:
        self.config, self._env, self._offline = config, env, offline
        self.specs: dict[str, ModelSpec] = {}
        self._priced: dict[str, ModelSpec] = {}
        self.files = OwnFiles()
        self._known: dict[tuple[str, str], Identity | None] = {}  # by family and name

    @classmethod
    def load(
        cls, config: Path | None = None, *, offline: bool = False, code: Iterable[Path] = ()
    ) -> "Roster":
        """`code` names the files that may be run where a stored episode uses them."""
        roster = cls(load_config(config), load_environment(), offline=offline)
        for file in code:
            roster.files.allow(file)
        return roster

    def scrub(self, text: str) -> str:
        """For what the user's own code raises, which may quote any key in the environment."""
        secrets = [value for name, value in self._env.items() if NAMES_A_SECRET.search(name)]
        secrets += [spec.api_key.get_secret_value() for spec in self.specs.values() if spec.api_key]
        return Scrubber(secret.strip() for secret in secrets).scrub(text)

    def scaffold(self, family: AnyFamily, settings: Settings, seat: str) -> Scaffold:
        name = scaffold_name(settings, seat)
        if name is None:
            return direct
        found = self.files.function(name) if is_function(name) else find_scaffold(family, name)
        scaffold = self._guarded(family, f"scaffold {name}", name, found)
        if settings.schemas == "separate":
            return scaffold
        return Sharing(scaffold, found.forms if isinstance(found, Foreseeing) else None)

    def scripted(self, family: AnyFamily, setup: AnySetup, seat: str, player: str) -> Player:
        """The bot or function of this name."""
        settings = setup.settings
        moderates = bool(settings.moderator) and seat == MODERATOR
        if is_function(player):
            function = self.files.function(player)
            seated: Player = FunctionPlayer(function, SteppedPlayer.of(family, settings, seat))
            return self._guarded(family, player, player, seated, function)
        if is_negmas(player) and not moderates:
            negotiator = self._negotiator(family, player)
            own: Player = negotiator
            if negotiator.is_users:
                own = self._guarded(family, player, player, own, negotiator.kind)
            return own
        if not moderates:
            return self._guarded(family, player, player, find_bot(family, setup, player))
        bots = {BOT_PREFIX + name: bot for name, bot in moderator.BOTS.items()}
        if player not in bots:
            raise unknown("moderator", player, bots)
        return bots[player]

    def _guarded(
        self, family: AnyFamily, name: str, player: str, call: CodeT, code: Any = None
    ) -> CodeT:
        """`code` is what decides the call, if that is not the call itself."""
        if (key := (family.name, name)) not in self._known:
            self._known[key] = self.files.identity(name, player, call if code is None else code)
        identity = self._known[key]
        return cast(CodeT, identity.guarding(call)) if identity else call

    def _negotiator(self, family: AnyFamily, player: str) -> Any:
        """Its adapter is loaded by name, like a plug-in, since it needs an extra."""
        path = self.files.class_path(player)
        try:
            adapter = import_module("delibtui.adapters.negmas_seat")
        except ModuleNotFoundError as error:
            raise InputError(str(error)) from None
        return adapter.Seated(family, path, self.files.class_module(player))

    def code(
        self, family: AnyFamily, players: Mapping[str, str], setup: AnySetup
    ) -> dict[str, str]:
        """Hashes for each bot, function or scaffold at this table that is not delib's own."""
        code: dict[str, str] = {}
        settings = setup.settings
        for seat, player in players.items():
            name = player
            if is_model(player):
                self.scaffold(family, settings, seat)
                name = f"scaffold {scaffold_name(settings, seat)}"
            elif not is_human(player):
                self.scripted(family, setup, seat, player)
            if identity := self._known.get((family.name, name)):
                code |= identity.code
            if is_negmas(player):
                version = self._negotiator(family, player).version
                code[name] = f"{version} {identity.code[name] if identity else ''}".strip()
        return code

    def files_met(self, family: str, code: Mapping[str, str] | None) -> dict[str, str]:
        """More for an episode's `code`: the files that its functions have opened in play."""
        return {k: v for known in self._among(family, code) for k, v in known.met().items()}

    def files_now(
        self,
        family: str,
        code: Mapping[str, str] | None,
        stored: Iterable[Mapping[str, str] | None],
        anew: bool = False,
    ) -> dict[str, str]:
        """The files that these functions read in stored episodes, with their hashes today."""
        keys = dict.fromkeys(key for earlier in stored for key in earlier or ())
        found = (known.recall(keys, anew) for known in self._among(family, code))
        return {key: now for files in found for key, now in files.items()}

    def note_play(self) -> None:
        """When play ends, so that a function's own counters and caches make it no other."""
        for identity in filter(None, self._known.values()):
            identity.note_play()

    def _among(self, family: str, code: Mapping[str, str] | None) -> list[Identity]:
        return [known for name in code or () if (known := self._known.get((family, name)))]

    def models(self, players: Mapping[str, str], judge: str | None = None) -> list[ModelSpec]:
        """The models among these players. One that cannot be called is an InputError."""
        if judge is not None and not (judge and is_model(judge)):
            raise InputError(f"The judge must be a model, not {judge!r}.")
        names = list(dict.fromkeys([*players.values(), *([judge] if judge else [])]))
        for player in names:
            if player.startswith(LOG_PREFIX):
                raise InputError(f"{player} is from an imported log. Refill its seats with -m.")
            if player not in self.specs and is_model(player):
                self.specs[player] = resolve_model(
                    player, self.config, self._env, offline=self._offline
                )
        return [self.specs[player] for player in names if player in self.specs]

    def priced(self, player: str) -> ModelSpec:
        """For pricing the calls of any model, even one that cannot be called today."""
        if player not in self._priced:
            self._priced[player] = resolve_model(player, self.config, self._env, offline=True)
        return self.specs.get(player) or self._priced[player]

    def drop_flex(self) -> None:
        """For tables at which a person waits."""
        for name, spec in self.specs.items():
            if spec.is_flex:
                self.specs[name] = spec.without_flex()
                warnings.warn(
                    f"People cannot wait for flex, so {name} plays at the standard tier and price.",
                    InputWarning,
                    stacklevel=2,
                )

    def declared_names(self) -> dict[tuple[str, str], str]:
        """Each `answers_as`, by player and the id that is sent."""
        return {
            (player, resolve_model(player, self.config, {}, offline=True).model): entry.answers_as
            for player, entry in self.config.models.items()
            if entry.answers_as and is_model(player)
        }

    def identities(
        self, players: Mapping[str, str], settings: Settings
    ) -> dict[str, dict[str, Any]]:
        """All that decides each model's answers, the judge's too, as an episode stores it."""
        models = self.models(players, settings.judge_player())
        for model in models:
            if TIER in model.implied and getattr(settings, "time_limit", None):
                raise InputError(
                    f"{model.player} has flex = true, whose waits would count against time_limit "
                    "and change the results. Turn flex off in config.toml for games with a clock."
                )
        return {
            model.player: model.identity()
            | ({"answers_as": model.answers_as} if model.answers_as else {})
            | {
                key: sampling_value(key, getattr(settings, key), model, type(settings))
                for key in PER_MODEL
            }
            for model in models
        }


def scaffold_name(settings: Settings, seat: str) -> str | None:
    """None for a moderator, which a family's scaffolds know nothing of."""
    moderates = settings.moderator and seat == MODERATOR
    name: str | None = settings.own(seat).get("scaffold", None if moderates else settings.scaffold)
    return name


def sampling_value(key: str, chosen: Any, model: ModelSpec, kind: type[Settings]) -> Any:
    candidates = (chosen, getattr(model, key), kind.model_fields[key].default)
    return next((value for value in candidates if value is not None), None)
