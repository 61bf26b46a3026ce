"""A toric model as statistics on the edges of a graph, and its faces with independent parameters."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from toricperm.combinatorics.graphs.path_graph import PathGraph
from toricperm.estimation.newton import independent_part
from toricperm.estimation.toric.covariance import covariance
from toricperm.estimation.toric.law import PathLaw
from toricperm.estimation.toric.seen_sets import SeenPart
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array


@dataclass(frozen=True, eq=False)
class Family:
    """The laws in which a path's log-probability is linear in its statistics.

    `statistics` has a row for each edge of `graph`, and no negative entry unless a subclass deals with those. Theory
    may give the `dimension`, or even a `basis` among the statistics. If the graph is only the part that some ballots
    have `seen`, that says what is left out.
    """

    graph: PathGraph
    statistics: sparse.csr_array
    dimension: int | None = field(default=None, kw_only=True)
    basis: Array | None = field(default=None, kw_only=True)
    seen: SeenPart | None = field(default=None, kw_only=True)
    _whole: list[Face] = field(default_factory=list, init=False)

    def law(self, weights: Array, undetermined: Array | None) -> PathLaw:
        return self.seen.law(weights, undetermined) if self.seen else PathLaw(self.graph, weights, undetermined)

    def whole(self, budget: Budget) -> Face:
        if not self._whole:
            self._whole.append(self._face(np.ones(self.graph.edge_count, bool), self.basis, budget))
        return self._whole[0]

    def face(self, live: Array, budget: Budget, spanning: Array | None = None) -> Face:
        """Return the face of the paths within `live`. `spanning` may list statistics that span the rest on it."""
        return self.whole(budget) if live.all() else self._face(live, spanning, budget)

    def face_of(self, log_chances: Array, budget: Budget) -> tuple[Face, Array]:
        """Return the face on which a law lies, and its parameters there."""
        face = self.face(log_chances > -np.inf, budget)
        return face, face.parameters_of(log_chances, budget)

    def _face(self, live: Array, spanning: Array | None, budget: Budget) -> Face:
        columns = self.basis if self.basis is not None and live.all() else self._independent(live, spanning, budget)
        return Face(self, live, columns, self.statistics[:, columns])

    def _independent(self, live: Array, spanning: Array | None, budget: Budget) -> Array:
        """Choose statistics that are affinely independent on the paths within `live`, and span the rest."""
        chances = self.graph.uniform(live)
        means = self.graph.flows(chances) @ self.statistics
        used = np.flatnonzero(means > 0) if spanning is None else spanning[means[spanning] > 0]
        return used[independent_part(covariance(self.graph, self.statistics[:, used], chances, budget), means[used])]

    def candidate_edges(self, support: Array) -> tuple[Array, bool]:
        """Return edges that hold the facial set of data on `support`, and whether they are known to be just that."""
        if support.all():
            return support, True
        live = without_unseen_statistics(self.statistics, support)
        live = live if live.all() else self.graph.on_paths(live)
        return live, bool((live == support).all())

    def determined_by_top(self, face: Face, length: int, budget: Budget) -> int:
        """Count the parameters of a face on which the law of the first `length` places depends."""
        graph = self.graph
        if length >= graph.length - 1:
            return len(face.columns)
        chances = graph.backward(face.weights(np.random.default_rng(0).normal(0, 0.3, len(face.columns))))[1]
        flows = graph.flows(chances)
        arriving = np.bincount(graph.targets, flows * (graph.places == length - 1), graph.node_count)
        information = covariance(graph, face.statistics, chances, budget, graph.root - arriving)
        return len(independent_part(information, flows @ face.statistics.power(2)))


def without_unseen_statistics(statistics: sparse.csr_array, support: Array) -> Array:
    """Mark the edges that add only to statistics that some edge of `support` adds to."""
    unseen = statistics.T @ support.astype(float) == 0
    return statistics @ unseen.astype(float) == 0


@dataclass(frozen=True, eq=False)
class Face:
    """The paths within the `live` edges. `statistics` holds the family's `columns`, a basis on those paths.

    If `to_model` is set, `statistics` is a mixture of them, and it turns parameters into theirs.
    """

    family: Family
    live: Array
    columns: Array
    statistics: sparse.csr_array
    to_model: Array | None = None

    @cached_property
    def barrier(self) -> Array:
        return np.where(self.live, 0.0, -np.inf)

    def weights(self, theta: Array) -> Array:
        return self.statistics @ theta + self.barrier

    def parameters_of(self, weights: Array, budget: Budget) -> Array:
        """Return the parameters that give this face's paths the same `weights`, up to a constant."""
        graph = self.family.graph
        both = sparse.hstack([self.statistics, np.where(self.live, weights, 0.0)[:, None]], format="csr")
        moments = covariance(graph, sparse.csr_array(both), graph.uniform(self.live), budget)
        return np.linalg.solve(moments[:-1, :-1], moments[:-1, -1])
