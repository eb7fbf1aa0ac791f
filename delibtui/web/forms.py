"""The forms of a move, a worksheet, a quiz and a survey, and what a browser sends back for them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Protocol

from delibtui.engine.claims import CLAIMS, WHISPER_CLAIMS, Claims
from delibtui.engine.events import Move
from delibtui.engine.schema import Choice, Field, IllegalMove, Number, Several, Text
from delibtui.engine.script import ACCEPT_KEY, Action
from delibtui.engine.speech import (
    EXPLANATION,
    FACTS,
    MESSAGE,
    NOBODY,
    QUESTION,
    SPEECH,
    TO,
    WHISPER,
    WHISPER_TO,
    words_of,
)
from delibtui.people.moves import hints_within, last_terms, make_move, needs, open_fields
from delibtui.people.page import Game
from delibtui.people.procedure import Procedure
from delibtui.players.ticks import WORDS_BESIDE
from delibtui.web.controls import (
    Builder,
    Control,
    Entered,
    Option,
    against_the_rules,
    child,
    entered_in,
    first,
)
from delibtui.web.facts import FactsControl, facts_control
from delibtui.web.wording import DEFAULTS, Wording, as_title

# The values of `do`. Those that start with WORKSHEET change the form, and make no move.
MOVE = "move:"
WORKSHEET = "worksheet:"
RUN, FILL, STANDING = f"{WORKSHEET}run", f"{WORKSHEET}fill", f"{WORKSHEET}standing"
LONGER, TICK_ALL, TICK_NONE = f"{WORKSHEET}rows:", f"{WORKSHEET}all:", f"{WORKSHEET}none:"
WARNED = "warned"  # a hidden field, once they have been told of a likely slip
MAX_SCALE_RADIOS = 11
ADDRESSED = {TO: (FACTS, QUESTION, CLAIMS, MESSAGE), WHISPER_TO: (WHISPER_CLAIMS, WHISPER)}


class Posted(Protocol):
    def multi_items(self) -> list[tuple[str, Any]]: ...


class Form:
    def __init__(self, words: Wording) -> None:
        self.words = words
        self.controls: dict[str, Control] = {}
        self.problem = ""  # one that is no single control's

    @property
    def problems(self) -> list[tuple[str, str]]:
        """Each with the name of its control, if it has one."""
        found = [("", self.problem)] if self.problem else []
        for control in self.controls.values():
            found += self._problems_in(control, control.label)
        return found

    def _problems_in(self, control: Control, label: str) -> Iterable[tuple[str, str]]:
        if control.problem:
            yield control.name, self.words.say("problem_at", field=label, problem=control.problem)
        for key, member in control.members.items():
            own = key if isinstance(control, FactsControl) else member.label
            yield from self._problems_in(member, f"{label} · {own}")

    def require_no_problems(self) -> None:
        if problems := self.problems:
            raise IllegalMove(" ".join(words for _, words in problems))


class MoveForm(Form):
    def __init__(self, game: Game, procedure: Procedure, entered: Entered | None) -> None:
        if game.turn is None:
            raise IllegalMove(procedure.say("waiting_text"))
        super().__init__(Wording(procedure, game.person.table, game.person.id))
        self.turn, self.ask, self.aids = game.turn, game.turn.ask, game.person.aids
        self.actions, self.standing = self.aids.actions(self.ask), self.aids.standing(self.ask)
        self.do, self.is_warned = first(entered, "do"), bool(first(entered, WARNED))
        self._build(Builder(self.words, entered, self.do.removeprefix(LONGER)))
        self._count_room()

    def _build(self, builder: Builder) -> None:
        words, hints = self.words, self.aids.hints()
        schema = open_fields(self.ask, self.actions)
        self._talk = [key for key, kind in schema.fields.items() if _is_talk(key, kind)]
        starts = self.standing | last_terms(self.aids.view, schema)
        terms = [
            key
            for key, kind in schema.fields.items()
            if key not in self._talk and not isinstance(kind, Text)
        ]
        self.last_term = terms[-1] if terms else None  # the draft's worth is shown under it
        lines = self.aids.heading(self.ask).splitlines()
        for key, kind in schema.fields.items():
            name, label = child("m", key), as_title(words.text(key))
            if key in self._talk or key not in SPEECH:
                label = words.known("field", key) or label
            if isinstance(kind, Claims):
                self.controls[key] = facts_control(builder, name, kind, label)
                continue
            if isinstance(kind, Text) and kind.max_chars == 0:
                continue
            own, start = builder, starts.get(key)
            if self.do == STANDING and key in self.standing:
                own, start = replace(builder, entered=None), self.standing[key]
            control = own.build(name, kind, label, hints_within(key, hints), start)
            if key in (*self._talk, EXPLANATION) and key not in (FACTS, WHISPER):
                control.help = ""  # its label says it
            control.help = words.text(hints.get(key, "")) or control.help
            control.is_optional = bool(terms) and key in (MESSAGE, EXPLANATION)
            self.controls[key] = control
            # A request may spell out its fields for a model. Here that goes beside the field.
            for line in [line for line in lines if line.startswith(f"{key}: ")]:
                lines.remove(line)
                if control.members:
                    control.help = as_title(words.text(line.removeprefix(f"{key}: ")))
        self.heading = words.text("\n".join(lines).strip())

    @property
    def facts(self) -> dict[str, FactsControl]:
        return {key: c for key, c in self.controls.items() if isinstance(c, FactsControl)}

    @property
    def _speech(self) -> dict[str, Any]:
        """Even words that are over the limit."""
        own = {n: c for n, c in self.controls.items() if n in self._talk and n not in self.facts}
        speech: dict[str, Any] = {name: control.value.strip() for name, control in own.items()}
        for name in ADDRESSED.keys() & own.keys():
            if speech[name] not in (option.value for option in own[name].options):
                del speech[name]
        return speech | {FACTS: [line.strip() for line in speech.get(FACTS, "").split("\n")]}

    def _count_room(self) -> None:
        """All the parts of a message count towards its limit."""
        message = self.controls.get(MESSAGE)
        if message and isinstance(message.kind, Text) and message.kind.max_chars:
            message.room = message.kind.max_chars - len(words_of(self._speech))
            if QUESTION in self._talk:
                self.controls[QUESTION].room = None
        for key, control in self.facts.items():
            control.ticks.fit(self.turn, key, self._speech)
            if (room := control.ticks.room) is not None and WORDS_BESIDE[key] in self.controls:
                self.controls[WORDS_BESIDE[key]].room = room

    def make_ready(self) -> None:
        """For a page, which also shows what has been told, and what a button has just ticked."""
        for key, control in self.facts.items():
            control.ticks.address(self.turn, key, self._speech)
            if self.do == TICK_ALL + control.name:
                control.ticks.tick_all()
            elif self.do == TICK_NONE + control.name:
                control.ticks.ticked.clear()
            control.describe(self.turn, self.words)
        self._count_room()

    def legal_so_far(self) -> Move:
        """For the board. It leaves no problem marked."""
        legal = {}
        for key, control in self.controls.items():
            if not control.is_blank and (value := control.read(self.words)) is not None:
                legal[key] = value
            for part in control.walk():
                part.problem = ""
        return legal

    def read(self) -> Move:
        say = self.words.say
        action = {f"{MOVE}{n}": action for n, action in enumerate(self.actions)}.get(self.do)
        if action is None:
            self.problem = say("problem_button")
            raise IllegalMove(self.problem)
        needed = needs(self.ask, action)
        used = {key: control for key, control in self.controls.items() if key in needed}
        values: Move = dict.fromkeys(set(needed) - used.keys(), "")
        for key, control in used.items():
            if key in ADDRESSED and key in self._talk:
                values[key] = self._listener(
                    control, [used[n] for n in ADDRESSED[key] if n in used]
                )
            else:
                values[key] = control.read(self.words)
        for beside in (used[key] for key in WORDS_BESIDE.values() if key in used):
            if not beside.problem and (room := beside.room or 0) < 0:
                beside.problem = say("problem_long_parts", count=-room)
        self.require_no_problems()
        try:
            move = make_move(self.ask, action, values)
        except IllegalMove as error:
            self.problem = against_the_rules(error, self.words)
            raise IllegalMove(self.problem) from None
        if not self.is_warned and (slip := self._slip(action, move)):
            self.problem, self.is_warned = slip, True
            raise IllegalMove(slip)
        return move

    def _slip(self, action: Action, move: Move) -> str:
        """A move that is legal, but unlikely to be meant."""
        for key, control in self.controls.items():
            if key in action.sets and control.widget == "text" and not control.is_blank:
                return self.words.say("problem_unsent", field=control.label)
        sent = [key for key in self.standing if key in needs(self.ask, action)]
        can_accept = any(other.key == ACCEPT_KEY for other in self.actions)
        if can_accept and sent and all(_same(move[key], self.standing[key]) for key in sent):
            return self.words.say("problem_same")
        is_blank = all(value in ("", [], {}) for value in move.values())
        return self.words.say("problem_blank") if is_blank else ""

    def _listener(self, control: Control, parts: list[Control]) -> Any:
        """Silence needs no listener, and words must not go to nobody unawares."""
        if control.value not in ("", NOBODY):
            return control.read(self.words)
        if not all(part.is_blank for part in parts):
            control.problem = self.words.say("problem_listener")
        return NOBODY


def _is_talk(key: str, kind: Field) -> bool:
    """A game may have a field of its own by such a name, as in `to` whom a gift goes."""
    if key in ADDRESSED:
        return isinstance(kind, Choice) and kind.noun == "seat" and NOBODY in kind.options
    part = kind.item if isinstance(kind, Several) else kind
    return key in SPEECH and isinstance(part, Text | Claims)


def _same(one: Any, other: Any) -> bool:
    """Ticks come in the order of the page."""
    if isinstance(one, list) and isinstance(other, list):
        return sorted(map(repr, one)) == sorted(map(repr, other))
    return bool(one == other)


class WorksheetForm(Form):
    def __init__(self, game: Game, procedure: Procedure, entered: Entered | None) -> None:
        super().__init__(Wording(procedure, game.person.table, game.person.id))
        self.sheet, self.do = game.person.aids.worksheet(), first(entered, "do")
        if self.sheet:
            is_typed = self.do != FILL and any(name.startswith("w.") for name in entered or ())
            builder = Builder(
                self.words, entered if is_typed else None, self.do.removeprefix(LONGER)
            )
            self.controls = builder.build(
                "w", self.sheet.schema, "", {}, self.sheet.current
            ).members

    def read(self) -> Move | None:
        """The figures to run the tools on, if a button asks for that."""
        if self.sheet is None or self.do not in (RUN, FILL):
            return None
        if self.do == FILL:
            return self.sheet.from_messages
        figures = {key: control.read(self.words) for key, control in self.controls.items()}
        self.require_no_problems()
        return self.sheet.schema.parse(figures)


class QuizForm(Form):
    def __init__(self, procedure: Procedure, entered: Entered | None) -> None:
        super().__init__(Wording(procedure))
        for key, question in procedure.quiz.items():
            name, options = child("q", key), [Option(o, o) for o in question.options]
            kind, given = Choice(tuple(question.options)), (entered or {}).get(name, ())
            self.controls[key] = Control("radios", name, kind, question.ask, "", options, given)

    def read(self) -> dict[str, Any]:
        answers = {key: control.read(self.words) for key, control in self.controls.items()}
        self.require_no_problems()
        return answers


class SurveyForm(Form):
    def __init__(self, procedure: Procedure, entered: Entered | None) -> None:
        super().__init__(Wording(procedure))
        self._questions, say = procedure.survey, procedure.say
        for key, question in procedure.survey.items():
            kind = question.field
            control = Builder(self.words, entered).build(child("q", key), kind, question.ask, {})
            control.is_optional = question.optional
            if question.options:
                control.options = [Option(o, o, means) for o, means in question.options.items()]
                control.widget = "ticks" if question.type == "labels" else "radios"
            elif isinstance(kind, Number):
                ends = ((question.low, question.low_means), (question.high, question.high_means))
                told = [say("scale_end", number=n, meaning=means) for n, means in ends if means]
                if len(values := kind.whole_values()) <= MAX_SCALE_RADIOS:
                    control.widget, control.help = "scale", ""
                    control.options = [Option(str(value), str(value)) for value in values]
                control.help = " ".join([control.help, " · ".join(told)]).strip()
            self.controls[key] = control

    def read(self) -> dict[str, Any]:
        answers = {}
        for key, control in self.controls.items():
            question = self._questions[key]
            if control.is_blank and question.optional:
                continue
            answers[key] = control.read(self.words)
            # With no option that says so, ticking nothing is the only way to answer "none".
            if control.is_blank and question.type == "text":
                control.problem = self.words.say("problem_fill")
            elif control.is_blank and question.type == "labels" and question.nothing:
                control.problem = self.words.say("problem_choose")
        self.require_no_problems()
        return answers


def read_move(game: Game, form: Posted) -> Move:
    """Like the other readers, it raises IllegalMove. A page says why in the study's own words."""
    return MoveForm(game, DEFAULTS, entered_in(form.multi_items())).read()


def work_out(game: Game, form: Posted) -> None:
    figures = WorksheetForm(game, DEFAULTS, entered_in(form.multi_items())).read()
    if figures is not None:
        game.person.work_out(figures)


def read_quiz(procedure: Procedure, form: Posted) -> dict[str, Any]:
    return QuizForm(procedure, entered_in(form.multi_items())).read()


def read_survey(procedure: Procedure, form: Posted) -> dict[str, Any]:
    return SurveyForm(procedure, entered_in(form.multi_items())).read()
