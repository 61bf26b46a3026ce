"""Matrices and vectors of counts from files: 4ti2's format, CSV or Excel."""

import re
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np

from toricperm import text_files
from toricperm.algebra.wording import counted
from toricperm.errors import InputError
from toricperm.text_files import FilePath, Row
from toricperm_backends.budget import require_memory
from toricperm_backends.matrix_text import parse_matrix
from toricperm_backends.sparse_rows import Array, SparseRows

_FOURTI2_SUFFIXES = (".mat", ".mar", ".lat", ".gro", ".gra", ".partial")
_TABLE_SUFFIXES = (".csv", ".tsv", *text_files.EXCEL_SUFFIXES)
_NUMBER = re.compile(r"[-+\u2212]?(\d[\d., ]*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_MISSING = re.compile(r"|n/?a|nan|-?inf|null|none|[-?]|#n/a|#[\w/]+[!?]", re.IGNORECASE)
_TOTAL = re.compile(r"(grand )?(totals?|sum|all):?", re.IGNORECASE)


class _Table(NamedTuple):
    """The rows of numbers, below any titles and column names. The first `skipped` cells of each name it."""

    rows: list[Row]
    names: list[str]
    skipped: int


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _is_label(cell: str) -> bool:
    return not _is_number(cell) and not _MISSING.fullmatch(cell)


def _integer(cell: str, where: str) -> int:
    """Take 7, 7.0 or 7.00e+00, but no spelling that hides digits or has two readings."""
    if not cell:
        raise InputError(f"{where} is empty; write 0 for zero")
    if re.fullmatch(r"\D?[1-9]\d{0,2}([., ]\d{3})+", cell):
        raise InputError(f'{where}: "{cell}" may hold a decimal or a thousands separator; write digits only')
    value = None
    with suppress(ArithmeticError):
        value = Decimal(cell.replace("\u2212", "-").replace(",", ".")) if _is_number(cell) else None
    if value is None or value != value.to_integral_value():
        raise InputError(f'{where}: "{cell[:40]}" is not an integer')
    if value and int(value.as_tuple().exponent) > 0:
        raise InputError(f'{where}: "{cell}" may have been rounded; write all its digits')
    return int(value)


def _integers(row: Row, skipped: int, path: FilePath) -> list[int]:
    cells = row.cells[skipped:]
    with suppress(ValueError):
        if "_" not in "".join(cells):
            return list(map(int, cells))
    numbered = enumerate(cells, skipped + 1)
    return [_integer(cell, f"{path}, line {row.line}, column {column}") for column, cell in numbered]


def _without_margin(rows: list[Row]) -> list[Row]:
    """Drop the empty columns to the left of a table."""
    margin = min(next(column for column, cell in enumerate(row.cells) if cell) for row in rows)
    return [Row(row.line, row.cells[margin:]) for row in rows]


def _is_comment(row: Row) -> bool:
    """A line that starts with #, unless that begins a row's name or a spreadsheet's error."""
    first, *others = row.cells
    hashed = first.startswith("#") and _is_label(first) and not any(map(_is_number, others))
    return hashed or first == "#" or first.startswith("# ")


def _is_heading(row: Row, width: int) -> bool:
    """A title or column names. A row of the data's width that mixes numbers and words is bad data instead."""
    cells = [cell for cell in row.cells if cell]
    words = sum(map(_is_label, cells))
    return words == len(cells) or (
        _is_label(cells[0]) and len(row.cells) != width and (words > 1 or ":" in cells[0])
    )


def _table(path: FilePath) -> _Table:
    rows = [row for row in text_files.read_rows(path) if not _is_comment(row)]
    width = len(rows[-1].cells) if rows else 0
    names: list[Row] = []
    first = 0
    # Column names are the last heading: words below them are bad data.
    while first < len(rows) and not (names and width > 1) and _is_heading(rows[first], width):
        cells = rows[first].cells
        names = [rows[first]] if len(cells) == width and not cells[0].endswith(":") else []
        first += 1
    if first == len(rows):
        raise InputError(f"{path} holds no row of numbers")
    rows = _without_margin(names + rows[first:])
    top, side = rows[0].cells, [row.cells[0] for row in rows]
    # An empty corner marks a row of column names and a column of row names, even if they are numbers.
    if len(rows) > 1 and not top[0] and (names or (len(set(top)), len(set(side))) == (len(top), len(side))):
        return _Table(rows[1:], top, 1)
    side = side[len(names) :]
    named = any(map(_is_label, side)) and not any(map(_is_number, side))
    return _Table(rows[len(names) :], top if names else [], int(named))


def _without_totals(numbers: Array, last_row: str, last_column: str) -> Array:
    """Drop a last row or column that is called a total and is one."""
    for name in (last_row, last_column):
        if _TOTAL.fullmatch(name) and len(numbers) > 1:
            numbers = numbers[:-1] if (numbers[:-1].sum(axis=0) == numbers[-1]).all() else numbers
        numbers = numbers.T
    return numbers


def _stated_shape(row: Row) -> tuple[int, ...] | None:
    plain = len(row.cells) == 2 and all(
        cell.isascii() and cell.isdigit() and len(cell) < 10 for cell in row.cells
    )
    return tuple(map(int, row.cells)) if plain else None


def _read_cells(path: FilePath, suffix: str, size: int | None) -> SparseRows:
    rows, names, skipped = _table(path)
    shape = _stated_shape(rows[0])
    if suffix in _FOURTI2_SUFFIXES:
        if shape is None:
            raise InputError(
                f"{path}, line {rows[0].line}: the header must be the numbers of rows and columns"
            )
    elif shape and all(len(row.cells) == 2 for row in rows):
        # A table of two columns, unless its first row also describes the rest.
        if suffix in _TABLE_SUFFIXES or shape != (len(rows) - 1, 2) or size == 2 * len(rows):
            shape = None
        elif size != 2 * shape[0]:
            raise InputError(
                f"{path}: line {rows[0].line} may be a header or a row; name the file .mat or .csv"
            )
    elif suffix in _TABLE_SUFFIXES and shape != (len(rows) - 1, len(rows[-1].cells)):
        shape = None
    if shape is None:
        width = len(rows[0].cells) - skipped
        expected = f"line {rows[0].line} has {width}"
    else:
        rows, width, expected = rows[1:], shape[1], f"the header says {shape[1]}"
    for row in rows:
        if len(row.cells) - skipped != width:
            entries = counted(len(row.cells) - skipped, "entry", "entries")
            raise InputError(f"{path}, line {row.line} has {entries}, but {expected}")
    if shape is not None and shape[0] != len(rows):
        raise InputError(f"{path} has {counted(len(rows), 'row')}, but the header says {shape[0]}")
    if width == 0:
        raise InputError(f"{path} has no columns")
    numbers = np.array([_integers(row, skipped, path) for row in rows], object).reshape(len(rows), width)
    last_row = rows[-1].cells[0] if rows else ""
    return SparseRows.from_dense(_without_totals(numbers, last_row, names[-1] if names else ""))


def _read(path: FilePath, size: int | None = None) -> SparseRows:
    file = Path(path).expanduser()
    suffix = file.suffix.lower()
    if suffix not in _TABLE_SUFFIXES and file.is_file():
        with suppress(ValueError):
            rows = parse_matrix(file)
            if suffix in _FOURTI2_SUFFIXES or rows.width != 2:
                return rows
    return _read_cells(file, suffix, size)


def read_rows(path: FilePath) -> SparseRows:
    """Read a matrix, or a list of moves, as sparse rows.

    A file in 4ti2's format starts with its numbers of rows and columns. A CSV or Excel table may have a
    title, and names for its columns and rows.
    """
    return _read(path)


def read_matrix(path: FilePath) -> Array:
    """Read a matrix in 4ti2's format, CSV or Excel, as int64, or as Python integers if it needs them."""
    rows = _read(path)
    require_memory(8 * len(rows) * rows.width, f"the dense matrix of {path}")
    return rows.to_dense()


def read_counts(path: FilePath, size: int | None = None) -> Array:
    """Read counts from one row, one column or a table, row by row. `size` is how many there must be."""
    counts = _read(path, size).to_dense().ravel()
    if size is not None and len(counts) != size:
        raise InputError(f"{path} holds {counted(len(counts), 'count')}, but the model has {size:,} outcomes")
    if (counts < 0).any():
        position = int((counts < 0).argmax())
        raise InputError(f"{path}: count number {position + 1} is negative ({counts[position]})")
    return counts
