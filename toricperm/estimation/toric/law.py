"""A law on the paths of a graph, given by the chance of each edge."""

import heapq
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from toricperm.combinatorics.graphs.path_graph import PathGraph
from toricperm.combinatorics.posets.ideal_lattice import IdealLattice
from toricperm.estimation.estimate import Law
from toricperm.estimation.toric.observations import pieces_of
from toricperm_backends.sparse_rows import Array


class PathLaw(Law):
    """A path's probability is in proportion to exp of the sum of its `weights`. `live` edges can be taken.

    `undetermined` marks the nodes at which equally good fits choose the next item differently.
    """

    _missing_is_impossible = True

    def __init__(self, graph: PathGraph, weights: Array, undetermined: Array | None = None) -> None:
        self.graph, self.n, self.weights, self.live = graph, graph.length, weights, weights > -np.inf
        self.undetermined = np.zeros(graph.node_count, bool) if undetermined is None else undetermined
        if not self.live.all():
            self.live = graph.on_paths(self.live)
        values, self.chances = graph.backward(np.where(self.live, weights, -np.inf))
        edges = np.flatnonzero(self.live)
        self.log_chances = np.full(graph.edge_count, -np.inf)
        self.log_chances[edges] = weights[edges] + values[graph.targets[edges]] - values[graph.sources[edges]]

    @cached_property
    def on_boundary(self) -> bool:
        return not self.live.all()

    @cached_property
    def flows(self) -> Array:
        """The probability that a path takes each edge."""
        return self.graph.flows(self.chances)

    def log_probabilities(self, orderings: Array, tied: Array) -> Array:
        pieces = pieces_of(self.graph, orderings, tied)
        logs = np.append(self.log_chances, 0.0).take(pieces.paths) @ np.ones(pieces.paths.shape[1])
        if pieces.graph is not self.graph:
            np.add.at(logs, pieces.rows, pieces.graph.backward(self.log_chances[pieces.copies])[0][pieces.origins])
        return np.where(pieces.impossible, -np.inf, logs)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return self.graph.items[self.graph.walk(self.chances, count, rng)]

    @cached_property
    def determined_places(self) -> int:
        unknown = self.live & self.undetermined[self.graph.sources]
        return int(self.graph.places[unknown.argmax()]) if unknown.any() else self.n

    def determines(self, orderings: Array) -> Array:
        """A ballot's probability is known if all its steps are, or if a known step has no chance."""
        edges = self.graph.edges_of(orderings)
        # The node before each step; past a missing edge, the last node, at which nothing is chosen.
        nodes = np.pad(np.where(edges >= 0, self.graph.targets[edges], -1)[:, :-1], ((0, 0), (1, 0)))
        unknown = (orderings >= 0) & self.undetermined[nodes]
        known_so_far = np.cumsum(unknown, axis=1) == 0
        impossible = np.where(edges < 0, (orderings >= 0) & self._missing_is_impossible, False)
        impossible |= (orderings >= 0) & ((edges < 0) | ~self.live[edges]) & known_so_far
        return np.asarray(~unknown.any(axis=1) | impossible.any(axis=1))

    def place_marginals(self) -> Array:
        cells = self.graph.items.astype(int) * self.n + self.graph.places
        marginals = np.bincount(cells, self.flows, self.n**2).reshape(self.n, self.n)
        marginals[:, self.determined_places :] = np.nan
        return marginals

    def most_likely(self, count: int) -> Array:
        """Extend prefixes in order of their best completion, the longest first among equals."""
        graph, length = self.graph, self.determined_places
        best = graph.longest(np.where(graph.places < length, self.log_chances, 0.0))
        heap: list[tuple[int, int, tuple[int, ...], int]] = [(0, 0, (), 0)]
        found: list[tuple[int, ...]] = []
        while heap and len(found) < count:
            loss, _, prefix, node = heapq.heappop(heap)
            if len(prefix) == length:
                found.append(prefix)
                continue
            for edge in range(graph.starts[node], graph.starts[node + 1]):
                if self.live[edge]:
                    target = int(graph.targets[edge])
                    extra = round(1e10 * (best[node] - self.log_chances[edge] - best[target]))
                    heapq.heappush(heap, (loss + extra, -len(prefix), (*prefix, int(graph.items[edge])), target))
        return np.array(found, int).reshape(len(found), length)

    def continuations(self, heads: Array, groups: Sequence[int]) -> int:
        if isinstance(self.graph, IdealLattice) and not any(self.graph.predecessors) and self.live.all():
            return super().continuations(heads, groups)
        return self._live_continuations(heads, groups)

    def _live_continuations(self, heads: Array, groups: Sequence[int]) -> int:
        graph, level = self.graph, heads.shape[1]
        if isinstance(graph, IdealLattice):
            nodes = graph.index_of((1 << heads.astype(np.int64)).sum(axis=1))
        else:
            nodes = graph.targets[graph.edges_of(heads)[:, -1]] if level else np.zeros(len(heads), int)
        ways = np.bincount(nodes - graph.levels[level], minlength=graph.levels[level + 1] - graph.levels[level])
        ways = ways.astype(np.int64 if self.n <= 20 else object)
        for size in groups:
            sources, targets = self._joined(level, level + size)
            level += size
            reached = np.zeros(graph.levels[level + 1] - graph.levels[level], ways.dtype)
            np.add.at(reached, targets, ways[sources])
            ways = reached
        return int(ways.sum())

    def _joined(self, low: int, high: int) -> tuple[Array, Array]:
        """List the pairs of nodes, numbered within their levels, that live paths join."""
        graph, bounds = self.graph, self.graph.levels
        if high > low + 1:
            reach = sparse.eye_array(bounds[low + 1] - bounds[low], dtype=bool, format="csr")
            for level in range(low, high):
                pairs, shape = self._joined(level, level + 1), np.diff(bounds[level : level + 3])
                reach = reach @ sparse.csr_array((np.ones(len(pairs[0]), bool), pairs), shape=tuple(shape))
            return reach.nonzero()
        edges = slice(graph.starts[bounds[low]], graph.starts[bounds[high]])
        live = self.live[edges]
        return graph.sources[edges][live] - bounds[low], graph.targets[edges][live] - bounds[high]
