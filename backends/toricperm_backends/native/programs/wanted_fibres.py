"""The fibres that a truncated basis is to serve. With each fibre they hold those of its points' divisors.

That is all that Buchberger's algorithm and the choice of minimal generators need: whatever happens in one of these
fibres depends on no move outside them.
"""

from dataclasses import dataclass, replace

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.linalg.row_space import primitive
from toricperm_backends.linalg.sublattice import Sublattice
from toricperm_backends.linalg.term_orders import widest_grading
from toricperm_backends.sparse_rows import Array, SparseRows, exact_array, largest_entry

# Added to each entry of a point, this takes it off the boundary.
_INSIDE = 0.05


def tightest_grading(lattice: Sublattice, point: Array, budget: Budget) -> Array:
    """Return the non-negative grading of sum 1, scaled to integers, in which a point has least degree; or else zeros.

    It is dual to the real point of the fibre whose least entry is largest.
    """
    from toricperm_backends.native.programs.relaxation import Relaxation

    basis = np.vstack([lattice.basis, np.full(lattice.width, -1)])
    if not lattice.equations.dot(basis[-1]).any():  # The lattice has a positive vector, and so no such grading.
        return np.zeros(lattice.width, np.int64)
    relaxed = Relaxation(point, basis, -np.eye(len(basis), dtype=np.int64)[-1:], budget)
    relaxed.find_vertex()
    if relaxed.minimise(relaxed.costs[0]) is not None:
        return np.zeros(lattice.width, np.int64)
    return primitive(relaxed.reduced_costs(relaxed.costs[0]))


@dataclass(frozen=True)
class WantedFibres:
    """The fibres whose degree in each row of `gradings` is at most its limit, and that divide the fibre of `point`.

    The gradings are non-negative. Both arrays hold Python integers. The point, if there is one, is non-negative.
    """

    gradings: Array
    limits: Array
    point: Array | None = None

    def below(self, lattice: Sublattice, point: Array, budget: Budget) -> "WantedFibres":
        """Keep only the divisors of a point's fibre. Two more gradings rule out most other fibres at little cost."""
        more = np.array([widest_grading(lattice.equations, budget), tightest_grading(lattice, point, budget)], object)
        return WantedFibres(np.vstack([self.gradings, more]), np.append(self.limits, more @ point), point)

    def support(self, lattice: Sublattice, budget: Budget) -> Array:
        """Return the columns that may occur. Any other is zero throughout the wanted fibres, and that of the point."""
        if self.point is None:
            return np.flatnonzero((self.gradings <= self.limits[:, None]).all(axis=0))
        from toricperm_backends.native.programs.relaxation import Relaxation

        relaxed = Relaxation(self.point, lattice.basis, lattice.basis[:0, : len(lattice.basis)], budget)
        relaxed.find_vertex()
        occurs = self.point > 0
        for column in np.flatnonzero(~occurs):
            row = relaxed.variables[column]
            occurs[column] = relaxed.minimise(row, -1) is not None or relaxed.value(row) >= 1
        return np.flatnonzero(occurs)

    def on(self, columns: Array) -> "WantedFibres":
        """Keep these columns, in this order. They must hold the `support`."""
        point = None if self.point is None else self.point[columns]
        return replace(self, gradings=self.gradings[:, columns], point=point)

    def ceiling(self) -> tuple[Array, float] | None:
        """Return positive weights that are constant on fibres, and a degree that no wanted fibre exceeds, if known."""
        shares = (self.gradings / np.maximum(self.limits, 1)[:, None]).astype(float)
        return (shares.sum(axis=0), float(shares.any(axis=1).sum())) if self.is_bounded else None

    @property
    def is_bounded(self) -> bool:
        """Whether the gradings bound every variable, and by numbers that floats can work with."""
        return bool(self.gradings.any(axis=0).all()) and max(map(largest_entry, (self.limits, self.gradings))) < 2**200

    def centre(self) -> Array:
        """Return positive real numbers that are typical of a point in the highest wanted fibres, which `is_bounded`."""
        if self.point is not None:
            return self.point.astype(float) + _INSIDE
        return 1 / (self.gradings / np.maximum(self.limits, 1)[:, None]).astype(float).sum(axis=0)

    def highest_degree(self, grading: Array) -> int:
        """Return a bound on the degree of the wanted fibres, which `is_bounded`, in a non-negative grading."""
        if self.point is not None:
            return int(grading.astype(object) @ self.point)
        rows = zip([*self.gradings, self.gradings.sum(axis=0)], [*self.limits, self.limits.sum()], strict=True)
        return int(min((limit * grading.astype(object) // row).max() for row, limit in rows if row.all()))

    def holds(self, lattice: Sublattice, monomials: SparseRows, budget: Budget) -> Array:
        """Return, for each monomial, whether its fibre is wanted."""
        wanted = np.ones(len(monomials), bool)
        for grading, limit in zip(self.gradings, self.limits, strict=True):
            wanted &= monomials.dot(exact_array(grading)) <= limit
        if self.point is None:
            return wanted
        from toricperm_backends.native.programs.optimum import any_point

        rows = np.flatnonzero(wanted)
        doubtful = monomials.take(rows)
        while len(rows):
            budget.check(f"truncating: {len(rows):,} moves to go")
            first = doubtful.take(np.arange(1)).to_dense()[0]
            # One integer program settles many monomials: by its point, or by the reason why it has none.
            if (rest := any_point(self.point - first, lattice.basis, budget)) is not None:
                settled = doubtful.where(doubtful.values > (first + rest)[doubtful.columns]).lengths == 0
            else:
                grading = tightest_grading(lattice, self.point - first, budget)
                reached = (first[doubtful.columns] > 0) & (doubtful.values >= first[doubtful.columns])
                settled = doubtful.where(reached).lengths == np.count_nonzero(first)
                settled |= doubtful.dot(grading) > grading.astype(object) @ self.point
                wanted[rows[settled]] = False
            rows, doubtful = rows[~settled], doubtful.take(np.flatnonzero(~settled))
        return wanted
