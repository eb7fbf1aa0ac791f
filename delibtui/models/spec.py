"""From a player's name to all that is needed to call it: model id, URL, key and settings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

from pydantic import SecretStr

from delibtui.engine.player_names import HUMAN, is_bot, is_function, is_negmas
from delibtui.errors import InputError
from delibtui.models import flex
from delibtui.models.caching import usual_hints
from delibtui.models.config import TIMEOUT_S, Config, EndpointConfig, ModelConfig, Prices
from delibtui.models.credentials import Address, parse_address
from delibtui.models.exchange import CacheHints, ReplyMode, TokenCapParameter, Usage
from delibtui.models.presets import DEFAULT_ENDPOINT, PAPER_MODELS, PRESETS, PaperModel, Preset
from delibtui.models.price_table import listed_prices
from delibtui.models.routes import Route, shown_variable

CACHE_WRITE_FACTOR = 1.25  # of the prompt price, wherever writes are reported
THINKING, TEMPLATE_OPTIONS = "enable_thinking", "chat_template_kwargs"

_SELF_HOSTED = ("vllm", "sglang", "llamacpp")
# Google warns that below its own default of 1, Gemini 3 may loop or reason worse.
_NEEDS_TEMPERATURE_1 = re.compile(r"gemini-(?:[3-9](?!\d)|[a-z-]+-latest)", re.IGNORECASE)
_COMMON_BOTS = ("honest", "silent", "random")


@dataclass(frozen=True)
class ModelSpec:
    """One model at one endpoint. Its settings, such as `temperature`, are None unless set."""

    player: str
    model: str
    address: Address
    endpoint: str = DEFAULT_ENDPOINT
    provider: str | None = None  # the preset whose habits this server has
    api_key: SecretStr | None = None
    key_variable: str | None = None
    answers_as: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    scratchpad: bool | None = None
    instructions: str | None = None
    reply_mode: ReplyMode = "json_schema"
    token_cap_parameter: TokenCapParameter = "max_tokens"
    timeout_s: float = TIMEOUT_S
    retries: int = 8
    detect_cut_prompts: bool = True
    stream: bool = False
    cache_hints: CacheHints = "none"
    extra: Mapping[str, Any] = field(default_factory=dict)
    prices: Prices | None = None  # the user's own, for the tier that is asked for
    seller: str | None = None  # whose list prices hold at this address
    is_flex: bool = False
    patience_s: float = flex.PATIENCE_S
    implied: frozenset[str] = frozenset()  # what its name implied, and the user did not write
    suggestion: str = ""  # the player that may have been meant, should the server know no such id

    @property
    def base_url(self) -> str:
        """Without its login and query, so safe to show."""
        return self.address.base_url

    @property
    def tier(self) -> str:
        """The one that is asked for."""
        return _tier(self.extra.get(flex.TIER))

    def tier_served(self, reply: Mapping[str, Any]) -> str:
        """A server that names none may have ignored the request for flex, and is not trusted."""
        if named := reply.get(flex.TIER):
            return _tier(named)
        return "unstated" if self.is_flex else self.tier

    def without_flex(self) -> "ModelSpec":
        if not self.is_flex:
            return self
        extra = {key: value for key, value in self.extra.items() if key != flex.TIER}
        timeout_s = min(self.timeout_s, TIMEOUT_S)
        return replace(self, is_flex=False, extra=extra, timeout_s=timeout_s, prices=None)

    def _own_prices(self, tier: str | None = None) -> Prices | None:
        return None if self.is_flex and tier not in (None, flex.FLEX) else self.prices

    def prices_at(self, tier: str | None = None, prompt_tokens: int = 0) -> Prices | None:
        """The user's own, else the table's. With no `tier`, at the one that is asked for."""
        if (own := self._own_prices(tier)) or not self.seller:
            return own
        return listed_prices(self.seller, self.model, tier or self.tier, prompt_tokens)

    def is_estimated(self, tier: str | None = None) -> bool:
        """Whether its prices are the table's."""
        return not self._own_prices(tier) and self.prices_at(tier) is not None

    def cost_usd(self, usage: Usage, tier: str | None = None) -> float | None:
        """Of one call: the server's own figure, else one from the prices, else None."""
        if usage.cost_usd is not None:
            return usage.cost_usd
        if usage.prompt_tokens is None or usage.completion_tokens is None:
            return None
        prices = self.prices_at(tier, usage.prompt_tokens)
        return cost_at(prices, usage) if prices else None

    def identity(self) -> dict[str, Any]:
        """What changes this player's answers. Moving the server or its key does not."""
        persona = {"instructions": self.instructions} if self.instructions else {}
        unwritten = self.implied & {flex.TIER}
        extra = {key: value for key, value in self.extra.items() if key not in unwritten}
        return {"model": self.model, "extra": extra, **persona}


