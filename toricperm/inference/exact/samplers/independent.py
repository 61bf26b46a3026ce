"""Independent draws from a fibre of L.

The fibre fixes how many ballots go from each set to each next item. Matching at random, at every set, those
that arrive with those that leave makes all lists of ballots in the fibre equally likely, which is the null
law.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from toricperm.combinatorics.graphs.path_graph import PathGraph
from toricperm.data.ballots import BLANK, Ballots
from toricperm.inference.exact.samplers.sampler import Batch
from toricperm.inference.exact.tables import Tables
from toricperm.inference.random_draws import below, hypergeometric
from toricperm_backends.jit import kernel
from toricperm_backends.sparse_rows import Array

_STOPPED = -1


def flow_of(ballots: Ballots) -> tuple[PathGraph, Array]:
    """Return the graph of the sets that the ballots pass through, and the number of ballots on each edge.

    A top-k ballot leaves its last set by an edge of its own, which places `BLANK`, and then stays stopped.
    """
    width = ballots.orderings.shape[1]
    sources, targets, items, flows = [], [], [], []
    sets, node, nodes = np.zeros(len(ballots.counts), np.int64), np.zeros(len(ballots.counts), np.int64), 1
    for place, column in enumerate(ballots.orderings.T.astype(np.int64)):
        sets = np.where((column == BLANK) | (place == width - 1), _STOPPED, sets | 1 << column.clip(0))
        distinct, reached = np.unique(sets, return_inverse=True)
        _, first, edge = np.unique(node * (ballots.n + 1) + column, return_index=True, return_inverse=True)
        sources.append(node[first])
        items.append(column[first])
        node, nodes = nodes + reached, nodes + len(distinct)
        targets.append(node[first])
        flows.append(np.bincount(edge, ballots.counts).astype(np.int64))
    graph = PathGraph.of_edges(np.concatenate(sources), np.concatenate(targets), np.concatenate(items), nodes)
    return graph, np.concatenate(flows)


@kernel
def _draw(stream: Array, starts: Array, targets: Array, items: Array, flows: Array, out: Tables) -> None:
    """Follow the tree of prefixes. The ballots of a prefix draw their next edges from the urn of its set."""
    n, nodes = out.cells.shape[1], len(starts) - 1
    full = np.zeros(nodes, np.int64)
    for node in range(nodes):
        full[node] = flows[starts[node] : starts[node + 1]].sum()
    urn, held = flows.copy(), full.copy()
    edges, waiting, undrawn = np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(n, np.int64)
    entry = 0
    for table in range(len(out.starts) - 1):
        for edge in range(len(urn)):
            urn[edge] = flows[edge]
        for node in range(nodes):
            held[node] = full[node]
        place, edges[0], waiting[0], undrawn[0] = 0, -1, full[0], full[0]
        while place >= 0:
            edge = edges[place] + 1
            if waiting[place] == 1:
                ball, taken = below(stream, undrawn[place]), 1
                while ball >= urn[edge]:
                    ball -= urn[edge]
                    edge += 1
            else:
                taken = hypergeometric(stream, undrawn[place], urn[edge], waiting[place])
                undrawn[place] -= urn[edge]
            edges[place] = edge
            urn[edge] -= taken
            waiting[place] -= taken
            if taken and place < n - 1:
                place, node = place + 1, targets[edge]
                edges[place], waiting[place], undrawn[place] = starts[node] - 1, taken, held[node]
                held[node] -= taken
            elif taken:
                for k in range(n):
                    out.cells[entry, k] = items[edges[k]]
                out.counts[entry] = taken
                entry += 1
                while place >= 0 and not waiting[place]:
                    place -= 1
        out.starts[table + 1] = entry


@dataclass(frozen=True)
class IndependentDraws:
    """A sampler that has no state, so that one step forgets everything."""

    graph: PathGraph
    flows: Array
    entries: int
    step_cost = 0.0
    least_spacing = 1

    @classmethod
    def of(cls, ballots: Ballots) -> IndependentDraws:
        graph, flows = flow_of(ballots)
        log_paths = graph.backward(np.zeros(graph.edge_count))[0][0]
        return cls(graph, flows, min(ballots.total, round(np.exp(log_paths)) + 1))

    @property
    def record_cost(self) -> float:
        return 25 * self.entries * self.graph.length

    def state_of(self, data: Ballots | Array) -> Array:
        return np.zeros(0)

    def run(self, stream: Array, state: Array, tables: int, spacing: int) -> Batch:
        graph, out = self.graph, Tables.room(tables, self.entries, self.graph.length)
        _draw(stream, graph.starts, graph.targets, graph.items, self.flows, out)
        return Batch(out.filled(), tables, tables)
