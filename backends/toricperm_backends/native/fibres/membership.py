"""Finds a point in the fibre of an integer vector, by one normal form for each lift; and from that, components.

Once the earlier layers are not negative, a move for each variable mends the next one, at the cost of its last variable
x and of later layers. The lift's Gröbner basis then makes x as large as it can be. If it stays negative, the fibre is
empty.
"""

from typing import NamedTuple

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.errors import Unsupported
from toricperm_backends.jit import short_loop_call, short_loop_kernel, short_loop_step
from toricperm_backends.jobs import in_parallel
from toricperm_backends.linalg.flag import lifting_flag
from toricperm_backends.linalg.lattice import images, largest_norm, packed_columns
from toricperm_backends.linalg.tableau import circuits
from toricperm_backends.native.buchberger.intrinsics import as_int, lowest_bit
from toricperm_backends.native.buchberger.reduction import filled, reduced_by
from toricperm_backends.native.buchberger.store import (
    ACTIVE,
    LARGEST,
    TOO_LARGE,
    Rows,
    Store,
    as_rows,
    blank_rows,
    new_store,
    written_rows,
)
from toricperm_backends.native.buchberger.workspace import (
    EFFORT,
    MAGNITUDE,
    NEGATIVE,
    Workspace,
    add_entries,
    add_row,
    catch_up,
    clear,
    has_overflowed,
    new_workspace,
    next_divisor,
    overflowed,
    rewrite,
    set_query,
    write_side,
)
from toricperm_backends.native.routes.project_and_lift import Lifting
from toricperm_backends.native.tuning import COMPONENT_WORK_A_CALL, MOST_MEMBERSHIP_WORK, TESTED_FIBRES_A_THREAD
from toricperm_backends.sparse_rows import Array, SparseRows, largest_entry, offsets

# Rows of `Search.points`: a point of the fibre, one of the fibre less some variables, and the last that a test found.
_WHOLE, _REST, _FOUND = range(3)
# In place of a variable's component: it may be in no point of the fibre, is in none, or is in one.
_UNKNOWN, _ABSENT, _PRESENT = -3, -2, -1
# Variables that may be negative are raised by this much, so that they never stand in the way of a step.
_OFFSET = 2**56


class Lifts(NamedTuple):
    """Variables are the positions of a flag, and `order` lists them as the matrix has them.

    The Gröbner basis of the layer that ends at `ends[k]` is in the slots from `rules[k]` to `rules[k + 1]`. A row of
    `raising` is a move that is zero on the earlier layers, and positive on its own variable by `raised`. In that layer
    it lowers only the last variable. `weights` has each variable's degrees in some non-negative gradings.
    """

    order: Array
    ends: Array
    rules: Array
    raising: Rows
    raised: Array
    units: Rows
    weights: Array


class Search(NamedTuple):
    """`degrees` are those of the `points`, whose rows begin a whole width apart and end at `ends`."""

    points: Rows
    ends: Array
    degrees: Array
    component: Array
    queue: Array


@short_loop_step
def _gave_up(work: Workspace) -> bool:
    return overflowed(work) or work.state[EFFORT] > MOST_MEMBERSHIP_WORK


@short_loop_step
def _first_negative(work: Workspace) -> int:
    for word in range(work.signs.shape[1]):
        if work.signs[NEGATIVE, word]:
            return 64 * word + lowest_bit(work.signs[NEGATIVE, word])
    return -1


