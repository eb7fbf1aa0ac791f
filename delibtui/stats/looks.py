"""Planned looks at a comparison, which share the 5% so that together they keep to it."""

from math import ceil

from delibtui.stats.estimates import LEVEL
from delibtui.stats.power import least_p

# O'Brien and Fleming's spending at four equal looks: p under 0.000015, 0.003, 0.016 and 0.031.
SHARES = (0.0003, 0.06, 0.32, 0.6197)


def planned_looks(samples: int, comparisons: int) -> tuple[list[int], list[float]]:
    """Each one's size and share. One that could decide nothing leaves its share to the next."""
    sizes, shares, unspent = [], [], 0.0
    for number, share in enumerate(SHARES, 1):
        size, unspent = ceil(samples * number / len(SHARES)), round(unspent + share, 6)
        can_decide = least_p(size) * comparisons < LEVEL * unspent
        if number == len(SHARES) or (can_decide and size < samples):
            sizes.append(size)
            shares.append(unspent)
            unspent = 0
    return sizes, shares
