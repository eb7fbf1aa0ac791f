"""The people of a study in a browser, as rows. Outside ids are read only by asking for them."""

import hashlib
import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from delibtui.store.database import Store, now, to_json

# Dropouts' places are offered again, but only so often, or a leaked link could cost any sum.
MOST_SEATED_A_PLACE = 2

# `ready` is the brief of one who has read it, and waits for the rest of the table.
PageName = Literal[
    "consent", "instructions", "quiz", "lobby", "brief", "ready", "play", "result", "survey", "exit"
]
Ending = Literal["completed", "declined", "failed_quiz", "no_group", "dropped", "full"]


@dataclass
class Participant:
    """A row of `participants`; the schema says what each column means."""

    name: str
    run: str
    page: PageName
    ending: Ending | None = None
    arm: str | None = None
    repeat: int | None = None
    game_list: int | None = None
    seat: str | None = None
    episode: str | None = None
    met_fault: bool = False
    quiz_tries: int = 0
    answers: dict[str, Any] = field(default_factory=dict)
    bonuses: dict[str, float] = field(default_factory=dict)
    awaited: str = ""
    waited_s: float = 0
    joined_at: str = field(default_factory=now)
    seen_at: str = field(default_factory=now)
    ended_at: str | None = None
    withdrawn_at: str | None = None
    cookie_hash: str | None = None
    link_hash: str | None = None

    @property
    def holds_place(self) -> bool:
        return self.ending in (None, "completed") and not self.met_fault

    @property
    def is_playing(self) -> bool:
        """Whether it has a game that is not over, even if it has yet to begin."""
        return bool(self.episode and not self.ending and self.episode not in self.bonuses)

    @property
    def bonus(self) -> float:
        return round(sum(self.bonuses.values()), 2)


@dataclass(frozen=True)
class ServedRun:
    run: str
    secret: str | None
    people: Mapping[str, Any]
    ranges: Mapping[str, list[float]]
    served_at: str | None = None


COLUMNS = tuple(column.name for column in fields(Participant))
JSON_COLUMNS = ("answers", "bonuses")


def places_left(places: int, everyone: Collection[Participant]) -> int:
    held = sum(person.holds_place for person in everyone)
    seated = sum(bool(person.arm) or not person.ending for person in everyone)  # or yet to be
    return max(min(places - held, MOST_SEATED_A_PLACE * places - seated), 0)


def token_hash(token: str) -> str:
    """So that a copy of runs.db opens nobody's seat."""
    return hashlib.sha256(token.encode()).hexdigest()


def add_participant(store: Store, participant: Participant, outside_id: str | None) -> None:
    with store.transaction() as db:
        marks = ", ".join("?" * len(COLUMNS))
        values = [_encode(participant, name) for name in COLUMNS]
        db.execute(f"INSERT INTO participants ({', '.join(COLUMNS)}) VALUES ({marks})", values)
        if outside_id is not None:
            row = participant.name, participant.run, outside_id
            db.execute("INSERT INTO outside_ids VALUES (?, ?, ?)", row)


def update_participant(store: Store, participant: Participant, **changes: Any) -> None:
    """Only these columns, since the researcher may change others from another process."""
    vars(participant).update(changes)
    assignments = ", ".join(f"{name} = ?" for name in changes)
    values = [*(_encode(participant, name) for name in changes), participant.name]
    store.write(f"UPDATE participants SET {assignments} WHERE name = ?", values)


def end_part(store: Store, participant: Participant, ending: Ending, **changes: Any) -> None:
    update_participant(store, participant, page="exit", ending=ending, ended_at=now(), **changes)


def select_participants(store: Store, where: str, *parameters: Any) -> list[Participant]:
    query = f"SELECT {', '.join(COLUMNS)} FROM participants WHERE {where} ORDER BY rowid"
    rows = (dict(zip(COLUMNS, row, strict=True)) for row in store.rows(query, parameters))
    return [Participant(**row | {n: json.loads(row[n]) for n in JSON_COLUMNS}) for row in rows]


def participants_of(store: Store, run: str) -> list[Participant]:
    return select_participants(store, "run = ?", run)


def outside_ids(store: Store, run: str) -> dict[str, str]:
    """By pseudonym."""
    return dict(store.rows("SELECT participant, id FROM outside_ids WHERE run = ?", (run,)))


def outside_id_of(store: Store, pseudonym: str) -> str | None:
    rows = store.rows("SELECT id FROM outside_ids WHERE participant = ?", (pseudonym,))
    return rows[0][0] if rows else None


def with_outside_id(store: Store, run: str, given: str) -> Participant | None:
    where = "name = (SELECT participant FROM outside_ids WHERE run = ? AND id = ?)"
    return next(iter(select_participants(store, where, run, given)), None)


def served_run(store: Store, run: str) -> ServedRun | None:
    query = "SELECT secret, people, ranges, served_at FROM served_runs WHERE run = ?"
    for secret, people, ranges, served_at in store.rows(query, (run,)):
        return ServedRun(run, secret, json.loads(people), json.loads(ranges), served_at)
    return None


def write_served_run(store: Store, served: ServedRun) -> None:
    row = served.run, served.secret, to_json(served.people), to_json(served.ranges)
    write = "INSERT OR REPLACE INTO served_runs VALUES (?, ?, ?, ?, ?)"
    store.write(write, (*row, served.served_at))


def mark_served(store: Store, run: str, at: str | None) -> None:
    store.write("UPDATE served_runs SET served_at = ? WHERE run = ?", (at, run))


def _encode(participant: Participant, column: str) -> Any:
    value = getattr(participant, column)
    return to_json(value) if column in JSON_COLUMNS else value
