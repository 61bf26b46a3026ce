"""A lattice seen on some of its variables, and the way back."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from toricperm_backends.linalg.lattice import hermite_form, lll
from toricperm_backends.linalg.row_space import exact_product, exact_solution
from toricperm_backends.linalg.sublattice import Sublattice
from toricperm_backends.sparse_rows import Array, SparseRows, exact_array


def _echelon_by(basis: Array, columns: Array) -> tuple[Array, Array]:
    form = hermite_form(np.hstack([basis[:, columns], basis]))
    seen = (form[:, : len(columns)] != 0).any(axis=1)
    return form[seen, len(columns) :], form[~seen, len(columns) :]


def split_by(basis: Array, columns: Array) -> tuple[Array, Array]:
    """Return another basis in two parts: one is independent on these columns, and the other is zero there."""
    seen, unseen = _echelon_by(basis, columns)
    return lll(seen), lll(unseen)


def along(basis: Array, values: Array) -> tuple[Array, int, Array]:
    """Take a linear form's values on a basis. Return a vector whose value is their gcd, that, and a kernel basis."""
    vectors, values = basis.astype(object), values.astype(object)
    while len(used := values.nonzero()[0]) > 1:
        least = used[abs(values[used]).argmin()]
        quotients = (2 * values[used] + values[least]) // (2 * values[least]) * (used != least)
        vectors[used] -= quotients[:, None] * vectors[least]
        values[used] -= quotients * values[least]
    if not len(used):
        return np.zeros(basis.shape[1], object), 0, basis
    value = values[used[0]]
    return vectors[used[0]] * (1 if value > 0 else -1), abs(value), exact_array(np.delete(vectors, used, axis=0))


def reduced_modulo(basis: Array, vectors: Array) -> Array:
    """Shorten vectors by subtracting the combination of a basis whose coordinates are nearest to theirs."""
    if not len(basis):
        return exact_array(vectors)
    numerators, denominator = exact_solution(exact_product(basis, basis.T), exact_product(vectors, basis.T))
    nearest = (2 * numerators.astype(object) + denominator) // (2 * denominator)
    return exact_array(vectors.astype(object) - exact_product(nearest, basis))


def completed(echelon: Array, unseen: Array, beginnings: Array) -> Array:
    """Return short vectors of a lattice that begin so.

    The lattice is spanned by `echelon`, whose pivots lie in the beginning, and by `unseen`, which is zero there.
    """
    pivots = (echelon != 0).argmax(axis=1)
    coordinates, denominator = exact_solution(echelon[:, pivots], beginnings[:, pivots])
    return reduced_modulo(unseen, exact_product(coordinates, echelon).astype(object) // denominator)


class Projection:
    """A lattice without its free variables. The fibres of the `image` are those of the lattice, but for `unseen`.

    `signed` are the other columns, and `unseen` is a basis of the vectors that are zero on all of those.
    """

    def __init__(self, lattice: Sublattice, free: tuple[int, ...]) -> None:
        self.whole, self.signed = lattice, np.delete(np.arange(lattice.width), free)
        self._order = np.append(self.signed, np.array(free, np.int64))
        self._echelon = self._unseen = np.zeros((0, lattice.width), np.int64)
        if free:
            self._echelon, unseen = _echelon_by(lattice.triangular_basis()[:, self._order], np.arange(len(self.signed)))
            self._unseen = lll(unseen)

    @property
    def is_identity(self) -> bool:
        return len(self.signed) == self.whole.width

    @cached_property
    def image(self) -> Sublattice:
        if self.is_identity:
            return self.whole
        return Sublattice.generated_by(SparseRows.from_dense(self._echelon[:, : len(self.signed)]))

    @property
    def unseen(self) -> SparseRows:
        return SparseRows.from_dense(self._unseen).renumbered(self._order)

    def project(self, vectors: SparseRows) -> SparseRows:
        if self.is_identity:
            return vectors
        placed = vectors.renumbered(np.argsort(self._order))
        return replace(placed.where(placed.columns < len(self.signed)), width=len(self.signed))

    def lift(self, moves: SparseRows) -> SparseRows:
        """Return a vector of the lattice for each vector of the image."""
        if self.is_identity:
            return moves
        if not len(moves.values):
            return moves.renumbered(self.signed, self.whole.width)
        return SparseRows.from_dense(completed(self._echelon, self._unseen, moves.to_dense())).renumbered(self._order)

    def shortened(self, point: Array) -> Array:
        """Return the point with small free variables that differs from this one by an `unseen` vector."""
        return reduced_modulo(self._unseen, point[None, self._order])[0, self._order.argsort()]

    def forms(self, rows: SparseRows) -> SparseRows | None:
        """Return forms on the image that are positive multiples of these; None if one varies along `unseen`."""
        if self.is_identity:
            return rows
        placed = rows.to_dense()[:, self._order]
        if exact_product(self._unseen, placed.T).any():
            return None
        pivots = (self._echelon != 0).argmax(axis=1)
        weights = exact_solution(self._echelon[:, pivots].T, exact_product(placed, self._echelon.T))[0]
        return SparseRows.from_dense(weights).renumbered(pivots, len(self.signed))
