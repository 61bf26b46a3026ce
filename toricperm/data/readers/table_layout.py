"""Finds the ballots in a table: which columns hold them, and which hold counts or row labels."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from toricperm._io.cells import COUNT_NAME, MISSING, TOTAL_NAME, number
from toricperm.data.readers.ballot_reading import Reading
from toricperm.data.readers.cell_grid import EMPTY, Grid
from toricperm.data.readers.table_header import (
    LABEL,
    PERHAPS_COUNT,
    TOP_ROWS,
    all_differ,
    place_number,
    split_off_header,
)
from toricperm_backends.sparse_rows import Array


@dataclass(frozen=True)
class Layout:
    """The cells that hold ballots, their columns' names if there is a header, and a count a row."""

    grid: Grid
    header: list[str] | None
    counts: Array
    numeric: bool


def find_layout(grid: Grid, reading: Reading, header: list[str] | None = None) -> Layout:
    """`header` is a data frame's, or empty for an array. If it is None, it is looked for among the rows."""
    if len(grid) and header is None:
        grid, header = split_off_header(grid, reading)
    if not grid.codes.any():
        raise reading.error(None, "there are no ballots")
    grid = _without_total(grid)
    filled = np.count_nonzero(grid.codes, axis=0)
    kept = [c for c in range(grid.width) if filled[c] or (header and header[c])]
    grid, header = grid.columns(kept), header and [header[c] for c in kept]
    values = grid.rows(slice(TOP_ROWS)).by_word(number, np.nan)
    absent = grid.rows(slice(TOP_ROWS)).by_word(lambda word: word.casefold() in MISSING, False)
    top = grid.codes[:TOP_ROWS]
    numbers = ~np.isnan(values[top])
    texts = (top != EMPTY) & ~numbers & ~absent[top]
    is_number, is_text = numbers.sum(0) > texts.sum(0), texts.sum(0) >= np.maximum(numbers.sum(0), 1)
    if header:
        count, places = _named_columns(grid, header, values[top], is_number, is_text, reading)
    else:
        count, places = _unnamed_columns(grid, values[top], is_number, is_text, reading)
    if not places:
        raise reading.error(None, "no column holds ballots")
    counts = np.ones(len(grid), np.int64) if count is None else _counts(grid.columns([count]), reading)
    numeric = bool(is_number[places].sum() > is_text[places].sum())
    layout = Layout(grid.columns(places), header and [header[c] for c in places], counts, numeric)
    if not numeric or reading.read_as != "rankings":
        _refuse_foreign_column(layout, [kept[c] for c in places], reading)
    return layout


def _counts(column: Grid, reading: Reading) -> Array:
    codes, first, kind = np.unique(column.codes[:, 0], return_index=True, return_inverse=True)
    counts = np.zeros(len(codes), np.int64)
    for index in np.argsort(first):
        counts[index] = reading.count(column.words[codes[index]], column.lines[first[index]])
    return counts[kind]


def _without_total(grid: Grid) -> Grid:
    """Leave out a last row that adds up the counts."""
    cells = [cell for cell in grid.cells(-1) if cell]
    if len(grid) > 1 and len(cells) == 2 and TOTAL_NAME.fullmatch(cells[0]) and number(cells[1]) is not None:
        label = grid.codes[-1][grid.codes[-1] != EMPTY][0]
        return grid if (grid.codes[:-1] == label).any() else grid.rows(slice(-1))
    return grid


def _leave_no_place(values: Array, ranks: list[int], column: int) -> bool:
    """Do the columns `ranks` take up the first places of each row, and is `column` not just the next?"""
    ranked = (~np.isnan(values[:, ranks])).sum(axis=1)
    filled = np.nansum(values[:, ranks], axis=1) == ranked * (ranked + 1) / 2
    return bool(filled.all() and not np.isnan(values[:, column]).any() and (values[:, column] != ranked + 1).any())


def _numbers_rows(codes: Array) -> bool:
    return len(codes) > 2 and bool(codes.all()) and all_differ(codes)


def _refuse_foreign_column(layout: Layout, columns: list[int], reading: Reading) -> None:
    """Labels or counts that no header announces would pass for items on short ballots."""
    top = layout.grid.rows(slice(TOP_ROWS))
    for column in {0, top.width - 1} if top.width > 2 and reading.items is None else ():
        if layout.header and place_number(layout.header[column]):
            continue
        own, others = top.columns([column]), top.columns(np.delete(np.arange(top.width), column).tolist())
        uses, other_uses = own.uses(), others.uses()
        recur = other_uses.sum() >= 1.5 * np.count_nonzero(other_uses)
        if own.codes.all() and np.count_nonzero(uses) > 2 and recur and not (uses * other_uses).any():
            raise reading.error(
                None,
                f"column {columns[column] + 1} shares no item with the others; in a header, name it "
                '"count" if it holds counts, "id" if it labels the rows, or after its place, such as "first"',
            )


