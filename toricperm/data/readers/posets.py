"""Posets from files: ct-cbn's .poset, lines such as `a < b < c`, or a table of pairs."""

import re
from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import Any

from toricperm._core.types import FilePath
from toricperm._core.wording import listing
from toricperm._io.cells import usual_spelling
from toricperm._io.text_files import Row, file_path, is_excel, read_rows, read_text, text_rows, without_margin
from toricperm.combinatorics.posets.poset import Poset
from toricperm.errors import InputError, TooLarge

MOST_NUMBERED = 10_000
_BEFORE = re.compile(r"\s*(?:<|->|→)\s*")
# "a > b" means "a first" to some and "b first" to others. In a name such as c.35G>A, it is only text.
_BACKWARDS = re.compile(r"<[-=]\s|(^|\s)>|^[^<\s,;]*[^-<\s,;]>[^<\s,;]+$")
_NUMBER = re.compile(r"0|[1-9][0-9]{0,17}")
_HEADERS = {
    ("before", "after"),
    ("earlier", "later"),
    ("first", "second"),
    ("from", "to"),
    ("lower", "upper"),
    ("parent", "child"),
    ("predecessor", "successor"),
    ("source", "target"),
}


def read_poset(path: FilePath, names: Sequence[Hashable] | None = None) -> Poset:
    """Read a poset. In every format the earlier element comes first, and `#` begins a comment line.

    With `names`, those are the elements: the file may mention no other, and the numbers of a ct-cbn file
    count through them from 1.
    """
    names = None if names is None else tuple(names)
    rows = _rows(path, set(map(str, names or ())))
    if not rows:
        raise InputError(f"{path} holds no poset")
    numbered = len(rows[0].cells) == 1 and _NUMBER.fullmatch(rows[0].cells[0])
    if numbered and (file_path(path).suffix.lower() == ".poset" or set(rows[-1].cells) == {"0"}):
        elements, relations = _ct_cbn(path, rows, names)
    else:
        elements, relations = _named(path, rows, names)
    try:
        return Poset(relations, elements)
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None


def _rows(path: FilePath, known: set[str]) -> list[Row]:
    """Return the chains that the file lists; a chain of one only names an element."""
    if is_excel(path):
        rows = [row for row in read_rows(path) if not row.cells[0].startswith("#")]
    else:
        lines = ["" if line.lstrip().startswith("#") else line.strip() for line in read_text(path).split("\n")]
        for number, line in enumerate(lines, 1):
            if line not in known and _BACKWARDS.search(line):
                raise InputError(f'{path}, line {number}: write a relation as "earlier < later"')
        if any(_BEFORE.search(line) for line in lines):
            return [Row(number, _BEFORE.split(line)) for number, line in enumerate(lines, 1) if line]
        rows = list(text_rows("\n".join(lines), str(path)))
    rows = _below_header(rows)
    for row in rows:
        if len(row.cells) > 2:
            raise InputError(
                f"{path}, line {row.line}: a relation has two cells, not {len(row.cells)}; "
                'write a chain, or names with spaces, as "a < b < c"'
            )
    return rows


def _below_header(rows: list[Row]) -> list[Row]:
    """Drop a header and any titles above it, and put the columns in the order (earlier, later)."""
    first = next((i for i, row in enumerate(rows) if len(row.cells) > 1), None)
    if first is None:
        return rows
    rows = rows[:first] + without_margin(rows[first:])
    header = tuple(map(str.lower, rows[first].cells))
    if header[::-1] in _HEADERS:
        return [Row(line, list(filter(None, cells[::-1]))) for line, cells in rows[first + 1 :]]
    return rows[first + 1 :] if header in _HEADERS else rows


def _ct_cbn(path: FilePath, rows: list[Row], names: Sequence[Hashable] | None) -> tuple[Sequence[Any], list[Any]]:
    size = int(rows[0].cells[0])
    if names is not None and size != len(names):
        raise InputError(f"{path} is a poset on {size:,} elements, but {len(names):,} were expected")
    if size > MOST_NUMBERED:
        raise TooLarge(f"{path} declares {size:,} elements, and the limit is {MOST_NUMBERED:,}")
    elements = range(1, size + 1) if names is None else names
    numbered = list(elements)
    if set(map(str, elements)) == {str(number + 1) for number in range(size)}:
        numbered.sort(key=lambda name: int(str(name)))  # Elements that are called 1..n keep their numbers.
    relations = []
    for line, cells in rows[1:-1] if set(rows[-1].cells) == {"0"} else rows[1:]:
        if len(cells) != 2 or not all(_NUMBER.fullmatch(cell) and 1 <= int(cell) <= size for cell in cells):
            raise InputError(f'{path}, line {line}: "{" ".join(cells)}" is not two numbers from 1 to {size}')
        relations.append(tuple(numbered[int(cell) - 1] for cell in cells))
    return elements, relations


def _named(path: FilePath, rows: list[Row], names: Sequence[Hashable] | None) -> tuple[Sequence[Any], list[Any]]:
    rows = [Row(line, [usual_spelling(cell) for cell in cells]) for line, cells in rows]
    if names is None:
        found = dict.fromkeys(cell for row in rows for cell in row.cells)
        names = sorted(map(int, found)) if all(map(_NUMBER.fullmatch, found)) else list(found)
    element = {usual_spelling(str(name)): name for name in names}
    for line, cells in rows:
        for cell in cells:
            if not cell:
                raise InputError(f"{path}, line {line}: a relation lacks one of its sides")
            if cell not in element:
                raise InputError(f'{path}, line {line}: "{cell}" is not one of {listing(element)}')
    return names, [(element[a], element[b]) for row in rows for a, b in pairwise(row.cells)]
