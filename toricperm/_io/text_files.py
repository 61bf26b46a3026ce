"""Text files and Excel sheets, as people save them, turned into rows of cells."""

import csv
import io
import os
import re
from itertools import chain, islice
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from toricperm._core.types import FilePath
from toricperm.errors import InputError

EXCEL_SUFFIXES = (".xlsx", ".xlsm")
_SEPARATORS = "\t;|,"  # A tie goes to the earlier one, as names often hold a comma.
_LINES_SAMPLED, _CHARACTERS_SAMPLED = 200, 2**18
_QUOTED = re.compile(r'(?<!\w)"[^"]*"')
# The fence and the rule of a table copied from Markdown.
_DECORATION = re.compile(r"^```\w*$|^[ \t|,;:]*---[- \t|,;:]*$", re.MULTILINE)


def file_path(path: FilePath) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a file's name is needed here, not {path!r:.60}")
    return Path(path).expanduser()


def is_excel(path: FilePath) -> bool:
    return file_path(path).suffix.lower() in EXCEL_SUFFIXES


def read_text(path: FilePath) -> str:
    """Return a UTF-8 file's text, with every line ending as a newline."""
    try:
        text = file_path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8 (in Excel, as CSV UTF-8 or .xlsx)") from None
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text: it holds NUL characters")
    return _DECORATION.sub("", text) if "```" in text or "---" in text else text


def separator_of(text: str, also: str) -> tuple[str, str]:
    """Return the separator that splits the most lines, or else a space, and the text less any line that declares it.

    The separators in `also` stand between the items of a ballot, unless whole ballots stand in quotation marks.
    """
    if declared := re.match(r'"?sep=(.)"?\n', text):
        return declared[1], text[declared.end() - 1 :]
    top = "".join(match[0] for match in islice(re.finditer(r".+\n?", text[:_CHARACTERS_SAMPLED]), _LINES_SAMPLED))
    top, lists = _QUOTED.sub("x", top), any(re.search("[>;]", cell) for cell in _QUOTED.findall(top) if also)
    if "\t" not in (unpadded := re.sub(r"\t*([;|,])\t*", r"\1", top)):  # Tabs beside another separator only pad it.
        top = unpadded
    lines = [line.strip(" ") for line in top.split("\n") if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines
    split = {separator: sum(separator in line for line in lines) for separator in _SEPARATORS + also * (not lists)}
    best = max(split, key=split.__getitem__)
    spaced = sum(" " in line and best not in line for line in lines)
    if split[best] >= spaced or split[best] > 2 or lists or (split[best] and best in also):
        return best, text
    return " ", text.replace("\t", " ")


def text_rows(text: str, separator: str, *, strict: bool = False) -> Any:
    """Return a reader of every row, and of an empty one at the end."""
    lines = chain(io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8"), ["\n"])
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def refuse_open_quote(text: str, separator: str, source: str) -> None:
    """A cell may run over several lines, but not because a stray quotation mark swallowed them."""
    rows, ended = text_rows(text, separator, strict=True), 0
    try:
        for _ in rows:
            ended = rows.line_num
    except csv.Error as error:
        raise InputError(f"{source}, line {ended + 1}: a quotation mark is not closed ({error})") from None


def cell_text(value: Any) -> str:
    """Return a cell as it would be typed: 3.0 is "3", None or NaN is empty, a set is a tie, and a list a ballot."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, Real) and not isinstance(value, Integral):
        return "" if value != value else str(int(float(value))) if float(value).is_integer() else str(value)
    if isinstance(value, set | frozenset):
        names = sorted(map(cell_text, value))
        return "{" + ",".join(names) + "}" if len(names) > 1 else "".join(names)
    if isinstance(value, list | tuple | np.ndarray):
        return " > ".join(map(cell_text, value))
    # pandas prints its missing values so.
    return "" if value is None or (text := str(value).strip()) in ("<NA>", "NaT") else text


def sheet_rows(path: FilePath) -> list[list[str]]:
    """Return every row of a workbook's one visible sheet that holds a table."""
    import openpyxl

    content = io.BytesIO(file_path(path).read_bytes())
    tables = {}
    try:
        for sheet in openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            rows = [list(map(cell_text, values)) for values in sheet.iter_rows(values_only=True)]
            if sheet.sheet_state == "visible" and any(map(any, rows)):
                tables[sheet.title] = rows
    except MemoryError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file.
        raise InputError(f"{path} is not an Excel workbook that can be read ({error!s:.100})") from None
    wide = {title: rows for title, rows in tables.items() if any(any(row[1:]) for row in rows)} or tables
    if len(wide) > 1:
        raise InputError(f"{path} has tables on several sheets ({', '.join(wide)}); save one of them alone")
    return next(iter(wide.values()), [])
