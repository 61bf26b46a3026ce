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

from toricperm_backends.jit import short_loop_step
from toricperm_backends.native.buchberger.intrinsics import (
    BLOCK,
    as_int,
    filled_words,
    first_place,
    last_place,
    leading,
    load,
    repeated,
    save,
    single,
)
from toricperm_backends.native.buchberger.store import (
    EXPONENT_BITS,
    GROUPED,
    LARGE_EXPONENT,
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
    LIVE,
    Workspace,
    count_excess,
    set_query,
)
from toricperm_backends.sparse_rows import Array

# The blocks in a row of `Candidates.bits`. The excess, modulo 16, takes four.
UNDECIDED, SHARES_TAIL, EXCESS, FIELDS = 0, 1, 2, 6
# In a row of common factors, this takes the place of SHARES_TAIL.
UNOPENED = 1
# Columns of `Candidates.partners`.
PARTNER, SUPPORT, KIND = range(3)
# Bits of KIND: the pair must be reduced; an exponent is too large for the slices to tell; the partner retires; its
# quotient has a square in it; a later partner's quotient divides its own.
NEEDED, INEXACT, RETIRES, HAS_SQUARE, SUPERSEDED = 1, 2, 4, 8, 16


class Candidates(NamedTuple):
    """`bits` has a row for each block of leads, and after those, one for each block of their common factors.

    `quotients` lists the slices of each partner's quotient: doubled, and with 1 added to the last. `applied` says how
    far down that list each row has had its multiples discarded. `open_blocks` still hold undecided candidates.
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
        np.empty((capacity + 1, 3), np.int64),
    )


@short_loop_step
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


@short_loop_step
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
        while filled_words(found):
            place = first_place(found)
            found &= ~single(place)
            other, covered = as_int(store.places[BLOCK * block + place, OCCUPANT]), 0
            for entry in lead_entries(store, other):
                covered += 0 < work.vector[store.variables[entry]] <= store.exponents[entry]
            if covered == size:
                retire(work, BLOCK * block + place)
                candidates.partners[count, PARTNER], candidates.partners[count, KIND] = other, NEEDED | RETIRES
                count += 1
    return count


@short_loop_step
def retire(work: Workspace, slot: int) -> None:
    unmark(work.bits, LIVE, slot)
    unmark(work.bits, EARLIER, slot)


@short_loop_step
def _record_excess(slices: Array, work: Workspace, candidates: Candidates, block: int, row: int) -> Any:
    """Fill in a row's excess, and return the monomials that share a variable with the query."""
    ones, twos, fours, eights, meeting = count_excess(slices, work, block)
    save(candidates.bits, row, EXCESS, ones)
    save(candidates.bits, row, EXCESS + 1, twos)
    save(candidates.bits, row, EXCESS + 2, fours)
    save(candidates.bits, row, EXCESS + 3, eights)
    return meeting


@short_loop_step
def _within(candidates: Candidates, row: int, excess: int) -> Any:
    """Return the monomials of a row that have at most this excess."""
    above = repeated(0)
    for digit in range(4):
        theirs, ours = load(candidates.bits, row, EXCESS + digit), repeated(-(excess >> digit & 1))
        above = (theirs & ~ours) | (above & ~(theirs ^ ours))
    return ~above


@short_loop_step
def _undecided(slices: Array, candidates: Candidates, block: int, row: int, listed: int) -> Any:
    """Discard from a row the multiples of the quotients that are listed so far, and return what is left."""
    left, multiples = load(candidates.bits, row, UNDECIDED), repeated(-1)
    first = candidates.applied[row]
    # Most quotients are single variables, and these come first.
    while first < listed and candidates.quotients[np.uint64(first)] & 1:
        left &= ~load(slices, as_int(candidates.quotients[np.uint64(first)]) >> 1, block)
        first += 1
    for entry in range(first, listed if filled_words(left) else 0):
        code = as_int(candidates.quotients[np.uint64(entry)])
        multiples &= load(slices, code >> 1, block)
        is_last = repeated(-(code & 1))
        left &= ~(multiples & is_last)
        multiples |= is_last
    save(candidates.bits, row, UNDECIDED, left)
    candidates.applied[row] = listed
    return left


