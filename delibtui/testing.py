"""For a family's own tests: playing it in memory, and the checks that every family must pass."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from delibtui.datasets.loose import PlainGame
from delibtui.engine.dice import Dice
from delibtui.engine.events import FORFEIT, MOVE, Event, Metrics, Move
from delibtui.engine.match import Diverged, Match, play_out
from delibtui.engine.model import edited
from delibtui.engine.moderator import draw_out
from delibtui.engine.player import Player, Turn
from delibtui.engine.player_names import BOT_PREFIX
from delibtui.engine.rules import AnyFamily, family_events, findings_of, require_playable, seated
from delibtui.engine.schema import Text
from delibtui.engine.script import NoScore
from delibtui.engine.seats import MODERATOR
from delibtui.engine.setup import AnySetup, Setup
from delibtui.engine.speech import BOARD, NOTES
from delibtui.families import require_current
from delibtui.output.drawing import draw
from delibtui.players.rehearsal import Rehearsal
from delibtui.players.roster import bots_of, find_bot, find_scaffold
from delibtui.players.table_metrics import table_metrics

__all__ = ["ConformanceError", "Match", "check_family", "play", "setup_of"]

CHECKED_BOTS = ("honest", "silent", "random")
# How the name or the help of a text field, or the kind of an event, says that it is private.
PRIVATE = re.compile(r"(?<![a-z])(private|secret|notes?|memo|scratchpad|only you)(?![a-z])", re.I)
MARKER = "Qz7"
FACTS_OF_BRIEF = "the brief's facts"
CHAIR: dict[str, Player] = {MODERATOR: draw_out}  # it plays only if the settings have a moderator


class ConformanceError(AssertionError):
    """A family broke one of the engine's rules."""


def setup_of(family: AnyFamily, game: Any, **settings: Any) -> AnySetup:
    require_current(family)
    if isinstance(game, Mapping):
        game = getattr(family, "game_type", PlainGame).model_validate(game)
    setup = Setup(
        game, family.for_game(game).settings_type.model_validate(settings), family.prompts
    )
    require_playable(family, setup)
    return setup


def play(
    family: AnyFamily, game: Any, players: Any, dice: Dice | None = None, **settings: Any
) -> tuple[list[Event], Metrics]:
    """`players` is a bot's name or a function for every seat, or a mapping from seat to either."""
    setup = setup_of(family, game, **settings)
    if not isinstance(players, Mapping):
        players = dict.fromkeys(family.seats(setup), players)
    names = {
        seat: BOT_PREFIX + player.removeprefix(BOT_PREFIX)
        if isinstance(player, str)
        else "function"
        for seat, player in (dict.fromkeys(family.seats(setup)) | dict(players)).items()
    }
    match = Match(family, seated(family, setup, names), dice)
    movers = {s: _bot(family, setup, p) if isinstance(p, str) else p for s, p in players.items()}
    events = play_out(match, CHAIR | movers)
    if match.asks:
        raise ValueError(f"No player was given for {', '.join(match.asks)}.")
    return events, table_metrics(match, names)


def check_family(
    family: AnyFamily, game: Any, *, resumes: int | None = None, **settings: Any
) -> None:
    """Run every check on one game under one condition, offline.

    It plays with each of the bots honest, silent and random that the family has, and once with
    nothing but forfeits, which alone may raise NoScore. Each resume plays the game again, so for a
    long one `resumes` limits the moves tried. It raises ConformanceError if:

    - Two plays differ, or a resume just before or after any move gives another game.
    - Scoring raises, or event data or metrics do not read back from JSON unchanged.
    - `describe`, `board`, `turn_metrics`, `diagnose` or the aids raise, or a panel cannot be drawn.
    - What a seat is given changes when `swap_secrets` changes the game and the other seats repeat
      their moves. The last turn's events and the outcome may reveal secrets.
    - `swap_secrets` returns the game unchanged, or returns None though a value in another seat's
      brief is neither in this seat's nor told to it in play.
    - Something private reaches another seat before the outcome.

    A top-level Text field of a move is private if its name or help has one of the words private,
    secret, note, notes, memo and scratchpad, or "only you". An event with a seat and such a word in
    its kind must have an audience of one, as must a board under memory=private.
    """
    setup = setup_of(family, game, **settings)
    seats = family.seats(setup)
    setup = seated(family, setup, dict.fromkeys(seats, f"{BOT_PREFIX}honest"))
    for name in (*_checked_bots(family, setup), None):  # and last, a game of nothing but forfeits
        players = CHAIR | dict.fromkeys(
            seats, _bot(family, setup, name) if name else lambda turn: None
        )
        events = play_out(match := Match(family, setup), players)
        _require(events == play_out(Match(family, setup), players), f"two games of {name} differ")
        _check_storable(match, may_lack_score=name is None)
        for cut in _cuts(events, resumes):
            _check_resume(match, players, cut)
    for seat in seats:
        _check_secrecy(family, setup, seat)


