"""Finds the ballots in a table: below its title and header, and beside its counts and row labels."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from toricperm.cell_values import COUNT_NAME, MISSING, ROW_LABEL_NAME, TOTAL_NAME, number, usual_spelling
from toricperm.data.ballot_reading import Reading
from toricperm.data.cell_grid import EMPTY, Grid
from toricperm_backends.sparse_rows import Array

_TOP_ROWS = 200
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_ORDINALS += ["eleventh", "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth", "seventeenth"]
_ORDINALS += ["eighteenth", "nineteenth", "twentieth"]
_PLACE = re.compile(r"(?:place|position|pos|choice|rank|pref|preference)\W*_?(\d+)|(\d+)(?:st|nd|rd|th)\b.*")
_PERHAPS_COUNT = re.compile(
    r"n|weights?|votes|voters|ballots|number|num|total|multiplicity|times|.*\bcount\b.*"
)
_LABEL = re.compile(
    rf"{ROW_LABEL_NAME.pattern}|timestamp|voter|ballot|respondent|participant|judge|subject|race"
)


@dataclass(frozen=True)
class Layout:
    """The cells that hold ballots, their columns' names if there is a header, and a count a row."""

    grid: Grid
    header: list[str] | None
    counts: Array
    numeric: bool


def place_number(name: str) -> int | None:
    """Return the place that a header such as "second", "2nd choice" or "place 2" names."""
    name = name.casefold()
    if (word := re.split(r"[ _]", name)[0]) in _ORDINALS:
        return _ORDINALS.index(word) + 1
    match = _PLACE.fullmatch(name)
    return int(match[1] or match[2]) if match else None


def find_layout(grid: Grid, reading: Reading, header: list[str] | None = None) -> Layout:
    """`header` is a data frame's, or empty for an array. If it is None, it is looked for among the rows."""
    if len(grid) and header is None:
        grid, header = _split_off_header(grid, reading)
    if not grid.codes.any():
        raise reading.error(None, "there are no ballots")
    grid = _without_total(grid)
    filled = np.count_nonzero(grid.codes, axis=0)
    kept = [c for c in range(grid.width) if filled[c] or (header and header[c])]
    grid, header = grid.columns(kept), header and [header[c] for c in kept]
    values = grid.rows(slice(_TOP_ROWS)).by_word(number, np.nan)
    absent = grid.rows(slice(_TOP_ROWS)).by_word(lambda word: word.casefold() in MISSING, False)
    top = grid.codes[:_TOP_ROWS]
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
    return Layout(grid.columns(places), header and [header[c] for c in places], counts, numeric)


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


def _split_off_header(grid: Grid, reading: Reading) -> tuple[Grid, list[str] | None]:
    """Titles and headers are told from ballots by their words, which the ballots below do not use."""
    comments = grid.columns([0]).by_word(lambda word: word.startswith("# ") or word == "#", False)
    first = next((row for row in range(min(len(grid), _TOP_ROWS)) if _names_columns(grid, row)), None)
    if first is None:
        grid = grid.rows(~comments[grid.codes[:, 0]])
        first = _preamble(grid, reading) - 1
        widths = (grid.codes[max(first, 0) :] != EMPTY).sum(axis=1)
        if first < 0 or len(widths) < 2 or widths[0] < max(widths[1:].max() - 1, 2):
            return grid.rows(slice(first + 1, None)), None
    header, body = grid.cells(first), grid.rows(slice(first + 1, None))
    header[0] = header[0].removeprefix("# ")
    body = body.rows(~comments[body.codes[:, 0]] & (body.codes != grid.codes[first]).any(axis=1))
    uses = body.uses()
    for row in range(first):
        if uses[grid.codes[row][grid.codes[row] != EMPTY]].all() and grid.codes[row, 1:].any():
            raise reading.error(grid.lines[row], "this looks like a ballot, but stands above the header")
    # R writes no name over its column of row names.
    named = np.flatnonzero(grid.codes[first]).max() + 1
    shifted = len(body) > 1 and named == grid.width - 1 and body.codes[:, -1].all()
    if shifted and _all_differ(body.codes[:, 0]) and uses[body.codes[:, 0]].min() == 1:
        header = ["", *header[:-1]]
    return body, header


def _all_differ(codes: Array) -> bool:
    return len(np.unique(codes)) == len(codes)


def _names_columns(grid: Grid, row: int) -> bool:
    """Does this row name a column of counts, or several places, with words that are no items?"""
    codes = grid.codes[row]
    counts = [c for c in codes if COUNT_NAME.fullmatch(grid.words[c].casefold())]
    places = [c for c in codes if place_number(grid.words[c])]
    keys = counts + (places if len(places) > 1 else [])
    below = grid.codes[row + 1 : row + _TOP_ROWS]
    below = below[(below != codes).any(axis=1)]
    wide = 2 * np.count_nonzero(codes) >= np.median(np.count_nonzero(below, axis=1)) if len(below) else True
    return bool(keys) and bool(wide) and not np.isin(keys, below).any()


