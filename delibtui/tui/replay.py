"""The replay: one episode, or two of the same game, turn by turn."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.events import Click
from textual.widgets import Static

from delibtui.engine.escaping import one_line
from delibtui.episodes.open_games import people_playing
from delibtui.episodes.transcript import Transcript, load_transcript
from delibtui.store.database import Store
from delibtui.store.episodes import Episode, get_episode
from delibtui.store.erasure import is_erased
from delibtui.store.events import read_events
from delibtui.store.waits import read_retries
from delibtui.tui.base import POLL_S, Page, label
from delibtui.tui.calls import CallsDialog, calls_at_end, calls_of_turn, estimated_in
from delibtui.tui.compare import CompareDialog, same_game
from delibtui.tui.keys_line import KeysLine
from delibtui.tui.pane import EpisodePane
from delibtui.tui.trouble import retry_line

AUTOPLAY_S = 1.5


class Timeline(Static):
    """Where the replay stands. A click goes to that point."""

    def __init__(self) -> None:
        super().__init__()
        self.turn, self.last, self.note = 0, 0, ""
        self.flagged: Sequence[int] = ()

    def place(self, turn: int, last: int, note: str) -> None:
        self.turn, self.last, self.note = turn, last, note
        self.refresh()

    def _lead(self) -> str:
        return f"turn {self.turn:>{len(str(self.last))}}/{self.last} "

    def _track_width(self) -> int:
        return max(self.content_size.width - len(self._lead()) - 34, 5)

    def render(self) -> Text:
        width = self._track_width()
        done, *flags = (
            round((width - 1) * t / max(self.last, 1)) for t in (self.turn, *self.flagged)
        )
        marks = dict.fromkeys(flags, "⚑") | {done: "●"}
        track = (
            (marks.get(x, "━" if x < done else "─"), "bold" if x < done or x in marks else "dim")
            for x in range(width)
        )
        note = f" {one_line(self.note)}"
        return Text.assemble((self._lead(), "bold"), *track, note, no_wrap=True)

    async def on_click(self, event: Click) -> None:
        share = (event.x - self.gutter.left - len(self._lead())) / (self._track_width() - 1)
        await self.screen.run_action(f"go({round(share * self.last)})")


class ReplayScreen(Page):
    AUTO_FOCUS = "LinesView"
    BINDINGS: ClassVar = [
        Binding("left", "step(-1)", "Previous turn", show=False),
        Binding("right", "step(1)", "Step", key_display="←→", tooltip="Next turn"),
        Binding("home", "go(0)", "First turn", show=False),
        Binding(
            "end",
            "go(1000000000)",
            "Last turn",
            show=False,
            tooltip="Last turn; follows a live game",
        ),
        Binding("space", "autoplay", "Auto", key_display="␣", tooltip="Play or pause"),
        Binding("v", "perspective", "Seat", tooltip="See everything, or only what one seat saw"),
        Binding(
            "r", "requests", "Request", tooltip="The exact requests and raw replies of this turn"
        ),
        Binding("c", "compare", "Compare", tooltip="Show another episode of this game alongside"),
        Binding("f", "fork", "Fork", tooltip="Branch from this turn"),
        Binding("p", "resume", "Continue", tooltip="Go on playing this game"),
        Binding("n", "next_finding", "Next flag", show=False, tooltip="Go to the next ⚑"),
        Binding("t", "steps", "Private steps", show=False, tooltip="Show or hide private steps"),
        Binding(
            "i", "brief", "Brief", show=False, tooltip="The game's facts, in place of the board"
        ),
        Binding("m", "figures", "All figures", show=False, tooltip="All figures, or the board"),
        Binding("b", "zoom", "Zoom", show=False, tooltip="Only the board, only the talk, or both"),
        Binding("escape,q", "back", "Back", key_display="esc"),
    ]
    GUIDE = """