def cost_at(prices: Prices, usage: Usage) -> float:
    prompt = usage.prompt_tokens or 0
    read = min(usage.cached_tokens or 0, prompt)
    written = min(usage.cache_write_tokens or 0, prompt - read)
    usual_write_price = CACHE_WRITE_FACTOR * prices.prompt
    return (
        (prompt - read - written) * prices.prompt
        + read * (prices.prompt if prices.cached is None else prices.cached)
        + written * (usual_write_price if prices.cache_write is None else prices.cache_write)
        + (usage.completion_tokens or 0) * prices.completion
    ) / 1e6


def _tier(name: object) -> str:
    """Providers have several names for the standard one."""
    is_standard = name in (None, "auto", "standard", "standard_only", "on_demand")
    return flex.STANDARD if is_standard else str(name)


def resolve_model(
    player: str, config: Config, env: Mapping[str, str], *, offline: bool = False
) -> ModelSpec:
    """Look a player up without calling anything. What is missing is an InputError.

    `offline` is for a forecast, which needs no URL or key, and gives a spec that cannot be called.
    """
    if is_bot(player) or is_function(player) or is_negmas(player):
        kind = "function" if is_function(player) else "bot"
        raise InputError(f"{player!r} is a {kind}, which needs no endpoint.")
    entry = config.models.get(player, ModelConfig())
    paper = PAPER_MODELS.get(player) if entry.model is None else None
    named = paper or PaperModel(entry.model or player)
    name, model = config.split(named.model)
    if entry.endpoint is not None and (entry.model or entry.endpoint != name):
        name, model = entry.endpoint, named.model
    if not model.strip() or not model.isprintable():
        raise InputError(f"The player {player!r} names no model. Write MODEL or PROVIDER:MODEL.")

    endpoint = config.endpoints.get(name, EndpointConfig())
    suggestion = _suggest_player(player, config)
    try:
        route = Route("http://offline.invalid") if offline else config.route(name, model, env)
        key_variable, api_key = _read_key(route, name, env)
    except InputError as error:
        # Ollama has models called mistral:7b and the like.
        if name in PRESETS and re.match(r"latest$|[\dx.]+b\b", model):
            suggestion += f" To send this id to the default endpoint, write 'default:{player}'."
        raise InputError(f"Player {player!r}: {error}{suggestion}") from None

    address = parse_address(route.url)
    owners = (known for known, preset in PRESETS.items() if preset.owns(address.base_url))
    provider = name if name in PRESETS else next(owners, None)
    habits = PRESETS[provider] if provider else Preset(address.base_url)
    extra = named.extra | endpoint.extra | entry.extra
    implied, temperature = set(), entry.temperature
    switches = named.template_switches or ((THINKING,) if provider in _SELF_HOSTED else ())
    if switches and THINKING in extra and TEMPLATE_OPTIONS not in extra:
        extra[TEMPLATE_OPTIONS] = dict.fromkeys(switches, extra[THINKING])
        implied.add(TEMPLATE_OPTIONS)
    if temperature is None and _NEEDS_TEMPERATURE_1.search(model):
        temperature = 1.0
        implied.add("temperature")
    host = _host(name, model, config, env)
    if endpoint.flex if entry.flex is None else entry.flex:
        flex.require_flex(player, provider or host, extra.get(flex.TIER))
        implied |= {flex.TIER} - extra.keys()
        extra[flex.TIER] = flex.FLEX
    is_flex = flex.TIER in implied or (
        extra.get(flex.TIER) == flex.FLEX and host is not None and PRESETS[host].has_flex
    )
    is_usual_timeout = endpoint.timeout_s == TIMEOUT_S  # the starter config writes it out
    return ModelSpec(
        player=player,
        model=model,
        address=address,
        endpoint=name,
        provider=provider,
        api_key=api_key,
        key_variable=key_variable,
        answers_as=entry.answers_as,
        temperature=temperature,
        max_tokens=entry.max_tokens,
        scratchpad=entry.scratchpad,
        instructions=entry.instructions,
        reply_mode=entry.reply_mode or endpoint.reply_mode or habits.reply_mode,
        token_cap_parameter=endpoint.token_cap_parameter or habits.token_cap_parameter,
        timeout_s=flex.TIMEOUT_S if is_flex and is_usual_timeout else endpoint.timeout_s,
        retries=endpoint.retries,
        detect_cut_prompts=endpoint.detect_cut_prompts,
        stream=endpoint.stream,
        cache_hints=entry.cache_hints or endpoint.cache_hints or usual_hints(provider, model),
        extra=extra,
        prices=entry.usd_per_million_tokens,
        seller=PRESETS[host].seller if host else None,
        is_flex=is_flex,
        implied=frozenset(implied),
        suggestion=suggestion,
    )


