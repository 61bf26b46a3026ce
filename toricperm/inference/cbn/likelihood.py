"""The exact likelihood of genotypes that are read with errors, and the E step.

A point holds theta for each event, then the rate of false positives, and then that of false negatives.

The connected components of a poset are independent. Each has its own decision diagram, and its own tally of the
genotypes on its events, which is short where the events are few or rare. One pass up a diagram and one down then serve
a whole block of genotypes at once.
"""

import math
from typing import NamedTuple

import numpy as np

from toricperm.combinatorics.posets.poset import Poset
from toricperm.data.genotypes import Genotypes
from toricperm.errors import TooLarge
from toricperm.inference.cbn.diagram import NONE, deciding_order, ideal_diagram
from toricperm.inference.cbn.neighbours import OPEN, mixed, relation_matrix, spread
from toricperm_backends.jit import bare_kernel, kernel
from toricperm_backends.sparse_rows import Array

# The inner loops run over up to this many genotypes at once, which lets the compiler use vector instructions.
BLOCK = 128
# Each node takes two rows of `BLOCK` floats in the passes.
MOST_NODES = 1 << 16
# The chance of a genotype on many more events could round to 0.
MOST_EVENTS = 500
# Dividing a count by a smaller probability could overflow.
_LEAST_PROBABILITY = 1e-290


class Readings(NamedTuple):
    """Genotypes as the kernels take them. They need not be distinct."""

    cells: Array  # event, genotype: 1, 0, or -1 for unobserved
    words: Array  # genotype, word: the same, in two bits an event
    counts: Array
    margins: Array  # event, cell + 1: the number of samples


class Sums(NamedTuple):
    """The diagrams and tallies of some components, end to end. `starts` is empty if a diagram was too large."""

    starts: Array  # component, and one more: where it starts in each of the four arrays below
    events: Array
    nodes: Array  # Their events are numbered within the component.
    weights: Array
    cells: Array  # For each component, a row of its tally for each event.


