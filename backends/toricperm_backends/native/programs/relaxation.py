"""The linear relaxation of a fibre: the real points `point + y @ basis` that are non-negative."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.native.programs import pivoting
from toricperm_backends.native.programs.pivoting import CLOSED, EMPTY, LARGEST, OPTIMAL, OVERFLOW, UNFINISHED
from toricperm_backends.sparse_rows import Array, largest_entry

# Row 1 is kept for a bound on the cost, and the last row for the objective that leads to a first vertex.
_LEVEL, _FIRST_VARIABLE, _SPARE = 1, 2, -1
# What a call of a kernel costs, roughly, in the units of a `WorkAllowance`.
_WORK_A_CALL, _ENTRIES_A_UNIT = 150, 4


def _narrowed(table: Array) -> Array:
    return table.astype(np.int64 if largest_entry(table) < LARGEST else object, copy=False)


class Relaxation:
    """A vertex of the relaxation, which moves as forms are minimised. The rows of `basis` are independent.

    A form is named by its row: `variables` are the rows of the point's entries, `coordinates` those of y, and `costs`
    those of the given forms, each of which is a vector of coefficients of y. Call `find_vertex` first.
    """

    __slots__ = ("_budget", "_labels", "_table", "coordinates", "costs", "variables")

    def __init__(self, point: Array, basis: Array, costs: Array, budget: Budget) -> None:
        rank, width = basis.shape
        self.variables = range(_FIRST_VARIABLE, _FIRST_VARIABLE + width)
        self.coordinates = range(self.variables.stop, self.variables.stop + rank)
        self.costs = range(self.coordinates.stop, self.coordinates.stop + len(costs))
        budget.reserve(16 * (self.costs.stop + 1) * (rank + 1))
        table = np.zeros((self.costs.stop + 1, rank + 1), np.result_type(point, basis, costs))
        table[0, 0], table[_FIRST_VARIABLE : self.variables.stop, 0] = 1, point
        table[_FIRST_VARIABLE:_SPARE, 1:] = np.vstack([basis.T, np.eye(rank, dtype=np.int64), costs])
        self._table, self._labels, self._budget = _narrowed(table), np.zeros(rank + 1, np.int64), budget

    def copy(self) -> Relaxation:
        """The two share their arrays, as no method changes an array in place."""
        twin = Relaxation.__new__(Relaxation)
        twin.variables, twin.coordinates, twin.costs = self.variables, self.coordinates, self.costs
        twin._table, twin._labels, twin._budget = self._table, self._labels, self._budget
        return twin

    def _run(self, kernel: Callable[..., int], *arguments: int) -> int:
        """Run a kernel to its end: compiled, or by Python for as long as the entries are too large for that."""
        while True:
            status = OVERFLOW
            if self._table.dtype != object:
                table, labels = self._table.copy(), self._labels.copy()
                status = kernel(table, labels, *arguments)
            if status == OVERFLOW:
                table, labels = self._table.astype(object), self._labels.copy()
                status = kernel.py_func(table, labels, *arguments)  # type: ignore[attr-defined]
                table = _narrowed(table)
            self._table, self._labels = table, labels
            self._budget.spend(_WORK_A_CALL + table.size // _ENTRIES_A_UNIT)
            if status != UNFINISHED:
                return status
            self._budget.check()

    def _set_row(self, row: int, entries: Array) -> None:
        self._table = self._table.astype(np.result_type(self._table, entries := _narrowed(entries)))
        self._table[row] = entries

    def find_vertex(self) -> bool:
        """Go to a vertex, and return False if the relaxation is empty."""
        self._run(pivoting.enter_constraints, self.variables.stop)
        self._set_row(_SPARE, np.repeat(self._table[0, :1], len(self._labels)))
        found = self._run(pivoting.restore, self.variables.stop, len(self._table) - 1) == OPTIMAL
        self._set_row(_SPARE, np.zeros_like(self._labels))
        return found

    def minimise(self, row: int, sign: int = 1) -> Array | None:
        """Go to the least value of `sign` times a form. If there is none, return the y of a ray on which it falls."""
        self._budget.check()
        column = self._run(pivoting.descend, self.variables.stop, row, sign)
        return self._table[self.coordinates, column].astype(object) if column else None

    def value(self, row: int) -> Fraction:
        return Fraction(int(self._table[row, 0]), int(self._table[0, 0]))

    def exceeds(self, row: int, bound: int) -> bool:
        return self._table.item(row, 0) > bound * self._table.item(0, 0)

    def integer_coordinates(self) -> Array:
        """Return y, rounded down."""
        return self._table[self.coordinates, 0].astype(object) // int(self._table[0, 0])

    def reduced_costs(self, row: int) -> Array:
        """Return a positive multiple of a form, up to a constant, as weights on the variables that are zero here."""
        weights, in_use = np.zeros(self.variables.stop, object), self._labels > 0
        in_use[0] = False
        weights[self._labels[in_use]] = self._table[row, in_use].tolist()
        return weights[_FIRST_VARIABLE:]

    def keep_optimal(self, row: int) -> None:
        """Keep only the face on which a form, which was just minimised, has its present value."""
        self._labels = np.where(np.append(False, self._table[row, 1:] != 0), CLOSED, self._labels)

    @property
    def is_point(self) -> bool:
        """Whether no variable is left that could move the vertex."""
        return bool((self._labels[1:] == CLOSED).all())

    def keep_below(self, row: int, level: int) -> None:
        """Keep only the points at which a form is at most `level`. The present vertex must be one."""
        slack: Any = -self._table[row].astype(object)
        slack[0] += level * int(self._table[0, 0])
        self._set_row(_LEVEL, slack)

    def undecided(self) -> tuple[int, int]:
        """Return the rows of the last coordinate that is a fraction here, and of the last that can vary; or 0."""
        kernel: Any = pivoting.last_undecided
        kernel = kernel.py_func if self._table.dtype == object else kernel
        return kernel(self._table, self._labels, self.coordinates.start, self.coordinates.stop)

    def is_nearer_above(self, row: int) -> bool:
        return 2 * (self._table.item(row, 0) % self._table.item(0, 0)) > self._table.item(0, 0)

    def section(self, row: int, steps: int, objective: int) -> Relaxation | None:
        """Return the part where a coordinate is `steps` above its value here, rounded down; None if that is empty.

        The objective is least at this vertex, and at that of the result.
        """
        part = self.copy()
        if part._run(pivoting.fix, objective, row, steps) == EMPTY:
            return None
        return part if part._run(pivoting.restore, self.variables.stop, objective) == OPTIMAL else None
