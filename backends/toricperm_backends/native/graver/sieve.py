"""The kernels that find which sums of two vectors may be minimal. `lift.py` gives the criteria and their proof.

A leader is tried against its partners a block at a time. A reducer g of one sum u + v reduces u + w for every later
partner w that covers what g has beyond u. That is a rule of a few bounds on w, so the sieve learns it, and strikes
such partners from a whole block in a few instructions. Only the partners that pass every rule cost a search.
"""

from typing import NamedTuple

import numpy as np

from toricperm_backends.jit import bare_kernel, inlined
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
from toricperm_backends.native.graver.index import HIGHEST, LOWEST, ORIGIN, Index, level, slice_at
from toricperm_backends.native.graver.store import HEIGHT, NO_PART, NORM, PART, Store, precedes
from toricperm_backends.native.graver.tuning import (
    MOST_RULES,
    RULES_A_PARTNER,
    WORK_A_CALL,
    WORK_OF_A_SEARCH,
)
from toricperm_backends.sparse_rows import Array

NEXT, FOUND, WORK, _LAST_BLOCK, _DEMANDS, _RULES = range(6)
# Rules are kept apart by length, since the short ones are both cheaper and stronger.
_SHORT, _MEDIUM, _LONG = 2, 4, 8
_ALIVE, _HITS = range(2)
_NONE = -1


class Scratch(NamedTuple):
    """What one thread writes. A partner must be in each slice of `demands`, and in some slice of each of `rules`."""

    total: Array
    slices: Array
    demands: Array
    rules: Array
    bits: Array
    state: Array


def new_scratch(store: Store) -> Scratch:
    width = store.entries.shape[1]
    return Scratch(
        np.empty(width, store.entries.dtype),
        np.empty(width + 4, np.int64),
        np.empty(2 * width + MOST_RULES, np.int64),
        np.empty((3, MOST_RULES, _LONG), np.int32),
        np.empty((2, BLOCK_WORDS), np.int64),
        np.zeros(_RULES + 3, np.int64),
    )


