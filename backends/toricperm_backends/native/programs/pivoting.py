"""The simplex method on a table of integers, by Bareiss's division-free pivots.

Row i of a table is the linear form (table[i, 0] + sum of table[i, k] t_k) / table[0, 0]. Each t_k is the form in row
`labels[k]`, which is zero at the current vertex and may only grow. A column whose label is `CLOSED` is held at zero.
The rows from 1 up to `end` must stay non-negative.

Compiled, the kernels are exact for entries below `LARGEST`, and report an overflow beyond. The same source, run by
Python on a table of Python integers, has no limit.
"""

from typing import Any

from numba.extending import overload, register_jitable

from toricperm_backends.jit import kernel
from toricperm_backends.sparse_rows import Array

# Floats hold such entries exactly, and their products to within 2^52.
LARGEST = 2**52
CLOSED = -1
# Any other result is the column along which the objective falls without end.
OPTIMAL, EMPTY, OVERFLOW, UNFINISHED = 0, -1, -2, -3
# The greedy choice of a pivot can cycle. After so many steps without progress, Bland's rule takes over, which cannot.
_STALLED = 50
# Column 0 has no label, so its place counts those steps.
_STEPS_IN_PLACE = 0
_ENTRIES_A_CALL = 4_000_000


def _minor(a: int, b: int, c: int, d: int, divisor: int) -> int:
    """Return (a b - c d) / divisor, which is known to be an integer."""
    return (a * b - c * d) // divisor


@overload(_minor)
def _minor_in_64_bits(a: Any, b: Any, c: Any, d: Any, divisor: Any) -> Any:
    def minor(a: Any, b: Any, c: Any, d: Any, divisor: Any) -> Any:
        estimate = (float(a) * float(b) - float(c) * float(d)) / float(divisor)
        if abs(estimate) >= 256.0 * LARGEST:
            return LARGEST if estimate > 0 else -LARGEST
        # The products wrap round, but what the estimate leaves of their difference is small, and so comes out right.
        quotient = int(estimate)
        rest = a * b - c * d - quotient * divisor
        return quotient + rest // divisor if rest else quotient

    return minor


def _fits(entry: int) -> bool:
    return True


@overload(_fits)
def _fits_in_64_bits(entry: Any) -> Any:
    def fits(entry: Any) -> Any:
        return abs(entry) < LARGEST

    return fits


@register_jitable
def _pivot(table: Array, labels: Array, row: int, column: int) -> bool:
    """Make the form of a row the variable of a column. Return False on an overflow."""
    pivot, divisor, fits = table[row, column], table[0, 0], True
    sign = 1 if pivot > 0 else -1
    for other in range(len(table)):
        factor = sign * table[other, column]
        if other != row and (factor != 0 or sign * pivot != divisor):
            for k in range(len(labels)):
                if labels[k] != CLOSED:
                    table[other, k] = _minor(table[other, k], sign * pivot, factor, table[row, k], divisor)
                    fits &= _fits(table[other, k])
            table[other, column] = factor
    for k in range(len(labels)):
        table[row, k] = 0
    table[row, column], labels[column] = sign * pivot, row
    return fits


@register_jitable
def _is_better(top: int, bottom: int, best_top: int, best_bottom: int, wins_ties: bool) -> bool:
    """Say whether top / bottom is the smaller of two ratios, whose bottoms are positive."""
    difference = _minor(top, best_bottom, best_top, bottom, 1)
    return difference < 0 or (difference == 0 and wins_ties)


@register_jitable
def _cheapest_column(table: Array, labels: Array, objective: int, row: int, sign: int) -> int:
    """Return the column that moves a row in the direction `sign` at least cost, or 0 if none does."""
    best = 0
    for k in range(1, len(labels)):
        gain = sign * table[row, k]
        if labels[k] == CLOSED or gain <= 0:
            continue
        if best == 0 or _is_better(
            table[objective, k], gain, table[objective, best], sign * table[row, best], labels[k] < labels[best]
        ):
            best = k
    return best


