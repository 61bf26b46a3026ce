"""The moves of Theorem 3.12 that a minimal Markov basis of S needs beside the quadrics of L.

Up to those quadrics, d orderings are a matching, for each k, between their sets of size k and of size k + 1.
A fibre fixes the sets, and its components (under sharing an ordering) are the products of the components of
each layer's matchings (under sharing an edge). A layer has two components if its sets form a chordless cycle,
and one otherwise. So a fibre with m such layers needs 2^m - 1 moves: turn one of these layers, with the
layers under it in a fixed state and those over it in every state.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from toricperm.combinatorics.posets.ideal_lattice import IdealLattice
from toricperm.combinatorics.posets.ideal_walks import Cycle, IdealWalks
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

Sets = tuple[int, ...]


class _Continuations:
    """The ways to go on from sorted sets of one size, up to the full set or down to the empty one.

    There is one way for each choice of the sets passed; upwards, also for each state of each chordless layer.
    """

    def __init__(self, lattice: IdealLattice, upward: bool, budget: Budget) -> None:
        self._upward, self._budget = upward, budget
        # What each edge adds to the lexicographic position of a path, by the sets at its two ends.
        self.shares: dict[int, dict[int, int]] = {mask: {} for mask in lattice.masks.tolist()}
        ends = (lattice.sources, lattice.targets) if upward else (lattice.targets, lattice.sources)
        shares = lattice.path_index(np.arange(lattice.edge_count)[:, None]).tolist()
        for start, end, share in zip(*(lattice.masks[end].tolist() for end in ends), shares, strict=True):
            self.shares[start][end] = share
        self._counts: dict[Sets, int] = {}
        self._positions: dict[Sets, Array] = {}

    def _steps(self, sets: Sets) -> Iterator[tuple[Sets, Sets]]:
        """Yield the next sets, sorted and as matched to `sets`."""
        self._budget.check()
        matchings: dict[Sets, list[Sets]] = {}
        for step in product(*(self.shares[mask] for mask in sets)):
            matchings.setdefault(tuple(sorted(step)), []).append(step)
        may_be_cycle = self._upward and len(set(sets)) == len(sets)
        for reached, (first, *others) in matchings.items():
            yield reached, first
            if may_be_cycle and len(others) == 1 and all(map(int.__ne__, first, others[0])):
                yield reached, others[0]

    def count(self, sets: Sets, most: int) -> int:
        """Count the ways, or return a number above `most` that they reach."""
        if not self.shares[sets[0]]:
            return 1
        if sets not in self._counts:
            total = 0
            for reached, _ in self._steps(sets):
                if (total := total + self.count(reached, most)) > most:
                    return total
            self._counts[sets] = total
        return self._counts[sets]

    def positions(self, sets: Sets) -> Array:
        """Return a row for each way, with what it adds to the position of the path through each of `sets`."""
        key = tuple(sorted(sets))
        if not self.shares[key[0]]:
            return np.zeros((1, len(key)), np.int32)
        if key not in self._positions:
            blocks = [
                self.positions(step) + np.array([self.shares[a][b] for a, b in zip(key, step, strict=True)], "i4")
                for _, step in self._steps(key)
            ]
            self._positions[key] = np.concatenate(blocks)
        slots = sorted(range(len(sets)), key=sets.__getitem__)
        return self._positions[key][:, sorted(range(len(sets)), key=slots.__getitem__)]


class MinimalRotations:
    """Counts and lists the needed moves, one chordless cycle at a time."""

    def __init__(self, lattice: IdealLattice, budget: Budget) -> None:
        self._walks = IdealWalks(lattice.predecessors)
        self._heads = _Continuations(lattice, False, budget)
        self._tails = _Continuations(lattice, True, budget)
        self._budget = budget

    def cycles(self, max_degree: int) -> Iterator[Cycle]:
        for degree in range(3, max_degree + 1):
            self._budget.check(f"cycles of degree {degree}")
            yield from self._walks.cycles(degree, chordless=True)

    def count(self, cycle: Cycle, most: int) -> int:
        """Count the moves on this cycle, or return a number above `most` that they reach."""
        heads = self._heads.count(tuple(sorted(cycle.lower)), most)
        return heads * self._tails.count(tuple(sorted(cycle.upper)), most // heads)

    def moves(self, cycle: Cycle) -> Array:
        """Return the moves on this cycle, in shape (moves, side, degree), as positions of paths."""
        heads, tails = self._heads.positions(cycle.lower), self._tails.positions(cycle.upper)
        sides = []
        for shift in (0, 1):
            joints = [self._tails.shares[lower][cycle.upper[i - shift]] for i, lower in enumerate(cycle.lower)]
            sides.append(np.roll(tails, shift, axis=1) + np.array(joints, np.int32))
        return (heads[:, None, None, :] + np.stack(sides, axis=1)).reshape(-1, 2, len(cycle.lower))
