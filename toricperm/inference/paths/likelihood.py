"""The marginal likelihood of ballots under statistics on the edges of a graph."""

from functools import partial

import numpy as np
from scipy import sparse

from toricperm.inference.newton import Point
from toricperm.inference.paths.observations import Observations
from toricperm_backends.sparse_rows import Array

_DENSE_PARAMETERS = 500


class Likelihood:
    """The log-likelihood of the parameters of `statistics`, on the paths within the `live` edges.

    Each open stretch adds the log of a sum over paths, and the normalising constant is one more such stretch
    with a negative mass. So one backward and one forward pass give the value and the gradient.
    """

    def __init__(self, statistics: sparse.csr_array, live: Array, observed: Observations) -> None:
        self.observed = observed
        self.concave = observed.complete
        size = statistics.shape[1]
        # Forming the matrix pays unless there are very many statistics and an edge has few, as in L and S.
        self.dense = size <= _DENSE_PARAMETERS or statistics.nnz > len(live) or observed.graph.nodes == 2
        self.certain = statistics.T @ observed.counts
        self.statistics = statistics if isinstance(observed.copies, slice) else statistics[observed.copies]
        self._transposed = self.statistics.T
        indicators = (statistics.data == 1).all()
        self._squares = None if indicators else self._transposed.power(2)
        self._barrier = np.where(live, 0.0, -np.inf)[observed.copies]
        self._masses = observed.normaliser - observed.masses
        self._origins = np.flatnonzero(self._masses)

    def chances(self, theta: Array) -> tuple[Array, Array]:
        return self.observed.graph.backward(self.statistics @ theta + self._barrier)

    def __call__(self, theta: Array) -> Point:
        graph = self.observed.graph
        values, chances = self.chances(theta)
        flows = graph.flows(chances, self.observed.normaliser)
        expected, seen = self._transposed @ flows, self.certain
        if not self.concave:
            seen = seen + self._transposed @ graph.flows(chances, self.observed.masses)
        return Point(
            float(self.certain @ theta - self._masses[self._origins] @ values[self._origins]),
            seen - expected,
            (seen + expected) / 2 if self._squares is None else self._squares @ flows,
            partial(graph.covariance, self.statistics, chances, self._masses),
        )
