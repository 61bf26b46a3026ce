"""The law of the statistic on the paths between each node and one end of the network.

Such laws are grown from both ends until they meet. Each then holds about the square root of what one law would, were
it carried through the whole network.
"""

from typing import NamedTuple

import numpy as np

from toricperm.inference.exact.two_way.network import Edges, Span
from toricperm_backends.jit import bare_kernel, inlined
from toricperm_backends.sparse_rows import Array

BUCKETS = 2  # For each sum, so that few buckets hold more than two.


class Laws(NamedTuple):
    """Node v has the ascending `sums[starts[v]:starts[v + 1]]`, their chances, and the `tails` of those from each on.

    Its last sum is infinite, and stands for all that are extreme however the path goes on. Those that cannot become
    extreme are left out.
    """

    starts: Array
    sums: Array
    chances: Array
    tails: Array

    @classmethod
    def of_an_end(cls) -> "Laws":
        return cls(np.array([0, 2]), np.array([0, np.inf]), np.array([1.0, 0]), np.array([1.0, 0]))

    @classmethod
    def room(cls, nodes: int, entries: int) -> "Laws":
        return cls(np.zeros(nodes + 1, np.int64), np.empty(entries), np.empty(entries), np.empty(entries))


@inlined
def _first_from(sums: Array, low: int, high: int, least: float) -> int:
    """Return the first place from `low` whose sum is at least `least`, or else `high`."""
    size = high - low
    while size > 1:
        half = size >> 1
        low += half * (sums[np.uint64(low + half - 1)] < least)
        size -= half
    return low + (size > 0 and sums[np.uint64(low)] < least)


@inlined
def _merge_pairs(
    sums: Array, chances: Array, new_sums: Array, new_chances: Array, cuts: Array, runs: int, near: float
) -> int:
    """Merge each two runs, and add up the chances of sums that differ by rounding. Each run ends in infinity."""
    one, filled, start = np.uint64(1), np.uint64(0), np.uint64(0)
    for pair in range((runs + 1) // 2):
        left, right = start, np.uint64(cuts[2 * pair])
        start = np.uint64(cuts[min(2 * pair + 1, runs - 1)])
        right = min(right, start - one)
        while True:
            first, second = sums[left], sums[right]
            least = min(first, second)
            new_sums[filled] = least
            if least == np.inf:
                break
            from_left, from_right = first <= second + near, second <= first + near
            new_chances[filled] = chances[left] * from_left + chances[right] * from_right
            left, right, filled = left + np.uint64(from_left), right + np.uint64(from_right), filled + one
        new_chances[filled] = 0
        filled += one
        cuts[pair] = filled
    return (runs + 1) // 2


@bare_kernel
def extend(laws: Laws, edges: Edges, lacking: Span, near: float, out: Laws, scratch: Array, cuts: Array) -> bool:
    """Write the laws of nodes whose edges lead to `laws`, and say whether `out` had room.

    `lacking` spans what the rest of a node's paths lack to be extreme. A row of `scratch` holds all that one node's
    edges lead to.
    """
    for node in range(len(edges.starts) - 1):
        sums, chances, spare_sums, spare_chances = scratch[0], scratch[1], scratch[2], scratch[3]
        runs, filled, extreme = 0, 0, 0.0
        for edge in range(edges.starts[node], edges.starts[node + 1]):
            end, term, chance = edges.ends[edge], edges.terms[edge], edges.chances[edge]
            high = _first_from(laws.sums, laws.starts[end], laws.starts[end + 1] - 1, lacking.high[node] - term)
            low = _first_from(laws.sums, laws.starts[end], high, lacking.low[node] - term)
            extreme += chance * laws.tails[high]
            if low < high:
                for entry in range(np.uint64(high - low)):
                    sums[np.uint64(filled) + entry] = laws.sums[np.uint64(low) + entry] + term
                    chances[np.uint64(filled) + entry] = laws.chances[np.uint64(low) + entry] * chance
                filled += high - low + 1
                sums[filled - 1], chances[filled - 1], cuts[runs] = np.inf, 0, filled
                runs += 1
        while runs > 1:
            runs = _merge_pairs(sums, chances, spare_sums, spare_chances, cuts, runs, near)
            sums, chances, spare_sums, spare_chances = spare_sums, spare_chances, sums, chances
        start, size = out.starts[node], cuts[0] - 1 if runs else 0
        if start + size >= len(out.sums):
            return False
        out.sums[start + size], out.chances[start + size], out.tails[start + size] = np.inf, extreme, extreme
        for entry in range(size - 1, -1, -1):
            extreme += chances[entry]
            out.sums[start + entry], out.chances[start + entry] = sums[entry], chances[entry]
            out.tails[start + entry] = extreme
        out.starts[node + 1] = start + size + 1
    return True


@inlined
def _bucket(value: float, least: float, scale: float, buckets: int) -> np.uint64:
    return np.uint64(np.int64(min(max((value - least) * scale, 0.0), float(buckets))))


@bare_kernel
def extreme_chance(own: Laws, edges: Edges, laws: Laws, threshold: float, index: Array) -> float:
    """Return the chance of the extreme paths through nodes that have their `own` laws on one side.

    Their `edges` lead to the `laws` of the other side, which need no merging: each sum looks up what it lacks, in an
    `index` of equal buckets. That has room for `BUCKETS` times a node's sums.
    """
    total = 0.0
    for node in range(len(edges.starts) - 1):
        first, last = own.starts[node], own.starts[node + 1] - 1
        least, most, buckets = own.sums[first], own.sums[max(last - 1, first)], BUCKETS * (last - first)
        scale = buckets / (most - least) if most > least else 0.0
        for bucket in range(buckets + 2):
            index[bucket] = 0
        for entry in range(first, last):
            index[_bucket(own.sums[entry], least, scale, buckets) + np.uint64(1)] += 1
        for bucket in range(buckets + 1):
            index[bucket + 1] += index[bucket]
        sums, tails, through = own.sums[first:], own.tails[first:], 0.0
        for edge in range(edges.starts[node], edges.starts[node + 1]):
            end, needed = edges.ends[edge], threshold - edges.terms[edge]
            start = low = high = laws.starts[end]
            if first < last:
                # Below `low` only the infinite sum is enough, and from `high` on any is.
                high = _first_from(laws.sums, start, laws.starts[end + 1] - 1, needed - least)
                low = _first_from(laws.sums, start, high, needed - most)
            chance = laws.tails[high] * tails[0] + (laws.tails[start] - laws.tails[low]) * own.tails[last]
            for entry in range(np.uint64(low), np.uint64(high)):
                lacking = needed - laws.sums[entry]
                at = _bucket(lacking, least, scale, buckets)
                place, stop = index[at], index[at + np.uint64(1)]
                if stop - place > 2:
                    place = _first_from(sums, place, stop, lacking)
                else:
                    place += sums[np.uint64(place)] < lacking
                    place += sums[np.uint64(place)] < lacking
                chance += laws.chances[entry] * tails[np.uint64(place)]
            through += chance * edges.chances[edge]
        total += through
    return total
