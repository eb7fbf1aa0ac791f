"""The form of request that one model accepts, and how a refusal changes it. Pure."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from delibtui.models import caching, shared_schema
from delibtui.models.complaints import blames_one_schema, names_format, refuses_schema
from delibtui.models.exchange import CacheHints, ReplyMode, Request, TokenCapParameter, encode_body
from delibtui.models.spec import ModelSpec

JSON_REMINDER = "Reply with one JSON object."
TEMPERATURE = "takes_temperature"

_NAMES_SYSTEM_TURN = re.compile(
    r"roles must alternate|developer instruction is not enabled"
    r"|\bsystem\b.{0,40}(?:not (?:supported|allowed)|unsupported)"
    r"|(?:not support|n't support|unsupported|invalid role).{0,40}\bsystem\b"
)
_NAMES_CACHE_HINT = re.compile(
    r"prompt.cach|cache.control|breakpoint|content\b.{0,60}\b(?:string|array|list)\b"
)
_UNSUPPORTED = re.compile(
    r"unsupported.parameter|not (?:supported|permitted|allowed)|extra_forbidden|unrecognized"
    r"|unknown (?:parameter|field|name)|unexpected|instead"
)
_OUT_OF_RANGE = re.compile(r"between|range|less than|at most|maximum|must be in|<=")


@dataclass(frozen=True)
class Change:
    """One field of a dialect gets another value, for one schema's requests or for all."""

    trait: str
    was: Any
    to: Any
    phrase: str = field(compare=False)
    schema: int | None = None


def schema_key(request: Request) -> int:
    return hash(encode_body(dict(request.schema)))


@dataclass(frozen=True)
class Dialect:
    reply_mode: ReplyMode
    token_cap_parameter: TokenCapParameter
    takes_temperature: bool = True
    takes_system_turn: bool = True
    takes_stream_options: bool = True
    cache_hints: CacheHints = "none"
    takes_shared_schema: bool = True

    def body(self, spec: ModelSpec, request: Request) -> dict[str, Any]:
        body = {"model": spec.model, **spec.extra, self.token_cap_parameter: request.max_tokens}
        if request.seed is not None:
            body["seed"] = request.seed
        if self.takes_temperature and request.temperature is not None:
            body["temperature"] = request.temperature
        sent = self.as_sent(spec, request)
        if self.reply_mode == "json_schema":
            schema = {"name": sent.schema_name, "strict": True, "schema": dict(sent.schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif self.reply_mode == "json":
            body["response_format"] = {"type": "json_object"}
        if spec.stream:
            body["stream"] = True
            if self.takes_stream_options:
                body.setdefault("stream_options", {"include_usage": True})
        for name, value in caching.options(self.cache_hints, request).items():
            body.setdefault(name, value)
        messages, sends_schema = self._messages(request), self.reply_mode == "json_schema"
        body["messages"] = caching.marked(
            self.cache_hints, messages, request, sends_schema, sent is not request
        )
        return body

    def as_sent(self, spec: ModelSpec, request: Request) -> Request:
        """With the schema that this server is given."""
        wanted = caching.wants_one_schema(self.cache_hints, spec.provider, spec.model)
        if wanted and (shared := self._shared_schema(request)):
            return replace(request, schema_name=shared_schema.NAME, schema=shared)
        return request

    def _shared_schema(self, request: Request) -> Mapping[str, Any] | None:
        may_share = self.takes_shared_schema and self.cache_hints != "none"
        return request.shared_schema() if may_share and self.reply_mode == "json_schema" else None

    def _messages(self, request: Request) -> list[dict[str, str]]:
        system = request.system
        # Servers refuse JSON mode unless the prompt has the word in it.
        if self.reply_mode == "json":
            texts = (system, *(content for _, content in request.messages))
            if not any("json" in text.lower() for text in texts):
                system += f"\n\n{JSON_REMINDER}"
        messages = [{"role": "system" if self.takes_system_turn else "user", "content": system}]
        for role, content in request.messages:
            # Many chat templates refuse two turns in a row from one role.
            if role == messages[-1]["role"]:
                messages[-1]["content"] += f"\n\n{content}"
            else:
                messages.append({"role": role, "content": content})
        return messages

    def after_refusal(self, complaint: str, request: Request) -> Change | None:
        """What to try next, or None if no change would help."""
        if self.cache_hints != "none" and _NAMES_CACHE_HINT.search(complaint):
            keeps_key = self.cache_hints != "key" and "prompt_cache_key" not in complaint
            hints = "key" if keeps_key else "none"
            phrase = f"using cache_hints {hints} instead of {self.cache_hints}"
            return Change("cache_hints", self.cache_hints, hints, phrase)
        if self.takes_stream_options and re.search("stream_options|include_usage", complaint):
            phrase = "sending no stream_options, so usage may go unreported"
            return Change("takes_stream_options", True, False, phrase)
        if names_format(complaint) and (looser := self.step_down(complaint, request)):
            return looser
        sent = self.token_cap_parameter
        if sent in complaint and _UNSUPPORTED.search(complaint):
            other = "max_completion_tokens" if sent == "max_tokens" else "max_tokens"
            return Change("token_cap_parameter", sent, other, f"sending {other} instead of {sent}")
        sent_temperature = self.takes_temperature and request.temperature is not None
        # A value out of range is the user's to correct: dropping it would change the experiment.
        if sent_temperature and "temperature" in complaint and not _OUT_OF_RANGE.search(complaint):
            phrase = "sending no temperature, so the model's default applies"
            return Change(TEMPERATURE, True, False, phrase)
        if self.takes_system_turn and _NAMES_SYSTEM_TURN.search(complaint):
            phrase = "putting the system prompt into the first user turn"
            return Change("takes_system_turn", True, False, phrase)
        return self.step_down(complaint, request) if refuses_schema(complaint) else None

    def step_down(self, complaint: str, request: Request) -> Change | None:
        """To the step's own schema, or else the next looser reply mode, if there is one."""
        if complaint and self._shared_schema(request):
            phrase = f"sending the step {request.schema_name} its own schema"
            return Change("takes_shared_schema", True, False, phrase, schema_key(request))
        if self.reply_mode == "text":
            return None
        mode = "json" if self.reply_mode == "json_schema" else "text"
        phrase = f"using reply mode {mode} instead of {self.reply_mode}"
        if self.reply_mode == "json_schema" and blames_one_schema(complaint):
            phrase += f" for a schema of the step {request.schema_name}"
            return Change("reply_mode", self.reply_mode, mode, phrase, schema_key(request))
        return Change("reply_mode", self.reply_mode, mode, phrase)
