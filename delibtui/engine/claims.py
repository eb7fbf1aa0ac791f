"""Claims: what a seat states of its private facts, as typed data beside its message."""

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

from delibtui.engine.events import Event
from delibtui.engine.model import fold
from delibtui.engine.prompts import number
from delibtui.engine.schema import Choice, Field, IllegalMove, Number, Record

CLAIMS = "claims"  # a field of a move, and a key in the data of a message or a board
WHISPER_CLAIMS = "whisper_claims"
ABOUT, VALUE = "about", "value"
SEPARATOR = "; "


@dataclass(frozen=True)
class Fact:
    """One thing that a seat can state. Listeners get only what is claimed of it, and `data`."""

    key: str
    type: Field
    truth: Any  # None if no value of it is right or wrong
    meaning: str = ""  # for speakers and readers, where the key does not say. Never the truth.
    wording: Callable[[Any], str] | None = None  # a claimed value, as listeners are shown it
    holds: Callable[[Any], bool] | None = None  # where more values than the truth are true
    worth_telling: bool = True  # False for what goes without saying, such as an amount of 0
    data: Mapping[str, Any] = field(default_factory=dict)  # JSON, for bots that hear it
    # Whether a false value is taken back by a later true claim, given that one's key and value.
    # For a fact that is claimed in parts, where the next claim may be about another part.
    taken_back: Callable[[Any, str, Any], bool] | None = None

    def line(self, value: Any) -> str:
        return self.wording(value) if self.wording else f"{self.key} = {_spelt(value)}"

    def is_true(self, value: Any) -> bool | None:
        """A figure may be rounded to its last digit, but not to nothing."""
        if self.holds or self.truth is None:
            return self.holds(value) if self.holds else None
        if isinstance(self.type, Number) and value:
            decimals = max(-int(Decimal(str(value)).as_tuple().exponent), 0)
            return bool(abs(value - self.truth) <= 0.5 * 10**-decimals + 1e-9)
        if isinstance(value, str):
            return fold(value) == fold(self.truth)
        return bool(value == self.truth)


def _spelt(value: Any) -> str:
    if type(value) in (int, float) and math.isfinite(value):
        return number(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class Claim(NamedTuple):
    """As a listener has it."""

    seat: str
    about: str
    value: Any
    data: Mapping[str, Any]
    event: Event  # the message or board that carried it


@dataclass(frozen=True)
class Claims(Field):
    """A list of `{"about": KEY, "value": VALUE}`, each value of its own fact's type."""

    facts: Sequence[Fact]

    @cached_property
    def by_key(self) -> dict[str, Fact]:
        return {fact.key: fact for fact in self.facts}

    @cached_property
    def keys(self) -> Choice:
        return Choice(tuple(self.by_key), "fact")

    @cached_property
    def _naming(self) -> Record:
        return Record({ABOUT: self.keys})

    @cached_property
    def _types(self) -> list[Field]:
        """One for each shape. Ranges are left to `parse`, so that the schema stays small."""
        numbers = [fact.type for fact in self.facts if isinstance(fact.type, Number)]
        shapes: list[Field] = [Number(-math.inf, math.inf)] * bool(numbers)
        shapes += [fact.type for fact in self.facts if not isinstance(fact.type, Number)]
        return list({repr(shape.json_schema()): shape for shape in shapes}.values())

    def json_schema(self) -> dict[str, Any]:
        item = Record({ABOUT: self.keys, VALUE: self._types[0]}).json_schema()
        if len(self._types) > 1:
            item["properties"][VALUE] = {"anyOf": [kind.json_schema() for kind in self._types]}
        return {"type": "array", "items": item}

    def sketch(self) -> str:
        values = " or ".join(dict.fromkeys(kind.sketch() for kind in self._types))
        return f'[{{"{ABOUT}": "<fact>", "{VALUE}": {values}}}, ...]'

    def parse(self, value: Any) -> list[dict[str, Any]]:
        if not isinstance(value, list):
            raise IllegalMove(f'expected a list of {{"{ABOUT}": ..., "{VALUE}": ...}}')
        claims: dict[str, Any] = {}
        for item in value:
            key = self._naming.parse(item)[ABOUT]
            try:
                claimed = Record({VALUE: self.by_key[key].type}).parse(item)[VALUE]
            except IllegalMove as error:
                raise IllegalMove(f"{key}: {error}") from None
            if claims.setdefault(key, claimed) != claimed:
                raise IllegalMove(f"{key} is given twice")
        return [{ABOUT: key, VALUE: claimed} for key, claimed in claims.items()]

    def line(self, claims: Iterable[Mapping[str, Any]]) -> str:
        return SEPARATOR.join(self.by_key[claim[ABOUT]].line(claim[VALUE]) for claim in claims)

    def as_sent(self, claims: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """With each fact's own data."""
        return [
            {**claim, **({"data": dict(data)} if (data := self.by_key[claim[ABOUT]].data) else {})}
            for claim in claims
        ]

    def legend(self) -> str:
        """The keys, with what each means and no value."""
        if not any(fact.meaning for fact in self.facts):
            return SEPARATOR.join(self.by_key)
        return "\n".join(f"- {f.key}" + f": {f.meaning}" * bool(f.meaning) for f in self.facts)


def heard(events: Iterable[Event], about: str | None = None) -> list[Claim]:
    """Every claim that these events carry, in order, the seat's own among them.

    With `about`, only those about that fact.
    """
    return [
        Claim(sent.get("seat", event.seat), sent[ABOUT], sent[VALUE], sent.get("data", {}), event)
        for event in events
        if CLAIMS in event.data and event.origin == "game"
        for sent in event.data[CLAIMS]
        if about in (None, sent[ABOUT])
    ]
