"""All minimal generators up to a degree, from the fibres themselves.

A table holds every fibre below that degree. Variable y occurs in fibre b if b - a_y is in the table, and y and z
occur together if b - a_y - a_z is; the components of that graph are the fibre's. One fibre of each orbit is
tested, and only orbits that need a move are listed.
"""

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.jit import bare_kernel, inlined
from toricperm_backends.native.hashing import slot_of
from toricperm_backends.native.key_set import (
    INNER,
    OUTER,
    SIZE,
    KeySet,
    admit,
    fibre_keys,
    find_slot,
    new_key_set,
    with_room,
)
from toricperm_backends.native.orbits import orbits_of
from toricperm_backends.native.parallel import in_parallel
from toricperm_backends.sparse_rows import Array, SparseRows

_STEPS = 2_000_000
_LOOKUPS_AT_ONCE = 20_000_000
# Rows of the scratch keys: the fibre, it less one variable, and that less another.
_FIBRE, _LESS_ONE, _PROBE = range(3)


@bare_kernel
def _tabulate(table: KeySet, keys: Array, weights: Array, limit: int) -> None:
    """Multiply the table by one variable after another, up to a degree. A member's label is its degree."""
    tally, symbols = table.tally, table.symbols
    for _ in range(_STEPS):
        if tally[OUTER] == len(weights) or tally[SIZE] == len(symbols):
            break
        member, variable = tally[INNER], tally[OUTER]
        if member == tally[SIZE]:
            tally[OUTER], tally[INNER] = variable + 1, 0
            continue
        tally[INNER] += 1
        if table.labels[member] + weights[variable] <= limit:
            symbols[tally[SIZE], 0] = variable
            for place in range(1, symbols.shape[1]):
                symbols[tally[SIZE], place] = symbols[member, place - 1]
            admit(table, keys, table.labels[member] + weights[variable])


@inlined
def _subtract(scratch: Array, target: int, source: int, keys: Array, variable: int) -> None:
    for word in range(keys.shape[1]):
        scratch[target, word] = scratch[source, word] - keys[variable, word]


@inlined
def _occurs(table: KeySet, scratch: Array, source: int, keys: Array, variable: int) -> bool:
    """Return whether a variable occurs in the fibre with the key `scratch[source]`."""
    if not table.slots[slot_of(scratch[source, 0] - keys[variable, 0], len(table.slots))]:
        return False
    _subtract(scratch, _PROBE, source, keys, variable)
    return table.slots[find_slot(table, scratch, _PROBE)] != 0


@inlined
def _label_components(table: KeySet, keys: Array, scratch: Array, lists: Array) -> tuple[int, int]:
    """List a fibre's variables in `lists[0]`, and in `lists[1]` where the first of each one's component is.

    Return the numbers of variables and of components.
    """
    size = components = 0
    for variable in range(len(keys) - 1):
        if _occurs(table, scratch, _FIBRE, keys, variable):
            lists[0, size], lists[1, size] = variable, -1
            size += 1
    for first in range(size):
        if lists[1, first] < 0:
            components += 1
            lists[1, first] = lists[2, 0] = first
            waiting = 1
            while waiting:
                waiting -= 1
                _subtract(scratch, _LESS_ONE, _FIBRE, keys, lists[0, lists[2, waiting]])
                for other in range(first + 1, size):
                    if lists[1, other] < 0 and _occurs(table, scratch, _LESS_ONE, keys, lists[0, other]):
                        lists[1, other], lists[2, waiting] = first, other
                        waiting += 1
    return size, components


@bare_kernel
def _split(
    table: KeySet, keys: Array, fibres: Array, scratch: Array, lists: Array, points: Array, owners: Array
) -> tuple[int, int]:
    """Write the greatest point of each component, for the fibres that have several, until room runs short.

    Return how many fibres were examined and how many points written. A fibre's own greatest point comes first.
    """
    written, padding = 0, len(keys) - 1
    for fibre in range(len(fibres)):
        if written + len(keys) > len(owners):
            return fibre, written
        for word in range(keys.shape[1]):
            scratch[_FIBRE, word] = 0
            for place in range(fibres.shape[1]):
                scratch[_FIBRE, word] += keys[fibres[fibre, place], word]
        size, components = _label_components(table, keys, scratch, lists)
        for first in range(size if components > 1 else 0):
            if lists[1, first] == first:
                _subtract(scratch, _LESS_ONE, _FIBRE, keys, padding)
                other = first
                for place in range(points.shape[1]):
                    while other < size and not (
                        lists[1, other] == first and _occurs(table, scratch, _LESS_ONE, keys, lists[0, other])
                    ):
                        other += 1
                    points[written, place] = lists[0, other] if other < size else padding
                    _subtract(scratch, _LESS_ONE, _LESS_ONE, keys, points[written, place])
                owners[written] = fibre
                written += 1
    return len(fibres), written


