"""Adds talk to a script, so that no family has to."""

from collections.abc import Mapping, Sequence
from typing import Any

from delibtui.engine.events import Move
from delibtui.engine.messenger import Messenger
from delibtui.engine.script import TURN_SECONDS, Ask, Outcome, Passage, Say, Script, Tell
from delibtui.engine.speech import LISTENERS, MESSAGE


class Talk:
    """A message is delivered as soon as the script has told what the turn's movers did."""

    def __init__(self, messenger: Messenger) -> None:
        self._messenger = messenger
        self._turn = 0
        self._movers: Mapping[str, Ask] = {}
        self._unsent: dict[str, Move] = {}
        self._extras: list[Tell | Say] = []

    def around(self, script: Script) -> Script:
        answer: Any = None
        while True:
            try:
                step = script.send(answer)
            except StopIteration as end:
                outcome: Outcome = end.value
                if not outcome.cuts_in:
                    yield from self._deliver_all()
                return outcome
            answer = None
            if isinstance(step, Tell | Say) and step.seat and step.seat in self._movers:
                yield from self._of_mover(step.seat, step)
            elif step is TURN_SECONDS:
                answer = yield step
            else:
                yield from self._deliver_all()
                answer = (yield from self._ask(step)) if isinstance(step, Mapping) else (yield step)

    def _ask(self, asks: Mapping[str, Ask]) -> Any:
        self._turn += 1
        self._movers, opened = asks, {}
        for seat, ask in asks.items():
            if MESSAGE in ask.schema.fields and LISTENERS not in ask.data:
                opened[seat] = yield from self._messenger.open(seat, self._turn, ask)
        moves = dict((yield {**asks, **opened}))
        for seat in opened:
            if (move := moves[seat]) is not None:
                listeners = self._messenger.recipients(seat, move)
                moves[seat] = {MESSAGE: "", **move, LISTENERS: listeners}
                self._unsent[seat] = move
        return moves

    def _of_mover(self, seat: str, step: Tell | Say) -> Passage:
        if seat not in self._unsent:
            yield step
        elif isinstance(step, Say) or step.after_message:
            self._extras.append(step)
        elif step.kind == MESSAGE:
            self._unsent[seat] = self._unsent[seat] | {MESSAGE: step.text}
            yield from self._deliver(seat, step.audience, step.data)
        else:
            yield step

    def _deliver_all(self) -> Passage:
        for seat in list(self._unsent):
            reach = self._movers[seat].reach
            yield from self._deliver(seat, reach() if reach else None, {})
        self._extras.clear()

    def _deliver(
        self, seat: str, reachable: Sequence[str] | None, data: Mapping[str, Any]
    ) -> Passage:
        move = self._unsent.pop(seat)
        for after in (False, True):
            if after:
                yield from self._messenger.deliver(seat, move, reachable, data)
            for step in self._extras:
                if (step.seat, step.after_message) != (seat, after):
                    continue
                if isinstance(step, Say):
                    yield from self._messenger.relay(
                        seat, move, step.kind, step.text, step.data, reachable
                    )
                else:
                    yield step
