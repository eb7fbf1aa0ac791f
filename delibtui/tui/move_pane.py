"""The pane of a person's move: what is asked, the form, any problem, and the buttons."""

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.widgets import Static

from delibtui.output.drawing import wrap
from delibtui.tui.base import Notice
from delibtui.tui.buttons import ActionButtons
from delibtui.tui.form import Editor
from delibtui.tui.room import Need

STATUS_LINES, PROBLEM_LINES = 2, 5  # at most, in the style sheet
LEAST_WIDTH = 38  # for the count of facts on its frame
TYPING_LINES = 2  # into which a message or a focused row can grow


class MovePane(Vertical):
    BORDER_TITLE = "Your move"

    def __init__(self) -> None:
        super().__init__(id="move")
        self.complaint = ""
        self._problem, self._buttons = Notice(id="problem"), ActionButtons(id="actions")

    def compose(self) -> ComposeResult:
        yield Static(id="status")
        yield VerticalScroll(id="form", can_focus=False)
        yield self._problem
        yield self._buttons

    def complain(self, problem: str) -> None:
        self.complaint = problem
        self._problem.tell(problem)

    def need(self) -> Need:
        editor = next(iter(self.query("#form > Editor").results(Editor)), None)
        width = max(LEAST_WIDTH, editor.full_width if editor else 0)
        form = editor.get_content_height(self.app.size, self.app.size, width) if editor else 0

        def lines(width: int) -> int:
            problem = len(wrap(Text(self.complaint), width)) if self.complaint else 0
            around = STATUS_LINES + min(problem, PROBLEM_LINES) + self._buttons.rows(width)
            return form + TYPING_LINES + around

        return Need(width, lines, LEAST_WIDTH, weight=1.6)
