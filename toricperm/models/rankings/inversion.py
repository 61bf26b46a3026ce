"""The inversion model, or Babington Smith's: each pair of items has a weight for coming in either order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from math import comb
from typing import TYPE_CHECKING

import numpy as np

from toricperm.combinatorics.exchanges import Sweep
from toricperm.models.rankings.path_model import NONE, BallotMoves, Edges, PathModel
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    from toricperm.estimation.toric.family import Family


class Inversion(PathModel):
    """Each ordered pair of items is a statistic."""

    name, position = "inversion", 6

    def codes(self, edges: Edges) -> Iterator[Array]:
        after = edges.after
        for later in range(self.n):
            yield np.where(after >> later & 1, NONE, edges.item * self.n + later)

    def label(self, code: int, before: int, item: int, names: Sequence[str]) -> str:
        return f"{names[item]} before {names[code % self.n]}"

    def _entries(self) -> int:
        return comb(self.n, 2)

    def _unconstrained_rank(self) -> int:
        return 1 + comb(self.n, 2)

    def _ballot_moves(self) -> BallotMoves:
        return BallotMoves({Sweep.SWAPS: 1, Sweep.NEIGHBOURS: 8, Sweep.BLOCKS: 1}, 6, "all quadrics")

    @cached_property
    def _family(self) -> Family:
        """Without constraints, "y before x" is the complement of "x before y", and there is no other relation."""
        item, later = np.nonzero(~np.eye(self.n, dtype=bool))
        return replace(super()._family, basis=None if self.constrained else np.flatnonzero(item < later))
