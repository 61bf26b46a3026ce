"""The counts of a table with the levels of each, and their sum into an array without the totals."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod
from unicodedata import normalize

import numpy as np

from toricperm._core.wording import counted, format_count, listing
from toricperm._io import cells
from toricperm._io.cells import MAX_COUNT, MISSING, TOTAL_NAME
from toricperm._io.table import Table, first
from toricperm.data.contingency import cell_name
from toricperm.data.readers.contingency.layout import Columns, filled_down
from toricperm.errors import TooLarge
from toricperm_backends.linalg.row_order import distinct_rows
from toricperm_backends.sparse_rows import Array

MAX_CELLS = 10**6
BLANK = -1
_NO_VALUE = re.compile(r"|n/?a|nan|null|#(N/A|[A-Z/0]+[!?])", re.IGNORECASE)  # "None" or a dash may well be a level.
_GENOTYPE = re.compile(r"(?!no)\w\w?|((\w)\2)+|\w/\w")
# The first names only totals. The second may also name a level, which it does if it is not the sum.
_SURELY_TOTAL = re.compile(r"((grand|row|col|column) )?(totals?|sum):?", re.IGNORECASE)
_PERHAPS_TOTAL = re.compile(rf"{TOTAL_NAME.pattern}|.*\b(sub)?totals?\b.*|overall|margin|\u03a3|", re.IGNORECASE)


@dataclass
class Entries:
    """Entry e has the count `counts[e]` at the level `levels[k][codes[e, k]]` of each factor, and is in `rows[e]`."""

    table: Table
    factors: list[str]
    levels: list[list[str]]
    codes: Array
    counts: Array
    rows: Array
    remarks: list[str]

    def keep(self, kept: Array) -> None:
        """Keep these entries, and the levels that they have."""
        self.codes, self.counts, self.rows = self.codes[kept], self.counts[kept], self.rows[kept]
        for axis, levels in enumerate(self.levels):
            used, self.codes[:, axis] = np.unique(self.codes[:, axis], return_inverse=True)
            self.levels[axis] = [levels[level] for level in used.tolist()]

    def name(self, entry: int) -> str:
        return cell_name(self.factors, [levels[k] for levels, k in zip(self.levels, self.codes[entry], strict=True)])

    def summed(self, chosen: Array | slice = slice(None)) -> Array:
        shape = tuple(map(len, self.levels))
        if prod(shape) > MAX_CELLS:
            size = f"{format_count(prod(shape))} cells, past the limit of {MAX_CELLS:,}"
            raise TooLarge(f"{self.table.source}: {listing(self.factors)} make {size}; choose factors with --columns")
        if self.counts[chosen].sum(dtype=float) > MAX_COUNT:
            raise TooLarge(f"{self.table.source}: the counts add up to more than the limit of {MAX_COUNT:,}")
        places = np.ravel_multi_index(tuple(self.codes[chosen].T), shape)
        return np.bincount(places, self.counts[chosen].clip(0), prod(shape)).astype(np.int64).reshape(shape)

    def drop_totals(self) -> None:
        """Set aside the levels that are called totals, and check them."""
        for pattern in (_PERHAPS_TOTAL, _SURELY_TOTAL):
            named = [np.array([bool(pattern.fullmatch(level)) for level in levels]) for levels in self.levels]
            summed = np.column_stack([marks[codes] for marks, codes in zip(named, self.codes.T, strict=True)])
            if not summed.any():
                return
            wrong = self._wrong_total(summed)
            if not wrong and (pattern is _SURELY_TOTAL or all((~marks).sum() > 1 for marks in named if marks.any())):
                names = [
                    levels[k] for levels, marks in zip(self.levels, named, strict=True) for k in np.flatnonzero(marks)
                ]
                self.remarks.append(
                    f"Set aside as totals: {listing(dict.fromkeys(filter(None, names))) or 'the unlabelled sums'}."
                )
                return self.keep(summed.sum(axis=1) == 0)
        assert wrong is not None
        problem = (
            f"the total at {self.name(wrong[0])} is {self.counts[wrong[0]]:,}, but its counts add up to {wrong[1]:,}"
        )
        raise self.table.error(f"{problem}; if it is no total, give --no-totals", int(self.rows[wrong[0]]))

    def _wrong_total(self, summed: Array) -> tuple[int, int] | None:
        """Return an entry that is not the sum over the axes that `summed` marks for it, and that sum."""
        inner = self.summed(summed.sum(axis=1) == 0)
        for axes in np.unique(summed[summed.any(axis=1)], axis=0):
            entries = np.flatnonzero((summed == axes).all(axis=1) & (self.counts != BLANK))
            sums = inner.sum(tuple(np.flatnonzero(axes)), keepdims=True)[tuple((self.codes[entries] * ~axes).T)]
            if len(wrong := np.flatnonzero(sums != self.counts[entries])):
                return int(entries[wrong[0]]), int(sums[wrong[0]])
        return None


def _count(cell: str) -> int:
    return BLANK if cell.casefold() in MISSING else cells.count(cell)


def _level(cell: str) -> str:
    return re.sub(r"^(-?\d+)\.0+$", r"\1", cells.usual_spelling(normalize("NFKC", cell) if cell.isdecimal() else cell))


def _one_spelling(levels: list[str], codes: Array, factor: str, remarks: list[str]) -> tuple[list[str], Array]:
    """Give a word that was typed in several ways its commonest spelling. In genotypes such as Aa, the case matters."""
    ways, times = dict[str, list[int]](), np.bincount(codes)
    for place, level in enumerate(levels):
        if not _GENOTYPE.fullmatch(word := cells.loose_spelling(level)) and re.search(r"[^\W\d]", word):
            ways.setdefault(word, []).append(place)
    same = np.arange(len(levels))
    for places in (each for each in ways.values() if len(each) > 1):
        if not any(re.search("[a-z][A-Z]", levels[place]) for place in places):
            same[places] = kept = max(places, key=lambda place: times[place])
            others = listing(levels[place] for place in places if place != kept)
            remarks.append(f"In {factor}, {others} was read as {levels[kept]}.")
    used, merged = np.unique(same, return_inverse=True)
    return [levels[place] for place in used.tolist()], merged[codes]


def _coded(
    words: Sequence[str], codes: Array, order: Sequence[str] | None, sort: bool = False
) -> tuple[list[str], Array]:
    """Return the levels, in the `order` given, or sorted, or as they first occur, and the level of each code."""
    firsts = np.full(len(words), len(codes))
    np.minimum.at(firsts, codes, np.arange(len(codes)))
    used = np.flatnonzero(firsts < len(codes))
    spelled = {code: _level(words[code]) for code in used[np.argsort(firsts[used])].tolist()}
    levels = list(dict.fromkeys(spelled.values()))
    if order is not None:
        places = {_level(level): place for place, level in enumerate(order)}
        levels.sort(key=lambda level: places.get(level, len(places)))
    elif sort:
        levels.sort(key=lambda level: (cells.number(level) is None, cells.number(level) or 0, level.casefold(), level))
    position, recoded = {level: place for place, level in enumerate(levels)}, np.zeros(len(words), np.int64)
    recoded[list(spelled)] = [position[level] for level in spelled.values()]
    return levels, recoded[codes]


def row_entries(table: Table, columns: Columns, orders: Mapping[int, Sequence[str]]) -> Entries:
    """Read a long table or cases. A row that lacks a level is left out."""
    long, codes = bool(columns.counts), table.codes[:, columns.factors]
    counts = table.values(columns.counts, _count, np.int64, named=True)[:, 0] if long else np.ones(len(table), np.int64)
    if long and not codes.all() and codes[0].all() and codes[:, -1].all():
        nested = filled_down(table, columns.factors)
        if len(distinct_rows(nested)[0]) == len(table) == prod(len(np.unique(each)) for each in nested.T):
            codes = nested
    coded = [
        _coded(table.words, each, orders.get(column - table.width), sort=not long)
        for column, each in zip(columns.factors, codes.T, strict=True)
    ]
    names, remarks = [table.names[column] for column in columns.factors], list[str]()
    coded = [_one_spelling(*each, name, remarks) for each, name in zip(coded, names, strict=True)]
    levels, places = [each for each, _ in coded], np.column_stack([each for _, each in coded])
    entries = Entries(table, names, levels, places, counts, np.arange(len(table)), remarks)
    lacking = [
        np.array([bool(_NO_VALUE.fullmatch(level)) for level in each])[k]
        for each, k in zip(levels, places.T, strict=True)
    ]
    if (lost := np.any(lacking, axis=0)).any():
        where = listing(name for name, each in zip(names, lacking, strict=True) if each.any())
        if lost.all():
            raise table.error(f"every row lacks a value of {where}")
        entries.remarks.append(
            f"Left out: {counted(int(counts[lost].clip(0).sum()), 'case')} with NA or no value for {where}."
        )
        entries.keep(~lost)
    return entries


def _side_names(table: Table, columns: Columns, above: Sequence[str]) -> tuple[list[str], list[str], list[list[str]]]:
    """Return the names of the factors of the rows and of the columns, and the header's rows of levels."""
    side, header = columns.factors, list(table.header)
    corner = [header[-1][column] for column in side] if header else [""] * len(side)
    if len(header) > 1 and not any(header[-1][column] for column in columns.counts):
        # pandas gives the names of the index a row of their own, and those of the columns stand beside their levels.
        header.pop()
        above = [next(filter(None, (row[column] for column in side)), "") for row in header]
    rows = [[row[column] for column in columns.counts] for row in header]
    for row in rows[:-1]:
        for place in range(1, len(row)):
            row[place] = row[place] or row[place - 1]
    names = list(above) if len(above) == len(rows) else [""] * len(rows)
    while len(rows) > 1 and len({cell for cell in rows[0] if cell and not _PERHAPS_TOTAL.fullmatch(cell)}) == 1:
        # A name that spans all the columns is that of the factor below it.
        names = [names[1] or next(filter(None, rows[0])), *names[2:]]
        rows = rows[1:]
    if len(corner) == len(rows) == 1 and corner[0].count("\\") == 1:
        corner, names = ([part.strip()] for part in corner[0].split("\\"))

    def worded(given: Sequence[str], word: str) -> list[str]:
        return [name or word + f" {place}" * (len(given) > 1) for place, name in enumerate(given, 1)] or [word]

    return worded(corner, "row"), worded(names, "column"), rows


