"""Arrangements of a case, in an order that is balanced however many are taken.

An arrangement gives each option a place and a name, and each seat a hand. Moving all three on by
one, again and again, makes a cycle that is a Latin square in each. The cycles never overlap, so
taking them whole, one after another, keeps every count within one of every other.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import product
from math import factorial, prod
from random import Random
from typing import NamedTuple

CANDIDATES = 24  # for each next cycle
LOOK_AHEAD = 12  # steps of a cycle by which it is judged


class Arrangement(NamedTuple):
    places: tuple[int, ...]  # by option; each of these is empty if that part is kept
    names: tuple[int, ...]  # by option
    hands: tuple[int, ...]  # by seat, with one number for hands that are alike

    def cycle(self) -> Iterator["Arrangement"]:
        now = self
        while True:
            yield now
            places, names = (tuple((n + 1) % len(part) for n in part) for part in now[:2])
            if (now := Arrangement(places, names, now.hands[1:] + now.hands[:1])) == self:
                return

    def meetings(self, answer: int) -> list[Hashable]:
        """What should not keep going together, such as the answer's place and its name."""
        place, name = (part[answer : answer + 1] for part in self[:2])
        held = list(enumerate(self.hands))
        return [
            *[("answer", place, name)] * 3,  # it matters most
            *(("listed", *pair) for pair in zip(self.places, self.names, strict=False)),
            *product([("place", place), ("name", name)], held),
        ]


def balanced(
    written: Arrangement, answer: int, rng: Random, outcome: Callable[[Arrangement], Hashable]
) -> Iterator[Arrangement]:
    """Every arrangement with an `outcome` of its own. Options that nothing sets apart share one."""
    total = prod(map(_orders, written))
    tried: set[Arrangement] = set()
    outcomes: set[Hashable] = set()
    met: Counter[Hashable] = Counter()

    def fresh() -> Arrangement:
        while True:
            drawn = Arrangement(*(tuple(rng.sample(part, len(part))) for part in written))
            if drawn not in tried:
                return drawn

    def staleness(start: Arrangement) -> int:
        steps = zip(range(LOOK_AHEAD), start.cycle(), strict=False)
        return sum(met[meeting] for _, step in steps for meeting in step.meetings(answer))

    while len(tried) < total:
        for step in min((fresh() for _ in range(CANDIDATES)), key=staleness).cycle():
            tried.add(step)
            if (found := outcome(step)) not in outcomes:
                outcomes.add(found)
                met.update(step.meetings(answer))
                yield step


def _orders(items: Sequence[int]) -> int:
    return factorial(len(items)) // prod(map(factorial, Counter(items).values()))
