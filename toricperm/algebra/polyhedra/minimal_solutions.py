"""From a linear system to its minimal solutions, checked and in a canonical order, whichever backend finds them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from toricperm.algebra.bases.minimal_vectors import MinimalVectors
from toricperm.algebra.polyhedra.systems import LinearSystem
from toricperm.errors import Stopped, Unsupported
from toricperm_backends import selection
from toricperm_backends.box import Box
from toricperm_backends.budget import Budget
from toricperm_backends.errors import reason_for
from toricperm_backends.interface import Backend, StoppedRun
from toricperm_backends.linalg.lattice import hermite_form, lll
from toricperm_backends.linalg.row_order import tidy
from toricperm_backends.linalg.sublattice import Sublattice
from toricperm_backends.sparse_rows import Array, SparseRows, exact_array

Basis = TypeVar("Basis", bound=MinimalVectors)


@dataclass(frozen=True)
class Found:
    """Vectors as `Backend.minimal_vectors` gives them, a basis of the `free` ones, and what `stopped` the run."""

    vectors: SparseRows
    free: SparseRows
    backend: Backend
    stopped: str | None = None


def _first_entries(vectors: SparseRows) -> Array:
    return vectors.values[vectors.starts[:-1]]


def _modulo(vectors: SparseRows, form: Array, box: Box) -> SparseRows:
    """Choose from each class modulo the free vectors, whose Hermite form this is, the same member every time."""
    dense = vectors.to_dense().astype(object)
    if box.is_symmetric and len(dense):
        dense *= np.sign(_first_entries(vectors.where(~np.array(box.free)[vectors.columns])))[:, None]
    for row in form.astype(object):
        pivot = row.nonzero()[0][0]
        dense -= (dense[:, [pivot]] + row[pivot] // 2) // row[pivot] * row
    return SparseRows.from_dense(exact_array(dense))


def _free_vectors(basis: Array, box: Box) -> Array:
    if not any(box.free):
        return basis[:0]
    order = np.argsort(box.free, kind="stable")
    form = hermite_form(basis[:, order])
    return form[~form[:, : box.free.count(False)].any(axis=1)][:, order.argsort()]


def minimal_solutions(
    group: Sublattice, box: Box, budget: Budget, backend: str = "auto", basis: Array | None = None
) -> Found:
    """Return the minimal vectors of a lattice in a box, or those that a stopped run had found.

    Pass a `basis` of the lattice if one is at hand.
    """
    basis, stopped = group.triangular_basis(budget) if basis is None else basis, None
    try:
        vectors, used = selection.minimal_vectors(SparseRows.from_dense(basis), box, budget, backend)
    except StoppedRun as stop:
        vectors, used, stopped = stop.moves, selection.backend_named(stop.backend), reason_for(stop)
    if len(free := _free_vectors(basis, box)):
        vectors = _modulo(vectors, free, box)
    # The answer is in hand, and checking it takes a small share of the time, so a limit does not cost it now.
    if not (group.contains(vectors).all() and box.holds(vectors).all()):
        raise Unsupported(f"{used.name} gave a wrong answer: one of its vectors is no solution")
    return Found(vectors, SparseRows.from_dense(lll(free)), used, stopped)


def all_minimal_solutions(group: Sublattice, box: Box, budget: Budget) -> SparseRows:
    """Return the minimal vectors for a caller that has no use for some of them."""
    if (found := minimal_solutions(group, box, budget)).stopped:
        raise Stopped(found.stopped)
    return found.vectors


def on_variables(vectors: SparseRows, width: int) -> SparseRows:
    """Leave out the slacks."""
    return vectors if vectors.width == width else replace(vectors.where(vectors.columns < width), width=width)


def in_order(vectors: SparseRows) -> SparseRows:
    """Sort distinct vectors as moves are sorted, but keep their signs. A zero vector is left out."""
    vectors = vectors.without_zero_rows()
    if (is_positive := _first_entries(vectors) > 0).all():
        return tidy(vectors)
    positive, negative = (tidy(vectors.take(np.flatnonzero(rows))) for rows in (is_positive, ~is_positive))
    return SparseRows.stack([positive, -negative])


def with_both_signs(vectors: SparseRows, box: Box) -> SparseRows:
    return SparseRows.stack([vectors, -vectors]) if box.is_symmetric else vectors


def with_one_sign(vectors: SparseRows, box: Box) -> SparseRows:
    """Keep one of each pair of opposite vectors."""
    if box.is_symmetric:
        return vectors.with_values(vectors.values * np.repeat(np.sign(_first_entries(vectors)), vectors.lengths))
    leading = _first_entries(vectors.where(~np.array(box.free)[vectors.columns]))
    return vectors.take(np.flatnonzero((leading > 0) | ~box.holds(-vectors)))


def find_basis(kind: type[Basis], system: LinearSystem, budget: Budget, backend: str, *, up_to_sign: bool) -> Basis:
    """Return the basis of a homogeneous system. A stop raises `Stopped`, with the vectors found as its `partial`."""
    found, width = minimal_solutions(system.group, system.box, budget, backend), len(system.labels)
    vectors = (with_one_sign if up_to_sign else with_both_signs)(found.vectors, system.box)
    basis = kind(
        in_order(on_variables(vectors, width)),
        system.labels,
        found.backend.name,
        found.backend.version(),
        complete=not found.stopped,
        free=on_variables(found.free, width) if len(found.free) else None,
        notes=system.notes,
        design=system.design,
        lattice=system.lattice,
    )
    if found.stopped:
        raise Stopped(found.stopped, basis)
    return basis
