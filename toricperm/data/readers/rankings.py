"""Reads ballots from a file, a data frame, an array or a list."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from toricperm._core.checks import as_list
from toricperm._io.text_files import SEPARATORS, cell_text, is_excel, read_rows, read_text, text_rows
from toricperm.combinatorics.permutations import Ordering, Ranking
from toricperm.data.ballots import Ballots, Partial
from toricperm.data.readers import preflib
from toricperm.data.readers.ballot_reading import Reading
from toricperm.data.readers.cell_grid import Grid
from toricperm.data.readers.table_ballots import read_table
from toricperm.errors import InputError

RankingsLike = Any


def read_rankings(
    source: Any,
    read_as: str | None = None,
    *,
    partial: Partial | None = None,
    items: Iterable[Any] | None = None,
    counts: Any = None,
    drop: Iterable[Any] = (),
    complete_only: bool = False,
) -> Ballots:
    """Read a PrefLib, CSV or Excel file, a data frame, an array, a list of ballots or a dict of their counts.

    `read_as` ("orderings" or "rankings") says what numbers mean, and `partial` ("top-k" or "subset") what it
    means to leave items out; an `InputError` asks for either where it is needed. `items` lists all the items
    in order, and names them if they are numbered. `counts` goes with an array or list. Nothing is left out
    but the items in `drop` and, with `complete_only`, the ballots that are partial or tied.
    """
    names = None if items is None else tuple(map(cell_text, as_list(items, "`items`")))
    reading = Reading("the data", "row", read_as, partial or ("top-k" if complete_only else None), names)
    if isinstance(source, str | os.PathLike | Ballots) and counts is not None:
        raise InputError("`counts` goes with an array or a list; a file has its counts in a column")
    if isinstance(source, Ballots):
        ballots = source if names is None else source.reordered(names)
    elif isinstance(source, str | os.PathLike):
        ballots = _read_file(Path(source), replace(reading, source=str(source), unit="line"))
    else:
        ballots = _read_object(source, counts, reading)
    dropped = [drop] if isinstance(drop, str) else as_list(drop, "`drop`")
    ballots = ballots.without(dropped) if dropped else ballots
    return ballots.complete_only() if complete_only else ballots


def _read_file(path: Path, reading: Reading) -> Ballots:
    suffix = path.suffix.lower()
    if is_excel(path):
        return read_table(Grid.of_rows(read_rows(path)), replace(reading, unit="row"))
    text = read_text(path)
    if suffix in preflib.SUFFIXES or preflib.is_preflib(text):
        return preflib.read_preflib(text, suffix[1:] if suffix in preflib.SUFFIXES else "toi", reading)
    return read_table(Grid.of_rows(text_rows(text, reading.source, SEPARATORS + ">")), reading)


def _read_object(source: Any, counts: Any, reading: Reading) -> Ballots:
    if hasattr(source, "iloc") and source.ndim == 1 and source.dtype.kind in "iuf":
        source = source.groupby(source.index).sum().to_dict()  # What pandas's value_counts gives.
    if isinstance(source, Mapping):
        if counts is not None or not all(np.isscalar(count) for count in source.values()):
            raise InputError("a dict must map each ballot to its count; for columns, pass a data frame")
        source, counts = list(source), list(source.values())
    header: list[str] = []
    if hasattr(source, "columns") and hasattr(source, "iloc"):
        columns = [source.iloc[:, column].factorize() for column in range(source.shape[1])]
        grid = Grid.of_columns((positions, values.tolist()) for positions, values in columns)
        if list(source.columns) != list(range(source.shape[1])):
            header = list(map(cell_text, source.columns))
    elif isinstance(source, np.ndarray) and source.ndim == 2 and source.dtype != object:
        source = np.ma.filled(source.astype(float), np.nan) if np.ma.is_masked(source) else source
        distinct = [np.unique(column, return_inverse=True) for column in source.T]
        grid = Grid.of_columns((positions, values.tolist()) for values, positions in distinct)
    elif isinstance(source, Iterable):
        source = list(source)
        reading = replace(reading, read_as=_declared_by_type(source, reading))
        grid = Grid.of_rows((row, _cells(ballot, row, reading)) for row, ballot in enumerate(source, 1))
    else:
        raise InputError(f"ballots cannot be read from a {type(source).__name__}")
    return read_table(grid, reading, header, _row_counts(counts, len(source), grid, reading))


def _row_counts(counts: Any, rows: int, grid: Grid, reading: Reading) -> Any:
    if counts is None:
        return None
    counts = np.asarray(counts)
    if counts.shape != (rows,):
        raise InputError(f"there are {rows:,} ballots, but {counts.size:,} counts")
    values, first, kind = np.unique(counts.astype(str), return_index=True, return_inverse=True)
    read = [reading.count(value, row + 1) for value, row in zip(values.tolist(), first, strict=True)]
    return np.array(read, np.int64)[kind][grid.lines - 1]


def _declared_by_type(ballots: list[Any], reading: Reading) -> str | None:
    meanings: dict[type, str | None] = {Ordering: "orderings", Ranking: "rankings"}
    declared = {meanings.get(kind, reading.read_as) for kind in map(type, ballots)} | {reading.read_as}
    if len(declared := declared - {None}) > 1:
        raise InputError("the ballots mix orderings and rankings")
    return declared.pop() if declared else None


def _cells(ballot: Any, row: int, reading: Reading) -> list[str]:
    """A ballot is a sequence of cells or text such as "A > B > C". A set within it is a tie."""
    if isinstance(ballot, str):
        ballot = re.split(">" if ">" in ballot else ",", ballot) if re.search("[>,]", ballot) else ballot.split()
        if len(ballot) == 1 and reading.partial is None:
            raise reading.error(row, f'write the ballot "{ballot[0]}" as a list, or with > between its items')
    elif not isinstance(ballot, Iterable) or isinstance(ballot, Mapping | set | frozenset):
        raise reading.error(row, f"a ballot must be a list, not {ballot!r}")
    return [cell.strip() if type(cell) is str else _cell(cell) for cell in ballot]


def _cell(value: Any) -> str:
    if isinstance(value, set | frozenset):
        names = sorted(map(cell_text, value))
        return "{" + ",".join(names) + "}" if len(names) > 1 else "".join(names)
    return cell_text(value)
