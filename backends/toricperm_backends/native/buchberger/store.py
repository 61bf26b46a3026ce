"""Binomials as sparse vectors, with a bit-sliced index of their leading monomials.

A slice holds one bit for each binomial. There is a slice for "the lead's exponent of variable v reaches threshold r",
so one vector instruction asks a question of hundreds of binomials. Exponents up to 32 have a threshold each; larger
ones share thresholds, and the slices are then a filter before an exact test.

A binomial keeps its number, but its bits stand in a slot, which changes when `grouping` sorts the index.

The store only grows, so threads read it while one of them, holding the lock, appends.
"""

from typing import NamedTuple

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.errors import Stopped, Unsupported
from toricperm_backends.jit import short_loop_step
from toricperm_backends.native.buchberger.intrinsics import BLOCK, BLOCK_WORDS, as_int, highest_bit, prefetch, publish
from toricperm_backends.sparse_rows import Array, SparseRows, largest_entry, spans

# Places in `Store.sizes`. COUNT is read all the time, so it has a cache line to itself.
COUNT, ENTRIES, SLICES, SLICES_WANTED, LONGEST_LEAD, ACTIVE, TRUSTED, GROUPED = 0, 8, 9, 10, 11, 24, 25, 26
# Whether some lead has an exponent above 32 or more than 15 variables, so that the slices may show a false divisor.
IS_COARSE = 27
# Columns of `Store.bounds`: a binomial's entries are its lead, then its tail, then its inactive variables.
START, LEAD_END, TAIL_END, END = range(4)
# Columns of `Store.places`: the slot of a binomial, and the binomial in a slot.
SLOT, OCCUPANT = range(2)
# Slice 0 is empty, the next four spell the lead's number of variables modulo 16, and one for each variable
# marks the tails that hold it. Slices for thresholds follow as they are needed.
SIZE_SLICES, TAIL_SLICES = 1, 5
THRESHOLDS = 256
# An entry of `Store.leads` is a variable, shifted past an exponent that is cut off at this one.
EXPONENT_BITS, LARGE_EXPONENT = 6, 63
LARGEST = 2**60
TOO_LARGE = "the native engine works with integers below 2^60, and this matrix needs larger ones"


class Store(NamedTuple):
    """Variables from `sizes[ACTIVE]` on are carried along, but belong to neither monomial.

    `factors` has the rows of `slices`, with a bit for each block: it indexes the common factor of the block's leads.
    From the slot `sizes[GROUPED]` on, that factor is taken to be 1, and each binomial is in the slot of its number.
    `leads` repeats the lead of each slot in a row that ends with 0, so that a search for pairs misses the cache once.
    """

    sizes: Array
    bounds: Array
    variables: Array
    exponents: Array
    slices: Array
    slice_of: Array
    places: Array
    factors: Array
    leads: Array


class Rows(NamedTuple):
    """Sparse vectors as the kernels read and write them. Their variables need not be sorted."""

    starts: Array
    variables: Array
    values: Array


def as_rows(vectors: SparseRows) -> Rows:
    if largest_entry(vectors.values) >= LARGEST:
        raise Unsupported(TOO_LARGE)
    return Rows(
        np.require(vectors.starts, np.int64, ["C", "W"]),
        np.require(vectors.columns, np.int32, ["C", "W"]).view(np.uint32),
        np.require(vectors.values, np.int64, ["C", "W"]),
    )


def blank_rows(count: int, entries: int) -> Rows:
    return Rows(np.zeros(count + 1, np.int64), np.empty(entries, np.uint32), np.empty(entries, np.int64))


def written_rows(rows: Rows, count: int, width: int) -> SparseRows:
    end = rows.starts[count]
    return SparseRows(
        rows.starts[: count + 1].copy(), rows.variables[:end].astype(np.int32), rows.values[:end].copy(), width
    )


