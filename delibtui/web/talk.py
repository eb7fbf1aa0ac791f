"""What a seat has seen happen, as the entries of a conversation."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from delibtui.engine.claims import SEPARATOR
from delibtui.engine.events import OUTCOME, Event
from delibtui.engine.panels import Aids, Lines, Panel
from delibtui.engine.prompts import digest
from delibtui.engine.seats import MODERATOR
from delibtui.engine.speech import (
    BOARD,
    CLAIMS_LINE,
    MESSAGE,
    NOTES,
    SPOKEN_KINDS,
    TO,
    WHISPER,
    own_words,
)
from delibtui.web.prose import is_picture
from delibtui.web.wording import Wording

RESTATED = (BOARD, NOTES)


@dataclass(frozen=True)
class Entry:
    """Who it is from is never taken from its words, so those cannot pass for another's."""

    key: str  # the same for as long as it is in view
    shape: Literal["said", "whisper", "did", "game"]
    seat: str | None
    who: str
    about: str
    text: str
    facts: Sequence[str] = ()
    is_picture: bool = False


def entries(aids: Aids[Any], words: Wording) -> list[Entry]:
    found, alike = [], Counter[str]()
    for event in aids.view.events:
        if event.origin == "game" and event.kind not in (OUTCOME, *RESTATED):
            key = digest(repr((event.turn, event.seat, event.kind, event.text)))
            alike[key] += 1
            if entry := _entry(f"e{key}-{alike[key]}", event, aids, words):
                found.append(entry)
    return found


def remembered(aids: Aids[Any], words: Wording) -> list[Panel]:
    """Shown anew in every turn, these would bury the talk, so the last of each joins the board."""
    latest = {e.kind: e for e in aids.view.events if e.origin == "game" and e.kind in RESTATED}
    titles = {BOARD: words.say("noticeboard"), NOTES: words.say("own_notes")}
    texts = {kind: aids.retell(event) for kind, event in latest.items()}
    return [Lines(titles[kind], [text]) for kind, text in texts.items() if text]


def outcome(aids: Aids[Any], words: Wording) -> str:
    event = aids.view.last(OUTCOME)
    return words.text(aids.retell(event) or "") if event else ""


def _entry(key: str, event: Event, aids: Aids[Any], words: Wording) -> Entry | None:
    is_spoken = event.kind in SPOKEN_KINDS and event.seat
    text = own_words(event) if is_spoken else aids.retell(event)
    if text is None or not (text or event.seat):
        return None
    text = words.text(text)
    if event.seat is None:
        return Entry(key, "game", None, words.say("the_game"), "", text, (), is_picture(text))
    deed = words.known("event", event.kind) or event.kind.replace("_", " ")
    notes = [deed] * (event.kind not in (MESSAGE, WHISPER)) + _reach(event, words)
    who, about = words.name(event.seat), " · ".join(notes)
    if not is_spoken:
        return Entry(key, "did", event.seat, who, about, text.replace(SEPARATOR, "\n"))
    line = words.text(event.data.get(CLAIMS_LINE, ""))
    facts = line.split(SEPARATOR) if line else []
    shape: Literal["said", "whisper"] = "whisper" if event.kind == WHISPER else "said"
    return Entry(key, shape, event.seat, who, about, text, facts)


def _reach(event: Event, words: Wording) -> list[str]:
    """Who got it, where that is not everyone."""
    is_own = event.seat == words.own
    if event.kind == WHISPER:
        to = words.name(event.data.get(TO, ""))
        return [words.say("whisper_to", name=to) if is_own else words.say("whisper_to_you")]
    if words.names.keys() - {MODERATOR} <= set(event.audience):
        return []
    others = [seat for seat in event.audience if seat != event.seat]
    if event.kind in SPOKEN_KINDS:
        # The audience would tell a sender whether someone has moved out of range.
        others = [event.data[TO]] if TO in event.data else []
        if not others:
            return []
    if others == [words.own]:
        return [words.say("only_to_you")]
    return [words.say("only_to", names=words.listed(others)) if others else words.say("only_you")]
