"""The Hilbert basis of the solutions of a homogeneous system."""

from __future__ import annotations

from concurrent.futures import Executor

from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm.algebra.bases.minimal_vectors import HilbertBasis
from toricperm.algebra.polyhedra.minimal_solutions import find_basis
from toricperm.algebra.polyhedra.systems import (
    HILBERT,
    Conditions,
    Integers,
    LinearSystem,
    SystemSource,
    Words,
    linear_system,
)
from toricperm_backends.budget import Budget


def find_hilbert_basis(system: LinearSystem, budget: Budget, backend: str = "auto") -> HilbertBasis:
    """Do what `hilbert_basis` does, within a budget."""
    return find_basis(HilbertBasis, system, budget, backend, up_to_sign=False)


def hilbert_basis(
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
) -> HilbertBasis:
    """Return the Hilbert basis of the non-negative integer solutions of A x = 0: those that are no sum of two others.

    Each vector is checked against the system in exact arithmetic. For the cone that the columns of a matrix
    generate, see `normality`.

    Parameters
    ----------
    matrix : matrix, model, Lattice or path
        The matrix A, as for `markov_basis`, or the lattice that stands for its kernel. A path names a matrix file or
        a 4ti2 project, whose other files are honoured.
    backend : {"auto", "native", "4ti2"}
        The default takes the first of these that can hold the numbers.
    relations, moduli, signs, lower, upper : optional
        As for `integer_solutions`. Bounds keep just the vectors that lie within them.
    threads, timeout, memory, executor, progress
        Limits on the run; see `markov_basis`. The work stays on threads.

    Returns
    -------
    HilbertBasis
        The vectors, of which every solution is a sum.

    Raises
    ------
    Stopped
        At a limit, or on Ctrl-C. Its `partial` holds the vectors that are known to be in the basis, or is None.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.hilbert_basis([[1, 1, -2]]).to_array().tolist()
    [[2, 0, 1], [1, 1, 1], [0, 2, 1]]
    >>> tp.hilbert_basis([[2, -1], [-1, 2]], relations=">=").to_array().tolist()
    [[1, 1], [2, 1], [1, 2]]
    """
    with limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget:
        system = linear_system(matrix, HILBERT, Conditions(None, relations, moduli, signs, lower, upper))
        return find_hilbert_basis(system, budget, backend)
