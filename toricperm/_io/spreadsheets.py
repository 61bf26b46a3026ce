"""Results saved in the format that a file's name ends in. In a spreadsheet, text stays text."""

import csv
import io
import json
from collections.abc import Callable, Mapping, Sequence
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Any

from toricperm._core.display import plain_text
from toricperm._core.types import FilePath
from toricperm._io.archive import SUFFIX, archive_bytes
from toricperm._io.output import format_of, write_atomically
from toricperm._io.text_files import file_path
from toricperm.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

RESULT_SUFFIXES = (SUFFIX, ".csv", ".xlsx", ".json")
_EXCEL_ROWS = 2**20

Table = Mapping[str, Sequence[Any]]


def frame(table: Table) -> "DataFrame":
    """Return a data frame whose index is the table's first column."""
    import pandas

    return pandas.DataFrame(table).set_index(next(iter(table)))


def require_result_name(path: FilePath) -> None:
    if format_of(path) not in RESULT_SUFFIXES:
        raise InputError(
            f"{path} names no format that this result can be saved in; end it in {', '.join(RESULT_SUFFIXES)}"
        )


def save_result(
    path: FilePath,
    result: object,
    record: Callable[[], Any],
    table: Callable[[], Table],
    sheets: Callable[[], Mapping[str, Table]],
) -> Path:
    """Save the whole `result`, its `record` as JSON, its one `table` as CSV, or its `sheets` as a workbook."""
    require_result_name(path)
    writers = {
        SUFFIX: lambda: archive_bytes(result),
        ".json": lambda: json.dumps(record(), allow_nan=False).encode() + b"\n",
        ".csv": lambda: _csv(_rows(table())),
        ".xlsx": lambda: workbook_bytes({name: _rows(each) for name, each in sheets().items()}),
    }
    return write_atomically(file_path(path), [writers[format_of(path)]()])


def _rows(table: Table) -> list[Sequence[Any]]:
    return [list(table), *zip(*table.values(), strict=True)]


def _plain(cell: Any) -> Any:
    cell = cell.item() if hasattr(cell, "item") else cell
    if isinstance(cell, float) and not isfinite(cell):
        return None if cell != cell else str(cell)
    if isinstance(cell, int) and abs(cell) > 2**53:
        return str(cell)
    return plain_text(cell) if isinstance(cell, str) else cell


def _csv(rows: Sequence[Sequence[Any]]) -> bytes:
    """CSV has no types, so an apostrophe keeps text such as =A1 from being run as a formula."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        ["'" + c if isinstance(c, str) and c.lstrip().startswith(tuple("=+-@")) else c for c in map(_plain, row)]
        for row in rows
    )
    return text.getvalue().encode("utf-8-sig")


def workbook_bytes(sheets: Mapping[str, Sequence[Sequence[Any]]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    for name, rows in sheets.items():
        if len(rows) > _EXCEL_ROWS:
            raise InputError(f"the table of {name} has more rows than an Excel sheet; save the result as .tpz")
    book, content = Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            cells = [WriteOnlyCell(sheet, _plain(value)) for value in row]
            for cell in cells:
                if isinstance(cell.value, str):
                    cell.data_type = "s"
            sheet.append(cells)
    book.save(content)
    return content.getvalue()
