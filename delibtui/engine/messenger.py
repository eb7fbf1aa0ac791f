"""Protocol, memory and routing, applied to one request or one message at a time."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from delibtui.engine.claims import ABOUT, CLAIMS, WHISPER_CLAIMS, Claims, Fact
from delibtui.engine.dice import Dice
from delibtui.engine.events import Move
from delibtui.engine.prompts import quote
from delibtui.engine.schema import Choice, Field, IllegalMove, Record, Several, Text
from delibtui.engine.script import Ask, Passage, Tell
from delibtui.engine.settings import Settings
from delibtui.engine.setup import AnySetup
from delibtui.engine.speech import (
    BOARD,
    CLAIMS_LINE,
    FACTS,
    LISTENERS,
    MESSAGE,
    NOBODY,
    NOTES,
    QUESTION,
    TO,
    WHISPER,
    WHISPER_TO,
    words_of,
)
from delibtui.errors import InputError

MAX_FACTS = 100
MAX_NOTE_CHARS = 2000


def _once(find: Callable[[], Sequence[Fact]]) -> Callable[[], Sequence[Fact]]:
    """As `functools.cache`, which takes too long to set up for every turn."""
    found: list[Sequence[Fact]] = []

    def facts() -> Sequence[Fact]:
        if not found:
            found.append(find())
        return found[0]

    return facts


@dataclass
class Messenger:
    """It adds the fields of talk to a request, and takes a move's words to those who hear them."""

    seats: tuple[str, ...]
    setup: AnySetup
    dice: Dice
    facts_of: Callable[[str, int], Sequence[Fact]] | None  # for a seat, in a turn

    def __post_init__(self) -> None:
        self.settings: Settings = self.setup.settings
        self._partners = {s: self.settings.whisper_partners(s, self.seats) for s in self.seats}
        self._board: dict[tuple[str, str], None] = {}  # author and fact, in first-seen order
        self._posted: dict[tuple[str, str], dict[str, Any]] = {}  # the claims among them
        self._claims: dict[str, Callable[[], Claims]] = {}  # worked out only if they are used
        self._notes: dict[str, str] = {}
        self._listeners: dict[str, list[str]] = {}
        self._own_fields: dict[str, set[str]] = {}  # the family's, which are no part of a message

    def _with_talk(self, seat: str, schema: Record, routing: str) -> Record:
        """The other parts of a message go round it."""
        settings, message = self.settings, schema.fields[MESSAGE]
        by_hand = not settings.KEPT_BY_CODE
        talk: dict[str, Field] = {}
        if routing == "gated":
            others = (*(other for other in self.seats if other != seat), NOBODY)
            talk[TO] = Choice(others, "seat", help="Who gets your message")
        if by_hand and (settings.protocol == "structured" or settings.memory == "shared"):
            talk[FACTS] = Several(Text(), MAX_FACTS, default=[], help="Things that you know")
        if by_hand and settings.protocol == "structured":
            talk[QUESTION] = Text(default="", help="What you need to know")
        # Whether or not moves are asked for claims, those that have some are carried.
        claims = self._claims[seat]() if self.setup.has_claims and seat in self._claims else None
        if routing != "none":
            if claims and claims.facts:
                talk[CLAIMS] = claims
            talk[MESSAGE] = message
        if partners := self._partners[seat]:
            if len(partners) > 1:
                talk[WHISPER_TO] = Choice(
                    (*partners, NOBODY), "seat", default=NOBODY, help="Who gets your whisper"
                )
            if claims and claims.facts:
                talk[WHISPER_CLAIMS] = replace(claims, help="Facts that you state in your whisper")
            limit = getattr(message, "max_chars", None) or MAX_NOTE_CHARS
            talk[WHISPER] = Text(limit, default="", help=f"Only for {' or '.join(partners)}")
        if by_hand and settings.memory == "private":
            talk[NOTES] = Text(MAX_NOTE_CHARS, default="", help="For your next turn; private")
        own_to = schema.fields.get(TO)
        if TO in talk and isinstance(own_to, Choice) and NOBODY in own_to.options:
            del talk[TO]  # the family has put the choice of a listener where it wants it
            self._own_fields[seat] = schema.fields.keys() - {MESSAGE, TO}
        else:
            self._own_fields[seat] = schema.fields.keys() - {MESSAGE}
        for name in self._own_fields[seat] & talk.keys():
            raise InputError(
                f"This game's move has a field `{name}`, which these settings of talk need for "
                "their own use. Rename the field, or change protocol, memory, routing or whispers."
            )
        if talk.keys() == {MESSAGE}:
            return schema  # which keeps what it has worked out
        fields: dict[str, Field] = {}
        for name, own in schema.fields.items():
            fields |= talk if name == MESSAGE else {name: own}
        return replace(schema, fields=fields)

    def _speech(self, seat: str, move: Move) -> Move:
        own = self._own_fields.get(seat, ())
        return {name: value for name, value in move.items() if name not in own}

    def open(self, seat: str, turn: int, ask: Ask) -> Generator[Tell, Any, Ask]:
        """Show a seat its memory, and give back its `ask` with the fields for talk added."""
        reachable = ask.reach() if ask.reach else None
        if self._board:
            lines = (f"{n}. {by}: {quote(fact)}" for n, (by, fact) in enumerate(self._board, 1))
            text = "\n".join(["Facts posted so far, unchecked:", *lines])
            yield Tell(
                (seat,), BOARD, text, {CLAIMS: [*self._posted.values()]} if self._posted else {}
            )
        facts: Callable[[], Sequence[Fact]] = tuple
        if self.facts_of:
            facts = _once(partial(self.facts_of, seat, turn))
            self._claims[seat] = lambda: Claims(facts(), default=[], help="Facts that you state")
        if seat in self._notes:
            yield Tell((seat,), NOTES, self._notes[seat], seat=seat)
        limit = getattr(ask.schema.fields[MESSAGE], "max_chars", None)
        routing = "none" if limit == 0 else self.settings.routing
        others = [s for s in (self.seats if reachable is None else reachable) if s != seat]
        hint = ""
        if routing == "none":
            others = []
        elif len(self.seats) == 1:
            others = [seat]  # a lone seat still has its own words before it
        elif not others:
            hint = self.setup.prompts.fill("unreachable")
        elif routing == "random":
            others = [self.dice.rng(turn, seat, "recipient").choice(others)]
            hint = self.setup.prompts.fill("recipient", seat=others[0])
        elif reachable is not None:
            hint = self.setup.prompts.fill("reachable", seats=", ".join(others))
        self._listeners[seat] = others
        partners = list(self._partners[seat])
        return replace(
            ask,
            schema=self._with_talk(seat, ask.schema, routing),
            prompt=f"{ask.prompt} {hint}".strip(),
            data={**ask.data, LISTENERS: others, WHISPER_TO: partners, "hint": hint},
            check_speech=partial(self._check, seat, limit, ask.check_speech),
            facts=facts,
        )

    def _check(
        self, seat: str, limit: int | None, also: Callable[[Move], None] | None, move: Move
    ) -> None:
        if also:
            also(move)
        move = self._speech(seat, move)
        whispered = self._whole(seat, move.get(WHISPER_CLAIMS), move.get(WHISPER, "").strip())
        if whispered and move.get(WHISPER_TO) == NOBODY:
            raise IllegalMove(f"name a seat in {WHISPER_TO}, or leave {WHISPER} empty")
        for said in (self._whole(seat, move.get(CLAIMS), words_of(move)), whispered):
            if limit and (length := len(said)) > limit:
                raise IllegalMove(
                    f"its parts come to {length} characters, over the limit of {limit}"
                )

    def _whole(self, seat: str, claims: Sequence[Mapping[str, Any]] | None, words: str) -> str:
        return "\n".join(filter(None, (self._line(seat, claims), words))) if claims else words

    def _line(self, seat: str, claims: Sequence[Mapping[str, Any]] | None) -> str:
        return self._claims[seat]().line(claims) if claims else ""

    def _claimed(self, seat: str, claims: Sequence[Mapping[str, Any]] | None) -> dict[str, Any]:
        """What they add to the data of an event."""
        if not claims:
            return {}
        return {CLAIMS: self._claims[seat]().as_sent(claims), CLAIMS_LINE: self._line(seat, claims)}

    def recipients(self, sender: str, move: Move) -> list[str]:
        """Who this move's words are for. A seat that cannot be reached is nobody."""
        listeners = self._listeners[sender]
        if self.settings.routing == "gated":
            return [seat for seat in listeners if seat == move.get(TO)]
        return listeners

    def deliver(
        self, sender: str, move: Move, reachable: Sequence[str] | None, data: Mapping[str, Any]
    ) -> Passage:
        """Send a move's message. `reachable` is who is still in range, where that can change."""
        # These say how the message went and what it held, so only the engine sets them.
        data = {key: value for key, value in data.items() if key not in (TO, FACTS, CLAIMS)}
        move = self._speech(sender, move)
        if move.get(NOTES, "").strip():
            self._notes[sender] = move[NOTES]
        facts = [" ".join(fact.split()) for fact in move.get(FACTS, ()) if fact.strip()]
        question, message = move.get(QUESTION, ""), move.get(MESSAGE, "")
        claimed = self._claimed(sender, move.get(CLAIMS))
        if self.settings.memory == "shared":
            self._post(sender, facts, claimed.get(CLAIMS, ()))
        text = message
        if facts or question.strip():
            parts = [*(("FACT", fact) for fact in facts), ("ASK", question), ("MSG", message)]
            text = "\n".join(f"{label}: {words}" for label, words in parts if words.strip())
            data |= {FACTS: facts, QUESTION: question, MESSAGE: message}
        data |= claimed and claimed | {MESSAGE: message}
        yield from self.relay(sender, move, MESSAGE, _under(claimed, text), data, reachable)
        if not (partners := self._partners[sender]):
            return
        claimed, whisper = self._claimed(sender, move.get(WHISPER_CLAIMS)), move.get(WHISPER, "")
        if claimed or whisper.strip():
            partner = move.get(WHISPER_TO, partners[0])
            pair = tuple(seat for seat in self.seats if seat in (sender, partner))
            data = {TO: partner} | (claimed and claimed | {MESSAGE: whisper})
            yield Tell(pair, WHISPER, _under(claimed, whisper), data, sender)

    def _post(self, sender: str, facts: Sequence[str], claims: Sequence[dict[str, Any]]) -> None:
        for claim in () if self.settings.KEPT_BY_CODE else claims:
            self._board[sender, self._line(sender, [claim])] = None
            self._posted[sender, claim[ABOUT]] = claim | {"seat": sender}
        self._board |= {(sender, fact): None for fact in facts}

    def relay(
        self,
        sender: str,
        move: Move,
        kind: str,
        text: str,
        data: Mapping[str, Any],
        reachable: Sequence[str] | None,
    ) -> Passage:
        """Send other words along the same route as a move's message."""
        if not text.strip() or not (meant_for := self.recipients(sender, move)):
            return
        heard = {sender, *(seat for seat in meant_for if reachable is None or seat in reachable)}
        data = dict(data)
        if self.settings.routing != "broadcast":
            data[TO] = meant_for[0]
        yield Tell(tuple(seat for seat in self.seats if seat in heard), kind, text, data, sender)


def _under(claimed: Mapping[str, Any], words: str) -> str:
    return f"Claims: {claimed[CLAIMS_LINE]}\n{words}".strip() if claimed else words
