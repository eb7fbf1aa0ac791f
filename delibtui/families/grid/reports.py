"""What a seat can claim: where piles and tables are, and who has picked up what.

News ages and is passed on, so a claim is false only if it never was so and nobody had claimed it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any

from delibtui import kit
from delibtui.families.grid.game import ITEMS, MAX_QUANTITY, GridGame, Place, amounts, spot
from delibtui.families.grid.settings import GridSetup
from delibtui.families.grid.sight import OBSERVATION, Site, is_table, place_of
from delibtui.families.grid.world import ROUND

TABLES = "table"
KINDS = (TABLES, *ITEMS)
COUNTS = kit.Table(kit.Choice(ITEMS, "item"), kit.Number(0, MAX_QUANTITY, whole=True, default=0))

Counts = Mapping[str, int]
Places = Sequence[Mapping[str, int]]
Events = Sequence[kit.Event]


def took(seat: str) -> str:
    return f"{seat} took"


def takings(load: Counts, delivered: Counts) -> dict[str, int]:
    counts = {item: load.get(item, 0) + delivered.get(item, 0) for item in ITEMS}
    return {item: count for item, count in counts.items() if count}


def places_by_kind(sites: Iterable[Site]) -> dict[str, list[dict[str, int]]]:
    """A full table is left out."""
    found: dict[str, list[dict[str, int]]] = {kind: [] for kind in KINDS}
    for site in sites:
        for kind in [TABLES] * bool(site["space"]) if is_table(site) else site["items"]:
            found[kind].append({"x": site["at"][0], "y": site["at"][1]})
    return found


def places_in(value: Places) -> list[Place]:
    return [(place["x"], place["y"]) for place in value]


def wording(key: str, value: Any) -> str:
    """Short, since a message may have only 120 characters."""
    if key in KINDS:
        return f"{key} {' '.join(map(spot, places_in(value))) or 'not found'}"
    return f"{key.replace('agent_', '#')} {amounts(value)}"


@cache
def _places_type(width: int, height: int) -> kit.Field:
    x, y = (kit.Number(0, side - 1, whole=True) for side in (width, height))
    return kit.Several(kit.Record({"x": x, "y": y}), help="Like 7 8")


def _hearsay(events: Events, seat: str, key: str) -> Iterator[Any]:
    claims = kit.heard([event for event in events if seat in event.audience], about=key)
    return (claim.value for claim in claims if claim.seat != seat)


def _rounds(events: Events) -> Iterator[Mapping[str, Any]]:
    return (event.data for event in reversed(events) if event.kind == ROUND)


def _were_there(
    game: GridGame, events: Events, seat: str, seen: Mapping[str, Any], kind: str, value: Places
) -> bool:
    def was_there(place: Place) -> bool:
        if place in game.tables if kind == TABLES else kind in game.piles.get(place, ()):
            return True
        if kind in seen["load"] and place == place_of(seen):
            return True  # it writes knowing its action, which may be to put them down
        stocks = (stock for played in _rounds(events) for stock in played["stock"])
        return any(tuple(at) == place and kind in held for at, held in stocks) or any(
            place in places_in(told) for told in _hearsay(events, seat, kind)
        )

    return all(map(was_there, places_in(value)))


def _were_taken(
    game: GridGame, events: Events, seat: str, seen: Mapping[str, Any], by: str, value: Counts
) -> bool:
    def totals() -> Iterator[Counts]:
        for played in _rounds(events):
            yield takings(played["loads"][by], played["deliveries"][by])
        if by != seat:
            yield from _hearsay(events, seat, took(by))
            return
        # It writes knowing its action, which may be to pick more up.
        room, own = game.load - sum(seen["load"].values()), takings(seen["load"], seen["delivered"])
        for site in (site for site in seen["sites"] if site["at"] == seen["at"]):
            yield {i: own.get(i, 0) + min(n, room) for i, n in site.get("items", {}).items()}

    return all(any(n <= total.get(item, 0) for total in totals()) for item, n in value.items())


def _in_front_of(seat: str, events: Events) -> tuple[Mapping[str, Any], Iterable[Site]]:
    """The seat's latest observation, and the sites in it or on its board."""
    remembered: Sequence[Site] = ()
    for event in reversed(events):
        if event.kind == kit.BOARD and seat in event.audience:
            remembered = event.data["sites"]
        elif event.kind == OBSERVATION and seat in event.audience:
            sites = {place_of(site): site for site in (*event.data["sites"], *remembered)}
            return event.data, sites.values()
    return {"load": {}, "delivered": {}, "sites": ()}, ()


def _facts(setup: GridSetup, seat: str, events: Events) -> list[kit.Fact]:
    game, (seen, sites) = setup.game, _in_front_of(seat, events)
    facts = [
        kit.Fact(
            kind,
            _places_type(game.width, game.height),
            places,
            wording=partial(wording, kind),
            holds=partial(_were_there, game, events, seat, seen, kind),
            worth_telling=bool(places),
            taken_back=lambda *_: False,  # naming another place does not deny this one
        )
        for kind, places in places_by_kind(sites).items()
    ]
    own = takings(seen["load"], seen["delivered"])
    return facts + [
        kit.Fact(
            took(by),
            COUNTS,
            own if by == seat else None,
            wording=partial(wording, took(by)),
            holds=partial(_were_taken, game, events, seat, seen, by),
            worth_telling=by == seat and bool(own),
        )
        for by in game.seats
    ]


FACTS = kit.Facts(
    of=_facts,
    help=(
        "For a table or an item, list places where it was seen. For an agent, give how many of "
        "each item it has picked up so far, carried or delivered."
    ),
    deaf_bots=("silent", "random"),
)
