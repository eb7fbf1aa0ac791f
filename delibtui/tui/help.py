"""The `?` dialog."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.keys import format_key

from delibtui.engine.panels import Cell, Lines, Span
from delibtui.output.drawing import prose
from delibtui.tui.base import Dialog, Page
from delibtui.tui.keys_line import KeysLine
from delibtui.tui.lines import LinesView

EVERYWHERE = [
    Binding("ctrl+p", "", "Command palette"),
    Binding("f2", "", "Switch between the light and dark themes"),
    Binding("ctrl+q", "", "Quit; whatever is under way is kept"),
]


class HelpDialog(Dialog[None]):
    BINDINGS: ClassVar = [Binding("question_mark,f1,q", "dismiss(None)", show=False)]

    def __init__(self, page: Page) -> None:
        super().__init__()
        self.page = page

    def compose(self) -> ComposeResult:
        meanings = {
            format_key(binding.key.split(",")[0]): binding.tooltip or binding.description
            for binding in (*self.page.commands(), *EVERYWHERE)
        }
        width = max(map(len, meanings)) + 2
        keys: list[Cell | list[Cell]] = [
            [Span(key.ljust(width), "seat0"), meaning] for key, meaning in meanings.items()
        ]
        view = LinesView("Help").add_class("dialog")
        view.show([Lines("Keys", keys), *prose(self.page.GUIDE)])
        yield view
        yield KeysLine(show_command_palette=False)
