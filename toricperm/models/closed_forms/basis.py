"""Minimal Markov bases of L and S, written down instead of computed."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from toricperm._core.wording import format_count
from toricperm.combinatorics.posets.ideal_lattice import IdealLattice
from toricperm.combinatorics.posets.ideal_walks import Cycle
from toricperm.errors import CouldNotFinish, TooLarge
from toricperm.models.closed_forms.rotations import MinimalRotations
from toricperm.models.closed_forms.swaps import minimal_swaps, swap_count
from toricperm_backends.budget import Budget, default_memory, format_bytes, require_memory
from toricperm_backends.interface import Generators
from toricperm_backends.linalg.row_order import tidy
from toricperm_backends.sparse_rows import Array, SparseRows

_BYTES_AN_ENTRY = 60


@dataclass(frozen=True)
class ClosedForm:
    """A theorem of Csiszár's by which the swaps of tails, with or without the rotations, are a Markov basis."""

    theorem: str
    has_rotations: bool

    def minimal_basis(self, title: str, lattice: IdealLattice, max_degree: int | None, budget: Budget) -> Generators:
        """Return a minimal basis that is cut from the theorem's moves."""
        what = f"the basis of {title}"
        # A cycle passes each set once, so it is no longer than the second largest level.
        bound = max(2, int(np.sort(np.diff(lattice.levels))[-2])) if self.has_rotations else 2
        degree = bound if max_degree is None else min(bound, max_degree)
        quadrics = int(swap_count(lattice)) if degree >= 2 else 0
        size = quadrics * 4 * _BYTES_AN_ENTRY
        require_memory(size, f"{what}, cut from {format_count(quadrics)} quadrics,")
        rotations: Iterator[Array] = iter(())
        if degree > 2:
            source = MinimalRotations(lattice, budget)
            rotations = map(source.moves, _cycles_that_fit(source, degree, quadrics, what))
        paths = lattice.paths()
        statistics = lattice.targets[paths] if self.has_rotations else paths
        blocks = [SparseRows.empty(len(paths))]
        for block in chain(minimal_swaps(lattice, paths) if quadrics else (), rotations):
            budget.reserve(block.size * _BYTES_AN_ENTRY)
            blocks.append(_checked_rows(block, statistics))
        moves, grounds = (tidy(SparseRows.stack(blocks)), f"cut from the moves of {self.theorem} of Csiszár (2008)")
        if degree == bound:
            return Generators(moves, True, True, grounds)
        return Generators(moves, False, True, f"{grounds}, up to degree {degree}", degree, (1,) * len(paths))


def _cycles_that_fit(source: MinimalRotations, degree: int, quadrics: int, what: str) -> list[Cycle]:
    """Count the moves before any is listed, and refuse as soon as they pass the memory."""
    cycles, moves, room = [], quadrics, default_memory() // _BYTES_AN_ENTRY - 4 * quadrics
    for cycle in source.cycles(degree):
        length = len(cycle.lower)
        count = source.count(cycle, room // (2 * length))
        moves, room = moves + count, room - 2 * length * count
        if room < 0:
            raise TooLarge(
                f"{what} has at least {moves:,} moves up to degree {length}, too many for the limit of "
                f"{format_bytes(default_memory())}; ask for the moves up to degree {length - 1}"
            )
        cycles.append(cycle)
    return cycles


def _checked_rows(block: Array, statistics: Array) -> SparseRows:
    """Turn moves of shape (moves, side, degree) into rows, after checking each side's statistics."""
    count, _, degree = block.shape
    for at_place in statistics.T:
        passed = np.sort(at_place[block], axis=2)
        if (passed[:, 0] != passed[:, 1]).any():
            raise CouldNotFinish("a move in closed form is not in the kernel; this is a bug in toricperm")
    keys = np.sort((2 * block + np.array([[0], [1]])).reshape(count, -1), axis=1).ravel()
    starts = np.arange(count + 1) * 2 * degree
    return SparseRows(starts, (keys >> 1).astype(np.int32), 1 - 2 * (keys & 1), len(statistics))
