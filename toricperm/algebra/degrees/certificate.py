"""Exact proof that every Markov basis needs a move of some degree: a face, and a fibre on it that falls apart."""

from dataclasses import dataclass
from math import lcm

import numpy as np

from toricperm.algebra.design import columns_at
from toricperm.algebra.polyhedra.cones import face_certificate
from toricperm.algebra.polyhedra.faces import facial_set, unseen_rows, without_unseen_rows
from toricperm_backends.budget import Budget
from toricperm_backends.linalg.lattice import in_kernel
from toricperm_backends.linalg.row_order import degrees_of
from toricperm_backends.linalg.row_space import RowSpace, primitive, rational_solution
from toricperm_backends.native.fibres.components import TOO_MANY_POINTS, find_components
from toricperm_backends.native.hashing import row_space_hash
from toricperm_backends.sparse_rows import Array, SparseRows

MOST_POINTS = 20_000


@dataclass(frozen=True)
class SplitFibre:
    """All the points of a fibre, one a row, and their components, which share no column.

    The move from the first point to the second is the shortest that can reach the component of the first.
    """

    points: SparseRows
    components: tuple[int, ...]

    @property
    def degree(self) -> int:
        return int(self.points.row(0)[1].sum(dtype=object))

    @property
    def move(self) -> SparseRows:
        return self.points.take(np.array([0])) - self.points.take(np.array([1]))

    def placed(self, columns: Array, width: int) -> "SplitFibre":
        return SplitFibre(self.points.renumbered(columns, width), self.components)


def highest_fibre(
    matrix: SparseRows, basis: SparseRows, grading: Array, above: int, budget: Budget
) -> tuple[SplitFibre | None, bool]:
    """Return the fibre of a minimal basis that needs the highest degree, if that is `above` a number.

    Also say whether every fibre that might beat it could be listed. Where the points of a fibre differ in degree, a
    minimal basis may hold a longer move than it needs.
    """
    degrees, best, listed = degrees_of(basis), None, True
    for row in np.argsort(-degrees, kind="stable"):
        if degrees[row] <= above:
            break
        if (fibre := _fibre_of(matrix, basis, grading, row, budget)) is None:
            listed = False
        elif fibre.degree > above:
            best, above = fibre, fibre.degree
    return best, listed


def _fibre_of(matrix: SparseRows, basis: SparseRows, grading: Array, row: int, budget: Budget) -> SplitFibre | None:
    asked = np.arange(len(basis)) == row
    found = find_components(basis, grading, row_space_hash(matrix), MOST_POINTS, budget, asked=asked, keep_all=True)
    if (found.of_side == TOO_MANY_POINTS).any():
        return None
    # A hash chose the fibre, so its points are confirmed.
    sides = basis.take(np.full(len(found.points), row)).positive_part()
    members = np.flatnonzero(in_kernel(matrix, found.points - sides))
    members = members[np.argsort(found.points.take(members).sums(), kind="stable")]
    shortest = np.sort(np.unique(found.owners[members], return_index=True)[1])
    leading = [shortest[-1], shortest[0]]
    members = np.append(members[leading], np.delete(members, leading))
    numbers: dict[int, int] = {}
    components = tuple(numbers.setdefault(owner, len(numbers)) for owner in found.owners[members].tolist())
    return SplitFibre(found.points.take(members), components)


def smallest_face(matrix: SparseRows, columns: Array, budget: Budget) -> Array:
    """Mark the smallest face that holds these columns."""
    return facial_set(matrix, np.isin(np.arange(matrix.width), columns), budget)


def exposing_weights(matrix: SparseRows, face: Array, budget: Budget) -> tuple[int, ...]:
    """Return a weight for each row, such that the columns of the marked face weigh 0, and all others more."""
    around, weights = np.flatnonzero(without_unseen_rows(matrix, face)), np.zeros(len(matrix), object)
    if len(around) > face.sum():
        space = RowSpace.of(columns_at(matrix, around), budget)
        vector = face_certificate(space, face[around], budget)[1]
        solution = rational_solution(columns_at(matrix, around[space.pivots]).transposed(), vector[space.pivots])
        assert solution is not None
        scale = lcm(*(value.denominator for value in solution))
        weights = np.array([int(value * scale) for value in solution], object)
    columns, unseen = matrix.transposed(), unseen_rows(matrix, face).astype(object)
    weights = weights + unseen * (1 - min(0, int(columns.dot(weights).min())))
    return tuple(primitive(weights).tolist())
