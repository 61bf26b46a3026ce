"""4ti2's format for matrices: the numbers of rows and columns, then one row a line."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from toricperm_backends.errors import Unsupported
from toricperm_backends.sparse_rows import SparseRows, exact_array

_CHUNK_BYTES = 1 << 21


def text_chunks(rows: SparseRows) -> Iterator[bytes]:
    """Yield the text a few megabytes at a time. Only entries that are not one digit cost more than a copy."""
    yield b"%d %d\n" % rows.shape
    zeros = np.frombuffer(b"0 " * (rows.width - 1) + b"0\n", np.uint8)
    step = max(1, _CHUNK_BYTES // len(zeros))
    for first in range(0, len(rows), step):
        part = rows.take(np.arange(first, min(first + step, len(rows))))
        digit = (part.values > 0) & (part.values < 10)
        text = np.tile(zeros, (len(part), 1))
        text[part.entry_rows, 2 * part.columns] = np.where(digit, part.values + ord("0"), ord("%"))
        yield text.tobytes().replace(b"%", b"%d") % tuple(part.values[~digit].tolist())


def write_matrix(rows: SparseRows, path: Path) -> None:
    with path.open("wb") as stream:
        stream.writelines(text_chunks(rows))


def _parsed(text: bytes, width: int) -> SparseRows:
    if text.translate(None, b"0123456789- \t\r\n"):
        raise ValueError("an entry is not an integer")
    characters = np.frombuffer(b" " + text + b"\n", np.uint8)
    filled = characters > ord(" ")
    begins = np.flatnonzero(filled[1:] > filled[:-1])
    widths = np.diff(np.searchsorted(begins, np.flatnonzero(characters == ord("\n"))), prepend=0)
    if ((widths != 0) & (widths != width)).any():
        raise ValueError("a row has the wrong length")
    kept = np.flatnonzero((characters[1:][begins] != ord("0")) | filled[2:][begins])
    ends = np.append(begins, len(text))[kept + 1]
    firsts = begins[kept] + 1
    is_negative = characters[firsts] == ord("-")
    digits = characters[firsts + is_negative].astype(np.int64) - ord("0")
    # Most entries of moves are single digits, and only the others go through Python.
    is_long = (digits < 0) | filled.take(firsts + is_negative + 1, mode="clip")
    spans = zip(begins[kept[is_long]].tolist(), ends[is_long].tolist(), strict=True)
    others = exact_array([int(text[begin:end]) for begin, end in spans])
    values = np.where(is_negative, -digits, digits).astype(others.dtype)
    values[is_long] = others
    row, column = np.divmod(kept, width)
    return SparseRows.from_entries(row, column, values, (len(begins) // width, width))


def parse_rows(stream: BinaryIO, width: int, separator: bytes = b" ") -> SparseRows:
    """Read rows of integers to the end of a file, never holding them densely. Raise ValueError for anything else."""
    parts = [SparseRows.empty(width)]
    while text := stream.read(_CHUNK_BYTES) + stream.readline():
        if separator != b" " and b" " in text:
            raise ValueError("a cell holds a space")
        parts.append(_parsed(text.replace(separator, b" "), width))
    return SparseRows.stack(parts)


def parse_matrix(path: Path) -> SparseRows:
    """Read a file that keeps strictly to the format. Raise ValueError otherwise."""
    with path.open("rb") as stream:
        height, width = map(int, stream.readline().split())
        if not 0 < width < 2**31:
            raise ValueError("the number of columns is out of range")
        rows = parse_rows(stream, width)
    if len(rows) != height:
        raise ValueError("the header gives another number of rows")
    return rows


def program_answer(name: str, path: Path) -> SparseRows:
    """Return the matrix that the program `name` was to write."""
    try:
        return parse_matrix(path)
    except (OSError, ValueError):
        raise Unsupported(f"{name} ended without writing its answer") from None
