"""Reads ballots from a file, a data frame, an array or a list."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, SupportsInt, get_args

import numpy as np

from toricperm._core.checks import as_list
from toricperm._core.types import FilePath, Listable, PandasObject, Vector
from toricperm._io.cells import usual_spelling
from toricperm._io.table import Table
from toricperm._io.table_reader import read_table
from toricperm._io.text_files import cell_text, file_path, is_excel, read_text
from toricperm.combinatorics.permutations import Ordering, Ranking
from toricperm.data.ballots import Ballots, Partial
from toricperm.data.readers import elections
from toricperm.data.readers.ballot_columns import list_items, list_mark
from toricperm.data.readers.raw_ballots import ReadAs, Reading, Spoilt
from toricperm.data.readers.roles import ColumnName, Roles, name_list, row_counts
from toricperm.data.readers.table_ballots import table_ballots
from toricperm.errors import InputError

RankingsLike = FilePath | Ballots | PandasObject | Listable | Mapping[Any, SupportsInt] | Iterable[Iterable[object]]
"""A file's name, a data frame, an array, a list of ballots, a dict of their counts, or `Ballots`."""


def read_rankings(
    source: RankingsLike,
    read_as: ReadAs | None = None,
    *,
    partial: Partial | None = None,
    items: Iterable[object] | None = None,
    counts: Vector | PandasObject | None = None,
    drop: Iterable[object] = (),
    complete_only: bool = False,
    columns: ColumnName | Iterable[ColumnName] | None = None,
    count: ColumnName | None = None,
    by: ColumnName | None = None,
    spoilt: Spoilt | None = None,
    weight: ColumnName | None = None,
) -> Ballots:
    """Read rankings from a file, a data frame, an array, a list or a dict.

    Where the data can be read in two ways, the reader stops and names the option that settles it.

    Parameters
    ----------
    source : path, DataFrame, array, list, dict or Ballots
        A CSV, Excel, PrefLib or BLT file; a table with one ballot a row; a list of ballots such as ``["A", "B"]`` or
        ``"A > B = C"``; or a dict that maps ballots to their counts.
    read_as : {"orderings", "rankings"}, optional
        Whether a row of numbers lists the items from first to last, or gives each item's place.
    partial : {"top-k", "subset"}, optional
        Whether the items that a ballot leaves out rank below the others, or were absent.
    items : list, optional
        All the items, in order. They also name items that the data only number.
    counts : list, array or Series, optional
        How often each row was seen. A series is aligned with the rows by its index.
    drop : list, optional
        Items to strike from every ballot, before anything is checked.
    complete_only : bool, default False
        Leave out partial and tied ballots.
    columns : str or list, optional
        The columns that hold the ballots: names, numbers from 1, or patterns such as ``"Q1_*"``.
    count : str, optional
        The column of counts, or ``"none"`` if each row counts once.
    by : str, optional
        The column that gives each ballot's group; see `Ballots.split`.
    spoilt : {"skip", "stop", "drop"}, optional
        What to do at a gap, a repeated item or an overvote: pass over it, end the ballot there, or leave the ballot
        out.
    weight : str, optional
        The column of survey weights, which may be fractions. They enter every estimate, and rule out every test.

    Returns
    -------
    Ballots
        The distinct ballots with their counts. Their `provenance` says how they were read.

    Raises
    ------
    InputError
        If the data are faulty or ambiguous, or an option does not apply to them.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.read_rankings({"tea > milk > juice": 3, "milk > tea > juice": 1}).total
    4
    >>> tp.read_rankings([[2, 3, 1]], "rankings", items=["tea", "milk", "juice"]).describe(0)
    'juice > tea > milk'
    """
    for option, value, values in (("as", read_as, ReadAs), ("partial", partial, Partial), ("spoilt", spoilt, Spoilt)):
        if value not in (None, *get_args(values)):
            raise InputError(f'--{option} takes {" or ".join(get_args(values))}, not "{value}"')
    names = None if items is None else tuple(usual_spelling(cell_text(item)) for item in as_list(items, "`items`"))
    if names is not None and (len(names) < 2 or "" in names or len(set(names)) < len(names)):
        raise InputError("--items needs two or more different names, with commas between them")
    dropped = list(map(usual_spelling, name_list(drop, "`drop`")))
    reading, chosen = Reading(read_as, partial, names, dropped, spoilt, complete_only), name_list(columns, "`columns`")
    for_tables = {"--columns": chosen, "--count": count is not None, "--by": by is not None}
    for_tables |= {"--weight": weight is not None, "--as rankings": read_as == "rankings"}
    if isinstance(source, Ballots):
        changes = partial not in (None, source.partial) and not source.is_complete
        given = {"`counts`": counts is not None, "--spoilt": spoilt, f"--partial {partial}": changes}
        _refuse(for_tables | given, "ballots that were read already")
        ballots = source.without(dropped) if dropped else source
        ballots = ballots.reordered(name for name in names if name not in dropped) if names else ballots
    elif isinstance(source, str | os.PathLike):
        _refuse({"`counts`": counts is not None}, "a file, which has its counts in a column")
        suffix, text = file_path(source).suffix.lower()[1:], "" if is_excel(source) else read_text(source)
        if elections.is_preflib(text, suffix):
            _refuse(for_tables, "a PrefLib file, which holds orderings and has no columns")
            raw = elections.read_preflib(text, suffix, str(source))
        elif elections.is_blt(text, suffix):
            _refuse(for_tables, "a BLT file, which holds orderings and has no columns")
            raw, reading = elections.read_blt(text, str(source)), replace(reading, partial=partial or "top-k")
        else:
            table = read_table(source, "ballots", [*chosen, count, by, weight], text)
            raw = table_ballots(Roles(table, chosen, count, by, weight), reading, None)
        ballots = raw.checked(reading)
    else:
        table, times, reading = _in_memory(source, counts, reading)
        ballots = table_ballots(Roles(table, chosen, count, by, weight), reading, times).checked(reading)
    return ballots.complete_only() if complete_only else ballots


