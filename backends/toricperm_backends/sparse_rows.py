"""The exact integer matrix that backends take and return."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from toricperm_backends.budget import UNLIMITED, Budget

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Array = NDArray[Any]
SAFE_INTEGER = 2**62
# Few enough rows that the work on them stays in the cache.
ROWS_AT_ONCE = 2048
_KEYS_WORTH_PACKING = 256


def exact_array(values: Any) -> Array:
    """Return integers as int64 where they fit with room to spare, and as Python integers otherwise."""
    array = values if isinstance(values, np.ndarray) else np.array(values, dtype=object)
    return array.astype(np.int64 if largest_entry(array) < SAFE_INTEGER else object, copy=False)


def largest_entry(array: Array) -> int:
    return max(int(array.max()), -int(array.min())) if array.size else 0


def offsets(lengths: Array) -> Array:
    """Return 0 and the running totals: where each of a run of slices with these lengths starts."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def spans(first: Array, lengths: Array) -> tuple[Array, Array]:
    """Return the `offsets` of some slices, and all their indices one after another."""
    starts = offsets(lengths)
    entries = (first - starts[:-1]).repeat(lengths)
    entries += np.arange(starts[-1])
    return starts, entries


def stable_order(keys: Array) -> Array:
    """Return the stable argsort of non-negative integers.

    numpy sorts values several times as fast as indices, so an index rides in the low bits of its key if it fits.
    """
    bits = len(keys).bit_length()
    if len(keys) < _KEYS_WORTH_PACKING or keys.dtype != np.int64 or int(keys.max()) >> 63 - bits:
        return keys.argsort(kind="stable")
    packed = keys << bits
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= (1 << bits) - 1
    return packed


