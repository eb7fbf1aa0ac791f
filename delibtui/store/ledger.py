"""What was spent. Every budget and every cost table is a sum over the same rows, made here.

Those are a row for each attempt that ended, in `calls` or `judge_calls`, and a row of
`calls_in_flight` for each that has not, or whose process was killed first.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from delibtui.store.database import Store, to_json

SET_ASIDE, LABELS = "set_aside", "labels"


class Bill(NamedTuple):
    """Tokens and `cost_usd` are what servers confirmed, and None where that is unknown.

    The unconfirmed figures come on top: they are the most that other attempts may have cost.
    """

    calls: int = 0  # that were answered or billed, whether or not the reply was played
    calls_without_usage: int = 0
    prompt_tokens: int | None = 0
    completion_tokens: int | None = 0
    cached_tokens: int | None = 0
    cost_usd: float | None = 0
    unconfirmed_calls: int = 0
    unconfirmed_tokens: int = 0
    unconfirmed_cost_usd: float | None = 0
    price_table: str | None = None  # set if a cost is an estimate from one

    @property
    def tokens(self) -> int:
        return (self.prompt_tokens or 0) + (self.completion_tokens or 0)

    @property
    def is_confirmed(self) -> bool:
        """Whether a server is known to have charged for any of it."""
        return bool(self.calls or self.tokens or self.cost_usd)

    @property
    def is_empty(self) -> bool:
        return not (self.is_confirmed or self.unconfirmed_calls)

    def as_json(self) -> dict[str, Any]:
        figures = self._asdict()
        kinds = ("prompt", "completion", "cached")
        tokens = {kind: figures.pop(f"{kind}_tokens") for kind in kinds}
        counts = {name: figures.pop(name) for name in ("calls", "calls_without_usage")}
        if not self.price_table:
            del figures["price_table"]
        return {**counts, "tokens": tokens, **figures}


def added(bills: Iterable[Bill]) -> Bill:
    """Tokens are unknown if all are. A cost is if any is, or a part would pass for the whole."""
    charged = [bill for bill in bills if not bill.is_empty]
    confirmed = [bill for bill in charged if bill.is_confirmed]
    totals: dict[str, Any] = {}
    for name in Bill._fields[:-1]:
        values = [getattr(b, name) for b in (charged if "unconfirmed" in name else confirmed)]
        known = [value for value in values if value is not None]
        is_unknown = len(known) < len(values) and (name.endswith("usd") or not known)
        totals[name] = None if is_unknown else sum(known)
    return Bill(
        **totals, price_table=max((b.price_table or "" for b in charged), default="") or None
    )


class Account(NamedTuple):
    """What one budget covers: all plays of these runs, or else one set of labels of them."""

    runs: Sequence[str]
    version: str | None = None


class Charge(NamedTuple):
    """Some of one player's calls, with all that is needed to price them.

    Those with no cost have prompts of one length, since that can decide the rates.
    """

    player: str
    bill: Bill
    cache_write_tokens: int
    unconfirmed_prompt_tokens: int
    prompt_length: int


_UNCONFIRMED = "unconfirmed_prompt_tokens, unconfirmed_completion_tokens, unconfirmed_cost_usd"
_ENDED = f"""episode, player, error IS NULL OR finish_reason IS NOT NULL AS answered,
    prompt_tokens, completion_tokens, cached_tokens, cache_write_tokens, cost_usd, {_UNCONFIRMED}"""
_IN_FLIGHT = f"""episode, player, 0 AS answered, NULL AS prompt_tokens,
    NULL AS completion_tokens, NULL AS cached_tokens, NULL AS cache_write_tokens, NULL AS cost_usd,
    {_UNCONFIRMED}"""

_IS_CONFIRMED = "(answered OR coalesce(prompt_tokens, completion_tokens, cost_usd) IS NOT NULL)"
_IS_UNCONFIRMED = "unconfirmed_prompt_tokens IS NOT NULL"
_TOKENS = ", ".join(
    f"CASE WHEN max({_IS_CONFIRMED}) THEN sum({kind}_tokens) ELSE 0 END"
    for kind in ("prompt", "completion", "cached")
)
_SUMS = f"""count(*) FILTER (WHERE {_IS_CONFIRMED}),
    count(*) FILTER (WHERE answered AND (prompt_tokens IS NULL OR completion_tokens IS NULL)),
    {_TOKENS},
    CASE WHEN max({_IS_CONFIRMED} AND cost_usd IS NULL) THEN NULL ELSE total(cost_usd) END,
    count(unconfirmed_prompt_tokens),
    coalesce(sum(unconfirmed_prompt_tokens + unconfirmed_completion_tokens), 0),
    CASE WHEN max({_IS_UNCONFIRMED} AND unconfirmed_cost_usd IS NULL) THEN NULL
        ELSE total(unconfirmed_cost_usd) END"""
_BILL = f"{_SUMS}, max(price_table)"

_OF_RUNS = "SELECT id FROM episodes WHERE run IN (SELECT value FROM json_each(:runs))"


def _rows(where: str, *, of_labels: bool) -> str:
    table, version = ("judge_calls", "NOT NULL") if of_labels else ("calls", "NULL")
    estimated = f"""SELECT price_table FROM price_estimates AS e WHERE e.episode = {table}.episode
        AND e.version = {"judge_calls.version" if of_labels else "''"}
        AND e.player = {table}.player"""
    return f"""SELECT {_ENDED}, ({estimated}) AS price_table FROM {table} WHERE {where} UNION ALL
        SELECT {_IN_FLIGHT}, NULL FROM calls_in_flight WHERE {where} AND version IS {version}"""


_OF_EPISODE = f"SELECT {_BILL} FROM ({_rows('episode = :episode', of_labels=False)})"


def bill_of_episode(store: Store, episode_id: str) -> Bill:
    """Of its seats and its family's judge. Labels that were added afterwards are no part of it."""
    return Bill(*store.rows(_OF_EPISODE, {"episode": episode_id})[0])


