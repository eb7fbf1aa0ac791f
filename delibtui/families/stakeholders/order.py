"""Who speaks when. The discussion is made of blocks, in which no party speaks twice."""

from collections.abc import Sequence
from random import Random

from delibtui.families.stakeholders.deals import FUNDER, LEADER

FIRST_DISCUSSION_TURN = 2


def blocks(turns: int, parties: int) -> list[range]:
    """The turns of each block. A short one comes first, so that all have a last word."""
    ends = range(turns, FIRST_DISCUSSION_TURN, -parties)
    return [range(max(end - parties, FIRST_DISCUSSION_TURN), end) for end in reversed(ends)]


def input_name(block: range) -> str:
    return f"order_from_{block.start}"


def draw_block(seats: Sequence[str], size: int, previous: str, rng: Random) -> list[str]:
    """Nobody speaks twice running, here or in the final turn, which is p1's."""
    if len(seats) == 2:
        # Two parties cannot always meet both demands, so they simply take turns.
        return ([FUNDER, LEADER] if previous == LEADER else [LEADER, FUNDER])[:size]
    while True:
        order = rng.sample(seats, size)
        if order[0] != previous and order[-1] != LEADER:
            return order
