"""A table of all fibres below a degree, and the components that it shows in any fibre up to that degree.

Variable y occurs in fibre b if b - a_y is in the table, and y and z occur together if b - a_y - a_z is. The
components of that graph on the variables are the fibre's.
"""

from typing import NamedTuple

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.jit import bare_kernel, inlined
from toricperm_backends.native.buchberger.intrinsics import as_int
from toricperm_backends.native.fibres.key_set import (
    INNER,
    OUTER,
    SIZE,
    KeySet,
    admit,
    find_slot,
    new_key_set,
    with_room,
)
from toricperm_backends.native.hashing import slot_of
from toricperm_backends.native.tuning import TABLE_ENTRIES_A_CALL, TABLE_LOOKUPS_A_CALL
from toricperm_backends.sparse_rows import Array

# Rows of the scratch keys: the fibre, it less one variable, and that less another.
_FIBRE, _LESS_ONE, _PROBE = range(3)


@bare_kernel
def _tabulate(table: KeySet, keys: Array, weights: Array, limit: int) -> None:
    """Multiply the table by one variable after another, up to a degree. A member's label is its degree."""
    cursor, symbols = table.cursor, table.symbols
    for _ in range(TABLE_ENTRIES_A_CALL):
        if cursor[OUTER] == len(weights) or cursor[SIZE] == len(symbols):
            break
        member, variable = cursor[INNER], cursor[OUTER]
        if member == cursor[SIZE]:
            cursor[OUTER], cursor[INNER] = variable + 1, 0
            continue
        cursor[INNER] += 1
        if table.labels[member] + weights[variable] <= limit:
            symbols[cursor[SIZE], 0] = variable
            for place in range(1, symbols.shape[1]):
                symbols[cursor[SIZE], place] = symbols[member, place - 1]
            admit(table, keys, table.labels[member] + weights[variable])


class Table(NamedTuple):
    """`filter` has a bit set for the hash of each member. It is small, and rules out most other keys."""

    members: KeySet
    filter: Array
    keys: Array


class Scratch(NamedTuple):
    """Keys, and for each variable of a fibre: itself, the first of its component, and two lists of the search."""

    keys: Array
    variables: Array
    components: Array
    unreached: Array
    waiting: Array


@inlined
def _subtract(table: Table, scratch: Scratch, target: int, source: int, variable: int) -> None:
    for word in range(table.keys.shape[1]):
        scratch.keys[target, word] = scratch.keys[source, word] - table.keys[variable, word]


@inlined
def _may_hold(table: Table, code: int) -> int:
    bit = slot_of(code, 8 * len(table.filter))
    return as_int(table.filter[bit >> 3]) >> (bit & 7) & 1


@inlined
def _occurs(table: Table, scratch: Scratch, source: int, variable: int) -> bool:
    """Return whether a variable occurs in the fibre with the key `scratch.keys[source]`."""
    if not _may_hold(table, scratch.keys[source, 0] - table.keys[variable, 0]):
        return False
    _subtract(table, scratch, _PROBE, source, variable)
    return table.members.slots[find_slot(table.members, scratch.keys, _PROBE)] != 0


@inlined
def _list_variables(table: Table, scratch: Scratch) -> int:
    likely, size, code = 0, 0, scratch.keys[_FIBRE, 0]
    for variable in range(len(table.keys) - 1):
        scratch.variables[likely] = variable
        likely += _may_hold(table, code - table.keys[variable, 0])
    for k in range(likely):
        scratch.variables[size] = scratch.variables[k]
        size += _occurs(table, scratch, _FIBRE, scratch.variables[k])
    return size


