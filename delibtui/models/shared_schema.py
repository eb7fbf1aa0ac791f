"""One schema for several steps, since hosted caches begin with the schema. Pure.

The steps are alternatives, so no field of another step is written and paid for. Strict endpoints
take `anyOf` only below the root, and OpenAI only if the alternatives start with different keys.
"""

import json
from collections.abc import Sequence
from typing import Any

from delibtui.engine.model import refuse_repeated_keys
from delibtui.engine.schema import REASONING_FIELD, Record

NAME = "reply"
STEP = "this_step"


def schema_of(forms: Sequence[Record], scratchpad: bool) -> dict[str, Any]:
    schema = (REASONING_FIELD if scratchpad else Record()).json_schema()
    schema["properties"][STEP] = {
        "description": "The fields that the last message asks for.",
        "anyOf": [form.json_schema() for form in forms],
    }
    schema["required"].append(STEP)
    return schema


def opened(text: str) -> tuple[str, set[str] | None]:
    """The reply as the prompt asks for it, and the fields of the alternative that it took."""
    if f'"{STEP}"' not in text:
        return text, None
    try:
        reply = json.loads(text, strict=False, object_pairs_hook=refuse_repeated_keys)
    except (ValueError, RecursionError):
        return text, None
    if not (isinstance(reply, dict) and isinstance(step := reply.pop(STEP, None), dict)):
        return text, None
    flat = json.dumps(reply | step, ensure_ascii=False)
    return flat.encode(errors="replace").decode(), set(step)
