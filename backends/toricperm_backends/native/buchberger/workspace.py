"""One thread's working vector, and the search for leads that divide one of its sides."""

from typing import Any, NamedTuple

import numpy as np

from toricperm_backends.jit import short_loop_step
from toricperm_backends.native.buchberger.intrinsics import (
    BLOCK,
    as_int,
    filled_words,
    first_place,
    highest_bit,
    leading,
    load,
    lowest_bit,
    observe,
    repeated,
    single,
)
from toricperm_backends.native.buchberger.store import (
    ACTIVE,
    COUNT,
    END,
    ENTRIES,
    GROUPED,
    IS_COARSE,
    LARGEST,
    LEAD_END,
    OCCUPANT,
    SIZE_SLICES,
    SLOT,
    START,
    TAIL_SLICES,
    Rows,
    Store,
    bit_table,
    copied_into,
    index_last,
    lead_entries,
    mark,
    slice_above,
)
from toricperm_backends.sparse_rows import Array

# Places in `Workspace.state`.
SEEN, QUERY_SIZE, MAGNITUDE, EFFORT = range(4)
# Rows of `Workspace.bits`.
LIVE, EARLIER = range(2)
# Rows of `Workspace.signs`.
POSITIVE, NEGATIVE, IS_ACTIVE, IS_ORDERED = range(4)
NOTHING = 2**62
# In place of a divisor.
SIDES_MEET = -2


class Workspace(NamedTuple):
    """`signs` holds the vector's two supports as bits, and `query` the slices that one side asks about.

    `bits[LIVE]` marks the binomials in use among the `state[SEEN]` that this thread knows of, and
    `bits[EARLIER]` those of them that come before the last one for which it formed pairs. Both go by slot.
    """

    state: Array
    vector: Array
    signs: Array
    query: Array
    bits: Array


