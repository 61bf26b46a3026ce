"""Kernels that search the tree of partial solutions of A u = b, for a non-negative A."""

from typing import NamedTuple

import numpy as np

from toricperm_backends.jit import kernel
from toricperm_backends.sparse_rows import Array, SparseRows

DEAD_END, SOLVED, BRANCHED = 0, 1, 2
DEPTH, STEPS = 0, 1
STEPS_A_CALL = 10**7  # About a tenth of a second between looks at the budget.


class Search(NamedTuple):
    """The columns of A, and a position in the tree from which a search can go on.

    At depth d the columns `live[:alive[d]]` are undecided. Column `chosen[d]` has `value[d]`, and takes every
    value down to `least[d]` in turn. `state[DEPTH]` is -1 once the tree is exhausted.
    """

    starts: Array
    rows: Array
    entries: Array
    residual: Array
    live: Array
    alive: Array
    chosen: Array
    value: Array
    least: Array
    row_bounds: Array
    state: Array


def new_search(columns: SparseRows, statistic: Array) -> Search:
    """Start at the root. `columns` holds one column of A a row."""
    size = len(columns)
    alive, chosen, value, least = (np.full(size + 1, size, np.int64) for _ in range(4))
    return Search(
        columns.starts.astype(np.int64),
        columns.columns.astype(np.int64),
        columns.values.astype(np.int64),
        statistic.astype(np.int64),
        np.arange(size),
        alive,
        chosen,
        value,
        least,
        np.zeros((len(statistic), 5), np.int64),
        np.zeros(2, np.int64),
    )


@kernel
def _branch(search: Search, depth: int) -> tuple[int, float]:
    """Pick the row with the fewest live columns, and bound the column that has its largest entry.

    Return the outcome, and the column's value if the row's columns shared the residual equally.
    """
    starts, rows, entries, residual, live, alive, chosen, value, least, row_bounds, state = search
    # For each row: live columns, the most they can add, and the largest entry with its position and bound.
    for row in range(len(residual)):
        row_bounds[row, 0] = row_bounds[row, 1] = row_bounds[row, 2] = 0
    size, position, steps = alive[depth], 0, len(residual)
    while position < size:
        column, most = live[position], 2**62
        for entry in range(starts[column], starts[column + 1]):
            steps += 1
            room = residual[rows[entry]]
            most = min(most, room if entries[entry] == 1 else room // entries[entry])
            if most == 0:
                break
        if most == 0:
            size -= 1
            live[position], live[size] = live[size], column
            continue
        for entry in range(starts[column], starts[column + 1]):
            row = rows[entry]
            row_bounds[row, 0] += 1
            row_bounds[row, 1] += most * entries[entry]
            if entries[entry] > row_bounds[row, 2]:
                row_bounds[row, 2], row_bounds[row, 3], row_bounds[row, 4] = entries[entry], position, most
        position += 1
    state[STEPS] += steps
    best = -1
    for row in range(len(residual)):
        if row_bounds[row, 1] < residual[row]:
            return DEAD_END, 0.0
        if residual[row] and (best < 0 or row_bounds[row, 0] < row_bounds[best, 0]):
            best = row
    if best < 0:
        return SOLVED, 0.0
    largest, position, most = row_bounds[best, 2], row_bounds[best, 3], row_bounds[best, 4]
    chosen[depth], value[depth] = live[position], most
    least[depth] = max(0, most - (row_bounds[best, 1] - residual[best]) // largest)
    live[position], live[size - 1] = live[size - 1], live[position]
    alive[depth + 1] = size - 1
    return BRANCHED, residual[best] / (largest * row_bounds[best, 0])


@kernel
def advance(search: Search, until: int, ends: Array, columns: Array, values: Array) -> int:
    """Write points until the buffers fill, `until` steps are spent or the tree ends; return their number.

    Point k has the entries `ends[k]:ends[k + 1]`, by column. If `columns` is empty, points are only counted.
    """
    starts, rows, entries, residual, _, _, chosen, value, least, _, state = search
    depth, found, filled = state[DEPTH], 0, 0
    while depth >= 0 and state[STEPS] < until:
        if len(columns) and (found + 1 == len(ends) or filled + depth > len(columns)):
            break
        outcome = _branch(search, depth)[0]
        if outcome == SOLVED:
            found += 1
            if len(columns):
                for level in range(depth):
                    if value[level]:
                        slot = filled
                        while slot > ends[found - 1] and columns[slot - 1] > chosen[level]:
                            columns[slot], values[slot] = columns[slot - 1], values[slot - 1]
                            slot -= 1
                        columns[slot], values[slot] = chosen[level], value[level]
                        filled += 1
                ends[found] = filled
        if outcome == BRANCHED:
            for entry in range(starts[chosen[depth]], starts[chosen[depth] + 1]):
                residual[rows[entry]] -= value[depth] * entries[entry]
            depth += 1
            continue
        depth -= 1
        while depth >= 0:
            exhausted = value[depth] == least[depth]
            returned = value[depth] if exhausted else 1
            for entry in range(starts[chosen[depth]], starts[chosen[depth] + 1]):
                residual[rows[entry]] += returned * entries[entry]
            if not exhausted:
                value[depth] -= 1
                depth += 1
                break
            depth -= 1
    state[DEPTH] = depth
    return found


@kernel
def probe(search: Search, uniforms: Array) -> float:
    """Descend once at random; return one over the chance of the point reached, or 0 at a dead end.

    Its mean is the number of points (Knuth's estimate). Values are drawn from a truncated geometric law.
    """
    starts, rows, entries, residual, _, _, chosen, value, least, _, _ = search
    start, weight, depth = residual.copy(), 1.0, 0
    outcome, share = _branch(search, 0)
    while outcome == BRANCHED:
        rate = np.log1p(1 / share)
        mass = -np.expm1(-rate * (value[depth] - least[depth] + 1))
        extra = min(int(-np.log1p(-uniforms[depth] * mass) / rate), value[depth] - least[depth])
        weight *= mass * (1 + share) * np.exp(rate * extra)
        for entry in range(starts[chosen[depth]], starts[chosen[depth] + 1]):
            residual[rows[entry]] -= (least[depth] + extra) * entries[entry]
        depth += 1
        outcome, share = _branch(search, depth)
    for row in range(len(start)):
        residual[row] = start[row]
    return weight if outcome == SOLVED else 0.0
