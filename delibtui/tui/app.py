"""The app: its screens, its database connection and its work in the background."""

import gc
import sqlite3
import sys
import threading
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.screen import Screen

from delibtui.analysis.escaping import for_terminal
from delibtui.errors import InputError, suggest
from delibtui.store.database import Store
from delibtui.store.episodes import Episode, find_episode, list_runs
from delibtui.tui.base import Page
from delibtui.tui.browser import BrowserScreen

if TYPE_CHECKING:
    from delibtui.sweep.runner import Runner
    from delibtui.sweep.sitting import Sitting


class DelibApp(App[None]):
    TITLE = "delib"
    CSS_PATH = "delib.tcss"
    HORIZONTAL_BREAKPOINTS: list[tuple[int, str]] | None = [(0, "-narrow"), (120, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar = [
        Binding("question_mark", "help", "Help"),
        Binding("f1", "help", "Help", show=False),
        Binding("f2", "toggle_dark", "Theme", show=False),
    ]

    def __init__(
        self,
        db: Path | None = None,
        config: Path | None = None,
        target: str | None = None,
        sitting: "Sitting | None" = None,
    ) -> None:
        """`target` is a run or an episode to open, and `sitting` a game to play."""
        super().__init__()
        self.db_path, self.config_path = db, config
        self._store = Store(db, create=False)
        self._first_sitting = sitting
        self._run, self._episode = self._resolve(target)
        self._background: list[tuple[threading.Thread, threading.Event]] = []
        self.farewell = ""  # printed once the terminal is given back

    def _resolve(self, target: str | None) -> tuple[str | None, Episode | None]:
        runs = [run.name for run in list_runs(self._store)]
        if target is None or target in runs:
            return target, None
        try:
            return None, find_episode(self._store, target)
        except InputError as error:
            raise InputError(f"{error} Nor is it a run. {suggest(target, runs)}") from None

    @property
    def store(self) -> Store:
        """For reading. The database may be made by another process while we watch."""
        if self._store.is_placeholder and self._store.path.exists():
            self._store = Store(self.db_path, create=False)
        return self._store

    def on_mount(self) -> None:
        if self._first_sitting:
            self.sit(self._first_sitting)
        elif self._episode:
            self.replay(self._episode)
        else:
            self.push_screen(BrowserScreen(self._run))

    def replay(self, episode: Episode, turn: int | None = None) -> None:
        from delibtui.tui.replay import ReplayScreen

        try:
            self.push_screen(ReplayScreen(self.store, episode, turn))
        except InputError as error:
            self.tell(str(error), "error")

    def sit(self, sitting: "Sitting") -> None:
        from delibtui.tui.play import PlayScreen

        self.push_screen(PlayScreen(sitting))

    def go_back(self) -> None:
        """To the screen underneath, or to the browser if the app was opened on this one."""
        if len(self.screen_stack) > 2:
            self.pop_screen()
        else:
            self.switch_screen(BrowserScreen())

    def tell(self, message: str, severity: Any = "information") -> None:
        """Safe from any thread."""
        self.notify(
            for_terminal(message),
            severity=severity,
            timeout=max(3, len(message) / 15),
            markup=False,
        )

    def in_background(self, work: Callable[[], None], stop: threading.Event) -> None:
        """Not a Textual worker, which would be dropped at exit along with its paid call."""

        def guarded() -> None:
            try:
                work()
            except (InputError, OSError, sqlite3.Error) as error:
                self.tell(str(error), "error")

        thread = threading.Thread(target=guarded, daemon=True)
        self._background.append((thread, stop))
        thread.start()

    def sweep(self, runner: "Runner", summary: Callable[[], str]) -> None:
        def work() -> None:
            with runner:
                if halted_by := runner.run():
                    self.tell(str(halted_by), "error")
                elif not runner.stage.stop.is_set():
                    self.tell(summary())

        self.in_background(work, runner.stage.stop)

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

    def run_and_settle(self) -> None:
        # The collector's default pace rescans every imported module, which stalls a key press.
        gc.freeze()
        gc.set_threshold(50_000)
        self.run()
        self.settle()
        if self.farewell:
            print(self.farewell, file=sys.stderr)
        if self.return_code:
            sys.exit(self.return_code)

    def _fatal_error(self) -> None:
        """Textual's own report prints local variables, which can hold keys and seats' secrets."""
        from rich.traceback import Traceback

        self._exit_renderables.append(Traceback(show_locals=False))
        self._close_messages_no_wait()

    def action_help(self) -> None:
        from delibtui.tui.help import HelpDialog

        if isinstance(self.screen, Page):
            self.push_screen(HelpDialog(self.screen))

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for binding in screen.commands() if isinstance(screen, Page) else ():
            action = partial(screen.run_action, binding.action)
            yield SystemCommand(binding.description, binding.tooltip, action)
        yield from super().get_system_commands(screen)
