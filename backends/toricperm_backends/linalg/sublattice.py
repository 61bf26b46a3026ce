"""Any subgroup of Z^n, as the solutions of equations and congruences."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import gcd

import numpy as np

from toricperm_backends.budget import UNLIMITED, Budget
from toricperm_backends.linalg.lattice import echelon_kernel, hermite_form, impose_congruence, in_kernel, lll
from toricperm_backends.linalg.row_space import RowSpace, exact_product, exact_solution
from toricperm_backends.linalg.tableau import Tableau
from toricperm_backends.sparse_rows import Array, SparseRows, exact_array, largest_entry

# LLL cannot be interrupted, and takes seconds beyond this rank.
QUICK_LLL_RANK = 200


@dataclass(frozen=True, eq=False)
class Sublattice:
    """The vectors of the kernel of `equations` whose product with each row of `congruences` its modulus divides.

    Each congruence cuts something off, so the lattice is saturated exactly if there is none.
    """

    equations: SparseRows
    congruences: SparseRows
    moduli: tuple[int, ...] = ()

    @classmethod
    def kernel(cls, matrix: SparseRows) -> Sublattice:
        return cls(matrix, SparseRows.empty(matrix.width))

    @classmethod
    def generated_by(cls, generators: SparseRows, budget: Budget = UNLIMITED) -> Sublattice:
        """A few of the rows usually generate the rest, and it is far quicker to test that than to add them."""
        form, lattice = np.zeros((0, generators.width), np.int64), cls.kernel(SparseRows.empty(generators.width))
        while generators.width:
            some = generators.take(np.arange(0, len(generators), 1 + len(generators) // (2 * generators.width)))
            form = hermite_form(np.vstack([form, some.to_dense()]))
            lattice = cls._of_hermite_form(form, budget)
            if not len(generators := generators.take(np.flatnonzero(~lattice.contains(generators, budget)))):
                break
        return lattice

    @classmethod
    def _of_hermite_form(cls, form: Array, budget: Budget) -> Sublattice:
        saturation = cls.kernel(RowSpace.of(SparseRows.from_dense(form), budget).kernel())
        pivots = (form != 0).argmax(axis=1)
        if (form[np.arange(len(form)), pivots] == 1).all():
            return saturation
        # A vector of the span is in the lattice if its coordinates, u[pivots] @ inverse / denominator, are integers.
        inverse, denominator = exact_solution(form[:, pivots], np.eye(len(form), dtype=np.int64))
        values = exact_product(saturation.triangular_basis(budget)[:, pivots], inverse).astype(object)
        rows, moduli = [], []
        for k, column in enumerate(inverse.T.tolist()):
            if (values[:, k] % denominator).any():
                impose_congruence(values, k, denominator)
                common = gcd(denominator, *column)
                rows.append([entry % denominator // common for entry in column])
                moduli.append(denominator // common)
        congruences = SparseRows.from_dense(rows, len(form)).renumbered(pivots, form.shape[1])
        return cls(saturation.equations, congruences, tuple(moduli))

    @property
    def width(self) -> int:
        return self.equations.width

    @property
    def is_saturated(self) -> bool:
        return not self.moduli

    def renumbered(self, new_column: Array) -> Sublattice:
        return Sublattice(self.equations.renumbered(new_column), self.congruences.renumbered(new_column), self.moduli)

    def on(self, columns: Array) -> Sublattice:
        """Return the lattice of the vectors that are zero outside these columns, with only these columns."""
        if len(columns) == self.width:
            return self
        rows = (SparseRows.from_dense(each.to_dense()[:, columns]) for each in (self.equations, self.congruences))
        part = Sublattice(next(rows), next(rows), self.moduli)
        return part if self.is_saturated else Sublattice.generated_by(SparseRows.from_dense(part.triangular_basis()))

    def within(self, kernel: Array) -> Array:
        """Turn a triangular basis of the kernel of the equations into one of the lattice."""
        if self.is_saturated or not len(kernel):
            return kernel
        both = np.hstack([kernel, exact_product(kernel, self.congruences.to_dense().T)]).astype(object)
        for k, modulus in enumerate(self.moduli):
            impose_congruence(both, self.width + k, modulus)
        return exact_array(both[:, : self.width])

    def triangular_basis(self, budget: Budget = UNLIMITED) -> Array:
        tableau = Tableau(self.equations, budget)
        return self.within(echelon_kernel(tableau.rows, tableau.basis))

    @cached_property
    def basis(self) -> Array:
        """A basis of short vectors. It is reduced only if that may gain much, against what it costs."""
        triangular = self.triangular_basis()
        short_enough = 1 if len(triangular) <= QUICK_LLL_RANK else len(triangular)
        return triangular if largest_entry(triangular) <= short_enough else lll(triangular)

    def contains(self, vectors: SparseRows, budget: Budget = UNLIMITED) -> Array:
        """Return, for each row, whether it is in the lattice. The arithmetic is exact."""
        inside = in_kernel(self.equations, vectors, budget)
        for row, modulus in zip(self.congruences.to_dense(), self.moduli, strict=True):
            inside &= vectors.dot(row).astype(object) % modulus == 0
        return inside

    def coset(self, vector: Array) -> tuple[int, ...]:
        """Return numbers that are the same for two vectors exactly if their difference is in the lattice."""
        residues = self.congruences.dot(vector).astype(object) % np.array(self.moduli, object)
        return (*self.equations.dot(vector).tolist(), *residues.tolist())
