"""The end of a person's game: how it ended, their result, and the truth."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Static

from delibtui.episodes.transcript import Transcript
from delibtui.output.ending import all_figures, ending, own_results
from delibtui.output.headings import heading
from delibtui.output.truth import truth_of
from delibtui.tui.base import Page, label
from delibtui.tui.keys_line import KeysLine
from delibtui.tui.lines import LinesView


class RevealScreen(Page):
    BINDINGS: ClassVar = [
        Binding("enter", "replay", "Replay", tooltip="Replay the game with nothing hidden"),
        Binding("m", "figures", "All figures", tooltip="Every figure, or the main ones again"),
        Binding("escape", "back", "Back"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self, transcript: Transcript, people: Sequence[str]) -> None:
        super().__init__()
        self.transcript, self._people = transcript, people
        self.result, self._shows_all = LinesView("How it went", more="↓"), False

    def compose(self) -> ComposeResult:
        ended = self.transcript
        title = " · ".join(["Game over", *own_results(ended.episode, self._people)])
        yield Static(label(title), id="title")
        truth = LinesView("The truth", more="Tab, ↓")
        truth.show(truth_of(ended))
        self._show_result()
        yield Horizontal(self.result, truth)
        yield KeysLine()

    def _show_result(self) -> None:
        ended = self.transcript
        board = ended.panels(ended.events, partial(heading, family=ended.family))
        main = [*ending(ended, self._people, "press m"), *board]
        self.result.show([all_figures(ended)] if self._shows_all else main, 0)

    def action_figures(self) -> None:
        self._shows_all = not self._shows_all
        self._show_result()

    def action_replay(self) -> None:
        self.delib.replay(self.transcript.episode)
