"""A minimal Markov basis of L, cut from the moves of Theorem 3.3.

Two orderings part and meet again some m times. Their fibre has 2^(m-1) points, one for each way to deal the m
pairs of segments, and no two share a variable, so it needs a spanning tree. Call a pair of segments sorted if
the first ordering has the smaller one. The tree swaps the tails just before the first unsorted pair.
"""

from collections.abc import Iterator

import numpy as np

from toricperm.combinatorics.posets.ideal_lattice import IdealLattice
from toricperm_backends.sparse_rows import Array


def swap_count(lattice: IdealLattice) -> float:
    """Return the number of distinct moves of Theorem 3.3, exactly if it is below 2^53."""
    heads = np.zeros(len(lattice))
    heads[0] = 1
    for first, last in zip(lattice.edge_levels[:-1], lattice.edge_levels[1:], strict=True):
        np.add.at(heads, lattice.targets[first:last], heads[lattice.sources[first:last]])
    tails = lattice.completions.astype(float)
    alike = np.bincount(lattice.sources, tails[lattice.targets] ** 2, len(lattice))
    return float((heads * (heads - 1) * (tails**2 - alike))[:-1].sum() / 4)


def minimal_swaps(lattice: IdealLattice, paths: Array) -> Iterator[Array]:
    """Yield blocks of moves, of shape (moves, side, 2), as positions in `paths`, the list of all."""
    for size in range(2, lattice.n - 1):
        reached = lattice.sources[paths[:, size]]
        order = np.argsort(reached, kind="stable")
        for through in np.split(order, np.flatnonzero(np.diff(reached[order])) + 1):
            # Paths with one head are consecutive: a position is the head's first plus the tail's number.
            tail_count = int(lattice.completions[lattice.sources[paths[through[0], size]]])
            next_edge = paths[through[:tail_count], size]
            if len(through) == tail_count or next_edge[0] == next_edge[-1]:
                continue
            heads = _sorted_pairs(lattice, paths[:, :size], through[::tail_count])
            later = np.searchsorted(next_edge, next_edge, side="right")
            lesser = np.repeat(np.arange(tail_count), tail_count - later)
            greater = np.concatenate([np.arange(first, tail_count) for first in later])
            tails = np.column_stack([lesser, greater, greater, lesser]).reshape(-1, 2, 2)
            yield (heads[:, None, None, :] + tails).reshape(-1, 2, 2)


def _sorted_pairs(lattice: IdealLattice, prefixes: Array, heads: Array) -> Array:
    """Return the pairs of distinct heads in which the first takes the lesser edge wherever they part."""
    first, second = (heads[side] for side in np.triu_indices(len(heads), 1))
    for edges in prefixes.T[1:]:
        mine, other = edges[first], edges[second]
        kept = (mine <= other) | (lattice.sources[mine] != lattice.sources[other])
        first, second = first[kept], second[kept]
    return np.column_stack([first, second])
