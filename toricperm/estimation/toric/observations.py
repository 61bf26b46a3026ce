"""Ballots as parts of paths: edges that they certainly take, and stretches that they leave open."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from toricperm.combinatorics.graphs.passes import edge_totals
from toricperm.combinatorics.graphs.path_graph import PathGraph
from toricperm.combinatorics.permutations import item_levels
from toricperm.combinatorics.posets.ideal_lattice import IdealLattice
from toricperm.data.ballots import BLANK, Ballots
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array, spans


@dataclass(frozen=True)
class Pieces:
    """Ballot r takes the edges `paths[r]` (-1 where open), unless it is `impossible`.

    Ballot `rows[s]` also takes some path from node `origins[s]` of `graph` to an end. Edge e of that graph
    is a copy of the model's edge `copies[e]`; without ties, it is the model's own graph.
    """

    paths: Array
    impossible: Array
    rows: Array
    origins: Array
    graph: PathGraph
    copies: Array | slice
    root: int = 0


def pieces_of(graph: PathGraph, orderings: Array, tied: Array) -> Pieces:
    if tied.any():
        return _tied_pieces(graph, orderings, tied)
    paths = graph.edges_of(orderings)
    if orderings.shape[1] == graph.length and (paths[:, -1] >= 0).all():
        none = np.zeros(0, int)
        return Pieces(paths, np.zeros(len(paths), bool), none, none, graph, slice(None))
    lengths = (paths >= 0).sum(axis=1)
    impossible = lengths < (orderings != BLANK).sum(axis=1)
    rows = np.flatnonzero((lengths < graph.length) & ~impossible)
    origins = np.where(lengths[rows] > 0, graph.targets[paths[rows, lengths[rows] - 1]], 0)
    return Pieces(paths, impossible, rows, origins, graph, slice(None))


def _tied_pieces(graph: PathGraph, orderings: Array, tied: Array) -> Pieces:
    if not isinstance(lattice := graph, IdealLattice):
        return _tied_pieces_of_a_tree(graph, orderings, tied)
    listed = orderings != BLANK
    bits = np.where(listed, 1 << np.maximum(orderings, 0).astype(np.int64), 0)
    nodes = lattice.index_of(np.pad(np.cumsum(bits, axis=1), ((0, 0), (1, 0))))
    opens, closes = listed & ~tied, listed & ~np.pad(tied[:, 1:], ((0, 0), (0, 1)))
    impossible = (closes & (nodes[:, 1:] < 0)).any(axis=1)
    possible = ~impossible[:, None]
    before = nodes[:, :-1]
    edges = lattice.starts[before] + np.bitwise_count(lattice.available[before] & (bits - 1))
    paths = np.where(opens & closes & possible, edges, -1).astype(np.int32)
    long, short = opens & ~closes & possible, np.flatnonzero(~impossible & (nodes[:, -1] < graph.node_count - 1))
    rows = np.concatenate([np.nonzero(long)[0], short])
    first = np.concatenate([before[long], nodes[short, -1], [0]])
    last = np.concatenate([nodes[:, 1:][closes & ~opens & possible], np.full(len(short) + 1, graph.node_count - 1)])
    stretches, copies, origins = _stretches(graph, lattice.masks, first, last)
    return Pieces(paths, impossible, rows, origins[:-1], stretches, copies, int(origins[-1]))


def _tied_pieces_of_a_tree(tree: PathGraph, orderings: Array, tied: Array) -> Pieces:
    """Give each ballot a copy of the paths that agree with it. A blank ballot comes last, and stands for all paths."""
    n, count = tree.length, len(orderings)
    levels = np.vstack([item_levels(orderings, tied, n).T, np.zeros(n, int)])
    by_place = np.sort(levels, axis=1)
    ballot, node = np.arange(count + 1), np.zeros(count + 1, int)
    sources, copies, nodes = [], [], 0
    for place in range(n):
        source, edge = _edges_out_of(tree, node, nodes)
        agrees = levels[ballot[source], tree.items[edge]] == by_place[ballot[source], place]
        sources.append(nodes + source[agrees])
        copies.append(edge[agrees])
        ballot, node, nodes = ballot[source[agrees]], tree.targets[edge[agrees]], nodes + len(node)
    source, copied = np.concatenate(sources), np.concatenate(copies)
    # Edge e leads to node count + 1 + e. Under constraints a copy may stop short, so keep only the whole paths.
    size = nodes + len(node)
    graph = PathGraph.of_edges(source, np.arange(count + 1, size), tree.items[copied], size)
    stops_short = (np.diff(graph.starts) == 0) & (np.arange(size) < nodes)
    whole = graph.longest(np.where(stops_short[graph.targets], -np.inf, 0.0)) == 0
    kept = np.flatnonzero((whole & ~stops_short)[graph.targets])
    graph = PathGraph.of_edges(source[kept], graph.targets[kept], graph.items[kept], size)
    impossible, paths = (np.diff(graph.starts) == 0)[:count], np.full(orderings.shape, -1, np.int32)
    return Pieces(paths, impossible, np.arange(count), np.arange(count), graph, copied[kept], count)


def _edges_out_of(graph: PathGraph, nodes: Array, so_far: int) -> tuple[Array, Array]:
    """Return the edges out of these nodes, each after the position of its node. So many were listed before."""
    degrees = graph.starts[nodes + 1] - graph.starts[nodes]
    size = so_far + int(degrees.sum())
    require_memory(100 * size, f"the sums over ties, with over {size:,} edges,")
    return np.repeat(np.arange(len(nodes)), degrees), spans(graph.starts[nodes], degrees)[1]


def _stretches(graph: PathGraph, masks: Array, first: Array, last: Array) -> tuple[PathGraph, Array, Array]:
    """Copy the lattice between each `first` and `last`. A new node is a pair (node, the end it heads for)."""
    keys = first.astype(np.int64) * graph.node_count + last
    reached = np.zeros(0, np.int64)
    layers = []
    size = 0
    for low, high in zip(graph.levels[:-1], graph.levels[1:], strict=True):
        level = np.union1d(reached, keys[(first >= low) & (first < high)])
        node, end = np.divmod(level, graph.node_count)
        source, edge = _edges_out_of(graph, node, size)
        size += len(edge)
        inside = masks[end[source]] >> graph.items[edge] & 1 == 1
        source, edge = source[inside], edge[inside]
        reached = graph.targets[edge].astype(np.int64) * graph.node_count + end[source]
        layers.append((level, level[source], reached, edge))
    known, sources, targets, copies = map(np.concatenate, zip(*layers, strict=True))
    sources, targets = np.searchsorted(known, sources), np.searchsorted(known, targets)
    return (PathGraph.of_edges(sources, targets, graph.items[copies], len(known)), copies, np.searchsorted(known, keys))


@dataclass(frozen=True)
class Observations:
    """How often each edge is certainly taken, and the `masses` that set out on open stretches of `graph`.

    `graph`, `copies` and `root` are as in `Pieces`.
    """

    counts: Array
    total: float
    masses: Array
    graph: PathGraph
    copies: Array | slice
    root: int = 0

    @classmethod
    def of(cls, graph: PathGraph, data: Ballots | Array) -> Observations:
        return cls.of_ballots(graph, data) if isinstance(data, Ballots) else cls.of_counts(graph, data)

    @classmethod
    def of_counts(cls, graph: PathGraph, counts: Array) -> Observations:
        total = float(counts[: graph.starts[1]].sum())
        return cls(counts.astype(float), total, np.zeros(graph.node_count), graph, slice(None))

    @classmethod
    def of_ballots(cls, graph: PathGraph, ballots: Ballots) -> Observations:
        if not ballots.lengths.all():
            ballots = ballots.where(ballots.lengths > 0)
        pieces = pieces_of(graph, ballots.orderings, ballots.tied)
        weights = ballots.weighted_counts.astype(float)
        counts = edge_totals(pieces.paths, weights, graph.edge_count)
        masses = np.bincount(pieces.origins, weights[pieces.rows], pieces.graph.node_count).astype(float)
        return cls(counts, float(ballots.total), masses, pieces.graph, pieces.copies, pieces.root)

    @cached_property
    def complete(self) -> bool:
        return not self.masses.any()

    @property
    def has_ties(self) -> bool:
        return not isinstance(self.copies, slice)

    @cached_property
    def normaliser(self) -> Array:
        """The mass that the whole sample puts at the root."""
        return np.where(np.arange(self.graph.node_count) == self.root, self.total, 0.0)

    def folded(self, flows: Array) -> Array:
        """Add up the flows along the copies of each of the model's edges."""
        return flows if isinstance(self.copies, slice) else np.bincount(self.copies, flows, len(self.counts))

    def support(self, usable: Array | None = None) -> Array:
        """Mark the edges that a ballot may have taken, if it keeps to the `usable` edges of `graph`."""
        if self.complete:
            return self.counts > 0
        usable = np.ones(self.graph.edge_count, bool) if usable is None else usable
        return self.counts + self.folded(self.graph.on_paths(usable, self.masses)) > 0
