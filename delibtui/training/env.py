"""A game that the caller steps, with the prompts and the reading of replies that a sweep has."""

import math
import operator
import reprlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from os import PathLike, fspath
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, Self
from weakref import WeakSet

from delibtui.datasets.loose import dataset_of, open_dataset
from delibtui.engine.events import Event, Metrics
from delibtui.engine.family import Family
from delibtui.engine.player import Turn
from delibtui.engine.player_names import PYTHON_PREFIX
from delibtui.engine.prompts import digest
from delibtui.engine.rules import AnyFamily
from delibtui.engine.seats import find_seat
from delibtui.episodes.job import Job
from delibtui.errors import InputError
from delibtui.models.exchange import Completion
from delibtui.models.replies import read_text
from delibtui.players.roster import Roster
from delibtui.players.stepped import Observation, SteppedPlayer
from delibtui.sweep.plan import check_run_name
from delibtui.sweep.spec import Sweep
from delibtui.training.games import Games, Schedule
from delibtui.training.hosting import Host, Session

Asked = dict[str, Observation]
FORKS = "-forks"  # ends the name of the run that a recorded Env's forks go in


class _Pending(NamedTuple):
    """An open seat's turn, with the replies that it has had."""

    turn: Turn
    replies: tuple[Completion, ...]
    seconds: float
    observation: Observation


@dataclass
class _Play:
    """One episode."""

    session: Session
    players: Mapping[str, SteppedPlayer]
    pending: dict[str, _Pending] = field(default_factory=dict)
    payoffs: Metrics | None = None  # by seat, once it is over
    forks: int = 0

    @cached_property
    def metrics(self) -> Metrics:
        """A training loop seldom asks, and so seldom pays for the diagnoses."""
        return self.session.metrics()

    @cached_property
    def no_rewards(self) -> Mapping[str, float]:
        return dict.fromkeys(self.session.job.episode.contestants, 0.0)

    def hear(self, turn: Turn, replies: tuple[Completion, ...] = (), seconds: float = 0) -> None:
        result = self.players[turn.seat].play(turn, replies)
        if isinstance(result, Observation):
            self.pending[turn.seat] = _Pending(turn, replies, seconds, result)
        else:
            self.pending.pop(turn.seat, None)
            self.session.submit(turn.seat, result, seconds)

    def advance(self) -> None:
        while self.payoffs is None:
            self.payoffs = self.session.advance()
            if not (new := [seat for seat in self.session.match.asks if seat not in self.pending]):
                return
            for seat in new:
                self.hear(self.session.turn_of(seat))
            if self.pending:  # or else the scaffold moved without asking anything
                return


