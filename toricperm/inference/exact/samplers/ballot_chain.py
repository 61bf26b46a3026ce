"""A chain on a list of ballots, for any number of items. Its moves are drawn from the ballots at hand.

A step is one sweep of a kind drawn at random. Each sweep is reversible, so the chain is.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from toricperm.combinatorics.exchanges import Sweep
from toricperm.data.ballots import Ballots
from toricperm.inference.exact.samplers import small_moves
from toricperm.inference.exact.samplers.level_moves import Matching, new_matching, rotate_tails, swap_tails
from toricperm.inference.exact.samplers.sampler import Batch
from toricperm.inference.exact.tables import Tables
from toricperm.inference.random_draws import below
from toricperm.models.rankings.path_model import BallotMoves, PathModel
from toricperm_backends.budget import require_memory
from toricperm_backends.jit import bare_kernel, inlined, kernel
from toricperm_backends.sparse_rows import Array


class Rules(NamedTuple):
    sweeps: Array
    predecessors: Array
    constrained: bool


class _Work(NamedTuple):
    matching: Matching
    before: Array
    spare: Array
    pair_counts: Array


def _new_work(ballots: Array) -> _Work:
    count, n = ballots.shape
    return _Work(new_matching(count), ballots.copy(), np.zeros((7, n + 2), np.int64), np.zeros((n, n), np.int64))


@inlined
def _copy(source: Array, target: Array) -> None:
    for ballot in range(len(source)):
        for place in range(source.shape[1]):
            target[ballot, place] = source[ballot, place]


@bare_kernel
def _invert(ballots: Array, before: Array) -> None:
    """Turn orderings into rankings, or back, and leave a copy of the result in `before`."""
    for ballot in range(len(ballots)):
        for place in range(ballots.shape[1]):
            before[ballot, ballots[ballot, place]] = place
    _copy(before, ballots)


@bare_kernel
def _exchange(stream: Array, ballots: Array, kind: int, trio: tuple[int, int, int], spare: Array) -> None:
    """Propose one move of a kind that takes the first two of these ballots, or all three."""
    if kind == Sweep.CYCLES:
        small_moves.exchange_cycle(stream, ballots, trio[0], trio[1], spare)
    elif kind == Sweep.REGIONS:
        small_moves.exchange_region(stream, ballots, trio[0], trio[1], spare)
    elif kind == Sweep.BLOCKS:
        small_moves.exchange_block(stream, ballots, trio[0], trio[1], spare)
    elif trio[2] != trio[0] and trio[2] != trio[1]:
        small_moves.reshuffle_three(stream, ballots, trio, spare)


@bare_kernel
def _exchange_sweep(stream: Array, ballots: Array, kind: int, rules: Rules, spare: Array) -> None:
    count, n = ballots.shape
    # An exchange undoes itself, so a fixed number of them could leave two ballots where they were every time.
    for _ in range(count // (4 if kind == Sweep.TRIPLES else 2) + 1 + below(stream, 2)):
        first, second = below(stream, count), below(stream, count - 1)
        trio = first, second + (second >= first), below(stream, count)
        if rules.constrained:
            for k in range(3):
                for place in range(n):
                    spare[4 + k, place] = ballots[trio[k], place]
        _exchange(stream, ballots, kind, trio, spare)
        if rules.constrained:
            allowed = True
            for ballot in trio:
                allowed &= small_moves.respects(ballots, ballot, rules.predecessors)
            for k in range(0 if allowed else 3):
                for place in range(n):
                    ballots[trio[k], place] = spare[4 + k, place]


@bare_kernel
def _sweep(stream: Array, ballots: Array, rules: Rules, work: _Work) -> None:
    n, kind = ballots.shape[1], rules.sweeps[below(stream, len(rules.sweeps))]
    if kind == Sweep.NEIGHBOURS:
        small_moves.shuffle_neighbours(stream, ballots, work.pair_counts, work.matching.visits)
    elif kind > Sweep.NEIGHBOURS:
        _exchange_sweep(stream, ballots, kind, rules, work.spare)
    else:
        inverse = kind >= Sweep.INVERSE_SWAPS
        if inverse:
            _invert(ballots, work.before)
        if kind == Sweep.SWAPS or kind == Sweep.INVERSE_SWAPS:
            swap_tails(stream, ballots, 2 + below(stream, n - 3), work.matching)
        else:
            _copy(ballots, work.before)
            rotate_tails(stream, ballots, work.before, 1 + below(stream, n - 2), work.matching, work.spare[0])
        if inverse:
            _invert(ballots, work.before)


@kernel
def _record(ballots: Array, out: Tables, table: int, order: Array, merged: Array) -> None:
    """Sort the ballots by radix, and write the distinct ones with their counts."""
    count, n = ballots.shape
    ends = np.empty(n + 1, np.int64)
    for ballot in range(count):
        order[ballot] = ballot
    for place in range(n - 2, -1, -1):
        ends[:] = 0
        for ballot in range(count):
            ends[ballots[ballot, place] + 1] += 1
        for item in range(n):
            ends[item + 1] += ends[item]
        for ballot in order:
            merged[ends[ballots[ballot, place]]] = ballot
            ends[ballots[ballot, place]] += 1
        order, merged = merged, order
    entry = out.starts[table] - 1
    for position in range(count):
        differs = position == 0
        for place in range(n):
            differs |= ballots[order[position], place] != ballots[order[position - 1], place]
        if differs:
            entry += 1
            out.counts[entry] = 0
            for place in range(n):
                out.cells[entry, place] = ballots[order[position], place]
        out.counts[entry] += 1
    out.starts[table + 1] = entry + 1


@kernel
def _run(stream: Array, ballots: Array, rules: Rules, work: _Work, spacing: int, out: Tables) -> int:
    """Return how many ballots the last sweep before each table changed."""
    earlier, changed = ballots.copy(), 0
    for table in range(len(out.starts) - 1):
        for step in range(spacing):
            if step == spacing - 1:
                _copy(ballots, earlier)
            _sweep(stream, ballots, rules, work)
        for ballot in range(len(ballots)):
            differs = False
            for place in range(ballots.shape[1]):
                differs |= ballots[ballot, place] != earlier[ballot, place]
            changed += differs
        _record(ballots, out, table, work.matching.members, work.matching.wanted)
    return changed


@dataclass(frozen=True)
class BallotChain:
    """The chain of a path model, on `total` ballots."""

    nanoseconds_a_place: float
    rules: Rules
    total: int

    @classmethod
    def of(cls, model: PathModel, moves: BallotMoves, total: int) -> BallotChain:
        require_memory(total * 4 * (200 + 6 * model.n), f"chains on {total:,} ballots")
        barred = {Sweep.INVERSE_SWAPS, Sweep.INVERSE_ROTATIONS} if model.constrained else set()
        sweeps = [kind for kind, times in moves.sweeps.items() if kind not in barred for _ in range(times)]
        predecessors = np.array(model.predecessors or [0] * model.n, np.int64)
        return cls(moves.nanoseconds_a_place, Rules(np.array(sweeps, np.int64), predecessors, model.constrained), total)

    @property
    def n(self) -> int:
        return len(self.rules.predecessors)

    @property
    def entries(self) -> int:
        return self.total

    @property
    def step_cost(self) -> float:
        return 100 + self.nanoseconds_a_place * self.total * self.n

    @property
    def record_cost(self) -> float:
        return 7 * self.total * self.n

    @property
    def least_spacing(self) -> int:
        return self.n // 2

    def state_of(self, data: Ballots | Array) -> Array:
        assert isinstance(data, Ballots)
        return data.orderings.astype(np.int8).repeat(data.counts, axis=0)

    def run(self, stream: Array, state: Array, tables: int, spacing: int) -> Batch:
        out = Tables.room(tables, len(state), self.n)
        changed = _run(stream, state, self.rules, _new_work(state), spacing, out)
        return Batch(out.filled(), changed, tables * len(state))
