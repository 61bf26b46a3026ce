"""Chooses how the native engine reaches a Markov basis. Each choice depends on sizes, never on the clock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from math import comb

import numpy as np

from toricperm_backends.budget import Budget, OutOfWork
from toricperm_backends.errors import InputError, Stopped, Unsupported, reason_for
from toricperm_backends.interface import Generators, StoppedRun
from toricperm_backends.linalg.flag import Flag, lifting_flag
from toricperm_backends.linalg.lattice import positive_grading
from toricperm_backends.linalg.tableau import distinct_leverages
from toricperm_backends.native.fibres.minimal import minimal_generators
from toricperm_backends.native.hashing import row_space_hash
from toricperm_backends.native.records import FibresRecord, LiftRecord, SaturationRecord
from toricperm_backends.native.routes.low_degree import low_degree_generators
from toricperm_backends.native.routes.project_and_lift import Lifting
from toricperm_backends.native.routes.rivals import Rivals
from toricperm_backends.native.routes.saturation import InvariantIdeal, Saturation
from toricperm_backends.native.symmetry.search import ColumnGraph, column_symmetries
from toricperm_backends.native.tuning import (
    BINOMIALS_BEFORE_CHOOSING,
    FIBRES_A_BINOMIAL,
    HIGHEST_SEED_DEGREE,
    LARGEST_TABLE,
    LIFTS_A_CERTIFICATE,
    LONGEST_MONOMIAL,
    MOST_ORBITS,
    QUICK_TABLE,
    SEED_LOOKUPS,
    WIDEST_SYMMETRIC,
)
from toricperm_backends.sparse_rows import Array, SparseRows


@contextmanager
def _handing_over(found: Callable[[], SparseRows]) -> Iterator[None]:
    """Let a limit or Ctrl-C raise `StoppedRun` with the moves found by then."""
    try:
        yield
    except (Stopped, KeyboardInterrupt) as stop:
        raise StoppedRun(reason_for(stop), found(), "native") from None


def _table_size(width: int, length: int) -> int:
    """Return a bound on the number of fibres in the table behind monomials of this many factors."""
    return comb(width + length - 1, max(length - 1, 0))


def _has_many_quadrics(matrix: SparseRows) -> bool:
    words = row_space_hash(matrix)
    sums = np.sort((words[:, None] + words)[np.tri(len(words), dtype=bool)])
    return (sums[1:] == sums[:-1]).sum() > 2 * len(words)


def _invariant_ideal(
    matrix: SparseRows, flag: Flag, kernel: Array, start: SparseRows, budget: Budget
) -> InvariantIdeal | None:
    """Return the ideal of the low-degree moves, by position, if the matrix has symmetries and homogeneous moves.

    Without an executor, return it only where certificates beat lifts: with few orbits and many quadrics.
    """
    width, grading = matrix.width, positive_grading(matrix, budget)
    if grading is None or (grading != 1).any() or not len(flag.basis) < width <= WIDEST_SYMMETRIC:
        return None
    if budget.executor is None and (distinct_leverages(flag.frame) > MOST_ORBITS or not _has_many_quadrics(matrix)):
        return None
    symmetries = ColumnGraph(flag, budget).symmetries()
    if symmetries.order == 1:
        return None
    # Each fibre of the table is looked up some 50 times, and one of each orbit width^2 times more.
    degree, orbit_size = 2, min(symmetries.order, (width // len(np.unique(symmetries.orbits()))) ** 2)
    while (
        degree < HIGHEST_SEED_DEGREE and _table_size(width, degree + 1) * (50 + width**2 // orbit_size) < SEED_LOOKUPS
    ):
        degree += 1
    try:
        seeds = low_degree_generators(SparseRows.from_dense(flag.rows), grading, degree, symmetries.generators, budget)
    except Unsupported:
        return None
    return InvariantIdeal(seeds, degree, start, SparseRows.from_dense(kernel), symmetries)


def _certificates_affordable(lifting: Lifting, budget: Budget) -> float:
    """Lifts run on this machine alone, so whoever brings an executor gets certificates."""
    if budget.executor:
        return np.inf
    return lifting.remaining // LIFTS_A_CERTIFICATE if lifting.stored > BINOMIALS_BEFORE_CHOOSING else 0


_LIFTED = "project-and-lift ran to its end"


def _placed(moves: SparseRows, flag: Flag) -> SparseRows:
    return moves.renumbered(np.argsort(flag.columns))


def _lifting(matrix: SparseRows, start: SparseRows, earlier: object, budget: Budget, chain: int = 0) -> Lifting:
    """Return the lifts of an earlier run as they stood, or else a chain of faces that is yet to be lifted."""
    if isinstance(earlier, LiftRecord):
        return Lifting(earlier, _placed(start, earlier.flag), budget)
    flag = lifting_flag(matrix, budget, chain)
    return Lifting.along(flag, _placed(start, flag), budget)


def by_lifting(matrix: SparseRows, budget: Budget, size_limit: float = np.inf) -> Generators:
    """Take project-and-lift to its end, or raise `OutOfWork` once a lift has more than `size_limit` binomials."""
    checkpoints = budget.checkpoints.concerning(matrix)
    lifting = _lifting(matrix, SparseRows.empty(matrix.width), checkpoints.earlier(), budget)
    checkpoints.follow(lifting.record)
    with _handing_over(lambda: lifting.found().renumbered(lifting.flag.columns)):
        while lifting.remaining:
            if not lifting.lift(size_limit):
                raise OutOfWork(f"a lift needs more than {size_limit:,.0f} binomials")
        return Generators(lifting.generators().renumbered(lifting.flag.columns), True, False, _LIFTED)


def markov(matrix: SparseRows, start: SparseRows, budget: Budget, chain: int = 0) -> Generators:
    """Lift, unless the work shows itself to be large while so many lifts remain that certificates cost less.

    `chain` picks the chain of faces to begin with.
    """
    checkpoints, may_switch = budget.checkpoints.concerning(matrix), True
    rivals = Rivals(matrix, chain, budget)
    route: Lifting | Saturation
    if isinstance(earlier := checkpoints.earlier(), SaturationRecord):
        route = Saturation.resumed(earlier, _placed(start, earlier.flag), budget)
    else:
        route = _lifting(matrix, start, earlier, budget, chain)
    del earlier  # It is as large as the run.
    checkpoints.follow(lambda: route.record())
    with _handing_over(lambda: route.found().renumbered(route.flag.columns)):
        while isinstance(route, Lifting) and route.remaining:
            if may_switch and (affordable := _certificates_affordable(route, budget)):
                ideal = _invariant_ideal(matrix, route.flag, route.kernel, _placed(start, route.flag), budget)
                may_switch = False
                if ideal and len(ideal.variables_to_certify([])) <= affordable:
                    route = Saturation(route.flag, ideal, budget)
                    break
            route = rivals.lift(route)
        if isinstance(route, Lifting):
            grounds, moves, resumed = _LIFTED, route.generators(), route.resumed
        else:
            grounds, moves, resumed = route.run(), route.found(), True
        return Generators(moves.renumbered(route.flag.columns), True, False, grounds, resumed=resumed)


def _cut_from_whole(
    matrix: SparseRows, grading: Array, max_degree: int, whole: Generators, budget: Budget
) -> Generators:
    with _handing_over(lambda: whole.moves):
        moves = minimal_generators(whole.moves.without_zero_rows(), grading, row_space_hash(matrix), budget, matrix)
    low = (moves.positive_part().dot(grading) <= max_degree).nonzero()[0]
    complete = len(low) == len(moves)
    grounds = whole.grounds if complete else f"cut from the whole basis ({whole.grounds})"
    return Generators(moves.take(low), complete, True, grounds, canonical=True)


def _from_fibres(matrix: SparseRows, grading: Array, max_degree: int, budget: Budget) -> Generators:
    generators = np.zeros((0, matrix.width), np.int32)
    if matrix.width <= WIDEST_SYMMETRIC:
        generators = column_symmetries(matrix, budget).generators
    generators = generators[(grading[generators] == grading).all(axis=1)]
    moves, step = SparseRows.empty(matrix.width), int(grading.min(initial=max_degree + 1))
    checkpoints, record = budget.checkpoints.concerning(matrix), FibresRecord(tuple(grading.tolist()), {})
    if isinstance(earlier := checkpoints.earlier(), FibresRecord) and earlier.grading == record.grading:
        record = earlier
    checkpoints.follow(lambda: record)
    with _handing_over(lambda: moves):
        # The degree before costs little beside the last, and leaves a stopped run something to hand over.
        for degree in max_degree - step, max_degree:
            if degree >= step:
                moves = low_degree_generators(matrix, grading, degree, generators, budget, record)
    return Generators(moves, False, True, "one fibre of each orbit was tested", canonical=True)


def markov_up_to(matrix: SparseRows, max_degree: int, budget: Budget) -> Generators:
    """List fibres; but where that would take long, first see whether the whole basis comes sooner."""
    grading = positive_grading(matrix, budget)
    if grading is None:
        raise InputError("this matrix has no positive grading, so its moves have no degree to stop at")
    length = max_degree // int(grading.min()) if matrix.width else 0
    listable = length <= LONGEST_MONOMIAL and max_degree < 2**60 and grading.dtype != object
    table, whole = _table_size(matrix.width, length) if listable and matrix.width else np.inf, None
    if table >= LARGEST_TABLE:
        whole = markov(matrix, SparseRows.empty(matrix.width), budget)
    elif table > QUICK_TABLE and not isinstance(budget.checkpoints.concerning(matrix).earlier(), FibresRecord):
        with suppress(OutOfWork):
            whole = by_lifting(matrix, budget, table / FIBRES_A_BINOMIAL)
    if whole is None:
        found = _from_fibres(matrix, grading, max_degree, budget)
    else:
        found = _cut_from_whole(matrix, grading, max_degree, whole, budget)
    if not found.complete:
        found = replace(found, grounds=f"all minimal generators up to degree {max_degree}: {found.grounds}")
    return replace(found, max_degree=max_degree, grading=tuple(grading.tolist()))
