"""All the minimal Markov bases of a positively graded matrix, from one of them.

In a fibre, monomials that share a variable are connected in lower degree. A minimal basis joins the
components that this leaves by a tree, fibre by fibre, and any such trees will do.
"""

from __future__ import annotations

from collections import Counter
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from math import log10, prod

import numpy as np

from toricperm._core.display import Summarised, Summary
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm.algebra.bases.computation import find_markov_basis
from toricperm.algebra.bases.markov_basis import MarkovBasis, graded_matrix
from toricperm.algebra.bases.move_set import IndispensableMoves
from toricperm.algebra.design import MatrixOrModel
from toricperm_backends.budget import Budget
from toricperm_backends.linalg.connectivity import linked_classes
from toricperm_backends.linalg.row_order import positions_in, tidy
from toricperm_backends.sparse_rows import Array, SparseRows


@dataclass(frozen=True, eq=False)
class _BettiFibres:
    """The points of the fibres that need a move, with the number of each one's fibre and of its component."""

    points: SparseRows
    fibre: Array
    component: Array

    def ends(self, moves: SparseRows) -> Array:
        """Return the two points of each move, in two rows."""
        sides = SparseRows.stack([moves.positive_part(), (-moves).positive_part()])
        return positions_in(self.points, sides).reshape(2, -1)

    def merged(self, ends: Array) -> Array:
        """Number the points by what is connected once these pairs are joined."""
        return linked_classes(len(self.component), *self.component[ends])[self.component]


@dataclass(frozen=True, repr=False, eq=False)
class MinimalBases(Summarised):
    """What all minimal Markov bases of a matrix share, and how they differ.

    `minimal_bases` returns one. A move and its negative count as the same.

    Attributes
    ----------
    basis : MarkovBasis
        One of them. If it is truncated, everything here holds up to its degree.

    Examples
    --------
    >>> import toricperm as tp
    >>> family = tp.minimal_bases([[1, 1, 1]])
    >>> family.count, len(family.indispensable)
    (3, 0)
    """

    basis: MarkovBasis
    _fibres: _BettiFibres

    @cached_property
    def _ends(self) -> Array:
        return self._fibres.ends(self.basis.moves)

    @cached_property
    def is_indispensable(self) -> Array:
        """For each move of `basis`, whether its two sides are its whole fibre."""
        fibre = self._fibres.fibre
        return np.bincount(fibre)[fibre[self._ends[0]]] == 2

    @property
    def indispensable(self) -> IndispensableMoves:
        """The moves that every Markov basis holds."""
        basis = self.basis
        moves = basis.moves.take(np.flatnonzero(self.is_indispensable))
        return IndispensableMoves(moves, basis.labels, basis.backend, basis.version, design=basis.design)

    @property
    def is_unique(self) -> bool:
        """Whether there is only one minimal basis."""
        return bool(self.is_indispensable.all())

    @cached_property
    def _factors(self) -> Counter[int]:
        """By Cayley's formula, c components of sizes m_i have (sum of m_i)^(c - 2) (product of m_i) trees."""
        _, first, sizes = np.unique(self._fibres.component, return_index=True, return_counts=True)
        factors = Counter(sizes[sizes > 1].tolist())
        points, parts = np.bincount(self._fibres.fibre), np.bincount(self._fibres.fibre[first])
        factors.update(np.repeat(points, parts - 2).tolist())
        return factors

    @property
    def count(self) -> int:
        """The number of minimal bases, where a move and its negative are the same."""
        return prod(base**power for base, power in self._factors.items())

    @property
    def count_text(self) -> str:
        """That number as text, rounded if it is huge."""
        digits = sum(power * log10(base) for base, power in self._factors.items())
        return f"{self.count:,}" if digits < 15 else f"about {10 ** (digits % 1):.2f}e+{int(digits)}"

    def another(self) -> MarkovBasis | None:
        """Return a minimal basis that differs from `basis` in one move, or None if there is none."""
        if self.is_unique:
            return None
        dropped, parts = int(self.is_indispensable.argmin()), self._fibres
        kept = np.delete(np.arange(len(self.basis)), dropped)
        side, (plus, minus) = parts.merged(self._ends[:, kept]), self._ends[:, dropped]
        third = next(p for p in np.flatnonzero(parts.fibre == parts.fibre[plus]) if p not in (plus, minus))
        pair = parts.points.take(np.array([third, minus if side[third] == side[plus] else plus])).to_dense()
        moves = tidy(SparseRows.stack([self.basis.moves.take(kept), SparseRows.from_dense(pair[:1] - pair[1:])]))
        return replace(self.basis, moves=moves, grounds=f"{self.basis.grounds}; then one move was exchanged")

    def summary(self) -> Summary:
        """Return what the family prints."""
        facts = [
            ("moves in each", f"{len(self.basis):,}"),
            ("indispensable", f"{int(self.is_indispensable.sum()):,}"),
            ("minimal bases", self.count_text),
        ]
        scope = f", up to degree {self.basis.max_degree}" if self.basis.truncated else ""
        return Summary(f"The minimal Markov basis is {'' if self.is_unique else 'not '}unique{scope}", facts)


def find_minimal_bases(source: MatrixOrModel, budget: Budget) -> MinimalBases:
    """Do what `minimal_bases` does, within a budget."""
    from toricperm_backends.native.fibres.components import betti_fibres

    basis = source if isinstance(source, MarkovBasis) else find_markov_basis(source, budget)
    matrix, grading = graded_matrix(basis, "counts of minimal bases", budget)
    return MinimalBases(basis, _BettiFibres(*betti_fibres(matrix, basis.moves, grading, budget)))


def minimal_bases(
    source: MatrixOrModel,
    *,
    threads: int | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
    executor: Executor | None = None,
    progress: bool | Progress | None = None,
) -> MinimalBases:
    """Describe all the minimal Markov bases of a matrix.

    Parameters
    ----------
    source : matrix, model or MarkovBasis
        The matrix must have a positive grading. A basis that is at hand is not computed again.
    threads, timeout, memory, executor, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    MinimalBases
        Their number, the moves that all of them hold, and a second one if there is any.

    Raises
    ------
    TooLarge
        If a fibre that needs a move has more than 200,000 points.

    Examples
    --------
    >>> import toricperm as tp
    >>> family = tp.minimal_bases([[1, 1, 2]])
    >>> family.is_unique, family.count, list(family.indispensable)
    (False, 3, [x[1] - x[2]])
    """
    with limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget:
        return find_minimal_bases(source, budget)
