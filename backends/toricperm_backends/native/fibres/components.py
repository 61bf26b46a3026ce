"""The components of the fibres in which given generators have a move.

Two points of a fibre are in one component if moves of lower degree connect them, which is so exactly if a chain
of points, each sharing a variable with the next, joins them. A search from both sides of each generator finds
every component, because the generators connect the fibre.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.errors import TooLarge
from toricperm_backends.jit import short_loop_kernel, short_loop_step
from toricperm_backends.jobs import in_parallel
from toricperm_backends.linalg.connectivity import linked_classes
from toricperm_backends.native.buchberger.intrinsics import as_int
from toricperm_backends.native.buchberger.reduction import indexed
from toricperm_backends.native.buchberger.store import (
    LARGEST,
    LEAD_END,
    START,
    Rows,
    Store,
    as_rows,
    blank_rows,
    written_rows,
)
from toricperm_backends.native.buchberger.workspace import (
    EFFORT,
    Workspace,
    add_binomial,
    add_entries,
    add_row,
    catch_up,
    clear,
    new_workspace,
    next_divisor,
    overflowed,
    set_query,
    write_side,
)
from toricperm_backends.native.hashing import random_words, row_space_hash, slot_of
from toricperm_backends.native.tuning import COMPONENT_WORK_A_CALL, FIBRES_A_THREAD, WORK_BY_NORMAL_FORMS
from toricperm_backends.sparse_rows import Array, SparseRows

MAX_FIBRE_POINTS = 200_000
# In place of a component.
TOO_MANY_POINTS, NOT_SEARCHED = -1, -2
# Columns of `Points.origins`: the side from which a point was reached, and its slot in the hash table.
_SIDE, _SLOT = range(2)
# Places in `Points.patience`.
_WORK_A_MOVE, _SPARE = range(2)


class Patience(NamedTuple):
    """A fibre is listed with so much work for each of its moves, and with what is left of a `spare` amount for all."""

    work_a_move: int
    spare: int


UNTIL_TOO_MANY = Patience(WORK_BY_NORMAL_FORMS, LARGEST)


class Groups(NamedTuple):
    """Runs of moves that may share a fibre, and for each, how many of all the moves have lower degree."""

    starts: Array
    ends: Array
    lower: Array


class Points(NamedTuple):
    """The points met in one group's fibres, in a hash table whose slots hold their numbers plus one.

    All threads share `patience`.
    """

    rows: Rows
    origins: Array
    slots: Array
    hashes: Array
    patience: Array


class Output(NamedTuple):
    """For each side of a move, the side from which its component was searched; and points with theirs."""

    components: Array
    rows: Rows
    owners: Array


@short_loop_step
def _register(work: Workspace, points: Points, count: int, side: int) -> int:
    """Return the number of the point in the workspace; it becomes point `count` if it is new."""
    rows = points.rows
    start = rows.starts[count]
    end = write_side(work, 1, rows.variables, rows.values, start, 0)
    code = 0
    for entry in range(start, end):
        code += points.hashes[rows.variables[entry]] * rows.values[entry]
    slot = slot_of(code, len(points.slots))
    while points.slots[slot]:
        known = points.slots[slot] - 1
        same = rows.starts[known + 1] - rows.starts[known] == end - start
        for entry in range(rows.starts[known], rows.starts[known + 1]):
            same &= work.vector[rows.variables[entry]] == rows.values[entry]
        if same:
            return known
        slot = (slot + 1) & (len(points.slots) - 1)
    rows.starts[count + 1] = end
    points.slots[slot], points.origins[count, _SLOT], points.origins[count, _SIDE] = count + 1, slot, side
    return count


@short_loop_step
def _precedes(rows: Rows, first: int, second: int) -> bool:
    """Return whether one of two points of a fibre is lexicographically the greater."""
    other = rows.starts[second]
    for entry in range(rows.starts[first], rows.starts[first + 1]):
        if rows.variables[entry] != rows.variables[other]:
            return rows.variables[entry] < rows.variables[other]
        if rows.values[entry] != rows.values[other]:
            return rows.values[entry] > rows.values[other]
        other += 1
    return False


@short_loop_step
def _search_group(store: Store, work: Workspace, points: Points, sides: range, lower: int, components: Array) -> int:
    """List the components of these sides one after another. Return the number of points, negated if too many."""
    count = visited = 0
    allowed = work.state[EFFORT] + points.patience[_WORK_A_MOVE] * (len(sides) >> 1)
    most_work = allowed + points.patience[_SPARE]
    for side in sides:
        start, end = as_int(store.bounds[side, START]), as_int(store.bounds[side, LEAD_END])
        add_entries(work, store.variables, store.exponents, start, end, 1)
        rule = -1
        while True:
            room = len(points.rows.values) - points.rows.starts[count]
            if (
                count == len(points.origins)
                or room < len(work.vector)
                or work.state[EFFORT] > most_work
                or overflowed(work)
            ):
                clear(work)
                points.patience[_SPARE] = 0
                return -count
            point = _register(work, points, count, side)
            count += point == count
            if rule < 0:
                components[side] = points.origins[point, _SIDE]
            else:
                add_binomial(store, work, rule, 1)
                rule = next_divisor(store, work, 1, rule + 1, lower)
            while rule < 0 and visited < count:
                clear(work)
                add_row(work, points.rows, visited, 1)
                visited += 1
                set_query(store, work, 1)
                rule = next_divisor(store, work, 1, 0, lower)
            if rule < 0:
                break
            add_binomial(store, work, rule, -1)
        clear(work)
    if work.state[EFFORT] > allowed:
        points.patience[_SPARE] = max(points.patience[_SPARE] + allowed - work.state[EFFORT], 0)
    return count


@short_loop_kernel
def _search(
    store: Store, work: Workspace, points: Points, groups: Groups, span: Array, keep_all: bool, found: Output
) -> int:
    """Search the groups from `span[0]` to `span[1]`, advancing the first, and return how many points were kept."""
    catch_up(store, work)
    work.state[EFFORT] = kept = 0
    rows, out = points.rows, found.rows
    while span[0] < span[1] and work.state[EFFORT] < COMPONENT_WORK_A_CALL:
        if kept + len(points.origins) > len(found.owners) or out.starts[kept] + len(rows.values) > len(out.values):
            break
        sides = range(2 * groups.starts[span[0]], 2 * groups.ends[span[0]])
        count = _search_group(store, work, points, sides, 2 * groups.lower[span[0]], found.components)
        for point in range(abs(count)):
            points.slots[points.origins[point, _SLOT]] = 0
        if count < 0 or overflowed(work):
            for side in sides:
                found.components[side] = TOO_MANY_POINTS
        best = 0
        for point in range(count):
            if point == best or _precedes(rows, point, best):
                best = point
            if keep_all or point + 1 == count or points.origins[point + 1, _SIDE] != points.origins[point, _SIDE]:
                shift = out.starts[kept] - rows.starts[best]
                for entry in range(rows.starts[best], rows.starts[best + 1]):
                    out.variables[entry + shift], out.values[entry + shift] = (
                        rows.variables[entry],
                        rows.values[entry],
                    )
                out.starts[kept + 1], found.owners[kept] = (rows.starts[best + 1] + shift, points.origins[point, _SIDE])
                kept += 1
                best = point + 1
        span[0] += 1
    return kept


@dataclass(frozen=True)
class Components:
    """`moves` are the rows `order` of those given, sorted by `degrees`. Move m has the sides 2m and 2m + 1.

    `of_side` names each side's component by one of its sides, or is TOO_MANY_POINTS or NOT_SEARCHED. `points` holds
    each component's lexicographically greatest point, or all its points, and `owners` their components.
    """

    moves: SparseRows
    order: Array
    degrees: Array
    of_side: Array
    points: SparseRows
    owners: Array


def find_components(
    moves: SparseRows,
    grading: Array,
    invariant: Array,
    point_limit: int,
    budget: Budget,
    *,
    asked: Array | None = None,
    keep_all: bool = False,
    patience: Patience = UNTIL_TOO_MANY,
) -> Components:
    """Search the fibres of non-zero moves, or of those marked as `asked`. `invariant` is a hash of the fibre.

    The first that has more than `point_limit` points uses up the spare `patience`.
    """
    positive = moves.with_values(np.maximum(as_rows(moves).values, 0))
    degrees = positive.dot(grading)
    codes = np.add.reduceat(positive.values * invariant[moves.columns], moves.starts[:-1])
    order = np.lexsort((codes, degrees))
    moves, degrees, codes = moves.take(order), degrees[order], codes[order]
    ends = np.append((codes[1:] != codes[:-1]) | (degrees[1:] != degrees[:-1]), True).nonzero()[0] + 1
    starts = np.append(0, ends[:-1])
    if asked is not None:
        searched = np.logical_or.reduceat(asked[order], starts)
        starts, ends = starts[searched], ends[searched]
    groups = Groups(starts, ends, np.searchsorted(degrees, degrees[starts]))
    store, of_side = indexed(moves, budget, both_ways=True), np.full(2 * len(moves), NOT_SEARCHED)
    point_limit = max(point_limit, 4 * int((ends - starts).max()))
    entries = point_limit * min(moves.width, 2 * int(moves.lengths.max())) + moves.width
    shared = np.array(patience)

    def search(first: int, end: int, budget: Budget) -> list[tuple[SparseRows, Array]]:
        slots = np.zeros(2 << point_limit.bit_length(), np.int64)
        origins = np.empty((point_limit, 2), np.int64)
        points = Points(blank_rows(point_limit, entries), origins, slots, random_words(moves.width), shared)
        found = Output(of_side, blank_rows(8 * point_limit, 2 * entries), np.empty(8 * point_limit, np.int64))
        work, span, parts = new_workspace(store, moves.width), np.array([first, end]), []
        while span[0] < end:
            budget.check(f"minimising: {span[0]:,} of {len(starts):,} fibres")
            kept = _search(store, work, points, groups, span, keep_all, found)
            budget.spend(work.state[EFFORT])
            parts.append((written_rows(found.rows, kept, moves.width), found.owners[:kept].copy()))
        return parts

    parts = [part for chunk in in_parallel(search, len(starts), FIBRES_A_THREAD, budget) for part in chunk]
    points, owners = zip(*parts, strict=True)
    return Components(moves, order, degrees, of_side, SparseRows.stack(points), np.concatenate(owners))


def betti_fibres(
    matrix: SparseRows, basis: SparseRows, grading: Array, budget: Budget
) -> tuple[SparseRows, Array, Array]:
    """Return every point of every fibre in which a minimal Markov basis has a move, with its fibre and component.

    Points come fibre by fibre and component by component, both numbered from 0 across all of them.
    """
    if not len(basis):
        return basis, basis.lengths, basis.lengths
    found = find_components(basis, grading, row_space_hash(matrix), MAX_FIBRE_POINTS, budget, keep_all=True)
    if (found.of_side == TOO_MANY_POINTS).any():
        raise TooLarge(f"a fibre of this basis has more than {MAX_FIBRE_POINTS:,} points, too many to list")
    fibres = linked_classes(len(found.of_side), found.of_side[::2], found.of_side[1::2])[found.owners]
    order = np.argsort(fibres, kind="stable")
    fibre, component = (np.cumsum(np.diff(labels[order], prepend=-1) != 0) - 1 for labels in (fibres, found.owners))
    return found.points.take(order), fibre, component
