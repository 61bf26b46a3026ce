"""A table of text held as an array of numbers, so that each distinct cell is examined only once."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np

from toricperm._io.text_files import cell_text
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array

EMPTY = 0


def padded(entries: Array, lengths: Array, filler: Any) -> Array:
    """Cut `entries` into rows of these lengths."""
    shape = len(lengths), int(lengths.max(initial=1))
    require_memory(40 * shape[0] * shape[1], f"a table of {shape[0]:,} rows and {shape[1]:,} columns")
    table = np.full(shape, filler, entries.dtype)
    table[np.arange(shape[1]) < lengths[:, None]] = entries
    return table


def _vocabulary() -> defaultdict[str, int]:
    return defaultdict(count(EMPTY + 1).__next__, {"": EMPTY})


@dataclass(frozen=True)
class Grid:
    """The cell in row r and column c is `words[codes[r, c]]`, and the row came from line `lines[r]`."""

    words: list[str]
    codes: Array
    lines: Array

    @classmethod
    def of_rows(cls, rows: Iterable[tuple[int, Sequence[str]]]) -> Grid:
        vocabulary = _vocabulary()
        code = vocabulary.__getitem__
        codes: list[int] = []
        lengths, lines = array("q"), array("q")
        for line, cells in rows:
            codes += map(code, cells)
            lengths.append(len(cells))
            lines.append(line)
        table = padded(np.array(codes, np.int32), np.array(lengths, np.int64), EMPTY)
        return cls(list(vocabulary), table, np.array(lines, np.int64))

    @classmethod
    def of_columns(cls, columns: Iterable[tuple[Array, Sequence[Any]]]) -> Grid:
        """Take each column as positions in a list of its distinct values, with -1 for a missing one."""
        vocabulary = _vocabulary()
        coded = [
            np.array([*(vocabulary[cell_text(value)] for value in values), EMPTY], np.int32)[positions]
            for positions, values in columns
        ]
        codes = np.stack(coded, axis=1) if coded else np.zeros((0, 1), np.int32)
        return cls(list(vocabulary), codes, np.arange(1, len(codes) + 1)).rows(codes.any(axis=1))

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def width(self) -> int:
        return self.codes.shape[1]

    def cells(self, row: int) -> list[str]:
        return [self.words[code] for code in self.codes[row]]

    def rows(self, chosen: Any) -> Grid:
        return replace(self, codes=self.codes[chosen], lines=self.lines[chosen])

    def columns(self, chosen: Sequence[int]) -> Grid:
        return replace(self, codes=self.codes[:, list(chosen)])

    def uses(self) -> Array:
        """Return how many cells hold each word, with 0 for the empty one."""
        uses = np.bincount(self.codes.ravel(), minlength=len(self.words))
        uses[EMPTY] = 0
        return uses

    def by_word(self, read: Callable[[str], Any], default: Any) -> Array:
        """Return `read` of each word in use, and `default` for the others or where it gives None."""
        values = np.full(len(self.words), default)
        for code in np.flatnonzero(self.uses()).tolist():
            if (value := read(self.words[code])) is not None:
                values[code] = value
        return values
