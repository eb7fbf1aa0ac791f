"""Events as rows."""

import json
from collections.abc import Sequence

from delibtui.engine.events import Event
from delibtui.store.database import Store, to_json


def append_events(store: Store, episode_id: str, first_seq: int, events: Sequence[Event]) -> None:
    rows = [
        (
            episode_id,
            seq,
            e.turn,
            e.seat,
            e.kind,
            to_json(e.audience),
            e.text,
            to_json(e.data),
            e.origin,
        )
        for seq, e in enumerate(events, first_seq)
    ]
    with store.transaction() as db:
        db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def read_events(store: Store, episode_id: str, first_seq: int = 0) -> list[Event]:
    rows = store.rows(
        "SELECT turn, seat, kind, audience, text, data, origin FROM events"
        " WHERE episode = ? AND seq >= ? ORDER BY seq",
        (episode_id, first_seq),
    )
    return [
        Event(turn, seat, kind, tuple(json.loads(audience)), text, json.loads(data), origin)
        for turn, seat, kind, audience, text, data, origin in rows
    ]
