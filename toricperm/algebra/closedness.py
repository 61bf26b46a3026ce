"""Whether the toric model F(M) holds its limits, and a matrix whose model does."""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from toricperm._core.display import Summarised, Summary
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm.algebra.design import Design, MatrixOrModel, design_of, with_ones
from toricperm.algebra.membership import Membership, exponent_matrix, feasible_hull, find_membership
from toricperm.algebra.polyhedra.cones import extreme_rays
from toricperm.algebra.polyhedra.faces import facial_set
from toricperm.algebra.polyhedra.minimal_solutions import all_minimal_solutions
from toricperm_backends.box import Box
from toricperm_backends.budget import Budget
from toricperm_backends.linalg.row_order import positions_in
from toricperm_backends.linalg.row_space import RowSpace
from toricperm_backends.linalg.sublattice import Sublattice
from toricperm_backends.sparse_rows import Array, SparseRows

__all__ = ["Closedness", "closedness", "facet_matrix", "maximal_representation"]

# Most models that are not closed fail on one of a few random chains of faces, which cost far less than all facets.
_CHAINS_OF_FACES = 4
# With no more rows than this, the vertices that they cut out are found quickly.
_FEW_ROWS = 200


@dataclass(frozen=True, repr=False)
class Closedness(Summarised):
    """Whether a toric model holds all its limits. `closedness` returns one, which is true in a condition if so.

    Attributes
    ----------
    is_closed : bool
        The answer.
    grounds : str
        The reason for it.
    witness : Membership or None
        A distribution in the closure and not in the model, if there is one.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.closedness([[0, 0, 1, 1], [0, 1, 0, 1]]).witness.status
    'closure'
    """

    is_closed: bool
    grounds: str
    witness: Membership | None = None

    def __bool__(self) -> bool:
        return self.is_closed

    def summary(self) -> Summary:
        """Return what the result prints."""
        facts = [("grounds", self.grounds)]
        if self.witness is not None:
            size = sum(p > 0 for p in self.witness.probabilities)
            facts.append(("witness", f"uniform on {size:,} outcomes; no parameters make {self.witness.forced} 0"))
        return Summary(f"The toric model is {'closed' if self.is_closed else 'not closed'}", facts)


def _sorted(rows: Array) -> Array:
    return rows[sorted(range(len(rows)), key=lambda row: rows[row].tolist(), reverse=True)]


def _log_space(source: MatrixOrModel, budget: Budget) -> RowSpace:
    return RowSpace.of(with_ones(design_of(source).design), budget)


def maximal_representation(
    source: MatrixOrModel,
    *,
    threads: int | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
    executor: Executor | None = None,
    progress: bool | Progress | None = None,
) -> Array:
    """Return Rapallo's M_max, the matrix whose toric model is the closure of this one.

    Parameters
    ----------
    source : matrix or model
        The all-ones row always counts among its rows.
    threads, timeout, memory, executor, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    numpy.ndarray
        The Hilbert basis of the non-negative integer vectors that are orthogonal to every move, one a row.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.maximal_representation([[0, 1, 2]]).tolist()
    [[2, 1, 0], [1, 1, 1], [0, 1, 2]]
    """
    with limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget:
        return find_maximal_representation(source, budget)


def find_maximal_representation(source: MatrixOrModel, budget: Budget) -> Array:
    """Do what `maximal_representation` does, within a budget."""
    normals = _log_space(source, budget).kernel()
    return _sorted(all_minimal_solutions(Sublattice.kernel(normals), Box.orthant(normals.width), budget).to_dense())


def facet_matrix(
    source: MatrixOrModel,
    *,
    timeout: float | None = None,
    memory: int | str | None = None,
    progress: bool | Progress | None = None,
) -> Array:
    """Return the rows of M_max that are facets of the polytope. They have the same toric model, and cost less.

    Parameters
    ----------
    source : matrix or model
        The all-ones row always counts among its rows.
    timeout, memory, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    numpy.ndarray
        One row for each facet, which is 0 just on the columns of that facet.

    Examples
    --------
    >>> import toricperm as tp
    >>> from toricperm.algebra.closedness import facet_matrix
    >>> facet_matrix([[0, 1, 2]]).tolist()
    [[2, 1, 0], [0, 1, 2]]
    """
    with limited(timeout=timeout, memory=memory, progress=progress) as budget:
        return _sorted(extreme_rays(_log_space(source, budget), budget))


def closedness(
    source: MatrixOrModel,
    *,
    timeout: float | None = None,
    memory: int | str | None = None,
    progress: bool | Progress | None = None,
) -> Closedness:
    """Decide whether a toric model holds all the limits of its distributions.

    It does exactly if every face of the polytope of its matrix is feasible, in the sense of `is_feasible`.

    Parameters
    ----------
    source : matrix or model
        The matrix M, without negative entries. The all-ones row always counts among its rows.
    timeout, memory, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    Closedness
        The answer, with a limit that the model lacks if there is one.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.closedness(tp.model("L", 4)).is_closed, tp.closedness(tp.model("S", 4)).is_closed
    (True, False)
    """
    with limited(timeout=timeout, memory=memory, progress=progress) as budget:
        return find_closedness(source, budget)


def find_closedness(source: MatrixOrModel, budget: Budget) -> Closedness:
    """Do what `closedness` does, within a budget."""
    model = design_of(source)
    face, grounds = infeasible_face(model, budget)
    return Closedness(face is None, grounds, None if face is None else find_membership(model, face.astype(int), budget))


def infeasible_face(model: Design, budget: Budget) -> tuple[Array | None, str]:
    """Mark a face that is not feasible, if there is one, and give the grounds.

    Every face is feasible if the rows give all the facets: if the columns span every non-negative vector of their
    linear span.
    """
    matrix = exponent_matrix(model)
    if (face := _random_infeasible_face(matrix, budget)) is None:
        # Each inequality is a step of the search, so it starts from the rows or the columns, whichever are fewer.
        if len(matrix) <= max(matrix.width, _FEW_ROWS):
            columns = with_ones(matrix).transposed()
            rays = SparseRows.from_dense(extreme_rays(RowSpace.of(columns, budget), budget))
            if (positions_in(columns, rays) >= 0).all():
                return None, f"its rows alone cut out the polytope, with {len(rays):,} vertices"
        facets = extreme_rays(_log_space(model, budget), budget) == 0
        face = next((facet for facet in facets if (feasible_hull(matrix, facet) != facet).any()), None)
        if face is None:
            return None, f"each of the {len(facets):,} facets of the polytope is feasible"
    return face, "a face of the polytope is not feasible"


def _random_infeasible_face(matrix: SparseRows, budget: Budget) -> Array | None:
    """Climb from a vertex by adding random columns, and look at each face on the way."""
    rng, full = np.random.default_rng(0), with_ones(matrix)
    for _ in range(_CHAINS_OF_FACES):
        face = np.zeros(matrix.width, bool)
        while not face.all():
            budget.check("looking for a face that is not feasible")
            face[rng.choice(np.flatnonzero(~face), 1 + face.sum() // 8)] = True
            face = facial_set(full, face, budget)
            if (feasible_hull(matrix, face) != face).any():
                return face
    return None
