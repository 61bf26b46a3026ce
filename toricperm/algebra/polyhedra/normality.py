"""Whether the sums of a matrix's columns are all the points of their lattice that lie in their cone."""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.types import FilePath
from toricperm._core.wording import counted
from toricperm._io.archive import save_archive, storable
from toricperm.algebra.bases.minimal_vectors import HilbertBasis, vector_text
from toricperm.algebra.design import Design, MatrixOrModel, design_of
from toricperm.algebra.polyhedra.facets import find_facets
from toricperm.algebra.polyhedra.minimal_solutions import in_order, minimal_solutions, on_variables
from toricperm.errors import Stopped
from toricperm_backends.box import Box
from toricperm_backends.budget import Budget
from toricperm_backends.linalg.row_order import positions_in
from toricperm_backends.linalg.row_space import exact_product
from toricperm_backends.linalg.sublattice import Sublattice
from toricperm_backends.sparse_rows import Array, SparseRows


@storable("normality")
@dataclass(frozen=True, repr=False, eq=False)
class Normality(Summarised):
    """Whether the semigroup of a matrix is normal. `normality` returns one, which is true in a condition if so.

    A hole is a value of the statistics that both a table of integers and a table of non-negative reals have, but no
    table of non-negative integers. The semigroup is normal if it has no hole.

    Attributes
    ----------
    holes : numpy.ndarray
        The holes among the vectors of `basis`, one a row, with the smallest first. Sums with these may be holes too.
    basis : HilbertBasis
        That of the cone over the columns, in the lattice that they generate. Its labels are the statistics. It is
        not complete if a limit was reached after a hole had been found.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.normality([[1, 1, 1], [0, 1, 3]]).holes.tolist()
    [[1, 2]]
    """

    holes: Array
    basis: HilbertBasis

    @property
    def is_normal(self) -> bool:
        """The answer."""
        return not len(self.holes)

    @property
    def hole(self) -> Array | None:
        """The first of `holes`, with an integer for each statistic, or None if the semigroup is normal."""
        return None if self.is_normal else self.holes[0]

    def __bool__(self) -> bool:
        return self.is_normal

    def summary(self) -> Summary:
        """Return what the result prints."""
        size = f"{'' if self.basis.complete else 'at least '}{counted(len(self.basis), 'vector')}"
        kinds = "all of them columns" if self.is_normal else f"and {counted(len(self.holes), 'hole')}"
        rows = [["hole", vector_text(row)] for row in self.holes[:ROWS_SHOWN].tolist()]
        title = f"The semigroup is {'normal' if self.is_normal else 'not normal'}"
        return Summary(title, [("Hilbert basis", f"{size}, {kinds}")], rows=rows, omitted=len(self.holes) - len(rows))

    def save(self, path: FilePath) -> Path:
        """Write the result to a file that `load` opens, and return the file written.

        Parameters
        ----------
        path : str or path
            A name that ends in ``.tpz``.
        """
        return save_archive(self, path)


def find_normality(source: Design, budget: Budget, backend: str = "auto") -> Normality:
    """Do what `normality` does, within a budget.

    A point is written as its statistics, which are free, and then its distances from the facets. A minimal point is
    a sum of columns only if it is a column, up to the points of distance 0, which a cone with a line in it has.
    """
    normals, columns = find_facets(source, budget).coefficients, source.design.transposed()
    count, size, lattice = len(normals), columns.width, Sublattice.generated_by(columns, budget)

    def distances(points: Array) -> Array:
        return exact_product(points, normals.T)

    steps, width = np.arange(count), size + count
    slacks = SparseRows.from_entries(steps, size + steps, np.ones(count, np.int64), (count, width))
    equations = [replace(lattice.equations, width=width), replace(SparseRows.from_dense(normals), width=width) - slacks]
    group = Sublattice(SparseRows.stack(equations), replace(lattice.congruences, width=width), lattice.moduli)
    box = Box((None,) * size + (0,) * count, (None,) * width, (True,) * size + (False,) * count)
    basis = np.hstack([lattice.basis, distances(lattice.basis)])
    found = minimal_solutions(group, box, budget, backend, basis)
    points, units = in_order(on_variables(found.vectors, size)), on_variables(found.free, size)
    reached = SparseRows.from_dense(distances(columns.to_dense()))
    is_hole = positions_in(reached, SparseRows.from_dense(distances(points.to_dense()))) < 0
    holes = [points.take(np.flatnonzero(is_hole))]
    if len(units):
        in_reach = Sublattice.generated_by(columns.take(np.flatnonzero(reached.lengths == 0)), budget)
        holes.append(units.take(np.flatnonzero(~in_reach.contains(units))))
    used, free = found.backend, units if len(units) else None
    result = Normality(
        SparseRows.stack(holes).to_dense(),
        HilbertBasis(points, source.statistics, used.name, used.version(), not found.stopped, free),
    )
    if found.stopped and result.is_normal:
        raise Stopped(found.stopped)
    return result


def normality(
    source: MatrixOrModel,
    backend: str = "auto",
    *,
    threads: int | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
    executor: Executor | None = None,
    progress: bool | Progress | None = None,
) -> Normality:
    """Decide whether the semigroup that the columns of a matrix generate is normal, and give a hole if it is not.

    If it is normal, the inequalities of `facets` and the lattice of the columns decide whether a table exists with
    given statistics.

    Parameters
    ----------
    source : matrix or model
        It is used as given: no row of ones is added.
    backend : {"auto", "native", "4ti2"}
        What computes the Hilbert basis of the cone.
    threads, timeout, memory, executor, progress
        Limits on the run; see `markov_basis`. A hole that is found within them is an answer.

    Returns
    -------
    Normality
        The answer, with the holes in the Hilbert basis.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.normality(tp.model("birkhoff", 4)).is_normal
    True
    >>> tp.normality([[1, 1, 1, 1], [0, 1, 3, 4]]).hole.tolist()
    [1, 2]
    """
    with limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget:
        return find_normality(design_of(source), budget, backend)
