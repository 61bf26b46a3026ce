"""Rows of weights, and the name of a fibre, as term orders, truncations and integer programs take them."""

from dataclasses import replace
from typing import Any

import numpy as np

from toricperm.algebra.bases.lattice import Lattice, columns_of
from toricperm.algebra.design import Design, MatrixOrModel, flat_values, integers_by_outcome, labelled_moves, matched
from toricperm.data.labels import in_outcome_order
from toricperm.data.matrices import integer_array
from toricperm.errors import InputError
from toricperm_backends.budget import Budget
from toricperm_backends.linalg.lattice import kernel_basis
from toricperm_backends.linalg.projection import along
from toricperm_backends.sparse_rows import Array, SparseRows, exact_array


def weight_rows(given: Any, source: Design, what: str = "weight") -> SparseRows:
    """Take rows of weights, or else one weight for each outcome."""
    width = source.design.width
    if np.shape(given if hasattr(given, "shape") else np.asarray(given, object))[1:] == (width,):
        return matched(labelled_moves(given, width, f"the {what}s"), source.outcomes, f"the {what}s").moves
    return SparseRows.from_dense(integers_by_outcome(source, given, f"a row of {what}s", f"a {what}")[None])


def _integer_solution(matrix: SparseRows, rhs: Array, budget: Budget) -> Array | None:
    homogeneous = replace(matrix, width=matrix.width + 1)
    last = SparseRows.from_dense(rhs[:, None]).renumbered(np.array([matrix.width]), homogeneous.width)
    kernel = kernel_basis(homogeneous - last, budget).to_dense()
    vector, multiple, _ = along(kernel, kernel[:, -1])
    return exact_array(vector[:-1]) if multiple == 1 else None


def fibre_point(matrix: MatrixOrModel, point: Any, rhs: Any, budget: Budget) -> Array | None:
    """Return an integer vector, of any signs, that names a fibre; or None if a right-hand side has none."""
    if (point is None) == (rhs is None):
        raise InputError("name a fibre by a point or by a right-hand side, and not by both")
    if point is not None:
        return integers_by_outcome(columns_of(matrix), point, "the point", "a count")
    source = matrix._matrix if isinstance(matrix, Lattice) else columns_of(matrix)
    if source is None:
        raise InputError("a lattice that is given by generators has no right-hand sides; name the fibre by a point")
    if hasattr(rhs, "keys"):
        rhs = in_outcome_order(rhs, source.statistics, "a value of the right-hand side")
    values = flat_values(rhs, len(source.design), "the right-hand side", "rows")
    return _integer_solution(source.design, integer_array(values, "the right-hand side"), budget)