@short_loop_step
def _raise(lifts: Lifts, work: Workspace, variable: int) -> None:
    times = 1 if work.vector[variable] == -1 else -(work.vector[variable] // lifts.raised[variable])
    for entry in range(lifts.raising.starts[variable], lifts.raising.starts[variable + 1] if times > 1 else 0):
        if times * float(abs(lifts.raising.values[entry])) > LARGEST:
            work.state[MAGNITUDE] |= LARGEST
    add_row(work, lifts.raising, variable, times)


@short_loop_step
def _lowered(store: Store, lifts: Lifts, work: Workspace, layer: int) -> bool:
    """Make one step by a layer's Gröbner basis, if there is any."""
    set_query(store, work, 1)
    rule = next_divisor(store, work, 1, lifts.rules[layer], lifts.rules[layer + 1])
    if rule >= 0:
        rewrite(store, work, rule, 1)
    return rule >= 0


@short_loop_step
def _load(search: Search, work: Workspace, row: int) -> None:
    clear(work)
    add_entries(work, search.points.variables, search.points.values, search.points.starts[row], search.ends[row], 1)


@short_loop_step
def _keep(lifts: Lifts, search: Search, work: Workspace, row: int) -> None:
    points = search.points
    search.ends[row] = write_side(work, 1, points.variables, points.values, points.starts[row], 0)
    for grading in range(lifts.weights.shape[1]):
        degree = 0
        for entry in range(points.starts[row], search.ends[row]):
            degree += lifts.weights[points.variables[entry], grading] * points.values[entry]
        search.degrees[row, grading] = degree


@short_loop_step
def _fits(lifts: Lifts, search: Search, row: int, variable: int) -> bool:
    """Say whether the degrees of a point leave room for a variable."""
    fits = True
    for grading in range(lifts.weights.shape[1]):
        fits &= lifts.weights[variable, grading] <= search.degrees[row, grading]
    return fits


@short_loop_call
def _holds(store: Store, lifts: Lifts, search: Search, work: Workspace, row: int, variable: int, power: int) -> bool:
    """Say whether a point's fibre has a multiple of this power of a variable. The workspace then has the quotient."""
    _load(search, work, row)
    add_row(work, lifts.units, variable, -power)
    work.state[EFFORT] += 1
    layer = 0
    while not _gave_up(work):
        negative = _first_negative(work)
        if negative < 0:
            return True
        while lifts.ends[layer] <= negative:
            layer += 1
        if negative < lifts.ends[layer] - 1:
            _raise(lifts, work, negative)
        elif not _lowered(store, lifts, work, layer):
            break
    return False


@short_loop_step
def _join(search: Search, variable: int, component: int, reached: int) -> int:
    if search.component[variable] < 0:
        search.component[variable], search.queue[reached] = component, variable
        reached += 1
    return reached


@short_loop_step
def _mark_component(store: Store, lifts: Lifts, search: Search, work: Workspace, component: int) -> None:
    """Mark the variables of the component of the whole point. Two variables are joined if they occur in one point."""
    points, reached, examined = search.points, 0, 0
    for entry in range(points.starts[_WHOLE], search.ends[_WHOLE]):
        reached = _join(search, as_int(points.variables[entry]), component, reached)
    while examined < reached:
        is_loaded, first = False, search.queue[examined]
        examined += 1
        for other in range(len(search.component)):
            if search.component[other] == _UNKNOWN and examined > 1:
                occurs = _fits(lifts, search, _WHOLE, other) and _holds(store, lifts, search, work, _WHOLE, other, 1)
                search.component[other] = _PRESENT if occurs else _ABSENT
            if search.component[other] == _ABSENT or search.component[other] >= 0:
                continue
            if not is_loaded:
                if not _holds(store, lifts, search, work, _WHOLE, first, 1):
                    return
                _keep(lifts, search, work, _REST)
                is_loaded = True
            if _fits(lifts, search, _REST, other) and _holds(store, lifts, search, work, _REST, other, 1):
                reached = _join(search, other, component, reached)
                end = write_side(work, 1, points.variables, points.values, points.starts[_FOUND], 0)
                for entry in range(points.starts[_FOUND], end):
                    reached = _join(search, as_int(points.variables[entry]), component, reached)


@short_loop_step
def _write_greatest(store: Store, lifts: Lifts, search: Search, work: Workspace, component: int, out: Rows) -> None:
    """Write the lexicographically greatest point of a component, in the matrix's columns, as that row.

    It has the component's first variable. Every point that has that is in the component, so the rest is the greatest
    point of a whole fibre: as much of the next variable as can be, and so on.
    """
    _load(search, work, _WHOLE)
    _keep(lifts, search, work, _REST)
    entry = out.starts[component]
    for column, variable in enumerate(lifts.order):
        if search.component[variable] != component:
            continue
        power, step, is_rising = 0, 1, True
        while step and _fits(lifts, search, _REST, variable):
            if _holds(store, lifts, search, work, _REST, variable, step):
                power += step + work.vector[variable]
                add_row(work, lifts.units, variable, -work.vector[variable])
                _keep(lifts, search, work, _REST)
            else:
                is_rising = False
            step = 2 * step if is_rising else step // 2
        if power:
            out.variables[entry], out.values[entry] = column, power
            entry += 1
    out.starts[component + 1] = entry


@short_loop_kernel
def _examine(
    store: Store, lifts: Lifts, search: Search, work: Workspace, sides: Rows, span: Array, fibres: Array, out: Rows
) -> int:
    """Examine the fibres from `span[0]` to `span[1]`, advancing the first, and return how many components they have.

    `fibres[0]` says where each fibre's sides start, and `fibres[1]` gets for each side its component.
    """
    catch_up(store, work)
    work.state[EFFORT] = count = 0
    while span[0] < span[1] and work.state[EFFORT] < COMPONENT_WORK_A_CALL and not overflowed(work):
        # No two components share a variable.
        if out.starts[count] + len(work.vector) > len(out.values):
            break
        for variable in range(len(search.component)):
            search.component[variable] = _UNKNOWN
        for side in range(fibres[0, span[0]], fibres[0, span[0] + 1]):
            if search.component[sides.variables[sides.starts[side]]] < 0:
                clear(work)
                add_row(work, sides, side, 1)
                _keep(lifts, search, work, _WHOLE)
                _mark_component(store, lifts, search, work, count)
                _write_greatest(store, lifts, search, work, count, out)
                count += 1
            fibres[1, side] = search.component[sides.variables[sides.starts[side]]]
        span[0] += 1
    return count


def _small(vectors: Array) -> Array:
    if largest_entry(vectors) >= _OFFSET // 4:
        raise Unsupported(TOO_LARGE)
    return vectors


class Semigroup:
    """That of the columns of a matrix with a positive grading."""

    def __init__(self, matrix: SparseRows, size_limit: float, budget: Budget) -> None:
        self._matrix, self._budget, width = matrix, budget, matrix.width
        self._flag = flag = lifting_flag(matrix, budget)
        bases: dict[int, SparseRows] = {}
        lifting = Lifting.along(flag, SparseRows.empty(width), budget)
        while lifting.remaining:
            if not lifting.lift(size_limit, bases):
                raise Unsupported(f"a lift needs more than {size_limit:,.0f} binomials")
        layers = [bases.get(layer, SparseRows.empty(width)) for layer in range(len(flag.ends))]
        rules, self._rules = SparseRows.stack(layers), offsets(np.array([len(each) for each in layers]))
        self._store = new_store(width, width, len(rules), len(rules.values), budget)
        self._raising = np.zeros((width, width), np.int64)
        self._raising[np.delete(np.arange(width), flag.basis)] = _small(circuits(flag.rows, flag.basis).to_dense())
        for layer, count in enumerate(self._rules[1:]):
            first, end = flag.layer(layer)
            # The later variables are carried along, and are no part of a lead.
            self._store.sizes[ACTIVE] = end - 1
            self._store = filled(self._store, rules.take(np.arange(count)), budget)
            self._store.sizes[ACTIVE] = width
            # A circuit may be long. Its normal form, with one of its own variable set aside, does as well.
            shift = np.where(np.arange(width) >= end - 1, _OFFSET, 0) - np.eye(end - 1 - first, width, first, int)
            points = SparseRows.from_dense(self._raising[first : end - 1] + shift)
            self._raising[first : end - 1] = _small(reduced_by(self._store, points, budget).to_dense() - shift)

    def _lifts(self, sides: SparseRows) -> Lifts:
        flag, width, raising = self._flag, self._matrix.width, self._raising
        rows = self._matrix.to_dense()
        gradings = [
            row for row in rows[(rows >= 0).all(axis=1)] if largest_entry(sides.dot(row)) < LARGEST > largest_entry(row)
        ]
        weights = np.array(gradings, np.int64).reshape(-1, width)[:, flag.columns].T.copy()
        units = SparseRows(np.arange(width + 1), np.arange(width), np.ones(width, np.int64), width)
        moves = as_rows(SparseRows.from_dense(raising))
        raised = raising.diagonal().astype(np.int64)
        return Lifts(flag.columns.argsort(), flag.ends, self._rules, moves, raised, as_rows(units), weights)

    def greatest_in_component(self, sides: SparseRows) -> SparseRows:
        """Return the lexicographically greatest point in the component of each side. It pays to sort them by fibre."""
        lifts, width = self._lifts(sides), sides.width
        image = images(sides, packed_columns(self._matrix, 2 * largest_norm(sides)))
        starts = np.flatnonzero(np.concatenate([[True], (image[1:] != image[:-1]).any(axis=1), [True]]))
        fibres = np.zeros((2, len(sides) + 1), np.int64)
        fibres[0, : len(starts)] = starts
        placed = as_rows(SparseRows(sides.starts, lifts.order[sides.columns], sides.values, width))

        def examine(first: int, end: int, budget: Budget) -> list[SparseRows]:
            points = blank_rows(3, 3 * width)._replace(starts=width * np.arange(3))
            degrees = np.zeros((3, lifts.weights.shape[1]), np.int64)
            search = Search(points, np.zeros(3, np.int64), degrees, *np.zeros((2, width), np.int64))
            work, span, parts = new_workspace(self._store, width), np.array([first, end]), []
            out = blank_rows(2**14 + width, 2**14 + width)
            while (begun := span[0]) < end:
                budget.check(f"minimising: {begun:,} of {len(starts) - 1:,} large fibres")
                count = _examine(self._store, lifts, search, work, placed, span, fibres, out)
                budget.spend(work.state[EFFORT])
                if has_overflowed(work) or work.state[EFFORT] > MOST_MEMBERSHIP_WORK:
                    raise Unsupported(TOO_LARGE)
                parts.append(written_rows(out, count, width).take(fibres[1, starts[begun] : starts[span[0]]]))
            return parts

        chunks = in_parallel(examine, len(starts) - 1, TESTED_FIBRES_A_THREAD, self._budget)
        return SparseRows.stack([part for chunk in chunks for part in chunk])
