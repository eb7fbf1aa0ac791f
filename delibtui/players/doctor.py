"""One small structured call that shows whether a player is ready for a sweep."""

import threading
from contextlib import closing
from dataclasses import dataclass, replace

from delibtui.players.client import ModelClient
from delibtui.players.exchange import Completion, EndpointError, Exchange, Request, TransportError
from delibtui.players.faults import one_line
from delibtui.players.models import ModelSpec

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
