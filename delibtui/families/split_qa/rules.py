"""The script: the seats alternate until one answers or the utterances run out."""

from dataclasses import dataclass, replace
from typing import Any

from delibtui.engine.channel import Channel
from delibtui.engine.dice import Dice
from delibtui.engine.events import Move
from delibtui.engine.prompts import Prompts, quote
from delibtui.engine.schema import Record
from delibtui.engine.script import ACCEPT_KEY, Action, Ask, Outcome, Script, Tell
from delibtui.engine.speech import SPEECH
from delibtui.families.split_qa.answers import ANSWER_FIELD, read_answer
from delibtui.families.split_qa.game import SEATS
from delibtui.families.split_qa.settings import SplitSettings

ANSWER = "answer"
ANSWERING = Record({ANSWER: ANSWER_FIELD})
ACTIONS = (Action("Send", "ctrl+s", {ANSWER: ""}), Action("Answer", ACCEPT_KEY, ignores=SPEECH))


@dataclass(frozen=True)
class Reply(Record):
    """An answer ends the game and its message is never sent, so that message is not read."""

    def parse(self, value: Any) -> Move:
        answer = ANSWERING.parse(value)
        return answer if read_answer(answer[ANSWER]) else super().parse(value)


def play(settings: SplitSettings, prompts: Prompts, dice: Dice) -> Script:
    """The script is not given the game, so no event can hold a secret."""
    channel = Channel(SEATS, settings, prompts, dice, settings.max_chars)
    for turn in range(1, settings.utterances + 1):
        seat = SEATS[(turn - 1) % len(SEATS)]
        ask = yield from channel.open(seat, turn, _ask(turn, settings, prompts))
        # The answer goes last, so that a person's first keys go into the message.
        move = (yield {seat: replace(ask, schema=Reply((ask.schema | ANSWERING).fields))})[seat]
        if move is None:
            yield Tell(SEATS, "pass", seat=seat)
        elif answer := read_answer(move[ANSWER]):
            yield Tell(SEATS, ANSWER, answer, seat=seat)
            return Outcome(f"{seat} answered {quote(answer)}", _result("answered", answer, turn))
        else:
            yield from channel.deliver(seat, move)
    return Outcome("Out of turns with no answer", _result("no_answer", None, settings.utterances))


def _ask(turn: int, settings: SplitSettings, prompts: Prompts) -> Ask:
    limit = settings.utterances
    parts = [prompts.fill("turn", turn=turn, utterances=limit)]
    caption = f"Turn {turn} of {limit}"
    if turn == limit:
        parts.append(prompts.fill("last_turn"))
        caption += ": answer now"
    elif turn == limit - 1:
        parts.append(prompts.fill("own_last_turn"))
        caption += ": your last"
    elif turn == 1 and settings.protocol == "structured":
        parts.append(prompts.fill("opening"))
    return Ask(Record(), " ".join(parts), actions=ACTIONS, caption=caption)


def _result(ending: str, answer: str | None, utterances: int) -> dict[str, object]:
    return {"ending": ending, "decision": answer, "utterances": utterances}
