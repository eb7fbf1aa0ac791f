"""What is kept for a seat between rounds: a map of piles and tables, and a short history."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from delibtui.engine.events import REASONING, Event
from delibtui.engine.speech import MESSAGE, STATE
from delibtui.families.grid.game import GridGame, Place
from delibtui.families.grid.settings import GridSettings
from delibtui.families.grid.sight import OBSERVATION, Site, field_of_view, is_table, place_of

RESULT = "result"
ACTING_STEPS = ("act", "move")

KEPT_ROUNDS = 8
SHOWN_ENTRIES = 8
RECENT = 3


def nearest(sites: Iterable[Site], here: Place, *, tables: bool) -> list[Site]:
    def straight_line(site: Site) -> tuple[int, int, int]:
        x, y = site["at"]
        return (x - here[0]) ** 2 + (y - here[1]) ** 2, x, y

    return sorted((site for site in sites if is_table(site) == tables), key=straight_line)


class SiteMap:
    def __init__(self, game: GridGame) -> None:
        self._game = game
        self.sites: dict[Place, Site] = {}
        # Kept for empty cells too, so that old news cannot bring back a pile that has gone.
        self._known_as_of: dict[Place, int] = {}

    def see(self, seen: Mapping[str, Any]) -> None:
        now = seen["round"]
        in_view = dict.fromkeys(product(*field_of_view(self._game, place_of(seen))), now)
        self._known_as_of |= in_view
        self.sites = {
            place: site
            for place, site in self.sites.items()
            if place not in in_view and now - site["seen"] <= KEPT_ROUNDS
        } | {place_of(site): site for site in seen["sites"]}

    def hear(self, sites: Iterable[Site]) -> None:
        for site in sites:
            if site["seen"] > self._known_as_of.get(place := place_of(site), 0):
                self.sites[place], self._known_as_of[place] = site, site["seen"]

    def shown(self, here: Place) -> list[Site]:
        """The nearest table and the two nearest piles, and then the freshest of the rest."""
        tables = nearest(self.sites.values(), here, tables=True)
        piles = nearest(self.sites.values(), here, tables=False)
        rest = sorted([*tables[1:], *piles[2:]], key=lambda site: -site["seen"])
        return [*tables[:1], *piles[:2], *rest][:SHOWN_ENTRIES]


def recent_history(settings: GridSettings, seat: str, events: Sequence[Event]) -> list[Event]:
    """The latest observation with what came just before it, and with memory a little more."""
    start = next((i for i in reversed(range(len(events))) if events[i].kind == OBSERVATION), 0)
    if not start:
        return list(events)
    last_round = events[start].turn
    depth = 0 if settings.memory == "none" else RECENT
    # The gate is shown the last message from each teammate that it could choose.
    gating = depth and settings.routing == "gated"
    candidates = set(events[start].data["teammates"]) if gating else set()
    counts: Counter[str] = Counter()
    received: set[tuple[int, str | None]] = set()
    kept = []
    for event in reversed(events[:start]):
        fresh, recent = event.turn == last_round, event.turn > last_round - depth
        if event.origin == "player":
            if recent and event.kind == REASONING and event.data["step"] in ACTING_STEPS:
                # Prompts leave out the private steps of past turns, and quote a seat's events.
                kept.append(replace(event, origin="game"))
            elif fresh:
                kept.append(event)
        elif event.kind == MESSAGE and event.seat == seat:
            counts["sent"] += 1
            if counts["sent"] <= depth:
                kept.append(event)
        elif event.kind == MESSAGE:
            counts["received"] += 1
            if fresh or counts["received"] <= depth or event.seat in candidates:
                candidates.discard(event.seat)
                received.add((event.turn, event.seat))
                kept.append(event)
        elif (event.kind == RESULT and (fresh or recent)) or (
            event.kind == STATE and (event.turn, event.seat) in received
        ):
            kept.append(event)
    return [*reversed(kept), *events[start:]]
