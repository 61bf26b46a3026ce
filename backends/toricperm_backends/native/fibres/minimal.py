"""Which moves of a graded lattice ideal are needed, as the components of their fibres tell.

A fibre with c components needs c - 1 moves. The canonical ones lead from its lexicographically greatest point
to the greatest point of each other component, so they depend on nothing but the ideal.

`invariant` is always a hash that is constant on each fibre, and no move is zero. Where the lattice is the kernel of a
`matrix`, large fibres may be examined through that.
"""

from contextlib import suppress

import numpy as np

from toricperm_backends.budget import Budget, WorkAllowance
from toricperm_backends.errors import Unsupported
from toricperm_backends.linalg.connectivity import linked_classes
from toricperm_backends.linalg.row_order import ranked_rows
from toricperm_backends.native.buchberger.completion import Completion
from toricperm_backends.native.buchberger.reduction import reduced_by
from toricperm_backends.native.fibres.components import (
    NOT_SEARCHED,
    TOO_MANY_POINTS,
    UNTIL_TOO_MANY,
    Components,
    Patience,
    find_components,
)
from toricperm_backends.native.fibres.membership import greatest_by_membership
from toricperm_backends.native.fibres.semigroup import has_small_table
from toricperm_backends.native.tuning import (
    BINOMIALS_A_MOVE,
    BINOMIALS_ANYWAY,
    MOVES_PRUNED_AT_ONCE,
    POINTS_FOR_PRUNING,
    POINTS_WORTH_LISTING,
    PRUNING_WORK,
    SETUP_A_MOVE,
    SETUP_OF_A_TABLE,
    SETUP_OF_LIFTS,
    WORK_A_COLUMN_BY_TABLE,
    WORK_AN_ENTRY_BY_LIFTS,
)
from toricperm_backends.sparse_rows import Array, SparseRows

# Degrees are compared in floating point. This is far more than their rounding, so no pair of the last degree is lost.
_CEILING_MARGIN = 1.001


def _sides(moves: SparseRows, rows: Array) -> SparseRows:
    twice = moves.take(np.repeat(rows, 2))
    return twice.with_values(twice.values * (1 - twice.entry_rows % 2 * 2)).positive_part()


def _greatest_by_normal_form(found: Components, unlisted: Array, grading: Array, budget: Budget) -> SparseRows:
    """Return the greatest point in the component of each side of the `unlisted` moves, without listing any.

    It is the side's normal form by the moves of lower degree, once the variables are reversed.
    """
    width, weights = len(grading), grading[::-1] / grading.min()
    mirror = np.arange(width)[::-1]
    moves, degrees = found.moves.renumbered(mirror), found.degrees
    ceiling = _CEILING_MARGIN * float(degrees[unlisted[-1]] / grading.min())
    # The moves below a degree generate no saturated ideal, but they do connect every fibre below it. So all
    # variables can be trusted for normal forms in that degree, and these are the only ones taken.
    completion = Completion(SparseRows.empty(width), weights, budget, trusted=width, ceiling=ceiling)
    added, parts = 0, []
    for degree in np.unique(degrees[unlisted]):
        lower = int(np.searchsorted(degrees, degree))
        completion.add(moves.take(np.arange(added, lower)))
        completion.run("minimising")
        parts.append(reduced_by(completion.store, _sides(moves, unlisted[degrees[unlisted] == degree]), budget))
        added = lower
    return SparseRows.stack(parts).renumbered(mirror)


def _greatest_unlisted(
    found: Components, unlisted: Array, grading: Array, matrix: SparseRows | None, budget: Budget
) -> SparseRows:
    """The order of the columns is the user's, and its Gröbner basis may be far larger than those of the lifts."""
    if matrix is not None:
        with suppress(Unsupported):
            size_limit = BINOMIALS_A_MOVE * len(found.moves) + BINOMIALS_ANYWAY
            return greatest_by_membership(matrix, _sides(found.moves, unlisted), size_limit, budget)
    return _greatest_by_normal_form(found, unlisted, grading, budget)


def _patience(matrix: SparseRows, moves: SparseRows) -> Patience:
    """Return roughly what tests of membership would cost."""
    if has_small_table(matrix, moves):
        return Patience(int(WORK_A_COLUMN_BY_TABLE * matrix.width), SETUP_OF_A_TABLE)
    return Patience(WORK_AN_ENTRY_BY_LIFTS * len(matrix) * matrix.width, SETUP_A_MOVE * len(moves) + SETUP_OF_LIFTS)


