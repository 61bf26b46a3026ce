"""Subspaces of rational vectors, in exact arithmetic."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import lcm

import numpy as np

from toricperm_backends.budget import UNLIMITED, Budget
from toricperm_backends.linalg.tableau import Tableau, circuits
from toricperm_backends.sparse_rows import SAFE_INTEGER, Array, SparseRows, exact_array, largest_entry

_EXACT_IN_FLOATS = 2**53


def exact_product(left: Array, right: Array) -> Array:
    """Multiply two integer matrices, in floats where these cannot round."""
    if (largest_entry(left) + 1) * (largest_entry(right) + 1) * len(right) < _EXACT_IN_FLOATS:
        return (left.astype(float) @ right.astype(float)).astype(np.int64)
    from flint import fmpz_mat

    product = fmpz_mat(*left.shape, left.ravel().tolist()) * fmpz_mat(*right.shape, right.ravel().tolist())
    return exact_array(list(map(int, product.entries()))).reshape(len(left), right.shape[1])


def exact_solution(square: Array, right: Array) -> tuple[Array, int]:
    """Return the numerators and a denominator of X with X @ square = right."""
    from flint import fmpz_mat

    if 0 < len(right) < len(square):
        solution, denominator = fmpz_mat(square.T.tolist()).solve(fmpz_mat(right.T.tolist())).numer_denom()
        return exact_array(list(map(int, solution.entries()))).reshape(right.T.shape).T, int(denominator)
    inverse, denominator = fmpz_mat(square.tolist()).inv().numer_denom()
    return exact_product(right, exact_array(list(map(int, inverse.entries()))).reshape(square.shape)), int(denominator)


def primitive(rows: Array) -> Array:
    """Divide each row by the greatest common divisor of its entries."""
    return exact_array(rows // np.maximum(np.abs(np.gcd.reduce(rows, axis=-1, keepdims=True)), 1))


def wrapped(values: Array) -> Array:
    """Return integers modulo 2^64."""
    return (values % 2**64 if values.dtype == object else values).astype(np.uint64)


class _Echelon(Tableau):
    """Pivots on the first entry of each row, so that the result depends only on the row space."""

    def smallest_entry(self, r: int, columns: Array) -> int:
        return int(columns[0])


@dataclass(frozen=True, eq=False, repr=False)
class RowSpace:
    """A space of vectors, held as its reduced echelon form: the rows of `basis`, divided by `scale`."""

    basis: Array
    scale: int
    pivots: Array

    @classmethod
    def of(cls, rows: SparseRows | Array, budget: Budget = UNLIMITED) -> RowSpace:
        echelon = _Echelon(rows if isinstance(rows, SparseRows) else SparseRows.from_dense(rows), budget)
        order = np.argsort(echelon.basis)
        basis, pivots = primitive(echelon.rows[order]), echelon.basis[order]
        leading = basis[np.arange(len(basis)), pivots].tolist()
        if (scale := lcm(*leading)) > 1:
            basis = exact_array(basis * np.array([[scale // entry] for entry in leading], object))
        return cls(basis, scale, pivots)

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
        return circuits(self.basis, self.pivots)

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
        """Return the largest subspace that these permutations of the columns map onto itself."""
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
