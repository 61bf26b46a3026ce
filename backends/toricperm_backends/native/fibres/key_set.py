"""A growing set of multisets of symbols, in which two count as equal if their symbols' keys add up alike.

A key is a linear hash and then exact words. With the packed columns of a matrix as keys, a member stands for the
fibre of a monomial.
"""

from typing import NamedTuple

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.errors import Stopped, Unsupported
from toricperm_backends.jit import bare_kernel, inlined
from toricperm_backends.linalg.lattice import packed_columns
from toricperm_backends.native.buchberger.store import TOO_LARGE, lengthened
from toricperm_backends.native.hashing import row_space_hash, slot_of
from toricperm_backends.native.tuning import REHASHED_A_CALL
from toricperm_backends.sparse_rows import Array, SparseRows

# Places in `KeySet.cursor`; the last two are for whichever kernel is filling the set.
SIZE, OUTER, INNER = range(3)


class KeySet(NamedTuple):
    """`symbols` pads a member with the last symbol, whose key is zero. A slot holds a member's number plus one.

    The row after the last member is where a candidate is written.
    """

    cursor: Array
    symbols: Array
    keys: Array
    labels: Array
    slots: Array


def fibre_keys(matrix: SparseRows, norm: int) -> Array:
    """Return keys for the columns, and a last one of zero, that tell apart vectors up to `norm` from each other."""
    packed = packed_columns(matrix, norm)
    if packed.dtype == object:
        raise Unsupported(TOO_LARGE)
    return np.pad(np.column_stack([row_space_hash(matrix), packed]), ((0, 1), (0, 0)))


def new_key_set(length: int, words: int, capacity: int = 4096) -> KeySet:
    return KeySet(
        np.zeros(3, np.int64),
        np.empty((capacity, length), np.int32),
        np.empty((capacity, words), np.int64),
        np.empty(capacity, np.int64),
        np.zeros(4 * capacity, np.int32),
    )


@inlined
def find_slot(members: KeySet, keys: Array, row: int) -> int:
    """Return the slot that holds the member with the key `keys[row]`, or else the empty one where it belongs."""
    slot = slot_of(keys[row, 0], len(members.slots))
    while members.slots[slot]:
        member, word = members.slots[slot] - 1, 0
        while word < keys.shape[1] and members.keys[member, word] == keys[row, word]:
            word += 1
        if word == keys.shape[1]:
            break
        slot = (slot + 1) & (len(members.slots) - 1)
    return slot


@inlined
def admit(members: KeySet, symbol_keys: Array, label: int) -> int:
    """Add the candidate if it is new, and return its member's number."""
    size = members.cursor[SIZE]
    for word in range(symbol_keys.shape[1]):
        total = 0
        for place in range(members.symbols.shape[1]):
            total += symbol_keys[members.symbols[size, place], word]
        members.keys[size, word] = total
    slot = find_slot(members, members.keys, size)
    if not members.slots[slot]:
        members.slots[slot] = members.cursor[SIZE] = size + 1
        members.labels[size] = label
    return members.slots[slot] - 1


@bare_kernel
def _place(members: KeySet, first: int, end: int) -> None:
    for member in range(first, end):
        members.slots[find_slot(members, members.keys, member)] = member + 1


def with_room(members: KeySet, room: int, budget: Budget) -> KeySet:
    """Return the set with at least `room` free rows."""
    size, capacity = int(members.cursor[SIZE]), len(members.keys)
    if size + room <= capacity:
        return members
    while capacity < size + room:
        capacity *= 4 if capacity < 2**18 else 2
    budget.reserve(capacity * (24 + members.symbols[0].nbytes + members.keys[0].nbytes))
    if capacity > 2**30:
        raise Stopped("the search outgrew the engine's 2^30 fibres")
    symbols, keys, labels = (lengthened(array, capacity) for array in (members.symbols, members.keys, members.labels))
    members = KeySet(members.cursor, symbols, keys, labels, np.zeros(4 * capacity, np.int32))
    for first in range(0, size, REHASHED_A_CALL):
        budget.check()
        _place(members, first, min(first + REHASHED_A_CALL, size))
    return members
