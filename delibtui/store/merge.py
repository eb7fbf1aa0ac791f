"""Joining databases. No play is ever dropped, and merging the same one again changes nothing."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from delibtui.errors import InputError
from delibtui.store.database import Store, to_json
from delibtui.store.episodes import (
    EPISODE_TABLES,
    Episode,
    add_episode,
    delete_episode,
    list_runs,
    open_run,
    plays_of,
    select_episodes,
    set_aside,
    spare_id,
)


def merge(target: Store, sources: Sequence[Store]) -> Counter[str]:
    """All or nothing. Counts the episodes that were `added`, `updated`, `known` and `duplicate`."""
    counts: Counter[str] = Counter()
    with target.transaction() as db:
        for source in sources:
            for run in list_runs(source):
                for command in run.commands or [""]:
                    open_run(target, run.name, command)
                earliest = "UPDATE runs SET created_at = min(created_at, ?) WHERE name = ?"
                db.execute(earliest, (run.created_at, run.name))
            db.executemany(
                "INSERT OR IGNORE INTO texts VALUES (?, ?)",
                source.db.execute("SELECT * FROM texts"),
            )
            ids: dict[str, str] = {}  # where each of the source's episodes now is
            # Parents come before their forks, and a replaced play before what replaced it.
            for episode in select_episodes(source, "1 ORDER BY started_at, id", []):
                parent = ids.get(episode.parent or "", episode.parent)
                outcome, ids[episode.id] = _take(target, source, replace(episode, parent=parent))
                counts[outcome] += 1
            _require_comparable(target, source)
    return counts


def _take(target: Store, source: Store, theirs: Episode) -> tuple[str, str]:
    base = theirs.id.partition("~")[0]
    plays = plays_of(target, base)
    # Copies of one play started at the same moment, and one is the start of the other.
    for ours in (play for play in plays if play.started_at == theirs.started_at):
        have, offered = _history(target, ours), _history(source, theirs)
        if not (_starts(have, offered) or _starts(offered, have)):
            continue
        outcome, kept_as = "known", ours.id
        if not _starts(offered, have):
            delete_episode(target, ours.id)
            _copy(target, source, theirs, ours.id)
            outcome = "updated"
        if theirs.status == "replaced" and ours.status != "replaced":
            kept_as = set_aside(target, ours.id)
        return outcome, kept_as
    current = next((play for play in plays if play.id == base), None)
    rivals = current is not None and theirs.status != "replaced"
    if rivals and current and _rank(theirs) < _rank(current):
        set_aside(target, base)
        current = None
    kept_as = spare_id(target, base) if current or theirs.status == "replaced" else base
    _copy(target, source, theirs, kept_as)
    return "duplicate" if rivals else "added", kept_as


def _rank(episode: Episode) -> tuple[bool, str]:
    """A finished play counts, and of two the earlier, so that neither order nor score decides."""
    return episode.status != "done", episode.started_at


def _history(store: Store, episode: Episode) -> list[list[Any]]:
    queries = (
        "SELECT turn, seat, kind, text, data FROM events",
        "SELECT turn, seat, step, answered_at, latency_s FROM calls",
    )
    rows = [
        store.rows(f"{query} WHERE episode = ? ORDER BY seq", (episode.id,)) for query in queries
    ]
    return [*rows, [] if episode.score is None else [episode.score]]


def _starts(shorter: list[list[Any]], longer: list[list[Any]]) -> bool:
    return all(whole[: len(part)] == part for part, whole in zip(shorter, longer, strict=True))


def _copy(target: Store, source: Store, episode: Episode, kept_as: str) -> None:
    status = "replaced" if "~" in kept_as else episode.status
    add_episode(target, replace(episode, id=kept_as, status=status))
    for table in EPISODE_TABLES:
        rows = source.rows(f"SELECT * FROM {table} WHERE episode = ? ORDER BY rowid", (episode.id,))
        if rows:
            insert = f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})"
            target.db.conn.executemany(insert, ((kept_as, *row[1:]) for row in rows))


def _require_comparable(target: Store, source: Store) -> None:
    """One machine would have refused to average these, so a merge does too."""
    seen: dict[Any, Any] = {}
    for e in select_episodes(target, "parent IS NULL AND (calls OR score IS NOT NULL)", []):
        if e.status == "replaced":
            continue
        arm = (e.run, e.dataset, json.dumps([e.lineup, e.condition], sort_keys=True))
        facts = {
            f"game {e.game} of {e.dataset}": (e.run, e.game_text),
            "the rules version": (arm, e.rules_version),
            "the prompts": (arm, e.prompts_text if e.models else None),
            "the model behind a name": (arm, to_json(e.models)),
        }
        for what, (scope, value) in facts.items():
            if seen.setdefault((what, scope), value) != value:
                raise InputError(
                    f"{source.path} cannot be merged: its run {e.run!r} differs from the others in "
                    f"{what}. Nothing was changed. Play that shard again with the same files."
                )
