"""S: each set has a weight, and an ordering's probability is the product of those of its leading sets."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import comb
from typing import TYPE_CHECKING

import numpy as np

from toricperm.combinatorics.exchanges import Sweep
from toricperm.combinatorics.partitions import Partition
from toricperm.models.closed_forms.basis import ClosedForm
from toricperm.models.rankings.path_model import NONE, BallotMoves, ChoiceModel, Edges, set_label
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    from toricperm.estimation.toric.family import Family


def cuts_after(n: int) -> list[Partition]:
    """Return the partitions of 1..n into two intervals."""
    return [Partition.intervals(n, k) for k in range(1, n)]


class S(ChoiceModel):
    """Each leading set, but the empty and the full one, is a statistic (Csiszár, 2008)."""

    name, position = "S", 2
    closed_form = ClosedForm("Theorem 3.12", has_rotations=True)
    joins_all_sets, seen_set_methods = True, ("newton", "em")

    def codes(self, edges: Edges) -> Iterable[Array]:
        return [np.where(edges.place < self.n - 1, edges.target, NONE)]

    def label(self, code: int, before: int, item: int, names: Sequence[str]) -> str:
        return f"{set_label(before | 1 << item, names)} first"

    def _entries(self) -> int:
        return self.n - 1

    def _unconstrained_rank(self) -> int:
        return 2**self.n - self.n

    def _parameters_at(self, place: int) -> int:
        return comb(self.n, place + 1) - 1

    def _partitions(self) -> tuple[list[Partition], list[Partition]]:
        return cuts_after(self.n), [Partition.singletons(self.n)]

    def _ballot_moves(self) -> BallotMoves:
        grounds = "the moves of Csiszár's Theorems 3.3 and 3.12 are a Markov basis"
        return BallotMoves({Sweep.SWAPS: 1, Sweep.ROTATIONS: 2}, 12, grounds, connect=True)

    @cached_property
    def _family(self) -> Family:
        from toricperm.estimation.toric.transport import SetChoices

        return SetChoices(self.lattice, self.edge_statistics, dimension=self._dimension)
