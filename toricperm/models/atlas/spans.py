"""Kernels that find, in exact integers, which generators lie in the span of some others.

A span is held by its normals: a basis of the vectors that add up to 0 on every class of its generators.
`classes[g]` numbers the class of each ordering under generator g.
"""

from math import gcd

import numpy as np

from toricperm_backends.jit import inlined, kernel
from toricperm_backends.sparse_rows import Array

# Below this, a normal's entry times its sum over a class stays far within 63 bits.
_LARGEST_ENTRY = 2**26
_WORTH_DIVIDING = 2**12


@inlined
def _divide(row: Array) -> int:
    """Divide a row that is not 0 by the greatest common divisor of its entries, and return that."""
    divisor = 0
    for entry in row:
        divisor = gcd(divisor, entry)
    for column in range(len(row)):
        row[column] //= divisor
    return divisor


@kernel
def narrow(normals: Array, count: int, classes: Array) -> int:
    """Replace the first `count` normals by those that remain with one more generator, and return their number.

    Return -1 if an entry grows too large.
    """
    width, sums, members = len(classes), np.zeros(count, np.int64), np.zeros(len(classes), np.int64)
    for label in range(classes.max() + 1):
        size, pivot = 0, -1
        for column in range(width):
            members[size] = column
            size += classes[column] == label
        for row in range(count):
            sums[row] = 0
            for member in range(size):
                sums[row] += normals[row, members[member]]
            if sums[row] and (pivot < 0 or abs(sums[row]) < abs(sums[pivot])):
                pivot = row
        if pivot < 0:
            continue
        for row in range(count):
            if sums[row] and row != pivot:
                ours, theirs, largest = sums[pivot], sums[row], 0
                for column in range(width):
                    normals[row, column] = normals[row, column] * ours - normals[pivot, column] * theirs
                    largest = max(largest, abs(normals[row, column]))
                if largest > _WORTH_DIVIDING and largest // _divide(normals[row]) > _LARGEST_ENTRY:
                    return -1
        count -= 1
        for column in range(width):
            normals[pivot, column] = normals[count, column]
    return count


@inlined
def _is_normal(normals: Array, count: int, classes: Array, sums: Array) -> bool:
    for row in range(count):
        for column in range(len(classes)):
            sums[column] = 0
        for column in range(len(classes)):
            sums[classes[column]] += normals[row, column]
        for column in range(len(classes)):
            if sums[column]:
                return False
    return True


@kernel
def extend(normals: Array, added: Array, classes: Array, mergers: Array, members: Array, maximal: Array) -> bool:
    """For each of the generators `added`, mark in a row of `members` all that the span holds once it has joined.

    The rows start as the members of the span. `maximal` starts as True, and keeps the members that no other refines.
    `mergers[g]` lists the next coarser generators, which come before g, and then -1. Return False on an overflow.
    """
    sums = np.zeros(classes.shape[1], np.int64)
    for case in range(len(added)):
        fewer = normals.copy()
        count = narrow(fewer, len(fewer), classes[added[case]])
        if count < 0:
            return False
        for generator in range(len(classes)):
            if not members[case, generator]:
                possible = True
                for merger in mergers[generator]:
                    if merger < 0 or not possible:
                        break
                    possible = members[case, merger]
                members[case, generator] = possible and _is_normal(fewer, count, classes[generator], sums)
            if members[case, generator]:
                for merger in mergers[generator]:
                    if merger >= 0:
                        maximal[case, merger] = False
            else:
                maximal[case, generator] = False
    return True