def _host(endpoint: str, model: str, config: Config, env: Mapping[str, str]) -> str | None:
    """The preset at whose own address the calls arrive, whatever the endpoint is called."""
    try:
        url = config.route(endpoint, model, env).base_url
    except InputError:  # only a forecast gets this far without an address
        return None
    return next((name for name, preset in PRESETS.items() if preset.owns(url)), None)


def _read_key(
    route: Route, endpoint_name: str, env: Mapping[str, str]
) -> tuple[str | None, SecretStr | None]:
    """The variable's name as it may be shown, and the key."""
    shown = {name: shown_variable(name, endpoint_name) for name in route.key_variables}
    for variable in route.key_variables:
        if key := env.get(variable, "").strip():
            if not re.fullmatch(r"[!-~]+", key):
                raise InputError(
                    f"the key in {shown[variable]} holds a space, a line break or a character "
                    "outside ASCII, which cannot go into a header. Copy it again."
                )
            return shown[variable], SecretStr(key)
    if route.key_required:
        names = " or ".join(shown.values())
        raise InputError(f"no key is set. Set {names} in .env or the environment.")
    return next(iter(shown.values()), None), None


def _suggest_player(player: str, config: Config) -> str:
    """A sentence naming the configured model, preset or bot that is spelt most like this."""
    if player in config.models or player in PAPER_MODELS:
        return ""
    prefix, rest = [*re.split(r"[:/]", player, maxsplit=1), ""][:2]
    known = {name.casefold(): name for name in [*PAPER_MODELS, *config.models, HUMAN]}
    for bot in _COMMON_BOTS:
        known[bot] = known[f"bot:{bot}"] = f"bot:{bot}"
    if nearest := get_close_matches(player.casefold(), known, 1, cutoff=0.75):
        meant = known[nearest[0]]
    elif nearest := get_close_matches(prefix.casefold(), ["bot", *config.endpoint_names], 1, 0.75):
        meant = f"{nearest[0]}:{rest or 'MODEL'}"
    else:
        return ""
    return "" if meant == player else f" Did you mean {meant!r}?"
