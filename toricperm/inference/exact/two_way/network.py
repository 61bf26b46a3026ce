"""The tables with given margins, as the paths of a network that fills one cell at each step.

A node is what is left of the row totals and of the column in hand. Given the node, the next cell is hypergeometric,
and adds a convex term to the statistic. Rows that the statistic treats alike are kept sorted, so that their
permutations share a node. An edge is left out if every table through it is at least as extreme as the observed one.
"""

from typing import NamedTuple

import numpy as np

from toricperm_backends.jit import bare_kernel, inlined, kernel
from toricperm_backends.sparse_rows import Array

_NEGLIGIBLE = 1e-17  # A term that is this share of a sum no longer changes it.
COUNTS_A_CALL = 5_000_000  # About a tenth of a second.
_SCATTER = np.uint64(0x9E3779B97F4A7C15)


class Terms(NamedTuple):
    """Row i is of the kind `kinds[i]`, and has less than `radices[i]` left. The last radix is for the column.

    A count x in column j adds `own[j, kind, x]` to the statistic. A row with x left for the columns from j on adds at
    least `least[j, kind, x]`, and exactly that if j is the last.
    """

    kinds: Array
    radices: Array
    column_totals: Array
    own: Array
    least: Array


class Edges(NamedTuple):
    """Node v has the edges `starts[v]:starts[v + 1]`. Each has its other end, its term and its chance."""

    starts: Array
    ends: Array
    terms: Array
    chances: Array

    def part(self, first: int, end: int) -> "Edges":
        return self._replace(starts=self.starts[first : end + 1])


class Span(NamedTuple):
    """For each node, the least and the greatest sum of terms on its paths from the source, or on those to the sink."""

    low: Array
    high: Array

    def lacking(self, threshold: float) -> "Span":
        return Span(threshold - self.high, threshold - self.low)

    @classmethod
    def empty(cls, nodes: int) -> "Span":
        return cls(np.full(nodes, np.inf), np.full(nodes, -np.inf))


@inlined
def _sink_into_order(state: Array, kinds: Array, row: int) -> None:
    while row and kinds[row - 1] == kinds[row] and state[row - 1] > state[row]:
        state[row - 1], state[row] = state[row], state[row - 1]
        row -= 1


@inlined
def _next_key(terms: Terms, column: int, row: int, count: int, state: Array, after: Array) -> int:
    """The last cell of a column is forced, and so is the last cell of a row. Both are filled at once."""
    rows, closing = len(terms.kinds), column == len(terms.column_totals) - 2
    if closing and row == rows - 2:
        return 0
    for each in range(rows + 1):
        after[each] = state[each]
    after[row], after[rows] = 0 if closing else state[row] - count, state[rows] - count
    _sink_into_order(after, terms.kinds, row)
    if row == rows - 2:
        after[row + 1], after[rows] = state[row + 1] - after[rows], terms.column_totals[column + 1]
        _sink_into_order(after, terms.kinds, row + 1)
    key = 0
    for each in range(rows, -1, -1):
        key = key * terms.radices[each] + after[each]
    return key