@inlined
def _label_components(table: Table, scratch: Scratch, size: int) -> int:
    """Give each of the fibre's variables the place of the first in its component, and return how many there are."""
    components, left = 0, size
    for k in range(size):
        scratch.unreached[k] = size - 1 - k
    while left:
        components, left, waiting = components + 1, left - 1, 1
        first = scratch.waiting[0] = scratch.unreached[left]
        scratch.components[first] = first
        while waiting and left:
            waiting -= 1
            _subtract(table, scratch, _LESS_ONE, _FIBRE, scratch.variables[scratch.waiting[waiting]])
            candidates, left = left, 0
            for k in range(candidates):
                other = scratch.unreached[k]
                if _occurs(table, scratch, _LESS_ONE, scratch.variables[other]):
                    scratch.components[other], scratch.waiting[waiting] = first, other
                    waiting += 1
                else:
                    scratch.unreached[left] = other
                    left += 1
    return components


@bare_kernel
def _split(table: Table, scratch: Scratch, fibres: Array, points: Array, owners: Array) -> tuple[int, int]:
    """Write the greatest point of each component, for the fibres that have several, until room or effort runs out.

    Return how many fibres were examined and how many points written. A fibre's own greatest point comes first.
    """
    written, effort, padding = 0, 0, len(table.keys) - 1
    for fibre in range(len(fibres)):
        if written + padding > len(owners) or effort > TABLE_LOOKUPS_A_CALL:
            return fibre, written
        for word in range(table.keys.shape[1]):
            scratch.keys[_FIBRE, word] = 0
            for place in range(fibres.shape[1]):
                scratch.keys[_FIBRE, word] += table.keys[fibres[fibre, place], word]
        size = _list_variables(table, scratch)
        effort += padding + size * size
        for first in range(size if _label_components(table, scratch, size) > 1 else 0):
            if scratch.components[first] == first:
                _subtract(table, scratch, _LESS_ONE, _FIBRE, padding)
                other = first
                for place in range(points.shape[1]):
                    while other < size and not (
                        scratch.components[other] == first
                        and _occurs(table, scratch, _LESS_ONE, scratch.variables[other])
                    ):
                        other += 1
                    points[written, place] = scratch.variables[other] if other < size else padding
                    _subtract(table, scratch, _LESS_ONE, _LESS_ONE, as_int(points[written, place]))
                owners[written] = fibre
                written += 1
    return len(fibres), written


def fibre_table(keys: Array, weights: Array, limit: int, length: int, budget: Budget) -> Table:
    members = new_key_set(length, keys.shape[1])
    # The first member is the monomial 1.
    members.symbols[0], members.keys[0], members.labels[0] = len(weights), 0, 0
    members.slots[0] = members.cursor[SIZE] = 1
    while members.cursor[OUTER] < len(weights):
        budget.check(f"listing fibres: {members.cursor[SIZE]:,}")
        members = with_room(members, 1, budget)
        _tabulate(members, keys, weights, limit)
    size = int(members.cursor[SIZE])
    budget.reserve(40 * size)
    bits = np.zeros(16 << size.bit_length(), bool)
    bits[slot_of.py_func(members.keys[:size, 0], len(bits))] = True  # type: ignore[attr-defined]
    return Table(members, np.packbits(bits, bitorder="little"), keys)


def split_fibres(table: Table, fibres: Array, budget: Budget) -> tuple[Array, Array]:
    """Return the components' greatest points in the fibres that have several, and which points start a fibre."""
    scratch = Scratch(np.zeros((3, table.keys.shape[1]), np.int64), *np.zeros((4, len(table.keys)), np.int64))
    room = 2 * min(len(fibres), 20_000) + 2 * len(table.keys)
    points, owners = np.empty((room, fibres.shape[1]), np.int32), np.empty(room, np.int64)
    found, starts = [points[:0]], [np.zeros(0, bool)]
    while len(fibres):
        budget.check()
        done, written = _split(table, scratch, fibres, points, owners)
        found.append(points[:written].copy())
        starts.append(np.diff(owners[:written], prepend=-1) != 0)
        fibres = fibres[done:]
    return np.concatenate(found), np.concatenate(starts)
