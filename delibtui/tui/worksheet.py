"""A person's own estimates, and what the tools make of them."""

import asyncio
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll

from delibtui.engine.panels import Lines, Span
from delibtui.engine.schema import IllegalMove
from delibtui.people.live import KeyboardGame
from delibtui.tui.base import Dialog, remark
from delibtui.tui.form import Editor
from delibtui.tui.keys_line import KeysLine
from delibtui.tui.lines import LinesView

INTRODUCTION = (
    "Type over what you believe; Tab goes to the next list. ^g fills it in from what the others "
    "have claimed, and ^s runs the tools, if this game has them. Nobody else sees any of it."
)


class WorksheetDialog(Dialog[None]):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar = [
        Binding("ctrl+s", "work_out", "Run the tools", priority=True),
        Binding("ctrl+g", "fill", "Fill in from claims", priority=True),
        Binding("escape", "keep", "Keep and close"),
    ]

    def __init__(self, live: KeyboardGame) -> None:
        super().__init__()
        sheet = live.person.aids.worksheet()
        assert sheet is not None
        self.live, self.sheet, self._kept = live, sheet, sheet.current
        self.editor = Editor(sheet.schema, {}, sheet.current)
        self._warned = False
        self.results = LinesView("Tools")

    def compose(self) -> ComposeResult:
        with Horizontal(classes="dialog full") as dialog:
            dialog.border_title = "Your estimates"
            yield VerticalScroll(self.editor, can_focus=False)
            yield self.results
        yield KeysLine(show_command_palette=False)
        self.results.show([remark(INTRODUCTION)])

    def on_mount(self) -> None:
        # Automatic focus would centre the first list, and scroll its heading away.
        for cells in self.query("Cells")[:1]:
            cells.focus(scroll_visible=False)

    async def action_fill(self) -> None:
        self.editor.fill(self.sheet.from_messages)
        await self.action_work_out()

    async def action_work_out(self, only_if_changed: bool = False) -> bool:
        try:
            figures = self.sheet.schema.parse(self.editor.value)
        except IllegalMove as error:
            self.results.show(
                [Lines("", [Span(f"✗ {error}", "bad"), "Mend it, or Esc to discard."])], 0
            )
            self._warned = True
            return False
        self._warned = False
        if figures != self._kept or not only_if_changed:
            self._kept = figures
            belief, *tools = await asyncio.to_thread(self.live.person.work_out, figures)
            self.results.show([Lines(n.kind.capitalize(), [n.text]) for n in (*tools, belief)], 0)
        return True

    async def action_keep(self) -> None:
        warned = self._warned
        if await self.action_work_out(only_if_changed=True) or warned:
            self.dismiss(None)