@bare_kernel
def branch(
    terms: Terms,
    column: int,
    row: int,
    keys: Array,
    lacking: Span,
    first: int,
    out: Edges,
    extreme: Array,
    scratch: Array,
) -> tuple[int, bool]:
    """Write the edges of some nodes from `first` on. Return the next node, and whether `out` is too full for it.

    An edge has the key of its end. `lacking` spans what the paths to each node lack to be extreme, and `extreme` gets
    the chance of the edges that are left out for being sure to add that. In the last layer, so are those sure not to.
    """
    rows, kinds, state, after = len(terms.kinds), terms.kinds, scratch[0], scratch[1]
    closing, with_last = column == len(terms.column_totals) - 2, row == rows - 2
    own, later = terms.own[column, kinds[row]], terms.least[column + 1, kinds[row]]
    own_last, later_last = terms.own[column, kinds[-1]], terms.least[column + 1, kinds[-1]]
    edge, work = out.starts[first], COUNTS_A_CALL
    for node in range(first, len(keys)):
        if work < 0:
            return node, False
        key, allowed, others = keys[node], lacking.high[node], 0
        for each in range(rows + 1):
            key, state[each] = divmod(key, terms.radices[each])
        for each in range(rows):
            others += state[each] * (each > row)
            if each < row or (each > row and not with_last):
                allowed -= terms.least[column + (each < row), kinds[each], state[each]]
        good, drawn, needed = state[row], state[rows], lacking.low[node] if closing and with_last else -np.inf
        mode = int((good + 1.0) * (drawn + 1.0) / (good + others + 2.0))
        low, high = max(drawn - others, 0), min(good, drawn)
        mode, kept, left_out = min(max(mode, low), high), 0.0, 0.0
        # Chances are found outwards from the mode, by ratios, so that even far tails keep all their digits.
        for step in (1, -1):
            count, chance, before = mode, 1.0, np.inf
            while True:
                term, rest = own[count], later[good - count]
                if with_last:
                    term, rest = term + own_last[drawn - count], rest + later_last[others - drawn + count]
                if step < 0 and count == mode:
                    pass
                elif term + rest < needed:
                    kept += chance
                elif term + rest < allowed:
                    if edge == len(out.ends):
                        return node, True
                    out.ends[edge] = _next_key(terms, column, row, count, state, after)
                    out.terms[edge], out.chances[edge] = term + rest * closing, chance
                    edge, kept = edge + 1, kept + chance
                else:
                    left_out += chance
                    if term + rest > before and chance < _NEGLIGIBLE * left_out:
                        break
                if count == (high if step > 0 else low) or chance == 0:
                    break
                spare, before = others - drawn + count, term + rest
                if step > 0:
                    chance *= float(good - count) * (drawn - count) / ((count + 1.0) * (spare + 1.0))
                else:
                    chance *= float(count) * spare / ((good - count + 1.0) * (drawn - count + 1.0))
                count, work = count + step, work - 1
        scale = 1 / (kept + left_out)
        for each in range(out.starts[node], edge):
            out.chances[each] *= scale
        extreme[node], out.starts[node + 1] = left_out * scale, edge
    return len(keys), False


@inlined
def _slot(slots: Array, distinct: Array, bits: int, key: int) -> np.int64:
    slot = np.int64(np.uint64(key) * _SCATTER >> np.uint64(64 - bits))
    while slots[slot] >= 0 and distinct[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def numbered(keys: Array, numbers: Array) -> int:
    """Number the keys as they first occur. Move the distinct ones to the front, and return how many they are."""
    bits, found = 10, 0
    slots = np.full(1 << bits, -1, np.int32)
    for edge in range(len(keys)):
        slot = _slot(slots, keys, bits, keys[edge])
        if slots[slot] < 0:
            slots[slot], keys[found] = found, keys[edge]
            found += 1
        numbers[edge] = slots[slot]
        if 3 * found > len(slots):
            bits += 2
            slots = np.full(1 << bits, -1, np.int32)
            for number in range(found):
                slots[_slot(slots, keys, bits, keys[number])] = number
    return found


@bare_kernel
def carry_forward(edges: Edges, past: Span, reach: Array, next_past: Span, next_reach: Array) -> None:
    """Find the span of the paths to each next node, and their chance."""
    for node in range(len(reach)):
        for edge in range(edges.starts[node], edges.starts[node + 1]):
            end = edges.ends[edge]
            next_past.low[end] = min(next_past.low[end], past.low[node] + edges.terms[edge])
            next_past.high[end] = max(next_past.high[end], past.high[node] + edges.terms[edge])
            next_reach[end] += reach[node] * edges.chances[edge]


@bare_kernel
def carry_back(edges: Edges, next_future: Span, future: Span) -> None:
    for node in range(len(future.low)):
        for edge in range(edges.starts[node], edges.starts[node + 1]):
            future.low[node] = min(future.low[node], next_future.low[edges.ends[edge]] + edges.terms[edge])
            future.high[node] = max(future.high[node], next_future.high[edges.ends[edge]] + edges.terms[edge])


@bare_kernel
def reverse(edges: Edges, out: Edges) -> None:
    """Group the edges by their other ends. `out.starts` holds where each group ends, and then where it starts."""
    for node in range(len(edges.starts) - 1):
        for edge in range(edges.starts[node], edges.starts[node + 1]):
            place = out.starts[edges.ends[edge]] = out.starts[edges.ends[edge]] - 1
            out.ends[place], out.terms[place], out.chances[place] = node, edges.terms[edge], edges.chances[edge]
