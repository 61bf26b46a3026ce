"""The Hilbert basis of the non-negative vectors of a lattice."""

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.linalg.lattice import hermite_form
from toricperm_backends.sparse_rows import Array, exact_array

# Keeps the temporary arrays to some tens of megabytes, and the budget checked often.
_CELLS_A_BLOCK = 2**22


def hilbert_basis(generators: Array, budget: Budget) -> Array:
    """Return the non-negative vectors, in the lattice of these rows, that are no sum of two others.

    This is Pottier's completion, one coordinate at a time. At a pivot of the Hermite form, the pivot's row
    and its negative join the basis so far.
    """
    form = hermite_form(generators)
    pivots = dict(zip((form != 0).argmax(axis=1).tolist(), form, strict=True))
    basis = form[:0]
    for column in range(form.shape[1]):
        if (row := pivots.get(column)) is not None:
            basis = basis.astype(object)
            basis = exact_array(np.vstack([basis - basis[:, [column]] // row[column] * row, row, -row]))
        basis = _completed(basis, column, budget)
        basis = basis[basis[:, column] >= 0]
    return basis


def _completed(basis: Array, column: int, budget: Budget) -> Array:
    """Add sums of vectors on opposite sides of a coordinate, until every such sum is reducible."""
    fresh = np.ones(len(basis), bool)
    while fresh.any():
        status, known = f"coordinate {column + 1:,}, {len(basis):,} vectors", len(basis)
        below = basis[:, column] < 0
        partners = basis[below], basis[below & fresh]
        for index in np.flatnonzero(basis[:, column] > 0):
            budget.check(status)
            sums = exact_array(basis[index] + partners[0 if fresh[index] else 1])
            sums = sums[sums[:, : column + 1].any(axis=1)]
            if len(sums := sums[_reducers(basis, sums, column, budget) == 0]):
                basis = np.vstack([basis, sums])
        if len(basis) == known:
            break
        kept = _reducers(basis, basis, column, budget) == 1
        basis, fresh = basis[kept], (np.arange(len(basis)) >= known)[kept]
    return basis


def _reducers(basis: Array, vectors: Array, column: int, budget: Budget) -> Array:
    """Count, for each vector, those of `basis` between it and 0 on the coordinates up to `column`."""

    def sizes(rows: Array) -> Array:
        return np.maximum(np.column_stack([rows[:, : column + 1], -rows[:, column]]), 0)

    small, large, counts = sizes(basis), sizes(vectors), np.zeros(len(vectors), np.int64)
    supports, step = (small > 0).astype(np.float32), max(1, _CELLS_A_BLOCK // max(small.size, 1))
    for start in range(0, len(large), step):
        budget.check()
        block = large[start : start + step]
        vector, reducer = np.nonzero((block == 0).astype(np.float32) @ supports.T == 0)
        fits = (small[reducer] <= block[vector]).all(axis=1)
        counts[start : start + step] = np.bincount(vector[fits], minlength=len(block))
    return counts
