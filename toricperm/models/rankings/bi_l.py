"""bi-L: both the ordering and its inverse follow L, which suits items that lie along a scale."""

from collections.abc import Iterator, Sequence

import numpy as np

from toricperm.combinatorics.exchanges import Sweep
from toricperm.combinatorics.partitions import Partition
from toricperm.models.rankings.l_decomposable import cuts_around
from toricperm.models.rankings.path_model import BallotMoves, Edges, PathModel
from toricperm_backends.sparse_rows import Array


def _span(names: Sequence[str]) -> str:
    return f"{names[0]}..{names[-1]}" if len(names) > 1 else "".join(names)


def _one_of(names: Sequence[str]) -> str:
    return "one of " * (len(names) > 1) + _span(names)


class BiDecomposable(PathModel):
    """What bi-L and bi-S share: each statistic counts the leading items that are early in the order of the items."""

    depends_on_order = has_costly_bases = True

    def _equivalent_order(self, order: Sequence[int]) -> tuple[int, ...]:
        """Reversal, and a swap of the first two or last two items, give the same model (Csiszár's Theorem 3.13)."""
        if len(order) < 4:
            return tuple(sorted(order))
        return min((*sorted(o[:2]), *o[2:-2], *sorted(o[-2:])) for o in (order, order[::-1]))

    @staticmethod
    def _among_first(masks: Array, count: int) -> Array:
        return np.bitwise_count(masks & (1 << count) - 1)


class BiL(BiDecomposable):
    """The statistics are the 3 x 3 tables of places before, at and after k against items below, at and above j."""

    name, position = "bi-L", 3

    def codes(self, edges: Edges) -> Iterator[Array]:
        """A table is fixed by how many placed items are below j, whether j is placed, and the next item's side of j."""
        n = self.n
        for j in range(n):
            cut = (edges.place * n + j) * n + self._among_first(edges.before, j)
            yield (cut * 2 + (edges.before >> j & 1)) * 3 + np.sign(edges.item - j) + 1

    def label(self, code: int, before: int, item: int, names: Sequence[str]) -> str:
        place, j, below, placed, side = map(int, np.unravel_index(code, (self.n, self.n, self.n, 2, 3)))
        chosen = (_one_of(names[:j]), names[j], _one_of(names[j + 1 :]))[side]
        # The pivot is always named, as two pivots would otherwise share a label.
        sides: dict[str, list[str]] = {"before": [], "after": []}
        if side != 1:
            sides["after" if placed else "before"].append(names[j])
        if place and (j > 1 or j == self.n - 1):
            sides["after"].append(f"{below or 'none'} of {_span(names[:j])}")
        elif place and j and side:
            sides["after" if below else "before"].append(names[0])
        clauses = [f"{word} {' and '.join(items)}" for word, items in sides.items() if items]
        return ", ".join([f"{chosen} in place {place + 1}", *clauses])

    def _unconstrained_rank(self) -> int:
        return 1 + sum(i * i for i in range(self.n))

    def _partitions(self) -> tuple[list[Partition], list[Partition]]:
        return cuts_around(self.n), cuts_around(self.n)

    def _ballot_moves(self) -> BallotMoves:
        return BallotMoves({Sweep.SWAPS: 4, Sweep.INVERSE_SWAPS: 4, Sweep.REGIONS: 1}, 7, "all quadrics")