def _refuse(options: dict[str, Any], source: str) -> None:
    if given := [option for option, is_given in options.items() if is_given]:
        raise InputError(f"{given[0]} does not apply to {source}")


def _in_memory(source: Any, counts: Any, reading: Reading) -> tuple[Table, Any, Reading]:
    is_pandas = hasattr(source, "iloc")
    is_tally = is_pandas and source.ndim == 1 and source.dtype.kind in "iuf"  # As value_counts gives.
    if is_tally and source.index.nlevels > 1 and all(isinstance(name, str) for name in source.index.names):
        source = source.reset_index(name="count", allow_duplicates=True)
    elif is_tally or isinstance(source, Mapping):
        pairs = list(source.items())
        if counts is not None or not all(np.isscalar(count) for _, count in pairs):
            raise InputError("a dict must map each ballot to its count; for columns, pass a data frame")
        source, counts = [ballot for ballot, _ in pairs], [count for _, count in pairs]
    elif not isinstance(source, Iterable):
        raise InputError(f"ballots cannot be read from a {type(source).__name__}")
    if getattr(source, "ndim", 0) == 2 and (is_pandas or source.dtype != object):
        table = read_table(source, "ballots")
    else:
        source = source if is_pandas else list(source)
        meanings: dict[type, ReadAs] = {Ordering: "orderings", Ranking: "rankings"}
        if len(declared := {reading.read_as, *map(meanings.get, map(type, source))} - {None}) > 1:
            raise InputError("the ballots mix orderings and rankings")
        reading = replace(reading, read_as=declared.pop() if declared else None)
        table = Table.of_rows((_cells(ballot, row, reading) for row, ballot in enumerate(source, 1)), "the data", "row")
    return table, None if counts is None else row_counts(counts, source, table), reading


def _cells(ballot: Any, row: int, reading: Reading) -> list[str]:
    """A ballot is a sequence of cells or text such as "A > B > C". A set within it is a tie."""
    if isinstance(ballot, str):
        cells = list_items(ballot, mark) if (mark := list_mark([ballot])) else re.sub(" *= *", "=", ballot).split()
        if len(cells) == 1 and reading.partial is None and "=" not in ballot:
            raise InputError(f'the data, row {row}: write the ballot "{ballot}" as a list, or with > between its items')
        return cells
    if not isinstance(ballot, Iterable) or isinstance(ballot, Mapping | set | frozenset):
        if cell_text(ballot):
            raise InputError(f"the data, row {row}: a ballot must be a list, not {ballot!r}")
        return []
    return [cell if type(cell) is str else _cell(cell, row) for cell in ballot]


def _cell(value: Any, row: int) -> str:
    if isinstance(value, list):
        raise InputError(f"the data, row {row}: write tied items as a set, and not as the list {value!r}")
    return str(value) if isinstance(value, tuple) else cell_text(value)
