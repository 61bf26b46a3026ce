"""Which S-pairs a new binomial needs, by the criteria of Buchberger, and of Gebauer and Möller.

With lead m, it needs one pair for each minimal generator of (earlier leads) : m. The earlier leads are taken as
partners in order of their excess, which is the number of variables in their quotient by m. Each partner discards,
slice by slice, all candidates whose quotient is a multiple of its own. A partner needs no pair if its lead is
coprime to m, or if the two tails share a trusted variable.
"""

from typing import NamedTuple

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
    LEAD_END,
    START,
    TAIL_END,
    TAIL_SLICES,
    TRUSTED,
    Store,
    bit_table,
    lead_entries,
    slice_above,
    thresholds_reached,
)
from toricperm_backends.native.buchberger.workspace import EFFORT, FOUND, LIVE, Workspace, count_excess, set_query
from toricperm_backends.sparse_rows import Array

# Rows of `Candidates.bits`, with a bit for each earlier binomial. The excess, modulo 16, takes four rows.
UNDECIDED, SHARES_TAIL, EXCESS = range(3)
# Columns of `Candidates.partners`.
PARTNER, SUPPORT, KIND = range(3)
# Bits of KIND: the pair must be reduced; an exponent is too large for the slices to tell; the partner retires.
NEEDED, INEXACT, RETIRES = 1, 2, 4


class Candidates(NamedTuple):
    """`open_blocks` still hold undecided candidates, and `quotient` lists the slices of the latest partner's."""

    bits: Array
    open_blocks: Array
    quotient: Array
    partners: Array


