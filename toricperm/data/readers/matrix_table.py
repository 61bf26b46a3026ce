"""Finds the numbers in a table: below its title and column names, and beside its row names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from toricperm._core.types import FilePath
from toricperm._core.wording import listing
from toricperm._io.cells import MISSING, ROW_LABEL_NAME, TOTAL_NAME, is_number
from toricperm._io.text_files import EXCEL_SUFFIXES, Row, file_path, is_comment, read_rows, without_margin
from toricperm.errors import InputError

TABLE_SUFFIXES = (".csv", ".tsv", *EXCEL_SUFFIXES)

_FAILED_CELL = re.compile(r"|-?inf|#[\w/]+[!?]", re.IGNORECASE)
_ROW_NAMES = re.compile(r"statistic|move|cell|outcome|ordering|name|label", re.IGNORECASE)


class Table(NamedTuple):
    """The rows of numbers, and the header above them, if any. The first `skipped` cells of a row name it."""

    rows: list[Row]
    header: list[str]
    skipped: int


def _is_label(cell: str) -> bool:
    return not (is_number(cell) or cell.casefold() in MISSING or _FAILED_CELL.fullmatch(cell))


def _is_heading(row: Row, width: int) -> bool:
    """A title or column names. A row of the data's width that mixes numbers and words is bad data instead."""
    cells = [cell for cell in row.cells if cell]
    words = sum(map(_is_label, cells))
    return words == len(cells) or (_is_label(cells[0]) and len(row.cells) != width and (words > 1 or ":" in cells[0]))


def _are_orderings(cells: Sequence[str]) -> bool:
    """Names such as 123, 132, 213 look like numbers."""
    digits = list("123456789"[: len(cells[0])]) if cells else []
    distinct = len(set(cells)) == len(cells)
    return distinct and min(len(digits), len(cells)) > 2 and all(sorted(cell) == digits for cell in cells)


def _count_upwards(cells: Sequence[str]) -> bool:
    start = int(cells[0]) if cells and re.fullmatch("[0-9]{1,9}", cells[0]) else None
    return start is not None and list(cells) == list(map(str, range(start, start + len(cells))))


def _below_headings(path: FilePath) -> tuple[Row | None, list[Row]]:
    """Return the last heading and the rows below it. Column names are the last: words below are bad data."""
    rows = [row for row in read_rows(path) if not is_comment(row)]
    width, first = len(rows[-1].cells) if rows else 0, 0
    while first < len(rows) and _is_heading(rows[first], width):
        cells, first = rows[first].cells, first + 1
        if len(cells) == width > 1 and all(cells[1:]) and not cells[0].endswith(":"):
            break
    if first == len(rows):
        raise InputError(f"{path} holds no row of numbers")
    return rows[first - 1] if first else None, rows[first:]


def _lists_names(path: FilePath, heading: Row) -> bool:
    """Where spaces separate the cells, or hold the words of a cell together, a heading may be a title."""
    return file_path(path).suffix.lower() in TABLE_SUFFIXES and not any(" " in c for c in heading.cells)


def find_table(path: FilePath) -> Table:
    heading, rows = _below_headings(path)
    width = max(len(rows[0].cells), len(rows[-1].cells))
    if heading and 1 < width < len(heading.cells) and _lists_names(path, heading):
        width = len(heading.cells)
    if heading and len(heading.cells) == width - 1 > 1 and _count_upwards([row.cells[0] for row in rows]):
        return Table(rows, ["", *heading.cells], 1)  # R writes no name over its row names.
    above = [heading] if heading and len(heading.cells) == width and heading.cells[0][-1:] != ":" else []
    if not above and len(rows) > 1 and (_are_orderings(rows[0].cells) or _are_orderings(rows[0].cells[1:])):
        above, rows = rows[:1], rows[1:]
    rows = without_margin(above + rows)
    top, side = rows[0].cells, [row.cells[0] for row in rows]
    # An empty corner marks a row of column names and a column of row names, even if they are numbers.
    if len(rows) > 1 and not top[0] and (above or (len(set(top)), len(set(side))) == (len(top), len(side))):
        return Table(rows[1:], top, 1)
    header, side = top if above else [], side[len(above) :]
    named = any(map(_is_label, side)) and not any(map(is_number, side))
    if len(top) > 1:
        named |= bool(header and (ROW_LABEL_NAME.fullmatch(top[0]) or _ROW_NAMES.fullmatch(top[0])))
        named |= _are_orderings([cell for cell in side if not TOTAL_NAME.fullmatch(cell)])
    return Table(rows[len(above) :], header, int(named))


def refuse_numbered_edges(path: FilePath, table: Table) -> None:
    """Programs head unnamed columns and rows 0, 1, 2, ..., which a matrix may also hold."""
    if table.header or len(table.rows) < 2:
        return
    line, top = table.rows[0].line, table.rows[0].cells[table.skipped :]
    otherwise = "and otherwise put a line of column names, such as a,b,c, above the numbers"
    if _count_upwards(top) and (len(top) > 2 or top == ["0", "1"]):
        raise InputError(
            f"{path}, line {line}: {listing(top)} may be a header or a row of the matrix; "
            f"delete it if it is a header, {otherwise}"
        )
    side = [row.cells[0] for row in table.rows]
    if len(top) > 1 and len(side) > 2 and side[0] in ("0", "1") and _count_upwards(side):
        raise InputError(
            f"{path}: the first column may number the rows or be a column of the matrix; "
            f"delete it if it numbers them, {otherwise}"
        )
