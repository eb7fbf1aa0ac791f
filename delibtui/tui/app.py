"""The app: which screen opens when, and how it starts and ends."""

import gc
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import SystemCommand
from textual.binding import Binding
from textual.screen import Screen

from delibtui.errors import InputError, suggest
from delibtui.store.episodes import Episode, find_episode, list_runs
from delibtui.store.participants import served_run
from delibtui.tui.base import Page, Shell
from delibtui.tui.help import HelpDialog
from delibtui.tui.runs import RunsScreen

if TYPE_CHECKING:
    from delibtui.people.live import KeyboardGame


class DelibApp(Shell):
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
        live: "KeyboardGame | None" = None,
        first: Page | None = None,
        reveal: bool = False,
    ) -> None:
        """It opens on a run or an episode as `target`, a game as `live`, or the screen `first`."""
        super().__init__(db, config, reveal)
        self._first_live, self._first = live, first
        self._run, self._episode = self._resolve(target)
        if self._episode:
            self.require_no_spoiler(self._episode)

    def _resolve(self, target: str | None) -> tuple[str | None, Episode | None]:
        runs = [run.name for run in list_runs(self._store)]
        if target is None or target in runs:
            return target, None
        try:
            return None, find_episode(self._store, target)
        except InputError as error:
            raise InputError(f"{error} Nor is it a run. {suggest(target, runs)}") from None

    def on_mount(self) -> None:
        if self._first_live:
            self.sit(self._first_live)
        elif self._first:
            self.push_screen(self._first)
        elif self._episode:
            self.replay(self._episode)
        elif self._run and served_run(self.store, self._run):
            self.watch_people(self._run)
        else:
            self.push_screen(RunsScreen(self._run))

    def replay(self, episode: Episode, turn: int | None = None) -> None:
        from delibtui.tui.replay import ReplayScreen

        with self.telling_errors():
            self.push_screen(ReplayScreen(self.store, episode, turn, self.reveal))

    def watch_people(self, run: str) -> None:
        from delibtui.tui.people import PeopleScreen

        self.push_screen(PeopleScreen(run))

    def sit(self, live: "KeyboardGame") -> None:
        from delibtui.tui.play import PlayScreen

        self.push_screen(PlayScreen(live))

    def go_back(self) -> None:
        """To the screen underneath. With none, to the list of runs, unless a game was all."""
        if len(self.screen_stack) > 2:
            self.pop_screen()
        elif self._first_live:
            self.exit()
        else:
            self.switch_screen(RunsScreen())

    def stand_up(self) -> None:
        """From a game that stays open, past any replay of it that lies underneath."""
        if self._first_live:
            self.exit()
            return
        self.tell(self.farewell)
        while len(self.screen_stack) > 2 and not isinstance(self.screen, RunsScreen):
            self.pop_screen()
        if not isinstance(self.screen, RunsScreen):
            self.switch_screen(RunsScreen())

    async def action_quit(self) -> None:
        """Ctrl-Q overtakes keys that are still rising from the focus, so it follows them first."""
        # A dialog's answer then goes on to the screen that asked.
        path = [*(self.focused or self.screen).ancestors_with_self, *self.screen_stack[::-1]]

        def follow() -> None:
            while path:
                if path.pop(0).call_later(follow):
                    return
            self.exit()

        follow()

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
        if isinstance(self.screen, Page):
            self.push_screen(HelpDialog(self.screen))

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for binding in screen.commands() if isinstance(screen, Page) else ():
            action = partial(screen.run_action, binding.action)
            yield SystemCommand(binding.description, binding.tooltip, action)
        yield from super().get_system_commands(screen)
