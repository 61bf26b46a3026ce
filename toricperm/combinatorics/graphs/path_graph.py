"""The graphs whose paths are a model's outcomes: their paths, listed and numbered, and sums over them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType

import numpy as np

from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array, offsets, spans


def _passes() -> ModuleType:
    """Listing and numbering paths needs no numba, so the kernels load only when a sum is asked for."""
    from toricperm.combinatorics.graphs import passes

    return passes


@dataclass(frozen=True, eq=False, repr=False)
class PathGraph:
    """An acyclic graph in which edge e places the item `items[e]`, from node `sources[e]` to a later one, `targets[e]`.

    The edges out of node v are `starts[v]:starts[v + 1]`, sorted by item. Node 0 is the root. Whatever speaks of
    levels or of whole paths needs a graph in which all paths run from the root to the last node.
    """

    starts: Array
    sources: Array
    targets: Array
    items: Array

    @staticmethod
    def of_edges(sources: Array, targets: Array, items: Array, nodes: int) -> PathGraph:
        starts = offsets(np.bincount(sources, minlength=nodes))
        return PathGraph(starts, sources.astype(np.int32), targets.astype(np.int32), items.astype(np.int8))

    @staticmethod
    def of_cells(count: int) -> PathGraph:
        """Return a graph with one edge an outcome."""
        zeros = np.zeros(count, np.int32)
        return PathGraph.of_edges(zeros, zeros + 1, zeros, 2)

    @staticmethod
    def of_prefixes(orderings: Array) -> PathGraph:
        """Return the tree of prefixes of sorted orderings, with its leaves merged. Each has one of the last edges."""
        sources, items = [], []
        new, node, nodes = np.arange(len(orderings)) == 0, np.zeros(len(orderings), int), 1
        for column in orderings.T:
            new[1:] |= column[1:] != column[:-1]
            sources.append(node[new])
            items.append(column[new])
            node, nodes = nodes + np.cumsum(new) - 1, nodes + int(new.sum())
        end = nodes - len(orderings)
        targets = np.minimum(np.arange(1, nodes), end)
        return PathGraph.of_edges(np.concatenate(sources), targets, np.concatenate(items), end + 1)

    def part(self, edges: Array) -> tuple[PathGraph, Array]:
        """Return the graph of these edges, and which nodes it keeps."""
        sources, targets, kept = self.sources[edges], self.targets[edges], np.zeros(self.node_count, bool)
        kept[sources] = kept[targets] = True
        number = np.cumsum(kept) - 1
        return PathGraph.of_edges(number[sources], number[targets], self.items[edges], number[-1] + 1), kept

    @property
    def node_count(self) -> int:
        return len(self.starts) - 1

    @property
    def edge_count(self) -> int:
        return len(self.targets)

    @cached_property
    def root(self) -> Array:
        """A unit mass at the root."""
        return (np.arange(self.node_count) == 0).astype(float)

    @cached_property
    def levels(self) -> Array:
        """The nodes that k edges reach are `levels[k]:levels[k + 1]`."""
        bounds = [0, 1]
        while bounds[-1] < self.node_count:
            bounds.append(int(self.targets[self.starts[bounds[-2]] : self.starts[bounds[-1]]].max()) + 1)
        return np.array(bounds)

    @property
    def length(self) -> int:
        """The number of edges on a path."""
        return len(self.levels) - 2

    @property
    def edge_levels(self) -> Array:
        """The edges that fill place k, counted from 0, are `edge_levels[k]:edge_levels[k + 1]`."""
        return self.starts[self.levels[:-1]]

    @cached_property
    def places(self) -> Array:
        """The place, counted from 0, that each edge fills."""
        return np.repeat(np.arange(self.length, dtype=np.int8), np.diff(self.edge_levels))

    @cached_property
    def available(self) -> Array:
        """For each node, the bit mask of the items on the edges out of it."""
        return np.append(np.add.reduceat(1 << self.items.astype(np.int64), self.starts[:-2]), 0)

    @cached_property
    def completions(self) -> Array:
        """The number of paths from each node to the end."""
        counts: Array = np.ones(self.node_count, np.int64 if self.length <= 20 else object)
        for size in range(self.length - 1, -1, -1):
            first, last = self.levels[size : size + 2]
            onward = counts[self.targets[self.starts[first] : self.starts[last]]]
            counts[first:last] = np.add.reduceat(onward, self.starts[first:last] - self.starts[first])
        return counts

    @property
    def path_count(self) -> int:
        return int(self.completions[0])

    def paths(self) -> Array:
        """Return every path as a row of edges, in the lexicographic order of `items[paths]`."""
        require_memory(self.path_count * (4 * self.length + 32), f"a list of {self.path_count:,} orderings")
        paths = np.empty((self.path_count, self.length), np.int32)
        ends = np.zeros(1, np.int32)
        for place in range(self.length):
            edges = spans(self.starts[ends], self.starts[ends + 1] - self.starts[ends])[1]
            ends = self.targets[edges]
            paths[:, place] = np.repeat(edges, self.completions[ends].astype(np.int64))
        return paths

    @cached_property
    def _paths_passed(self) -> Array:
        """For each edge, the number of ways to finish through an earlier edge out of its source."""
        onward = self.completions[self.targets]
        before = np.cumsum(onward) - onward  # An overflow here cancels in the difference.
        return before - before[self.starts[self.sources]]

    def path_index(self, paths: Array) -> Array:
        """Return the position in `paths()` of each row of edges."""
        return self._paths_passed[paths].sum(axis=-1)

    def paths_at(self, indices: Sequence[int] | Array) -> Array:
        """Return the rows of `paths()` at these positions, without listing the others."""
        rest: Array = np.array(indices, self.completions.dtype, ndmin=1)
        paths = np.empty((len(rest), self.length), np.int32)
        node = np.zeros(len(rest), np.int32)
        for place in range(self.length):
            edge = self.starts[node]
            while (beyond := rest >= (onward := self.completions[self.targets[edge]])).any():
                rest[beyond] -= onward[beyond]
                edge += beyond
            paths[:, place], node = edge, self.targets[edge]
        return paths

    def edges_of(self, orderings: Array) -> Array:
        """Return the edge that each row of items takes at each place, and -1 from the first place where it has none."""
        return _passes().follow(self.starts, self.targets, self.available, np.array(orderings, np.int16, order="C"))

    def backward(self, weights: Array) -> tuple[Array, Array]:
        """Return log of the sum of exp(weight) over the paths from each node, and each edge's share of that sum."""
        return _passes().backward(self.starts, self.targets, weights)

    def longest(self, weights: Array) -> Array:
        """Return the greatest weight of a path from each node."""
        return _passes().longest(self.starts, self.targets, weights)

    def flows(self, chances: Array, masses: Array | None = None) -> Array:
        """Return the flow along each edge when `masses`, by default 1 at the root, set out from the nodes."""
        return _passes().forward(self.starts, self.targets, chances, self.root if masses is None else masses)

    def walk(self, chances: Array, count: int, rng: np.random.Generator) -> Array:
        """Return random paths."""
        require_memory(24 * count * self.length, f"a sample of {count:,} ballots")
        return _passes().walk(self.starts, self.targets, chances, rng.random((count, self.length)))

    def uniform(self, live: Array) -> Array:
        """Return the chances of the edges when all the paths within `live` are equally likely."""
        return self.backward(np.where(live, 0.0, -np.inf))[1]

    def on_paths(self, live: Array, masses: Array | None = None) -> Array:
        """Mark the edges that lie on a path within `live` from the root, or from `masses`, to an end."""
        return self.flows(self.uniform(live), masses) > 0
