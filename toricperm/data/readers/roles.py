"""The roles of a table's columns: the user's choices, and which of the other columns holds counts."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from toricperm._core.checks import as_list
from toricperm._core.wording import listing, shortened
from toricperm._io import cells
from toricperm._io.cells import COUNT_NAME, LABEL_NAME, LIKELY_COUNT, PERHAPS_COUNT, TOTAL_NAME, Kind
from toricperm._io.table import SAMPLED, Table, counts_upwards, used_codes
from toricperm._io.table_reader import read_table
from toricperm._io.text_files import cell_text
from toricperm.data.labels import aligned
from toricperm.data.provenance import Provenance
from toricperm.errors import InputError
from toricperm_backends.sparse_rows import Array

ColumnName = str | int
_WHOLE = re.compile(r"\d+([, ]\d{3})*([.,]0+)?")
_WEIGHT_NAME = re.compile(r"weights?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_TIME = re.compile(r"\d+[-/.]\d+[-/.]\d+.{1,3}\d:\d\d.*")


def name_list(given: Any, what: str) -> list[str]:
    """Take one name or several."""
    return [] if given is None else list(map(cell_text, [given] if np.isscalar(given) else as_list(given, what)))


def row_counts(counts: Any, source: Any, table: Table) -> Array:
    """Read `counts`, which has an entry for each row of the frame, array or list that `table` came from."""
    counts = np.asarray(aligned(counts, source))
    if counts.shape != (len(source),):
        raise InputError(f"there are {len(source):,} rows, but {counts.size:,} counts")
    return read_table(counts[:, None], "numbers").values([0], cells.count, np.int64)[table.lines - 1, 0]


def _weight(cell: str) -> float:
    if not cell:
        raise InputError("the weight is missing")
    if (value := cells.number(cell)) is None or not 0 <= value <= cells.MAX_COUNT:
        raise InputError(f'the weight "{shortened(cell, 40)}" is not a number from 0 to {cells.MAX_COUNT:,}')
    return value


def _is_fraction(cell: str) -> bool:
    """1,500 and 1.500 may be whole numbers, so they are no sign of fractions."""
    return bool((cells.number(cell) or 0) % 1) and not _THOUSANDS.fullmatch(cell)


class Roles:
    """The columns that the user has `chosen`, and those that are `free` to hold the data if none are."""

    def __init__(
        self, table: Table, columns: Any = None, count: Any = None, by: Any = None, weight: Any = None
    ) -> None:
        self.table, self.count_given, names = table, count is not None, name_list(columns, "`columns`")
        self.count = None if count == "none" and "none" not in table.names else self._one(count, "--count")
        self.group, self.weight = self._one(by, "--by"), self._one(weight, "--weight")
        taken = [column for column in (self.count, self.group, self.weight) if column is not None]
        self.others = [column for column in range(table.width) if column not in taken]
        self.free = [column for column in self.others if not COUNT_NAME.fullmatch(table.names[column])]
        chosen = list(dict.fromkeys(column for name in names for column in self._find(name)))
        self.exact = len(chosen) == len(names)
        self.chosen = chosen if self.exact else [column for column in chosen if column in self.free]
        if not set(self.chosen) <= set(self.others) or len(set(taken)) < len(taken):
            options = "--columns, --count" + ", --weight" * (weight is not None)
            raise table.error(f"{options} and --by must name different columns")
        # A table that says when each row came in has a row for each response, and so needs no counts.
        self.times = [column for column in self.others if table.share(column, _TIME.fullmatch) > 0.5]
        self.timed = any(len(table.tallies[column]) > 1 for column in self.times)

    def _find(self, name: str) -> list[int]:
        """Find columns by their name, their number, a pattern, or the words that their names begin or end with."""
        table, loose = self.table, cells.usual_spelling(name).casefold()
        part = re.compile(rf"{re.escape(loose)}(?![^\W_]).*|.*(\[| - |: ){re.escape(loose)}\]?")
        known = [[table.names[c], *(row[c] for row in table.header)] for c in range(table.width)]
        if found := [column for column, names in enumerate(known) if name and name in names]:
            return found
        if re.fullmatch("[0-9]{1,9}", name) and 0 < int(name) - table.margin <= table.width and not table.default_names:
            return [int(name) - table.margin - 1]
        spelled = [[cells.usual_spelling(text).casefold() for text in names] for names in known if name]
        for matches in (lambda text: fnmatchcase(text, loose.replace("[", "[[]")), part.fullmatch):
            if found := [column for column, names in enumerate(spelled) if any(map(matches, names))]:
                return found
        raise table.error(f'there is no column "{name}"; the columns are {self.listed(range(table.width))}')

    def _one(self, name: Any, option: str) -> int | None:
        found = [] if name is None else self._find(cell_text(name))
        if len(found) > 1:
            raise self.table.error(f"{option} takes one column, but {name} names {self.listed(found)}")
        return found[0] if found else None

    def listed(self, columns: Iterable[int]) -> str:
        return listing(f'"{shortened(self.table.names[column], 40)}"' for column in columns)

    def spelled(self, columns: Sequence[int]) -> str:
        """Name columns as an option takes them: by their names if those are easy to type, and else by number."""
        names = [self.table.names[column] for column in columns]
        easy = self.table.default_names or re.fullmatch(r"[\w.-]{1,60}", "".join(names))
        return shortened(",".join(names if easy else (str(column + self.table.margin + 1) for column in columns)))

    def numbers_rows(self, column: int) -> bool:
        enough = len(self.table) > 2 or self.table.names[column] == "#"
        return enough and counts_upwards(self.table.column(column, SAMPLED), None)

    def is_label(self, column: int) -> bool:
        """Does a column name the rows? A first column does if it counts upwards for longer than ranks could."""
        table = self.table
        if column in (*table.row_names, *self.times) or table.is_called(column, LABEL_NAME):
            return True
        is_first = column == len(table.row_names) and bool(table.header) and len(table) > table.width
        is_first = is_first and not table.is_called(column, PERHAPS_COUNT)
        return (is_first or (column == 0 and table.names[0] == "#")) and self.numbers_rows(column)

    def ask(self, column: int, problem: str, data: Sequence[int]) -> InputError:
        answers = [f"--columns {self.spelled(data)}: only these columns hold the data, and it is set aside"]
        answers.append(f"--columns {self.spelled(sorted([*data, column]))}: it belongs with them")
        if self.table.kinds[column] == Kind.NUMBER:
            answers[0] = answers[0].replace(":", " --count none:" if self._count_is_open(column) else ":", 1)
            answers.append(f"--count {self.spelled([column])}: it says how often each row was seen")
        question = f"the column {self.listed([column])} {problem}. Say which (in Python, columns= and count=):"
        return self.table.error("\n  ".join([question, *answers]))

    def _count_is_open(self, column: int) -> bool:
        """Does a column's name suggest counts, so that only --count can say that it holds none?"""
        return self.table.names[column] == "#" or self.table.is_called(column, PERHAPS_COUNT)

    def _find_count(self, data: Sequence[int]) -> int | None:
        """Counts are whole numbers under a name that says so. Ask about other whole numbers, if they may be counts."""
        table = self.table
        others = [c for c in self.others if c not in data and table.kinds[c] != Kind.WORD]
        numbers = [c for c in others if table.kinds[c] == Kind.NUMBER and not (self.is_label(c) or self._adds(c, data))]
        tiers = [(LIKELY_COUNT, numbers)] if self.timed else [(COUNT_NAME, others), (PERHAPS_COUNT, numbers)]
        for name, columns in tiers:
            if len(named := [column for column in columns if table.is_called(column, name)]) > 1:
                raise table.error(f"{self.listed(named)} may each hold the counts; name one with --count")
            if named:
                return named[0]
        for column in numbers:
            whole = table.share(column, _WHOLE.fullmatch) > 0.5 and set(table.tallies[column]) != {"1"}
            if self._count_is_open(column) or (whole and not (self.timed or self.chosen)):
                at_edge = numbers in ([0], [table.width - 1])
                if at_edge and not (table.header or self.numbers_rows(column)):
                    return column
                raise self.ask(column, "holds numbers that may be counts, or row numbers, groups or answers", data)
        return None

    def _adds(self, column: int, data: Sequence[int]) -> bool:
        """Is this a column of the rows' totals?"""
        if not self.table.is_called(column, TOTAL_NAME):
            return False
        numbers = self.table.sample.values([column, *data], lambda cell: cells.number(cell) or 0, float)
        return bool((numbers[:, 0] == numbers[:, 1:].sum(axis=1)).all())

    def _holds_weights(self, column: int) -> bool:
        """Fractions in a column of counts are slips, unless its name says weights, or the user chose it for them."""
        table = self.table
        if not any(map(_is_fraction, self._words(column))):
            return False
        mostly = table.share(column, lambda cell: (cells.number(cell) or 0) % 1) > 0.5
        return table.is_called(column, _WEIGHT_NAME) or (self.count_given and mostly)

    def _words(self, column: int) -> list[str]:
        return [self.table.words[code] for code in used_codes(self.table.codes[:, [column]])]

    def weights(self) -> Array | None:
        """Return each row's survey weight, once the roles are settled."""
        if self.weight is None:
            return None
        commas = [word for word in self._words(self.weight) if "," in word]
        if commas and all(map(_THOUSANDS.fullmatch, commas)):
            raise self.table.error(f'the comma in the weight "{commas[0]}" may mark thousands or decimals; remove it')
        return self.table.values([self.weight], _weight, float)[:, 0]

    def settle(self, data: Sequence[int], role: str, given: Array | None) -> tuple[Array, Provenance]:
        """Give the columns beside `data` their roles. Return the rows' counts, which may be `given`."""
        table, count = self.table, self.count
        if not self.count_given and (given is None or len(self.free) < len(self.others)):
            count = self._find_count(data)
        if role == "ballot" and self.weight is None and count is not None and self._holds_weights(count):
            self.weight, count = count, None
        counts = np.ones(len(table), np.int64) if count is None else table.values([count], cells.count, np.int64)[:, 0]
        if given is not None and (counts != 1).any():
            raise table.error("`counts` is given, but the table has a column of counts")
        counts = counts if given is None else given
        roles = dict.fromkeys(data, role) | {count: "count", self.group: "group", self.weight: "weight"}
        order = [*data, *sorted(set(range(table.width)) - set(data))] if table.header or len(data) < table.width else []
        columns = [(table.names[c], roles.get(c) or ("label" if self.is_label(c) else "unused")) for c in order]
        return counts, Provenance(columns=tuple(columns), skipped_lines=table.skipped)
