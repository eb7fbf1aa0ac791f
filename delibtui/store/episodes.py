"""Runs and episodes as rows."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from operator import attrgetter
from typing import Any, Literal

from delibtui.engine.events import Metrics
from delibtui.engine.prompts import INSTRUCTIONS
from delibtui.engine.seats import MODERATOR
from delibtui.errors import InputError, unknown
from delibtui.store.calls import archive_bodies, pack_bodies
from delibtui.store.conditions import resolved_condition
from delibtui.store.database import Store, now, to_json
from delibtui.store.ledger import Bill, bill_of_episode
from delibtui.store.outline import recall_outline

# The tables whose first column is an episode's id.
EPISODE_TABLES = (
    "events",
    "calls",
    "call_bodies",
    "call_archives",
    "early_moves",
    "annotations",
    "judge_calls",
    "move_times",
    "calls_in_flight",
    "seat_states",
    "price_estimates",
)

IN_DOUBT = "it is in doubt who answered: "  # starts the error of such an episode
NO_SCORE = "No score: "  # and of one that was played to an end that its family cannot score

# A `dropout` ended when a participant left, or a stand-in finished it. It is in no mean.
Status = Literal["unfinished", "done", "error", "replaced", "dropout"]


@dataclass(frozen=True, slots=True)
class Episode:
    """A row of `episodes`; the schema says what each column means."""

    id: str
    run: str
    dataset: str
    game: int
    repeat: int
    family: str
    players: Mapping[str, str]
    lineup: Mapping[str, str]
    condition: Mapping[str, Any]
    models: Mapping[str, Any]
    rules_version: int
    game_hash: str
    prompts_hash: str
    status: Status = "unfinished"
    error: str | None = None
    score: float | None = None
    metrics: Metrics = field(default_factory=dict)
    calls: int = 0
    calls_without_usage: int = 0
    prompt_tokens: int | None = 0
    completion_tokens: int | None = 0
    cached_tokens: int | None = 0
    cost_usd: float | None = 0
    reply_modes: Sequence[str] = ()
    started_at: str = ""
    finished_at: str | None = None
    parent: str | None = None
    fork: Mapping[str, Any] | None = None
    source: str | None = None
    defaults_hash: str | None = None
    code: Mapping[str, str] | None = None
    turns_taken: int | None = None
    replaced_at: str | None = None
    named: Mapping[str, Any] | None = None
    # By seat, the models named in the replies that were played. A family's judge is `judge`.
    answered_by: Mapping[str, Sequence[str]] = field(default_factory=dict)
    unconfirmed_calls: int = 0
    unconfirmed_tokens: int = 0
    unconfirmed_cost_usd: float | None = 0
    unplayed_calls: int = 0  # paid for on top of `calls`, such as those asked again with more room
    participants: Mapping[str, str] | None = None  # by seat, the pseudonyms of people in a browser
    # By seat, the `turn` in which a participant left, and any `stand_in` who took over.
    dropouts: Mapping[str, Mapping[str, Any]] | None = None
    level_share: float | None = None  # of the 5%, what planned looks left for its arm's figures
    price_table: str | None = None  # set if its cost is an estimate from one

    @property
    def ended_by_dropout(self) -> bool:
        """Someone left, and no stand-in took over."""
        return any(not left["stand_in"] for left in (self.dropouts or {}).values())

    @property
    def movers(self) -> Mapping[str, str]:
        """The players, with any stand-ins in the seats that they took over."""
        gone = (self.dropouts or {}).items()
        return {**self.players, **{s: left["stand_in"] for s, left in gone if left["stand_in"]}}

    @property
    def bill(self) -> Bill:
        return Bill._make(_bill_of(self))._replace(calls=self.calls + self.unplayed_calls)

    @property
    def contestants(self) -> Mapping[str, str]:
        """The players, but for any moderator."""
        if not self.condition["moderator"]:
            return self.players
        return {seat: player for seat, player in self.players.items() if seat != MODERATOR}

    @property
    def first_own_turn(self) -> int:
        """The turns before it are its parent's."""
        return self.fork["turn"] + bool(self.fork["say"]) if self.fork else 0

    def named_by_command(self, kind: Literal["seats", "settings"]) -> Sequence[str]:
        return self.named[kind] if self.named else ()

    @property
    def is_over(self) -> bool:
        """Going on with it would change nothing."""
        return self.status in ("done", "dropout") or (self.error or "").startswith(NO_SCORE)

    @property
    def in_doubt(self) -> bool:
        """Whether it may be credited to a model that did not play it."""
        return (self.error or "").startswith(IN_DOUBT)

    def own_settings(self, player: str | None) -> dict[str, Any]:
        """What a model changes in how its seat is asked. Others follow the table's settings."""
        model = self.models.get(player or "", {})
        shared = not player or self.condition.get("scratchpad") is not False
        own = {} if model.get("scratchpad", shared) else {"scratchpad": False}
        return own | {key: model[key] for key in model.keys() & {INSTRUCTIONS}}

    @property
    def arm(self) -> str:
        """Episodes of one run with the same `arm` are averaged together."""
        return json.dumps([self.dataset, self.lineup, self.condition], sort_keys=True)


