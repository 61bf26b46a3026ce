"""Sums over J(P) for genotypes read with errors: the E step.

The events are decided one at a time along a linear extension. All that the past passes on is the set of later
events that an absent one has blocked, so histories that block the same set share a node. The paths of the
resulting diagram are the order ideals, and it is usually far smaller than J(P): fifteen unrelated events have
32,768 ideals and 16 nodes. One backward and one forward pass then serve a whole block of genotypes at once.
"""

import math
from typing import NamedTuple

import numpy as np

from toricperm.data.genotypes import Genotypes
from toricperm_backends.jit import kernel
from toricperm_backends.sparse_rows import Array

# The inner loops run over this many genotypes at once, which lets the compiler use vector instructions.
BLOCK = 64
# Building the diagram compares the nodes of a level in pairs, and each takes two rows of `BLOCK` floats in the passes.
MOST_NODES = 1 << 14
# Dividing a count by a smaller probability could overflow.
_LEAST_PROBABILITY = 1e-290


class Blocks(NamedTuple):
    """Distinct genotypes, `BLOCK` at a time. An unobserved cell is 0 in both `present` and `absent`."""

    present: Array  # block, event, place
    absent: Array
    weights: Array  # block, place
    ones: float  # how many cells were read as present
    cells: float  # how many cells were observed


def in_blocks(genotypes: Genotypes) -> Blocks:
    padding = -len(genotypes.counts) % BLOCK
    patterns = np.pad(genotypes.patterns, ((0, padding), (0, 0)), constant_values=-1)
    patterns = patterns.reshape(-1, BLOCK, len(genotypes.events)).transpose(0, 2, 1)
    return Blocks(
        np.ascontiguousarray(patterns == 1, float),
        np.ascontiguousarray(patterns == 0, float),
        np.pad(genotypes.counts, (0, padding)).reshape(-1, BLOCK).astype(float),
        float(genotypes.counts @ (genotypes.patterns == 1).sum(axis=1)),
        float(genotypes.counts @ (genotypes.patterns >= 0).sum(axis=1)),
    )


@kernel
def _narrow_extension(below: Array, above: Array) -> Array:
    """Return a linear extension that finishes with each event's successors soon after that event."""
    n = len(below)
    order = np.empty(n, np.int64)
    placed = 0
    for level in range(n):
        best = 1 << 30
        for event in range(n):
            if placed >> event & 1 or below[event] & ~placed:
                continue
            after = placed | 1 << event
            cost = 0
            for other in range(n):
                if after >> other & 1 and above[other] & ~after:
                    cost += 2 * n
                elif other != event and above[event] >> other & 1 and not below[other] & ~after:
                    cost -= 1
            if cost < best:
                best, order[level] = cost, event
        placed |= 1 << order[level]
    return order


@kernel
def ideal_diagram(below: Array) -> Array:
    """Return a row for each node but the last: its event, and the next node without it and with it.

    A blocked event has -1 for the latter. The result is empty if there would be more than `MOST_NODES` nodes.
    """
    n = len(below)
    above = np.zeros(n, np.int64)
    for upper in range(n):
        for lower in range(n):
            above[lower] |= (below[upper] >> lower & 1) << upper
    # After k events there are at most min(2^k, 2^(n - k)) nodes.
    room = min(MOST_NODES, 4 << n // 2) + 2
    nodes, blocked = np.empty((room, 3), np.int64), np.empty(room, np.int64)
    blocked[0] = 0
    first, end = 0, 1
    for event in _narrow_extension(below, above):
        count = end
        for node in range(first, end):
            if count >= MOST_NODES:
                return nodes[:0]
            nodes[node, 0], nodes[node, 2] = event, -1
            for side in range(1, 2 if blocked[node] >> event & 1 else 3):
                state = (blocked[node] | above[event] if side == 1 else blocked[node]) & ~(1 << event)
                blocked[count] = state
                target = end
                while blocked[target] != state:
                    target += 1
                nodes[node, side] = target
                count += target == count
        first, end = end, count
    return nodes[:first]


@kernel
def expected_counts(nodes: Array, blocks: Blocks, parameters: Array, hits: Array, trials: Array) -> float:
    """Return the log-likelihood at `parameters`: one for each event, and then the error rate.

    Each is the chance of a coin. `trials` gets how often the coin is expected to have been tossed, given the
    data, and `hits` how often it came up.
    """
    n, last = len(parameters) - 1, len(nodes)
    error = parameters[n]
    present, absent, weights = blocks.present, blocks.absent, blocks.weights
    read_on, read_off = np.empty((n, BLOCK)), np.empty((n, BLOCK))
    suffix, prefix = np.ones((last + 1, BLOCK)), np.empty((last + 1, BLOCK))
    occurred, declined, misread = np.zeros((n, BLOCK)), np.zeros((n, BLOCK)), np.zeros(BLOCK)
    flow = np.empty(BLOCK)
    log_likelihood = 0.0
    for block in range(len(weights)):
        for event in range(n):
            for k in range(BLOCK):
                one, zero = present[block, event, k], absent[block, event, k]
                read_on[event, k] = 1 - one - zero + (1 - error) * one + error * zero
                read_off[event, k] = 1 - one - zero + error * one + (1 - error) * zero
        for node in range(last - 1, -1, -1):
            event, off, on = nodes[node, 0], nodes[node, 1], nodes[node, 2]
            theta = 0.0 if on < 0 else parameters[event]
            on = max(on, 0)
            for k in range(BLOCK):
                flow[k] = (1 - theta) * read_off[event, k] * suffix[off, k]
            if theta:
                for k in range(BLOCK):
                    flow[k] += theta * read_on[event, k] * suffix[on, k]
            for k in range(BLOCK):
                suffix[node, k] = flow[k]
        prefix.fill(0.0)
        for k in range(BLOCK):
            if weights[block, k] > 0:
                if suffix[0, k] < _LEAST_PROBABILITY:
                    return -math.inf
                log_likelihood += weights[block, k] * math.log(suffix[0, k])
                prefix[0, k] = weights[block, k] / suffix[0, k]
        for node in range(last):
            event, off, on = nodes[node, 0], nodes[node, 1], nodes[node, 2]
            theta = 0.0 if on < 0 else parameters[event]
            for k in range(BLOCK):
                flow[k] = (1 - theta) * prefix[node, k] * read_off[event, k]
            for k in range(BLOCK):
                prefix[off, k] += flow[k]
            if on < 0:
                continue
            for k in range(BLOCK):
                declined[event, k] += flow[k] * suffix[off, k]
                flow[k] = theta * prefix[node, k] * read_on[event, k]
            for k in range(BLOCK):
                prefix[on, k] += flow[k]
            for k in range(BLOCK):
                truly = flow[k] * suffix[on, k]
                occurred[event, k] += truly
                misread[k] += truly * (absent[block, event, k] - present[block, event, k])
    for event in range(n):
        hits[event] = occurred[event].sum()
        trials[event] = hits[event] + declined[event].sum()
    # Every 1 that was true has been taken off, which leaves the false ones.
    hits[n], trials[n] = misread.sum() + blocks.ones, blocks.cells
    return log_likelihood
