"""Toric models that are given by a matrix, whose fits depend on its row space alone."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from toricperm.algebra.design import columns_at, with_ones
from toricperm.algebra.polyhedra.faces import Proposal, facial_set, without_unseen_rows
from toricperm.combinatorics.graphs.path_graph import PathGraph
from toricperm.errors import CouldNotFinish, Stopped
from toricperm.estimation.newton import maximise
from toricperm.estimation.toric.conditioning import Coordinates, log_linear_maximum
from toricperm.estimation.toric.family import Face, Family
from toricperm.estimation.toric.likelihood import Likelihood
from toricperm.estimation.toric.observations import Observations
from toricperm_backends.budget import Budget
from toricperm_backends.linalg.lattice import independent_rows, rank
from toricperm_backends.sparse_rows import Array, SparseRows

# The relative error in a statistic up to which a fit that used the matrix as it stands is accepted.
_MISMATCH = 1e-8


@dataclass(frozen=True, eq=False)
class ListedFamily(Family):
    """The outcomes are the last edges of the graph, and the columns of `design` are their statistics.

    A matrix of zeros and ones is nearly always well conditioned, and large ones are sparse, so it is tried as it
    stands. Any other is replaced by a well conditioned basis of its row space before floating point sees it.
    """

    design: SparseRows

    @classmethod
    def on(cls, graph: PathGraph, design: SparseRows) -> ListedFamily:
        pattern = design.with_values(np.ones(len(design.values))).to_scipy()
        return cls(graph, _on_last_edges(graph, pattern), design)

    @cached_property
    def zero_one(self) -> bool:
        """Whether `statistics`, which holds only where the matrix is not zero, is the matrix itself."""
        return bool((self.design.values == 1).all())

    def of_outcomes(self, by_edge: Array) -> Array:
        return by_edge[-self.design.width :]

    def _restricted(self, live: Array) -> SparseRows:
        cells = self.of_outcomes(live)
        return with_ones(self.design if cells.all() else columns_at(self.design, np.flatnonzero(cells)))

    def _by_edge(self, live: Array, values: Array) -> Array:
        """Spread rows of values for the outcomes within `live` over all the edges."""
        spread = np.zeros((*values.shape[:-1], len(live)))
        spread[..., np.flatnonzero(live)[-values.shape[-1] :]] = values
        return spread

    def candidate_edges(self, support: Array) -> tuple[Array, bool]:
        live = self._paths_to(without_unseen_rows(self.design, self.of_outcomes(support)))
        return live, bool((live == support).all())

    def facial_edges(self, support: Array, budget: Budget, surplus: Array | None = None) -> Array:
        """Return the edges of the facial set. A fit's expected less observed counts may prove that it is the whole."""
        seen = self.of_outcomes(support)
        guess = None
        if surplus is not None:
            guess = Proposal(without_unseen_rows(self.design, seen), surplus, np.zeros(len(self.design) + 1))
        return self._paths_to(facial_set(with_ones(self.design), seen, budget, guess))

    def _paths_to(self, cells: Array) -> Array:
        live = np.ones(self.graph.edge_count, bool)
        self.of_outcomes(live)[:] = cells
        return live if cells.all() else self.graph.on_paths(live)

    def _face(self, live: Array, spanning: Array | None, budget: Budget) -> Face:
        matrix = self._restricted(live)
        if self.zero_one and len((face := super()._face(live, spanning, budget)).columns) == rank(matrix) - 1:
            return face
        return self._conditioned_face(live, np.zeros(matrix.width), budget)[0]

    def _coordinates(self, live: Array) -> tuple[Array, Coordinates]:
        """Return independent rows on a face, where row 0 is the row of ones, and coordinates in their span."""
        matrix = self._restricted(live)
        matrix = matrix.take(np.roll(np.arange(len(matrix)), 1))
        rows = independent_rows(matrix)
        return rows, Coordinates.of(matrix.take(rows))

    def _conditioned_face(self, live: Array, logs: Array, budget: Budget) -> tuple[Face, Array]:
        """Return the face in coordinates that suit the law with these log-probabilities, and its parameters."""
        rows, coordinates = self._coordinates(live)
        coordinates = coordinates.suited_to(logs, budget)
        # The basis adds up to the row of ones, so the parameter of the likeliest pivot is held at 0.
        at_pivots = logs[coordinates.pivots]
        free = np.arange(len(rows)) != at_pivots.argmax()
        to_model = coordinates.to_rows()[1:, free]
        statistics = sparse.csr_array(self._by_edge(live, coordinates.rounded[free]).T)
        return Face(self, live, rows[1:] - 1, statistics, to_model), (at_pivots - at_pivots.max())[free]

    def face_of(self, log_chances: Array, budget: Budget) -> tuple[Face, Array]:
        live = log_chances > -np.inf
        if self.face(live, budget).to_model is None:
            return super().face_of(log_chances, budget)
        logs = log_chances[self.graph.paths()].sum(axis=1)
        return self._conditioned_face(live, logs[logs > -np.inf], budget)

    def _maximum_as_given(
        self, live: Array, observed: Observations, budget: Budget
    ) -> tuple[Array, Array, int, int] | None:
        """Fit a matrix of zeros and ones as it stands, or return None if the result cannot be trusted.

        Return the weights, the expected less the observed counts, and the numbers of parameters and of steps.
        """
        if not self.zero_one or (face := self.face(live, budget)).to_model is not None:
            return None
        try:
            maximum = maximise(Likelihood(face.statistics, live, observed, budget), np.zeros(len(face.columns)), budget)
        except Stopped:
            raise
        except CouldNotFinish:
            return None
        weights = face.weights(maximum.theta)
        surplus = self.graph.flows(self.graph.backward(weights)[1]) * observed.total - observed.counts
        if (
            not maximum.sharp
            or (abs(surplus @ self.statistics) > _MISMATCH * (observed.counts @ self.statistics)).any()
        ):
            return None
        return weights, self.of_outcomes(surplus), len(face.columns), maximum.iterations

    def maximum(self, observed: Observations, budget: Budget) -> tuple[Array, int, int]:
        """Return the weights at the maximum for complete data, and the numbers of parameters and of steps."""
        support = observed.support()
        candidates, settled = self.candidate_edges(support)
        found = self._maximum_as_given(candidates, observed, budget)
        live = candidates if settled else self.facial_edges(support, budget, found[1] if found else None)
        if (live != candidates).any():
            found = self._maximum_as_given(live, observed, budget)
        if found:
            return found[0], found[2], found[3]
        coordinates = self._coordinates(live)[1]
        logs, steps = log_linear_maximum(coordinates, self.of_outcomes(observed.counts)[self.of_outcomes(live)], budget)
        return np.where(live, self._by_edge(live, logs), -np.inf), len(coordinates.pivots) - 1, steps


def _on_last_edges(graph: PathGraph, design: sparse.csr_array) -> sparse.csr_array:
    cells = sparse.csr_array(design.T)
    starts = np.pad(cells.indptr, (graph.edge_count - cells.shape[0], 0))
    index = np.int32 if cells.nnz < 2**31 else np.int64
    parts = cells.data, cells.indices.astype(index), starts.astype(index)
    return sparse.csr_array(parts, shape=(graph.edge_count, cells.shape[1]))
