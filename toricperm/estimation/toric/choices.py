"""Families in which each next item is chosen in proportion to a factor, whatever comes after it.

The likelihood of a top-k ballot is then that of its own choices alone, so it is concave, and the facial set and the
parameters can be read off the graph.
"""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from toricperm.estimation.toric.family import Face, Family
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

CLOSED_FORM = "closed form"


class ChoiceEstimate(NamedTuple):
    """The log-weight of each edge, and the nodes at which the data leave the choice `undetermined`."""

    weights: Array
    undetermined: Array
    free_parameters: int
    iterations: int = 0


class ChoiceFamily(Family, ABC):
    method: ClassVar[str]
    """The name of the method by which `from_choices` works."""

    @abstractmethod
    def factors(self, edges: Array) -> Array:
        """Number the factors of these edges, so that edges share a number if they share a factor."""

    @abstractmethod
    def from_choices(self, counts: Array, budget: Budget) -> ChoiceEstimate:
        """Return the estimate, given how many ballots took each edge."""

    def determined_by_top(self, face: Face, length: int, budget: Budget) -> int:
        return len(np.unique(face.statistics[: self.graph.edge_levels[length]].indices))


class FreeChoices(ChoiceFamily):
    """Each edge has a factor of its own, and is a statistic."""

    method = CLOSED_FORM

    def factors(self, edges: Array) -> Array:
        return edges

    def _independent(self, live: Array, spanning: Array | None, budget: Budget) -> Array:
        edges = np.flatnonzero(live)
        return edges[:-1][np.diff(self.graph.sources[edges]) == 0]

    def candidate_edges(self, support: Array) -> tuple[Array, bool]:
        return support, True

    def from_choices(self, counts: Array, budget: Budget) -> ChoiceEstimate:
        """The chance of an edge is its share of the ballots that go on from its source."""
        graph = self.graph
        leaving = np.bincount(graph.sources, counts, graph.node_count)
        shares = np.where(leaving[graph.sources] > 0, counts, 1.0)
        shares /= np.bincount(graph.sources, shares, graph.node_count)[graph.sources]
        weights = np.log(shares, where=shares > 0, out=np.full(graph.edge_count, -np.inf))
        free = int(np.count_nonzero(counts) - np.count_nonzero(leaving))
        return ChoiceEstimate(weights, (leaving == 0) & (np.diff(graph.starts) > 1), free)
