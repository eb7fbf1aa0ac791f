"""A person in a seat. The game runs on its own thread; this screen sees only the seat's view."""

from queue import Empty, SimpleQueue
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Horizontal, Vertical, VerticalScroll
from textual.events import Key
from textual.widgets import Button, Footer, Input, OptionList, Select, Static, TextArea

from delibtui.analysis.arms import players_label
from delibtui.analysis.drawing import Block, prose
from delibtui.analysis.transcript import Transcript
from delibtui.engine.board import Lines, Span
from delibtui.engine.events import Move
from delibtui.engine.player import Turn
from delibtui.engine.schema import IllegalMove, Several
from delibtui.engine.script import Action
from delibtui.engine.speech import MESSAGE
from delibtui.players.exchange import EndpointError, Stopped
from delibtui.players.human import make_move, open_fields
from delibtui.sweep.sitting import Sitting
from delibtui.sweep.stage import EpisodeFailed
from delibtui.tui.base import Notice, Page, label
from delibtui.tui.form import Editor
from delibtui.tui.lines import LinesView
from delibtui.tui.pickers import Picker
from delibtui.tui.talk import Talk

STOP_CHECK_S = 0.1
KEY_MARKS = {"up": "↑", "down": "↓", "left": "←", "right": "→"}


class ActionButton(Button, can_focus=False):
    def __init__(self, move_action: Action, first: bool) -> None:
        key = KEY_MARKS.get(move_action.key, move_action.key.replace("ctrl+", "^"))
        text = label(f"{key} {move_action.label}")
        super().__init__(text, "primary" if first else "default", compact=True)
        self.move_action = move_action


