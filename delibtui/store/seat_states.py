"""What a person's seat keeps between two moves."""

import json
from dataclasses import dataclass, field
from typing import Any

from delibtui.engine.panels import Note
from delibtui.store.database import Store, to_json


@dataclass
class SeatState:
    moves: int  # those made so far. After one more it is void, so no crash can use it twice.
    took_s: float = 0
    notes: list[Note] = field(default_factory=list)
    draft: Any = None


def read_seat_state(store: Store, episode_id: str, seat: str, moves: int) -> SeatState:
    query = """SELECT took_s, notes, draft FROM seat_states
        WHERE episode = ? AND seat = ? AND moves = ?"""
    for took_s, notes, draft in store.rows(query, (episode_id, seat, moves)):
        kept = [Note(*note) for note in json.loads(notes)]
        return SeatState(moves, took_s, kept, json.loads(draft or "null"))
    return SeatState(moves)


def write_seat_state(store: Store, episode_id: str, seat: str, state: SeatState) -> None:
    write = """INSERT OR REPLACE INTO seat_states
        SELECT id, ?, ?, ?, ?, ? FROM episodes WHERE id = ? AND finished_at IS NULL"""
    kept = state.moves, state.took_s, to_json(state.notes), json.dumps(state.draft)
    store.write(write, (seat, *kept, episode_id))
