"""The exact requests and raw replies behind one turn."""

from collections.abc import Collection, Sequence
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.widgets import OptionList

from delibtui.engine.panels import Lines, Span
from delibtui.models.caching import unmarked
from delibtui.output.drawing import Block
from delibtui.output.numbers import dollars, unconfirmed
from delibtui.store.calls import Call, read_calls
from delibtui.store.database import Store, to_json
from delibtui.store.episodes import Episode, get_episode
from delibtui.store.ledger import estimated_players
from delibtui.tui.base import Dialog, label
from delibtui.tui.keys_line import KeysLine
from delibtui.tui.lines import LinesView

Sent = tuple[Call, dict[str, Any]]


def _payer(store: Store, episode: Episode, turn: int) -> str:
    """A fork's inherited turns were paid for by its parent, so they are looked up there."""
    if turn < episode.first_own_turn and (parent := get_episode(store, episode.parent or "")):
        return _payer(store, parent, turn)
    return episode.id


def estimated_in(store: Store, episode: Episode, turn: int) -> set[str]:
    """The players whose costs are from a table of list prices, and not from their server."""
    return estimated_players(store, _payer(store, episode, turn))


def calls_of_turn(store: Store, episode: Episode, turn: int, seat: str | None) -> list[Sent]:
    calls = read_calls(store, _payer(store, episode, turn))
    return [sent for sent in calls if sent[0].turn == turn and seat in (None, sent[0].seat)]


def calls_at_end(store: Store, episode: Episode, turn: int, seat: str | None) -> list[Sent]:
    """With those of the turn that was never finished, which has no events to step to."""
    later = [sent for sent in read_calls(store, episode.id) if sent[0].turn > turn]
    own = [sent for sent in later if seat in (None, sent[0].seat)]
    return calls_of_turn(store, episode, turn, seat) + own


def failed_call(calls: Sequence[Sent]) -> int:
    """The place of the last attempt at a call that was never answered, or else 0."""
    answered = {call[:4] for call, _ in calls if call.error is None}
    return max((n for n, (call, _) in enumerate(calls) if call[:4] not in answered), default=0)


def summary(call: Call, is_estimate: bool) -> str:
    unsure = (call.unconfirmed_prompt_tokens or 0) + (call.unconfirmed_completion_tokens or 0)
    tokens = f"{call.prompt_tokens} in, {call.completion_tokens} out".replace("None", "?")
    parts = [
        f"{call.seat} {call.step}" + (f", try {call.attempt}" if call.attempt > 1 else ""),
        f"✗ {call.error}" if call.error else tokens,
        f"{call.cached_tokens} cached" if call.cached_tokens else "",
        f"{call.latency_s:.2f} s",
        dollars(call.cost_usd) + " (estimate)" * is_estimate if call.cost_usd else "",
        unconfirmed(unsure, call.unconfirmed_cost_usd) if unsure else "",
        call.player,
    ]
    return " · ".join(filter(None, parts))


class CallsDialog(Dialog[None]):
    BINDINGS: ClassVar = [
        Binding("x", "exact", "As sent / readable"),
        Binding("y", "copy", "Copy the request"),
        Binding("r,q", "dismiss(None)", show=False),
    ]

    def __init__(self, calls: Sequence[Sent], estimated: Collection[str]) -> None:
        super().__init__()
        self._estimated = estimated
        self.calls, self.chosen, self.exact = calls, calls[failed_call(calls)], False
        self.request, self.reply = LinesView("Request"), LinesView("Raw reply")

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog full"):
            lines = (summary(call, call.player in self._estimated) for call, _ in self.calls)
            listed = OptionList(*map(label, lines), compact=True)
            listed.highlighted = failed_call(self.calls)
            yield listed
            yield Horizontal(self.request, self.reply)
        yield KeysLine(show_command_palette=False)

    @on(OptionList.OptionHighlighted)
    def _choose(self, event: OptionList.OptionHighlighted) -> None:
        self.chosen = self.calls[event.option_index]
        self._redraw()

    def _redraw(self) -> None:
        call, body = self.chosen
        self.query_one(".dialog").border_title = f"Calls of turn {call.turn}"
        options = {key: value for key, value in body.items() if key != "messages"}
        readable: list[Block] = [
            Lines(m["role"], [m["content"]]) for m in unmarked(body["messages"])
        ]
        readable.append(Lines("options", [Span(to_json(options), "muted")]))
        self.request.show([Lines("", [to_json(body)])] if self.exact else readable, 0)
        self.reply.show([Lines(f"HTTP {call.http_status or 'failed'}", [call.raw_reply])], 0)

    def action_exact(self) -> None:
        self.exact = not self.exact
        self._redraw()

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(to_json(self.chosen[1]))
        self.delib.tell("Copied, if your terminal allows it.")
