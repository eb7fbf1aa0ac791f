"""What the screens have in common."""

import sqlite3
import sys
import threading
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen, Screen
from textual.widgets import Static

from delibtui.engine.escaping import for_terminal, one_line
from delibtui.engine.panels import Lines, Span
from delibtui.episodes.open_games import games_in_play, spoils
from delibtui.errors import InputError
from delibtui.store.database import Store
from delibtui.store.episodes import Episode

if TYPE_CHECKING:
    from delibtui.people.live import KeyboardGame
    from delibtui.sweep.runner import Runner

POLL_S = 0.4
ResultT = TypeVar("ResultT")


def label(text: str, style: str = "") -> Text:
    """Widgets read a bare string as markup, so outside text always goes through here."""
    return Text(one_line(text), style, no_wrap=True, overflow="ellipsis")


def remark(text: str, tone: str = "muted") -> Lines:
    return Lines("", [Span(text, tone)])


class Notice(Static):
    """A few lines that take no room while there is nothing to say."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(markup=False, id=id)
        self.display = False

    def tell(self, message: str) -> None:
        if message or self.display:
            self.display = bool(message)
            self.update(for_terminal(message))


class Shell(App[None]):
    """What a screen may ask of the app. Only the subclass knows the screens themselves."""

    def __init__(self, db: Path | None, config: Path | None, reveal: bool) -> None:
        super().__init__()
        self.reveal = reveal  # the secrets of games that people are still playing
        self.db_path, self.config_path = db, config
        self._store = Store(db, create=False)
        self._background: list[tuple[threading.Thread, threading.Event]] = []
        self.farewell = ""  # printed once the terminal is given back

    @abstractmethod
    def replay(self, episode: Episode, turn: int | None = None) -> None: ...

    @abstractmethod
    def watch_people(self, run: str) -> None: ...

    @abstractmethod
    def sit(self, live: "KeyboardGame") -> None: ...

    @abstractmethod
    def go_back(self) -> None: ...

    @abstractmethod
    def stand_up(self) -> None: ...

    @property
    def store(self) -> Store:
        """For reading. The database may be made by another process while we watch."""
        if self._store.is_placeholder and self._store.path.exists():
            self._store = Store(self.db_path, create=False)
        return self._store

    def require_no_spoiler(self, episode: Episode) -> None:
        if not self.reveal and spoils(episode, in_play := games_in_play(self.store)):
            raise InputError(
                f"A person is still playing this game, as episode {in_play[episode.game_hash].id}."
                " Finish that first, or see its secrets with: delib view --reveal"
            )

    def tell(self, message: str, severity: Any = "information") -> None:
        """Safe from any thread."""
        self.notify(
            for_terminal(message),
            severity=severity,
            timeout=max(3, len(message) / 15),
            markup=False,
        )

    @contextmanager
    def telling_errors(self, severity: Any = "error") -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.tell(str(error), severity)

    def in_background(self, work: Callable[[], None], stop: threading.Event) -> threading.Thread:
        """Not a Textual worker, which would be dropped at exit along with its paid call."""

        def guarded() -> None:
            try:
                work()
            except (InputError, OSError, sqlite3.Error) as error:
                self.tell(str(error), "error")

        thread = threading.Thread(target=guarded, daemon=True)
        self._background.append((thread, stop))
        thread.start()
        return thread

    def sweep(self, runner: "Runner", summary: Callable[[], str]) -> None:
        def work() -> None:
            with runner:
                if halted_by := runner.run():
                    self.tell(str(halted_by), "error")
                elif not runner.stop.is_set():
                    self.tell(summary())

        self.in_background(work, runner.stop)

    def on_unmount(self) -> None:
        for _, stop in self._background:
            stop.set()

    def settle(self) -> None:
        """Wait until the calls in flight are saved."""
        for thread, stop in self._background:
            stop.set()
            thread.join(0.5)
            if thread.is_alive():
                print("Saving a call in flight. Ctrl-C exits without it.", file=sys.stderr)
                thread.join()


class ShellScreen(Screen[ResultT]):
    @property
    def delib(self) -> Shell:
        return cast(Shell, self.app)


class Page(ShellScreen[None]):
    GUIDE: ClassVar[str] = ""  # shown by `?`, under the keys

    def commands(self) -> list[Binding]:
        """The keys that apply now, for the help and the command palette."""
        bindings = (binding for binding in self.BINDINGS if isinstance(binding, Binding))
        return [b for b in bindings if self.check_action(b.action.partition("(")[0], ())]

    def action_back(self) -> None:
        self.delib.go_back()


class Dialog(ModalScreen[ResultT | None], ShellScreen[ResultT | None]):
    BINDINGS: ClassVar = [Binding("escape", "dismiss(None)", "Close")]


class Confirm(Dialog[bool]):
    BINDINGS: ClassVar = [
        Binding("enter,y", "dismiss(True)", "Yes"),
        Binding("n", "dismiss(False)", "No"),
    ]

    def __init__(self, question: str) -> None:
        super().__init__()
        self._question = question

    def compose(self) -> ComposeResult:
        text = f"{for_terminal(self._question)}\n\nEnter or y for yes; Esc or n for no."
        yield Static(text, markup=False, classes="dialog small")
