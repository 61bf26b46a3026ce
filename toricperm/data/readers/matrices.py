"""Matrices and vectors of counts from files: 4ti2's format, CSV, Excel, or lists in brackets."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np

from toricperm._core.types import FilePath
from toricperm._core.wording import counted, listing
from toricperm._io.cells import COUNT_NAME, TOTAL_NAME, Kind, count, integer, is_number, kind, number
from toricperm._io.table import Table, are_orderings, counts_upwards, first
from toricperm._io.table_reader import read_table
from toricperm._io.text_files import EXCEL_SUFFIXES, file_path, is_excel, read_text
from toricperm.data.labels import label_positions, label_text
from toricperm.data.matrices import LabelledMatrix
from toricperm.errors import InputError
from toricperm_backends.budget import require_memory
from toricperm_backends.matrix_text import parse_matrix
from toricperm_backends.sparse_rows import Array, SparseRows

_TABLE_SUFFIXES = (".csv", ".tsv", *EXCEL_SUFFIXES)
_FOURTI2_SUFFIXES = (".mat", ".mar", ".lat", ".gro", ".gra", ".partial", ".cost", ".feas", ".weights")
# For some files of a 4ti2 project, the entry that changes nothing if every entry is that.
NEUTRAL_ENTRIES = {".sign": "1", ".rel": "=", ".rhs": "0", ".lb": "0", ".ub": "*"}
# The files of a project that change the fibres of its matrix, or which of them are meant.
_PROJECT_FILES = {**NEUTRAL_ENTRIES, ".weights": "", ".zsol": "", ".lat": ""}
_ROW_NAMES = re.compile(
    r"(.*[ _.])?id|#|no\.?|index|row|statistic|move|cell|outcome|ordering|name|label", re.IGNORECASE
)
_BRACKETED = re.compile(
    r"\s*(?:\w+\s*=\s*)?(?:(?:\w+\.)?(?:array|[mM]atrix)\s*\(?(?:[ZQ]{2},)?|Int\d*)?\s*"
    r"([\[{][-+.,;e\s\d\[\]{}]*[\]}])(?:,\s*dtype=[\w.]+)?\s*\)?;?\s*"
)
_ROW = re.compile(r"[\[{]([^\[\]{}]*)[\]}]")
# Julia prints the shape above a matrix. Macaulay2 puts each row between bars, and the shape below.
_JULIA = re.compile(r"\s*\d+\u00d7\d+ \w+\{.*\}:\n([-\s\d]*)")
_MACAULAY2 = re.compile(r"\s*(?:o\d+ =)?((?:\s*\|[- \d]+\| *\n)+)(?:[\s\d]*o\d+ : Matrix.*)?\s*")


def _printed_rows(path: FilePath, text: str) -> list[str]:
    """Return the rows of a matrix as Python, Sage, Macaulay2 or Julia prints it, or none for any other text."""
    text = re.sub("#.*", "", text) + "\n"
    if match := _JULIA.fullmatch(text) or _MACAULAY2.fullmatch(text):
        return match[1].replace("|", "").split("\n")
    if not (match := _BRACKETED.fullmatch(text)):
        return []
    if not re.fullmatch(r"r+|\[r+\]|\{r+\}", re.sub(r"[\s,]", "", _ROW.sub("r", match[1]))):
        raise InputError(f"{path}: the brackets do not enclose the rows of one matrix")
    rows = _ROW.findall(match[1])
    return rows if len(rows) > 1 or match[1][1] in "[{" else re.split(";" if "," in rows[0] else "[;\n]", rows[0])


def _entries(table: Table, columns: Sequence[int], read: Callable[[str], int]) -> Array:
    def entry(cell: str) -> int:
        if not cell:
            raise InputError("the cell is empty; write 0 for zero")
        return read(cell)

    return table.values(columns, entry, object, named=True)


def _states_shape(suffix: str, table: Table, size: int | None) -> bool:
    """Does the table begin with 4ti2's numbers of rows and columns?"""
    top, lengths = list(filter(None, table.cells(0))), np.count_nonzero(table.codes, axis=1)
    if suffix in _FOURTI2_SUFFIXES:
        if len(table) > 1 and lengths.min() == lengths.max() > 2:
            raise table.error("the header must be the numbers of rows and columns", 0)
        return True
    if not re.fullmatch("[0-9]{1,9} [0-9]{1,9}", " ".join(top)):
        return False
    fits = [*map(int, top)] == [len(table) - 1, lengths[-1]]
    if (lengths != 2).any():
        return fits or suffix not in _TABLE_SUFFIXES
    # A table of two columns, unless its first row also describes the rest.
    if fits and suffix not in _TABLE_SUFFIXES and size not in (2 * len(table), 2 * len(table) - 2):
        raise table.error("this may be a header or a row; name the file .mat or .csv", 0)
    return fits and suffix not in _TABLE_SUFFIXES and size != 2 * len(table)


