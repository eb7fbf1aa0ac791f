"""A person labels a random sample. They see what a judge would, and no judge's answer."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import replace
from string import ascii_lowercase, ascii_uppercase, digits
from typing import Any, ClassVar

from rich.columns import Columns
from rich.console import Group
from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.events import Key
from textual.widgets import OptionList, Static

from delibtui.engine.claims import CLAIMS
from delibtui.engine.escaping import for_terminal, one_line
from delibtui.engine.logs import Annotation
from delibtui.engine.panels import Lines
from delibtui.engine.player_names import HUMAN
from delibtui.episodes.open_games import games_in_play, spoils
from delibtui.episodes.transcript import load_transcript
from delibtui.labels.label_sets import find_rubric, label_sets, own_set
from delibtui.labels.rubric import Question, Rubric, bundled_names
from delibtui.labels.sample import USUAL_SIZE, draw_sample
from delibtui.labels.sheet_rows import read_answer
from delibtui.labels.stated import LINE_HELP
from delibtui.labels.transcripts import unit_at
from delibtui.labels.units import NO_FACTS, Place
from delibtui.output.drawing import Block, Rule, Said
from delibtui.store.annotations import add_annotations, read_annotations
from delibtui.store.database import Store
from delibtui.store.episodes import Episode, refreshed, require_runs
from delibtui.tui.base import Dialog, Page, label
from delibtui.tui.keys_line import KeysLine
from delibtui.tui.lines import LinesView
from delibtui.tui.listing import Query, fetch

OPTION_KEYS = digits[1:] + digits[0] + ascii_lowercase + ascii_uppercase
EVERY_EPISODE = 10**9
FRAME_COLUMNS, FRAME_ROWS = 4, 3


class RubricDialog(Dialog[None]):
    """Starts the labelling of the episodes in the list of runs."""

    def __init__(self, listed: Query) -> None:
        super().__init__()
        self._listed = listed
        self._names: list[str] = []

    def compose(self) -> ComposeResult:
        store = self.delib.store
        used = (labels.key.rubric for labels in label_sets(store, require_runs(store, ())))
        self._names = list(dict.fromkeys([*used, *bundled_names()]))
        options = OptionList(*map(label, self._names), classes="dialog")
        options.border_title = f"Label {USUAL_SIZE} at random, with which rubric?"
        yield options
        yield KeysLine(show_command_palette=False)

    @on(OptionList.OptionSelected)
    def _chosen(self, event: OptionList.OptionSelected) -> None:
        store = self.delib.store
        with self.delib.telling_errors():
            rubric = find_rubric(store, self._names[event.option_index])
            episodes = fetch(store, replace(self._listed, limit=EVERY_EPISODE)).episodes
            in_play = {} if self.delib.reveal else games_in_play(store)
            episodes = [episode for episode in episodes if not spoils(episode, in_play)]
            sample = draw_sample(store, episodes, rubric, USUAL_SIZE)
            self.app.switch_screen(LabellingScreen(rubric, sample, HUMAN))


def _explanations(rubric: Rubric) -> Iterator[Lines]:
    if rubric.guidance:
        yield Lines("Guidance", [rubric.guidance])
    for name, question in rubric.questions.items():
        if any(question.options.values()):
            meanings = [f"{option}: {meaning}" for option, meaning in question.options.items()]
            yield Lines(f"The answers to {name}", meanings)


class LabellingScreen(Page):
    AUTO_FOCUS = "LinesView"
    BINDINGS: ClassVar = [
        Binding("enter", "confirm", "Confirm", tooltip="Give the marked labels, or what is typed"),
        Binding("left", "previous", "Previous", key_display="←", tooltip="Label the last again"),
        Binding("right", "next", "Skip", key_display="→", tooltip="Leave this one unlabelled"),
        Binding("escape", "back", "Leave", key_display="esc"),
    ]
    GUIDE = """
