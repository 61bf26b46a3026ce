"""From a matrix, a model or a lattice to its Gröbner basis."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np

from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm.algebra.bases.computation import find_markov_basis
from toricperm.algebra.bases.groebner_basis import GroebnerBasis, TermOrder, term_order
from toricperm.algebra.bases.lattice import lattice_of, special_lattice
from toricperm.algebra.bases.term_order import Ties
from toricperm.algebra.bases.truncation import Truncation, wanted_fibres
from toricperm.algebra.design import ByOutcome, MatrixOrModel
from toricperm.errors import Stopped
from toricperm_backends import lattices, selection
from toricperm_backends.budget import Budget
from toricperm_backends.canonical import checked
from toricperm_backends.sparse_rows import SparseRows


def _generators(matrix: MatrixOrModel, budget: Budget, backend: str) -> SparseRows:
    """Return a Markov basis without the free variables."""
    if special_lattice(matrix):
        return lattices.generators(lattice_of(matrix)._projection.image, budget, backend)[0].moves
    return find_markov_basis(matrix, budget, backend).moves


def find_groebner_basis(
    matrix: MatrixOrModel,
    order: TermOrder,
    budget: Budget,
    backend: str = "auto",
    *,
    markov: SparseRows | None = None,
    truncation: Truncation | None = None,
) -> GroebnerBasis:
    """Do what `groebner_basis` does, within a budget. `markov` is a Markov basis that is known to be complete."""
    lattice, wanted, scope = lattice_of(matrix), None, ""
    projection = lattice._projection
    if truncation is not None:
        wanted, scope = wanted_fibres(truncation, matrix, budget)
    listed = np.searchsorted(projection.signed, np.array(order.variables, np.int64))
    try:
        if markov is not None:
            moves = projection.project(markov).without_zero_rows()
        elif wanted is None:
            moves = _generators(matrix, budget, backend)
        else:
            moves = lattices.generators_for(projection.image, wanted, budget, backend)
    except Stopped as stop:  # Moves on the way to a Markov basis are no part of a Gröbner basis.
        raise Stopped(str(stop)) from None
    image, moves = projection.image.renumbered(listed.argsort()), moves.renumbered(listed.argsort())
    found, used = lattices.groebner(image, moves, order.weights, budget, backend, wanted and wanted.on(listed))
    found = found.renumbered(listed)
    if lattice.free:
        found = checked(lattice._group, SparseRows.stack([projection.lift(found), projection.unseen]), budget)
    return GroebnerBasis(found, lattice.labels, used.name, used.version(), order, scope, **lattice._home)


def groebner_basis(
    matrix: MatrixOrModel,
    order: str | ByOutcome = "grevlex",
    variables: Sequence[int] | None = None,
    *,
    ties: Ties = "grevlex",
    truncation: Truncation | None = None,
    backend: str = "auto",
    threads: int | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
    executor: Executor | None = None,
    progress: bool | Progress | None = None,
) -> GroebnerBasis:
    """Return the reduced Gröbner basis of the ideal of a matrix, a toric model or a lattice.

    Its moves lead from any point of a fibre down to the least one.

    Parameters
    ----------
    matrix : matrix, model or Lattice
        As for `markov_basis`.
    order : {"grevlex", "grlex", "lex", "4ti2"} or weights
        Weights, or costs, are integers, one for each outcome, or several rows of them that are compared in turn. They
        may be negative, as long as no fibre's cost is unbounded below. ``"4ti2"`` is 4ti2's order without a cost.
    variables : sequence of int, optional
        The columns, counted from 0, from the largest variable to the smallest. By default the first is largest, and
        in 4ti2's order it is smallest.
    ties : {"grevlex", "4ti2"}
        What decides between points of equal weight. 4ti2's way takes no account of the total degree, and can give a
        far smaller basis for a matrix that is not homogeneous.
    truncation : Truncation, optional
        Keep only the moves that some fibres need.
    backend : str
        What computes the basis; see `markov_basis`.
    threads, timeout, memory, executor, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    GroebnerBasis
        The first monomial of each binomial is its leading term.

    Examples
    --------
    >>> import toricperm as tp
    >>> list(tp.groebner_basis([[1, 2, 3]]))
    [x[1]^2 - x[2], x[1]*x[2] - x[3], x[2]^2 - x[1]*x[3]]
    >>> list(tp.groebner_basis([[1, 2, 3]], [-1, 0, 0], ties="4ti2"))
    [x[2] - x[1]^2, x[3] - x[1]^3]
    """
    with limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget:
        selection.is_auto(backend)
        chosen = term_order(order, variables, matrix, budget, ties)
        return find_groebner_basis(matrix, chosen, budget, backend, truncation=truncation)
