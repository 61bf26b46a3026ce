"""The graphs whose paths are a model's outcomes, and the sums over those paths."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from toricperm.combinatorics.posets.ideal_lattice import IdealLattice
from toricperm.estimation.toric import kernels
from toricperm.estimation.watch import check_limits
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array, offsets

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BLOCK_ENTRIES = 2**24
_EDGES_WORTH_PRUNING = 5000


@dataclass(frozen=True, eq=False)
class Graph:
    """Edges in order of their sources, which precede their targets. Node 0 is the root.

    An edge places one of `items`; those out of a node are sorted by it. `lattice` is set if it is one.
    """

    starts: Array
    sources: Array
    targets: Array
    items: Array
    lattice: IdealLattice | None = None

    @classmethod
    def of_edges(cls, sources: Array, targets: Array, items: Array, nodes: int) -> Graph:
        starts = offsets(np.bincount(sources, minlength=nodes))
        return cls(starts, sources.astype(np.int32), targets.astype(np.int32), items.astype(np.int8))

    @classmethod
    def of_lattice(cls, lattice: IdealLattice) -> Graph:
        return cls(lattice.starts, lattice.sources, lattice.targets, lattice.items, lattice)

    @classmethod
    def of_cells(cls, count: int) -> Graph:
        """Return a graph with one edge an outcome."""
        zeros = np.zeros(count, np.int32)
        return cls.of_edges(zeros, zeros + 1, zeros, 2)

    @classmethod
    def of_prefixes(cls, orderings: Array) -> Graph:
        """Return the tree of prefixes of sorted orderings, with its leaves merged, one last edge each."""
        sources, items = [], []
        new, node, nodes = np.arange(len(orderings)) == 0, np.zeros(len(orderings), int), 1
        for column in orderings.T:
            new[1:] |= column[1:] != column[:-1]
            sources.append(node[new])
            items.append(column[new])
            node, nodes = nodes + np.cumsum(new) - 1, nodes + int(new.sum())
        end = nodes - len(orderings)
        targets = np.minimum(np.arange(1, nodes), end)
        return cls.of_edges(np.concatenate(sources), targets, np.concatenate(items), end + 1)

    @property
    def nodes(self) -> int:
        return len(self.starts) - 1

    @property
    def edges(self) -> int:
        return len(self.targets)

    @cached_property
    def root(self) -> Array:
        """A unit mass at the root."""
        return (np.arange(self.nodes) == 0).astype(float)

    @cached_property
    def levels(self) -> Array:
        """The nodes that k edges reach are `levels[k]:levels[k + 1]`."""
        bounds = [0, 1]
        while bounds[-1] < self.nodes:
            bounds.append(int(self.targets[self.starts[bounds[-2]] : self.starts[bounds[-1]]].max()) + 1)
        return np.array(bounds)

    @property
    def length(self) -> int:
        return len(self.levels) - 2

    @cached_property
    def places(self) -> Array:
        return np.repeat(np.arange(self.length), np.diff(self.starts[self.levels[:-1]]))

    @cached_property
    def _available(self) -> Array:
        return np.append(np.add.reduceat(1 << self.items.astype(np.int64), self.starts[:-2]), 0)

    def part(self, edges: Array) -> tuple[Graph, Array]:
        """Return the graph of these edges, and which nodes it keeps."""
        sources, targets, kept = self.sources[edges], self.targets[edges], np.zeros(self.nodes, bool)
        kept[sources] = kept[targets] = True
        number = np.cumsum(kept) - 1
        return Graph.of_edges(number[sources], number[targets], self.items[edges], number[-1] + 1), kept

    def backward(self, weights: Array) -> tuple[Array, Array]:
        return kernels.backward(self.starts, self.targets, weights)

    def longest(self, weights: Array) -> Array:
        return kernels.longest(self.starts, self.targets, weights)

    def flows(self, chances: Array, masses: Array | None = None) -> Array:
        return kernels.forward(self.starts, self.targets, chances, self.root if masses is None else masses)

    def follow(self, orderings: Array) -> Array:
        available = self.lattice.available if self.lattice else self._available
        return kernels.follow(self.starts, self.targets, available, np.array(orderings, np.int16, order="C"))

    def walk(self, chances: Array, count: int, rng: np.random.Generator) -> Array:
        require_memory(24 * count * self.length, f"a sample of {count:,} ballots")
        return kernels.walk(self.starts, self.targets, chances, rng.random((count, self.length)))

    def uniform(self, live: Array) -> Array:
        """Return the chances of the edges when all the paths within `live` are equally likely."""
        return self.backward(np.where(live, 0.0, -np.inf))[1]

    def on_paths(self, live: Array, masses: Array | None = None) -> Array:
        """Mark the edges that lie on a path within `live` from the root, or from `masses`, to an end."""
        return self.flows(self.uniform(live), masses) > 0

    def covariance(self, statistics: csr_array, chances: Array, masses: Array | None = None) -> Array:
        """Add up, with the signed `masses`, the covariance of the statistics of a path from each node."""
        masses = self.root if masses is None else masses
        if self.edges > _EDGES_WORTH_PRUNING and 2 * np.count_nonzero(chances) < self.edges:
            edges = np.flatnonzero(chances)
            part, kept = self.part(edges)
            return part.covariance(statistics[edges], chances[edges], masses[kept])
        size, origins = statistics.shape[1], np.flatnonzero(masses)
        require_memory(8 * size * (4 * size + 2 * len(origins)), f"the covariance of {size:,} statistics")
        flows = self.flows(chances, masses)
        sparse = statistics.indptr, statistics.indices, statistics.data
        half, means = np.empty((size, size)), np.empty((len(origins), size))
        block = max(_BLOCK_ENTRIES // self.nodes, 8)
        for low in range(0, size, block):
            check_limits("covariance of the statistics")
            width = min(block, size - low)
            strip, onward = np.zeros((size, width)), np.zeros((self.nodes, width))
            kernels.second_moments(self.starts, self.targets, chances, flows, *sparse, low, strip, onward)
            half[:, low : low + width], means[:, low : low + width] = strip, onward[origins]
        half += half.T
        weighted = means.T * masses[origins]
        half -= weighted @ means if len(origins) > 1 else weighted * means
        return half