def new_candidates(store: Store, width: int) -> Candidates:
    capacity = len(store.bounds)
    return Candidates(
        bit_table(6, capacity),
        np.empty(capacity // BLOCK + 16, np.int64),
        np.empty(width + 16, np.int64),
        np.empty((capacity + 1, 3), np.int64),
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
    count = 0
    for block in range((element + BLOCK - 1) // BLOCK):
        found = load(work.bits, LIVE, block)
        for entry in lead_entries(store, element):
            threshold = thresholds_reached(store.exponents[entry]) - 1
            found &= load(store.slices, store.slice_of[threshold, store.variables[entry]], block)
        save(candidates.bits, UNDECIDED, block, found)
    for word in range((element + 63) // 64):
        bits = candidates.bits[UNDECIDED, word]
        while bits:
            other = 64 * word + lowest_bit(bits)
            bits &= bits - 1
            covered = 0
            if other < element:
                for entry in lead_entries(store, other):
                    covered += 0 < work.vector[store.variables[entry]] <= store.exponents[entry]
            if covered == len(lead_entries(store, element)):
                work.bits[LIVE, word] &= ~(1 << (other & 63))
                candidates.partners[count, PARTNER], candidates.partners[count, KIND] = other, NEEDED | RETIRES
                count += 1
    return count


@inlined
def _compare_leads(store: Store, work: Workspace, candidates: Candidates, element: int) -> int:
    """Fill the rows of bits for all earlier binomials, and return the number of blocks."""
    set_query(store, work, 1)
    blocks = element // BLOCK + 1
    tail_start = tail_end = as_int(store.bounds[element, LEAD_END])
    while tail_end < store.bounds[element, TAIL_END] and store.variables[tail_end] < store.sizes[TRUSTED]:
        tail_end += 1
    for block in range(blocks):
        ones, twos, fours, eights, meeting = count_excess(store, work, block)
        shares_tail = repeated(0)
        for entry in range(tail_start, tail_end):
            shares_tail |= load(store.slices, TAIL_SLICES + as_int(store.variables[entry]), block)
        save(candidates.bits, UNDECIDED, block, meeting & load(work.bits, LIVE, block))
        save(candidates.bits, SHARES_TAIL, block, shares_tail)
        save(candidates.bits, EXCESS, block, ones)
        save(candidates.bits, EXCESS + 1, block, twos)
        save(candidates.bits, EXCESS + 2, block, fours)
        save(candidates.bits, EXCESS + 3, block, eights)
        candidates.open_blocks[block] = block
    candidates.bits[UNDECIDED, element >> 6] &= (1 << (element & 63)) - 1
    for word in range((element >> 6) + 1, blocks * BLOCK_WORDS):
        candidates.bits[UNDECIDED, word] = 0
    return blocks


@inlined
def _add_partner(
    store: Store, work: Workspace, candidates: Candidates, other: int, count: int, first_similar: int
) -> int:
    """Write `other` as partner number `count`, and return the number of slices in its quotient.

    Return 0 if one of the partners from `first_similar` on, which the slices could not tell from it, makes it needless.
    """
    partners = candidates.partners
    size = support = kind = 0
    for entry in lead_entries(store, other):
        variable, exponent = as_int(store.variables[entry]), store.exponents[entry]
        exceeds = as_int(exponent > work.vector[variable])
        candidates.quotient[size] = slice_above(store, variable, exponent - 1)
        size += exceeds
        support |= exceeds << (variable & 63)
        kind |= INEXACT * (exceeds & (exponent > 32))
    for k in range(first_similar, count):
        theirs = partners[k, SUPPORT]
        if theirs == support or (partners[k, KIND] & INEXACT and not (theirs & ~support and support & ~theirs)):
            similar = partners[k, PARTNER]
            if partners[k, KIND] & INEXACT and _quotient_divides(store, work, similar, other):
                return 0
            if partners[k, KIND] & NEEDED and _quotient_divides(store, work, other, similar):
                partners[k, KIND] &= ~NEEDED
    if not candidates.bits[SHARES_TAIL, other >> 6] >> (other & 63) & 1:
        kind |= NEEDED
    partners[count, PARTNER], partners[count, SUPPORT], partners[count, KIND] = other, support, kind
    return size


@inlined
def _discard_multiples(store: Store, candidates: Candidates, size: int, blocks: int) -> None:
    for k in range(blocks):
        block = candidates.open_blocks[k]
        multiples = load(store.slices, candidates.quotient[0], block)
        for factor in range(1, size):
            multiples &= load(store.slices, candidates.quotient[factor], block)
        save(candidates.bits, UNDECIDED, block, load(candidates.bits, UNDECIDED, block) & ~multiples)


@inlined
def choose_partners(store: Store, work: Workspace, candidates: Candidates, element: int, count: int) -> int:
    """Add partners for the binomial in the workspace after the first `count`, and return their new number."""
    blocks = _compare_leads(store, work, candidates, element)
    first_inexact, first_of_excess = len(candidates.partners), count
    # Those that share a tail go first at each excess: a quotient that one of them has needs no pair.
    for stage in range(32):
        excess, invert = stage >> 1, repeated(-(stage & 1))
        if not stage & 1:
            first_of_excess = count
        for k in range(blocks):
            block = candidates.open_blocks[k]
            due = load(candidates.bits, SHARES_TAIL, block) ^ invert
            for digit in range(4):
                due &= load(candidates.bits, EXCESS + digit, block) ^ repeated((excess >> digit & 1) - 1)
            while True:
                words = filled_words(due & load(candidates.bits, UNDECIDED, block))
                if not words:
                    break
                save(work.bits, FOUND, 0, due)
                word = BLOCK_WORDS * block + lowest_bit(words)
                place = lowest_bit(work.bits[FOUND, lowest_bit(words)] & candidates.bits[UNDECIDED, word])
                candidates.bits[UNDECIDED, word] &= ~(1 << place)
                size = _add_partner(
                    store, work, candidates, 64 * word + place, count, min(first_inexact, first_of_excess)
                )
                work.state[EFFORT] += 1 + blocks // 4
                if size:
                    if candidates.partners[count, KIND] & INEXACT:
                        first_inexact = min(first_inexact, count)
                    count += 1
                    _discard_multiples(store, candidates, size, blocks)
        if stage & 1 and excess:
            still_open = 0
            for k in range(blocks):
                block = candidates.open_blocks[k]
                candidates.open_blocks[still_open] = block
                needing = load(candidates.bits, UNDECIDED, block) & ~load(candidates.bits, SHARES_TAIL, block)
                still_open += filled_words(needing) != 0
            blocks = still_open
            if not blocks:
                break
    return count
