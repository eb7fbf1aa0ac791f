"""What statistics need of a loose family. Its episodes store it, so that they need no file."""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from delibtui import kit
from delibtui.engine.rules import AnyFamily, diagnoses_of
from delibtui.families import is_loose, stand_in_for

OUTLINE = "outline"  # its key in an episode's `named`


class Outline(BaseModel):
    headline: tuple[str, ...]
    headings: dict[str, tuple[str, str]] = {}
    rates: tuple[str, ...]
    ranges: dict[str, tuple[float | None, float | None]]  # None is an open end
    diagnoses: dict[str, str]
    seat_metrics: tuple[str, ...]
    model_labelled: dict[str, str]

    @classmethod
    def of(cls, family: AnyFamily) -> Self:
        own = family.diagnostics
        ranges: Any = {
            name: [end if math.isfinite(end) else None for end in ends]
            for name, ends in own.ranges.items()
        }
        return cls(
            headline=family.display.headline,
            headings=dict(family.display.headings),
            rates=own.rates,
            ranges=ranges,
            diagnoses=diagnoses_of(family),
            seat_metrics=own.seat_metrics,
            model_labelled=dict(own.model_labelled),
        )

    def fill(self, stand_in: AnyFamily) -> None:
        ranges = {
            name: (-math.inf if low is None else low, math.inf if high is None else high)
            for name, (low, high) in self.ranges.items()
        }
        stand_in.display = kit.Display(headline=self.headline, headings=self.headings)
        stand_in.diagnostics = kit.Diagnostics(
            ranges=ranges, **self.model_dump(exclude={"headline", "headings", "ranges"})
        )


def with_outline(named: Mapping[str, Any] | None, family: AnyFamily) -> Mapping[str, Any] | None:
    if not is_loose(family.name):
        return named
    outline = Outline.of(family).model_dump(mode="json")
    return {"seats": [], "settings": [], "roles": {}, **(named or {}), OUTLINE: outline}


@lru_cache(maxsize=4096)
def recall_outline(family: str, named: str | None) -> None:
    """From an episode's row. The family's name holds its code's hash, so any of its rows serves."""
    if named and is_loose(family):
        with suppress(ValidationError):
            Outline.model_validate(json.loads(named).get(OUTLINE)).fill(stand_in_for(family))
