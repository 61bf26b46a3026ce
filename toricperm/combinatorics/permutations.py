"""Orderings and rankings, and their lexicographic numbering.

`Ordering` and `Ranking` count from 1. The arrays here hold one ordering a row, with items counted from 0.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import factorial
from typing import Any

import numpy as np

from toricperm._core.checks import as_list
from toricperm._io.archive import storable
from toricperm.errors import InputError
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array


def _plain(values: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(
        value.item() if isinstance(value, np.generic) else value
        for value in as_list(values, "an ordering or a ranking")
    )


def _spelled(values: Sequence[Any]) -> str:
    words = [str(value) for value in values]
    return ("" if all(len(word) == 1 for word in words) else ",").join(words)


@storable("ordering")
@dataclass(frozen=True, init=False)
class Ordering:
    """Items from first to last: `Ordering([2, 3, 1])` puts item 2 first. Items may be names."""

    items: tuple[Any, ...]

    def __init__(self, items: Iterable[Hashable]) -> None:
        if isinstance(items, Ranking):
            raise InputError("a Ranking is not an Ordering; convert it with to_ordering()")
        object.__setattr__(self, "items", _plain(items))
        if len(set(self.items)) < len(self.items):
            raise InputError(f"{Counter(self.items).most_common(1)[0][0]!r} appears twice in one ordering")

    def to_ranking(self, items: Sequence[Hashable] | None = None) -> Ranking:
        """Return the place of each of `items`, which are by default this ordering's, sorted."""
        place = {item: index for index, item in enumerate(self.items, 1)}
        if items is not None and set(items) != set(place):
            raise InputError(f"the ordering {self} does not hold exactly the items {_spelled(items)}")
        return Ranking(place[item] for item in (sorted(place) if items is None else items))

    def __iter__(self) -> Iterator[Any]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: Any) -> Any:
        return self.items[index]

    def __str__(self) -> str:
        return _spelled(self.items)

    def __repr__(self) -> str:
        return f"Ordering({list(self.items)})"


@storable("ranking")
@dataclass(frozen=True, init=False)
class Ranking:
    """The place of each item: `Ranking([2, 3, 1])` puts item 1 second and item 3 first."""

    places: tuple[int, ...]

    def __init__(self, places: Iterable[int]) -> None:
        if isinstance(places, Ordering):
            raise InputError("an Ordering is not a Ranking; convert it with to_ranking()")
        given = _plain(places)
        if set(given) != set(range(1, len(given) + 1)):
            raise InputError(f"{list(given)} is no ranking: it must hold each place from 1 to {len(given)}")
        object.__setattr__(self, "places", tuple(map(int, given)))

    def to_ordering(self, items: Sequence[Hashable] | None = None) -> Ordering:
        """Return `items`, by default 1 to n, from first to last."""
        names = range(1, len(self) + 1) if items is None else items
        if len(names) != len(self):
            raise InputError(f"the ranking {self} has {len(self)} places, but there are {len(names)} items")
        return Ordering(names[index] for index in sorted(range(len(self)), key=self.places.__getitem__))

    def __iter__(self) -> Iterator[int]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: Any) -> Any:
        return self.places[index]

    def __str__(self) -> str:
        return _spelled(self.places)

    def __repr__(self) -> str:
        return f"Ranking({list(self.places)})"


def all_orderings(n: int) -> Array:
    """Return the n! orderings in lexicographic order, as int8."""
    require_memory(2 * n * factorial(min(n, 30)), f"a list of the {n}! orderings of {n} items")
    rest = np.zeros((1, 0), np.int8)
    for size in range(1, n + 1):
        longer = np.empty((size, len(rest), size), np.int8)
        for first in range(size):
            longer[first, :, 0] = first
            longer[first, :, 1:] = rest + (rest >= first)
        rest = longer.reshape(-1, size)
    return rest


def index_type(n: int) -> type:
    """Return the type of array that holds numbers up to n!."""
    return np.int64 if n <= 20 else object


def lexicographic_index(orderings: Array) -> Array:
    """Return the position of each ordering (along the last axis) in `all_orderings`."""
    n = orderings.shape[-1]
    places = np.ascontiguousarray(np.moveaxis(orderings, -1, 0))
    index: Array = np.zeros(orderings.shape[:-1], index_type(n))
    for place in range(n - 1):
        index *= n - place
        index += np.asarray((places[place + 1 :] < places[place]).sum(axis=0)).astype(index.dtype)
    return index


def orderings_at(indices: Any, n: int) -> Array:
    """Return the orderings at these positions in `all_orderings`, without listing the others."""
    rest: Array = np.array(indices, index_type(n), ndmin=1)
    places = np.zeros((n, *rest.shape), np.int8 if n < 128 else np.int32)
    for place in range(n - 2, -1, -1):
        places[place] = rest % (n - place)
        rest //= n - place
        places[place + 1 :] += places[place + 1 :] >= places[place]
    return np.ascontiguousarray(np.moveaxis(places, 0, -1))


def inverses(permutations: Array) -> Array:
    """Turn orderings into rankings, or rankings into orderings, both counted from 0."""
    return np.argsort(permutations, axis=-1).astype(permutations.dtype)


def item_levels(orderings: Array, tied: Array, n: int) -> Array:
    """Return, in a row for each item, the number of the group of tied items in which each ballot puts it."""
    require_memory(12 * n * len(orderings), f"the places of {n:,} items in {len(orderings):,} ballots")
    levels = np.full((n + 1, len(orderings)), n + 1, np.int16 if n < 2**14 else np.int32)
    np.put_along_axis(levels, orderings.T, np.cumsum(~tied.T, axis=0, dtype=levels.dtype), axis=0)
    return levels[:n]