def bit_table(rows: int, capacity: int) -> Array:
    """Return zeroed rows of at least `capacity` bits, each starting a cache line."""
    # An odd number of blocks keeps the rows from competing for one set of the cache.
    words = (capacity // BLOCK + 1 | 1) * BLOCK_WORDS
    memory = np.zeros(rows * words + BLOCK_WORDS, np.int64)
    skip = -memory.__array_interface__["data"][0] // 8 % BLOCK_WORDS
    return memory[skip : skip + rows * words].reshape(rows, words)


def copied_into(larger: Array, array: Array) -> Array:
    larger[tuple(map(slice, array.shape))] = array
    return larger


def lengthened(array: Array, length: int) -> Array:
    return array if length <= len(array) else copied_into(np.zeros((length, *array.shape[1:]), array.dtype), array)


def new_store(width: int, active: int, capacity: int, entries: int, budget: Budget, lead_room: int = 8) -> Store:
    threshold_slices = active * (2 + 600 // (8 + active))
    budget.reserve(capacity * (24 + 4 * lead_room + (active + threshold_slices) // 8) + 12 * entries)
    sizes = np.zeros(32, np.int64)
    sizes[SLICES], sizes[ACTIVE] = TAIL_SLICES + active, active
    return Store(
        sizes,
        np.empty((capacity, 4), np.uint32),
        np.empty(entries + width, np.uint32),
        np.empty(entries + width, np.int64),
        bit_table(TAIL_SLICES + active + threshold_slices, capacity),
        np.zeros((THRESHOLDS + 1, active), np.uint32),
        np.empty((capacity, 2), np.uint32),
        bit_table(TAIL_SLICES + active + threshold_slices, capacity // BLOCK),
        np.empty((capacity, lead_room), np.uint32),
    )


def enlarged(store: Store, width: int, budget: Budget) -> Store:
    """Return the store with twice the room in whatever is more than two thirds full."""

    def room(used: int, size: int) -> int:
        return 2 * max(size, used) if 3 * used > 2 * size else size

    capacity = room(store.sizes[COUNT], len(store.bounds))
    entries = room(store.sizes[ENTRIES] + width, len(store.variables))
    rows = max(len(store.slices), int(store.sizes[SLICES_WANTED]) * 3 // 2)
    lead_room = max(store.leads.shape[1], int(store.sizes[LONGEST_LEAD]) // 8 * 8 + 8)
    budget.reserve(capacity * (24 + 4 * lead_room + rows // 8) + 12 * entries)
    if entries >= 2**32:
        raise Stopped("the basis outgrew the engine's 2^32 entries")
    slices, factors = store.slices, store.factors
    if (rows, capacity) != (len(slices), len(store.bounds)):
        slices = copied_into(bit_table(rows, capacity), slices)
        factors = copied_into(bit_table(rows, capacity // BLOCK), factors)
    leads = store.leads
    if leads.shape != (capacity, lead_room):
        leads = copied_into(np.empty((capacity, lead_room), np.uint32), leads[: store.sizes[COUNT]])
    return store._replace(
        bounds=lengthened(store.bounds, capacity),
        variables=lengthened(store.variables, entries),
        exponents=lengthened(store.exponents, entries),
        slices=slices,
        places=lengthened(store.places, capacity),
        factors=factors,
        leads=leads,
    )


def stored_rows(store: Store, chosen: Array, width: int) -> SparseRows:
    """Return some of the binomials. Their columns are in the store's order, and not sorted."""
    bounds = store.bounds.take(chosen, axis=0).astype(np.int64)
    starts, entries = spans(bounds[:, START], bounds[:, END] - bounds[:, START])
    return SparseRows(starts, store.variables.take(entries).view(np.int32), store.exponents.take(entries), width)


@short_loop_step
def thresholds_reached(exponent: int) -> int:
    """Return how many thresholds an exponent reaches. Above 32 there are 16 to an octave."""
    if exponent <= 32:
        return exponent
    shift = highest_bit(exponent) - 4
    return min(16 * shift + (exponent >> shift), THRESHOLDS)


@short_loop_step
def slice_above(store: Store, variable: int, exponent: int) -> int:
    """Return a slice of leads whose exponent is larger than this one; all of them, if it is below 32."""
    return as_int(store.slice_of[thresholds_reached(exponent), variable])


@short_loop_step
def lead_entries(store: Store, element: int) -> range:
    return range(as_int(store.bounds[element, START]), as_int(store.bounds[element, LEAD_END]))


@short_loop_step
def prefetch_entries(store: Store, element: int) -> None:
    start = as_int(store.bounds[element, START])
    prefetch(store.variables, start)
    prefetch(store.exponents, start)
    prefetch(store.exponents, start + 8)
    prefetch(store.variables, as_int(store.bounds[element, END]))
    prefetch(store.exponents, as_int(store.bounds[element, END]))


@short_loop_step
def exceeds_both(store: Store, element: int, first: int, second: int) -> bool:
    """Return whether a lead has more of some variable than either of two others."""
    for entry in lead_entries(store, element):
        exceeds = True
        for other in first, second:
            for theirs in lead_entries(store, other):
                exceeds &= (store.variables[theirs] != store.variables[entry]) | (
                    store.exponents[theirs] < store.exponents[entry]
                )
        if exceeds:
            return True
    return False


@short_loop_step
def mark(table: Array, row: int, slot: int) -> None:
    table[row, slot >> 6] |= 1 << (slot & 63)


@short_loop_step
def unmark(table: Array, row: int, slot: int) -> None:
    table[row, slot >> 6] &= ~(1 << (slot & 63))


@short_loop_step
def is_marked(table: Array, row: int, slot: int) -> int:
    return table[row, slot >> 6] >> (slot & 63) & 1


@short_loop_step
def mark_slices(store: Store, element: int, slot: int) -> None:
    lead = lead_entries(store, element)
    store.leads[slot, len(lead)] = 0
    for entry in lead:
        variable = as_int(store.variables[entry])
        store.leads[slot, entry - lead.start] = variable << EXPONENT_BITS | min(store.exponents[entry], LARGE_EXPONENT)
        for threshold in range(thresholds_reached(store.exponents[entry])):
            if store.slice_of[threshold, variable] == 0:
                store.slice_of[threshold, variable] = store.sizes[SLICES]
                store.sizes[SLICES] += 1
            mark(store.slices, as_int(store.slice_of[threshold, variable]), slot)
    for digit in range(4):
        if len(lead) >> digit & 1:
            mark(store.slices, SIZE_SLICES + digit, slot)
    for entry in range(lead.stop, as_int(store.bounds[element, TAIL_END])):
        mark(store.slices, TAIL_SLICES + as_int(store.variables[entry]), slot)


@short_loop_step
def index_last(store: Store) -> bool:
    """Index and publish the binomial whose entries and bounds were just written, unless room runs out."""
    sizes, element = store.sizes, store.sizes[COUNT]
    wanted = sizes[SLICES]
    for entry in lead_entries(store, element):
        if (store.exponents[entry] > 32 or entry - store.bounds[element, START] >= 15) and not sizes[IS_COARSE]:
            sizes[IS_COARSE] = True
        threshold = thresholds_reached(store.exponents[entry]) - 1
        while threshold >= 0 and store.slice_of[threshold, store.variables[entry]] == 0:
            wanted += 1
            threshold -= 1
    sizes[LONGEST_LEAD] = max(sizes[LONGEST_LEAD], len(lead_entries(store, element)))
    if wanted > len(store.slices) or sizes[LONGEST_LEAD] >= store.leads.shape[1]:
        sizes[SLICES_WANTED] = wanted
        return False
    store.places[element, SLOT] = store.places[element, OCCUPANT] = element
    mark_slices(store, element, element)
    sizes[ENTRIES] = store.bounds[element, END]
    publish(sizes, COUNT, element + 1)
    return True
