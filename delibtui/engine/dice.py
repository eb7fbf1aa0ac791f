"""Random draws that depend on where they are made, never on how many came before."""

from dataclasses import dataclass
from random import Random


@dataclass(frozen=True)
class Dice:
    """`rng` gives draws that are fixed by its arguments and by the seed, game and repeat."""

    seed: int = 0
    game: int = 0
    repeat: int = 0
    # (turn, label) for each fork in this episode's ancestry: draws vary from that turn on.
    branches: tuple[tuple[int, str], ...] = ()

    def rng(self, turn: int, seat: str | None, purpose: str, *, paired: bool = False) -> Random:
        """A `paired` draw is the same in whichever turn a condition has it made."""
        labels = [label for start, label in self.branches if start <= turn]
        when = None if paired else turn
        return Random(repr((self.seed, self.game, self.repeat, labels, when, seat, purpose)))
