"""The flex tier: the same answers for about half the price, when the provider has room. Pure."""

import re

from delibtui.errors import InputError
from delibtui.models.presets import PRESETS

TIER, FLEX, STANDARD = "service_tier", "flex", "default"
TIMEOUT_S = 900.0  # as OpenAI's guide suggests
PATIENCE_S = 3600.0  # of one call, while there is no room for it

# By its words, since a full tier may carry the code of a rate limit.
_NAMES_A_RATE = re.compile(r"rate limit|per min|quota\b|\b[rt]pm\b")


def may_offer_flex(provider: str | None) -> bool:
    """A server that is no preset may be a gateway to one that does."""
    return provider is None or PRESETS[provider].has_flex


def require_flex(player: str, provider: str | None, asked_tier: object) -> None:
    if not may_offer_flex(provider):
        known = ", ".join(name for name, preset in PRESETS.items() if preset.has_flex)
        why = (
            "Groq's flex raises rate limits and saves no money"
            if provider == "groq"
            else f"delib knows of no flex tier at {provider}"
        )
        raise InputError(
            f"Player {player!r}: {why}. Remove flex = true from config.toml; it is for {known}."
        )
    if asked_tier not in (None, FLEX):
        raise InputError(
            f"Player {player!r} has flex = true, and another {TIER} under extra. "
            "Remove one of them from config.toml."
        )


def has_no_room(status: int, complaint: str) -> bool:
    """OpenAI says so with a 429 and Gemini with a 503. Neither is billed."""
    return status in (429, 503) and not _NAMES_A_RATE.search(complaint)
