"""L and S on many items, fitted on just the sets that the ballots pass through.

These models give no probability to a set that no ballot reaches, so the rest of the lattice is left out. From a set at
which all the ballots stop, one arbitrary way leads on to the end, and the law says that it is undetermined.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from toricperm._io.archive import builds
from toricperm.combinatorics.posets.ideal_lattice import IdealLattice
from toricperm.data.ballots import BLANK, Ballots
from toricperm.estimation.toric.law import PathLaw
from toricperm_backends.budget import require_memory
from toricperm_backends.linalg.row_order import distinct_rows
from toricperm_backends.sparse_rows import Array, offsets

_BYTES_A_STEP = 200  # Measured in a fit.


def _steps(ballots: Ballots) -> tuple[Array, Array]:
    """Return the set before each step that some ballot may have taken, and the item that the step adds."""
    listed = ballots.orderings != BLANK
    bits = np.where(listed, 1 << np.maximum(ballots.orderings, 0).astype(np.int64), 0)
    after = np.cumsum(bits, axis=1)
    rows, places = np.nonzero(listed & ~ballots.tied)
    closes = listed & ~np.pad(ballots.tied[:, 1:], ((0, 0), (0, 1)))
    before, goal = (after - bits)[rows, places], after[closes]
    alone = closes[rows, places]
    sets, items = [before[alone]], [ballots.orderings[rows, places][alone].astype(np.int64)]
    before, goal, size = before[~alone], goal[~alone], 0
    while len(before):
        first = distinct_rows(np.column_stack([before, goal]))[0]
        size += int(np.bitwise_count(goal[first] & ~before[first]).sum())
        require_memory(_BYTES_A_STEP * size, f"the sums over ties, with over {size:,} edges,")
        row, item = np.nonzero((goal[first] & ~before[first])[:, None] >> np.arange(ballots.n) & 1)
        sets.append(before[first][row])
        items.append(item)
        before, goal = sets[-1] | 1 << item, goal[first][row]
    return np.concatenate(sets), np.concatenate(items)


def _lattice_of(n: int, masks: Array, available: Array) -> IdealLattice:
    """Return the part of the lattice of subsets that has these sets, and from each the steps that add these items."""
    sources, items = np.nonzero(
        np.unpackbits(available.astype("<i8").view(np.uint8), bitorder="little").reshape(-1, 64)
    )
    order = np.argsort(masks)
    targets = order[np.searchsorted(masks, masks[sources] | 1 << items, sorter=order)]
    starts = offsets(np.bincount(sources, minlength=len(masks)))
    return IdealLattice(
        starts, sources.astype(np.int32), targets.astype(np.int32), items.astype(np.int8), (0,) * n, masks
    )


def _joined(n: int, sets: Array, items: Array, every_step: bool) -> IdealLattice:
    """Return the sets that the ballots reach, joined by the steps that they take, or by `every_step` between them."""
    sizes, bits = np.bitwise_count(sets), 1 << np.arange(n, dtype=np.int64)
    masks, available, size = [np.zeros(1, np.int64)], [], 0
    for level in range(n):
        here, taken = masks[-1], sizes == level
        steps, reached = np.zeros(len(here), np.int64), np.unique(sets[taken] | bits[items[taken]])
        np.bitwise_or.at(steps, np.searchsorted(here, sets[taken]), bits[items[taken]])
        for bit in bits if every_step and len(reached) else ():
            steps[reached[np.searchsorted(reached, here | bit) % len(reached)] == here | bit] |= bit
        stopped = steps == 0
        steps[stopped] = ~here[stopped] & here[stopped] + 1
        size += int(np.bitwise_count(steps).sum())
        require_memory(_BYTES_A_STEP * size, f"a fit on over {size:,} steps between sets")
        available.append(steps)
        masks.append(np.union1d(reached, here[stopped] | steps[stopped]))
    return _lattice_of(n, np.concatenate(masks), np.concatenate([*available, np.zeros(1, np.int64)]))


def _lacks_steps(graph: IdealLattice) -> Array:
    """Mark the sets from which the whole lattice has steps that this part has not."""
    return np.diff(graph.starts) < graph.n - np.bitwise_count(graph.masks)


class SeenLaw(PathLaw):
    """A law on a part of the lattice. A step that is missing has no chance, unless its source is undetermined."""

    graph: IdealLattice
    _missing_is_impossible = False

    @cached_property
    def on_boundary(self) -> bool:
        reached = np.bincount(self.graph.sources, self.live, self.graph.node_count) > 0
        known = reached & ~self.undetermined
        return bool((known & _lacks_steps(self.graph)).any() or (known[self.graph.sources] & ~self.live).any())

    def _stored(self) -> tuple[str, dict[str, Any]]:
        graph = {"n": self.n, "masks": self.graph.masks, "available": self.graph.available}
        return "law on seen sets", graph | {"weights": self.weights, "undetermined": self.undetermined}

    def continuations(self, heads: Array, groups: Sequence[int]) -> int:
        return self._live_continuations(heads, groups)


@builds("law on seen sets")
def _loaded(n: int, masks: Array, available: Array, weights: Array, undetermined: Array) -> SeenLaw:
    graph = _lattice_of(n, masks, available)
    if (len(weights), len(undetermined)) != (graph.edge_count, graph.node_count) or not (
        masks[graph.targets] == masks[graph.sources] + (1 << graph.items.astype(np.int64))
    ).all():
        raise ValueError("the weights are not those of these sets")
    return SeenLaw(graph, weights, undetermined)


@dataclass(frozen=True, eq=False)
class SeenPart:
    """What a family on the `graph` of some ballots needs to know of the whole model.

    `by_length[k]` counts the parameters that ballots of k places determine. At the sets marked `unknown`, all the
    ballots stop, and the whole model has other steps to choose from.
    """

    graph: IdealLattice
    by_length: Sequence[int]
    unknown: Array

    @classmethod
    def of(cls, ballots: Ballots, by_length: Sequence[int], *, every_step: bool) -> SeenPart:
        sets, items = _steps(ballots)
        graph = _joined(ballots.n, sets, items, every_step)
        return cls(graph, by_length, _lacks_steps(graph) & ~np.isin(graph.masks, sets))

    def law(self, weights: Array, undetermined: Array | None) -> SeenLaw:
        return SeenLaw(self.graph, weights, self.unknown if undetermined is None else self.unknown | undetermined)
