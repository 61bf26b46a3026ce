"""Two bases for the log-probabilities of bi-L, each with 1 + 4 + ... + (n - 1)^2 vectors beside the constant.

Both are built cell by cell. For place k and item j, the corner is the number of items below j before place k.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from toricperm._core.checks import by_name, real_numbers
from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm._core.types import PandasObject
from toricperm._core.wording import format_count
from toricperm.algebra.design import with_ones
from toricperm.algebra.membership import locate
from toricperm.algebra.probabilities import logarithm
from toricperm.combinatorics.permutations import inverses
from toricperm.errors import InputError
from toricperm.models.distribution import Distribution, Weights
from toricperm.models.matrix_model import ListedModel
from toricperm.models.ranking_model import RankingModel
from toricperm.models.rankings import registry
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array, SparseRows

__all__ = ["Parametrisation", "orthogonal_parametrisation", "zero_one_parametrisation"]


@dataclass(frozen=True, eq=False, repr=False)
class Parametrisation(Summarised):
    """Free parameters for bi-L: up to a constant, the log-probabilities are ``parameters @ vectors``.

    Attributes
    ----------
    n : int
        The number of items.
    name : str
        "orthogonal" or "0-1".
    labels : tuple of str
        What each parameter stands for.
    vectors : numpy.ndarray
        A row of integers for each parameter, and a column for each ordering, in lexicographic order.

    Examples
    --------
    >>> from toricperm.models.bi_l_parameters import zero_one_parametrisation
    >>> basis = zero_one_parametrisation(3)
    >>> p = basis.probabilities([0.5, 0.1, 0.2, 0.3, -1])
    >>> basis.parameters(p).round(3).tolist()
    [0.5, 0.1, 0.2, 0.3, -1.0]
    """

    n: int
    name: str
    labels: tuple[str, ...]
    vectors: Array

    def __len__(self) -> int:
        return len(self.labels)

    def model(self) -> RankingModel:
        """Return bi-L with these vectors as its statistics, to be fitted."""
        rows = with_ones(SparseRows.from_dense(self.vectors))
        return ListedModel(self.n, rows, (*self.labels, "constant"), f"bi-L ({self.name})")

    def probabilities(self, parameters: Iterable[float] | Mapping[str, float] | PandasObject) -> Array:
        """Return the probabilities of all orderings. The `parameters` follow the labels, or are keyed by them."""
        values = real_numbers(by_name(parameters, self.labels, "the parameters", "vector"), "the parameters")
        logs = np.array(values) @ self.vectors
        weights = np.exp(logs - logs.max())
        return weights / weights.sum()

    def parameters(self, distribution: Weights) -> Array:
        """Return the parameters of a `distribution`, which must be strictly positive and bi-L-decomposable."""
        if (p := Distribution.of(distribution)).n != self.n:
            raise InputError(f"the distribution is on {p.n} items, not {self.n}")
        found = locate(registry.model("bi-L", self.n), p)
        if not all(found.probabilities):
            raise InputError("only a strictly positive distribution has finite parameters")
        if found.status != "model":
            raise InputError(f"the distribution is not bi-L-decomposable: it violates {found.binomial}")
        centred = self.vectors - self.vectors.mean(axis=1, keepdims=True)
        return np.linalg.solve(centred @ centred.T, centred @ [logarithm(p) for p in found.probabilities])

    def summary(self) -> Summary:
        rows = [(label,) for label in self.labels[:ROWS_SHOWN]]
        title = f"The {self.name} parametrisation of bi-L {self.n}"
        return Summary(title, [("parameters", f"{len(self):,}")], rows=rows, omitted=len(self) - len(rows))


def _cells(n: int) -> Iterator[tuple[int, int, Array, Array, Array]]:
    """Yield k and j, counted from 0, and for each ordering the item at k, the place of j and the corner."""
    model = registry.model("bi-L", n)
    count = model.outcome_count
    require_memory(16 * model.rank * count, f"a basis of bi-L with {format_count(count)} columns")
    orderings = model.orderings()
    rankings = inverses(orderings)
    for k, j in product(range(n), repeat=2):
        yield k, j, orderings[:, k], rankings[:, j], (orderings[:, :k] < j).sum(axis=1)


def _collected(n: int, name: str, vectors: dict[str, Array]) -> Parametrisation:
    return Parametrisation(n, name, tuple(vectors), np.array(list(vectors.values()), np.int64))


def zero_one_parametrisation(n: int) -> Parametrisation:
    """Return a basis of bi-L whose entries are 0 and 1.

    Some vectors mark the orderings with a given number of the first j items in the first k places; those alone span
    bi-S. The others mark the orderings with item j in place k, after a given number of lesser items.

    Parameters
    ----------
    n : int
        The number of items.

    Returns
    -------
    Parametrisation
        Its vectors and the constant are a basis of the log-probabilities.

    Examples
    --------
    >>> from toricperm.models.bi_l_parameters import zero_one_parametrisation
    >>> basis = zero_one_parametrisation(4)
    >>> len(basis), basis.labels[0]
    (14, '1 of items 1..1 in places 1..1')
    """
    vectors = {}
    for k, j, item, _, corner in _cells(n):
        for count in range(max(0, k + j - n) + 1, min(k, j) + 1):
            vectors[f"{count} of items 1..{j} in places 1..{k}"] = corner == count
        for count in range(max(0, k + j - n + 1) + 1, min(k, j) + 1):
            vectors[f"{j + 1} in place {k + 1}, after {count} lesser"] = (corner == count) & (item == j)
    return _collected(n, "0-1", vectors)


def orthogonal_parametrisation(n: int) -> Parametrisation:
    """Return a basis of bi-L whose vectors are orthogonal to each other and to the constant.

    Parameters
    ----------
    n : int
        The number of items.

    Returns
    -------
    Parametrisation
        Its vectors and the constant are a basis of the log-probabilities.

    Notes
    -----
    For a place k and an item j, call the number of items below j before place k the corner. Given the corner, "the
    item at k is below j" and "j comes before k" are independent under the uniform distribution. One vector is the
    product of their contrasts. Another, where both fail, contrasts "j is at k". Each has mean 0 both given the places
    before k and given the items below j, so the vectors of different pairs (k, j) are orthogonal.

    Examples
    --------
    >>> import numpy as np
    >>> from toricperm.models.bi_l_parameters import orthogonal_parametrisation
    >>> vectors = orthogonal_parametrisation(4).vectors
    >>> len(vectors), int(np.count_nonzero(vectors @ vectors.T))
    (14, 14)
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