def _checked_bots(family: AnyFamily, setup: AnySetup) -> list[str]:
    """Every family has the last."""
    return [name for name in CHECKED_BOTS if BOT_PREFIX + name in bots_of(family, setup)]


def _bot(family: AnyFamily, setup: AnySetup, name: str) -> Player:
    return find_bot(family, setup, BOT_PREFIX + name.removeprefix(BOT_PREFIX))


def _require(holds: bool, failure: str) -> None:
    if not holds:
        raise ConformanceError(failure)


@contextmanager
def _must_not_raise(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise ConformanceError(f"{what} raised {error!r}") from error


def _check_storable(match: Match, *, may_lack_score: bool) -> None:
    metrics: Metrics = {}
    with _must_not_raise("scoring"), suppress(*[NoScore] * may_lack_score):
        metrics = match.metrics()
    payoffs = (f"payoff_{seat}" for seat in match.family.seats(match.setup))
    for name in ("score", *payoffs) if metrics else ():
        _require(isinstance(metrics[name], int | float), f"{name} must be a number")
    for what, data in [("the metrics", metrics), *((e.kind, e.data) for e in match.events)]:
        try:
            same = json.loads(json.dumps(data, allow_nan=False)) == data
        except (TypeError, ValueError):
            same = False
        _require(same, f"the data of {what} does not read back from JSON unchanged: {data}")


def _cuts(events: Sequence[Event], most: int | None) -> list[int]:
    """Just before a move and just after it, and the end."""
    moves = [index for index, event in enumerate(events) if event.kind in (MOVE, FORFEIT)]
    if most is not None and len(moves) > most:
        moves = [moves[(len(moves) - 1) * step // max(most - 1, 1)] for step in range(most)]
    return sorted({*moves, *(index + 1 for index in moves), len(events)})


def _check_resume(played: Match, players: Mapping[str, Player], cut: int) -> None:
    """From here the same game must follow, and all that a person may look at must draw."""
    family, setup, stored = played.family, played.setup, played.events[:cut]
    try:
        match = Match(family, setup, stored=stored)
    except Diverged as error:
        raise ConformanceError(f"a resume after {cut} events fails: {error}") from None
    with _must_not_raise(f"the display or diagnostics at turn {match.turn}"):
        family.display.describe(setup.game)
        family.diagnostics.turn_metrics(setup, events := family_events(setup, match.events))
        findings_of(family, setup, match.events)
        panels = list(family.display.board(setup, events))
        for seat, ask in (asked for asked in match.asks.items() if asked[0] in family.seats(setup)):
            aids = family.display.aids_type(match.view(seat))
            aids.heading(ask), aids.actions(ask), aids.hints(), aids.statement()
            panels += aids.board({})
        for panel in panels:
            draw(panel, 80)
    same = play_out(match, players) == played.events
    _require(same, f"a resume after {cut} events gives another game")


def _check_secrecy(family: AnyFamily, setup: AnySetup, seat: str) -> None:
    """Change all that is hidden from a seat, keep the others' moves, and compare what it gets."""
    others = [other for other in family.seats(setup) if other != seat]
    honest = _bot(family, setup, _checked_bots(family, setup)[0])

    def marking(turn: Turn) -> Move | None:
        marks = {
            name: MARKER
            for name, kind in turn.ask.schema.fields.items()
            if isinstance(kind, Text) and PRIVATE.search(f"{name} {kind.help}")
        }
        return (move := honest(turn)) and move | marks

    events, before = _witness(family, setup, seat, dict.fromkeys(others, marking))
    for event in (e for e in events[:-1] if e.origin == "game" and seat in e.audience):
        own_board = event.kind == BOARD and setup.settings.memory == "private"
        private = own_board or event.kind == NOTES or (event.seat and PRIVATE.search(event.kind))
        leaks = MARKER in f"{event.text}{event.data}" or (private and len(event.audience) > 1)
        _require(not leaks, f"a private {event.kind} of turn {event.turn} reaches another seat")
    moves = {(event.turn, event.seat): dict(event.data) for event in events if event.kind == MOVE}
    repeating = dict.fromkeys(others, lambda turn: moves.get((turn.number, turn.seat)))
    if (game := family.diagnostics.swap_secrets(setup, seat, events)) is None:
        _check_knows_all(family, setup, seat, repeating, before)
        return
    _require(
        game.model_dump() != setup.game.model_dump(),
        f"swap_secrets changes nothing for {seat}. If nothing is hidden from it, return None",
    )
    _, after = _witness(family, replace(setup, game=game), seat, repeating)
    for (what, first), (_, second) in zip(before, after, strict=False):
        _require(first == second, f"{what} of {seat} depends on what is hidden from it")
    _require(len(before) == len(after), f"secrets change how often {seat} is asked")


def _check_knows_all(
    family: AnyFamily,
    setup: AnySetup,
    seat: str,
    others: Mapping[str, Player],
    before: Sequence[tuple[str, Any]],
) -> None:
    """Whatever another seat's brief holds must reach this one, in words and as facts alike.

    A value that reaches it in only one of the two is a secret that the other gives away.
    """

    def briefs(setup: AnySetup) -> dict[str, dict[str, str]]:
        made = {s: family.brief(setup.for_seat(s), s) for s in (seat, *others)}
        return {
            "words": {s: brief.rules + brief.text for s, brief in made.items()},
            "facts": {s: _spelt(brief.facts) for s, brief in made.items()},
        }

    def in_play(witnessed: Sequence[tuple[str, Any]]) -> list[tuple[str, Any]]:
        return [w for w in witnessed if w[0] != FACTS_OF_BRIEF and not w[0].startswith("prompt")]

    usual = briefs(setup)
    for where, game in _with_one_change(setup.game, "game") if others else ():
        changed, lacking, holding = replace(setup, game=game), [], []
        with suppress(Exception):  # the change may leave no game that can be played
            for part, texts in briefs(changed).items():
                if texts[seat] != usual[part][seat]:
                    holding.append(part)
                elif texts != usual[part]:
                    lacking.append(part)
            if lacking:
                missed, lacking = lacking, []
                _, after = _witness(family, changed, seat, others)
                learnt = in_play(after) != in_play(before) or (not holding and after != before)
                lacking = [] if learnt else missed
        if lacking:
            leak = f", so its brief's {holding[0]} give a secret away" if holding else ""
            raise ConformanceError(
                f"swap_secrets returns None for {seat}, as if it knew all, but {where} is only in "
                f"the {' and '.join(lacking)} of other seats' briefs{leak}. Return the game with "
                "that changed, or give it to the seat both in words and as facts"
            )


def _with_one_change(value: Any, where: str) -> Iterator[tuple[str, Any]]:
    """Unvalidated copies, each with one number, flag or text changed, and where that is."""
    if isinstance(value, BaseModel):
        for name in type(value).model_fields:
            for place, new in _with_one_change(getattr(value, name), f"{where}.{name}"):
                yield place, edited(value, **{name: new})
    elif isinstance(value, Mapping):
        for key in value:
            for place, new in _with_one_change(value[key], f"{where}.{key}"):
                yield place, {**value, key: new}
    elif type(value) in (list, tuple):
        for n, member in enumerate(value):
            for place, new in _with_one_change(member, f"{where}.{n}"):
                yield place, type(value)([*value[:n], new, *value[n + 1 :]])
    elif isinstance(value, bool):
        yield where, not value
    elif isinstance(value, int | float):
        yield where, value + 1
    elif isinstance(value, str):
        yield where, value + MARKER


def _spelt(facts: Any) -> str:
    return re.sub(r" at 0x\w+", "", repr(facts))


def _witness(
    family: AnyFamily, setup: AnySetup, seat: str, others: Mapping[str, Player]
) -> tuple[list[Event], list[tuple[str, Any]]]:
    """The events of a game, and all that a model or a bot in this seat would get while it lasts."""
    model = Rehearsal(find_scaffold(family, setup.settings.scaffold))
    asks: list[Any] = []

    def watching(turn: Turn) -> Move | None:
        asks.append(turn.ask.data)
        return model(turn)

    events = play_out(match := Match(family, setup), {**CHAIR, **others, seat: watching})
    return events, [
        *((f"prompt {number}", prompt) for number, prompt in enumerate(model.prompts, 1)),
        (FACTS_OF_BRIEF, _spelt(match.view(seat).brief.facts)),
        *(("the data of a request", data) for data in asks),
        *(
            (f"the {e.kind} at turn {e.turn}", e)
            for e in events
            if seat in e.audience and e.turn < match.turn
        ),
    ]
