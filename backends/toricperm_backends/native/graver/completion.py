"""The minimal vectors of a lattice in a box, by lifting one column after another."""

import numpy as np

from toricperm_backends.box import Box
from toricperm_backends.budget import UNLIMITED, Budget
from toricperm_backends.errors import Stopped, reason_for
from toricperm_backends.interface import StoppedRun
from toricperm_backends.native.graver.lift import LARGEST_NORM, Lift, entry_type
from toricperm_backends.native.graver.projection import Projection
from toricperm_backends.native.graver.symmetries import group_of, permutations_of
from toricperm_backends.native.graver.tuning import PAIRS_FOR_SYMMETRY, SAMPLE_SIZE
from toricperm_backends.sparse_rows import Array, SparseRows, exact_array, largest_entry

_ROWS_AT_ONCE = 2**15
# An entry of the answer takes 12 bytes, and is copied while it is checked and sorted.
_BYTES_AN_ENTRY = 40


class _Completion:
    """`vectors` are the minimal ones of the projection that lie in the box."""

    def __init__(self, basis: Array, box: Box, budget: Budget) -> None:
        self.basis, self.box, self.budget = basis, box, budget
        self.bounds = box.bounds(2 * LARGEST_NORM)
        self.projection, self.vectors = Projection(basis), np.zeros((0, 0), np.int16)
        self.left = np.flatnonzero(~np.array(box.free, bool))

    def _next_column(self, periods: Array) -> int:
        """A column that is determined comes first, as the vectors are few while the rank is low."""
        left, is_open = self.left, (abs(self.bounds[:, self.left]) > LARGEST_NORM).any(axis=0)
        if len(determined := left[periods[left] == 0]):
            values = self.projection.values(self.vectors[:: len(self.vectors) // SAMPLE_SIZE + 1], determined)
            above, below = (np.maximum(side * values, 0).sum(axis=0).astype(float) for side in (1, -1))
            # Few and low pairs are quick to complete, and a column that cuts off much leaves less for the next.
            return int(determined[(above * below / np.maximum((values < 0).sum(axis=0), 1) ** 2).argmin()])
        sizes = np.unique(periods[left], return_inverse=True)[1]
        return int(left[np.lexsort([self.projection.leverages()[left].round(7), sizes, is_open])[0]])

    def _extended(self, column: int, period: int) -> Array:
        """Append a column. Where it is known only up to a period, the least value of each sign is minimal."""
        old, pieces = self.vectors, []
        for first in range(0, max(len(old), 1), _ROWS_AT_ONCE):
            self.budget.check()
            pieces.append(self.projection.values(old[first : first + _ROWS_AT_ONCE], np.array([column]))[:, 0])
        values = np.concatenate(pieces)
        entry_type(period, 1)
        if period:
            values = exact_array(values % period)
            old, values = np.vstack([old, old[values != 0]]), np.append(values, values[values != 0] - period)
        kind = entry_type(max(largest_entry(old), largest_entry(values), period), old.shape[1] + 1)
        self.budget.reserve(len(old) * (old.shape[1] + 1) * np.dtype(kind).itemsize)
        extended: Array = np.empty((len(old), old.shape[1] + 1), kind)
        extended[:, :-1], extended[:, -1] = old, values
        return extended

    def lift_a_column(self) -> None:
        periods = self.projection.periods()
        column = self._next_column(periods)
        period, box = int(periods[column]), np.ascontiguousarray(self.bounds[:, self.projection.columns])
        vectors = self._extended(column, period)
        self.projection.add(column)
        self.vectors, self.left = vectors, self.left[self.left != column]
        if pairs := np.count_nonzero(vectors[:, -1] > 0) * np.count_nonzero(vectors[:, -1] < 0):
            permutations = np.zeros((0, vectors.shape[1]), np.int64)
            if pairs >= PAIRS_FOR_SYMMETRY:
                permutations = permutations_of(self.basis, self.projection, box, self.budget)
            stage = f"column {vectors.shape[1]:,} of {vectors.shape[1] + len(self.left):,}"
            lift = Lift(vectors, box, group_of(permutations, box), self.budget, stage)
            try:
                lift.complete()
            finally:
                self.vectors = vectors = lift.vectors
        if period:
            steps = np.zeros((2, vectors.shape[1]), vectors.dtype)
            steps[:, -1] = period, -period
            vectors = np.vstack([vectors, steps])
        inside = (vectors[:, -1] >= self.bounds[0, column]) & (vectors[:, -1] <= self.bounds[1, column])
        self.vectors = vectors if inside.all() else vectors[inside]

    def lifted(self, budget: Budget) -> SparseRows:
        """Return the lattice vectors that the projected ones come from."""
        budget.reserve(_BYTES_AN_ENTRY * int(np.count_nonzero(self.vectors)) // (1 + self.box.is_symmetric))
        pieces, columns = [SparseRows.empty(self.box.width)], self.projection.columns
        others = np.delete(np.arange(self.box.width), columns)
        for first in range(0, len(self.vectors), _ROWS_AT_ONCE):
            budget.check()
            vectors = self.vectors[first : first + _ROWS_AT_ONCE]
            if self.box.is_symmetric:
                vectors = vectors[vectors[np.arange(len(vectors)), (vectors != 0).argmax(axis=1)] > 0]
            if len(others):
                vectors = np.hstack([vectors, self.projection.values(vectors, others)])
            pieces.append(SparseRows.from_dense(vectors[:, np.argsort(np.append(columns, others))]))
        return SparseRows.stack(pieces)


def minimal_vectors(basis: SparseRows, box: Box, budget: Budget) -> SparseRows:
    """Do what `Backend.minimal_vectors` defines."""
    if not len(basis):
        return basis
    completion = _Completion(basis.to_dense(), box, budget)
    try:
        while len(completion.left):
            completion.lift_a_column()
        return completion.lifted(budget)
    except (Stopped, KeyboardInterrupt) as stop:
        # Once the projection determines every column, a vector that is minimal there stays so.
        is_determined = not completion.projection.periods()[completion.left].any()
        if not is_determined or completion.vectors.shape[1] != len(completion.projection.columns):
            raise
        completion.vectors = completion.vectors[: budget.memory_limit // (2 * _BYTES_AN_ENTRY * box.width)]
        found = completion.lifted(UNLIMITED)
        raise StoppedRun(reason_for(stop), found.take(box.holds(found).nonzero()[0]), "native") from None
