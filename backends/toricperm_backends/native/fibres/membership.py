"""The components of large fibres, from tests of membership. Two variables are joined if they occur in one point."""

from typing import NamedTuple

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.errors import Unsupported
from toricperm_backends.jit import short_loop_kernel, short_loop_step
from toricperm_backends.jobs import in_parallel
from toricperm_backends.linalg.lattice import images, largest_norm, packed_columns
from toricperm_backends.native.buchberger.intrinsics import as_int
from toricperm_backends.native.buchberger.store import Rows, as_rows, blank_rows, written_rows
from toricperm_backends.native.buchberger.workspace import (
    EFFORT,
    Workspace,
    add_row,
    catch_up,
    clear,
    has_overflowed,
    new_workspace,
    overflowed,
)
from toricperm_backends.native.fibres.semigroup import Fibres, Semigroup, holds, keep_point, semigroup_below
from toricperm_backends.native.tuning import COMPONENT_WORK_A_CALL, MOST_MEMBERSHIP_WORK, TESTED_FIBRES_A_THREAD
from toricperm_backends.sparse_rows import Array, SparseRows

# Rows of `Fibres`: the fibre at hand, that fibre less some variables, and the last one in which a test found a point.
_WHOLE, _REST, _FOUND = range(3)
# In place of a variable's component: whether it is in a point of the fibre is unknown, it is not, or it is.
_UNKNOWN, _ABSENT, _PRESENT = -3, -2, -1


class Search(NamedTuple):
    """`component` has that of each variable, and `queue` lists the variables of the one that is being marked."""

    fibres: Fibres
    component: Array
    queue: Array


@short_loop_step
def _take_out(semigroup: Semigroup, fibres: Fibres, work: Workspace, fibre: int, variable: int, power: int) -> None:
    """Make the rest a fibre less a power, which it has just been found to hold."""
    keep_point(fibres, work, _REST)
    for row in range(semigroup.weights.shape[1]):
        fibres.degrees[_REST, row] = fibres.degrees[fibre, row] - power * semigroup.weights[variable, row]


@short_loop_step
def _join(search: Search, variable: int, component: int, reached: int) -> int:
    if search.component[variable] < 0:
        search.component[variable], search.queue[reached] = component, variable
        reached += 1
    return reached


@short_loop_step
def _join_point(search: Search, fibre: int, component: int, reached: int) -> int:
    for entry in range(search.fibres.points.starts[fibre], search.fibres.ends[fibre]):
        reached = _join(search, as_int(search.fibres.points.variables[entry]), component, reached)
    return reached


@short_loop_step
def _mark_component(semigroup: Semigroup, search: Search, work: Workspace, component: int) -> None:
    """Mark the variables of the component that holds the point of the whole fibre."""
    fibres, reached, examined = search.fibres, _join_point(search, _WHOLE, component, 0), 0
    while examined < reached:
        variable, is_taken_out = search.queue[examined], False
        examined += 1
        for other in range(len(search.component)):
            # The first variable reaches most that occur. For the later ones, it pays to know which of the rest do.
            if search.component[other] == _UNKNOWN and examined > 1:
                search.component[other] = _PRESENT if holds(semigroup, fibres, work, _WHOLE, other, 1) else _ABSENT
            if search.component[other] == _ABSENT or search.component[other] >= 0:
                continue
            if not is_taken_out:
                is_taken_out = holds(semigroup, fibres, work, _WHOLE, variable, 1)
                _take_out(semigroup, fibres, work, _WHOLE, variable, 1)
            if holds(semigroup, fibres, work, _REST, other, 1):
                keep_point(fibres, work, _FOUND)
                reached = _join_point(search, _FOUND, component, _join(search, other, component, reached))


@short_loop_step
def _write_greatest(semigroup: Semigroup, search: Search, work: Workspace, component: int, out: Rows) -> None:
    """Write the lexicographically greatest point of a component, in the matrix's columns, as that row.

    It has the component's first variable. Every point that has that is in the component, so the rest is the greatest
    point of a whole fibre: as much of the next variable as can be, and so on.
    """
    fibre, entry = _WHOLE, out.starts[component]
    for column, variable in enumerate(semigroup.order):
        power, step, is_rising = 0, as_int(search.component[variable] == component), True
        while step:
            if holds(semigroup, search.fibres, work, fibre, variable, step):
                spare = work.vector[variable]
                add_row(work, semigroup.units, variable, -spare)
                _take_out(semigroup, search.fibres, work, fibre, variable, step + spare)
                fibre, power = _REST, power + step + spare
            else:
                is_rising = False
            step = 2 * step if is_rising else step // 2
        if power:
            out.variables[entry], out.values[entry] = column, power
            entry += 1
    out.starts[component + 1] = entry


