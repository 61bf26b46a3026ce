"""A chain of faces of the cone that a matrix's columns span."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from toricperm_backends.budget import UNLIMITED, Budget
from toricperm_backends.linalg.central_rays import pivot_on_central_rays
from toricperm_backends.linalg.row_order import ranked_rows
from toricperm_backends.linalg.tableau import Tableau, orthonormal_frame
from toricperm_backends.sparse_rows import Array, SparseRows, exact_array


@dataclass(frozen=True)
class Flag:
    """A chain of faces, each a facet of the one before, from the whole cone down to its largest linear space.

    Columns are renumbered so that each face is a final segment: position p holds the matrix's column
    `columns[p]`. Layer k, the positions from `ends[k - 1]` to `ends[k]`, is what the k-th step drops; `rows[k]`
    is positive there and zero after it. The positions after the last layer are the unbounded variables, which
    have a positive relation. `rows` is a tableau with the basic positions `basis`, one last in each layer.
    """

    columns: Array
    ends: Array
    rows: Array
    basis: Array

    @property
    def bounded(self) -> int:
        return int(self.ends[-1]) if len(self.ends) else 0

    @cached_property
    def frame(self) -> Array:
        """The `orthonormal_frame` of the rows, which costs as much as a small lift."""
        return orthonormal_frame(self.rows)

    def layer(self, k: int) -> tuple[int, int]:
        return int(self.ends[k - 1]) if k else 0, int(self.ends[k])

    def grading(self) -> Array:
        """Return a vector of the row space, by position, that is positive on all bounded variables."""
        weights = np.zeros(len(self.columns), object)
        for k in range(len(self.ends)):
            start, row = self.layer(k)[0], self.rows[k].astype(object)
            weights = row + weights * (1 + (-row[:start] // weights[:start]).max(initial=0))
        return weights // max(abs(np.gcd.reduce(weights)), 1)


def find_flag(matrix: SparseRows, budget: Budget = UNLIMITED) -> Flag:
    return _flag_holding(Tableau(matrix, budget), [])


def lifting_flag(matrix: SparseRows, budget: Budget = UNLIMITED, chain: int = 0) -> Flag:
    """Return a flag that is steered towards small Gröbner bases. Each number of a `chain` steers it differently.

    The columns are sorted first, so that their order does not matter, and like ones stand together.
    """
    direction = 1 if chain % 2 else -1
    matrix = matrix.take(np.arange(len(matrix))[::-direction])
    given = ranked_rows(matrix.transposed())[1].argsort(kind="stable")[::direction]
    ordered = matrix.renumbered(given.argsort())
    tableau = Tableau(ordered, budget)
    held = pivot_on_central_rays(tableau, lambda: some_positive_grading(ordered, budget), chain)
    # A long column is often a sum of short ones. If it comes early in its layer, it is a lead and in no other binomial.
    # One row has a single chain of faces, so there the order is what sets another chain apart.
    flag = _flag_holding(tableau, held, direction if len(tableau.rows) == 1 else -1)
    return replace(flag, columns=given[flag.columns])


def some_positive_grading(matrix: SparseRows, budget: Budget) -> Array | None:
    """Return the column sums if they are positive, or else another positive vector of the row space, or None."""
    if ((sums := matrix.column_sums()) > 0).all():
        return exact_array(sums // np.gcd.reduce(sums))
    flag = find_flag(matrix, budget)
    return exact_array(flag.grading()[np.argsort(flag.columns)]) if flag.bounded == matrix.width else None


def _flag_holding(tableau: Tableau, held: list[int], direction: int = 0) -> Flag:
    """A row that is `held` back cannot cut off a facet, so its basic column stays in the face.

    Each layer is sorted by `direction` times its grading.
    """
    face, rows = np.arange(tableau.rows.shape[1]), np.delete(np.arange(len(tableau.rows)), held)
    layers, used = [], []
    while (r := tableau.facet(rows, face)) is not None or held:
        if r is None:
            rows = np.append(rows, held.pop())
            continue
        dropped = tableau.rows[r, face] > 0
        layer, face, rows = face[dropped], face[~dropped], rows[rows != r]
        if (last := tableau.smallest_entry(r, layer)) != tableau.basis[r]:
            tableau.pivot(r, last)
        layer = layer[(direction * tableau.rows[r, layer]).argsort(kind="stable")]
        layers.append(np.append(layer[layer != last], last))
        used.append(r)
    columns = np.concatenate([*layers, face])
    order = np.array([*used, *rows], np.int64)
    ends = np.cumsum([len(layer) for layer in layers], dtype=np.int64)
    return Flag(columns, ends, tableau.rows[order][:, columns], np.argsort(columns)[tableau.basis[order]])
