"""Paths and cycles in a lattice of ideals that is never listed. Ideals are bit masks; items count from 0."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from toricperm.combinatorics.posets.ideal_lattice import members

Path = tuple[int, ...]


@dataclass(frozen=True)
class Cycle:
    """Sets of two adjacent sizes: `upper[i]` holds both `lower[i]` and `lower[i + 1]`, cyclically."""

    lower: tuple[int, ...]
    upper: tuple[int, ...]


def added_item(smaller: int, larger: int) -> int:
    return (larger ^ smaller).bit_length() - 1


@dataclass(frozen=True)
class IdealWalks:
    """`predecessors[i]` is the mask of all the items that must come before item i."""

    predecessors: tuple[int, ...]

    @property
    def n(self) -> int:
        return len(self.predecessors)

    @property
    def full(self) -> int:
        return (1 << self.n) - 1

    @cached_property
    def _successors(self) -> list[int]:
        successors = [0] * self.n
        for item, mask in enumerate(self.predecessors):
            for earlier in members(mask):
                successors[earlier] |= 1 << item
        return successors

    def above(self, ideal: int, within: int = -1) -> list[int]:
        """Return the ideals with one more item, taken from `within`."""
        candidates = members(self.full & within & ~ideal)
        return [ideal | 1 << item for item in candidates if not self.predecessors[item] & ~ideal]

    def below(self, ideal: int, keeping: int = 0) -> list[int]:
        """Return the ideals with one item less, which is not in `keeping`."""
        return [ideal ^ 1 << item for item in members(ideal & ~keeping) if not self._successors[item] & ideal]

    def ideals(self, size: int) -> Iterator[int]:
        """Yield each ideal of this size once, by adding items in the order of one linear extension."""
        order = sorted(range(self.n), key=lambda item: self.predecessors[item].bit_count())
        waiting = [(0, 0)]
        while waiting:
            ideal, first = waiting.pop()
            if not (missing := size - ideal.bit_count()):
                yield ideal
                continue
            for position in range(self.n - missing, first - 1, -1):
                if not self.predecessors[order[position]] & ~ideal:
                    waiting.append((ideal | 1 << order[position], position + 1))

    def paths(self, start: int, end: int) -> Iterator[Path]:
        """Yield, in lexicographic order, the ways to add the items of `end` that `start` lacks."""
        waiting: list[tuple[int, Path]] = [(start, ())]
        while waiting:
            ideal, path = waiting.pop()
            if ideal == end:
                yield path
            waiting += [(step, (*path, added_item(ideal, step))) for step in self.above(ideal, end)[::-1]]

    def random_path(self, start: int, end: int, rng: np.random.Generator) -> Path:
        """Return one of `paths`. Each has a positive chance, and without constraints the same chance."""
        waiting, path = rng.permutation(members(end & ~start)).tolist(), []
        while waiting:
            ready = next(at for at, item in enumerate(waiting) if not self.predecessors[item] & ~start)
            path.append(waiting.pop(ready))
            start |= 1 << path[-1]
        return tuple(path)

    def cycles(self, length: int, *, chordless: bool = False) -> Iterator[Cycle]:
        """Yield each cycle through `length` distinct sets of one size and as many of the next size, once."""
        for size in range(1, self.n - 1):
            for first in self.ideals(size):
                yield from self._cycles_from((first,), (), length, chordless)

    def _cycles_from(self, lower: Path, upper: Path, length: int, chordless: bool) -> Iterator[Cycle]:
        """Extend a path whose first set is its least; of a cycle's two directions, keep one."""
        first, last, left = lower[0], lower[-1], length - len(lower)
        for top in self.above(last) if left else self.above(last, first):
            if top in upper or (chordless and any(not ideal & ~top for ideal in lower[0 if left else 1 : -1])):
                continue
            if not left:
                if upper[0] < top:
                    yield Cycle(lower, (*upper, top))
                continue
            for bottom in self.below(top):
                if bottom <= first or bottom in lower or (first & ~bottom).bit_count() > left:
                    continue
                if not (chordless and any(not bottom & ~ideal for ideal in upper)):
                    yield from self._cycles_from((*lower, bottom), (*upper, top), length, chordless)

    def random_cycle(self, rng: np.random.Generator) -> Cycle | None:
        """Wander a geometric number of steps and come back by a shortest way; None if that repeats a set.

        Every cycle has a positive chance, since the wandering may trace all of it but the last step.
        """
        size = rng.integers(1, self.n - 1)
        first = sum(1 << item for item in self.random_path(0, self.full, rng)[:size])
        lower, wandering = [first], 1 + rng.geometric(0.5)
        upper: list[int] = []
        while len(lower) == 1 or lower[-1] != first:
            homeward = len(upper) >= wandering
            tops = [top for top in self.above(lower[-1], first if homeward else -1) if top not in upper]
            if not tops:
                return None
            upper.append(tops[rng.integers(len(tops))])
            bottoms = self.below(upper[-1], first if homeward else 0)
            if not (bottoms := [ideal for ideal in bottoms if ideal not in (lower[-1], *lower[1:])]):
                return None
            lower.append(bottoms[rng.integers(len(bottoms))])
        return Cycle(tuple(lower[:-1]), tuple(upper))
