"""Which of the layouts a table has, and the role of each column. Where two fit and give different data, it asks."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import prod
from typing import NamedTuple

import numpy as np

from toricperm._core.wording import shortened
from toricperm._io import cells
from toricperm._io.cells import COUNT_NAME, LABEL_NAME, LIKELY_COUNT, PERHAPS_COUNT, TOTAL_NAME, Kind
from toricperm._io.table import Table, counts_upwards
from toricperm.data.contingency import factor_position
from toricperm.data.readers.roles import Roles
from toricperm.errors import InputError
from toricperm_backends.linalg.row_order import distinct_rows
from toricperm_backends.sparse_rows import Array

LAYOUTS = ("crosstab", "long", "cases")
_MANY_ROWS = 30  # A crosstab is seldom longer, and a list of cases seldom shorter.
_MOST_CODES = 20  # A column with more distinct numbers is a measurement, unless the user names it as a factor.
_NUMBERED_ROWS = 4  # Fewer counts may run 1, 2, 3 by chance.
_NESTED_LEVELS = 5
_FULL_ENOUGH = 4  # A long table lists at least one in so many of its cells.


class Columns(NamedTuple):
    """The columns that hold levels, and those that hold counts: several in a crosstab, and none for cases."""

    layout: str
    factors: list[int]
    counts: list[int]


def with_nested_header(table: Table) -> Table:
    """Below several rows of levels, pandas writes a row that only names the factors of the rows. All are the header."""
    rows = [*table.header, *map(table.cells, range(min(len(table) - 1, _NESTED_LEVELS)))]
    for place, names in enumerate(rows[2:], 2):
        side = sum(map(bool, names))
        spans = any(cell in ("", before) for before, cell in pairwise(rows[0][side:]))
        if side and all(names[:side]) and spans and place >= len(table.header) - 1:
            body = table.rows(slice(place + 1 - len(table.header), None))
            return replace(body, header=rows[: place + 1], row_names=tuple(range(side)))
    return table


def with_header(table: Table, header: bool | None) -> tuple[Table, bool]:
    """Take the first row for names, if it is that though it looks like data. Say whether the numbers decided it."""
    if table.default_names and table.row_names:
        names = [name if name != "index" else "" for name in table.default_names]
        return replace(table, header=[names], default_names=()), False
    if header is None and min(table.lines) > 1 and len(table.header) == 1 and table.kinds[0] == Kind.NUMBER:
        # A faulty first count makes the first row look like names above numbered rows.
        numbers = [cells.number(cell) for cell in table.header[0][1:]]
        if (
            numbers
            and None not in numbers
            and (len(table) < 2 or numbers != sorted(set(numbers), key=lambda n: n or 0))
        ):
            raise _ask_header(table, table.header[0])
    if table.header or table.default_names or not (header or _names_columns(table)):
        return table, False
    return replace(table.rows(slice(1, None)), header=[table.cells(0)]), not header


def _names_columns(table: Table) -> bool:
    top, below = table.cells(0), table.rows(slice(1, None)).kinds if len(table) > 1 else []
    above = [cell for cell, kind in zip(top, below, strict=False) if kind == Kind.NUMBER]
    numbers = [value for cell in above if (value := cells.number(cell)) is not None]
    steps, titled = {after - before for before, after in pairwise(numbers)}, cells.kind(top[0]) == Kind.WORD
    rising = bool(steps) and min(steps) > 0
    if len(above) > len(numbers) and rising and titled and all(above):
        return True  # Names such as 0, 1, 2+.
    if len(table) < 3 or (not titled and not counts_upwards(top, [0, 1] if len(top) > 2 else [0])):
        return False
    if titled and steps == {1} and (len(numbers) > 2 or numbers[0] == 0 or numbers[0] > 1000):
        return True
    if rising or not numbers or (len(steps) == 1 and len(numbers) > 2 and 0 not in steps):
        raise _ask_header(table, top)
    return False


def _ask_header(table: Table, top: Sequence[str]) -> InputError:
    problem = f'the first row, "{shortened(",".join(top), 60)}", may name the columns or be data'
    return table.error(f"{problem}; say which with --header or --no-header (in Python, header=)")


def filled_down(table: Table, columns: Sequence[int]) -> Array:
    """Return the codes of nested labels, each of which may be written only where it changes."""
    codes = table.codes[:, columns]
    for position in range(len(columns) - 1):
        written = table.codes[:, columns[: position + 1]].any(axis=1)
        codes[:, position] = codes[np.maximum.accumulate(np.arange(len(table)) * written), position]
    return codes


class _Judge:
    def __init__(self, roles: Roles, wanted: Sequence[str]) -> None:
        self.roles, self.wanted, self.table = roles, wanted, (table := roles.table)
        self.filled = [column for column in range(table.width) if table.codes[:, column].any()]
        self.levels = {column: np.count_nonzero(np.bincount(table.codes[:, column])) for column in self.filled}
        self.numbers = [c for c in self.filled if table.kinds[c] == Kind.NUMBER and c not in table.row_names]
        self.labels = [column for column in self.filled if self._is_label(column)]

    def _is_label(self, column: int) -> bool:
        """Does a column only tell the rows apart?"""
        table = self.table
        if column in table.row_names and not any(table.headings([column])):
            return len(table.row_names) == 1 and table.kinds[column] == Kind.NUMBER
        numbered = column == 0 and len(table) > _MANY_ROWS and self.roles.numbers_rows(column)
        named = table.is_called(column, LABEL_NAME) or numbered
        return column in self.roles.times or (named and self.levels[column] == len(table))

    def _tell_apart(self, columns: Sequence[int]) -> bool:
        return bool(columns) and len(distinct_rows(filled_down(self.table, columns))[0]) == len(self.table)

    def _is_fractional(self, column: int) -> bool:
        return self.table.share(column, re.compile(r"-?\d*[.,]0*[1-9]\d*").fullmatch) > 0.5

    def _ask_layout(self) -> InputError:
        problem = "the numbers may be the counts of a crosstab, or the codes of one case a row"
        return self.table.error(f"{problem}; say which with --layout crosstab or --layout cases (in Python, layout=)")

    def _side(self) -> list[int]:
        """The first columns, as far as they hold words."""
        table, first = self.table, self.filled[0]
        side = [column for column in self.filled if column < min(self.numbers, default=table.width)]
        if side or not table.header or len(self.filled) < 3:
            named = [column for column in side if column not in self.labels]
            return named if named and side[0] in self.labels else side
        coded = any(map(cells.is_number, table.headings(self.filled[1:]))) and not cells.is_number(table.names[first])
        numbered = len(table) >= _NUMBERED_ROWS and counts_upwards(table.column(first, _MANY_ROWS))
        return [first] if coded or numbered or (first in self.labels and len(table) > _MANY_ROWS) else []

    def crosstab(self, certain: bool) -> Columns | None:
        """Labels that tell the rows apart, or none, and then two or more columns of counts."""
        table, side, chosen = self.table, self._side(), self.roles.chosen
        if certain and chosen:
            side = side or [column for column in self.filled if column < min(chosen)]
        while certain and side and not self._tell_apart(side) and side[-1] + 1 in self.numbers[:-2]:
            side.append(side[-1] + 1)
        rest = [column for column in range(table.width) if column > max(side, default=-1)]
        rest = [column for column in rest if column in self.filled or any(table.headings([column]))]
        counts = [column for column in chosen if column not in side] or rest
        if certain and not counts:
            raise table.error("a crosstab needs columns of counts, and none holds numbers")
        if not certain:
            named = any(name.casefold() == table.names[c].casefold() for name in self.wanted for c in rest)
            worded = any(table.kinds[column] > Kind.NUMBER for column in (counts if side else rest))
            if len(counts) < 2 or named or worded or (side and not self._tell_apart(side)):
                return None
            if self._is_long(side, counts) or not self._holds_counts(side, counts):
                return None
        if set(chosen) & set(side) and not set(side) < set(chosen):
            raise table.error("in a crosstab, --columns chooses among the counts; choose the factors in the model")
        if side or not table.header or (certain and chosen) or len(counts) < 3:
            return Columns("crosstab", side, counts)
        first = [cells.number(cell) or 0 for cell in table.column(counts[0])]
        if first == sorted(set(first)):
            every, others = self.roles.spelled(counts), self.roles.spelled(counts[1:])
            problem = f"the column {self.roles.listed(counts[:1])} may name the rows, or hold counts"
            raise table.error(f"{problem}; name the counts with --layout crosstab and --columns {others} or {every}")
        return Columns("crosstab", side, counts)

    def _is_long(self, side: list[int], counts: list[int]) -> bool:
        """Do all the columns but one of counts list each combination of their values, as numbered levels do?"""
        last = max((column for column in counts if self.table.is_called(column, LIKELY_COUNT)), default=counts[-1])
        others = [column for column in side + counts if column != last and column not in self.labels]
        levels = [int(self.levels.get(column, 1)) for column in others]
        return len(others) > 1 < min(levels) and prod(levels) == len(self.table) and self._tell_apart(others)

    def _holds_counts(self, side: list[int], counts: list[int]) -> bool:
        """Codes repeat far more often than counts do."""
        table, rows = self.table, len(self.table)
        levels = [self.levels.get(column, 1) for column in counts]
        long_list = rows > _MANY_ROWS and (3 * max(levels) <= rows or any(map(self._is_fractional, counts)))
        if side and not set(side) <= set(self.labels):
            if rows > _MANY_ROWS and 6 * max(levels) <= rows:
                raise self._ask_layout()
        elif table.header and (long_list or (self.roles.chosen and 2 * max(levels) <= rows)):
            return False
        elif (rows > _MANY_ROWS and 3 * min(levels) <= rows) or (table.header and 2 * max(levels) <= rows > 3):
            raise self._ask_layout()
        names = {table.names[column].casefold() for column in counts}
        for column in counts:
            if table.is_called(column, PERHAPS_COUNT) and not table.is_called(column, TOTAL_NAME) and "y" not in names:
                problem = (
                    f"the column {self.roles.listed([column])} may hold the counts of one level, or all the counts"
                )
                others = self.roles.spelled([each for each in counts if each != column])
                advice = f"--layout crosstab, or --count {self.roles.spelled([column])}, or leave it out with --columns"
                raise table.error(f"{problem}; say which with {advice} {others}")
        return True

    def named_count(self) -> int | None:
        named = [c for c in self.filled if self.table.is_called(c, COUNT_NAME) and c not in self.roles.chosen]
        if len(named := [column for column in named if self.table.names[column] not in self.wanted]) > 1:
            raise self.table.error(f"{self.roles.listed(named)} may each hold the counts; name one with --count")
        return named[0] if named else None

    def _unnamed_count(self, factors: list[int], certain: bool) -> int | None:
        """Counts stand beside columns that list each cell at most once."""
        table, numbers = self.table, [column for column in self.numbers if column not in self.labels]
        for column in reversed([each for each in numbers if each not in factors]):
            others = [each for each in self.filled if each != column and each not in self.labels]
            listed = self._tell_apart(others)
            full = listed and prod(int(self.levels[each]) for each in others) <= _FULL_ENOUGH * len(table)
            alone = listed and numbers == [column]
            if (alone and (full or certain)) or (listed and table.is_called(column, LIKELY_COUNT)):
                return column
            if alone or full or table.is_called(column, PERHAPS_COUNT):
                problem = f"the column {self.roles.listed([column])} may say how often each row was seen"
                advice = f"say so with --count {self.roles.spelled([column])}, or else give --layout cases or crosstab"
                raise table.error(f"{problem}; {advice} (in Python, count= and layout=)")
        return None

    def by_rows(self, layout: str | None, count: int | None) -> Columns:
        table, roles = self.table, self.roles
        factors = roles.chosen or sorted({factor_position(name, table.names, "column") for name in self.wanted})
        if count is None and layout != "cases" and not roles.count_given:
            count = self._unnamed_count(factors, certain=layout == "long")
        if count is None and layout == "long":
            raise table.error("a long table needs a column of counts; name it with --count")
        if count in factors:
            raise table.error(f"the column {roles.listed([count])} holds the counts, so it is no factor")
        named = bool(factors)
        if not named:
            factors = [column for column in self.filled if column != count]
            factors = [column for column in factors if column not in self.labels] or factors * (count is not None)
        for column in factors:
            self._require_factor(column, named, lone=count is None and layout is None)
        return Columns("cases" if count is None else "long", factors, [] if count is None else [count])

    def _require_factor(self, column: int, named: bool, lone: bool) -> None:
        table, levels = self.table, self.levels.get(column, 0)
        measured = column in self.numbers and (levels > _MOST_CODES or (self._is_fractional(column) and levels > 5))
        if not levels:
            raise table.error(f"the column {self.roles.listed([column])} is empty")
        if (measured and not named) or (lone and levels == len(table) > 1):
            problem = f"the column {self.roles.listed([column])} has {levels:,} values in {len(table):,} rows"
            advice = "give the --layout" + ", or name the factors with --columns or in the model" * (not named)
            raise table.error(f"{problem}, so it does not look like a factor; {advice}")


def find_columns(roles: Roles, layout: str | None, wanted: Sequence[str]) -> Columns:
    """`wanted` are the factors that a model names. Unless the user chose columns, only those are read."""
    if roles.count is not None and layout in ("crosstab", "cases"):
        raise InputError(f"a column of counts makes a long table, so it does not go with the layout {layout}")
    judge = _Judge(roles, wanted)
    count = roles.count if roles.count_given or layout in ("crosstab", "cases") else judge.named_count()
    certain = layout == "crosstab" or (len(roles.table.header) > 1 and not (wanted or roles.chosen))
    possible = layout == "crosstab" or (layout is None and count is None and not roles.count_given)
    return (possible and judge.crosstab(certain)) or judge.by_rows(layout, count)
