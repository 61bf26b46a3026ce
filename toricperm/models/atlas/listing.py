"""The hierarchical models on n items, one for each row space up to relabelling and inverting.

A row space is known by the generators that it holds, and so by the maximal ones among them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from toricperm._core.checks import whole_number
from toricperm._core.wording import counted
from toricperm.combinatorics.partitions import Partition, ProductPartition, all_partitions
from toricperm.combinatorics.permutations import all_orderings
from toricperm.errors import CouldNotFinish, TooLarge
from toricperm.models.atlas.spans import extend, narrow
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

MOST_ITEMS = 5
_OVERFLOW = "the exact arithmetic of the atlas outgrew 64 bits"


@dataclass(frozen=True)
class Span:
    """A row space: the numbers of its maximal generators, and of as few as generate it, and the size of its orbit."""

    maximal: tuple[int, ...]
    fewest: tuple[int, ...]
    copies: int


class Generators:
    """The products of two partitions of 1..n with several blocks each, numbered from coarse to fine.

    `images[g]` holds the image of generator g under each relabelling of places and items, with and without inverting.
    """

    def __init__(self, n: int) -> None:
        self.n = whole_number(n, "the number of items", 2)
        if self.n > MOST_ITEMS:
            raise TooLarge(f"the atlas goes up to {MOST_ITEMS} items, not {self.n:,}")
        proper = (each for each in all_partitions(self.n) if len(each) > 1)
        partitions = sorted(proper, key=lambda each: (len(each), each.blocks))
        number = {partition: index for index, partition in enumerate(partitions)}
        orderings, count = all_orderings(self.n), len(partitions)
        self.products = [ProductPartition(*pair) for pair in product(partitions, repeat=2)]
        self.classes = np.array([each.classes(orderings) for each in self.products], np.int64)
        self._contrasts = np.ascontiguousarray(np.diff(np.eye(len(orderings), dtype=np.int64), axis=0))
        coarser = [[number[merged] for merged in each.mergers() if len(merged) > 1] for each in partitions]
        self.mergers = np.full((count**2, self.n * (self.n - 1)), -1)
        for row, (places, items) in zip(self.mergers, product(range(count), repeat=2), strict=True):
            found = [*(p * count + items for p in coarser[places]), *(places * count + i for i in coarser[items])]
            row[: len(found)] = found
        renamed = [
            [number[Partition([names[k - 1] for k in block] for block in each.blocks)] for names in orderings + 1]
            for each in partitions
        ]
        left, right = np.array(renamed, np.int16)[:, None, :, None], np.array(renamed, np.int16)[None, :, None, :]
        self.images = np.stack([left * count + right, right * count + left], axis=2).reshape(count**2, -1)

    def named(self, numbers: Sequence[int]) -> tuple[ProductPartition, ...]:
        """Return these generators. Without any, return the one that gives the uniform distribution."""
        whole = Partition.intervals(self.n)
        return tuple(self.products[number] for number in numbers) or (ProductPartition(whole, whole),)

    def normals(self, numbers: Sequence[int]) -> Array:
        """Return a basis of the orthogonal complement of the span of the constants and these generators."""
        return self.narrowed(self._contrasts, numbers)

    def narrowed(self, normals: Array, numbers: Sequence[int] | Array) -> Array:
        """Return a basis of those combinations of the normals that are orthogonal to these generators too."""
        normals, count = normals.copy(), len(normals)
        for number in numbers:
            if (count := narrow(normals, count, self.classes[number])) < 0:
                raise CouldNotFinish(_OVERFLOW)
        return normals[:count]

    def extended(self, numbers: Sequence[int], added: Array, known: Array | bool = False) -> tuple[Array, Array]:
        """Mark the members and the maximal members of the span of `numbers` and each one of `added`."""
        members, maximal = np.zeros((2, len(added), len(self.products)), bool)
        members[:], maximal[:] = known, True
        if not extend(self.normals(numbers), added, self.classes, self.mergers, members, maximal):
            raise CouldNotFinish(_OVERFLOW)
        return members, maximal

    def members(self, numbers: Sequence[int]) -> Array:
        """Mark all the generators in the span of these."""
        if not len(numbers):
            return np.zeros(len(self.products), bool)
        return self.extended(numbers[1:], np.array(numbers[:1], np.int64))[0][0]

    def least_image(self, numbers: Array) -> tuple[tuple[int, ...], Array]:
        """Return the same image for all the sets of generators in one orbit, and the symmetries that lead to it."""
        images = self.images[numbers]
        # The sum of squares rules out most symmetries, so that few images need sorting.
        sizes = np.square(images, dtype=np.int32).sum(axis=0, dtype=np.int32)
        symmetries = (sizes == sizes.min()).nonzero()[0]
        candidates = np.sort(images[:, symmetries].T, axis=1).tolist()
        least = min(candidates)
        return tuple(least), symmetries[[candidate == least for candidate in candidates]]


def spans(generators: Generators, most: int | None, budget: Budget) -> Iterator[Span]:
    """Yield each orbit of row spaces that at most `most` generators span, by the number that it needs."""
    everything, order = np.arange(len(generators.products)), generators.images.shape[1]
    level, seen = [Span((), (), 1)], set[tuple[int, ...]]([()])
    yield level[0]
    while level and len(level[0].fewest) != most:
        smaller, level = level, []
        for span in smaller:
            status = f"model {len(seen):,}, with {counted(len(span.fewest) + 1, 'generator')}"
            members = generators.members(span.fewest)
            stabiliser = generators.least_image(np.array(span.maximal, int))[1]
            added = np.flatnonzero(~members & (generators.images[:, stabiliser].min(axis=1) == everything))
            maximal = generators.extended(span.fewest, added, members)[1]
            # Of the generators that give one span, the last is the finest.
            for generator, marks in {row.tobytes(): (g, row) for g, row in zip(added, maximal, strict=True)}.values():
                budget.check(status)
                image, symmetries = generators.least_image(marks.nonzero()[0])
                if image not in seen:
                    seen.add(image)
                    fewest = generators.images[[*span.fewest, int(generator)], symmetries[0]]
                    level.append(Span(image, tuple(sorted(fewest.tolist())), order // len(symmetries)))
                    yield level[-1]
