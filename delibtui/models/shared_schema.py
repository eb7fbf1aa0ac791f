"""One schema for several steps, since hosted caches begin with the schema. Pure.

The steps are alternatives, so no field of another step is written and paid for. Strict endpoints
take `anyOf` only below the root, and OpenAI only if the alternatives start with different keys.
"""

from collections.abc import Sequence
from typing import Any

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