# Reading a replay
The current turn also shows its private steps, with a dotted bar: reasoning, estimates and tool \
results. On the board, ✓ and ✗ say whether something holds in truth, and ▲ and ▼ mark a belief \
that is too high or too low. Tab moves between the panes, and Up and Down scroll them.
⚑ marks a diagnosis, such as a share taken for the total, or a label. ◆ says who gave a label, \
and the words that it cites are underlined.
A game that a person is still playing shows only what they have seen."""

    def __init__(
        self, store: Store, episode: Episode, turn: int | None = None, reveal: bool = False
    ) -> None:
        super().__init__()
        self.store = store
        self.panes = [EpisodePane(load_transcript(store, episode, reveal=reveal))]
        start = self.last_turn if episode.status in ("unfinished", "error") else 1
        self.turn = min(start, self.last_turn) if turn is None else turn
        self.seat: str | None = self.panes[0].transcript.sole_seat
        self.steps, self.brief, self.figures, self.playing = True, False, False, False
        self.timeline = Timeline()

    @property
    def episode(self) -> Episode:
        return self.panes[0].transcript.episode

    @property
    def last_turn(self) -> int:
        return max(pane.last_turn for pane in self.panes)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("fork", "requests") and is_erased(self.episode):
            return False
        if action == "figures":
            return bool(self.episode.metrics) and not self.seat
        if action in ("perspective", "compare", "fork", "requests"):
            return not self.panes[0].transcript.is_withheld()
        return action != "resume" or bool(people_playing(self.episode))

    def compose(self) -> ComposeResult:
        episode = self.episode
        yield Static(
            label(f"{episode.dataset} game {episode.game} · run {episode.run}"), id="title"
        )
        yield Horizontal(*self.panes, id="panes")
        yield self.timeline
        yield KeysLine(compact=True)

    def on_mount(self) -> None:
        self._autoplay = self.set_interval(AUTOPLAY_S, self._advance, pause=True)
        self.set_interval(POLL_S, self.poll)
        self.redraw()
        self.poll()

    def redraw(self) -> None:
        for pane in self.panes:
            pane.show(
                self.turn, self.seat, steps=self.steps, brief=self.brief, figures=self.figures
            )
        state = "▶ " if self.playing else "● live · " if self.episode.status == "unfinished" else ""
        withheld = self.panes[0].transcript.is_withheld()
        seeing = "what all saw" if withheld else "seeing everything"
        seeing = f"as {self.seat} saw it" if self.seat else seeing
        self.timeline.flagged = [] if self.seat else self.panes[0].flagged
        self.timeline.place(self.turn, self.last_turn, state + seeing)

    def poll(self) -> None:
        following, changed = self.turn >= self.last_turn, False
        for pane in self.panes:
            known = pane.transcript
            if known.episode.status not in ("done", "dropout"):
                pane.transcript = self._caught_up(known)
                changed |= pane.transcript is not known
                retry = read_retries(self.store, [known.episode.id]).get(known.episode.id)
                pane.trouble.tell(retry_line(retry) if retry else "")
        if changed:
            self.turn = self.last_turn if following else self.turn
            self.refresh_bindings()
            self.redraw()

    def _caught_up(self, known: Transcript) -> Transcript:
        # The row is read first: if it says done, then every event is there to be read.
        episode = get_episode(self.store, known.episode.id) or known.episode
        if known.is_withheld() or is_erased(episode):
            latest = load_transcript(self.store, episode)
        else:
            new = read_events(self.store, episode.id, len(known.events))
            latest = replace(known, episode=episode, events=known.events + new)
        was, now = ((len(t.events), t.episode.status, t.episode.dropouts) for t in (known, latest))
        return known if was == now else latest

    def action_go(self, turn: int) -> None:
        self.turn = min(max(turn, min(1, self.last_turn)), self.last_turn)
        self.redraw()

    def action_step(self, by: int) -> None:
        self.action_go(self.turn + by)

    def action_autoplay(self) -> None:
        self.playing = not self.playing
        if self.playing:
            self._autoplay.reset()
        else:
            self._autoplay.pause()
        self.action_go(0 if self.playing and self.turn == self.last_turn else self.turn)

    def _advance(self) -> None:
        if self.is_current:
            self.action_step(1)
            if self.turn == self.last_turn:
                self.action_autoplay()

    def action_perspective(self) -> None:
        order = [None, *self.episode.players]
        self.seat = order[(order.index(self.seat) + 1) % len(order)]
        self.redraw()

    def action_next_finding(self) -> None:
        if turns := self.timeline.flagged:
            self.action_go(next((turn for turn in turns if turn > self.turn), turns[0]))

    def action_steps(self) -> None:
        self.steps = not self.steps
        self.redraw()

    def action_brief(self) -> None:
        self.brief, self.figures = not self.brief, False
        self.redraw()

    def action_figures(self) -> None:
        self.brief, self.figures = False, not self.figures
        self.redraw()

    def action_zoom(self) -> None:
        was_panels, was_talk = self.has_class("-panels-only"), self.has_class("-talk-only")
        self.set_class(not (was_panels or was_talk), "-panels-only")
        self.set_class(was_panels, "-talk-only")
        self.call_after_refresh((self.panes[0].talk if was_panels else self.panes[0].panels).focus)

    def _pane_in_focus(self) -> EpisodePane:
        return next((pane for pane in self.panes if pane.has_focus_within), self.panes[0])

    def action_requests(self) -> None:
        pane = self._pane_in_focus()
        episode = pane.transcript.episode
        if episode.status != "done" and self.turn >= pane.last_turn:
            calls = calls_at_end(self.store, episode, pane.last_turn, self.seat)
        else:
            calls = calls_of_turn(self.store, episode, self.turn, self.seat)
        if calls:
            estimated = estimated_in(self.store, episode, calls[-1][0].turn)
            self.app.push_screen(CallsDialog(calls, estimated))
        else:
            who = f"{self.seat} made no call" if self.seat else "No model was called"
            self.delib.tell(f"{who} in turn {self.turn}.")

    def action_compare(self) -> None:
        if len(self.panes) > 1:
            self.panes.pop().remove()
            self.action_go(self.turn)
        elif others := same_game(self.store, self.episode):
            self.app.push_screen(CompareDialog(self.episode, others), self.compare_with)
        else:
            self.delib.tell("There is no other episode of this game. Press f to fork one.")

    async def compare_with(self, other: Episode | None) -> None:
        if other:
            self.panes.append(EpisodePane(load_transcript(self.store, other)))
            await self.query_one("#panes").mount(self.panes[-1])
            self.redraw()

    def action_fork(self) -> None:
        from delibtui.tui.fork import ForkDialog

        pane = self._pane_in_focus()
        self.app.push_screen(ForkDialog(pane.transcript, max(min(self.turn, pane.last_turn), 1)))

    def action_resume(self) -> None:
        from delibtui.people.starting import resume_game
        from delibtui.players.roster import Roster

        with self.delib.telling_errors():
            roster = Roster.load(self.delib.config_path)
            self.delib.sit(resume_game(Store(self.delib.db_path), roster, self.episode.id))
