"""Two bases for the log-probabilities of bi-L, each with 1 + 4 + ... + (n - 1)^2 vectors beside the constant.

Both are built cell by cell. For place k and item j, the corner is the number of items below j before place k.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm._core.wording import format_count
from toricperm.algebra.design import with_ones
from toricperm.algebra.membership import locate
from toricperm.algebra.probabilities import logarithm
from toricperm.combinatorics.permutations import inverses
from toricperm.errors import InputError
from toricperm.models.listed_model import ListedModel
from toricperm.models.rankings.path_model import PathModel
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array, SparseRows


@dataclass(frozen=True, eq=False, repr=False)
class Parametrisation(Summarised):
    """log p = constant + parameters @ `vectors`, whose columns are the orderings in lexicographic order."""

    n: int
    kind: str
    labels: tuple[str, ...]
    vectors: Array

    def __len__(self) -> int:
        return len(self.labels)

    def model(self) -> ListedModel:
        """Return bi-L with these statistics, to be fitted."""
        rows = with_ones(SparseRows.from_dense(self.vectors))
        return ListedModel(self.n, rows, (*self.labels, "constant"), f"bi-L ({self.kind})")

    def probabilities(self, parameters: Any) -> Array:
        if np.shape(parameters) != (len(self),):
            raise InputError(f"bi-L {self.n} has {len(self)} parameters, not {np.size(parameters)}")
        logs = np.asarray(parameters, float) @ self.vectors
        weights = np.exp(logs - logs.max())
        return weights / weights.sum()

    def parameters(self, distribution: Any) -> Array:
        """Return the parameters of a strictly positive bi-L-decomposable distribution."""
        found = locate(PathModel(self.n, "bi-L"), distribution)
        if not all(found.probabilities):
            raise InputError("only a strictly positive distribution has finite parameters")
        if found.status != "model":
            raise InputError(f"the distribution is not bi-L-decomposable: it violates {found.binomial}")
        centred = self.vectors - self.vectors.mean(axis=1, keepdims=True)
        return np.linalg.solve(centred @ centred.T, centred @ [logarithm(p) for p in found.probabilities])

    def summary(self) -> Summary:
        rows = [(label,) for label in self.labels[:ROWS_SHOWN]]
        title = f"The {self.kind} parametrisation of bi-L {self.n}"
        return Summary(title, [("parameters", f"{len(self):,}")], rows=rows, omitted=len(self) - len(rows))


def _cells(n: int) -> Iterator[tuple[int, int, Array, Array, Array]]:
    """Yield k and j, counted from 0, and for each ordering the item at k, the place of j and the corner."""
    model = PathModel(n, "bi-L")
    count = model.outcome_count
    require_memory(16 * model.rank * count, f"a basis of bi-L with {format_count(count)} columns")
    orderings = model.orderings()
    rankings = inverses(orderings)
    for k, j in product(range(n), repeat=2):
        yield k, j, orderings[:, k], rankings[:, j], (orderings[:, :k] < j).sum(axis=1)


def _collected(n: int, kind: str, vectors: dict[str, Array]) -> Parametrisation:
    return Parametrisation(n, kind, tuple(vectors), np.array(list(vectors.values()), np.int64))


def zero_one_parametrisation(n: int) -> Parametrisation:
    """Indicators of each value of a corner but its least, and of those values with item j in place k.

    The first kind alone spans bi-S.
    """
    vectors = {}
    for k, j, item, _, corner in _cells(n):
        for count in range(max(0, k + j - n) + 1, min(k, j) + 1):
            vectors[f"{count} of items 1..{j} in places 1..{k}"] = corner == count
        for count in range(max(0, k + j - n + 1) + 1, min(k, j) + 1):
            vectors[f"{j + 1} in place {k + 1}, after {count} lesser"] = (corner == count) & (item == j)
    return _collected(n, "0-1", vectors)


def orthogonal_parametrisation(n: int) -> Parametrisation:
    """Integer vectors that are orthogonal to each other and to the constant.

    Each has mean 0 under the uniform law, both given the places before k and given the items below j, so
    vectors of different cells are orthogonal. Given the corner, "the item at k is below j" and "j comes
    before k" are independent. One vector is the product of their contrasts; the other, where both fail,
    contrasts "j is at k".
    """
    vectors = {}
    for k, j, item, place, corner in _cells(n):
        for count in range(max(0, k + j - n), min(k, j) + 1):
            lesser, earlier, free = j - count, k - count, n - k - j + count
            where = f"place {k + 1}, item {j + 1}, corner {count}"
            if lesser and earlier and free:
                contrasts = np.where(item < j, free, -lesser) * np.where(place < k, free, -earlier)
                vectors[f"{where}: crossing"] = (corner == count) * contrasts
            if free > 1:
                within = (corner == count) & (item >= j) & (place >= k)
                vectors[f"{where}: meeting"] = within * (free * (item == j) - 1)
    return _collected(n, "orthogonal", vectors)
