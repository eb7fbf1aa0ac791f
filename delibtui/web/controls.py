"""A tree of form controls for any field of a schema, which is both drawn and read."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, takewhile
from typing import Any, NamedTuple
from urllib.parse import quote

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
from delibtui.people.moves import ORDERED, hints_within
from delibtui.people.procedure import MAX_TYPED_CHARS
from delibtui.players.typed import as_line, read_json
from delibtui.web.wording import Wording, as_title

MAX_RADIOS = 8
SPARE_ROWS = 3
MAX_RANGE_SHOWN = 1e6  # a bound beyond this is only there to be finite
YES, NO = "yes", "no"

Entered = Mapping[str, Sequence[str]]
Hints = Mapping[str, str]


def entered_in(pairs: Iterable[Sequence[Any]]) -> dict[str, list[str]]:
    """A browser sends each line's end as two characters, where a person counts one."""
    entered: dict[str, list[str]] = {}
    for name, value in pairs:
        if isinstance(value, str):
            entered.setdefault(name, []).append(value.replace("\r\n", "\n").replace("\r", "\n"))
    return entered


def first(entered: Entered | None, name: str) -> str:
    return next(iter((entered or {}).get(name, ())), "")


def child(name: str, key: object) -> str:
    """Fit for an id too."""
    return f"{name}.{quote(str(key), safe='').replace('.', '%2E')}"


class Option(NamedTuple):
    value: str
    label: str
    hint: str = ""


@dataclass
class Control:
    widget: str  # the macro that draws it
    name: str
    kind: Field
    label: str
    help: str = ""
    options: Sequence[Option] = ()
    given: Sequence[str] = ()
    members: dict[str, "Control"] = field(default_factory=dict)
    problem: str = ""
    is_optional: bool = False  # and marked so
    room: int | None = None  # the characters that are left

    @property
    def value(self) -> str:
        return self.given[0] if self.given else ""

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.given)) and all(
            member.is_blank for member in self.members.values()
        )

    @property
    def bounds(self) -> dict[str, str]:
        """A number's."""
        kind = self.kind
        assert isinstance(kind, Number)
        values = kind.whole_values() if kind.whole else None
        low, high = (values[0], values[-1]) if values else (kind.low, kind.high)
        step = str(values.step) if values else "1" if kind.whole else "any"
        return {"low": number(low), "high": number(high), "step": step}

    def walk(self) -> Iterator["Control"]:
        yield self
        for member in self.members.values():
            yield from member.walk()

    @property
    def has_problem(self) -> bool:
        return any(control.problem for control in self.walk())

    def read(self, words: Wording) -> Any:
        """Its legal value. If there is none, it or a member is given a `problem`."""
        try:
            value = self._entered(words)
            return None if self.has_problem else self.kind.parse(value)
        except IllegalMove as error:
            self.problem = self._explain(error, words)
            return None

    def _entered(self, words: Wording) -> Any:
        kind, text = self.kind, self.value.strip()
        if self.widget == "text":
            if (over := len(text) - limit_of(kind)) > 0:
                self.problem = words.say("problem_long", count=over)
            if isinstance(kind, Several):
                return self._few([line.strip() for line in text.split("\n") if line.strip()], words)
            return text
        if self.is_blank and kind.default is not None and self.widget not in ("ticks", "list"):
            return kind.default
        if self.widget == "ticks":
            return self._few(list(self.given), words)
        if self.widget in ("rows", "places", "list"):
            rows = [m for m in self.members.values() if self.widget == "list" or not m.is_blank]
            values = [row.read(words) for row in rows]
            for place, row in enumerate(rows if self.widget == "places" else ()):
                if values[place] in values[:place]:
                    row.problem = words.say("problem_twice")
            return self._few(values, words)
        if isinstance(kind, Record | Table) and self.widget != "line":
            return {key: member.read(words) for key, member in self.members.items()}
        if not text:
            self.problem = words.say("problem_choose" if self.options else "problem_fill")
        elif len(text) > MAX_TYPED_CHARS and not self.options:
            self.problem = words.say("problem_long", count=len(text) - MAX_TYPED_CHARS)
        return read_json(kind, text) if self.widget == "line" else text

    def _few(self, items: list[Any], words: Wording) -> list[Any]:
        if isinstance(self.kind, Several) and len(items) > self.kind.max_items:
            self.problem = words.say("problem_many", most=self.kind.max_items)
        return items

    def _explain(self, error: IllegalMove, words: Wording) -> str:
        if self.widget != "number":
            return against_the_rules(error, words)
        key = {"any": "problem_number", "1": "problem_whole"}.get(self.bounds["step"])
        return words.say(key or "problem_steps", **self.bounds)


def against_the_rules(error: Exception | str, words: Wording) -> str:
    return words.say("problem_rule", reason=words.text(str(error)).rstrip(". "))


