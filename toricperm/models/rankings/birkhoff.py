"""Birkhoff's model, or quasi-independence: each item has a weight for each place."""

from collections.abc import Iterable, Sequence

from toricperm.algebra.design import KnownResults
from toricperm.combinatorics.exchanges import Sweep
from toricperm.combinatorics.partitions import Partition
from toricperm.models.rankings.path_model import BallotMoves, Edges, PathModel
from toricperm_backends.sparse_rows import Array

# Their bound of 3 on the degree of a move is not known to hold under constraints.
_SOURCE = "(Yamaguchi, Ogawa and Takemura, 2014)"


class Birkhoff(PathModel):
    """Each pair of an item and a place is a statistic."""

    name, position, larger = "birkhoff", 5, ("bi-S", "second-order")
    has_costly_bases = True

    def codes(self, edges: Edges) -> Iterable[Array]:
        return [edges.place * self.n + edges.item]

    def label(self, code: int, before: int, item: int, names: Sequence[str]) -> str:
        return f"{names[item]} in place {code // self.n + 1}"

    def _entries(self) -> int:
        return self.n

    def _unconstrained_rank(self) -> int:
        return 1 + (self.n - 1) ** 2

    def _partitions(self) -> tuple[list[Partition], list[Partition]]:
        places = set(range(1, self.n + 1))
        return [Partition([[k], places - {k}]) for k in sorted(places)], [Partition.singletons(self.n)]

    def known_results(self) -> KnownResults:
        if self.constrained:
            return KnownResults()
        return KnownResults(degree_bound=3, degree_grounds=f"no move has degree above 3 {_SOURCE}")

    def _ballot_moves(self) -> BallotMoves:
        sweeps = {Sweep.SWAPS: 1, Sweep.CYCLES: 4, Sweep.TRIPLES: 3}
        if self.constrained:
            return BallotMoves(sweeps, 8, "all moves of degree 2 and 3")
        return BallotMoves(sweeps, 8, f"reshuffles of three ballots are a Markov basis {_SOURCE}", connect=True)
