"""When and how people made their moves. It stands beside the events, so no replay depends on it."""

from typing import NamedTuple

from delibtui.store.database import Store, now


class Activity(NamedTuple):
    """As a browser's script counted them. Without one they are unknown."""

    keys: int | None = None
    pastes: int | None = None
    tab_switches: int | None = None


UNCOUNTED = Activity()


class MoveTime(NamedTuple):
    made_at: str
    took_s: float  # while the turn was theirs and the game was open
    activity: Activity = UNCOUNTED


def record_move_time(
    store: Store, episode_id: str, turn: int, seat: str, took_s: float, activity: Activity
) -> None:
    row = episode_id, turn, seat, now("milliseconds"), round(took_s, 3), *activity
    store.write("INSERT OR REPLACE INTO move_times VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)


def read_move_times(store: Store, episode_id: str) -> dict[tuple[int, str | None], MoveTime]:
    """By turn and seat."""
    query = """SELECT turn, seat, made_at, took_s, keys, pastes, tab_switches
        FROM move_times WHERE episode = ?"""
    return {
        (turn, seat): MoveTime(made_at, took_s, Activity(*counts))
        for turn, seat, made_at, took_s, *counts in store.rows(query, (episode_id,))
    }
