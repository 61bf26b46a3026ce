"""Markov and Gröbner bases of any lattice, by the backends, which know only kernels.

A congruence c u = 0 (mod m) says that c u + m t = 0 for an integer t. One more variable, whose column is minus the sum
of those of all the t, lets them all grow together, so that their signs never stand in the way of a move. Without these
variables, a Markov basis of the larger matrix is one of the lattice. They are unbounded, and cost the engine no lift.
"""

from dataclasses import replace
from math import comb

import numpy as np

from toricperm_backends import selection
from toricperm_backends.budget import Budget
from toricperm_backends.canonical import canonical_basis, checked
from toricperm_backends.errors import Stopped, Unsupported, reason_for
from toricperm_backends.interface import Backend, Generators, StoppedRun
from toricperm_backends.linalg.flag import lifting_flag
from toricperm_backends.linalg.lattice import positive_grading
from toricperm_backends.linalg.projection import Projection
from toricperm_backends.linalg.sublattice import Sublattice
from toricperm_backends.native.programs.wanted_fibres import WantedFibres
from toricperm_backends.sparse_rows import SparseRows

# Fibres are listed degree by degree if the monomials have at most so many factors, and there are at most so many.
# In total degree, a matrix tends to have symmetries, which help the listing, and layers too wide to be truncated.
_LONGEST_LISTED, _LISTED, _LISTED_IN_TOTAL_DEGREE = 16, 3 * 10**6, 3 * 10**8


def enlarged_matrix(lattice: Sublattice) -> SparseRows:
    if lattice.is_saturated:
        return lattice.equations
    moduli = np.array(lattice.moduli, object)
    lower = SparseRows.from_dense(np.column_stack([lattice.congruences.to_dense(), np.diag(moduli), -moduli]))
    return SparseRows.stack([replace(lattice.equations, width=lower.width), lower])


