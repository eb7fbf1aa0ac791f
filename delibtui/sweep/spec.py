"""What a user asks of a sweep."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """The options of `delib run`, under the same names."""

    datasets: Sequence[str]
    players: Sequence[str] = ()
    seats: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # each one an axis
    name: str | None = None
    start: int | None = None
    end: int | None = None
    repeats: int = 1
    overwrite: bool = False
    workers: int | None = None
    per_model: int | None = None
    command: str | None = None  # kept with the run, to reproduce it
