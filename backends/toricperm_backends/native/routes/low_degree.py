"""All minimal generators up to a degree, from the fibres themselves.

One fibre of each orbit is tested, and only the orbits that need a move are listed.
"""

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.native.fibres.fibre_table import fibre_table, split_fibres
from toricperm_backends.native.fibres.key_set import SIZE, fibre_keys
from toricperm_backends.native.parallel import in_parallel
from toricperm_backends.native.symmetry.orbits import orbits_of
from toricperm_backends.sparse_rows import Array, SparseRows

_FIBRES_AT_ONCE = 50_000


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
    lower = table.members.symbols[: table.members.tally[SIZE]]
    if len(generators):
        lower = orbits_of(lower, keys, generators, budget).representatives()
    step = 1 + _FIBRES_AT_ONCE // width

    def search(first: int, end: int) -> Array:
        needy = []
        for at in range(first, end, step):
            budget.check(f"testing fibres: {at:,} of {len(lower):,} classes")
            chosen = lower[at : min(at + step, end)]
            degrees = np.append(grading, 0)[chosen].sum(axis=1)
            row, variable = (degrees[:, None] + grading <= max_degree).nonzero()
            points, starts = split_fibres(table, np.column_stack([variable, chosen[row, :-1]]).astype(np.int32), budget)
            needy.append(points[starts])
        return np.concatenate(needy)

    seeds = np.concatenate(in_parallel(search, len(lower), 1 + 200_000 // width**2, budget))
    needy = orbits_of(seeds, keys, generators, budget).symbols

    def list_moves(first: int, end: int) -> SparseRows:
        parts = [SparseRows.empty(width)]
        for at in range(first, end, _FIBRES_AT_ONCE):
            budget.check(f"listing moves: {at:,} of {len(needy):,} fibres")
            parts.append(_as_moves(*split_fibres(table, needy[at : min(at + _FIBRES_AT_ONCE, end)], budget), width))
        return SparseRows.stack(parts)

    return SparseRows.stack(in_parallel(list_moves, len(needy), 1 + 200_000 // width, budget))
