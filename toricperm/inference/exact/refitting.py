"""The likelihood ratio against a larger model of counts, for many tables of one fibre at once.

Each fit starts from that of the smaller model, which all the tables share. Proportional scaling ends most of them in a
few passes. It crawls towards a boundary, where Newton's method still gains a digit in every step or two.
"""

from __future__ import annotations

from math import exp, log, sqrt
from typing import NamedTuple

import numpy as np

from toricperm.inference.exact.tables import Tables
from toricperm_backends.jit import kernel
from toricperm_backends.linalg.lattice import independent_rows
from toricperm_backends.sparse_rows import Array, SparseRows, largest_entry

_LARGEST_ENTRY = 1000  # Past this a matrix needs the conditioning that only the general fit has.
_MOST_ROWS = 3000  # Newton's method holds their square.
_GAIN = 1e-10  # A fit ends when a pass or a step adds less than this to twice the log-likelihood.
_PASSES, _STEPS = 60, 200
_SHORTEST, _LONG = 1e-12, 4.0  # Of a step, as a multiple of Newton's.
_FLAT = 1e-12  # A pivot that is this share of its diagonal entry is rounding.


class Larger(NamedTuple):
    """The model's rows, if it has only zeros and ones, and the columns of a basis of its rows."""

    row_starts: Array
    cells: Array
    column_starts: Array
    rows: Array
    entries: Array
    rank: int

    @classmethod
    def of(cls, matrix: SparseRows) -> Larger | None:
        if largest_entry(matrix.values) > _LARGEST_ENTRY or len(matrix) > _MOST_ROWS:
            return None
        sets = matrix.without_zero_rows() if (matrix.values == 1).all() else SparseRows.empty(matrix.width)
        basis = matrix.take(independent_rows(matrix)).transposed()
        indices = (np.array(each, np.int64) for each in (sets.starts, sets.columns, basis.starts, basis.columns))
        return cls(*indices, basis.values.astype(float), basis.width)  # type: ignore[call-arg, arg-type]


@kernel
def _scaled(model: Larger, counts: Array, fitted: Array, margins: Array) -> bool:
    starts, cells = model.row_starts, model.cells
    for row in range(len(margins)):
        margins[row] = 0
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            margins[row] += counts[np.uint64(cells[entry])]
    for _ in range(_PASSES if len(margins) else 0):
        gain = 0.0
        for row in range(len(margins)):
            total = 0.0
            for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                total += fitted[np.uint64(cells[entry])]
            if total > 0:
                factor = margins[row] / total
                gain += (margins[row] - total) * (factor - 1)
                for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                    fitted[np.uint64(cells[entry])] *= factor
        if gain < _GAIN:
            return True
    return False


@kernel
def _solve(lower: Array, vector: Array) -> float:
    """Solve in place by Cholesky's method, with no step in flat directions. Return the vector times the solution."""
    product = 0.0
    for row in range(len(vector)):
        for column in range(row + 1):
            rest = lower[row, column]
            for inner in range(column):
                rest -= lower[row, inner] * lower[column, inner]
            if column < row:
                lower[row, column] = rest * lower[column, column]
                vector[row] -= lower[row, column] * vector[column]
            else:
                lower[row, row] = 1 / sqrt(rest) if rest > _FLAT * lower[row, row] else 0.0
        vector[row] *= lower[row, row]
        product += vector[row] ** 2
    for row in range(len(vector) - 1, -1, -1):
        vector[row] *= lower[row, row]
        for column in range(row):
            vector[column] -= lower[row, column] * vector[row]
    return product


@kernel
def _gain(counts: Array, fitted: Array, change: Array, length: float) -> float:
    gain = 0.0
    for cell in range(len(counts)):
        gain += counts[cell] * length * change[cell] - fitted[cell] * np.expm1(length * change[cell])
    return gain


@kernel
def _climbed(model: Larger, counts: Array, fitted: Array) -> bool:
    starts, rows, entries = model.column_starts, model.rows, model.entries
    for _ in range(_STEPS):
        information, step, change = np.zeros((model.rank, model.rank)), np.zeros(model.rank), np.zeros(len(counts))
        for cell in range(len(counts)):
            for entry in range(starts[cell], starts[cell + 1]):
                step[rows[entry]] += entries[entry] * (counts[cell] - fitted[cell])
                for other in range(starts[cell], entry + 1):
                    information[rows[entry], rows[other]] += entries[entry] * entries[other] * fitted[cell]
        if _solve(information, step) < 10 * _GAIN:
            return True
        for cell in range(len(counts)):
            for entry in range(starts[cell], starts[cell + 1] if fitted[cell] else 0):
                change[cell] += entries[entry] * step[rows[entry]]
        length, gain = 1.0, _gain(counts, fitted, change, 1.0)
        while not gain > 0 and length > _SHORTEST:
            length /= 2
            gain = _gain(counts, fitted, change, length)
        # Towards a boundary, a step only divides the vanishing cells by e, and a longer one goes on gaining.
        if length == 1 and _gain(counts, fitted, change, _LONG) > gain:
            length = _LONG
        for cell in range(len(counts)):
            fitted[cell] *= exp(length * change[cell])
    return False


@kernel
def likelihood_ratios(model: Larger, expected: Array, tables: Tables) -> Array:
    """Return twice the log-likelihood that each table gains over the `expected` counts, or NaN if its fit fails."""
    ratios, counts, fitted = np.empty(len(tables.starts) - 1), np.empty(len(expected)), np.empty(len(expected))
    margins = np.empty(len(model.row_starts) - 1)
    for table in range(len(ratios)):
        for cell in range(len(expected)):
            counts[cell], fitted[cell] = 0, expected[cell]
        for entry in range(tables.starts[table], tables.starts[table + 1]):
            counts[tables.cells[entry]] = tables.counts[entry]
        gain = 0.0 if _scaled(model, counts, fitted, margins) or _climbed(model, counts, fitted) else np.nan
        for cell in range(len(expected)):
            gain += counts[cell] - fitted[cell]
            if counts[cell]:
                gain += counts[cell] * log(fitted[cell] / expected[cell])
        ratios[table] = 2 * gain
    return ratios
