"""The least point of a fibre in a term order, and any point of it."""

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.linalg.projection import along
from toricperm_backends.linalg.row_space import exact_product
from toricperm_backends.native.programs.branching import cheapest
from toricperm_backends.native.programs.relaxation import Relaxation
from toricperm_backends.sparse_rows import Array, exact_array

# So many points of equal cost are listed, which costs less than a further search for the next row that breaks ties.
_TIES_LISTED = 16


def any_point(point: Array, basis: Array, budget: Budget) -> Array | None:
    """Return a non-negative point of the form `point + y @ basis`, or None if there is none."""
    if (point >= 0).all():
        return point
    found = cheapest(point.astype(object), basis, np.arange(len(point)), np.zeros(len(point), np.int64), budget)
    return exact_array(found.points[0]) if found.points else None


def _least_vertex(point: Array, basis: Array, order: Array, budget: Budget) -> Relaxation | None:
    relaxed = Relaxation(exact_array(point), basis, exact_product(order, basis.T), budget)
    if not relaxed.find_vertex():
        return None
    for row, sign in [(row, 1) for row in relaxed.costs] + [(row, -1) for row in relaxed.variables[::-1]]:
        if relaxed.is_point:
            break
        relaxed.minimise(row, sign)
        relaxed.keep_optimal(row)
    return relaxed


def least_point(point: Array, basis: Array, order: Array, budget: Budget) -> Array | None:
    """Return the least non-negative point of the form `point + y @ basis`, or None if there is none.

    `order` is a term order as `Backend.groebner` defines it. Each of its rows, and then each variable from the last, is
    optimised in turn, and the lattice shrinks to the vectors that keep its value.
    """
    point, columns = point.astype(object), np.arange(len(point))
    objectives = np.vstack([order, -np.eye(len(point), dtype=np.int64)[::-1]])
    while (relaxed := _least_vertex(point, basis, order, budget)) is not None:
        if not relaxed.undecided()[0]:
            return exact_array(point + relaxed.integer_coordinates() @ basis)
        values = exact_product(objectives, basis.T)
        first = int((values != 0).any(axis=1).argmax())
        found = cheapest(point, basis, columns, objectives[first], budget, _TIES_LISTED)
        if not found.points:
            break
        point = min(found.points, key=lambda each: (objectives[first:] @ each).tolist())
        if found.whole:
            return exact_array(point)
        basis = along(basis, values[first])[2]
    return None
