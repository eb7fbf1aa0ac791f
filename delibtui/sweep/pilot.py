"""What the models of stored episodes used, at today's prices, as if each had played to its end."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import isnan, nan
from statistics import fmean, stdev
from typing import NamedTuple

from delibtui.models.exchange import Usage
from delibtui.models.flex import TIER
from delibtui.models.spec import ModelSpec, cost_at
from delibtui.store.database import Store
from delibtui.store.episodes import Episode

MOST_SAVED = 0.9  # of a prompt's price, by a cache
MOST_EPISODES = 300  # the latest; more would tell little more

# A reply with no counts goes by its length. A timeout's worst case is no forecast.
_CALLS = """SELECT player, turn, seat, step, error IS NULL,
        coalesce(prompt_tokens, unconfirmed_prompt_tokens, 0),
        coalesce(completion_tokens, unconfirmed_completion_tokens, 0),
        cached_tokens, cache_write_tokens, cost_usd,
        (SELECT json_extract(text, '$.service_tier') FROM texts WHERE id = options_text)
    FROM calls WHERE episode = ? AND (error IS NULL OR prompt_tokens IS NOT NULL)"""


class Use(NamedTuple):
    """Dollars are NaN where a call has no price."""

    steps: float = 0  # the calls that there would be if no reply were asked for again
    calls: float = 0
    prompt_tokens: float = 0
    completion_tokens: float = 0
    prompt_usd: float = 0  # as if there were no cache
    completion_usd: float = 0
    saved_usd: float = 0  # by the cache

    @property
    def usd(self) -> float:
        return self.prompt_usd + self.completion_usd - self.saved_usd

    def scaled(self, steps: float, prompts: float, cached: float | None = None) -> "Use":
        saved = prompts if cached is None else cached
        if self.saved_usd > 0:
            saved = min(saved, prompts * max(MOST_SAVED * self.prompt_usd / self.saved_usd, 1))
        factors = steps, steps, prompts, steps, prompts, steps, saved
        return Use(*(part * factor for part, factor in zip(self, factors, strict=True)))


Uses = dict[str, Use]  # by player


def summed(uses: Iterable[Use], times: float = 1) -> Use:
    return Use(*(times * sum(parts) for parts in zip(*uses, strict=True)))


def _mean(samples: Sequence[Uses]) -> Uses:
    names = dict.fromkeys(name for sample in samples for name in sample)
    return {n: summed((s.get(n, Use()) for s in samples), 1 / len(samples)) for n in names}


@dataclass(frozen=True)
class Pilot:
    episodes: list[Episode]  # those that made calls
    mean: Uses
    margin: float | None  # two standard errors of the mean, as a share of it
    open_ended: int  # cut short after outlasting all that finished, and so taken at their longest

    @property
    def finished(self) -> int:
        return sum(episode.is_over for episode in self.episodes)


def read_pilot(
    store: Store,
    episodes: Iterable[Episode],
    spec_of: Callable[[str], ModelSpec],
    most_steps: Callable[[Episode], float],
) -> Pilot | None:
    """Short games finish first, so the episodes that were cut short cannot just be left out.

    Each counts as the mean of those that got further, as in Kaplan and Meier's estimate.
    """
    whole_plays = (e for e in episodes if e.status != "replaced" and not e.dropouts)
    latest = sorted(whole_plays, key=lambda episode: episode.started_at)[-MOST_EPISODES:]
    used = [(episode, _uses(store, episode, spec_of)) for episode in latest]
    used = [(episode, uses) for episode, uses in used if episode.is_over or _steps(uses)]
    if not any(uses for _, uses in used):
        return None
    ended, open_ended = [(_steps(uses), uses) for e, uses in used if e.is_over], 0
    cut = [(_steps(uses), episode, uses) for episode, uses in used if not episode.is_over]
    for steps, episode, uses in sorted(cut, key=lambda item: -item[0]):
        further = [other for reached, other in ended if reached > steps]
        if not further:
            longer = max(most_steps(episode) / steps, 1)
            further = [{name: use.scaled(longer, longer) for name, use in uses.items()}]
            open_ended += longer > 1
        ended.append((steps, _mean(further)))
    samples = [uses for _, uses in ended]
    return Pilot([e for e, _ in used], _mean(samples), _margin(samples), open_ended)


def _steps(uses: Uses) -> float:
    return sum(use.steps for use in uses.values())


def _margin(samples: Sequence[Uses]) -> float | None:
    totals = [summed(uses.values()) for uses in samples]
    sizes = [total.usd for total in totals]
    if any(map(isnan, sizes)) or not any(sizes):
        sizes = [total.prompt_tokens + total.completion_tokens for total in totals]
    if len(sizes) < 2 or not any(sizes):
        return None
    return float(2 * stdev(sizes) / len(sizes) ** 0.5 / fmean(sizes))


def _uses(store: Store, episode: Episode, spec_of: Callable[[str], ModelSpec]) -> Uses:
    calls: dict[str, list[Use]] = {}
    asked = set()
    for player, turn, seat, step, is_answer, *counts, paid, tier in store.rows(
        _CALLS, (episode.id,)
    ):
        is_step = is_answer and (turn, seat, step) not in asked
        if is_step:
            asked.add((turn, seat, step))
        spec = spec_of(player)
        is_as_today = tier == spec.extra.get(TIER) and not episode.price_table
        use = use_of_call(spec, paid if is_as_today else None, *counts)
        calls.setdefault(player, []).append(use._replace(steps=is_step))
    return {player: summed(uses) for player, uses in calls.items()}


def use_of_call(
    spec: ModelSpec, paid_usd: float | None, sent: int, received: int, read: int, written: int
) -> Use:
    """What the server charged comes before the table, but not before the user's prices."""
    paid_usd = None if spec.prices else paid_usd
    if not (prices := spec.prices_at(None, sent)):
        each = nan if paid_usd is None else paid_usd / (sent + received or 1)
        return Use(1, 1, sent, received, each * sent, each * received)
    prompt, completion = cost_at(prices, Usage(sent)), cost_at(prices, Usage(0, received))
    listed = cost_at(prices, Usage(sent, received, read, cache_write_tokens=written))
    share = paid_usd / listed if paid_usd is not None and listed else 1
    parts = prompt, completion, prompt + completion - listed
    return Use(1, 1, sent, received, *(share * usd for usd in parts))
