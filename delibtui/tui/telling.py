"""The keys of the play screen with which a person states their facts."""

from typing import Any

from delibtui.engine.player import Turn
from delibtui.engine.speech import MESSAGE, SPEECH
from delibtui.people.live import KeyboardGame
from delibtui.players.ticks import claims_field, in_words, who_reads
from delibtui.tui.base import Page
from delibtui.tui.facts import NOTHING_UNTOLD, ClaimsLine, FactsDialog, tick_all_or_none
from delibtui.tui.form import Editor

REMINDER = "Bots read only ticked facts: ^d, ^f"


class Telling:
    """It goes by the last turn asked, so that the next move can be prepared meanwhile."""

    def __init__(self, screen: Page, live: KeyboardGame) -> None:
        self._screen, self._live = screen, live
        self._turn: Turn
        self._editor: Editor | None = None
        self.is_possible = False

    def begin(self, turn: Turn, editor: Editor) -> None:
        self._turn, self._editor = turn, editor
        self.is_possible = bool(editor.claims_lines) or (
            MESSAGE in editor.members
            and bool(turn.ask.facts() or self._live.person.aids.statement())
        )

    @property
    def _now(self) -> Turn:
        return self._live.person.up_to_date(self._turn)

    @property
    def _lines(self) -> dict[str, ClaimsLine]:
        return self._editor.claims_lines if self._editor else {}

    @property
    def _entered(self) -> dict[str, Any]:
        """Even words that are over the limit."""
        members = self._editor.members if self._editor else {}
        return {n: members[n].value for n in SPEECH if n in members and n not in self._lines}

    def _field_in_hand(self) -> str | None:
        members = self._editor.members if self._editor else {}
        field = claims_field(next((n for n, m in members.items() if m.has_focus_within), None))
        return field if field in self._lines else next(iter(self._lines), None)

    def redraw(self) -> None:
        """The count goes on the frame, which stays in sight however the form is scrolled."""
        note = ""
        for field, line in self._lines.items():
            line.ticks.fit(self._turn, field, self._entered)
            line.redraw()
            if field == self._field_in_hand():
                is_unheard = self._live.person.listening_bots and not line.ticks.facts
                note = REMINDER if is_unheard else line.ticks.summary
        self._screen.query_one("#move").border_subtitle = note

    def tell_all(self) -> None:
        if field := self._field_in_hand():
            ticks = self._lines[field].ticks
            ticks.address(self._now, field, self._entered)
            tick_all_or_none(ticks, self._screen.delib)
            self.redraw()
        elif self._editor:
            message = self._editor.members[MESSAGE]
            words = in_words(self._now, self._entered) or self._live.person.aids.statement()
            if words in message.value:
                self._screen.delib.tell(NOTHING_UNTOLD)
            elif message.control:
                message.fill(f"{message.value}\n{words}".lstrip("\n"))
                message.control.focus()

    def pick(self, clicked: ClaimsLine | None = None) -> None:
        fields = (name for name, line in self._lines.items() if line is clicked)
        if not (field := next(fields, self._field_in_hand())):
            return
        ticks = self._lines[field].ticks
        ticks.address(self._now, field, self._entered)

        def picked(_: None) -> None:
            if field in self._lines:  # a new turn may have brought a new form
                self._lines[field].ticks.restore(ticks.draft)
            self.redraw()

        notice = who_reads(self._live.person.listening_bots)
        self._screen.app.push_screen(FactsDialog(ticks, notice), picked)
