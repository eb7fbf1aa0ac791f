import gc
import io
import json
import os
import sqlite3
import sys
import warnings
from dataclasses import dataclass
from functools import cache

import pytest
import typer.main
from sqlite_utils import Database

from delibtui.cli.app import main
from delibtui.datasets import library
from delibtui.store.migrations import migrations
from tests.fake_model import answer
from tests.paths import SHARED_DATA
from tests.server import ChatServer

os.environ["TEXTUAL_ANIMATIONS"] = "none"
# At the default of 700 allocations, collecting takes a quarter of a screen test's time.
gc.set_threshold(50_000, 20, 100)

KEY = "sk-test-0123456789abcdefghij"


def pytest_configure(config):
    """Where bytecode is not kept beside the source, keep it in pytest's cache.

    Or else every worker and every subprocess compiles all that it imports, each time.
    """
    if sys.dont_write_bytecode and hasattr(config, "cache"):
        sys.pycache_prefix = sys.pycache_prefix or str(config.cache.mkdir("bytecode"))
        sys.dont_write_bytecode = False
        os.environ["PYTHONPYCACHEPREFIX"] = sys.pycache_prefix
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture(autouse=True, scope="session")
def start_up_done_once():
    """Building the parser and validating a bundled dataset take longer than a short game."""
    read, folder = library.read_dataset, library.bundled_folder()
    once = cache(read)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(typer.main, "get_command", cache(typer.main.get_command))
        patch.setattr(
            library, "read_dataset", lambda path: (once if path.parent == folder else read)(path)
        )
        yield


@cache
def newest_schema():
    """The statements that give an empty database what every migration in turn would."""
    db = Database(sqlite3.connect(":memory:"))
    type(migrations).apply(migrations, db)
    made = [sql for (sql,) in db.execute("SELECT sql FROM sqlite_master WHERE sql NOT NULL")]
    return made + [sql for sql in db.conn.iterdump() if sql.startswith("INSERT")]


@pytest.fixture(autouse=True)
def migrated_once(request, monkeypatch):
    """Migrating takes longer than a short game. Old files and tests/store still go through it."""
    apply = migrations.apply

    def quickly(db, **options):
        if options or set(db.table_names()) - {migrations.migrations_table}:
            apply(db, **options)
            return
        db.execute(f"DROP TABLE IF EXISTS {migrations.migrations_table}")
        for statement in newest_schema():
            db.execute(statement)

    if request.path.parent.name != "store":
        monkeypatch.setattr(migrations, "apply", quickly)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """No test sees the developer's own keys, config or database."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", f"{tmp_path}-state")
    for name in list(os.environ):
        if name.startswith("DELIB_") or name.endswith(
            ("API_KEY", "BASE_URL", "NO_COLOR", "COLUMNS")
        ):
            monkeypatch.delenv(name)


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def lines(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def delib(monkeypatch, capsys):
    """Runs the command line. The first argument is split on spaces, and the rest are not."""

    def run(command, *arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["delib", *command.split(), *map(str, arguments)])
        typed = stdin if isinstance(stdin, bytes) else stdin.encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed), "utf-8"))
        # Python gives a warning once a process, and each real command has a process of its own.
        with warnings.catch_warnings(), pytest.raises(SystemExit) as ended:
            main()
        return Result(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def server(monkeypatch):
    """The default endpoint. It gives well-formed, repeatable replies until `respond` is set."""
    monkeypatch.setattr("delibtui.models.client.FIRST_BACKOFF_S", 0.001)
    with ChatServer(answer) as chat:
        monkeypatch.setenv("API_BASE_URL", chat.url)
        monkeypatch.setenv("API_KEY", KEY)
        chat.key = KEY
        yield chat


@pytest.fixture
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("../shared/data is absent")
    return SHARED_DATA
