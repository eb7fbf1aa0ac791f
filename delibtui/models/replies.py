"""Reading a chat-completions reply. Pure, so a stored reply reads the same on resume."""

import json
import re
from typing import Any

from delibtui.models.exchange import Completion, Usage
from delibtui.models.payload import (
    as_object,
    as_objects,
    as_text,
    find_error,
    first_choice,
    is_one_object,
    parse_reply,
)
from delibtui.models.refusals import read_refusal, read_refusal_in_error
from delibtui.models.thinking import split_thinking
from delibtui.models.usage import read_usage

_SERVER_FAULT_REASONS = {"error", "insufficient_system_resource", "aborted", "abort"}
_TRUNCATED_REASONS = {"length", "max_tokens", "model_length", "model_context_window_exceeded"}
_NORMAL_REASONS = {"", "stop", "eos", "eos_token", "end_turn", "stop_sequence", "complete"}
_BAD_OUTPUT_CODES = {"json_validate_failed", "tool_use_failed", "output_parse_failed"}

_UNKNOWN = Usage()

_ESCAPE = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)


class NotACompletion(ValueError):
    """The reply is the server's failure rather than the model's answer."""


def read_completion(raw_reply: str) -> Completion:
    """The model's answer in a reply, even an empty or filtered one, or else NotACompletion."""
    reply = parse_reply(raw_reply)
    if error := find_error(reply):
        return _read_rejected_output(as_object(error), reply)
    choice = first_choice(reply)
    refusal = read_refusal(reply)
    if "message" not in choice and not choice.get("finish_reason") and not refusal:
        raise NotACompletion("the reply holds no choices" if reply else "the reply is not JSON")
    finish_reason = as_text(choice.get("finish_reason")) or None
    # Gemini adds detail after a colon.
    reason = (finish_reason or "").lower().partition(":")[0]
    if reason in _SERVER_FAULT_REASONS and not refusal:
        raise NotACompletion(f"the server gave up with finish_reason {reason!r}")
    message = as_object(choice.get("message"))
    content = _join_parts(message.get("content"), "text")
    text, inline_thinking = split_thinking(content)
    if (arguments := _tool_arguments(message)) and not is_one_object(text):
        text = split_thinking(arguments)[0]
    thinking = (
        as_text(message.get("reasoning_content"))
        or as_text(message.get("reasoning"))
        or _join_parts(message.get("content"), "thinking")
    )
    only_thinking = False
    if thinking and not (text or content.strip() or refusal) and reason in _NORMAL_REASONS:
        # A schema can keep a model from closing its thinking, so the server files the answer
        # there. An object with prose around it is a draft, and must not be played.
        if is_one_object(thinking):
            text, thinking = split_thinking(thinking)[0], ""
        only_thinking = bool(thinking.strip())
    return Completion(
        text=_without_escaped_surrogates(text),
        finish_reason=finish_reason,
        truncated=reason in _TRUNCATED_REASONS,
        filtered=bool(refusal),
        usage=read_usage(reply, has_output=bool(text or thinking or inline_thinking)),
        reasoning=thinking or inline_thinking,
        refusal=refusal,
        only_thinking=only_thinking,
    )


def read_text(text: str, *, cut_off: bool = False) -> Completion:
    """The answer in a model's raw text, just as if a server had sent it."""
    answer, thinking = split_thinking(as_text(text))
    reason = "length" if cut_off else "stop"
    return Completion(
        _without_escaped_surrogates(answer), reason, cut_off, False, _UNKNOWN, thinking
    )


def _without_escaped_surrogates(answer: str) -> str:
    """The answer is JSON too, and would yield half a character when it is parsed in its turn."""
    if "\\u" not in answer.lower():
        return answer
    return _ESCAPE.sub(lambda found: "\ufffd" if found[1] else found[0], answer)


def _read_rejected_output(error: dict[str, Any], reply: dict[str, Any]) -> Completion:
    """Some servers report a filtered or malformed answer as an error of the request."""
    code, usage = as_text(error.get("code")), read_usage(reply)
    if refusal := read_refusal_in_error(error):
        return Completion("", code, truncated=False, filtered=True, usage=usage, refusal=refusal)
    if code in _BAD_OUTPUT_CODES:
        truncated = as_text(error.get("failed_generation")).startswith("max completion tokens")
        return Completion("", code, truncated=truncated, filtered=False, usage=usage)
    raise NotACompletion("the reply holds an error")


def _tool_arguments(message: dict[str, Any]) -> str:
    """Some gateways carry a schema as a tool. Calls that differ are all kept, so none is played."""
    functions = [as_object(call.get("function")) for call in as_objects(message.get("tool_calls"))]
    texts = []
    for function in functions or [as_object(message.get("function_call"))]:
        arguments = function.get("arguments")
        if isinstance(arguments, dict):
            arguments = json.dumps(arguments, ensure_ascii=False)
        texts.append(as_text(arguments).strip())
    return "\n".join(dict.fromkeys(filter(None, texts)))


def _join_parts(content: Any, kind: str) -> str:
    """The text of one kind in `content`, which is a string or a list of typed parts."""
    if not isinstance(content, list):
        return as_text(content) if kind == "text" else ""
    return "".join(
        _join_parts(part.get(kind), "text")
        for part in as_objects(content)
        if part.get("type") == kind and not part.get("thought")
    )
