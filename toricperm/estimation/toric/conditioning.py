"""The maximum likelihood fit of any row space, in coordinates that keep Newton's method well conditioned.

The coordinates are the logarithms of the fitted counts in a few pivot cells. The basis that belongs to them is found
in exact arithmetic, so it does not depend on how the rows were scaled, shifted or mixed. The pivots change as the fit
goes on: a cell with a huge entry is a good pivot while its fitted count matters, and a bad one once that has vanished.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from toricperm.errors import CouldNotFinish, TooLarge
from toricperm_backends.budget import Budget, require_memory
from toricperm_backends.linalg.lattice import independent_rows
from toricperm_backends.linalg.row_space import exact_product
from toricperm_backends.sparse_rows import SAFE_INTEGER, Array, SparseRows, largest_entry

MAX_STEPS = 5000
LARGEST_RATIO = 1e100  # With this and the floor below, no product or square leaves the range of a float.
_LEAST_LOG = -600.0  # Smaller fitted counts are raised to this where they only steer.
_NEGLIGIBLE = 1e-150  # No error in a statistic that is below this can come from cells above the floor.
_MISMATCH = 1e-11  # The relative error in each statistic at which the fit is accepted.
_WORST_ENTRY = 100.0  # The pivots change once an entry of the weighted basis passes this.
_LONGEST_STEP = 1024.0  # The most Newton steps that the line search takes at once, down an exponential tail.


def _quotients(numerators: Array, denominator: int) -> Array:
    """Divide integers of any size, with one rounding."""
    if numerators.dtype != object and denominator < SAFE_INTEGER:
        return numerators / denominator
    if largest_entry(numerators) > denominator * 10**300:
        raise _too_wide()
    return (numerators.astype(object) / denominator).astype(float)


def _too_wide() -> TooLarge:
    return TooLarge(f"the matrix has entries more than {LARGEST_RATIO:.0e} times others that cannot be scaled apart")


@dataclass(frozen=True, eq=False)
class Coordinates:
    """The basis `inverse @ rows / scale` of the space of the independent `rows`: the identity on the `pivots`."""

    rows: Array
    pivots: Array
    inverse: Array
    scale: int

    @classmethod
    def of(cls, independent: SparseRows) -> Coordinates:
        size = f"{len(independent):,} x {independent.width:,}"
        require_memory(150 * len(independent) * independent.width, f"the exact basis of a {size} matrix")
        return cls._preferring(independent.to_dense(), np.zeros(0, int))

    @classmethod
    def _preferring(cls, rows: Array, columns: Array) -> Coordinates:
        """Take the pivots from these columns as far as they are independent, and then from left to right."""
        from flint import fmpz_mat

        order, pivots, tried = np.append(columns, np.arange(rows.shape[1])), columns[:0], len(rows)
        while len(pivots) < len(rows):
            pivots, tried = order[independent_rows(SparseRows.from_dense(rows[:, order[:tried]].T))], 4 * tried
        inverse, scale = fmpz_mat(rows[:, pivots].tolist()).inv().numer_denom()
        return cls(rows, pivots, np.array(list(map(int, inverse.entries())), object).reshape(len(rows), -1), int(scale))

    @cached_property
    def rounded(self) -> Array:
        if abs(rounded := _quotients(exact_product(self.inverse, self.rows), self.scale)).max() > LARGEST_RATIO:
            raise _too_wide()
        return rounded

    def weighted(self, logs: Array) -> Array:
        """Return the basis in the metric of the information at these log-counts. It stays 1 on the pivots."""
        roots = np.exp(np.maximum(logs, _LEAST_LOG) / 2)
        return self.rounded * roots / roots[self.pivots, None]

    def suited_to(self, logs: Array, budget: Budget) -> Coordinates:
        """Return coordinates in which no weighted entry is large, so that the information is near the identity.

        Making a large entry's column a pivot multiplies the weighted volume of the pivots by it, so this ends.
        """
        weighted, pivots = self.weighted(logs), self.pivots.copy()
        noise = 1e-12 * abs(weighted).max()
        # Floating point proposes exchanges until it sees only its own rounding, and the basis is then found anew.
        for _ in pivots:
            row, column = np.unravel_index(abs(weighted).argmax(), weighted.shape)
            if abs(weighted[row, column]) <= max(_WORST_ENTRY, noise):
                break
            budget.check("conditioning the matrix")
            pivots[row], pivot_row = column, weighted[row] / weighted[row, column]
            weighted -= np.outer(weighted[:, column], pivot_row)
            weighted[row] = pivot_row
        if (pivots == self.pivots).all():
            return self
        return self._preferring(self.rows, pivots).suited_to(logs, budget)

    def to_rows(self) -> Array:
        """Return the matrix that turns coefficients of the basis into those of the rows."""
        return _quotients(self.inverse.T, self.scale)


def log_linear_maximum(coordinates: Coordinates, counts: Array, budget: Budget) -> tuple[Array, int]:
    """Return the logarithms of the fitted counts, and the number of steps. All the cells are in the facial set.

    The row space holds the constants. The logarithms are kept as integers, in units so small that rounding never moves
    them out of it, and the fit is accepted only when it expects every observed statistic.
    """
    rows = coordinates.rows.astype(object)
    unit, statistics = largest_entry(rows) << 100, rows @ counts.astype(np.int64).astype(object)
    exact_logs = np.full(len(counts), round(Fraction(np.log(counts.mean())) * unit), object)
    for steps in range(MAX_STEPS):
        budget.check(f"Newton's method, step {steps + 1}")
        logs = _quotients(exact_logs, unit)
        coordinates, fitted = coordinates.suited_to(logs, budget), np.exp(logs)
        errors = _quotients(coordinates.inverse @ statistics, coordinates.scale) - coordinates.rounded @ fitted
        errors[abs(errors) <= _MISMATCH * (abs(coordinates.rounded) @ fitted) + _NEGLIGIBLE] = 0.0
        if not errors.any():
            return logs, steps
        weighted, roots = coordinates.weighted(logs), np.exp(np.maximum(logs[coordinates.pivots], _LEAST_LOG) / 2)
        step = np.linalg.solve(weighted @ weighted.T, errors / roots) / roots
        step *= _step_length(logs, step @ coordinates.rounded, float(step @ errors), np.log(2 * counts.sum()))
        # The step is widened first, as the inverse may have large entries that cancel.
        widening = largest_entry(coordinates.inverse) * len(step)
        whole = np.array([round(Fraction(value) * unit * widening) for value in step.tolist()], object)
        exact_logs += (whole @ coordinates.inverse // (coordinates.scale * widening)) @ rows
    raise CouldNotFinish(f"the fit did not converge in {MAX_STEPS:,} steps of Newton's method")


def _step_length(logs: Array, change: Array, slope: float, ceiling: float) -> float:
    """Return about how far along `change` the likelihood rises, given its `slope` at the start.

    Slopes show gains that are lost in the rounding of the likelihood itself. No logarithm may pass the `ceiling`.
    """

    def slope_lost(length: float) -> float:
        moved = length * change
        growth = np.exp(np.maximum(logs, logs + moved)) * -np.expm1(-abs(moved))
        return float(abs(change) @ growth)

    longest = float(((ceiling - logs[change > 0]) / change[change > 0]).min(initial=_LONGEST_STEP))
    length = min(1.0, longest / 2)
    while slope_lost(length) > 1.5 * slope and length > 1e-300:
        length /= 2
    while 2 * length < longest and slope_lost(2 * length) < slope:
        length *= 2
    return length
