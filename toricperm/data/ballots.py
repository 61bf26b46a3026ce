"""Rankings as data: distinct ballots with their counts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from toricperm._core.checks import as_list
from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm._core.wording import counted, listing, shortened
from toricperm._io.archive import storable
from toricperm.data.provenance import Provenance
from toricperm.errors import InputError
from toricperm_backends.linalg.row_order import distinct_rows
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    import pandas

Partial = Literal["top-k", "subset"]
BLANK = -1


@storable("ballots")
@dataclass(frozen=True, eq=False, repr=False)
class Ballots(Summarised):
    """Distinct ballots with positive counts. Make them with `read_rankings` or `Ballots.tally`.

    Row r of `orderings` lists positions in `items`, best first, padded with `BLANK`. `tied[r, k]` says
    that the item in column k is tied with the one before it. `partial` says what it means to leave an item
    out: under "top-k" it ranks below those listed, and under "subset" it was absent.
    """

    items: tuple[str, ...]
    orderings: Array
    counts: Array
    tied: Array
    partial: Partial = "top-k"
    provenance: Provenance = field(default_factory=Provenance)

    @classmethod
    def tally(
        cls,
        items: Sequence[str],
        orderings: Array,
        counts: Array | None = None,
        *,
        tied: Array | None = None,
        partial: Partial = "top-k",
    ) -> Ballots:
        """Merge equal ballots, given as valid rows of item positions, into one canonical, sorted form."""
        n = len(items)
        orderings = np.array(orderings, dtype=np.int16 if n < 2**15 else np.int32)
        counts = np.ones(len(orderings), np.int64) if counts is None else np.asarray(counts, np.int64)
        tied = np.zeros(orderings.shape, bool) if tied is None else tied & (orderings != BLANK)
        if not counts.all():
            orderings, tied, counts = orderings[counts > 0], tied[counts > 0], counts[counts > 0]
        if not len(counts):
            raise InputError("there are no ballots")
        if tied.any():
            groups = np.cumsum(~tied, axis=1)
            orderings = np.take_along_axis(orderings, np.lexsort((orderings, groups)), axis=1)
        if partial == "top-k":
            orderings, tied = _without_bottom_ties(orderings, tied, n)
            orderings, tied = _with_last_item(orderings, tied, n)
        lengths = (orderings != BLANK).sum(axis=1)
        if partial == "subset" and lengths.min() == n:
            return cls.tally(items, orderings, counts, tied=tied)
        width = max(int(lengths.max()), 1)
        orderings, tied = orderings[:, :width], tied[:, :width]
        first, kind = distinct_rows(np.hstack([orderings, tied]) if tied.any() else orderings)
        totals = np.zeros(len(first), np.int64)
        np.add.at(totals, kind, counts)
        arrays = orderings[first], totals, tied[first]
        for array in arrays:
            array.flags.writeable = False
        return cls(tuple(items), *arrays, partial)

    @property
    def n(self) -> int:
        return len(self.items)

    @cached_property
    def total(self) -> int:
        return int(self.counts.sum())

    def __len__(self) -> int:
        return self.total

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Ballots)
            and (self.items, self.partial) == (other.items, other.partial)
            and all(np.array_equal(getattr(self, a), getattr(other, a)) for a in ("orderings", "counts", "tied"))
        )

    def __hash__(self) -> int:
        return hash((self.items, self.total))

    @cached_property
    def lengths(self) -> Array:
        """The number of items that each distinct ballot lists."""
        return (self.orderings != BLANK).sum(axis=1)

    @cached_property
    def has_ties(self) -> bool:
        return bool(self.tied.any())

    @cached_property
    def is_complete(self) -> bool:
        """Does every ballot put all the items in a strict order?"""
        return not self.has_ties and bool(self.lengths.min() == self.n)

    def positions(self, names: Iterable[Any]) -> list[int]:
        """Return where each of these distinct names stands in `items`."""
        index = {item: position for position, item in enumerate(self.items)}
        found: dict[str, int] = {}
        for name in map(str, as_list(names, "the items")):
            if name not in index:
                raise InputError(f'there is no item "{name}"; the items are {listing(self.items)}')
            if name in found:
                raise InputError(f'"{name}" is named twice')
            found[name] = index[name]
        return list(found.values())

    def reordered(self, items: Iterable[Any]) -> Ballots:
        """Return the same ballots with `items` in another order, on which bi-L and bi-S depend."""
        order = self.positions(items)
        if missing := [item for position, item in enumerate(self.items) if position not in order]:
            raise InputError(f"the order of the items leaves out {listing(missing)}")
        return self._keeping(order)

    def without(self, items: Iterable[Any]) -> Ballots:
        """Strike these items from every ballot. The others close ranks."""
        dropped = set(self.positions([items] if isinstance(items, str) else items))
        if self.n - len(dropped) < 2:
            raise InputError("fewer than two items would be left")
        rest = self._keeping([position for position in range(self.n) if position not in dropped])
        names = (*self.provenance.dropped, *(self.items[position] for position in sorted(dropped)))
        return replace(rest, provenance=replace(rest.provenance, dropped=names))

    def where(self, keep: Array) -> Ballots:
        """Return the distinct ballots that the mask `keep` marks, such as `~ballots.tied.any(axis=1)`."""
        counts = np.where(keep, self.counts, 0)
        return self.tally(self.items, self.orderings, counts, tied=self.tied, partial=self.partial)

    def complete_only(self) -> Ballots:
        return self.where((self.lengths == self.n) & ~self.tied.any(axis=1))

    def _keeping(self, kept: list[int]) -> Ballots:
        new_position = np.full(self.n + 1, BLANK)
        new_position[kept] = np.arange(len(kept))
        renamed = new_position[self.orderings]
        orderings, tied = closed_up(renamed, np.cumsum(~self.tied, axis=1))
        items = [self.items[position] for position in kept]
        kept_ballots = self.tally(items, orderings, self.counts, tied=tied, partial=self.partial)
        return replace(kept_ballots, provenance=self.provenance)

    def describe(self, row: int) -> str:
        """Return one distinct ballot as text, such as `A > B = C`."""
        return spelled(self.items, self.orderings[row], self.tied[row])

    @property
    def kind(self) -> str:
        if self.is_complete:
            return "complete"
        base = "rankings of subsets" if self.partial == "subset" else "top-k"
        return f"{base}, with ties" if self.has_ties else base

    def to_pandas(self) -> pandas.DataFrame:
        """Return one row a distinct ballot and one column a place. Tied items share a cell, as `A = B`."""
        import pandas

        names = np.array([*self.items, None], dtype=object)[self.orderings]
        for row in np.flatnonzero(self.tied.any(axis=1)):
            groups = np.split(names[row], np.flatnonzero(~self.tied[row])[1:])
            cells = [" = ".join(group) for group in groups if group[0] is not None]
            names[row] = cells + [None] * (names.shape[1] - len(cells))
        frame = pandas.DataFrame(names, columns=[f"place {k + 1}" for k in range(names.shape[1])])
        return frame.assign(count=self.counts)

    def summary(self) -> Summary:
        commonest = np.argsort(-self.counts, kind="stable")[: ROWS_SHOWN // 2]
        return Summary(
            f"{counted(self.total, 'ballot')} on {self.n} items ({self.kind})",
            [("items", listing(self.items))],
            ["ballot", "count"],
            [(shortened(self.describe(row)), f"{self.counts[row]:,}") for row in commonest],
            omitted=len(self.counts) - len(commonest),
        )


def spelled(items: Sequence[str], ordering: Array, tied: Array | None = None) -> str:
    signs = [" > "] * len(ordering) if tied is None else np.where(tied, " = ", " > ").tolist()
    listed = zip(signs, ordering.tolist(), strict=True)
    return "".join(sign + items[item] for sign, item in listed if item != BLANK)[3:] or "(blank)"


def closed_up(orderings: Array, levels: Array) -> tuple[Array, Array]:
    """Sort each row by `levels`, blanks last. Return the rows, and which items tie with the one before."""
    levels = np.where(orderings == BLANK, np.inf, levels)
    order = np.argsort(levels, axis=1, kind="stable")
    orderings, levels = np.take_along_axis(orderings, order, 1), np.take_along_axis(levels, order, 1)
    tied = np.zeros(orderings.shape, bool)
    tied[:, 1:] = (levels[:, 1:] == levels[:, :-1]) & (orderings[:, 1:] != BLANK)
    return orderings, tied


def _without_bottom_ties(orderings: Array, tied: Array, n: int) -> tuple[Array, Array]:
    """Items tied in last place say no more than their absence from a top-k ballot does."""
    if orderings.shape[1] >= n:
        rows = np.flatnonzero(tied[:, n - 1])
        group = np.cumsum(~tied[rows], axis=1)
        above = group < group[:, n - 1 : n]
        orderings[rows] = np.where(above, orderings[rows], BLANK)
        tied[rows] &= above
    return orderings, tied


def _with_last_item(orderings: Array, tied: Array, n: int) -> tuple[Array, Array]:
    if orderings.shape[1] == n - 1:
        orderings = np.pad(orderings, ((0, 0), (0, 1)), constant_values=BLANK)
        tied = np.pad(tied, ((0, 0), (0, 1)))
    if orderings.shape[1] >= n > 1:
        rows = np.flatnonzero((orderings[:, n - 2] != BLANK) & (orderings[:, n - 1] == BLANK))
        orderings[rows, n - 1] = n * (n - 1) // 2 - orderings[rows, : n - 1].sum(axis=1)
    return orderings, tied
