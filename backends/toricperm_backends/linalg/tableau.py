"""Exact row reduction."""

from math import lcm

import numpy as np

from toricperm_backends.budget import UNLIMITED, Budget, require_memory
from toricperm_backends.sparse_rows import Array, SparseRows, exact_array, largest_entry

# The difference of two products of smaller entries fits in 64 bits.
_SAFE_FACTOR = 2**30


class Tableau:
    """Integer rows that span a matrix's row space. Row r alone is non-zero, and positive, in column `basis[r]`."""

    def __init__(self, matrix: SparseRows, budget: Budget = UNLIMITED) -> None:
        require_memory(32 * len(matrix) * matrix.width, f"Reducing a {len(matrix):,} x {matrix.width:,} matrix")
        self.rows = matrix.to_dense()
        self.basis = np.full(len(matrix), -1)
        self._budget = budget
        self._widen_for(self.rows)
        for r in range(len(matrix)):
            if self.rows[r].any():
                self.pivot(r, self.smallest_entry(r, self.rows[r].nonzero()[0]))
        self.rows, self.basis = self.rows[self.basis >= 0], self.basis[self.basis >= 0]

    def smallest_entry(self, r: int, columns: Array) -> int:
        """Return the last of the columns in which row r is smallest. Pivots of 1 keep the entries small."""
        backwards = columns[::-1]
        return int(backwards[abs(self.rows[r, backwards]).argmin()])

    def pivot(self, r: int, column: int) -> None:
        self._budget.check()
        row = self.rows[r]
        if row[column] < 0:
            row *= -1
        if row[column] != 1:
            row //= abs(np.gcd.reduce(row))
        self.basis[r] = column
        factors = self.rows[:, column].copy()
        factors[r] = 0
        others = factors.nonzero()[0]
        if len(others):
            block = self.rows[others] * row[column] - factors[others, None] * row
            if row[column] != 1:
                block //= np.maximum(abs(np.gcd.reduce(block, axis=1)), 1)[:, None]
            self.rows[others] = block
            self._widen_for(block)

    def _widen_for(self, block: Array) -> None:
        if self.rows.dtype != object and largest_entry(block) >= _SAFE_FACTOR:
            self.rows = self.rows.astype(object)

    def facet(self, rows: Array, face: Array) -> int | None:
        """Pivot until one of `rows` is non-negative on the columns `face`, and return it.

        Return None if instead those columns have a positive relation. By Stiemke's lemma one of the two holds;
        this is the dual simplex method on "relation >= 1", which Bland's rule keeps from cycling.
        """
        while len(rows):
            block = self.rows[rows[:, None], face]
            negative = block < 0
            supporting = np.flatnonzero(~negative.any(axis=1))
            if len(supporting):
                return int(rows[supporting[(block[supporting] > 0).sum(axis=1).argmin()]])
            infeasible = (block.sum(axis=1) > 0).nonzero()[0]
            if not len(infeasible):
                break
            worst = infeasible[self.basis[rows[infeasible]].argmin()]
            self.pivot(rows[worst], face[negative[worst].argmax()])
        return None


def circuits(rows: Array, basis: Array) -> SparseRows:
    """Return for each non-basic column of a tableau the primitive kernel vector on it and the basic columns."""
    free = np.delete(np.arange(rows.shape[1]), basis)
    pivots = rows[np.arange(len(basis)), basis].tolist()
    scale = lcm(*pivots)
    row, column = rows[:, free].nonzero()
    values = -rows[row, free[column]]
    if scale > min(pivots, default=1):
        values = values.astype(object) * np.array([scale // pivot for pivot in pivots], object)[row]
    vectors = SparseRows.from_entries(
        np.append(column, np.arange(len(free))),
        np.append(basis[row], free),
        np.append(values, np.full(len(free), scale, values.dtype)),
        (len(free), rows.shape[1]),
    )
    divisors = abs(np.gcd.reduceat(vectors.values, vectors.starts[:-1]))
    return vectors.with_values(exact_array(vectors.values // np.repeat(divisors, vectors.lengths)))


def scaled_rows(rows: Array) -> Array:
    """Return the rows in floating point, each divided by its largest entry."""
    return (rows / abs(rows).max(axis=1, initial=1)[:, None]).astype(float, copy=False)


def orthonormal_frame(rows: Array) -> Array:
    """Return F such that F @ F.T projects onto the span of these independent rows."""
    return np.linalg.qr(scaled_rows(rows).T)[0]


def distinct_leverages(frame: Array) -> int:
    """Count the distinct diagonal entries of the projector. Columns in one orbit of symmetries share theirs."""
    return 1 + int((np.diff(np.sort((frame * frame).sum(axis=1))) > 1e-9).sum())
