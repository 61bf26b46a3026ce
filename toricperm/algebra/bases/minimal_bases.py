"""All the minimal Markov bases of a positively graded matrix, from one of them.

In a fibre, monomials that share a variable are connected in lower degree. A minimal basis joins the
components that this leaves by a tree, fibre by fibre, and any such trees will do.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from math import log10, prod
from typing import Any

import numpy as np

from toricperm._core.display import Summarised, Summary
from toricperm._core.limits import limited
from toricperm.algebra.bases.computation import markov_basis
from toricperm.algebra.bases.markov_basis import MarkovBasis
from toricperm.algebra.bases.move_set import MoveSet
from toricperm.errors import InputError
from toricperm_backends.budget import Budget
from toricperm_backends.linalg.lattice import positive_grading
from toricperm_backends.linalg.row_order import positions_in, tidy
from toricperm_backends.sparse_rows import Array, SparseRows


@dataclass(frozen=True, eq=False)
class BettiComponents:
    """The points of the fibres that need a move, with the number of each one's fibre and of its component."""

    points: SparseRows
    fibre: Array
    component: Array

    @classmethod
    def of(cls, matrix: SparseRows, basis: SparseRows, budget: Budget) -> BettiComponents:
        from toricperm_backends.native.fibres.components import betti_fibres

        found = betti_fibres(matrix, basis, budget)
        return cls(found.monomials, found.fibre, found.component)

    def ends(self, moves: SparseRows) -> Array:
        """Return the two points of each move, in two rows; -1 where its fibre needs no move."""
        sides = SparseRows.stack([moves.positive_part(), (-moves).positive_part()])
        return positions_in(self.points, sides).reshape(2, -1)

    def merged(self, ends: Array) -> Array:
        """Number the points by what is connected once these pairs are joined."""
        from toricperm_backends.linalg.connectivity import linked_classes

        links = self.component[ends[:, ends[0] >= 0]]
        return linked_classes(len(self.component), *links)[self.component]

    def first_unjoined(self, moves: SparseRows, targets: SparseRows) -> int | None:
        """Return the position of the first target whose sides the moves do not join, or None.

        A step that leaves some counts in place stays in its component, so only moves of this very fibre can
        help.
        """
        plus, minus = self.merged(self.ends(moves))[self.ends(targets)]
        return int((plus != minus).argmax()) if (plus != minus).any() else None


@dataclass(frozen=True, repr=False, eq=False)
class IndispensableMoves(MoveSet):
    """The moves that, up to sign, every Markov basis holds."""

    @property
    def title(self) -> str:
        return f"Indispensable moves: {len(self):,}"


@dataclass(frozen=True, repr=False, eq=False)
class MinimalBases(Summarised):
    """What all minimal bases share, and how they differ. A truncated `basis` tells up to its degree."""

    basis: MarkovBasis
    components: BettiComponents

    @cached_property
    def _ends(self) -> Array:
        return self.components.ends(self.basis.moves)

    @cached_property
    def is_indispensable(self) -> Array:
        """For each move of `basis`, whether its two sides are its whole fibre."""
        fibre = self.components.fibre
        return np.bincount(fibre)[fibre[self._ends[0]]] == 2

    @property
    def indispensable(self) -> IndispensableMoves:
        basis = self.basis
        moves = basis.moves.take(np.flatnonzero(self.is_indispensable))
        return IndispensableMoves(moves, basis.labels, basis.backend, basis.version)

    @property
    def is_unique(self) -> bool:
        return bool(self.is_indispensable.all())

    @cached_property
    def _factors(self) -> Counter[int]:
        """By Cayley's formula, c components of sizes m_i have (sum of m_i)^(c - 2) (product of m_i) trees."""
        _, first, sizes = np.unique(self.components.component, return_index=True, return_counts=True)
        factors = Counter(sizes[sizes > 1].tolist())
        points, parts = np.bincount(self.components.fibre), np.bincount(self.components.fibre[first])
        factors.update(np.repeat(points, parts - 2).tolist())
        return factors

    @property
    def count(self) -> int:
        """The number of minimal bases, where a move and its negative are the same."""
        return prod(base**power for base, power in self._factors.items())

    @property
    def count_text(self) -> str:
        digits = sum(power * log10(base) for base, power in self._factors.items())
        return f"{self.count:,}" if digits < 15 else f"about {10 ** (digits % 1):.2f}e+{int(digits)}"

    def another(self) -> MarkovBasis | None:
        """Return a minimal basis that differs from `basis` in one move, or None if there is none."""
        if self.is_unique:
            return None
        dropped, parts = int(self.is_indispensable.argmin()), self.components
        kept = np.delete(np.arange(len(self.basis)), dropped)
        side, (plus, minus) = parts.merged(self._ends[:, kept]), self._ends[:, dropped]
        third = next(p for p in np.flatnonzero(parts.fibre == parts.fibre[plus]) if p not in (plus, minus))
        pair = parts.points.take(np.array([third, minus if side[third] == side[plus] else plus])).to_dense()
        moves = tidy(SparseRows.stack([self.basis.moves.take(kept), SparseRows.from_dense(pair[:1] - pair[1:])]))
        return replace(self.basis, moves=moves, grounds=f"{self.basis.grounds}; then one move was exchanged")

    def summary(self) -> Summary:
        facts = [
            ("moves in each", f"{len(self.basis):,}"),
            ("indispensable", f"{int(self.is_indispensable.sum()):,}"),
            ("minimal bases", self.count_text),
        ]
        scope = f", up to degree {self.basis.max_degree}" if self.basis.truncated else ""
        return Summary(f"The minimal Markov basis is {'' if self.is_unique else 'not '}unique{scope}", facts)


def minimal_bases(source: Any, **limits: Any) -> MinimalBases:
    """Describe all the minimal Markov bases of a matrix or model, or of the matrix of a computed basis.

    `limits` are `threads`, `timeout`, `memory`, `executor` and `progress`, as for `markov_basis`.
    """
    quiet: dict[str, Any] = limits | {"progress": False}
    with limited(**quiet) as budget:
        basis = source if isinstance(source, MarkovBasis) else markov_basis(source, **limits)
        if basis.design is None or not (basis.minimal and (basis.complete or basis.truncated)):
            raise InputError("this needs a minimal basis that is complete, or complete up to a degree")
        if positive_grading(basis.design) is None:
            raise InputError("the matrix has no positive grading, so its minimal bases cannot be counted")
        return MinimalBases(basis, BettiComponents.of(basis.design, basis.moves, budget))
