"""A person in a seat. The others move in the background; this screen sees only the seat's view."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.events import DescendantFocus, Key
from textual.widget import Widget
from textual.widgets import Button, Input, OptionList, Select, Static, TextArea

from delibtui.engine.escaping import one_line
from delibtui.engine.events import MOVE, Move
from delibtui.engine.panels import Lines
from delibtui.engine.player import Turn
from delibtui.engine.schema import IllegalMove, Several
from delibtui.engine.script import Action
from delibtui.engine.speech import MESSAGE
from delibtui.episodes.arms import players_label
from delibtui.episodes.driver import EpisodeFailed
from delibtui.episodes.open_games import resume_command
from delibtui.episodes.transcript import load_transcript
from delibtui.errors import EndpointError
from delibtui.models.exchange import Stopped, Wait
from delibtui.output.drawing import Block, Said, prose
from delibtui.people.live import KeyboardGame
from delibtui.people.moves import make_move, open_fields
from delibtui.store.episodes import find_episode
from delibtui.tui.base import Confirm, Page, label, remark
from delibtui.tui.buttons import KEY_MARKS, ActionButton, ActionButtons
from delibtui.tui.facts import ClaimsLine
from delibtui.tui.form import Editor
from delibtui.tui.hand_over import HandOver
from delibtui.tui.keys_line import KeysLine
from delibtui.tui.lines import LinesView
from delibtui.tui.move_pane import MovePane
from delibtui.tui.pickers import Picker
from delibtui.tui.reveal import RevealScreen
from delibtui.tui.room import Need, Room, need_of, talk_need
from delibtui.tui.talk import Talk
from delibtui.tui.telling import Telling
from delibtui.tui.worksheet import WorksheetDialog

BLANK_MOVE = "The form is empty. Spend your turn on saying nothing?"


class PlayScreen(Page):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar = [
        Binding(
            "ctrl+d",
            "tell_all",
            "Tell all",
            priority=True,
            tooltip="Tick every fact of yours that is untold and fits; again for none",
        ),
        Binding(
            "ctrl+f",
            "facts",
            "Facts",
            priority=True,
            tooltip="Pick the facts to tell, or change one to bluff",
        ),
        Binding(
            "ctrl+t",
            "worksheet",
            "Estimates",
            priority=True,
            tooltip="Keep estimates, and run the tools on them",
        ),
        Binding(
            "ctrl+b,f4",  # tmux keeps Ctrl-B for itself
            "brief",
            "Brief",
            priority=True,
            tooltip="Your brief and the rules, or the game again; F4 too",
        ),
        Binding(
            "f3", "zoom", "Zoom", priority=True, tooltip="Only the talk, only your view, or all"
        ),
        Binding("ctrl+r", "retry", "Retry", priority=True, tooltip="Try the failed endpoint again"),
        Binding("pageup", "page(-1)", "Earlier talk", show=False, priority=True),
        Binding("pagedown", "page(1)", "Later talk", show=False, priority=True),
        Binding("f1", "app.help", "Help", priority=True),
        Binding("question_mark", "app.help", "Help", show=False),
        Binding("escape", "leave", "Leave", tooltip="Leave; the game is kept"),
    ]
    GUIDE = """
