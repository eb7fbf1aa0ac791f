"""The integer program behind both games: pick options of the greatest value that fit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

TOLERANCE = 1e-6


class Resource(NamedTuple):
    name: str
    owner: str | None = None  # None for what all seats share

    def __str__(self) -> str:
        return f"{self.owner}'s {self.name}" if self.owner else self.name


class Option(NamedTuple):
    """A dish, or a task given to one seat. A plan holds at most one option for each item."""

    item: str
    seat: str | None = None

    def __str__(self) -> str:
        return f"{self.item} -> {self.seat}" if self.seat else self.item


Plan = tuple[Option, ...]


@dataclass(frozen=True)
class Packing:
    needs: Mapping[Option, Mapping[Resource, float]]
    values: Mapping[Option, float]
    stock: Mapping[Resource, float]

    def usage(self, plan: Iterable[Option]) -> dict[Resource, float]:
        used: dict[Resource, float] = {}
        for option in plan:
            for resource, amount in self.needs[option].items():
                used[resource] = used.get(resource, 0) + amount
        return used

    def shortfall(self, plan: Iterable[Option]) -> dict[Resource, float]:
        """How much of each resource the plan lacks."""
        return {
            resource: lack
            for resource, used in self.usage(plan).items()
            if (lack := used - self.stock.get(resource, 0)) > TOLERANCE
        }

    def fits(self, plan: Iterable[Option]) -> bool:
        return not self.shortfall(plan)

    def worth(self, plan: Iterable[Option]) -> float:
        return sum(self.values[option] for option in plan)

    def reward(self, plan: Plan) -> float:
        return self.worth(plan) if self.fits(plan) else 0.0

    def keep_while_fitting(self, ordered: Iterable[Option]) -> Plan:
        """Go through the options in order, keeping each that still fits."""
        kept: list[Option] = []
        for option in ordered:
            if self.fits([*kept, option]):
                kept.append(option)
        return tuple(kept)