def _from_tokens(table: Table, read: Callable[[str], int]) -> SparseRows:
    """4ti2 reads numbers one by one, whatever the lines. Lines that make up the transpose are surely a slip, though."""
    tokens = table.values(range(table.width), lambda cell: cell and read(cell), object, named=True)[table.codes > 0]
    (height, width), entries = [*tokens[:2], 0][:2], tokens[2:]
    if height < 0 or not 0 < width < 2**31:
        raise table.error("the header must be the numbers of rows and columns, and it gives no columns", 0)
    transposed = 1 < height != width > 1 and np.count_nonzero(table.codes, axis=1).tolist()[1:] == [height] * min(
        width, len(table)
    )
    if transposed or len(entries) != height * width:
        found = f"{counted(len(entries), 'entry', 'entries')} on {counted(len(table) - 1, 'line')}"
        raise table.error(f"the header says {counted(height, 'row')} of {width}, but below it are {found}")
    return SparseRows.from_dense(entries.reshape(height, width), width)


def _read(path: FilePath, read: Callable[[str], int], size: int | None = None) -> SparseRows | Table:
    """Return the matrix if the file leaves no doubt about its shape, and otherwise the table."""
    suffix = file_path(path).suffix.lower()
    if suffix not in _TABLE_SUFFIXES and file_path(path).is_file():
        with suppress(ValueError):
            strict = parse_matrix(file_path(path))
            if suffix in _FOURTI2_SUFFIXES or strict.width != 2:
                return strict
    text = "" if is_excel(path) else read_text(path)
    if rows := [re.split(r"\s*,\s*|\s+", row.strip().rstrip(",")) for row in _printed_rows(path, text) if row.strip()]:
        table = Table.of_rows(rows, str(path), "row")
        return SparseRows.from_dense(_entries(table, range(table.width), read))
    table = read_table(path, "numbers", text=text)
    if not len(table):
        raise InputError(f"{path} holds no row of numbers")
    return _from_tokens(table, read) if _states_shape(suffix, table, size) else table


def _labelled(table: Table, read: Callable[[str], int]) -> LabelledMatrix:
    """Take off the row names, and a last column that is called a total and is one."""
    side = table.column(0)
    named = table.row_names or table.is_called(0, _ROW_NAMES) or are_orderings(side)
    named = table.width > 1 and (named or (any(map(kind, side)) and not any(map(is_number, side))))
    columns = list(range(bool(named), table.width))
    numbers, names = _entries(table, columns, read), table.headings(columns)
    if len(names) > 1 and TOTAL_NAME.fullmatch(names[-1]) and (numbers[:, :-1].sum(axis=1) == numbers[:, -1]).all():
        numbers, names = numbers[:, :-1], names[:-1]
    return LabelledMatrix(SparseRows.from_dense(numbers), tuple(side) * bool(named), tuple(names) * all(names))


def _refuse_numbered_edges(table: Table, matrix: LabelledMatrix) -> None:
    """Programs head unnamed columns and rows 0, 1, 2, ..., which a matrix may also hold."""
    top, side = table.cells(0)[bool(matrix.row_names) :], table.column(0)
    advice = "delete it if it is, and otherwise put a line of column names, such as a,b,c, above the numbers"
    is_named = _ROW_NAMES.fullmatch(side[0]) and len(set(top)) == len(top)
    if len(side) > 1 and (is_named or (counts_upwards(top, None) and (len(top) > 2 or top == ["0", "1"]))):
        raise table.error(f"{listing(top)} may be a header, and not a row of the matrix; {advice}", 0)
    if len(top) > 1 and len(side) > 2 and counts_upwards(side):
        raise table.error(f"the first column may be the rows' numbers, and not a part of the matrix; {advice}")


def _refuse_project(path: Path, matrix: SparseRows) -> None:
    """4ti2 would read the files beside a .mat too, so an answer without them would be to another question."""
    if path.suffix.lower() == ".lat":
        raise InputError(f"{path} holds the generators of a lattice, not a matrix, and a matrix is needed here")
    for suffix, neutral in _PROJECT_FILES.items() if path.suffix.lower() == ".mat" else ():
        if not (beside := path.with_suffix(suffix)).exists() or set(read_text(beside).split()[2:]) == {neutral}:
            continue
        if suffix != ".lat" or not _spans_kernel(read_matrix(beside, moves=True), matrix):
            problem = f"{beside} would change 4ti2's answer for {path.name}, and only a matrix is read here"
            raise InputError(f"{problem}; move it away to use the matrix alone")


def _spans_kernel(vectors: Array, matrix: SparseRows) -> bool:
    from toricperm_backends.linalg.lattice import hermite_form, kernel_basis

    return np.array_equal(hermite_form(vectors), hermite_form(kernel_basis(matrix).to_dense()))


def read_labelled_matrix(path: FilePath, *, moves: bool = False) -> LabelledMatrix:
    """Read a matrix, or a list of `moves`, with the names of its rows and columns; see `read_matrix`."""
    found = _read(path, integer)
    matrix = _labelled(found, integer) if isinstance(found, Table) else LabelledMatrix(found)
    if isinstance(found, Table) and not found.header:
        _refuse_numbered_edges(found, matrix)
    if not moves:
        _refuse_project(file_path(path), matrix.numbers)
    return matrix