class Env:
    """You play every seat that `seats` does not fill with a bot, a model or a function.

    `settings` and further keywords are those of `delibtui.run`, with one value each. With
    `generate`, games are drawn fresh from the family's generator: True keeps the dataset's sizes,
    and a mapping changes some. With `db` or `name`, episodes are recorded, and you are the player
    `python:LABEL`.
    """

    def __init__(
        self,
        dataset: str | PathLike[str] | AnyFamily,
        seats: Mapping[str, str | Callable[[Any], Any]] | None = None,
        settings: Mapping[str, Any] | None = None,
        *,
        generate: bool | Mapping[str, Any] = False,
        db: str | PathLike[str] | None = None,
        name: str | None = None,
        label: str = "env",
        config: str | PathLike[str] | None = None,
        code: str | PathLike[str] | None = None,
        keep_going: bool = False,
        **more_settings: Any,
    ) -> None:
        _require(
            "dataset", dataset, str | PathLike | Family, 'one name or file, as in "bargaining"'
        )
        _require("seats", seats, Mapping | None, 'a mapping, as in {"party_1": "bot:honest"}')
        _require("settings", settings, Mapping | None, 'a mapping, as in {"steps": 6}')
        _require("generate", generate, bool | Mapping, 'True or sizes, as in {"issues": 3}')
        _require("name", name, str | None, "text")
        _require("label", label, str, "text")
        for seat, player in (seats or {}).items():
            _require("A key of seats", seat, str, "a seat's id or its role's name")
            if not callable(player):
                _require(f"The player in {seat}", player, str, "a name or a function")
        roster = Roster.load(None if config is None else Path(config))
        chosen = {**(settings or {}), **more_settings}
        if chosen.get("seed") is None:
            chosen.pop("seed", None)
        sweep = Sweep(
            datasets=[],
            players=[_stand_in(label)],
            seats=dict[str, Any](seats or {}),
            settings={key: [_one_value(key, value)] for key, value in chosen.items()},
            name=check_run_name("env" if name is None else name),
        ).admitted(roster.files)
        sizes = generate if isinstance(generate, Mapping) else {} if generate else None
        if isinstance(dataset, Family):
            loaded = dataset_of(dataset, None, None)
        else:
            loaded = open_dataset(fspath(dataset), code=[] if code is None else [Path(code)])
        self._games = Games(loaded, sweep, roster, sizes)
        first, record = self._games.first, db is not None or name is not None
        self._host = Host(roster, first, record, None if db is None else Path(db), keep_going)
        self._schedule = Schedule(self._games.numbers, first.setup.settings.seed, "seed" in chosen)
        self._play: _Play | None = None
        self._kin: WeakSet[Env] = WeakSet([self])  # those that use the host

    def reset(self, game: int | None = None, seed: int | None = None) -> Asked:
        """Start an episode, and return the seats that must reply.

        The same game and seed always give the same episode. With no seed it is that game's next
        repeat, and with no game the next in an order that the last seed fixed. Until a seed is
        given, here or as a setting, each Env has an order of its own.
        """
        self._require_open()
        schedule = self._schedule
        if seed is not None:
            schedule = Schedule(self._games.numbers, _whole("seed", seed), seeded=True)
        number = schedule.draw() if game is None else _whole("game", game)
        job = self._games.job(number, schedule.seed, schedule.repeat_of(number))
        self._schedule, self._play = schedule, self._seat(job)
        self._play.advance()
        return self.asked

    def step(
        self,
        replies: Mapping[str, str | None],
        *,
        cut_off: str | Collection[str] = (),
        seconds: float = 0,
    ) -> tuple[Asked, dict[str, float], bool]:
        """Take raw replies from some or all of the asked seats. Returns `asked, rewards, done`.

        A bad reply is explained and asked for again, and the third forfeits the turn. `cut_off`
        names the seats whose reply ran into your token limit. `seconds` is what each reply costs
        in a game with a clock. If a model's endpoint fails, your replies are kept, and `step({})`
        tries it again.
        """
        play = self._current
        if not isinstance(replies, Mapping):
            raise InputError("step takes a reply for each seat, as in: env.step({seat: text})")
        if not (isinstance(seconds, Real) and 0 <= seconds < math.inf):
            raise InputError(f"seconds must be a number from 0 up, not {seconds!r}.")
        _require("cut_off", cut_off, Collection, 'a list of seats, as in ["party_0"]')
        short = set(map(self._asked_seat, [cut_off] if isinstance(cut_off, str) else cut_off))
        given = {self._asked_seat(name): _text(name, text) for name, text in replies.items()}
        for seat, text in given.items():
            asked, reply = play.pending[seat], read_text(text, cut_off=seat in short)
            play.hear(asked.turn, (*asked.replies, reply), asked.seconds + float(seconds))
        play.advance()
        return self.asked, self.rewards, play.payoffs is not None

    def fork(self, seed: int | None = None) -> Self:
        """An independent copy, which calls no model again for what has been played.

        It makes the same draws as this one would. With a `seed`, they differ from the next turn on.
        """
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin._schedule = self._schedule.copy()
        if self._play:
            play = self._current
            if play.payoffs is None:  # a finished episode cannot change, so it is shared
                match = play.session.match
                twin._play = self._seat(self._branch(seed), match.early_moves)
                for seat, asked in play.pending.items():
                    twin._play.hear(twin._play.session.turn_of(seat), asked.replies, asked.seconds)
        if self in self._kin:
            self._kin.add(twin)
        return twin

    def close(self) -> None:
        """The database and the connections close with the last of an Env and its forks."""
        self._kin.discard(self)
        if not self._kin:
            self._host.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def __copy__(self) -> Self:
        return self.fork()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.fork()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "An Env cannot be pickled, since its game is a running script. Make one in each "
            "process: the same arguments, game, seed and replies give the same episode."
        )

    @property
    def games(self) -> Sequence[int]:
        """The numbers that `reset` takes."""
        return self._games.numbers

    @property
    def seats(self) -> list[str]:
        """The open seats: of this episode, or before the first those of any game."""
        return list(self._play.players if self._play else self._games.seats)

    @property
    def asked(self) -> Asked:
        pending, asks = self._current.pending, self._current.session.match.asks
        return {seat: pending[seat].observation for seat in asks if seat in pending}

    @property
    def rewards(self) -> dict[str, float]:
        """Every seat's payoff. Each is 0 until the end."""
        play = self._current
        if (payoffs := play.payoffs) is None:
            return dict(play.no_rewards)
        return {seat: float(payoffs.get(seat, 0)) for seat in play.no_rewards}

    @property
    def done(self) -> bool:
        return self._current.payoffs is not None

    @property
    def metrics(self) -> Metrics:
        """All of the episode's scores and counts. It is empty until the end."""
        return dict(self._current.metrics) if self.done else {}

    @property
    def events(self) -> list[Event]:
        """All that has happened, with every seat's secrets."""
        return self._current.session.match.events

    @property
    def game(self) -> int:
        return self._current.session.job.episode.game

    @property
    def episode(self) -> str | None:
        """Its id, if it is recorded."""
        return self._current.session.job.episode.id if self._host.records else None

    @property
    def _current(self) -> _Play:
        if self._play is None:
            raise InputError("No episode has started. Call env.reset() first.")
        return self._play

    def _require_open(self) -> None:
        if self not in self._kin:
            raise InputError("This Env is closed. Make another.")

    def _seat(self, job: Job, early: Sequence[Event] = ()) -> _Play:
        seats, settings = self._games.open_seats(job), job.setup.settings
        players = {seat: SteppedPlayer.of(job.family, settings, seat) for seat in seats}
        return _Play(self._host.session(job, seats, early), players)

    def _branch(self, seed: int | None) -> Job:
        play = self._current
        job, match = play.session.job, play.session.match
        branches = [list(branch) for branch in match.dice.branches]
        if seed is not None:  # this turn's draws may have been made, and shown
            branches.append([match.turn + 1, digest(f"seed {_whole('seed', seed)}")])
        episode = replace(
            job.episode,
            run=job.episode.run + FORKS * (not job.episode.parent),
            parent=job.episode.id,
            repeat=play.forks,
            fork={
                "turn": match.turn,
                "say": None,
                "root_repeat": match.dice.repeat,
                "branches": branches,
            },
        )
        play.forks += 1
        return replace(job, episode=episode, opening=match.events)

    def _asked_seat(self, name: str) -> str:
        play = self._current
        self._require_open()
        if name in play.pending:
            return name
        if play.payoffs is not None:
            raise InputError("This episode is over. Call env.reset() for the next.")
        if (seat := find_seat(str(name), play.session.match.seats)) not in play.pending:
            waiting = " and ".join(self.asked) or "a model; step({}) tries it again"
            raise InputError(f"{seat} is not asked for a reply now. The game waits for {waiting}.")
        return seat


