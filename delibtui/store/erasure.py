"""Erasing a withdrawn participant, from the rows and then from the file's bytes.

Anyone at the table may have quoted or paraphrased them, so their episodes lose all that was said
and done. What stays is the episode's row, and the tokens and cost of each call.
"""

import shlex
import zlib
from collections.abc import Iterator, Sequence

from delibtui.store.database import BUSY_TIMEOUT_S, Store, now, to_json
from delibtui.store.episodes import Episode, select_episodes, set_status
from delibtui.store.participants import Participant, update_participant

ERASED = "erased, since a participant withdrew"  # the error of such an episode
TABLES_OF_WORDS = (
    *("events", "early_moves", "seat_states"),
    *("call_bodies", "call_archives", "annotations"),
)
NO_REQUEST = to_json({"messages": []}).encode()
CHECKPOINT_TRIES, CHECKPOINT_WAIT_MS = 10, 1000
_AMONG = "IN (SELECT value FROM json_each(?))"


def is_erased(episode: Episode) -> bool:
    return episode.error == ERASED


def episodes_with(store: Store, person: Participant) -> list[Episode]:
    """Those that they sat in, set aside or not, and the forks that keep a move of theirs."""
    where = "run = ? AND EXISTS (SELECT 1 FROM json_each(participants) WHERE value = ?)"
    return [
        found
        for episode in select_episodes(store, where, [person.run, person.name])
        for seat, name in (episode.participants or {}).items()
        if name == person.name
        for found in (episode, *_forks_keeping(store, episode, seat))
    ]


def _forks_keeping(store: Store, parent: Episode, seat: str) -> Iterator[Episode]:
    kept = "SELECT 1 FROM events WHERE episode = ? AND seat = ? AND origin = 'player' AND turn < ?"
    for fork in select_episodes(store, "parent = ?", [parent.id]):
        if is_erased(fork) or store.rows(kept, (fork.id, seat, fork.first_own_turn)):
            yield fork
            yield from _forks_keeping(store, fork, seat)


def shut_out(store: Store, person: Participant) -> None:
    """A running server sees this, and ends their table."""
    at = person.withdrawn_at or now()
    leaving = {"page": "exit", "ending": "dropped", "ended_at": at}
    update_participant(
        store,
        person,
        **({} if person.page == "exit" else leaving),
        withdrawn_at=at,
        cookie_hash=None,
        link_hash=None,
    )


def erase(store: Store, person: Participant) -> list[Episode]:
    """Gives the episodes as they were. Nobody may be playing them, and `scrub` must follow."""
    with store.transaction() as db:
        shut_out(store, person)
        update_participant(store, person, answers={})
        db.execute("DELETE FROM outside_ids WHERE participant = ?", (person.name,))
        for episode in (episodes := episodes_with(store, person)):
            for seat in (s for s, n in (episode.participants or {}).items() if n == person.name):
                _vacate(store, episode, seat)
            _erase_calls(store, episode.id)
            _erase_episode(store, episode)
        _erase_commands(store, episodes)
    return episodes


def _vacate(store: Store, episode: Episode, seat: str) -> None:
    store.write("DELETE FROM move_times WHERE episode = ? AND seat = ?", (episode.id, seat))
    if episode.status == "unfinished":  # and no server is there to end it
        last = "SELECT coalesce(max(turn), 0) FROM events WHERE episode = ?"
        left = {"turn": store.rows(last, [episode.id])[0][0], "stand_in": None}
        dropouts = to_json({**(episode.dropouts or {}), seat: left})
        store.write("UPDATE episodes SET dropouts = ? WHERE id = ?", (dropouts, episode.id))


def _erase_episode(store: Store, episode: Episode) -> None:
    db = store.db.conn
    for table in TABLES_OF_WORDS:
        db.execute(f"DELETE FROM {table} WHERE episode = ?", (episode.id,))
    if episode.status == "unfinished":
        set_status(store, episode.id, "dropout")  # which totals its bill
    fork = episode.fork
    if fork and fork["say"]:
        fork = {**fork, "say": {"seat": fork["say"]["seat"], "text": ""}}
    # With no `answered_by`, no doubt of a model can later take the place of its error.
    update = """UPDATE episodes SET error = ?, fork = ?, score = NULL, metrics = '{}',
        answered_by = '{}', draft = NULL, owner = NULL,
        status = CASE status WHEN 'replaced' THEN status ELSE 'dropout' END WHERE id = ?"""
    db.execute(update, (ERASED, fork and to_json(fork), episode.id))


def _erase_calls(store: Store, episode_id: str) -> None:
    """A server's error can quote the request, and a reply's schema can list what was typed."""
    db, error = store.db.conn, "error = CASE WHEN error IS NOT NULL THEN :erased END"
    given = {"episode": episode_id, "erased": ERASED}
    query = "SELECT DISTINCT options_text, system_text FROM calls WHERE episode = :episode"
    if texts := [text for row in store.rows(query, given) for text in row if text]:
        db.execute(
            f"UPDATE calls SET {error}, options_text = :none, system_text = NULL"
            " WHERE episode = :episode",
            given | {"none": store.put_text("{}")},
        )
        drop_unused_texts(store, texts)
    db.execute(
        f"UPDATE judge_calls SET {error}, raw_reply = '', request = :none, request_size = :size"
        " WHERE episode = :episode",
        given | {"none": zlib.compress(NO_REQUEST), "size": len(NO_REQUEST)},
    )


def drop_unused_texts(store: Store, ids: Sequence[str]) -> None:
    """Of these parts of requests, those that no call has any more."""
    delete = f"""DELETE FROM texts WHERE id {_AMONG} AND text != '{{}}' AND id NOT IN (
        SELECT options_text FROM calls
        UNION SELECT system_text FROM calls WHERE system_text IS NOT NULL)"""
    store.write(delete, [to_json(list(ids))])


def _erase_commands(store: Store, episodes: Sequence[Episode]) -> None:
    """The message of `delib fork --say` is often theirs, with a few words changed."""

    def rewords_them(command: str) -> bool:
        words = [word.strip().lower() for word in shlex.split(command)]
        return any(word.startswith(("--say", "--claims")) for word in words) and any(
            word and episode.id.startswith(word) for word in words for episode in episodes
        )

    for run in {episode.run for episode in episodes if episode.fork}:
        query = "SELECT value FROM runs, json_each(commands) WHERE name = ?"
        kept = [command for (command,) in store.rows(query, [run]) if not rewords_them(command)]
        store.write("UPDATE runs SET commands = ? WHERE name = ?", (to_json(kept), run))


def scrub(store: Store) -> bool:
    """Write the file anew and empty its log. False if a reader holds on to the old pages."""
    db = store.db.conn
    # VACUUM renumbers the rows of a table with no index, and a server knows these by number.
    db.execute("CREATE INDEX IF NOT EXISTS while_scrubbing ON calls_in_flight (sender)")
    db.execute("VACUUM")
    db.execute("DROP INDEX IF EXISTS while_scrubbing")
    db.execute(f"PRAGMA busy_timeout = {CHECKPOINT_WAIT_MS}")  # writers wait while it does
    try:
        tries = (store.rows("PRAGMA wal_checkpoint(TRUNCATE)") for _ in range(CHECKPOINT_TRIES))
        return any(not is_busy for ((is_busy, _, _),) in tries)
    finally:
        db.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_S * 1000}")