@dataclass(frozen=True, eq=False)
class SparseRows:
    """Compressed sparse rows, with sorted columns and no stored zeros.

    It differs from scipy's in that entries may be of any size, and that it costs nothing to import.
    """

    starts: Array
    columns: Array
    values: Array
    width: int

    @classmethod
    def from_dense(cls, rows: Any, width: int | None = None) -> SparseRows:
        """Take a two-dimensional array of integers. `width` is needed only for an empty list."""
        dense = exact_array(rows)
        if dense.ndim != 2:
            dense = dense.reshape(0, width or 0)
        row, column = np.nonzero(dense)
        starts = offsets(np.bincount(row, minlength=len(dense)))
        return cls(starts, column.astype(np.int32), dense[row, column], dense.shape[1])

    @classmethod
    def from_entries(cls, row: Array, column: Array, value: Array, shape: tuple[int, int]) -> SparseRows:
        """Take entries in any order; those in one place are added."""
        bits = int(shape[1]).bit_length()
        place = row.astype(np.int64, copy=False) << bits | column
        order = stable_order(place)
        place, value = place.take(order), exact_array(value).take(order)
        if (repeats := place[1:] == place[:-1]).any():
            first = np.flatnonzero(np.append(True, ~repeats))
            place, value = place[first], np.add.reduceat(value, first)
        if not value.all():
            place, value = place[value != 0], value[value != 0]
        starts = offsets(np.bincount(place >> bits, minlength=shape[0]))
        return cls(starts, (place & (1 << bits) - 1).astype(np.int32), value, shape[1])

    @classmethod
    def empty(cls, width: int) -> SparseRows:
        return cls.from_dense([], width)

    @classmethod
    def stack(cls, parts: Sequence[SparseRows]) -> SparseRows:
        if len(parts) == 1:
            return parts[0]
        return cls(
            offsets(np.concatenate([part.lengths for part in parts])),
            np.concatenate([part.columns for part in parts]),
            np.concatenate([part.values for part in parts]),
            parts[0].width,
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, SparseRows)
            and self.width == other.width
            and np.array_equal(self.starts, other.starts)
            and np.array_equal(self.columns, other.columns)
            and np.array_equal(self.values, other.values)
        )

    def __hash__(self) -> int:
        return hash((self.shape, len(self.values)))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.width

    @property
    def lengths(self) -> Array:
        return self.starts[1:] - self.starts[:-1]

    @property
    def entry_rows(self) -> Array:
        """The row of each stored entry."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def row(self, index: int) -> tuple[Array, Array]:
        """Return the columns and the values of one row."""
        entries = slice(self.starts[index], self.starts[index + 1])
        return self.columns[entries], self.values[entries]

    def take(self, rows: Array) -> SparseRows:
        """Return the rows with these indices, in this order."""
        first = self.starts[rows]
        starts, entries = spans(first, self.starts[rows + 1] - first)
        return SparseRows(starts, self.columns.take(entries), self.values.take(entries), self.width)

    def pieces(self, budget: Budget = UNLIMITED) -> Iterator[SparseRows]:
        """Yield at least one run of consecutive rows, checking the budget before each, so that long work can stop."""
        for first in range(0, max(len(self), 1), ROWS_AT_ONCE):
            budget.check()
            starts = self.starts[first : first + ROWS_AT_ONCE + 1]
            entries = slice(starts[0], starts[-1])
            yield SparseRows(starts - starts[0], self.columns[entries], self.values[entries], self.width)

    def where(self, keep: Array) -> SparseRows:
        """Return a copy with only the stored entries that `keep` marks."""
        return SparseRows(offsets(keep)[self.starts], self.columns[keep], self.values[keep], self.width)

    def without_zero_rows(self) -> SparseRows:
        return SparseRows(np.append(0, self.starts[1:][self.lengths > 0]), self.columns, self.values, self.width)

    def with_values(self, values: Array) -> SparseRows:
        return SparseRows(self.starts, self.columns, values, self.width)

    def renumbered(self, new_column: Array, width: int | None = None) -> SparseRows:
        """Return a copy in which column j has become column `new_column[j]`."""
        width = self.width if width is None else width
        return SparseRows.stack(
            [
                SparseRows.from_entries(part.entry_rows, new_column[part.columns], part.values, (len(part), width))
                for part in self.pieces()
            ]
        )

    def positive_part(self) -> SparseRows:
        return self.where(self.values > 0)

    def __neg__(self) -> SparseRows:
        return self.with_values(-self.values)

    def __sub__(self, other: SparseRows) -> SparseRows:
        return SparseRows.stack(
            [
                SparseRows.from_entries(
                    np.concatenate([ours.entry_rows, theirs.entry_rows]),
                    np.concatenate([ours.columns, theirs.columns]),
                    np.concatenate([ours.values, -theirs.values]),
                    ours.shape,
                )
                for ours, theirs in zip(self.pieces(), other.pieces(), strict=True)
            ]
        )

    def transposed(self) -> SparseRows:
        return SparseRows.from_entries(self.columns, self.entry_rows, self.values, (self.width, len(self)))

    def _reduced(self, terms: Array) -> Array:
        if (filled := self.starts[1:] > self.starts[:-1]).all():
            return np.add.reduceat(terms, self.starts[:-1])
        sums = np.zeros(len(self), terms.dtype)
        sums[filled] = np.add.reduceat(terms, self.starts[:-1][filled])
        return sums

    def _exact_values(self, factor: int) -> Array:
        """Return the values in a type that holds a row's sum, after each is multiplied by up to `factor`."""
        bound = largest_entry(self.values) * factor * int(self.lengths.max(initial=0))
        return self.values.astype(np.int64 if bound < SAFE_INTEGER else object, copy=False)

    def sums(self) -> Array:
        """Return the sum of each row, exactly."""
        return self._reduced(self._exact_values(1))

    def column_sums(self) -> Array:
        small = largest_entry(self.values) * len(self) < SAFE_INTEGER
        sums = np.zeros(self.width, np.int64 if small else object)
        np.add.at(sums, self.columns, self.values.astype(sums.dtype, copy=False))
        return sums

    def dot(self, vector: Array) -> Array:
        """Return each row's product with an integer vector, exactly."""
        values = self._exact_values(max(largest_entry(vector), 1))
        return self._reduced(values * vector.take(self.columns).astype(values.dtype, copy=False))

    def to_dense(self) -> Array:
        dense = np.zeros(self.shape, self.values.dtype)
        dense[self.entry_rows, self.columns] = self.values
        return dense

    def to_scipy(self) -> csr_array:
        from scipy.sparse import csr_array

        return csr_array((self.values, self.columns, self.starts), shape=self.shape)