def _fibre_table(keys: Array, weights: Array, limit: int, length: int, budget: Budget) -> KeySet:
    table = new_key_set(length, keys.shape[1])
    table.symbols[0], table.keys[0], table.labels[0], table.slots[0], table.tally[SIZE] = (
        len(weights),
        0,
        0,
        1,
        1,
    )
    while table.tally[OUTER] < len(weights):
        budget.check(f"listing fibres: {table.tally[SIZE]:,}")
        table = with_room(table, 1, budget)
        _tabulate(table, keys, weights, limit)
    return table


def _split_fibres(table: KeySet, keys: Array, fibres: Array, budget: Budget) -> tuple[Array, Array]:
    """Return the components' greatest points in those fibres that have several, and which points start a fibre."""
    scratch, lists = np.zeros((3, keys.shape[1]), np.int64), np.zeros((3, len(keys)), np.int64)
    room = 2 * min(len(fibres), 20_000) + 2 * len(keys)
    points, owners = np.empty((room, fibres.shape[1]), np.int32), np.empty(room, np.int64)
    found, starts = [points[:0]], [np.zeros(0, bool)]
    while len(fibres):
        budget.check()
        done, written = _split(
            table, keys, fibres[: _LOOKUPS_AT_ONCE // len(keys)], scratch, lists, points, owners
        )
        found.append(points[:written].copy())
        starts.append(np.diff(owners[:written], prepend=-1) != 0)
        fibres = fibres[done:]
    return np.concatenate(found), np.concatenate(starts)


def _as_moves(points: Array, starts: Array, width: int) -> SparseRows:
    sides = np.hstack([points[starts][starts.cumsum() - 1], points])[~starts]
    row, place = (sides < width).nonzero()
    signs = np.where(place < points.shape[1], 1, -1)
    return SparseRows.from_entries(row, sides[row, place], signs, (len(sides), width))


def low_degree_generators(
    matrix: SparseRows, grading: Array, max_degree: int, generators: Array, budget: Budget
) -> SparseRows:
    """Return the canonical minimal generators up to a degree. `generators` keep the kernel and the grading."""
    width, length = matrix.width, max_degree // int(grading.min())
    if not length:
        return SparseRows.empty(width)
    keys = fibre_keys(matrix, 2 * length + 2)
    table = _fibre_table(keys, grading, max_degree - int(grading.min()), length, budget)
    lower = table.symbols[: table.tally[SIZE]]
    if len(generators):
        lower = orbits_of(lower, keys, generators, budget).representatives()
    step = max(_LOOKUPS_AT_ONCE // width**2, 1)

    def search(first: int, end: int) -> Array:
        needy = []
        for at in range(first, end, step):
            budget.check(f"testing fibres: {at:,} of {len(lower):,} classes")
            chosen = lower[at : min(at + step, end)]
            degrees = np.append(grading, 0)[chosen].sum(axis=1)
            row, variable = (degrees[:, None] + grading <= max_degree).nonzero()
            points, starts = _split_fibres(
                table, keys, np.column_stack([variable, chosen[row, :-1]]).astype(np.int32), budget
            )
            needy.append(points[starts])
        return np.concatenate(needy)

    seeds = np.concatenate(in_parallel(search, len(lower), 1 + 200_000 // width**2, budget))
    needy = orbits_of(seeds, keys, generators, budget).symbols

    def list_moves(first: int, end: int) -> SparseRows:
        parts = [SparseRows.empty(width)]
        for at in range(first, end, 50_000):
            budget.check(f"listing moves: {at:,} of {len(needy):,} fibres")
            parts.append(
                _as_moves(*_split_fibres(table, keys, needy[at : min(at + 50_000, end)], budget), width)
            )
        return SparseRows.stack(parts)

    return SparseRows.stack(in_parallel(list_moves, len(needy), 1 + 200_000 // width, budget))
