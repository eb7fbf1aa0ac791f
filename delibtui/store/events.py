"""Events as rows."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from delibtui.engine.events import Event
from delibtui.store.database import Store, to_json


def append_events(store: Store, episode_id: str, first_seq: int, events: Sequence[Event]) -> None:
    rows = [(episode_id, seq, *_row(event)) for seq, event in enumerate(events, first_seq)]
    with store.transaction() as db:
        db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def read_events(store: Store, episode_id: str, first_seq: int = 0) -> list[Event]:
    rows = store.rows(
        "SELECT turn, seat, kind, audience, text, data, origin FROM events"
        " WHERE episode = ? AND seq >= ? ORDER BY seq",
        (episode_id, first_seq),
    )
    return list(map(_event, rows))


def write_early_moves(store: Store, episode_id: str, events: Sequence[Event]) -> None:
    with store.transaction() as db:
        db.execute("DELETE FROM early_moves WHERE episode = ?", (episode_id,))
        if events:
            rows = to_json(list(map(_row, events)))
            db.execute("INSERT INTO early_moves VALUES (?, ?)", (episode_id, rows))


def read_early_moves(store: Store, episode_id: str) -> list[Event]:
    stored = store.rows("SELECT events FROM early_moves WHERE episode = ?", (episode_id,))
    return [_event(row) for (rows,) in stored for row in json.loads(rows)]


_audience_json = lru_cache(maxsize=1024)(to_json)


def _row(e: Event) -> tuple[Any, ...]:
    return e.turn, e.seat, e.kind, _audience_json(e.audience), e.text, to_json(e.data), e.origin


@lru_cache(maxsize=1024)
def _audience(stored: str) -> tuple[str, ...]:
    return tuple(json.loads(stored))


def _event(row: Sequence[Any]) -> Event:
    turn, seat, kind, audience, text, data, origin = row
    return Event(turn, seat, kind, _audience(audience), text, json.loads(data), origin)


def count_by_seat(
    store: Store, episode_ids: Sequence[str], kinds: Sequence[str]
) -> dict[tuple[str, str, str], int]:
    """By episode, seat and kind."""
    query = """SELECT episode, seat, kind, count(*) FROM events
        WHERE episode IN (SELECT value FROM json_each(?))
            AND kind IN (SELECT value FROM json_each(?))
        GROUP BY 1, 2, 3"""
    rows = store.rows(query, (to_json(list(episode_ids)), to_json(list(kinds))))
    return {(episode, seat, kind): count for episode, seat, kind, count in rows}


def steps_of_kinds(
    store: Store, episode_ids: Sequence[str], kinds: Sequence[str]
) -> dict[str, list[tuple[int, str, str]]]:
    """By episode, the turn, seat and kind of each such event, in order."""
    query = """SELECT episode, turn, seat, kind FROM events
        WHERE episode IN (SELECT value FROM json_each(?))
            AND kind IN (SELECT value FROM json_each(?))
        ORDER BY episode, seq"""
    found: dict[str, list[tuple[int, str, str]]] = {}
    for episode, turn, seat, kind in store.rows(
        query, (to_json(list(episode_ids)), to_json(list(kinds)))
    ):
        found.setdefault(episode, []).append((turn, seat, kind))
    return found
