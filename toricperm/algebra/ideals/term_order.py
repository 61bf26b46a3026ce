"""Term orders as users name them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from toricperm.data.matrices import as_rows, integer_array
from toricperm.errors import InputError
from toricperm_backends.sparse_rows import SparseRows


@dataclass(frozen=True)
class TermOrder:
    """With the columns arranged as `variables`: each row of `weights`, then reverse lexicographic."""

    name: str
    weights: SparseRows
    variables: tuple[int, ...]


def term_order(order: Any, variables: Sequence[int] | None, width: int) -> TermOrder:
    """Take grevlex, grlex, lex, or weights by column, whose ties grevlex breaks.

    `variables` lists the columns, counted from 0, from the largest variable to the smallest.
    """
    columns = np.arange(width)
    listed = columns if variables is None else integer_array(variables, "variables")
    if listed.shape != (width,) or not np.array_equal(np.sort(listed), columns):
        raise InputError(f"variables must list each column from 0 to {width - 1} once, the largest first")
    ones = np.ones(width, np.int64)
    total, each = (SparseRows.from_dense(ones[None]), SparseRows.from_entries(columns, columns, ones, (width, width)))
    if isinstance(order, str):
        named = {"grevlex": [total], "grlex": [total, each], "lex": [each]}
        if (name := order.lower()) not in named:
            raise InputError(f"there is no term order {order!r}; use {', '.join(named)} or integer weights")
        rows = named[name]
    else:
        weights = as_rows(np.atleast_2d(integer_array(order, "the weights")), "the weights", width)
        if (weights.values < 0).any():
            raise InputError("the weights of a term order must not be negative")
        name, rows = "weighted", [weights.renumbered(np.argsort(listed)), total]
    return TermOrder(name, SparseRows.stack(rows), tuple(listed.tolist()))
