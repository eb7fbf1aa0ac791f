"""Ticking the facts to tell: a line in a form, and the list that it opens."""

from typing import ClassVar

from rich.table import Table
from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.events import Key
from textual.message import Message
from textual.widgets import Input, OptionList, Static

from delibtui.engine.claims import Fact
from delibtui.engine.escaping import one_line
from delibtui.engine.schema import IllegalMove, Number
from delibtui.players.ticks import Ticks
from delibtui.players.typed import format_hint
from delibtui.tui.base import Dialog, Shell
from delibtui.tui.keys_line import KeysLine

NOTHING_UNTOLD = "There is nothing left to tell whoever would hear this."


def tick_all_or_none(ticks: Ticks, app: Shell) -> None:
    """A second press takes them back."""
    before = list(ticks.ticked)
    left_out = ticks.tick_all()
    if ticks.ticked == before and ticks.facts:
        ticks.ticked.clear()
    elif left_out:
        app.tell(f"{left_out} more did not fit in this message.")
    elif not ticks.facts:
        app.tell(NOTHING_UNTOLD)


class ClaimsLine(Static):
    """What is ticked, as listeners will be shown it. Tab passes it by, on the way to the words."""

    class Opened(Message):
        def __init__(self, line: "ClaimsLine") -> None:
            super().__init__()
            self.line = line

    def __init__(self, ticks: Ticks, classes: str = "") -> None:
        super().__init__(classes=classes)
        self.ticks = ticks

    def on_mount(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        self.update(Text(one_line(self.ticks.line)) or Text("None ticked", "dim"))

    def on_click(self) -> None:
        self.post_message(self.Opened(self))


class FactsDialog(Dialog[None]):
    AUTO_FOCUS = "OptionList"
    BINDINGS: ClassVar = [
        Binding("space", "tick", "Tick"),
        Binding("ctrl+d", "all", "All or none", priority=True),
        Binding("enter", "edit", "Change", priority=True),
        Binding("delete", "truth", "True value"),
        Binding("left", "step(-1)", show=False),
        Binding("right", "step(1)", show=False),
        Binding("escape,ctrl+f", "close", "Done"),
    ]

    def __init__(self, ticks: Ticks, notice: str) -> None:
        super().__init__()
        self.ticks, self._facts, self._notice = ticks, list(ticks.kind.facts), notice
        self.rows = OptionList(*map(self._row, self._facts), compact=True)
        self.box = Input(compact=True)
        self.box.visible = False
        self._typing_in: str | None = None

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog full") as dialog:
            dialog.border_title = "Facts to tell"
            yield Static(Text(one_line(self._notice), "bold"))
            yield self.rows
            yield Static(id="about")
            yield self.box
        yield KeysLine(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.rows.highlighted = 0
        self._describe()

    @property
    def _place(self) -> int:
        return self.rows.highlighted or 0

    @property
    def _fact(self) -> Fact:
        return self._facts[self._place]

    def _row(self, fact: Fact) -> Table:
        is_ticked = fact.key in self.ticks.ticked
        try:
            value = self.ticks.value_of(fact)
            words = Text(one_line(fact.line(value)))
            if fact.is_true(value) is False:
                words.append("  (a bluff)", "bold")
        except IllegalMove as error:
            typed = self.ticks.as_typed(fact)
            words = Text(one_line(f"{fact.key} = {typed or '…'}" + f"  ✗ {error}" * is_ticked))
        if said := self.ticks.history.get(fact.key):
            words.append(f"  ({one_line(said)})", "dim")
        row = Table.grid(padding=(0, 1))
        row.add_column(width=3)
        row.add_column(overflow="fold")
        row.add_row(Text("[x]", "bold") if is_ticked else Text("[ ]"), words)
        return row

    @on(OptionList.OptionHighlighted)
    def _describe(self) -> None:
        fact = self._fact
        parts = [fact.key, fact.meaning]
        if fact.key in self.ticks.typed and fact.truth is not None:
            parts = [f"In truth: {fact.line(fact.truth)}"]
        if self.box.visible:
            parts.append(format_hint(fact.type).strip() or fact.type.sketch().strip('"<>'))
        self.query_one("#about", Static).update(Text(one_line(" · ".join(filter(None, parts)))))
        self.query_one(Vertical).border_subtitle = self.ticks.summary

    def _changed(self, *, every_row: bool = False) -> None:
        for index in range(len(self._facts)) if every_row else [self._place]:
            self.rows.replace_option_prompt_at_index(index, self._row(self._facts[index]))
        self._describe()

    @on(OptionList.OptionSelected)
    def action_tick(self) -> None:
        self.ticks.toggle(self._fact.key)
        self._changed()

    def action_all(self) -> None:
        tick_all_or_none(self.ticks, self.delib)
        self._changed(every_row=True)

    def action_truth(self) -> None:
        self.ticks.typed.pop(self._fact.key, None)
        self._changed()

    def action_step(self, by: int) -> None:
        self.ticks.step(self._fact, by)
        self._changed()

    def action_edit(self) -> None:
        if self.box.visible:
            self.ticks.set(self._fact, self.box.value.strip())
        self._show_box(not self.box.visible)

    def _show_box(self, is_shown: bool) -> None:
        self.box.value, self.box.visible = one_line(self.ticks.as_typed(self._fact)), is_shown
        self.rows.disabled = is_shown  # or a click would give what is typed to another row
        self.set_focus(self.box if is_shown else self.rows)
        self._changed()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "all" or not self.box.visible

    def action_close(self) -> None:
        if self.box.visible:
            self._show_box(False)
        else:
            self.dismiss(None)

    def _go_to(self, letter: str) -> None:
        """The next fact whose name starts with it."""
        rows = [n for n, fact in enumerate(self._facts) if fact.key.casefold().startswith(letter)]
        if rows:
            self.rows.highlighted = next((n for n in rows if n > self._place), rows[0])

    def on_key(self, event: Key) -> None:
        """As in a spreadsheet, the first digit replaces the figure."""
        fact, was_typing = self._fact, self._typing_in == self._fact.key
        self._typing_in = None
        if not self.box.visible and event.character and event.character.isalpha():
            self._go_to(event.character.casefold())
        if self.box.visible or not isinstance(fact.type, Number):
            return
        if event.key == "backspace":
            self.ticks.set(fact, self.ticks.as_typed(fact)[:-1])
        elif event.character and event.character in "0123456789.-":
            self.ticks.set(fact, self.ticks.as_typed(fact) * was_typing + event.character)
        else:
            return
        self._typing_in = fact.key
        event.stop()
        self._changed()