@short_loop_step
def _begin(semigroup: Semigroup, fibres: Fibres, work: Workspace, sides: Rows, side: int) -> None:
    clear(work)
    add_row(work, sides, side, 1)
    keep_point(fibres, work, _WHOLE)
    for row in range(semigroup.weights.shape[1]):
        fibres.degrees[_WHOLE, row] = 0
        for entry in range(sides.starts[side], sides.starts[side + 1]):
            fibres.degrees[_WHOLE, row] += semigroup.weights[sides.variables[entry], row] * sides.values[entry]


@short_loop_kernel
def _examine(
    semigroup: Semigroup,
    search: Search,
    work: Workspace,
    sides: Rows,
    starts: Array,
    span: Array,
    out: Rows,
    of_side: Array,
) -> int:
    """Examine the fibres from `span[0]` to `span[1]`, advancing the first, and return how many components they have.

    `starts` says where each fibre's sides start, and `of_side` gets for each side its component.
    """
    catch_up(semigroup.lifts.store, work)
    work.state[EFFORT] = count = 0
    while span[0] < span[1] and work.state[EFFORT] < COMPONENT_WORK_A_CALL and not overflowed(work):
        # No two components share a variable.
        if out.starts[count] + len(work.vector) > len(out.values):
            break
        for variable in range(len(search.component)):
            search.component[variable] = _UNKNOWN
        for side in range(starts[span[0]], starts[span[0] + 1]):
            if search.component[sides.variables[sides.starts[side]]] < 0:
                _begin(semigroup, search.fibres, work, sides, side)
                _mark_component(semigroup, search, work, count)
                _write_greatest(semigroup, search, work, count, out)
                count += 1
            of_side[side] = search.component[sides.variables[sides.starts[side]]]
        span[0] += 1
    return count


def greatest_by_membership(matrix: SparseRows, sides: SparseRows, size_limit: float, budget: Budget) -> SparseRows:
    """Return the lexicographically greatest point in the component of each side. It pays to sort them by fibre.

    Raise `Unsupported` if that needs a lift of more than `size_limit` binomials, or passes another of the limits.
    """
    semigroup, width = semigroup_below(matrix, sides, size_limit, budget), matrix.width
    image = images(sides, packed_columns(matrix, 2 * largest_norm(sides)))
    starts = np.flatnonzero(np.concatenate([[True], (image[1:] != image[:-1]).any(axis=1), [True]]))
    of_side = np.zeros(len(sides), np.int64)
    placed = as_rows(SparseRows(sides.starts, semigroup.order[sides.columns], sides.values, width))

    def examine(first: int, end: int, budget: Budget) -> list[SparseRows]:
        points = blank_rows(3, 3 * width)._replace(starts=width * np.arange(3))
        fibres = Fibres(np.zeros((3, semigroup.weights.shape[1]), np.int64), points, np.zeros(3, np.int64))
        search = Search(fibres, np.empty(width, np.int64), np.empty(width, np.int64))
        work, span, parts = new_workspace(semigroup.lifts.store, width), np.array([first, end]), []
        room = width * (1 + min(end - first, 2**20 // width))
        out = blank_rows(room + width, room)
        while (begun := span[0]) < end:
            budget.check(f"minimising: {begun:,} of {len(starts) - 1:,} large fibres")
            count = _examine(semigroup, search, work, placed, starts, span, out, of_side)
            budget.spend(work.state[EFFORT])
            if has_overflowed(work) or work.state[EFFORT] > MOST_MEMBERSHIP_WORK:
                raise Unsupported("the tests of membership passed their limits")
            parts.append(written_rows(out, count, width).take(of_side[starts[begun] : starts[span[0]]]))
        return parts

    chunks = in_parallel(examine, len(starts) - 1, TESTED_FIBRES_A_THREAD, budget)
    return SparseRows.stack([part for chunk in chunks for part in chunk])
