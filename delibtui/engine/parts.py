"""The optional parts of a family. Each default does nothing, or refuses with a reason."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any, NoReturn

from delibtui.engine.dice import Dice
from delibtui.engine.events import Event, Finding, Metrics, Move
from delibtui.engine.logs import ImportedLog, SkippedLog
from delibtui.engine.model import Strict
from delibtui.engine.panels import Aids, Panel
from delibtui.engine.player import Turn
from delibtui.engine.script import Ask
from delibtui.engine.setup import AnySetup
from delibtui.errors import InputError

Options = Mapping[str, str]
Events = Sequence[Event]
Asks = Mapping[tuple[int, str], Ask]  # by turn and seat
MoveValues = Mapping[tuple[int, str], Mapping[str, Any]]
Headings = Mapping[str, tuple[str, str]]
Logs = Sequence[ImportedLog | SkippedLog]
Varied = tuple[Sequence[Any], Sequence[str]]


@dataclass(frozen=True)
class TurnMetrics:
    turn: int
    seat: str
    metrics: Metrics


@dataclass(frozen=True)
class Reference:
    """A published figure, such as people's, to set beside a metric."""

    name: str
    metric: str
    value: float
    source: str


def _lacks(what: str) -> NoReturn:
    raise InputError(f"This family has no {what}.")


@dataclass(frozen=True, kw_only=True)
class Data:
    """Where games come from, and whether they are sound."""

    generate: Callable[[Random, Any], Any] = lambda *_: _lacks("generator")
    sizes_type: type[Strict] = Strict
    source_note: str = ""  # where the generator's material comes from
    starter_file: Path | None = None  # for `delib data new`: a commented TOML dataset that runs
    # The games of a dataset file that has keys of the family's own, from those keys and its path.
    games_of_file: Callable[[Mapping[str, Any], Path], list[dict[str, Any]]] | None = None
    # The reverse, for a study: TOML of those keys. It is used only if it gives the same games.
    file_of_games: Callable[[Mapping[int, Any]], str | None] = lambda games: None
    # Another tool's games by number, or None if the path holds none for this family.
    import_games: Callable[[Path, Options], dict[int, Any] | None] = lambda path, options: None
    # The `[settings]` of the dataset that `import_games` found there, keyed as `--set` names them.
    imported_settings: Callable[[Path, Options], Mapping[str, Any]] = lambda path, options: {}
    import_logs: Callable[[Path, Any, Options], Logs] = lambda *_: _lacks("log format")
    import_options: tuple[str, ...] = ()  # the importers' `--set` keys; `a` also admits `a.NAME`
    published_datasets: Mapping[str, str] = field(default_factory=dict)  # name, and where to get it
    # For `delib data vary`: variants of a game, and remarks for its author. It is given the game,
    # how many, the dice, whether to vary each part that the user named, and the file's settings.
    # Its game type needs a field `variant_of: str = ""`, by which results link the variants.
    vary: Callable[[Any, int, Random, Mapping[str, bool], Mapping[str, Any]], Varied] | None = None
    # For a paper's methods: what differs among a game's variants, and how games are scored.
    varied: Callable[[Sequence[Any]], Iterable[str]] | None = None
    worth: Callable[[Sequence[Any]], str] | None = None
    # For `delib data check`: a game's figures, or InputError if an answer stored in it is wrong.
    figures: Callable[[Any], Mapping[str, Any]] = lambda game: {}
    # For `delib data check`: what those figures come to, in a few lines for the game's author.
    review: Callable[[AnySetup], Sequence[str]] = lambda setup: ()
    # For `delib data check`: what the seats are shown under these dice, in full and for one screen.
    shown: Callable[[AnySetup, Dice], Sequence[str]] | None = None
    shown_briefly: Callable[[AnySetup, Dice], Sequence[str]] | None = None
    # Raises InputError if this game cannot be played under these settings.
    require_playable: Callable[[AnySetup], None] = lambda setup: None
    # The same for these bots, which are named by seat.
    require_bots: Callable[[AnySetup, Mapping[str, str]], None] = lambda setup, bots: None
    score_decision: Callable[[Any, Any], Metrics] = lambda *_: _lacks("score for a decision")


@dataclass(frozen=True, kw_only=True)
class Display:
    """How a game is shown to people."""

    headline: tuple[str, ...] = ("score",)  # the metrics that a table shows, the chief one first
    # By metric, a short heading and a sentence on what it is. `NAME_*` covers each seat's too.
    headings: Headings = field(default_factory=dict)
    describe: Callable[[Any], str] = lambda game: game.model_dump_json(indent=2)  # secrets and all
    # The game after these events, with nothing hidden. If it is empty, turn metrics are plotted.
    board: Callable[[AnySetup, Events], list[Panel]] = lambda setup, events: []
    # What a person is shown when the game is over. If it is empty, `describe` is shown.
    truth: Callable[[AnySetup, Events], list[Panel]] = lambda setup, events: []
    aids_type: type[Aids[Any]] = Aids
    # Those that hold for this game under these settings, for tables and plots.
    references: Callable[[AnySetup], Sequence[Reference]] = lambda setup: ()


@dataclass(frozen=True, kw_only=True)
class Diagnostics:
    """What is measured beside the score, and what the checks and forecasts need."""

    rates: tuple[str, ...] = ()  # the metrics that are 0 or 1 in each episode
    # The least and most that a metric can be, which its interval keeps to. A name may end in `*`.
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    turn_metrics: Callable[[AnySetup, Events], list[TurnMetrics]] = lambda setup, events: []
    # Each diagnosis's written definition. It is also a metric: 1 if it was found in the episode.
    diagnoses: Mapping[str, str] = field(default_factory=dict)
    diagnose: Callable[[AnySetup, Events], list[Finding]] = lambda setup, events: []
    ruled_out: Callable[[AnySetup], Iterable[str]] = lambda setup: ()  # these then have no rate
    # Metrics that each seat has as `NAME_SEAT`. At a mixed table, plain `NAME` is the model's.
    seat_metrics: tuple[str, ...] = ()
    # Metrics that rest on a judge's answers, each with the setting that names that judge.
    model_labelled: Mapping[str, str] = field(default_factory=dict)
    # The game with all that a seat has not learnt in these events changed; None if it knows all.
    swap_secrets: Callable[[AnySetup, str, Events], Any] = lambda *_: _lacks("swap_secrets")
    # The fields of this move that the rules did not read, which an export of moves leaves empty.
    unread: Callable[[Move], Iterable[str]] = lambda move: ()
    # More columns for an export of moves, by turn and seat, such as `{"value": {"cost": 3}}`.
    # They may be secret: a game that people are still playing gets none.
    move_values: Callable[[AnySetup, Events, Asks], MoveValues] = lambda setup, events, asks: {}
    # For `--dry-run`: fields of a move that make the game last longest (if True), or end soonest.
    forecast_move: Callable[[Turn, bool], Move] = lambda turn, longest: {}
