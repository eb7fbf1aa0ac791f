"""From games back to a file in this family's own form."""

import json
import re
from collections.abc import Mapping
from typing import Any

from delibtui.families.stages.game import Game


def file_of_games(games: Mapping[int, Game]) -> str | None:
    """Games from rows would need a second file."""
    first = next(iter(games.values()))
    if first.row:
        return None
    tables = first.rules.model_dump(mode="json", exclude_defaults=True)
    tables["headings"] = {n: list(w) if w[1] else w[0] for n, w in first.headings.items()}
    top, sections = {"games": max(games) + 1}, []
    for key, value in tables.items():
        if key == "bots":
            sections += [f"[bots.{_key(name)}]\n{_lines(bot)}" for name, bot in value.items()]
        elif key in ("setup", "steps", "references"):
            sections += [f"[[{key}]]\n{_lines(table)}" for table in value]
        elif isinstance(value, dict):
            sections += [f"[{key}]\n{_lines(value)}"] * bool(value)
        else:
            top[key] = value
    return "\n".join([_lines(top), *sections])


def _lines(table: Mapping[str, Any]) -> str:
    """tomli_w puts tables after other values, and the order of keys is part of a game."""
    return "".join(f"{_key(key)} = {_inline(value)}\n" for key, value in table.items())


def _key(key: str) -> str:
    return key if re.fullmatch(r"[\w-]+", key, re.ASCII) else json.dumps(key, ensure_ascii=False)


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(k)} = {_inline(v)}" for k, v in value.items()) + " }"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, str) and "\n" in value:
        return '"""\n' + "\n".join(_inline(line)[1:-1] for line in value.split("\n")) + '"""'
    return json.dumps(value, ensure_ascii=False)
