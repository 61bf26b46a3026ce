"""The formats in which moves are written and read. A file's name decides, less any `.partial` at its end."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import toricperm.combinatorics.permutations  # noqa: F401 (An archive's labels may be orderings.)
from toricperm._core.display import plain_text
from toricperm._core.types import FilePath
from toricperm._io.archive import SUFFIX, read_archive
from toricperm._io.output import format_of
from toricperm._io.spreadsheets import workbook_bytes
from toricperm._io.text_files import file_path, read_text
from toricperm.algebra.bases.binomial import variable_name
from toricperm.data.matrices import LabelledMatrix, as_rows
from toricperm.errors import InputError, TooLarge
from toricperm_backends.budget import require_memory
from toricperm_backends.matrix_text import parse_matrix, parse_rows, text_chunks
from toricperm_backends.sparse_rows import SparseRows

SEPARATORS = {".csv": ",", ".tsv": "\t"}
# Scripts for other programs, which toricperm does not read.
SCRIPTS = (".m2", ".tex")
_WRITTEN = (SUFFIX, *SEPARATORS, ".xlsx", ".json", *SCRIPTS)
_CLASSES = (SUFFIX, ".csv", ".xlsx", ".json", ".tex")
_FOURTI2 = (".mar", ".mat", ".lat", ".gro", ".gra", ".hil", ".cir")
# These promise a format that toricperm does not write. Any other unknown ending promises none.
_FOREIGN = re.compile(
    r"\.(xls[mb]?|ods|pdf|png|svg|jpe?g|html?|xml|ya?ml|toml|md|docx?|rtf|ipynb|py|r|jl|sage|sing|g|mtx|jsonl"
    r"|np[yz]|pkl|pickle|parquet|feather|h5|hdf5?|rds|rda|rdata|dta|sav|db|sqlite3?|zip|tar|t?gz|bz2|xz|zst|7z)"
)
_EXCEL_COLUMNS = 2**14
_BYTES_A_CELL = 40
# A spreadsheet runs a cell that starts with one of these signs, so such a name is written as its variable's.
_NEEDS_BRACKETS = re.compile(r"\s*[=+\-@].*|x\[.*\]|")


def require_format_of_moves(path: FilePath, width: int) -> None:
    """Refuse a name under which moves with so many columns cannot be saved."""
    if _FOREIGN.fullmatch(kind := format_of(path)):
        raise InputError(
            f"{path} cannot be written, as moves are not saved as {kind}; end the name in .mar, for 4ti2's format, "
            f"or in {', '.join(_WRITTEN)}"
        )
    if kind == ".xlsx" and width > _EXCEL_COLUMNS:
        raise TooLarge(f"{path} would need {width:,} columns, and Excel has {_EXCEL_COLUMNS:,}; save it as {SUFFIX}")


def require_format_of_classes(path: FilePath) -> None:
    if (kind := format_of(path)) not in _CLASSES and (kind in _WRITTEN + _FOURTI2 or _FOREIGN.fullmatch(kind)):
        raise InputError(
            f"{path} cannot be written, as classes are not saved as {kind}; end the name in {', '.join(_CLASSES)}"
        )


def _header(labels: Sequence[Any]) -> list[str]:
    names = (plain_text(str(label)) for label in labels)
    return [variable_name(name) if _NEEDS_BRACKETS.fullmatch(name) else name for name in names]


def _names(header: Sequence[str]) -> tuple[str, ...]:
    return tuple(name[2:-1] if re.fullmatch(r"x\[.*\]", name) else name for name in header)


def _row_chunks(moves: SparseRows, separator: str) -> Iterator[bytes]:
    chunks = text_chunks(moves)
    next(chunks)
    return (chunk.replace(b" ", separator.encode()) for chunk in chunks)


def table_chunks(moves: SparseRows, labels: Sequence[Any], separator: str) -> Iterator[bytes]:
    """Only the names are quoted, which tells them from a move even if they are numbers."""
    header = io.StringIO()
    csv.writer(header, delimiter=separator, quoting=csv.QUOTE_ALL, lineterminator="\n").writerow(_header(labels))
    # Excel needs the byte order mark to read other letters than ASCII.
    yield header.getvalue().encode("ascii" if header.getvalue().isascii() else "utf-8-sig")
    yield from _row_chunks(moves, separator)


def workbook_of_moves(moves: SparseRows, labels: Sequence[Any]) -> bytes:
    require_memory(_BYTES_A_CELL * len(moves) * moves.width, f"a workbook of {len(moves):,} moves")
    return workbook_bytes({"moves": [_header(labels), *moves.to_dense().tolist()]})


def json_chunks(moves: SparseRows, labels: Sequence[Any], facts: Mapping[str, Any]) -> Iterator[bytes]:
    yield json.dumps({**facts, "outcomes": list(map(str, labels))})[:-1].encode() + b', "moves": ['
    for number, chunk in enumerate(_row_chunks(moves, ",")):
        yield b"," * (number > 0) + b"\n[" + chunk[:-1].replace(b"\n", b"],\n[") + b"]"
    yield b"\n]}\n"


def _read_table(path: Path, separator: str) -> LabelledMatrix:
    with path.open("rb") as stream:
        line = stream.readline().decode("utf-8-sig").strip()
        header = next(csv.reader([line], delimiter=separator))
        quoted = separator.join('"' + name.replace('"', '""') + '"' for name in header)
        if not header or line != quoted or any(name.startswith("-") for name in header):
            raise ValueError("the first line is not a list of quoted names")
        return LabelledMatrix(parse_rows(stream, len(header), separator.encode()), (), _names(header))


def _read_workbook(path: Path) -> LabelledMatrix:
    from zipfile import BadZipFile

    import openpyxl

    try:
        header, *rows = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True)["moves"].values
    except (BadZipFile, KeyError, SyntaxError):
        raise ValueError("it has no sheet of moves") from None
    if not all(isinstance(name, str) for name in header) or any(None in row for row in rows):
        raise ValueError("its sheet is not a table of names and numbers")
    # Integers beyond 2^53 are saved as text.
    rows = [[int(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    return LabelledMatrix(as_rows(rows, str(path), len(header)), (), _names(header))


def _read_json(path: Path) -> LabelledMatrix:
    try:
        record = json.loads(read_text(path))
        rows, names = record["moves"], tuple(map(str, record["outcomes"]))
    except (json.JSONDecodeError, KeyError, TypeError):
        raise InputError(f'{path} is not a JSON object with the lists "outcomes" and "moves"') from None
    return LabelledMatrix(as_rows(rows, f"the moves in {path}", len(names)), (), names)


def read_moves(path: FilePath) -> Any:
    """Return the result that an archive holds, and otherwise the moves with the names of their columns, if any."""
    from toricperm.data.readers.matrices import read_labelled_matrix

    file, kind = file_path(path), format_of(path)
    if kind in _WRITTEN and file.is_file():
        # Version 0.1 wrote 4ti2's format under any name.
        if file.suffix.lower() not in SEPARATORS:
            with suppress(ValueError):
                return LabelledMatrix(parse_matrix(file))
        if kind in SCRIPTS:
            raise InputError(f"{path} is written for another program, and cannot be read back; save moves as {SUFFIX}")
        if kind in (SUFFIX, ".json"):
            return read_archive(file) if kind == SUFFIX else _read_json(file)
        with suppress(ValueError, csv.Error):  # Then it is a table of the user's own.
            return _read_workbook(file) if kind == ".xlsx" else _read_table(file, SEPARATORS[kind])
    return read_labelled_matrix(path, moves=True)
