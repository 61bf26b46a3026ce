"""Genotypes from files and frames: tables of 0 and 1 with named columns, and ct-cbn's .pat."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from toricperm._core.types import FilePath
from toricperm._io.table import Table, first
from toricperm._io.table_reader import read_table
from toricperm._io.text_files import file_path, read_text
from toricperm.data.genotypes import Genotypes, GenotypeTable
from toricperm.data.readers.genotype_table import genotype_codes, table_genotypes
from toricperm.data.readers.roles import ColumnName, Roles, name_list
from toricperm.errors import InputError


def read_genotypes(
    path: FilePath | GenotypeTable,
    *,
    columns: ColumnName | Iterable[ColumnName] | None = None,
    count: ColumnName | None = None,
) -> Genotypes:
    """Read which events, such as mutations, were seen in each sample.

    Parameters
    ----------
    path : path, DataFrame, array or list
        A CSV or Excel file or a frame, with a row for each sample and a named column for each event, or one of
        ct-cbn's ``.pat`` files. A cell is 1 or TRUE, 0 or FALSE, or for an unobserved event NA, -1 or empty.
    columns : str or list, optional
        The events to read: names, numbers from 1, or patterns such as ``"TP*"``. By default they are all the columns
        that hold 0 and 1.
    count : str, optional
        The column that says how often each row was seen, or ``"none"`` if each row counts once.

    Returns
    -------
    Genotypes
        The distinct genotypes with their counts. Their `provenance` gives the role of each column.

    Raises
    ------
    InputError
        If a cell is faulty, or a column of numbers may or may not hold counts.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.read_genotypes("examples/simulated_genotypes.csv", columns=["A", "B"]).events
    ('A', 'B')
    """
    if not isinstance(path, str | os.PathLike):
        return Genotypes.from_table(path, columns=columns, count=count)
    chosen = name_list(columns, "`columns`")
    is_pat = file_path(path).suffix.lower() == ".pat"
    table = _pat_table(file_path(path)) if is_pat else read_table(path, "bits", [*chosen, count])
    if len(table) and not table.header:
        raise table.error("a line that names the events must come first", 0)
    roles = Roles(table, chosen or ["*"] * is_pat, count)
    events, patterns, counts, provenance = table_genotypes(roles, None)
    try:
        return Genotypes.tally(table.headings(events), patterns, counts, provenance)
    except InputError as error:
        raise table.error(str(error)) from None


def _pat_table(path: Path) -> Table:
    """The numbers of rows and columns, then rows that begin with a constant 1. A file beside it names the events."""
    table = read_table(path, "names")
    shape, table = list(filter(None, table.cells(0))) if len(table) else [], table.rows(slice(1, None))
    if len(shape) != 2 or not all(size.isascii() and size.isdigit() and len(size) < 13 for size in shape):
        raise table.error("a .pat file begins with its numbers of rows and columns")
    height, width = map(int, shape)
    if (wrong := ((lengths := (table.codes > 0).sum(axis=1)) != width)).any():
        raise table.error(f"{lengths[wrong][0]} values, but the first line says {width}", *first(wrong))
    if len(table) != height or not height:
        raise table.error(f"there are {len(table):,} genotypes, and its first line says {height:,}")
    if (wrong := genotype_codes(table, [0]) != 1).any():
        raise table.error("a .pat file always has 1 here", *first(wrong))
    names = list(map(str, range(1, width)))
    if (source := path.with_suffix(".label")).exists():
        names = read_text(source).split()
    elif (source := path.with_suffix(".prf")).exists():
        names = [line.strip() for line in read_text(source).split("\n") if line.strip()][1:]
    if len(names) != width - 1:
        raise InputError(f"{source} names {len(names)} events, but {path} has {width - 1}")
    return replace(table, codes=table.codes[:, 1:width], header=[names])
