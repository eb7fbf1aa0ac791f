"""What a message is made of, how bots and scaffolds write one, and what talk costs."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from delibtui.engine.claims import CLAIMS, WHISPER_CLAIMS
from delibtui.engine.events import Event, Metrics, Move
from delibtui.engine.player import Mind, Player, Turn
from delibtui.engine.script import Ask

# Fields of a move.
MESSAGE = "message"
FACTS = "facts"
QUESTION = "question"
NOTES = "notes"
TO = "to"
NOBODY = "nobody"
LISTENERS = "listeners"  # in an ask's data, who can be reached; in a move, who its words are for
WHISPER = "whisper"
WHISPER_TO = "whisper_to"
SPEECH = (TO, FACTS, QUESTION, CLAIMS, MESSAGE, WHISPER_TO, WHISPER_CLAIMS, WHISPER, NOTES)
CLAIMS_LINE = "claims_line"  # in an event's data: its claims, as listeners are shown them

# Kinds of event: a seat's words, and words that code writes on the seats' behalf.
EXPLANATION = "explanation"
BOARD = "board"
NOTICE = "notice"
STATE = "state"
SPOKEN_KINDS = (MESSAGE, EXPLANATION, WHISPER)
OVERHEAD_KINDS = (BOARD, NOTICE, STATE)

# Where a script has no spaces, a word is taken to be two ideographs or kana, or four letters.
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_LETTERS = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Tibetan, Burmese and Khmer
_UNSPACED_WORD = re.compile(f"(?:[{_IDEOGRAPHS}]{{1,2}}|[{_LETTERS}]{{1,4}})[^\\w\\s{_LETTERS}]*")


def words_of(parts: Mapping[str, Any]) -> str:
    """What a move says, in its message and in the protocol's fields."""
    lines = [*parts.get(FACTS, ()), parts.get(QUESTION, ""), parts.get(MESSAGE, "")]
    return "\n".join(filter(str.strip, lines))


def own_words(event: Event) -> str:
    """What a speaker wrote, without its claims or the labels of the protocol."""
    return words_of(event.data) if FACTS in event.data or CLAIMS in event.data else event.text


def spoken(event: Event) -> str:
    """A message's claims, as listeners are shown them, and its words, without the labels."""
    return "\n".join(filter(None, [event.data.get(CLAIMS_LINE), own_words(event)]))


def count_words(text: str) -> int:
    return len((text if text.isascii() else _UNSPACED_WORD.sub(" w ", text)).split())


def talk_in(events: Iterable[Event]) -> Iterator[tuple[str, Event]]:
    """Messages, explanations and whispers, each with its speaker."""
    for event in events:
        if event.kind in SPOKEN_KINDS and event.origin == "game" and event.seat:
            yield event.seat, event


def listeners(turn: Turn) -> Sequence[str]:
    """Who would hear this turn's message, or under gated routing who could be chosen."""
    heard_by: Sequence[str] = turn.ask.data.get(LISTENERS, ())
    return heard_by


def say(turn: Turn, text: str, to: str | None = None) -> Move:
    """A bot's words as the fields of a move, under any mechanisms. Each line is one fact."""
    as_facts = FACTS in turn.ask.schema.fields
    return {
        TO: to or next(iter(listeners(turn)), NOBODY) if text else NOBODY,
        FACTS: text.splitlines() if as_facts else [],
        MESSAGE: "" if as_facts else text,
    }


def addressing(bot: Player) -> Player:
    """A bot that names no listener, made to work under gated routing."""

    def move(turn: Turn) -> Move | None:
        made = bot(turn)
        if not made or TO in made or TO not in turn.ask.schema.fields:
            return made
        has_words = any(made.get(part) for part in (FACTS, QUESTION, CLAIMS, MESSAGE))
        return made | {TO: next(iter(listeners(turn)), NOBODY) if has_words else NOBODY}

    return move


def speak(mind: Mind, request: str) -> Move:
    """A scaffold's last steps: under gated routing choose a listener, and then write."""
    turn = mind.turn
    schema = turn.ask.schema
    move: Move = {TO: NOBODY, MESSAGE: ""}
    heard = bool(listeners(turn))
    if heard and TO in schema.fields:
        gate = f"{turn.ask.prompt}\n{turn.view.brief.prompts.fill('gate')}"
        move |= mind.think("gate", Ask(schema.only([TO]), gate))
        turn.note("gate", f"Send to {move[TO]}", {TO: move[TO]})
        heard = move[TO] in listeners(turn)
    if heard or NOTES in schema.fields or WHISPER in schema.fields:
        written = schema.only([name for name in schema.fields if name in SPEECH and name != TO])
        move |= mind.think("talk", Ask(written, request, check=turn.ask.check_speech))
    return move


def communication_cost(events: Sequence[Event]) -> Metrics:
    """Counted one way for every family. A broadcast counts once, and words are never tokens."""
    sent = [event for _, event in talk_in(events)]
    texts = [spoken(event) for event in sent]
    return {
        "messages": len({(event.turn, event.seat) for event in sent}),
        "comm_words": sum(map(count_words, texts)),
        "comm_chars": sum(map(len, texts)),
        "overhead_words": sum(count_words(e.text) for e in events if e.kind in OVERHEAD_KINDS),
    }
