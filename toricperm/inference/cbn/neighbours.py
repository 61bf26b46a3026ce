"""The posets one step away from a given one. A poset is an array of masks of strict predecessors."""

import numpy as np

from toricperm_backends.jit import kernel
from toricperm_backends.sparse_rows import Array


@kernel
def close(below: Array) -> bool:
    """Make the relation transitive, in place, and return whether it is free of cycles."""
    for middle in range(len(below)):
        for upper in range(len(below)):
            if below[upper] >> middle & 1:
                below[upper] |= below[middle]
        if below[middle] >> middle & 1:
            return False
    return True


@kernel
def lower_covers(below: Array) -> Array:
    covers = below.copy()
    for upper in range(len(below)):
        for lower in range(len(below)):
            if below[upper] >> lower & 1:
                covers[upper] &= ~below[lower]
    return covers


@kernel
def count_covers(below: Array) -> int:
    count = 0
    for mask in lower_covers(below):
        while mask:
            mask &= mask - 1
            count += 1
    return count


@kernel
def neighbours(below: Array) -> Array:
    """Return the posets, some more than once, that one change to a pair of events (a, b) gives."""
    n = len(below)
    covers = lower_covers(below)
    found = np.empty((8 * n * n + 1, n), np.int64)
    count = 0
    for a in range(n):
        for b in range(n):
            covered = covers[b] >> a & 1
            for change in range(8 if a != b else 0):
                new = found[count]
                for event in range(n):
                    new[event] = below[event] if change < 3 else covers[event]
                if change == 0:  # add a < b, or take out that pair alone
                    new[b] ^= 1 << a
                elif change == 1 and covered:  # reverse that pair alone
                    new[b] ^= 1 << a
                    new[a] |= 1 << b
                elif change == 2 and a < b:  # exchange their places
                    new[a], new[b] = new[b], new[a]
                    for event in range(n):
                        if (new[event] >> a ^ new[event] >> b) & 1:
                            new[event] ^= 1 << a | 1 << b
                elif change == 3 and covered:  # cut the edge, and all that it implied
                    new[b] ^= 1 << a
                elif change == 4 and covered:  # reverse the edge
                    new[b] ^= 1 << a
                    new[a] |= 1 << b
                elif change == 5:  # hang b, with all above it, on a alone
                    new[b] = 1 << a
                elif change == 6:  # lift b out, and hang it on a
                    for event in range(n):
                        new[event] = below[event] & ~(1 << b)
                    new[b] = 1 << a
                elif change == 7:  # lift a out, and put it just below b
                    for event in range(n):
                        new[event] = below[event] & ~(1 << a)
                    new[a] = new[b]
                    new[b] |= 1 << a
                else:
                    continue
                count += close(new)
    return found[:count]
