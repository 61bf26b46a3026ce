"""Which move of a known Markov basis, if any, has two sides that other moves fail to join."""

import numpy as np

from toricperm.algebra.bases.congruence import first_unjoined
from toricperm.algebra.design import columns_at
from toricperm.errors import Unsupported
from toricperm_backends.budget import Budget
from toricperm_backends.linalg.connectivity import linked_classes
from toricperm_backends.linalg.lattice import hermite_form, positive_grading
from toricperm_backends.linalg.projection import Projection
from toricperm_backends.linalg.row_space import RowSpace
from toricperm_backends.linalg.unbounded import units_from
from toricperm_backends.sparse_rows import Array, SparseRows


def _sides(moves: SparseRows) -> tuple[SparseRows, SparseRows]:
    return moves.positive_part(), (-moves).positive_part()


def _within(rows: SparseRows, variables: Array) -> Array:
    return rows.where(~variables[rows.columns]).lengths == 0


def _by_components(
    matrix: SparseRows, grading: Array, basis: SparseRows, moves: SparseRows, targets: SparseRows, budget: Budget
) -> int | None:
    """Return the first target whose sides lie in components of their fibre that no chain of the moves joins.

    A step that leaves some counts in place stays in its component, so only moves of this very fibre can help.
    The basis tells the components apart, by normal forms where a fibre is too large to list.
    """
    from toricperm_backends.native.fibres.minimal import joined_components
    from toricperm_backends.native.hashing import row_space_hash

    degrees = targets.positive_part().dot(grading)
    lower = basis.take(np.flatnonzero(basis.positive_part().dot(grading) < degrees.max()))
    moves = moves.take(np.flatnonzero(np.isin(moves.positive_part().dot(grading), degrees)))
    together = SparseRows.stack([targets, moves, lower])
    asked = np.arange(len(together)) < len(targets)
    points, ends = joined_components(together, grading, row_space_hash(matrix), budget, asked)
    links = ends[:, len(targets) : len(targets) + len(moves)]
    plus, minus = linked_classes(len(points), *links[:, links[0] >= 0])[ends[:, asked]]
    return int((plus != minus).argmax()) if (plus != minus).any() else None


def _graded(
    matrix: SparseRows, grading: Array, basis: SparseRows, moves: SparseRows, asked: Array, budget: Budget
) -> int | None:
    asked = asked[np.argsort(basis.take(asked).positive_part().dot(grading), kind="stable")]
    targets, basis, moves = basis.take(asked), basis.without_zero_rows(), moves.without_zero_rows()
    # A missing move is most often the lowest in doubt, and the fibres of the highest may be far larger.
    for first, end in (0, 1), (1, len(asked)):
        if not len(rows := np.arange(first, min(end, len(asked)))):
            break
        try:
            failed = _by_components(matrix, grading, basis, moves, targets.take(rows), budget)
        except Unsupported:
            failed = first_unjoined(moves, *_sides(targets.take(rows)), budget, grading)
        if failed is not None:
            return int(asked[first + failed])
    return None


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
    if (grading := positive_grading(matrix, budget)) is not None:
        return _graded(matrix, grading, basis, moves, asked, budget)
    units = units_from(moves, np.zeros(moves.width, bool))
    plus, minus = (_within(side, units) for side in _sides(basis))
    if (plus != minus).any():
        return int((plus != minus).argmax())
    inner = moves.take(np.flatnonzero(_within(moves, units)))
    if (failed := _outside_lattice(inner, basis, asked[plus[asked]])) is not None:
        return failed
    bounded, asked = np.flatnonzero(~units), asked[~plus[asked]]
    if not len(asked):
        return None
    space = RowSpace.of(matrix, budget).vanishing_on(np.flatnonzero(units))
    quotient = SparseRows.from_dense(space.basis[:, bounded])
    return unjoined_move(quotient, columns_at(basis, bounded), columns_at(moves, bounded), asked, budget)


def unreached_vector(projection: Projection, moves: SparseRows) -> SparseRows | None:
    """Take moves that connect the fibres but for their free variables. Return a vector on those that no walk makes.

    A walk that can start in every fibre starts from zero, and so takes only the moves among the unbounded variables.
    """
    if not len(unseen := projection.unseen):
        return None
    projected = projection.project(moves)
    inner = moves.take(np.flatnonzero(_within(projected, units_from(projected, np.zeros(projected.width, bool)))))
    failed = _outside_lattice(inner, unseen, np.arange(len(unseen)))
    return None if failed is None else unseen.take(np.array([failed]))
