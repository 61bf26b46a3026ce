"""Matrices and vectors of counts from files: 4ti2's format, CSV or Excel."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from toricperm._core.types import FilePath
from toricperm._core.wording import counted
from toricperm._io.cells import COUNT_NAME, TOTAL_NAME, count, integer
from toricperm._io.text_files import Row, file_path
from toricperm.data.matrices import LabelledMatrix
from toricperm.data.readers.matrix_table import TABLE_SUFFIXES, Table, find_table, refuse_numbered_edges
from toricperm.errors import InputError
from toricperm_backends.budget import require_memory
from toricperm_backends.matrix_text import parse_matrix
from toricperm_backends.sparse_rows import Array, SparseRows

_FOURTI2_SUFFIXES = (".mat", ".mar", ".lat", ".gro", ".gra", ".partial")


def _entries(path: FilePath, row: Row, columns: range, read: Callable[[str], int]) -> list[int]:
    cells = row.cells[columns.start : columns.stop]
    with suppress(ValueError):
        if "_" not in "".join(cells):
            return list(map(int, cells))
    entries = []
    for column, cell in zip(columns, cells, strict=True):
        where = f"{path}, line {row.line}, column {column + 1}"
        if not cell:
            raise InputError(f"{where} is empty; write 0 for zero")
        try:
            entries.append(read(cell))
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
    return entries


def _without_totals(numbers: Array, row_names: Sequence[str], column_names: Sequence[str]) -> LabelledMatrix:
    """Drop a last row or column that is called a total and is one."""
    for names in (row_names, column_names):
        if len(names) > 1 and TOTAL_NAME.fullmatch(names[-1]):
            numbers = numbers[:-1] if (numbers[:-1].sum(axis=0) == numbers[-1]).all() else numbers
        numbers = numbers.T
    height, width = numbers.shape
    return LabelledMatrix(SparseRows.from_dense(numbers), tuple(row_names[:height]), tuple(column_names[:width]))


def _stated_shape(path: FilePath, rows: list[Row], size: int | None) -> tuple[int, ...] | None:
    """Return the numbers of rows and columns, if the first row is 4ti2's header."""
    suffix, first = file_path(path).suffix.lower(), rows[0]
    plain = len(first.cells) == 2 and all(c.isascii() and c.isdigit() and len(c) < 10 for c in first.cells)
    shape = tuple(map(int, first.cells)) if plain else None
    if suffix in _FOURTI2_SUFFIXES:
        if shape is None:
            raise InputError(f"{path}, line {first.line}: the header must be the numbers of rows and columns")
    elif shape and all(len(row.cells) == 2 for row in rows):
        # A table of two columns, unless its first row also describes the rest.
        if suffix in TABLE_SUFFIXES or shape != (len(rows) - 1, 2) or size == 2 * len(rows):
            return None
        if size != 2 * shape[0]:
            raise InputError(f"{path}: line {first.line} may be a header or a row; name the file .mat or .csv")
    elif suffix in TABLE_SUFFIXES and shape != (len(rows) - 1, len(rows[-1].cells)):
        return None
    return shape


def _rectangle(path: FilePath, table: Table, shape: tuple[int, ...] | None) -> tuple[list[Row], range]:
    """Return the rows of numbers and their columns, which must be the same in all."""
    rows, header, skipped = table
    if shape is not None:
        rows, width, expected = rows[1:], shape[1], f"the header says {shape[1]}"
    elif header:
        width = len(header) - skipped
        expected = f"the header names {width}"
    else:
        width = len(rows[0].cells) - skipped
        expected = f"line {rows[0].line} has {width}"
    for row in rows:
        if len(row.cells) - skipped != width:
            entries = counted(len(row.cells) - skipped, "entry", "entries")
            raise InputError(f"{path}, line {row.line} has {entries}, but {expected}")
    if shape is not None and shape[0] != len(rows):
        raise InputError(f"{path} has {counted(len(rows), 'row')}, but the header says {shape[0]}")
    if width == 0:
        raise InputError(f"{path} has no columns")
    return rows, range(skipped, skipped + width)


def _read(path: FilePath, size: int | None = None, *, counts: bool = False) -> LabelledMatrix:
    file = file_path(path)
    if file.suffix.lower() not in TABLE_SUFFIXES and file.is_file():
        with suppress(ValueError):
            strict = parse_matrix(file)
            if file.suffix.lower() in _FOURTI2_SUFFIXES or strict.width != 2:
                return LabelledMatrix(strict)
    table = find_table(path)
    shape = _stated_shape(path, table.rows, size)
    rows, columns = _rectangle(path, table, shape)
    header, name_at = table.header if shape is None else [], 0 if table.skipped else None
    counted_at = [column for column, name in enumerate(header) if COUNT_NAME.fullmatch(name)]
    if counts and len(counted_at) == 1 and counted_at[0] in columns:
        columns = range(counted_at[0], counted_at[0] + 1)
        name_at = 1 if columns.start == 0 and len(header) == 2 else 0 if columns.start else None
    elif shape is None and size is None:
        refuse_numbered_edges(path, table)
    entries = [_entries(path, row, columns, count if counts else integer) for row in rows]
    return _without_totals(
        np.array(entries, object).reshape(len(rows), len(columns)),
        [] if name_at is None else [row.cells[name_at] for row in rows],
        header[columns.start : columns.stop],
    )


def read_sparse_matrix(path: FilePath) -> SparseRows:
    """Read a matrix, or a list of moves, as sparse rows.

    A file in 4ti2's format starts with its numbers of rows and columns. A CSV or Excel table may have a
    title, and names for its columns and rows.
    """
    return _read(path).numbers


def read_labelled_matrix(path: FilePath) -> LabelledMatrix:
    """Read a matrix, or a list of moves, with the names of its rows and columns."""
    return _read(path)


def read_matrix(path: FilePath) -> Array:
    """Read a matrix in 4ti2's format, CSV or Excel, as int64, or as Python integers if it needs them."""
    rows = read_sparse_matrix(path)
    require_memory(8 * len(rows) * rows.width, f"the dense matrix of {path}")
    return rows.to_dense()


def read_counts(path: FilePath, size: int | None = None, outcomes: Sequence[str] = ()) -> Array:
    """Read counts from one row, one column or a table, row by row. `size` is how many there must be.

    Counts that the file names by these `outcomes` are returned in the order of the outcomes.
    """
    table = _read(path, size, counts=True)
    numbers, row_names, column_names = table.numbers, table.row_names, table.column_names
    if size is not None and (found := len(numbers) * numbers.width) != size:
        raise InputError(f"{path} holds {counted(found, 'count')}, but the model has {size:,} outcomes")
    counts = numbers.to_dense().ravel()
    for position in np.flatnonzero(counts < 0)[:1]:
        raise InputError(f"{path}: count number {position + 1} is negative ({counts[position]})")
    names = row_names if numbers.width == 1 else column_names
    place = {name: position for position, name in enumerate(names)}
    if len(place) != len(counts) or place.keys().isdisjoint(outcomes):
        return counts
    for outcome in outcomes:
        if outcome not in place:
            raise InputError(f'{path} names the counts of some columns of the matrix, but not "{outcome}"')
    return counts[[place[outcome] for outcome in outcomes]]


def read_matrix_and_counts(matrix: FilePath, counts: FilePath) -> tuple[LabelledMatrix, Array]:
    """Read a matrix and a count for each column, matched by name where both files give names."""
    table = _read(matrix)
    return table, read_counts(counts, table.numbers.width, table.column_names)