@short_loop_step
def _open(store: Store, work: Workspace, candidates: Candidates, element: int, block: int, listed: int) -> bool:
    """Fill in the row of a block of leads, unless the quotients up to `listed` leave no candidate in it."""
    work.state[EFFORT] += 1
    save(candidates.bits, block, UNDECIDED, load(work.bits, EARLIER, block))
    candidates.applied[block] = 0
    left = _undecided(store.slices, candidates, block, block, listed)
    if not filled_words(left):
        return False
    save(candidates.bits, block, UNDECIDED, left & _record_excess(store.slices, work, candidates, block, block))
    shares_tail = repeated(0)
    for entry in range(as_int(store.bounds[element, LEAD_END]), as_int(store.bounds[element, TAIL_END])):
        if store.variables[entry] < store.sizes[TRUSTED]:
            shares_tail |= load(store.slices, TAIL_SLICES + as_int(store.variables[entry]), block)
    save(candidates.bits, block, SHARES_TAIL, shares_tail)
    return True


@short_loop_step
def _add_partner(
    store: Store, work: Workspace, candidates: Candidates, slot: int, count: int, first_similar: int, listed: int
) -> int:
    """Write a slot's lead as partner number `count`, but for its bit NEEDED. List its quotient, and return the end.

    List nothing if one of the partners from `first_similar` on, which the slices could not tell from it, makes it
    needless.
    """
    partners = candidates.partners
    end, support, kind = listed, 0, 0
    other = as_int(store.places[slot, OCCUPANT])
    for place in range(store.leads.shape[1]):
        code = as_int(store.leads[slot, place])
        if not code:
            break
        variable, exponent = code >> EXPONENT_BITS, code & LARGE_EXPONENT
        if exponent == LARGE_EXPONENT:
            exponent = store.exponents[lead_entries(store, other).start + place]
        ours = max(work.vector[variable], 0)
        exceeds = as_int(exponent > ours)
        candidates.quotients[np.uint64(end)] = 2 * slice_above(store, variable, exponent - 1)
        end += exceeds
        support |= exceeds << (variable & 63)
        kind |= INEXACT * (exceeds & (exponent > 32)) | HAS_SQUARE * (exponent > ours + 1)
    for k in range(first_similar, count):
        theirs = partners[k, SUPPORT]
        if theirs == support or (partners[k, KIND] & INEXACT and not (theirs & ~support and support & ~theirs)):
            similar = partners[k, PARTNER]
            if partners[k, KIND] & INEXACT and _quotient_divides(store, work, similar, other):
                return listed
            if partners[k, KIND] & (NEEDED | INEXACT) and _quotient_divides(store, work, other, similar):
                partners[k, KIND] = partners[k, KIND] & ~NEEDED | SUPERSEDED
    partners[count, PARTNER], partners[count, SUPPORT], partners[count, KIND] = other, support, kind
    if end > listed:
        candidates.quotients[end - 1] |= 1
    return end


@short_loop_step
def _without_superseded(partners: Array, first: int, count: int) -> int:
    """Close up the partners from `first` on. Each new one is compared with all these, and a staircase has thousands."""
    for k in range(count - 1, first - 1, -1):
        if partners[k, KIND] & SUPERSEDED:
            count -= 1
            for column in range(3):
                partners[k, column] = partners[count, column]
    return count


@short_loop_step
def _next_block(
    store: Store, work: Workspace, candidates: Candidates, blocks: int, excess: int, listed: int, group: int
) -> int:
    """Take the next block, from this group of them on, whose factor is not discarded and has at most this excess."""
    while BLOCK * group < blocks:
        row = blocks + group
        due = _within(candidates, row, excess) & load(candidates.bits, row, UNOPENED)
        if filled_words(due):
            place = first_place(due & _undecided(store.factors, candidates, group, row, listed))
            if place >= 0:
                save(candidates.bits, row, UNOPENED, load(candidates.bits, row, UNOPENED) & ~single(place))
                return BLOCK * group + place
        group += 1
    return -1


