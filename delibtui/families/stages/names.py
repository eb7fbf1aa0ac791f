"""Checks every name in a file without playing it, so that no branch is missed."""

import ast
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from delibtui import kit
from delibtui.families.stages.form import ALL, NOBODY, OWN, Rules, Step
from delibtui.families.stages.formulas import Fault
from delibtui.families.stages.functions import DRAWS
from delibtui.families.stages.settings import Settings, seat_ids
from delibtui.families.stages.slips import Slips
from delibtui.families.stages.syntax import (
    HISTORY,
    Use,
    formula_tree,
    is_yes_or_no,
    text_tree,
    uses,
)
from delibtui.families.stages.values import TRUTHS, Problem

POINTS, PAYOFF, DEFAULTED = "points", "payoff", "defaulted"
FIXED = ("rounds", "seats")
OF_SEAT = ("me", "other")
IN_PLAY = ("round", POINTS, HISTORY)
BUILT_IN = (*FIXED, *OF_SEAT, *IN_PLAY, *TRUTHS)
# A constant is a column of exports, beside these. A metric must keep clear of the rest too.
COLUMNS = ("episode", "run", "dataset", "game", "repeat", "turn", "seat", "player")
OF_AN_EPISODE = (
    "family", "players", "models", "answered_by", "source", "parent", "fork_turn", "status",
    "error", "calls", "calls_without_usage", "cost_usd", "prompt_tokens", "completion_tokens",
    "cached_tokens", "unconfirmed_calls", "unconfirmed_tokens", "unconfirmed_cost_usd",
    "reply_modes", "partner_payoff",
)  # fmt: skip
# Tables read these as the share of games that came to a decision, and as parts of a lost score.
AGREEMENTS, LOSS = ("agreement", "agreed", "decided", "final_pass"), "loss_"
MOVE_UP = "Move it above the first [heading] of the file"
OF_A_REPLY = (kit.MESSAGE, kit.REASONING, kit.LISTENERS, kit.CLAIMS)


class Place(NamedTuple):
    """A formula or a text, and where it is written."""

    where: str
    source: Any
    has_seat: bool = True
    is_text: bool = False
    is_test: bool = False

    @property
    def tree(self) -> ast.expr:
        try:
            return (text_tree if self.is_text else formula_tree)(self.source)
        except Problem as problem:
            raise ValueError(str(Fault(self.where, self.source, problem))) from None

    @property
    def uses(self) -> Sequence[Use]:
        return uses(self.tree) if isinstance(self.source, str) else ()


def chooses_seats(source: Any, seats: Collection[str]) -> bool:
    """Whether `who` or `seen_by` is a formula, and not a seat's name or one of the three words."""
    return isinstance(source, str) and source not in (ALL, OWN, NOBODY) and source not in seats


def control_of(rules: Rules, where: str, step: Step) -> Iterator[Place]:
    """What decides whether a step happens, to whom, and which moves are legal in it."""
    yield Place(f"{where}, when", step.when, has_seat=False, is_test=True)
    yield Place(f"{where}, stop", step.stop, has_seat=False, is_test=True)
    for key in ("who", "seen_by"):
        if chooses_seats(source := getattr(step, key), seat_ids(rules.seats)):
            yield Place(f"{where}, {key}", source)
    for name, field in step.fields.items():
        for key in ("low", "high", "options", "total", "default"):
            yield Place(f"{where}, {name}.{key}", getattr(field, key))


def texts_of(where: str, step: Step) -> Iterator[Place]:
    yield Place(f"{where}, {step.kind}", step.ask or step.tell, is_text=True)


def values_of(where: str, step: Step) -> Iterator[tuple[str, Place]]:
    for name, source in (step.set or step.each or {}).items():
        yield name, Place(f"{where}, {name}", source, has_seat=step.kind == "each")
    if step.kind == "pay":
        yield POINTS, Place(f"{where}, pay", step.pay)


