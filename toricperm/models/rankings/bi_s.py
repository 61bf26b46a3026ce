"""bi-S: both the ordering and its inverse follow S."""

from collections.abc import Iterator, Sequence
from math import comb

import numpy as np

from toricperm.combinatorics.exchanges import Sweep
from toricperm.combinatorics.partitions import Partition
from toricperm.models.rankings.bi_l import BiDecomposable
from toricperm.models.rankings.path_model import BallotMoves, Edges
from toricperm.models.rankings.s_decomposable import cuts_after
from toricperm_backends.sparse_rows import Array


class BiS(BiDecomposable):
    """A statistic says how many of the first j items are in the first k places."""

    name, position, larger = "bi-S", 4, ("S", "bi-L")

    def codes(self, edges: Edges) -> Iterator[Array]:
        n, after = self.n, edges.after
        for j in range(n):
            yield (edges.place * n + j) * (n + 1) + self._among_first(after, j + 1)

    def label(self, code: int, before: int, item: int, names: Sequence[str]) -> str:
        place, j, count = map(int, np.unravel_index(code, (self.n, self.n, self.n + 1)))
        return f"{count} of items {names[0]}..{names[j]} in places 1..{place + 1}"

    def _unconstrained_rank(self) -> int:
        return 1 + comb(self.n + 1, 3)

    def _partitions(self) -> tuple[list[Partition], list[Partition]]:
        return cuts_after(self.n), cuts_after(self.n)

    def _ballot_moves(self) -> BallotMoves:
        sweeps = {
            Sweep.SWAPS: 1,
            Sweep.INVERSE_SWAPS: 1,
            Sweep.ROTATIONS: 3,
            Sweep.INVERSE_ROTATIONS: 3,
            Sweep.REGIONS: 1,
        }
        return BallotMoves(sweeps, 14, "all quadrics, and the moves of Csiszár's Theorem 3.12")