def limit_of(kind: Field) -> int:
    own = kind.max_chars if isinstance(kind, Text) else None
    return MAX_TYPED_CHARS if own is None else own


@dataclass(frozen=True)
class Builder:
    """Controls hold what was `entered`, or if nothing was, the value that they start from."""

    words: Wording
    entered: Entered | None
    longer: str = ""  # the name of a list that is to have more rows
    compact: bool = False  # one line for each value, as in a table
    may_be_blank: bool = False  # as a spare row may, so no default is filled in

    def build(self, name: str, kind: Field, label: str, hints: Hints, start: Any = None) -> Control:
        start = kind.default if start is None and not self.may_be_blank else start
        control = Control("", name, kind, label, self.words.text(kind.help))
        if self.entered is not None:
            control.given = self.entered.get(name, ())
        elif isinstance(kind, Several):
            control.given = [as_line(kind.item, item) for item in start or ()]
        elif not isinstance(kind, Record | Table):
            control.given = [as_line(kind, start)]
        match kind:
            case Text():
                control.widget, control.room = "text", limit_of(kind) - len(control.value.strip())
            case Flag() | Choice():
                control.options = self._options(kind, hints)
                few = len(control.options) <= MAX_RADIOS and not self.compact
                control.widget = "radios" if few else "select"
            case Number():
                control.widget = "number"
                control.help = control.help or self._range(control, kind)
            case Record():
                self._members(control, kind.fields, hints, start)
            case Table():
                cells = dict.fromkeys(kind.keys.options, kind.cell)
                replace(self, compact=True)._members(control, cells, hints, start)
            case Several():
                self._several(control, kind, hints, start if isinstance(start, list) else [])
            case _:
                control.widget = "line"
        return control

    def _options(self, kind: Field, hints: Hints) -> list[Option]:
        if not isinstance(kind, Choice):
            return [Option(YES, self.words.say("yes")), Option(NO, self.words.say("no"))]
        words = self.words
        return [Option(o, words.option(o), words.text(hints.get(o, ""))) for o in kind.options]

    def _range(self, control: Control, kind: Number) -> str:
        if max(abs(kind.low), abs(kind.high)) >= MAX_RANGE_SHOWN:
            return ""
        bounds = control.bounds
        return self.words.say(
            "range" if bounds["step"] in ("1", "any") else "range_steps", **bounds
        )

    def _members(
        self, control: Control, kinds: Mapping[str, Field], hints: Hints, start: Any
    ) -> None:
        control.widget, starts = "group", start if isinstance(start, dict) else {}
        for key, kind in kinds.items():
            name, label = child(control.name, key), as_title(self.words.option(key))
            member = self.build(name, kind, label, hints_within(key, hints), starts.get(key))
            member.help = self.words.text(hints.get(key, "")) or member.help
            control.members[key] = member

    def _several(self, control: Control, kind: Several, hints: Hints, start: list[Any]) -> None:
        say, item = self.words.say, kind.item
        labels = [hints[n] for n in takewhile(hints.__contains__, map(str, count(1)))]
        rows = replace(self, compact=True, may_be_blank=True)
        if isinstance(item, Text):
            control.widget, control.given = "text", ["\n".join(control.given)]
            control.help = say("one_a_line")
            return
        if isinstance(item, Choice) and control.name.rpartition(".")[2] in ORDERED:
            control.widget = "places"
            places = range(1, min(len(item.options), kind.max_items) + 1)
            labels = [say("place", number=place) for place in places]
        elif isinstance(item, Choice):
            control.widget, control.options = "ticks", self._options(item, hints)
            is_limited = kind.max_items < len(item.options)
            rule = say("tick_most", most=kind.max_items) if is_limited else say("tick_any")
            control.help = ". ".join(filter(None, [control.help.rstrip("."), rule]))
            return
        elif labels:
            control.widget, rows = "list", self
        else:
            control.widget = "rows"
            # Its own value is the number of rows, since a blank row may send nothing.
            shown = control.value if self.entered is not None else ""
            length = int(shown) if shown.isdecimal() and len(shown) < 5 else len(start) + SPARE_ROWS
            length += SPARE_ROWS * (self.longer == control.name)
            labels = [say("row", number=n + 1) for n in range(min(length, kind.max_items))]
        control.given = ()
        for place, label in enumerate(labels):
            name, value = child(control.name, place), start[place] if place < len(start) else None
            row = rows.build(name, item, self.words.text(label), hints, value)
            if isinstance(item, Number) and item.whole and item.whole_values() == range(2):
                row.widget, row.help = "select" if rows.compact else "radios", ""
                row.options = [Option("1", say("yes")), Option("0", say("no"))]
            control.members[str(place)] = row
