"""`read_table`: from a file, a frame, a series, a dict or an array to a `ContingencyTable`."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, SupportsInt

import numpy as np

from toricperm._core.types import FilePath, Listable, PandasObject
from toricperm._core.wording import listing
from toricperm._io import table_reader
from toricperm._io.cells import loose_spelling
from toricperm._io.text_files import cell_text
from toricperm.data.contingency import ContingencyTable
from toricperm.data.provenance import Provenance
from toricperm.data.readers.contingency.entries import BLANK, Entries, crosstab_entries, row_entries
from toricperm.data.readers.contingency.layout import LAYOUTS, Columns, find_columns, with_header, with_nested_header
from toricperm.data.readers.contingency.percentages import note_sums_of_100, refuse_percentages
from toricperm.data.readers.roles import ColumnName, Roles, name_list
from toricperm.errors import InputError

TableLike = ContingencyTable | FilePath | PandasObject | Mapping[Any, SupportsInt] | Sequence[Sequence[Any]] | Listable
Layout = Literal["crosstab", "long", "cases"]


@dataclass(frozen=True)
class Reading:
    """The options of `read_table`."""

    columns: Any = None
    count: Any = None
    layout: str | None = None
    header: bool | None = None
    totals: bool | None = None


def read_table(
    source: TableLike,
    *,
    columns: ColumnName | Iterable[ColumnName] | None = None,
    count: ColumnName | None = None,
    layout: Layout | None = None,
    header: bool | None = None,
    totals: bool | None = None,
) -> ContingencyTable:
    """Read a contingency table, with the names of its factors and levels.

    The options are needed only to choose among the columns, or where two readings fit. The error then names the one to
    give.

    Parameters
    ----------
    source : path, DataFrame, Series, dict or array
        A crosstab, with or without totals; a long table, with a column for each factor and one of counts; or a row for
        each case. A series or dict has a count for each tuple of levels, and an array an axis for each factor.
    columns : str or list, optional
        The factors, or in a crosstab the columns of counts: names, numbers from 1, or patterns. By default, all.
    count : str, optional
        The column that says how often each row was seen, or ``"none"`` if each row counts once.
    layout : {"crosstab", "long", "cases"}, optional
        How the table is laid out.
    header : bool, optional
        Whether the first line of a file names the columns.
    totals : bool, optional
        Whether a last row or column that is the sum of the others holds totals.

    Returns
    -------
    ContingencyTable
        The counts. Their `provenance` gives the role of each column, and what was set aside.

    Raises
    ------
    InputError
        If a count is negative or fractional, a total does not add up, or two layouts fit.

    Examples
    --------
    >>> import toricperm as tp
    >>> table = tp.read_table("examples/simulated_trial.csv", columns=["arm", "outcome"])
    >>> table.factors, table.counts.shape
    (('arm', 'outcome'), (3, 3))
    """
    return table_from(source, Reading(columns, count, layout, header, totals))


def table_from(source: Any, reading: Reading, wanted: Sequence[str] = ()) -> ContingencyTable:
    """`wanted` are the factors that a model names. Of a long table or of cases, only those are read."""
    if isinstance(source, ContingencyTable):
        if reading != Reading():
            raise InputError("this table has been read already, so it takes no options for reading")
        return source
    if (layout := reading.layout and str(reading.layout).lower()) not in (None, *LAYOUTS):
        raise InputError(f'there is no layout "{reading.layout}"; the layouts are {", ".join(LAYOUTS)}')
    orders, above = dict[int, list[str]](), list[str]()
    if isinstance(source, str | os.PathLike):
        names = [*name_list(reading.columns, "`columns`"), reading.count]
        table = table_reader.read_table(source, "names" if reading.header is False else "numbers", names)
        if table.skipped and not table.header:
            # The top row of a nested header has few cells, and so may have passed for a title.
            nested = with_nested_header(table_reader.read_table(source, "names"))
            table = nested if nested.header else table
    elif reading.header is not None:
        raise InputError("`header` is for files; a data frame has its names already")
    else:
        if reading.totals is None and not hasattr(source, "keys"):
            reading = replace(reading, totals=False)  # An array holds only the counts.
        frame, layout = _as_frame(source, layout)
        table, orders, above = table_reader.read_table(frame, "numbers"), _orders(frame), frame.columns.names
    by_numbers = False
    if len(table) and reading.header is not False:
        table, by_numbers = with_header(with_nested_header(table), reading.header)
    if not table.codes.any():
        raise table.error("there are no counts and no cases")
    if reading.totals is False and max(table.skipped, default=0) > table.lines[-1]:
        raise table.error("the last row is called a total and is one; if it is a level, give it another name")
    roles = Roles(table, reading.columns, reading.count)
    found = find_columns(roles, layout, wanted)
    if found.layout == "crosstab":
        entries = crosstab_entries(table, found, list(map(cell_text, above)), reading.totals)
    else:
        entries = row_entries(table, found, orders)
    if by_numbers:
        entries.remarks.insert(0, f"The first line, {listing(table.header[0])}, names the columns.")
    if found.layout != "cases" and reading.totals is not False:
        entries.drop_totals()
    if found.layout == "crosstab" and layout is None:
        refuse_percentages(entries)
        note_sums_of_100(entries)
    return _assembled(entries, found, roles)


def _as_frame(source: Any, layout: str | None) -> tuple[Any, str | None]:
    """Return the data as a frame, and the layout if their type settles it."""
    import pandas

    if isinstance(source, Mapping):
        if not source or not all(isinstance(value, Real) for value in source.values()):
            raise InputError("a dict must give a count for each tuple of levels; make any other a data frame first")
        source = pandas.Series(source)
    if isinstance(source, pandas.Series):
        if source.dtype.kind not in "iuf" or layout == "cases":
            return source.to_frame(source.name or "factor 1"), layout or "cases"
        names = [name or f"factor {place}" for place, name in enumerate(source.index.names, 1)]
        return source.rename_axis(names).to_frame("count"), layout or "long"
    if isinstance(source, pandas.DataFrame):
        crossed = source.columns.nlevels > 1 or (any(source.columns.names) and any(source.index.names))
        return source, layout or ("crosstab" if crossed else None)
    array = np.asarray(source, object)
    if not array.ndim or not all(map(np.isscalar, array.flat)):
        raise InputError(
            f"a table is a file, a data frame, a series, a dict or a rectangular array, not {source!r:.60}"
        )
    if array.ndim == 2:
        frame = pandas.DataFrame(array).infer_objects()
        return frame, layout or ("cases" if all(isinstance(cell, str) for cell in array.flat) else "crosstab")
    index = pandas.MultiIndex.from_product([range(1, size + 1) for size in array.shape])
    return _as_frame(pandas.Series(array.ravel().tolist(), index), layout)


def _orders(frame: Any) -> dict[int, list[str]]:
    """Return the order that a frame gives the levels of each column, counted from the right."""
    index = [getattr(level, "categories", level) for level in getattr(frame.index, "levels", ())]
    known = [*(index or [None]), *(getattr(dtype, "categories", None) for dtype in frame.dtypes)]
    return {
        place - len(known): list(map(cell_text, levels)) for place, levels in enumerate(known) if levels is not None
    }


def _assembled(entries: Entries, found: Columns, roles: Roles) -> ContingencyTable:
    table, remarks = entries.table, entries.remarks
    if twice := [name for name, times in Counter(entries.factors).items() if times > 1]:
        raise table.error(f'two factors are called "{twice[0]}"; name them apart')
    for factor, levels in zip(entries.factors, entries.levels, strict=True):
        if "" in levels:
            raise table.error(f"a level of {factor} has no name")
        spellings = Counter(map(loose_spelling, levels))
        if alike := [level for level in levels if spellings[loose_spelling(level)] > 1]:
            remarks.append(f"These levels of {factor} are kept apart, though spelled nearly alike: {listing(alike)}.")
    counts = entries.summed()
    if not counts.any():
        raise table.error("every count is 0")
    named = dict.fromkeys(found.factors, "factor") | dict.fromkeys(found.counts, "count")
    names = dict(enumerate(table.names)) | dict(zip(found.factors, entries.factors, strict=False))
    columns = [(names[c], named.get(c) or ("label" if roles.is_label(c) else "unused")) for c in range(table.width)]
    if found.layout != "crosstab" and any(role == "unused" for _, role in columns):
        remarks.append("The table is summed over the unused columns.")
    provenance = Provenance(
        columns=tuple(columns) * bool(table.header or len(named) < table.width),
        skipped_lines=table.skipped,
        remarks=tuple(remarks),
    )
    blanks = tuple(map(tuple, entries.codes[entries.counts == BLANK].tolist()))
    return ContingencyTable(
        tuple(entries.factors), tuple(map(tuple, entries.levels)), counts, found.layout, blanks, provenance
    )
