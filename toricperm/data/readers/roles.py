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
from toricperm._io.table import Table, counts_upwards
from toricperm._io.text_files import cell_text
from toricperm.data.labels import aligned
from toricperm.data.provenance import Provenance
from toricperm.errors import InputError
from toricperm_backends.sparse_rows import Array

ColumnName = str | int
_DATE_AND_TIME = re.compile(r"\d+[-/.]\d+[-/.]\d+.{1,3}\d:\d\d.*")


def name_list(given: Any, what: str) -> list[str]:
    """Take one name or several."""
    return [] if given is None else list(map(cell_text, [given] if np.isscalar(given) else as_list(given, what)))


def row_counts(counts: Any, source: Any, table: Table) -> Array:
    """Read `counts`, which has an entry for each row of the frame, array or list that `table` came from."""
    counts = np.asarray(aligned(counts, source), object)
    if counts.shape != (len(source),):
        raise InputError(f"there are {len(source):,} rows, but {counts.size:,} counts")
    column = Table.of_rows(([cell_text(count)] for count in counts.tolist()), "the counts", "row")
    return column.values([0], cells.count, np.int64)[table.lines - 1, 0]


class Roles:
    """`chosen` are the columns that the user named, and `free` those that are yet to get a role."""

    def __init__(self, table: Table, columns: Sequence[str] = (), count: str | None = None, by: str | None = None):
        self.table = table
        self.chosen = list(dict.fromkeys(column for name in columns for column in self._find(name)))
        self.exact = len(self.chosen) == len(columns)
        self.count_settled = count is not None
        self.count = None if count == "none" and "none" not in table.names else self._one(count, "--count")
        self.group = self._one(by, "--by")
        taken = [column for column in (self.count, self.group) if column is not None]
        if len(set(taken)) < len(taken) or (self.exact and set(taken) & set(self.chosen)):
            raise table.error("--columns, --count and --by must name different columns")
        self.free = [column for column in range(table.width) if column not in taken]
        # A table that says when each row came in has a row for each response, and so needs no counts.
        self.timed = any(
            len(table.tallies[c]) > 1 and table.share(c, _DATE_AND_TIME.fullmatch) > 0.5 for c in self.free
        )
        named = [c for c in self.free if table.is_called(c, COUNT_NAME) and table.kinds[c] != Kind.WORD]
        named = [c for c in named if not self.timed or table.is_called(c, LIKELY_COUNT)]
        if not self.count_settled and (named := [c for c in named if not (self.exact and c in self.chosen)]):
            self._take_count(named)
        self.chosen = [column for column in self.chosen if column in self.free]

    def _find(self, name: str) -> list[int]:
        """Find columns by their name, number, a pattern, or the words that their names begin or end with."""
        table, loose = self.table, cells.usual_spelling(name).casefold()
        known = [[table.names[c], *(row[c] for row in table.header)] for c in range(table.width)]
        if found := [column for column, names in enumerate(known) if name in names]:
            return found
        if re.fullmatch("[0-9]{1,9}", name) and 0 < int(name) - table.margin <= table.width and not table.default_names:
            return [int(name) - table.margin - 1]
        part = re.compile(rf"{re.escape(loose)}(?![^\W_]).*|.*(\[| - |: ){re.escape(loose)}\]?")
        for matches in (lambda text: fnmatchcase(text, loose.replace("[", "[[]")), part.fullmatch):
            spelled = (map(str.casefold, map(cells.usual_spelling, names)) for names in known)
            if name and (found := [column for column, names in enumerate(spelled) if any(map(matches, names))]):
                return found
        raise table.error(f'there is no column "{name}"; the columns are {self.listed(range(table.width))}')

    def _one(self, name: str | None, option: str) -> int | None:
        if name is not None and len(found := self._find(name)) > 1:
            raise self.table.error(f"{option} takes one column, but {name} names {self.listed(found)}")
        return None if name is None else found[0]

    def _take_count(self, columns: list[int]) -> None:
        if len(columns) > 1:
            raise self.table.error(f"{self.listed(columns)} may each hold the counts; name one with --count")
        self.count, self.count_settled = columns[0], True
        self.free.remove(self.count)

    def listed(self, columns: Iterable[int]) -> str:
        return listing(f'"{shortened(self.table.names[column], 40)}"' for column in columns)

    def option_for(self, columns: Sequence[int]) -> str:
        """Spell the option that chooses these columns."""
        names = ",".join(self.table.names[column] for column in columns)
        if not (self.table.default_names or re.fullmatch(r"[\w.,-]{,60}", names) and names.count(",") < len(columns)):
            names = ",".join(str(column + self.table.margin + 1) for column in columns)
        return f"--columns {shortened(names)}"

    def numbers_rows(self, column: int) -> bool:
        return len(self.table) > 2 and counts_upwards(
            [self.table.words[c] for c in self.table.codes[:50, column]], None
        )

    def is_label(self, column: int) -> bool:
        """Does a column name the rows? Numbers that count upwards do so in a first column, under a header."""
        table = self.table
        is_first = column == len(table.row_names) and bool(table.header) and not table.is_called(column, PERHAPS_COUNT)
        return (
            column in table.row_names or table.is_called(column, LABEL_NAME) or (is_first and self.numbers_rows(column))
        )

    def ask(self, column: int, problem: str, data: Sequence[int]) -> InputError:
        name = self.table.names[column]
        name = name if re.fullmatch(r"[\w.]{1,40}", name) else str(column + self.table.margin + 1)
        return self.table.error(
            f"the column {self.listed([column])} {problem}. Say which (in Python, columns= or count=):\n"
            f"  {self.option_for(data)}: only these columns hold the data\n"
            f"  {self.option_for(sorted([*data, column]))}: it belongs with them\n"
            f"  --count {name}: it says how often each row was seen"
        )

    def settle(self, data: Sequence[int], role: str, given: Array | None) -> tuple[Array, Provenance]:
        """Give the other columns their roles, once `data` have theirs. Return each row's count."""
        table = self.table
        others = [c for c in self.free if c not in data and table.kinds[c] == Kind.NUMBER and not self.is_label(c)]
        others = [column for column in others if not self._adds_up(column, data)]
        named = [column for column in others if table.is_called(column, PERHAPS_COUNT)]
        likely = [column for column in named if table.is_called(column, LIKELY_COUNT)] or named * (not self.timed)
        if likely and not self.count_settled:
            self._take_count(likely)
        for column in [] if self.count_settled or given is not None else others:
            worded = column in named or table.names[column] == "#" or table.is_called(column, COUNT_NAME)
            whole = table.share(column, lambda cell: re.fullmatch(r"\d+([, ]\d{3})*([.,]0+)?", cell)) > 0.5
            if worded or (whole and set(table.tallies[column]) != {"1"} and not (self.timed or self.chosen)):
                if (
                    not table.header
                    and len(others) == 1
                    and column in (0, table.width - 1)
                    and not self.numbers_rows(column)
                ):
                    self._take_count(others)
                    break
                problem = self.ask(
                    column, "holds numbers that may be counts, or row numbers, groups or other answers", data
                )
                raise InputError(f"{problem}\n  --count none: each row counts once")
        counts = np.ones(len(table), np.int64) if given is None else given
        if self.count is not None:
            counts, stated = table.values([self.count], cells.count, np.int64)[:, 0], counts
            if given is not None and (counts != 1).any():
                raise table.error(f"`counts` is given, but so is the column of counts {self.listed([self.count])}")
            counts *= stated
        if counts.sum(dtype=float) > cells.MAX_COUNT:
            raise table.error(f"the counts add up to more than the limit of {cells.MAX_COUNT:,}")
        roles = dict.fromkeys(data, role) | {self.count: "count", self.group: "group"}
        order = [*data, *sorted(set(range(table.width)) - set(data))]
        columns = [(table.names[c], roles.get(c) or ("label" if self.is_label(c) else "unused")) for c in order]
        plain = len(data) == table.width and not table.header
        return counts, Provenance(columns=() if plain else tuple(columns), skipped_lines=table.skipped)

    def _adds_up(self, column: int, data: Sequence[int]) -> bool:
        """Is this a column of the rows' totals?"""
        if not self.table.is_called(column, TOTAL_NAME):
            return False
        numbers = self.table.sample.values([column, *data], lambda cell: cells.number(cell) or 0, float)
        return bool((numbers[:, 0] == numbers[:, 1:].sum(axis=1)).all())
