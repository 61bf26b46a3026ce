"""Posets as kernels hold them, and the moves between them. `below[upper, lower]` says that lower < upper."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from toricperm.combinatorics.posets.ideal_lattice import members
from toricperm.combinatorics.posets.poset import Poset
from toricperm_backends.jit import bare_kernel, inlined, kernel
from toricperm_backends.sparse_rows import Array

KINDS_OF_MOVE = 9
OPEN, JOINED = 1, 3


def relation_matrix(poset: Poset) -> Array:
    below = np.zeros((len(poset), len(poset)), bool)
    for upper, mask in enumerate(poset.below):
        below[upper, members(mask)] = True
    return below


def poset_of(below: Array, events: Sequence[Hashable]) -> Poset:
    return Poset([(events[lower], events[upper]) for upper, lower in np.argwhere(below)], events)


@bare_kernel
def close(below: Array) -> bool:
    """Make the relation transitive, in place, and return whether it is free of cycles."""
    n = len(below)
    for middle in range(n):
        if below[middle, middle]:
            return False
        for upper in range(n):
            if below[upper, middle]:
                for lower in range(n):
                    below[upper, lower] |= below[middle, lower]
    return True


@kernel
def lower_covers(below: Array) -> tuple[Array, int]:
    """Return the cover relations, and their number."""
    n = len(below)
    covers, count = below.copy(), 0
    for upper in range(n):
        for middle in range(n):
            if below[upper, middle]:
                for lower in range(n):
                    covers[upper, lower] &= not below[middle, lower]
        for lower in range(n):
            count += covers[upper, lower]
    return covers, count


@kernel
def ascending(keys: Array, largest: int) -> Array:
    """Return the stable order of some integers from 0 to `largest`. It compiles far faster than numpy's argsort."""
    starts, order = np.zeros(largest + 2, np.int64), np.empty(len(keys), np.int64)
    for key in keys:
        starts[key + 1] += 1
    for key in range(largest):
        starts[key + 1] += starts[key]
    for index in range(len(keys)):
        order[starts[keys[index]]] = index
        starts[keys[index]] += 1
    return order


@kernel
def predecessors(below: Array) -> tuple[Array, Array]:
    """Return a row for each event that lists those below it, and the lengths of the lists."""
    n = len(below)
    lists, lengths = np.empty((n, n), np.int64), np.empty(n, np.int64)
    for upper in range(n):
        length = 0
        for lower in range(n):
            if below[upper, lower]:
                lists[upper, length] = lower
                length += 1
        lengths[upper] = length
    return lists, lengths


@bare_kernel
def spread(below: Array, marks: Array, queue: Array) -> int:
    """List in `queue` the `OPEN` events that are connected with its first, mark them `JOINED`, and count them."""
    marks[queue[0]], place, length = JOINED, 0, 1
    while place < length:
        event = queue[place]
        place += 1
        for other in range(len(below)):
            if marks[other] == OPEN and (below[event, other] or below[other, event]):
                marks[other], queue[length] = JOINED, other
                length += 1
    return length


@inlined
def mixed(code: Any, number: int) -> Any:
    """Add a number to a hash code, whose high bits then depend on all that came before."""
    return (code ^ code >> np.uint64(31) ^ np.uint64(number)) * np.uint64(0x9E3779B97F4A7C15)


@bare_kernel
def fingerprint(below: Array) -> int:
    total = mixed(np.uint64(0), len(below))
    for upper in range(len(below)):
        for lower in range(len(below)):
            if below[upper, lower]:
                total = mixed(total, upper << 20 | lower)
    return np.int64(total >> np.uint64(1))  # type: ignore[return-value]


@bare_kernel
def moved(below: Array, covers: Array, a: int, b: int, kind: int, new: Array) -> bool:
    """Write to `new` what one kind of change to the events a and b gives, and return whether that is a poset."""
    n = len(below)
    if (kind in (1, 3, 4) and not covers[b, a]) or (kind == 2 and a > b):
        return False
    if kind == 0 and (below[a, b] or (below[b, a] and not covers[b, a])):
        return False
    if kind == 8 and (covers[b, a] or not below[b, a]):
        return False
    source = covers if kind in (3, 4, 5, 8) else below
    for upper in range(n):
        for lower in range(n):
            new[upper, lower] = source[upper, lower]
    if kind in (0, 3):  # Add a < b, or take out that pair alone (0), or with all that it implied (3).
        new[b, a] = not new[b, a]
    elif kind in (1, 4):  # Reverse the pair alone (1), or the edge (4).
        new[b, a], new[a, b] = False, True
    elif kind == 2:  # Exchange their places.
        for event in range(n):
            new[a, event], new[b, event] = new[b, event], new[a, event]
        for event in range(n):
            new[event, a], new[event, b] = new[event, b], new[event, a]
    elif kind == 7:  # Lift a out, and put it just below b.
        for event in range(n):
            new[event, a] = False
        for event in range(n):
            new[a, event] = new[b, event]
        new[b, a] = True
    elif kind == 8:  # Slide the edges that lead from a towards b up to b.
        for event in range(n):
            new[event, a] &= not below[b, event]
        new[b, a] = True
    else:  # Hang b on a alone: with all that is above it (5), or lifted out (6).
        for event in range(n):
            new[b, event] = event == a
            new[event, b] &= kind == 5
    return close(new)
