"""Which S-pairs a new binomial needs, by the criteria of Buchberger, and of Gebauer and Möller.

With lead m, it needs one pair for each minimal generator of (earlier leads) : m. The earlier leads are taken as
partners in order of their excess, which is the number of variables in their quotient by m. Each partner discards,
slice by slice, all candidates whose quotient is a multiple of its own. A partner needs no pair if its lead is
coprime to m, or if the two tails share a trusted variable.

No lead of a block has less excess than the block's common factor. So a block is opened only when that excess is
reached, and not at all if a partner has discarded the factor by then.
"""

from typing import Any, NamedTuple

import numpy as np

from toricperm_backends.jit import inlined
from toricperm_backends.native.buchberger.intrinsics import (
    BLOCK,
    BLOCK_WORDS,
    as_int,
    filled_words,
    load,
    lowest_bit,
    repeated,
    save,
)
from toricperm_backends.native.buchberger.store import (
    GROUPED,
    LEAD_END,
    OCCUPANT,
    START,
    TAIL_END,
    TAIL_SLICES,
    TRUSTED,
    Store,
    bit_table,
    lead_entries,
    slice_above,
    thresholds_reached,
    unmark,
)
from toricperm_backends.native.buchberger.workspace import (
    EARLIER,
    EFFORT,
    FOUND,
    LIVE,
    Workspace,
    count_excess,
    set_query,
)
from toricperm_backends.sparse_rows import Array

# The blocks in a row of `Candidates.bits`. The excess, modulo 16, takes four.
UNDECIDED, SHARES_TAIL, EXCESS, FIELDS = 0, 1, 2, 6
# Columns of `Candidates.partners`. A partner's quotient starts at QUOTIENT, and ends where the next one starts.
PARTNER, SUPPORT, KIND, QUOTIENT = range(4)
# Bits of KIND: the pair must be reduced; an exponent is too large for the slices to tell; the partner retires.
NEEDED, INEXACT, RETIRES = 1, 2, 4


class Candidates(NamedTuple):
    """`bits` has a row for each block of leads, and after those, one for each block of their common factors.

    `applied` says how many partners have discarded their multiples from each row. `open_blocks` still hold undecided
    candidates, and `quotients` lists the slices of each partner's quotient.
    """

    bits: Array
    applied: Array
    open_blocks: Array
    quotients: Array
    partners: Array


def new_candidates(store: Store, width: int) -> Candidates:
    capacity = len(store.bounds)
    rows = capacity // BLOCK + capacity // BLOCK**2 + 2
    return Candidates(
        bit_table(rows, FIELDS * BLOCK),
        np.empty(rows + 16, np.int64),
        np.empty(rows + 16, np.int64),
        np.empty(len(store.variables) + width, np.uint32),
        np.empty((capacity + 2, 4), np.int64),
    )


@inlined
def _quotient_divides(store: Store, work: Workspace, small: int, large: int) -> bool:
    other, other_end = as_int(store.bounds[large, START]), as_int(store.bounds[large, LEAD_END])
    for entry in lead_entries(store, small):
        variable = store.variables[entry]
        if store.exponents[entry] > max(work.vector[variable], 0):
            while other < other_end and store.variables[other] < variable:
                other += 1
            if other == other_end or store.variables[other] != variable:
                return False
            if store.exponents[other] < store.exponents[entry]:
                return False
    return True