def new_workspace(store: Store, width: int, ordered: int = 0) -> Workspace:
    """Return a workspace in which the first `ordered` variables decide which side of a vector leads."""
    # The padding keeps two threads' arrays off one cache line.
    words = width // 64 + 1
    memory = np.zeros(32 + 3 * width + 4 * words, np.int64)
    signs = memory[16 : 16 + 4 * words].reshape(4, words)
    for row, count in (IS_ACTIVE, int(store.sizes[ACTIVE])), (IS_ORDERED, ordered):
        signs[row, : count // 64] = -1
        signs[row, count // 64] = (1 << count % 64) - 1
    rest = memory[16 + 4 * words : -16]
    return Workspace(memory[8:16], rest[:width], signs, rest[width:].reshape(width, 2), bit_table(2, len(store.bounds)))


def refitted(work: Workspace, store: Store) -> Workspace:
    if work.bits.shape[1] == store.slices.shape[1]:
        return work
    return work._replace(bits=copied_into(bit_table(2, len(store.bounds)), work.bits))


def follow_regrouping(work: Workspace, first: int, origins: Array) -> None:
    """Move the marks of the slots from `first` on, as `regroup` has moved their binomials."""
    marks = work.bits[:, first // 64 : (first + len(origins)) // 64].view(np.uint8)
    moved = np.unpackbits(marks, axis=1, bitorder="little").take(origins - first, axis=1)
    marks[:] = np.packbits(moved, axis=1, bitorder="little")


@short_loop_step
def catch_up(store: Store, work: Workspace) -> None:
    count = observe(store.sizes, COUNT)
    for element in range(work.state[SEEN], count):
        mark(work.bits, LIVE, as_int(store.places[element, SLOT]))
    work.state[SEEN] = count


@short_loop_step
def clear(work: Workspace) -> None:
    for word in range(work.signs.shape[1]):
        bits = work.signs[POSITIVE, word] | work.signs[NEGATIVE, word]
        work.signs[POSITIVE, word] = work.signs[NEGATIVE, word] = 0
        while bits:
            work.vector[64 * word + lowest_bit(bits)] = 0
            bits &= bits - 1


@short_loop_step
def add_entries(work: Workspace, variables: Array, values: Array, start: int, end: int, times: int) -> int:
    """Add a multiple of a sparse vector. Return the first variable in which a negative entry cancelled.

    When the sparse vector rewrites a side of ours, that is a variable which both sides have come to share.
    """
    shared, magnitude = NOTHING, 0
    for entry in range(start, end):
        variable = as_int(variables[entry]) & 0xFFFFFFFF
        old, change = work.vector[variable], times * values[entry]
        new = old + change
        work.vector[variable] = new
        word, place = variable >> 6, variable & 63
        work.signs[POSITIVE, word] ^= as_int((old > 0) ^ (new > 0)) << place
        work.signs[NEGATIVE, word] ^= as_int((old < 0) ^ (new < 0)) << place
        shared = min(shared, variable if (values[entry] < 0) & (old != 0) & (old ^ change < 0) else NOTHING)
        magnitude |= abs(new)
    work.state[MAGNITUDE] |= magnitude
    return shared


@short_loop_step
def add_row(work: Workspace, rows: Rows, row: int, times: int) -> None:
    add_entries(work, rows.variables, rows.values, rows.starts[row], rows.starts[row + 1], times)


@short_loop_step
def add_binomial(store: Store, work: Workspace, element: int, times: int) -> int:
    start, end = as_int(store.bounds[element, START]), as_int(store.bounds[element, END])
    return add_entries(work, store.variables, store.exponents, start, end, times)


@short_loop_step
def rewrite(store: Store, work: Workspace, element: int, sign: int) -> int:
    """Replace a lead by its tail in one side, as often as it divides. Return as `add_entries` does."""
    start, lead_end = as_int(store.bounds[element, START]), as_int(store.bounds[element, LEAD_END])
    entry, times = start, 1
    while entry < lead_end and sign * work.vector[store.variables[entry]] >= 2 * store.exponents[entry]:
        entry += 1
    if entry == lead_end:
        times = LARGEST
        for entry in range(start, lead_end):
            times = min(times, sign * work.vector[store.variables[entry]] // store.exponents[entry])
        for entry in range(lead_end, as_int(store.bounds[element, END])):
            if times * float(abs(store.exponents[entry])) > LARGEST:
                work.state[MAGNITUDE] |= LARGEST
    return add_binomial(store, work, element, -sign * times)


def has_overflowed(work: Workspace) -> bool:
    return not 0 <= work.state[MAGNITUDE] < LARGEST


overflowed = short_loop_step(has_overflowed)


@short_loop_step
def leading_sign(work: Workspace) -> int:
    """Return the sign of the side without the last ordered variable, which leads; or 0 if there is none."""
    for word in range(work.signs.shape[1] - 1, -1, -1):
        bits = (work.signs[POSITIVE, word] | work.signs[NEGATIVE, word]) & work.signs[IS_ORDERED, word]
        if bits:
            return 1 if work.signs[NEGATIVE, word] >> highest_bit(bits) & 1 else -1
    return 0


@short_loop_step
def set_query(store: Store, work: Workspace, sign: int) -> int:
    """Make one side the query, and return its total degree, or else a number of at least 2^32."""
    size = degree = 0
    for word in range(work.signs.shape[1]):
        bits = work.signs[POSITIVE if sign > 0 else NEGATIVE, word] & work.signs[IS_ACTIVE, word]
        while bits:
            variable = 64 * word + lowest_bit(bits)
            bits &= bits - 1
            work.query[size, 0] = store.slice_of[0, variable]
            work.query[size, 1] = slice_above(store, variable, sign * work.vector[variable])
            size += store.slice_of[0, variable] != 0
            degree += min(sign * work.vector[variable], 2**32)
    work.state[QUERY_SIZE] = size
    return degree


@short_loop_step
def count_excess(slices: Array, work: Workspace, block: int) -> Any:
    """For a block of leads, or of their common factors, count the variables in which each exceeds the query.

    Return the four binary digits of the counts, and the leads that share a variable with the query.
    """
    ones, twos = load(slices, SIZE_SLICES, block), load(slices, SIZE_SLICES + 1, block)
    fours, eights = load(slices, SIZE_SLICES + 2, block), load(slices, SIZE_SLICES + 3, block)
    meeting = repeated(0)
    for k in range(work.state[QUERY_SIZE]):
        present = load(slices, work.query[k, 0], block)
        meeting |= present
        borrow = present & ~load(slices, work.query[k, 1], block)
        ones ^= borrow
        borrow &= ones
        twos ^= borrow
        borrow &= twos
        fours ^= borrow
        eights ^= borrow & fours
    return ones, twos, fours, eights, meeting


@short_loop_step
def divides(store: Store, work: Workspace, element: int, sign: int) -> bool:
    for entry in lead_entries(store, element):
        if store.exponents[entry] > sign * work.vector[store.variables[entry]]:
            return False
    return True


@short_loop_step
def _divisors(slices: Array, work: Workspace, block: int) -> Any:
    """Return the monomials of a block that divide the query, as far as the slices can tell."""
    ones, twos, fours, eights, _ = count_excess(slices, work, block)
    return ~(ones | twos | fours | eights)


@short_loop_step
def _tails_meeting(store: Store, work: Workspace, sign: int, variables: int, block: int) -> Any:
    """Return the binomials of a block whose tail shares one of the first `variables` with a side."""
    meeting = repeated(0)
    for word in range(work.signs.shape[1]):
        bits = work.signs[POSITIVE if sign > 0 else NEGATIVE, word]
        while bits:
            variable = 64 * word + lowest_bit(bits)
            bits &= bits - 1
            meeting |= load(store.slices, TAIL_SLICES + variable if variable < variables else 0, block)
    return meeting


@short_loop_step
def _divides_query(store: Store, work: Workspace, slot: int, sign: int) -> bool:
    """Confirm what the slices say of a slot. Where they are exact, that spares three misses of the cache."""
    return not store.sizes[IS_COARSE] or divides(store, work, as_int(store.places[slot, OCCUPANT]), sign)


@short_loop_step
def next_divisor(store: Store, work: Workspace, sign: int, first: int, end: int, ending: int = 0) -> int:
    """Return the first live binomial in this range of slots whose lead divides the query, or -1.

    Return SIDES_MEET instead if a divisor in its block would make the sides share one of the first `ending` variables.
    """
    block, group, possible = first // BLOCK, -1, repeated(0)
    while BLOCK * block < end:
        if 0 < BLOCK * block < store.sizes[GROUPED]:
            if group < block // BLOCK:
                group = block // BLOCK
                possible = _divisors(store.factors, work, group)
            place = first_place(possible & ~leading(block % BLOCK))
            if place != block % BLOCK:
                block = BLOCK * group + (BLOCK if place < 0 else place)
                continue
        work.state[EFFORT] += 1
        found = load(work.bits, LIVE, block) & _divisors(store.slices, work, block)
        if ending and filled_words(found):
            place = first_place(found & _tails_meeting(store, work, -sign, ending, block))
            if place >= 0 and _divides_query(store, work, BLOCK * block + place, sign):
                return SIDES_MEET
        while filled_words(found):
            place = first_place(found)
            found &= ~single(place)
            slot = BLOCK * block + place
            if first <= slot < end and _divides_query(store, work, slot, sign):
                return as_int(store.places[slot, OCCUPANT])
        block += 1
    return -1


@short_loop_step
def write_side(work: Workspace, sign: int, variables: Array, exponents: Array, entry: int, part: int) -> int:
    """Write the entries of `sign` times the vector: the lead (part 0), the tail (1) or the inactive ones (2)."""
    for word in range(work.signs.shape[1]):
        positive, negative = work.signs[POSITIVE, word], work.signs[NEGATIVE, word]
        if part == 2:
            bits = (positive | negative) & ~work.signs[IS_ACTIVE, word]
        else:
            bits = (positive if (sign > 0) == (part == 0) else negative) & work.signs[IS_ACTIVE, word]
        while bits:
            variables[entry] = 64 * word + lowest_bit(bits)
            exponents[entry] = sign * work.vector[variables[entry]]
            bits &= bits - 1
            entry += 1
    return entry


@short_loop_step
def append(store: Store, work: Workspace, sign: int) -> bool:
    """Store the vector with the side `sign` as its lead, unless there is no room."""
    element, entry = store.sizes[COUNT], store.sizes[ENTRIES]
    if element == len(store.bounds) or entry + len(work.vector) > len(store.variables):
        return False
    store.bounds[element, START] = entry
    for part in range(3):
        entry = write_side(work, sign, store.variables, store.exponents, entry, part)
        store.bounds[element, LEAD_END + part] = entry
    return index_last(store)
