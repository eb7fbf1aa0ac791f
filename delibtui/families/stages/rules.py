"""The script: it runs a file's steps, round by round, and tells each seat what it may see."""

from collections.abc import Generator, Mapping, Sequence
from functools import partial
from random import Random
from typing import Any

from delibtui import kit
from delibtui.families.stages.fields import Blank, as_move, blank_for
from delibtui.families.stages.form import ALL, NOBODY, OWN, Step
from delibtui.families.stages.formulas import Fault, Formulas
from delibtui.families.stages.limits import CHARS_PER_WORK, MAX_FORMULA_WORK, MAX_GAME_WORK
from delibtui.families.stages.names import DEFAULTED, POINTS, Place, chooses_seats, visible_names
from delibtui.families.stages.scoring import final_metrics
from delibtui.families.stages.state import Setup, Values, given
from delibtui.families.stages.values import (
    Problem,
    as_number,
    as_truth,
    described,
    joined,
    plain,
    written,
)

# Kinds of event.
ROUND, CHOICE, VALUE, PAY, NEWS, RESULT = "round", "choice", "value", "pay", "news", "result"
# In the data of a request: what its seat has seen, and the most that each field may add up to.
SEEN, TOTALS = "seen", "totals"
STEP_WORK = 20  # of an event or a request, beside its formulas

Steps = Generator[kit.Tell | Mapping[str, kit.Ask], Any, Any]


