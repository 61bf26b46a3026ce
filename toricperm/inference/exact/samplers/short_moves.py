"""Short moves of a listing, found without a Markov basis. They depend only on the listing."""

from math import comb

import numpy as np

from toricperm.inference.exact.listing import Listing
from toricperm_backends.linalg.lattice import in_kernel, kernel_basis
from toricperm_backends.linalg.row_order import tidy
from toricperm_backends.native.hashing import row_space_hash
from toricperm_backends.sparse_rows import Array, SparseRows

CELLS_FOR_CUBICS = 130  # All the cubic monomials on five items can be listed.
_CUBICS_A_CELL = 4
_MONOMIALS = 3_000_000  # So many are sorted in a fraction of a second.
_MOVES_A_CELL, _LEAST_MOVES = 60, 5000  # More moves add little mixing, and leave the cache.
_CELLS_WORTH_REDUCING = 400  # Past this, LLL takes longer than the test.
_ROUNDS_OF_SUMS = 6


def _moves(plus: Array, minus: Array, width: int) -> SparseRows:
    """Take a row of cells for each side of each move."""
    cells = np.hstack([plus, minus])
    signs = np.broadcast_to(np.repeat([1, -1], plus.shape[1]), cells.shape)
    rows = np.arange(cells.size) // cells.shape[1]
    return SparseRows.from_entries(rows, cells.ravel(), signs.ravel(), (len(cells), width))


def _room(listing: Listing) -> int:
    return max(_MOVES_A_CELL * len(listing), _LEAST_MOVES)


def _monomials(width: int, degree: int, rng: np.random.Generator) -> Array:
    """Return the multisets of so many cells in a random order, or a sample of them if they are too many."""
    if comb(width + degree - 1, degree) > _MONOMIALS:
        return rng.integers(width, size=(_MONOMIALS, degree), dtype=np.int32)
    rows = np.arange(width, dtype=np.int32)[:, None]
    for _ in range(degree - 1):
        kept, cell = np.nonzero(rows[:, -1:] <= np.arange(width))
        rows = np.column_stack([rows[kept], cell])
    return rows[rng.permutation(len(rows))]


def low_degree_moves(listing: Listing) -> SparseRows:
    """Join monomials that have the same image: of degree 1 and 2, and 3 where the cells are few."""
    rng, width, found = np.random.default_rng(0), len(listing), []
    prints = row_space_hash(listing.matrix)
    for degree in (1, 2, 3) if width <= CELLS_FOR_CUBICS else (1, 2):
        sides = _monomials(width, degree, rng)
        sums = prints[sides].sum(axis=1)
        order = np.argsort(sums, kind="stable")
        equal = np.flatnonzero(np.diff(sums[order]) == 0)
        # Few cubics are needed where there are quadrics, which apply more often and cost less.
        room = _CUBICS_A_CELL * width if degree == 3 else _room(listing)
        kept = rng.permutation(equal)[:room]
        found.append(_moves(sides[order[kept]], sides[order[kept + 1]], width))
    return SparseRows.stack(found)


def hexagons(listing: Listing) -> SparseRows:
    """Trade the three even orders of three neighbouring places, or items, for the three odd ones.

    On places, these are the shortest moves of Theorem 3.12. All are reshuffles of three ballots.
    """
    orderings = listing.outcomes
    n, found = orderings.shape[1], [SparseRows.empty(len(listing))]
    for start in range(n - 2):
        relabellings = np.tile(np.arange(n, dtype=orderings.dtype), (6, 1))
        relabellings[:, start : start + 3] = start + np.array(
            [(0, 1, 2), (1, 2, 0), (2, 0, 1), (0, 2, 1), (1, 0, 2), (2, 1, 0)]
        )
        for six in (orderings[:, relabellings], relabellings[:, orderings].swapaxes(0, 1)):
            cells = listing.positions(six.reshape(-1, n)).reshape(-1, 6) % len(listing)
            cells = cells[(orderings[cells] == six).all(axis=(1, 2))]
            found.append(_moves(cells[:, :3], cells[:, 3:], len(listing)))
    return SparseRows.stack(found)


def _shortest_sums(moves: SparseRows, room: int, rng: np.random.Generator) -> SparseRows:
    """Add or subtract random moves that share a cell, so that it cancels, and keep the shortest."""
    holders = moves.transposed()
    first = rng.integers(len(holders.values), size=4 * room)
    cells = holders.entry_rows[first]
    second = holders.starts[cells] + rng.integers(holders.lengths[cells])
    others = moves.take(holders.columns[second])
    signs = np.sign(holders.values[first]) * np.sign(holders.values[second])
    sums = moves.take(holders.columns[first]) - others.with_values(others.values * signs[others.entry_rows])
    every = tidy(SparseRows.stack([moves, sums]))
    degrees = every.positive_part().sums()
    kept = np.lexsort((rng.random(len(every)), degrees))[:room]
    # A longer move seldom applies, so only as many of those are kept as there are shorter ones.
    return every.take(kept[: 3 * np.count_nonzero(degrees <= degrees[kept[0]] + 1)])


def lattice_moves(listing: Listing) -> SparseRows:
    """Return a basis of the lattice, and the shortest of its sums."""
    rng, basis = (np.random.default_rng(0), kernel_basis(listing.matrix, reduced=len(listing) <= _CELLS_WORTH_REDUCING))
    moves = basis
    for _ in range(_ROUNDS_OF_SUMS):
        moves = SparseRows.stack([basis, _shortest_sums(moves, min(_room(listing), 40_000), rng)])
    return moves


def checked(listing: Listing, *candidates: SparseRows) -> SparseRows:
    """Keep, once each, the candidates that are exactly in the kernel."""
    moves = tidy(SparseRows.stack(candidates))
    return moves.take(np.flatnonzero(in_kernel(listing.matrix, moves)))
