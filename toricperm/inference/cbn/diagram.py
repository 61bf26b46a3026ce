"""A decision diagram whose branches are the order ideals of a connected poset.

A node stands for the events that are still open, and for those that an absent event has just blocked. It decides an
open event that has no open one below it. When the open events fall into unrelated parts, the node is a product of one
for each. Histories that leave the same events open share a node, so a tree needs about three nodes an event, however
many ideals it has.
"""

import numpy as np

from toricperm.inference.cbn.neighbours import JOINED, OPEN, ascending, lower_covers, spread
from toricperm_backends.jit import bare_kernel, kernel
from toricperm_backends.sparse_rows import Array

# In a node's row, the event of a product, and the branch on which a blocked event would have occurred.
NONE = -1
# An event's state at a node, if it is neither `OPEN` nor, for a moment, `JOINED`.
_DECIDED, _BLOCKED = 0, 2


@kernel
def deciding_order(below: Array) -> Array:
    """Return a linear extension that soon cuts the poset into parts: the reverse of an elimination by least degree."""
    n = len(below)
    linked = lower_covers(below)[0]
    degree, above, order = np.zeros(n, np.int64), np.zeros(n, np.int64), np.empty(n, np.int64)
    for upper in range(n):
        for lower in range(n):
            above[lower] += below[upper, lower]
            linked[lower, upper] |= linked[upper, lower]
    for event in range(n):
        for other in range(n):
            degree[event] += linked[event, other]
    for place in range(n - 1, -1, -1):
        last = -1
        for event in range(n):
            if above[event] == 0 and (last < 0 or degree[event] < degree[last]):
                last = event
        order[place], above[last] = last, -1
        for event in range(n):
            above[event] -= below[last, event]
            if linked[last, event]:
                linked[event, last] = False
                degree[event] -= 1
                for other in range(n):
                    if linked[last, other] and other != event and not linked[event, other]:
                        linked[event, other] = True
                        degree[event] += 1
    return order


@bare_kernel
def _node_of(states: Array, sizes: Array, table: Array, count: int) -> int:
    """Return the node whose state is that in row `count`, which is `count` itself if the state is new."""
    code = size = 0
    for event in range(states.shape[1]):
        code = (code * 1_000_003 + states[count, event]) & 0xFFFFFFFFFF
        size += states[count, event] != _DECIDED
    slot = (code ^ code >> 17) % len(table)
    while size and table[slot]:
        differences = 0
        for event in range(states.shape[1]):
            differences += states[table[slot], event] != states[count, event]
        if not differences:
            return table[slot]
        slot = (slot + 1) % len(table)
    if not size:
        return 0
    table[slot], sizes[count] = count, size
    return count


@kernel
def ideal_diagram(below: Array, room: int) -> Array:
    """Return a row for each node: its event, and the nodes that follow without it and with it.

    The events must be numbered along a linear extension. Node 0 is the end, the last is the start, and each points to
    earlier ones. The result is empty if there would be more than `room` nodes.
    """
    n = len(below)
    states, sizes = np.zeros((room + 3, n), np.int8), np.zeros(room + 3, np.int64)
    nodes, table = np.zeros((room + 3, 3), np.int64), np.zeros(2 * room + 7, np.int64)
    queue = np.empty(n, np.int64)
    for event in range(n):
        states[1, event] = OPEN
    sizes[1], node, count = n, 1, 2
    while node < count:
        if count > room:
            return nodes[:0]
        state, first, blocked = states[node], 0, 0
        for event in range(n - 1, -1, -1):
            first = event if state[event] != _DECIDED else first
            blocked += state[event] == _BLOCKED
        queue[0] = first
        is_product = 0 < blocked < sizes[node]
        if not blocked:
            is_product = spread(below, state, queue) < sizes[node]
        nodes[node, 0], nodes[node, 2] = NONE if is_product else first, NONE
        for side in range(1, 2 if blocked == sizes[node] else 3):
            for event in range(n):
                own = OPEN if state[event] == JOINED else state[event]
                if is_product:
                    own = own if (state[event] == OPEN) == (side == 1) else _DECIDED
                elif event == first:
                    own = _DECIDED
                elif side == 1 and own == OPEN and below[event, first]:
                    own = _BLOCKED
                states[count, event] = own
            nodes[node, side] = _node_of(states, sizes, table, count)
            count += nodes[node, side] == count
        for event in range(n):
            state[event] = OPEN if state[event] == JOINED else state[event]
        node += 1
    order = ascending(sizes[:count], n)
    for place in range(count):
        sizes[order[place]] = place
    ordered = np.empty((count, 3), np.int64)
    for place in range(count):
        event, off, on = nodes[order[place], 0], nodes[order[place], 1], nodes[order[place], 2]
        ordered[place, 0], ordered[place, 1], ordered[place, 2] = event, sizes[off], NONE if on == NONE else sizes[on]
    return ordered
