"""Subspaces of rational vectors, in exact arithmetic."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import SAFE_INTEGER, Array, SparseRows, exact_array, largest_entry

_BYTES_AN_ENTRY = 100
_EXACT_IN_FLOATS = 2**53


def to_flint(array: Array) -> Any:
    import flint

    return flint.fmpz_mat(*array.shape, array.ravel().tolist())


def from_flint(matrix: Any, rows: int | None = None) -> Array:
    """Return a FLINT matrix, or its first `rows` rows, as an array."""
    shape = matrix.nrows() if rows is None else rows, matrix.ncols()
    return exact_array(list(map(int, matrix.entries()[: shape[0] * shape[1]]))).reshape(shape)


def exact_product(left: Array, right: Array) -> Array:
    """Multiply two integer matrices, in floats where these cannot round."""
    if (largest_entry(left) + 1) * (largest_entry(right) + 1) * len(right) < _EXACT_IN_FLOATS:
        return (left.astype(float) @ right.astype(float)).astype(np.int64)
    return from_flint(to_flint(left) * to_flint(right))


def primitive(rows: Array) -> Array:
    """Divide each row by the greatest common divisor of its entries."""
    return exact_array(rows // np.maximum(np.abs(np.gcd.reduce(rows, axis=-1, keepdims=True)), 1))


def wrapped(values: Array) -> Array:
    """Return integers modulo 2^64."""
    return (values.astype(object) % 2**64).astype(np.uint64)


@dataclass(frozen=True, eq=False, repr=False)
class RowSpace:
    """A space of vectors, held as its reduced echelon form: the rows of `basis`, divided by `scale`."""

    basis: Array
    scale: int
    pivots: Array

    @classmethod
    def of(cls, rows: SparseRows | Array) -> RowSpace:
        height, width = rows.shape
        require_memory(height * width * _BYTES_AN_ENTRY, f"linear algebra on a {height:,} x {width:,} matrix")
        dense = rows.to_dense() if isinstance(rows, SparseRows) else rows
        if not dense.any():
            return cls(np.zeros((0, width), np.int64), 1, np.zeros(0, np.int64))
        echelon, scale, rank = to_flint(dense[dense.any(axis=1)]).rref()
        basis = primitive(from_flint(echelon, rank).ravel()).reshape(rank, width) * (1 if scale > 0 else -1)
        pivots = (basis != 0).argmax(axis=1)
        return cls(basis, int(basis[0, pivots[0]]), pivots)

    @property
    def dimension(self) -> int:
        return len(self.basis)

    @property
    def width(self) -> int:
        return int(self.basis.shape[1])

    def __repr__(self) -> str:
        return f"RowSpace(dimension {self.dimension:,} in {self.width:,})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RowSpace) and np.array_equal(self.basis, other.basis)

    def __hash__(self) -> int:
        return hash(self.pivots.tobytes())

    def remainders(self, rows: Array) -> Array:
        """Return `scale` times what is left of each row after reduction by the basis."""
        if (largest_entry(rows) + 1) * self.scale >= SAFE_INTEGER:
            rows = rows.astype(object)
        return rows * self.scale - exact_product(rows[:, self.pivots], self.basis)

    def contains(self, rows: Array) -> bool:
        return not self.remainders(rows).any()

    def kernel(self) -> SparseRows:
        """Return a rational basis of the orthogonal complement: a primitive circuit for each free column."""
        free = np.setdiff1d(np.arange(self.width), self.pivots)
        own = np.full((len(free), 1), self.scale, self.basis.dtype)
        circuits = primitive(np.hstack([-self.basis[:, free].T, own]))
        columns = np.column_stack([np.tile(self.pivots, (len(free), 1)), free])
        row, slot = np.nonzero(circuits)
        return SparseRows.from_entries(row, columns[row, slot], circuits[row, slot], (len(free), self.width))

    def fingerprint(self, rng: np.random.Generator) -> Array:
        """Return a random vector of the complement, modulo 2^64.

        A vector whose product with it is not zero is certainly outside the space.
        """
        normal = self.kernel().transposed().dot(rng.integers(1, 2**32, self.width - self.dimension))
        return wrapped(normal)

    def vanishing_on(self, columns: Array) -> RowSpace:
        """Return the subspace of the vectors that are zero on these columns."""
        return self._killed_by(self.basis[:, columns])

    def intersection(self, other: RowSpace) -> RowSpace:
        return self._killed_by(other.remainders(self.basis))

    def _killed_by(self, images: Array) -> RowSpace:
        """Return the kernel of the linear map that sends the rows of `basis` to those of `images`."""
        return RowSpace.of(exact_product(RowSpace.of(images.T).kernel().to_dense(), self.basis))

    def invariant_part(self, permutations: Sequence[Array]) -> RowSpace:
        """Return the largest subspace that the group generated by these permutations of the columns preserves."""
        part = self
        while moved := [p for p in permutations if not part.contains(part.basis[:, p])]:
            part = part.intersection(RowSpace.of(part.basis[:, moved[0]]))
        return part


def rational_solution(matrix: SparseRows, image: Array) -> list[Fraction] | None:
    """Return a solution of `matrix` x = `image`, or None if there is none."""
    system = RowSpace.of(np.column_stack([matrix.to_dense(), image]))
    if matrix.width in system.pivots:
        return None
    solution = [Fraction(0)] * matrix.width
    for pivot, value in zip(system.pivots, system.basis[:, -1].tolist(), strict=True):
        solution[pivot] = Fraction(value, system.scale)
    return solution
