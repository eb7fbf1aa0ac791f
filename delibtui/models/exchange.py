"""What passes between a model player and its client: requests, replies and failures."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pydantic_core

from delibtui.engine.schema import Record

ReplyMode = Literal["json_schema", "json", "text"]
CacheHints = Literal["none", "key", "breakpoints", "cache_control"]
TokenCapParameter = Literal["max_tokens", "max_completion_tokens"]

_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


@dataclass(frozen=True)
class Request:
    """One question to a model. `messages` holds (role, content) pairs, a user turn first."""

    system: str
    messages: tuple[tuple[str, str], ...]
    schema_name: str
    schema: Mapping[str, Any]
    temperature: float | None
    max_tokens: int
    # For a provider's cache: where the first message has prefixes that later requests begin with,
    # and a name for those requests. Without a name, they are all that share the system prompt.
    stable: Callable[[], Sequence[int]] = field(default=tuple, compare=False)
    conversation: str = ""
    form: Record | None = field(default=None, compare=False, repr=False)  # what gave `schema`
    # As `stable`, but the prefixes are those of this turn's next calls, which have other schemas.
    steps: Callable[[], Sequence[int]] = field(default=tuple, compare=False)
    seed: int | None = None  # replaces the one in the model's `extra`
    # Gives a wider schema, which the seat's other steps have too, for a cache that begins with it.
    shared_schema: Callable[[], Mapping[str, Any] | None] = field(
        default=lambda: None, compare=False, repr=False
    )
    # Only if no later request will begin as this one does: how much of the first message an earlier
    # one has left in the cache, given whether a schema goes before it.
    written: Callable[[bool], int] | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Usage:
    """What the server reported; None where it did not say.

    `prompt_tokens` includes cache reads and writes, and `completion_tokens` all thinking.
    """

    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cached_tokens: int | None = None
    reasoning_tokens: int | None = None
    cost_usd: float | None = None
    cache_write_tokens: int | None = None

    @property
    def is_whole(self) -> bool:
        return self.prompt_tokens is not None and self.completion_tokens is not None


@dataclass(frozen=True)
class Completion:
    """A model's answer, good or bad. `text` has no reasoning blocks and may be empty."""

    text: str
    finish_reason: str | None
    truncated: bool
    filtered: bool
    usage: Usage
    reasoning: str = ""  # the model's thinking, which no other seat may see
    refusal: str = ""  # if filtered, the server's own category or words, safe for a terminal
    only_thinking: bool = False  # it ended normally, but the server filed all of it as thinking


@dataclass(frozen=True)
class Exchange:
    """One HTTP attempt. `body` is what was sent; `completion` is None if the attempt failed."""

    body: dict[str, Any]
    reply_mode: str
    http_status: int | None
    raw_reply: str
    latency_s: float
    usage: Usage
    completion: Completion | None
    error: str | None
    unconfirmed: Usage | None = None  # what it may have been billed for, beyond `usage`


@dataclass(frozen=True)
class Wait:
    """A pause before trying again. `attempt` counts the failures so far, from 1."""

    player: str
    cause: str
    seconds: float
    attempt: int


class TransportError(Exception):
    """This request failed for good. Its episode fails, and can resume later."""


class Stopped(Exception):
    """The run was told to stop before a call or during a wait."""


def encode_body(body: Mapping[str, Any]) -> bytes:
    """The bytes that are sent for this body."""
    try:
        return pydantic_core.to_json(body)  # several times quicker on a prompt
    except pydantic_core.PydanticSerializationError:  # half of a surrogate pair
        return _to_json(body).encode(errors="replace")
