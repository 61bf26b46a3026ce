"""How a system that has only Gröbner bases gets from a kernel basis to the toric ideal.

The toric ideal is the saturation of the basis's ideal. For a homogeneous ideal, dividing a reverse
lexicographic Gröbner basis by powers of the last variable saturates by that variable (Bayer and Stillman).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from toricperm_backends.linalg import lattice
from toricperm_backends.sparse_rows import Array, SparseRows

GROUNDS = "a kernel basis was saturated"


def _sides(move: Array) -> tuple[set[int], set[int]]:
    return set(np.flatnonzero(move > 0).tolist()), set(np.flatnonzero(move < 0).tolist())


def _enough_variables(moves: Sequence[Array]) -> list[int]:
    """Return variables such that to saturate by them is to saturate by all.

    Once one side of a binomial is invertible, so is every variable of the other side.
    """
    chosen: list[int] = []
    units: set[int] = set()
    pending = [_sides(move) for move in moves]
    while pending:
        cheapest = min((side - units for sides in pending for side in sides), key=len)
        chosen += sorted(cheapest)
        units |= cheapest
        units.update(*(plus | minus for plus, minus in pending if plus <= units or minus <= units))
        pending = [(plus, minus) for plus, minus in pending if not plus | minus <= units]
    return chosen


@dataclass(frozen=True)
class SaturationPlan:
    """Each step adds a homogeneous move, and then saturates by some variables in turn.

    A matrix with a positive grading has each variable replaced by a power, `scale`, of a new one. A matrix
    without has one more variable, later set to 1.
    """

    steps: list[tuple[list[int], list[int]]]
    variables: int
    scale: Array

    def restored(self, moves: SparseRows) -> SparseRows:
        """Return moves in the plan's variables as moves of the matrix."""
        kept = moves.where(moves.columns < len(self.scale))
        values = kept.values.astype(object) // self.scale[kept.columns]
        return SparseRows.from_entries(kept.entry_rows, kept.columns, values, (len(kept), len(self.scale)))


def saturation_plan(matrix: SparseRows) -> SaturationPlan:
    basis = lattice.kernel_basis(matrix, reduced=True).to_dense().astype(object)
    grading = lattice.positive_grading(matrix)
    scale = np.ones(matrix.width, object) if grading is None else grading.astype(object)
    basis = np.column_stack([basis, -basis.sum(axis=1)]) if grading is None else basis * scale
    moves = sorted(basis, key=lambda move: abs(move).sum())
    # Saturating on the way proves nothing, but keeps the ideals small. The last step is the proof.
    steps = [(move.tolist(), _enough_variables([move])) for move in moves[:-1]]
    steps += [(move.tolist(), _enough_variables(moves)) for move in moves[-1:]]
    return SaturationPlan(steps, basis.shape[1], scale)
