"""Which S-pairs a new binomial needs.

With lead m, it needs one pair for each minimal generator of (earlier leads) : m. The sieve picks earlier leads
in order of the number of variables in their quotient, and each pick strikes out, slice by slice, all whose
quotient is a multiple. A pick needs no pair if it is coprime to m, or if the two tails share a trusted variable.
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
    rungs_reached,
    slice_above,
)
from toricperm_backends.native.buchberger.workspace import EFFORT, FOUND, LIVE, Workspace, ask, count_excess
from toricperm_backends.sparse_rows import Array

# Rows of `Sieve.bits`; the excess takes four.
STANDING, SETTLED, EXCESS = range(3)
# Columns of `Sieve.picks`.
PARTNER, SUPPORT, KIND = range(3)
NEEDED, INEXACT, SUPERSEDED = 1, 2, 4


class Sieve(NamedTuple):
    bits: Array
    open_blocks: Array
    strikers: Array
    picks: Array


def new_sieve(store: Store, width: int) -> Sieve:
    capacity = len(store.bounds)
    return Sieve(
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
def pick_multiples(store: Store, work: Workspace, sieve: Sieve, element: int) -> int:
    """Pick the earlier binomials whose lead is a multiple of this one's, and take them out of use."""
    count = 0
    for block in range((element + BLOCK - 1) // BLOCK):
        found = load(work.bits, LIVE, block)
        for entry in lead_entries(store, element):
            found &= load(
                store.slices, store.slice_of[rungs_reached(store.exponents[entry]) - 1, store.variables[entry]], block
            )
        save(sieve.bits, STANDING, block, found)
    for word in range((element + 63) // 64):
        bits = sieve.bits[STANDING, word]
        while bits:
            other = 64 * word + lowest_bit(bits)
            bits &= bits - 1
            covered = 0
            if other < element:
                for entry in lead_entries(store, other):
                    covered += 0 < work.vector[store.variables[entry]] <= store.exponents[entry]
            if covered == len(lead_entries(store, element)):
                work.bits[LIVE, word] &= ~(1 << (other & 63))
                sieve.picks[count, PARTNER], sieve.picks[count, KIND] = other, NEEDED | SUPERSEDED
                count += 1
    return count


@inlined
def _survey(store: Store, work: Workspace, sieve: Sieve, element: int) -> int:
    """Fill the sieve's rows for all earlier binomials, and return the number of blocks."""
    ask(store, work, 1)
    blocks = element // BLOCK + 1
    tail_start = tail_end = as_int(store.bounds[element, LEAD_END])
    while tail_end < store.bounds[element, TAIL_END] and store.variables[tail_end] < store.tally[TRUSTED]:
        tail_end += 1
    for block in range(blocks):
        ones, twos, fours, eights, meeting = count_excess(store, work, block)
        settled = repeated(0)
        for entry in range(tail_start, tail_end):
            settled |= load(store.slices, TAIL_SLICES + as_int(store.variables[entry]), block)
        save(sieve.bits, STANDING, block, meeting & load(work.bits, LIVE, block))
        save(sieve.bits, SETTLED, block, settled)
        save(sieve.bits, EXCESS, block, ones)
        save(sieve.bits, EXCESS + 1, block, twos)
        save(sieve.bits, EXCESS + 2, block, fours)
        save(sieve.bits, EXCESS + 3, block, eights)
        sieve.open_blocks[block] = block
    sieve.bits[STANDING, element >> 6] &= (1 << (element & 63)) - 1
    for word in range((element >> 6) + 1, blocks * BLOCK_WORDS):
        sieve.bits[STANDING, word] = 0
    return blocks


@inlined
def _pick(store: Store, work: Workspace, sieve: Sieve, other: int, count: int, rivals: int) -> int:
    """Write `other` as pick number `count`, and return how many slices strike out its multiples.

    Return 0 if one of the picks from `rivals` on, which the slices could not tell from it, makes it needless.
    """
    size = support = kind = 0
    for entry in lead_entries(store, other):
        variable, exponent = as_int(store.variables[entry]), store.exponents[entry]
        exceeds = as_int(exponent > work.vector[variable])
        sieve.strikers[size] = slice_above(store, variable, exponent - 1)
        size += exceeds
        support |= exceeds << (variable & 63)
        kind |= INEXACT * (exceeds & (exponent > 32))
    for k in range(rivals, count):
        theirs = sieve.picks[k, SUPPORT]
        if theirs == support or (sieve.picks[k, KIND] & INEXACT and not (theirs & ~support and support & ~theirs)):
            rival = sieve.picks[k, PARTNER]
            if sieve.picks[k, KIND] & INEXACT and _quotient_divides(store, work, rival, other):
                return 0
            if sieve.picks[k, KIND] & NEEDED and _quotient_divides(store, work, other, rival):
                sieve.picks[k, KIND] &= ~NEEDED
    if not sieve.bits[SETTLED, other >> 6] >> (other & 63) & 1:
        kind |= NEEDED
    sieve.picks[count, PARTNER], sieve.picks[count, SUPPORT], sieve.picks[count, KIND] = other, support, kind
    return size


@inlined
def _strike(store: Store, sieve: Sieve, size: int, blocks: int) -> None:
    for k in range(blocks):
        block = sieve.open_blocks[k]
        multiples = load(store.slices, sieve.strikers[0], block)
        for striker in range(1, size):
            multiples &= load(store.slices, sieve.strikers[striker], block)
        save(sieve.bits, STANDING, block, load(sieve.bits, STANDING, block) & ~multiples)


@inlined
def pick_partners(store: Store, work: Workspace, sieve: Sieve, element: int, count: int) -> int:
    """Add picks for the binomial in the workspace after the first `count`, and return their new number."""
    blocks = _survey(store, work, sieve, element)
    first_inexact, first_of_excess = len(sieve.picks), count
    # Settled binomials go first at each excess: a quotient that one of them has needs no pair.
    for stage in range(32):
        excess, unsettled = stage >> 1, repeated(-(stage & 1))
        if not stage & 1:
            first_of_excess = count
        for k in range(blocks):
            block = sieve.open_blocks[k]
            due = load(sieve.bits, SETTLED, block) ^ unsettled
            for digit in range(4):
                due &= load(sieve.bits, EXCESS + digit, block) ^ repeated((excess >> digit & 1) - 1)
            while True:
                words = filled_words(due & load(sieve.bits, STANDING, block))
                if not words:
                    break
                save(work.bits, FOUND, 0, due)
                word = BLOCK_WORDS * block + lowest_bit(words)
                place = lowest_bit(work.bits[FOUND, lowest_bit(words)] & sieve.bits[STANDING, word])
                sieve.bits[STANDING, word] &= ~(1 << place)
                size = _pick(store, work, sieve, 64 * word + place, count, min(first_inexact, first_of_excess))
                work.tally[EFFORT] += 1 + blocks // 4
                if size:
                    if sieve.picks[count, KIND] & INEXACT:
                        first_inexact = min(first_inexact, count)
                    count += 1
                    _strike(store, sieve, size, blocks)
        if stage & 1 and excess:
            still_open = 0
            for k in range(blocks):
                block = sieve.open_blocks[k]
                sieve.open_blocks[still_open] = block
                still_open += filled_words(load(sieve.bits, STANDING, block) & ~load(sieve.bits, SETTLED, block)) != 0
            blocks = still_open
            if not blocks:
                break
    return count