@short_loop_step
def _may_hold_candidates(store: Store, candidates: Candidates, blocks: int, block: int, listed: int) -> bool:
    """Say whether a block's common factor is still not discarded."""
    if BLOCK * block >= store.sizes[GROUPED]:
        return True
    group = block // BLOCK
    left = _undecided(store.factors, candidates, group, blocks + group, listed)
    return filled_words(left & single(block % BLOCK)) != 0


@short_loop_step
def choose_partners(store: Store, work: Workspace, candidates: Candidates, element: int, count: int) -> int:
    """Add partners for the binomial in the workspace after the first `count`, and return their new number."""
    set_query(store, work, 1)
    bits, partners = candidates.bits, candidates.partners
    blocks = (max(element, store.sizes[GROUPED]) + BLOCK - 1) // BLOCK
    groups = (blocks + BLOCK - 1) // BLOCK
    for group in range(groups):
        _record_excess(store.factors, work, candidates, group, blocks + group)
        save(bits, blocks + group, UNDECIDED, repeated(-1))
        save(bits, blocks + group, UNOPENED, leading(blocks - BLOCK * group))
        candidates.applied[blocks + group] = 0
    first_inexact = first_square = len(partners)
    opened = listed = 0
    # Those that share a tail go first at each excess: a quotient that one of them has needs no pair.
    for stage in range(32):
        excess, needed, k, group = stage >> 1, stage & 1, 0, 0
        if not needed:
            first_square = len(partners)
        while k < opened or not needed:
            if k == opened:
                block = _next_block(store, work, candidates, blocks, excess, listed, group)
                if block < 0:
                    break
                group = block // BLOCK
                # While the quotients are single variables, the next ones may well discard the block's factor.
                if not _open(store, work, candidates, element, block, listed if excess > 1 else 0):
                    continue
                candidates.open_blocks[opened] = block
                opened += 1
            block = candidates.open_blocks[k]
            k += 1
            due = (load(bits, block, SHARES_TAIL) ^ repeated(-needed)) & _within(candidates, block, excess)
            if not filled_words(due & load(bits, block, UNDECIDED)):
                continue
            if not _may_hold_candidates(store, candidates, blocks, block, listed):
                continue
            while filled_words(due & _undecided(store.slices, candidates, block, block, listed)):
                left = due & load(bits, block, UNDECIDED)
                # Large exponents tend to come in staircases, where the latest lead is the nearest and discards most.
                place = first_place(left) if first_inexact > count else last_place(left)
                save(bits, block, UNDECIDED, load(bits, block, UNDECIDED) & ~single(place))
                work.state[EFFORT] += 1
                slot = BLOCK * block + place
                end = _add_partner(store, work, candidates, slot, count, min(first_inexact, first_square), listed)
                if end > listed:
                    kind = partners[count, KIND] | NEEDED * needed
                    if kind & INEXACT:
                        first_inexact = min(first_inexact, count)
                    if kind & HAS_SQUARE:
                        first_square = min(first_square, count)
                    partners[count, KIND], listed = kind, end
                    count = _without_superseded(partners, first_inexact, count + 1) if kind & INEXACT else count + 1
        if needed and excess:
            still_open = unopened = 0
            for k in range(opened):
                block = candidates.open_blocks[still_open] = candidates.open_blocks[k]
                if _may_hold_candidates(store, candidates, blocks, block, listed):
                    left = _undecided(store.slices, candidates, block, block, listed)
                    still_open += filled_words(left & ~load(bits, block, SHARES_TAIL)) != 0
            for group in range(groups):
                unopened |= filled_words(load(bits, blocks + group, UNDECIDED) & load(bits, blocks + group, UNOPENED))
            opened = still_open
            if not opened and not unopened:
                break
    return count
