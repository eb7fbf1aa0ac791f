"""One row for each move, as CSV that is ready for a regression."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from tempfile import TemporaryFile
from typing import Any, TextIO

from delibtui.engine.escaping import for_csv
from delibtui.engine.events import FORFEIT, MOVE, OUTCOME
from delibtui.engine.match import Diverged, Match
from delibtui.engine.rules import family_events
from delibtui.engine.schema import Field, Record, Table
from delibtui.engine.script import Ask
from delibtui.engine.seats import Seat
from delibtui.episodes.job import dice_for
from delibtui.episodes.movers import Movers
from delibtui.episodes.selection import Selection
from delibtui.episodes.transcript import Transcript, load_transcript
from delibtui.errors import warn_of
from delibtui.families import is_game_file, source_of
from delibtui.output.export import time_json
from delibtui.store.database import Store
from delibtui.store.episodes import Episode

FIRST_COLUMNS = (
    *("episode", "game", "repeat", "turn", "seat", "player", "role", "forfeit"),
    *("run", "dataset", "family", "status", "parent", "inherited", "score", "payoff"),
)
_OF_THE_EPISODE = ("game", "repeat", "run", "dataset", "family", "status", "parent", "score")
WHEN = ("round", "stage", "phase", "step")  # the keys of a request's data that become columns
# The kinds of column, in the order in which they are printed.
OWN, ASKED, SETTING, FIELD, RESULT, VALUE = range(6)
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")

Column = tuple[int, tuple[str, ...]]  # its kind, and its path there
Row = dict[Column, Any]


def write_moves(
    store: Store, episodes: Sequence[Episode], selection: Selection, out: TextIO, reveal: bool
) -> None:
    """The header needs every row, so the rows wait on the disk."""
    places: dict[Column, int] = {(OWN, (name,)): n for n, name in enumerate(FIRST_COLUMNS)}
    with TemporaryFile("w+", encoding="utf-8") as waiting:
        for row in _rows(store, episodes, selection, reveal):
            cells = [(places.setdefault(c, len(places)), _cell(value)) for c, value in row.items()]
            print(json.dumps(cells), file=waiting)
        columns = _in_order(places)
        order = [places[column] for column in columns]
        writer = csv.writer(out, lineterminator="\n")
        writer.writerow(_names(columns))
        waiting.seek(0)
        writer.writerows(map(dict(json.loads(line)).get, order) for line in waiting)


def _in_order(columns: Iterable[Column]) -> list[Column]:
    """By kind, and with the parts of one field together."""
    columns = sorted(columns, key=lambda column: column[0])
    first: dict[tuple[int, str], int] = {}
    for kind, path in columns:
        first.setdefault((kind, path[0]), len(first))
    return sorted(columns, key=lambda column: first[column[0], column[1][0]])


def _names(columns: Sequence[Column]) -> list[str]:
    """Fixed columns keep their names, and then settings. A field gives way with all its parts."""
    fixed = {OUTCOME, *(path[0] for kind, path in columns if kind == OWN)}
    settings = {path[0].partition(".")[0] for kind, path in columns if kind == SETTING}
    names: dict[str, None] = {}
    for kind, path in columns:
        top, name = path[0], ".".join(path)
        if kind == RESULT:
            name = f"{OUTCOME}.{name}"
        elif kind == SETTING and top in (*fixed, *WHEN):
            name = f"set_{name}"
        elif kind == FIELD and top in (*fixed, *WHEN, *settings):
            name = f"move.{name}"
        name = for_csv(name)
        while name in names:
            name += "_"
        names[name] = None
    return list(names)


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return int(value)
    if isinstance(value, list | tuple):
        return for_csv(json.dumps(value, ensure_ascii=False))
    # An option may be a number's name, such as a price of "-5".
    return value if isinstance(value, str) and _NUMBER.fullmatch(value) else for_csv(value)


def _flat(kind: int, data: Mapping[str, Any], above: tuple[str, ...] = ()) -> Row:
    row: Row = {}
    for key, value in data.items():
        if isinstance(value, Mapping):
            row |= _flat(kind, value, (*above, key))
        elif value is not None or kind == SETTING:
            row[kind, (*above, key)] = value
    return row


def _rows(
    store: Store, episodes: Sequence[Episode], selection: Selection, reveal: bool
) -> Iterator[Row]:
    movers = Movers(store)
    unreplayed: dict[str, None] = {}
    for episode in episodes:
        transcript = load_transcript(store, episode, reveal=reveal)
        seats = Selection(seats=selection.seats).seats_in(transcript)
        withheld = transcript.is_withheld()
        asks = {} if withheld or not transcript.events else requests_in(transcript)
        if asks is None:
            unreplayed[source_of(episode.family)] = None
        played = family_events(transcript.setup, transcript.events)
        values_of = transcript.family.diagnostics.move_values
        values = values_of(transcript.setup, played, asks) if asks else {}
        roles = {str(seat): Seat(seat).role for seat in transcript.seats()}
        outcome = next((e.data for e in transcript.events[-1:] if e.kind == OUTCOME), {})
        results, settings = _flat(RESULT, outcome), _flat(SETTING, episode.condition)
        for event in transcript.events:
            seat = event.seat or ""
            if event.origin != "player" or event.kind not in (MOVE, FORFEIT) or seat not in seats:
                continue
            # A fork's kept turns were played by its parent's players, under its parent's settings.
            maker, player, participant, time = movers.at(episode, event.turn, seat)
            if not selection.has_player(player):
                continue
            ask = (asks or {}).get((event.turn, seat))
            own = {
                **{name: getattr(episode, name) for name in _OF_THE_EPISODE},
                "episode": episode.id,
                "turn": event.turn,
                "seat": seat,
                "player": player,
                "role": roles.get(seat),
                "forfeit": event.kind == FORFEIT,
                "inherited": maker is not episode,
                "payoff": episode.metrics.get(f"payoff_{seat}"),
                "participant": participant,
                "dropped_out": seat in (episode.dropouts or ()) if episode.participants else None,
                **time_json(time),
            }
            row = _flat(OWN, own)
            if ask:
                row |= _flat(ASKED, {key: ask.data.get(key) for key in WHEN})
            if maker and not withheld:
                row |= settings if maker is episode else _flat(SETTING, maker.condition)
            if event.kind == MOVE:
                unread = set(transcript.family.diagnostics.unread(dict(event.data)))
                move = {name: value for name, value in event.data.items() if name not in unread}
                row |= _flat(FIELD, _in_full(ask.schema, move) if ask else move)
            yield row | results | _flat(VALUE, values.get((event.turn, seat), {}))
    for source in unreplayed:
        remedy = f" Add --code {source} for those." if is_game_file(source) else ""
        warn_of(
            f"The rules that played some episodes of {source} are not here, so their moves are as "
            f"stored, with no round or stage and with any field that went unread.{remedy}"
        )


def _in_full(kind: Field | None, value: Any) -> Any:
    """A table is stored without its cells that are at their default, which were chosen too."""
    if isinstance(kind, Table) and isinstance(value, Mapping) and value:
        return {key: value.get(key, kind.cell.default) for key in kind.keys.options}
    if isinstance(kind, Record) and isinstance(value, Mapping):
        return {name: _in_full(kind.fields.get(name), part) for name, part in value.items()}
    return value


def requests_in(transcript: Transcript) -> dict[tuple[int, str], Ask] | None:
    """By turn and seat. They are not stored, so the script is run again, if it is still here."""
    episode, family = transcript.episode, transcript.family
    asked: dict[tuple[int, str], Ask] = {}

    class Replay(Match):
        def _open_turn(self, asks: Mapping[str, Ask]) -> None:
            super()._open_turn(asks)
            asked.update({(self.turn, seat): ask for seat, ask in asks.items()})

    if (family.name, family.rules_version) == (episode.family, episode.rules_version):
        # An episode that failed in its rules fails there again, after all its moves.
        with suppress(Exception if episode.status != "done" else Diverged):
            Replay(family, transcript.setup, dice_for(episode), transcript.events)
            return asked
        return None if episode.status == "done" else asked
    return None