# Labelling
Answer each question with the key beside the answer. Up and Down scroll the record, and any briefs \
are at its top. Each message is saved when its last question is answered, so you can leave at any \
time and go on later. You are not shown who played, or what any judge said."""

    def __init__(self, rubric: Rubric, sample: Sequence[tuple[Episode, Place]], rater: str) -> None:
        super().__init__()
        self.rubric, self.sample, self.rater = rubric, sample, rater
        self.view, self.prompt = LinesView("Record"), Static(id="question")
        self.position = 0
        self._answers: dict[str, Any] = {}
        self._marked: list[str] = []  # a question's labels so far, or the characters typed
        self._facts = NO_FACTS

    def compose(self) -> ComposeResult:
        yield Static(id="title")
        yield self.view
        yield self.prompt
        yield KeysLine(compact=True)

    def on_mount(self) -> None:
        # Its own connection, since the app's is for reading.
        self._store = Store(self.delib.db_path, create=False)
        try:
            self._key = own_set(self._store, self.rubric, self.rater)
        except sqlite3.Error as error:
            self.delib.tell(f"Labels cannot be saved in {self._store.path}: {error}.", "error")
            self.call_later(self.action_back)
            return
        self._done = {
            position
            for position, (episode, place) in enumerate(self.sample)
            for given in read_annotations(self._store, episode.id, self._key)
            if (given.turn, given.seat) == place
        }
        self._go(self._next_open(0))

    def on_unmount(self) -> None:
        self._store.close()

    def _next_open(self, start: int) -> int:
        positions = range(start, len(self.sample))
        return next((p for p in positions if p not in self._done), len(self.sample))

    @property
    def _asked(self) -> tuple[str, Question] | None:
        left = (item for item in self.rubric.questions.items() if item[0] not in self._answers)
        return next(left, None) if self.position < len(self.sample) else None

    def _go(self, position: int) -> None:
        self.position, self._answers, self._marked = position, {}, []
        count = f"{len(self._done)} of {len(self.sample)} labelled"
        self.query_one("#title", Static).update(
            label(f"{self.rubric.name} · {self.rater} · {count}")
        )
        if position < len(self.sample):
            self.view.show(*self._blocks(*self._unit_at(position)))
        else:
            runs = " ".join(dict.fromkeys(episode.run for episode, _ in self.sample))
            check = f"Next: delib agreement {runs} --rubric {self.rubric.name}"
            self.view.show([Lines("That is the whole sample", [f"{count}, and saved.", check])], 0)
        self._ask()

    def _unit_at(self, position: int) -> tuple[Episode, Place]:
        """In the play that was sampled, even if a sweep has since given its id to another."""
        episode, place = self.sample[position]
        return refreshed(self._store, episode), place

    def _blocks(self, episode: Episode, place: Place) -> tuple[list[Block], int]:
        unit = unit_at(load_transcript(self._store, episode), self.rubric, place)
        seats, self._facts = tuple(episode.players), unit.facts
        blocks: list[Block] = [*_explanations(self.rubric)]
        blocks += [Lines(title, [text]) for title, text in unit.private]
        start = len(blocks)
        earlier = [event for event in unit.record if not (unit.seat and event in unit.said)]
        blocks += [Said(event, seats) for event in earlier]
        if not unit.seat:
            return blocks, start
        heading = Rule(f"label this message, from turn {unit.turn}", "warn")
        return [*blocks, heading, *(Said(event, seats) for event in unit.said)], len(blocks)

    def _keys(self, question: Question) -> dict[str, Any]:
        """None for claims, or for a scale that is too long for one key an answer."""
        if question.type == "boolean":
            return {"y": True, "n": False}
        if question.low is not None and question.high is not None:
            points = {str(n): n for n in range(question.low, question.high + 1)}
            return points if all(len(key) == 1 for key in points) else {}
        return dict(zip(OPTION_KEYS, question.options, strict=False))

    def _ask(self) -> None:
        self.prompt.display = bool(self._asked)
        if not self._asked:
            return
        name, question = self._asked
        place = f"{len(self._answers) + 1}/{len(self.rubric.questions)}"
        self.prompt.border_title = label(f"{name} · question {place}")
        # Every key must stay in sight, so on a small screen the explanations give way.
        console, size = self.app.console, self.app.size
        whole = self._wording(question, explained=True)
        lines = console.render_lines(
            whole, console.options.update(width=size.width - FRAME_COLUMNS)
        )
        fits = len(lines) <= size.height // 2 - FRAME_ROWS
        self.prompt.border_subtitle = None if fits else "explained at the top of the record"
        self.prompt.update(whole if fits else self._wording(question, explained=False))

    def _wording(self, question: Question, explained: bool) -> Group:
        meanings = question.options if explained else {}
        asked = Text(one_line(f"{self.rubric.guidance * explained} {question.ask}"), "bold")
        answers = []
        for key, value in self._keys(question).items():
            words = ("no", "yes")[value] if isinstance(value, bool) else one_line(str(value))
            mark = ("☑ " if value in self._marked else "☐ ") * (question.type == "labels")
            meaning = f" {one_line(meanings.get(value, ''))}".rstrip()
            answers.append(
                Text.assemble((f"{key} ", "reverse"), f" {mark}{words}", (meaning, "dim"))
            )
        if question.type == CLAIMS:
            legend = [Text(for_terminal(self._facts.legend()), "dim")] * explained
            typed = one_line(f"{LINE_HELP}, then Enter: {''.join(self._marked)}")
            return Group(Text(one_line(question.ask), "bold"), *legend, Text(typed))
        if not answers:
            typed = "".join(self._marked)
            answers = [
                Text(f"A number from {question.low} to {question.high}, then Enter: {typed}")
            ]
        if any(meanings.values()):
            return Group(asked, *answers)
        return Group(asked, Columns(answers, padding=(0, 3)))

    def on_resize(self) -> None:
        self._ask()

    def on_key(self, event: Key) -> None:
        if not self._asked:
            return
        question, typed = self._asked[1], event.character or ""
        keys = self._keys(question)
        if typed in keys and question.type != "labels":
            self._answer(keys[typed])
        elif typed in keys:
            marked = {*self._marked} ^ {keys[typed]}
            # The label for nothing goes with no other.
            is_nothing = keys[typed] == question.nothing
            self._marked = [m for m in marked if (m == question.nothing) == is_nothing]
        elif not keys and event.key == "backspace":
            self._marked = self._marked[:-1]
        elif question.type == CLAIMS and event.is_printable:
            self._marked.append(typed)
            event.stop()
        elif not keys and typed and typed in f"-{digits}":
            self._marked.append(typed)
        self._ask()

    def action_confirm(self) -> None:
        if not self._asked:
            return
        question = self._asked[1]
        if question.type == "labels":
            self._answer(sorted(self._marked) or [question.nothing] * bool(question.nothing))
        elif not self._keys(question):
            try:
                self._answer(read_answer(question, "".join(self._marked), self._facts))
            except ValueError as error:
                self.delib.tell(str(error), "error")
        self._ask()

    def _answer(self, answer: Any) -> None:
        assert self._asked
        self._answers[self._asked[0]], self._marked = answer, []
        if not self._asked:
            episode, (turn, seat) = self._unit_at(self.position)
            given = Annotation(**self._key._asdict(), turn=turn, seat=seat, answers=self._answers)
            add_annotations(self._store, episode.id, [given], anew=True)
            self._done.add(self.position)
            self.action_next()

    def action_next(self) -> None:
        self._go(self._next_open(self.position + 1))

    def action_previous(self) -> None:
        """Halfway through its questions, to the first of them."""
        self._go(self.position if self._answers else max(self.position - 1, 0))
