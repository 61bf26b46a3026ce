"""Chooses how the native engine reaches a Markov basis. Each choice depends on sizes, never on the clock."""

from dataclasses import replace
from math import comb

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.errors import InputError, Stopped, Unsupported
from toricperm_backends.interface import Generators
from toricperm_backends.linalg.flag import Flag, find_flag
from toricperm_backends.linalg.lattice import positive_grading
from toricperm_backends.linalg.tableau import distinct_leverages, orthonormal_frame
from toricperm_backends.native.hashing import row_space_hash
from toricperm_backends.native.routes.low_degree import low_degree_generators
from toricperm_backends.native.routes.project_and_lift import Lifting
from toricperm_backends.native.routes.saturation import Claim, saturate, variables_to_certify
from toricperm_backends.native.symmetry.search import column_symmetries, symmetries_by_position
from toricperm_backends.sparse_rows import Array, SparseRows

# One certificate costs about as much as the last few lifts, which outweigh those before them.
_LIFTS_PER_CERTIFICATE = 8
_WORK_BEFORE_CHOOSING = 4000
_WIDEST_SYMMETRIC, _MOST_ORBITS = 12_000, 20
_SEED_LOOKUPS = 10**7
_LARGEST_TABLE, _LONGEST_MONOMIAL = 3 * 10**8, 32


def _table_size(width: int, length: int) -> int:
    """Return a bound on the number of fibres in the table behind monomials of this many factors."""
    return comb(width + length - 1, max(length - 1, 0))


def _has_many_quadrics(matrix: SparseRows) -> bool:
    words = row_space_hash(matrix)
    sums = np.sort((words[:, None] + words)[np.tri(len(words), dtype=bool)])
    return (sums[1:] == sums[:-1]).sum() > 2 * len(words)


