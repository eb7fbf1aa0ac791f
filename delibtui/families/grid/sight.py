"""What one seat observes, as data for code and as text for a prompt."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from delibtui.families.grid.game import ITEMS, TABLE, GridGame, Place, amounts, spot, within
from delibtui.families.grid.world import World

OBSERVATION = "observation"
YOU = "@"

# A pile or a table as it was in round `seen`. A pile has `items`. A table has `space`, in all,
# and `room`, for each type.
Site = Mapping[str, Any]


@dataclass(frozen=True)
class Known:
    """What every seat is told of the game before it starts."""

    seats: tuple[str, ...]
    width: int
    height: int
    view: int
    load: int
    targets: Mapping[str, int]
    message_chars: int


def place_of(thing: Mapping[str, Any]) -> Place:
    x, y = thing["at"]
    return x, y


def is_table(site: Site) -> bool:
    return "space" in site


def field_of_view(game: GridGame | Known, centre: Place) -> tuple[range, range]:
    """Its columns, and its rows from the top. Walls do not block sight."""
    (x, y), reach = centre, game.view // 2
    return (
        range(max(x - reach, 0), min(x + reach + 1, game.width)),
        range(min(y + reach, game.height - 1), max(y - reach, 0) - 1, -1),
    )


def terrain_seen(known: Known, seen: Mapping[str, Any]) -> dict[Place, str]:
    xs, ys = field_of_view(known, place_of(seen))
    rows = zip(ys, seen["rows"], strict=True)
    return {(x, y): mark for y, row in rows for x, mark in zip(xs, row, strict=True)}


def site_at(world: World, place: Place, round_number: int) -> Site:
    site = {"at": list(place), "seen": round_number}
    if world.game.marks[place] != TABLE:
        return site | {"items": world.stock[place]}
    room = {item: world.space(place, item) for item in ITEMS}
    return site | {"space": world.space(place), "room": room}


def observe(world: World, seat: str, round_number: int) -> dict[str, Any]:
    game, here = world.game, world.places[seat]
    xs, ys = field_of_view(game, here)
    teammates: dict[str, dict[str, Any]] = {}
    for other, place in world.places.items():
        if other != seat and within(here, place, game.view):
            teammates[other] = {"at": list(place), "load": world.loads[other]}
        elif other != seat and within(here, place, game.radio):
            teammates[other] = {"at": list(place)}
    sites = sorted(p for p in {*world.stock, *game.tables} if p[0] in xs and p[1] in ys)
    return {
        "round": round_number,
        "at": list(here),
        "load": world.loads[seat],
        "delivered": world.deliveries[seat],
        "rows": ["".join([world.mark((x, y)) for x in xs]) for y in ys],
        "sites": [site_at(world, place, round_number) for place in sites],
        "teammates": teammates,
    }


def describe_site(site: Site) -> str:
    if not is_table(site):
        return f"pile {spot(site['at'])} {amounts(site['items'])}"
    tighter = {item: room for item, room in site["room"].items() if room < site["space"]}
    limits = f" (at most {amounts(tighter)})" if tighter else ""
    return f"table {spot(site['at'])} space {site['space']}{limits}"


def dated(site: Site) -> str:
    return f"{describe_site(site)}, round {site['seen']}"


def describe_teammate(seat: str, mate: Mapping[str, Any]) -> str:
    load = f" carrying {amounts(mate['load'])}" if "load" in mate else ""
    contact = f" (last contact: {mate['contact']})" if "contact" in mate else ""
    return f"{seat} {spot(mate['at'])}{load}{contact}"


def describe_observation(game: GridGame, seen: Mapping[str, Any]) -> str:
    here = place_of(seen)
    xs, ys = field_of_view(game, here)
    cells = [list(row) for row in seen["rows"]]
    for mate in seen["teammates"].values():
        if "load" in mate:
            x, y = mate["at"]
            cells[ys.index(y)][xs.index(x)] = "A" if mate["load"] else "a"
    cells[ys.index(here[1])][xs.index(here[0])] = YOU
    teammates = (describe_teammate(seat, mate) for seat, mate in seen["teammates"].items())
    return "\n".join(
        [
            f"You are at {spot(here)}, carrying {amounts(seen['load'])}. "
            f"You have delivered {amounts(seen['delivered'])}.",
            f"Your view, from x={xs[0]} on the left to x={xs[-1]}:",
            *(f"y={y:<2} {' '.join(row)}" for y, row in zip(ys, cells, strict=True)),
            f"In view: {'; '.join(map(describe_site, seen['sites'])) or 'no pile or table'}.",
            f"Teammates: {'; '.join(teammates) or 'none in range'}.",
        ]
    )
