"""Genotypes from files: tables of 0 and 1 with named columns, and ct-cbn's .pat."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np

from toricperm._core.types import FilePath
from toricperm._io.cells import COUNT_NAME, ROW_LABEL_NAME, TOTAL_NAME, count
from toricperm._io.text_files import Row, file_path, is_comment, is_excel, read_rows, read_text
from toricperm.data.genotypes import UNOBSERVED, Genotypes
from toricperm.errors import InputError

_FORMATS = ("d", ".1f", ".2f", ".0E", ".2E", ".18e")  # As spreadsheets, pandas and numpy write numbers.
_VALUES = {format(value, spec).replace(".", point): value for value in (0, 1) for spec in _FORMATS for point in ".,"}
_CODES = _VALUES | {"": UNOBSERVED}
_SAMPLE_HEADER = re.compile(r"(sample|patient|case|subject|tumou?r|isolate)?[ _.]?(id|name)?", re.IGNORECASE)
_ROWS_SAMPLED = 500


def read_genotypes(path: FilePath) -> Genotypes:
    """Read a CSV or Excel table with a row for each sample and a named column for each event, or a .pat file.

    Cells are 0, 1 or empty (unobserved). One column may name the samples, and a `count` column may say
    how often each row was seen. The events of a .pat file are named by the .label or .prf file beside it.
    """
    if file_path(path).suffix.lower() == ".pat":
        return _read_pat(file_path(path))
    rows = (row for row in read_rows(path, trim=False) if not is_comment(row))
    start = list(islice(rows, _ROWS_SAMPLED))
    place = _header_place(path, start)
    return _read_table(path, start[place], start[place + 1 :], rows)


def _filled(row: Row) -> list[str]:
    return row.cells[: max(i for i, cell in enumerate(row.cells) if cell) + 1]


def _header_place(path: FilePath, start: Sequence[Row]) -> int:
    """Tell the header from titles above it: it is as wide as the data, or else the last row before them."""
    if not start:
        raise InputError(f"{path} holds no genotypes")
    rows = list(map(_filled, start))
    numeric = [i for i, cells in enumerate(rows) if any(cell in _VALUES for cell in cells)]
    if not numeric:
        return 0
    width = max(len(rows[i]) for i in numeric)
    named = [i for i in range(numeric[0] + 1) if any(cell not in _CODES for cell in rows[i][1:] or rows[i])]
    if fitting := [i for i in named if len(rows[i]) == width]:
        return fitting[0]
    if above := [i for i in named if i < numeric[0] and len(rows[i]) > 1]:
        return above[-1]
    raise InputError(f"{path}, line {start[numeric[0]].line}: a line that names the events must come first")


def _names_samples(name: str) -> bool:
    return bool(_SAMPLE_HEADER.fullmatch(name) or ROW_LABEL_NAME.fullmatch(name))


def _sample_column(names: list[str], start: Sequence[Row]) -> int | None:
    """Return the column that names the samples: one that is headed so, or else a first with no repeats."""
    for column, name in enumerate(names):
        labels = [row.cells[column] for row in start if column < len(row.cells)]
        event_like = set(labels) <= _CODES.keys() and len(set(labels)) < len(labels)
        by_name = _names_samples(name) and (name or not any(names[:column]))
        by_cells = not any(names[:column]) and _all_differ(labels) and not COUNT_NAME.fullmatch(name)
        if (by_name or by_cells) and not event_like:
            return column
    return None


def _all_differ(labels: Sequence[str]) -> bool:
    return all(labels) and len(set(labels)) == len(labels) > 3


def _read_table(path: FilePath, header: Row, start: list[Row], rest: Iterator[Row]) -> Genotypes:
    names = _filled(header)
    one_more = all(len(row.cells) == len(header.cells) + 1 for row in start)
    if one_more and _all_differ([row.cells[0] for row in start]):
        names.insert(0, "")  # R writes no header over its row names.
    sample_at = _sample_column(names, start)
    count_at = next((i for i, name in enumerate(names) if COUNT_NAME.fullmatch(name)), None)
    others = [i for i in range(len(names)) if i not in (sample_at, count_at)]
    columns, unnamed = [i for i in others if names[i]], [i for i in others if not names[i]]
    seen: dict[tuple[str, ...], list[int]] = {}
    for line, cells in chain(start, rest):
        if sample_at is not None and sample_at < len(cells):
            if TOTAL_NAME.fullmatch(cells[sample_at]) and cells[sample_at].casefold() != "all":
                continue
            cells[sample_at] = ""
        seen.setdefault(tuple(cells), [line, 0])[1] += 1
    patterns, counts = np.empty((len(seen), len(columns)), np.int8), np.empty(len(seen), np.int64)
    for i, (key, (line, times)) in enumerate(seen.items()):
        if len(key) < len(names) and not is_excel(path):
            raise InputError(
                f"{path}, line {line}: {len(key)} cells under {len(names)} names; "
                "give an unobserved event an empty cell of its own"
            )
        cells = [*key] + [""] * (len(names) - len(key))
        for column in chain(unnamed, range(len(names), len(cells))):
            if cells[column]:
                raise InputError(f'{path}, line {line}, column {column + 1}: "{cells[column]}" is under no name')
        patterns[i] = _codes(path, line, cells, columns, names)
        counts[i] = times if count_at is None else times * _count(path, line, cells[count_at])
    notes = [] if sample_at is None else [f"Column {sample_at + 1} was taken to name the samples."]
    return _tally(path, [names[i] for i in columns], patterns, counts, notes)


def _codes(path: FilePath, line: int, cells: Sequence[str], columns: Sequence[int], names: Sequence[str]) -> list[int]:
    try:
        return [_CODES[cells[column]] for column in columns]
    except KeyError:
        column = next(column for column in columns if cells[column] not in _CODES)
        raise InputError(
            f'{path}, line {line}, column {column + 1} ("{names[column]}"): "{cells[column]}" is not 0 or 1; '
            "in a table, leave a cell empty if it was not observed"
        ) from None


def _count(path: FilePath, line: int, cell: str) -> int:
    try:
        return count(cell)
    except InputError as error:
        raise InputError(f"{path}, line {line}: {error}") from None


def _tally(
    path: FilePath, events: Sequence[str], patterns: np.ndarray, counts: np.ndarray | None, notes: Sequence[str]
) -> Genotypes:
    try:
        return Genotypes.tally(events, patterns, counts, notes)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _read_pat(path: Path) -> Genotypes:
    lines = enumerate(read_text(path).split("\n"), 1)
    rows = (Row(number, line.split()) for number, line in lines if line.strip() and line.lstrip()[0] != "#")
    line, sizes = next(rows, Row(1, []))
    if len(sizes) != 2 or not all(re.fullmatch("[0-9]{1,12}", size) for size in sizes):
        raise InputError(f"{path}, line {line}: a .pat file begins with its numbers of rows and columns")
    height, width = map(int, sizes)
    names: list[str] = []
    codes = bytearray()
    found = 0
    for found, (line, cells) in enumerate(rows, 1):
        if len(cells) != width:
            raise InputError(f"{path}, line {line}: {len(cells)} values, but the first line says {width}")
        if cells[0] != "1":
            raise InputError(f'{path}, line {line}, column 1: "{cells[0]}" where a .pat file always has 1')
        if found == 1:
            names = ["", *_event_names(path, width - 1)]
        codes.extend(_codes(path, line, cells, range(1, width), names))
    if found != height or not found:
        raise InputError(f"{path} has {found:,} genotypes, and its first line says {height:,}")
    return _tally(path, names[1:], np.frombuffer(codes, np.int8).reshape(height, width - 1), None, ())


def _event_names(path: Path, size: int) -> list[str]:
    if (source := path.with_suffix(".label")).exists():
        names = read_text(source).split()
    elif (source := path.with_suffix(".prf")).exists():
        names = [line.strip() for line in read_text(source).split("\n") if line.strip()][1:]
    else:
        return [str(event + 1) for event in range(size)]
    if len(names) != size:
        raise InputError(f"{source} names {len(names)} events, but {path} has {size}")
    return names
