"""The one minimal Markov basis that every backend's answer becomes."""

from dataclasses import replace

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.errors import Unsupported
from toricperm_backends.interface import Generators
from toricperm_backends.linalg.flag import find_flag
from toricperm_backends.linalg.lattice import echelon_kernel, in_kernel, positive_grading
from toricperm_backends.linalg.row_order import tidy
from toricperm_backends.linalg.unbounded import lifts, unit_moves
from toricperm_backends.sparse_rows import SparseRows, exact_array


def _minimal(matrix: SparseRows, moves: SparseRows, budget: Budget) -> SparseRows:
    from toricperm_backends.native.fibres.minimal import minimal_generators
    from toricperm_backends.native.hashing import row_space_hash

    if (grading := positive_grading(matrix)) is not None:
        return minimal_generators(moves.without_zero_rows(), grading, row_space_hash(matrix), budget)
    flag = find_flag(matrix, budget.check)
    placed, bounded = moves.renumbered(np.argsort(flag.columns)), flag.bounded
    projected = replace(placed.where(placed.columns < bounded), width=bounded).without_zero_rows()
    invariant = row_space_hash(SparseRows.from_dense(flag.rows[: len(flag.ends), :bounded]))
    projected = minimal_generators(projected, exact_array(flag.grading()[:bounded]), invariant, budget)
    kernel = echelon_kernel(flag.rows, flag.basis)
    return SparseRows.stack([lifts(flag, kernel, projected), unit_moves(flag, kernel)]).renumbered(flag.columns)


def _checked(matrix: SparseRows, moves: SparseRows, budget: Budget) -> SparseRows:
    if not in_kernel(matrix, moves, budget.check).all():
        raise Unsupported("the backend gave a wrong answer: a move is not in the matrix's kernel")
    return moves


def canonical_basis(matrix: SparseRows, generators: Generators, budget: Budget) -> Generators:
    """Check the moves exactly, and replace them by the canonical minimal basis of the ideal that they generate.

    Moves too large for the native kernels are only checked and sorted, and are minimal if the backend's were.
    """
    moves, minimal = _checked(matrix, generators.moves, budget), generators.minimal
    if generators.complete and not generators.canonical:
        try:
            moves, minimal = _minimal(matrix, moves, budget), True
        except Unsupported:
            return replace(generators, moves=tidy(moves, budget.check))
        _checked(matrix, moves, budget)
    return replace(generators, moves=tidy(moves, budget.check), minimal=minimal, canonical=minimal)
