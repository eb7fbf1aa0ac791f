"""The one layer that all words between seats pass through. It applies protocol, memory and routing.

A script calls `open` before it asks a seat to move, and `deliver` with the move that comes back.
"""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from delibtui.engine.dice import Dice
from delibtui.engine.events import Move
from delibtui.engine.mechanisms import TALK_TEMPLATES, TalkSettings
from delibtui.engine.prompts import Prompts, quote
from delibtui.engine.schema import Choice, Field, IllegalMove, Record, Several, Text
from delibtui.engine.script import Ask, Passage, Tell
from delibtui.engine.speech import BOARD, FACTS, MESSAGE, NOBODY, NOTES, QUESTION, TO, words_of

MAX_FACTS = 100
MAX_NOTE_CHARS = 2000


@dataclass
class Channel:
    seats: tuple[str, ...]
    settings: TalkSettings = field(default_factory=TalkSettings)
    prompts: Prompts = field(default_factory=lambda: Prompts(TALK_TEMPLATES))
    dice: Dice = field(default_factory=Dice)
    max_chars: int | None = None
    # The family's code keeps the memory and gives the structure, so a move gains no such fields.
    kept_by_code: bool = False
    message_help: str = "What you tell them"

    def __post_init__(self) -> None:
        self._board: dict[tuple[str, str], None] = {}  # author and fact, in first-seen order
        self._notes: dict[str, str] = {}
        self._listeners: dict[str, list[str]] = {}
        self._fields = {seat: self._fields_for(seat) for seat in self.seats}

    def _fields_for(self, seat: str) -> Record:
        """They never change during a game, so that a server can cache the schema."""
        settings, by_hand = self.settings, not self.kept_by_code
        fields: dict[str, Field] = {}
        if settings.routing == "gated":
            others = (*(other for other in self.seats if other != seat), NOBODY)
            fields[TO] = Choice(others, "seat", help="Who gets your message")
        if by_hand and (settings.protocol == "structured" or settings.memory == "shared"):
            fields[FACTS] = Several(Text(), MAX_FACTS, default=[], help="Things that you know")
        if by_hand and settings.protocol == "structured":
            fields[QUESTION] = Text(default="", help="What you need to know")
        if settings.routing != "none":
            fields[MESSAGE] = Text(self.max_chars, help=self.message_help)
        if by_hand and settings.memory == "private":
            fields[NOTES] = Text(MAX_NOTE_CHARS, default="", help="For your next turn; private")
        return Record(fields)

    def open(
        self, seat: str, turn: int, ask: Ask, reachable: Sequence[str] | None = None
    ) -> Generator[Tell, Any, Ask]:
        """Show a seat its memory, and give back its `ask` with the fields for talk added."""
        if self._board:
            lines = (f"{n}. {by}: {quote(fact)}" for n, (by, fact) in enumerate(self._board, 1))
            yield Tell((seat,), BOARD, "\n".join(["Facts posted so far, unchecked:", *lines]))
        if seat in self._notes:
            yield Tell((seat,), NOTES, self._notes[seat], seat=seat)
        routing = self.settings.routing
        others = [s for s in (self.seats if reachable is None else reachable) if s != seat]
        hint = ""
        if routing == "none":
            others = []
        elif len(self.seats) == 1:
            others = [seat]  # a lone seat still has its own words before it
        elif not others:
            hint = self.prompts.fill("unreachable")
        elif routing == "random":
            others = [self.dice.rng(turn, seat, "recipient").choice(others)]
            hint = self.prompts.fill("recipient", seat=others[0])
        elif reachable is not None:
            hint = self.prompts.fill("reachable", seats=", ".join(others))
        self._listeners[seat] = others
        return replace(
            ask,
            schema=ask.schema | self._fields[seat] | ask.schema,  # a family's own field stands
            prompt=f"{ask.prompt} {hint}".strip(),
            caption=f"{ask.caption} · {hint}" if ask.caption and hint else ask.caption,
            data={**ask.data, "listeners": others},
            check_speech=partial(self._check, ask.check_speech),
        )

    def _check(self, also: Callable[[Move], None] | None, move: Move) -> None:
        if also:
            also(move)
        if self.max_chars is not None and (length := len(words_of(move))) > self.max_chars:
            raise IllegalMove(
                f"its parts come to {length} characters, over the limit of {self.max_chars}"
            )

    def recipients(self, sender: str, move: Move) -> list[str]:
        """Who this move's words are for. A seat that cannot be reached is nobody."""
        listeners = self._listeners[sender]
        if self.settings.routing == "gated":
            return [seat for seat in listeners if seat == move[TO]]
        return listeners

    def deliver(self, sender: str, move: Move, reachable: Sequence[str] | None = None) -> Passage:
        """Send a move's message. `reachable` is who is still in range, where that can change."""
        if move.get(NOTES, "").strip():
            self._notes[sender] = move[NOTES]
        facts = [" ".join(fact.split()) for fact in move.get(FACTS, ()) if fact.strip()]
        question, message = move.get(QUESTION, ""), move.get(MESSAGE, "")
        if self.settings.memory == "shared":
            self._board |= {(sender, fact): None for fact in facts}
        if not facts and not question.strip():
            yield from self.relay(sender, move, MESSAGE, message, reachable=reachable)
            return
        parts = [*(("FACT", fact) for fact in facts), ("ASK", question), ("MSG", message)]
        text = "\n".join(f"{label}: {words}" for label, words in parts if words.strip())
        data = {FACTS: facts, QUESTION: question, MESSAGE: message}
        yield from self.relay(sender, move, MESSAGE, text, data, reachable)

    def relay(
        self,
        sender: str,
        move: Move,
        kind: str,
        text: str,
        data: Mapping[str, Any] | None = None,
        reachable: Sequence[str] | None = None,
    ) -> Passage:
        """Send other words along the same route as a move's message."""
        if not text.strip() or not (meant_for := self.recipients(sender, move)):
            return
        heard = {sender, *(seat for seat in meant_for if reachable is None or seat in reachable)}
        data = dict(data or {})
        if self.settings.routing != "broadcast":
            data[TO] = meant_for[0]
        yield Tell(tuple(seat for seat in self.seats if seat in heard), kind, text, data, sender)

    def send(self, sender: str, text: str, kind: str = MESSAGE) -> Passage:
        """Plain talk to everyone, for a family that takes no mechanisms."""
        if text.strip():
            yield Tell(self.seats, kind, text, seat=sender)