class Play:
    """One game. It ends with an event that no seat sees, with the metrics or why there are none."""

    def __init__(self, setup: Setup, dice: kit.Dice) -> None:
        self._setup, self._dice, self._rules = setup, dice, setup.game.rules
        rules, names = self._rules, given(setup)
        self.seats: tuple[str, ...] = tuple(names["seats"])
        self._truth = Values(rules, rules.kinds, self.seats)
        self._truth.now |= names
        visible = visible_names(rules)
        self._seen = {seat: Values(rules, visible, [seat]) for seat in self.seats}
        self.formulas = Formulas(self._truth.now, self._draw)
        self.formulas.allowance = 2 * MAX_FORMULA_WORK
        self.undefined: dict[str, str] = {}  # why each metric that is left out has no value
        self.readers: dict[str, set[str]] = {}  # of each step's text, and of the brief
        self._turn = self._defaulted = 0
        self._drawing = ""  # the name whose value is being worked out

    def script(self) -> kit.Script:
        try:
            yield from self._rounds()
            self.formulas.allowance = MAX_GAME_WORK + MAX_FORMULA_WORK
            metrics = final_metrics(self._rules, self.formulas, self.undefined)
            metrics |= {DEFAULTED: self._defaulted}
        except kit.NoScore as reason:
            yield kit.Tell((), RESULT, str(reason), {"metrics": None})
            return kit.Outcome("The game cannot go on, and ends with no score.")
        yield kit.Tell((), RESULT, f"Points: {written(self._now[POINTS])}", {"metrics": metrics})
        return kit.Outcome("The game is over.")

    @property
    def _now(self) -> dict[str, Any]:
        return self._truth.now

    def _draw(self, seat: str | None, place: str) -> Random:
        redrawn = self._setup.game.redrawn
        if self._drawing in redrawn and (seat is None or redrawn[self._drawing] != seat):
            place += "|anew"
        return self._dice.rng(self._turn, seat, place, paired=True)

    def _rounds(self) -> Steps:
        rules, rounds = self._rules, self._now["rounds"]
        if (yield from self._steps(rules.placed[: len(rules.setup)])):
            return
        if rules.brief:
            with self.formulas.outside_formulas("brief"):
                yield from self._tell_text(rules.brief, "brief", self.seats)
        everyone, steps = [self._truth, *self._seen.values()], rules.placed[len(rules.setup) :]
        for number in range(1, rounds + 1):
            # Work is allowed round by round, so that a game that would take too long stops early.
            self.formulas.allowance += (MAX_GAME_WORK - 2 * MAX_FORMULA_WORK) / rounds
            self.formulas.work += len(everyone) * len(rules.kinds) * (1 + number // 100)
            for values in everyone:
                values.begin_round(number)
            if rounds > 1:
                yield kit.Tell(self.seats, ROUND, f"Round {number} begins.", {ROUND: number})
            stopped = yield from self._steps(steps)
            for values in everyone:
                values.end_round()
            if stopped:
                return

    def _steps(self, steps: Sequence[tuple[str, Step]]) -> Steps:
        """Gives True if one of them stops the game."""
        value = self.formulas.value
        for where, step in steps:
            if step.when is not None and not value(step.when, f"{where}, when", kind=_truth):
                continue
            if step.kind == "stop":
                if value(step.stop, f"{where}, stop", kind=_truth):
                    return True
                continue
            who = self._chosen_seats(ALL if step.who is None else step.who, f"{where}, who")
            with self.formulas.outside_formulas(where):
                if step.tell is not None:
                    yield from self._tell_text(step.tell, f"{where}, tell", who)
                else:
                    run = {"ask": self._ask, "set": self._set, "each": self._each, "pay": self._pay}
                    yield from run[step.kind](where, step, who)
        return False

    def _chosen_seats(self, source: Any, where: str) -> Sequence[str]:
        """A formula gives a seat or a list of them, or says of each `me` whether it is one."""
        if source in (ALL, OWN, NOBODY):
            return self.seats if source == ALL else ()
        if not chooses_seats(source, self.seats):
            source = [source] if isinstance(source, str) else source
        elif any(use.name in ("me", "other") for use in Place(where, source).uses):
            return [s for s in self.seats if self.formulas.value(source, where, s, _truth)]
        chosen: list[str] = self.formulas.value(source, where, kind=self._as_seats)
        return chosen

    def _as_seats(self, value: Any) -> list[str]:
        seats = value if isinstance(value, list | tuple) else [] if value is None else [value]
        for seat in seats:
            if not isinstance(seat, str) or seat not in self._seen:
                raise Problem(f"{described(seat)} is no seat. {kit.suggest('', self.seats)}")
        return list(dict.fromkeys(seats))

    def _event(
        self, audience: Sequence[str], kind: str, text: str, seat: str | None = None, **data: Any
    ) -> kit.Tell:
        self.formulas.spend(STEP_WORK + len(audience) * (1 + len(text) // (CHARS_PER_WORK * 10)))
        return kit.Tell(tuple(audience), kind, text, {ROUND: self._now[ROUND], **data}, seat)

    def _tell_text(self, source: str, where: str, who: Sequence[str]) -> Steps:
        readers: dict[str, list[str]] = {}
        for seat in self.seats:
            if seat in who and (text := self.formulas.text(source, where, seat).strip()):
                readers.setdefault(text, []).append(seat)
        for text, seats in readers.items():
            self.readers.setdefault(where.partition(",")[0], set()).update(seats)
            yield self._event(seats, NEWS, text)

    def _share(
        self, where: str, step: Step, values: Mapping[str, Mapping[str, Any]], who: Sequence[str]
    ) -> dict[str, Sequence[str]]:
        """Let seats see these values, which are by name and seat. Gives who sees each seat's."""
        watchers = set(self._chosen_seats(step.audience, f"{where}, seen_by"))
        sees_own = step.audience == OWN or (step.kind == "ask" and step.audience != NOBODY)
        for name, by_seat in values.items():
            shown = by_seat if name == POINTS else {s: plain(v) for s, v in by_seat.items()}
            self.formulas.spend(len(watchers) * (1 + len(self.seats) // 10))
            for seat in watchers:
                self._seen[seat].update(name, shown)
            for seat in who if sees_own else ():
                if seat not in watchers:
                    self._seen[seat].update(name, {seat: shown[seat]})
        if len(watchers) == len(self.seats):
            return dict.fromkeys(who, self.seats)
        return {
            seat: [s for s in self.seats if s in watchers or (sees_own and s == seat)]
            for seat in who
        }

    def _work_out(self, where: str, name: str, source: Any, seat: str | None = None) -> Any:
        self._drawing = name
        value = self.formulas.value(source, f"{where}, {name}", seat)
        self._drawing = ""
        return value

    def _set(self, where: str, step: Step, who: Sequence[str]) -> Steps:
        values = {}
        for name, source in (step.set or {}).items():
            values[name] = self._now[name] = self._work_out(where, name, source)
        watchers = self._chosen_seats(step.audience, f"{where}, seen_by")
        shown = {name: plain(value) for name, value in values.items()} if watchers else {}
        for seat in watchers:
            self._seen[seat].now |= shown
        audience = [seat for seat in self.seats if seat in watchers]
        yield self._event(audience, VALUE, _listed(values), values=values, of=None)

    def _each(self, where: str, step: Step, who: Sequence[str]) -> Steps:
        values = {}
        for name, source in (step.each or {}).items():
            values[name] = {seat: self._work_out(where, name, source, seat) for seat in who}
            self._truth.update(name, values[name])
        for seat, audience in self._share(where, step, values, who).items():
            own = {name: by_seat[seat] for name, by_seat in values.items()}
            yield self._event(audience, VALUE, f"For {seat}, {_listed(own)}", values=own, of=seat)

    def _pay(self, where: str, step: Step, who: Sequence[str]) -> Steps:
        gains = {s: self.formulas.value(step.pay, f"{where}, pay", s, _points) for s in who}
        self._truth.update(POINTS, gains)
        for seat, audience in self._share(where, step, {POINTS: gains}, who).items():
            # A total is that of the payments which were seen, or it would give the others away.
            totals = {self._seen[watcher].now[POINTS][seat] for watcher in audience}
            total = totals.pop() if len(totals) == 1 else None
            text = f"{seat} gets {written(gains[seat])} points"
            text += "." if total in (None, gains[seat]) else f", which makes {written(total)}."
            yield self._event(audience, PAY, text, gain=gains[seat], total=total, of=seat)

    def _ask(self, where: str, step: Step, who: Sequence[str]) -> Steps:
        settings = self._setup.settings
        if not who or not (step.fields or settings.routing != "none" or settings.whispers):
            return
        groups = [[s] for s in who] if step.in_turn else [[s for s in self.seats if s in who]]
        for movers in groups:
            blanks = {
                seat: {
                    name: blank_for(self.formulas, f"{where}, {name}", field, seat)
                    for name, field in step.fields.items()
                }
                for seat in movers
            }
            asks = {seat: self._request(where, step, seat, blanks[seat]) for seat in movers}
            self._turn += 1
            moves = yield asks
            if step.fields:
                yield from self._take(where, step, blanks, moves)

    def _request(self, where: str, step: Step, seat: str, blanks: dict[str, Blank]) -> kit.Ask:
        fields = {name: blank.field for name, blank in blanks.items()}
        if step.message:
            talk = kit.Text(self._setup.settings.max_chars, default="", help="What you say")
            fields = {kit.MESSAGE: talk, **fields}
        lines = [self.formulas.text(step.ask or "", f"{where}, ask", seat)]
        lines += [f"{name}: {blank.wording}." for name, blank in blanks.items()]
        prompt = "\n".join(lines)
        self.readers.setdefault(where, set()).add(seat)
        self.formulas.spend(STEP_WORK + len(self._seen[seat].now) + len(prompt) // CHARS_PER_WORK)
        totals = {name: blank.total for name, blank in blanks.items() if blank.total is not None}
        data = {
            SEEN: dict(self._seen[seat].now),
            TOTALS: totals,
            ROUND: self._now[ROUND],
            "step": where,
            "fields": [*blanks],
            kit.LAST_ASK: self._is_last(where, step),
        }
        return kit.Ask(
            kit.Record(fields), prompt, data, partial(_check, blanks) if totals else None
        )

    def _is_last(self, where: str, step: Step) -> bool:
        """Whether no later step can ask for the same fields."""
        if self._now[ROUND] != self._now["rounds"]:
            return False
        form = step.message, step.fields.keys()
        alike = (
            at
            for at, s in self._rules.placed
            if s.kind == "ask" and (s.message, s.fields.keys()) == form
        )
        return [*alike][-1] == where

    def _take(
        self,
        where: str,
        step: Step,
        blanks: Mapping[str, Mapping[str, Blank]],
        moves: Mapping[str, kit.Move | None],
    ) -> Steps:
        made = {s: moves[s] or self._default(where, step, s, own) for s, own in blanks.items()}
        values = {
            name: {seat: blanks[seat][name].value_of(move[name]) for seat, move in made.items()}
            for name in step.fields
        }
        for name, by_seat in values.items():
            self._truth.update(name, by_seat)
        for seat, audience in self._share(where, step, values, list(made)).items():
            own, defaulted = {name: values[name][seat] for name in values}, moves[seat] is None
            text = _listed(own) + " (the default, for want of a usable reply)" * defaulted
            yield self._event(audience, CHOICE, text, seat, values=own, defaulted=defaulted)

    def _default(self, where: str, step: Step, seat: str, blanks: Mapping[str, Blank]) -> kit.Move:
        move = {}
        for name, field in step.fields.items():
            if field.default is None:
                raise kit.NoScore(
                    f"{seat} forfeited turn {self._turn} ({where}), and the field {name!r} has no "
                    "`default`."
                )
            legal = partial(legal_value, blanks[name].field, blanks[name].total)
            move[name] = self.formulas.value(field.default, f"{where}, {name}.default", seat, legal)
        self._defaulted += 1
        return move


def legal_value(field: kit.Field, total: float | None, value: Any) -> Any:
    """A formula's value as part of a move."""
    try:
        made = as_move(field, plain(value))
        Blank(field, {}, None, total).check(made)
    except kit.IllegalMove as error:
        raise Problem(f"that is no legal move: {error}") from None
    return made


def _check(blanks: Mapping[str, Blank], move: kit.Move) -> None:
    for name, blank in blanks.items():
        try:
            blank.check(move[name])
        except kit.IllegalMove as error:
            raise kit.IllegalMove(f"{name}: {error}") from None


def _truth(value: Any) -> bool:
    """`accept` holds every seat's answer, and would count as true whatever they were."""
    if isinstance(value, dict) and value:
        raise Problem(f"true or false is needed, and this is {described(value)}")
    return as_truth(value)


def _points(value: Any) -> Any:
    return plain(as_number(value))


def _listed(values: Mapping[str, Any]) -> str:
    return joined((f"{name} = {written(value)}" for name, value in values.items()), "; ")


def rules_text(setup: Setup, seat: str) -> str:
    try:
        return Formulas(given(setup)).text(setup.game.rules.rules, "rules", seat)
    except Fault as fault:
        raise kit.InputError(str(fault)) from None


def last_rounds(count: int, events: Sequence[kit.Event]) -> Sequence[kit.Event]:
    """The setup, this round and `count` before it, and any older value that still stands."""
    starts = [place for place, event in enumerate(events) if event.kind == ROUND]
    if len(starts) <= count + 1:
        return events
    first, cut = starts[0], starts[-count - 1]
    latest = {
        (name, event.data["of"]): place
        for place, event in enumerate(events)
        if event.kind == VALUE and event.origin == "game"
        for name in event.data["values"]
    }
    standing = sorted({place for place in latest.values() if first <= place < cut})
    return [*events[:first], *(events[place] for place in standing), *events[cut:]]
