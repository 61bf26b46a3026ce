"""A toric model as statistics on the edges of a graph, and its faces with independent parameters."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import sparse

from toricperm.estimation.newton import independent_part
from toricperm.estimation.toric.graph import Graph
from toricperm.models.base import ToricModel
from toricperm.models.ranking_model import RankingModel
from toricperm.models.rankings.path_model import PathModel
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array, SparseRows

_EDGES_WORTH_KEEPING = 30_000


@dataclass(frozen=True, eq=False)
class Family:
    """`statistics` has a row for each edge of `graph` and a column for each statistic of `model`.

    `kind` is "L" or "S" for the two models whose faces and parameters can be read off the graph.
    """

    model: ToricModel
    graph: Graph
    statistics: sparse.csr_array
    kind: str = ""

    @cached_property
    def indicators(self) -> bool:
        return bool((self.statistics.data == 1).all())

    @cached_property
    def whole(self) -> Face:
        return self._face(np.ones(self.graph.edges, bool))

    @cached_property
    def dimension(self) -> int:
        return self.model.rank - 1 if isinstance(self.model, PathModel) else len(self.whole.columns)

    def face(self, live: Array, spanning: Array | None = None) -> Face:
        """`spanning` may list statistics that are known to span the rest on this face."""
        return self.whole if live.all() else self._face(live, spanning)

    def _face(self, live: Array, spanning: Array | None = None) -> Face:
        columns = self._independent(live, spanning)
        statistics, to_model = self.statistics[:, columns], None
        if not self.indicators and len(columns):
            # Statistics such as years and their squares are nearly collinear, so work in orthonormal ones.
            require_memory(32 * len(live) * len(columns), f"a dense matrix of {len(columns):,} statistics")
            centred = statistics.toarray()
            centred -= centred[live].mean(axis=0)
            orthonormal, triangle = np.linalg.qr(centred * live[:, None])
            statistics, to_model = sparse.csr_array(orthonormal), np.linalg.inv(triangle)
        return Face(self, live, columns, statistics, to_model)

    def _independent(self, live: Array, spanning: Array | None) -> Array:
        """Choose statistics that are affinely independent on the paths within `live`, and span the rest."""
        graph, edges = self.graph, np.flatnonzero(live)
        if self.kind == "L":
            return edges[:-1][np.diff(graph.sources[edges]) == 0]
        if self.kind == "S":
            # The sets that one block of edges leads to have a known total, so one of them is redundant.
            blocks = self.blocks(live, live)[graph.nodes :]
            nodes, first = np.unique(graph.targets[edges], return_index=True)
            redundant = len(nodes) - 1 - np.unique(blocks[nodes][::-1], return_index=True)[1]
            return np.sort(self.statistics[edges[np.delete(first, redundant)]].indices)
        if not self.indicators:
            return self._exactly_independent(live)
        model = self.model
        if isinstance(model, PathModel) and model.kind == "inversion" and not model.constrained and live.all():
            # "y before x" is the complement of "x before y", and there is no other relation.
            item, later = np.nonzero(~np.eye(model.n, dtype=bool))
            return np.flatnonzero(item < later)
        chances = graph.uniform(live)
        means = graph.flows(chances) @ self.statistics
        used = np.flatnonzero((means > 0) & (np.abs(means - 1) > 1e-13))
        used = used if spanning is None else np.intersect1d(used, spanning)
        return used[independent_part(graph.covariance(self.statistics[:, used], chances), means[used])]

    def _exactly_independent(self, live: Array) -> Array:
        from toricperm_backends.linalg.lattice import independent_rows

        cells = self.model.design.to_dense()[:, live[-self.model.outcome_count :]].astype(object)
        return np.sort(independent_rows(SparseRows.from_dense(cells - cells[:, :1]))).astype(int)

    def blocks(self, forwards: Array, backwards: Array) -> Array:
        """Split each node into an exit and an entry, and label the strong components of the edges between.

        Edges may be crossed in the directions marked. The labels of exits come first, then those of entries.
        """
        from scipy.sparse.csgraph import connected_components

        exits, entries, size = self.graph.sources, self.graph.targets + self.graph.nodes, 2 * self.graph.nodes
        tails = np.concatenate([exits[forwards], entries[backwards]])
        heads = np.concatenate([entries[forwards], exits[backwards]])
        arcs = sparse.csr_array((np.ones(len(tails)), (tails, heads)), shape=(size, size))
        return connected_components(arcs, connection="strong")[1]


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

    def parameters_of(self, weights: Array) -> Array:
        """Return the parameters that give this face's paths the same `weights`, up to a constant."""
        graph = self.family.graph
        both = sparse.hstack([self.statistics, np.where(self.live, weights, 0.0)[:, None]], format="csr")
        covariance = graph.covariance(sparse.csr_array(both), graph.uniform(self.live))
        return np.linalg.solve(covariance[:-1, :-1], covariance[:-1, -1])

    def determined_by_top(self, length: int) -> int:
        """Count the parameters on which the law of the first `length` places depends."""
        graph = self.family.graph
        if length >= graph.length - 1:
            return len(self.columns)
        if self.family.kind:
            return len(np.unique(self.statistics[: graph.starts[graph.levels[length]]].indices))
        chances = graph.backward(self.weights(np.random.default_rng(0).normal(0, 0.3, len(self.columns))))[1]
        flows = graph.flows(chances)
        arriving = np.bincount(graph.targets, flows * (graph.places == length - 1), graph.nodes)
        information = graph.covariance(self.statistics, chances, graph.root - arriving)
        return len(independent_part(information, flows @ self.statistics.power(2)))


def family_of(model: ToricModel) -> Family:
    small = isinstance(model, PathModel) and model.lattice.edge_count <= _EDGES_WORTH_KEEPING
    return _kept_family(model) if small else _family(model)


def _family(model: ToricModel) -> Family:
    if isinstance(model, PathModel):
        kind = model.kind if model.kind in ("L", "S") else ""
        return Family(model, Graph.of_lattice(model.lattice), model.edge_statistics, kind)
    design = model.design
    cells = sparse.csr_array(design.with_values(design.values.astype(float)).to_scipy().T)
    graph = Graph.of_prefixes(model.orderings()) if isinstance(model, RankingModel) else Graph.of_cells(design.width)
    rows = np.pad(cells.indptr, (graph.edges - design.width, 0))
    index = np.int32 if cells.nnz < 2**31 else np.int64
    parts = cells.data, cells.indices.astype(index), rows.astype(index)
    return Family(model, graph, sparse.csr_array(parts, shape=(graph.edges, len(design))))


# A bootstrap fits one small model thousands of times.
_kept_family = lru_cache(maxsize=16)(_family)
