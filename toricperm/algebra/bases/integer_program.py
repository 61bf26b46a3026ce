"""The cheapest point of a fibre."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.types import FilePath
from toricperm._core.wording import listing
from toricperm._io.archive import save_archive, storable
from toricperm.algebra.bases.arguments import fibre_point, weight_rows
from toricperm.algebra.bases.groebner_basis import TermOrder, term_order
from toricperm.algebra.bases.groebner_computation import find_groebner_basis
from toricperm.algebra.bases.lattice import Lattice, columns_of, lattice_of
from toricperm.algebra.bases.term_order import Ties, UnboundedCost
from toricperm.algebra.design import ByOutcome, MatrixOrModel
from toricperm.data.matrices import MatrixLike
from toricperm.errors import Unsupported
from toricperm_backends import selection
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array, SparseRows, exact_array


@storable("optimum")
@dataclass(frozen=True, repr=False)
class Optimum(Summarised):
    """The answer to an integer program, as `minimize` returns it. It is true in a condition if there is a least cost.

    Attributes
    ----------
    status : {"optimal", "infeasible", "unbounded"}
        Whether there is a cheapest point, no point at all, or points whose cost falls without end.
    point : tuple of int or None
        The cheapest point.
    costs : tuple of int or None
        Its cost in each row of costs.
    labels : sequence
        The outcome that each entry of the point stands for.
    backend : str
        What found it.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.minimize([[2, 3]], [1, 1], rhs=[1]).status
    'infeasible'
    """

    status: Literal["optimal", "infeasible", "unbounded"]
    point: tuple[int, ...] | None
    costs: tuple[int, ...] | None
    labels: Sequence[Any]
    backend: str

    def __bool__(self) -> bool:
        """Whether there is a cheapest point."""
        return self.status == "optimal"

    @property
    def cost(self) -> int | None:
        """The least cost, in the first row of costs."""
        return self.costs[0] if self.costs else None

    def save(self, path: FilePath) -> Path:
        """Write the result to a ``.tpz`` file, which `load` reads, and return the file written.

        Parameters
        ----------
        path : str or path
            The file's name.
        """
        return save_archive(self, path)

    def summary(self) -> Summary:
        """Return what the result prints."""
        if self.point is None:
            why = "the fibre has no point" if self.status == "infeasible" else "the cost falls without end"
            return Summary(f"The integer program is {self.status}: {why}")
        used = [column for column, count in enumerate(self.point) if count]
        rows = [[str(self.labels[column]), str(self.point[column])] for column in used[:ROWS_SHOWN]]
        title = f"Cheapest point, of cost {listing(self.costs or ())}"
        return Summary(title, header=["variable", "value"], rows=rows, omitted=len(used) - len(rows))


def _with_free_variables(lattice: Lattice, start: Array, signed_part: Array) -> Array:
    """Return the point of the fibre of `start` that has these values, once that is checked exactly."""
    projection = lattice._projection
    step = projection.lift(SparseRows.from_dense((signed_part.astype(object) - start[projection.signed])[None]))
    if (signed_part < 0).any() or not lattice._group.contains(step)[0]:
        raise Unsupported("the backend gave a wrong answer: its point is not in the fibre")
    return projection.shortened(start.astype(object) + step.to_dense()[0])


def least_point(matrix: MatrixOrModel, start: Array, order: TermOrder, budget: Budget) -> Array | None:
    """Return the least point of the fibre that an integer vector names, or None if the fibre is empty."""
    from toricperm_backends.native.programs import optimum

    lattice = lattice_of(matrix)
    projection, columns = lattice._projection, np.array(order.variables, np.int64)
    listed = np.searchsorted(projection.signed, columns)
    found = optimum.least_point(start[columns], projection.image.basis[:, listed], order.weights.to_dense(), budget)
    return None if found is None else _with_free_variables(lattice, start, found[listed.argsort()])


def normal_forms(lattice: Lattice, groebner: SparseRows, points: SparseRows, budget: Budget) -> SparseRows:
    """Reduce points that are non-negative but for their free variables."""
    from toricperm_backends.native.buchberger import reduction

    projection = lattice._projection
    if not len(rules := projection.project(groebner).without_zero_rows()):
        return points
    reduced = reduction.normal_forms(rules, given := projection.project(points), budget)
    return points - projection.lift(given - reduced) if lattice.free else reduced


def _any_point(lattice: Lattice, start: Array, budget: Budget) -> Array | None:
    from toricperm_backends.native.programs.optimum import any_point

    found = any_point(start[lattice._projection.signed], lattice._projection.image.basis, budget)
    return None if found is None else _with_free_variables(lattice, start, found)


def find_optimum(
    matrix: MatrixOrModel, cost: Any, point: Any, rhs: Any, budget: Budget, ties: str, backend: str = "auto"
) -> Optimum:
    """Do what `minimize` does, within a budget."""
    name = "native" if selection.is_auto(backend) else selection.backend_named(backend).name
    lattice, costs = lattice_of(matrix), weight_rows(cost, columns_of(matrix), "cost")
    start, best = fibre_point(matrix, point, rhs, budget), None
    try:
        order = term_order(costs, None, lattice, budget, ties)
    except UnboundedCost:
        feasible = start is not None and _any_point(lattice, start, budget) is not None
        return Optimum("unbounded" if feasible else "infeasible", None, None, lattice.labels, name)
    if start is not None and name == "native":
        best = least_point(lattice, start, order, budget)
    elif start is not None and (start := _any_point(lattice, start, budget)) is not None:
        basis = find_groebner_basis(matrix, order, budget, backend).moves
        best = normal_forms(lattice, basis, SparseRows.from_dense(start[None]), budget).to_dense()[0]
    if best is None:
        return Optimum("infeasible", None, None, lattice.labels, name)
    return Optimum("optimal", tuple(best.tolist()), tuple(costs.dot(exact_array(best)).tolist()), lattice.labels, name)


def minimize(
    matrix: MatrixOrModel,
    cost: ByOutcome | MatrixLike,
    *,
    rhs: ByOutcome | None = None,
    point: ByOutcome | None = None,
    ties: Ties = "grevlex",
    backend: str = "auto",
    timeout: float | None = None,
    memory: int | str | None = None,
    progress: bool | Progress | None = None,
) -> Optimum:
    """Find the non-negative integer vector u of least cost with A u = b, in exact arithmetic.

    Parameters
    ----------
    matrix : matrix, model or Lattice
        As for `markov_basis`. The free variables of a lattice may be negative.
    cost : vector or matrix
        An integer of any sign for each outcome. Of several rows, each breaks the ties of those before it.
    rhs : sequence of int, dict or series, optional
        The right-hand side b.
    point : sequence of int, dict or series, optional
        In its place, any integer vector with A u = b. It may have negative entries.
    ties : {"grevlex", "4ti2"}
        Which of the cheapest points is returned: the least in the term order that `groebner_basis` would use.
    backend : str
        The native backend branches on a reduced basis of the lattice. Any other computes a Gröbner basis.
    timeout, memory, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    Optimum
        The point and its cost, or the status "infeasible" or "unbounded".

    References
    ----------
    Lenstra, "Integer programming with a fixed number of variables", Mathematics of Operations Research 8 (1983).

    Examples
    --------
    The fewest coins of 1, 5, 10 and 25 cents that make 99 cents:

    >>> import toricperm as tp
    >>> best = tp.minimize([[1, 5, 10, 25]], [1, 1, 1, 1], rhs=[99])
    >>> best.point, best.cost
    ((4, 0, 2, 3), 9)
    """
    with limited(timeout=timeout, memory=memory, progress=progress) as budget:
        return find_optimum(matrix, cost, point, rhs, budget, ties, backend)
