"""One game in progress. It says who must move and what each sees, and takes moves in any order."""

import json
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from delibtui.engine.dice import Dice
from delibtui.engine.events import FORFEIT, MOVE, OUTCOME, Event, Metrics, Move, View, copied
from delibtui.engine.history import view_of
from delibtui.engine.player import Player, Turn
from delibtui.engine.rules import AnyFamily, brief_of, metrics_of, scores_of, script_of, seats_of
from delibtui.engine.schema import IllegalMove
from delibtui.engine.script import Ask, Consult, Given, NoScore, Say, Tell
from delibtui.engine.seats import MODERATOR, Seat
from delibtui.engine.setup import AnySetup
from delibtui.engine.speech import MESSAGE, SPEECH

JUDGE = "judge"


class Diverged(Exception):
    """The script no longer gives the events that were stored."""


class Match:
    """It calls no player, and has no thread, clock or storage.

    To resume one, give it the `stored` events. `inputs` answers the script's `Given` steps, each
    with a value or a function that reads one. `own_settings` has what the player in a seat, or
    the judge, brings with it.
    """

    def __init__(
        self,
        family: AnyFamily,
        setup: AnySetup,
        dice: Dice | None = None,
        stored: Iterable[Event] = (),
        inputs: Mapping[str, Any] | None = None,
        own_settings: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        self.family, self.setup, self.dice = family, setup, dice or Dice()
        players = own_settings or {}
        self.seats = tuple(
            Seat(seat, settings={**players.get(seat, {}), **setup.settings.own(seat)})
            for seat in seats_of(family, setup)
        )
        self.inputs = dict(inputs or {})
        self.turn = 0
        self.asks: dict[str, Ask] = {}  # the seats that must move now
        self.question: Consult | None = None  # or a question outside the game, for `answer`
        self.outcome: Event | None = None  # or neither, once it is over
        self.consulted: list[tuple[Consult, Move | None]] = []

        self._ids = tuple(seat.id for seat in self.seats)
        self._briefs = {id: brief_of(family, setup, id, players.get(id)) for id in self._ids}
        self._settled: list[Event] = []
        self._scores: Metrics | None = None
        self._script = script_of(family, setup, self.dice, self._settled)
        # The same script under a seat's own settings, run in step to word what that seat is asked.
        differing = {seat.id for seat in self.seats if seat.settings} | players.keys()
        self._worded = {
            who: script_of(family, setup.for_seat(who, players.get(who)), self.dice, self._settled)
            for who in differing
        }
        self._stored = deque(stored)
        self._seen: dict[str, list[Event]] = {id: [] for id in self._ids}
        self._steps: dict[str, list[Event]] = {}  # of each seat that is asked in this turn
        self._run(None)

    def view(self, seat: str) -> View[Any]:
        return self._look(seat, self._seen[seat], self._steps.get(seat, ()))

    def told(self, seat: str) -> int:
        """How many events have reached the seat, whether or not its view still has them."""
        return len(self._seen[seat])

    def turn_of(self, seat: str) -> Turn:
        look = partial(self._look, seat, list(self._seen[seat]))
        return Turn(self.turn, seat, self.asks[seat], self.dice, look, self._steps[seat])

    def submit(self, seat: str, move: Move | None) -> None:
        """None forfeits the turn. IllegalMove leaves the match as it was."""
        if seat not in self.asks:
            raise IllegalMove(f"it is not {seat}'s turn")
        kind, data = (FORFEIT, {}) if move is None else (MOVE, self.asks[seat].parse(move))
        self._steps[seat].append(Event(self.turn, seat, kind, (seat,), "", data, "player"))
        del self.asks[seat]
        if not self.asks:
            self._run(self._close_turn())

    def question_turn(self) -> Turn:
        """Its place in the episode tells it from the other questions of the same turn."""
        assert self.question
        view = View(self.question.seat or JUDGE, self.question.brief, ())
        asker = f"{view.seat}#{len(self._settled)}"
        return Turn(self.turn, asker, self.question.ask, self.dice, lambda steps: view, [])

    def answer(self, answer: Move | None) -> None:
        assert self.question
        question, self.question = self.question, None
        self._run(self._record_answer(question, answer))

    @property
    def events(self) -> list[Event]:
        """They only ever grow. Within a turn they are in seat order, and not in arrival order."""
        return [*self._settled, *chain(*list(self._steps.values())[: self._in_order])]

    @property
    def early_moves(self) -> list[Event]:
        """Moves, with their steps, that wait for an earlier seat's. A resume needs them too."""
        later = list(self._steps.items())[self._in_order :]
        return [event for seat, steps in later if seat not in self.asks for event in steps]

    def metrics(self) -> Metrics:
        scores = self._final_scores if self.outcome else None
        return metrics_of(self.family, self.setup, self._settled, scores)

    def payoffs(self) -> dict[str, float]:
        """Each is 0 until the end, and if the game has no score."""
        try:
            scores = self._final_scores if self.outcome else {}
        except NoScore:
            scores = {}
        return {str(s): scores.get(f"payoff_{s}", 0) for s in self.family.seats(self.setup)}

    @property
    def _final_scores(self) -> Metrics:
        if self._scores is None:
            self._scores = scores_of(self.family, self.setup, self._settled)
        return self._scores

    @property
    def _in_order(self) -> int:
        return next((n for n, seat in enumerate(self._steps, 1) if seat in self.asks), 0)

    def _look(self, seat: str, seen: Sequence[Event], steps: Sequence[Event]) -> View[Any]:
        return view_of(seat, self._briefs[seat], [*seen, *steps])

    def _run(self, answer: Any) -> None:
        """Advance the script until it needs something that is not stored."""
        while True:
            try:
                step = self._next_step(answer)
            except StopIteration as end:
                self.outcome = self._tell(Tell(self._ids, OUTCOME, end.value.text, end.value.data))
                if self._stored:
                    raise Diverged(
                        f"the game ends at turn {self.turn}, but more is stored"
                    ) from None
                return
            match step:
                case Tell():
                    self._tell(step)
                    answer = None
                case Say():
                    raise TypeError(f"{step.seat} has no message for its {step.kind} to go with")
                case Given():
                    value = self.inputs.get(step.name, step.default)
                    value = value() if callable(value) else value
                    told = self._tell(Tell((), step.name, data={"value": value}), "value")
                    answer = copied(told.data["value"])
                case Consult() if self._stored:
                    answer = self._record_answer(step, None)
                case Consult():
                    self.question = step
                    return
                case _:
                    self._open_turn(step)
                    if self.asks:
                        return
                    answer = self._close_turn()

    def _next_step(self, answer: Any) -> Any:
        step = self._script.send(answer)
        for who, script in self._worded.items():
            own = script.send(answer)
            if isinstance(step, Consult) and who == (step.seat or JUDGE):
                step = own
            elif isinstance(step, Mapping) and isinstance(own, Mapping) and who in step:
                step = {**step, who: own[who]}
            elif isinstance(step, Tell) and isinstance(own, Tell) and step.audience == (who,):
                step = replace(step, text=own.text)
        return step

    def _open_turn(self, asks: Mapping[str, Ask]) -> None:
        self.turn += not (self.setup.settings.moderator and MODERATOR in asks)
        self.asks, self._steps = dict(asks), {seat: [] for seat in asks}
        while self._stored and self.asks:
            event = self._stored.popleft()
            if (event.origin, event.turn) != ("player", self.turn) or event.seat not in self.asks:
                raise Diverged(
                    f"turn {self.turn} asks {', '.join(self.asks)} for a move not stored"
                )
            self._steps[event.seat].append(event)
            if event.kind in (MOVE, FORFEIT):
                del self.asks[event.seat]

    def _close_turn(self) -> dict[str, Move | None]:
        made, self._steps = self._steps, {}
        for seat, steps in made.items():
            self._settled += steps
            self._seen[seat] += steps
        return {
            seat: copied(s[-1].data) if s[-1].kind == MOVE else None for seat, s in made.items()
        }

    def _record_answer(self, question: Consult, answer: Move | None) -> Move | None:
        told = Tell((), question.kind, "", {**question.data, "answer": answer}, question.seat)
        kept: Move | None = self._tell(told, "answer").data["answer"]
        self.consulted.append((question, kept))
        return kept and dict(copied(kept))

    def _tell(self, tell: Tell, given: str | None = None) -> Event:
        """On a resume the stored event stands. Only its words and what was `given` may differ."""
        seat = tell.seat and str(tell.seat)
        event = Event(self.turn, seat, tell.kind, tuple(tell.audience), tell.text, tell.data)
        if self._stored:
            event, new = self._stored.popleft(), event
            if event.kind == MESSAGE and event.data.keys() <= set(SPEECH):
                # It may be stored without the script's own data, which no migration can know.
                new = replace(new, data={k: v for k, v in new.data.items() if k in event.data})
            if new != event and _substance(new, given) != _substance(event, given):
                stored = "other data" if event.kind == new.kind else event.kind
                raise Diverged(
                    f"turn {self.turn} gives a {new.kind} event where {stored} was stored"
                )
        self._settled.append(event)
        for listener in event.audience:
            self._seen[listener].append(event)
        return event


def _substance(event: Event, given: str | None) -> tuple[object, ...]:
    data = json.loads(json.dumps({key: event.data[key] for key in event.data if key != given}))
    return event.origin, event.turn, event.seat, event.kind, event.audience, data


def play_out(
    match: Match,
    players: Mapping[str, Player],
    consult: Callable[[Consult, Turn], Move | None] = lambda question, turn: None,
) -> list[Event]:
    """Play in memory, until the game is over or only seats with no player here must move."""
    while True:
        if match.question:
            match.answer(consult(match.question, match.question_turn()))
        elif seat := next((seat for seat in match.asks if seat in players), None):
            match.submit(seat, players[seat](match.turn_of(seat)))
        else:
            return match.events
