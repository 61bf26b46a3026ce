"""Term orders as users name them."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from toricperm.algebra.bases.arguments import weight_rows
from toricperm.algebra.bases.lattice import columns_of, lattice_of
from toricperm.algebra.design import MatrixOrModel
from toricperm.data.matrices import integer_array
from toricperm.errors import InputError
from toricperm_backends.budget import Budget
from toricperm_backends.linalg import term_orders
from toricperm_backends.sparse_rows import Array, SparseRows

Ties = Literal["grevlex", "4ti2"]
_NAMES = ("grevlex", "grlex", "lex", "4ti2")


class UnboundedCost(InputError):
    """A cost falls without end along some move, so that it orders no fibre."""

    def __init__(self) -> None:
        super().__init__("the cost is unbounded below on the fibres, so it gives no term order")


def _listed(variables: Sequence[int] | None, width: int, signed: Array) -> Array:
    """Return the positions in `signed` of the variables, from the largest."""
    if variables is None:
        return np.arange(len(signed))
    listed = integer_array(variables, "variables")
    if listed.shape != (width,) or not np.array_equal(np.sort(listed), np.arange(width)):
        raise InputError(f"variables must list each column from 0 to {width - 1} once, the largest first")
    return np.searchsorted(signed, listed[np.isin(listed, signed)])


def order_rows(
    order: Any, variables: Sequence[int] | None, ties: str, matrix: MatrixOrModel, budget: Budget
) -> tuple[str, SparseRows, Array]:
    """Return the name of an order, its rows, and its variables from the largest, all without the free variables.

    The columns of the rows are arranged as the variables are listed.
    """
    projection, name = lattice_of(matrix)._projection, order.lower() if isinstance(order, str) else "weighted"
    if isinstance(order, str) and name not in _NAMES:
        raise InputError(f"there is no term order {order!r}; use {', '.join(_NAMES)} or integer weights")
    if ties not in ("grevlex", "4ti2") or (ties == "4ti2" and name not in ("weighted", "4ti2")):
        raise InputError(f"ties must be grevlex, or for an order by weights 4ti2, not {ties!r}")
    listed = _listed(variables, projection.whole.width, projection.signed)
    columns, ones = np.arange(width := len(listed)), np.ones(len(listed), np.int64)
    total, each = SparseRows.from_dense(ones[None]), SparseRows.from_entries(columns, columns, ones, (width, width))
    if named := {"grevlex": [total], "grlex": [total, each], "lex": [each]}.get(name):
        return name, SparseRows.stack(named), listed
    costs = SparseRows.empty(width) if name == "4ti2" else projection.forms(weight_rows(order, columns_of(matrix)))
    if costs is None:
        raise UnboundedCost
    equations = projection.image.equations
    if "4ti2" in (name, ties):
        if (found := term_orders.without_degree(equations, costs, budget)) is None:
            raise UnboundedCost
        listed = found[1] if variables is None else listed
        return "4ti2", found[0].renumbered(np.argsort(listed)), listed
    if (costs.values < 0).any():
        costs = term_orders.non_negative_rows(equations, costs, term_orders.widest_grading(equations, budget), budget)
        if costs is None:
            raise UnboundedCost
    return name, SparseRows.stack([costs.renumbered(np.argsort(listed)), total]), listed
