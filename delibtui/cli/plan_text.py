"""What `delib plan` prints."""

import shlex
import textwrap
from collections.abc import Iterator
from typing import Any

from delibtui.cli.next_run import NextRun, Words
from delibtui.engine.escaping import for_terminal
from delibtui.engine.player_names import is_function
from delibtui.output.notes import plural
from delibtui.output.numbers import dollars
from delibtui.stats.planning import GAME, REPEAT, Advice
from delibtui.sweep.forecast import Expense

WIDTH = 79


def plan_json(advice: Advice, bill: Expense, steps: NextRun) -> dict[str, Any]:
    people = advice.has_people
    return {
        "metric": advice.metric,
        "effect": advice.effect,
        "unit": advice.unit,
        "games": None if people else advice.size if advice.unit == GAME else 1,
        "repeats": None if people else advice.repeats,
        **({"groups": advice.size, "places": advice.places} if people else {}),
        **({"cases": advice.cases} if advice.cases else {}),
        "power": advice.power(advice.size),
        "episodes": _episodes(advice),
        "calls": round(bill.calls),
        "cost_usd": bill.cost_usd,
        "comparisons": [
            {"arm": need.label, "pilot": need.had, "needed": need.size} for need in advice.needs
        ],
        "reuses_pilot": False,
        "games_left": steps.games_left,
        "notes": [*_caveats(advice, bill), *steps.notes],
        "commands": [" ".join(_quoted(words)) for words in steps.commands],
    }


def plan_text(advice: Advice, bill: Expense, steps: NextRun) -> str:
    size, units, neediest = advice.size, plural(advice.unit), advice.neediest
    if advice.has_people:
        what = f"Recruit {size:,} {units} for each arm, which is {advice.places:,} places,"
    else:
        each = f", {advice.repeats} times each," * (advice.unit == GAME and advice.repeats > 1)
        what = f"Play {size:,} new {units}{' of this one game' * (advice.unit == REPEAT)}{each}"
    change = "fall" if advice.effect < 0 else "difference"
    basis = f"This allows for the noise of a pilot of {neediest.had:.0f} {units}"
    if (count := len(advice.needs)) > 1:
        basis += f", and for {count} comparisons, of which {neediest.label} needs the most"
    cost = "cost unknown" if bill.cost_usd is None else f"about {dollars(bill.cost_usd)}"
    spent = f"about {bill.calls:,.0f} calls, {cost}" if bill.calls else "no model calls"
    paragraphs = [
        f"{what} for {advice.power(size):.0%} power to find a {change} of "
        f"{abs(advice.effect):g} in {advice.metric} against {advice.against}.",
        f"In all: {_episodes(advice):,} episodes, {spent}.",
        "",
        " ".join([f"{basis}.", *_caveats(advice, bill)]),
        "The pilot is in neither the bill nor the test. Pooling it, or adding more after a look "
        "at p, would raise false positives.",
        "",
        *steps.notes,
    ]
    lines = [*map(_wrapped, paragraphs), *map(_folded, steps.commands)]
    if sum(words[1] == "run" for words in steps.commands) == 1:
        metric = ["--metric", advice.metric] * (advice.metric != "score")
        flags = shlex.join(["--against", advice.against, "--stop-early", *metric])
        lines += ["", _wrapped(f"To end sooner with a little less power, add {flags}")]
    return for_terminal("\n".join(lines).rstrip())


def _wrapped(text: str) -> str:
    return textwrap.fill(text, WIDTH, break_on_hyphens=False, break_long_words=False)


def _episodes(advice: Advice) -> int:
    return sum(map(advice.episodes, advice.arms))


def _caveats(advice: Advice, bill: Expense) -> Iterator[str]:
    if advice.cases == 1:
        yield "The games are variants of one case, and will speak for that case alone."
    elif advice.cases:
        yield (
            f"A case and its variants count once, so the games must be {advice.cases:,} new cases "
            f"with {advice.neediest.per_case} variants each."
        )
    if advice.neediest.is_flat:
        yield "The difference was the same in every game. The plan allows for a rare exception."
    if advice.has_people and not all(arm.unit for arm in advice.arms):
        growth = advice.size / advice.neediest.had
        yield f"Arms with no people need {growth:.1f} times their episodes, in the same run."
    if advice.has_people:
        yield "What people are paid comes on top."
    if bill.cost_usd is None:
        yield "For dollars, set the model's usd_per_million_tokens in config.toml."
    if any(is_function(player) for arm in advice.arms for player in arm.players.values()):
        yield "Calls that your own functions make are not counted."


def _quoted(words: Words) -> list[str]:
    return [word if word == ">" else shlex.quote(word) for word in words]


def _folded(words: Words) -> str:
    """A shell reads it as one line. An option stays beside its value."""
    parts: list[str] = []
    for word in _quoted(words):
        if parts and parts[-1].startswith("-") and " " not in parts[-1] and word[0] != "-":
            word = f"{parts.pop()} {word}"
        parts.append(word)
    lines = [" "]
    for part in parts:
        if len(lines[-1]) + len(part) + 3 > WIDTH:
            lines[-1] += " \\"
            lines.append("   ")
        lines[-1] += f" {part}"
    return "\n".join(lines)
