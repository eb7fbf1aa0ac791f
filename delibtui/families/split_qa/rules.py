"""The script: the seats alternate until one answers or the utterances run out."""

from dataclasses import dataclass
from itertools import cycle
from typing import Any

from delibtui.families.split_qa.answers import ANSWER_FIELD, read_answer
from delibtui.families.split_qa.game import SEATS
from delibtui.families.split_qa.settings import SplitSettings
from delibtui.kit import (
    LAST_ASK,
    MESSAGE,
    Ask,
    Move,
    Outcome,
    Prompts,
    Record,
    Script,
    Tell,
    Text,
    quote,
)
from delibtui.kit.offers import PASS

ANSWER = "answer"
ANSWERING = Record({ANSWER: ANSWER_FIELD})


@dataclass(frozen=True)
class Reply(Record):
    """An answer ends the game and its message is never sent, so that message is not read."""

    def parse(self, value: Any) -> Move:
        answer = ANSWERING.parse(value)
        return answer if read_answer(answer[ANSWER]) else super().parse(value)


def play(settings: SplitSettings, prompts: Prompts) -> Script:
    """The script is not given the game, so no event can hold a secret."""
    # The answer goes last, so that a person's first keys go into the message.
    message = Text(settings.max_chars, help="What you tell them")
    schema = Reply({MESSAGE: message, ANSWER: ANSWER_FIELD})
    for turn, seat in zip(range(1, settings.utterances + 1), cycle(SEATS)):
        data = {"turn": turn, LAST_ASK: turn + len(SEATS) > settings.utterances}
        move = (yield {seat: Ask(schema, _request(turn, settings, prompts), data)})[seat]
        if move is None:
            yield Tell(SEATS, PASS, seat=seat)
        elif answer := read_answer(move[ANSWER]):
            yield Tell(SEATS, ANSWER, answer, seat=seat)
            return Outcome(f"{seat} answered {quote(answer)}", _result("answered", answer, turn))
    return Outcome("Out of turns with no answer", _result("no_answer", None, settings.utterances))


def _request(turn: int, settings: SplitSettings, prompts: Prompts) -> str:
    limit = settings.utterances
    parts = [prompts.fill("turn", turn=turn, utterances=limit)]
    if turn == limit:
        parts.append(prompts.fill("last_turn"))
    elif turn == limit - 1:
        parts.append(prompts.fill("own_last_turn"))
    elif turn == 1 and settings.protocol == "structured":
        parts.append(prompts.fill("opening"))
    return " ".join(parts)


def _result(ending: str, answer: str | None, utterances: int) -> dict[str, object]:
    return {"ending": ending, "decision": answer, "utterances": utterances}
