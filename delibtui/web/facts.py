"""The control with which a person ticks facts to tell, or changes one to bluff."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from delibtui.engine.claims import Claims, Fact, heard
from delibtui.engine.player import Turn
from delibtui.engine.schema import Choice, Flag, IllegalMove, Number
from delibtui.players.ticks import Ticks
from delibtui.players.typed import as_line
from delibtui.web.controls import Builder, Control, child
from delibtui.web.wording import Wording


class Row(NamedTuple):
    fact: Fact
    line: str
    note: str
    instead: Control


@dataclass(kw_only=True)
class FactsControl(Control):
    """Its `members` hold what is to be said in place of each truth."""

    ticks: Ticks
    rows: list[Row] = field(default_factory=list)

    @property
    def is_blank(self) -> bool:
        return not self.ticks.facts

    def read(self, words: Wording) -> Any:
        for fact in self.ticks.facts:
            if fact.truth is None or not self.members[fact.key].is_blank:
                self.members[fact.key].read(words)
        with suppress(IllegalMove):
            return None if self.has_problem else self.ticks.claims

    def describe(self, turn: Turn, words: Wording) -> None:
        """Only a page needs the rows."""
        said = {c.about: c.value for c in heard(turn.view.events) if c.seat == turn.seat}
        for fact in self.ticks.kind.facts:
            line = fact.key if fact.truth is None else fact.line(fact.truth)
            notes = [fact.meaning] if fact.meaning and fact.meaning.rstrip(".") not in line else []
            if fact.key in said and said[fact.key] != fact.truth:
                notes.append(words.say("fact_said", line=fact.line(said[fact.key])))
            elif fact.key in said and fact.key not in self.ticks.untold:
                notes.append(words.say("fact_told"))
            note = words.text(" · ".join(notes))
            self.rows.append(Row(fact, words.text(line), note, self.members[fact.key]))


def facts_control(builder: Builder, name: str, kind: Claims, label: str) -> FactsControl:
    entered, say = builder.entered or {}, builder.words.say
    builder = replace(builder, entered=entered, compact=True, may_be_blank=True)
    members = {}
    for fact in kind.facts:
        own, title = (
            child(name, fact.key),
            say("fact_value" if fact.truth is None else "fact_instead"),
        )
        if isinstance(fact.type, Number | Choice | Flag):
            members[fact.key] = builder.build(own, fact.type, title, {})
        else:  # rows of controls for each of many facts would make a page too heavy for a phone
            example = as_line(fact.type, fact.truth) or fact.type.help
            members[fact.key] = Control("line", own, fact.type, title, example)
            members[fact.key].given = entered.get(own, ())
    typed = {key: member.value.strip() for key, member in members.items() if not member.is_blank}
    ticks = Ticks(kind, {"ticked": entered.get(name, ()), "typed": typed})
    return FactsControl("facts", name, kind, label, members=members, ticks=ticks)
