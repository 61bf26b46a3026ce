"""All integer solutions of linear equations, inequalities and congruences."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.types import FilePath
from toricperm._core.wording import counted
from toricperm._io.archive import save_archive, storable
from toricperm._io.text_files import file_path
from toricperm.algebra.bases.minimal_vectors import vector_text
from toricperm.algebra.bases.partial_files import partial_name, write_beside
from toricperm.algebra.polyhedra.minimal_solutions import in_order, minimal_solutions, on_variables, with_both_signs
from toricperm.algebra.polyhedra.systems import (
    SOLUTIONS,
    Conditions,
    Integers,
    LinearSystem,
    SystemSource,
    Words,
    linear_system,
)
from toricperm.errors import Stopped
from toricperm_backends.budget import Budget, require_memory
from toricperm_backends.sparse_rows import Array


@storable("integer solutions")
@dataclass(frozen=True, repr=False, eq=False)
class IntegerSolutions(Summarised):
    """All solutions of a system. `integer_solutions` returns one, which is true in a condition if there are any.

    Every solution is one row of `minimal`, plus non-negative multiples of rows of `homogeneous`, plus any multiples
    of rows of `free`. Every such sum is a solution, if it keeps to the bounds on the variables.

    Attributes
    ----------
    minimal, homogeneous, free : numpy.ndarray
        One vector a row. 4ti2's zsolve writes them to ``.zinhom``, ``.zhom`` and ``.zfree``.
    labels : sequence
        The name of each variable.
    backend, version : str
        What computed them.
    complete : bool
        False for what a stopped run had found. Each of those rows is in the whole answer.
    notes : tuple of str
        The files of a project that were set aside.

    Examples
    --------
    >>> import toricperm as tp
    >>> solutions = tp.integer_solutions([[3, -2]], [1])
    >>> solutions.minimal.tolist(), solutions.homogeneous.tolist()
    ([[1, 1]], [[2, 3]])
    """

    minimal: Array
    homogeneous: Array
    free: Array
    labels: Sequence[Any]
    backend: str
    version: str | None
    complete: bool = True
    notes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(len(self.minimal))

    def summary(self) -> Summary:
        """Return what the solutions print."""
        parts = {"minimal": self.minimal, "homogeneous": self.homogeneous, "free": self.free}
        sizes = ", ".join(f"{len(vectors):,} {name}" for name, vectors in parts.items())
        title = f"{'Integer' if self.complete else 'INCOMPLETE integer'} solutions: {sizes}"
        if self.complete and not self:
            title, parts = f"No integer solution in {counted(len(self.labels), 'variable')}", {}
        shown = [(name, row) for name, vectors in parts.items() for row in vectors[: ROWS_SHOWN // 2].tolist()]
        rows, omitted = [[name, vector_text(row)] for name, row in shown], sum(map(len, parts.values())) - len(shown)
        return Summary(title, [("backend", f"{self.backend} {self.version}")], (), rows, omitted, self.notes)

    def save(self, path: FilePath) -> Path:
        """Write the solutions to a file that `load` opens, and return the file written.

        Parameters
        ----------
        path : str or path
            A name that ends in ``.tpz``. If the run was stopped, ``.partial`` is added to it.
        """
        if self.complete:
            return save_archive(self, path)
        return write_beside(partial_name(file_path(path)), lambda name: save_archive(self, name))


def find_integer_solutions(system: LinearSystem, budget: Budget, backend: str = "auto") -> IntegerSolutions:
    """Do what `integer_solutions` does, within a budget."""
    found, width = minimal_solutions(system.group, system.box, budget, backend), len(system.labels)
    vectors = with_both_signs(found.vectors, system.box)
    require_memory(8 * len(vectors) * width, f"an array of {len(vectors):,} solutions")
    is_minimal = vectors.where((vectors.columns == vectors.width - 1) & system.has_constants).lengths > 0
    minimal, homogeneous = (
        in_order(on_variables(vectors.take(np.flatnonzero(rows)), width)).to_dense()
        for rows in (is_minimal, ~is_minimal)
    )
    if len(minimal) < is_minimal.sum() or not system.has_constants:
        minimal = np.vstack([np.zeros((1, width), minimal.dtype), minimal])
    free, used = on_variables(found.free, width).to_dense(), found.backend
    solutions = IntegerSolutions(
        minimal, homogeneous, free, system.labels, used.name, used.version(), not found.stopped, system.notes
    )
    if found.stopped:
        raise Stopped(found.stopped, solutions)
    return solutions


def integer_solutions(
    matrix: SystemSource,
    rhs: Integers | None = None,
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
) -> IntegerSolutions:
    """Describe all integer solutions of A x = b, where rows may also be inequalities or congruences.

    Each condition is one value for all rows or variables, or a value for each, by position or by name. Each vector
    of the answer is checked against the system in exact arithmetic.

    Parameters
    ----------
    matrix : matrix, model, Lattice or path
        The matrix A, as for `markov_basis`. A path names a matrix file or a 4ti2 project, whose other files are
        honoured. A lattice has no rows, so it takes only signs and bounds.
    rhs : int or vector, optional
        The right-hand side b. The default is 0.
    backend : {"auto", "native", "4ti2"}
        The default takes the first of these that can hold the numbers.
    relations : str or list of str, optional
        ``"="``, which is the default, ``"<="`` or ``">="``.
    moduli : int or vector, optional
        A row with a positive modulus is a congruence. 0 leaves it as it is.
    signs : str or list of str, optional
        ``"+"`` or ``"-"`` for a variable that is non-negative or non-positive. One that is ``"both"`` takes either
        sign, and vectors are minimal within each orthant. One that is ``"free"`` does not count towards minimality.
        4ti2's codes 1, -1, 2 and 0 stand for these. The default is ``"+"``, or ``"both"`` with a negative bound.
        In a 4ti2 project without ``.sign`` it is ``"free"``, as in 4ti2.
    lower, upper : int or vector, optional
        Bounds on the variables, with None for no bound.
    threads, timeout, memory, executor, progress
        Limits on the run; see `markov_basis`. The work stays on threads.

    Returns
    -------
    IntegerSolutions
        The minimal solutions, and what can be added to them.

    Raises
    ------
    Stopped
        At a limit, or on Ctrl-C. Its `partial` holds the vectors that are known to be in the answer, or is None.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.integer_solutions([[6, 9, 20]], 44).minimal.tolist()
    [[1, 2, 1], [4, 0, 1]]
    >>> bool(tp.integer_solutions([[6, 9, 20]], 43))
    False
    >>> tp.integer_solutions([[1], [1], [1]], [2, 3, 2], moduli=[3, 5, 7]).minimal.tolist()
    [[23]]
    """
    with limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget:
        system = linear_system(matrix, SOLUTIONS, Conditions(rhs, relations, moduli, signs, lower, upper))
        return find_integer_solutions(system, budget, backend)
