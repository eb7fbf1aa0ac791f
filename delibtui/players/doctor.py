"""One small structured call that shows whether a player is ready for a sweep."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from delibtui.errors import InputError
from delibtui.players.client import ModelClient
from delibtui.players.config import Config
from delibtui.players.exchange import Completion, EndpointError, Exchange, Request, TransportError
from delibtui.players.faults import one_line
from delibtui.players.models import ModelSpec, resolve_model
from delibtui.players.presets import DEFAULT_ENDPOINT

DEFAULT_VARIABLES = ("API_BASE_URL", "OPENAI_BASE_URL", "OPENAI_API_KEY")
PROBE_MODEL = "gpt-4.1-mini"
NOTHING_TO_TEST = (
    "No endpoint is set. Put API_BASE_URL and API_KEY in .env, add a model to config.toml "
    "(`delib init`), or name a player, as in: delib doctor ollama:qwen3:8b"
)
TIMEOUT_S = 30.0
# Room for a reasoning model to think before it answers.
_MAX_TOKENS = 1024
_SCHEMA = {
    "type": "object",
    "properties": {"ready": {"type": "boolean"}},
    "required": ["ready"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class Diagnosis:
    ok: bool
    summary: str


def examine(players: Sequence[str], config: Config, env: Mapping[str, str]) -> Iterator[Diagnosis]:
    """These players, or else every configured model and every endpoint that has none."""
    unvisited = [] if players else [n for n, e in config.endpoints.items() if e.base_url]
    if not players and any(env.get(variable) for variable in DEFAULT_VARIABLES):
        unvisited.insert(0, DEFAULT_ENDPOINT)
    if not (players or config.models or unvisited):
        yield Diagnosis(False, NOTHING_TO_TEST)
    visited = set()
    for player in players or config.models:
        try:
            spec = resolve_model(player, config, env)
        except InputError as error:
            yield Diagnosis(False, str(error))
        else:
            visited.add(spec.endpoint)
            yield diagnose(spec)
    for endpoint in dict.fromkeys(name for name in unvisited if name not in visited):
        try:
            diagnosis = diagnose(resolve_model(f"{endpoint}:{PROBE_MODEL}", config, env))
        except InputError as error:
            diagnosis = Diagnosis(False, str(error))
        note = (
            f" No model is configured for this endpoint, so {PROBE_MODEL} was asked for. "
            f"To test another: delib doctor {endpoint}:MODEL"
        )
        yield replace(diagnosis, summary=diagnosis.summary + note)


def diagnose(spec: ModelSpec) -> Diagnosis:
    request = Request(
        system="This is a connection test. Reply with one JSON object and nothing else.",
        messages=(("user", 'Reply with {"ready": true}'),),
        schema_name="connection_test",
        schema=_SCHEMA,
        temperature=spec.temperature,
        max_tokens=spec.max_tokens or _MAX_TOKENS,
    )
    exchanges: list[Exchange] = []
    notices: list[str] = []
    impatient = replace(spec, retries=0, timeout_s=min(spec.timeout_s, TIMEOUT_S))
    with closing(ModelClient(impatient, threading.Event(), notices.append)) as client:
        try:
            completion = client.complete(request, exchanges.append)
        except (EndpointError, TransportError) as error:
            ran_out = exchanges[-1].latency_s >= TIMEOUT_S
            note = f" This check waits only {TIMEOUT_S:g} s; a run waits {spec.timeout_s:g} s."
            return Diagnosis(False, f"{error}{note if ran_out else ''}")
    problem = _problem(completion)
    sentences = [
        f"{spec.player} at {spec.base_url} answered in {exchanges[-1].latency_s:.2f} s, "
        f"in reply mode {client.reply_mode}.",
        problem,
        _accounting(spec, completion),
    ]
    return Diagnosis(not problem, "\n".join([" ".join(filter(None, sentences)), *notices]))


def _problem(completion: Completion) -> str:
    if completion.filtered:
        return "A content filter blocked the reply."
    if completion.truncated:
        return "The reply was cut off: raise max_tokens, or turn the model's thinking off."
    if not completion.text:
        return "The reply was empty."
    if "{" not in completion.text:
        return f"The reply held no JSON: {one_line(completion.text)!r}."
    return ""


def _accounting(spec: ModelSpec, completion: Completion) -> str:
    usage = completion.usage
    if usage.prompt_tokens is None or usage.completion_tokens is None:
        return "Usage is not reported, so tokens cannot be counted."
    if spec.cost_usd(usage) is None:
        return "Usage is reported; for costs, set usd_per_million_tokens in config.toml."
    return "Usage is reported and its cost is known."
