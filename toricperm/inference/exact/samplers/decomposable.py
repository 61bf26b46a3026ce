"""Independent draws from a fibre of a decomposable model of a table.

Its margins can be ordered so that each meets the earlier ones within just one of them. The cases of the table so far
are then matched at random with those of the next margin, within each cell of what the two share. That makes all lists
of cases in the fibre equally likely, which is the null law. A two-way table needs one such step.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from toricperm.inference.exact.samplers.sampler import Batch
from toricperm.inference.exact.tables import Tables
from toricperm.inference.random_draws import below, hypergeometric
from toricperm_backends.jit import kernel
from toricperm_backends.sparse_rows import Array, offsets

_CASES_A_CELL = 10  # Up to here, dealing the cases one by one beats a hypergeometric draw for each cell.


class _Splits(NamedTuple):
    """A forest whose roots are the cells of the first margin, and whose leaves are those of the table.

    The children of node v are `starts[v]:starts[v + 1]`. Its cases are drawn from the urn `urns[v]`, and each ball of
    the colour `colours[child]` goes to that child. `balls` counts each colour, and `held` each urn. Where the cases
    are few, `deck` has the balls of urn u from `bottoms[u]` on, each as its colour's place among the children.
    """

    roots: Array
    starts: Array
    urns: Array
    colours: Array
    balls: Array
    held: Array
    leaves: Array
    deck: Array
    bottoms: Array


@kernel
def _draw(stream: Array, splits: _Splits, out: Tables) -> None:
    roots, starts, urns, colours = splits.roots, splits.starts, splits.urns, splits.colours
    counts, balls, held, entry = np.zeros(len(colours), np.int64), splits.balls.copy(), splits.held.copy(), 0
    deck = splits.deck.copy()
    for table in range(len(out.starts) - 1):
        for node in range(len(counts)):
            counts[node] = roots[node] if node < len(roots) else 0
        for colour in range(len(balls)):
            balls[colour] = splits.balls[colour]
        for urn in range(len(held)):
            held[urn] = splits.held[urn]
        for node in range(len(urns)):
            child, waiting, undrawn = starts[node], counts[node], held[urns[node]]
            held[urns[node]] -= waiting
            if len(deck):
                bottom = splits.bottoms[urns[node]]
                for left in range(undrawn, undrawn - waiting, -1):
                    picked, top = np.uint64(bottom + below(stream, left)), np.uint64(bottom + left - 1)
                    deck[picked], deck[top] = deck[top], deck[picked]
                    counts[np.uint64(child + deck[top])] += 1
                continue
            while waiting:
                taken = hypergeometric(stream, undrawn, balls[colours[child]], waiting)
                undrawn -= balls[colours[child]]
                balls[colours[child]] -= taken
                counts[child], waiting, child = taken, waiting - taken, child + 1
        for cell in range(len(splits.leaves)):
            out.cells[entry], out.counts[entry] = cell, counts[splits.leaves[cell]]
            entry += out.counts[entry] > 0
        out.starts[table + 1] = entry


def _numbered(codes: Array) -> tuple[Array, Array]:
    """Return a cell of each class, and each cell's class."""
    return np.unique(codes, return_index=True, return_inverse=True)[1:]


@dataclass(frozen=True)
class DecomposableDraws:
    """A sampler that has no state, so that one step forgets everything."""

    splits: _Splits
    entries: int
    step_cost = 0.0
    least_spacing = 1

    @classmethod
    def of(cls, steps: Sequence[tuple[Array, Array]], counts: Array) -> DecomposableDraws | None:
        """Each step codes the listed cells by the next margin, and by what it shares with the earlier ones.

        Return None unless the cells are all that the margins allow, as structural zeros may prevent.
        """
        node = _numbered(steps[0][0])[1]
        roots = np.bincount(node, counts).astype(np.int64)
        nothing = np.zeros(0, np.int64)
        children, urns, colours, balls, held = [nothing], [nothing], [0 * roots], [nothing], [nothing]
        deck, dealt = [nothing], counts.sum() <= _CASES_A_CELL * len(counts)
        for margin, shared in steps[1:]:
            (coloured, colour), urn, parents = _numbered(margin), _numbered(shared)[1], _numbered(node)[0]
            children_cells, child = _numbered(node * len(coloured) + colour)
            children.append(np.bincount(node[children_cells]))
            if (children[-1] != np.bincount(urn[coloured])[urn[parents]]).any():
                return None
            urns.append(urn[parents] + sum(map(len, held)))
            colours.append(colour[children_cells] + sum(map(len, balls)))
            balls.append(np.bincount(colour, counts).astype(np.int64))
            held.append(np.bincount(urn, counts).astype(np.int64))
            if dealt:
                order = np.argsort(urn[coloured], kind="stable")
                places = np.arange(len(order)) - offsets(np.bincount(urn[coloured]))[urn[coloured][order]]
                deck.append(places.repeat(balls[-1][order]))
            node = child
        if len(colours[-1]) < len(counts):
            return None
        starts, leaves = len(roots) + offsets(np.concatenate(children)), node + sum(map(len, colours[:-1]))
        whole = map(np.concatenate, (urns, colours, balls, held, [leaves], deck))
        splits = _Splits._make([roots, starts, *whole, offsets(np.concatenate(held))])
        return cls(splits, int(min(len(counts), counts.sum())))

    @property
    def record_cost(self) -> float:
        nodes = len(self.splits.colours)
        return 4.0 * (nodes + len(self.splits.deck)) if len(self.splits.deck) else 45.0 * nodes

    def state_of(self, data: object) -> Array:
        return np.zeros(0)

    def run(self, stream: Array, state: Array, tables: int, spacing: int) -> Batch:
        _draw(stream, self.splits, out := Tables.room(tables, self.entries))
        return Batch(out.filled(), tables, tables)
