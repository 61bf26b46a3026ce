"""The design of partial ballots: where they stop and where they tie, as apart from which items they choose.

A ballot is a run of groups of tied items. At each fork, ballots that have had the same sizes of groups so far differ
in the size of the next, which is 0 if they stop. Between forks lie stages, in which they only choose items. A model
speaks of the choices alone, so what happens at a fork may depend in any way on the items chosen before it.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from toricperm.data.ballots import BLANK, Ballots
from toricperm.estimation.estimate import Law
from toricperm.inference.random_draws import draw_from_urns
from toricperm_backends.budget import require_memory
from toricperm_backends.linalg.row_order import distinct_rows
from toricperm_backends.sparse_rows import Array


@dataclass(frozen=True, eq=False)
class Fork:
    """The distinct ballots `rows` have filled `place` places alike, and then take the `ways` numbered by `way`.

    Each way is a stage, or None for those that stop.
    """

    rows: Array
    place: int
    way: Array
    ways: list[Stage | None]

    def forks(self) -> Iterator[Fork]:
        """Yield this fork and all that follow it."""
        pending = [self]
        while pending:
            yield (fork := pending.pop())
            pending += [stage.then for stage in fork.ways if stage]

    def stages(self) -> Iterator[Stage]:
        return (stage for fork in self.forks() for stage in fork.ways if stage)


@dataclass(frozen=True, eq=False)
class Stage:
    """From the place `start`, the ballots of the fork `then` fill `groups` of these sizes, and so reach it."""

    start: int
    groups: list[int]
    then: Fork


def first_fork(ballots: Ballots) -> Fork:
    rows, width = ballots.orderings.shape
    # The size of the group that begins at each place.
    sizes = np.zeros((rows, width + 1), np.int32)
    sizes[:, :-1] = ballots.orderings != BLANK
    for place in range(width - 2 if ballots.has_ties else -1, -1, -1):
        sizes[:, place] += np.where(ballots.tied[:, place + 1], sizes[:, place + 1], 0)

    def fork_at(chosen: Array, place: int) -> Fork:
        return Fork(chosen, place, np.unique(sizes[chosen, place], return_inverse=True)[1], [])

    pending = [first := fork_at(np.arange(rows), 0)]
    while pending:
        fork = pending.pop()
        for way in range(fork.way.max() + 1):
            chosen, end, groups = fork.rows[fork.way == way], fork.place, []
            while 0 < (following := sizes[chosen, end]).min() == following.max():
                groups.append(int(following[0]))
                end += groups[-1]
            fork.ways.append(Stage(fork.place, groups, fork_at(chosen, end)) if groups else None)
        pending += [stage.then for stage in fork.ways if stage]
    return first


def histories(orderings: Array, place: int) -> tuple[Array, Array]:
    """Return a row that has each distinct beginning of this many places, and the number of each row's beginning."""
    return distinct_rows(orderings[:, :place]) if place else (np.zeros(1, int), np.zeros(len(orderings), int))


def simulated_like(ballots: Ballots, law: Law, rng: np.random.Generator, same_samples: bool = False) -> Ballots:
    """Draw ballots whose choices follow the law, with as many of each length and pattern of ties as were observed.

    At a fork, the ballots with one beginning go each way in the observed shares. With `same_samples`, they do so in the
    observed numbers, as far as they can. A statistic that adds up over cells needs that: every replicate would
    otherwise lose some rare beginnings, and with them degrees of freedom.
    """
    if ballots.partial == "subset":
        require_memory(32 * ballots.total * ballots.orderings.shape[1], f"a sample of {ballots.total:,} ballots")
        subsets, tied = ballots.orderings.repeat(ballots.counts, axis=0), ballots.tied.repeat(ballots.counts, axis=0)
        return Ballots.tally(ballots.items, law.sample_subsets(subsets, rng), tied=tied, partial="subset")
    drawn, counts = law.counted_sample(ballots.total, rng)
    if ballots.is_complete:
        return Ballots.tally(ballots.items, drawn, counts)
    width, ended = ballots.orderings.shape[1], []
    first, kind = distinct_rows(drawn[:, :width])
    pending = [(first_fork(ballots), drawn[first, :width], np.bincount(kind, counts).astype(np.int64))]
    while pending:
        fork, orderings, counts = pending.pop()
        for stage, taking in zip(fork.ways, _dealt(ballots, fork, orderings, counts, same_samples, rng).T, strict=True):
            chosen, taking = orderings[taking > 0], taking[taking > 0]
            if stage is None:
                chosen[:, fork.place :] = BLANK
                ended.append(
                    (chosen, taking, np.broadcast_to(ballots.tied[fork.rows[fork.way.argmin()]], chosen.shape))
                )
                continue
            for end, size in zip(stage.start + np.cumsum(stage.groups), stage.groups, strict=True):
                chosen[:, end - size : end].sort(axis=1)
            pending.append((stage.then, chosen, taking))
    orderings, counts, tied = map(np.concatenate, zip(*ended, strict=True))
    return Ballots.tally(ballots.items, orderings, counts, tied=tied)


def _dealt(
    ballots: Ballots, fork: Fork, orderings: Array, counts: Array, same_samples: bool, rng: np.random.Generator
) -> Array:
    """Split the count of each simulated ordering among the ways of a fork, so that each way gets its observed total."""
    if len(fork.ways) == 1:
        return counts[:, None]
    first, history = histories(np.vstack([ballots.orderings[fork.rows], orderings]), fork.place)
    seen = np.zeros((len(first), len(fork.ways)), np.int64)
    np.add.at(seen, (history[: len(fork.rows)], fork.way), ballots.counts[fork.rows])
    totals, history = seen.sum(axis=0), np.ascontiguousarray(history[len(fork.rows) :], np.int64)
    # The ballots that stop, or else those of the commonest way, are whichever are left.
    rest = 0 if fork.ways[0] is None else int(totals.argmax())
    ways = [way for way in np.argsort(totals, kind="stable") if way != rest]
    dealt, left = np.zeros((len(counts), len(fork.ways)), np.int64), counts.copy()
    like = np.where(seen.any(axis=1, keepdims=True), seen, totals)
    stream = rng.integers(2**64, size=1, dtype=np.uint64)
    for way in ways:
        if same_samples:
            dealt[:, way] = draw_from_urns(stream, left, history, seen[:, way].copy())
        else:
            taking = rng.binomial(left, (like[:, way] / like.sum(axis=1).clip(1))[history])
            dealt[:, way] = draw_from_urns(stream, taking, np.zeros_like(history), totals[[way]])
            like[:, way] = 0
        left -= dealt[:, way]
    for way in ways:
        # What a beginning could not supply comes from the others, by their observed shares, smoothed a little.
        shares = (seen[:, way] + totals[way] / totals.sum()) / (seen.sum(axis=1) + 1)
        more = _picked(left, shares[history], totals[way] - dealt[:, way].sum(), rng)
        dealt[:, way] += more
        left -= more
    dealt[:, rest] = left
    return dealt


def _picked(counts: Array, weights: Array, total: int, rng: np.random.Generator) -> Array:
    """Pick `total` of the ballots that are counted, favouring the rows of large weight."""
    picked = np.zeros_like(counts)
    while missing := total - picked.sum():
        chances = (counts - picked) * weights
        picked = np.minimum(picked + rng.multinomial(missing, chances / chances.sum()), counts)
    return picked
