"""The facets of the cone over the columns of a matrix, as inequalities in the statistics."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.types import FilePath
from toricperm._core.wording import counted, shortened
from toricperm._io.archive import save_archive, storable
from toricperm.algebra.design import Design, MatrixOrModel, design_of
from toricperm.algebra.polyhedra.cones import extreme_rays
from toricperm_backends.budget import Budget
from toricperm_backends.linalg.lattice import independent_rows, kernel_basis
from toricperm_backends.linalg.row_order import positions_in
from toricperm_backends.linalg.row_space import RowSpace, exact_solution, primitive
from toricperm_backends.sparse_rows import Array, SparseRows


def _sum_text(coefficients: Array, statistics: Sequence[Any]) -> str:
    terms = [(int(coefficients[row]), f"t[{statistics[row]}]") for row in np.flatnonzero(coefficients > 0).tolist()]
    return " + ".join(name if times == 1 else f"{times}*{name}" for times, name in terms) or "0"


@storable("facets")
@dataclass(frozen=True, repr=False, eq=False)
class Facets(Summarised):
    """The inequalities, none of them redundant, that the statistics of all non-negative tables obey.

    `facets` returns one, and its length is their number. A vector t is A u for some real u >= 0 exactly if
    ``coefficients @ t >= 0`` and ``equations @ t == 0``.

    Attributes
    ----------
    coefficients : numpy.ndarray
        One row for each facet, with an integer for each statistic. A row is unique only up to the equations.
    equations : numpy.ndarray
        A basis of the linear relations among the statistics.
    statistics : sequence
        The name of each row of the matrix.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.facets([[1, 1, 1], [0, 1, 2]]).coefficients.tolist()
    [[0, 1], [2, -1]]
    """

    coefficients: Array
    equations: Array
    statistics: Sequence[Any]

    def __len__(self) -> int:
        return len(self.coefficients)

    def _text(self, row: Array) -> str:
        return f"{_sum_text(row, self.statistics)} >= {_sum_text(-row, self.statistics)}"

    def inequalities(self) -> list[str]:
        """Return each facet as text, in which t[name] is the statistic of that name."""
        return [self._text(row) for row in self.coefficients]

    def summary(self) -> Summary:
        """Return what the facets print."""
        rows = [[shortened(self._text(row))] for row in self.coefficients[:ROWS_SHOWN]]
        title = f"{counted(len(self), 'facet')} of a cone of dimension {len(self.statistics) - len(self.equations):,}"
        return Summary(title, [("equations", f"{len(self.equations):,}")], rows=rows, omitted=len(self) - len(rows))

    def save(self, path: FilePath) -> Path:
        """Write the facets to a file that `load` opens, and return the file written.

        Parameters
        ----------
        path : str or path
            A name that ends in ``.tpz``.
        """
        return save_archive(self, path)


def _shorten(coefficients: Array, equations: Array, budget: Budget) -> None:
    """Add equations to the rows for as long as that makes them shorter."""
    is_moving = True
    while is_moving:
        is_moving = False
        for equation in equations:
            budget.check("simplifying the inequalities")
            support = np.flatnonzero(equation)
            entries, steps = coefficients[:, support], equation[support]
            # The length is least where one of the entries passes 0.
            for times in (entries // steps).T:
                changed = coefficients[:, support] - times[:, None] * steps
                is_shorter = abs(changed).sum(axis=1) < abs(coefficients[:, support]).sum(axis=1)
                coefficients[np.ix_(is_shorter, support)] = changed[is_shorter]
                if is_shorter.any():
                    is_moving = True
                    break


def find_facets(source: Design, budget: Budget) -> Facets:
    """Do what `facets` does, within a budget. On the columns, a facet is an extreme non-negative vector of rows."""
    matrix, space = source.design, RowSpace.of(source.design, budget)
    equations = kernel_basis(matrix.transposed(), budget, reduced=True).to_dense()
    if not space.dimension or not len(rays := extreme_rays(space, budget)):
        return Facets(equations[:0], equations, source.statistics)
    rows, coefficients = independent_rows(matrix), np.zeros((len(rays), len(matrix)), object)
    solved, denominator = exact_solution(matrix.take(rows).to_dense()[:, space.pivots], rays[:, space.pivots])
    coefficients[:, rows] = solved if denominator > 0 else -solved
    coefficients = primitive(coefficients)
    _shorten(coefficients, equations, budget)
    own_row = positions_in(SparseRows.from_dense(primitive(matrix.to_dense())), SparseRows.from_dense(rays))
    coefficients[own_row >= 0] = own_row[own_row >= 0, None] == np.arange(len(matrix))
    coefficients = primitive(coefficients)
    order = np.lexsort([*(-coefficients.T[::-1]), abs(coefficients).sum(axis=1)])
    return Facets(coefficients[order], equations, source.statistics)


def facets(
    source: MatrixOrModel,
    *,
    timeout: float | None = None,
    memory: int | str | None = None,
    progress: bool | Progress | None = None,
) -> Facets:
    """Return the facets of the cone over the columns of a matrix, as inequalities in the statistics.

    The maximum likelihood estimate of a toric model has no zeros exactly if the data make every one of them strict.

    Parameters
    ----------
    source : matrix or model
        It is used as given: no row of ones is added. Its rows are the statistics.
    timeout, memory, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    Facets
        The inequalities, the simplest first, and the equations among the statistics.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.facets([[1, 1, 1], [0, 1, 2]]).inequalities()
    ['t[2] >= 0', '2*t[1] >= t[2]']
    >>> len(tp.facets(tp.model("inversion", 4)))
    20
    """
    with limited(timeout=timeout, memory=memory, progress=progress) as budget:
        return find_facets(design_of(source), budget)
