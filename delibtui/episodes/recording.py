"""What becomes of each HTTP attempt, a player's or a judge's: it is stored, counted and checked."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from delibtui.episodes.in_flight import InFlight
from delibtui.models.billing import worst_case
from delibtui.models.exchange import Completion, Exchange, Usage
from delibtui.models.payload import as_text, parse_reply
from delibtui.models.price_table import edition
from delibtui.models.spec import ModelSpec
from delibtui.players.model_player import CallKey
from delibtui.store.calls import Call
from delibtui.store.ledger import Flight, note_estimate

MAX_NAME_CHARS = 300

SetError = Callable[[str | None], None]  # of one stored call
# Told of each attempt, and of each reply that is to be played; often of both at once.
OnAttempt = Callable[[Call | None, Completion | None], None]


@dataclass
class Recording:
    """A `Recorder` for the attempts at one call."""

    key: CallKey
    spec: ModelSpec
    store: Callable[[Call, Mapping[str, Any], Callable[[], None]], SetError]
    check: Callable[[str, SetError], None]  # the model that a reply names
    on_attempt: OnAttempt
    in_flight: InFlight
    episode: str
    version: str | None = None  # of the labels that it is for
    _flight: int | None = None

    def on_send(self, size: int, cap: int) -> None:
        self._flight = self.in_flight.begin(partial(self._as_flight, size, cap))

    def _as_flight(self, size: int, cap: int) -> Flight:
        sender, most = self.in_flight.sender, _priced(self.spec, worst_case(size, cap, Usage()))
        return Flight(self.episode, self.version, sender, self.spec.player, *most)

    def _land(self, price_table: str | None) -> None:
        if price_table:
            store, player = self.in_flight.store, self.spec.player
            note_estimate(store, self.episode, self.version, player, price_table)
        if self._flight is not None:
            self.in_flight.end(self._flight)

    def __call__(self, exchange: Exchange, unplayed: str | None) -> Callable[[], None]:
        call, reply = as_call(self.key, self.spec, exchange), exchange.completion
        stored = call._replace(error=unplayed) if unplayed else call
        price_table = edition() if _is_estimate(self.spec, exchange, call) else None
        set_error = self.store(stored, exchange.body, partial(self._land, price_table))
        self.on_attempt(call, None if unplayed else reply)
        if reply and call.answered_by:
            self.check(call.answered_by, set_error)

        def play_after_all() -> None:
            set_error(None)
            self.on_attempt(None, reply)

        return play_after_all


def _is_estimate(spec: ModelSpec, exchange: Exchange, call: Call) -> bool:
    is_priced = exchange.usage.cost_usd is None and (call.cost_usd or call.unconfirmed_cost_usd)
    if not (is_priced and spec.seller):
        return False
    return not spec.prices or spec.is_estimated(spec.tier_served(parse_reply(exchange.raw_reply)))


def _priced(spec: ModelSpec, usage: Usage | None) -> tuple[int | None, int | None, float | None]:
    if usage is None:
        return None, None, None
    return usage.prompt_tokens, usage.completion_tokens, spec.cost_usd(usage)


def model_named_in(raw_reply: str) -> str | None:
    return _model_named(parse_reply(raw_reply))


def _model_named(reply: Mapping[str, Any]) -> str | None:
    name = as_text(reply.get("model"))
    return "".join(filter(str.isprintable, name)).strip()[:MAX_NAME_CHARS] or None


def as_call(key: CallKey, spec: ModelSpec, exchange: Exchange) -> Call:
    usage = known = exchange.usage
    if not usage.is_whole and (usage.prompt_tokens or usage.completion_tokens):
        prompt, completion = usage.prompt_tokens or 0, usage.completion_tokens or 0
        known = replace(usage, prompt_tokens=prompt, completion_tokens=completion)
    reply = parse_reply(exchange.raw_reply)
    more_prompt, more_completion, more_usd = _priced(spec, exchange.unconfirmed)
    return Call(
        *key,
        player=spec.player,
        reply_mode=exchange.reply_mode,
        http_status=exchange.http_status,
        error=None if exchange.completion else exchange.error or "failed",
        finish_reason=exchange.completion.finish_reason if exchange.completion else None,
        prompt_tokens=usage.prompt_tokens,
        completion_tokens=usage.completion_tokens,
        cached_tokens=usage.cached_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        reasoning_tokens=usage.reasoning_tokens,
        # A failure's cost is that of the counts it gave. An answer's is all of it, or unknown.
        cost_usd=spec.cost_usd(usage if exchange.completion else known, spec.tier_served(reply)),
        unconfirmed_prompt_tokens=more_prompt,
        unconfirmed_completion_tokens=more_completion,
        unconfirmed_cost_usd=more_usd,
        latency_s=exchange.latency_s,
        answered_by=_model_named(reply),
        raw_reply=exchange.raw_reply,
    )
