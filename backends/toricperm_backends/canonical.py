"""What a backend's moves become: the one canonical minimal basis, or after a stop, a set without waste."""

from dataclasses import replace

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.errors import Unsupported
from toricperm_backends.interface import Generators
from toricperm_backends.linalg.flag import Flag, find_flag
from toricperm_backends.linalg.lattice import echelon_kernel, in_kernel, positive_grading, rank
from toricperm_backends.linalg.row_order import positions_in, tidy
from toricperm_backends.linalg.sublattice import Sublattice
from toricperm_backends.linalg.unbounded import lifts, unit_moves
from toricperm_backends.sparse_rows import Array, SparseRows, exact_array


def _bounded_equations(matrix: SparseRows, flag: Flag) -> SparseRows:
    """Return rows that span those forms which are zero on the unbounded variables: the matrix's own, if they do."""
    rows = matrix.to_dense()[:, flag.columns]
    own = SparseRows.from_dense(rows[~rows[:, flag.bounded :].any(axis=1), : flag.bounded])
    return own if rank(own) == len(flag.ends) else SparseRows.from_dense(flag.rows[: len(flag.ends), : flag.bounded])


def _projects_onto_a_kernel(flag: Flag, kernel: Array) -> bool:
    """Say whether the projection to the bounded variables is saturated, by the diagonals of two triangular bases."""
    rows, basis = flag.rows[: len(flag.ends), : flag.bounded], flag.basis[: len(flag.ends)]
    free = np.delete(np.arange(flag.bounded), basis)
    return np.array_equal(kernel[:, free].diagonal(), echelon_kernel(rows, basis)[:, free].diagonal())


def _minimal(lattice: Sublattice, moves: SparseRows, budget: Budget) -> SparseRows:
    from toricperm_backends.native.fibres.minimal import minimal_generators
    from toricperm_backends.native.hashing import row_space_hash

    matrix = lattice.equations
    if (grading := positive_grading(matrix, budget)) is not None:
        whole = matrix if lattice.is_saturated else None
        return minimal_generators(moves.without_zero_rows(), grading, row_space_hash(matrix), budget, whole)
    flag = find_flag(matrix, budget)
    placed, bounded = moves.renumbered(np.argsort(flag.columns)), flag.bounded
    projected = replace(placed.where(placed.columns < bounded), width=bounded).without_zero_rows()
    kernel = lattice.renumbered(np.argsort(flag.columns)).within(echelon_kernel(flag.rows, flag.basis))
    equations, grading = _bounded_equations(matrix, flag), exact_array(flag.grading()[:bounded])
    whole = equations if lattice.is_saturated and _projects_onto_a_kernel(flag, kernel) else None
    projected = minimal_generators(projected, grading, row_space_hash(equations), budget, whole)
    return SparseRows.stack([lifts(flag, kernel, projected), unit_moves(flag, kernel)]).renumbered(flag.columns)


def _as_lattice(matrix: SparseRows | Sublattice) -> Sublattice:
    return matrix if isinstance(matrix, Sublattice) else Sublattice.kernel(matrix)


def checked(matrix: SparseRows | Sublattice, moves: SparseRows, budget: Budget) -> SparseRows:
    """Return a backend's moves, once each is shown to be in the kernel, or the lattice, in exact arithmetic."""
    if not _as_lattice(matrix).contains(moves, budget).all():
        raise Unsupported("the backend gave a wrong answer: a move is not in the matrix's kernel")
    return moves


def canonical_basis(matrix: SparseRows | Sublattice, generators: Generators, budget: Budget) -> Generators:
    """Check the moves exactly, and replace them by the canonical minimal basis of the ideal that they generate.

    Moves too large for the native kernels are only checked and sorted, and are minimal if the backend's were.
    """
    moves, minimal = checked(matrix, generators.moves, budget), generators.minimal
    if generators.complete and not generators.canonical:
        try:
            moves, minimal = _minimal(_as_lattice(matrix), moves, budget), True
        except Unsupported:
            return replace(generators, moves=tidy(moves, budget))
        checked(matrix, moves, budget)
    return replace(generators, moves=tidy(moves, budget), minimal=minimal, canonical=minimal)


def extended_moves(matrix: SparseRows, known: SparseRows, found: SparseRows, budget: Budget) -> SparseRows:
    """Return all the known moves, and the rows of `found` that are moves and add something to them.

    No move is there twice. With a positive grading, about a second goes into leaving out those that the rest generate.
    """
    known, new = tidy(known), tidy(found.take(in_kernel(matrix, found).nonzero()[0]))
    if len(known):
        new = new.take((positions_in(known, new) < 0).nonzero()[0])
    if len(new) and (grading := positive_grading(matrix)) is not None:
        from toricperm_backends.native.fibres.minimal import without_generated
        from toricperm_backends.native.hashing import row_space_hash

        new = without_generated(known, new, grading, row_space_hash(matrix), budget)
    return tidy(SparseRows.stack([known, new]))
