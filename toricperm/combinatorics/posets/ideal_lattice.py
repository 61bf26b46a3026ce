"""The lattice J(P) of a poset's order ideals, as arrays. Its paths are the poset's linear extensions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from toricperm.combinatorics.graphs.path_graph import PathGraph
from toricperm.errors import InputError, TooLarge
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array, offsets

MAX_ITEMS = 62
MAX_IDEALS = 2**24
_ITEMS_THAT_ALWAYS_FIT = 18
_BYTES_AN_EDGE = 24


def members(mask: int) -> list[int]:
    """Return the items of a bit mask, counted from 0."""
    found, rest = [], int(mask)
    while rest:
        found.append(rest.bit_length() - 1)
        rest ^= 1 << found[-1]
    return found[::-1]


def closed_predecessors(predecessors: Sequence[int]) -> tuple[int, ...]:
    """Return, for each item, the mask of everything that must come before it, directly or not."""
    below = [int(mask) for mask in predecessors]
    if any(mask < 0 or mask >> len(below) for mask in below):
        raise InputError(f"a constraint names an item that is not among the {len(below)} items")
    for middle in range(len(below)):
        if below[middle]:
            below = [mask | below[middle] if mask >> middle & 1 else mask for mask in below]
    if looped := [str(item + 1) for item, mask in enumerate(below) if mask >> item & 1]:
        raise InputError(f"the constraints form a cycle through the items {', '.join(looped)}")
    return tuple(below)


def count_ideals(predecessors: Sequence[int]) -> int:
    """Count order ideals without listing them.

    Unrelated parts multiply. Within a part, an ideal holds a chosen item and all below it, or lacks that item
    and all above it.
    """
    below = closed_predecessors(predecessors)
    items = range(len(below))
    above = [sum(1 << other for other in items if below[other] >> item & 1) for item in items]
    related = [down | up for down, up in zip(below, above, strict=True)]

    @cache
    def count(rest: int) -> int:
        if not rest:
            return 1
        part = unvisited = rest & -rest
        pivot, most = 0, -1
        while unvisited:
            item = unvisited.bit_length() - 1
            near = related[item] & rest
            unvisited = unvisited ^ 1 << item | near & ~part
            part |= near
            if near.bit_count() > most:
                pivot, most = item, near.bit_count()
        others = part ^ 1 << pivot
        return (count(others & ~below[pivot]) + count(others & ~above[pivot])) * count(rest ^ part)

    return count((1 << len(below)) - 1)


def _refuse_if_large(predecessors: Sequence[int]) -> None:
    n = len(predecessors)
    if n > MAX_ITEMS:
        raise TooLarge(f"a lattice of sets of {n} items is past the limit of {MAX_ITEMS} items")
    if n > _ITEMS_THAT_ALWAYS_FIT:
        size = count_ideals(predecessors)
        what = f"the lattice of {size:,} sets of {n} items"
        if size > MAX_IDEALS:
            raise TooLarge(f"{what} is past the limit of {MAX_IDEALS:,} sets")
        require_memory(size * n // 2 * _BYTES_AN_EDGE, what)


@dataclass(frozen=True, eq=False, repr=False)
class IdealLattice(PathGraph):
    """Order ideals, and the edges that add one item to an ideal. Items are counted from 0.

    Node i is the ideal with the bit mask `masks[i]`. They go by size and then by value, from the empty to the full.
    """

    predecessors: tuple[int, ...]
    masks: Array

    @classmethod
    def subsets(cls, n: int) -> IdealLattice:
        """Return the lattice of all subsets, whose paths are all the orderings."""
        return cls.from_predecessors([0] * n)

    @classmethod
    def from_predecessors(cls, predecessors: Sequence[int]) -> IdealLattice:
        """Bit j of `predecessors[i]` says that j comes before i. Cover relations are enough."""
        _refuse_if_large(predecessors)
        below = closed_predecessors(predecessors)
        needed = np.array(below, np.int64)
        bits = 1 << np.arange(len(below), dtype=np.int64)
        masks, degrees = [np.zeros(1, np.int64)], []
        items, targets = [np.zeros(0, np.int8)], [np.zeros(0, np.int32)]
        listed = 1
        for _ in below:
            fits = masks[-1][:, None] & (needed | bits) == needed
            source, item = np.nonzero(fits)
            reached = masks[-1][source] | bits[item]
            ordered = np.sort(reached)
            masks.append(ordered[np.diff(ordered, prepend=-1) != 0])
            degrees.append(fits.sum(axis=1))
            items.append(item.astype(np.int8))
            targets.append((listed + np.searchsorted(masks[-1], reached)).astype(np.int32))
            listed += len(masks[-1])
        leaving = np.concatenate([*degrees, np.zeros(1, np.int64)])
        return cls(
            predecessors=below,
            masks=np.concatenate(masks),
            starts=offsets(leaving),
            sources=np.repeat(np.arange(listed, dtype=np.int32), leaving),
            items=np.concatenate(items),
            targets=np.concatenate(targets),
        )

    def __len__(self) -> int:
        return len(self.masks)

    def __repr__(self) -> str:
        return f"IdealLattice({self.n} items, {len(self):,} ideals, {self.edge_count:,} edges)"

    @property
    def n(self) -> int:
        return len(self.predecessors)

    def index_of(self, masks: Array) -> Array:
        """Return the position of each mask among the ideals, or -1 if it is not one."""
        found = self._by_value[np.searchsorted(self.masks, masks, sorter=self._by_value) % len(self)]
        return np.where(self.masks[found] == masks, found, -1)

    @cached_property
    def _by_value(self) -> Array:
        return np.argsort(self.masks)

    def spanning_paths(self) -> Array:
        """Return paths whose edge vectors are a basis for those of all paths.

        Give each ideal one way in and one way out. Each edge off the tree of ways in then has a path of its
        own, and so has the tree's edge into the full ideal.
        """
        way_in = np.zeros(self.node_count, np.int32)
        way_in[self.targets] = np.arange(self.edge_count)
        chosen = np.append(np.setdiff1d(np.arange(self.edge_count), way_in[1:]), way_in[-1])
        places = self.places[chosen]
        paths = np.zeros((len(chosen), self.n), np.int32)
        paths[np.arange(len(chosen)), places] = chosen
        for place in range(1, self.n):
            paths[places < place, place] = self.starts[self.targets[paths[places < place, place - 1]]]
        for place in range(self.n - 2, -1, -1):
            paths[places > place, place] = way_in[self.sources[paths[places > place, place + 1]]]
        return paths
