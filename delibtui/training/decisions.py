"""The accepted replies of an episode with their prompts: what both training exports start from."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any

from delibtui.engine.match import Diverged
from delibtui.engine.schema import IllegalMove
from delibtui.episodes.marked_calls import marked_calls
from delibtui.episodes.movers import Movers
from delibtui.episodes.selection import Selection
from delibtui.episodes.transcript import Transcript, load_transcript
from delibtui.errors import InputError
from delibtui.store.database import Store
from delibtui.store.episodes import Episode
from delibtui.training.rendering import rendered_moves

SENT, RENDERED, EDITED = "sent", "rendered", "edited"
ROUNDING = 1e-9  # payoffs that differ by less are the same


@dataclass(frozen=True)
class Decision:
    episode: Episode
    turn: int
    seat: str
    step: str
    prompt: Sequence[dict[str, str]]
    reply: str
    origin: str  # a model sent it, it was rendered from a move, or `fork --say` wrote its message
    player: str  # of an edited move, whoever made it in the parent
    tries: int = 1

    def columns(self) -> dict[str, Any]:
        episode = self.episode
        return {
            "dataset": episode.dataset,
            "game": episode.game,
            "turn": self.turn,
            "seat": self.seat,
            "step": self.step,
        }


def payoff_of(episode: Episode, seat: str) -> float:
    """A moderator has none of its own, so it gets the table's score."""
    return float(episode.metrics.get(f"payoff_{seat}", episode.metrics["score"]))


@dataclass
class Decisions:
    """It reads only finished episodes, since the others have no payoff."""

    store: Store
    episodes: Sequence[Episode]
    selection: Selection
    left_out: Counter[str] = field(default_factory=Counter)  # by what, and why

    def __post_init__(self) -> None:
        self._movers = Movers(self.store)
        self.left_out.update(
            f"episodes that {'a participant left' if e.status == 'dropout' else 'are not finished'}"
            for e in self.episodes
            if e.status != "done"
        )
        self.episodes = [episode for episode in self.episodes if episode.status == "done"]

    def of(
        self, episode: Episode, min_payoff: float = -inf, *, edited: bool = False
    ) -> list[Decision]:
        """In the order of play. A fork gives only what was said after it left its parent.

        With `edited`, that includes the move whose message `--say` replaced.
        """
        transcript, fork = load_transcript(self.store, episode), episode.fork
        seats = {
            seat
            for seat in self.selection.seats_in(transcript)
            if payoff_of(episode, seat) >= min_payoff - ROUNDING
        }
        models = {seat for seat in seats if episode.players[seat] in episode.models}
        found = list(self._sent(transcript, models)) if models else []
        said = None
        if edited and fork and fork["say"] and fork["say"]["seat"] in seats:
            said = fork["turn"], fork["say"]["seat"]
        if said or seats - models:
            found += self._rendered(transcript, seats - models, said)
        order = list(episode.players)
        return sorted(found, key=lambda made: (made.turn, order.index(made.seat)))

    def _sent(self, transcript: Transcript, seats: Collection[str]) -> Iterator[Decision]:
        for marked in marked_calls(self.store, transcript):
            if (call := marked.call).seat in seats and marked.problem is None:
                place = transcript.episode, call.turn, call.seat, call.step
                said = marked.first_prompt, marked.reply
                yield Decision(*place, *said, SENT, call.player, marked.tries)

    def _rendered(
        self, transcript: Transcript, seats: Collection[str], said: tuple[int, str] | None
    ) -> list[Decision]:
        episode = transcript.episode
        first = episode.first_own_turn
        try:
            lines = rendered_moves(
                transcript,
                lambda turn, seat: (turn, seat) == said or (turn >= first and seat in seats),
                lambda: self.left_out.update(["moves that a model could not have sent"]),
            )
        except (Diverged, IllegalMove, InputError):
            self.left_out["episodes of bots or people that today's rules cannot replay"] += 1
            return []
        return [
            Decision(
                episode,
                *line,
                RENDERED if line.turn >= first else EDITED,
                self._movers.at(episode, line.turn, line.seat).player,
            )
            for line in lines
        ]
