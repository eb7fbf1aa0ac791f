"""For an author who looks for a leak: what the seats are shown in a game's own draws."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from textwrap import wrap
from typing import Any, NamedTuple

from delibtui import kit
from delibtui.families.stages.form import NOBODY, Rules
from delibtui.families.stages.names import POINTS, Place, control_of, texts_of, values_of
from delibtui.families.stages.rules import CHOICE, PAY, ROUND, VALUE, Play, rules_text
from delibtui.families.stages.state import Setup
from delibtui.families.stages.syntax import HISTORY
from delibtui.families.stages.trials import ROWS_WORK, at_random
from delibtui.families.stages.values import written

MAX_SEATS_SHOWN = 6
MAX_VALUE_CHARS = 36
WIDTH = 77
EVERYONE, ITS_OWN = "all", "its own seat"
BOUNDS = (".low", ".high", ".options", ".total")


def to_seats(setup: Setup, dice: kit.Dice) -> list[str]:
    """Every word, up to the end of round 1."""
    memo = setup.game.rules.memo
    if memo.setdefault("shown", 0) > ROWS_WORK:
        return []
    trial, play = at_random(setup, dice.game), Play(setup, dice)
    shown = {seat: [rules_text(setup, seat)] for seat in play.seats[:MAX_SEATS_SHOWN]}
    for step in trial.steps(play):
        if isinstance(step, kit.Tell):
            if step.data[ROUND] > 1:
                break
            for seat in shown.keys() & step.audience:
                shown[seat].append(
                    f"{step.seat + ' ' if step.seat else ''}{step.kind}: {step.text}"
                )
        else:
            for seat in shown.keys() & step.keys():
                talk = "\n(with a message)" * (kit.MESSAGE in step[seat].schema.fields)
                shown[seat].append(f"asked: {step[seat].prompt}{talk}")
    memo["shown"] += trial.work + sum(len(text) for own in shown.values() for text in own)
    lines = ["what each seat is shown up to the end of round 1, with choices made at random"]
    for seat, texts in shown.items():
        lines += ["", f"{seat}:", *(f"  {line}" for text in texts for line in text.splitlines())]
    more = len(play.seats) - len(shown)
    return lines + [f"And {more} more seats."] * bool(more)


def of_values(setup: Setup, dice: kit.Dice) -> list[str]:
    """Over a whole trial: who is shown each value, and what else reaches a seat that uses it."""
    rules, play = setup.game.rules, Play(setup, dice)
    first: dict[str, Any] = dict(setup.game.row)
    seen: dict[str, set[str]] = {name: set() for name in first}
    for step in at_random(setup, dice.game).steps(play):
        if isinstance(step, kit.Tell) and step.kind in (VALUE, CHOICE, PAY):
            owner = step.data.get("of", step.seat)
            for name, value in step.data.get("values", {POINTS: step.data.get("gain")}).items():
                seen.setdefault(name, set()).update(_audience(step.audience, play.seats, owner))
                if owner is None:
                    first.setdefault(name, value)
                elif step.kind == VALUE:
                    first.setdefault(name, {}).setdefault(owner, value)
    public = [name for name, who in seen.items() if who == {EVERYONE}]
    routes, alike = _Routes(rules, play, seen), dict[str, list[str]]()
    for name in (name for name in seen if name not in public):
        used = ", ".join(dict.fromkeys(routes.of(name)))
        fate = f"shown to {_listed(seen[name])}" + f"; used in {used}" * bool(used)
        alike.setdefault(fate, []).append(name)
    entries = []
    for fate, names in alike.items():
        value = f" = {_short(first[names[0]])}" if names[0] in first and not names[1:] else ""
        entries.append(f"{', '.join(names)}{value}: {fate}")
    if public:
        entries.append(f"Shown to all: {', '.join(public)}")
    if unmet := [name for name in rules.kinds if name not in seen]:
        entries.append(f"Not reached in this trial: {', '.join(unmet)}")
    lines = (line for entry in entries for line in wrap(entry, WIDTH, subsequent_indent="    "))
    return ["who can learn each value, in a trial with choices made at random", *lines]


def _audience(readers: Collection[str], seats: Sequence[str], owner: str | None = None) -> set[str]:
    if len(readers) == len(seats):
        return {EVERYONE}
    return {ITS_OWN if seat == owner else seat for seat in readers}


def _listed(who: Collection[str]) -> str:
    names = sorted(who)
    if EVERYONE in who and names[1:]:
        return "all at times"
    more = len(names) - MAX_SEATS_SHOWN
    return " and ".join(names[:MAX_SEATS_SHOWN] + [f"{more} more"] * (more > 0)) or NOBODY


def _short(value: Any) -> str:
    words = " ".join(written(value).split())
    return words if len(words) <= MAX_VALUE_CHARS else words[: MAX_VALUE_CHARS - 1] + "…"


class _Use(NamedTuple):
    label: str  # the step, or the value that is worked out
    who: set[str]  # those who are shown the result
    is_own: bool  # it reads only NAME[me]
    is_value: bool


class _Routes:
    """The texts, bounds and shown values that use a name, also by way of values that are not."""

    def __init__(self, rules: Rules, play: Play, seen: Mapping[str, set[str]]) -> None:
        self._rules = rules
        self._uses: dict[str, list[_Use]] = {}  # by the name that is used
        readers = {"rules": play.seats, **play.readers}
        texts = [(key, Place(key, getattr(rules, key), is_text=True)) for key in ("rules", "brief")]
        for where, step in rules.placed:
            bounds = (p for p in control_of(rules, where, step) if p.where.endswith(BOUNDS))
            texts += [(where, place) for place in (*texts_of(where, step), *bounds)]
        for where, place in texts:
            self._add(place, where, _audience(readers.get(where, ()), play.seats), is_value=False)
        for where, step in rules.placed:
            for made, place in values_of(where, step):
                self._add(place, made, seen.get(made, set()), is_value=True)

    def _add(self, place: Place, label: str, who: set[str], *, is_value: bool) -> None:
        kinds, own = {**self._rules.kinds, POINTS: "each"}, dict[str, bool]()
        for use in place.uses:
            for name in kinds if use.name == HISTORY else [use.name]:
                own[name] = own.get(name, True) and use.own and kinds.get(name) in ("each", "ask")
        for name, is_own in own.items():
            self._uses.setdefault(name, []).append(_Use(label, who, is_own, is_value))

    def of(self, name: str) -> Iterator[str]:
        """A seat's entry stays its own only while every formula on the way reads NAME[me]."""
        met = [(name, True)]
        for source, was_own in met:
            for use in self._uses.get(source, ()):
                is_own = was_own and use.is_own
                if not use.who and not use.is_value:
                    yield f"{use.label} (not reached)"
                elif is_own and (use.who == {ITS_OWN} or not use.is_value):
                    yield f"{use.label} (to {ITS_OWN})"
                elif use.who:
                    yield f"{use.label} (to {_listed(use.who).replace(ITS_OWN, 'each seat')})"
                if use.is_value and use.who != {EVERYONE} and (use.label, is_own) not in met:
                    met.append((use.label, is_own))
