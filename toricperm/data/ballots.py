"""Rankings as data: distinct ballots with their counts."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from toricperm._core.checks import as_list, whole_number
from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm._core.types import Vector
from toricperm._core.wording import counted, listing, shortened
from toricperm._io.archive import storable
from toricperm._io.cells import usual_spelling
from toricperm.combinatorics.permutations import item_levels
from toricperm.data.provenance import Provenance
from toricperm.errors import InputError
from toricperm_backends.budget import require_memory
from toricperm_backends.linalg.row_order import distinct_rows
from toricperm_backends.sparse_rows import Array, SparseRows

if TYPE_CHECKING:
    import pandas

Partial = Literal["top-k", "subset"]
BLANK = -1
_PLAIN = Provenance()


@storable("ballots")
@dataclass(frozen=True, eq=False, repr=False)
class Ballots(Summarised):
    """Rankings as data: the distinct ballots, each with a positive count and at least one preference.

    Make them with `read_rankings` or `Ballots.tally`. Their ``len`` is the number of ballots cast, ``a + b`` pools
    two sets, and ``==`` compares the items and the counted ballots, whatever their groups.

    Attributes
    ----------
    items : tuple of str
        The names of the items.
    orderings : numpy.ndarray
        A row for each distinct ballot. It lists positions in `items`, best first, and is padded with -1.
    counts : numpy.ndarray
        How often each was cast.
    tied : numpy.ndarray
        ``tied[r, k]`` says that the item in column k of ballot r is tied with the one before it.
    partial : {"top-k", "subset"}
        Whether the items that a ballot leaves out rank below the others, or were absent.
    provenance : Provenance
        How the data were read, and the names of their groups.
    group_counts : SparseRows or None
        If there are groups, how often each distinct ballot (a row) was cast in each group (a column).
    weights : numpy.ndarray or None
        If the ballots have survey weights, their total for each distinct ballot, or for each entry of `group_counts`.

    Examples
    --------
    >>> import toricperm as tp
    >>> ballots = tp.read_rankings(["A > B > C", "B > A > C"]) + tp.read_rankings(["A > B > C"])
    >>> ballots.total, ballots.describe(0), ballots.counts.tolist()
    (3, 'A > B > C', [2, 1])
    """

    items: tuple[str, ...]
    orderings: Array
    counts: Array
    tied: Array
    partial: Partial = "top-k"
    provenance: Provenance = _PLAIN
    group_counts: SparseRows | None = None
    weights: Array | None = None

    def __post_init__(self) -> None:
        if (self.orderings[:, 0] == BLANK).any():
            raise InputError("a ballot lists no item; `Ballots.tally` leaves such ballots out")

    @classmethod
    def tally(
        cls,
        items: Sequence[str],
        orderings: Array | Sequence[Sequence[int]],
        counts: Vector | None = None,
        *,
        tied: Array | None = None,
        partial: Partial = "top-k",
        groups: tuple[Sequence[str], Array] | None = None,
        weights: Array | None = None,
    ) -> Ballots:
        """Merge equal ballots into one canonical, sorted form, and leave out those that prefer nothing.

        Parameters
        ----------
        items : list of str
            The names of the items.
        orderings : array
            Rows of distinct positions in `items`, best first, padded with -1. They are not checked.
        counts : array, optional
            How often each row was cast; by default once.
        tied : array of bool, optional
            Which entries are tied with the one before.
        partial : {"top-k", "subset"}, default "top-k"
            What it means to leave an item out.
        groups : (list of str, array), optional
            The names of some groups, and each row's position among them.
        weights : array, optional
            The total survey weight of each row. They are not checked, and a row of weight 0 is left out.
        """
        n = len(items)
        rows = np.array(orderings, dtype=np.int16 if n < 2**15 else np.int32)
        times = np.ones(len(rows), np.int64) if counts is None else np.asarray(counts, np.int64)
        times = times if weights is None else np.where(np.asarray(weights) > 0, times, 0)
        if not times.any():
            raise InputError("there are no ballots")
        tied = np.zeros(rows.shape, bool) if tied is None else tied & (rows != BLANK)
        if tied.any():
            rows = np.take_along_axis(rows, np.lexsort((rows, np.cumsum(~tied, axis=1))), axis=1)
            all_tied = tied.any(axis=1) & (tied[:, 1:] == (rows[:, 1:] != BLANK)).all(axis=1)
            rows[all_tied & (partial == "subset")] = BLANK
        if partial == "top-k":
            rows, tied = _with_last_item(*_without_bottom_ties(rows, tied, n), n)
        lengths, provenance, kept = (rows != BLANK).sum(axis=1), _PLAIN, None
        if not (lengths.all() and times.all()):
            provenance, kept = Provenance(empty=int(times[lengths == 0].sum())), (lengths > 0) & (times > 0)
            if not kept.any():
                raise InputError("no ballot prefers any item to another")
            rows, tied, times, lengths = rows[kept], tied[kept], times[kept], lengths[kept]
            weights = None if weights is None else np.asarray(weights)[kept]
        if partial == "subset" and lengths.min() == n:
            rows, tied = _with_last_item(*_without_bottom_ties(rows, tied, n), n)
            lengths, partial = (rows != BLANK).sum(axis=1), "top-k"
        rows, tied = rows[:, : lengths.max()], tied[:, : lengths.max()]
        first, kind = distinct_rows(np.hstack([rows, tied]) if tied.any() else rows)
        totals, group_counts = np.zeros(len(first), np.int64), None
        np.add.at(totals, kind, times)
        if groups is not None:
            used, member = np.unique(groups[1] if kept is None else groups[1][kept], return_inverse=True)
            names = sorted({groups[0][group] for group in used}, key=natural_key)
            column = {name: position for position, name in enumerate(names)}
            member = np.array([column[groups[0][group]] for group in used])[member]
            group_counts = SparseRows.from_entries(kind, member, times, (len(first), len(names)))
            if weights is not None:
                kind = np.unique(kind * len(names) + member, return_inverse=True)[1]
            provenance = replace(provenance, groups=tuple(names))
        arrays = rows[first], totals, tied[first]
        for array in arrays:
            array.flags.writeable = False
        return cls(tuple(items), *arrays, partial, provenance, group_counts, _added(kind, weights))

    @property
    def n(self) -> int:
        """The number of items."""
        return len(self.items)

    @cached_property
    def total(self) -> int:
        """The number of ballots."""
        return int(self.counts.sum())

    @cached_property
    def weighted_counts(self) -> Array:
        """What each distinct ballot counts for in an estimate: `counts`, or survey weights scaled to the same total."""
        if self.weights is None:
            return self.counts
        return np.bincount(self._entries()[0], self.weights) * (self.total / self.weights.sum())

    def _require_unweighted(self, what: str) -> None:
        if self.weights is not None:
            raise InputError(
                f"{what} needs ballots that each count once, and these have survey weights; "
                "read them without the weights (--count none) to test the unweighted sample"
            )

    def _weighted(self, weights: Array) -> Ballots:
        """Return the same distinct ballots, in no groups, with these positive weights."""
        return replace(self, provenance=_PLAIN, group_counts=None, weights=weights)

    @property
    def groups(self) -> tuple[str, ...]:
        """The names of the groups, if the ballots were read with ``by=``."""
        return self.provenance.groups

    def __len__(self) -> int:
        return self.total

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Ballots)
            and (self.items, self.partial) == (other.items, other.partial)
            and all(np.array_equal(getattr(self, a), getattr(other, a)) for a in ("orderings", "counts", "tied"))
            and np.allclose(self.weighted_counts, other.weighted_counts, rtol=1e-12, atol=0)
        )

    def __hash__(self) -> int:
        return hash((self.items, self.total))

    @cached_property
    def lengths(self) -> Array:
        """The number of items that each distinct ballot lists."""
        return (self.orderings != BLANK).sum(axis=1)

    @cached_property
    def has_ties(self) -> bool:
        """Whether any ballot ties two items."""
        return bool(self.tied.any())

    @cached_property
    def is_complete(self) -> bool:
        """Whether every ballot puts all the items in a strict order."""
        return not self.has_ties and bool(self.lengths.min() == self.n)

    def positions(self, names: Iterable[object]) -> list[int]:
        """Return where some items stand in `items`.

        Parameters
        ----------
        names : list
            Distinct names of items.
        """
        index = {usual_spelling(str(item)): position for position, item in enumerate(self.items)}
        found: dict[str, int] = {}
        for name in map(usual_spelling, map(str, as_list(names, "the items"))):
            if name not in index:
                raise InputError(f'there is no item "{name}"; the items are {listing(self.items)}')
            if name in found:
                raise InputError(f'"{name}" is named twice')
            found[name] = index[name]
        return list(found.values())

    def reordered(self, items: Iterable[object]) -> Ballots:
        """Return the same ballots with their items in another order, on which bi-L and bi-S depend.

        Parameters
        ----------
        items : list
            All the items, in the new order.
        """
        order = self.positions(items)
        if missing := [item for position, item in enumerate(self.items) if position not in order]:
            raise InputError(f"the order of the items leaves out {listing(missing)}")
        return self._keeping(order)

    def without(self, items: Iterable[object]) -> Ballots:
        """Strike items from every ballot. The others close ranks, and a ballot that is left empty no longer counts.

        Parameters
        ----------
        items : str or list
            The items to strike.
        """
        dropped = set(self.positions([items] if isinstance(items, str) else items))
        if self.n - len(dropped) < 2:
            raise InputError("fewer than two items would be left")
        rest = self._keeping([position for position in range(self.n) if position not in dropped])
        return rest._noting(Provenance(dropped=tuple(self.items[position] for position in sorted(dropped))))

    def pooled(
        self, items: Iterable[object] | None = None, *, keep: int | None = None, called: str = "Other"
    ) -> Ballots:
        """Merge minor items into one, which stands on each ballot where the best placed of them stood.

        Parameters
        ----------
        items : list, optional
            The items to merge.
        keep : int, optional
            Instead of `items`: merge all but this many, those with the most first places.
        called : str, default "Other"
            The name of the merged item.

        Examples
        --------
        >>> import toricperm as tp
        >>> tp.read_rankings(["A > C > B > D"]).pooled(["C", "D"]).describe(0)
        'A > Other > B'
        """
        if (items is None) == (keep is None):
            raise InputError("give either the items to pool (--pool) or the number to keep (--keep)")
        if self.partial == "subset":
            raise InputError("items cannot be pooled in rankings of subsets, as each ballot would pool different ones")
        if items is None:
            minor = self._by_support()[whole_number(keep, "the number of items to keep") :].tolist()
        else:
            minor = self.positions([items] if isinstance(items, str) else items)
        if not minor:
            return self
        kept = [position for position in range(self.n) if position not in minor]
        if not kept:
            raise InputError("fewer than two items would be left")
        if called in (names := [self.items[position] for position in kept]):
            raise InputError(
                f'an item is called "{called}" already; pool it too, or in Python give another name as called='
            )
        new_position = np.append(np.full(self.n, len(kept)), BLANK)
        new_position[kept] = np.arange(len(kept))
        orderings = new_position[self.orderings]
        orderings[(orderings == len(kept)) & (np.cumsum(orderings == len(kept), axis=1) > 1)] = BLANK
        merged = self._tallied([*names, called], *closed_up(orderings, np.cumsum(~self.tied, axis=1)))
        return merged._noting(Provenance(pooled=tuple(self.items[position] for position in sorted(minor))))

    def _wins(self, counts: Array) -> Array:
        """Add up the counts of the ballots that put the item of each row before that of each column."""
        require_memory(40 * self.n**2, f"the comparisons among {self.n:,} items")
        if 4 * self.orderings.shape[1] < self.n and not self.has_ties:
            return self._wins_on_short_ballots(counts.astype(float))
        levels, counts = item_levels(self.orderings, self.tied, self.n), counts.astype(float)
        # An item that is absent from a ranking of a subset loses to none.
        beaten = np.where(levels > self.n, 0, levels) if self.partial == "subset" else levels
        return np.array([np.einsum("ij,j->i", level < beaten, counts) for level in levels])

    def _wins_on_short_ballots(self, counts: Array) -> Array:
        """Look only at the listed pairs. On a top-k ballot, an item beats all but itself and those listed before it."""
        size, rows = self.n + 1, self.orderings.astype(np.int64) + 1
        early, late = np.triu_indices(rows.shape[1])
        cells = (rows[:, early] * size + rows[:, late]).ravel()
        ahead = np.bincount(cells, counts.repeat(len(early)), size**2).reshape(size, size)[1:, 1:]
        return ahead - np.diag(ahead.diagonal()) if self.partial == "subset" else (ahead.diagonal() - ahead).T

    def _by_support(self) -> Array:
        """List the items by their first places, and among equals by how often they are listed."""
        listed, top = self.orderings != BLANK, np.cumsum(~self.tied, axis=1) == 1
        shares = (top / top.sum(axis=1, keepdims=True), listed)
        firsts, mentions = (
            np.bincount(self.orderings[listed], (share * self.weighted_counts[:, None])[listed], self.n)
            for share in shares
        )
        return np.lexsort((-mentions, -firsts))

    def where(self, keep: Array) -> Ballots:
        """Return some of the distinct ballots, with their counts.

        Parameters
        ----------
        keep : array of bool
            An entry for each distinct ballot, such as ``~ballots.tied.any(axis=1)``.
        """
        return self._tallied(self.items, self.orderings, self.tied, keep)

    def complete_only(self) -> Ballots:
        """Return the ballots that put all the items in a strict order."""
        complete = self.where((self.lengths == self.n) & ~self.tied.any(axis=1))
        return complete._noting(Provenance(incomplete=self.total - complete.total))

    def split(self) -> dict[str, Ballots]:
        """Return the ballots of each group, by its name. Each part has all the items.

        The counts of spoilt and empty ballots belong to the whole, so the parts' provenance has none.

        Examples
        --------
        >>> import toricperm as tp
        >>> rows = [["North", "A", "B"], ["South", "B", "A"], ["North", "B", "A"]]
        >>> {name: part.total for name, part in tp.read_rankings(rows, by=1).split().items()}
        {'North': 2, 'South': 1}
        """
        if self.group_counts is None:
            raise InputError("these ballots have no groups; read them with by=COLUMN")
        (all_rows, counts, member), whole, parts = self._entries(), self.provenance, {}
        by_group = np.split(np.argsort(member, kind="stable"), np.cumsum(np.bincount(member))[:-1])
        for name, entries in zip(self.groups, by_group, strict=True):
            rows = all_rows[entries]
            part = self.tally(
                self.items,
                self.orderings[rows],
                counts[entries],
                tied=self.tied[rows],
                partial=self.partial,
                groups=([name], np.zeros(len(rows), int)),
                weights=None if self.weights is None else self.weights[entries],
            )
            parts[name] = part._noting(Provenance(whole.dropped, whole.columns, pooled=whole.pooled))
        return parts

    def __add__(self, other: Ballots) -> Ballots:
        if not isinstance(other, Ballots):
            return NotImplemented
        meanings = {part.partial for part in (self, other) if part.lengths.min() < part.n}
        if len(meanings) > 1:
            raise InputError("top-k ballots cannot be added to rankings of subsets")
        if meanings != {"subset"} and (odd := set(self.items) ^ set(other.items)):
            raise InputError(f"only one side has {listing(sorted(odd))}; give both the same items with items= or drop=")
        if bool(self.groups) != bool(other.groups):
            raise InputError("ballots with groups cannot be added to ballots without")
        weights = [part.weights for part in (self, other) if part.weights is not None]
        if len(weights) == 1:
            raise InputError("ballots with survey weights cannot be added to ballots without")
        items = tuple(dict.fromkeys(self.items + other.items))
        renamed = np.array([*map(items.index, other.items), BLANK])[other.orderings]
        (rows, counts, member), (more, more_counts, more_member) = self._entries(), other._entries()
        total = self.tally(
            items,
            _stacked(self.orderings[rows], renamed[more], BLANK),
            np.append(counts, more_counts),
            tied=_stacked(self.tied[rows], other.tied[more], False),
            partial=meanings.pop() if meanings else "top-k",
            groups=(self.groups + other.groups, np.append(member, more_member + len(self.groups)))
            if self.groups
            else None,
            weights=np.concatenate(weights) if weights else None,
        )
        return total._noting(self.provenance + other.provenance)

    def __radd__(self, zero: Literal[0]) -> Ballots:
        return self if isinstance(zero, int) and zero == 0 else NotImplemented  # `sum` starts from 0.

    def _entries(self) -> tuple[Array, Array, Array]:
        """Return the row, the count and the group of each distinct ballot of each group."""
        if self.group_counts is None:
            return np.arange(len(self.counts)), self.counts, np.zeros(len(self.counts), int)
        return self.group_counts.entry_rows, self.group_counts.values, self.group_counts.columns

    def _tallied(self, items: Sequence[str], orderings: Array, tied: Array, keep: Array | bool = True) -> Ballots:
        """Return these ballots with each distinct one rewritten. They keep their groups and their provenance."""
        rows, counts, member = self._entries()
        counts = np.where(np.broadcast_to(keep, self.counts.shape)[rows], counts, 0)
        groups = (self.groups, member) if self.groups else None
        new = self.tally(
            items, orderings[rows], counts, tied=tied[rows], partial=self.partial, groups=groups, weights=self.weights
        )
        return new._noting(self.provenance)

    def _noting(self, provenance: Provenance) -> Ballots:
        return replace(self, provenance=self.provenance + replace(provenance, groups=()))

    def _keeping(self, kept: list[int]) -> Ballots:
        new_position = np.full(self.n + 1, BLANK)
        new_position[kept] = np.arange(len(kept))
        orderings, tied = closed_up(new_position[self.orderings], np.cumsum(~self.tied, axis=1))
        return self._tallied([self.items[position] for position in kept], orderings, tied)

    def describe(self, row: int) -> str:
        """Return one distinct ballot as text, such as ``A > B = C``.

        Parameters
        ----------
        row : int
            Its position in `orderings`.
        """
        return spelled(self.items, self.orderings[row], self.tied[row])

    @property
    def kind(self) -> str:
        """The words for this kind of ballots, such as "complete" or "top-k, with ties"."""
        if self.is_complete:
            return "complete"
        base = "rankings of subsets" if self.partial == "subset" else "top-k"
        return f"{base}, with ties" if self.has_ties else base

    def to_pandas(self) -> pandas.DataFrame:
        """Return one row a distinct ballot and one column a place. Tied items share a cell, as ``A = B``.

        The last columns are ``count`` and, if there are survey weights, the mean ``weight`` of those ballots.
        """
        import pandas

        names = np.array([*self.items, None], dtype=object)[self.orderings]
        for row in np.flatnonzero(self.tied.any(axis=1)):
            groups = np.split(names[row], np.flatnonzero(~self.tied[row])[1:])
            cells = [" = ".join(group) for group in groups if group[0] is not None]
            names[row] = cells + [None] * (names.shape[1] - len(cells))
        frame = pandas.DataFrame(names, columns=[f"place {k + 1}" for k in range(names.shape[1])])
        if self.weights is None:
            return frame.assign(count=self.counts)
        return frame.assign(count=self.counts, weight=self.weighted_counts / self.counts)

    def summary(self) -> Summary:
        """Return what printing shows: the items, the commonest ballots, and how they were read."""
        commonest = np.argsort(-self.counts, kind="stable")[: ROWS_SHOWN // 2]
        noun = "ballot" if self.weights is None else "weighted ballot"
        return Summary(
            f"{counted(self.total, noun)} on {self.n} items ({self.kind})",
            [("items", listing(self.items))],
            ["ballot", "count"],
            [(shortened(self.describe(row)), f"{self.counts[row]:,}") for row in commonest],
            omitted=len(self.counts) - len(commonest),
            notes=self.provenance.notes(),
        )


def natural_key(name: str) -> tuple[list[str | tuple[int, str]], str]:
    """Sort "item 2" before "item 10"."""
    parts = enumerate(re.split(r"([0-9]+)", name.casefold()))
    return [(len(part.lstrip("0")), part.lstrip("0")) if i % 2 else part for i, part in parts], name


def spelled(items: Sequence[str], ordering: Array, tied: Array | None = None) -> str:
    """Return a row of item positions as text, such as ``A > B = C``."""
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


def _added(kinds: Array, weights: Array | None) -> Array | None:
    return None if weights is None else np.bincount(kinds, weights)


def _stacked(upper: Array, lower: Array, filler: int) -> Array:
    width = max(upper.shape[1], lower.shape[1])
    return np.vstack([np.pad(a, ((0, 0), (0, width - a.shape[1])), constant_values=filler) for a in (upper, lower)])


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
