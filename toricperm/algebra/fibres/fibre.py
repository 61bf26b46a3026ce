"""Fibres: the vectors of counts that have the same sufficient statistic."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from toricperm._core.display import Summarised, Summary
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm.algebra.bases.files import given_moves
from toricperm.algebra.design import (
    BareMatrix,
    ByOutcome,
    MatrixOrModel,
    MovesLike,
    design_of,
    flat_values,
    integers_by_outcome,
    numbers,
)
from toricperm.algebra.fibres.search import DEPTH, STEPS, STEPS_A_CALL, Search, advance, new_search
from toricperm.algebra.fibres.size import estimated_size, size_above
from toricperm.data.labels import in_outcome_order
from toricperm.data.matrices import integer_array
from toricperm.errors import InputError, TooLarge
from toricperm_backends.budget import UNLIMITED, Budget, default_memory, require_memory
from toricperm_backends.linalg.lattice import positive_grading
from toricperm_backends.linalg.row_order import positions_in
from toricperm_backends.linalg.row_space import rational_solution
from toricperm_backends.sparse_rows import SAFE_INTEGER, Array, SparseRows, exact_array, largest_entry

if TYPE_CHECKING:
    import networkx

# The points that one call may write.
_POINTS_A_BATCH = 2**14
# So few points are listed sooner than their number is estimated. A graph has room for fewer.
_FEW_POINTS, _FEW_NODES = 10**5, 10**4
# What networkx's dictionaries take.
_BYTES_AN_EDGE = 400


@dataclass(frozen=True, eq=False, repr=False)
class Fibre(Summarised):
    """The non-negative integer vectors u that have one value of A u.

    `fibre` returns one. It lists nothing until it is asked to.

    Attributes
    ----------
    matrix : SparseRows
        The matrix A.
    statistic : numpy.ndarray
        The value of A u.
    member : numpy.ndarray or None
        The point that the fibre was named by, if any.
    labels : sequence
        The outcome that each column stands for.

    Examples
    --------
    >>> import toricperm as tp
    >>> sorted(tp.fibre([[1, 2]], statistic=[4]).points().to_dense().tolist())
    [[0, 2], [2, 1], [4, 0]]
    """

    matrix: SparseRows
    statistic: Array
    member: Array | None = None
    labels: Sequence[Any] = ()

    def _non_negative_system(self) -> tuple[SparseRows, Array]:
        """Return the same equations without negative entries, by adding multiples of a positive grading."""
        matrix = self.matrix
        if (matrix.values > 0).all() and np.bincount(matrix.columns, minlength=matrix.width).all():
            return matrix, self.statistic
        if (grading := positive_grading(matrix)) is None:
            raise InputError("the matrix has no positive grading, so every fibre that has a point is infinite")
        grading = grading.astype(object)
        solution = rational_solution(matrix, self.statistic) if self.member is None else self.member.tolist()
        # Without a rational solution, any degree leaves the system unsolvable.
        degree = 0 if solution is None else int(grading @ np.array(solution, object))
        rows = np.column_stack([matrix.to_dense().astype(object), self.statistic.astype(object)])
        graded = np.append(grading, degree)
        shifts = np.maximum(-(rows[:, :-1] // grading).min(axis=1), 0)
        rows = np.vstack([rows + np.outer(shifts, graded), graded])
        return SparseRows.from_dense(rows[:, :-1]), exact_array(rows[:, -1])

    @cached_property
    def _usable(self) -> tuple[Array, SparseRows, Array]:
        """The columns that fit under the statistic, and the system that is left on them."""
        matrix, statistic = self._non_negative_system()
        fits = np.ones(matrix.width, bool)
        fits[matrix.columns[matrix.values > statistic[matrix.entry_rows]]] = False
        if largest_entry(statistic) * (int(fits.sum()) + 1) >= SAFE_INTEGER:
            raise TooLarge(f"a statistic of {largest_entry(statistic):,} is too large for a search of its fibre")
        if (statistic < 0).any():
            return np.zeros(0, np.int64), SparseRows.empty(1), np.ones(1, np.int64)
        rows = np.flatnonzero(statistic)
        kept = matrix.where(fits[matrix.columns]).take(rows)
        return np.flatnonzero(fits), kept.transposed().take(np.flatnonzero(fits)), statistic[rows]

    def _search(self) -> Search:
        return new_search(*self._usable[1:])

    def _next_batch(self, search: Search, until: int) -> SparseRows:
        usable = self._usable[0].astype(np.int32)
        room = 16 * _POINTS_A_BATCH + len(usable)
        ends = np.zeros(_POINTS_A_BATCH + 1, np.int64)
        columns, values = np.empty(room, np.int64), np.empty(room, np.int64)
        found = advance(search, min(until, search.state[STEPS] + STEPS_A_CALL), ends, columns, values)
        filled = ends[found]
        return SparseRows(ends[: found + 1].copy(), usable[columns[:filled]], values[:filled].copy(), self.matrix.width)

    def batches(self, budget: Budget = UNLIMITED) -> Iterator[SparseRows]:
        """Yield all the points, one a row, in batches that may be empty. Memory stays constant.

        Parameters
        ----------
        budget : Budget, optional
            The limits of a computation that this is part of.
        """
        search, found = self._search(), 0
        while search.state[DEPTH] >= 0:
            budget.check(f"{found:,} points of the fibre")
            yield (batch := self._next_batch(search, SAFE_INTEGER))
            found += len(batch)

    def points_within(self, max_points: int, max_steps: int = SAFE_INTEGER) -> SparseRows | None:
        """Return all the points, one a row, or None if they pass either limit.

        Parameters
        ----------
        max_points : int
            The most points to list.
        max_steps : int, optional
            The most steps to take. A step looks at one entry of the matrix, and a second has about 10^8.
        """
        search, batches, found = self._search(), [], 0
        while search.state[DEPTH] >= 0:
            batches.append(self._next_batch(search, max_steps))
            found += len(batches[-1])
            if found > max_points or (search.state[STEPS] >= max_steps and search.state[DEPTH] >= 0):
                return None
        return SparseRows.stack(batches)

    def points(
        self, *, timeout: float | None = None, memory: int | str | None = None, progress: bool | Progress | None = None
    ) -> SparseRows:
        """Return all the points, one a row; ``to_dense()`` makes an array. Refuse if they cannot fit in memory.

        Parameters
        ----------
        timeout, memory, progress
            Limits on the run; see `markov_basis`.
        """
        with limited(timeout=timeout, memory=memory, progress=progress) as budget:
            return list_points(self, budget)

    def count(
        self,
        backend: str = "auto",
        *,
        timeout: float | None = None,
        memory: int | str | None = None,
        progress: bool | Progress | None = None,
    ) -> int:
        """Return the exact number of points.

        Two-way tables are counted from their margins, and a large fibre of few dimensions by barvinok if that is
        installed. Otherwise each point is visited, unless there seem to be more than 10^10.

        Parameters
        ----------
        backend : str
            "auto", "barvinok", or "native" to do without it.
        timeout, memory, progress
            Limits on the run; see `markov_basis`.

        Examples
        --------
        >>> import toricperm as tp
        >>> tp.fibre(tp.table_model((3, 5)), statistic=[65, 25, 45, 10, 62, 13, 11, 39]).count()
        239382173
        """
        with limited(timeout=timeout, memory=memory, progress=progress) as budget:
            return count_fibre(self, backend, budget)

    def estimated_size(self) -> float:
        """Estimate the number of points by random descents. It errs low where dead ends are common."""
        return estimated_size(*self._usable[1:])

    def _refuse_above(self, most: int, purpose: str) -> None:
        if size := size_above(*self._usable[1:], most):
            raise TooLarge(f"the fibre has {size} points, and at most {most:,} {purpose}")

    def graph(
        self,
        moves: MovesLike,
        *,
        timeout: float | None = None,
        memory: int | str | None = None,
        progress: bool | Progress | None = None,
    ) -> networkx.Graph:
        """Return the graph whose nodes are the points, as tuples, and whose edges are steps by a move.

        Parameters
        ----------
        moves : MarkovBasis, binomials, matrix or path
            An edge's attribute ``move`` is the position of its move among these. A row outside the kernel makes no
            edge.
        timeout, memory, progress
            Limits on the run; see `markov_basis`.
        """
        import networkx

        width = self.matrix.width
        with limited(timeout=timeout, memory=memory, progress=progress) as budget:
            steps = given_moves(moves, BareMatrix(self.matrix, self.labels or numbers(width), ())).moves
            node_bytes = _BYTES_AN_EDGE + 24 * width
            if (points := self.points_within(_FEW_NODES, STEPS_A_CALL)) is None:
                self._refuse_above(default_memory() // node_bytes, "fit in memory as a graph")
                points = list_points(self, budget)
            require_memory(len(points) * node_bytes, f"the graph of a fibre of {len(points):,} points")
            edges = _steps_between(points, steps, budget)
        nodes = list(map(tuple, points.to_dense().tolist()))
        graph = networkx.Graph()
        graph.add_nodes_from(nodes)
        graph.add_edges_from((nodes[start], nodes[end], {"move": move}) for start, end, move in edges)
        return graph

    def summary(self) -> Summary:
        """Return what the fibre prints."""
        few = self.points_within(_FEW_POINTS, STEPS_A_CALL)
        size = "not listed; see count() and estimated_size()" if few is None else f"{len(few):,}"
        return Summary("Fibre", [("cells", f"{self.matrix.width:,}"), ("points", size)])


def count_fibre(whole: Fibre, backend: str, budget: Budget) -> int:
    """Do what `Fibre.count` does, within a budget."""
    from toricperm.algebra.fibres.counting import count_points

    return count_points(*whole._usable[1:], backend, budget)


def list_points(whole: Fibre, budget: Budget) -> SparseRows:
    """Do what `Fibre.points` does, within a budget."""
    if (few := whole.points_within(_FEW_POINTS, STEPS_A_CALL)) is not None:
        return few
    usable, _, statistic = whole._usable
    entries = min(len(usable), int(statistic.sum())) if whole.member is None else int(np.count_nonzero(whole.member))
    whole._refuse_above(default_memory() // (16 + 24 * entries), "fit in memory")
    return SparseRows.stack(list(whole.batches(budget)))


def _steps_between(points: SparseRows, moves: SparseRows, budget: Budget) -> list[list[int]]:
    """Return (point, point, move) for every step that subtracts a move and stays among the points."""
    holders, needs, dense = points.transposed(), moves.positive_part(), points.to_dense()
    missing = np.bincount(needs.entry_rows[holders.lengths[needs.columns] == 0], minlength=len(needs))
    starts, used, count = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)], 0
    for move in np.flatnonzero((missing == 0) & (needs.lengths > 0)).tolist():
        columns, values = needs.row(move)
        candidates = holders.row(columns[0])[0]
        starts.append(candidates[(dense[np.ix_(candidates, columns)] >= values).all(axis=1)])
        used.append(np.full(len(starts[-1]), move))
        count += len(starts[-1])
        require_memory(count * _BYTES_AN_EDGE, f"a graph of more than {count:,} edges")
        budget.check()
    start, by = np.concatenate(starts), np.concatenate(used)
    end = positions_in(points, points.take(start) - moves.take(by))
    return np.column_stack([start, end, by])[end >= 0].tolist()


def fibre(matrix: MatrixOrModel, point: ByOutcome | None = None, *, statistic: ByOutcome | None = None) -> Fibre:
    """Return the vectors of counts that share a sufficient statistic.

    Parameters
    ----------
    matrix : matrix or model
        As for `markov_basis`.
    point : sequence of int, dict or series, optional
        A count for each outcome. Labelled counts are matched to the outcomes, and one that is left out is 0. A table
        model also takes a table of its shape.
    statistic : sequence of int, dict or series, optional
        In place of a point, the value of each row of the matrix. Labelled values are matched to the rows' names.

    Returns
    -------
    Fibre
        It can be counted, listed or made a graph.

    Examples
    --------
    The 3 x 3 tables whose margins are all 1 are the permutation matrices.

    >>> import toricperm as tp
    >>> tp.fibre(tp.table_model((3, 3)), statistic=[1] * 6).count()
    6
    """
    source = design_of(matrix)
    if (point is None) == (statistic is None):
        raise InputError("name a fibre by a point or by its statistic, and not by both")
    if point is None:
        if hasattr(statistic, "keys"):
            statistic = in_outcome_order(statistic, source.statistics, "a value in the statistic")
        image = integer_array(flat_values(statistic, len(source.design), "the statistic", "rows"), "the statistic")
        return Fibre(source.design, image, None, source.outcomes)
    counts = integers_by_outcome(source, point, "the point", "a count")
    if (counts < 0).any():
        raise InputError(f"a point of a fibre has no negative entry, but this one has {counts.min()}")
    return Fibre(source.design, exact_array(source.design.dot(counts)), counts, source.outcomes)