def _enlarged_moves(lattice: Sublattice, moves: SparseRows) -> SparseRows:
    rows = zip(lattice.congruences.to_dense(), lattice.moduli, strict=True)
    quotients = [-moves.dot(row).astype(object) // modulus for row, modulus in rows]
    return SparseRows.from_dense(np.column_stack([moves.to_dense(), *quotients, np.zeros(len(moves), np.int64)]))


def _cut(moves: SparseRows, width: int) -> SparseRows:
    return replace(moves.where(moves.columns < width), width=width).without_zero_rows()


def _native() -> Backend:
    return selection.backend_named("native")


def generators(
    lattice: Sublattice, budget: Budget, backend: str = "auto", start: SparseRows | None = None
) -> tuple[Generators, Backend]:
    """Return a Markov basis that is checked, but need not be minimal."""
    if not lattice.width:
        return Generators(SparseRows.empty(0), True, True, "no variable is left", canonical=True), _native()
    if start is not None and not lattice.is_saturated:
        start = _enlarged_moves(lattice, start)
    try:
        found, used = selection.generators(enlarged_matrix(lattice), budget, backend, start)
    except StoppedRun as stop:
        raise StoppedRun(str(stop), _cut(stop.moves, lattice.width), stop.backend) from None
    moves = checked(lattice, _cut(found.moves, lattice.width), budget)
    return replace(found, moves=moves, minimal=False, canonical=False), used


def markov(
    lattice: Sublattice, budget: Budget, backend: str = "auto", start: SparseRows | None = None
) -> tuple[Generators, Backend]:
    """Do for a lattice what `selection.markov` does for a matrix."""
    found, used = generators(lattice, budget, backend, start)
    try:
        return canonical_basis(lattice, found, budget), used
    except (Stopped, KeyboardInterrupt) as stop:
        raise StoppedRun(reason_for(stop), found.moves, used.name) from None


def _by_truncated_lifts(lattice: Sublattice, wanted: WantedFibres, budget: Budget) -> Generators:
    from toricperm_backends.native.programs.truncated_lifts import lifted, shared_layers

    flag = lifting_flag(lattice.equations, budget)
    later = range(flag.ends[shared_layers(flag) - 1], lattice.width)
    projection = Projection(lattice.renumbered(np.argsort(flag.columns)), tuple(later))
    try:
        moves = projection.lift(generators(projection.image, budget, "native")[0].moves)
    except StoppedRun as stop:  # Its moves lack the later variables.
        raise Stopped(str(stop)) from None
    moves = checked(lattice, lifted(flag, moves, wanted.on(flag.columns), budget).renumbered(flag.columns), budget)
    return Generators(moves, False, False, "project-and-lift ran to its end within those fibres")


def _within_support(
    lattice: Sublattice, wanted: WantedFibres, budget: Budget, backend: str
) -> tuple[Generators, Backend]:
    grading = positive_grading(lattice.equations, budget) if lattice.width and wanted.is_bounded else None
    if grading is None or not selection.is_native(backend):
        return markov(lattice, budget, backend)
    degree = max(wanted.highest_degree(grading), 1)
    length = min(degree // int(grading.min()), _LONGEST_LISTED + 1)
    most = _LISTED_IN_TOTAL_DEGREE if (grading == 1).all() else _LISTED
    if lattice.is_saturated and length <= _LONGEST_LISTED and comb(lattice.width + length - 1, lattice.width) <= most:
        return selection.markov(lattice.equations, budget, backend, max_degree=degree)
    try:
        return _by_truncated_lifts(lattice, wanted, budget), _native()
    except Unsupported:  # Another backend may take the large numbers.
        return markov(lattice, budget, backend)


def _covering(lattice: Sublattice, wanted: WantedFibres, budget: Budget, backend: str) -> tuple[Generators, Backend]:
    """Return moves that connect the wanted fibres, and perhaps others."""
    columns = wanted.support(lattice, budget)
    try:
        found, used = _within_support(lattice.on(columns), wanted.on(columns), budget, backend)
    except StoppedRun as stop:
        raise StoppedRun(str(stop), stop.moves.renumbered(columns, lattice.width), stop.backend) from None
    moves, complete = found.moves.renumbered(columns, lattice.width), found.complete and len(columns) == lattice.width
    return replace(found, moves=moves, complete=complete, max_degree=None, grading=None), used


def _wanted_moves(lattice: Sublattice, wanted: WantedFibres, moves: SparseRows, budget: Budget) -> SparseRows:
    return moves.take(np.flatnonzero(wanted.holds(lattice, moves.positive_part(), budget)))


def truncated_markov(
    lattice: Sublattice, wanted: WantedFibres, budget: Budget, backend: str = "auto"
) -> tuple[Generators, Backend]:
    """Return the moves of the canonical minimal basis that lie in the wanted fibres."""
    found, used = _covering(lattice, wanted, budget, backend)
    moves = _wanted_moves(lattice, wanted, found.moves, budget)
    complete = found.complete and len(moves) == len(found.moves)
    # The moves connect the fibres of all divisors of their sides, which is all that the canonical choice needs.
    found = canonical_basis(lattice, replace(found, moves=moves, complete=True), budget)
    return replace(found, complete=complete), used


def generators_for(lattice: Sublattice, wanted: WantedFibres, budget: Budget, backend: str = "auto") -> SparseRows:
    """Return the generators from which `groebner` can start for these fibres."""
    if not selection.is_native(backend):
        return generators(lattice, budget, backend)[0].moves
    return _covering(lattice, wanted, budget, backend)[0].moves


def groebner(
    lattice: Sublattice,
    moves: SparseRows,
    order: SparseRows,
    budget: Budget,
    backend: str = "auto",
    wanted: WantedFibres | None = None,
) -> tuple[SparseRows, Backend]:
    """Do for a lattice what `selection.groebner` does for a matrix, and keep what the `wanted` fibres need."""
    if not lattice.width:
        return moves, _native()
    ceiling = None
    if wanted is not None and selection.is_native(backend):
        moves, ceiling = _wanted_moves(lattice, replace(wanted, point=None), moves, budget), wanted.ceiling()
    found, used = selection.groebner(lattice.equations, moves, order, budget, backend, ceiling)
    if not lattice.is_saturated:
        checked(lattice, found, budget)
    return found if wanted is None else _wanted_moves(lattice, wanted, found, budget), used
