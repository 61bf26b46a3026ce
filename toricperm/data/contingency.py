"""A contingency table whose factors and levels have names."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import TYPE_CHECKING

import numpy as np

from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm._core.wording import counted, listing, shortened
from toricperm._io.archive import storable
from toricperm._io.cells import loose_spelling
from toricperm.data.provenance import Provenance
from toricperm.errors import InputError
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    from pandas import Series

_COLUMNS_SHOWN = 12


def cell_name(factors: Sequence[str], levels: Sequence[str]) -> str:
    return ", ".join(f"{factor}={level}" for factor, level in zip(factors, levels, strict=True))


def factor_position(name: str, names: Sequence[str], kind: str = "factor") -> int:
    """Find a name, or the only one that differs from it just in letter case or spaces."""
    if name in names:
        return names.index(name)
    spellings = list(map(loose_spelling, names))
    if spellings.count(loose_spelling(name)) == 1:
        return spellings.index(loose_spelling(name))
    close = get_close_matches(loose_spelling(name), spellings, 1)
    advice = f'did you mean "{names[spellings.index(close[0])]}"?' if close else f"there are {listing(names)}"
    raise InputError(f'there is no {kind} called "{name}"; {advice}')


@storable("contingency table")
@dataclass(frozen=True, eq=False, repr=False)
class ContingencyTable(Summarised):
    """A count for each combination of the levels of some factors. `read_table` makes one.

    Attributes
    ----------
    factors : tuple of str
        The name of each axis.
    levels : tuple of tuple of str
        The names along each axis.
    counts : numpy.ndarray
        The table.
    layout : str
        How it was given: "crosstab", "long" or "cases".
    blanks : tuple
        The cells that were left blank, by their indices. They count 0, and a model must have them as structural zeros.
    provenance : Provenance
        The role of each column, and what was set aside.

    Examples
    --------
    >>> import toricperm as tp
    >>> table = tp.read_table({("drug", "cured"): 8, ("drug", "ill"): 2, ("placebo", "ill"): 5})
    >>> table.levels, table.counts.tolist()
    ((('drug', 'placebo'), ('cured', 'ill')), [[8, 2], [0, 5]])
    """

    factors: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    counts: Array
    layout: str = "crosstab"
    blanks: tuple[tuple[int, ...], ...] = ()
    provenance: Provenance = field(default_factory=Provenance)

    def __post_init__(self) -> None:
        self.counts.flags.writeable = False

    @property
    def total(self) -> int:
        """The number of cases."""
        return int(self.counts.sum())

    @property
    def title(self) -> str:
        """The factors, the shape and the total, in words."""
        return f"{' x '.join(self.factors)} ({' x '.join(map(str, self.counts.shape))}, {counted(self.total, 'case')})"

    def margin(self, factors: Sequence[str]) -> ContingencyTable:
        """Return the table of some of the factors, summed over the others.

        Parameters
        ----------
        factors : list of str
            The factors to keep. They stay in the table's order.
        """
        names = [factors] if isinstance(factors, str) else factors
        kept = sorted({factor_position(str(name), self.factors) for name in names})
        if not (others := [axis for axis in range(len(self.factors)) if axis not in kept]):
            return self
        if self.blanks or not kept:
            raise InputError("a margin needs a factor, and a table without blank cells; write 0 in those")
        remark = f"The table is summed over {listing(self.factors[axis] for axis in others)}."
        return replace(
            self,
            factors=tuple(self.factors[axis] for axis in kept),
            levels=tuple(self.levels[axis] for axis in kept),
            counts=self.counts.sum(axis=tuple(others)),
            provenance=self.provenance + Provenance(remarks=(remark,)),
        )

    def to_pandas(self) -> Series:
        """Return the counts, with a level of the index for each factor. ``unstack()`` makes a crosstab of them."""
        import pandas

        index = pandas.MultiIndex(
            self.levels, np.indices(self.counts.shape).reshape(len(self.factors), -1), names=self.factors
        )
        return pandas.Series(self.counts.ravel(), index, name="count")

    def summary(self) -> Summary:
        """Return what the table prints."""
        title, notes = f"Table of {self.title}", self.provenance.notes()
        if len(self.levels[-1]) > _COLUMNS_SHOWN:
            facts = [(name, shortened(listing(levels))) for name, levels in zip(self.factors, self.levels, strict=True)]
            return Summary(title, facts, notes=notes)
        flat = self.counts.reshape(-1, len(self.levels[-1]))
        rows = [
            [*(levels[k] for levels, k in zip(self.levels, cell, strict=False)), *(f"{count:,}" for count in counts)]
            for cell, counts in zip(np.ndindex(self.counts.shape[:-1]), flat[:ROWS_SHOWN].tolist(), strict=False)
        ]
        return Summary(title, (), [*self.factors[:-1], *self.levels[-1]], rows, len(flat) - len(rows), notes)