def _named_columns(
    grid: Grid, header: list[str], values: Array, is_number: Array, is_text: Array, reading: Reading
) -> tuple[int | None, list[int]]:
    names = [name.casefold() for name in header]
    columns = list(range(grid.width))
    counts = [c for c in columns if COUNT_NAME.fullmatch(names[c])]
    if len(counts) > 1:
        raise reading.error(None, f'both "{header[counts[0]]}" and "{header[counts[1]]}" are columns of counts')
    places = sorted((c for c in columns if place_number(names[c])), key=lambda c: place_number(names[c]) or 0)
    numeric = is_number.sum() > max(is_text.sum(), 1)
    largest = np.nan_to_num(values).max(axis=0)

    def outside_ranks(column: int) -> bool:
        """In a table of ranks an item may be called "weight" or "race", so look at the values too."""
        others = [c for c in columns if c != column and c not in counts and is_number[c]]
        surely_items = [c for c in others if not (LABEL.fullmatch(names[c]) or PERHAPS_COUNT.fullmatch(names[c]))]
        return (
            not numeric
            or len(places) > 1
            or reading.read_as == "orderings"
            or (reading.read_as is None and largest[others].max(initial=0) > grid.width)
            or largest[column] > len(others) + 1
            or any(_leave_no_place(values, ranks, column) for ranks in (others, surely_items) if ranks)
            or (names[column].endswith("id") and _numbers_rows(grid.codes[:, column]))
        )

    labels = [c for c in columns if LABEL.fullmatch(names[c]) and (is_text[c] or outside_ranks(c))]
    if not names[0] and all_differ(grid.codes[:, 0]):
        labels.append(0)
    columns = [c for c in columns if c not in labels]
    counts = counts or [c for c in columns if PERHAPS_COUNT.fullmatch(names[c]) and outside_ranks(c)][:1]
    columns = [c for c in columns if c not in counts]
    if len(places) < 2:
        places = [c for c in columns if not (is_text[c] if numeric else is_number[c])]
    elif not numeric:
        for before, after in pairwise(places):
            if place_number(names[after]) != (place_number(names[before]) or 0) + 1:
                raise reading.error(None, f'the place "{header[after]}" does not follow on "{header[before]}"')
    items = grid.columns(places).uses()
    for column in (c for c in columns if c not in places):
        holds_items = items[grid.codes[:, column]].any()
        if holds_items and names[column] in ("", "last") and not is_number[column] > is_number[places].any():
            places.append(column)
        elif (is_number[column] and not counts) or (holds_items and not is_number[column]):
            raise reading.error(
                None,
                f'the column "{header[column]}" is not understood; name it "count" if it holds counts, '
                '"id" if it labels the rows, or after its place, such as "third"',
            )
    return (counts[0] if counts else None), places


def _unnamed_columns(
    grid: Grid, values: Array, is_number: Array, is_text: Array, reading: Reading
) -> tuple[int | None, list[int]]:
    """The first or last column holds counts if it has numbers beside names, or beside whole permutations."""
    columns = list(range(grid.width))
    if is_text[0] and is_number[1:].all() and grid.width > 2:
        return None, columns[1:]
    for column in {0, grid.width - 1}:
        others = [c for c in columns if c != column]
        beside_names = is_text[others].any() and not is_number[others].any()
        permutations = len(others) > 1 and (np.sort(values[:, others]) == np.arange(1, grid.width)).all()
        is_item = np.isin(np.nan_to_num(values[:, column]), (0, grid.width)).all() and not beside_names
        if is_number[column] and (beside_names or permutations) and not is_item:
            if np.isin(grid.codes[:, column], grid.codes[:, others]).any() and beside_names:
                continue
            if len(values) > 2 and (np.diff(values[:, column]) == 1).all():
                raise reading.error(
                    None,
                    f'column {column + 1} may hold counts or row numbers; add a header that names it "count" or "id"',
                )
            return column, others
    if len(values) > grid.width and (np.diff(values[:, 0]) == 1).all():
        raise reading.error(None, 'column 1 may hold row numbers; add a header that names it "id"')
    if is_text.sum() > 1 and is_number[:2].all():
        raise reading.error(None, 'two columns hold numbers; add a header that names them "count" and "id"')
    return None, columns
