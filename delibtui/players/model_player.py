"""A model in a seat: a scaffold decides what to ask, and this asks until the reply is usable."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from delibtui.engine.events import INVALID, REASONING, REFUSED, TRUNCATED, Move
from delibtui.engine.foresight import LAST_ASK
from delibtui.engine.player import Scaffold, Turn
from delibtui.engine.schema import REASONING_FIELD, IllegalMove
from delibtui.engine.script import Ask
from delibtui.engine.speech import MESSAGE
from delibtui.models import shared_schema
from delibtui.models.exchange import Completion, Request
from delibtui.models.room import FIRST_CAP
from delibtui.players import prompting
from delibtui.players.extract import extract_object, opened, unwrap
from delibtui.players.sharing import Sharing

MAX_TRIES = 3
PLACEHOLDERS = ("<text>", "string")  # how a request shows a text field
MAX_KEPT_CHARS = 2000  # of a bad reply, in its event; the call keeps all of it


class CallKey(NamedTuple):
    """A call's place in its episode. A resume finds the stored answer by it."""

    turn: int
    seat: str
    step: str
    attempt: int


Caller = Callable[[CallKey, Request], Completion]


class _Forfeit(Exception):
    """Unwinds the scaffold after the last bad reply."""


@dataclass(frozen=True)
class ModelPlayer:
    call: Caller
    scaffold: Scaffold
    temperature: float | None
    max_tokens: int | None  # None leaves it to the caller's `Room`
    scratchpad: bool = True
    on_reply: Callable[[CallKey, Completion, str | None], None] = lambda key, reply, problem: None
    recall: Callable[[CallKey], Completion | None] = lambda key: None  # asked before `call`

    def __call__(self, turn: Turn) -> Move | None:
        try:
            return self.scaffold(ModelMind(self, turn))
        except _Forfeit:
            return None


class ModelMind:
    def __init__(self, player: ModelPlayer, turn: Turn) -> None:
        self.turn = turn
        self._player = player
        self._tries: dict[str, int] = {}  # a scaffold may take the same step twice in a turn

    def think(self, step: str, ask: Ask) -> Move:
        turn, player = self.turn, self._player
        # The prompt shows the turn as it is before any bad reply. A recalled reply needs none.
        before, first = copy(turn), None
        corrections: tuple[tuple[str, str], ...] = ()
        strayed = False  # whether it may have taken another step's part of a shared schema
        for _ in range(MAX_TRIES):
            attempt = self._tries[step] = self._tries.get(step, 0) + 1
            key = CallKey(turn.number, turn.seat, step, attempt)
            if (completion := player.recall(key)) is None:
                first = first or self._request(before, step, ask)
                if strayed:
                    first = replace(
                        first, shared_schema=lambda: None, written=lambda sends_schema: 0
                    )
                turn.commit()
                retry = corrections and replace(first, messages=first.messages + corrections)
                completion = player.call(key, retry or first)
            place = {"step": step}
            is_own_field = shared_schema.STEP in ask.schema.fields
            completion, taken = (completion, None) if is_own_field else opened(completion)
            # One that is cut off may have been on another step, too.
            strayed |= completion.truncated and shared_schema.STEP in completion.text
            try:
                # Another step's fields must not pass for this one's, left at their defaults.
                if taken is not None and taken != set(ask.schema.fields):
                    strayed = True
                    raise IllegalMove(f"this step asks for {', '.join(ask.schema.fields)}")
                reasoning, answer = _read(completion, ask, player.max_tokens is not None)
            except IllegalMove as error:
                kind = bad_reply_kind(completion)
                turn.note(kind, str(error), place | {"reply": completion.text[:MAX_KEPT_CHARS]})
                player.on_reply(key, completion, str(error))
                if kind != REFUSED:  # a refused request is never reworded
                    corrections += prompting.correction(completion.text, str(error))
            else:
                if player.scratchpad:
                    turn.note(REASONING, reasoning, place)
                player.on_reply(key, completion, None)
                return answer
        raise _Forfeit

    def _request(self, turn: Turn, step: str, ask: Ask) -> Request:
        view, player = turn.view, self._player
        reply = prompting.reply_schema(ask, player.scratchpad)
        messages = (("user", prompting.user_prompt(view, turn.number, ask, reply)),)
        system, schema = prompting.system_prompt(view), reply.json_schema()
        stable = partial(prompting.stable_ends, view)
        # A write costs extra, so steps are marked only in a turn that takes several calls.
        is_one_of_several = bool(
            len(self._tries) > 1 or turn.ask.schema.fields.keys() - ask.schema.fields
        )
        request = Request(
            system,
            messages,
            step,
            schema,
            player.temperature,
            player.max_tokens or FIRST_CAP,
            stable,
            form=reply,
            steps=partial(prompting.step_ends, view, turn.number) if is_one_of_several else tuple,
        )
        if not isinstance(sharing := player.scaffold, Sharing):
            return request
        forms = sharing.forms_with(turn, ask.schema, is_one_of_several)

        def shared() -> dict[str, Any] | None:
            return shared_schema.schema_of(forms, player.scratchpad) if forms else None

        own = None if forms else ask.schema
        if turn.ask.data.get(LAST_ASK) and not is_one_of_several:
            return replace(request, shared_schema=shared, written=partial(sharing.written, own))
        sharing.note_call(own, stable)
        return replace(request, shared_schema=shared)


def bad_reply_kind(completion: Completion) -> str:
    return REFUSED if completion.filtered else TRUNCATED if completion.truncated else INVALID


def _parsed(reply: Any, ask: Ask) -> tuple[Any, Move]:
    """Nearly every reply is a move as it stands, and need not be checked twice."""
    if isinstance(reply, dict) and not reply.keys().isdisjoint(ask.schema.fields):
        with suppress(IllegalMove):
            return reply, ask.parse(reply)
    reply = unwrap(reply, ask.schema)
    return reply, ask.parse(reply)


def _read(completion: Completion, ask: Ask, capped: bool) -> tuple[str, Move]:
    if completion.filtered:
        raise IllegalMove("the provider refused it, or its content filter blocked it")
    if completion.truncated:
        raise IllegalMove("it was cut off at the token limit" + ", so be much briefer" * capped)
    if not completion.text:
        raise IllegalMove("it was empty")
    reply, answer = _parsed(extract_object(completion.text), ask)
    if answer.get(MESSAGE) in PLACEHOLDERS:
        raise IllegalMove(f"{MESSAGE} copies the shape of the reply. Write your own words there")
    # Reasoning binds nobody, so a list of thoughts is no cause to pay for another call.
    thoughts = {REASONING: str(reply.get(REASONING) or "")}
    return REASONING_FIELD.parse(thoughts)[REASONING], answer