def _without_unnamed_totals(table: Table, counts: Array, labels: Sequence[Sequence[str]], totals: bool | None) -> Array:
    """Return the counts less a last row or column that sums the others under no such name, if the user says so."""
    found = [
        axis
        for axis, lines in enumerate((counts.clip(0), counts.clip(0).T))
        if np.count_nonzero(lines[:-1].any(axis=1)) > 1
        and (2 * lines[-1] == lines.sum(axis=0)).all()
        and not any(map(_PERHAPS_TOTAL.fullmatch, labels[axis]))
    ]
    if found and totals is None:
        what = " and the last ".join(("row", "column")[axis] for axis in found)
        problem = f"the last {what} {'are sums' if found[1:] else 'is the sum'} of the others"
        raise table.error(f"{problem}; say whether these are totals with --totals or --no-totals (in Python, totals=)")
    return counts[: len(counts) - (0 in found), : counts.shape[1] - (1 in found)] if totals else counts


def crosstab_entries(table: Table, columns: Columns, above: Sequence[str], totals: bool | None) -> Entries:
    """`above` names the rows of the header, where a frame does."""
    side_names, top_names, top = _side_names(table, columns, above)
    whole = table.values(columns.counts, _count, np.int64, named=True)
    side = [[table.words[code] for code in codes] for codes in filled_down(table, columns.factors).T.tolist()]
    sides = [each or [list(map(str, range(1, size + 1)))] for each, size in zip((side, top), whole.shape, strict=True)]
    counts = _without_unnamed_totals(table, whole, [each[0] for each in sides], totals)
    places, levels, codes = np.indices(counts.shape).reshape(2, -1), [], []
    for axis, factors in enumerate(sides):
        for labels in factors:
            found, coded = _coded(labels, np.arange(counts.shape[axis]), None)
            levels.append(found)
            codes.append(coded[places[axis]])
    remarks = [
        f"The last {w} holds totals."
        for w, a, b in zip(("row", "column"), counts.shape, whole.shape, strict=True)
        if a < b
    ]
    entries = Entries(table, side_names + top_names, levels, np.column_stack(codes), counts.ravel(), places[0], remarks)
    distinct, cell = distinct_rows(entries.codes)
    if len(distinct) < len(cell):
        twice = first(distinct[cell] != np.arange(len(cell)))[0]
        raise table.error(f"the cell {entries.name(twice)} occurs twice; add up its counts, or name the levels apart")
    return entries
