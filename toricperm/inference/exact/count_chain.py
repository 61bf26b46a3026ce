"""A chain on the counts of listed cells, which steps along listed moves (Diaconis and Sturmfels)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from toricperm.data.ballots import Ballots
from toricperm.inference.exact.listing import Listing
from toricperm.inference.exact.random_bits import below, uniform
from toricperm.inference.exact.sampler import Batch
from toricperm.inference.exact.step_length import hypergeometric, step_length
from toricperm.inference.exact.tables import Tables
from toricperm_backends.jit import bare_kernel, inlined
from toricperm_backends.sparse_rows import Array, SparseRows, offsets

_MOSTLY_APPLICABLE = 0.8


class Moves(NamedTuple):
    """Move m is the entries `starts[m]:starts[m + 1]`: its positive side from the rarest cell up, then its negative.

    The first cell of each side is an anchor, and `middles[m]` is where the second side starts. Cell c anchors the
    moves `anchored[firsts[c]:firsts[c + 1]]`. A move is `square` if it is 1, 1, -1, -1.
    """

    starts: Array
    middles: Array
    cells: Array
    values: Array
    square: Array
    firsts: Array
    anchored: Array


def _arranged(moves: SparseRows, expected: Array) -> Moves:
    order = np.lexsort((expected[moves.columns].astype(np.float32), moves.values < 0, moves.entry_rows))
    cells, values = moves.columns[order].astype(np.uint32), moves.values[order].astype(np.int64)
    middles = moves.starts[:-1] + moves.positive_part().lengths
    square = (moves.lengths == 4) & (np.add.reduceat(abs(values), moves.starts[:-1]) == 4)
    anchors = cells[np.concatenate([moves.starts[:-1], middles])]
    firsts = offsets(np.bincount(anchors, minlength=moves.width))
    anchored = np.argsort(anchors, kind="stable") % len(moves)
    return Moves(moves.starts.astype(np.int64), middles, cells, values, square, firsts, anchored)


@inlined
def _draw_step(stream: Array, counts: Array, moves: Moves, move: int) -> int:
    first = moves.starts[move]
    if not moves.square[move]:
        return step_length(stream, counts, moves.cells, moves.values, first, moves.starts[move + 1])
    a, b = counts[moves.cells[first]], counts[moves.cells[first + 1]]
    c, d = counts[moves.cells[first + 2]], counts[moves.cells[first + 3]]
    return int(hypergeometric(stream, a + b + c + d, a + c, a + d) - a)


@inlined
def _record(counts: Array, out: Tables, table: int) -> None:
    entry = out.starts[table]
    for cell in range(len(counts)):
        out.cells[entry], out.counts[entry] = cell, counts[cell]
        entry += counts[cell] > 0
    out.starts[table + 1] = entry


@bare_kernel
def _run_blind(stream: Array, counts: Array, moves: Moves, spacing: int, out: Tables) -> int:
    accepted = 0
    for table in range(len(out.starts) - 1):
        for _ in range(spacing):
            move = below(stream, len(moves.square))
            step = _draw_step(stream, counts, moves, move)
            for entry in range(moves.starts[move], moves.starts[move + 1]):
                counts[moves.cells[entry]] += step * moves.values[entry]
            accepted += step != 0
        _record(counts, out, table)
    return accepted


@inlined
def _anchor_weight(counts: Array, moves: Moves, move: int, step: int) -> float:
    """Return the chance of proposing this move after the step, times the number of cells that are then filled."""
    weight = 0.0
    for entry in (moves.starts[move], moves.middles[move]):
        cell = moves.cells[entry]
        weight += (counts[cell] + step * moves.values[entry] > 0) / (
            moves.firsts[cell + 1] - moves.firsts[cell]
        )
    return weight


@bare_kernel
def _run_at_hand(stream: Array, counts: Array, moves: Moves, spacing: int, out: Tables, index: Array) -> int:
    """Draw a filled cell, then a move that it anchors. Any move that applies has a filled anchor.

    The step has the conditional law along the move, so the Hastings ratio is that of the chances of the move.
    """
    filled, positions, size, accepted = index[0], index[1], 0, 0
    for cell in range(len(counts)):
        filled[size], positions[cell] = cell, size
        size += counts[cell] > 0
    for table in range(len(out.starts) - 1):
        for _ in range(spacing):
            cell = filled[below(stream, size)]
            choices = moves.firsts[cell + 1] - moves.firsts[cell]
            if not choices:
                continue
            move = moves.anchored[moves.firsts[cell] + below(stream, choices)]
            step = _draw_step(stream, counts, moves, move)
            if not step:
                continue
            new_size = size
            for entry in range(moves.starts[move], moves.starts[move + 1]):
                count = counts[moves.cells[entry]]
                new_size += np.int64(count + step * moves.values[entry] > 0) - np.int64(count > 0)
            here, there = _anchor_weight(counts, moves, move, 0), _anchor_weight(counts, moves, move, step)
            if uniform(stream) * here * new_size >= there * size:
                continue
            accepted += 1
            for entry in range(moves.starts[move], moves.starts[move + 1]):
                cell = np.int64(moves.cells[entry])
                if not counts[cell]:
                    filled[size], positions[cell] = cell, size
                    size += 1
                counts[cell] += step * moves.values[entry]
                if not counts[cell]:
                    size -= 1
                    filled[positions[cell]], positions[filled[size]] = filled[size], positions[cell]
        _record(counts, out, table)
    return accepted


@dataclass(frozen=True)
class CountChain:
    listing: Listing
    moves: Moves
    at_hand: bool
    entries: int

    @classmethod
    def of(cls, listing: Listing, moves: SparseRows, total: int) -> CountChain:
        """Moves are drawn blindly only if the fitted counts say that most of them apply."""
        arranged = _arranged(moves, listing.expected)
        filled = -np.expm1(-listing.expected[arranged.cells] / abs(arranged.values))
        sides = np.multiply.reduceat(
            filled, np.column_stack([arranged.starts[:-1], arranged.middles]).ravel()
        )
        at_hand = sides.reshape(-1, 2).max(axis=1).mean() < _MOSTLY_APPLICABLE
        return cls(listing, arranged, bool(at_hand), min(total, len(listing)))

    @property
    def step_cost(self) -> float:
        return (30 if self.at_hand else 60) * (1 + 4 * (1 - float(self.moves.square.mean())))

    @property
    def record_cost(self) -> float:
        return 3 * len(self.listing)

    @property
    def least_spacing(self) -> int:
        return max(self.entries // 2, 2)

    def state_of(self, data: Ballots | Array) -> Array:
        return self.listing.counts_of(data)

    def run(self, stream: Array, state: Array, tables: int, spacing: int) -> Batch:
        out = Tables.room(tables, self.entries)
        if self.at_hand:
            accepted = _run_at_hand(
                stream, state, self.moves, spacing, out, np.zeros((2, len(state)), np.int64)
            )
        else:
            accepted = _run_blind(stream, state, self.moves, spacing, out)
        return Batch(out.filled(), accepted, tables * spacing)
