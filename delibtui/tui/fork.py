"""Branching the episode on screen."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Grid, Vertical
from textual.widgets import Button, Input, Label, Select, TextArea

from delibtui.engine.claims import CLAIMS, Claims
from delibtui.engine.escaping import for_terminal
from delibtui.engine.events import FORFEIT, MOVE
from delibtui.engine.match import Diverged
from delibtui.engine.player import Turn
from delibtui.engine.player_names import HUMAN, is_human
from delibtui.engine.schema import IllegalMove
from delibtui.engine.speech import MESSAGE, TO, words_of
from delibtui.episodes.transcript import Transcript
from delibtui.errors import InputError
from delibtui.forks.fork import Fork, plan_fork
from delibtui.forks.rewording import match_at
from delibtui.output.fork_verdict import fork_verdict
from delibtui.people.starting import start_game
from delibtui.players.roster import Roster
from delibtui.players.ticks import Ticks
from delibtui.store.database import Store
from delibtui.sweep.plan import Plan
from delibtui.sweep.runner import Runner
from delibtui.tui.base import Dialog, Notice, label
from delibtui.tui.facts import ClaimsLine, FactsDialog
from delibtui.tui.keys_line import KeysLine

CHANGES = [
    ("Take over the seat myself", "take"),
    ("Swap the seat's player", "swap"),
    ("Replace the message or claims of this turn", "say"),
]


class ForkDialog(Dialog[None]):
    AUTO_FOCUS = "#change"
    BINDINGS: ClassVar = [Binding("ctrl+f", "facts", "Change the claims", priority=True)]

    def __init__(self, parent: Transcript, turn: int) -> None:
        super().__init__()
        self.source, self.turn = parent, turn
        self.moves = {
            event.seat: event.data
            for event in parent.events
            if event.turn == turn and event.kind in (MOVE, FORFEIT)
        }
        self._claims = ClaimsLine(Ticks(Claims(())), classes="claims")
        self._turn: Turn | None = None  # of the seat whose claims those are

    def compose(self) -> ComposeResult:
        episode = self.source.episode
        seats = [(label(seat), seat) for seat in episode.players]
        mover = next(iter(self.moves), None) or seats[0][1]
        with Vertical(classes="dialog small") as dialog:
            dialog.border_title = f"Fork at turn {self.turn}"
            yield Label("Earlier turns are kept and cost no calls. The parent stays as it is.")
            with Grid(classes="fields"):
                yield Label("Change")
                yield Select(CHANGES, allow_blank=False, id="change", compact=True)
                yield Label("Seat")
                yield Select(seats, value=mover, allow_blank=False, id="seat", compact=True)
                yield Label("Player", classes="swap")
                yield Input(id="player", classes="swap", compact=True)
                yield Label("Claims (^f)", classes="claims")
                yield self._claims
                yield Label("Message", classes="say")
                yield TextArea(classes="say", compact=True, highlight_cursor_line=False)
                yield Label("Repeats", classes="swap say")
                yield Input(
                    "1", id="repeats", classes="swap say", restrict="[0-9]{0,5}", compact=True
                )
                yield Label("Temperature", classes="swap say")
                yield Input(
                    placeholder="as before",
                    id="temperature",
                    classes="swap say",
                    restrict=r"[0-9]?(\.[0-9]*)?",
                    compact=True,
                )
                yield Label("Into run")
                yield Input(f"forks-{episode.id[:6]}", id="name", compact=True)
            yield Notice()
            yield Button("Fork", "primary", compact=True)
        yield KeysLine(show_command_palette=False)

    def _chosen(self, which: str) -> str:
        return str(self.query_one(f"#{which}", Select).value)

    @on(Select.Changed)
    def _rearrange(self) -> None:
        change, seat = self._chosen("change"), self._chosen("seat")
        for widget in self.query(".swap, .say"):
            widget.display = widget.has_class(change)
        silent = change == "say" and seat not in self.moves
        self.query_one(Notice).tell(f"{seat} did not move in this turn." if silent else "")
        # Each box follows the seat until something has been typed in it.
        player, message = self.query_one("#player", Input), self.query_one(TextArea)
        if player.value in ("", *self.source.episode.players.values()):
            player.value = self.source.episode.players[seat]
        said = {mover: for_terminal(words_of(move)) for mover, move in self.moves.items()}
        if message.text in ("", *said.values()):
            message.text = said.get(seat, "")
        if change == "say" and (self._turn is None or self._turn.seat != seat):
            self._load_claims(seat)
        for widget in self.query(".claims"):
            widget.display = self._has_claims
        self.refresh_bindings()

    @property
    def _has_claims(self) -> bool:
        return self._turn is not None and self._chosen("change") == "say"

    def _load_claims(self, seat: str) -> None:
        self._turn = None
        if CLAIMS in self.moves.get(seat, {}):
            with suppress(Diverged, IllegalMove, InputError):  # pressing Fork then says why
                turn = match_at(self.source, self.turn).turn_of(seat)
                if isinstance(kind := turn.ask.schema.fields.get(CLAIMS), Claims):
                    self._turn, self._claims.ticks = turn, Ticks(kind)
                    self._claims.ticks.take(self.moves[seat][CLAIMS])
                    self._claims.redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "facts" or self._has_claims

    @on(ClaimsLine.Opened)
    def action_facts(self) -> None:
        if turn := self._turn:
            words = {TO: self.moves[turn.seat].get(TO), MESSAGE: self.query_one(TextArea).text}
            self._claims.ticks.address(turn, CLAIMS, words)
            dialog = FactsDialog(self._claims.ticks, "A bot hears only the facts that are ticked.")
            self.app.push_screen(dialog, lambda _: self._claims.redraw())

    def _replacements(self, seat: str) -> tuple[str | None, str | None]:
        """The words and the claims. Words that were left alone are not replaced."""
        text = self.query_one(TextArea).text
        if not self._has_claims:
            return f"{seat}={text}", None
        is_kept = text == for_terminal(words_of(self.moves[seat]))
        claims = f"{seat}={json.dumps(self._claims.ticks.claims)}"
        return None if is_kept else f"{seat}={text}", claims

    @on(Button.Pressed)
    @on(Input.Submitted)
    def _fork(self) -> None:
        change, seat = self._chosen("change"), self._chosen("seat")
        typed = {box.id: box.value.strip() for box in self.query(Input)}
        warmth = change != "take" and typed["temperature"]
        wanted = Fork(
            episode=self.source.episode.id,
            turn=self.turn,
            seats={"take": {seat: HUMAN}, "swap": {seat: typed["player"]}, "say": {}}[change],
            repeats=1 if change == "take" else int(typed["repeats"] or 1),
            sampling={"temperature": float(f"0{warmth}")} if warmth else {},
            name=typed["name"],
            reveal=self.delib.reveal,
        )
        try:
            if change == "say":
                say, claims = self._replacements(seat)
                wanted = replace(wanted, say=say, claims=claims)
            roster = Roster.load(self.delib.config_path)
            self._start(plan_fork(wanted, self.delib.store, roster), roster)
        except (InputError, IllegalMove) as error:
            self.query_one(Notice).tell(str(error))

    def _start(self, plan: Plan, roster: Roster) -> None:
        app = self.delib
        if any(map(is_human, plan.jobs[0].episode.players.values())):
            live = start_game(Store(app.db_path), roster, plan)
            self.dismiss(None)
            app.sit(live)
            return
        runner = Runner(plan, roster, app.db_path, app.tell)
        ids = [job.episode.id for job in plan.jobs]
        app.sweep(runner, lambda: fork_verdict(runner.store, ids))
        self.dismiss(None)
        app.replay(plan.jobs[0].episode)
