"""A batch of tables from one fibre: what samplers make and statistics read."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from toricperm_backends.jit import kernel
from toricperm_backends.sparse_rows import Array, SparseRows, offsets


class Tables(NamedTuple):
    """Table t has the positive `counts[starts[t]:starts[t + 1]]`, in increasing order of their cells.

    `cells` holds positions in a `Listing`, or, where it has two dimensions, the orderings themselves.
    """

    starts: Array
    counts: Array
    cells: Array

    @classmethod
    def single(cls, counts: Array, cells: Array) -> Tables:
        return cls(np.array([0, len(counts)]), counts, cells)

    @classmethod
    def of_points(cls, points: SparseRows) -> Tables:
        return cls(points.starts, points.values, points.columns)

    @classmethod
    def room(cls, tables: int, entries: int, n: int | None = None) -> Tables:
        """Return space for a kernel to fill, with up to `entries` a table; for orderings if `n` is given."""
        size = tables * entries + 1
        cells = np.empty(size, np.int32) if n is None else np.empty((size, n), np.int8)
        return cls(np.zeros(tables + 1, np.int64), np.empty(size, np.int64), cells)

    @classmethod
    def joined(cls, parts: list[Tables]) -> Tables:
        starts = offsets(np.concatenate([np.diff(part.starts) for part in parts]))
        counts, cells = (np.concatenate([part[field] for part in parts]) for field in (1, 2))
        return cls(starts, counts, cells)

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    def part(self, first: int, last: int) -> Tables:
        starts = self.starts[first : last + 1]
        entries = slice(starts[0], starts[-1])
        return Tables(starts - starts[0], self.counts[entries], self.cells[entries])

    def filled(self) -> Tables:
        return self.part(0, self.size)

    def sums(self, terms: Array) -> Array:
        """Add up a term for each entry, table by table."""
        return np.add.reduceat(terms, self.starts[:-1])

    def all_equal(self, table: Tables) -> bool:
        """Is every table the same as this single one?"""
        if (np.diff(self.starts) != len(table.counts)).any():
            return False
        return all((self[field].reshape(-1, *table[field].shape) == table[field]).all() for field in (1, 2))

    def cut(self, least: int, length: int) -> Tables:
        """Keep the ballots that list at least `least` items, cut them to `length`, and merge the equal ones."""
        out = Tables.room(self.size, int(np.diff(self.starts).max()), self.cells.shape[1])
        _cut(self, least, length, out)
        return out.filled()


@kernel
def _cut(tables: Tables, least: int, length: int, out: Tables) -> None:
    """The ballots of a table are sorted, so those with one beginning stand together."""
    entry = 0
    for table in range(len(tables.starts) - 1):
        for ballot in range(tables.starts[table], tables.starts[table + 1]):
            if tables.cells[ballot, least - 1] < 0:
                continue
            new = entry == out.starts[table]
            for place in range(length):
                new = new or tables.cells[ballot, place] != out.cells[entry - 1, place]
            if new:
                out.counts[entry] = 0
                for place in range(out.cells.shape[1]):
                    out.cells[entry, place] = tables.cells[ballot, place] if place < length else -1
                entry += 1
            out.counts[entry - 1] += tables.counts[ballot]
        out.starts[table + 1] = entry
