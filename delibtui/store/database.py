"""Opening runs.db, and sharing one connection to it between threads."""

import hashlib
import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from sqlite_utils import Database

from delibtui.errors import InputError, user_path
from delibtui.store import journal
from delibtui.store.conditions import resolved_condition
from delibtui.store.migrations import migrations

BUSY_TIMEOUT_S = 60
UPGRADE_TRIES = 20
OLDEST_SQLITE = (3, 30)  # for FILTER on aggregates

to_json = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), allow_nan=False, check_circular=False
).encode


def now(precision: str = "microseconds") -> str:
    return datetime.now(UTC).isoformat(timespec=precision)


def text_id(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def database_path(path: Path | None = None) -> Path:
    return user_path(path or os.environ.get("DELIB_DB") or "runs.db")


def require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        found, needed = (
            ".".join(map(str, v)) for v in (sqlite3.sqlite_version_info, OLDEST_SQLITE)
        )
        raise InputError(
            f"delib needs SQLite {needed} or later, and this Python has {found}. Use a Python "
            "that brings its own, such as one from uv or conda-forge."
        )


class Store:
    def __init__(self, path: Path | None = None, *, create: bool = True) -> None:
        """Without `create`, a missing file reads as an empty database and is not made."""
        require_recent_sqlite()
        self.path = database_path(path)
        self._lock = threading.RLock()
        self._known_texts: dict[str, str] = {}
        self._checkpoints: journal.Checkpoints | None = None
        try:
            if create:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            self.is_placeholder = not create and not self.path.exists()
            read_only = not create and not self.is_placeholder and not self._is_writable()
            self.db = Database(self._connect(read_only), execute_plugins=False)
            self._migrate(read_only)
            self.db.conn.create_function("resolved", 2, resolved_condition, deterministic=True)
        except (sqlite3.Error, OSError) as error:
            raise InputError(
                f"Cannot open {self.path} as a delib database: {error}. Name another with --db."
            ) from None

    @classmethod
    def in_memory(cls) -> Self:
        return cls(Path(os.devnull, "runs.db"), create=False)  # no file can be there

    def _is_writable(self) -> bool:
        return all(os.access(p, os.W_OK) for p in (self.path, self.path.resolve().parent))

    def _connect(self, read_only: bool) -> sqlite3.Connection:
        target = ":memory:" if self.is_placeholder else self.path.resolve().as_uri()
        has_file = not self.is_placeholder and self.path.exists()
        is_logged = has_file and journal.is_set_to_log(self.path)
        if is_logged and not read_only and not journal.is_on_local_disk(self.path):
            self._leave_log()
        if is_logged and read_only:
            # Even a reader makes a write-ahead log beside the file, unless told that none is due.
            has_log = Path(f"{self.path.resolve()}-wal").exists()
            target += "?mode=ro" if has_log else "?immutable=1"
        return sqlite3.connect(target, timeout=BUSY_TIMEOUT_S, check_same_thread=False, uri=True)

    def _leave_log(self) -> None:
        try:
            journal.leave_log(self.path)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            # Another delib that is starting may have got there first.
            if journal.is_set_to_log(self.path):
                raise InputError(
                    f"{self.path} is on a network file system, and another process has it open in "
                    "a way that two machines cannot share. Try again when that one has ended."
                ) from None

    def _migrate(self, read_only: bool) -> None:
        tables = set(self.db.table_names())  # first, should another process be making them now
        applied = {migration.name for migration in migrations.applied(self.db)}
        if not applied and tables - {migrations.migrations_table}:
            raise sqlite3.DatabaseError("it holds another program's tables")
        known = {migration.name for migration in migrations.pending(Database(memory=True))}
        if applied - known:
            raise InputError(f"{self.path} was written by a newer delib. Upgrade to open it.")
        if applied != known:
            if read_only:
                self._go_on_with_a_copy()
            # A file system's own host sees it as local, so a file is never moved back to a log.
            is_new = not tables and not self.is_placeholder
            self._upgrade(with_log=is_new and journal.is_on_local_disk(self.path))
        if not read_only and journal.has_log(self.db.conn):
            self._checkpoints = journal.Checkpoints(self.path)
            if applied != known:
                self._checkpoints.soon()
        self.db.execute(f"PRAGMA query_only = {read_only}")
        # In WAL mode a commit then survives a killed process without waiting for the disk.
        self.db.execute("PRAGMA synchronous = NORMAL")
        # Every writer waits for these, so they only keep the log from growing without end.
        self.db.execute("PRAGMA wal_autocheckpoint = 4000")

    # Two processes that start together can both be switching to WAL, and SQLite then turns one
    # away at once instead of making it wait.
    def _upgrade(self, *, with_log: bool) -> None:
        for tries_left in reversed(range(UPGRADE_TRIES)):
            try:
                self.db.execute("PRAGMA auto_vacuum = INCREMENTAL")
                if with_log:
                    self.db.enable_wal()
                with self.transaction():
                    migrations.apply(self.db)
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not tries_left:
                    raise
                time.sleep(0.05)

    def _go_on_with_a_copy(self) -> None:
        copy = sqlite3.connect("", check_same_thread=False)  # a temporary file
        self.db.conn.backup(copy)
        self.db.close()
        self.db = Database(copy, execute_plugins=False)
        copy.create_function("resolved", 2, resolved_condition, deterministic=True)

    def hold_still(self) -> None:
        """Read it as it is now from here on, without holding up a sweep that is writing to it."""
        if journal.has_log(self.db.conn):
            self.db.begin()
        else:
            self._go_on_with_a_copy()

    def shrink(self) -> None:
        """Give back the pages that call bodies held before they were archived."""
        with self._lock:
            self.db.executescript("PRAGMA incremental_vacuum")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        connection = self.db.conn
        with self._lock:
            if connection.in_transaction:
                yield connection
                return
            connection.execute("BEGIN IMMEDIATE")
            try:
                yield connection
                connection.commit()
                if self._checkpoints:
                    self._checkpoints.soon()
            except BaseException:
                connection.rollback()
                raise

    def rows(self, sql: str, parameters: Sequence[Any] | dict[str, Any] = ()) -> list[Any]:
        with self._lock:
            return self.db.execute(sql, parameters).fetchall()

    def write(self, sql: str, parameters: Sequence[Any] | dict[str, Any]) -> None:
        with self.transaction() as db:
            db.execute(sql, parameters)

    def put_text(self, text: str) -> str:
        with self._lock:
            if (known := self._known_texts.get(text)) is None:
                known = text_id(text)
                if len(self._known_texts) >= 2048:
                    self._known_texts.clear()
                self._known_texts[text] = known
            # Every time, since `delib withdraw` may have erased it from another process.
            self.db.execute("INSERT OR IGNORE INTO texts VALUES (?, ?)", (known, text))
            return known

    def get_text(self, identifier: str) -> str:
        return str(self.rows("SELECT text FROM texts WHERE id = ?", (identifier,))[0][0])

    def close(self) -> None:
        with self._lock:
            if self._checkpoints:
                self._checkpoints.close()
            self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()