@dataclass(frozen=True)
class Run:
    name: str
    created_at: str
    commands: list[str]


COLUMNS = tuple(column.name for column in fields(Episode))
# Two columns were released under names that end in `_text`, though they hold a text's hash.
SQL_COLUMNS = re.sub(r"(game|prompts)_hash", r"\1_text", ", ".join(COLUMNS))
# An arm's episodes repeat these values, so each is parsed once and shared.
SHARED_JSON_COLUMNS = (
    *("players", "lineup", "condition", "models", "reply_modes"),
    *("fork", "code", "named", "answered_by", "participants", "dropouts"),
)
JSON_COLUMNS = (*SHARED_JSON_COLUMNS, "metrics")
_parse_shared = lru_cache(maxsize=4096)(json.loads)
_bill_of = attrgetter(*Bill._fields)

# A bot's moves would hide how often the model beside it forfeits.
TURNS_QUERY = """
SELECT count(*) FROM episodes, json_each(players) AS seated
    JOIN events ON episode = episodes.id AND seat = seated.key
WHERE episodes.id = ?
    AND (kind = 'forfeit' OR kind = 'move' AND substr(seated.value, 1, 4) != 'bot:')"""


def open_run(store: Store, name: str, command: str | None) -> None:
    with store.transaction() as db:
        db.execute("INSERT OR IGNORE INTO runs VALUES (?, ?, '[]')", (name, now()))
        (stored,) = db.execute("SELECT commands FROM runs WHERE name = ?", (name,)).fetchone()
        if command and command not in (commands := json.loads(stored)):
            updated = to_json([*commands, command])
            db.execute("UPDATE runs SET commands = ? WHERE name = ?", (updated, name))


def list_runs(store: Store) -> list[Run]:
    rows = store.rows("SELECT name, created_at, commands FROM runs ORDER BY created_at, name")
    return [Run(name, created_at, json.loads(commands)) for name, created_at, commands in rows]


def add_episode(store: Store, episode: Episode) -> None:
    episode = replace(episode, started_at=episode.started_at or now())
    values = [_encode(name, getattr(episode, name)) for name in COLUMNS]
    marks = ", ".join("?" * len(COLUMNS))
    store.write(f"INSERT INTO episodes ({SQL_COLUMNS}) VALUES ({marks})", values)


def add_to_code(store: Store, episode_id: str, more: Mapping[str, str]) -> None:
    update = "UPDATE episodes SET code = json_patch(code, ?) WHERE id = ?"
    store.write(update, (to_json(more), episode_id))


