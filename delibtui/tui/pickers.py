"""Lists that are edited in place. Each is one widget, however many rows it has."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from rich.cells import cell_len
from rich.text import Text
from textual.binding import Binding
from textual.events import Key
from textual.message import Message
from textual.widgets import OptionList, Select

from delibtui.engine.escaping import one_line
from delibtui.engine.prompts import number
from delibtui.engine.schema import Choice, Table
from delibtui.tui.base import label

Hints = Mapping[str, str]
NUMBER_WIDTH = 7
MAX_CHOICE_WIDTH = 24


def hinted(option: str, hints: Hints) -> Text:
    text = label(option)
    return text.append(f"  {one_line(hints[option])}", "dim") if option in hints else text


class Chooser(Select[str]):
    """One option of a list that drops down. Left and Right choose without opening it."""

    BINDINGS: ClassVar = [
        Binding("left", "step(-1)", show=False),
        Binding("right", "step(1)", show=False),
    ]

    def action_step(self, by: int) -> None:
        if not self.expanded:
            options = [value for _, value in self._options if isinstance(value, str)]
            self.value = neighbour(options, self.selection, by)


def neighbour(options: Sequence[str], current: str | None, by: int) -> str:
    position = options.index(current) if current in options else -max(by, 0)
    return options[(position + by) % len(options)]


class Picker(OptionList):
    """Ticks options, in the order chosen. A tick is a character, so it shows without colour."""

    BINDINGS: ClassVar = [("space", "select")]

    class Changed(Message):
        """A row was edited."""

    def __init__(self, choice: Choice, hints: Hints, ticked: Sequence[str] = ()) -> None:
        self.ticked = list(ticked)
        self._names, self._hints = choice.options, hints
        super().__init__(*map(self._line, self._names), compact=True)

    def _mark(self, name: str) -> Text:
        return Text("[x] ", "bold") if name in self.ticked else Text("[ ] ")

    def _line(self, name: str) -> Text:
        return self._mark(name).append_text(hinted(name, self._hints))

    @property
    def full_width(self) -> int:
        return max((self._line(name).cell_len for name in self._names), default=0)

    def _changed(self, index: int) -> None:
        self.replace_option_prompt_at_index(index, self._line(self._names[index]))
        self.post_message(self.Changed())

    @property
    def detail(self) -> str:
        """The row under the cursor in full, since a narrow list cuts its hint short."""
        name = self._names[self.highlighted or 0]
        return f"{name}: {self._hints[name]}" if name in self._hints else ""

    def pick(self, name: str) -> None:
        (self.ticked.remove if name in self.ticked else self.ticked.append)(name)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.pick(self._names[event.option_index])
        self._changed(event.option_index)


class Cells(Picker):
    """A value for each row. Digits type a number; Space, Left and Right go through choices."""

    def __init__(self, table: Table, hints: Hints, initial: Mapping[str, Any]) -> None:
        self._cell = table.cell
        self.cells = {name: as_typed(value) for name, value in initial.items()}
        self._typing_in: str | None = None
        super().__init__(table.keys, hints)

    def _mark(self, name: str) -> Text:
        value = self.cells.get(name, as_typed(self._cell.default))
        plain = value == as_typed(self._cell.default)
        if isinstance(self._cell, Choice):
            mark = label(value or "…")
            width = min(max(map(cell_len, self._cell.options)), MAX_CHOICE_WIDTH)
            mark.truncate(width, overflow="ellipsis", pad=True)
            return Text.assemble((f"< {mark.plain} > ", "dim" if plain else "bold"))
        return Text.assemble((f"[{value:>{NUMBER_WIDTH}}] ", "dim" if plain else "bold"))

    def pick(self, name: str, by: int = 1) -> None:
        if isinstance(self._cell, Choice):
            current = self.cells.get(name, self._cell.default)
            self.cells[name] = neighbour(self._cell.options, current, by)

    def fill(self, values: Mapping[str, Any]) -> None:
        self.cells = {name: as_typed(value) for name, value in values.items()}
        highlighted = self.highlighted
        self.set_options(map(self._line, self._names)).highlighted = highlighted

    def on_key(self, event: Key) -> None:
        if self.highlighted is None:
            return
        name = self._names[self.highlighted]
        typed = self.cells.get(name, "")
        if isinstance(self._cell, Choice):
            if event.key not in ("left", "right"):
                return
            self.pick(name, 1 if event.key == "right" else -1)
        elif event.key in ("backspace", "delete"):
            self.cells[name] = typed[:-1] if event.key == "backspace" else ""
        elif event.character and event.character in "0123456789.-":
            # As in a spreadsheet, the first digit replaces what the row held.
            self.cells[name] = (typed if self._typing_in == name else "") + event.character
        else:
            self._typing_in = None
            return
        self._typing_in = name
        event.stop()
        self._changed(self.highlighted)


def as_typed(value: Any) -> str:
    return number(value) if isinstance(value, int | float) else value or ""