@kernel
def enter_constraints(table: Array, labels: Array, end: int) -> int:
    """Exchange each variable that is not yet a constraint, and has the label 0, for one. Small pivots go first."""
    effort = 0
    for column in range(1, len(labels)):
        if labels[column] == 0:
            best = 0
            for row in range(1, end):
                if table[row, column] != 0 and (best == 0 or abs(table[row, column]) < abs(table[best, column])):
                    best = row
            if not _pivot(table, labels, best, column):
                return OVERFLOW
            effort += table.size
            if effort > _ENTRIES_A_CALL:
                return UNFINISHED
    return OPTIMAL


@kernel
def restore(table: Array, labels: Array, end: int, objective: int) -> int:
    """The dual method: meet the constraints, while no column would lower the objective."""
    for _ in range(1 + _ENTRIES_A_CALL // table.size):
        worst, greedy = 0, labels[_STEPS_IN_PLACE] < _STALLED
        for row in range(1, end):
            if table[row, 0] < 0 and (worst == 0 or (greedy and table[row, 0] < table[worst, 0])):
                worst = row
        column = _cheapest_column(table, labels, objective, worst, 1) if worst else 0
        if column == 0:
            labels[_STEPS_IN_PLACE] = 0
            return EMPTY if worst else OPTIMAL
        labels[_STEPS_IN_PLACE] = labels[_STEPS_IN_PLACE] + 1 if table[objective, column] == 0 else 0
        if not _pivot(table, labels, worst, column):
            return OVERFLOW
    return UNFINISHED


@kernel
def descend(table: Array, labels: Array, end: int, objective: int, sign: int) -> int:
    """The primal method: lower `sign` times the objective, while the constraints stay met."""
    for _ in range(1 + _ENTRIES_A_CALL // table.size):
        column, greedy = 0, labels[_STEPS_IN_PLACE] < _STALLED
        for k in range(1, len(labels)):
            if labels[k] != CLOSED and sign * table[objective, k] < 0:
                steeper = sign * table[objective, k] < sign * table[objective, column]
                if column == 0 or (steeper if greedy else labels[k] < labels[column]):
                    column = k
        best = 0
        for row in range(1, end if column else 0):
            if table[row, column] < 0 and (
                best == 0 or _is_better(table[row, 0], -table[row, column], table[best, 0], -table[best, column], False)
            ):
                best = row
        if best == 0:
            labels[_STEPS_IN_PLACE] = 0
            return column
        labels[_STEPS_IN_PLACE] = labels[_STEPS_IN_PLACE] + 1 if table[best, 0] == 0 else 0
        if not _pivot(table, labels, best, column):
            return OVERFLOW
    return UNFINISHED


@kernel
def fix(table: Array, labels: Array, objective: int, row: int, steps: int) -> int:
    """Hold a form that is not constant at its present value, rounded down, plus `steps`. `restore` must follow."""
    value = table[row, 0] // table[0, 0] + steps
    table[row, 0] = _minor(table[row, 0], 1, value, table[0, 0], 1)
    if not (_fits(value) and _fits(table[row, 0])):
        return OVERFLOW
    column = _cheapest_column(table, labels, objective, row, -1 if table[row, 0] > 0 else 1)
    if column == 0 and table[row, 0] == 0:
        column = _cheapest_column(table, labels, objective, row, -1)
    if column == 0:
        return EMPTY
    fits = _pivot(table, labels, row, column)
    table[row, 0], labels[column] = _minor(value, table[0, 0], 0, 0, 1), CLOSED
    return OPTIMAL if fits and _fits(table[row, 0]) else OVERFLOW


@kernel
def last_undecided(table: Array, labels: Array, first: int, end: int) -> tuple[int, int]:
    """Return the last of these rows whose value is a fraction, and the last that is not constant; or 0 for none."""
    fraction = varying = 0
    for row in range(first, end):
        if table[row, 0] % table[0, 0] != 0:
            fraction = row
        for k in range(1, len(labels)):
            if labels[k] != CLOSED and table[row, k] != 0:
                varying = row
    return fraction, varying
