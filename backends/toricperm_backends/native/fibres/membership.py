"""Finds a point in the fibre of an integer vector, by one normal form for each lift; and from that, components.

Once the earlier layers are not negative, circuits mend the next one at the cost of its last variable x and of later
layers. The lift's Gröbner basis then makes x as large as it can be. If it stays negative, the fibre is empty.
"""

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.errors import Unsupported
from toricperm_backends.linalg.flag import lifting_flag
from toricperm_backends.linalg.tableau import circuits
from toricperm_backends.native.buchberger.reduction import indexed, reduced_by
from toricperm_backends.native.buchberger.store import TOO_LARGE
from toricperm_backends.native.routes.project_and_lift import Lifting
from toricperm_backends.native.tuning import ENTRIES_A_QUESTION
from toricperm_backends.sparse_rows import Array, SparseRows, largest_entry

# Variables that may be negative are raised by this much, so that they never stand in the way of a step.
_OFFSET = 2**56


def _require_small(size: float) -> None:
    if size >= _OFFSET / 4:
        raise Unsupported(TOO_LARGE)


class Semigroup:
    """That of the columns of a matrix with a positive grading."""

    def __init__(self, matrix: SparseRows, size_limit: float, budget: Budget) -> None:
        self._flag, self._budget = lifting_flag(matrix, budget), budget
        bases: dict[int, SparseRows] = {}
        lifting = Lifting.along(self._flag, SparseRows.empty(matrix.width), budget)
        while lifting.remaining:
            if not lifting.lift(size_limit, bases):
                raise Unsupported(f"a lift needs more than {size_limit:,.0f} binomials")
        steps = circuits(self._flag.rows, self._flag.basis)
        _require_small(max(largest_entry(each.values) for each in (steps, *bases.values())))
        self._stores = {layer: indexed(basis, budget) for layer, basis in bases.items()}
        self._circuits = np.zeros((matrix.width, matrix.width), np.int64)
        self._circuits[np.delete(np.arange(matrix.width), self._flag.basis)] = steps.to_dense()

    def points(self, vectors: Array) -> tuple[Array, Array]:
        """Return the rows whose fibres are not empty, and a point of each."""
        rows, vectors = np.arange(len(vectors)), vectors[:, self._flag.columns]
        for layer in range(len(self._flag.ends)):
            first, end = self._flag.layer(layer)
            steps = self._circuits[first : end - 1]
            times = np.maximum(-(vectors[:, first : end - 1] // steps.diagonal(first)), 0)
            _require_small(largest_entry(vectors) + len(steps) * largest_entry(times) * largest_entry(steps))
            vectors = vectors + times @ steps
            if layer in self._stores and len(vectors):
                vectors[:, end - 1 :] += _OFFSET
                vectors = reduced_by(self._stores[layer], SparseRows.from_dense(vectors), self._budget).to_dense()
                vectors[:, end - 1 :] -= _OFFSET
                _require_small(largest_entry(vectors))
            rows, vectors = rows[vectors[:, end - 1] >= 0], vectors[vectors[:, end - 1] >= 0]
        return rows, vectors[:, np.argsort(self._flag.columns)]

    def holding(self, points: Array, fibre: Array, *variables: Array) -> Array:
        """Say whether each `fibre`, given by its row of `points`, has a multiple of the product of `variables`."""
        found, step = np.zeros(len(fibre), bool), 1 + ENTRIES_A_QUESTION // points.shape[1]
        for at in range(0, len(fibre), step):
            vectors = points[fibre[at : at + step]]
            for variable in variables:
                vectors[np.arange(len(vectors)), variable[at : at + step]] -= 1
            found[at + self.points(vectors)[0]] = True
        return found


def _variables_in(semigroup: Semigroup, points: Array, candidates: Array) -> Array:
    """Mark those of the candidates that occur in the fibre of each point."""
    occurs, (fibre, variable) = points > 0, (candidates & (points == 0)).nonzero()
    occurs[fibre, variable] = semigroup.holding(points, fibre, variable)
    return occurs & candidates


def _component(semigroup: Semigroup, sides: Array) -> Array:
    """Mark the variables of each side's component. Two variables are joined if they occur in one point."""
    reached, examined = sides > 0, np.zeros(sides.shape, bool)
    unreached, at_once = _variables_in(semigroup, sides, ~reached), 1
    while (fresh := reached & ~examined & unreached.any(axis=1, keepdims=True)).any():
        # The first variable reaches most of the others, which leaves few pairs for the rest.
        fresh &= fresh.cumsum(axis=1) <= at_once
        fibre, first = fresh.nonzero()
        pair, second = unreached[fibre].nonzero()
        joined = semigroup.holding(sides, fibre[pair], first[pair], second)
        reached[fibre[pair[joined]], second[joined]] = True
        examined, unreached, at_once = examined | fresh, unreached & ~reached, 4 * at_once
    return reached


def _largest_power(semigroup: Semigroup, points: Array, variable: Array) -> tuple[Array, Array]:
    """Return the largest exponent of a variable in the fibre of each point, and a point for what is left."""
    every, points = np.arange(len(points)), points.copy()
    power, step, is_rising = np.zeros(len(points), np.int64), np.ones(len(points), np.int64), np.ones(len(points), bool)
    while len(open_rows := step.nonzero()[0]):
        power += points[every, variable]
        points[every, variable] = 0
        vectors = points[open_rows]
        vectors[np.arange(len(vectors)), variable[open_rows]] -= step[open_rows]
        rows, found = semigroup.points(vectors)
        points[open_rows[rows]] = found
        power[open_rows[rows]] += step[open_rows[rows]]
        is_rising[np.delete(open_rows, rows)] = False
        step = np.where(is_rising, 2 * step, step // 2)
    return power, points


def greatest_in_component(semigroup: Semigroup, sides: Array) -> Array:
    """Return the lexicographically greatest point in the component of each side.

    It has the component's first variable. Every point that has that is in the component, so the rest is the greatest
    point of a whole fibre: as much of the first variable that occurs as can be, and so on.
    """
    greatest, left, candidates = np.zeros_like(sides), sides.copy(), _component(semigroup, sides)
    while len(rows := np.flatnonzero(left.any(axis=1))):
        variable = candidates[rows].argmax(axis=1)
        greatest[rows, variable], left[rows] = _largest_power(semigroup, left[rows], variable)
        candidates[rows, variable] = False
        candidates[rows] = _variables_in(semigroup, left[rows], candidates[rows])
    return greatest
