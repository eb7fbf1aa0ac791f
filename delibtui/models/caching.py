"""Hints that let a provider reuse a prompt's start. No word of the prompt changes. Pure."""

import re
from itertools import pairwise
from typing import Any

from delibtui.engine.prompts import digest
from delibtui.models.exchange import CacheHints, Request

_MARKS = {
    "breakpoints": {"prompt_cache_breakpoint": {"mode": "explicit"}},
    "cache_control": {"cache_control": {"type": "ephemeral"}},
}
_READ_BREAKPOINTS = 50  # OpenAI looks at no more than the latest
_BEFORE_BREAKPOINTS = re.compile(
    r"gpt-?(?:[34]|5(?![.-]?(?:[6-9]|1\d)(?!\d))|oss)|\bo[134]\b", re.I
)
# With reads at half price, a wider schema costs as much as it saves.
_DEAR_READS = re.compile(r"gpt-?(?:3|4(?![.-]?1(?!\d))|oss)|\bo(?:1|3-mini)\b", re.I)


def usual_hints(provider: str | None, model: str) -> CacheHints:
    """A model of unknown age gets breakpoints: an old one refuses them, which costs nothing."""
    maker = model.lstrip("~").partition("/")[0] if provider == "openrouter" else provider
    if maker in ("openai", "azure"):
        return "key" if _BEFORE_BREAKPOINTS.search(model) else "breakpoints"
    if provider == "openrouter":
        return "cache_control" if maker == "anthropic" else "key"
    return "none"


def wants_one_schema(hints: CacheHints, provider: str | None, model: str) -> bool:
    """Elsewhere the cache does not begin with the schema, and a step's own guides a model best."""
    if hints != "key":
        return hints in _MARKS
    is_openai = provider != "openrouter" or model.lstrip("~").startswith("openai/")
    return is_openai and not _DEAR_READS.search(model)


def options(hints: CacheHints, request: Request) -> dict[str, Any]:
    """Without `explicit`, OpenAI also charges for writing the end, which never comes again."""
    if hints == "none":
        return {}
    explicit = {"prompt_cache_options": {"mode": "explicit"}} if hints == "breakpoints" else {}
    return explicit | {"prompt_cache_key": request.conversation or digest(request.system)}


def marked(
    hints: CacheHints,
    messages: list[dict[str, Any]],
    request: Request,
    sends_schema: bool,
    is_shared: bool,
) -> list[Any]:
    """The system turn is marked, and the first user turn is cut into parts that recur.

    A schema is cached ahead of the messages, so steps that each have their own can share nothing.
    """
    if hints not in _MARKS or [message["role"] for message in messages[:2]] != ["system", "user"]:
        return messages
    system, user, *rest = messages
    text, mark = user["content"], _MARKS[hints]
    ends = request.stable()
    # A write costs extra, so a last request is marked only as far as it can read.
    if request.written:
        written = request.written(sends_schema)
        if not (ends := [end for end in ends if end <= written]):
            return messages
    steps_share = ends and (is_shared or not sends_schema) and not request.written
    steps = [end for end in request.steps() if end > ends[-1]] if steps_share else []
    parts = [_part(text[start:end]) for start, end in pairwise((0, *ends, *steps, len(text)))]
    stable = parts[:-1]
    # OpenAI reads only at a mark. Anthropic allows four, and looks back from each by itself.
    if hints == "breakpoints":
        latest = stable[2 - _READ_BREAKPOINTS :]
    else:
        latest = stable[: len(ends)][-1:] + stable[-1:]
    for part in stable[:1] + latest:
        part |= mark
    if system["content"].strip():
        system = system | {"content": [_part(system["content"]) | mark]}
    return [system, user | {"content": parts} if stable else user, *rest]


def unmarked(messages: list[dict[str, Any]]) -> list[dict[str, str]]:
    """Messages that were sent, each as one text again."""
    return [{"role": m["role"], "content": _text(m["content"])} for m in messages]


def _text(content: str | list[dict[str, Any]]) -> str:
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _part(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}
