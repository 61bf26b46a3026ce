"""Whether given moves are a Markov basis."""

from __future__ import annotations

from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from math import comb

import numpy as np

from toricperm._core.display import Summarised, Summary
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.wording import counted
from toricperm.algebra.bases.binomial import Binomial
from toricperm.algebra.bases.computation import find_markov_basis
from toricperm.algebra.bases.files import given_moves
from toricperm.algebra.bases.joining import unjoined_move, unreached_vector
from toricperm.algebra.bases.lattice import Lattice, columns_of, lattice_of, special_lattice
from toricperm.algebra.bases.markov_basis import MarkovBasis
from toricperm.algebra.design import LabelledMoves, MatrixOrModel, MovesLike
from toricperm.errors import InputError, Unsupported
from toricperm_backends.budget import UNLIMITED, Budget
from toricperm_backends.linalg.lattice import positive_grading
from toricperm_backends.linalg.row_order import positions_in
from toricperm_backends.selection import is_auto
from toricperm_backends.sparse_rows import Array, SparseRows

# From this many columns, the whole basis may take hours, so a fault is first sought among the moves of low degree.
_WIDE = 100
# Those cost next to nothing while their degree has no more monomials than this.
_CHEAP_MONOMIALS = 10**6


@dataclass(frozen=True, repr=False)
class Verification(Summarised):
    """Whether some moves are a Markov basis, with a witness if they are not.

    They are if all lie in the kernel and, with either sign, they connect every fibre. `verify` returns this, and it
    is true in a condition if no fault was found.

    Attributes
    ----------
    unconnected : Binomial or None
        Its two monomials lie in one fibre, and no walk by the moves joins them.
    outside_kernel : tuple of int
        The positions, from 0, of the rows that are not in the kernel.
    grounds : str
        What the moves were compared with.
    max_degree : int or None
        If it is set, only the fibres up to this degree were examined.

    Examples
    --------
    >>> import toricperm as tp
    >>> result = tp.verify([[1, 1, 1]], [[1, -1, 0]])
    >>> bool(result), result.unconnected
    (False, x[1] - x[3])
    """

    unconnected: Binomial | None
    outside_kernel: tuple[int, ...]
    grounds: str
    max_degree: int | None = None

    def __bool__(self) -> bool:
        """Whether no fault was found."""
        return self.unconnected is None and not self.outside_kernel

    @property
    def is_markov_basis(self) -> bool | None:
        """The answer; None if no fault was found, but only the fibres up to `max_degree` were examined."""
        return None if self and self.max_degree is not None else bool(self)

    @property
    def witness(self) -> tuple[Array, Array] | None:
        """Two vectors of one fibre that the moves do not connect."""
        if self.unconnected is None:
            return None
        move = self.unconnected.to_array()
        return np.maximum(move, 0), np.maximum(-move, 0)

    def summary(self) -> Summary:
        """Return what the result prints."""
        title = {
            True: "The moves are a Markov basis",
            False: "The moves are NOT a Markov basis",
            None: f"The moves connect every fibre up to degree {self.max_degree}; the rest is unchecked",
        }[self.is_markov_basis]
        facts = [("grounds", self.grounds)]
        if self.outside_kernel:
            count, first = counted(len(self.outside_kernel), "move"), self.outside_kernel[0] + 1
            facts.append(("outside the kernel", f"{count}, from row {first}"))
        if self.unconnected is not None:
            facts.append(("not connected", f"the two sides of {self.unconnected.shortened()}"))
        return Summary(title, facts)


def _cheap_degree(matrix: SparseRows, budget: Budget) -> int | None:
    affordable = [degree for degree in (2, 3) if comb(matrix.width, degree) <= _CHEAP_MONOMIALS]
    if matrix.width < _WIDE or not affordable:
        return None
    grading = positive_grading(matrix, budget)
    return affordable[-1] if grading is not None and (grading == 1).all() else None