def joined_components(
    moves: SparseRows,
    grading: Array,
    invariant: Array,
    budget: Budget,
    asked: Array | None = None,
    matrix: SparseRows | None = None,
) -> tuple[SparseRows, Array]:
    """Return the greatest points of the components, in descending order, and in two rows the two that each move joins.

    With `asked`, only the fibres of the moves that it marks are examined, and another move may get -1 for both its
    components. The moves must connect every fibre of lower degree than one that is examined.
    """
    patience = UNTIL_TOO_MANY if matrix is None else _patience(matrix, moves)
    found = find_components(moves, grading, invariant, POINTS_WORTH_LISTING, budget, asked=asked, patience=patience)
    points, point_of_component = found.points, np.zeros(len(found.of_side), np.int64)
    point_of_component[found.owners] = np.arange(len(points))
    point_of_side = point_of_component[found.of_side]
    if (unlisted := found.of_side == TOO_MANY_POINTS).any():
        point_of_side[unlisted] = len(points) + np.arange(unlisted.sum())
        others = _greatest_unlisted(found, unlisted[::2].nonzero()[0], grading, matrix, budget)
        points = SparseRows.stack([points, others])
    distinct, places = ranked_rows(points)
    ends = np.empty((2, len(moves)), np.int64)
    ends[:, found.order] = np.where(found.of_side == NOT_SEARCHED, -1, places[point_of_side]).reshape(-1, 2).T
    return points.take(distinct), ends


def minimal_generators(
    moves: SparseRows, grading: Array, invariant: Array, budget: Budget, matrix: SparseRows | None = None
) -> SparseRows:
    """Return the canonical minimal generators of the ideal that `moves` generate."""
    if not len(moves):
        return moves
    points, ends = joined_components(moves, grading, invariant, budget, matrix=matrix)
    greatest = linked_classes(len(points), *ends)
    others = (greatest != np.arange(len(points))).nonzero()[0]
    return points.take(greatest[others]) - points.take(others)


def _needed(known: SparseRows, new: SparseRows, grading: Array, invariant: Array, budget: Budget) -> SparseRows:
    """Return the new moves that join two components which the known ones, and the new ones before, leave apart."""
    moves = SparseRows.stack([known, new])
    found = find_components(
        moves, grading, invariant, POINTS_FOR_PRUNING, budget, asked=np.arange(len(moves)) >= len(known)
    )
    # The sides in a fibre that was not listed stand for themselves.
    ends = np.where(found.of_side < 0, np.arange(2 * len(moves)), found.of_side).reshape(-1, 2)[np.argsort(found.order)]
    parents = linked_classes(2 * len(moves), *ends[: len(known)].T)
    needed = []
    for move, sides in enumerate(ends[len(known) :].tolist()):
        while (roots := parents[sides].tolist()) != sides:
            sides = roots
        if sides[0] != sides[1]:
            parents[max(sides)] = min(sides)
            needed.append(move)
    return new.take(np.array(needed, np.int64))


def without_generated(
    known: SparseRows, new: SparseRows, grading: Array, invariant: Array, budget: Budget
) -> SparseRows:
    """Return the new moves, less those that a bounded amount of work shows the rest and the known ones to generate.

    The moves need not generate the whole ideal. The lowest degrees are examined first.
    """
    degrees, known_degrees = (moves.positive_part().dot(grading) for moves in (new, known))
    waiting, allowance = np.argsort(degrees, kind="stable"), WorkAllowance(PRUNING_WORK, budget)
    kept: list[SparseRows] = []
    # No failure here may cost the moves. Besides the limits: Ctrl-C, if it struck numba's loader, has broken that.
    with suppress(Exception, KeyboardInterrupt):
        while len(batch := waiting[:MOVES_PRUNED_AT_ONCE]):
            lower = SparseRows.stack([known.take((known_degrees <= degrees[batch[-1]]).nonzero()[0]), *kept])
            allowance.spend(len(lower.values))
            kept.append(_needed(lower, new.take(batch), grading, invariant, allowance))
            waiting = waiting[len(batch) :]
    return SparseRows.stack([*kept, new.take(waiting)])
