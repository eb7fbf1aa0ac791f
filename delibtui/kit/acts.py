"""A move that is one of several actions, of which one comes with terms."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from delibtui.engine.events import Move
from delibtui.engine.schema import Record

ACTION = "action"


@dataclass(frozen=True)
class Act(Record):
    """A record with an `action`, whose field `terms` is read only if that action is `proposing`.

    A strict endpoint makes a model fill in an offer even to accept. That filler is not read.
    """

    terms: str = "offer"  # the field that is read only
    proposing: str = "offer"  # when `action` is this

    @cached_property
    def _parts(self) -> tuple[Record, Record]:
        others = [name for name in self.fields if name != self.terms]
        return self.only(others), self.only([self.terms])

    def parse(self, value: Any) -> Move:
        move = self._parts[0].parse(value)
        if move[ACTION] != self.proposing:
            return move | {self.terms: {}}
        return move | self._parts[1].parse(value)
