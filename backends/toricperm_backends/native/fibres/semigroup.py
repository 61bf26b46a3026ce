"""Tests of membership in the semigroup of a matrix's columns: whether a fibre, less a power of a variable, has a point.

With few rows, a table has a bit for each fibre. Otherwise a test takes one normal form for each lift. Once the earlier
layers are not negative, a move for each variable mends the next one, at the cost of its last variable x and of later
layers. The lift's Gröbner basis then raises x. If x stays negative, the fibre is empty.
"""

from math import prod
from typing import NamedTuple

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.errors import Unsupported
from toricperm_backends.jit import short_loop_call, short_loop_kernel, short_loop_step
from toricperm_backends.linalg.flag import lifting_flag
from toricperm_backends.linalg.tableau import circuits
from toricperm_backends.native.buchberger.intrinsics import lowest_bit
from toricperm_backends.native.buchberger.reduction import filled, reduced_by
from toricperm_backends.native.buchberger.store import (
    ACTIVE,
    LARGEST,
    TOO_LARGE,
    Rows,
    Store,
    as_rows,
    is_marked,
    new_store,
)
from toricperm_backends.native.buchberger.workspace import (
    EFFORT,
    MAGNITUDE,
    NEGATIVE,
    Workspace,
    add_entries,
    add_row,
    clear,
    next_divisor,
    overflowed,
    rewrite,
    set_query,
    write_side,
)
from toricperm_backends.native.routes.project_and_lift import Lifting
from toricperm_backends.native.tuning import (
    MOST_MEMBERSHIP_WORK,
    MOST_TABLE_ROWS,
    TABLE_WORDS_A_SIDE,
    TABLE_WORDS_ANYWAY,
)
from toricperm_backends.sparse_rows import Array, SparseRows, largest_entry, offsets

# Variables that may be negative are raised by this much, so that they never stand in the way of a step.
_OFFSET = 2**56


class Lifts(NamedTuple):
    """The Gröbner basis of the layer that ends at `ends[k]` is in the slots from `rules[k]` to `rules[k + 1]`.

    A row of `raising` is a move that is zero on the earlier layers, and has `raised` of its own variable. In that layer
    it lowers only the last variable.
    """

    store: Store
    ends: Array
    rules: Array
    raising: Rows
    raised: Array


class Semigroup(NamedTuple):
    """`order` lists the variables as the matrix has them, and `weights` has their degrees in its non-negative rows.

    If `table` has any lines, the degrees of a fibre pick its bit: the last one the place, and the others, times
    `strides`, the line. Otherwise the `lifts` are used. `units` holds the vector of each variable.
    """

    order: Array
    weights: Array
    units: Rows
    table: Array
    strides: Array
    lifts: Lifts


class Fibres(NamedTuple):
    """A few fibres, by their `degrees`. The lifts also need a point of each, from `points.starts` to `ends`."""

    degrees: Array
    points: Rows
    ends: Array


@short_loop_step
def _first_negative(work: Workspace) -> int:
    for word in range(work.signs.shape[1]):
        if work.signs[NEGATIVE, word]:
            return 64 * word + lowest_bit(work.signs[NEGATIVE, word])
    return -1


