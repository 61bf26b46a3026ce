"""All minimal generators up to a degree, from the fibres themselves.

One fibre of each orbit is tested, and only the orbits that need a move are listed.
"""

from collections.abc import Callable
from hashlib import sha256
from typing import Any

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.jobs import in_parallel
from toricperm_backends.native.fibres.fibre_table import fibre_table, split_fibres
from toricperm_backends.native.fibres.key_set import SIZE, fibre_keys
from toricperm_backends.native.records import FibresRecord, ScanRecord
from toricperm_backends.native.symmetry.orbits import orbits_of
from toricperm_backends.native.tuning import CALLS_A_ROUND, FIBRES_A_CALL, LOOKUPS_A_THREAD
from toricperm_backends.sparse_rows import Array, SparseRows


def _as_moves(points: Array, starts: Array, width: int) -> SparseRows:
    sides = np.hstack([points[starts][starts.cumsum() - 1], points])[~starts]
    row, place = (sides < width).nonzero()
    signs = np.where(place < points.shape[1], 1, -1)
    return SparseRows.from_entries(row, sides[row, place], signs, (len(sides), width))


def _scanned(
    job: Callable[[Array, Budget], Any],
    fibres: Array,
    task: str,
    sizes: tuple[int, int],
    record: FibresRecord,
    budget: Budget,
) -> list[Any]:
    """Return the job's results on the fibres. `sizes` say how many make a call, and how many are worth a thread.

    The work goes in rounds, and `record` is kept up to date between them.
    """
    step, least = sizes
    name = sha256(f"{task} {fibres.shape}".encode() + fibres.tobytes()).hexdigest()
    scan = record.scans.get(name, ScanRecord(0, ()))

    def calls(first: int, end: int, budget: Budget) -> list[Any]:
        parts = []
        for at in range(scan.done + first, scan.done + end, step):
            budget.check(f"{task}: {at:,} of {len(fibres):,} fibres")
            parts.append(job(fibres[at : min(at + step, scan.done + end)], budget))
        return parts

    while count := min(len(fibres) - scan.done, CALLS_A_ROUND * budget.threads * step):
        parts = [part for parts in in_parallel(calls, count, least, budget) for part in parts]
        scan = record.scans[name] = ScanRecord(scan.done + count, (*scan.parts, *parts))
        budget.checkpoints.offer()
    return list(scan.parts)


def low_degree_generators(
    matrix: SparseRows,
    grading: Array,
    max_degree: int,
    generators: Array,
    budget: Budget,
    record: FibresRecord | None = None,
) -> SparseRows:
    """Return the canonical minimal generators up to a degree. `generators` keep the kernel and the grading.

    What `record` holds is not done again, and what is done is added to it.
    """
    width, length = matrix.width, max_degree // int(grading.min())
    record = record or FibresRecord(tuple(grading.tolist()), {})
    keys = fibre_keys(matrix, 2 * length + 2)
    table = fibre_table(keys, grading, max_degree - int(grading.min()), length, budget)
    lower = table.members.symbols[: table.members.cursor[SIZE]]
    if len(generators):
        lower = orbits_of(lower, keys, generators, budget).representatives()

    def disconnected_above(chosen: Array, budget: Budget) -> Array:
        degrees = np.append(grading, 0)[chosen].sum(axis=1)
        row, variable = (degrees[:, None] + grading <= max_degree).nonzero()
        points, starts = split_fibres(table, np.column_stack([variable, chosen[row, :-1]]).astype(np.int32), budget)
        return points[starts]

    def moves_in(fibres: Array, budget: Budget) -> SparseRows:
        return _as_moves(*split_fibres(table, fibres, budget), width)

    sizes = 1 + FIBRES_A_CALL // width, 1 + LOOKUPS_A_THREAD // width**2
    seeds = _scanned(disconnected_above, lower, f"testing up to degree {max_degree}", sizes, record, budget)
    disconnected = orbits_of(np.concatenate(seeds), keys, generators, budget).symbols
    sizes = FIBRES_A_CALL, 1 + LOOKUPS_A_THREAD // width
    moves = _scanned(moves_in, disconnected, "listing moves", sizes, record, budget)
    return SparseRows.stack([SparseRows.empty(width), *moves])
