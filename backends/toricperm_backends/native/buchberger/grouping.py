"""Sorts the index into blocks of leads with a common factor, so that a search can pass over most blocks.

A block can hold a divisor of a monomial only if its common factor divides that monomial. The factors are indexed
as the leads are, so one test of them rules on 512 blocks.
"""

import numpy as np

from toricperm_backends.jit import inlined, kernel
from toricperm_backends.native.buchberger.intrinsics import BLOCK, BLOCK_WORDS, as_int, filled_words, load
from toricperm_backends.native.buchberger.store import (
    ACTIVE,
    GROUPED,
    OCCUPANT,
    SIZE_SLICES,
    SLICES,
    SLOT,
    THRESHOLDS,
    Store,
    is_marked,
    lead_entries,
    mark,
    mark_slices,
    thresholds_reached,
)
from toricperm_backends.native.tuning import LEADS_SAMPLED
from toricperm_backends.sparse_rows import Array


@inlined
def _halving_slice(store: Store, slots: Array, start: int, end: int, counts: Array) -> int:
    """Return the slice that holds nearest to half of a sample of these leads. `counts` is zero before and after."""
    sample, highest = range(start, end, (end - start) // LEADS_SAMPLED), 0
    for place in sample:
        for entry in lead_entries(store, as_int(store.places[slots[place], OCCUPANT])):
            reached = thresholds_reached(store.exponents[entry])
            counts[reached - 1, store.variables[entry]] += 1
            highest = max(highest, reached)
    best, least_imbalance = 0, len(sample)
    for variable in range(store.sizes[ACTIVE]):
        holding = 0
        for threshold in range(highest - 1, -1, -1):
            holding += counts[threshold, variable]
            counts[threshold, variable] = 0
            if abs(2 * holding - len(sample)) < least_imbalance:
                best, least_imbalance = as_int(store.slice_of[threshold, variable]), abs(2 * holding - len(sample))
    return best


@inlined
def _partition(store: Store, slots: Array, start: int, end: int, row: int, spare: Array) -> int:
    """Move the leads of a slice to the front, in their order, and return how many they are."""
    inside = outside = 0
    for place in range(start, end):
        slot = slots[start + inside] = spare[outside] = slots[place]
        holds = is_marked(store.slices, row, slot)
        inside += holds
        outside += 1 - holds
    for place in range(outside):
        slots[start + inside + place] = spare[place]
    return inside


@inlined
def _record_factor(store: Store, block: int) -> None:
    factors, size = store.factors, 0
    for row in range(store.sizes[SLICES]):
        factors[row, block >> 6] &= ~(1 << (block & 63))
    for variable in range(store.sizes[ACTIVE]):
        threshold = 0
        while not filled_words(~load(store.slices, as_int(store.slice_of[threshold, variable]), block)):
            mark(factors, as_int(store.slice_of[threshold, variable]), block)
            threshold += 1
        size += threshold > 0
    for digit in range(4):
        if size >> digit & 1:
            mark(factors, SIZE_SLICES + digit, block)


@kernel
def regroup(store: Store, first: int, end: int) -> Array:
    """Rearrange the slots from `first` to `end`, both multiples of a block, and return where each one came from.

    The leads are split by a slice again and again, and those that have it fill as many whole blocks as they can.
    """
    slots, spare = np.arange(first, end), np.empty(end - first, np.int64)
    counts, waiting = np.zeros((THRESHOLDS, store.sizes[ACTIVE]), np.int32), [(0, end - first)]
    while waiting:
        start, stop = waiting.pop()
        if stop - start > BLOCK:
            row = _halving_slice(store, slots, start, stop, counts)
            middle = start + _partition(store, slots, start, stop, row, spare) // BLOCK * BLOCK
            if start < middle < stop:
                waiting.append((start, middle))
                waiting.append((middle, stop))
    for place in range(end - first):
        spare[place] = store.places[slots[place], OCCUPANT]
    for row in range(store.sizes[SLICES]):
        for word in range(first // BLOCK * BLOCK_WORDS, end // BLOCK * BLOCK_WORDS):
            store.slices[row, word] = 0
    for slot in range(first, end):
        element = spare[slot - first]
        store.places[slot, OCCUPANT], store.places[element, SLOT] = element, slot
        mark_slices(store, element, slot)
    for block in range(first // BLOCK, end // BLOCK):
        _record_factor(store, block)
    store.sizes[GROUPED] = end
    return slots
