"""Orderings and rankings, their lexicographic numbering, and their products.

`Ordering` and `Ranking` count from 1. The arrays here hold one ordering a row, with items counted from 0.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import factorial
from typing import Any

import numpy as np

from toricperm._core.checks import by_name, in_order
from toricperm._io.archive import storable
from toricperm.errors import InputError
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array

OrderingLike = Iterable[int] | str
"""An ordering of 1..n: an `Ordering`, a sequence of numbers, or text such as "2143"."""


def _plain(values: Iterable[Any]) -> tuple[Any, ...]:
    """Return the values with Python's own numbers and strings in place of numpy's."""
    return tuple([value.item() if isinstance(value, np.generic) else value for value in values])


def _spelled(values: Sequence[Any]) -> str:
    words = [str(value) for value in values]
    return ("" if all(len(word) == 1 for word in words) else ",").join(words)


@storable("ordering")
@dataclass(frozen=True, init=False)
class Ordering:
    """Items from first to last.

    Parameters
    ----------
    items : iterable
        Distinct numbers or names. ``[2, 3, 1]`` puts item 2 first.

    See Also
    --------
    Ranking : The place of each item, which is the inverse permutation.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.Ordering([2, 3, 1]).to_ranking()
    Ranking([3, 1, 2])
    >>> tp.Ordering(["pie", "soup"])[0]
    'pie'
    """

    items: tuple[Any, ...]

    def __init__(self, items: Iterable[Hashable]) -> None:
        if isinstance(items, Ranking):
            raise InputError("a Ranking is not an Ordering; convert it with to_ordering()")
        object.__setattr__(self, "items", _plain(in_order(items, "an ordering")))
        if len(set(self.items)) < len(self.items):
            raise InputError(f"{Counter(self.items).most_common(1)[0][0]!r} appears twice in one ordering")

    def to_ranking(self, items: Iterable[Hashable] | None = None) -> Ranking:
        """Return the place of each of `items`, which are by default this ordering's, sorted."""
        place = {item: index for index, item in enumerate(self.items, 1)}
        names = sorted(place) if items is None else in_order(items, "the items")
        if len(names) != len(place) or set(names) != set(place):
            raise InputError(f"the ordering {self} does not hold exactly the items {_spelled(names)}")
        return Ranking(place[item] for item in names)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int | slice) -> Any:
        return self.items[index]

    def __str__(self) -> str:
        return _spelled(self.items)

    def __repr__(self) -> str:
        return f"Ordering({list(self.items)})"


@storable("ranking")
@dataclass(frozen=True, init=False)
class Ranking:
    """The place of each of the items 1 to n.

    Parameters
    ----------
    places : iterable of int, dict or pandas.Series
        Each of the numbers 1 to n once. ``[2, 3, 1]`` puts item 1 second and item 3 first. The labels of a dict or
        a series are the items' numbers.

    See Also
    --------
    Ordering : The items from first to last, which is the inverse permutation.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.Ranking([2, 3, 1]).to_ordering(["ash", "beech", "cedar"])
    Ordering(['cedar', 'ash', 'beech'])
    """

    places: tuple[int, ...]

    def __init__(self, places: Iterable[int] | Mapping[int, int]) -> None:
        if isinstance(places, Ordering):
            raise InputError("an Ordering is not a Ranking; convert it with to_ranking()")
        if hasattr(places, "keys"):
            places = by_name(places, range(1, len(places.keys()) + 1), "the places of a ranking", "item")
        given = _plain(in_order(places, "a ranking"))
        if set(given) != set(range(1, len(given) + 1)):
            raise InputError(f"{list(given)} is no ranking: it must hold each place from 1 to {len(given)}")
        object.__setattr__(self, "places", tuple(map(int, given)))

    def to_ordering(self, items: Iterable[Hashable] | None = None) -> Ordering:
        """Return `items`, by default 1 to n, from first to last."""
        names = range(1, len(self) + 1) if items is None else in_order(items, "the items")
        if len(names) != len(self):
            raise InputError(f"the ranking {self} has {len(self)} places, but there are {len(names)} items")
        return Ordering([names[index] for index in sorted(range(len(self)), key=self.places.__getitem__)])

    def __iter__(self) -> Iterator[int]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: int | slice) -> Any:
        return self.places[index]

    def __str__(self) -> str:
        return _spelled(self.places)

    def __repr__(self) -> str:
        return f"Ranking({list(self.places)})"


def numbers_in(text: str) -> list[int]:
    """Read "132" as 1, 3, 2. With commas or spaces, as in "1,13,2", numbers may have several digits."""
    words = text.replace(",", " ").split()
    if len(words) == 1 and "," not in text:
        words = list(words[0])
    if not all(word.isdecimal() for word in words):
        raise InputError(f"{text!r} is not a list of numbers such as 132 or 1,3,2")
    return list(map(int, words))


def as_ordering(value: OrderingLike, n: int | None = None) -> Ordering:
    """Take an ordering of 1..n in any form. A `Ranking` gives the ordering that it describes."""
    if isinstance(value, Ranking):
        value = value.to_ordering()
    if not isinstance(value, Iterable):
        raise InputError(f"{value!r} is not an ordering, such as (2, 1, 3) or '213'")
    if not isinstance(value, Ordering):
        value = Ordering(numbers_in(value) if isinstance(value, str) else value)
    items, numbers = value.items, range(1, 1 + (len(value) if n is None else n))
    # Items that were read from a file are text, and those from a data frame may be floats.
    if set(items) != set(numbers) and set(items) != set(map(str, numbers)):
        raise InputError(f"{value} is not an ordering of 1..{len(numbers)}")
    return value if set(map(type, items)) <= {int} else Ordering(map(int, items))


def multiplied(orderings: Array, left: OrderingLike | None = None, right: OrderingLike | None = None) -> Array:
    """Return left * ordering * right, where ab is the map k -> a(b(k)): `left` renames items, `right` picks places."""
    if isinstance(left, Ranking) or isinstance(right, Ranking):
        raise InputError("a Ranking could stand for a permutation or for its inverse; list the images of 1, 2, ...")
    n = orderings.shape[-1]
    if right is not None:
        orderings = orderings[..., np.array(as_ordering(right, n).items) - 1]
    if left is not None:
        orderings = (np.array(as_ordering(left, n).items, orderings.dtype) - 1)[orderings]
    return orderings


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
