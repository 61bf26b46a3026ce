"""The one reader of tables: a file, a sheet or a frame becomes a header and a body.

Only this module and `table_header` know of titles, comments, blank rows, row names and totals.
"""

import csv
import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from toricperm._io import cells, text_files
from toricperm._io.cells import BITS, FAILED_CELL, TOTAL_NAME
from toricperm._io.table import EMPTY, Table, vocabulary
from toricperm._io.table_header import Content, names_role, split_header
from toricperm._io.text_files import cell_text
from toricperm.errors import InputError
from toricperm_backends.sparse_rows import Array

_SUMMARY = re.compile(r"((grand )?totals?|mean|average|median)( rank)?:?", re.IGNORECASE)


def read_table(source: Any, content: Content, names: Collection[object] = (), text: str | None = None) -> Table:
    """Read a file, a frame or an array whose data cells hold this `content`. `names` are some that its header has.

    `text` stands for the file's own. Nothing tells a file's header from pairs of "names", so there it stays a row.
    """
    if not isinstance(source, str | os.PathLike):
        table, known = _in_memory(source)
        return _without_totals(split_header(table, content, names, known, False), content) if known else table
    prose = False
    if text_files.is_excel(source):
        table = Table.of_rows(text_files.sheet_rows(source), str(source), "row")
        table.lengths[:] = table.width
    else:
        text = text_files.read_text(source) if text is None else text
        separator, text = text_files.separator_of(text, ">" * (content == "ballots"))
        try:
            table = Table.of_rows(text_files.text_rows(text, separator), str(source))
        except csv.Error as error:
            raise InputError(f"{source}: {error}; a quotation mark may not be closed") from None
        if table.lines[-1] > len(table) or table.lengths[-1]:
            text_files.refuse_open_quote(text, separator, str(source))
        prose = separator == " " and '"' not in text.lstrip().partition("\n")[0]
    table = _without_comments(table.rows(table.codes.any(axis=1)), content, prose)
    if content == "names" or not len(table):
        return table
    return _without_totals(split_header(table, content, names, 0, prose), content)


def _in_memory(source: Any) -> tuple[Table, int]:
    """Return a frame or an array as a table, and the number of its first rows that hold column names."""
    levels, index, default = [], [], []
    if isinstance(source, np.ndarray):
        source = np.ma.filled(source.astype(float), np.nan) if np.ma.is_masked(source) else source
        if source.dtype == object:
            with suppress(TypeError, ValueError):
                source = source.astype(float)
        source = np.vectorize(cell_text, [str])(source) if source.dtype == object else source
        columns = [np.unique(column, return_inverse=True)[::-1] for column in source.T]
    else:
        if any(source.index.names) or not source.index.equals(source.reset_index(drop=True).index):
            index = [source.index.get_level_values(level) for level in range(source.index.nlevels)]
        columns = [_factorized(column) for column in (*index, *(column for _, column in source.items()))]
        above = [cell_text(level.name) for level in index]
        if list(source.columns) == list(range(source.shape[1])):
            default = [name or "index" for name in above] + list(map(str, source.columns))
        else:
            levels = [above + list(source.columns.get_level_values(n)) for n in range(source.columns.nlevels)]
    code = vocabulary()
    codes = np.zeros((len(levels) + len(source), max(len(columns), 1)), np.int32)
    for column, (positions, values) in enumerate(columns):
        codes[: len(levels), column] = [code[cell_text(level[column])] for level in levels]
        codes[len(levels) :, column] = np.array([*(code[cell_text(v)] for v in values.tolist()), EMPTY])[positions]
    lines, lengths = np.arange(len(codes)) + 1 - len(levels), np.full(len(codes), codes.shape[1])
    table = Table("the data", "row", list(code), codes, lines, lengths, row_names=tuple(range(len(index))))
    return replace(table, default_names=default), len(levels)


def _factorized(column: Any) -> tuple[Array, Any]:
    if column.dtype == object and not set(map(type, column)) <= {str, float}:
        column = column.map(cell_text)  # Lists cannot be compared, and True would pass for 1.
    return column.factorize()


def _without_comments(table: Table, content: Content, prose: bool) -> Table:
    """A line that begins with # is a comment, unless that begins a header, a row's name or an item such as "#1"."""
    marked = np.array([word[:1] == "#" for word in table.words])
    elsewhere = np.isin(np.arange(len(marked)), table.codes[:, 1:]) if marked.any() else marked
    comments = []
    for row in np.flatnonzero(marked[table.codes[:, 0]]).tolist():
        head, *others = filter(None, table.cells(row))
        wide = not prose and len(others) >= max(int(np.count_nonzero(table.codes[-1])) - 1, 1)
        is_header = wide and (head == "#" or any(map(names_role, [head[1:].strip(), *others])))
        is_data = any(content == "ballots" or cells.is_number(cell) or cell.casefold() in BITS for cell in others)
        is_data = is_data or elsewhere[table.codes[row, 0]] or bool(FAILED_CELL.fullmatch(head))
        if not is_header and (head[1:2] in ("", " ") or not is_data):
            comments.append(row)
    return table.rows(np.delete(np.arange(len(table)), comments)) if comments else table


def _without_totals(table: Table, content: Content) -> Table:
    """Leave out last rows that sum the others up. One that is not the sum may be a matrix's, or from a Mr Sum."""
    row = table.cells(-1) if len(table) > 1 else [""]
    summed, body = [column for column, cell in enumerate(row) if cells.is_number(cell)], table.rows(slice(-1))
    label = "".join(cell for cell in row if not cells.is_number(cell))
    if content != "numbers" and _SUMMARY.fullmatch(label):
        is_total = label in row and table.codes[-1, row.index(label)] not in body.codes
    elif TOTAL_NAME.fullmatch(label) or (content != "numbers" and len(body) > 1 and not (label or row[0])):
        sums = body.values(summed, lambda cell: cells.number(cell) or 0, float).sum(axis=0)
        is_total = sums.tolist() == [cells.number(row[c]) for c in summed] and bool(label or (sums > table.width).any())
    else:
        is_total = False
    skipped = tuple(sorted([*table.skipped, *table.lines[-1:].tolist()]))
    return _without_totals(replace(body, skipped=skipped), content) if is_total and summed else table
