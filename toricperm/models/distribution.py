"""A distribution on the orderings of 1..n, held by its support."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import count
from math import factorial
from typing import Any

import numpy as np

from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm.algebra.probabilities import Probability, is_exact, normalised
from toricperm.combinatorics.permutations import Ordering, inverses, lexicographic_index, orderings_at
from toricperm.combinatorics.products import as_ordering, multiplied
from toricperm.errors import InputError
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array


class Distribution(Summarised, Mapping[Ordering, Probability]):
    """Maps each ordering of its support to a probability; any other ordering has probability 0.

    Give it weights: a mapping from orderings, or n! of them in lexicographic order. They are scaled to add up
    to 1, and stay exact if all are rational.
    """

    def __init__(self, weights: Any) -> None:
        if isinstance(weights, Mapping):
            probabilities = normalised(weights.values())
            self.n = len(as_ordering(next(iter(weights))))
            orderings = [as_ordering(key, self.n) for key in weights]
            if len(set(orderings)) < len(orderings):
                raise InputError("the distribution names one ordering twice")
        else:
            probabilities = normalised(weights)
            self.n = next(n for n in count(2) if factorial(n) >= len(probabilities))
            if factorial(self.n) != len(probabilities):
                raise InputError(f"a distribution on orderings has n! entries, not {len(probabilities):,}")
            orderings = list(map(Ordering, (orderings_at(range(len(probabilities)), self.n) + 1).tolist()))
        pairs = sorted(zip(orderings, probabilities, strict=True), key=lambda pair: pair[0].items)
        self._support = {ordering: p for ordering, p in pairs if p}

    @classmethod
    def of(cls, weights: Any) -> Distribution:
        return weights if isinstance(weights, cls) else cls(weights)

    @property
    def exact(self) -> bool:
        return is_exact(self._support.values())

    def __getitem__(self, ordering: Any) -> Probability:
        return self._support.get(ordering if ordering in self._support else as_ordering(ordering, self.n), _ZERO)

    def __contains__(self, ordering: object) -> bool:
        return bool(self[ordering])

    def __iter__(self) -> Iterator[Ordering]:
        return iter(self._support)

    def __len__(self) -> int:
        return len(self._support)

    def orderings(self) -> Array:
        """Return the support, one ordering a row, with items counted from 0."""
        return np.array([ordering.items for ordering in self], np.int64) - 1

    def to_vector(self) -> list[Probability]:
        """Return the probabilities of all n! orderings, in lexicographic order."""
        require_memory(8 * factorial(min(self.n, 30)), f"a vector of {self.n}! probabilities")
        vector = [_ZERO] * factorial(self.n)
        for column, p in zip(lexicographic_index(self.orderings()).tolist(), self.values(), strict=True):
            vector[column] = p
        return vector

    def _moved(self, images: Array) -> Distribution:
        return Distribution(dict(zip(map(tuple, (images + 1).tolist()), self.values(), strict=True)))

    def inverse(self) -> Distribution:
        """Return the distribution of the inverse permutation."""
        return self._moved(inverses(self.orderings()))

    def relabelled(self, left: Any = None, right: Any = None) -> Distribution:
        """Return the law of left * P * right: item i becomes left(i); place k takes what was at right(k)."""
        return self._moved(multiplied(self.orderings(), left, right))

    def summary(self) -> Summary:
        shown = zip(range(ROWS_SHOWN), self._support.items(), strict=False)
        rows = [(str(ordering), _short(p)) for _, (ordering, p) in shown]
        title = f"Distribution on {len(self):,} orderings of {self.n} items"
        return Summary(title, (), ("ordering", "probability"), rows, len(self) - len(rows))


_ZERO = Fraction(0)


def _short(p: Probability) -> str:
    return str(p) if isinstance(p, Fraction) and p.denominator < 10**12 else f"{float(p):.6g}"