def bill_of_labels(store: Store, account: Account) -> Bill:
    rows = _rows(f"episode IN ({_OF_RUNS}) AND version = :version", of_labels=True)
    given = {"runs": to_json(list(account.runs)), "version": account.version}
    return Bill(*store.rows(f"SELECT {_BILL} FROM ({rows})", given)[0])


def other_bills(store: Store, runs: Sequence[str]) -> list[tuple[str, str, str, Bill]]:
    """What these runs spent outside the plays that count: the episode, purpose, player and bill.

    A play that was set aside goes under the id that it had.
    """
    wanted = {
        SET_ASIDE: _rows(f"episode IN ({_OF_RUNS} AND status = 'replaced')", of_labels=False),
        LABELS: _rows(f"episode IN ({_OF_RUNS})", of_labels=True),
    }
    return [
        (episode.partition("~")[0], purpose, player, Bill(*figures))
        for purpose, rows in wanted.items()
        for episode, player, *figures in store.rows(
            f"SELECT episode, player, {_BILL} FROM ({rows}) GROUP BY 1, 2",
            {"runs": to_json(list(runs))},
        )
    ]


def charges_after(
    store: Store, account: Account, last_row: int, sender: str
) -> tuple[int, list[Charge], list[Charge]]:
    """The newest row, the calls that ended since `last_row`, and all of others' that have not."""
    table = "calls" if account.version is None else "judge_calls"
    ours = """(SELECT run FROM episodes WHERE id = episode)
        IN (SELECT value FROM json_each(:runs))"""
    of_set = "" if account.version is None else "AND +version = :version"
    ended = f"SELECT {_ENDED} FROM {table} WHERE rowid > :last AND {ours} {of_set}"
    in_flight = f"""SELECT {_IN_FLIGHT} FROM calls_in_flight
        WHERE sender != :sender AND version IS :version AND {ours}"""
    given = account._asdict() | {
        "runs": to_json(list(account.runs)),
        "last": last_row,
        "sender": sender,
    }

    def charges(rows: str) -> list[Charge]:
        length = "coalesce(prompt_tokens, unconfirmed_prompt_tokens, 0)"
        query = f"""SELECT player, {_SUMS}, coalesce(sum(cache_write_tokens), 0),
                coalesce(sum(unconfirmed_prompt_tokens), 0), max({length})
            FROM ({rows}) GROUP BY player, cost_usd IS NULL, unconfirmed_cost_usd IS NULL,
                CASE WHEN cost_usd IS NULL THEN {length} END"""
        return [Charge(row[0], Bill(*row[1:-3]), *row[-3:]) for row in store.rows(query, given)]

    with store.transaction():
        (newest,) = store.rows(f"SELECT coalesce(max(rowid), 0) FROM {table}")[0]
        return newest, charges(ended), charges(in_flight)


def note_estimate(
    store: Store, episode_id: str, version: str | None, player: str, price_table: str
) -> None:
    insert = """INSERT INTO price_estimates VALUES (?, ?, ?, ?)
        ON CONFLICT (episode, version, player) DO UPDATE SET price_table = excluded.price_table
        WHERE price_table != excluded.price_table"""
    store.write(insert, (episode_id, version or "", player, price_table))


def estimated_players(store: Store, episode_id: str) -> set[str]:
    query = "SELECT player FROM price_estimates WHERE episode = ?"
    return {player for (player,) in store.rows(query, [episode_id])}


class Flight(NamedTuple):
    """A row of `calls_in_flight`."""

    episode: str
    version: str | None
    sender: str
    player: str
    unconfirmed_prompt_tokens: int | None
    unconfirmed_completion_tokens: int | None
    unconfirmed_cost_usd: float | None


def add_flight(store: Store, flight: Flight) -> int:
    """Returns its row."""
    marks = ", ".join("?" * len(flight))
    with store.transaction() as db:
        return db.execute(f"INSERT INTO calls_in_flight VALUES ({marks})", flight).lastrowid or 0


def end_flight(store: Store, row: int, sender: str) -> None:
    store.write("DELETE FROM calls_in_flight WHERE rowid = ? AND sender = ?", (row, sender))
