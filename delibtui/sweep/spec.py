"""What a user asks of a sweep."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os.path import isfile, relpath
from pathlib import Path
from typing import Any

from delibtui.datasets.files import Dataset
from delibtui.engine.player_names import NEGMAS_PREFIX, is_function, is_negmas
from delibtui.engine.prompts import INSTRUCTIONS
from delibtui.engine.settings import OFF, TEXT_OR_FILE
from delibtui.errors import InputError
from delibtui.files import FILE, path_named
from delibtui.players.functions.own_files import OwnFiles

NAMING_CODE = ("scaffold", "moderator")  # the settings whose value may be a function
_NEGMAS_OWN = re.compile(rf"{NEGMAS_PREFIX}(?:negmas\.(?:[a-z]\w*\.)*)?\w+")


def _is_no_file(setting: str, given: Any) -> bool:
    return str(given).strip().lower() in OFF if setting == INSTRUCTIONS else given == "default"


def _leaves(value: Any) -> Iterator[Any]:
    """One value of an axis can be a table, which sets several seats or prompts at once."""
    if isinstance(value, Mapping):
        yield from (leaf for entry in value.values() for leaf in _leaves(entry))
    else:
        yield value


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """Which episodes to play, under the names of the options of `delib run`."""

    datasets: Sequence[str | Dataset]
    players: Sequence[str] = ()
    seats: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # each one an axis
    cross_play: bool = False
    name: str | None = None
    start: int | None = None
    end: int | None = None
    repeats: int | None = None  # 1, unless a study or a stored run says otherwise
    shard: tuple[int, int] | None = None  # this part, from 0, of this many
    command: str | None = None  # kept with the run, to reproduce it
    hashes: Mapping[str, str] = field(default_factory=dict)  # what a study file expects to find
    place: str = ""  # where a study file has it, for errors
    more_seats: Sequence[str] = ()  # of the dataset's other games, if only some are given

    def from_folder(self, folder: Path) -> "Sweep":
        """With the files that it names, which are relative to here, as seen from that folder."""

        def moved(file: str) -> str:
            return relpath(file, folder) if isfile(file) else file  # noqa: PTH113

        def function(given: Any) -> Any:
            file, colon, name = str(given).rpartition(":")
            return moved(file) + colon + name if is_function(str(given)) else given

        def setting(name: str, given: Any) -> Any:
            if name not in TEXT_OR_FILE:
                return function(given) if name in NAMING_CODE else given
            file = str(given).removeprefix(FILE)
            return given if _is_no_file(name, given) or moved(file) == file else FILE + moved(file)

        return replace(
            self,
            players=list(map(function, self.players)),
            seats={seat: function(player) for seat, player in self.seats.items()},
            settings={
                key: [setting(key.partition(".")[0], value) for value in values]
                for key, values in self.settings.items()
            },
        )

    def named_code(self) -> list[str]:
        """What `admitted` would let run. NegMAS's own classes are no code of a study's."""
        scaffolds = (value for _, value in self._values_of(NAMING_CODE))
        return [
            name
            for name in map(str, (*self.players, *self.seats.values(), *scaffolds))
            if is_function(name) or (is_negmas(name) and not _NEGMAS_OWN.fullmatch(name))
        ]

    def named_files(self, files: OwnFiles) -> list[Path]:
        """Those that would be read into prompts."""
        paths = (
            path_named(str(value), files, template=name == "prompt")
            for name, value in self._values_of(TEXT_OR_FILE)
            if not _is_no_file(name, value)
        )
        return [path for path in paths if path]

    def _values_of(self, names: Sequence[str]) -> Iterator[tuple[str, Any]]:
        for key, values in self.settings.items():
            if (name := key.partition(".")[0]) in names:
                yield from ((name, leaf) for value in values for leaf in _leaves(value))

    def admitted(self, files: OwnFiles) -> "Sweep":
        """For a sweep that the user wrote: the functions that it names may be run."""
        for player in (*self.players, *self.seats.values()):
            if not (callable(player) or isinstance(player, str)):
                raise InputError(f"Give a player's name or a function, and not {player!r}.")
            if not (callable(player) or player.strip()):
                raise InputError(
                    "A player's name is empty. If it came from a shell variable, set that."
                )
        return replace(
            self,
            players=[files.admit(player) for player in self.players],
            seats={seat: files.admit(player) for seat, player in self.seats.items()},
            settings={
                key: list(map(files.admit, values))
                if key.partition(".")[0] in NAMING_CODE
                else values
                for key, values in self.settings.items()
            },
        )


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """How a plan is played. None of this changes what an episode is."""

    overwrite: bool = False
    workers: int | None = None
    per_model: int | None = None
    budget_usd: float | None = None
    budget_tokens: int | None = None
    keep_going: bool = False
    against: str | None = None  # the baseline of its comparisons
    metric: str | None = None  # the one that they are about, if not the score
    stop_early: bool = False

    def __post_init__(self) -> None:
        for name, least in (
            ("workers", 1),
            ("per_model", 1),
            ("budget_usd", 0),
            ("budget_tokens", 0),
        ):
            if (value := getattr(self, name)) is not None and not least <= value < math.inf:
                raise InputError(f"{name} must be a number from {least} up, not {value}.")
