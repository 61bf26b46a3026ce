"""Bit-sliced tables, in which one instruction compares an entry of 512 vectors with a bound."""

from typing import NamedTuple

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.jit import bare_kernel, inlined
from toricperm_backends.native.buchberger.intrinsics import BLOCK, BLOCK_WORDS, as_int, float_bits, load, repeated, save
from toricperm_backends.native.graver.store import Store
from toricperm_backends.native.graver.tuning import WORK_A_CALL
from toricperm_backends.sparse_rows import Array

LOWEST, HIGHEST, ORIGIN = range(3)


class Index(NamedTuple):
    """A row of `table` holds a block of 512 `members`, with a slice of bits for each level of each column.

    The slice of level l is number `levels[ORIGIN] + l`, and the members' levels lie strictly between `levels[LOWEST]`
    and `levels[HIGHEST]`. A slice marks the members that fall short of l: those below a positive l, or above a
    negative one. In a table of reducers, it marks instead those between 0 and l, except in the last column.
    """

    table: Array
    members: Array
    levels: Array


@inlined
def level(entry: int) -> int:
    """Entries up to 16 have a level each, and after that there are eight levels to a doubling."""
    size = abs(entry)
    rounded = size if size < 16 else (float_bits(float(size)) >> 49) - (8 * 1027 - 16)
    return rounded if entry >= 0 else -rounded


@inlined
def slice_at(levels: Array, column: int, wanted: int) -> int:
    return levels[ORIGIN, column] + min(max(wanted, levels[LOWEST, column]), levels[HIGHEST, column])


@bare_kernel
def _measure(entries: Array, members: Array, last: Array, levels: Array) -> None:
    width = entries.shape[1] - 1
    for place in range(len(members)):
        member = members[place]
        for column in range(width):
            levels[LOWEST, column] = min(levels[LOWEST, column], as_int(entries[member, column]))
            levels[HIGHEST, column] = max(levels[HIGHEST, column], as_int(entries[member, column]))
        levels[LOWEST, width] = min(levels[LOWEST, width], last[place])
        levels[HIGHEST, width] = max(levels[HIGHEST, width], last[place])
    slices = 0
    for column in range(width + 1):
        levels[LOWEST, column] = level(levels[LOWEST, column]) - 1
        levels[HIGHEST, column] = level(levels[HIGHEST, column]) + 1
        levels[ORIGIN, column] = slices - levels[LOWEST, column]
        slices = levels[ORIGIN, column] + levels[HIGHEST, column] + 1


@bare_kernel
def _fill(index: Index, entries: Array, last: Array, of_reducers: bool, first: int, end: int) -> None:
    table, members, levels = index
    width = entries.shape[1] - 1
    for block in range(first, end):
        for place in range(block * BLOCK, min((block + 1) * BLOCK, len(members))):
            member, word, bit = members[place], (place >> 6) & (BLOCK_WORDS - 1), 1 << (place & 63)
            for column in range(width):
                own = levels[ORIGIN, column] + level(as_int(entries[member, column]))
                table[block, np.uint64(own * BLOCK_WORDS + word)] |= bit
            table[block, (levels[ORIGIN, width] + level(last[place])) * BLOCK_WORDS + word] |= bit
        for column in range(width + 1):
            origin, between = levels[ORIGIN, column], of_reducers and column < width
            zero = load(table, block, origin)
            for side in (1, -1):
                seen = zero
                for distance in range(1, abs(levels[HIGHEST if side > 0 else LOWEST, column]) + 1):
                    seen |= load(table, block, origin + side * distance)
                    save(table, block, origin + side * distance, seen)
            if not between:
                # Short of a level is what lies between 0 and the level before it, or on the other side.
                above = load(table, block, origin + levels[HIGHEST, column])
                below = load(table, block, origin + levels[LOWEST, column])
                for wanted in range(levels[HIGHEST, column], 0, -1):
                    save(table, block, origin + wanted, below | load(table, block, origin + wanted - 1))
                for wanted in range(levels[LOWEST, column], 0):
                    save(table, block, origin + wanted, above | load(table, block, origin + wanted + 1))
                save(table, block, origin, repeated(0))


def _aligned_zeros(rows: int, words: int) -> Array:
    """A slice that straddles two cache lines takes twice as long to read."""
    spare = np.zeros(rows * words + BLOCK_WORDS, np.int64)
    start = -spare.__array_interface__["data"][0] // 8 % BLOCK_WORDS
    return spare[start : start + rows * words].reshape(rows, words)


def index_of(store: Store, members: Array, last: Array, budget: Budget, *, of_reducers: bool) -> Index:
    """Index some rows of the store, with `last` in place of their last column."""
    levels = np.zeros((3, store.entries.shape[1]), np.int64)
    _measure(store.entries, members, last, levels)
    blocks, words = -(-len(members) // BLOCK), BLOCK_WORDS * int(levels[ORIGIN, -1] + levels[HIGHEST, -1] + 1)
    budget.reserve(8 * blocks * words)
    index, step = Index(_aligned_zeros(blocks, words), members, levels), WORK_A_CALL // (BLOCK * levels.shape[1]) + 1
    for first in range(0, blocks, step):
        _fill(index, store.entries, last, of_reducers, first, min(first + step, blocks))
        budget.check()
    return index
