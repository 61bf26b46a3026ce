"""A minimal Markov basis up to symmetry.

A minimal basis that is not unique need not be invariant. But the fibres in which it has moves are, and the images
of one fibre's moves serve for every fibre of its orbit. So the classes are the orbits of the moves in one fibre of
each orbit. A move and its negative count as one.
"""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from toricperm_backends.budget import Budget, OutOfWork
from toricperm_backends.linalg.flag import find_flag
from toricperm_backends.linalg.lattice import images, largest_norm, packed_columns
from toricperm_backends.linalg.row_order import ranked_rows
from toricperm_backends.native.symmetry.orbits import fibre_orbits, listed_move_orbits
from toricperm_backends.native.symmetry.search import ColumnGraph, SearchTree, Symmetries
from toricperm_backends.native.tuning import LISTED_A_MOVE, LISTED_ANYWAY
from toricperm_backends.sparse_rows import Array, SparseRows


@dataclass(frozen=True)
class MoveClasses:
    """One move of each class, with the classes of one orbit of fibres next to each other.

    For each: the number of its orbit of fibres, from 1; how many fibres that has; how many moves a minimal basis
    takes from the class; and the size of the move's own orbit.
    """

    moves: SparseRows
    fibre_orbits: Array
    fibres: Array
    moves_needed: Array
    sizes: Array
    group_order: int


def _in_first_fibres(matrix: SparseRows, basis: SparseRows, group: Symmetries, budget: Budget) -> tuple[Array, ...]:
    """Return the moves in the first fibre of each orbit, fibre by fibre.

    With them come that fibre's label, the size of its orbit, and how many fibres of the orbit the basis reaches. A
    truncated basis may not reach all, as a symmetry need not keep the grading.
    """
    points = basis.positive_part()
    if group.order == 1:
        statistics = images(points, packed_columns(matrix, 2 * largest_norm(points)))
        first, kind = ranked_rows(SparseRows.from_dense(statistics))
        fibre = orbit = first[kind]
        fibres = np.ones(len(basis), np.int64)
    else:
        orbits = fibre_orbits(points, matrix, group.generators, budget)
        fibre, orbit, fibres = orbits.member_of_seed, orbits.first[orbits.member_of_seed], orbits.sizes()
    reached = np.bincount(orbit[np.unique(fibre, return_index=True)[1]])
    chosen = (orbit == fibre).nonzero()[0]
    chosen = chosen[fibre[chosen].argsort(kind="stable")]
    return chosen, fibre[chosen], fibres[chosen], reached[fibre[chosen]]


def _by_stabilisers(moves: SparseRows, fibre: Array, graph: ColumnGraph, order: int) -> tuple[Array, Array] | None:
    """Return what `listed_move_orbits` does, without listing any; or None if a search was not exhaustive."""
    labels, sizes = np.full(len(moves), -1), np.zeros(len(moves), object)
    while (labels < 0).any():
        similar = ((labels < 0) & (fibre == fibre[labels.argmin()])).nonzero()[0]
        vectors = moves.take(similar).to_dense()
        tree = SearchTree(graph, vectors[0])
        same = similar[[tree.reaches(vector) or tree.reaches(-vector) for vector in vectors]]
        labels[same], sizes[same] = same[0], order // tree.stabiliser().order // (1 + tree.reaches(-vectors[0]))
        if not tree.exhaustive:
            return None
    return labels, sizes


def _orbits(
    moves: SparseRows, fibre: Array, graph: ColumnGraph, group: Symmetries, most: float, budget: Budget
) -> tuple[Array, Array]:
    if group.exhaustive:
        with suppress(OutOfWork):
            return listed_move_orbits(moves, group.generators, most, budget)
        if found := _by_stabilisers(moves, fibre, graph, group.order):
            return found
    return listed_move_orbits(moves, group.generators, np.inf, budget)


def move_classes(matrix: SparseRows, basis: SparseRows, budget: Budget) -> MoveClasses:
    """Return the classes of a minimal basis of a matrix that has a positive grading."""
    flag = find_flag(matrix, budget)
    graph = ColumnGraph(flag, budget)
    group = graph.symmetries()
    if not len(basis):
        return MoveClasses(basis, none := np.zeros(0, np.int64), none, none, none, group.order)
    chosen, fibre, fibres, reached = _in_first_fibres(matrix, basis, group.renumbered(flag.columns), budget)
    # Where only the identity keeps a fibre, each of its moves has an orbit of its own, as large as the fibre's.
    labels, sizes = -1 - np.arange(len(chosen)), fibres.astype(object)
    if len(rest := ((fibres != group.order) | (not group.exhaustive)).nonzero()[0]):
        moves = basis.take(chosen[rest]).renumbered(np.argsort(flag.columns))
        most = LISTED_A_MOVE * len(basis) + LISTED_ANYWAY
        labels[rest], sizes[rest] = _orbits(moves, fibre[rest], graph, group, most, budget)
    _, first, members = np.unique(labels, return_index=True, return_counts=True)
    first, members = np.sort(first), members[first.argsort()]
    numbers = 1 + np.unique(fibre[first], return_inverse=True)[1]
    return MoveClasses(
        basis.take(chosen[first]), numbers, fibres[first], reached[first] * members, sizes[first], group.order
    )