def read_sparse_matrix(path: FilePath, *, moves: bool = False) -> SparseRows:
    """Read a matrix, or a list of `moves`, as sparse rows; see `read_matrix`."""
    return read_labelled_matrix(path, moves=moves).numbers


def read_matrix(path: FilePath, *, moves: bool = False) -> Array:
    """Read a matrix of integers from a file.

    Parameters
    ----------
    path : path
        A file in 4ti2's format, a CSV or Excel table with or without names, or a matrix as Python, Macaulay2 or Julia
        prints it.
    moves : bool, default False
        Whether the rows are moves, or other vectors. A ``.lat`` file is then read too, and the other files of a 4ti2
        project do not matter.

    Returns
    -------
    numpy.ndarray
        The entries as int64, or as Python integers if they need them.

    Raises
    ------
    InputError
        If an entry is no integer, or the file is a ``.lat``, or a ``.mat`` beside a file that changes 4ti2's answer.

    Examples
    --------
    >>> import toricperm as tp
    >>> from pathlib import Path
    >>> _ = Path("cubic.txt").write_text("[[1, 1, 1, 1], [0, 1, 2, 3]]")
    >>> tp.read_matrix("cubic.txt").tolist()
    [[1, 1, 1, 1], [0, 1, 2, 3]]
    """
    rows = read_sparse_matrix(path, moves=moves)
    require_memory(8 * len(rows) * rows.width, f"the dense matrix of {path}")
    return rows.to_dense()


def _counts_and_labels(path: FilePath, size: int) -> tuple[Array, list[list[tuple[str, ...]]]]:
    """Return the counts, and each way in which the file labels them, row by row."""
    table = _read(path, count, size)
    if not isinstance(table, Table):
        return table.to_dense(), []
    tallied = [column for column in range(table.width) if table.is_called(column, COUNT_NAME)]
    if not tallied and Kind.WORD in table.kinds:
        tallied = [c for c in range(table.width) if table.kinds[c] == Kind.NUMBER and c not in table.row_names]
    if len(tallied) == 1:
        others = [column for column in range(table.width) if column != tallied[0]]
        levels = [column for column in others if column not in table.row_names] or others
        words = np.array(table.words, object)[table.codes]
        ways = [list(map(tuple, words[:, columns])) for columns in (levels, *([c] for c in others)) if columns]
        return _entries(table, tallied, count).ravel(), ways
    matrix = _labelled(table, count)
    sides = zip((matrix.row_names, matrix.column_names), matrix.numbers.shape, strict=True)
    axes = [(names, length) for names, length in sides if length > 1]
    labels = list(product(*(names or [str(n + 1) for n in range(length)] for names, length in axes)))
    return matrix.numbers.to_dense(), [labels] * any(names for names, _ in axes)


def read_counts(path: FilePath, size: int, outcomes: Sequence[str] = ()) -> Array:
    """Read a count for each of the `size` columns of a matrix, whose names, if it has any, are `outcomes`.

    Counts with labels are matched to the names. Labels that match none must be ascending numbers, which only repeat
    the order of the file. A table without labels keeps its shape.
    """
    table, ways = _counts_and_labels(path, size)
    counts = table.ravel()
    if len(counts) != size:
        raise InputError(f"{path} holds {counted(len(counts), 'count')}, but the model has {size:,} outcomes")
    if (counts < 0).any():
        raise InputError(f"{path}: count number {first(counts < 0)[0] + 1} is negative")
    problems = []
    for labels in ways if outcomes else ():
        try:
            return counts[np.argsort(label_positions(labels, outcomes))].astype(np.int64)
        except InputError as error:
            problems.append(str(error))
    levels = [[re.sub(r"^[VX](?=\d)", "", part) for part in label] for label in ways[0]] if ways else []
    keys = [tuple(map(number, label)) for label in levels]
    if outcomes:  # Only a plain 1, 2, 3, ... is no label, and not even that if the names are numbers.
        in_order = counts_upwards(list(map(label_text, levels))) and not any(map(is_number, outcomes))
    else:
        in_order = all(None not in key for key in keys) and keys == sorted(set(keys))
    if ways and not in_order:
        unnamed = f'the counts have labels such as "{label_text(ways[0][0])}", but the matrix has no column names'
        advice = "Give the columns and the counts the same names, or list the counts in the columns' order, unlabelled"
        raise InputError(f"{path}: {(problems or [unnamed])[0]}. {advice}")
    return (table if min(table.shape) > 1 else counts).astype(np.int64)


def read_matrix_and_counts(matrix: FilePath, counts: FilePath) -> tuple[LabelledMatrix, Array]:
    """Read a matrix, and a count for each of its columns; see `read_counts`."""
    table = read_labelled_matrix(matrix)
    return table, read_counts(counts, table.numbers.width, table.column_names)