def _require(name: str, given: Any, kind: Any, wanted: str) -> None:
    if not isinstance(given, kind):
        raise InputError(f"{name} must be {wanted}, and not {reprlib.repr(given)}.")


def _stand_in(label: str) -> Any:
    """The caller is planned and stored as a function player of this name, which nobody calls."""
    if not (label.strip() and label.isprintable()):
        raise InputError("label needs one short line of text.")

    def caller(turn: Turn) -> None:
        raise InputError(f"{PYTHON_PREFIX}{label} is the Env's caller, and can fill no other seat.")

    caller.__name__ = label.strip()
    return caller


def _one_value(key: str, given: Any) -> Any:
    if isinstance(given, list | tuple):
        if len(given) != 1:
            raise InputError(f"An Env plays one condition, so give {key} one value.")
        (given,) = given
    return fspath(given) if isinstance(given, PathLike) else given


def _whole(name: str, given: Any) -> int:
    try:
        return operator.index(given)  # which takes NumPy's integers too
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {given!r}.") from None


def _text(seat: str, reply: Any) -> str:
    if reply is None:  # as clients give the content of an empty reply
        return ""
    if not isinstance(reply, str):
        raise InputError(
            f"The reply of {seat} must be text, not {type(reply).__name__}. For a move that you "
            "have built, pass json.dumps(move)."
        )
    return reply
