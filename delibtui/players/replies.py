"""Reading a chat-completions reply. Pure, so a stored reply reads the same on resume."""

import json
import re
from typing import Any

from delibtui.players.exchange import Completion, Usage

_SERVER_FAULT_REASONS = {"error", "insufficient_system_resource", "aborted", "abort"}
_TRUNCATED_REASONS = {"length", "max_tokens"}
_FILTERED_REASONS = {"content_filter", "safety", "prohibited_content", "recitation", "refusal"}
_FILTERED_CODES = {"content_filter", "data_inspection_failed"}

_OPENING_TAG = re.compile(r"<think(?:ing)?>|◁think▷")
_CLOSING_TAG = re.compile(r"</think(?:ing)?>|◁/think▷")
_JSON_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"', re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPE = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)

# Anything larger is nonsense, and could overflow a sum in SQLite.
_MAX_FIGURE = 1e12


class NotACompletion(ValueError):
    """The reply is the server's failure rather than the model's answer."""


def read_completion(raw_reply: str) -> Completion:
    """The model's answer in a reply, even an empty or filtered one, or else NotACompletion."""
    reply = parse_reply(raw_reply)
    usage = read_usage(reply)
    if error := find_error(reply):
        return _read_rejected_output(as_table(error), usage)
    choice = _first_choice(reply)
    if "message" not in choice and not choice.get("finish_reason"):
        raise NotACompletion("the reply holds no choices" if reply else "the reply is not JSON")
    finish_reason = _string(choice.get("finish_reason")) or None
    # Gemini adds detail after a colon.
    reason = (finish_reason or "").lower().partition(":")[0]
    if reason in _SERVER_FAULT_REASONS:
        raise NotACompletion(f"the server gave up with finish_reason {reason!r}")
    message = as_table(choice.get("message"))
    content = message.get("content")
    text, inline_reasoning = _split_reasoning(_join_parts(content, "text"))
    reasoning = (
        _string(message.get("reasoning_content"))
        or _string(message.get("reasoning"))
        or _join_parts(content, "thinking")
        or inline_reasoning
    )
    return Completion(
        text=_without_escaped_surrogates(text),
        finish_reason=finish_reason,
        truncated=reason in _TRUNCATED_REASONS,
        filtered=reason in _FILTERED_REASONS or (not text and bool(message.get("refusal"))),
        usage=usage,
        reasoning=reasoning,
    )


def parse_reply(raw_reply: str) -> dict[str, Any]:
    """The JSON object in a reply; empty if there is none."""
    try:
        reply = json.loads(raw_reply, strict=False)
    except (ValueError, RecursionError):
        return {}
    # Gemini wraps an error in a list.
    return as_table(reply[0] if isinstance(reply, list) and reply else reply)


def find_error(reply: dict[str, Any]) -> Any:
    """The `error` of a reply, which gateways also send with status 200 or inside a choice."""
    return reply.get("error") or _first_choice(reply).get("error")


def read_usage(reply: dict[str, Any]) -> Usage:
    usage = as_table(reply.get("usage"))
    cached_tokens = _count(as_table(usage.get("prompt_tokens_details")).get("cached_tokens"))
    if cached_tokens is None:
        cached_tokens = _count(usage.get("prompt_cache_hit_tokens"))
    completion_details = as_table(usage.get("completion_tokens_details"))
    return Usage(
        prompt_tokens=_count(usage.get("prompt_tokens")),
        completion_tokens=_count(usage.get("completion_tokens")),
        cached_tokens=cached_tokens,
        reasoning_tokens=_count(completion_details.get("reasoning_tokens")),
        cost_usd=_figure(usage.get("cost")),
    )


def as_table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _without_surrogates(text: str) -> str:
    """JSON can escape half of a character, which UTF-8, and so SQLite, cannot hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _without_escaped_surrogates(answer: str) -> str:
    """The answer is JSON too, and would yield such halves when it is parsed in its turn."""
    return _ESCAPE.sub(lambda found: "\ufffd" if found[1] else found[0], answer)


def _read_rejected_output(error: dict[str, Any], usage: Usage) -> Completion:
    """Some servers report a filtered or malformed answer as an error of the request."""
    code = _string(error.get("code"))
    if code in _FILTERED_CODES:
        return Completion("", code, truncated=False, filtered=True, usage=usage)
    if code == "json_validate_failed":
        truncated = _string(error.get("failed_generation")).startswith("max completion tokens")
        return Completion("", code, truncated=truncated, filtered=False, usage=usage)
    raise NotACompletion("the reply holds an error")


def _first_choice(reply: dict[str, Any]) -> dict[str, Any]:
    choices = reply.get("choices")
    return as_table(choices[0]) if isinstance(choices, list) and choices else {}


def _join_parts(content: Any, kind: str) -> str:
    """The text of one kind in `content`, which is a string or a list of typed parts."""
    if not isinstance(content, list):
        return _string(content) if kind == "text" else ""
    parts = (part.get(kind) for part in map(as_table, content) if part.get("type") == kind)
    return "".join(_join_parts(part, "text") for part in parts)


def _split_reasoning(content: str) -> tuple[str, str]:
    """The answer, and the thinking that a server with no reasoning parser left around it."""
    if "think>" not in content and "thinking>" not in content and "think▷" not in content:
        return content.strip(), ""
    if parse_reply(content):
        # The tags are inside the strings of a whole answer, which cutting would destroy.
        return _JSON_STRING.sub(
            lambda found: f'"{_cut_thinking(found[1])[0]}"', content
        ).strip(), ""
    answer, thinking = _cut_thinking(content)
    return answer.strip(), _OPENING_TAG.sub("", thinking).strip()


def _cut_thinking(text: str) -> tuple[str, str]:
    # Some models omit the opening tag, so all that precedes the last closing one is thinking.
    *thoughts, answer = _CLOSING_TAG.split(text)
    return ("", text) if _OPENING_TAG.search(answer) else (answer, "".join(thoughts))


def _string(value: Any) -> str:
    return _without_surrogates(value) if isinstance(value, str) else ""


def _figure(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) and 0 <= value < _MAX_FIGURE else None


def _count(value: Any) -> int | None:
    figure = _figure(value)
    return None if figure is None else int(figure)
