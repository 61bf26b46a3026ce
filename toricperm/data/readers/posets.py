"""Posets from files: ct-cbn's .poset, lines such as `a < b < c`, or a table of pairs."""

import os
import re
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from typing import Any

from toricperm._core.types import FilePath, PandasObject
from toricperm._core.wording import listing
from toricperm._io.cells import loose_spelling, usual_spelling
from toricperm._io.table import Table
from toricperm._io.table_reader import read_table
from toricperm._io.text_files import is_excel, read_text
from toricperm.combinatorics.posets.poset import Poset
from toricperm.errors import InputError, TooLarge

MOST_NUMBERED = 10_000
_BEFORE = re.compile(r"\s*(?:<|->|→)\s*")
# "a > b" means "a first" to some and "b first" to others. In a name such as c.35G>A, it is only text.
_BACKWARDS = re.compile(r"<[-=]\s|(^|\s)>|^[^<\s,;]*[^-<\s,;]>[^<\s,;]+$")
_NUMBER = re.compile(r"0|[1-9][0-9]{0,17}")
_HEADER = re.compile(
    r"before,after|earlier,later|first,second|from,to|lower,upper|parent,child|predecessor,successor|source,target",
    re.IGNORECASE,
)
_NUMBERED_HEADER = re.compile(r"((?:gene|node|event|item|element|var|column|[VX])[ _]?)1,\1[2]", re.IGNORECASE)

Rows = dict[int, list[str]]


def read_poset(path: FilePath | PandasObject, names: Iterable[Hashable] | None = None) -> Poset:
    """Read a poset from chains such as ``a < b < c``, a table of pairs, or one of ct-cbn's ``.poset`` files.

    In every format the earlier element comes first, and ``#`` begins a comment line.

    Parameters
    ----------
    path : path or DataFrame
        A text, CSV or Excel file, or a frame with one relation a row.
    names : list, optional
        All the elements. The file may mention no other, and the numbers of a ct-cbn file count through them from 1.

    Returns
    -------
    Poset
        The elements, with the transitive closure of the relations.

    Raises
    ------
    InputError
        If the relations form a cycle, or the first line may be a title or a header as well as a part of the poset.

    Examples
    --------
    >>> import toricperm as tp
    >>> from pathlib import Path
    >>> _ = Path("order.txt").write_text("APC < KRAS < TP53")
    >>> tp.read_poset("order.txt").covers
    (('APC', 'KRAS'), ('KRAS', 'TP53'))
    """
    names = None if names is None else tuple(names)
    known = {usual_spelling(str(name)) for name in names or ()}
    table, chains = _table(path, known)
    columns = [column for column in range(table.width) if column not in table.row_names]
    cells = ([usual_spelling(table.cells(row)[column]) for column in columns] for row in range(len(table)))
    rows, headed = _below_header(dict(enumerate(cells)), table.headings(columns))
    while rows and not headed and _is_heading(table, rows, known, chains):
        del rows[min(rows)]
    if not rows:
        raise InputError(f"{table.source} holds no poset")
    top, end = rows[min(rows)], rows[max(rows)]
    if _NUMBER.fullmatch(" ".join(top)) and (table.source.lower().endswith(".poset") or set(end) == {"0"}):
        elements, relations = _ct_cbn(table, rows, names)
    else:
        elements, relations = _named(table, rows, names, chains)
    try:
        return Poset(relations, elements)
    except InputError as error:
        raise type(error)(f"{table.source}: {error}") from None


def _table(path: Any, known: set[str]) -> tuple[Table, bool]:
    """Return the rows, and whether they are chains."""
    if hasattr(path, "iloc") or is_excel(path):
        return read_table(path, "names"), False
    lines = ["" if line.lstrip().startswith("#") else line.strip() for line in read_text(path).split("\n")]
    for number, line in enumerate(lines, 1):
        if line not in known and _BACKWARDS.search(line):
            raise InputError(f'{path}, line {number}: write a relation as "earlier < later"')
        if line and "" in _BEFORE.split(line):
            raise InputError(f"{path}, line {number}: a relation lacks one of its sides")
    if not any(map(_BEFORE.search, lines)):
        return read_table(path, "names", text="\n".join(lines)), False
    table = Table.of_rows(map(_BEFORE.split, lines), os.fspath(path))
    return table.rows(table.codes.any(axis=1)), True


