"""Tells the titles and the header of a table of rankings from its ballots."""

import re

import numpy as np

from toricperm._io.cells import COUNT_NAME, ROW_LABEL_NAME, number, usual_spelling
from toricperm.data.readers.ballot_reading import Reading
from toricperm.data.readers.cell_grid import EMPTY, Grid
from toricperm_backends.sparse_rows import Array

TOP_ROWS = 200
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_ORDINALS += ["eleventh", "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth", "seventeenth"]
_ORDINALS += ["eighteenth", "nineteenth", "twentieth"]
_PLACE = re.compile(r"(?:place|position|pos|choice|rank|pref|preference)\W*_?(\d+)|(\d+)(?:st|nd|rd|th)\b.*")
PERHAPS_COUNT = re.compile(r"n|weights?|votes|voters|ballots|number|num|total|multiplicity|times|.*\bcount\b.*")
LABEL = re.compile(
    rf"{ROW_LABEL_NAME.pattern}|timestamp|voter|ballot|respondent|participant|judge|subject|race|"
    r"(.*[ _])?name|e-?mail( address)?"
)


def place_number(name: str) -> int | None:
    """Return the place that a header such as "second", "2nd choice" or "place 2" names."""
    name = name.casefold()
    if (word := re.split(r"[ _]", name)[0]) in _ORDINALS:
        return _ORDINALS.index(word) + 1
    match = _PLACE.fullmatch(name)
    return int(match[1] or match[2]) if match else None


def split_off_header(grid: Grid, reading: Reading) -> tuple[Grid, list[str] | None]:
    """Titles and headers are told from ballots by their words, which the ballots below do not use."""
    comments = grid.columns([0]).by_word(lambda word: word.startswith("# ") or word == "#", False)
    first = next((row for row in range(min(len(grid), TOP_ROWS)) if _names_columns(grid, row)), None)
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
    if shifted and all_differ(body.codes[:, 0]) and uses[body.codes[:, 0]].min() == 1:
        header = ["", *header[:-1]]
    return body, header


def all_differ(codes: Array) -> bool:
    return len(np.unique(codes)) == len(codes)


def _names_columns(grid: Grid, row: int) -> bool:
    """Does this row name a column of counts, or several places, with words that are no items?"""
    codes = grid.codes[row]
    counts = [c for c in codes if COUNT_NAME.fullmatch(grid.words[c].casefold())]
    places = [c for c in codes if place_number(grid.words[c])]
    keys = counts + (places if len(places) > 1 else [])
    below = grid.codes[row + 1 : row + TOP_ROWS]
    below = below[(below != codes).any(axis=1)]
    if len(below) and np.count_nonzero(codes) >= np.count_nonzero(below, axis=1).max():
        keys += [code for code, column in zip(codes, below.T, strict=True) if _heads_numbers(grid, code, column)]
    wide = 2 * np.count_nonzero(codes) >= np.median(np.count_nonzero(below, axis=1)) if len(below) else True
    return bool(keys) and bool(wide) and not np.isin(keys, below).any()


def _heads_numbers(grid: Grid, code: int, column: Array) -> bool:
    """Is this a word such as "id" or "votes" above a column of numbers?"""
    word = grid.words[code].casefold()
    known = LABEL.fullmatch(word) or PERHAPS_COUNT.fullmatch(word)
    return bool(known) and all(number(grid.words[cell]) is not None for cell in column)


def _preamble(grid: Grid, reading: Reading) -> int:
    """Count the leading rows that are no ballots, in a table without a familiar header."""
    uses = grid.uses()
    widths = (grid.codes != EMPTY).sum(axis=1)
    for row in range(min(len(grid) - 1, TOP_ROWS)):
        codes = grid.codes[row][grid.codes[row] != EMPTY]
        words, rest = [grid.words[code] for code in codes], widths[row + 1 :]
        np.subtract.at(uses, codes, 1)
        if words == [str(c) for c in range(len(words))] and not uses[codes[0]] and len(words) == rest.max():
            return row + 1  # The header that pandas gives to an array.
        # Two cells may be a title, such as "Items, 3", unless the rows below start with labels too.
        labelled = len(rest) > rest.max() and all_differ(grid.codes[row : row + TOP_ROWS, 0])
        if 2 * np.count_nonzero(uses[codes]) >= len(codes) and (len(codes) > 2 or uses[codes[0]] or labelled):
            return row
        if len(words) == 1:
            if rest[1:].min(initial=2) == 1 and uses.max() > 1 and not re.search(r"[ :]", words[0]):
                return row
        elif len(words) >= rest.max() - 1:
            below = grid.rows(slice(row + 1, row + TOP_ROWS))
            if _respells_items(words, below):
                return row
            if _is_header(words, below):
                return row + 1
            raise reading.error(
                grid.lines[row],
                "this row shares no item with those below, so it may be a header or a ballot; "
                "give the table the header first, second, ...",
            )
    return min(len(grid) - 1, TOP_ROWS) if len(grid) else 0


def _respells_items(words: list[str], below: Grid) -> bool:
    """A ballot typed in another letter case shares no word with the others, and is still no header."""
    items = {usual_spelling(below.words[code]).casefold() for code in np.flatnonzero(below.uses())}
    return all(usual_spelling(word).casefold() in items for word in words)


def _is_header(words: list[str], below: Grid) -> bool:
    """Given that `words` do not recur, can they not be a ballot on a subset of many items either?"""
    used = [below.words[code] for code in np.flatnonzero(below.uses())]
    names = [word for word in used if number(word) is None]
    # The first column may label the rows, and the others be numbered, as in Q1, Q2, Q3.
    stems = {re.sub(r"\d+", "", word) for word in words[len(words) > 2 :]}
    return (
        len(names if 2 * len(names) > len(used) else used) <= len(words) + 1
        or (len(stems) == 1 and stems.isdisjoint(re.sub(r"\d+", "", word) for word in used))
        or (all(number(word) is None for word in words) and 2 * len(names) <= len(used))
        or any(PERHAPS_COUNT.fullmatch(word.casefold()) or word.casefold() == "winner" for word in words)
    )
