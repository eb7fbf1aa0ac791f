"""Planned looks at a comparison, which share the 5% so that together they keep to it."""

from math import ceil

from delibtui.stats.estimates import LEVEL
from delibtui.stats.power import least_p

# By the part of the games played, the share of the 5%: p under 0.003, 0.008, 0.009 and 0.03.
# Against O'Brien and Fleming's spending it costs a point of power, and saves more games.
SHARES = {1 / 3: 0.06, 0.5: 0.16, 0.7: 0.18, 1: 0.6}


def planned_looks(samples: int, comparisons: int) -> tuple[list[int], list[float]]:
    """Each one's size and share. One that could decide nothing leaves its share to the next."""
    sizes, shares, unspent = [], [], 0.0
    for part, share in SHARES.items():
        size, unspent = ceil(round(samples * part, 6)), round(unspent + share, 6)
        can_decide = least_p(size) * comparisons < LEVEL * unspent
        if part == 1 or (can_decide and size < samples and size not in sizes):
            sizes.append(size)
            shares.append(unspent)
            unspent = 0
    return sizes, shares
