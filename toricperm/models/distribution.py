"""A distribution on the orderings of 1..n, held by its support."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import count
from math import factorial
from numbers import Integral
from typing import Any, SupportsFloat

import numpy as np

from toricperm._core.checks import has_default_labels, in_order, labelled_entries
from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm._core.types import PandasObject
from toricperm.algebra.probabilities import Probability, is_exact, normalised
from toricperm.combinatorics.permutations import (
    Ordering,
    OrderingLike,
    as_ordering,
    inverses,
    lexicographic_index,
    multiplied,
    orderings_at,
)
from toricperm.errors import InputError
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array

Weights = Mapping[Any, SupportsFloat | str] | Iterable[SupportsFloat | str] | PandasObject
"""A weight for each ordering: by label in a dict or a series, or all n! in lexicographic order."""

_ZERO = Fraction(0)


def by_ordering(values: Any, what: str) -> list[tuple[Ordering, Any]] | None:
    """Return the entries of a dict or series whose labels are orderings of 1..n, or None if there are no labels."""
    if (entries := labelled_entries(values, what)) is None or has_default_labels(values):
        return None
    if hasattr(values, "iloc") and values.index.nlevels > 1 and set(values.index.names) != {None}:
        raise InputError(
            f"{what} is labelled by the rows of a data frame, which could be orderings or rankings; "
            "if they are orderings, pass series.to_dict()"
        )
    # pandas reads the label 2143 from a file as a number.
    labels = [str(label) if isinstance(label, Integral) else label for label, _ in entries]
    n = len(as_ordering(labels[0])) if labels else None
    return [(as_ordering(label, n), value) for label, (_, value) in zip(labels, entries, strict=True)]


class Distribution(Summarised, Mapping[Ordering, Probability]):
    """A probability distribution on the orderings of the items 1 to n.

    It maps each ordering to its probability, and iterates over the orderings whose probability is positive. Only those
    are stored, so n may be large.

    Parameters
    ----------
    weights : dict, pandas.Series or sequence
        Weights labelled by orderings, such as ``"213"`` or ``(2, 1, 3)``, or all n! weights in lexicographic order.
        They are scaled to add up to 1. Integers, fractions and text such as ``"1/3"`` stay exact.

    Attributes
    ----------
    n : int
        The number of items.

    Examples
    --------
    >>> import toricperm as tp
    >>> p = tp.Distribution({"123": 1, "231": 3})
    >>> p["231"], p["321"]
    (Fraction(3, 4), Fraction(0, 1))
    >>> p.inverse()["312"]
    Fraction(3, 4)
    """

    def __init__(self, weights: Weights) -> None:
        if (entries := by_ordering(weights, "a distribution")) is None:
            entries = _in_lexicographic_order(weights)
        probabilities = normalised(weight for _, weight in entries)
        if len(dict(entries)) < len(entries):
            raise InputError("the distribution names one ordering twice")
        self.n = len(entries[0][0])
        support = [(ordering, p) for (ordering, _), p in zip(entries, probabilities, strict=True) if p]
        self._support = dict(sorted(support, key=lambda entry: entry[0].items))

    @classmethod
    def of(cls, weights: Weights) -> Distribution:
        """Take a distribution as it is, or make one from `weights`."""
        return weights if isinstance(weights, Distribution) else cls(weights)

    @property
    def exact(self) -> bool:
        """Whether the probabilities are fractions, and not floats."""
        return is_exact(self._support.values())

    def __getitem__(self, ordering: OrderingLike) -> Probability:
        if isinstance(ordering, Ordering) and (p := self._support.get(ordering)):
            return p
        return self._support.get(as_ordering(ordering, self.n), _ZERO)

    def __contains__(self, ordering: Any) -> bool:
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

    def relabelled(self, left: OrderingLike | None = None, right: OrderingLike | None = None) -> Distribution:
        """Return the distribution after the items are renamed, the places rearranged, or both.

        Parameters
        ----------
        left : str or sequence of int, optional
            A permutation of 1 to n. Item i is renamed to its i-th entry.
        right : str or sequence of int, optional
            A permutation of 1 to n. Place k takes the item from the place that its k-th entry names.

        Returns
        -------
        Distribution
            The distribution of the product ``left * ordering * right``.
        """
        return self._moved(multiplied(self.orderings(), left, right))

    def summary(self) -> Summary:
        shown = zip(range(ROWS_SHOWN), self._support.items(), strict=False)
        rows = [(str(ordering), _short(p)) for _, (ordering, p) in shown]
        title = f"Distribution on {len(self):,} orderings of {self.n} items"
        return Summary(title, (), ("ordering", "probability"), rows, len(self) - len(rows))


def _in_lexicographic_order(weights: Any) -> list[tuple[Ordering, Any]]:
    if isinstance(weights, str):
        raise InputError(f"a distribution needs a weight for each ordering, as in {{{weights!r:.60}: 1}}")
    listed = in_order(weights.sort_index() if has_default_labels(weights) else weights, "a distribution")
    n = next(n for n in count(2) if factorial(n) >= len(listed))
    if factorial(n) != len(listed):
        raise InputError(f"a distribution on orderings has n! entries, not {len(listed):,}")
    return list(zip(map(Ordering, (orderings_at(range(len(listed)), n) + 1).tolist()), listed, strict=True))


def _short(p: Probability) -> str:
    return str(p) if isinstance(p, Fraction) and p.denominator < 10**12 else f"{float(p):.6g}"