def _below_header(rows: Rows, header: list[str]) -> tuple[Rows, bool]:
    """Drop a header with a familiar name and all above it, and put the columns in the order (earlier, later)."""
    for row, cells in rows.items() if not header else ():
        if len(pair := list(filter(None, cells))) > 1:
            if _HEADER.fullmatch(",".join(pair)) or _HEADER.fullmatch(",".join(pair[::-1])):
                header, rows = cells, {below: rows[below] for below in rows if below > row}
            break
    start = int(len(header) > 2 and not header[0])  # Row names, as pandas and R write them.
    step = -1 if _HEADER.fullmatch(",".join(filter(None, header[::-1]))) else 1
    rows = {row: list(filter(None, cells[start:][::step])) for row, cells in rows.items()}
    return {row: cells for row, cells in rows.items() if cells}, bool(header)


def _is_heading(table: Table, rows: Rows, known: set[str], chains: bool) -> bool:
    """A first row that shares no element with the others may be a title or a header, unless it is spelled like them."""
    row, *others = rows
    words, below = rows[row], known or {cell for other in others for cell in rows[other]}
    if not others or (chains and len(words) > 1):
        return False
    own_stems, stems = ({re.sub(r"\d+", "#", word) for word in group} for group in (words, below))
    letters = all(len(word) == 1 and word.isalpha() for word in (*words, *below)) and (
        len(words) == 1 or max(words) < min(below)
    )
    if letters or own_stems & stems:
        return False
    if (known and len(words) == 1 and " " in words[0]) or _NUMBERED_HEADER.fullmatch(",".join(words)):
        return True
    if not known:
        problem = (
            "this shares no element with the lines below, so it may be a title or a header. If so, begin it with #"
        )
        raise table.error(f'{problem}; if not, write it as "a < b", or give the names of all the elements', row)
    return False


def _ct_cbn(table: Table, rows: Rows, names: Sequence[Hashable] | None) -> tuple[Sequence[Any], list[Any]]:
    (_, (stated,)), *pairs = rows.items()
    size = int(stated)
    if names is not None and size != len(names):
        raise InputError(f"{table.source} is a poset on {size:,} elements, but {len(names):,} were expected")
    if size > MOST_NUMBERED:
        raise TooLarge(f"{table.source} declares {size:,} elements, and the limit is {MOST_NUMBERED:,}")
    elements = range(1, size + 1) if names is None else names
    numbered = {str(number): name for number, name in enumerate(elements, 1)}
    if set(map(str, elements)) == numbered.keys():
        numbered = {str(name): name for name in elements}  # Elements that are called 1..n keep their numbers.
    pairs = pairs[:-1] if pairs and set(pairs[-1][1]) == {"0"} else pairs
    for row, cells in pairs:
        if len(cells) != 2 or not numbered.keys() >= set(cells):
            raise table.error(f'"{" ".join(cells)}" is not two numbers from 1 to {size}', row)
    return elements, [(numbered[a], numbered[b]) for _, (a, b) in pairs]


def _named(table: Table, rows: Rows, names: Sequence[Hashable] | None, chains: bool) -> tuple[Sequence[Any], list[Any]]:
    if names is None:
        for row, cells in rows.items():
            if any(": " in cell or cell.count("(") != cell.count(")") for cell in cells):
                raise table.error("this reads like a remark; if it is one, begin it with #", row)
        found = dict.fromkeys(cell for cells in rows.values() for cell in cells)
        usual = {loose_spelling(name): name for name in found}
        if odd := [name for name in found if usual[loose_spelling(name)] != name and len(name) > 1]:
            raise table.error(
                f'"{odd[0]}" may be "{usual[loose_spelling(odd[0])]}"; spell them alike, or give all the names'
            )
        names = sorted(map(int, found)) if all(map(_NUMBER.fullmatch, found)) else list(found)
    element = {usual_spelling(str(name)): name for name in names}
    for row, cells in rows.items():
        if len(cells) > 2 and not chains:
            raise table.error(
                f'a relation has two cells, not {len(cells)}; write a chain, or names with spaces, as "a < b < c"', row
            )
        if unknown := [cell for cell in cells if cell not in element]:
            raise table.error(f'"{unknown[0]}" is not one of {listing(element)}', row)
    return names, [(element[a], element[b]) for cells in rows.values() for a, b in pairwise(cells)]
