"""Text files, CSV files and Excel sheets, as people save them, turned into rows of cells."""

import csv
import io
import os
import re
from collections.abc import Iterator
from itertools import islice
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple

from toricperm._core.types import FilePath
from toricperm._io.cells import is_number
from toricperm.errors import InputError

EXCEL_SUFFIXES = (".xlsx", ".xlsm")
SEPARATORS = "\t;|,"  # A tie goes to the earlier one, as names often hold a comma.
_LINES_SAMPLED = 200
_RULE = re.compile(r"(:?-{3,}:?)?")


class Row(NamedTuple):
    """Stripped cells, without the empty ones at the end, and the line (from 1) on which they end."""

    line: int
    cells: list[str]


def file_path(path: FilePath) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a file's name is needed here, not {path!r:.60}")
    return Path(path).expanduser()


def is_excel(path: FilePath) -> bool:
    return file_path(path).suffix.lower() in EXCEL_SUFFIXES


def read_text(path: FilePath) -> str:
    """Return a UTF-8 file's text, with every line ending as a newline."""
    try:
        return file_path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8 (in Excel, as CSV UTF-8 or .xlsx)") from None


def read_rows(path: FilePath, separators: str = SEPARATORS, *, trim: bool = True) -> Iterator[Row]:
    """Yield the rows of a text table or an Excel sheet that are not empty.

    Titles, headers and comments are rows like any other: only the caller can tell them from data.
    Unless `trim`, the rows of a text file keep their last empty cells.
    """
    if is_excel(path):
        return _excel_rows(path)
    return text_rows(read_text(path), str(path), separators, trim=trim)


def text_rows(text: str, source: str, separators: str = SEPARATORS, *, trim: bool = True) -> Iterator[Row]:
    """Split text at tabs, semicolons, bars or commas, whichever it uses, and otherwise at spaces."""
    if "\0" in text:
        raise InputError(f"{source} is not UTF-8 text: it holds NUL characters")
    if "```" in text:
        text = re.sub(r"(?m)^```\w*$", "", text)  # The fence around a table copied from Markdown.
    declared = re.match(r'"?sep=(.)"?\n', text)
    if declared:
        text = text[declared.end() - 1 :]
    separator = declared[1] if declared else _separator(text, separators)
    if separator == " ":
        text = text.replace("\t", " ")
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True)
    last_line, may_have_rule = 0, "---" in text
    try:
        for raw in reader:
            if reader.line_num > last_line + 1 and any(separator in c and "\n" in c for c in raw):
                raise InputError(f"{source}, line {last_line + 1}: a quotation mark is not closed")
            last_line = reader.line_num
            if any(cells := list(map(str.strip, raw))) and not (may_have_rule and all(map(_RULE.fullmatch, cells))):
                yield Row(last_line, _trimmed(cells) if trim and not cells[-1] else cells)
    except csv.Error as error:
        raise InputError(f"{source}, line {last_line + 1}: {error}") from None


def cell_text(value: Any) -> str:
    """Return a cell of a sheet, frame or array as it would be typed: 3.0 is "3", and None or NaN is empty."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, Real) and not isinstance(value, Integral):
        return "" if value != value else str(int(float(value))) if float(value).is_integer() else str(value)
    # pandas prints its missing value as <NA>.
    return "" if value is None or (text := str(value).strip()) == "<NA>" else text


def is_comment(row: Row) -> bool:
    """A line that starts with #, unless that begins a row's name or a spreadsheet's error."""
    first, *others = row.cells
    if re.fullmatch(r"#(N/A|[A-Z/0]+[!?])", first):
        return False
    return first.startswith("#") and (first[1:2] in ("", " ") or not any(map(is_number, others)))


def without_margin(rows: list[Row]) -> list[Row]:
    """Drop the empty columns to the left of a table."""
    margin = min((next(column for column, cell in enumerate(row.cells) if cell) for row in rows), default=0)
    return [Row(row.line, row.cells[margin:]) for row in rows] if margin else rows


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in re.finditer(r".*\n|.+", text))


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _separator(text: str, separators: str) -> str:
    """Return the separator that splits the most lines, if it splits the bulk of them or a header."""
    lines = [line.strip(" \n") for line in islice(filter(str.strip, _lines(text)), _LINES_SAMPLED)]
    lines = [line for line in lines if not line.startswith("#")] or lines
    # A tab beside another separator is only padding.
    bare = [re.sub(r"\t*([;|,])\t*", r"\1", re.sub(r'"[^"]*"', "x", line)) for line in lines]
    split = {separator: sum(separator in line for line in bare) for separator in separators}
    best = max(split, key=split.__getitem__)
    spaced = sum(" " in line and best not in line for line in bare)
    return best if split[best] >= spaced or split[best] > 2 else " "


def _excel_rows(path: FilePath) -> Iterator[Row]:
    import openpyxl

    content = io.BytesIO(file_path(path).read_bytes())
    tables = {}
    try:
        for sheet in openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            numbered = enumerate(sheet.iter_rows(values_only=True), 1)
            rows = [Row(line, _trimmed(list(map(cell_text, values)))) for line, values in numbered]
            if rows := [row for row in rows if row.cells]:
                tables[sheet.title] = rows
    except MemoryError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file.
        raise InputError(f"{path} is not an Excel workbook that can be read ({error!s:.100})") from None
    wide = {title: rows for title, rows in tables.items() if any(len(row.cells) > 1 for row in rows)} or tables
    if len(wide) > 1:
        raise InputError(f"{path} has tables on several sheets ({', '.join(wide)}); save one of them alone")
    return iter(next(iter(wide.values()), []))