@inlined
def _bit_count(word: int) -> int:
    word -= (word >> 1) & 0x5555555555555555
    word = (word & 0x3333333333333333) + ((word >> 2) & 0x3333333333333333)
    return (((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101) >> 56


@inlined
def _reduces(store: Store, total: Array, reducer: int, leader: int, partner: int) -> bool:
    entries, facts, width = store.entries, store.facts, len(total) - 1
    same_side = (entries[reducer, width] > 0) == (entries[leader, width] > 0)
    if not (same_side and facts[reducer, HEIGHT] < facts[leader, HEIGHT]) and not precedes(facts, reducer, partner):
        return False
    outside = False
    for column in range(width):
        entry = entries[reducer, column]
        outside |= (entry > total[column]) & (entry > 0) | (entry < total[column]) & (entry < 0)
    return not outside


@inlined
def _reducer(store: Store, reducers: Index, scratch: Scratch, leader: int, partner: int) -> int:
    """Return a vector which shows that the sum is not minimal, or that another pair gives it, or else `_NONE`."""
    entries, facts, total, slices, bits = store.entries, store.facts, scratch.total, scratch.slices, scratch.bits
    table, members, levels = reducers
    width = len(total) - 1
    for column in range(width):
        total[column] = entries[leader, column] + entries[partner, column]
    for column in range(width):
        slices[column] = slice_at(levels, column, level(as_int(total[column])))
    side, across = 1 if entries[leader, width] > 0 else -1, facts[partner, HEIGHT]
    near = slice_at(levels, width, side * (level(max(facts[leader, HEIGHT] - 1, across)) + 1))
    far = slice_at(levels, width, -side * (level(across) + 1))
    slices[width] = slices[width + 1] = slices[width + 2] = near
    # Of the two summands of a reducible vector, one has at most half its norm.
    half = (facts[leader, NORM] + facts[partner, NORM]) >> 1
    scratch.state[WORK] += WORK_OF_A_SEARCH
    # Partners that follow each other are alike, so the block of the last reducer is tried first.
    for turn in range(-(scratch.state[_LAST_BLOCK] > 0), len(table)):
        block = scratch.state[_LAST_BLOCK] if turn < 0 else turn
        if turn >= 0 and facts[members[block * BLOCK], NORM] > half:
            break
        hits = load(table, block, near) & load(table, block, far)
        if not filled_words(hits):
            continue
        for column in range(0, width, 4):
            hits &= load(table, block, slices[column]) & load(table, block, slices[column + 1])
            hits &= load(table, block, slices[column + 2]) & load(table, block, slices[column + 3])
        scratch.state[WORK] += 1 + (width >> 2)
        if not filled_words(hits):
            continue
        save(bits, _HITS, 0, hits)
        for word in range(BLOCK_WORDS):
            left = bits[_HITS, word]
            while left:
                candidate = members[block * BLOCK + 64 * word + lowest_bit(left)]
                left &= left - 1
                if _reduces(store, total, candidate, leader, partner):
                    scratch.state[_LAST_BLOCK] = block
                    return candidate
    return _NONE


@inlined
def _short_of(levels: Array, column: int, entry: int) -> int:
    """Return a slice outside which every member reaches this non-zero entry, or `_NONE` if it would hold them all."""
    wanted = level(entry - 1) + 1 if entry > 0 else level(entry + 1) - 1
    return levels[ORIGIN, column] + wanted if levels[LOWEST, column] < wanted < levels[HIGHEST, column] else _NONE


@inlined
def _demand(scratch: Scratch, wanted: int) -> None:
    scratch.demands[scratch.state[_DEMANDS]] = wanted
    scratch.state[_DEMANDS] += wanted != _NONE and scratch.state[_DEMANDS] + 1 < len(scratch.demands)


@inlined
def _learn(entries: Array, partners: Index, scratch: Scratch, leader: int, reducer: int, block: int) -> bool:
    """Keep a reducer's rule, and apply it to the block. Return False if it strikes every later partner."""
    rules, state, slices, length = scratch.rules, scratch.state, scratch.slices, 0
    for column in range(entries.shape[1] - 1):
        entry = as_int(entries[reducer, column])
        beyond = entry - as_int(entries[leader, column])
        slices[length] = column
        length += (entry > 0) & (beyond > 0) | (entry < 0) & (beyond < 0)
    if length == 0 or length > _LONG:
        return length > 0
    kind, spared = (length > _SHORT) + (length > _MEDIUM), repeated(0)
    rule = state[_RULES + kind]
    for place in range(length):
        column = slices[place]
        wanted = _short_of(partners.levels, column, as_int(entries[reducer, column]) - as_int(entries[leader, column]))
        if wanted == _NONE:
            return True
        rules[kind, rule, place] = wanted
        spared |= load(partners.table, block, wanted)
    save(scratch.bits, _ALIVE, 0, load(scratch.bits, _ALIVE, 0) & spared)
    if length == 1:
        _demand(scratch, rules[kind, rule, 0])
    elif rule + 1 < MOST_RULES:
        for place in range(length, _LONG):
            rules[kind, rule, place] = rules[kind, rule, 0]
        state[_RULES + kind] += 1
    return True


@inlined
def _strike(table: Array, scratch: Scratch, block: int, kind: int, length: int) -> None:
    """Apply rules to the living partners of a block, for as long as that costs less than their searches."""
    rules, bits, count = scratch.rules, scratch.bits, 0
    for word in range(BLOCK_WORDS):
        count += _bit_count(bits[_ALIVE, word])
    alive, rule, end = load(bits, _ALIVE, 0), 0, min(scratch.state[_RULES + kind], RULES_A_PARTNER * count)
    while rule < end and filled_words(alive):
        spared = repeated(0)
        for place in range(length):
            spared |= load(table, block, rules[kind, rule, place])
        alive &= spared
        rule += 1
    scratch.state[WORK] += rule
    save(bits, _ALIVE, 0, alive)


@inlined
def _first_after(facts: Array, members: Array, first: int, end: int, bound: int) -> int:
    while first < end:
        middle = (first + end) >> 1
        if precedes(facts, bound, members[middle]):
            end = middle
        else:
            first = middle + 1
    return first


@inlined
def _ones_below(count: int) -> int:
    return -1 if count >= 64 else (1 << max(count, 0)) - 1


@inlined
def _pair(
    store: Store, partners: Index, reducers: Index, box: Array, leader: int, scratch: Scratch, found: Array
) -> None:
    entries, facts, state, bits, demands = store.entries, store.facts, scratch.state, scratch.bits, scratch.demands
    table, members, levels = partners
    width, part = entries.shape[1] - 1, facts[leader, PART]
    bound = part if part != NO_PART and precedes(facts, part, leader) else leader
    if level(facts[leader, HEIGHT]) >= levels[HIGHEST, width] or precedes(facts, bound, members[0]):
        return
    end = _first_after(facts, members, 0, len(members), bound)
    narrow = slice_at(levels, width, level(facts[leader, HEIGHT]))
    state[_DEMANDS] = state[_RULES] = state[_RULES + 1] = state[_RULES + 2] = 0
    for column in range(width):
        entry = as_int(entries[leader, column])
        if entry:
            _demand(scratch, _short_of(levels, column, -1 if entry > 0 else 1))
            _demand(
                scratch,
                _short_of(levels, column, box[1, column] + 1 - entry if entry > 0 else box[0, column] - 1 - entry),
            )
    state[_LAST_BLOCK] = 0
    state[WORK] += width
    for block in range((end + BLOCK - 1) // BLOCK):
        alive = ~load(table, block, narrow)
        for demand in range(state[_DEMANDS]):
            alive &= load(table, block, demands[demand])
        state[WORK] += 1 + (state[_DEMANDS] >> 2)
        if not filled_words(alive):
            continue
        save(bits, _ALIVE, 0, alive)
        if end < (block + 1) * BLOCK:
            for word in range(BLOCK_WORDS):
                bits[_ALIVE, word] &= _ones_below(end - block * BLOCK - 64 * word)
        _strike(table, scratch, block, 0, _SHORT)
        _strike(table, scratch, block, 1, _MEDIUM)
        _strike(table, scratch, block, 2, _LONG)
        word = 0
        while word < BLOCK_WORDS:
            if not bits[_ALIVE, word]:
                word += 1
                continue
            partner = members[block * BLOCK + 64 * word + lowest_bit(bits[_ALIVE, word])]
            bits[_ALIVE, word] &= bits[_ALIVE, word] - 1
            reducer = _reducer(store, reducers, scratch, leader, partner)
            if reducer != _NONE:
                if not _learn(entries, partners, scratch, leader, reducer, block):
                    return
                continue
            outside = False
            for column in range(width):
                outside |= (scratch.total[column] < box[0, column]) | (scratch.total[column] > box[1, column])
            found[state[FOUND], 0], found[state[FOUND], 1] = leader, partner
            state[FOUND] += not outside


@bare_kernel
def sieve(
    store: Store, partners: Index, reducers: Index, box: Array, leaders: Array, scratch: Scratch, found: Array
) -> None:
    """List the pairs whose sums lie in the box and have no reducer, from leader number `state[NEXT]` on.

    The partners are in order of key, and on the other side from the leaders. It stops when work or room runs out.
    """
    state = scratch.state
    state[FOUND] = state[WORK] = 0
    room = len(found) - len(partners.members)
    while state[NEXT] < len(leaders) and state[WORK] < WORK_A_CALL and state[FOUND] < room:
        _pair(store, partners, reducers, box, leaders[state[NEXT]], scratch, found)
        state[NEXT] += 1


@bare_kernel
def recheck(store: Store, reducers: Index, pairs: Array, scratch: Scratch, kept: Array) -> None:
    """Mark the pairs whose sums have no reducer, from number `state[NEXT]` on, until the work runs out."""
    state = scratch.state
    state[WORK] = 0
    while state[NEXT] < len(pairs) and state[WORK] < WORK_A_CALL:
        pair = state[NEXT]
        kept[pair] = _reducer(store, reducers, scratch, pairs[pair, 0], pairs[pair, 1]) == _NONE
        state[NEXT] += 1