def _before_play(rules: Rules) -> Iterator[Place]:
    yield Place("rules", rules.rules, is_text=True)
    yield from (Place("range", end) for end in rules.range or ())


def _in_steps(rules: Rules) -> Iterator[Place]:
    yield Place("brief", rules.brief, is_text=True)
    for where, step in rules.placed:
        yield from control_of(rules, where, step)
        yield from texts_of(where, step)
        yield from (place for _, place in values_of(where, step))


def _in_play(rules: Rules) -> Iterator[Place]:
    yield from _in_steps(rules)
    for name, source in rules.metrics.items():
        yield Place(f"[metrics] {name}", source, has_seat=False)
    for name, source in rules.seat_metrics.items():
        yield Place(f"[seat_metrics] {name}", source)


def _of_bots(rules: Rules) -> Iterator[Place]:
    for bot, formulas in rules.bots.items():
        yield from (Place(f"[bots.{bot}] {name}", source) for name, source in formulas.items())


def everywhere(rules: Rules) -> list[Place]:
    return [*_before_play(rules), *_in_play(rules), *_of_bots(rules)]


def _used(rules: Rules) -> dict[str, int]:
    return {use.name: 0 for place in everywhere(rules) for use in place.uses}


def names_from_rows(rules: Rules) -> list[str]:
    """Those that formulas use and the file does not give."""
    known = {*BUILT_IN, *rules.constants, *rules.kinds}
    return [name for name in _used(rules) if name not in known]


def unused_constants(rules: Rules) -> list[str]:
    used = _used(rules)
    return [name for name in rules.constants if name not in used]


def has_draws(rules: Rules) -> bool:
    """Whether anything that seats meet is left to chance. Ties in metrics do not count."""
    return any(
        isinstance(node, ast.Call) and ast.unparse(node.func) in DRAWS
        for place in _in_steps(rules)
        if isinstance(place.source, str)
        for node in ast.walk(place.tree)
    )


def visible_names(rules: Rules) -> list[str]:
    """Those that some seat may see."""
    return list({n: 0 for _, step in rules.placed if step.audience != NOBODY for n in step.names})


def require_sound_names(rules: Rules, columns: Sequence[str]) -> None:
    _require_distinct(rules, columns)
    _require_sound_metrics(rules)
    given = [*rules.constants, *columns, *FIXED]
    for place in _before_play(rules):
        why = "has no value before play. A text that needs it belongs in `brief`"
        _require_known(rules, place, given, why)
    for place in _in_play(rules):
        _require_known(rules, place, [*given, *IN_PLAY, *rules.kinds])
    for place in _of_bots(rules):
        why = "is seen by nobody, and a bot knows only what its seat has seen"
        _require_known(rules, place, [*given, *IN_PLAY, *visible_names(rules)], why)
    fields = [kit.MESSAGE, *(name for name, kind in rules.kinds.items() if kind == "ask")]
    for bot, formulas in rules.bots.items():
        kit.require_known(f"[bots.{bot}]", "field", formulas, fields)
    if "random" in rules.bots:
        raise ValueError("bot:random is built in. Give [bots.random] another name")
    for where, step in rules.placed:
        for named in (step.who, step.seen_by):
            if isinstance(named, list) and isinstance(rules.seats, list):
                kit.require_known(where, "seat", map(str, named), rules.seats)
        if step.who in (OWN, NOBODY, []):
            raise ValueError(f"{where}: `who` names no seat. To skip a step, use `when`")
    for name in unused_constants(rules):
        if name in Rules.model_fields:
            raise ValueError(f"`{name}` is under [constants], where it does nothing. {MOVE_UP}")
    _require_no_slips(rules)


def _require_no_slips(rules: Rules) -> None:
    slips = Slips(rules)
    for place in everywhere(rules):
        if isinstance(place.source, str):
            try:
                slips.require_none(place.tree, is_test=place.is_test)
            except Problem as problem:
                raise ValueError(str(Fault(place.where, place.source, problem))) from None


