"""Checks that any family should pass: it is deterministic, keeps its secrets and resumes."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from delibtui.engine.dice import Dice
from delibtui.engine.events import FORFEIT, MOVE, Event, Move
from delibtui.engine.family import AnyFamily, AnySetup, Setup
from delibtui.engine.loop import Table
from delibtui.engine.player import Player, Turn
from delibtui.players.rehearsal import Rehearsal
from delibtui.players.roster import find_bot, find_scaffold

REQUIRED_BOTS = ("bot:honest", "bot:silent", "bot:random")


class ConformanceError(AssertionError):
    """A family broke one of the engine's rules."""


def check_family(
    family: AnyFamily, game: Any, *, resumes: int | None = None, **settings: Any
) -> None:
    """Run every check on one game under one condition, offline.

    Each resume plays the game again, so for a long one `resumes` limits the moves tried.
    """
    setup = Setup(game, family.settings_type.model_validate(settings), family.prompts)
    family.verify(setup)
    seats = family.seats(setup)
    for name in REQUIRED_BOTS:
        players = dict.fromkeys(seats, find_bot(family, name))
        events = _play(family, setup, players)
        _require(events == _play(family, setup, players), f"two games of {name} differ")
        _check_storable(family, setup, events)
        _check_resumes(family, setup, players, events, resumes)
    forfeited = _play(family, setup, dict.fromkeys(seats, lambda turn: None))
    _check_storable(family, setup, forfeited)
    for seat in seats:
        _check_secrecy(family, setup, seat)


def _play(
    family: AnyFamily, setup: AnySetup, players: Mapping[str, Player], stored: Sequence[Event] = ()
) -> list[Event]:
    return Table(family, setup, players, Dice(setup.settings.seed), stored).play()


def _require(holds: bool, failure: str) -> None:
    if not holds:
        raise ConformanceError(failure)


def _check_storable(family: AnyFamily, setup: AnySetup, events: Sequence[Event]) -> None:
    metrics = family.metrics(setup, events)
    _require("score" in metrics, "the metrics have no `score`")
    for what, data in [("the metrics", metrics), *((e.kind, e.data) for e in events)]:
        try:
            same = json.loads(json.dumps(data, allow_nan=False)) == data
        except (TypeError, ValueError):
            same = False
        _require(same, f"the data of {what} does not read back from JSON unchanged: {data}")


def _check_resumes(
    family: AnyFamily,
    setup: AnySetup,
    players: Mapping[str, Player],
    events: list[Event],
    most: int | None,
) -> None:
    """Stop just before a move and just after it. No stored move may be asked for again."""
    moves = [index for index, event in enumerate(events) if event.kind in (MOVE, FORFEIT)]
    tried = moves
    if most is not None and len(moves) > most:
        tried = [moves[(len(moves) - 1) * step // max(most - 1, 1)] for step in range(most)]
    for cut in sorted({*tried, *(index + 1 for index in tried)}):
        made = {(events[index].turn, events[index].seat) for index in moves if index < cut}

        def guarded(turn: Turn, made: set[Any] = made) -> Move | None:
            _require((turn.number, turn.seat) not in made, f"turn {turn.number} was played twice")
            return players[turn.seat](turn)

        resumed = _play(family, setup, dict.fromkeys(players, guarded), events[:cut])
        _require(resumed == events, f"a resume after {cut} events gives another game")


def _check_secrecy(family: AnyFamily, setup: AnySetup, seat: str) -> None:
    """Change all that is hidden from a seat, keep the others' moves, and compare its prompts."""
    scaffold = find_scaffold(family, setup.settings.scaffold)
    first, second = Rehearsal(scaffold), Rehearsal(scaffold)
    others = dict.fromkeys(family.seats(setup), find_bot(family, "bot:honest"))
    events = _play(family, setup, {**others, seat: first})
    moves = {(event.turn, event.seat): dict(event.data) for event in events if event.kind == MOVE}
    repeating = dict.fromkeys(others, lambda turn: moves.get((turn.number, turn.seat)))
    swapped = replace(setup, game=family.swap_unseen(setup, seat, events))
    _play(family, swapped, {**repeating, seat: second})
    for number, (before, after) in enumerate(zip(first.prompts, second.prompts, strict=False), 1):
        _require(before == after, f"prompt {number} of {seat} depends on what is hidden from it")
    _require(len(first.prompts) == len(second.prompts), f"secrets change how often {seat} is asked")
