"""The marginal likelihood of ballots under statistics on the edges of a graph."""

from functools import partial

import numpy as np
from scipy import sparse

from toricperm.estimation.newton import Point
from toricperm.estimation.toric.covariance import covariance
from toricperm.estimation.toric.observations import Observations
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

_DENSE_PARAMETERS = 2500


class Likelihood:
    """The log-likelihood of the parameters of `statistics`, on the paths within the `live` edges.

    Each open stretch adds the log of a sum over paths, and the normalising constant is one more such stretch
    with a negative mass. So one backward and one forward pass give the value and the gradient.
    """

    def __init__(self, statistics: sparse.csr_array, live: Array, observed: Observations, budget: Budget) -> None:
        self.concave, self._budget = observed.complete, budget
        self._certain = observed.counts @ statistics
        self._graph, self._open, self._whole = observed.graph, observed.masses, observed.normaliser
        self._kept = live[observed.copies]
        if not (self._kept.all() and isinstance(observed.copies, slice)):
            edges = np.flatnonzero(observed.graph.on_paths(self._kept, self._open + self._whole))
            self._kept = np.bincount(edges, minlength=len(self._kept)) > 0
            self._graph, nodes = observed.graph.part(edges)
            self._open, self._whole = self._open[nodes], self._whole[nodes]
            statistics = statistics[edges if isinstance(observed.copies, slice) else observed.copies[edges]]
        self._statistics, self._transposed = statistics, statistics.T
        self._squares = None if (statistics.data == 1).all() else self._transposed.power(2)
        self._masses = self._whole - self._open
        # Forming the matrix pays unless there are very many statistics and an edge has one, as in L and S.
        self.dense = statistics.shape[1] <= _DENSE_PARAMETERS or statistics.nnz > statistics.shape[0]

    def chances(self, theta: Array) -> Array:
        """Return the chance of each edge of the observations' graph."""
        chances = np.zeros(len(self._kept))
        chances[self._kept] = self._graph.backward(self._statistics @ theta)[1]
        return chances

    def __call__(self, theta: Array) -> Point:
        graph = self._graph
        values, chances = graph.backward(self._statistics @ theta)
        flows = graph.flows(chances, self._whole)
        expected, seen = self._transposed @ flows, self._certain
        if not self.concave:
            seen = seen + self._transposed @ graph.flows(chances, self._open)
        moments = partial(covariance, graph, self._statistics, chances, self._budget)
        return Point(
            float(self._certain @ theta - (self._masses * values).sum()),
            seen - expected,
            (seen + expected) / 2 if self._squares is None else self._squares @ flows,
            partial(moments, self._masses),
            None if self.concave else partial(moments, self._whole),
        )