def set_status(
    store: Store,
    episode_id: str,
    status: Status,
    metrics: Metrics | None = None,
    error: str | None = None,
) -> str | None:
    """An episode that is in doubt stays so, and cannot be done. Then this returns its error."""
    is_end = status in ("done", "dropout")
    packed = pack_bodies(store, episode_id) if is_end else None
    with store.transaction() as db:
        if packed:
            archive_bodies(store, episode_id, packed)
        if is_end:
            db.execute("DELETE FROM seat_states WHERE episode = ?", (episode_id,))
        has_lost = "SELECT 1 FROM episodes WHERE id = ? AND dropouts IS NOT NULL"
        if status == "done" and store.rows(has_lost, (episode_id,)):
            status = "dropout"
        doubts = "SELECT error FROM episodes WHERE id = ? AND instr(error, ?) = 1"
        doubt: str | None = next(
            (row[0] for row in db.execute(doubts, (episode_id, IN_DOUBT))), None
        )
        if doubt:
            status, metrics, error = "error" if is_end else status, None, doubt
        changes = _usage(store, episode_id) | {
            "status": status,
            "owner": None,
            "error": error,
            "score": metrics["score"] if metrics else None,
            "metrics": metrics or {},
            "finished_at": now() if is_end and not doubt else None,
            "turns_taken": db.execute(TURNS_QUERY, (episode_id,)).fetchone()[0],
        }
        assignments = ", ".join(f"{name} = ?" for name in changes)
        values = [_encode(name, value) for name, value in changes.items()]
        db.execute(f"UPDATE episodes SET {assignments} WHERE id = ?", [*values, episode_id])
    return doubt


def set_condition(store: Store, episode: Episode) -> None:
    update = "UPDATE episodes SET condition = ?, models = ? WHERE id = ?"
    store.write(update, (to_json(episode.condition), to_json(episode.models), episode.id))


def set_dropouts(store: Store, episode: Episode) -> None:
    """With the model behind any stand-in."""
    update = "UPDATE episodes SET dropouts = ?, models = ? WHERE id = ?"
    store.write(update, (to_json(episode.dropouts), to_json(episode.models), episode.id))


def set_aside(store: Store, episode_id: str, *, overwriting: bool) -> str:
    """Free an episode's id for a new play. What was paid for stays, under the id returned."""
    with store.transaction():
        kept_as = spare_id(store, episode_id)
        rename(store, episode_id, kept_as, "replaced", now() if overwriting else None)
        return kept_as


def plays_of(store: Store, episode_id: str) -> list[Episode]:
    """The play that holds this id, and those set aside from it as `ID~N`."""
    where = "id = ? OR (id > ? AND id < ?)"
    return select_episodes(store, where, [episode_id, f"{episode_id}~", f"{episode_id}~~"])


def spare_id(store: Store, episode_id: str) -> str:
    numbers = (int(play.id.partition("~")[2] or 0) for play in plays_of(store, episode_id))
    return f"{episode_id}~{max(numbers, default=0) + 1}"


def delete_episode(store: Store, episode_id: str) -> None:
    with store.transaction() as db:
        for table in EPISODE_TABLES:
            db.execute(f"DELETE FROM {table} WHERE episode = ?", (episode_id,))
        db.execute("DELETE FROM episodes WHERE id = ?", (episode_id,))


def put_back(store: Store, kept_as: str, status: Status) -> None:
    """Undo `set_aside`. A newer play of it that was paid for is set aside in its turn."""
    episode_id = kept_as.partition("~")[0]
    with store.transaction():
        newer = get_episode(store, episode_id)
        if newer and not newer.bill.is_empty:
            rename(store, episode_id, spare_id(store, episode_id), "replaced", None)
        delete_episode(store, episode_id)
        rename(store, kept_as, episode_id, status, None)


def rename(store: Store, old: str, new: str, status: Status, replaced_at: str | None) -> None:
    with store.transaction() as db:
        update = "UPDATE episodes SET id = ?, status = ?, replaced_at = ? WHERE id = ?"
        db.execute(update, (new, status, replaced_at, old))
        db.execute("UPDATE episodes SET parent = ? WHERE parent = ?", (new, old))
        for table in EPISODE_TABLES:
            db.execute(f"UPDATE {table} SET episode = ? WHERE episode = ?", (new, old))


def list_episodes(store: Store, runs: Iterable[str] = ()) -> list[Episode]:
    """The episodes of these runs, or of all, in an order that does not depend on timing."""
    return [episode for run in require_runs(store, runs) for episode in episodes_of_run(store, run)]


def require_runs(store: Store, runs: Iterable[str]) -> list[str]:
    """Each of these once, or all if none is named."""
    known = [run.name for run in list_runs(store)]
    for run in (named := list(dict.fromkeys(runs))):
        if run not in known:
            raise unknown("run", run, known)
    return named or known


