"""The chance, given the margins, of a two-way table that is at least as extreme as the observed one.

This is the network algorithm of Mehta and Patel (1983), by cells in place of columns, and run from both ends.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import inf, log, prod

import numpy as np

from toricperm.errors import TooLarge
from toricperm.inference.exact import costs
from toricperm.inference.exact.two_way.fourfold import fourfold_tail
from toricperm.inference.exact.two_way.network import (
    COUNTS_A_CALL,
    Edges,
    Span,
    Terms,
    branch,
    carry_back,
    carry_forward,
    numbered,
    reverse,
)
from toricperm.inference.exact.two_way.partial_sums import BUCKETS, Laws, extend, extreme_chance
from toricperm_backends.budget import Budget
from toricperm_backends.jobs import in_parallel
from toricperm_backends.sparse_rows import Array, offsets

ADDITIVE = ("probability", "deviance", "pearson")
_SUMS_A_CALL = 200_000  # What one call writes then stays in the cache.
_BYTES_AN_ENTRY = 100  # An edge and a partial sum at each end, with their share of the copies and of the nodes.


@dataclass
class _Allowance:
    """The partial sums that may still be merged, and the most edges or partial sums to hold."""

    merges: float
    entries: int
    budget: Budget

    @classmethod
    def of(cls, limited: bool, budget: Budget) -> "_Allowance":
        fitting = min(budget.memory_limit // _BYTES_AN_ENTRY, 2**31 - 1)
        if limited:
            return cls(costs.NETWORK_MERGES, min(costs.NETWORK_ENTRIES, fitting), budget)
        return cls(inf, fitting, budget)

    def require(self, merges: float = 0, entries: float = 0) -> None:
        if merges > self.merges or entries > self.entries:
            raise TooLarge("the network of this table does not fit in memory; independent draws can test it")

    def spend(self, merges: float) -> None:
        self.require(merges)
        self.merges -= merges

    def expect(self, merges: float = 0, entries: float = 0) -> None:
        """Give up on a forecast, unless the user has asked for the network at any cost."""
        if self.merges < inf:
            self.require(merges, entries)


@dataclass(frozen=True)
class _Network:
    """Layer k of `edges` leads from level k to level k + 1. `left_out` is the chance of the extreme paths it lacks."""

    edges: list[Edges]
    pasts: list[Span]
    left_out: float


def _terms(rows: Array, columns: Array, statistic: str, allowance: _Allowance) -> Terms:
    """Each term is tilted by a multiple of its count, which adds the same to every table.

    A row alone is then least where it is in proportion to the column totals, so that the sum of the rows' minima is a
    close bound for the table. The minimum of a sum of convex terms takes their smallest increments.
    """
    from scipy.special import gammaln, xlogy

    totals, kinds = np.unique(rows if statistic == "pearson" else np.full_like(rows, rows[-1]), return_inverse=True)
    radices = np.append(rows, columns.max()) + 1
    shape = len(columns), len(totals), int(rows[-1]) + 1
    allowance.require(entries=prod(shape) if prod(radices.tolist()) < 2**63 else inf)
    counts, expected = np.arange(shape[2], dtype=float), (columns[:, None] / rows.sum() * totals)[:, :, None]
    if statistic == "pearson":
        own = counts * (counts / expected - 2)
    else:
        own = (gammaln(counts + 1) if statistic == "probability" else xlogy(counts, counts)) - counts * np.log(expected)
    least, increments = np.zeros(shape), np.zeros((len(totals), 0))
    for column in reversed(range(len(columns))):
        increments = np.hstack([increments, np.diff(own[column, :, : columns[column] + 1])])
        increments = np.sort(increments, kind="stable")[:, : shape[2] - 1]
        least[column, :, 1 : increments.shape[1] + 1] = increments.cumsum(axis=1)
    least[-1] = own[-1]
    return Terms(kinds, radices, columns, own, least)


def _networks(terms: Terms, threshold: float, allowance: _Allowance) -> Iterator[_Network]:
    """Yield the network. If its last layer is too large to hold, yield it several times, with a share of that each."""
    rows, columns = len(terms.kinds), len(terms.column_totals)
    state = np.append(terms.radices[:-1] - 1, terms.column_totals[0])
    keys = np.array([state @ np.append(1, terms.radices[:-1].cumprod())])
    layers, pasts, reach, left_out, held = list[Edges](), [Span(np.zeros(1), np.zeros(1))], np.ones(1), 0.0, 0
    scratch, depth = np.zeros((2, rows + 1), np.int64), (rows - 1) * (columns - 1)
    for layer in range(depth):
        (column, row), is_last = divmod(layer, rows - 1), layer == depth - 1
        if layer:
            # Half the nodes may have as many edges as those before them. Layers grow up to the middle of the network.
            foreseen = len(keys) * len(layers[-1].ends) / (len(layers[-1].starts) - 1) / 2
            allowance.expect(4 * foreseen / costs.COUNTS_A_MERGE, held + foreseen * max(depth - 2 * layer, not is_last))
        size = min(len(keys) * int(min(terms.radices[row], terms.column_totals[column] + 1)), allowance.entries - held)
        out = Edges(np.zeros(len(keys) + 1, np.int64), np.empty(size, np.int64), np.empty(size), np.empty(size))
        lacking, extreme, node = pasts[-1].lacking(threshold), np.empty(len(keys)), 0
        while node < len(keys):
            allowance.budget.check(f"building the network, cell {layer + 1} of {depth}")
            node, full = branch(terms, column, row, keys, lacking, node, out, extreme, scratch)
            allowance.spend(COUNTS_A_CALL / costs.COUNTS_A_MERGE * (node < len(keys) and not full))
            if full:
                allowance.require(entries=0 if is_last and (size := out.starts[node]) > held else inf)
                out.starts[node:] = size
                share = Edges(out.starts, np.zeros(size, np.int32), out.terms[:size], out.chances[:size])
                yield _Network([*layers, share], pasts, 0.0)
                out.starts[:] = 0
        left_out += float(reach @ extreme)
        size = int(out.starts[-1])
        if not size:
            yield _Network([], pasts, left_out)
            return
        layers.append(Edges(out.starts, np.empty(size, np.int32), out.terms[:size], out.chances[:size]))
        keys = out.ends[: numbered(out.ends[:size], layers[-1].ends)].copy()
        pasts.append(Span.empty(len(keys)))
        carry_forward(layers[-1], pasts[-2], reach, pasts[-1], reach := np.zeros(len(keys)))
        held += size
    del out
    yield _Network(layers, pasts, left_out)


def _reversed(edges: Edges, nodes: int) -> Edges:
    out = Edges(np.bincount(edges.ends, minlength=nodes + 1).cumsum(), *map(np.empty_like, edges[1:]))
    reverse(edges, out)
    return out


class _Step:
    """The extension of `laws` to the nodes whose `edges` lead to them. `rest` spans the other half of their paths."""

    def __init__(self, laws: Laws, edges: Edges, rest: Span, threshold: float, near: float) -> None:
        self.laws, self.edges, self.near = laws, edges, near
        self.lacking = rest.lacking(threshold)
        # What each node takes in, which bounds both its work and its law.
        self.sizes = np.diff(offsets(np.diff(laws.starts)[edges.ends])[edges.starts]) + 1

    def write(self, first: int, end: int, out: Laws) -> bool:
        edges, lacking = self.edges.part(first, end), Span(*(side[first:end] for side in self.lacking))
        scratch, cuts = np.empty((4, self.sizes[first:end].max())), np.empty(np.diff(edges.starts).max() + 1, np.int64)
        return extend(self.laws, edges, lacking, self.near, out, scratch, cuts)

    def part(self, first: int, end: int) -> Laws:
        self.write(first, end, out := Laws.room(end - first, self.sizes[first:end].sum()))
        return out

    def whole(self, allowance: _Allowance) -> Laws:
        allowance.require(entries=self.sizes.max())
        allowance.spend(merges := int(self.sizes.sum()))
        out = Laws.room(len(self.sizes), min(merges, allowance.entries))
        for first, end in _parts(self.sizes):
            allowance.budget.check("adding up the paths of the network")
            allowance.require(entries=0 if self.write(first, end, out._replace(starts=out.starts[first:])) else inf)
        return Laws(out.starts, *(part[: out.starts[-1]] for part in out[1:]))


def _parts(sizes: Array) -> list[tuple[int, int]]:
    return list(pairwise([0, *(np.flatnonzero(np.diff(sizes.cumsum() // _SUMS_A_CALL)) + 1).tolist(), len(sizes)]))


def _meeting(steps: list[_Step], threshold: float, allowance: _Allowance) -> float:
    """The laws at the level where the two ends meet are the largest, so only a few nodes have theirs at a time."""
    small, large = sorted(steps, key=lambda step: step.sizes.sum())
    sizes = small.sizes + large.sizes // costs.LOOKUPS_A_MERGE
    allowance.require(entries=small.sizes.max())
    allowance.spend(sizes.sum())
    parts = _parts(sizes)

    def chances(first: int, end: int, budget: Budget) -> list[float]:
        found = []
        for nodes in parts[first:end]:
            budget.check(f"joining the halves of the network, at node {nodes[0]:,} of {len(sizes):,}")
            own = small.part(*nodes)
            index = np.empty(BUCKETS * np.diff(own.starts).max(), np.int64)
            found.append(extreme_chance(own, large.edges.part(*nodes), large.laws, threshold, index))
        return found

    # Each thread holds the law of a node, so very large ones are taken in turn.
    least = 8 if small.sizes.max() * allowance.budget.threads < allowance.entries / 4 else len(parts)
    return sum(chance for found in in_parallel(chances, len(parts), least, allowance.budget) for chance in found)


def _foreseen(history: list[int], period: int, layers: float) -> float:
    """Guess the size of the laws after more layers. Their growth over the last column slows, as sums coincide."""
    since = min(period, len(history) - 1)
    growth = max(history[-1] / history[-1 - since], 1) ** (1 / max(since, 1))
    return history[-1] * growth ** min(layers / 2, period + 1)


def _extreme_paths(network: _Network, period: int, threshold: float, near: float, allowance: _Allowance) -> float:
    """Grow the laws from the end where that is less work, until the ends are a layer each from one level."""
    layers, futures = network.edges, [Span(np.zeros(1), np.zeros(1))]
    for edges in reversed(layers):
        futures.insert(0, Span.empty(len(edges.starts) - 1))
        carry_back(edges, futures[1], futures[0])

    def step(side: int, laws: Laws) -> _Step:
        if side:
            return _Step(laws, layers[levels[1]], network.pasts[levels[1]], threshold, near)
        rest = futures[levels[0]]
        return _Step(laws, _reversed(layers[levels[0] - 1], len(rest.low)), rest, threshold, near)

    levels, histories = [1, len(layers) - 1], [[2], [2]]
    steps = [step(side, Laws.of_an_end()) for side in (0, 1)]
    while gap := levels[1] - levels[0]:
        side = int(steps[1].sizes.sum() < steps[0].sizes.sum())
        if (merges := int(steps[side].sizes.sum())) > costs.NETWORK_TRIAL:
            allowance.expect(merges * (gap + 2), _foreseen(histories[side], period, gap / 2))
        levels[side] += -1 if side else 1
        steps[side] = step(side, steps[side].whole(allowance))
        histories[side].append(len(steps[side].laws.sums))
    return _meeting(steps, threshold, allowance)


def two_way_tail(table: Array, statistic: str, budget: Budget, *, limited: bool = True) -> float:
    """Return the exact p-value of a table of at least two rows and two columns, none of them empty.

    Raise `TooLarge` if that needs more than the memory or, if it is `limited`, more than the default work.
    """
    if table.shape == (2, 2):
        return fourfold_tail(table, statistic)
    table = table.T if len(table) > table.shape[1] else table
    table = table[np.argsort(table.sum(axis=1), kind="stable")][:, np.argsort(table.sum(axis=0), kind="stable")]
    allowance, total = _Allowance.of(limited, budget), int(table.sum())
    terms = _terms(table.sum(axis=1), table.sum(axis=0), statistic, allowance)
    tolerance = 1e-9 + 4e-15 * total * log(total)
    threshold = float(terms.own[np.arange(table.shape[1]), terms.kinds[:, None], table].sum()) - tolerance
    # The bounds are long sums, whose rounding grows with the counts. They must never rule out a table wrongly.
    terms.least[:-1, :, 1:] -= 1e-12 * total * log(total)
    tail = 0.0
    for network in _networks(terms, threshold, allowance):
        tail += network.left_out
        if network.edges:
            tail += _extreme_paths(network, len(table) - 1, threshold, tolerance / 100, allowance)
    return min(tail, 1.0)
