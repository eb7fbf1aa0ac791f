"""Which utility vectors no other dominates. The work is done on ranks, so it is exact."""

import numpy as np
from numpy.typing import NDArray

from delibtui.families.bargaining.space import Floats, Indices

Ranks = NDArray[np.int32]

BLOCK = 256


def undominated(utilities: Floats) -> tuple[Indices, Indices]:
    """From one row a party: each undominated vector's first column, and how many columns share it.

    They come in the first party's order of preference.
    """
    if not utilities.size:
        return np.empty(0, np.intp), np.empty(0, np.intp)
    ranks = np.stack([np.unique(-row, return_inverse=True)[1] for row in utilities], dtype=np.int32)
    firsts, counts = _distinct(ranks)
    ranks = ranks[:, firsts]
    # Rank 0 is the best, and the vectors are sorted: only an earlier one can dominate a later.
    search = {2: _of_two, 3: _of_three}.get(len(ranks), _of_many)
    kept = np.sort(search(ranks))
    return firsts[kept], counts[kept]


def _distinct(ranks: Ranks) -> tuple[Indices, Indices]:
    keys = np.zeros(ranks.shape[1], np.int64)
    for row in ranks:
        base = int(row.max()) + 1
        if (int(keys.max()) + 1) * base >= 2**63:
            keys = np.unique(keys, return_inverse=True)[1].astype(np.int64)
        keys = keys * base + row
    order = keys.argsort()
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return np.minimum.reduceat(order, starts), np.diff(starts, append=len(keys))


def _of_two(ranks: Ranks) -> Indices:
    best_so_far = np.minimum.accumulate(ranks[1])
    return np.flatnonzero(np.diff(best_so_far, prepend=best_so_far[0] + 1))


def _of_three(ranks: Ranks) -> Indices:
    """Divide and conquer on a vector's place, with each level of the recursion done in one pass.

    Places that share their higher bits form a group, which is kept in the second party's order.
    In it, a running minimum of the third rank tests the later half against the earlier.
    """
    count = ranks.shape[1]
    places = (ranks[1].astype(np.int64) * count + np.arange(count)).argsort().astype(np.int32)
    thirds = ranks[2][places]
    ceiling = np.int32(thirds.max() + 1)
    for bit in reversed(range(count.bit_length())):
        later = (places & (1 << bit)) != 0
        groups = places >> (bit + 1)
        # Each group is set below all before it, so that the minimum starts afresh there.
        drops = np.cumsum(np.diff(groups, prepend=groups[0]) != 0) * -(int(ceiling) + 1)
        best_earlier = np.minimum.accumulate(drops + np.maximum(thirds, later * ceiling))
        survives = later & (drops + thirds < best_earlier)
        order = np.concatenate([np.flatnonzero(~later), np.flatnonzero(survives)])
        places, thirds = places[order], thirds[order]
    return np.asarray(places, np.intp)


def _of_many(ranks: Ranks) -> Indices:
    """The vectors with the best total rank strike out the most, so they go first."""
    pending = ranks.sum(axis=0).argsort()
    kept = []
    while len(pending):
        block, pending = pending[:BLOCK], pending[BLOCK:]
        block = block[_at_least_as_good(ranks[:, block], ranks[:, block]).sum(axis=0) == 1]
        kept.append(block)
        pending = pending[~_at_least_as_good(ranks[:, block], ranks[:, pending]).any(axis=0)]
    return np.concatenate(kept)


def _at_least_as_good(these: Ranks, those: Ranks) -> NDArray[np.bool_]:
    table = np.ones((these.shape[1], those.shape[1]), dtype=bool)
    for mine, theirs in zip(these, np.ascontiguousarray(those), strict=True):
        table &= mine[:, None] <= theirs
    return table
