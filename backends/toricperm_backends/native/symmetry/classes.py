"""A minimal Markov basis, one move per symmetry class."""

from dataclasses import dataclass

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.errors import InputError
from toricperm_backends.linalg.lattice import positive_grading
from toricperm_backends.native.symmetry.orbits import vector_orbits
from toricperm_backends.native.symmetry.search import column_symmetries
from toricperm_backends.sparse_rows import Array, SparseRows


@dataclass(frozen=True)
class MoveClasses:
    moves: SparseRows
    sizes: Array
    group_order: int


def move_classes(matrix: SparseRows, basis: SparseRows, budget: Budget) -> MoveClasses:
    """Return the moves of one fibre in each orbit, each with the number of fibres in that orbit.

    A minimal basis that is not unique need not be invariant, but the fibres in which it has moves are, and each
    fibre of an orbit needs equally many.
    """
    if positive_grading(matrix) is None:
        raise InputError("symmetry classes need a matrix with a positive grading, and this one has none")
    symmetries = column_symmetries(matrix, budget)
    if not len(basis) or symmetries.order == 1:
        return MoveClasses(basis, np.ones(len(basis), np.int64), symmetries.order)
    orbits, _ = vector_orbits(basis.positive_part(), matrix, symmetries.generators, budget)
    fibres = orbits.member_of_seed
    chosen = (orbits.first[fibres] == fibres).nonzero()[0]
    return MoveClasses(
        basis.take(chosen), np.bincount(orbits.first[np.unique(fibres)])[fibres[chosen]], symmetries.order
    )
