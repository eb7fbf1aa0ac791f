"""Which players forfeited, how often, and why."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from delibtui.engine.events import BAD_REPLIES, FORFEIT, INVALID, MOVE, REFUSED, TRUNCATED
from delibtui.store.episodes import Episode

KINDS = (MOVE, FORFEIT, *BAD_REPLIES)
CAUSES = {
    INVALID: "replies with no legal move",
    TRUNCATED: "replies cut off at max_tokens",
    REFUSED: "refusals",
    None: "giving no move",
}
Step = tuple[int, str | None, str]  # an event's turn, seat and kind


@dataclass
class Turns:
    """One player's."""

    taken: int = 0
    causes: Counter[str | None] = field(default_factory=Counter)  # of those that it forfeited

    @property
    def share_forfeited(self) -> float:
        return self.causes.total() / max(self.taken, 1)

    def __add__(self, other: "Turns") -> "Turns":
        return Turns(self.taken + other.taken, self.causes + other.causes)

    def line(self, player: str) -> str:
        ((cause, _),) = self.causes.most_common(1)
        share = f"{self.share_forfeited:.0%}" if self.share_forfeited >= 0.01 else "under 1%"
        return (
            f"{player} forfeited {share} of its turns ({self.causes.total()} of {self.taken}), "
            f"{'mostly ' * (len(self.causes) > 1)}by {CAUSES[cause]}."
        )


def count_turns(episode: Episode, steps: Iterable[Step], into: dict[str, Turns]) -> None:
    """By player. A forfeit's cause is the seat's last bad reply in that turn."""
    # The turns that a fork kept were played by its parent's players.
    first = episode.fork["turn"] + bool(episode.fork["say"]) if episode.fork else 0
    last_bad: dict[str, str] = {}
    for turn, seat, kind in steps:
        if kind not in KINDS or turn < first or seat is None or seat not in episode.players:
            continue
        if kind in BAD_REPLIES:
            last_bad[seat] = kind
            continue
        turns, cause = into.setdefault(episode.players[seat], Turns()), last_bad.pop(seat, None)
        turns.taken += 1
        if kind == FORFEIT:
            turns.causes[cause] += 1
