"""Which move of a known Markov basis, if any, has two sides that other moves fail to join."""

import numpy as np

from toricperm.algebra.arguments import columns_at
from toricperm.algebra.bases.congruence import first_unjoined
from toricperm.algebra.bases.minimal_bases import BettiComponents
from toricperm.errors import TooLarge, Unsupported
from toricperm_backends.budget import Budget
from toricperm_backends.linalg.lattice import hermite_form, positive_grading
from toricperm_backends.linalg.row_space import RowSpace
from toricperm_backends.linalg.unbounded import units_from
from toricperm_backends.sparse_rows import Array, SparseRows


def _sides(moves: SparseRows) -> tuple[SparseRows, SparseRows]:
    return moves.positive_part(), (-moves).positive_part()


def _within(rows: SparseRows, variables: Array) -> Array:
    return rows.where(~variables[rows.columns]).lengths == 0


def _graded(matrix: SparseRows, basis: SparseRows, moves: SparseRows, asked: Array, budget: Budget) -> int | None:
    if not len(asked):
        return None
    targets = basis.take(asked)
    basis, moves = basis.without_zero_rows(), moves.without_zero_rows()
    try:
        failed = BettiComponents.of(matrix, basis, budget).first_unjoined(moves, targets)
    except (TooLarge, Unsupported):
        failed = first_unjoined(moves, *_sides(targets), budget)
    return None if failed is None else int(asked[failed])


def _outside_lattice(generators: SparseRows, basis: SparseRows, asked: Array) -> int | None:
    spanned = hermite_form(generators.to_dense())

    def holds(rows: Array) -> bool:
        return np.array_equal(hermite_form(np.vstack([spanned, basis.take(rows).to_dense()])), spanned)

    return None if holds(asked) else next(int(row) for row in asked if not holds(np.array([row])))


def unjoined_move(matrix: SparseRows, basis: SparseRows, moves: SparseRows, asked: Array, budget: Budget) -> int | None:
    """Return a row of `basis` whose sides `moves` do not join, or None. Only rows in `asked` are in doubt.

    Without a positive grading some variables are unbounded. The moves must reach all of them from zero, and
    can then raise them at will. What is left is to span the lattice among them, and to connect the finite
    fibres of the rest.
    """
    if positive_grading(matrix) is not None:
        return _graded(matrix, basis, moves, asked, budget)
    units = units_from(moves, np.zeros(moves.width, bool))
    plus, minus = (_within(side, units) for side in _sides(basis))
    if (plus != minus).any():
        return int((plus != minus).argmax())
    inner = moves.take(np.flatnonzero(_within(moves, units)))
    if (failed := _outside_lattice(inner, basis, asked[plus[asked]])) is not None:
        return failed
    bounded = np.flatnonzero(~units)
    quotient = SparseRows.from_dense(RowSpace.of(matrix).vanishing_on(np.flatnonzero(units)).basis[:, bounded])
    return _graded(quotient, columns_at(basis, bounded), columns_at(moves, bounded), asked[~plus[asked]], budget)