class PlayScreen(Page):
    AUTO_FOCUS = "#talk"
    BINDINGS: ClassVar = [
        Binding(
            "ctrl+d",
            "draft",
            "Say what I hold",
            priority=True,
            tooltip="Draft a message that states what you hold",
        ),
        Binding(
            "ctrl+t",
            "worksheet",
            "Estimates",
            priority=True,
            tooltip="Keep estimates, and run the tools on them",
        ),
        Binding(
            "ctrl+b",
            "brief",
            "Brief",
            priority=True,
            tooltip="Your brief and the rules, or the talk again",
        ),
        Binding("ctrl+r", "retry", "Retry", priority=True, tooltip="Try the failed endpoint again"),
        Binding("f1", "app.help", "Help", priority=True),
        Binding("question_mark", "app.help", "Help", show=False),
        Binding("escape", "leave", "Leave", tooltip="Leave; the game is kept"),
    ]
    GUIDE = """
# Playing
Tab moves through the form, and Space ticks a row or goes through its choices. The buttons under \
the form send your move, and each shows its key. A move that is not allowed is explained there and \
costs no turn. After your first turn, you can prepare the next while the others think.
You see only what your seat may know. When the game ends, everything is revealed."""

    def __init__(self, sitting: Sitting) -> None:
        super().__init__()
        self.sitting = sitting
        self.turn: Turn | None = None  # set while the game waits for this person
        self.editor: Editor | None = None
        self.failure = ""
        self._moves: SimpleQueue[Move] = SimpleQueue()
        self._talk = Talk(list(sitting.episode.players))
        self._brief_shown = False
        self.talk, self.board = LinesView("Conversation", "talk"), LinesView("Your view", "board")
        self.problem = Notice(id="problem")

    def compose(self) -> ComposeResult:
        episode, seat = self.sitting.episode, self.sitting.seat
        others = {other: player for other, player in episode.players.items() if other != seat}
        company = f" · with {players_label(others)}" if others else ""
        title = f"{episode.dataset} game {episode.game} · you are {seat}{company}"
        yield Static(label(title), id="title")
        with Container(id="table"):
            yield self.talk
            with Vertical(id="move"):
                yield Static(id="status")
                yield VerticalScroll(id="form", can_focus=False)
                yield self.problem
                yield Horizontal(id="actions")
            yield self.board
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.query_one("#move").border_title = "Your move"
        self.sitting.notify = self.delib.tell
        self.sitting.on_change = self._changed
        self.delib.farewell = f"The game is kept: delib play --resume {self.sitting.episode.id}"
        self._start()

    def on_unmount(self) -> None:
        self.sitting.stage.stop.set()
        if self.editor:
            self.sitting.keep_draft(self.editor.entered())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "retry":
            return bool(self.failure)
        if action == "draft":
            return self.editor is not None and MESSAGE in self.editor.members
        return action != "worksheet" or self.sitting.has_worksheet

    # The game's thread

    def _start(self) -> None:
        self.failure = ""
        self.problem.tell("")
        self._wait()
        self.delib.in_background(self._play, self.sitting.stage.stop)

    def _play(self) -> None:
        try:
            ended = self.sitting.play(self._await_move)
        except Stopped:
            return
        except (EpisodeFailed, EndpointError) as error:
            self.call_later(self._failed, str(error))
        else:
            self.call_later(self._ended, ended)

    def _await_move(self, turn: Turn) -> Move:
        self.call_later(self._asked, turn)
        while not self.sitting.stage.stop.is_set():
            try:
                return self._moves.get(timeout=STOP_CHECK_S)
            except Empty:
                continue
        raise Stopped

    def _changed(self) -> None:
        self.call_later(self.redraw)

    # The screen's thread

    def _wait(self, why: str = "Waiting for the others…") -> None:
        self.turn = None
        self.query_one("#status", Static).update(label(why, "italic"))
        self.query_one("#actions").disabled = True
        self.refresh_bindings()
        self.redraw()

    async def _asked(self, turn: Turn) -> None:
        schema = open_fields(turn.ask)
        if self.editor is None or self.editor.kind != schema:
            form = self.query_one("#form")
            entered = self.editor.entered() if self.editor else self.sitting.draft
            self.editor = Editor(schema, self.sitting.aids.hints(), entered)
            await form.remove_children()
            await form.mount(self.editor)
            # Arrow keys that move a piece must not land in a text box.
            if not any(action.key in KEY_MARKS for action in turn.ask.actions):
                next((w for w in self.editor.query("*") if w.can_focus), self.talk).focus()
        actions = self.query_one("#actions")
        await actions.remove_children()
        await actions.mount_all(ActionButton(a, i == 0) for i, a in enumerate(turn.ask.actions))
        actions.disabled = False
        self.query_one("#status", Static).update(label(turn.ask.caption or turn.ask.prompt, "bold"))
        self.turn = turn
        self.refresh_bindings()
        self.redraw()

    def _failed(self, cause: str) -> None:
        self.failure = cause
        self.problem.tell(f"Nothing is lost; press ^r to retry. {cause}")
        self._wait("A partner could not be reached.")

    def _ended(self, transcript: Transcript) -> None:
        from delibtui.tui.reveal import RevealScreen

        self.delib.farewell = ""
        while self.app.screen is not self:
            self.app.pop_screen()
        self.app.switch_screen(RevealScreen(transcript))

    def redraw(self) -> None:
        view = self.sitting.view
        blocks, anchor = self._talk.blocks(view.events, None)
        if self._brief_shown or not blocks:
            self.talk.border_title = "Your brief and the rules"
            self.talk.show(prose(f"{view.brief.rules}\n\n{view.brief.text}"), 0)
        else:
            self.talk.border_title = "Conversation"
            self.talk.show(blocks, anchor)
        self.preview()

    @on(TextArea.Changed)
    def preview_typed_list(self, event: TextArea.Changed) -> None:
        """Prose changes no board, so it is not worth a redraw for each key."""
        editor = event.text_area.parent
        if isinstance(editor, Editor) and isinstance(editor.kind, Several):
            self.preview()

    @on(Picker.Changed)
    @on(OptionList.OptionHighlighted)
    @on(Select.Changed)
    @on(Input.Changed)
    def preview(self) -> None:
        aids, editor = self.sitting.aids, self.editor
        draft = editor.legal_so_far() if editor else {}
        blocks: list[Block] = [*aids.board(draft)] or prose(aids.view.brief.text)
        if isinstance(self.focused, Picker) and self.focused.detail:
            blocks.insert(0, Lines("", [Span(self.focused.detail, "muted")]))
        self.board.show(blocks)

    def on_key(self, event: Key) -> None:
        typing = isinstance(self.focused, TextArea | Input | Select | OptionList)
        if self.turn and not (typing and not event.key.startswith("ctrl+")):
            for action in self.turn.ask.actions:
                if action.key == event.key:
                    event.stop()
                    self.send(action)
                    return

    @on(Button.Pressed)
    def _pressed(self, event: Button.Pressed) -> None:
        if isinstance(event.button, ActionButton):
            self.send(event.button.move_action)

    def send(self, action: Action) -> None:
        if self.turn is None or self.editor is None:
            return
        try:
            move = make_move(self.turn.ask, action, self.editor.value)
        except IllegalMove as error:
            self.problem.tell(f"Not allowed: {error}")
            return
        self.problem.tell("")
        for typed in self.editor.typed_texts():
            typed.fill("")
        self._brief_shown = False
        self._wait()
        self._moves.put(move)

    def action_draft(self) -> None:
        if not (statement := self.sitting.aids.statement()):
            self.delib.tell("There is nothing that only you know.")
        elif self.editor and (message := self.editor.members[MESSAGE]).control:
            if statement not in message.value:
                message.fill(f"{message.value}\n{statement}".lstrip("\n"))
            message.control.focus()

    def action_worksheet(self) -> None:
        from delibtui.tui.worksheet import WorksheetDialog

        self.app.push_screen(WorksheetDialog(self.sitting), lambda _: self.preview())

    def action_brief(self) -> None:
        self._brief_shown = not self._brief_shown
        self.redraw()
        if self._brief_shown:
            self.talk.focus()

    def action_retry(self) -> None:
        self._start()

    def action_leave(self) -> None:
        if self.focused is not self.talk:
            self.talk.focus()  # a first Esc only steps out of the form
        else:
            self.delib.tell(self.delib.farewell)
            self.delib.go_back()
