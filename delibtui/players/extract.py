"""Finding the JSON object in what a model wrote."""

import json
import re
from typing import Any

from delibtui.engine.schema import IllegalMove

MAX_REPAIR_CHARS = 50_000
FENCED = re.compile(r"```(?:json)?\s*(\{.*?)```", re.DOTALL | re.IGNORECASE)


def extract_object(text: str) -> Any:
    """Read past prose, code fences and slips of syntax, but never finish an unfinished reply."""
    fenced = FENCED.findall(text) if "```" in text and len(text) <= MAX_REPAIR_CHARS else []
    braced = text[text.find("{") : text.rfind("}") + 1] if "{" in text else ""
    try:
        for candidate in (braced, *fenced[-1:]):
            try:
                return json.loads(candidate, strict=False)
            except ValueError:
                continue
        if _is_closed(braced) and _is_closed(text) and len(braced) <= MAX_REPAIR_CHARS:
            from json_repair import repair_json

            # In strict mode it refuses what it could only guess at, such as two objects.
            if isinstance(repaired := repair_json(braced, return_objects=True, strict=True), dict):
                return repaired
    except (RecursionError, ValueError):
        pass
    raise IllegalMove("it is not one complete JSON object")


def _is_closed(text: str) -> bool:
    return text.count("{") == text.count("}") > 0 and text.count("[") == text.count("]")
