"""The utility tools. Each leaves a private note, worked out from the seat's own utility alone."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from delibtui.families.bargaining.game import deal_at
from delibtui.families.bargaining.knowledge import SEATS_KEPT, Knowledge
from delibtui.families.bargaining.rules import Offer, offers_in
from delibtui.families.bargaining.wording import describe_deal, figure
from delibtui.kit import Turn

UTILITIES = "utilities"
OPTIONS = "options"

RANGE_SHARES = (1, 0.75, 0.5, 0.25, 0)
OPTIONS_NEAR_TARGET = 4
TARGET_CONCESSION = 0.05  # of the room between the least it could take and its best
OFFERS_SHOWN = 40
OPTIONS_KEPT = 4096

Note = tuple[str, str, Mapping[str, float]]  # its kind, text and data


def note_utilities(turn: Turn) -> None:
    view = turn.view
    _write(turn, _utilities(turn, view.brief.facts, offers_in(view.events)))


def note_options(turn: Turn, target: float | None = None) -> None:
    """Deals near a target. With none named: the whole range, and a little under its last offer."""
    view = turn.view
    _write(turn, _options(view.brief.facts, offers_in(view.events), target))


def use_tools(turn: Turn) -> None:
    _write(turn, turn.once(_both))


def _write(turn: Turn, notes: Iterable[Note]) -> None:
    for note in notes:
        turn.note(*note)


def _both(turn: Turn) -> list[Note]:
    view = turn.view
    if not (known := view.brief.facts).settings.tools:
        return []
    offers = offers_in(view.events)
    return [*_utilities(turn, known, offers), *_options(known, offers, None)]


def _utilities(turn: Turn, known: Knowledge, offers: Sequence[Offer]) -> Iterator[Note]:
    if not (shown := offers[-OFFERS_SHOWN:]):
        return
    listed = ", ".join([f"[{o.turn}] {o.seat} {known.appraise(o.deal)[1]}" for o in shown])
    if not turn.ask.data["standing"]:
        yield UTILITIES, known.fill("tool_rejected", offers=listed), {}
        return
    worth, in_words = known.appraise(shown[-1].deal)
    text = known.fill("tool_offers", offers=listed, standing_utility=in_words)
    yield UTILITIES, text, {"standing_utility": worth}


def _options(known: Knowledge, offers: Sequence[Offer], target: float | None) -> Iterator[Note]:
    if (room := known.top - known.least) < 0:
        yield OPTIONS, known.fill("tool_no_deal"), {}
        return
    if target is None:
        yield OPTIONS, _whole_range(known), {}
        if not (mine := [offer for offer in offers if offer.seat == known.seat]):
            return
        target = known.utility(mine[-1].deal) - TARGET_CONCESSION * room
    target = min(max(target, known.least), known.top)
    yield OPTIONS, _near(known, target), {"target": target}


@lru_cache(maxsize=SEATS_KEPT)
def _whole_range(known: Knowledge) -> str:
    floors = (known.least + (known.top - known.least) * share for share in RANGE_SHARES)
    spread = dict.fromkeys(map(known.ladder.lowest_from, floors))
    return known.fill("tool_range", options=_listed(known, spread))


@lru_cache(maxsize=SEATS_KEPT)
def _near(known: Knowledge, target: float) -> str:
    near = known.ladder.around(target, known.least, OPTIONS_NEAR_TARGET)
    return known.fill("tool_target", target=figure(target), options=_listed(known, near))


def _listed(known: Knowledge, outcomes: Iterable[int]) -> str:
    return " | ".join([_option(known, outcome) for outcome in outcomes])


@lru_cache(maxsize=OPTIONS_KEPT)
def _option(known: Knowledge, outcome: int) -> str:
    deal = deal_at(known.issues, outcome)
    worth = figure(known.own.utility(known.issues, deal))
    return f"worth {worth}: {describe_deal(known.issues, deal)}"
