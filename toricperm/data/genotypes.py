"""Which events, such as mutations, were seen in each of a number of samples."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm._core.types import Listable, PandasObject, Vector
from toricperm._io.archive import storable
from toricperm._io.table_reader import read_table
from toricperm.data.provenance import Provenance
from toricperm.data.readers.genotype_table import UNOBSERVED, table_genotypes
from toricperm.data.readers.roles import ColumnName, Roles, row_counts
from toricperm.errors import InputError
from toricperm_backends.linalg.row_order import distinct_rows
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    import pandas as pd

GenotypeTable = PandasObject | Listable | Sequence[Sequence[object]]
"""A data frame, an array or a list of rows, with one row a sample."""


@storable("genotypes")
@dataclass(frozen=True, repr=False, eq=False)
class Genotypes(Summarised):
    """The distinct genotypes of some samples, with how often each was seen.

    Make them with `read_genotypes` or `Genotypes.from_table`. Their ``len`` is the number of samples.

    Attributes
    ----------
    events : tuple
        The names of the events.
    patterns : numpy.ndarray
        A row for each distinct genotype and a column for each event: 1 is present, 0 absent and -1 unobserved.
    counts : numpy.ndarray
        The number of samples with each genotype.
    provenance : Provenance
        How the data were read.

    Examples
    --------
    >>> import toricperm as tp
    >>> genotypes = tp.Genotypes.from_table([[1, 0], [1, 1], [1, 0]], events=["APC", "KRAS"])
    >>> len(genotypes), genotypes.patterns.tolist(), genotypes.counts.tolist()
    (3, [[1, 0], [1, 1]], [2, 1])
    """

    events: tuple[Any, ...]
    patterns: Array
    counts: Array
    provenance: Provenance = field(default_factory=Provenance)

    @classmethod
    def from_table(
        cls,
        table: GenotypeTable,
        events: Sequence[Hashable] | None = None,
        counts: Vector | PandasObject | None = None,
        *,
        columns: ColumnName | Iterable[ColumnName] | None = None,
        count: ColumnName | None = None,
    ) -> Genotypes:
        """Read a table in memory, by the rules for a file.

        Parameters
        ----------
        table : DataFrame, array or list
            One row a sample. None and NaN are unobserved.
        events : list, optional
            The names of the events. By default they are those of the frame's columns, or else 1, 2, ...
        counts : list, array or Series, optional
            How often each row was seen. A series is aligned with the rows by its index.
        columns, count : optional
            The columns of the events and of the counts; see `read_genotypes`.
        """
        source: Any = table if hasattr(table, "ndim") else np.array(table, dtype=object)
        if source.ndim == 1 and hasattr(source, "iloc") and source.index.nlevels > 1:  # As value_counts gives.
            source = source.reset_index(name="count")
        if source.ndim != 2:
            raise InputError("genotypes are a table with one row a sample, and one cell an event in every row")
        cells = read_table(source, "bits")
        roles = Roles(cells, columns, count)
        given = None if counts is None else row_counts(counts, source, cells)
        chosen, patterns, totals, provenance = table_genotypes(roles, given)
        if events is None:
            labels = list(getattr(source, "columns", range(1, cells.width + 1)))
            own = [labels[column - cells.width] for column in chosen]
            events = cells.headings(chosen) if len(cells.header) > 1 else own
        if len(events) != len(chosen):
            raise InputError(f"{len(events)} events are named, but the table has {len(chosen)} columns of them")
        return cls.tally(events, patterns, totals, provenance)

    @classmethod
    def tally(
        cls,
        events: Sequence[Hashable],
        patterns: Array,
        counts: Array | None = None,
        provenance: Provenance | None = None,
    ) -> Genotypes:
        """Add up equal genotypes.

        Parameters
        ----------
        events : list
            The names of the events.
        patterns : numpy.ndarray
            Rows of 1, 0 and -1, which are not checked.
        counts : numpy.ndarray, optional
            How often each row was seen; by default once.
        provenance : Provenance, optional
            How the rows were read.
        """
        if repeated := [name for name, times in Counter(map(str, events)).items() if times > 1]:
            raise InputError(f'two events are called "{repeated[0]}"')
        counts = np.ones(len(patterns), np.int64) if counts is None else counts
        patterns, counts = np.ascontiguousarray(patterns[counts > 0], np.int8), counts[counts > 0]
        if not patterns.size:
            raise InputError("there are no genotypes" if events else "there are no events")
        # Unobserved cells sort last.
        first, kind = distinct_rows(patterns & 3)
        patterns, totals = patterns[first], np.bincount(kind, counts).astype(np.int64)
        patterns.flags.writeable = totals.flags.writeable = False
        return cls(tuple(events), patterns, totals, provenance or Provenance())

    def __len__(self) -> int:
        return int(self.counts.sum())

    @property
    def complete(self) -> bool:
        """Whether every event was observed in every sample."""
        return bool((self.patterns != UNOBSERVED).all())

    @property
    def frequencies(self) -> Array:
        """The share of each event's observed cells in which it is present; 0 if there are none."""
        return self.counts @ (self.patterns == 1) / np.maximum(self.counts @ (self.patterns >= 0), 1)

    def joint_counts(self, first: int, second: int) -> Array:
        """Return a matrix of the numbers of samples with one value at event i and another at event j.

        Parameters
        ----------
        first, second : int
            The values at i and at j: 1, 0, or -1 for unobserved.
        """
        return ((self.patterns == first).T * self.counts.astype(float)) @ (self.patterns == second)

    def pair_tables(self) -> Array:
        """Return the 2 x 2 table of each two events: an array indexed by their two values, and then by the events."""
        n, cells = len(self.events), np.hstack([self.patterns == 0, self.patterns == 1]) * np.sqrt(self.counts)[:, None]
        return np.ascontiguousarray((cells.T @ cells).round().reshape(2, n, 2, n).swapaxes(1, 2))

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
        """Return as many samples, drawn from these with replacement.

        Parameters
        ----------
        rng : numpy.random.Generator
            The source of randomness.
        """
        return Genotypes.tally(self.events, self.patterns, rng.multinomial(len(self), self.counts / len(self)))

    def to_pandas(self) -> pd.DataFrame:
        """Return one row for each distinct genotype, with a `count` column."""
        import pandas as pd

        frame = pd.DataFrame(self.patterns, columns=list(self.events), dtype="Int8").mask(self.patterns < 0)
        frame.insert(len(self.events), "count", self.counts, allow_duplicates=True)
        return frame

    def summary(self) -> Summary:
        """Return what printing shows: how often each event is present."""
        unobserved = self.counts @ (self.patterns == UNOBSERVED)
        rows = zip(self.events[:ROWS_SHOWN], self.frequencies, unobserved, strict=False)
        return Summary(
            f"{len(self):,} genotypes ({len(self.counts):,} distinct) on {len(self.events):,} events",
            header=("event", "present", "unobserved"),
            rows=[(str(event), f"{share:.1%}", f"{missing:,}") for event, share, missing in rows],
            omitted=max(len(self.events) - ROWS_SHOWN, 0),
            notes=self.provenance.notes(),
        )
