"""Requests and raw replies, kept exactly but without storing each shared prefix again.

While an episode is played, each attempt's body is committed as a row of `call_bodies`. When it is
done those rows, which repeat one another, are compressed together into one of `call_archives`.
"""

import json
import threading
import zlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pydantic_core

from delibtui.models.prefixes import shared_prefix_length
from delibtui.store.database import Store, now

# turn, seat, step, attempt
Place = tuple[int, str, str, int]


class Call(NamedTuple):
    """One HTTP attempt, apart from its request."""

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
    cache_write_tokens: int | None
    reasoning_tokens: int | None
    cost_usd: float | None
    # The most that it may have been billed for beyond those. None if that is nothing.
    unconfirmed_prompt_tokens: int | None
    unconfirmed_completion_tokens: int | None
    unconfirmed_cost_usd: float | None  # None, too, if there was no price
    latency_s: float
    answered_by: str | None  # the model that the reply names
    raw_reply: str


class Answer(NamedTuple):
    player: str
    raw_reply: str


CACHE_KEY = "prompt_cache_key"
CALL_COLUMNS = ", ".join(Call._fields[:-1])
INSERT_CALL = (
    f"INSERT INTO calls (episode, seq, {CALL_COLUMNS}, answered_at, request_chars, reply_chars,"
    f" options_text, system_text) VALUES ({', '.join('?' * (len(Call._fields) + 6))})"
)
READ_BODIES = (
    "SELECT base_seq, shared_chars, messages_tail, raw_reply FROM call_bodies"
    " WHERE episode = ? ORDER BY seq"
)


def _long_json(value: object) -> str:
    """Several times quicker than the standard library on a prompt or a schema."""
    return pydantic_core.to_json(value).decode()


class CallLog:
    """One episode's calls while it is played."""

    def __init__(self, store: Store, episode_id: str) -> None:
        self._store, self._episode_id = store, episode_id
        self._lock = threading.Lock()  # the seats of a simultaneous round share this log
        self._latest: dict[str, tuple[int, str]] = {}  # seat to its last call's seq and messages
        rows = store.rows(
            "SELECT turn, seat, step, attempt, player, error, raw_reply"
            " FROM calls JOIN call_bodies USING (episode, seq) WHERE episode = ?",
            (episode_id,),
        )
        self._next_seq = len(rows)
        self.answered: dict[Place, Answer] = {
            (turn, seat, step, attempt): Answer(player, raw_reply)
            for turn, seat, step, attempt, player, error, raw_reply in rows
            if error is None
        }

    def record(self, call: Call, body: Mapping[str, Any], with_it: Callable[[], None]) -> int:
        """Returns its `seq`. Options and a plain system prompt are stored once for all episodes.

        The cache key differs for each, so it goes at the head of the messages instead.
        `with_it` runs in the same transaction.
        """
        own = [body[CACHE_KEY]] if isinstance(body.get(CACHE_KEY), str) else []
        shared_options = {key: value for key, value in body.items() if key != "messages"}
        options = _long_json(shared_options | {CACHE_KEY: None} if own else shared_options)
        first, *rest = body["messages"]
        is_plain = first["role"] == "system" and isinstance(first["content"], str)
        system = first["content"] if is_plain else None
        messages = _long_json(own + (rest if is_plain else body["messages"]))
        base_seq, base = self._latest.get(call.seat, (None, ""))
        shared = shared_prefix_length(base, messages)
        sizes = len(system or "") + len(messages), len(call.raw_reply)
        with self._lock:
            place = self._episode_id, self._next_seq
            with self._store.transaction() as db:
                put = self._store.put_text
                texts = put(options), None if system is None else put(system)
                db.execute(INSERT_CALL, (*place, *call[:-1], now("seconds"), *sizes, *texts))
                db.execute(
                    "INSERT INTO call_bodies VALUES (?, ?, ?, ?, ?, ?)",
                    (*place, base_seq, shared, messages[shared:], call.raw_reply),
                )
                with_it()
            self._latest[call.seat] = (self._next_seq, messages)
            self._next_seq += 1
            if call.error is None:
                self.answered[call[:4]] = Answer(call.player, call.raw_reply)
        return place[1]

    def set_error(self, seq: int, call: Call, error: str | None) -> None:
        """A whole reply that has an error is kept and counted as spent, but is no answer."""
        update = "UPDATE calls SET error = ? WHERE episode = ? AND seq = ?"
        self._store.write(update, (error, self._episode_id, seq))
        if error is None:
            self.answered[call[:4]] = Answer(call.player, call.raw_reply)
        else:
            self.answered.pop(call[:4], None)


def pack_bodies(store: Store, episode_id: str) -> tuple[int, bytes] | None:
    """Apart from `archive_bodies`, so that other threads can write while this compresses."""
    if not (bodies := store.rows(READ_BODIES, (episode_id,))):
        return None
    plain = pydantic_core.to_json(bodies)
    return len(plain), zlib.compress(plain)


def archive_bodies(store: Store, episode_id: str, packed: tuple[int, bytes]) -> None:
    with store.transaction() as db:
        db.execute("INSERT INTO call_archives VALUES (?, ?, ?)", (episode_id, *packed))
        db.execute("DELETE FROM call_bodies WHERE episode = ?", (episode_id,))


def read_calls(store: Store, episode_id: str) -> list[tuple[Call, dict[str, Any]]]:
    """Each attempt in order, with the request body exactly as it was sent."""
    query = f"SELECT options_text, system_text, {CALL_COLUMNS} FROM calls WHERE episode = ?"
    # In this order, an episode that goes on or ends meanwhile still gives a body for every row.
    rows = store.rows(f"{query} ORDER BY seq", (episode_id,))
    bodies = store.rows(READ_BODIES, (episode_id,))
    for (packed,) in store.rows(
        "SELECT bodies FROM call_archives WHERE episode = ?", (episode_id,)
    ):
        bodies = json.loads(zlib.decompress(packed))
    texts: list[str] = []
    found = []
    for (options, system, *call), (base_seq, shared, tail, reply) in zip(
        rows, bodies, strict=False
    ):
        texts.append(tail if base_seq is None else texts[base_seq][:shared] + tail)
        messages = json.loads(texts[-1])
        own = {CACHE_KEY: messages.pop(0)} if messages and isinstance(messages[0], str) else {}
        if system:
            messages.insert(0, {"role": "system", "content": store.get_text(system)})
        request = json.loads(store.get_text(options)) | own | {"messages": messages}
        found.append((Call._make([*call, reply]), request))
    return found


def largest_after(store: Store, run: str, player: str, words: str) -> int:
    """The largest number after these words at the start of an error, or 0.

    It is of the player's calls in the run, and in the parents of its forks.
    """
    query = """SELECT max(CAST(substr(error, length(:words) + 1) AS INTEGER)) FROM calls
        WHERE player = :player AND instr(error, :words) = 1 AND episode IN (
            SELECT id FROM episodes WHERE run = :run
            UNION SELECT parent FROM episodes WHERE run = :run)"""
    return store.rows(query, {"run": run, "player": player, "words": words})[0][0] or 0


def seconds_in_turn(store: Store, episode_id: str, turn: int) -> float:
    """Failed attempts and waits are the endpoint's time, and probes take no turn."""
    query = """SELECT total(latency_s) FROM calls
        WHERE episode = ? AND turn = ? AND error IS NULL AND instr(seat, '#') = 0"""
    return float(store.rows(query, (episode_id, turn))[0][0])
