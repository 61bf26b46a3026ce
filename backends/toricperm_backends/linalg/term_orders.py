"""From costs of any sign to the non-negative rows of a term order."""

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.linalg.flag import find_flag
from toricperm_backends.linalg.lattice import positive_grading
from toricperm_backends.sparse_rows import Array, SparseRows


def widest_grading(matrix: SparseRows, budget: Budget) -> Array:
    """Return a non-negative vector of the row space that is zero only on the unbounded variables."""
    if (grading := positive_grading(matrix, budget)) is not None:
        return grading
    flag = find_flag(matrix, budget)
    return flag.grading()[np.argsort(flag.columns)]


def non_negative_rows(matrix: SparseRows, costs: SparseRows, grading: Array, budget: Budget) -> SparseRows | None:
    """Return non-negative rows that compare the points of each fibre as the rows of `costs` do, one after the other.

    Return None if there are none, as the costs fall without end along some ray. `grading` is the `widest_grading`.
    """
    rows = []
    for index, cost in enumerate(costs.to_dense().astype(object)):
        if (cost[grading == 0] < 0).any():
            # With the slack s = -cost, a grading that is positive on s is a positive multiple of the cost on each
            # fibre.
            known = SparseRows.stack([matrix, costs.take(np.arange(index))])
            with_slack = SparseRows.stack(
                [known.renumbered(np.arange(known.width), known.width + 1), SparseRows.from_dense([[*cost, 1]])]
            )
            *weights, slack = widest_grading(with_slack, budget)
            if not slack:
                return None
            cost = np.array(weights, object)
        rows.append(cost - (cost[grading > 0] // grading[grading > 0]).min(initial=0) * grading.astype(object))
    return SparseRows.from_dense(rows, matrix.width)


def without_degree(matrix: SparseRows, costs: SparseRows, budget: Budget) -> tuple[SparseRows, Array] | None:
    """Return 4ti2's term order for some costs: its rows, and its variables from the largest. None if there is none.

    Ties go to the point with more of the first variable, then of the second, and so on. That alone would never end
    where variables can grow at no cost, so their sum is compared first. And unbounded variables come after all the
    others.
    """
    grading = widest_grading(matrix, budget)
    if (rows := non_negative_rows(matrix, costs, grading, budget)) is None:
        return None
    variables = np.argsort(grading == 0, kind="stable")[::-1]
    if not grading.all():
        grading = widest_grading(SparseRows.stack([matrix, rows]), budget)
    # The grading decides nothing, and only leaves no column without a weight.
    return SparseRows.stack([rows, SparseRows.from_dense((grading + (grading == 0))[None])]), variables
