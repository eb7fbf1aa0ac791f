"""One episode at one turn: its conversation and its panels."""

from dataclasses import replace
from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.events import Resize
from textual.widgets import Static

from delibtui.engine.events import OUTCOME, Finding
from delibtui.engine.history import view_of
from delibtui.episodes.arms import branch_label, players_label
from delibtui.episodes.movers import people_lines
from delibtui.episodes.transcript import Transcript
from delibtui.labels.transcripts import cited_in, findings_in, label_lines
from delibtui.output.drawing import Block, prose
from delibtui.output.ending import all_figures, main_figures
from delibtui.output.headings import heading
from delibtui.output.numbers import figure
from delibtui.tui.base import Notice, label, remark
from delibtui.tui.lines import LinesView
from delibtui.tui.talk import Talk

MIN_SPLIT_WIDTH = 76


class EpisodePane(Vertical):
    def __init__(self, transcript: Transcript) -> None:
        super().__init__()
        self.transcript = transcript
        self._talk = Talk(list(transcript.episode.players))
        self.heading = Static(classes="heading")
        self.talk = LinesView("Conversation").add_class("talk")
        self.panels = LinesView("Board").add_class("panels")
        self.trouble = Notice().add_class("trouble")
        self._heading = ""
        self._diagnosed: tuple[Transcript, list[Finding]] | None = None

    def compose(self) -> ComposeResult:
        yield self.heading
        with Horizontal():
            yield self.talk
            yield self.panels
        yield self.trouble

    def on_resize(self, event: Resize) -> None:
        self.set_class(event.size.width < MIN_SPLIT_WIDTH, "-stacked")

    @property
    def last_turn(self) -> int:
        return self.transcript.events[-1].turn if self.transcript.events else 0

    @property
    def findings(self) -> list[Finding]:
        if self._diagnosed is None or self._diagnosed[0] is not self.transcript:
            self._diagnosed = self.transcript, findings_in(self.transcript)
        return self._diagnosed[1]

    @property
    def flagged(self) -> list[int]:
        """The turns with a diagnosis, or with a label that cites words."""
        cited = (label.turn for label in self.transcript.annotations if label.citations)
        return sorted({*(finding.turn for finding in self.findings), *filter(None, cited)})

    def show(self, turn: int, seat: str | None, *, steps: bool, brief: bool, figures: bool) -> None:
        """`seat` limits all of it to what that seat saw. With `figures`, they replace the board."""
        episode, family = self.transcript.episode, self.transcript.family
        events = [event for event in self.transcript.events if event.turn <= turn]
        panels: list[Block]
        if seat and seat in episode.players:
            seen = [event for event in self.transcript.shown_to(seat) if event.turn <= turn]
            view = view_of(seat, self.transcript.brief(seat), seen)
            events = list(view.events)
            aided = not brief and seat in episode.contestants
            panels = [*family.display.aids_type(view).board({})] if aided else []
            panels = panels or prose(f"{view.brief.text}\n\n{view.brief.rules}")
        elif self.transcript.is_withheld():
            panels = [remark("It is withheld while people are still playing.")]
        elif figures and episode.metrics:
            panels = [all_figures(self.transcript)]
        else:
            plain = partial(heading, family=family)
            panels = [] if brief else [*self.transcript.panels(events, plain)]
            panels = panels or prose(family.display.describe(self.transcript.setup.game))
            if events and events[-1].kind == OUTCOME and episode.metrics and not brief:
                panels.append(main_figures(self.transcript, "press m"))
        labelled = replace(self.transcript, annotations=()) if seat else self.transcript
        blocks, anchor = self._talk.blocks(
            events, turn if steps else None, lambda event: cited_in(labelled, event)
        )
        labels = labelled.labels_at(turn) + labelled.labels_at(None) * (turn >= self.last_turn)
        blocks += [remark(f"◆ {line}", "warn") for line in label_lines(labels)]
        for finding in (f for f in self.findings if f.turn == turn and not seat):
            text = f"⚑ {heading(finding.name, family)}: {finding.seat} {finding.detail}"
            blocks.append(remark(text, "warn"))
        for left, about in (episode.dropouts or {}).items():
            if min(about["turn"], self.last_turn) <= turn:
                blocks.append(remark(f"✗ {people_lines(episode)[left]}", "warn"))
        if episode.error and turn >= self.last_turn:
            blocks.append(remark(f"✗ {episode.error}", "bad"))
        self.talk.show(blocks or [remark("Nothing has been said yet.")], anchor)
        self.panels.show(panels)
        score = f"score {figure(episode.score)}" if episode.status == "done" else episode.status
        players = players_label({**episode.players, **(episode.participants or {})})
        parts = (episode.id[:6], players, score)
        title = " · ".join(filter(None, (*parts, branch_label(episode.parent, episode.fork))))
        if title != self._heading:
            self._heading = title
            self.heading.update(label(title), layout=False)
