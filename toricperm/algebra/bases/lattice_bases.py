"""The Markov basis of a lattice that no matrix stands for, and of any lattice for only some of its fibres."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from toricperm.algebra.bases.files import moves_from
from toricperm.algebra.bases.lattice import Lattice, lattice_of
from toricperm.algebra.bases.markov_basis import MarkovBasis, TruncatedBasis
from toricperm.algebra.bases.truncation import Truncation, wanted_fibres
from toricperm.algebra.design import MatrixOrModel, MovesLike
from toricperm.errors import InputError, Stopped
from toricperm_backends import lattices, selection
from toricperm_backends.budget import UNLIMITED, Budget
from toricperm_backends.canonical import checked, extended_moves
from toricperm_backends.errors import reason_for
from toricperm_backends.interface import Backend, Generators, StoppedRun
from toricperm_backends.linalg.lattice import positive_grading
from toricperm_backends.linalg.row_order import tidy
from toricperm_backends.native.programs.wanted_fibres import WantedFibres
from toricperm_backends.sparse_rows import Array, SparseRows


def _described(lattice: Lattice, found: Generators, backend: Backend) -> MarkovBasis:
    """Take moves on the variables that are not free."""
    moves, projection = found.moves, lattice._projection
    if lattice.free:
        moves = tidy(checked(lattice._group, SparseRows.stack([projection.lift(moves), projection.unseen]), UNLIMITED))
    facts = found.complete, found.minimal, found.grounds, found.max_degree, found.grading
    return MarkovBasis(moves, lattice.labels, backend.name, backend.version(), *facts, **lattice._home)


def _up_to_degree(lattice: Lattice, max_degree: int, budget: Budget) -> tuple[WantedFibres, Array]:
    if lattice.free or (grading := positive_grading(lattice._group.equations, budget)) is None:
        raise InputError("this lattice has no positive grading, so its moves have no degree to stop at")
    return WantedFibres(grading[None].astype(object), np.array([max_degree], object)), grading


def _partial(lattice: Lattice, stop: BaseException, start: SparseRows | None, budget: Budget) -> MarkovBasis | None:
    if start is None and not isinstance(stop, StoppedRun):
        return None
    image = lattice._projection.image
    nothing = SparseRows.empty(image.width)
    found, name = (stop.moves, stop.backend) if isinstance(stop, StoppedRun) else (nothing, "native")
    found = found.take(np.flatnonzero(image.contains(found)))
    moves = extended_moves(image.equations, start or nothing, found, Budget(memory=budget.memory))
    return _described(lattice, Generators(moves, False, False, reason_for(stop)), selection.backend_named(name))


def lattice_basis(
    matrix: MatrixOrModel,
    budget: Budget,
    backend: str,
    start: MovesLike | None,
    max_degree: int | None,
    truncation: Truncation | None,
) -> MarkovBasis:
    lattice, wanted, scope = lattice_of(matrix), None, ""
    if truncation is not None:
        if start is not None or max_degree is not None:
            raise InputError("a truncation cannot be combined with a largest degree, or with earlier moves")
        wanted, scope = wanted_fibres(truncation, matrix, budget)
    elif max_degree is not None:
        wanted, grading = _up_to_degree(lattice, max_degree, budget)
    projection = lattice._projection
    earlier = None if start is None else projection.project(moves_from(start, lattice)).without_zero_rows()
    try:
        if wanted is None:
            found, used = lattices.markov(projection.image, budget, backend, earlier)
        else:
            found, used = lattices.truncated_markov(projection.image, wanted, budget, backend)
    except (Stopped, KeyboardInterrupt) as stop:
        budget.checkpoints.close()
        raise Stopped(reason_for(stop), _partial(lattice, stop, earlier, budget)) from None
    if max_degree is not None:
        found = replace(found, max_degree=max_degree, grading=tuple(grading.tolist()))
    basis = _described(lattice, found, used)
    if found.complete or not scope:
        return basis
    fields: dict[str, Any] = vars(basis) | {"grounds": f"all the minimal generators for {scope}: {found.grounds}"}
    return TruncatedBasis(**fields, scope=scope)
