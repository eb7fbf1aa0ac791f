"""The map as an onlooker sees it, and through the fog of one seat's view."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from delibtui import kit
from delibtui.families.grid.game import (
    OBSTACLES,
    PILE_ITEMS,
    PILE_MARKS,
    STEPS,
    TABLE,
    WALL,
    GridGame,
    Place,
    amounts,
    spot,
)
from delibtui.families.grid.memory import RESULT
from delibtui.families.grid.rules import WAITING
from delibtui.families.grid.sight import (
    OBSERVATION,
    YOU,
    Known,
    Site,
    dated,
    describe_site,
    describe_teammate,
    is_table,
    place_of,
    site_at,
    terrain_seen,
)
from delibtui.families.grid.world import ACTION, ANY, ITEM, PICK_UP, PUT_DOWN, QUANTITY, World

FOG = "░"
LEGEND = "w wood  s sand  S stone  T table  G grass  F forest  W wall  M mountain  R river"
BOARD_COLUMNS = 35
LABEL_COLUMNS = 3
# With a title and an axis, a person's pane at 80x24 has room for this much of the map.
WINDOW_COLUMNS, WINDOW_ROWS = 24, 11


def _cell(mark: str) -> kit.Span:
    if mark == TABLE or mark in PILE_ITEMS:
        return kit.Span(mark, "good" if mark == TABLE else "warn")
    return kit.Span(mark, "" if mark in OBSTACLES else "muted")


def _agent(index: int) -> kit.Span:
    return kit.Span(str(index) if index < 10 else "a", kit.seat_tone(index))


def _picture(
    xs: range, ys: range, cell: Callable[[Place], kit.Span], spaced: bool
) -> list[kit.Cell | list[kit.Cell]]:
    gap = " " * spaced
    lines: list[kit.Cell | list[kit.Cell]] = []
    for y in reversed(ys):
        cells = [cell((x, y)) for x in xs]
        lines.append(
            [kit.Span(f"{y:>2} ", "muted"), *(kit.Span(c.text + gap, c.tone) for c in cells)]
        )
    return [*lines, kit.Span(" " * LABEL_COLUMNS + gap.join(str(x % 10) for x in xs), "muted")]


def _whole_map(world: World) -> list[kit.Cell | list[kit.Cell]]:
    game = world.game
    agents = {world.places[seat]: _agent(index) for index, seat in enumerate(game.seats)}
    return _picture(
        range(game.width),
        range(game.height),
        lambda place: agents.get(place) or _cell(world.mark(place)),
        spaced=LABEL_COLUMNS + 2 * game.width <= BOARD_COLUMNS,
    )


def _sites(world: World) -> list[str]:
    places = dict.fromkeys([*world.game.tables, *sorted(world.stock)])
    return [describe_site(site_at(world, place, 0)) for place in places]


def truth_panels(game: GridGame, events: Sequence[kit.Event]) -> list[kit.Panel]:
    world = World.after(game, events)
    targets: list[list[kit.Cell]] = [
        [item, f"{world.on_tables(item)}/{goal}", kit.gauge(world.on_tables(item), goal)]
        for item, goal in game.goals.items()
    ]
    team: list[list[kit.Cell]] = [
        [
            kit.Span(seat, kit.seat_tone(index)),
            spot(world.places[seat]),
            amounts(world.loads[seat]) if world.loads[seat] else "-",
            str(sum(world.deliveries[seat].values())),
        ]
        for index, seat in enumerate(game.seats)
    ]
    title = f"Delivered {world.delivered} of {sum(game.goals.values())}"
    return [
        kit.Lines(title, _whole_map(world), wrap=False),
        kit.Grid("On the tables", ["", "", ""], targets),
        kit.Grid("Team", ["", "at", "load", "gave"], team),
        kit.Lines("Tables and piles", [*_sites(world), kit.Span(LEGEND, "muted")]),
    ]


def describe(game: GridGame) -> str:
    world = World(game)
    picture = [
        "".join(cell if isinstance(cell, str) else cell.text for cell in cells).rstrip()
        for line in _whole_map(world)
        for cells in [line if isinstance(line, list) else [line]]
    ]
    starts = ", ".join(f"{seat} {spot(place)}" for seat, place in world.places.items())
    return "\n".join(
        [
            f"# {game.name or 'Map'}, {game.width}x{game.height}",
            *picture,
            LEGEND,
            f"\n# Targets\n{amounts(game.goals)}",
            f"\n# Team\n{starts}\nView {game.view}, radio {game.radio}, load {game.load}.",
            "\n# Tables and piles",
            *_sites(world),
        ]
    )


def _window(centre: int, length: int, room: int) -> range:
    start = max(0, min(centre - room // 2, length - room))
    return range(start, min(start + room, length))


class GridAids(kit.Aids[Known]):
    def actions(self, ask: kit.Ask) -> Sequence[kit.Action]:
        most = ask.data
        return [
            *(kit.Action(name.title(), name.lower(), WAITING | {ACTION: name}) for name in STEPS),
            kit.Action("Stay", "s", WAITING),
            kit.Action(
                "Take", "t", {ACTION: PICK_UP, QUANTITY: most[PICK_UP] or 1, ITEM: most[ITEM]}
            ),
            kit.Action("Drop", "d", {ACTION: PUT_DOWN, QUANTITY: most[PUT_DOWN] or 1, ITEM: ANY}),
            kit.Action("Take n", "T", {ACTION: PICK_UP}),
            kit.Action("Drop n", "D", {ACTION: PUT_DOWN, ITEM: ANY}),
        ]

    def heading(self, ask: kit.Ask) -> str:
        heading, fields = "Round {round}/{rounds}".format_map(ask.data), ask.schema.fields
        if kit.MESSAGE not in fields:
            return heading
        heard_by = ", ".join(ask.data[kit.LISTENERS]).replace(", agent_", ", ") or kit.NOBODY
        return f"{heading} · {'can reach' if kit.TO in fields else 'heard by'} {heard_by}"

    def hints(self) -> Mapping[str, str]:
        return {
            QUANTITY: "to take or drop",
            ITEM: "to take from a mix",
            kit.MESSAGE: "It is sent with your next action.",
        }

    def retell(self, event: kit.Event) -> str | None:
        return None if event.kind in (OBSERVATION, kit.BOARD) else event.text

    def for_models(self) -> Sequence[str]:
        return ["For other actions, give a quantity of 0."]

    def _known_sites(self, seen: Mapping[str, Any]) -> dict[Place, Site]:
        board = self.view.last(kit.BOARD)
        remembered = board.data["sites"] if board else ()
        return {place_of(site): site for site in (*seen["sites"], *remembered)}

    def board(self, draft: Mapping[str, Any]) -> list[kit.Panel]:
        if (observation := self.view.last(OBSERVATION)) is None:
            return []
        known, seen = self.view.brief.facts, observation.data
        here, sites = place_of(seen), self._known_sites(seen)
        cells = {
            place: _cell(TABLE if is_table(site) else PILE_MARKS[next(iter(site["items"]))])
            for place, site in sites.items()
        }
        cells |= {place: _cell(mark) for place, mark in terrain_seen(known, seen).items()}
        for seat, mate in seen["teammates"].items():
            cells[place_of(mate)] = _agent(known.seats.index(seat))
        cells[here] = kit.Span(YOU, "strong")

        def cell(place: Place) -> kit.Span:
            ring = place[0] in (0, known.width - 1) or place[1] in (0, known.height - 1)
            return cells.get(place) or _cell(WALL if ring else FOG)

        xs = _window(here[0], known.width, max(WINDOW_COLUMNS, known.view))
        ys = _window(here[1], known.height, max(WINDOW_ROWS, known.view))
        picture = _picture(xs, ys, cell, spaced=2 * len(xs) <= WINDOW_COLUMNS)
        status: list[kit.Cell] = [
            f"Targets: {amounts(known.targets)}",
            f"You delivered {amounts(seen['delivered'])}",
            *(describe_teammate(seat, mate) for seat, mate in seen["teammates"].items()),
            *map(dated, sites.values()),
            kit.Span(f"{YOU} you  {FOG} fog  {LEGEND}", "muted"),
        ]
        result = self.view.last(RESULT)
        failed = "✗ " if result and not result.data["ok"] else ""
        news = any(
            event.kind == kit.MESSAGE
            and event.turn == observation.turn
            and event.seat != self.view.seat
            for event in self.view.events
        )
        title = f"{failed}{spot(here)} with {amounts(seen['load'])}{' ✉' * news}"
        return [kit.Lines(title, picture, wrap=False), kit.Lines("", status)]
