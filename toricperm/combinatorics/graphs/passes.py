"""The kernels behind the methods of a `PathGraph`.

The edges out of node v are `starts[v]:starts[v + 1]`. A node without any is an end.
"""

import numpy as np

from toricperm_backends.jit import kernel
from toricperm_backends.sparse_rows import Array


@kernel
def backward(starts: Array, targets: Array, weights: Array) -> tuple[Array, Array]:
    values, chances = np.zeros(len(starts) - 1), np.zeros(len(targets))
    for node in range(len(values) - 1, -1, -1):
        first, last = starts[node], starts[node + 1]
        if first == last:
            continue
        top = -np.inf
        for edge in range(first, last):
            top = max(top, weights[edge] + values[targets[edge]])
        values[node] = top
        if top > -np.inf:
            total = 0.0
            for edge in range(first, last):
                if weights[edge] > -np.inf:
                    chances[edge] = np.exp(weights[edge] + values[targets[edge]] - top)
                    total += chances[edge]
            for edge in range(first, last):
                chances[edge] /= total
            values[node] += np.log(total)
    return values, chances


@kernel
def longest(starts: Array, targets: Array, weights: Array) -> Array:
    values = np.zeros(len(starts) - 1)
    for node in range(len(values) - 1, -1, -1):
        if starts[node] < starts[node + 1]:
            values[node] = -np.inf
        for edge in range(starts[node], starts[node + 1]):
            values[node] = max(values[node], weights[edge] + values[targets[edge]])
    return values


@kernel
def forward(starts: Array, targets: Array, chances: Array, masses: Array) -> Array:
    through, flows = masses.copy(), np.zeros(len(targets))
    for node in range(len(masses)):
        for edge in range(starts[node], starts[node + 1]):
            flows[edge] = through[node] * chances[edge]
            through[targets[edge]] += flows[edge]
    return flows


@kernel
def _bit_count(mask: int) -> int:
    """The compiler turns this loop into one instruction."""
    count = 0
    while mask:
        mask &= mask - 1
        count += 1
    return count


@kernel
def follow(starts: Array, targets: Array, available: Array, orderings: Array) -> Array:
    """Return the edges that each row of items takes from node 0, and -1 from where there is none.

    `available` holds the mask of the items on the edges out of each node.
    """
    paths = np.full(orderings.shape, -1, np.int32)
    for row in range(len(orderings)):
        node = 0
        for place in range(orderings.shape[1]):
            item = np.int64(orderings[row, place])
            if item < 0 or not available[node] >> item & 1:
                break
            edge = starts[node] + _bit_count(available[node] & ((1 << item) - 1))
            paths[row, place], node = edge, targets[edge]
    return paths


@kernel
def edge_totals(paths: Array, counts: Array, edges: int) -> Array:
    """Add up the counts of the paths that take each edge."""
    totals = np.zeros(edges + 1)
    for row in range(len(paths)):
        for place in range(paths.shape[1]):
            totals[paths[row, place]] += counts[row]
    return totals[:-1]


@kernel
def walk(starts: Array, targets: Array, chances: Array, uniforms: Array) -> Array:
    """Return a random path from node 0 for each row of uniform numbers."""
    paths = np.zeros(uniforms.shape, np.int32)
    for row in range(len(uniforms)):
        node = 0
        for place in range(uniforms.shape[1]):
            left = uniforms[row, place]
            for edge in range(starts[node], starts[node + 1]):
                if chances[edge] > 0:
                    paths[row, place] = edge
                    left -= chances[edge]
                    if left < 0:
                        break
            node = targets[paths[row, place]]
    return paths
