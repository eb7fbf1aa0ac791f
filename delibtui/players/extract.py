"""Finding the JSON object in what a model wrote, without guessing at what it meant."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from delibtui.engine.events import REASONING
from delibtui.engine.model import fold, refuse_repeated_keys
from delibtui.engine.schema import IllegalMove, Record
from delibtui.models.exchange import Completion
from delibtui.models.shared_schema import STEP

MAX_REPAIR_CHARS = 50_000
FENCED = re.compile(r"```(?:json)?\s*(\{.*?)```", re.DOTALL | re.IGNORECASE)
OBJECT_START = re.compile(r"""\{\s*["']""")
PUNCTUATION = re.compile(r"""\\[nrt]|[\s,'"\\]""")
REASONING_KEY = re.compile(rf"{REASONING}\W{{0,3}}:", re.IGNORECASE)
MAX_ENVELOPES = 8
_THINKING_KEY = re.compile("reason|think|thought|analysis|scratchpad|draft", re.IGNORECASE)
_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=refuse_repeated_keys)


def extract_object(text: str) -> Any:
    """Read past prose, a code fence and slips of quotes and commas, and past nothing else."""
    if text.startswith('"{'):  # an object, encoded once too often
        with suppress(ValueError):
            text = _DECODER.decode(text)
    short = len(text) <= MAX_REPAIR_CHARS
    fenced = FENCED.findall(text) if short and "```" in text else []
    candidates = [text[text.find("{") : text.rfind("}") + 1] if "{" in text else ""]
    if len(fenced) == 1 and not OBJECT_START.search(FENCED.sub("", text)):
        candidates.append(fenced[0])
    try:
        for candidate in candidates:
            try:
                return _DECODER.decode(candidate)
            except json.JSONDecodeError:
                continue
        if short and candidates[-1] and (repaired := _repair(candidates[-1])):
            return repaired
    except RecursionError:
        pass
    except ValueError as error:
        raise IllegalMove(str(error)[:200]) from None
    raise IllegalMove("it is not one complete JSON object")


def opened(completion: Completion) -> tuple[Completion, set[str] | None]:
    """A reply to a shared schema as the prompt asks for it, and the fields that it chose."""
    if completion.truncated or completion.filtered or STEP not in completion.text:
        return completion, None
    with suppress(IllegalMove, RecursionError):
        reply = extract_object(completion.text)
        if isinstance(reply, dict) and isinstance(step := reply.pop(STEP, None), dict):
            flat = json.dumps(reply | step, ensure_ascii=False)
            return replace(completion, text=flat.encode(errors="replace").decode()), set(step)
    return completion, None


def unwrap(reply: Any, form: Record) -> Any:
    """The move inside whatever was put around it, such as a tool call or the schema's name.

    A reply that can be played as it stands is left alone. Otherwise the move is the object in it
    that fits the form best. Nothing is taken out of thinking, and nothing is chosen from several.
    """
    if not isinstance(reply, dict):
        return reply
    named, is_legal = outer = _fit(reply, form)
    if named and is_legal:
        return reply
    inner = [(_fit(found, form), found) for found in _objects_in(reply, MAX_ENVELOPES)]
    best = max((fit for fit, _ in inner), default=outer)
    if best <= outer or not best[0]:
        return reply
    move, *others = (found for fit, found in inner if fit == best)
    if any(other != move for other in others):
        raise IllegalMove("it holds more than one move")
    return {REASONING: reply[REASONING]} | move if REASONING in reply else move


def _fit(found: dict[str, Any], form: Record) -> tuple[int, bool]:
    """How many of the form's fields it names, and whether it is legal."""
    named = len({fold(str(key)) for key in found} & set(map(fold, form.fields)))
    try:
        form.parse(found)
    except IllegalMove:
        return named, False
    return named, True


def _objects_in(holder: dict[str, Any] | list[Any], depth: int) -> Iterator[dict[str, Any]]:
    if isinstance(holder, dict):
        holder = [value for key, value in holder.items() if not _THINKING_KEY.search(str(key))]
    for value in holder if depth else ():
        if isinstance(value, str) and value.lstrip().startswith(("{", "[", "```")):
            with suppress(IllegalMove):
                value = extract_object(value)
        if isinstance(value, dict):
            yield value
        if isinstance(value, dict | list):
            yield from _objects_in(value, depth - 1)


def _repair(text: str) -> dict[str, Any] | None:
    """The library will make anything into JSON, so its work is taken only if it lost nothing."""
    from json_repair import repair_json

    repaired = repair_json(text, return_objects=True)
    if not isinstance(repaired, dict):
        return None
    if _substance(json.dumps(repaired, ensure_ascii=False)) != _substance(text):
        return None
    # A missing quote can pull the private reasoning into a field that others will read.
    public = [value for key, value in repaired.items() if key != REASONING]
    return None if REASONING_KEY.search(json.dumps(public, ensure_ascii=False)) else repaired


def _substance(text: str) -> str:
    return PUNCTUATION.sub("", text).lower()
