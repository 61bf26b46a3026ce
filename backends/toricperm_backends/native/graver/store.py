"""The vectors of one lift, without repeats, each with its orbit."""

from typing import NamedTuple

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.jit import bare_kernel, inlined
from toricperm_backends.native.buchberger.intrinsics import as_int
from toricperm_backends.native.graver.tuning import WORK_A_CALL
from toricperm_backends.native.hashing import random_words
from toricperm_backends.sparse_rows import Array

# The facts about a vector. The first three, compared in turn, are its key, which the symmetries keep.
HEIGHT, NORM, ORBIT, PART = range(4)
NO_PART = -1
SIZE, EXPANDED, SEED = range(3)
_ROW_BITS = 32


class Store(NamedTuple):
    """A row of `entries` is a vector on the columns lifted so far, and then its value in the new column.

    Its height is the absolute value, and its norm is that of the other entries. An orbit is named by its first row.
    That row's part is the summand of least key with which it is known to split. `slots` is a hash table, in which a
    word holds some bits of a hash and then a row, counted from 1.
    """

    entries: Array
    facts: Array
    slots: Array
    cursor: Array


class Group(NamedTuple):
    """Generator g makes a vector x into signs[g] * x[sources[g]]."""

    sources: Array
    signs: Array


@inlined
def precedes(facts: Array, first: int, second: int) -> bool:
    """Say whether the first vector has the smaller key."""
    if facts[first, HEIGHT] != facts[second, HEIGHT]:
        return facts[first, HEIGHT] < facts[second, HEIGHT]
    if facts[first, NORM] != facts[second, NORM]:
        return facts[first, NORM] < facts[second, NORM]
    return facts[first, ORBIT] < facts[second, ORBIT]


@inlined
def _kept(store: Store, words: Array, orbit: int) -> int:
    """Keep the vector that stands just after the last row, unless it is there already. Return its row."""
    entries, slots, new = store.entries, store.slots, store.cursor[SIZE]
    width, code, norm = entries.shape[1], 0, 0
    for column in range(width):
        code += words[column] * as_int(entries[new, column])
        norm += abs(as_int(entries[new, column]))
    code = ((code ^ (code >> 29)) * 0x2545F4914F6CDD1D >> _ROW_BITS) & (2**31 - 1)
    slot = code & (len(slots) - 1)
    while slots[slot]:
        if slots[slot] >> _ROW_BITS == code:
            row, differs = (slots[slot] & (2**_ROW_BITS - 1)) - 1, False
            for column in range(width):
                differs |= entries[row, column] != entries[new, column]
            if not differs:
                return row
        slot = (slot + 1) & (len(slots) - 1)
    slots[slot] = code << _ROW_BITS | new + 1
    height = abs(as_int(entries[new, width - 1]))
    store.facts[new, HEIGHT], store.facts[new, NORM] = height, norm - height
    store.facts[new, ORBIT], store.facts[new, PART] = orbit, NO_PART
    store.cursor[SIZE] += 1
    return new


@bare_kernel
def _close(store: Store, group: Group, words: Array, seeds: Array, parts: Array) -> None:
    """Keep each seed, and then its whole orbit. Stop early if room runs short."""
    entries, facts, cursor = store.entries, store.facts, store.cursor
    count, width = group.sources.shape
    for _ in range(WORK_A_CALL // ((count + 1) * width) + 1):
        if cursor[SIZE] + count + 1 > len(entries):
            break
        if cursor[EXPANDED] < cursor[SIZE]:
            member = cursor[EXPANDED]
            for generator in range(count):
                new, sign = cursor[SIZE], group.signs[generator]
                for column in range(width):
                    entries[new, column] = sign * entries[member, group.sources[generator, column]]
                _kept(store, words, facts[member, ORBIT])
            cursor[EXPANDED] += 1
        elif cursor[SEED] < len(seeds):
            new, seed = cursor[SIZE], cursor[SEED]
            for column in range(width):
                entries[new, column] = seeds[seed, column]
            first = facts[_kept(store, words, new), ORBIT]
            if facts[first, PART] == NO_PART or precedes(facts, parts[seed], facts[first, PART]):
                facts[first, PART] = parts[seed]
            cursor[SEED] += 1
        else:
            break


@bare_kernel
def _rehash(old: Array, slots: Array) -> None:
    for index in range(len(old)):
        if old[index]:
            slot = (old[index] >> _ROW_BITS) & (len(slots) - 1)
            while slots[slot]:
                slot = (slot + 1) & (len(slots) - 1)
            slots[slot] = old[index]


def _with_room(store: Store, rows: int, budget: Budget) -> Store:
    size, width, slots = store.cursor[SIZE], store.entries.shape[1], 1 << int(3 * rows // 2).bit_length()
    budget.reserve(rows * (width * store.entries.itemsize + 32) + 8 * slots)
    entries, facts = np.empty((rows, width), store.entries.dtype), np.empty((rows, 4), np.int64)
    entries[:size], facts[:size] = store.entries[:size], store.facts[:size]
    larger = Store(entries, facts, np.zeros(slots, np.int64), store.cursor)
    _rehash(store.slots, larger.slots)
    return larger


def admitted(store: Store, group: Group, seeds: Array, parts: Array, budget: Budget) -> Store:
    """Add the orbits of the seeds, each of which splits with the summand in `parts`."""
    cursor, words = store.cursor, random_words(store.entries.shape[1])
    cursor[SEED] = 0
    while cursor[SEED] < len(seeds) or cursor[EXPANDED] < cursor[SIZE]:
        if (needed := cursor[SIZE] + len(group.signs) + 1) > len(store.entries):
            store = _with_room(store, 2 * needed, budget)
        _close(store, group, words, seeds, parts)
        budget.check()
    return store


def store_of(vectors: Array, group: Group, budget: Budget) -> Store:
    """Take distinct vectors that the group permutes. Only those that will be paired need to know their orbits."""
    is_paired = (vectors[:, -1] != 0) & bool(len(group.signs))
    plain, facts = vectors[~is_paired], np.empty((len(vectors) - is_paired.sum(), 4), np.int64)
    facts[:, HEIGHT], facts[:, NORM] = abs(plain[:, -1]), abs(plain[:, :-1]).sum(axis=1)
    facts[:, ORBIT], facts[:, PART] = np.arange(len(plain)), NO_PART
    store = Store(plain, facts, np.zeros(0, np.int64), np.array([len(plain), len(plain), 0]))
    store = _with_room(store, 3 * len(vectors) // 2 + 256, budget)
    return admitted(store, group, vectors[is_paired], np.full(is_paired.sum(), NO_PART), budget)
