"""Tables saved for a spreadsheet, in which text stays text."""

import csv
import io
from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any

from toricperm._core.display import plain_text
from toricperm.errors import InputError

SUFFIXES = (".csv", ".xlsx")
_EXCEL_ROWS = 2**20

Table = Mapping[str, Sequence[Any]]


def spreadsheet_bytes(tables: Mapping[str, Table], suffix: str) -> bytes:
    """Return named tables of columns as a workbook with a sheet each, or as CSV with a blank row between."""
    require_spreadsheet(suffix)
    sheets = {name: [list(table), *zip(*table.values(), strict=True)] for name, table in tables.items()}
    return _workbook(sheets) if suffix.lower() == ".xlsx" else _csv(sheets)


def require_spreadsheet(suffix: str) -> None:
    if suffix.lower() not in SUFFIXES:
        raise InputError(f"a table is saved as {' or '.join(SUFFIXES)}; end the file's name in one of them")


def _plain(cell: Any) -> Any:
    cell = cell.item() if hasattr(cell, "item") else cell
    if isinstance(cell, float) and not isfinite(cell):
        return None if cell != cell else str(cell)
    if isinstance(cell, int) and abs(cell) > 2**53:
        return str(cell)
    return plain_text(cell) if isinstance(cell, str) else cell


def _csv(sheets: Mapping[str, Sequence[Sequence[Any]]]) -> bytes:
    """CSV has no types, so an apostrophe keeps text such as =A1 from being run as a formula."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    for index, rows in enumerate(sheets.values()):
        writer.writerows([[]] * (index > 0))
        for row in rows:
            cells = map(_plain, row)
            writer.writerow(
                "'" + c if isinstance(c, str) and c.lstrip().startswith(tuple("=+-@")) else c for c in cells
            )
    return text.getvalue().encode("utf-8-sig")


def _workbook(sheets: Mapping[str, Sequence[Sequence[Any]]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    for name, rows in sheets.items():
        if len(rows) > _EXCEL_ROWS:
            raise InputError(f"the table of {name} has more rows than an Excel sheet; save it as .csv")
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
