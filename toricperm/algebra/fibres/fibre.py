"""Fibres: the vectors of counts that have the same sufficient statistic."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import inf, log10
from typing import TYPE_CHECKING, Any

import numpy as np

from toricperm._core.display import Summarised, Summary
from toricperm._core.limits import limited
from toricperm.algebra.arguments import design_of, move_rows
from toricperm.algebra.fibres.search import DEPTH, STEPS, Search, advance, new_search, probe
from toricperm.algebra.fibres.size import log10_gaussian_size
from toricperm.data.matrices import integer_array
from toricperm.errors import InputError, TooLarge
from toricperm_backends.budget import Budget, default_memory, require_memory
from toricperm_backends.linalg.row_order import positions_in
from toricperm_backends.sparse_rows import SAFE_INTEGER, Array, SparseRows, exact_array, largest_entry

if TYPE_CHECKING:
    import networkx

MAX_COUNTED = 10**10
_STEPS_A_CALL = 10**7
_POINTS_A_BATCH = 2**14
_PROBES = 2000
# The normal approximation is rough, so it refuses only what is far past a limit.
_MARGIN = 1000
_BYTES_AN_EDGE = 400


@dataclass(frozen=True, eq=False, repr=False)
class Fibre(Summarised):
    """The non-negative integer vectors u with `matrix` u = `statistic`. `member` is one of them, if known.

    A step of the search looks at one entry of the matrix; a second has about 10^8. `limits` are `timeout`,
    `memory` and `progress`, as for `markov_basis`.
    """

    matrix: SparseRows
    statistic: Array
    member: Array | None = None

    def _non_negative_system(self) -> tuple[SparseRows, Array]:
        """Return the same equations without negative entries, by adding multiples of a positive grading."""
        matrix = self.matrix
        if (matrix.values > 0).all() and np.bincount(matrix.columns, minlength=matrix.width).all():
            return matrix, self.statistic
        from toricperm_backends.linalg.lattice import positive_grading
        from toricperm_backends.linalg.row_space import rational_solution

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
        found = advance(search, min(until, search.state[STEPS] + _STEPS_A_CALL), ends, columns, values)
        filled = ends[found]
        return SparseRows(ends[: found + 1].copy(), usable[columns[:filled]], values[:filled].copy(), self.matrix.width)

    def batches(self, budget: Budget | None = None) -> Iterator[SparseRows]:
        """Yield all the points, one a row, in batches that may be empty. Memory stays constant."""
        budget, search, found = budget or Budget(), self._search(), 0
        while search.state[DEPTH] >= 0:
            budget.check(f"{found:,} points of the fibre")
            yield (batch := self._next_batch(search, SAFE_INTEGER))
            found += len(batch)

    def points_within(self, max_points: int, max_steps: int = SAFE_INTEGER) -> SparseRows | None:
        """Return all the points, one a row, or None if they pass either limit."""
        search, batches, found = self._search(), [], 0
        while search.state[DEPTH] >= 0:
            batches.append(self._next_batch(search, max_steps))
            found += len(batches[-1])
            if found > max_points or (search.state[STEPS] >= max_steps and search.state[DEPTH] >= 0):
                return None
        return SparseRows.stack(batches)

    def points(self, **limits: Any) -> SparseRows:
        """Return all the points, one a row; `to_dense()` makes an array. Refuse if they cannot fit."""
        if (few := self.points_within(10**5, _STEPS_A_CALL)) is not None:
            return few
        entries = min(len(self._usable[0]), int(self._usable[2].sum()))
        if self.member is not None:
            entries = int(np.count_nonzero(self.member))
        most = default_memory() // (16 + 24 * entries)
        self._refuse_above(most, "fit in memory")
        with limited(**limits) as budget:
            return SparseRows.stack(list(self.batches(budget)))

    def count(self, **limits: Any) -> int:
        """Return the number of points, without keeping them."""
        search, nothing, found = self._search(), np.zeros(0, np.int64), 0
        with limited(**limits) as budget:
            while search.state[DEPTH] >= 0:
                if _STEPS_A_CALL <= search.state[STEPS] < 2 * _STEPS_A_CALL:
                    self._refuse_above(MAX_COUNTED, "can be counted")
                budget.check(f"{found:,} points of the fibre")
                found += advance(search, search.state[STEPS] + _STEPS_A_CALL, nothing, nothing, nothing)
        return found

    def estimated_size(self) -> float:
        """Estimate the number of points by random descents. It errs low where dead ends are common."""
        search, rng = self._search(), np.random.default_rng(0)
        weights: list[float] = []
        while len(weights) < _PROBES and search.state[STEPS] < 2 * _STEPS_A_CALL:
            weights.append(probe(search, rng.random(len(search.alive))))
        return sum(weights) / len(weights)

    def _refuse_above(self, most: int, purpose: str) -> None:
        if (estimate := self.estimated_size()) > most and estimate < inf:
            size = f"about {estimate:.1e}"
        elif (digits := log10_gaussian_size(*self._usable[1:])) > log10(most * _MARGIN):
            size = f"roughly 1e+{round(digits)}"
        else:
            return
        raise TooLarge(f"the fibre has {size} points, and at most {most:,} {purpose}")

    def graph(self, moves: Any, **limits: Any) -> networkx.Graph:
        """Return the graph whose nodes are the points, as tuples, and whose edges are steps by a move.

        An edge's attribute `move` is the position of its move. A move outside the kernel makes no edge.
        """
        import networkx

        steps = move_rows(moves, self.matrix.width)
        node_bytes = _BYTES_AN_EDGE + 24 * self.matrix.width
        if (points := self.points_within(10**4, _STEPS_A_CALL)) is None:
            self._refuse_above(default_memory() // node_bytes, "fit in memory as a graph")
            points = self.points(**limits)
        require_memory(len(points) * node_bytes, f"the graph of a fibre of {len(points):,} points")
        nodes = list(map(tuple, points.to_dense().tolist()))
        graph = networkx.Graph()
        graph.add_nodes_from(nodes)
        with limited(**limits) as budget:
            edges = _steps_between(points, steps, budget)
        graph.add_edges_from((nodes[start], nodes[end], {"move": move}) for start, end, move in edges)
        return graph

    def summary(self) -> Summary:
        few = self.points_within(10**5, _STEPS_A_CALL)
        size = "not listed; see count() and estimated_size()" if few is None else f"{len(few):,}"
        return Summary("Fibre", [("cells", f"{self.matrix.width:,}"), ("points", size)])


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


def fibre(matrix: Any, point: Any = None, *, statistic: Any = None) -> Fibre:
    """Return the fibre of a matrix or model through the counts `point`, or the one with this `statistic`."""
    rows = design_of(matrix)
    if (point is None) == (statistic is None):
        raise InputError("name a fibre by a point or by its statistic, and not by both")
    if point is None:
        image = integer_array(statistic, "the statistic").ravel()
        if len(image) != len(rows):
            raise InputError(f"the statistic has {len(image)} entries, but the matrix has {len(rows)} rows")
        return Fibre(rows, image)
    counts = integer_array(point, "the point").ravel()
    if len(counts) != rows.width:
        raise InputError(f"the point has {len(counts)} entries, but the matrix has {rows.width} columns")
    if (counts < 0).any():
        raise InputError(f"a point of a fibre has no negative entry, but this one has {counts.min()}")
    return Fibre(rows, exact_array(rows.dot(counts)), counts)