def stream_episodes(store: Store, run: str) -> Iterator[Episode]:
    """In the order that they were stored, with only a few in memory at a time."""
    where, last = "run = ? AND status != 'replaced' AND rowid > ? ORDER BY rowid LIMIT 50", 0
    while rows := store.rows(f"SELECT rowid FROM episodes WHERE {where}", (run, last)):
        yield from select_episodes(store, where, (run, last))
        last = rows[-1][0]


def episodes_of_run(store: Store, run: str) -> list[Episode]:
    order = "dataset, lineup, resolved(family, condition), game, repeat"
    return select_episodes(store, f"run = ? AND status != 'replaced' ORDER BY {order}", [run])


def has_moved(store: Store, run: str, player: str) -> bool:
    """Whether this player has made a move in the run, apart from those that a fork inherits."""
    query = """SELECT 1 FROM episodes, json_each(players) AS seated
        JOIN events ON episode = episodes.id AND seat = seated.key
        WHERE run = ? AND status != 'replaced' AND seated.value = ? AND kind = 'move'
            AND turn > coalesce(json_extract(fork, '$.turn'), 0) LIMIT 1"""
    return bool(store.rows(query, (run, player)))


def scored_calls(store: Store, run: str, player: str) -> int:
    query = """SELECT count(*) FROM episodes JOIN calls ON episode = episodes.id
        WHERE run = ? AND status = 'done' AND player = ? AND calls.error IS NULL
            AND instr(seat, '#') = 0"""
    return int(store.rows(query, (run, player))[0][0])


def get_episode(store: Store, episode_id: str) -> Episode | None:
    return next(iter(select_episodes(store, "id = ?", [episode_id])), None)


def refreshed(store: Store, episode: Episode) -> Episode:
    """The same play as it stands now, even if -o has since given its id to another."""
    plays = plays_of(store, episode.id)
    return next((play for play in plays if play.started_at == episode.started_at), episode)


def find_episode(store: Store, given: str) -> Episode:
    """By its id, or by the start of it."""
    prefix = given.strip().lower()
    if exact := get_episode(store, prefix):
        return exact
    where = "substr(id, 1, ?) = ? AND status != 'replaced' LIMIT 6"
    matches = select_episodes(store, where, [len(prefix), prefix])
    if len(matches) == 1:
        return matches[0]
    if matches:
        listed = ", ".join(episode.id for episode in matches)
        raise InputError(f"{given!r} starts several episode ids, among them {listed}.")
    raise InputError(f"No episode {given!r} in {store.path}. `delib runs RUN` lists a run's ids.")


def select_episodes(store: Store, where: str, parameters: Sequence[Any]) -> list[Episode]:
    found = []
    for row in store.rows(f"SELECT {SQL_COLUMNS} FROM episodes WHERE {where}", parameters):
        values = dict(zip(COLUMNS, row, strict=True))
        recall_outline(values["family"], values["named"])
        values["condition"] = resolved_condition(values["family"], values["condition"])
        for name in SHARED_JSON_COLUMNS:
            values[name] = values[name] and _parse_shared(values[name])
        values["metrics"] = json.loads(values["metrics"])
        # Totals are written only when it stops, and it may have been set aside before that.
        if values["status"] == "unfinished" or (
            values["status"] == "replaced" and not values["finished_at"]
        ):
            values |= _usage(store, values["id"])
        found.append(Episode(**values))
    return found


def _usage(store: Store, episode_id: str) -> dict[str, Any]:
    bill = bill_of_episode(store, episode_id)
    query = """SELECT reply_mode, seat, answered_by FROM calls
        WHERE episode = ? AND error IS NULL"""
    answers = store.rows(query, (episode_id,)) if bill.calls else []
    names: dict[str, list[str]] = {}
    for seat, name in sorted({(seat.partition("#")[0], name) for _, seat, name in answers if name}):
        names.setdefault(seat, []).append(name)
    modes = sorted({mode for mode, _, _ in answers})
    counts = {"calls": len(answers), "unplayed_calls": bill.calls - len(answers)}
    return bill._asdict() | counts | {"reply_modes": modes, "answered_by": names}


def _encode(column: str, value: Any) -> Any:
    return to_json(value) if column in JSON_COLUMNS and value is not None else value
