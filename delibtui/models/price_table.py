"""Hosted models' list prices, from the table inside genai-prices. Nothing is fetched.

The library is slow to import, so only a hosted model's first price loads it.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from delibtui.models.config import Prices
from delibtui.models.flex import STANDARD, TIER

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

_SNAPSHOT = re.compile(r"-(?:latest|\d{8}|\d{4}-\d\d-\d\d)$")
_CHECKED = re.compile(r"(?:verified|checked|as of)(?: on)? (\d{4}-\d\d-\d\d)", re.IGNORECASE)
_RATES = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok")
_NOT_BY_OUR_COUNTS = ("requests_kcount", "output_reasoning_mtok")


def listed_prices(seller: str, model: str, tier: str, prompt_tokens: int) -> Prices | None:
    """For one call, made now: a long prompt raises all of its rates, and so may the hour."""
    if (entry := _entry(seller, model.lower())) is None:
        return None
    now, context = datetime.now(UTC), {TIER: tier}
    # The library would give the standard price for a tier that it does not know.
    if tier != STANDARD and not any(
        variant.when == context and (not variant.constraint or variant.constraint.active(now))
        for variant in entry.price_variants or ()
    ):
        return None
    listed = vars(entry.get_prices(now, None if tier == STANDARD else context))
    if any(map(listed.get, _NOT_BY_OUR_COUNTS)):
        return None
    return _prices(*(_rate(listed.get(name), prompt_tokens) for name in _RATES))


@cache
def edition() -> str:
    """The table has no date of its own, but its notes say when prices were last checked."""
    from genai_prices import __version__
    from genai_prices.data import providers

    notes = [p.price_comments for p in providers]
    notes += [model.price_comments for p in providers for model in p.models]
    dates = _CHECKED.findall(" ".join(filter(None, notes)))
    return f"genai-prices {__version__}" + (f" of {max(dates)}" if dates else "")


@cache
def _entry(seller: str, model: str) -> "ModelInfo | None":
    """The library also matches parts of names, which gives a new variant an old one's price."""
    from genai_prices.data import providers

    entry = next((p.find_model(model) for p in providers if p.id == seller), None)
    if entry and {model, _SNAPSHOT.sub("", model)} & {entry.id.lower(), *_names(entry.match)}:
        return entry
    return None


def _names(clause: Any) -> Iterator[str]:
    for part in vars(clause).values():
        if isinstance(part, list):
            yield from (name for inner in part for name in _names(inner))
        else:
            yield str(part).lower()


def _rate(price: Any, prompt_tokens: int) -> Any:
    if not hasattr(price, "tiers"):
        return price
    return [price.base, *(tier.price for tier in price.tiers if prompt_tokens > tier.start)][-1]


@cache
def _prices(prompt: Any, completion: Any, read: Any, write: Any) -> Prices | None:
    if prompt is None or completion is None:
        return None
    return Prices(
        prompt=float(prompt),
        completion=float(completion),
        cached=float(prompt if read is None else read),
        cache_write=float(prompt if write is None else write),
    )
