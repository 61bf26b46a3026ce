"""Families with a factor for each set, fitted as one matrix-scaling problem between each two places.

By Csiszár's Theorem 3.11, such a law chooses each next set in proportion to its factor. The likelihood of
any prefix is then a product of multinomial logits, so it is concave, and each place has factors of its own.
"""

from functools import partial

import numpy as np
from scipy import sparse

from toricperm.estimation.newton import Point, maximise
from toricperm.estimation.toric.choices import ChoiceEstimate, ChoiceFamily
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array, offsets

_DENSE_SETS = 300  # Up to here a dense matrix is quicker than conjugate gradients.


class _Logits:
    """`choices` marks the sets (columns) that may follow each set. `anchors` has one column of each block."""

    concave = True

    def __init__(self, choices: sparse.csr_array, leaving: Array, arriving: Array, anchors: Array) -> None:
        self.dense = len(arriving) <= _DENSE_SETS
        self.choices = choices.toarray() if self.dense else choices
        self.transposed, self.leaving, self.arriving, self.anchors = (self.choices.T, leaving, arriving, anchors)

    def __call__(self, theta: Array) -> Point:
        factors = np.exp(theta)
        totals = self.choices @ factors
        expected = factors * (self.transposed @ (self.leaving / totals))
        value = float((self.arriving * theta).sum() - (self.leaving * np.log(totals)).sum())
        information = partial(self._information, factors, totals, expected)
        return Point(value, self.arriving - expected, (self.arriving + expected) / 2, information)

    def _information(self, factors: Array, totals: Array, expected: Array) -> Array:
        """Scaling a whole block changes nothing, so its anchor is held still."""
        roots = self.choices * factors * (np.sqrt(self.leaving) / totals)[:, None]
        information = np.diag(expected) - roots.T @ roots
        information[self.anchors, self.anchors] += expected[self.anchors]
        return information


class SetChoices(ChoiceFamily):
    """Each set has a factor, which the edges into it share, and is a statistic."""

    method = "newton"

    def factors(self, edges: Array) -> Array:
        return self.graph.targets[edges]

    def _blocks(self, forwards: Array, backwards: Array) -> tuple[Array, Array]:
        """Split each node into an exit and an entry, and label the strong components of the edges between.

        Edges may be crossed in the directions marked. Return the labels of the exits, and those of the entries.
        """
        from scipy.sparse.csgraph import connected_components

        nodes = self.graph.node_count
        exits, entries = self.graph.sources, self.graph.targets + nodes
        tails = np.concatenate([exits[forwards], entries[backwards]])
        heads = np.concatenate([entries[forwards], exits[backwards]])
        arcs = sparse.csr_array((np.ones(len(tails)), (tails, heads)), shape=(2 * nodes, 2 * nodes))
        labels = connected_components(arcs, connection="strong")[1]
        return labels[:nodes], labels[nodes:]

    def _independent(self, live: Array, spanning: Array | None, budget: Budget) -> Array:
        """The sets that one block of edges leads to have a known total, so one of them is redundant."""
        edges, blocks = np.flatnonzero(live), self._blocks(live, live)[1]
        nodes, first = np.unique(self.graph.targets[edges], return_index=True)
        redundant = len(nodes) - 1 - np.unique(blocks[nodes][::-1], return_index=True)[1]
        return np.sort(self.statistics[edges[np.delete(first, redundant)]].indices)

    def candidate_edges(self, support: Array) -> tuple[Array, bool]:
        """Between two places this is a transportation problem: an edge can carry flow if it lies on a cycle."""
        live = super().candidate_edges(support)[0]
        exits, entries = self._blocks(live, support)
        return live & (exits[self.graph.sources] == entries[self.graph.targets]), True

    def from_choices(self, counts: Array, budget: Budget) -> ChoiceEstimate:
        graph, firsts = self.graph, self.graph.starts[:-2]
        leaving, arriving = (np.bincount(ends, counts, graph.node_count) for ends in (graph.sources, graph.targets))
        asked = leaving[graph.sources] > 0
        exit_labels, entry_labels = self._blocks(asked, counts > 0)
        exits, entries = exit_labels[graph.sources], entry_labels[graph.targets]
        inside, sets = asked & (exits == entries), np.flatnonzero(arriving)
        rows = offsets(np.bincount(graph.sources[inside], minlength=graph.node_count)[leaving > 0])
        choices = sparse.csr_array((np.ones(rows[-1]), np.searchsorted(sets, graph.targets[inside]), rows))
        anchors = np.unique(entry_labels[sets], return_index=True)[1]
        objective = _Logits(choices, leaving[leaving > 0], arriving[sets], anchors)
        maximum = maximise(objective, np.log(arriving[sets]) / 2, budget)
        theta = np.zeros(graph.node_count)
        theta[sets] = maximum.theta
        depths = _depths(exits[asked & ~inside], entries[asked & ~inside], 2 * graph.node_count)[entries]
        live = depths == np.minimum.reduceat(depths, firsts)[graph.sources]
        logs = np.where(live, theta[graph.targets], -np.inf)
        logs -= np.logaddexp.reduceat(logs, firsts)[graph.sources]
        # Where no ballot goes on, the choice is known only if it is among the sets of one block.
        mixed = np.append(np.minimum.reduceat(entries, firsts) < np.maximum.reduceat(entries, firsts), False)
        return ChoiceEstimate(logs, mixed & (leaving == 0), len(sets) - len(anchors), maximum.iterations)


def _depths(above: Array, below: Array, size: int) -> Array:
    """Rank the blocks, given that the factors of each block `below` vanish beside those of its block `above`.

    A set from which no ballot goes on must choose by the same ranks, or the law would not be a limit of the family.
    """
    depths = np.zeros(size, np.int64)
    while (depths[below] <= depths[above]).any():
        np.maximum.at(depths, below, depths[above] + 1)
    return depths
