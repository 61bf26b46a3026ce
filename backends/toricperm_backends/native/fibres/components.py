"""The components of the fibres in which given generators have a move.

Two points of a fibre are in one component if moves of lower degree connect them, which is so exactly if a chain
of points, each sharing a variable with the next, joins them. A search from both sides of each generator finds
every component, because the generators connect the fibre.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.errors import InputError, TooLarge
from toricperm_backends.jit import bare_kernel, inlined
from toricperm_backends.linalg.connectivity import linked_classes
from toricperm_backends.linalg.lattice import positive_grading
from toricperm_backends.native.buchberger.intrinsics import as_int
from toricperm_backends.native.buchberger.reduction import indexed
from toricperm_backends.native.buchberger.store import LEAD_END, START, Rows, Store, as_rows, blank_rows, written_rows
from toricperm_backends.native.buchberger.workspace import (
    EFFORT,
    Workspace,
    add_binomial,
    add_entries,
    add_row,
    ask,
    catch_up,
    clear,
    new_workspace,
    next_divisor,
    overflowed,
    write_side,
)
from toricperm_backends.native.hashing import random_words, row_space_hash, slot_of
from toricperm_backends.native.parallel import in_parallel
from toricperm_backends.sparse_rows import Array, SparseRows, offsets

MAX_FIBRE_POINTS = 200_000
TOO_MANY_POINTS = -1
_EFFORT = 3_000_000
# Columns of `Points.notes`.
_SEED, _SLOT = range(2)


class Groups(NamedTuple):
    """Runs of moves that may share a fibre, and for each, how many of all the moves may have lower degree."""

    starts: Array
    lower: Array


class Points(NamedTuple):
    """The points met in one group's fibres, in a hash table whose slots hold their numbers plus one."""

    rows: Rows
    notes: Array
    slots: Array
    hashes: Array
    limit: Array


class Findings(NamedTuple):
    """For each side of a move, the side from which its component was searched; and points with their seeds."""

    seeds: Array
    rows: Rows
    owners: Array


@inlined
def _register(work: Workspace, points: Points, count: int, seed: int) -> int:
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
    points.slots[slot], points.notes[count, _SLOT], points.notes[count, _SEED] = count + 1, slot, seed
    return count


@inlined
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


@inlined
def _search_group(store: Store, work: Workspace, points: Points, sides: range, lower: int, seeds: Array) -> int:
    """List the components of these sides one after another. Return the number of points, negated if too many."""
    count = visited = 0
    for side in sides:
        start, end = as_int(store.bounds[side, START]), as_int(store.bounds[side, LEAD_END])
        add_entries(work, store.variables, store.exponents, start, end, 1)
        rule = -1
        while True:
            room = len(points.rows.values) - points.rows.starts[count]
            if count >= points.limit[0] or room < len(work.vector) or overflowed(work):
                clear(work)
                return -count
            point = _register(work, points, count, side)
            count += point == count
            if rule < 0:
                seeds[side] = points.notes[point, _SEED]
            else:
                add_binomial(store, work, rule, 1)
                rule = next_divisor(store, work, 1, rule + 1, lower)
            while rule < 0 and visited < count:
                clear(work)
                add_row(work, points.rows, visited, 1)
                visited += 1
                ask(store, work, 1)
                rule = next_divisor(store, work, 1, 0, lower)
            if rule < 0:
                break
            add_binomial(store, work, rule, -1)
        clear(work)
    return count


@bare_kernel
def _search(
    store: Store, work: Workspace, points: Points, groups: Groups, span: Array, keep_all: bool, found: Findings
) -> int:
    """Search the groups from `span[0]` to `span[1]`, advancing the first, and return how many points were kept."""
    catch_up(store, work)
    work.tally[EFFORT] = kept = 0
    rows, out = points.rows, found.rows
    while span[0] < span[1] and work.tally[EFFORT] < _EFFORT:
        if kept + len(points.notes) > len(found.owners) or out.starts[kept] + len(rows.values) > len(out.values):
            break
        sides = range(2 * groups.starts[span[0]], 2 * groups.starts[span[0] + 1])
        count = _search_group(store, work, points, sides, 2 * groups.lower[span[0]], found.seeds)
        for point in range(abs(count)):
            points.slots[points.notes[point, _SLOT]] = 0
        if count < 0 or overflowed(work):
            for side in sides:
                found.seeds[side] = TOO_MANY_POINTS
            # The caller now needs a Gröbner basis anyway, and with one, long searches no longer pay.
            points.limit[0] = min(points.limit[0], 16)
        best = 0
        for point in range(count):
            if point == best or _precedes(rows, point, best):
                best = point
            if keep_all or point + 1 == count or points.notes[point + 1, _SEED] != points.notes[point, _SEED]:
                shift = out.starts[kept] - rows.starts[best]
                for entry in range(rows.starts[best], rows.starts[best + 1]):
                    out.variables[entry + shift], out.values[entry + shift] = (
                        rows.variables[entry],
                        rows.values[entry],
                    )
                out.starts[kept + 1], found.owners[kept] = (rows.starts[best + 1] + shift, points.notes[point, _SEED])
                kept += 1
                best = point + 1
        span[0] += 1
    return kept