def _symmetric_claim(matrix: SparseRows, flag: Flag, kernel: Array, start: SparseRows, budget: Budget) -> Claim | None:
    """Return the low-degree moves, by position, if the matrix has symmetries and its moves are homogeneous.

    Without an executor, return them only where certificates beat lifts: with few orbits and many quadrics.
    """
    width, grading = matrix.width, positive_grading(matrix)
    if grading is None or (grading != 1).any() or not len(flag.basis) < width <= _WIDEST_SYMMETRIC:
        return None
    if budget.executor is None and (
        distinct_leverages(orthonormal_frame(flag.rows)) > _MOST_ORBITS or not _has_many_quadrics(matrix)
    ):
        return None
    symmetries = symmetries_by_position(flag, budget)
    if symmetries.order == 1:
        return None
    # Each fibre of the table is looked up some 50 times, and one of each orbit width^2 times more.
    degree, orbit_size = 2, min(symmetries.order, (width // len(np.unique(symmetries.orbits()))) ** 2)
    while degree < 8 and _table_size(width, degree + 1) * (50 + width**2 // orbit_size) < _SEED_LOOKUPS:
        degree += 1
    try:
        seeds = low_degree_generators(SparseRows.from_dense(flag.rows), grading, degree, symmetries.generators, budget)
    except Unsupported:
        return None
    return Claim(seeds, degree, start, SparseRows.from_dense(kernel), symmetries)


def _certificates_affordable(lifting: Lifting, budget: Budget) -> float:
    """Lifts run on this machine alone, so whoever brings an executor gets certificates."""
    if budget.executor:
        return np.inf
    return lifting.remaining // _LIFTS_PER_CERTIFICATE if lifting.work > _WORK_BEFORE_CHOOSING else 0


def _generators(
    matrix: SparseRows, flag: Flag, start: SparseRows, budget: Budget, size_limit: float
) -> tuple[SparseRows, str] | None:
    """Lift, unless the work shows itself to be large while so many lifts remain that certificates cost less."""
    lifting, may_switch = Lifting(flag, start, budget), size_limit == np.inf
    try:
        while lifting.remaining:
            if may_switch and (affordable := _certificates_affordable(lifting, budget)):
                may_switch, claim = False, _symmetric_claim(matrix, flag, lifting.kernel, start, budget)
                if claim and len(variables_to_certify(claim, [])) <= affordable:
                    moves, orbits = saturate(claim, budget)
                    group = f"{claim.symmetries.order:,} symmetries"
                    return (moves, f"symmetric saturation: {orbits} of the orbits of variables under {group} certified")
            if not lifting.lift(size_limit):
                return None
    except (Stopped, KeyboardInterrupt) as stop:
        found = stop.partial if isinstance(stop, Stopped) and stop.partial is not None else lifting.found()
        raise Stopped.after(stop, found) from None
    return lifting.generators(), "project-and-lift ran to its end"


def _markov(matrix: SparseRows, start: SparseRows, budget: Budget, size_limit: float) -> Generators | None:
    flag = find_flag(matrix, budget.check, for_lifting=True)
    try:
        found = _generators(matrix, flag, start.renumbered(np.argsort(flag.columns)), budget, size_limit)
    except Stopped as stop:
        stop.partial = Generators(stop.partial.renumbered(flag.columns), False, False, str(stop))
        raise
    return found and Generators(found[0].renumbered(flag.columns), True, False, found[1])


def markov(matrix: SparseRows, start: SparseRows, budget: Budget) -> Generators:
    found = _markov(matrix, start, budget, np.inf)
    assert found is not None
    return found


def _cut_from_whole(
    matrix: SparseRows, grading: Array, max_degree: int, budget: Budget, size_limit: float
) -> Generators | None:
    from toricperm_backends.canonical import canonical_basis

    if (whole := _markov(matrix, SparseRows.empty(matrix.width), budget, size_limit)) is None:
        return None
    whole = canonical_basis(matrix, whole, budget)
    low = (whole.moves.positive_part().dot(grading) <= max_degree).nonzero()[0]
    return replace(whole, moves=whole.moves.take(low), complete=len(low) == len(whole.moves))


def _from_fibres(matrix: SparseRows, grading: Array, max_degree: int, budget: Budget) -> Generators:
    generators = np.zeros((0, matrix.width), np.int32)
    if matrix.width <= _WIDEST_SYMMETRIC:
        generators = column_symmetries(matrix, budget).generators
    generators = generators[(grading[generators] == grading).all(axis=1)]
    moves, step = SparseRows.empty(matrix.width), int(grading.min(initial=max_degree + 1))
    try:
        # The degree before costs little beside the last, and leaves a stopped run something to hand over.
        for degree in max_degree - step, max_degree:
            if degree >= step:
                moves = low_degree_generators(matrix, grading, degree, generators, budget)
    except (Stopped, KeyboardInterrupt) as stop:
        raise Stopped.after(stop, Generators(moves, False, False, str(stop))) from None
    return Generators(moves, False, True, "", canonical=True)


def markov_up_to(matrix: SparseRows, max_degree: int, budget: Budget) -> Generators:
    """List fibres; but where that would take long, first see whether the whole basis comes sooner."""
    grading = positive_grading(matrix)
    if grading is None:
        raise InputError("this matrix has no positive grading, so its moves have no degree to stop at")
    length = max_degree // int(grading.min()) if matrix.width else 0
    listable = length <= _LONGEST_MONOMIAL and max_degree < 2**60 and grading.dtype != object
    table = _table_size(matrix.width, length) if listable and matrix.width else np.inf
    found = None
    if table > 10**6:
        found = _cut_from_whole(matrix, grading, max_degree, budget, table / 1000 if table < _LARGEST_TABLE else np.inf)
    if found is None:
        found = _from_fibres(matrix, grading, max_degree, budget)
    if not found.complete:
        method = (
            f"cut from the whole basis ({found.grounds})" if found.grounds else "one fibre of each orbit was tested"
        )
        found = replace(found, grounds=f"all minimal generators up to degree {max_degree}: {method}")
    return replace(found, max_degree=max_degree, grading=tuple(grading.tolist()))