def _preamble(grid: Grid, reading: Reading) -> int:
    """Count the leading rows that are no ballots, in a table without a familiar header."""
    uses = grid.uses()
    widths = (grid.codes != EMPTY).sum(axis=1)
    for row in range(min(len(grid) - 1, _TOP_ROWS)):
        codes = grid.codes[row][grid.codes[row] != EMPTY]
        words, rest = [grid.words[code] for code in codes], widths[row + 1 :]
        np.subtract.at(uses, codes, 1)
        if words == [str(c) for c in range(len(words))] and not uses[codes[0]] and len(words) == rest.max():
            return row + 1  # The header that pandas gives to an array.
        if 2 * np.count_nonzero(uses[codes]) >= len(codes) and (len(codes) > 2 or uses[codes[0]]):
            return row
        if len(words) == 1:
            if rest[1:].min(initial=2) == 1 and uses.max() > 1 and not re.search(r"[ :]", words[0]):
                return row
        elif len(words) >= rest.max() - 1:
            below = grid.rows(slice(row + 1, row + _TOP_ROWS))
            if _respells_items(words, below):
                return row
            if _is_header(words, below):
                return row + 1
            raise reading.error(
                grid.lines[row],
                "this row shares no item with those below, so it may be a header or a ballot; "
                "give the table the header first, second, ...",
            )
    return min(len(grid) - 1, _TOP_ROWS) if len(grid) else 0


def _respells_items(words: list[str], below: Grid) -> bool:
    """A ballot typed in another letter case shares no word with the others, and is still no header."""
    items = {usual_spelling(below.words[code]).casefold() for code in np.flatnonzero(below.uses())}
    return all(usual_spelling(word).casefold() in items for word in words)


def _is_header(words: list[str], below: Grid) -> bool:
    """Given that `words` do not recur, can they not be a ballot on a subset of many items either?"""
    used = [below.words[code] for code in np.flatnonzero(below.uses())]
    names = [word for word in used if number(word) is None]
    stems = {re.sub(r"\d+", "", word) for word in words}
    return (
        len(names if 2 * len(names) > len(used) else used) <= len(words) + 1
        or (len(stems) == 1 and stems.isdisjoint(re.sub(r"\d+", "", word) for word in used))
        or (all(number(word) is None for word in words) and 2 * len(names) <= len(used))
        or any(_PERHAPS_COUNT.fullmatch(word.casefold()) or word.casefold() == "winner" for word in words)
    )


def _named_columns(
    grid: Grid, header: list[str], values: Array, is_number: Array, is_text: Array, reading: Reading
) -> tuple[int | None, list[int]]:
    names = [name.casefold() for name in header]
    columns = list(range(grid.width))
    counts = [c for c in columns if COUNT_NAME.fullmatch(names[c])]
    if len(counts) > 1:
        raise reading.error(
            None, f'both "{header[counts[0]]}" and "{header[counts[1]]}" are columns of counts'
        )
    places = sorted((c for c in columns if place_number(names[c])), key=lambda c: place_number(names[c]) or 0)
    numeric = is_number.sum() > max(is_text.sum(), 1)
    largest = np.nan_to_num(values).max(axis=0)

    def outside_ranks(column: int) -> bool:
        """In a table of ranks an item may be called "weight" or "race", so look at the values too."""
        others = [c for c in columns if c != column and c not in counts and is_number[c]]
        complete = np.nansum(values[:, others], axis=1) == len(others) * (len(others) + 1) / 2
        return not numeric or len(places) > 1 or largest[column] > len(others) + 1 or complete.all()

    labels = [c for c in columns if _LABEL.fullmatch(names[c]) and (is_text[c] or outside_ranks(c))]
    if not names[0] and _all_differ(grid.codes[:, 0]):
        labels.append(0)
    columns = [c for c in columns if c not in labels]
    counts = counts or [c for c in columns if _PERHAPS_COUNT.fullmatch(names[c]) and outside_ranks(c)][:1]
    columns = [c for c in columns if c not in counts]
    if len(places) < 2:
        places = [c for c in columns if not (is_text[c] if numeric else is_number[c])]
    elif not numeric:
        for before, after in pairwise(places):
            if place_number(names[after]) != (place_number(names[before]) or 0) + 1:
                raise reading.error(
                    None, f'the place "{header[after]}" does not follow on "{header[before]}"'
                )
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
                    f"column {column + 1} may hold counts or row numbers; "
                    'add a header that names it "count" or "id"',
                )
            return column, others
    return None, columns
