"""A chain of faces of the cone that a matrix's columns span."""

from dataclasses import dataclass

import numpy as np

from toricperm_backends.budget import UNLIMITED, Budget
from toricperm_backends.linalg.row_order import ranked_rows
from toricperm_backends.linalg.tableau import Tableau, distinct_leverages, orthonormal_frame
from toricperm_backends.sparse_rows import Array, SparseRows

# With no more distinct leverages than this, the columns look alike, and their own order is the better guide.
_FEW_LEVERAGES = 5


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

    def layer(self, k: int) -> tuple[int, int]:
        return int(self.ends[k - 1]) if k else 0, int(self.ends[k])

    def grading(self) -> Array:
        """Return a vector of the row space, by position, that is positive on all bounded variables."""
        weights = np.zeros(len(self.columns), object)
        for k in range(len(self.ends)):
            start, row = self.layer(k)[0], self.rows[k].astype(object)
            weights = row + weights * (1 + (-row[:start] // weights[:start]).max(initial=0))
        return weights // max(abs(np.gcd.reduce(weights)), 1)


def _pivot_on_central_columns(tableau: Tableau) -> list[int]:
    """Make basic the column of least leverage, then the least modulo that, and so on; return their rows in order.

    Such a column takes part in many moves, so a face that holds it has a simple quotient.
    """
    if len(tableau.rows) < 2:
        return []
    frame = orthonormal_frame(tableau.rows)
    leverage, chosen = (frame * frame).sum(axis=1), []
    is_free = np.ones(len(tableau.rows), bool)
    if distinct_leverages(frame) <= _FEW_LEVERAGES:
        return []
    while is_free.any():
        column = int(np.where(leverage > 1e-9, leverage, 2).round(7).argmin())
        entries = abs(tableau.rows[:, column]) * is_free
        if not len(rows := entries.nonzero()[0]) or leverage[column] <= 1e-9:
            break
        chosen.append(int(rows[entries[rows].argmin()]))
        is_free[chosen[-1]] = False
        tableau.pivot(chosen[-1], column)
        direction = frame[column] / np.sqrt(leverage[column])
        frame -= np.outer(frame @ direction, direction)
        leverage = (frame * frame).sum(axis=1)
    return chosen


def find_flag(matrix: SparseRows, budget: Budget = UNLIMITED, *, for_lifting: bool = False) -> Flag:
    """Return a flag. One `for_lifting` is steered, in floating point, towards small Gröbner bases.

    It begins by sorting the columns, so that their order does not matter, and like ones stand together.
    """
    given = ranked_rows(matrix.transposed())[1].argsort(kind="stable")[::-1] if for_lifting else np.arange(matrix.width)
    tableau = Tableau(matrix.renumbered(given.argsort()) if for_lifting else matrix, budget)
    # A row that is held back cannot cut off a facet, so its basic column stays in the face.
    held = _pivot_on_central_columns(tableau) if for_lifting else []
    face, rows = np.arange(matrix.width), np.delete(np.arange(len(tableau.rows)), held)
    layers, used = [], []
    while (r := tableau.facet(rows, face)) is not None or held:
        if r is None:
            rows = np.append(rows, held.pop())
            continue
        dropped = tableau.rows[r, face] > 0
        layer, face, rows = face[dropped], face[~dropped], rows[rows != r]
        if (last := tableau.smallest_entry(r, layer)) != tableau.basis[r]:
            tableau.pivot(r, last)
        layers.append(np.append(layer[layer != last], last))
        used.append(r)
    columns = np.concatenate([*layers, face])
    order = np.array([*used, *rows], np.int64)
    ends = np.cumsum([len(layer) for layer in layers], dtype=np.int64)
    return Flag(given[columns], ends, tableau.rows[order][:, columns], np.argsort(columns)[tableau.basis[order]])