@dataclass(frozen=True)
class Components:
    """`moves` are in order of `degrees`. Side 2m of move m is its positive one, and 2m + 1 its negative one.

    `seeds` names each side's component by one of its sides, or is TOO_MANY_POINTS. `points` holds each
    component's lexicographically greatest point, or all its points, and `owners` their components.
    """

    moves: SparseRows
    degrees: Array
    seeds: Array
    points: SparseRows
    owners: Array


def find_components(
    moves: SparseRows, grading: Array, invariant: Array, point_limit: int, budget: Budget, keep_all: bool = False
) -> Components:
    """Search the fibres of non-zero generators. `invariant` is a hash that is constant on each fibre."""
    positive = moves.with_values(np.maximum(as_rows(moves).values, 0))
    degrees = positive.dot(grading)
    codes = np.add.reduceat(positive.values * invariant[moves.columns], moves.starts[:-1])
    order = np.lexsort((codes, degrees))
    moves, degrees, codes = moves.take(order), degrees[order], codes[order]
    starts = np.append(0, np.append((codes[1:] != codes[:-1]) | (degrees[1:] != degrees[:-1]), True).nonzero()[0] + 1)
    groups = Groups(starts, np.searchsorted(degrees, degrees[starts[:-1]]))
    store, seeds = indexed(moves, budget, both_ways=True), np.empty(2 * len(moves), np.int64)
    point_limit = max(point_limit, 4 * int(np.diff(starts).max()))
    entries = point_limit * min(moves.width, 2 * int(moves.lengths.max())) + moves.width
    limit = np.array([point_limit])

    def search(first: int, end: int) -> list[tuple[SparseRows, Array]]:
        slots = np.zeros(2 << point_limit.bit_length(), np.int64)
        notes = np.empty((point_limit, 2), np.int64)
        points = Points(blank_rows(point_limit, entries), notes, slots, random_words(moves.width), limit)
        found = Findings(seeds, blank_rows(8 * point_limit, 2 * entries), np.empty(8 * point_limit, np.int64))
        work, span, parts = new_workspace(store, moves.width), np.array([first, end]), []
        while span[0] < end:
            budget.check(f"minimising: {span[0]:,} of {len(groups.lower):,} fibres")
            kept = _search(store, work, points, groups, span, keep_all, found)
            parts.append((written_rows(found.rows, kept, moves.width), found.owners[:kept].copy()))
        return parts

    parts = [part for chunk in in_parallel(search, len(groups.lower), 1000, budget) for part in chunk]
    points, owners = zip(*parts, strict=True)
    return Components(moves, degrees, seeds, SparseRows.stack(points), np.concatenate(owners))


@dataclass(frozen=True)
class BettiFibres:
    """Points, fibre by fibre and component by component, both numbered from 0 across all of them."""

    monomials: SparseRows
    fibre: Array
    component: Array


def betti_fibres(matrix: SparseRows, basis: SparseRows, budget: Budget) -> BettiFibres:
    """Return every point of every fibre in which a minimal Markov basis has a move."""
    if not len(basis):
        return BettiFibres(basis, offsets(basis.lengths)[1:], offsets(basis.lengths)[1:])
    grading = positive_grading(matrix)
    if grading is None:
        raise InputError("this matrix has no positive grading, so its fibres are infinite")
    found = find_components(basis, grading, row_space_hash(matrix), MAX_FIBRE_POINTS, budget, keep_all=True)
    if (found.seeds == TOO_MANY_POINTS).any():
        raise TooLarge(f"a fibre of this basis has more than {MAX_FIBRE_POINTS:,} points, too many to list")
    fibres = linked_classes(len(found.seeds), found.seeds[::2], found.seeds[1::2])[found.owners]
    order = np.argsort(fibres, kind="stable")
    numbered = [np.cumsum(np.diff(labels[order], prepend=-1) != 0) - 1 for labels in (fibres, found.owners)]
    return BettiFibres(found.points.take(order), *numbered)
