"""Statistics that see how close ballots are, and not only whether they are equal.

The kernel is exp(-rate * Kendall distance). Its rate depends only on the numbers of items and ballots.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from toricperm.data.ballots import BLANK, Ballots
from toricperm.inference.exact.tables import Tables
from toricperm_backends.budget import require_memory
from toricperm_backends.jit import inlined, kernel
from toricperm_backends.sparse_rows import Array

_NEIGHBOURS = 4.0  # The weight that uniform ballots give each other: enough to smooth, and still local.
_PAIRS_A_TABLE, _LEAST_WINDOW = 2**17, 24  # Each ballot meets only those that sort near it, so time stays linear.
_STEEPEST = 4.0  # At this rate the kernel sees little but equal ballots.


@inlined
def _bit_count(word: np.uint64) -> np.uint64:
    word -= word >> np.uint64(1) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + (word >> np.uint64(2) & np.uint64(0x3333333333333333))
    word = word + (word >> np.uint64(4)) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return word * np.uint64(0x0101010101010101) >> np.uint64(56)


@kernel
def _pair_bits(orderings: Array, n: int, both_ways: bool) -> Array:
    """Give each ordering a column of words, with a bit for each two items that says which comes first.

    Items that a ballot leaves out are level with each other, which takes a second bit.
    """
    bits = n * (n - 1) // (1 if both_ways else 2)
    words, places = np.zeros(((bits + 63) // 64, len(orderings)), np.uint64), np.empty(n + 1, np.int64)
    for row in range(len(orderings)):
        for item in range(n):
            places[item] = n
        for place in range(orderings.shape[1]):
            places[orderings[row, place]] = place
        word, filled = np.uint64(0), 0
        for a in range(n):
            for b in range(n - 1 if both_ways else a):
                word = word << np.uint64(1) | np.uint64(places[a] < places[b + (b >= a)])
                filled += 1
                if not filled & 63:
                    words[filled // 64 - 1, row], word = word, np.uint64(0)
        if filled & 63:
            words[filled // 64, row] = word
    return words


@kernel
def _smoothed(starts: Array, weights: Array, words: Array, decay: Array, window: int) -> Array:
    """For each entry, add up kernel times weight over the entries of its table within `window`."""
    sums, distances = weights.copy(), np.empty(window, np.uint64)
    for table in range(len(starts) - 1):
        for entry in range(starts[table], starts[table + 1]):
            first, count = np.uint64(entry + 1), np.uint64(min(window, starts[table + 1] - entry - 1))
            for other in range(count):
                distances[other] = _bit_count(words[0, entry] ^ words[0, first + other])
            for word in range(1, len(words)):
                for other in range(count):
                    distances[other] += _bit_count(words[word, entry] ^ words[word, first + other])
            weight, total = weights[entry], 0.0
            for other in range(count):
                closeness = decay[distances[other]]
                total += closeness * weights[first + other]
                sums[first + other] += closeness * weight
            sums[entry] += total
    return sums


@cache
def _rate(n: int, total: int) -> float:
    """Return the rate at which `total` uniform ballots give each other a weight of `_NEIGHBOURS`."""
    wanted, sizes = np.log(min(_NEIGHBOURS / total, 0.25)), np.arange(1, n + 1)
    low, high = 0.0, _STEEPEST
    for _ in range(40):
        rate = (low + high) / 2
        log_mean = np.log(np.expm1(-rate * sizes) / (sizes * np.expm1(-rate))).sum()
        low, high = (rate, high) if log_mean > wanted else (low, rate)
    return float(f"{high:.2g}")


@dataclass(frozen=True)
class KendallKernel:
    """For `total` ballots on `n` items. If many, each is compared only with those that sort near it."""

    n: int
    total: int
    partial: bool

    @classmethod
    def of(cls, ballots: Ballots) -> KendallKernel:
        return cls(ballots.n, ballots.total, bool((ballots.lengths < ballots.n).any()))

    @property
    def rate(self) -> float:
        return _rate(self.n, self.total)

    @property
    def window(self) -> int:
        return max(_PAIRS_A_TABLE // self.total, _LEAST_WINDOW)

    def cost(self, entries: int) -> float:
        return entries * (self.n**2 + min(entries / 2, self.window) * (1.5 + self.n**2 / 128))

    def _smoothed(self, starts: Array, weights: Array, orderings: Array, window: int) -> Array:
        require_memory(len(orderings) * self.n**2 / 8, f"the pairs of {self.n:,} items in {len(orderings):,} ballots")
        words = _pair_bits(orderings, self.n, self.partial)
        decay = np.exp(-self.rate / (1 + self.partial) * np.arange(self.n**2))
        return _smoothed(starts, weights, words, decay, window)

    def clustering(self, tables: Tables, orderings: Array) -> Array:
        """Return twice the sum, over ballots, of the log of their smoothed count.

        As the rate grows this becomes the deviance, up to a constant of the fibre.
        """
        sums = self._smoothed(tables.starts, tables.counts.astype(float), orderings, self.window)
        return 2 * tables.sums(tables.counts * np.log(sums))

    def discrepancy(self, ballots: Ballots, references: list[Ballots]) -> float:
        """Return the number of ballots times their squared kernel distance from these pooled samples."""
        samples = [ballots, *references]
        orderings = np.full((sum(len(each.counts) for each in samples), self.n), BLANK, np.int16)
        ends = np.cumsum([len(each.counts) for each in samples])
        for each, end in zip(samples, ends, strict=True):
            orderings[end - len(each.counts) : end, : each.orderings.shape[1]] = each.orderings
        weights = np.concatenate([ballots.counts, *(-each.counts / len(references) for each in references)])
        order = np.lexsort(orderings.T[::-1])
        starts, weights = np.array([0, len(order)]), weights[order]
        sums = self._smoothed(starts, weights, orderings[order], self.window * len(samples))
        return float(weights @ sums) / self.total