def _unconnected(reference: MarkovBasis, lattice: Lattice, steps: SparseRows, budget: Budget) -> SparseRows | None:
    """Return a move of the lattice whose two sides the steps do not join, if there is one."""
    projection = lattice._projection
    moves, basis = projection.project(steps).without_zero_rows(), projection.project(reference.moves)
    absent = np.flatnonzero((positions_in(SparseRows.stack([moves, -moves]), basis) < 0) & (basis.lengths > 0))
    absent = absent[np.argsort(reference.move_degrees[absent], kind="stable")]
    failed = unjoined_move(projection.image.equations, basis, moves, absent, budget) if len(absent) else None
    if failed is not None:
        return reference.moves.take(np.array([failed]))
    return unreached_vector(projection, steps)


def _compared(reference: MarkovBasis, given: LabelledMoves, budget: Budget) -> Verification:
    lattice = lattice_of(reference)
    moves, valid = given.moves, lattice._group.contains(given.moves, budget)
    failed = _unconnected(reference, lattice, moves.take(np.flatnonzero(valid & (moves.lengths > 0))), budget)
    scope = "" if reference.complete else f" up to degree {reference.max_degree}"
    grounds = f"compared with a basis of {counted(len(reference), 'move')}{scope} ({reference.backend})"
    if isinstance(reference.labels, range) and not isinstance(given.labels, range):
        grounds += "; the matrix names no columns, so those of the moves were taken in their order"
    return Verification(
        None if failed is None else Binomial.from_entries(*failed.row(0), given.labels),
        tuple(np.flatnonzero(~valid).tolist()),
        grounds,
        None if reference.complete else reference.max_degree,
    )


def verify_against(reference: MarkovBasis, moves: MovesLike, budget: Budget = UNLIMITED) -> Verification:
    """Verify moves with a basis that is at hand, and is complete or complete up to a degree."""
    if not (reference.complete or reference.truncated):
        raise InputError("moves can be verified only against a basis that is known to be complete")
    return _compared(reference, given_moves(moves, columns_of(reference)), budget)


def verify(
    matrix: MatrixOrModel,
    moves: MovesLike,
    backend: str = "auto",
    *,
    max_degree: int | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
    executor: Executor | None = None,
    progress: bool | Progress | None = None,
) -> Verification:
    """Decide whether some moves are a Markov basis of a matrix, a model or a lattice.

    They are exactly if they join the two sides of each move of one basis, so this takes about as long as
    `markov_basis`. The native engine finds that basis along another chain of faces than it usually takes, so that it is
    a second opinion. Signs, repeats, zero rows and spare moves do not matter, and no proof in a file is trusted.

    Parameters
    ----------
    matrix : matrix, model or Lattice
        As for `markov_basis`.
    moves : MarkovBasis, binomials, matrix or path
        One move a row. Named columns are matched to the matrix's by name.
    backend : str
        What computes the basis to compare with; see `markov_basis`.
    max_degree : int, optional
        Examine only the fibres up to this degree.
    threads, timeout, memory, executor, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    Verification
        The answer, with two points that the moves do not connect if there are any.

    Examples
    --------
    A basis of the lattice need not be a Markov basis.

    >>> import toricperm as tp
    >>> result = tp.verify([[1, 1, 1, 1], [0, 1, 2, 3]], [[1, -2, 1, 0], [0, 1, -2, 1]])
    >>> result.is_markov_basis, result.unconnected
    (False, x[1]*x[4] - x[2]*x[3])
    """
    with limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget:
        lattice, source = special_lattice(matrix), columns_of(matrix)
        given = given_moves(moves, source)
        if max_degree is None and is_auto(backend) and not lattice and (degree := _cheap_degree(source.design, budget)):
            with suppress(Unsupported):  # Another backend may still manage the whole basis.
                early = _compared(find_markov_basis(source, budget, max_degree=degree), given, budget)
                if early.unconnected is not None or early.max_degree is None:
                    return early
        budget.second_opinion = True
        reference = find_markov_basis(lattice or source, budget, backend, max_degree=max_degree)
        return _compared(reference, given, budget)
