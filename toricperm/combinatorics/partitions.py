"""Partitions of 1..n, their products, and the coarsening of an ordering on a product."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from toricperm._io.archive import storable
from toricperm.combinatorics.permutations import OrderingLike, as_ordering, numbers_in
from toricperm.errors import InputError
from toricperm_backends.linalg.row_order import distinct_rows
from toricperm_backends.sparse_rows import Array

__all__ = ["Partition", "ProductPartition"]


@storable("partition")
@dataclass(frozen=True, init=False)
class Partition:
    """A division of the numbers 1 to n into blocks.

    Parameters
    ----------
    blocks : str, iterable of iterables of int, or Partition
        The blocks, which hold each of 1 to n once. As text, bars part the blocks, as in ``"12|3"``. From 10 on,
        commas part the numbers of a block.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.Partition([[3], [2, 1]])
    Partition('12|3')
    >>> tp.Partition("1|2|3").refines(tp.Partition("12|3"))
    True
    """

    blocks: tuple[tuple[int, ...], ...]

    def __init__(self, blocks: Partition | str | Iterable[Iterable[int]]) -> None:
        given: Any = blocks.blocks if isinstance(blocks, Partition) else blocks
        if isinstance(given, str):
            given = [numbers_in(block + "," * ("," in given)) for block in given.split("|")]
        try:
            listed = sorted(sorted(block) for block in given)
            elements = sorted(element for block in listed for element in block)
        except TypeError:
            raise InputError(f"{blocks!r} is no partition: give its blocks, as in [[1, 2], [3]]") from None
        if not elements or elements != list(range(1, len(elements) + 1)):
            raise InputError(f"{blocks!r} is no partition: its blocks must hold each of 1..n once")
        object.__setattr__(self, "blocks", tuple(tuple(map(int, block)) for block in listed if block))

    @classmethod
    def singletons(cls, n: int) -> Partition:
        """Return the partition with each of 1 to `n` in a block of its own."""
        return cls([element] for element in range(1, n + 1))

    @classmethod
    def intervals(cls, n: int, *cuts: int) -> Partition:
        """Return the partition that cuts the numbers 1 to `n` after each of `cuts`, which increase."""
        return cls(range(low + 1, high + 1) for low, high in zip((0, *cuts), (*cuts, n), strict=True))

    @property
    def n(self) -> int:
        """The number of elements."""
        return sum(map(len, self.blocks))

    def __len__(self) -> int:
        return len(self.blocks)

    def block_numbers(self) -> Array:
        """Return the block of each element, both counted from 0."""
        numbers = np.empty(self.n, np.int32)
        for number, block in enumerate(self.blocks):
            numbers[[element - 1 for element in block]] = number
        return numbers

    def refines(self, other: Partition) -> bool:
        """Say whether each block lies within a block of `other`."""
        if self.n != other.n:
            raise InputError(f"{self} and {other} are partitions of different sets")
        return all(any(set(block) <= set(larger) for larger in other.blocks) for block in self.blocks)

    def mergers(self) -> Iterator[Partition]:
        """Yield the partitions in which two blocks have become one."""
        for pair in combinations(self.blocks, 2):
            yield Partition([pair[0] + pair[1], *(block for block in self.blocks if block not in pair)])

    def __str__(self) -> str:
        return "|".join(("," if self.n > 9 else "").join(map(str, block)) for block in self.blocks)

    def __repr__(self) -> str:
        return f"Partition({str(self)!r})"


PartitionLike = Partition | str | Iterable[Iterable[int]]


def all_partitions(n: int) -> Iterator[Partition]:
    """Yield the partitions of 1..n."""
    if n <= 1:
        yield Partition.singletons(n)
        return
    for smaller in all_partitions(n - 1):
        for joined in (*smaller.blocks, ()):
            yield Partition([(*joined, n), *(block for block in smaller.blocks if block != joined)])


@storable("product partition")
@dataclass(frozen=True, init=False)
class ProductPartition:
    """A partition of the places together with one of the items: a generator of a hierarchical model.

    Parameters
    ----------
    places, items : Partition, str or iterable of iterables of int
        Two partitions of the same numbers 1 to n.

    Examples
    --------
    The first two places of 2314 do not hold item 1, and hold two of the other items.

    >>> from toricperm.combinatorics.partitions import ProductPartition
    >>> ProductPartition("12|34", "1|234").coarsening([2, 3, 1, 4]).tolist()
    [[0, 2], [1, 1]]
    """

    places: Partition
    items: Partition

    def __init__(self, places: PartitionLike, items: PartitionLike) -> None:
        object.__setattr__(self, "places", Partition(places))
        object.__setattr__(self, "items", Partition(items))
        if self.places.n != self.items.n:
            raise InputError(f"{self} has {self.places.n} places but {self.items.n} items")

    @property
    def n(self) -> int:
        """The number of items, which is also that of places."""
        return self.places.n

    def refines(self, other: ProductPartition) -> bool:
        """Say whether both partitions refine those of `other`."""
        return self.places.refines(other.places) and self.items.refines(other.items)

    def inverse(self) -> ProductPartition:
        """Return the product in which places and items have changed roles."""
        return ProductPartition(self.items, self.places)

    def _cells(self, orderings: Array) -> Array:
        return self.places.block_numbers() * len(self.items) + self.items.block_numbers()[orderings]

    def coarsening(self, ordering: OrderingLike) -> Array:
        """Count how many items of each block (the columns) `ordering` puts in each block of places (the rows)."""
        items = as_ordering(ordering, self.n).items
        shape = len(self.places), len(self.items)
        return np.bincount(self._cells(np.array(items) - 1), minlength=shape[0] * shape[1]).reshape(shape)

    def classes(self, orderings: Array) -> Array:
        """Number `orderings`, given as rows counted from 0, so that equal numbers mean equal coarsenings."""
        return distinct_rows(np.sort(self._cells(orderings), axis=1))[1]

    def __str__(self) -> str:
        return f"{self.places} x {self.items}"

    def __repr__(self) -> str:
        return f"ProductPartition({str(self.places)!r}, {str(self.items)!r})"
