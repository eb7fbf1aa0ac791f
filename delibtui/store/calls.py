"""Requests and raw replies, kept exactly but without storing each shared prefix again."""

import json
import threading
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from delibtui.store.database import Store, now, to_json

# turn, seat, step, attempt
Place = tuple[int, str, str, int]


@dataclass(frozen=True, slots=True)
class Call:
    """What a row of `calls` says about one HTTP attempt, apart from the request."""

    turn: int
    seat: str
    step: str
    attempt: int
    player: str
    reply_mode: str
    http_status: int | None
    error: str | None
    finish_reason: str | None
    prompt_tokens: int | None
    completion_tokens: int | None
    cached_tokens: int | None
    reasoning_tokens: int | None
    cost_usd: float | None
    latency_s: float
    raw_reply: str


CALL_COLUMNS = tuple(column.name for column in fields(Call))
REQUEST_COLUMNS = ("options_text", "system_text", "base_seq", "shared_chars", "messages_tail")
ALL_COLUMNS = ("episode", "seq", "answered_at", *CALL_COLUMNS, *REQUEST_COLUMNS)
INSERT = (
    f"INSERT INTO calls ({', '.join(ALL_COLUMNS)}) VALUES ({', '.join('?' * len(ALL_COLUMNS))})"
)


class CallLog:
    """One episode's calls while it is played."""

    def __init__(self, store: Store, episode_id: str) -> None:
        self._store, self._episode_id = store, episode_id
        self._lock = threading.Lock()  # the seats of a simultaneous round share this log
        self._latest: dict[str, tuple[int, str]] = {}  # seat to its last call's seq and messages
        rows = store.rows(
            "SELECT turn, seat, step, attempt, error, raw_reply FROM calls WHERE episode = ?",
            (episode_id,),
        )
        self._next_seq = len(rows)
        self.answered: dict[Place, str] = {
            (turn, seat, step, attempt): raw_reply
            for turn, seat, step, attempt, error, raw_reply in rows
            if error is None
        }
        self.has_answers = bool(self.answered)

    def record(self, call: Call, body: Mapping[str, Any]) -> None:
        options = to_json({key: value for key, value in body.items() if key != "messages"})
        first, *rest = body["messages"]
        has_system = first["role"] == "system"
        messages = to_json(rest if has_system else body["messages"])
        base_seq, base = self._latest.get(call.seat, (None, ""))
        shared = shared_prefix_length(base, messages)
        with self._lock:
            with self._store.transaction() as db:
                row = (
                    *(self._episode_id, self._next_seq, now()),
                    *(getattr(call, name) for name in CALL_COLUMNS),
                    self._store.put_text(options),
                    self._store.put_text(first["content"]) if has_system else None,
                    *(base_seq, shared, messages[shared:]),
                )
                db.execute(INSERT, row)
            self._latest[call.seat] = (self._next_seq, messages)
            self._next_seq += 1
            self.has_answers |= call.error is None


def shared_prefix_length(first: str, second: str) -> int:
    lengths = range(1, min(len(first), len(second)) + 1)
    return bisect_left(lengths, True, key=lambda length: not second.startswith(first[:length]))


def read_calls(store: Store, episode_id: str) -> list[tuple[Call, dict[str, Any]]]:
    """Each attempt in order, with the request body exactly as it was sent."""
    columns = ", ".join((*REQUEST_COLUMNS, *CALL_COLUMNS))
    rows = store.rows(f"SELECT {columns} FROM calls WHERE episode = ? ORDER BY seq", (episode_id,))
    texts: list[str] = []
    found = []
    for options_text, system_text, base_seq, shared, tail, *call in rows:
        texts.append(tail if base_seq is None else texts[base_seq][:shared] + tail)
        messages = json.loads(texts[-1])
        if system_text:
            messages.insert(0, {"role": "system", "content": store.get_text(system_text)})
        found.append(
            (Call(*call), json.loads(store.get_text(options_text)) | {"messages": messages})
        )
    return found


def spending_after(store: Store, run: str, last_row: int) -> tuple[int, list[Any]]:
    """The last row, and the player, tokens and cost of the run's calls since an earlier last row.

    Where a server reported no usage, three characters count as a token, which errs high.
    """
    with store.transaction():
        (newest,) = store.rows("SELECT coalesce(max(rowid), 0) FROM calls")[0]
        calls = store.rows(
            """SELECT player, coalesce(calls.prompt_tokens, (shared_chars + length(messages_tail)
                    + coalesce((SELECT length(text) FROM texts WHERE id = system_text), 0)) / 3),
                coalesce(calls.completion_tokens, length(raw_reply) / 3), calls.cost_usd
            FROM calls CROSS JOIN episodes ON episodes.id = episode
            WHERE calls.rowid > ? AND run = ? AND status != 'replaced'
                AND (calls.error IS NULL OR calls.prompt_tokens IS NOT NULL)""",
            (last_row, run),
        )
    return newest, calls
