"""Whether given moves are a Markov basis."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from math import comb
from typing import Any

import numpy as np

from toricperm._core.display import Summarised, Summary
from toricperm._core.limits import limited
from toricperm._core.wording import counted
from toricperm.algebra.arguments import move_rows
from toricperm.algebra.bases.binomial import Binomial
from toricperm.algebra.bases.computation import markov_basis
from toricperm.algebra.bases.joining import unjoined_move
from toricperm.algebra.bases.markov_basis import MarkovBasis
from toricperm.algebra.known_results import Presented, presented
from toricperm.data.readers.matrices import read_sparse_matrix
from toricperm.errors import InputError, Unsupported
from toricperm_backends.budget import Budget
from toricperm_backends.linalg.lattice import in_kernel, positive_grading
from toricperm_backends.linalg.row_order import positions_in
from toricperm_backends.selection import is_auto
from toricperm_backends.sparse_rows import Array, SparseRows

_WIDE = 100
_CHEAP_MONOMIALS = 10**6


@dataclass(frozen=True, repr=False)
class Verification(Summarised):
    """Moves are a Markov basis if all are in the kernel and, with either sign, they connect every fibre.

    `outside_kernel` holds the positions of those that are not. The two monomials of `unconnected` lie in one
    fibre, and no walk by the moves joins them. With `max_degree`, only the fibres up to that degree were
    examined.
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
        """None if no fault was found up to `max_degree`."""
        return None if self and self.max_degree is not None else bool(self)

    @property
    def witness(self) -> tuple[Array, Array] | None:
        """Two vectors of one fibre that the moves do not connect."""
        if self.unconnected is None:
            return None
        move = self.unconnected.to_array()
        return np.maximum(move, 0), np.maximum(-move, 0)

    def summary(self) -> Summary:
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


def _cheap_degree(source: Presented) -> int | None:
    """Return a degree whose moves cost next to nothing, where the whole basis may cost hours."""
    matrix = source.design
    affordable = [degree for degree in (2, 3) if comb(matrix.width, degree) <= _CHEAP_MONOMIALS]
    if matrix.width < _WIDE or not affordable:
        return None
    grading = positive_grading(matrix)
    return affordable[-1] if grading is not None and (grading == 1).all() else None


def verify(
    matrix: Any, moves: Any, backend: str = "auto", *, max_degree: int | None = None, **limits: Any
) -> Verification:
    """Decide whether `moves` (a basis, rows or a file's name) are a Markov basis of a matrix or model.

    They are exactly if they join the two sides of each move of one basis, which `backend` computes. `limits`
    are `threads`, `timeout`, `memory`, `executor` and `progress`, as for `markov_basis`.

    >>> verify([[1, 1, 1]], [[1, -1, 0]]).is_markov_basis
    False
    """
    source = presented(matrix)
    if isinstance(moves, str | os.PathLike):
        moves = read_sparse_matrix(moves)
    given = move_rows(moves, source.design.width)
    quiet: dict[str, Any] = limits | {"progress": False}
    with limited(**quiet) as clock:
        if max_degree is None and is_auto(backend) and (degree := _cheap_degree(source)):
            with suppress(Unsupported):  # Another backend may still manage the whole basis.
                early = verify_against(markov_basis(source, max_degree=degree, **limits), given, clock)
                if early.unconnected is not None or early.max_degree is None:
                    return early
        reference = markov_basis(source, backend, max_degree=max_degree, **limits)
        return verify_against(reference, given, clock)


def verify_against(reference: MarkovBasis, moves: Any, budget: Budget | None = None) -> Verification:
    """Verify moves with a basis that is at hand, and is complete or complete up to a degree."""
    if reference.design is None or not (reference.complete or reference.truncated):
        raise InputError("moves can be verified only against a basis that is known to be complete")
    budget, given = budget or Budget(), move_rows(moves, reference.design.width)
    valid = in_kernel(reference.design, given)
    steps = given.take(np.flatnonzero(valid & (given.lengths > 0)))
    absent = np.flatnonzero(positions_in(SparseRows.stack([steps, -steps]), reference.moves) < 0)
    absent = absent[np.argsort(reference.move_degrees[absent], kind="stable")]
    scope = "" if reference.complete else f" up to degree {reference.max_degree}"
    result = Verification(
        None,
        tuple(np.flatnonzero(~valid).tolist()),
        f"compared with a basis of {counted(len(reference), 'move')}{scope} ({reference.backend})",
        None if reference.complete else reference.max_degree,
    )
    if not len(absent):
        return result
    failed = unjoined_move(reference.design, reference.moves, steps, absent, budget)
    return result if failed is None else replace(result, unconnected=reference[failed])
