"""Toric models whose outcomes are orderings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from math import factorial
from typing import Any

import numpy as np

from toricperm._core.checks import whole_number
from toricperm._core.display import Summary
from toricperm._core.lazy_sequence import LazySequence
from toricperm._core.wording import format_count
from toricperm.combinatorics.permutations import Ordering, all_orderings, lexicographic_index, orderings_at
from toricperm.combinatorics.posets.ideal_lattice import IdealLattice, closed_predecessors
from toricperm.combinatorics.posets.poset import Poset
from toricperm.errors import InputError, TooLarge
from toricperm.models.base import ToricModel
from toricperm_backends.sparse_rows import Array

MAX_ITEMS = 1000


def predecessors_under(poset: Any, n: int) -> tuple[int, ...] | None:
    """Return the constraints that a poset on some of 1..n, its relations or None put on the items."""
    return None if poset is None else Poset.of(poset).masks_for(range(1, n + 1))


def _outcomes_at(n: int, lattice: IdealLattice | None, columns: Sequence[int]) -> list[Ordering]:
    rows = orderings_at(columns, n) if lattice is None else lattice.items[lattice.paths_at(columns)]
    return [Ordering(row) for row in (rows + 1).tolist()]


@dataclass(frozen=True, repr=False)
class RankingModel(ToricModel):
    """A toric model on the orderings of 1..n, in lexicographic order.

    With `predecessors` (bit j of entry i puts item j + 1 before item i + 1), only the orderings that respect
    them are outcomes. They are stored transitively closed, or as None if they constrain nothing.
    """

    n: int
    predecessors: tuple[int, ...] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", whole_number(self.n, "the number of items", 2))
        if self.n > MAX_ITEMS:
            raise TooLarge(f"a model of {self.n:,} items is past the limit of {MAX_ITEMS:,} items")
        if self.predecessors is not None:
            if len(self.predecessors) != self.n:
                raise InputError(f"the constraints are on {len(self.predecessors)} items, not {self.n}")
            closed = closed_predecessors(self.predecessors)
            object.__setattr__(self, "predecessors", closed if any(closed) else None)

    @property
    def constrained(self) -> bool:
        return self.predecessors is not None

    @cached_property
    def lattice(self) -> IdealLattice:
        """The lattice whose paths are the outcomes."""
        return IdealLattice.from_predecessors(self.predecessors or [0] * self.n)

    @property
    def outcome_count(self) -> int:
        return self.lattice.path_count if self.constrained else factorial(self.n)

    @property
    def outcomes(self) -> Sequence[Ordering]:
        lattice = self.lattice if self.constrained else None
        return LazySequence(self.outcome_count, partial(_outcomes_at, self.n, lattice))

    def orderings(self) -> Array:
        """List the outcomes, one a row, with items counted from 0."""
        return self.lattice.items[self.lattice.paths()] if self.constrained else all_orderings(self.n)

    def columns_of(self, orderings: Array) -> Array:
        """Return the column of each ordering (items counted from 0), or -1 if it breaks a constraint."""
        if not self.constrained:
            return lexicographic_index(orderings)
        edges = self.lattice.edges_of(orderings)
        return np.where(edges[:, -1] >= 0, self.lattice.path_index(edges), -1)

    def summary(self) -> Summary:
        outcomes = f"{format_count(self.outcome_count)} orderings"
        return Summary(
            f"Toric model {self.name} of {self.n} items",
            [("outcomes", f"{outcomes} that respect the constraints" if self.constrained else outcomes)],
        )
