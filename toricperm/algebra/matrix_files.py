"""Matrices and vectors of counts from files: 4ti2's format, CSV or Excel."""

import re
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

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
_MISSING = ("", "na", "n/a", "nan", "inf", "-inf", "null", "none", "?", "-")


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _is_label(cell: str) -> bool:
    return not _is_number(cell) and cell.lower() not in _MISSING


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
    """Drop the columns that are empty throughout."""
    used = sorted({column for row in rows for column, cell in enumerate(row.cells) if cell})
    return [Row(row.line, [row.cells[column] for column in used if column < len(row.cells)]) for row in rows]


def _is_heading(row: Row, width: int) -> bool:
    """A title or column names. A row of the data's width that mixes numbers and words is bad data instead."""
    cells = [cell for cell in row.cells if cell]
    words = sum(map(_is_label, cells))
    return words == len(cells) or (
        _is_label(cells[0]) and len(row.cells) != width and (words > 1 or ":" in cells[0])
    )


def _body(path: FilePath) -> tuple[list[Row], int]:
    """Return the rows of numbers, below any titles and column names, and how many cells name a row."""
    rows = [row for row in text_files.read_rows(path) if not row.cells[0].startswith("#")]
    width = len(rows[-1].cells) if rows else 0
    first = next((index for index, row in enumerate(rows) if not _is_heading(row, width)), len(rows))
    if first == len(rows):
        raise InputError(f"{path} holds no row of numbers")
    names = rows[first - 1 : first] if first and len(rows[first - 1].cells) == width else []
    rows = _without_margin(names + rows[first:])
    # An empty corner marks a row of column names and a column of row names, even if they are numbers.
    if len(rows) > 1 and not rows[0].cells[0] and all(row.cells[0] for row in rows[1:]):
        return rows[1:], 1
    rows = rows[len(names) :]
    firsts = [row.cells[0] for row in rows]
    return rows, int(any(map(_is_label, firsts)) and not any(map(_is_number, firsts)))


def _stated_shape(row: Row) -> tuple[int, ...] | None:
    plain = len(row.cells) == 2 and all(
        cell.isascii() and cell.isdigit() and len(cell) < 10 for cell in row.cells
    )
    return tuple(map(int, row.cells)) if plain else None


def _read_cells(path: FilePath, suffix: str, size: int | None) -> SparseRows:
    rows, skipped = _body(path)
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
    return SparseRows.from_dense([_integers(row, skipped, path) for row in rows], width)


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
