"""A table of text held as an array of numbers, so that each distinct cell is examined only once."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count
from typing import Any

import numpy as np

from toricperm._core.display import plain_text
from toricperm._io.cells import Kind, kind
from toricperm.errors import InputError
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array

EMPTY = 0
# What a column holds is judged from this many rows or distinct cells. All of them are checked when it is read.
SAMPLED = 300


def padded(entries: Array, lengths: Array, filler: Any) -> Array:
    """Cut `entries` into rows of these lengths."""
    shape = len(lengths), int(lengths.max(initial=1))
    require_memory(40 * shape[0] * shape[1], f"a table of {shape[0]:,} rows and {shape[1]:,} columns")
    table = np.full(shape, filler, entries.dtype)
    table[np.arange(shape[1]) < lengths[:, None]] = entries
    return table


def vocabulary() -> defaultdict[str, int]:
    """Return a dict that gives each new word the next code."""
    return defaultdict(count(EMPTY + 1).__next__, {"": EMPTY})


def used_codes(codes: Array) -> list[int]:
    used = np.zeros(int(codes.max(initial=0)) + 1, bool)
    used[codes] = True
    return np.flatnonzero(used).tolist()


def first(mask: Array) -> tuple[int, ...]:
    """Return the position of the first true entry."""
    return tuple(map(int, np.unravel_index(mask.argmax(), mask.shape)))


@dataclass(frozen=True)
class Table:
    """The cell in row r and column c is `words[codes[r, c]]`. The row had `lengths[r]` cells, on line `lines[r]`.

    `header` has a row for each level of column names. The columns `row_names` are an index, as pandas and R write one.
    `skipped` lists the lines of titles and totals. `default_names` are pandas's 0, 1, 2, ..., which are no header.
    `margin` counts the empty columns that stood to the left.
    """

    source: str
    unit: str
    words: list[str]
    codes: Array
    lines: Array
    lengths: Array
    header: Sequence[list[str]] = ()
    row_names: tuple[int, ...] = ()
    skipped: tuple[int, ...] = ()
    default_names: Sequence[str] = ()
    margin: int = 0

    @classmethod
    def of_rows(cls, rows: Iterable[Sequence[str]], source: str, unit: str = "line") -> Table:
        raw, stripped, sizes = vocabulary(), vocabulary(), list[int]()
        measured = (sizes.append(len(row)) or row for row in rows)  # type: ignore[func-returns-value]
        cells = np.fromiter(map(raw.__getitem__, chain.from_iterable(measured)), np.int32)
        words, lengths = list(raw), np.array(sizes, np.int64)
        codes = padded(cells.astype(np.int16) if len(words) < 2**15 else cells, lengths, EMPTY)
        lines = np.arange(1, len(codes) + 1)
        if unit == "line" and "\n" in "".join(words):
            breaks = np.array([word.count("\n") for word in words])[codes].sum(axis=1)
            lines += breaks.cumsum() - breaks
        if (bare := list(map(str.strip, words))) != words:
            codes, words = np.fromiter(map(stripped.__getitem__, bare), np.int32)[codes], list(stripped)
        return cls(source, unit, words, codes, lines, lengths)

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def width(self) -> int:
        return self.codes.shape[1]

    def cells(self, row: int) -> list[str]:
        return [self.words[code] for code in self.codes[row].tolist()]

    def column(self, column: int, limit: int | None = None) -> list[str]:
        return [self.words[code] for code in self.codes[:limit, column].tolist()]

    def rows(self, chosen: Any) -> Table:
        return replace(self, codes=self.codes[chosen], lines=self.lines[chosen], lengths=self.lengths[chosen])

    @cached_property
    def sample(self) -> Table:
        """Rows from all over the table, among them the first in which each column changes."""
        if len(self) <= SAMPLED:
            return self
        changes = (self.codes != self.codes[0]).argmax(axis=0)
        return self.rows(np.union1d(np.linspace(0, len(self) - 1, SAMPLED, dtype=int), changes))

    @cached_property
    def tallies(self) -> list[dict[str, int]]:
        """For each column, its commonest cells that are not blank, and how often they occur."""
        tallies = []
        for column in self.codes.T:
            codes, times = np.unique(column, return_counts=True)
            top = np.argsort(-times, kind="stable")[:SAMPLED]
            pairs = zip(map(self.words.__getitem__, codes[top]), times[top].tolist(), strict=True)
            tallies.append({word: n for word, n in pairs if kind(word)})
        return tallies

    def share(self, column: int, test: Callable[[str], Any]) -> float:
        """Return the share of a column's cells that pass a test, among those that are not blank."""
        tally = self.tallies[column]
        return sum(times for word, times in tally.items() if test(word)) / max(sum(tally.values()), 1)

    @cached_property
    def kinds(self) -> list[Kind]:
        """What most cells of each column hold, leaving blank ones aside."""
        votes = [np.bincount([*map(kind, tally), 0], [*tally.values(), 0], len(Kind)) for tally in self.tallies]
        return [Kind(int(vote.argmax())) for vote in votes]

    @cached_property
    def names(self) -> Sequence[str]:
        """What messages and options call each column: its top name if that is enough, and else all, or its number."""
        levels = [[row[column] for row in self.header if row[column]] for column in range(self.width)]
        times = Counter(level[0] for level in levels if level)
        names = [level[0] if level and times[level[0]] == 1 else " - ".join(level) for level in levels]
        return self.default_names or [" ".join(name.split()) or str(c) for c, name in enumerate(names, self.margin + 1)]

    def headings(self, columns: Sequence[int]) -> list[str]:
        """Return the names of these columns in the lowest row of the header that tells them apart best."""
        rows = [[row[column] for column in columns] for row in reversed(self.header)]
        return max(rows, key=lambda names: len(set(names) - {""}), default=[])

    def is_called(self, column: int, pattern: re.Pattern[str]) -> bool:
        return any(pattern.fullmatch(row[column]) for row in self.header)

    def all_differ(self, column: int) -> bool:
        return bool(self.codes[:, column].all()) and len(np.unique(self.codes[:, column])) == len(self)

    def values(self, columns: Sequence[int], read: Callable[[str], Any], dtype: Any, *, named: bool = False) -> Array:
        """Return `read` of each cell in these columns. Its first complaint is raised, with the column if `named`."""
        codes = self.codes.take(np.array(columns, int), axis=1)
        values, problems = np.zeros(len(self.words), dtype), {}
        for code in used_codes(codes):
            try:
                values[code] = read(self.words[code])
            except InputError as error:
                problems[code] = str(error)
        if problems:
            row, column = first(np.isin(codes, list(problems)))
            raise self.error(problems[codes[row, column]], row, columns[column] if named else None)
        return values[codes]

    def error(self, problem: str, row: int | None = None, column: int | None = None) -> InputError:
        where = self.source if row is None else f"{self.source}, {self.unit} {self.lines[row]}"
        if column is not None:
            name = self.headings([column])
            where += f", column {column + self.margin + 1}" + f' ("{"".join(name)}")' * any(name)
        return InputError("\n".join(map(plain_text, f"{where}: {problem}".split("\n"))))


def counts_upwards(cells: Sequence[str], starts: Sequence[int] | None = (0, 1)) -> bool:
    """Say whether cells run 1, 2, 3, ..., from one of `starts`, or from any number if that is None."""
    cells = [cell.removesuffix(".0") for cell in cells]
    start = int(cells[0]) if cells and re.fullmatch("[0-9]{1,9}", cells[0]) else -1
    return start in (starts or [abs(start)]) and all(cell == str(n) for n, cell in enumerate(cells, start))


def are_orderings(cells: Sequence[str]) -> bool:
    """Say whether cells are names such as 123, 132, 213, which look like numbers."""
    digits = list("123456789"[: len(cells[0])]) if cells else []
    return len(set(cells)) == len(cells) > 2 < len(digits) and all(sorted(cell) == digits for cell in cells)
