"""Which events, such as mutations, were seen in each of a number of samples."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm._io.archive import storable
from toricperm._io.cells import MAX_COUNT
from toricperm.errors import InputError
from toricperm_backends.linalg.row_order import distinct_rows
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    import pandas as pd

UNOBSERVED = -1


@storable("genotypes")
@dataclass(frozen=True, repr=False, eq=False)
class Genotypes(Summarised):
    """Distinct rows of 1 (present), 0 (absent) and `UNOBSERVED`, with how often each was seen.

    Make one with `Genotypes.from_table` or `read_genotypes`.
    """

    events: tuple[Any, ...]
    patterns: Array
    counts: Array
    notes: tuple[str, ...] = ()

    @classmethod
    def from_table(cls, table: Any, events: Sequence[Hashable] | None = None, counts: Any = None) -> Genotypes:
        """Take a data frame, array or list with one row a sample. None and NaN are unobserved.

        Events are named by the frame's columns, or else 1, 2, ...; a frame may have a `count` column.
        """
        if hasattr(table, "columns"):
            for name in table.columns:
                if counts is None and str(name).lower() == "count":
                    table, counts = table.drop(columns=name), table[name]
            events = list(table.columns) if events is None else events
            table = table.astype(object).where(table.notna(), None)
        cells = table if isinstance(table, np.ndarray) else np.array(table, dtype=object)
        if cells.ndim != 2:
            raise InputError("genotypes are a table with one row a sample, and one cell an event in every row")
        events = tuple(range(1, cells.shape[1] + 1) if events is None else events)
        if len(events) != cells.shape[1]:
            raise InputError(f"{len(events)} events are named, but the table has {cells.shape[1]} columns")
        unobserved = (cells != cells) | (cells == np.array(None) if cells.dtype == object else False)
        for row, column in np.argwhere(~(unobserved | (cells == 0) | (cells == 1)))[:1]:
            raise InputError(f'row {row + 1}, column "{events[column]}": "{cells[row, column]}" is not 0, 1 or missing')
        patterns = (cells == 1).astype(np.int8) - unobserved
        return cls.tally(events, patterns, None if counts is None else _checked_counts(counts, len(cells)))

    @classmethod
    def tally(
        cls, events: Sequence[Hashable], patterns: Array, counts: Array | None = None, notes: Sequence[str] = ()
    ) -> Genotypes:
        """Add up equal rows of 1, 0 and `UNOBSERVED`."""
        for name, times in Counter(map(str, events)).items():
            if times > 1:
                raise InputError(f'two events are called "{name}"')
        counts = np.ones(len(patterns), np.int64) if counts is None else counts
        patterns, counts = np.ascontiguousarray(patterns[counts > 0], np.int8), counts[counts > 0]
        if not patterns.size:
            raise InputError("there are no genotypes" if events else "there are no events")
        # Unobserved cells sort last.
        first, kind = distinct_rows(patterns % 3)
        patterns, totals = patterns[first], np.bincount(kind, counts).astype(np.int64)
        patterns.flags.writeable = totals.flags.writeable = False
        return cls(tuple(events), patterns, totals, tuple(notes))

    def __len__(self) -> int:
        return int(self.counts.sum())

    @property
    def complete(self) -> bool:
        return bool((self.patterns != UNOBSERVED).all())

    @property
    def frequencies(self) -> Array:
        """The share of each event's observed cells in which it is present; 0 if there are none."""
        return self.counts @ (self.patterns == 1) / np.maximum(self.counts @ (self.patterns >= 0), 1)

    def joint_counts(self, first: int, second: int) -> Array:
        """Return how many samples have the value `first` at event i and `second` at event j, for all i, j."""
        return ((self.patterns == first).T * self.counts.astype(float)) @ (self.patterns == second)

    def inseparable(self) -> list[list[int]]:
        """Return the events, by index, in groups that always occur together; most groups have one member.

        Two events are together if they agree wherever both were observed, which must be in most of the
        samples that observe either, and were seen both present and absent there.
        """
        present, absent, split = self.joint_counts(1, 1), self.joint_counts(0, 0), self.joint_counts(1, 0)
        observed = np.diag(present + absent)
        overlap = 2 * (present + absent) > np.maximum.outer(observed, observed)
        together = (split + split.T == 0) & (present > 0) & (absent > 0) & overlap
        groups: list[list[int]] = []
        for event in range(len(self.events)):
            group = next((group for group in groups if together[event, group].all()), None)
            if group is None:
                groups.append([event])
            else:
                group.append(event)
        return groups

    def resampled(self, rng: np.random.Generator) -> Genotypes:
        """Return as many samples, drawn from these with replacement."""
        return Genotypes.tally(self.events, self.patterns, rng.multinomial(len(self), self.counts / len(self)))

    def to_pandas(self) -> pd.DataFrame:
        """Return one row for each distinct genotype, with a `count` column."""
        import pandas as pd

        frame = pd.DataFrame(self.patterns, columns=list(self.events), dtype="Int8").mask(self.patterns < 0)
        frame.insert(len(self.events), "count", self.counts, allow_duplicates=True)
        return frame

    def summary(self) -> Summary:
        unobserved = self.counts @ (self.patterns == UNOBSERVED)
        rows = zip(self.events[:ROWS_SHOWN], self.frequencies, unobserved, strict=False)
        return Summary(
            f"{len(self):,} genotypes ({len(self.counts):,} distinct) on {len(self.events):,} events",
            header=("event", "present", "unobserved"),
            rows=[(str(event), f"{share:.1%}", f"{missing:,}") for event, share, missing in rows],
            omitted=max(len(self.events) - ROWS_SHOWN, 0),
            notes=self.notes,
        )


def _checked_counts(counts: Any, rows: int) -> Array:
    try:
        values = np.asarray(counts, float)
    except (TypeError, ValueError):
        raise InputError("the counts must be numbers") from None
    if values.shape != (rows,):
        raise InputError(f"there are {rows:,} genotypes but {values.size:,} counts")
    valid = (values >= 0) & (values <= MAX_COUNT) & (values == np.floor(values))
    for row in np.flatnonzero(~valid)[:1]:
        raise InputError(f"row {row + 1}: the count {values[row]:g} is not a whole number from 0 to 10^12")
    return values.astype(np.int64)
