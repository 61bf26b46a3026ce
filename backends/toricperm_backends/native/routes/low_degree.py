"""All minimal generators up to a degree, from the fibres themselves.

One fibre of each orbit is tested, and only the orbits that need a move are listed.
"""

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.jobs import in_parallel
from toricperm_backends.native.fibres.fibre_table import fibre_table, split_fibres
from toricperm_backends.native.fibres.key_set import SIZE, fibre_keys
from toricperm_backends.native.symmetry.orbits import orbits_of
from toricperm_backends.native.tuning import FIBRES_A_CALL, LOOKUPS_A_THREAD
from toricperm_backends.sparse_rows import Array, SparseRows


def _as_moves(points: Array, starts: Array, width: int) -> SparseRows:
    sides = np.hstack([points[starts][starts.cumsum() - 1], points])[~starts]
    row, place = (sides < width).nonzero()
    signs = np.where(place < points.shape[1], 1, -1)
    return SparseRows.from_entries(row, sides[row, place], signs, (len(sides), width))


def low_degree_generators(
    matrix: SparseRows, grading: Array, max_degree: int, generators: Array, budget: Budget
) -> SparseRows:
    """Return the canonical minimal generators up to a degree. `generators` keep the kernel and the grading."""
    width, length = matrix.width, max_degree // int(grading.min())
    keys = fibre_keys(matrix, 2 * length + 2)
    table = fibre_table(keys, grading, max_degree - int(grading.min()), length, budget)
    lower = table.members.symbols[: table.members.cursor[SIZE]]
    if len(generators):
        lower = orbits_of(lower, keys, generators, budget).representatives()
    step = 1 + FIBRES_A_CALL // width

    def search(first: int, end: int, budget: Budget) -> Array:
        disconnected = []
        for at in range(first, end, step):
            budget.check(f"testing fibres: {at:,} of {len(lower):,} classes")
            chosen = lower[at : min(at + step, end)]
            degrees = np.append(grading, 0)[chosen].sum(axis=1)
            row, variable = (degrees[:, None] + grading <= max_degree).nonzero()
            points, starts = split_fibres(table, np.column_stack([variable, chosen[row, :-1]]).astype(np.int32), budget)
            disconnected.append(points[starts])
        return np.concatenate(disconnected)

    seeds = np.concatenate(in_parallel(search, len(lower), 1 + LOOKUPS_A_THREAD // width**2, budget))
    disconnected = orbits_of(seeds, keys, generators, budget).symbols

    def list_moves(first: int, end: int, budget: Budget) -> SparseRows:
        parts = [SparseRows.empty(width)]
        for at in range(first, end, FIBRES_A_CALL):
            budget.check(f"listing moves: {at:,} of {len(disconnected):,} fibres")
            parts.append(
                _as_moves(*split_fibres(table, disconnected[at : min(at + FIBRES_A_CALL, end)], budget), width)
            )
        return SparseRows.stack(parts)

    return SparseRows.stack(in_parallel(list_moves, len(disconnected), 1 + LOOKUPS_A_THREAD // width, budget))
