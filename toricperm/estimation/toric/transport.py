"""The S model on complete and top-k ballots, as one matrix-scaling problem between each two places.

By Theorem 3.11, S gives each set a factor, and chooses the next set in proportion to it. The likelihood of
any prefix is then a product of multinomial logits, so it is concave, and each place has factors of its own.
"""

from functools import partial

import numpy as np
from scipy import sparse

from toricperm.estimation.newton import Point, maximise
from toricperm.estimation.toric.family import Family
from toricperm_backends.sparse_rows import Array, offsets

_DENSE_SETS = 300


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


def transport_weights(family: Family, counts: Array) -> tuple[Array, int, int]:
    """Return the log-chance of each edge, and the numbers of determined parameters and of steps."""
    graph = family.graph
    leaving, arriving = (np.bincount(ends, counts, graph.nodes) for ends in (graph.sources, graph.targets))
    asked = leaving[graph.sources] > 0
    labels = family.blocks(asked, counts > 0)
    exits, entries = labels[graph.sources], labels[graph.targets + graph.nodes]
    # An edge can carry flow only if it lies on a cycle of the transportation problem.
    inside, sets = asked & (exits == entries), np.flatnonzero(arriving)
    rows = offsets(np.bincount(graph.sources[inside], minlength=graph.nodes)[leaving > 0])
    choices = sparse.csr_array((np.ones(rows[-1]), np.searchsorted(sets, graph.targets[inside]), rows))
    anchors = np.unique(labels[sets + graph.nodes], return_index=True)[1]
    objective = _Logits(choices, leaving[leaving > 0], arriving[sets], anchors)
    maximum = maximise(objective, np.log(arriving[sets]) / 2)
    theta = np.zeros(graph.nodes)
    theta[sets] = maximum.theta
    depths = _depths(exits[asked & ~inside], entries[asked & ~inside], len(labels))[entries]
    live = depths == np.minimum.reduceat(depths, graph.starts[:-2])[graph.sources]
    logs = np.where(live, theta[graph.targets], -np.inf)
    logs -= np.logaddexp.reduceat(logs, graph.starts[:-2])[graph.sources]
    return logs, len(sets) - len(anchors), maximum.iterations


def _depths(above: Array, below: Array, size: int) -> Array:
    """Rank the blocks, given that the factors of each block `below` vanish beside those of its block `above`.

    A set from which no ballot goes on must choose by the same ranks, or the law would not be a limit of S.
    """
    depths = np.zeros(size, np.int64)
    while (depths[below] <= depths[above]).any():
        np.maximum.at(depths, below, depths[above] + 1)
    return depths
