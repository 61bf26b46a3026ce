"""L: the next item depends on which items have been placed, and not on their order."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import comb
from typing import TYPE_CHECKING

from toricperm.combinatorics.exchanges import Sweep
from toricperm.combinatorics.partitions import Partition
from toricperm.data.ballots import Ballots
from toricperm.estimation.estimate import Estimate, Options, Parameters
from toricperm.models.closed_forms.basis import ClosedForm
from toricperm.models.rankings.path_model import BallotMoves, ChoiceModel, Edges, set_label
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    from toricperm.estimation.toric.family import Family


def cuts_around(n: int) -> list[Partition]:
    """Return for each k the partition of 1..n into what is before k, k itself, and what is after it."""
    return [Partition.intervals(n, k - 1, k) for k in range(1, n + 1)]


class L(ChoiceModel):
    """Each pair of a leading set and a next item is a statistic (Csiszár, 2008)."""

    name, position, larger = "L", 1, ()
    closed_form = ClosedForm("Theorem 3.3", has_rotations=False)
    fixes_flow = True
    joins_all_sets, seen_set_methods = False, ("closed form", "em")

    def codes(self, edges: Edges) -> Iterable[Array]:
        return [edges.index]

    def label(self, code: int, before: int, item: int, names: Sequence[str]) -> str:
        return f"{set_label(before, names)} then {names[item]}"

    def _entries(self) -> int:
        return self.n

    def _unconstrained_rank(self) -> int:
        return (self.n - 2) * 2 ** (self.n - 1) + 2

    def _parameters_at(self, place: int) -> int:
        return comb(self.n, place) * (self.n - place - 1)

    @cached_property
    def rank(self) -> int:
        return self.lattice.edge_count - len(self.lattice) + 2 if self.constrained else self._unconstrained_rank()

    def _partitions(self) -> tuple[list[Partition], list[Partition]]:
        return cuts_around(self.n), [Partition.singletons(self.n)]

    def _ballot_moves(self) -> BallotMoves:
        return BallotMoves({Sweep.SWAPS: 1}, 4, "the swaps of Csiszár's Theorem 3.3 are a Markov basis", connect=True)

    @cached_property
    def _family(self) -> Family:
        from toricperm.estimation.toric.choices import FreeChoices

        return FreeChoices(self.lattice, self.edge_statistics, dimension=self.rank - 1)

    def _parameters(self, estimate: Estimate, data: Ballots | Array, options: Options, budget: Budget) -> Parameters:
        """The closed form gives the chance of each next item."""
        from toricperm.estimation.toric.choices import FreeChoices
        from toricperm.estimation.toric.parameters import transition_parameters

        if estimate.method != FreeChoices.method or not isinstance(data, Ballots):
            return super()._parameters(estimate, data, options, budget)
        model = self._holding(estimate.law, data)
        edges, chances, errors, others = transition_parameters(model.lattice, data)
        named = {status: model._labels_on_demand(each, data.items, "P({})") for status, each in others.items()}
        return Parameters(list(model._labels_on_demand(edges, data.items, "P({})")), chances, errors, named)

    def _refit_cost(self, data: Ballots | Array) -> float:
        assert isinstance(data, Ballots)
        return 2e6 + 100 * (self._edges_for(data) + data.orderings.size)
