"""The covariance of statistics that add up along a random path."""

import numpy as np
from scipy.sparse import csr_array

from toricperm.combinatorics.graphs.path_graph import PathGraph
from toricperm_backends.budget import Budget, require_memory
from toricperm_backends.jit import kernel
from toricperm_backends.sparse_rows import Array

# The columns are taken in blocks that need about this many numbers, so that memory stays small.
_BLOCK_ENTRIES = 2**24
# Below this, cutting out the edges of chance 0 costs more than passing over them.
_EDGES_WORTH_PRUNING = 5000


@kernel
def _add_multiple(to: Array, factor: float, vector: Array) -> None:
    for index in range(len(to)):
        to[index] += factor * vector[index]


@kernel
def _second_moments(
    starts: Array,
    targets: Array,
    chances: Array,
    flows: Array,
    rows: Array,
    columns: Array,
    values: Array,
    low: int,
    half: Array,
    onward: Array,
) -> None:
    """Add to `half` the columns from `low` on of a matrix H such that H + H' sums TT' over the flow's paths.

    T adds up the rows of the sparse matrix (rows, columns, values) along a path. `onward` is zero, and
    receives those columns of the mean of T from each node.
    """
    width = half.shape[1]
    used_from = np.full(len(onward), width)
    for node in range(len(onward) - 1, -1, -1):
        for edge in range(starts[node], starts[node + 1]):
            chance, flow = chances[edge], flows[edge]
            if chance == 0:
                continue
            first = used_from[targets[edge]]
            later = onward[targets[edge], first:]
            _add_multiple(onward[node, first:], chance, later)
            used_from[node] = min(used_from[node], first)
            for entry in range(rows[edge], rows[edge + 1]):
                weight, column = flow * values[entry], columns[entry] - low
                if weight != 0:
                    _add_multiple(half[columns[entry], first:], weight, later)
                if 0 <= column < width:
                    onward[node, column] += chance * values[entry]
                    used_from[node] = min(used_from[node], column)
                    half[columns[entry], column] += weight * values[entry] / 2
                    for other in range(rows[edge], entry):
                        half[columns[other], column] += weight * values[other]


@kernel
def _onward_means(
    starts: Array, targets: Array, chances: Array, rows: Array, columns: Array, values: Array, means: Array
) -> None:
    for node in range(len(means) - 1, -1, -1):
        for edge in range(starts[node], starts[node + 1]):
            if chances[edge] > 0:
                _add_multiple(means[node], chances[edge], means[targets[edge]])
                for entry in range(rows[edge], rows[edge + 1]):
                    means[node, columns[entry]] += chances[edge] * values[entry]


def onward_means(graph: PathGraph, statistics: csr_array, chances: Array) -> Array:
    """Return the mean of the statistics of a path from each node."""
    require_memory(8 * graph.node_count * statistics.shape[1], f"the means of {statistics.shape[1]:,} statistics")
    means = np.zeros((graph.node_count, statistics.shape[1]))
    _onward_means(graph.starts, graph.targets, chances, statistics.indptr, statistics.indices, statistics.data, means)
    return means


def covariance(
    graph: PathGraph, statistics: csr_array, chances: Array, budget: Budget, masses: Array | None = None
) -> Array:
    """Add up, with the signed `masses`, the covariance of the statistics of a path from each node."""
    masses = graph.root if masses is None else masses
    if graph.edge_count > _EDGES_WORTH_PRUNING and 2 * np.count_nonzero(chances) < graph.edge_count:
        edges = np.flatnonzero(chances)
        part, kept = graph.part(edges)
        return covariance(part, statistics[edges], chances[edges], budget, masses[kept])
    size, origins = statistics.shape[1], np.flatnonzero(masses)
    require_memory(8 * size * (4 * size + 2 * len(origins)), f"the covariance of {size:,} statistics")
    flows = graph.flows(chances, masses)
    sparse = statistics.indptr, statistics.indices, statistics.data
    half, means = np.empty((size, size)), np.empty((len(origins), size))
    block = max(_BLOCK_ENTRIES // graph.node_count, 8)
    for low in range(0, size, block):
        budget.check("covariance of the statistics")
        width = min(block, size - low)
        strip, onward = np.zeros((size, width)), np.zeros((graph.node_count, width))
        _second_moments(graph.starts, graph.targets, chances, flows, *sparse, low, strip, onward)
        half[:, low : low + width], means[:, low : low + width] = strip, onward[origins]
    half += half.T
    weighted = means.T * masses[origins]
    half -= weighted @ means if len(origins) > 1 else weighted * means
    return half
