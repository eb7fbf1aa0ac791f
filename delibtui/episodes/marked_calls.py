"""An episode's calls, each with whether the game took its reply."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from delibtui.engine.events import BAD_REPLIES, FORFEIT, MOVE, Event
from delibtui.episodes.transcript import Transcript
from delibtui.models.caching import unmarked
from delibtui.models.replies import read_completion
from delibtui.players.extract import opened
from delibtui.players.model_player import MAX_KEPT_CHARS
from delibtui.store.calls import Call, read_calls
from delibtui.store.database import Store
from delibtui.store.episodes import Episode
from delibtui.store.events import read_early_moves

NOT_READ = "the episode stopped before it was read"
UNUSABLE = "it could not be used"


@dataclass
class MarkedCall:
    call: Call
    request: dict[str, Any]
    reply: str = ""  # the answer in the raw reply, without any thinking
    problem: str | None = None  # None if it was accepted
    first_prompt: Sequence[dict[str, str]] = ()  # of its step, before any correction
    tries: int = 1  # the replies that its step had taken by then

    def as_json(self, episode: Episode) -> dict[str, Any]:
        return {
            "episode": episode.id,
            "run": episode.run,
            **self.call._asdict(),
            "request": self.request,
            "reply": self.reply,
            "accepted": self.problem is None,
            "problem": self.problem,
        }


def marked_calls(store: Store, transcript: Transcript) -> list[MarkedCall]:
    """Every attempt, in order. The marks come from the events, so from the rules of the day."""
    if transcript.is_withheld():
        return []
    episode = transcript.episode
    calls = [MarkedCall(*stored) for stored in read_calls(store, episode.id)]
    answered: dict[tuple[int, str], list[MarkedCall]] = {}
    for marked in calls:
        call, marked.problem = marked.call, marked.call.error
        if call.error is None:
            marked.reply = opened(read_completion(call.raw_reply))[0].text
            answered.setdefault((call.turn, call.seat), []).append(marked)
    steps: dict[tuple[int, str | None], list[Event]] = {}
    for event in (*transcript.events, *read_early_moves(store, episode.id)):
        if event.origin == "player":
            steps.setdefault((event.turn, event.seat), []).append(event)
    for (turn, seat), own in answered.items():
        if seat in episode.players:
            problems = _problems_in_turn(own, steps.get((turn, seat), []))
        else:
            problems = _problems_of_question(own, transcript.events)
        last = None
        for marked, problem in zip(own, problems, strict=True):
            marked.problem, marked.first_prompt = problem, unmarked(marked.request["messages"])
            if last and last.problem:
                marked.first_prompt, marked.tries = last.first_prompt, last.tries + 1
            last = marked
    return calls


def _problems_in_turn(own: Sequence[MarkedCall], steps: Sequence[Event]) -> Iterator[str | None]:
    bad = [step for step in steps if step.kind in BAD_REPLIES]
    moved = any(step.kind in (MOVE, FORFEIT) for step in steps)
    for marked, following in zip(own, [*own[1:], None], strict=True):
        this = {"step": marked.call.step, "reply": marked.reply[:MAX_KEPT_CHARS]}
        if bad and this.items() <= bad[0].data.items():
            yield bad.pop(0).text
        elif moved:
            yield None
        elif following is None:
            yield NOT_READ
        else:  # the steps of a round's later seats are stored only with their moves
            yield UNUSABLE if following.call.step == marked.call.step else None


def _problems_of_question(
    own: Sequence[MarkedCall], events: Sequence[Event]
) -> Iterator[str | None]:
    """A probe or a question to the judge is named after the place of its event, as `SEAT#PLACE`."""
    place = int(own[0].call.seat.rpartition("#")[2])
    yield from (UNUSABLE for _ in own[1:])
    if place >= len(events):
        yield NOT_READ
    else:
        yield UNUSABLE if events[place].data.get("answer") is None else None
