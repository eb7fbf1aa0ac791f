"""A file's `[headings]`: what tables and captions call its metrics."""

from typing import Any

from delibtui import kit
from delibtui.families.stages.form import Rules

MAX_HEADING_CHARS, MAX_MEANING_CHARS = 40, 300
FORM = '"HEADING" or ["HEADING", "A sentence on what it means."]'


def read_headings(table: Any, rules: Rules) -> dict[str, tuple[str, str]]:
    if not isinstance(table, dict):
        raise ValueError(f"[headings] is a table, with lines such as score = {FORM}")
    kit.require_known("[headings]", "metric", table, rules.metrics | rules.seat_metrics)
    headings = {name: _words(name, given) for name, given in table.items()}
    # `--metric` takes a heading too, so no two metrics may answer to one.
    called = {name.casefold(): name for name in (*rules.metrics, *rules.seat_metrics)}
    for name, (heading, _) in headings.items():
        if heading != name and (other := called.setdefault(heading.casefold(), name)) != name:
            raise ValueError(
                f"[headings] {name}: {heading!r} already stands for {other}. Reword it."
            )
    return headings


def _words(name: str, given: Any) -> tuple[str, str]:
    match [given] if isinstance(given, str) else given:
        case [str(heading)]:
            meaning = ""
        case [str(heading), str(meaning)]:
            pass
        case _:
            raise ValueError(f"[headings] {name} is written {FORM}")
    heading, meaning = " ".join(heading.split()), " ".join(meaning.split())
    if not 0 < len(heading) <= MAX_HEADING_CHARS or len(meaning) > MAX_MEANING_CHARS:
        raise ValueError(
            f"[headings] {name}: a heading has 1 to {MAX_HEADING_CHARS} characters, and its "
            f"meaning at most {MAX_MEANING_CHARS}. Write {FORM}"
        )
    # Captions go on after it.
    return heading, meaning + "." * (meaning[-1:].isalnum() or meaning.endswith((")", "%")))