def readings_of(genotypes: Genotypes) -> Readings:
    cells, counts = np.array(genotypes.patterns.T, np.int8, order="C"), genotypes.counts.astype(float)
    words, margins = np.zeros((len(counts), (len(cells) + 31) // 32), np.int64), np.zeros((len(cells), 3))
    _pack(cells, counts, words, margins)
    return Readings(cells, words, counts, margins)


@bare_kernel
def _pack(cells: Array, counts: Array, words: Array, margins: Array) -> None:
    for row in range(len(counts)):
        for event in range(len(cells)):
            words[row, event >> 5] |= (cells[event, row] + 1) << 2 * (event & 31)
            margins[event, cells[event, row] + 1] += counts[row]


def sums_over(genotypes: Genotypes, poset: Poset) -> Sums:
    """Prepare the sums for a poset whose elements are the events, in their order."""
    if len(poset) > MOST_EVENTS:
        raise TooLarge(f"a network of {len(poset):,} events is past the limit of {MOST_EVENTS}")
    sums = component_sums(relation_matrix(poset), np.arange(len(poset)), readings_of(genotypes), MOST_NODES)
    if not len(sums.starts):
        raise TooLarge(f"J(P) is too large to sum over: its diagram has more than {MOST_NODES:,} nodes")
    return sums


def e_step(sums: Sums, point: Array) -> tuple[float, Array, Array]:
    """Return the log-likelihood, the hits and the trials of `expected_counts`."""
    hits, trials, parts = np.empty((3, len(point)))
    return expected_counts(sums, point, hits, trials, parts), hits, trials


@kernel
def _tally(readings: Readings, events: Array, weights: Array, cells: Array) -> int:
    """Write the distinct genotypes on some events to `cells` and their counts to `weights`; return their number."""
    if len(events) == 1:
        for code in range(3):
            cells[code], weights[code] = code - 1, readings.margins[events[0], code]
        return 3
    words, counts = readings.words, readings.counts
    mask, bits = np.zeros(words.shape[1], np.int64), 2
    for event in events:
        mask[event >> 5] |= 3 << 2 * (event & 31)
    while 1 << bits < 3 * len(counts) and bits < 2 * len(events) + 2:
        bits += 1
    table, rows, distinct = np.zeros(1 << bits, np.int32), np.empty(len(counts), np.int64), 0
    for row in range(len(counts)):
        code = mixed(np.uint64(0), 1)
        for word in range(len(mask)):
            code = mixed(code, words[row, word] & mask[word])
        slot = np.int64(code >> np.uint64(64 - bits))
        while table[slot]:
            difference = 0
            for word in range(len(mask)):
                difference |= (words[row, word] ^ words[rows[table[slot] - 1], word]) & mask[word]
            if not difference:
                break
            slot = (slot + 1) & (len(table) - 1)
        if not table[slot]:
            rows[distinct], weights[distinct] = row, 0.0
            distinct += 1
            table[slot] = distinct
        weights[table[slot] - 1] += counts[row]
    for place in range(len(events)):
        source, target = readings.cells[events[place]], cells[place * distinct :]
        for k in range(distinct):
            target[k] = source[np.uint64(rows[k])]
    return distinct


@kernel
def _induced(below: Array, events: Array) -> Array:
    own = np.empty((len(events), len(events)), np.bool_)
    for upper in range(len(events)):
        for lower in range(len(events)):
            own[upper, lower] = below[events[upper], events[lower]]
    return own


@kernel
def component_sums(below: Array, wanted: Array, readings: Readings, most_nodes: int) -> Sums:
    """Prepare the sums over the components that hold any of the `wanted` events."""
    n, rows = len(below), max(len(readings.counts), 3)
    starts, events, nodes = np.zeros((n + 1, 4), np.int64), np.empty(n, np.int64), np.empty((0, 3), np.int64)
    weights, cells = np.empty(3 * n + n // 2 * rows), np.empty(n * rows, np.int8)
    marks, queue, count = np.zeros(n, np.int8), np.empty(n, np.int64), 0
    marks.fill(OPEN)
    for seed in wanted:
        if marks[seed] != OPEN:
            continue
        queue[0] = seed
        size = spread(below, marks, queue)
        start = starts[count]
        own, order = events[start[0] : start[0] + size], deciding_order(_induced(below, queue[:size]))
        for place in range(size):
            own[place] = queue[order[place]]
        room, diagram = 2 * size, nodes[:0]
        while not len(diagram):
            if room >= most_nodes:
                return Sums(starts[:0], events, nodes, weights, cells)
            room = min(4 * room, most_nodes)
            diagram = ideal_diagram(_induced(below, own), room)
        earlier, nodes = nodes, np.empty((len(nodes) + len(diagram), 3), np.int64)
        for node in range(len(nodes)):
            for side in range(3):
                nodes[node, side] = earlier[node, side] if node < start[1] else diagram[node - start[1], side]
        distinct = _tally(readings, own, weights[start[2] :], cells[start[3] :])
        count += 1
        starts[count, 0], starts[count, 1] = start[0] + size, len(nodes)
        starts[count, 2], starts[count, 3] = start[2] + distinct, start[3] + size * distinct
    return Sums(starts[: count + 1], events[: starts[count, 0]], nodes, weights, cells)


@bare_kernel
def _pass_up(nodes: Array, theta: Array, off_read: Array, on_read: Array, value: Array, width: int) -> None:
    """Give each node the chance of the readings of its events."""
    for k in range(width):
        value[0, k] = 1.0
    for node in range(1, len(nodes)):
        event, off, on = nodes[node, 0], nodes[node, 1], nodes[node, 2]
        if event == NONE:
            for k in range(width):
                value[node, k] = value[off, k] * value[on, k]
        elif on == NONE:
            for k in range(width):
                value[node, k] = value[off, k] * off_read[event, k]
        else:
            chance = theta[event]
            for k in range(width):
                without = (1 - chance) * off_read[event, k] * value[off, k]
                value[node, k] = without + chance * on_read[event, k] * value[on, k]


@kernel
def _pass_down(
    nodes: Array, off_read: Array, on_read: Array, theta: Array, value: Array, slope: Array, ways: Array, width: int
) -> None:
    """Spread the `slope` of the log-likelihood from the start to each node.

    `ways[0]` gets the samples in which each event could have occurred and did not, and `ways[1]` those where it did.
    """
    # The compiler does not vectorise a loop that adds one row of an array to another, so the row is copied first.
    flow = np.empty(width)
    for node in range(len(nodes) - 1, 0, -1):
        event = nodes[node, 0]
        for k in range(width):
            flow[k] = slope[node, k]
        for side in range(2):
            child, sibling = nodes[node, 1 + side], nodes[node, 2 - side]
            if event == NONE:
                for k in range(width):
                    slope[child, k] += flow[k] * value[sibling, k]
            elif sibling == NONE:
                for k in range(width):
                    slope[child, k] += flow[k] * off_read[event, k]
            elif child != NONE:
                chance, read = (theta[event], on_read) if side else (1 - theta[event], off_read)
                for k in range(width):
                    ways[side, event, k] += chance * read[event, k] * flow[k] * value[child, k]
                    slope[child, k] += chance * read[event, k] * flow[k]


@bare_kernel
def _emptied(row: Array, width: int) -> float:
    total = 0.0
    for k in range(width):
        total, row[k] = total + row[k], 0.0
    return total


@kernel
def expected_counts(sums: Sums, point: Array, hits: Array, trials: Array, parts: Array) -> float:
    """Return the log-likelihood of the components at a point. `parts` gets that of each, at one of its events.

    Each parameter is the chance of a coin. `trials` gets how often the coin is expected to have been tossed, given the
    data, and `hits` how often it came up.
    """
    n, starts = len(point) - 2, sums.starts
    false_positive, false_negative = point[n], point[n + 1]
    most_events = most_nodes = 0
    for component in range(len(starts) - 1):
        most_events = max(most_events, starts[component + 1, 0] - starts[component, 0])
        most_nodes = max(most_nodes, starts[component + 1, 1] - starts[component, 1])
    off_read, on_read = np.empty((most_events, BLOCK)), np.empty((most_events, BLOCK))
    value, slope = np.empty((most_nodes, BLOCK)), np.empty((most_nodes, BLOCK))
    ways, occurred, theta = np.zeros((2, most_events, BLOCK)), np.zeros((most_events, BLOCK)), np.empty(most_events)
    true_ones, false_ones, true_zeros, false_zeros = np.zeros(BLOCK), np.zeros(BLOCK), np.zeros(BLOCK), np.zeros(BLOCK)
    for i in range(n + 2):
        hits[i] = trials[i] = parts[i] = 0.0
    log_likelihood = 0.0
    for component in range(len(starts) - 1):
        start, end = starts[component], starts[component + 1]
        events, nodes, rows = sums.events[start[0] : end[0]], sums.nodes[start[1] : end[1]], end[2] - start[2]
        own, last = 0.0, len(nodes) - 1
        for place in range(len(events)):
            theta[place] = point[events[place]]
        for first in range(0, rows, BLOCK):
            width, weights = min(rows - first, BLOCK), sums.weights[start[2] + first :]
            for place in range(len(events)):
                cells = sums.cells[start[3] + place * rows + first :]
                for k in range(width):
                    seen, missed = cells[k] == 1, cells[k] == 0
                    off_read[place, k] = false_positive if seen else 1 - false_positive if missed else 1.0
                    on_read[place, k] = 1 - false_negative if seen else false_negative if missed else 1.0
            _pass_up(nodes, theta, off_read, on_read, value, width)
            for node in range(len(nodes)):
                for k in range(width):
                    slope[node, k] = 0.0
            for k in range(width):
                if weights[k] > 0:
                    if value[last, k] < _LEAST_PROBABILITY:
                        return -math.inf
                    own += weights[k] * math.log(value[last, k])
                    slope[last, k] = weights[k] / value[last, k]
            _pass_down(nodes, off_read, on_read, theta, value, slope, ways, width)
            for place in range(len(events)):
                cells = sums.cells[start[3] + place * rows + first :]
                for k in range(width):
                    seen, missed, truly = cells[k] == 1, cells[k] == 0, ways[1, place, k]
                    true_ones[k] += truly if seen else 0.0
                    false_ones[k] += weights[k] - truly if seen else 0.0
                    true_zeros[k] += weights[k] - truly if missed else 0.0
                    false_zeros[k] += truly if missed else 0.0
                for k in range(width):
                    occurred[place, k] += ways[1, place, k]
                    ways[1, place, k] = 0.0
        for place in range(len(events)):
            hits[events[place]] = _emptied(occurred[place], min(rows, BLOCK))
            trials[events[place]] = hits[events[place]] + _emptied(ways[0, place], min(rows, BLOCK))
        parts[events[0]] = own
        log_likelihood += own
    for k in range(BLOCK):
        hits[n], trials[n] = hits[n] + false_ones[k], trials[n] + false_ones[k] + true_zeros[k]
        hits[n + 1], trials[n + 1] = hits[n + 1] + false_zeros[k], trials[n + 1] + false_zeros[k] + true_ones[k]
    return log_likelihood