# Playing
Tab moves through the form. Space ticks a row or opens a list, and Left and Right go through a \
row's choices. On a map the arrow keys move you; Enter goes to your message, and Esc comes back.
The buttons under the form send your move, and each shows its key: ^s is Ctrl-S. A move that is \
not allowed is explained there and costs no turn. After your first turn, you can prepare the next \
while the others think.
A bot reads only the facts that you tick, and none of your words. In the list of facts, type over \
a figure to bluff.
You see only what your seat may know. When the game ends, everything is revealed."""

    def __init__(self, live: KeyboardGame) -> None:
        super().__init__()
        self.live = live
        self.turn: Turn | None = None  # set while the game waits for this person
        self.editor: Editor | None = None
        self.telling = Telling(self, live)
        self.failure = ""
        self.alone: LinesView | None = None  # the pane that has the whole screen
        self._actions: Sequence[Action] = ()
        self._moved: set[tuple[int, str]] = set()  # sent, though perhaps not yet stored
        self._at_keyboard = live.person.id if len(live.people) == 1 else None
        self._talk = Talk(list(live.episode.players))
        self._threads: list[threading.Thread] = []
        self._briefed: set[str] = set()
        self._resting: Widget | None = None  # where the focus goes when all is shown again
        self.brief = LinesView("Your brief and the rules", "brief")
        self.brief.border_subtitle = "↓ reads on · Enter goes to the game"
        self.talk = LinesView("Conversation", "talk", more="Page Down")
        self.panels = LinesView("Your view", "panels", more="F3 twice")
        self.move = MovePane()
        self.room = Room(self.talk, self.move, self.panels, needs=self._needs)
        self._view_need = need_of(())
        self._most_talk = 0  # characters between two moves of the person's

    def compose(self) -> ComposeResult:
        yield Static(self._title(), id="title")
        yield self.brief
        yield self.room
        yield KeysLine(compact=True, show_command_palette=False)

    def _needs(self) -> list[Need]:
        return [talk_need(self._most_talk), self.move.need(), self._view_need]

    def _complain(self, problem: str) -> None:
        if problem != self.move.complaint:
            self.move.complain(problem)
            self.room.share()

    def _title(self) -> Text:
        episode, seat = self.live.episode, self.live.person.id
        others = {other: player for other, player in episode.players.items() if other != seat}
        company = f" · with {players_label(others)}" if others else ""
        return label(f"{episode.dataset} game {episode.game} · you are {seat}{company}")

    def on_mount(self) -> None:
        self.live.notify = self.delib.tell
        self.live.on_change = partial(self.call_later, self._update)
        self.live.on_wait = partial(self.call_later, self._retrying)
        self.delib.farewell = f"The game is kept: {resume_command(self.live.episode)}"
        if self._at_keyboard:
            self._view_need = need_of(self._board())
            self._welcome()
        self._start()

    def on_unmount(self) -> None:
        if self.editor and self._at_keyboard:
            self.live.people[self._at_keyboard].keep_draft(self.editor.entered())
        self.live.stop.set()

        def close() -> None:
            for thread in self._threads:  # one may still be handing in a move
                thread.join()
            self.live.close()

        self.delib.in_background(close, self.live.stop)

    def _welcome(self) -> None:
        """A seat reads its brief before its first move, whoever has spoken by then."""
        view = self.live.person.view
        self.brief.show(prose(f"{view.brief.text}\n\n{view.brief.rules}"), 0)
        is_new = view.seat not in self._briefed and not any(e.kind == MOVE for e in view.events)
        self._briefed.add(view.seat)
        self._show_alone(self.brief if is_new else None)

    def _show_alone(self, view: LinesView | None) -> None:
        if not self.alone:
            self._resting = self.focused
        self.alone = self.room.alone = view
        self.brief.display, self.room.display = view is self.brief, view is not self.brief
        for pane in (self.talk, self.move, self.panels):
            pane.display = view in (None, pane)
        self.room.share()
        self.set_focus(view or self._resting or self.talk, scroll_visible=False)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "retry":
            return bool(self.failure)
        if action in ("tell_all", "facts", "worksheet") and (self.alone or not self._at_keyboard):
            return False
        if action == "facts":
            return bool(self.editor and self.editor.claims_lines)
        if action == "tell_all":
            return self.telling.is_possible
        return action != "worksheet" or self.live.person.has_worksheet

    def _start(self, turn: Turn | None = None, move: Move | None = None) -> None:
        """Hand in any move, and let the others play until a person must."""

        def play() -> None:
            try:
                if turn and move is not None:
                    self.live.submit(turn, move)
                self.call_later(self._update)
                if self.live.advance():
                    self.call_later(self._ended)
            except Stopped:
                pass
            except (EpisodeFailed, EndpointError) as error:
                self.call_later(self._failed, str(error))

        self._moved |= {(turn.number, turn.seat)} if turn else set()
        self.failure = ""
        self._complain("")
        if turn or not self.turn:
            self._wait()
        self._threads.append(self.delib.in_background(play, self.live.stop))

    async def _update(self) -> None:
        turn = None if self.turn else self.live.next_turn()
        if turn and (turn.number, turn.seat) not in self._moved:
            await self._asked(turn)
        self.redraw()

    def _wait(self, why: str = "Waiting for the others…") -> None:
        self.turn = None
        self.query_one("#status", Static).update(label(why, "italic"))
        self.query_one("#actions").disabled = True
        self.refresh_bindings()
        self.redraw()

    async def _asked(self, turn: Turn) -> None:
        if self._at_keyboard != turn.seat:
            self._close_dialogs()  # they are the last person's
            await self.app.push_screen(HandOver(turn.seat, self.live.episode.players[turn.seat]))
            self._at_keyboard, self.editor = turn.seat, None
            self._welcome()
            self.query_one("#title", Static).update(self._title())
        aids = self.live.person.aids
        self._actions = aids.actions(turn.ask)
        self.room.is_map |= self._steers
        is_first = self.editor is None
        schema = open_fields(turn.ask, self._actions)
        if self.editor is None or not self.editor.adopt(schema):
            form = self.query_one("#form")
            entered = self.editor.entered() if self.editor else self.live.person.draft
            self.editor = Editor(schema, aids.hints(), entered)
            await form.remove_children()
            await form.mount(self.editor)
            # Arrow keys that move a piece must not land in a text box.
            first = next((w for w in self.editor.query("*") if w.can_focus), self.talk)
            self._resting = self.talk if self._steers else first
            if not self.alone:
                self.set_focus(self._resting, scroll_visible=False)
        self.telling.begin(turn, self.editor)
        await self.query_one(ActionButtons).offer(self._actions)
        self.query_one("#status", Static).update(Text(one_line(aids.heading(turn.ask)), "bold"))
        # Measured once a turn, so that typing moves no pane.
        self._view_need = need_of(self._board())
        blocks, new = self._said()
        unread = sum(len(b.event.text) for b in blocks[new:] if isinstance(b, Said))
        self._most_talk = max(self._most_talk, unread)
        self.room.share(afresh=is_first)
        self.turn = turn
        self.refresh_bindings()

    @property
    def _steers(self) -> bool:
        return any(action.key in KEY_MARKS for action in self._actions)

    def _close_dialogs(self) -> None:
        while self in self.app.screen_stack[:-1]:
            self.app.pop_screen()

    def _retrying(self, wait: Wait) -> None:
        self.delib.tell(f"{wait.cause}. Try {wait.attempt + 1} in {wait.seconds:.0f} s.", "warning")

    def _failed(self, cause: str) -> None:
        self.failure = cause
        if self.alone is not self.brief:
            self._show_alone(None)
        self._complain(f"Nothing is lost; press ^r to retry. {cause}")
        self.refresh_bindings()
        if not self.turn:
            self._wait("A partner could not be reached.")

    def _ended(self) -> None:
        if not self.delib.farewell or self not in self.app.screen_stack:
            return  # two threads saw the end, or the person has just left
        self.delib.farewell, store = "", self.live.store
        transcript = load_transcript(store, find_episode(store, self.live.episode.id))
        self._close_dialogs()
        self.app.switch_screen(RevealScreen(transcript, list(self.live.people)))

    def redraw(self) -> None:
        if self._at_keyboard != self.live.person.id:
            return
        blocks, new = self._said()
        self.talk.show(blocks or [remark("Nothing has been said yet.")], new)
        self.preview()

    def _said(self) -> tuple[list[Block], int]:
        """The talk, and where in it the seat should start to read."""
        view = self.live.person.view
        blocks, anchor = self._talk.blocks(view.events, None)
        # From the first turn after the seat's own, since several others may have spoken since.
        own = (n for n, b in enumerate(blocks) if isinstance(b, Said) and b.event.seat == view.seat)
        after = range(max(own, default=-1) + 1, anchor)
        return blocks, next((n for n in after if not isinstance(blocks[n], Lines)), anchor)

    @on(TextArea.Changed)
    @on(Picker.Changed)
    @on(Select.Changed)
    @on(Input.Changed)
    def _forget_refusal(self) -> None:
        if not self.failure:
            self._complain("")

    @on(TextArea.Changed)
    def preview_typed_list(self, event: TextArea.Changed) -> None:
        """Prose changes no panel, so it is not worth a redraw for each key."""
        self.telling.redraw()
        editor = event.text_area.parent
        if isinstance(editor, Editor) and isinstance(editor.kind, Several):
            self.preview()

    @on(Picker.Changed)
    @on(OptionList.OptionHighlighted)
    @on(DescendantFocus)
    @on(Select.Changed)
    @on(Input.Changed)
    def preview(self) -> None:
        if self._at_keyboard != self.live.person.id:
            return
        blocks = self._board()
        if isinstance(self.focused, Picker) and self.focused.detail:
            blocks.insert(0, remark(self.focused.detail))
        self.panels.show(blocks)
        self.telling.redraw()

    def _board(self) -> list[Block]:
        aids = self.live.person.aids
        draft = self.editor.legal_so_far() if self.editor else {}
        return [*aids.board(draft)] or prose(aids.view.brief.text)

    def on_key(self, event: Key) -> None:
        typing = isinstance(self.focused, TextArea | Input | Select | OptionList)
        if self.alone and event.key in ("enter", "tab"):
            event.stop()
            self._show_alone(None)
        elif self.alone and not (self._steers and self.alone is self.panels):
            return  # no move is sent from a form that is out of sight
        elif event.key == "enter" and self._steers and isinstance(self.focused, LinesView):
            event.stop()
            self._focus_message()
        elif self.turn and not (typing and not event.key.startswith("ctrl+")):
            for action in self._actions:
                if action.key == event.key:
                    event.stop()
                    self.send(action)
                    return

    @on(Button.Pressed)
    def _pressed(self, event: Button.Pressed) -> None:
        if isinstance(event.button, ActionButton):
            self.send(event.button.move_action)

    def send(self, action: Action, confirmed: bool = False) -> None:
        if self.turn is None or self.editor is None:
            return
        try:
            move = make_move(self.turn.ask, action, self.editor.value)
        except IllegalMove as error:
            self._complain(f"Not allowed: {error}")
            return
        # Bots answer at once, so a key pressed twice would also spend the next turn.
        is_blank = all(value in ("", [], {}) for value in move.values())
        if not confirmed and (question := action.confirm or (is_blank and BLANK_MOVE)):
            self._confirm(question, partial(self.send, action, True))
            return
        for part in self.editor.said_once():
            part.fill(None)
        self._start(self.turn, move)

    def action_tell_all(self) -> None:
        self.telling.tell_all()

    def action_facts(self) -> None:
        self.telling.pick()

    @on(ClaimsLine.Opened)
    def _pick_facts(self, event: ClaimsLine.Opened) -> None:
        self.telling.pick(event.line)

    def _focus_message(self) -> None:
        message = self.editor.members.get(MESSAGE) if self.editor else None
        if message and message.control:
            message.control.focus()

    def action_worksheet(self) -> None:
        self.app.push_screen(WorksheetDialog(self.live), lambda _: self.preview())

    def action_brief(self) -> None:
        self._show_alone(None if self.alone is self.brief else self.brief)

    def action_zoom(self) -> None:
        following = {self.talk: self.panels, self.panels: None}
        self._show_alone(following.get(self.alone or self.brief, self.talk))

    def action_page(self, by: int) -> None:
        view = self.focused if isinstance(self.focused, LinesView) else self.talk
        view.scroll_relative(y=by * (view.content_size.height - 1), animate=False)

    def action_retry(self) -> None:
        self._start()

    def action_leave(self) -> None:
        if self.alone:
            self._show_alone(None)
        elif self._steers and self.query_one("#form").has_focus_within:
            self.talk.focus()
            self.delib.tell("The arrow keys move you again. Esc once more leaves.")
        else:
            self._confirm(
                "Leave the game? It is kept, and you can go on later.", self.delib.stand_up
            )

    def _confirm(self, question: str, act: Callable[[], None]) -> None:
        def answered(yes: bool | None) -> None:
            if yes:
                act()

        self.app.push_screen(Confirm(question), answered)
