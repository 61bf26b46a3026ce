"""The six ranking models, each defined by the statistics that an edge (set so far, next item) adds to."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from math import comb

import numpy as np

from toricperm.combinatorics.posets.ideal_lattice import members
from toricperm_backends.sparse_rows import Array

NONE = -1


@dataclass(frozen=True)
class Edges:
    """Edges as parallel arrays, all counted from 0: `item` joins the set `before` at `place`.

    `index` numbers the edges, and `target` the sets that they lead to.
    """

    n: int
    before: Array
    item: Array
    place: Array
    index: Array
    target: Array

    @property
    def after(self) -> Array:
        return self.before | 1 << self.item.astype(np.int64)


@dataclass(frozen=True)
class PathStatistics:
    """One model.

    `codes` yields arrays, each of which names for every edge one statistic that it adds 1 to, or NONE. An
    edge's codes increase from array to array. `label` words the statistic with a code, given an edge that has
    it as (n, set before, item, code). `entries` is the number of statistics of one ordering, and `rank` the
    rank of the matrix without constraints.
    """

    codes: Callable[[Edges], Iterable[Array]]
    label: Callable[[int, int, int, int], str]
    entries: Callable[[int], int]
    rank: Callable[[int], int]


def _set(mask: int) -> str:
    return "{" + ",".join(str(item + 1) for item in members(mask)) + "}"


def _among_first(masks: Array, count: int) -> Array:
    return np.bitwise_count(masks & (1 << count) - 1)


def _bi_l_codes(edges: Edges) -> Iterator[Array]:
    """Cut the places at this edge's and the items at j, each into before, at and after.

    The 3 x 3 table of counts is fixed by how many placed items are below j, whether j is placed, and how the
    next item compares with j.
    """
    n = edges.n
    for j in range(n):
        cut = (edges.place * n + j) * n + _among_first(edges.before, j)
        yield (cut * 2 + (edges.before >> j & 1)) * 3 + np.sign(edges.item - j) + 1


def _bi_l_label(n: int, before: int, item: int, code: int) -> str:
    place, j, below, placed, side = np.unravel_index(code, (n, n, n, 2, 3))
    earlier = f"{below} below {j + 1}" + (f", and {j + 1} itself" if placed else "")
    return f"item in place {place + 1} {'<=>'[side]} {j + 1}; before it {earlier}"


def _bi_s_codes(edges: Edges) -> Iterator[Array]:
    n, after = edges.n, edges.after
    for j in range(n):
        yield (edges.place * n + j) * (n + 1) + _among_first(after, j + 1)


def _bi_s_label(n: int, before: int, item: int, code: int) -> str:
    place, j, count = np.unravel_index(code, (n, n, n + 1))
    return f"{count} of items 1..{j + 1} in places 1..{place + 1}"


def _inversion_codes(edges: Edges) -> Iterator[Array]:
    after = edges.after
    for later in range(edges.n):
        yield np.where(after >> later & 1, NONE, edges.item * edges.n + later)


DEFINITIONS = {
    "L": PathStatistics(
        codes=lambda edges: [edges.index],
        label=lambda n, before, item, code: f"{_set(before)} then {item + 1}",
        entries=lambda n: n,
        rank=lambda n: (n - 2) * 2 ** (n - 1) + 2,
    ),
    "S": PathStatistics(
        codes=lambda edges: [np.where(edges.place < edges.n - 1, edges.target, NONE)],
        label=lambda n, before, item, code: f"{_set(before | 1 << item)} first",
        entries=lambda n: n - 1,
        rank=lambda n: 2**n - n,
    ),
    "bi-L": PathStatistics(
        codes=_bi_l_codes, label=_bi_l_label, entries=lambda n: n * n, rank=lambda n: 1 + sum(i * i for i in range(n))
    ),
    "bi-S": PathStatistics(
        codes=_bi_s_codes, label=_bi_s_label, entries=lambda n: n * n, rank=lambda n: 1 + comb(n + 1, 3)
    ),
    "birkhoff": PathStatistics(
        codes=lambda edges: [edges.place * edges.n + edges.item],
        label=lambda n, before, item, code: f"{item + 1} in place {code // n + 1}",
        entries=lambda n: n,
        rank=lambda n: 1 + (n - 1) ** 2,
    ),
    "inversion": PathStatistics(
        codes=_inversion_codes,
        label=lambda n, before, item, code: f"{item + 1} before {code % n + 1}",
        entries=lambda n: comb(n, 2),
        rank=lambda n: 1 + comb(n, 2),
    ),
}
