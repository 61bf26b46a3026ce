"""A lattice seen on a growing set of columns."""

from math import gcd

import numpy as np

from toricperm_backends.linalg.row_space import exact_product
from toricperm_backends.linalg.tableau import orthonormal_frame
from toricperm_backends.sparse_rows import SAFE_INTEGER, Array, exact_array, largest_entry


def _widened(rows: Array) -> Array:
    """Return the rows in a type that holds a sum of two products of their entries."""
    return rows.astype(object) if 2 * largest_entry(rows) ** 2 >= SAFE_INTEGER else rows


class Projection:
    """The lattice on `columns`. The rows of `hidden` are a basis of its vectors that vanish there.

    A vector x of the projection comes from the lattice vector x[pivots] @ lifts / denominator.
    """

    def __init__(self, basis: Array) -> None:
        self.columns: list[int] = []
        self.pivots: list[int] = []
        self.hidden, self.lifts, self.denominator = basis, basis[:0], 1
        self._frame = orthonormal_frame(basis)

    def periods(self) -> Array:
        """Return for each column the modulus up to which the projection determines it, or 0 if it does so exactly."""
        return abs(np.gcd.reduce(self.hidden, axis=0, initial=0))

    def leverages(self) -> Array:
        """Say, in floating point, how far each column is from being determined."""
        return (self._frame * self._frame).sum(axis=1)

    def values(self, vectors: Array, columns: Array) -> Array:
        """Return the entries in these columns of the lattice vectors that some projected ones come from."""
        scaled = exact_product(vectors[:, self.pivots], self.lifts[:, columns])
        if self.denominator == 1:
            return scaled
        return exact_array((scaled if self.denominator < SAFE_INTEGER else scaled.astype(object)) // self.denominator)

    def add(self, column: int) -> None:
        if self.hidden[:, column].any():
            self._lift_with(self._split_off(column), column)
            self.pivots.append(len(self.columns))
            if size := np.linalg.norm(self._frame[column]):
                direction = self._frame[column] / size
                self._frame -= np.outer(self._frame @ direction, direction)
        self.columns.append(column)

    def _split_off(self, column: int) -> Array:
        """Take from `hidden` a vector that is positive in this column, and leave a basis of those that are 0 there."""
        hidden = self.hidden.copy()
        while len(rows := hidden[:, column].nonzero()[0]) > 1:
            least = rows[abs(hidden[rows, column]).argmin()]
            hidden, rows = _widened(hidden), rows[rows != least]
            hidden[rows] -= (hidden[rows, column] // hidden[least, column])[:, None] * hidden[least]
        self.hidden = exact_array(np.delete(hidden, rows[0], axis=0))
        return hidden[rows[0]] if hidden[rows[0], column] > 0 else -hidden[rows[0]]

    def _lift_with(self, vector: Array, column: int) -> None:
        period = int(vector[column])
        both = _widened(np.vstack([self.lifts, vector, exact_array([self.denominator] * len(vector))]))
        lifts, vector, scale = both[:-2], both[-2], both[-1]
        lifts = np.vstack([lifts * period - lifts[:, column, None] * vector, scale * vector])
        self.denominator *= period
        common = gcd(self.denominator, int(np.gcd.reduce(lifts, axis=None))) if self.denominator > 1 else 1
        self.lifts, self.denominator = exact_array(lifts // common), self.denominator // common