def _require_known(rules: Rules, place: Place, known: Sequence[str], why: str = "") -> None:
    for name, earlier, _ in place.uses:
        choices = [*known, *OF_SEAT * place.has_seat]
        if earlier:
            choices = [n for n in known if n in rules.kinds or n == POINTS]
        if name in choices:
            continue
        if name in OF_SEAT:
            problem = f"this is worked out once for the table, so there is no `{name}`"
        elif why and name in (*rules.kinds, *IN_PLAY):
            problem = f"{name} {why}"
        elif earlier:
            problem = f"history has no {name!r}. {kit.suggest(name, choices)}"
        elif name in _words(rules):
            problem = f"unknown name {name!r}. For the word itself, write '{name}' in quotes"
        else:
            problem = f"unknown name {name!r}. {kit.suggest(name, choices)}"
        raise ValueError(str(Fault(place.where, place.source, problem)))


def _words(rules: Rules) -> list[Any]:
    lists = [field.options for _, step in rules.placed for field in step.fields.values()]
    return [
        w for words in (seat_ids(rules.seats), *lists) if isinstance(words, list) for w in words
    ]


def _require_distinct(rules: Rules, columns: Sequence[str]) -> None:
    if "games" in (*rules.constants, *rules.metrics, *rules.seat_metrics):
        raise ValueError(f"`games` is under a heading. {MOVE_UP}, or rename it")
    for name in rules.constants:
        if name in (*Settings.model_fields, *COLUMNS, "preset") or hasattr(Settings, name):
            raise ValueError(
                f"the constant {name!r} has the name of one of delib's own settings or columns, "
                f"so --set could not tell them apart. Rename it, say to game_{name}"
            )
    meanings = dict.fromkeys(BUILT_IN, "a built-in name")
    words = {"ask": "a field", "set": "a value of `set`", "each": "a value of `each`"}
    for name, meaning in (
        *((name, "a constant") for name in rules.constants),
        *((name, "a column of the games") for name in columns),
        *((name, words[step.kind]) for _, step in rules.placed for name in step.names),
    ):
        if meanings.setdefault(name, meaning) != meaning:
            raise ValueError(f"{name!r} is both {meanings[name]} and {meaning}. Rename one")
        if meaning == words["ask"] and name.lower() in OF_A_REPLY:
            raise ValueError(f"a reply has its own use for {name!r}. Rename that field")


def _require_sound_metrics(rules: Rules) -> None:
    seats = seat_ids(rules.seats)
    of_seats = [f"{name}_{seat}" for name in (POINTS, PAYOFF) for seat in seats]
    taken = {*kit.SHARED_COUNTS, DEFAULTED, PAYOFF, *of_seats}
    for name, source in (*rules.metrics.items(), *rules.seat_metrics.items()):
        rename = f"Rename yours, say to game_{name}"
        if name in (*taken, *COLUMNS, *OF_AN_EPISODE):
            raise ValueError(f"there is a column or a metric called {name!r} already. {rename}")
        if name.startswith(LOSS):
            raise ValueError(f"tables read {name!r} as a part of the score that was lost. {rename}")
        is_share = rules.metric_ranges.get(name) == (0, 1) or (
            isinstance(source, str) and is_yes_or_no(Place(name, source).tree)
        )
        if name in AGREEMENTS and not is_share:
            raise ValueError(
                f"tables read the metric {name!r} as a rate. If it is one, add {name} = [0, 1] "
                "under [metric_ranges]. If not, rename it"
            )
    for name in (*rules.metrics, *(f"{n}_{seat}" for n in rules.seat_metrics for seat in seats)):
        if name in taken:
            raise ValueError(f"there is a metric called {name!r} already. Rename yours")
        taken.add(name)
    for reference in rules.references:
        known = [*taken, *rules.seat_metrics, POINTS]
        kit.require_known(f"the reference {reference.name!r}", "metric", [reference.metric], known)
