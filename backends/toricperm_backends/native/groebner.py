"""The reduced Gröbner basis of a toric ideal whose generators are known."""

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.interface import Ceiling
from toricperm_backends.linalg.lattice import column_sums, positive_grading
from toricperm_backends.native.buchberger.completion import Completion
from toricperm_backends.native.buchberger.reduction import normal_forms
from toricperm_backends.sparse_rows import SparseRows, exact_array

# Degrees are compared in floating point. This is far more than their rounding.
_CEILING_MARGIN = 1.001


def reduced_groebner(
    matrix: SparseRows, generators: SparseRows, order: SparseRows, budget: Budget, ceiling: Ceiling | None = None
) -> SparseRows:
    width = matrix.width
    # The kernel's order is reverse lexicographic, so each row of weights becomes a further coordinate, negated,
    # and the first row the last coordinate.
    weighed = np.column_stack([-generators.dot(row) for row in order.to_dense()[::-1]])
    extra = SparseRows.from_dense(exact_array(weighed))
    extended = SparseRows.from_entries(
        np.concatenate([generators.entry_rows, extra.entry_rows]),
        np.concatenate([generators.columns, extra.columns + width]),
        np.concatenate([generators.values, extra.values]),
        (len(generators), width + len(order)),
    )
    grading = positive_grading(matrix, budget)
    weights = column_sums(order) if grading is None else grading
    weights, highest = ceiling or (weights, np.inf)
    completion = Completion(
        extended,
        weights / weights.min(),
        budget,
        trusted=0 if grading is None else width,
        order_rows=len(order),
        ceiling=_CEILING_MARGIN * highest / weights.min(),
    )
    completion.run("Gröbner basis")
    basis = completion.groebner()
    basis = basis.where(basis.columns < width).renumbered(np.arange(width), width)
    return basis.positive_part() - normal_forms(basis, (-basis).positive_part(), budget)
