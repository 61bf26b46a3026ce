"""A chain on the counts of listed cells, which steps along listed moves (Diaconis and Sturmfels).

Indices are unsigned in these kernels, which spares each look-up the test for a negative index.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from toricperm.data.ballots import Ballots
from toricperm.inference.exact.listing import Listing
from toricperm.inference.exact.samplers.move_table import Anchors, Moves, Proposals, arranged, proposals_for
from toricperm.inference.exact.samplers.sampler import Batch
from toricperm.inference.exact.samplers.step_length import step_length
from toricperm.inference.exact.tables import Tables
from toricperm.inference.random_draws import below, hypergeometric, uniform
from toricperm_backends.jit import bare_kernel, inlined
from toricperm_backends.sparse_rows import Array, SparseRows

_SCAN_STEPS_TO_AN_INFORMED = 3  # A step from a filled cell costs about three steps of the scan.


@inlined
def _square_step(stream: Array, counts: Array, cells: Array, first: int) -> int:
    a, b = counts[cells[first]], counts[cells[np.uint64(first + 1)]]
    c, d = counts[cells[np.uint64(first + 2)]], counts[cells[np.uint64(first + 3)]]
    return int(hypergeometric(stream, a + b + c + d, a + c, a + d) - a)


@inlined
def _take_step(counts: Array, moves: Moves, first: int, length: int, step: int) -> None:
    for k in range(length):
        counts[moves.cells[np.uint64(first + k)]] += step * moves.values[np.uint64(first + k)]


@inlined
def _record(counts: Array, out: Tables, table: int) -> None:
    entry = np.uint64(out.starts[table])
    for cell in range(len(counts)):
        out.cells[entry], out.counts[entry] = cell, counts[cell]
        entry += np.uint64(counts[cell] > 0)
    out.starts[table + 1] = entry


@bare_kernel
def _scan_steps(stream: Array, counts: Array, moves: Moves, order: Array, steps: int) -> int:
    """Go round the cyclic `order` from a random place, either way. Each way is the other's reverse."""
    accepted = 0
    position, stride = below(stream, len(order)), 1 if below(stream, 2) else len(order) - 1
    for _ in range(steps):
        position += stride - len(order) * (position + stride >= len(order))
        move = order[np.uint64(position)]
        first = moves.starts[move]
        # In sparse counts, most moves fail at both anchors.
        if not (counts[moves.cells[first]] | counts[moves.cells[moves.middles[move]]]):
            continue
        if moves.square[move]:
            step = _square_step(stream, counts, moves.cells, first)
            _take_step(counts, moves, first, 4, step)
        else:
            last = moves.starts[move + 1]
            step = step_length(stream, counts, moves.cells, moves.values, first, last)
            _take_step(counts, moves, first, int(np.int64(last - first)), step)
        accepted += step != 0
    return accepted


@inlined
def _passes(stream: Array, counts: Array, moves: Moves, chances: Array, filled: int, move: int, step: int) -> bool:
    """The step has its conditional law, so only the move's chances enter the Hastings ratio."""
    filled_after, here, there = filled, 0.0, 0.0
    for entry in range(moves.starts[move], moves.starts[move + 1]):
        count = counts[moves.cells[entry]]
        filled_after += int(count + step * moves.values[entry] > 0) - int(count > 0)
    for side in range(2):
        entry = moves.middles[move] if side else moves.starts[move]
        count = counts[moves.cells[entry]]
        here += chances[move, side] * (count > 0)
        there += chances[move, side] * (count + step * moves.values[entry] > 0)
    return bool(uniform(stream) * here * filled_after < there * filled)


@bare_kernel
def _informed_steps(stream: Array, counts: Array, moves: Moves, anchors: Anchors, index: Array, steps: int) -> int:
    """Draw a filled cell, then a move that it anchors. Any move that applies has a filled anchor."""
    cells, places, filled, accepted = index[0], index[1], 0, 0
    for cell in range(len(counts)):
        cells[filled], places[cell] = cell, filled
        filled += counts[cell] > 0
    for _ in range(steps):
        cell = cells[below(stream, filled)]
        choices = int(np.int64(anchors.firsts[cell + 1] - anchors.firsts[cell]))
        if not choices:
            continue
        move = int(anchors.moves[anchors.firsts[cell] + below(stream, choices)])
        first, last = moves.starts[move], moves.starts[move + 1]
        if moves.square[move]:
            step = _square_step(stream, counts, moves.cells, first)
        else:
            step = step_length(stream, counts, moves.cells, moves.values, first, last)
        if step and _passes(stream, counts, moves, anchors.chances, filled, move, step):
            accepted += 1
            for entry in range(first, last):
                cell = int(np.int64(moves.cells[entry]))
                if not counts[cell]:
                    cells[filled], places[cell] = cell, filled
                    filled += 1
                counts[cell] += step * moves.values[entry]
                if not counts[cell]:
                    filled -= 1
                    cells[places[cell]], places[cells[filled]] = cells[filled], places[cell]
    return accepted


@bare_kernel
def _run(
    stream: Array, counts: Array, moves: Moves, proposals: Proposals, index: Array, spacing: int, out: Tables
) -> tuple[int, int]:
    accepted = proposed = 0
    for table in range(len(out.starts) - 1):
        if uniform(stream) < proposals.informed:
            steps = -(-spacing // _SCAN_STEPS_TO_AN_INFORMED)
            accepted += _informed_steps(stream, counts, moves, proposals.anchors, index, steps)
        else:
            steps = spacing
            accepted += _scan_steps(stream, counts, moves, proposals.order, steps)
        proposed += steps
        _record(counts, out, table)
    return accepted, proposed


@dataclass(frozen=True)
class CountChain:
    listing: Listing
    moves: Moves
    proposals: Proposals
    entries: int

    @classmethod
    def of(cls, listing: Listing, moves: SparseRows, total: int) -> CountChain:
        table = arranged(moves, listing.expected)
        return cls(listing, table, proposals_for(table, listing.expected), min(total, len(listing)))

    @cached_property
    def step_cost(self) -> float:
        return (25 if self.proposals.informed else 50) * (1 + 5 * (1 - float(self.moves.square.mean())))

    @property
    def record_cost(self) -> float:
        return 3 * len(self.listing)

    @property
    def least_spacing(self) -> int:
        return max(self.entries, 2)

    def state_of(self, data: Ballots | Array) -> Array:
        return self.listing.counts_of(data)

    def run(self, stream: Array, state: Array, tables: int, spacing: int) -> Batch:
        out, index = Tables.room(tables, self.entries), np.zeros((2, len(state)), np.int64)
        accepted, proposed = _run(stream, state, self.moves, self.proposals, index, spacing, out)
        return Batch(out.filled(), accepted, proposed)
