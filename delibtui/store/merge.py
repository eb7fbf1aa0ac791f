"""Joining databases. No play is dropped, and neither order nor repetition changes the result."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from delibtui.errors import InputError
from delibtui.store.annotations import join_labels, labels_rows
from delibtui.store.answerers import answerers_of_run, judges_of_runs, put_in_doubt
from delibtui.store.comparable import RunFacts
from delibtui.store.database import Store
from delibtui.store.episodes import (
    EPISODE_TABLES,
    Episode,
    Status,
    add_episode,
    delete_episode,
    episodes_of_run,
    list_runs,
    open_run,
    plays_of,
    rename,
    select_episodes,
    spare_id,
)
from delibtui.store.erasure import drop_unused_texts, is_erased
from delibtui.store.locks import Owner, Taken
from delibtui.store.merge_people import Tables, course_of, take_people
from delibtui.store.model_names import Answerer, Clash, clashes_among
from delibtui.store.stopping_rules import take_stopping_rule


def require_whole(source: Store) -> None:
    if source.rows("PRAGMA quick_check(1)") != [("ok",)]:
        fault = "is damaged, as a copy made in mid-write can be"
    elif not source.rows("SELECT 1 FROM episodes UNION ALL SELECT 1 FROM participants LIMIT 1"):
        fault = "holds no episodes"
    else:
        return
    name = source.path.name
    raise InputError(
        f"{source.path} {fault}, so nothing was merged. Copy it again, with any {name}-wal or "
        f"{name}-journal that lies beside the original, or leave it out."
    )


def merge(target: Store, sources: Sequence[Store]) -> Counter[str]:
    """All or nothing. Counts the episodes that were `added`, `updated`, `known` and `duplicate`.

    If anyone has withdrawn, `scrub` must follow.
    """
    counts: Counter[str] = Counter()
    with target.transaction() as db:
        repeated = _played_twice(target)
        joined = {run.name for source in sources for run in list_runs(source)}
        clashed = set(_clashes(target, joined))
        for source in sources:
            repeated |= _played_twice(source)
            clashed |= _clashes(source, joined).keys()
            for run in list_runs(source):
                for command in run.commands or [""]:
                    open_run(target, run.name, command)
                earliest = "UPDATE runs SET created_at = min(created_at, ?) WHERE name = ?"
                db.execute(earliest, (run.created_at, run.name))
                take_stopping_rule(target, source, run.name)
            db.executemany(
                "INSERT OR IGNORE INTO texts VALUES (?, ?)",
                source.db.execute("SELECT * FROM texts"),
            )
            try:
                counts += _take_all(target, source)
            except Taken as error:
                raise InputError(
                    f"{error} {source.path} would change it, so nothing was merged. Wait for that "
                    "sweep or stop it, or merge both into a new --db."
                ) from None
        _require_comparable(target, joined)
        for (name, pair), clash in _clashes(target, joined).items():
            if (name, pair) not in clashed:
                raise InputError(
                    f"These databases cannot be merged: within the run {name!r}, {clash.cause}. "
                    "Nothing was changed. Serve the right model, and play that shard anew with -o."
                )
        if _played_twice(target) - repeated:
            raise InputError(
                "These databases cannot be merged: they asked for different temperatures, which "
                "the server refused, so one arm would hold each game twice. Nothing was changed."
            )
    return counts


def _take_all(target: Store, source: Store) -> Counter[str]:
    counts: Counter[str] = Counter()
    ids: dict[str, str] = {}  # where each of the source's plays now is
    contested, tables = set(), Tables(target)
    # Parents come before their forks.
    for theirs in select_episodes(source, "1 ORDER BY started_at, id", []):
        parent = ids.get(theirs.parent or "", theirs.parent)
        plays = plays_of(target, base := tables.id_for(theirs))
        moved = replace(theirs, parent=parent)
        outcome, ids[theirs.id] = _take(target, source, moved, base, plays)
        if theirs.level_share:  # it falls with each look, and theirs may have had one more
            lower = "UPDATE episodes SET level_share = min(ifnull(level_share, 1), ?) WHERE id = ?"
            target.write(lower, (theirs.level_share, ids[theirs.id]))
        counts[outcome] += 1
        if plays or "~" in theirs.id:
            contested.add(base)
    for base in contested:
        _choose_play(target, base)
    take_people(target, source, ids)
    return counts


def _take(
    target: Store, source: Store, theirs: Episode, base: str, plays: list[Episode]
) -> tuple[str, str]:
    # Copies of one play started at the same moment, and one is the start of the other.
    for ours in (play for play in plays if play.started_at == theirs.started_at):
        have, offered = _history(target, ours), _history(source, theirs)
        if is_erased(ours) or is_erased(theirs):
            have, offered = have[:1], offered[:1]  # only the calls are left to compare
            # Their texts came with all the others.
            query = "SELECT options_text, system_text FROM calls WHERE episode = ?"
            drop_unused_texts(target, [t for row in source.rows(query, [theirs.id]) for t in row])
        if not (_starts(have, offered) or _starts(offered, have)):
            continue
        # A copy that has since been put in doubt has no score, and so looks like the earlier one.
        if ours.finished_at and ours.finished_at == theirs.finished_at:
            for doubted in (play for play in (ours, theirs) if play.in_doubt):
                put_in_doubt(target, ours.id, str(doubted.error))
                join_labels(target, ours.id, labels_rows(source, theirs.id))
                return "known", ours.id
        replaced_at = max(ours.replaced_at or "", theirs.replaced_at or "") or None
        if _starts(offered, have):
            update = "UPDATE episodes SET replaced_at = ? WHERE id = ?"
            target.db.conn.execute(update, (replaced_at, ours.id))
            join_labels(target, ours.id, labels_rows(source, theirs.id))
            return "known", ours.id
        Owner(target).require_free(ours.id)
        labels = labels_rows(target, ours.id)
        delete_episode(target, ours.id)
        _copy(target, source, replace(theirs, replaced_at=replaced_at), ours.id)
        join_labels(target, ours.id, labels)
        return "updated", ours.id
    is_set_aside = "~" in theirs.id
    kept_as = spare_id(target, base) if plays or is_set_aside else base
    _copy(target, source, theirs, kept_as)
    rivals = not is_set_aside and len(_standing([*plays, theirs])) > 1
    return "duplicate" if rivals else "added", kept_as


def _standing(plays: Sequence[Episode]) -> list[Episode]:
    """Playing an episode anew with -o supersedes every play of it that began before."""
    latest = max(play.replaced_at or "" for play in plays)
    return [play for play in plays if play.started_at > latest]


def _choose_play(target: Store, base: str) -> None:
    plays = plays_of(target, base)
    plays.sort(key=lambda play: (play.started_at, play.finished_at or "", -play.calls))
    counted = min(_standing(plays), key=_rank, default=None)
    aside = (play for play in plays if play is not counted)
    wanted = [(play, f"{base}~{number}") for number, play in enumerate(aside, 1)]
    wanted += [(counted, base)] if counted else []
    moving = [(play, new_id) for play, new_id in wanted if play.id != new_id]
    for play, _ in moving:
        Owner(target).require_free(play.id)
        rename(target, play.id, f"moving {play.id}", "replaced", play.replaced_at)
    for play, new_id in moving:
        rename(target, f"moving {play.id}", new_id, _status(play, new_id), play.replaced_at)


def _rank(play: Episode) -> tuple[bool, ...]:
    """A finished play counts, and of two the earlier, so that neither order nor score decides."""
    return play.score is None, play.error is not None, play.score is None and not play.calls


def _status(play: Episode, kept_as: str) -> Status:
    if "~" in kept_as:
        return "replaced"
    if play.status == "dropout" or is_erased(play) or (play.dropouts and play.finished_at):
        return "dropout"
    return "done" if play.score is not None else "error" if play.error else "unfinished"


def _history(store: Store, episode: Episode) -> list[list[Any]]:
    queries = (
        "SELECT turn, seat, step, answered_at, latency_s FROM calls",
        "SELECT turn, seat, kind, text, data FROM events",
    )
    rows = [
        store.rows(f"{query} WHERE episode = ? ORDER BY seq", (episode.id,)) for query in queries
    ]
    return [*rows, [] if episode.score is None else [episode.score], *course_of(store, episode)]


def _starts(shorter: list[list[Any]], longer: list[list[Any]]) -> bool:
    return all(whole[: len(part)] == part for part, whole in zip(shorter, longer, strict=True))


def _copy(target: Store, source: Store, episode: Episode, kept_as: str) -> None:
    add_episode(target, replace(episode, id=kept_as, status=_status(episode, kept_as)))
    for table in EPISODE_TABLES:
        rows = source.rows(f"SELECT * FROM {table} WHERE episode = ? ORDER BY rowid", (episode.id,))
        if rows:
            insert = f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})"
            target.db.conn.executemany(insert, ((kept_as, *row[1:]) for row in rows))


def _played_twice(store: Store) -> set[Any]:
    query = """SELECT run, dataset, lineup, resolved(family, condition), game, repeat FROM episodes
        WHERE calls AND status != 'replaced' AND parent IS NULL AND participants IS NULL
            AND json_extract(condition, '$.temperature') IS NULL
        GROUP BY 1, 2, 3, 4, 5, 6 HAVING count(*) > 1"""
    return set(store.rows(query))


def _clashes(store: Store, runs: set[str]) -> dict[tuple[str, frozenset[Answerer]], Clash]:
    found: dict[tuple[str, frozenset[Answerer]], Clash] = {}
    for run in sorted(runs):
        judges = judges_of_runs(store, [run])
        clashes = clashes_among(answerers_of_run(store, run))
        # Another set of labels may well have another model behind the same name.
        every = clashes_among(judge for _, judge in judges)
        clashes |= {pair: clash for pair, clash in every.items() if not clash.changed}
        for version in dict(judges):
            clashes |= clashes_among(judge for own, judge in judges if own == version)
        found |= {(run, pair): clash for pair, clash in clashes.items()}
    return found


def _require_comparable(target: Store, runs: set[str]) -> None:
    """One machine would have refused to average these, so a merge does too."""
    facts = RunFacts(target)
    owned = {row[0] for row in target.rows("SELECT id FROM episodes WHERE owner IS NOT NULL")}
    for run in sorted(runs):
        for episode in episodes_of_run(target, run):
            if not (episode.calls or episode.status == "done" or episode.id in owned):
                continue
            if change := facts.difference(episode):
                raise InputError(
                    f"These databases cannot be merged: within the run {run!r}, {change}. Nothing "
                    "was changed. Play that shard again with the same files."
                )
            facts.take(episode)
