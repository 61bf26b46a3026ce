"""The reduced Gröbner basis of a toric or lattice ideal whose generators are known."""

import numpy as np

from toricperm_backends import lattices
from toricperm_backends.budget import Budget
from toricperm_backends.interface import Ceiling
from toricperm_backends.linalg.lattice import positive_grading
from toricperm_backends.linalg.sublattice import Sublattice
from toricperm_backends.linalg.term_orders import widest_grading
from toricperm_backends.native.buchberger.completion import Completion
from toricperm_backends.native.buchberger.reduction import normal_forms
from toricperm_backends.sparse_rows import Array, SparseRows, exact_array

# Degrees are compared in floating point. This is far more than their rounding.
_CEILING_MARGIN = 1.001
# Without a grading, shorter generators are worth finding past so many binomials, and so many more for each generator.
_BINOMIALS_UNGRADED, _GROWTH_UNGRADED = 2000, 10


def _with_columns(moves: SparseRows, columns: list[Array]) -> SparseRows:
    extra = SparseRows.from_dense(exact_array(np.column_stack(columns)))
    return SparseRows.from_entries(
        np.concatenate([moves.entry_rows, extra.entry_rows]),
        np.concatenate([moves.columns, extra.columns + moves.width]),
        np.concatenate([moves.values, extra.values]),
        (len(moves), moves.width + len(columns)),
    )


def _first_columns(moves: SparseRows, width: int) -> SparseRows:
    return moves.where(moves.columns < width).renumbered(np.arange(width), width)


def _short_generators(matrix: SparseRows, generators: SparseRows, budget: Budget) -> SparseRows:
    """Return a Markov basis of an ungraded lattice that joins any two points without going above their degree.

    It is that of the graded lattice in which one more variable makes up the degree in the unbounded variables. From a
    minimal basis, Buchberger's algorithm would meet these moves only by way of far more of a higher degree.
    """
    basis = SparseRows.from_dense(Sublattice.generated_by(generators, budget).basis)
    graded = _with_columns(basis, [-basis.dot((widest_grading(matrix, budget) == 0).astype(np.int64))])
    found = lattices.generators(Sublattice.generated_by(graded, budget), budget, "native")[0]
    return _first_columns(found.moves, matrix.width)


def reduced_groebner(
    matrix: SparseRows, generators: SparseRows, order: SparseRows, budget: Budget, ceiling: Ceiling | None = None
) -> SparseRows:
    grading = positive_grading(matrix, budget)
    weights, highest = ceiling or (order.column_sums() if grading is None else grading, np.inf)

    def completed(moves: SparseRows, size_limit: float) -> SparseRows | None:
        # The kernel's order is reverse lexicographic, so each row of weights becomes a further coordinate, negated,
        # and the first row the last coordinate.
        completion = Completion(
            _with_columns(moves, [-moves.dot(row) for row in order.to_dense()[::-1]]),
            weights / weights.min(),
            budget,
            trusted=0 if grading is None else matrix.width,
            order_rows=len(order),
            ceiling=_CEILING_MARGIN * highest / float(weights.min()),
        )
        finished = completion.run("Gröbner basis", size_limit)
        return _first_columns(completion.groebner(), matrix.width) if finished else None

    size_limit = np.inf if grading is not None else len(generators) * _GROWTH_UNGRADED + _BINOMIALS_UNGRADED
    while (basis := completed(generators, size_limit)) is None:
        generators, size_limit = _short_generators(matrix, generators, budget), np.inf
    return basis.positive_part() - normal_forms(basis, (-basis).positive_part(), budget)