@inlined
def retire_multiples(store: Store, work: Workspace, candidates: Candidates, element: int) -> int:
    """Retire the earlier binomials whose lead is a multiple of this one's, as partners, and return their number."""
    count, size = 0, 0
    for entry in lead_entries(store, element):
        threshold = thresholds_reached(store.exponents[entry]) - 1
        candidates.quotients[size] = store.slice_of[threshold, store.variables[entry]]
        size += 1
    for block in range((max(element, store.sizes[GROUPED]) + BLOCK - 1) // BLOCK):
        found = load(work.bits, EARLIER, block)
        for factor in range(size):
            found &= load(store.slices, as_int(candidates.quotients[factor]), block)
            if factor == 4 and not filled_words(found):
                break
        words = filled_words(found)
        if words:
            save(work.bits, FOUND, 0, found)
        while words:
            word = lowest_bit(words)
            words &= words - 1
            bits = work.bits[FOUND, word]
            while bits:
                slot = 64 * (BLOCK_WORDS * block + word) + lowest_bit(bits)
                bits &= bits - 1
                other, covered = as_int(store.places[slot, OCCUPANT]), 0
                for entry in lead_entries(store, other):
                    covered += 0 < work.vector[store.variables[entry]] <= store.exponents[entry]
                if covered == size:
                    retire(work, slot)
                    candidates.partners[count, PARTNER], candidates.partners[count, KIND] = other, NEEDED | RETIRES
                    count += 1
    return count


@inlined
def retire(work: Workspace, slot: int) -> None:
    unmark(work.bits, LIVE, slot)
    unmark(work.bits, EARLIER, slot)


@inlined
def _record_excess(slices: Array, work: Workspace, candidates: Candidates, block: int, row: int) -> Any:
    """Fill in a row's excess, and return the monomials that share a variable with the query."""
    ones, twos, fours, eights, meeting = count_excess(slices, work, block)
    save(candidates.bits, row, EXCESS, ones)
    save(candidates.bits, row, EXCESS + 1, twos)
    save(candidates.bits, row, EXCESS + 2, fours)
    save(candidates.bits, row, EXCESS + 3, eights)
    return meeting


@inlined
def _within(candidates: Candidates, row: int, excess: int) -> Any:
    """Return the monomials of a row that have at most this excess."""
    above = repeated(0)
    for digit in range(4):
        theirs, ours = load(candidates.bits, row, EXCESS + digit), repeated(-(excess >> digit & 1))
        above = (theirs & ~ours) | (above & ~(theirs ^ ours))
    return ~above


@inlined
def _undecided(slices: Array, candidates: Candidates, block: int, row: int, count: int) -> Any:
    """Discard from a row the multiples of the first `count` partners' quotients, and return what is left."""
    left, partners = load(candidates.bits, row, UNDECIDED), candidates.partners
    for k in range(candidates.applied[row], count):
        multiples = load(slices, as_int(candidates.quotients[partners[k, QUOTIENT]]), block)
        for factor in range(partners[k, QUOTIENT] + 1, partners[k + 1, QUOTIENT]):
            multiples &= load(slices, as_int(candidates.quotients[factor]), block)
        left &= ~multiples
        if k & 15 == 15 and not filled_words(left):
            break
    save(candidates.bits, row, UNDECIDED, left)
    candidates.applied[row] = count
    return left


@inlined
def _open(store: Store, work: Workspace, candidates: Candidates, element: int, block: int, count: int) -> bool:
    """Fill in the row of a block of leads, and say whether it holds a candidate."""
    work.state[EFFORT] += 1
    save(candidates.bits, block, UNDECIDED, load(work.bits, EARLIER, block))
    left = _undecided(store.slices, candidates, block, block, count)
    if not filled_words(left):
        return False
    save(candidates.bits, block, UNDECIDED, left & _record_excess(store.slices, work, candidates, block, block))
    shares_tail = repeated(0)
    for entry in range(as_int(store.bounds[element, LEAD_END]), as_int(store.bounds[element, TAIL_END])):
        if store.variables[entry] < store.sizes[TRUSTED]:
            shares_tail |= load(store.slices, TAIL_SLICES + as_int(store.variables[entry]), block)
    save(candidates.bits, block, SHARES_TAIL, shares_tail)
    return True


@inlined
def _add_partner(
    store: Store, work: Workspace, candidates: Candidates, other: int, count: int, first_similar: int
) -> bool:
    """Write `other` as partner number `count`, but for its kind's bit NEEDED.

    Return False if one of the partners from `first_similar` on, which the slices could not tell from it, makes it
    needless.
    """
    partners = candidates.partners
    end, support, kind = partners[count, QUOTIENT], 0, 0
    for entry in lead_entries(store, other):
        variable, exponent = as_int(store.variables[entry]), store.exponents[entry]
        exceeds = as_int(exponent > work.vector[variable])
        candidates.quotients[end] = slice_above(store, variable, exponent - 1)
        end += exceeds
        support |= exceeds << (variable & 63)
        kind |= INEXACT * (exceeds & (exponent > 32))
    for k in range(first_similar, count):
        theirs = partners[k, SUPPORT]
        if theirs == support or (partners[k, KIND] & INEXACT and not (theirs & ~support and support & ~theirs)):
            similar = partners[k, PARTNER]
            if partners[k, KIND] & INEXACT and _quotient_divides(store, work, similar, other):
                return False
            if partners[k, KIND] & NEEDED and _quotient_divides(store, work, other, similar):
                partners[k, KIND] &= ~NEEDED
    partners[count, PARTNER], partners[count, SUPPORT], partners[count, KIND] = other, support, kind
    partners[count + 1, QUOTIENT] = end
    return end > partners[count, QUOTIENT]


@inlined
def _first_of(work: Workspace, bits: Any) -> int:
    """Return the place of the first bit of a block, or -1."""
    words = filled_words(bits)
    if not words:
        return -1
    save(work.bits, FOUND, 0, bits)
    return 64 * lowest_bit(words) + lowest_bit(work.bits[FOUND, lowest_bit(words)])


@inlined
def _next_block(
    store: Store, work: Workspace, candidates: Candidates, blocks: int, excess: int, count: int, group: int
) -> int:
    """Take the next block, from this group of them on, whose factor is not discarded and has at most this excess."""
    while BLOCK * group < blocks:
        row = blocks + group
        due = _within(candidates, row, excess) & load(candidates.bits, row, UNDECIDED)
        if filled_words(due):
            place = _first_of(work, due & _undecided(store.factors, candidates, group, row, count))
            if place >= 0:
                unmark(candidates.bits, row, place)
                return BLOCK * group + place
        group += 1
    return -1


@inlined
def choose_partners(store: Store, work: Workspace, candidates: Candidates, element: int, count: int) -> int:
    """Add partners for the binomial in the workspace after the first `count`, and return their new number."""
    set_query(store, work, 1)
    bits, partners = candidates.bits, candidates.partners
    blocks = (max(element, store.sizes[GROUPED]) + BLOCK - 1) // BLOCK
    groups = (blocks + BLOCK - 1) // BLOCK
    for group in range(groups):
        _record_excess(store.factors, work, candidates, group, blocks + group)
        for word in range(BLOCK_WORDS):
            left = blocks - BLOCK * group - 64 * word
            bits[blocks + group, word] = -1 if left >= 64 else (1 << max(left, 0)) - 1
        candidates.applied[blocks + group] = count
    first, first_inexact, first_of_excess, opened = count, len(partners), count, 0
    partners[count, QUOTIENT] = 0
    # Those that share a tail go first at each excess: a quotient that one of them has needs no pair.
    for stage in range(32):
        excess, needed, k, group = stage >> 1, stage & 1, 0, 0
        if not needed:
            first_of_excess = count
        while k < opened or not needed:
            if k == opened:
                block = _next_block(store, work, candidates, blocks, excess, count, group)
                if block < 0:
                    break
                group, candidates.applied[block] = block // BLOCK, first
                if not _open(store, work, candidates, element, block, count):
                    continue
                candidates.open_blocks[opened] = block
                opened += 1
            block = candidates.open_blocks[k]
            k += 1
            due = (load(bits, block, SHARES_TAIL) ^ repeated(-needed)) & _within(candidates, block, excess)
            while filled_words(due & load(bits, block, UNDECIDED)):
                place = _first_of(work, due & _undecided(store.slices, candidates, block, block, count))
                if place < 0:
                    break
                unmark(bits, block, place)
                other = as_int(store.places[BLOCK * block + place, OCCUPANT])
                work.state[EFFORT] += 1
                if _add_partner(store, work, candidates, other, count, min(first_inexact, first_of_excess)):
                    partners[count, KIND] |= NEEDED * needed
                    if partners[count, KIND] & INEXACT:
                        first_inexact = min(first_inexact, count)
                    count += 1
        if needed and excess:
            still_open = unopened = 0
            for k in range(opened):
                block = candidates.open_blocks[still_open] = candidates.open_blocks[k]
                needing = _undecided(store.slices, candidates, block, block, count) & ~load(bits, block, SHARES_TAIL)
                still_open += filled_words(needing) != 0
            for group in range(groups):
                unopened |= filled_words(load(bits, blocks + group, UNDECIDED))
            opened = still_open
            if not opened and not unopened:
                break
    return count
