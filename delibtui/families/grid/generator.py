"""New maps, shaped so that talk matters.

The piles and tables lie in one district, so that finding is the hard part and one find serves the
team. Each pile is far larger than its target, so seats that do not share counts fetch a surplus.
"""

from itertools import product
from random import Random
from typing import Self

from pydantic import Field, model_validator

from delibtui.families.grid.game import (
    GROUND,
    ITEMS,
    MAX_SIDE,
    OBSTACLES,
    PILE_MARKS,
    STEPS,
    TABLE,
    WALL,
    Detail,
    GridGame,
    Place,
    region_of,
    within,
)
from delibtui.kit import InputError, Strict

MAX_DRAWS = 500
CELLS_PER_RIDGE = 45
CELLS_PER_THICKET = 30
DISTRICT_VIEWS = 2.5  # how far a site may lie from another, as the side of a square
SPARE_LOADS = 4  # of each type, beyond its target


class Sizes(Strict):
    size: int = Field(15, ge=9, le=MAX_SIDE, description="cells along each side, walls included")
    agents: int = Field(4, ge=2, le=10, description="seats")
    view: int = Field(5, ge=1, le=21, description="side of the square that a seat sees")
    radio: int = Field(15, ge=0, le=2 * MAX_SIDE + 1, description="side of the square it reaches")
    load: int = Field(4, ge=1, le=100, description="items that a seat can carry")
    tables: int = Field(2, ge=1, le=6, description="places to deliver to")
    target: int = Field(8, ge=1, le=1000, description="items wanted of each type")

    @model_validator(mode="after")
    def _view_has_a_centre(self) -> Self:
        if self.view % 2 == 0:
            raise ValueError(f"view must be odd, not {self.view}")
        return self


def generate(rng: Random, sizes: Sizes) -> GridGame:
    for _ in range(MAX_DRAWS):
        marks = _terrain(rng, sizes.size)
        walkable = {place for place, mark in marks.items() if mark not in OBSTACLES}
        ground = [place for place, mark in marks.items() if mark == GROUND]
        rng.shuffle(ground)
        sites = _district(ground, sizes.tables + len(ITEMS), sizes.view)
        starts = [p for p in ground if not any(within(p, site, sizes.view) for site in sites)]
        if sites and len(starts) >= sizes.agents and region_of(sites[0], walkable) == walkable:
            return _furnish(marks, sites, starts[: sizes.agents], sizes)
    raise InputError(
        f"A map of size {sizes.size} has no room to keep its piles, tables and agents out of each "
        f"other's sight. Raise size, or lower view ({sizes.view}) or tables ({sizes.tables})."
    )


def _terrain(rng: Random, size: int) -> dict[Place, str]:
    inner = list(product(range(1, size - 1), range(1, size - 1)))
    marks = dict.fromkeys(inner, GROUND)
    for _ in range(len(inner) // CELLS_PER_THICKET):
        (x, y), mark = rng.choice(inner), rng.choice("GF")
        marks |= {p: mark for p in product((x, x + 1), (y, y + 1)) if p in marks}
    for _ in range(len(inner) // CELLS_PER_RIDGE):
        (x, y), (dx, dy) = rng.choice(inner), rng.choice(list(STEPS.values()))
        ridge = [(x + dx * n, y + dy * n) for n in range(rng.randint(3, 5))]
        marks |= dict.fromkeys((p for p in ridge if p in marks), rng.choice("WMR"))
    return marks


def _district(places: list[Place], count: int, view: int) -> list[Place]:
    """Places that are near each other, though none can be seen from another."""
    chosen: list[Place] = []
    district = round(max(view, 3) * DISTRICT_VIEWS * max(1, count / 5))
    for place in places:
        if all(within(place, o, district) and not within(place, o, view) for o in chosen):
            chosen.append(place)
            if len(chosen) == count:
                return chosen
    return []


def _furnish(
    marks: dict[Place, str], sites: list[Place], starts: list[Place], sizes: Sizes
) -> GridGame:
    cells = []
    for place, item in zip(sites, ITEMS, strict=False):
        marks[place] = PILE_MARKS[item]
        cells.append(Detail(at=place, stock={item: sizes.target + SPARE_LOADS * sizes.load}))
    space = -(-(len(ITEMS) * sizes.target + 2 * sizes.load) // sizes.tables)
    for place in sites[len(ITEMS) :]:
        marks[place] = TABLE
        cells.append(Detail(at=place, capacity=space))
    side = range(sizes.size)
    return GridGame(
        rows=["".join(marks.get((x, y), WALL) for x in side) for y in reversed(side)],
        agents=starts,
        view=sizes.view,
        radio=sizes.radio,
        load=sizes.load,
        targets=dict.fromkeys(ITEMS, sizes.target),
        cells=cells,
    )
