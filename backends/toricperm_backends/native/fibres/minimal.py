"""From any generators of a graded lattice ideal to its canonical minimal ones.

A fibre with c components needs c - 1 moves. The canonical ones lead from its lexicographically greatest point
to the greatest point of each other component, so they depend on nothing but the ideal.
"""

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.linalg.connectivity import linked_classes
from toricperm_backends.linalg.row_order import ranked_rows
from toricperm_backends.native.buchberger.completion import Completion
from toricperm_backends.native.buchberger.reduction import reduced_by
from toricperm_backends.native.fibres.components import TOO_MANY_POINTS, Components, find_components
from toricperm_backends.sparse_rows import Array, SparseRows

_POINTS_WORTH_LISTING = 4096


def _greatest_by_normal_form(found: Components, crowded: Array, grading: Array, budget: Budget) -> SparseRows:
    """Return the greatest point in the component of each side of the `crowded` moves, without listing any.

    It is the side's normal form by the moves of lower degree, once the variables are reversed.
    """
    width, weights = len(grading), grading[::-1] / grading.min()
    mirror = np.arange(width)[::-1]
    moves, degrees = found.moves.renumbered(mirror), found.degrees
    ceiling = 1.001 * float(degrees[crowded[-1]] / grading.min())
    completion = Completion(SparseRows.empty(width), weights, budget, trusted=width, ceiling=ceiling)
    added, parts = 0, []
    for degree in np.unique(degrees[crowded]):
        lower = int(np.searchsorted(degrees, degree))
        completion.add(moves.take(np.arange(added, lower)))
        completion.run("minimising")
        twice = moves.take(np.repeat(crowded[degrees[crowded] == degree], 2))
        sides = twice.with_values(twice.values * (1 - twice.entry_rows % 2 * 2)).positive_part()
        parts.append(reduced_by(completion.store, sides, budget))
        added = lower
    return SparseRows.stack(parts).renumbered(mirror)


def minimal_generators(moves: SparseRows, grading: Array, invariant: Array, budget: Budget) -> SparseRows:
    """`moves` are non-zero and generate the ideal; `invariant` is a hash that is constant on each fibre."""
    if not len(moves):
        return moves
    found = find_components(moves, grading, invariant, _POINTS_WORTH_LISTING, budget)
    points, point_of_seed = found.points, np.zeros(len(found.seeds), np.int64)
    point_of_seed[found.owners] = np.arange(len(points))
    point_of_side = point_of_seed[found.seeds]
    if (crowded := found.seeds == TOO_MANY_POINTS).any():
        point_of_side[crowded] = len(points) + np.arange(crowded.sum())
        others = _greatest_by_normal_form(found, crowded[::2].nonzero()[0], grading, budget)
        points = SparseRows.stack([points, others])
    distinct, places = ranked_rows(points)
    greatest = linked_classes(len(distinct), places[point_of_side[::2]], places[point_of_side[1::2]])
    others = (greatest != np.arange(len(distinct))).nonzero()[0]
    return points.take(distinct[greatest[others]]) - points.take(distinct[others])
