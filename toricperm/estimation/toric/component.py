"""The likelihood of each ballot under statistics on the edges of a graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy import sparse

from toricperm.data.ballots import Ballots
from toricperm.estimation.component import Component, Terms
from toricperm.estimation.estimate import Law
from toricperm.estimation.newton import Point
from toricperm.estimation.toric.choices import ChoiceFamily
from toricperm.estimation.toric.covariance import covariance, onward_means
from toricperm.estimation.toric.estimation import open_beyond
from toricperm.estimation.toric.family import Face
from toricperm.estimation.toric.law import PathLaw
from toricperm.estimation.toric.observations import Observations, pieces_of
from toricperm_backends.budget import UNLIMITED
from toricperm_backends.sparse_rows import Array

_DENSE_ENTRIES = 40_000  # Up to here a dense product costs less than the call of a sparse one.


def _quickest(matrix: sparse.csr_array) -> sparse.csr_array | Array:
    return matrix.toarray() if matrix.shape[0] * matrix.shape[1] <= _DENSE_ENTRIES else matrix


class PathComponent(Component):
    """A ballot's log-probability is that of its certain edges and of its open stretches, less that of all paths."""

    def __init__(self, face: Face, ballots: Ballots, label: Callable[[Sequence[int]], list[str]]) -> None:
        self.face, self.ballots, self._label, self.size = face, ballots, label, len(face.columns)
        pieces, count = pieces_of(face.family.graph, ballots.orderings, ballots.tied), len(ballots.counts)
        rows, places = np.nonzero(pieces.paths >= 0)
        taken = np.ones(len(rows)), (rows, pieces.paths[rows, places])
        self._taken = sparse.csr_array(taken, shape=(count, len(face.live)))
        self._graph, self._root, self._rows, self._origins = pieces.graph, pieces.root, pieces.rows, pieces.origins
        self._sparse = face.statistics if isinstance(pieces.copies, slice) else face.statistics[pieces.copies]
        self._statistics, self._certain = _quickest(self._sparse), _quickest(self._taken @ face.statistics)
        self._squares = _quickest(sparse.csr_array(self._sparse.power(2).T))
        self._by_statistic, self._certain_by_statistic = self._statistics.T, self._certain.T
        self._barrier = face.barrier[pieces.copies]
        self._open = sparse.csr_array(
            (np.ones(len(pieces.rows)), (pieces.rows, pieces.origins)), shape=(count, pieces.graph.node_count)
        )

    @property
    def names(self) -> Sequence[str]:  # type: ignore[override]
        return self._label(self.face.columns.tolist())

    @property
    def excludes_ballots(self) -> bool:  # type: ignore[override]
        return self.law(np.zeros(self.size)).on_boundary

    def every_statistic(self) -> sparse.csr_array:
        """Return what each ballot certainly adds to each of the model's statistics."""
        return self._taken @ self.face.family.statistics

    def terms(self, theta: Array) -> Terms:
        values, chances = self._graph.backward(self._statistics @ theta + self._barrier)
        logs = self._certain @ theta - values[self._root]
        if len(self._rows):
            logs += np.bincount(self._rows, values[self._origins], len(logs))
        return Terms(logs, partial(self._weighted, logs, chances), partial(self._scores, chances))

    def _weighted(self, logs: Array, chances: Array, weights: Array) -> Point:
        graph, whole = self._graph, np.zeros(self._graph.node_count)
        whole[self._root] = weights.sum()
        flows = graph.flows(chances, whole)
        moments = partial(covariance, graph, self._sparse, chances, UNLIMITED)
        gradient, masses, metric = self._certain_by_statistic @ weights, whole, None
        if len(self._rows):
            masses, metric = (
                whole - np.bincount(self._origins, weights[self._rows], len(whole)),
                partial(moments, whole),
            )
        gradient -= self._by_statistic @ (graph.flows(chances, masses) if metric else flows)
        return Point(float(weights @ logs), gradient, self._squares @ flows, partial(moments, masses), metric)

    def _scores(self, chances: Array) -> Array:
        means = onward_means(self._graph, self._sparse, chances)
        scores = (self._certain if isinstance(self._certain, np.ndarray) else self._certain.toarray()) - means[
            self._root
        ]
        return scores + self._open @ means if len(self._rows) else scores

    def law(self, theta: Array) -> PathLaw:
        family = self.face.family
        undetermined = open_beyond(family, int(self.ballots.lengths.max()), UNLIMITED)
        if isinstance(family, ChoiceFamily) and not self.ballots.has_ties:
            counts = Observations.of_ballots(family.graph, self.ballots).counts
            undetermined = family.from_choices(counts, UNLIMITED).undetermined
        return family.law(self.face.weights(theta), undetermined)

    def around(self, law: Law) -> tuple[PathComponent, Array]:
        assert isinstance(law, PathLaw)
        face, theta = self.face.family.face_of(law.log_chances, UNLIMITED)
        return PathComponent(face, self.ballots, self._label), theta

    def reported(self, theta: Array) -> tuple[Array, Array]:
        to_model = self.face.to_model
        return super().reported(theta) if to_model is None else (to_model @ theta, to_model)
