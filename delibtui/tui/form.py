"""An input form for any move schema."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widget import Widget
from textual.widgets import Input, Label, Select, TextArea

from delibtui.engine.claims import CLAIMS, Claims
from delibtui.engine.escaping import for_terminal
from delibtui.engine.prompts import number
from delibtui.engine.schema import (
    Choice,
    Field,
    Flag,
    IllegalMove,
    Number,
    Record,
    Several,
    Table,
    Text,
)
from delibtui.people.moves import hints_within
from delibtui.players.ticks import Ticks
from delibtui.players.typed import read_value
from delibtui.tui.base import label
from delibtui.tui.facts import ClaimsLine
from delibtui.tui.pickers import Cells, Chooser, Hints, Picker, as_typed, hinted

BOX_WIDTH = 15  # of a number's box and its margin, in the style sheet


class TextBox(TextArea):
    def on_resize(self) -> None:
        """It grows with its text, which would take the cursor out of a form that scrolls."""
        if self.has_focus:
            self.scroll_visible(animate=False)


class Editor(Vertical):
    """Edits one field. `value` is whatever has been entered, legal or not."""

    def __init__(self, kind: Field, hints: Hints, initial: Any = None) -> None:
        super().__init__(classes="choice" if isinstance(kind, Choice) else "")
        self.kind = kind
        self.members: dict[str, Editor] = {}
        self.control: Widget | None = None
        given = initial if isinstance(initial, dict) else {}
        if isinstance(kind, Record):
            self.members = {
                n: Editor(f, hints_within(n, hints), given.get(n)) for n, f in kind.fields.items()
            }
        elif isinstance(kind, Table) and not isinstance(kind.cell, Number | Choice):
            self.members = {key: Editor(kind.cell, {}, given.get(key)) for key in kind.keys.options}
        else:
            self.control = _control(kind, hints, initial)
        self._hints = hints
        self._title_widths: list[int] = []

    def compose(self) -> ComposeResult:
        if self.control:
            yield self.control
        for name, member in self.members.items():
            if isinstance(member.kind, Number | Choice | Flag):
                title = hinted(name, self._hints)
                title.no_wrap = None  # the style sheet unfolds it while it has the focus
                if member.kind.help:
                    title.append(f"  {member.kind.help}", "dim")
                self._title_widths.append(title.cell_len + BOX_WIDTH)
                yield Horizontal(member, Label(title), classes="row")
            else:
                note = f"  {member.kind.help}" if member.kind.help else ""
                if isinstance(member.kind, Claims):
                    note = "  ^d ticks all · ^f picks" + ", from the whisper" * (name != CLAIMS)
                title = label(name if "_" in name else name.capitalize(), "bold")
                self._title_widths.append(title.append(note, "not bold dim").cell_len)
                yield Label(title)
                yield member

    @property
    def full_width(self) -> int:
        """At which no title or hint is cut short."""
        own = self.control.full_width if isinstance(self.control, Picker) else 0
        return max([own, *self._title_widths, *(m.full_width for m in self.members.values())])

    @property
    def value(self) -> Any:
        """Raises IllegalMove for a typed list that cannot be read."""
        match self.control:
            case TextArea(text=text):
                if isinstance(self.kind, Several) and isinstance(self.kind.item, Text):
                    return text.splitlines()
                lines = ";".join(text.splitlines()) + ";"
                return text if isinstance(self.kind, Text) else read_value(self.kind, lines)
            case ClaimsLine(ticks=ticks):
                return ticks.claims
            case Cells(cells=cells):
                return {name: value for name, value in cells.items() if value}
            case Picker(ticked=ticked):
                return list(ticked)
            case Select():
                return None if self.control.is_blank() else self.control.value
            case Input(value=typed):
                return typed.strip() or None
        return {name: member.value for name, member in self.members.items()}

    def entered(self) -> dict[str, Any]:
        """Each member as it stands, for another editor to start from. Typed text stays as typed."""
        return {name: member._as_entered() for name, member in self.members.items()}

    def _as_entered(self) -> Any:
        if isinstance(self.control, ClaimsLine):
            return self.control.ticks.draft
        return self.control.text if isinstance(self.control, TextArea) else self.value

    @property
    def claims_lines(self) -> dict[str, ClaimsLine]:
        controls = {name: member.control for name, member in self.members.items()}
        return {name: line for name, line in controls.items() if isinstance(line, ClaimsLine)}

    def adopt(self, schema: Record) -> bool:
        """Go on as this schema's editor, if only the facts differ, as they may in every turn."""
        if list(schema.fields) != list(self.members) or any(
            kind != self.members[name].kind and name not in self.claims_lines
            for name, kind in schema.fields.items()
        ):
            return False
        self.kind = schema
        for name, line in self.claims_lines.items():
            if isinstance(kind := schema.fields[name], Claims):
                self.members[name].kind = line.ticks.kind = kind
        return True

    def legal_so_far(self) -> dict[str, Any]:
        """The members that would be accepted as they stand, for a preview."""
        legal = {}
        for name, member in self.members.items():
            with suppress(IllegalMove):
                legal[name] = member.kind.parse(member.value)
        return legal

    def fill(self, value: Any) -> None:
        """Set text and numbers. What `value` leaves out is cleared."""
        if isinstance(self.control, TextArea):
            self.control.text = for_terminal(value or "")
            self.control.move_cursor(self.control.document.end)
        elif isinstance(self.control, ClaimsLine):
            self.control.ticks.restore(value)
        elif isinstance(self.control, Cells):
            self.control.fill(value or {})
        elif isinstance(self.control, Input):
            self.control.value = as_typed(value)
        for name, member in self.members.items():
            member.fill((value or {}).get(name))

    def said_once(self) -> Iterator["Editor"]:
        """The parts that are not carried into the next move."""
        if isinstance(self.control, TextArea | ClaimsLine):
            yield self
        for member in self.members.values():
            yield from member.said_once()


def _control(kind: Field, hints: Hints, initial: Any) -> Widget:
    match kind:
        case Flag():
            answers, answer = [("no", "no"), ("yes", "yes")], "yes" if initial == "yes" else "no"
            return Chooser(answers, value=answer, allow_blank=False, compact=True)
        case Claims():
            return ClaimsLine(Ticks(kind, initial))
        case Number():
            span = f"{number(kind.low)} to {number(kind.high)}"
            placeholder = span if kind.default is None else number(kind.default)
            typed = as_typed(initial)
            return Input(typed, placeholder=placeholder, compact=True)
        case Choice():
            options = [(hinted(option, hints), option) for option in kind.options]
            chosen = initial if initial in kind.options else kind.default
            return Chooser(
                options,
                value=chosen or Select.NULL,
                allow_blank=not chosen,
                prompt="…",
                compact=True,
            )
        case Several(item=Choice() as item):
            return Picker(item, hints, initial or ())
        case Table():
            return Cells(kind, hints, initial or {})
    hint = "One a line" if isinstance(kind, Several) else ""
    if isinstance(kind, Several) and isinstance(kind.item, Record):
        hint += f": {' '.join(kind.item.fields)}"
    return TextBox(
        for_terminal(initial or ""), placeholder=hint, compact=True, highlight_cursor_line=False
    )
