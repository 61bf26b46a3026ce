"""The ordering that agrees with the most pairwise preferences."""

import numpy as np

from toricperm.combinatorics.posets.ideal_lattice import IdealLattice
from toricperm_backends.sparse_rows import Array

EXACT_ITEMS = 18
_RESTARTS = 20


def kemeny_order(wins: Array) -> tuple[Array, bool]:
    """Return the ordering, and whether it is surely the best. `wins[i, j]` ballots put i before j.

    If no item of a group loses its contest with any of the rest, some best ordering has that group first.
    """
    margins = wins - wins.T
    order = np.lexsort((-margins.sum(axis=1), -np.sign(margins).sum(axis=1)))
    ranks = np.arange(len(order))
    last_upset = np.where(margins[np.ix_(order, order)] < 0, ranks, 0).max(axis=1)
    groups = np.split(order, np.flatnonzero(np.maximum.accumulate(last_upset) <= ranks)[:-1] + 1)
    for group in groups:
        if len(group) > 1:
            solve = _best_path if len(group) <= EXACT_ITEMS else _local_search
            group[:] = group[solve(margins[np.ix_(group, group)])]
    return order, max(map(len, groups)) <= EXACT_ITEMS


def _best_path(margins: Array) -> Array:
    """Agreement adds up along a path through the subsets."""
    from toricperm.estimation.toric.law import PathLaw

    lattice = IdealLattice.subsets(len(margins))
    placed = lattice.masks[:, None] >> np.arange(len(margins)) & 1
    weights = (placed @ margins)[lattice.sources, lattice.items]
    return PathLaw(lattice, weights).most_likely(1)[0]


def _local_search(margins: Array) -> Array:
    rng, n = np.random.default_rng(0), len(margins)
    starts = [np.arange(n)] + [rng.permutation(n) for _ in range(_RESTARTS if n <= 200 else 1)]
    ends = [_by_insertions(margins, start) for start in starts]
    return max(ends, key=lambda order: np.triu(margins[np.ix_(order, order)]).sum())


def _by_insertions(margins: Array, order: Array) -> Array:
    improved = True
    while improved:
        improved = False
        for item in order.copy():
            agreement = np.append(0.0, np.cumsum(margins[order, item]))
            place, best = int(np.argmax(order == item)), int(agreement.argmax())
            if agreement[best] > agreement[place]:
                order, improved = np.insert(np.delete(order, place), best - (best > place), item), True
    return order
