"""The Graver basis of a matrix or a lattice."""

from __future__ import annotations

from concurrent.futures import Executor

from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm.algebra.bases.minimal_vectors import GraverBasis
from toricperm.algebra.polyhedra.minimal_solutions import find_basis
from toricperm.algebra.polyhedra.systems import (
    GRAVER,
    Conditions,
    Integers,
    LinearSystem,
    SystemSource,
    Words,
    linear_system,
)
from toricperm_backends.budget import Budget


def find_graver_basis(system: LinearSystem, budget: Budget, backend: str = "auto") -> GraverBasis:
    """Do what `graver_basis` does, within a budget."""
    return find_basis(GraverBasis, system, budget, backend, up_to_sign=True)


def graver_basis(
    matrix: SystemSource,
    backend: str = "auto",
    *,
    relations: Words | None = None,
    moduli: Integers | None = None,
    signs: Words | None = None,
    lower: Integers | None = None,
    upper: Integers | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
    executor: Executor | None = None,
    progress: bool | Progress | None = None,
) -> GraverBasis:
    """Return the Graver basis: the integer kernel vectors that are no sum of two others in their orthant.

    It holds every reduced Gröbner basis, and its moves connect every fibre under any bounds on the cells. Each move
    is checked against the matrix in exact arithmetic.

    Parameters
    ----------
    matrix : matrix, model, Lattice or path
        As for `markov_basis`. A path names a matrix file or a 4ti2 project, whose other files are honoured.
    backend : {"auto", "native", "4ti2"}
        The default takes the first of these that can hold the numbers.
    relations, moduli, signs, lower, upper : optional
        As for `integer_solutions`, except that variables take both signs by default. Bounds keep just the moves
        that lie within them, and spare the work for the others.
    threads, timeout, memory, executor, progress
        Limits on the run; see `markov_basis`. The work stays on threads.

    Returns
    -------
    GraverBasis
        One of each pair of opposite moves.

    Raises
    ------
    Stopped
        At a limit, or on Ctrl-C. Its `partial` holds the moves that are known to be in the basis, or is None.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.graver_basis([[1, 2, 3]]).to_array().tolist()
    [[2, -1, 0], [1, 1, -1], [3, 0, -1], [1, -2, 1], [0, 3, -2]]
    >>> len(tp.graver_basis([[1, 2, 3]], lower=-1, upper=1))
    1
    """
    with limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget:
        system = linear_system(matrix, GRAVER, Conditions(None, relations, moduli, signs, lower, upper))
        return find_graver_basis(system, budget, backend)