@short_loop_call
def _reaches_a_point(lifts: Lifts, work: Workspace) -> bool:
    """Move the vector in the workspace until no entry is negative, if that can be done within the limits."""
    layer = 0
    while not overflowed(work) and work.state[EFFORT] <= MOST_MEMBERSHIP_WORK:
        variable = _first_negative(work)
        if variable < 0:
            return True
        while lifts.ends[layer] <= variable:
            layer += 1
        if variable < lifts.ends[layer] - 1:
            times = 1 if work.vector[variable] == -1 else -(work.vector[variable] // lifts.raised[variable])
            for entry in range(lifts.raising.starts[variable], lifts.raising.starts[variable + 1] if times > 1 else 0):
                if times * float(abs(lifts.raising.values[entry])) > LARGEST:
                    work.state[MAGNITUDE] |= LARGEST
            add_row(work, lifts.raising, variable, times)
        else:
            set_query(lifts.store, work, 1)
            rule = next_divisor(lifts.store, work, 1, lifts.rules[layer], lifts.rules[layer + 1])
            if rule < 0:
                break
            rewrite(lifts.store, work, rule, 1)
    return False


@short_loop_step
def holds(semigroup: Semigroup, fibres: Fibres, work: Workspace, fibre: int, variable: int, power: int) -> bool:
    """Say whether a fibre has a multiple of this power of a variable.

    If so, the workspace has the quotient of one, when the lifts are used, and is empty otherwise.
    """
    line = left = 0
    for row in range(semigroup.weights.shape[1]):
        line += left * semigroup.strides[row]
        # The search for a power only doubles one that fitted, so this cannot overflow.
        left = fibres.degrees[fibre, row] - power * semigroup.weights[variable, row]
        if left < 0:
            return False
    work.state[EFFORT] += 1
    clear(work)
    if len(semigroup.table):
        return is_marked(semigroup.table, line, left) != 0
    add_entries(work, fibres.points.variables, fibres.points.values, fibres.points.starts[fibre], fibres.ends[fibre], 1)
    add_row(work, semigroup.units, variable, -power)
    return _reaches_a_point(semigroup.lifts, work)


@short_loop_step
def keep_point(fibres: Fibres, work: Workspace, fibre: int) -> None:
    points = fibres.points
    fibres.ends[fibre] = write_side(work, 1, points.variables, points.values, points.starts[fibre], 0)


@short_loop_kernel
def _add_generator(table: Array, lines: Array, back: int, places: int) -> None:
    """In these lines, in ascending order, mark each fibre that is so many lines and places past a marked one."""
    words, bits = places >> 6, places & 63
    for line in lines:
        for word in range(words, table.shape[1]):
            below = table[line - back, word - words - 1] >> 1 if word > words else 0
            table[line, word] |= table[line - back, word - words] << bits | below >> 63 - bits & (1 << bits) - 1


def _table(columns: Array, sizes: Array, strides: Array, budget: Budget) -> Array:
    shape = prod(sizes[:-1].tolist()), int(sizes[-1]) // 64 + 1
    budget.reserve(8 * shape[0] * (shape[1] + 2))
    table, numbers = np.zeros(shape, np.int64), np.arange(shape[0]).reshape(1, *sizes[:-1])
    table[0, 0] = 1
    for step in columns[columns.sum(axis=1).argsort()]:
        # Short columns come first, and tend to generate most long ones.
        if (step >= sizes).any() or table[back := int(step[:-1] @ strides[1:]), step[-1] >> 6] >> (step[-1] & 63) & 1:
            continue
        budget.spend(table.size // 16)
        budget.check()
        lines, places = numbers[0, *(slice(each, None) for each in step[:-1]), None].flatten(), int(step[-1])
        _add_generator(table, lines, back, places)
        # One pass adds every multiple of a step, unless that stays within a word.
        while places < 64 and not back:
            _add_generator(table, lines, back, places := 2 * places)
    return table


def _small(vectors: Array) -> Array:
    if largest_entry(vectors) >= _OFFSET // 4:
        raise Unsupported(TOO_LARGE)
    return vectors


def _shortened(steps: Array, first: int, store: Store, budget: Budget) -> Array:
    """Take the circuits of a layer. In each, replace all but one of its own variable by their normal form."""
    units = np.eye(len(steps), steps.shape[1], first, np.int64)
    powers, forms = steps.diagonal(first)[:, None] - 1, 0 * steps
    offset = np.where(np.arange(steps.shape[1]) >= first + len(steps), _OFFSET, 0)
    # A high power takes very many steps to reduce, so it is built up one hexadecimal digit at a time.
    for shift in range(largest_entry(powers).bit_length() // 4 * 4, -1, -4):
        points = _small(16 * forms + (powers >> shift & 15) * units) + offset
        forms = _small(reduced_by(store, SparseRows.from_dense(points), budget).to_dense() - offset)
    return steps - powers * units + forms


def _lifts(matrix: SparseRows, size_limit: float, budget: Budget) -> tuple[Lifts, Array]:
    """Return the lifts, and the column of the matrix that each of their variables stands for."""
    flag, width = lifting_flag(matrix, budget), matrix.width
    bases: dict[int, SparseRows] = {}
    lifting = Lifting.along(flag, SparseRows.empty(width), budget)
    while lifting.remaining:
        if not lifting.lift(size_limit, bases):
            raise Unsupported(f"a lift needs more than {size_limit:,.0f} binomials")
    layers = [bases.get(layer, SparseRows.empty(width)) for layer in range(len(flag.ends))]
    rules, counts = SparseRows.stack(layers), offsets(np.array([len(each) for each in layers]))
    store, raising = new_store(width, width, len(rules), len(rules.values), budget), np.zeros((width, width), np.int64)
    raising[np.delete(np.arange(width), flag.basis)] = _small(circuits(flag.rows, flag.basis).to_dense())
    for layer, count in enumerate(counts[1:]):
        first, end = flag.layer(layer)
        # The later variables are carried along, and are no part of a lead.
        store.sizes[ACTIVE] = end - 1
        store = filled(store, rules.take(np.arange(count)), budget)
        store.sizes[ACTIVE] = width
        raising[first : end - 1] = _shortened(raising[first : end - 1], first, store, budget)
    moves = as_rows(SparseRows.from_dense(raising))
    return Lifts(store, flag.ends, counts, moves, raising.diagonal().copy()), flag.columns


def _sizes(rows: Array, vectors: SparseRows) -> Array:
    """Return for each row one more than the highest degree of a positive side."""
    sides = vectors.positive_part()
    return np.array([1 + largest_entry(sides.dot(row)) for row in rows], object)


def has_small_table(matrix: SparseRows, vectors: SparseRows) -> bool:
    """Say whether a table is the quicker way to tests in the fibres of the positive sides of these vectors."""
    if len(matrix) > MOST_TABLE_ROWS or not 0 < matrix.values.min() <= matrix.values.max() < LARGEST:
        return False
    *others, longest = sorted(_sizes(matrix.to_dense(), vectors))
    return prod(others) * (longest // 64 + 1) <= TABLE_WORDS_A_SIDE * len(vectors) + TABLE_WORDS_ANYWAY


def semigroup_below(matrix: SparseRows, sides: SparseRows, size_limit: float, budget: Budget) -> Semigroup:
    """Prepare tests in the fibres of these points, for a matrix with a positive grading."""
    width, rows = matrix.width, matrix.to_dense()
    units = as_rows(SparseRows(np.arange(width + 1), np.arange(width), np.ones(width, np.int64), width))
    sizes = _sizes(rows := rows[((rows >= 0) & (rows < LARGEST)).all(axis=1)], sides)
    # The longest side of a table runs along its words.
    usable = sizes.argsort()[: (sizes < LARGEST).sum()]
    weights, sizes = rows[usable].astype(np.int64).T.copy(), sizes[usable].astype(np.int64)
    if not has_small_table(matrix, sides):
        lifts, columns = _lifts(matrix, size_limit, budget)
        return Semigroup(columns.argsort(), weights[columns], units, np.zeros((0, 1), np.int64), 0 * sizes, lifts)
    strides = np.array([prod(sizes[row:-1].tolist()) for row in range(len(sizes))])
    unused = Lifts(new_store(width, width, 0, 0, budget), sizes, sizes, units, sizes)
    return Semigroup(np.arange(width), weights, units, _table(weights, sizes, strides, budget), strides, unused)
