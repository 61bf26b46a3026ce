"""Tells the titles and the header of a table from its data.

A row is data if its cells are *familiar*: numbers above numbers, or words that the rows below use too. It is a header
if it is as wide as the data and its cells are *foreign*: of another kind than those below them. A narrower row is a
title. Words that are neither could be a header or a ballot, and then only their wording, or the user, can tell.
"""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import accumulate
from typing import Literal

import numpy as np

from toricperm._io import cells
from toricperm._io.cells import BITS, COUNT_NAME, FAILED_CELL, LABEL_NAME, PERHAPS_COUNT, Kind
from toricperm._io.table import Table, are_orderings, counts_upwards
from toricperm_backends.sparse_rows import Array

Content = Literal["ballots", "bits", "numbers", "names"]
Verdict = Literal["data", "title", "header", "doubt"]

_TOP_ROWS = 50  # Titles and headers end within this many rows.
_NO_NAME = re.compile(
    r"Unnamed: \d+(_level_\d+)?|^# ?(?=[^\W\d])"
)  # pandas's empty name, and numpy's # before a header.
_QUALTRICS = '{"ImportId"'  # So begins each cell in the last of its three rows of names.


def names_role(cell: str) -> bool:
    return any(name.fullmatch(cell) for name in (COUNT_NAME, PERHAPS_COUNT, LABEL_NAME)) or bool(
        cells.place_named(cell)
    )


def _kind(cell: str, content: Content) -> Kind:
    """Among 0s and 1s, any other number is of another kind."""
    if content == "bits" and (cell.casefold() in BITS or cells.is_number(cell)):
        return Kind.NUMBER if cells.number(cell) in (None, -1, 0, 1) else Kind.ORDINAL
    return Kind.BLANK if FAILED_CELL.fullmatch(cell) else cells.kind(cell)


def _reach(codes: Array) -> Array:
    """Return how many columns there are up to each row's last filled one."""
    return ((codes != 0) * np.arange(1, codes.shape[-1] + 1)).max(axis=-1, initial=0)


class _Top:
    """The first rows of a table, and a sample of the others to compare them with."""

    def __init__(self, table: Table, content: Content, names: Collection[str], prose: bool) -> None:
        self.table, self.content, self.names, self.prose = table, content, names, prose
        self.codes = np.vstack([table.codes[:_TOP_ROWS], table.rows(slice(_TOP_ROWS, None)).sample.codes])
        self.uses = np.bincount(table.codes.ravel())
        self.kinds, self.spelling, self.roles = np.zeros((3, len(table.words)), np.int32)
        alike: dict[str, int] = {}
        for code in np.unique(self.codes).tolist():
            word = table.words[code]
            self.kinds[code] = _kind(word, content)
            self.spelling[code] = alike.setdefault(cells.usual_spelling(word).casefold(), code)
            self.roles[code] = self.kinds[code] != Kind.NUMBER and (names_role(word) or word in names)

    def verdict(self, row: int, upper: int | None, after_data: bool) -> Verdict:
        """Judge a row. `upper` is the row above it, if that is a header."""
        below = self.codes[row + 1 :]
        below = below[(below != self.codes[row]).any(axis=1)]
        left = int((self.codes[row] | below.any(axis=0)).astype(bool).argmax())
        own, below, text = self.codes[row, left:], below[:, left:], self.table.cells(row)[left:]
        kinds, filled, words = self.kinds[own], self.kinds[below] > 0, [cell for cell in text if cell]
        votes = np.stack([(self.kinds[below] == kind).sum(axis=0) for kind in list(Kind)[1:]])
        usual = np.where(votes.any(axis=0), 1 + votes.argmax(axis=0), kinds)
        keys = self.spelling[below] * len(Kind) + usual
        used, times = np.unique(keys[filled], return_counts=True)
        familiar = (kinds > 0) & np.isin(self.spelling[own] * len(Kind) + usual, used)
        if self.content != "ballots":
            familiar |= (kinds == usual) & (kinds == Kind.NUMBER)
        foreign = (kinds > 0) & ~familiar & (kinds != usual)
        # New words say nothing in a column of labels, where every word is new.
        labels = ~np.isin(keys, used[times > 1]).any(axis=0) & (len(below) > 2 and (times > 1).any())
        new = (kinds > 0) & ~familiar & ~foreign & ~labels
        roles = (self.roles[own] > 0) & ~familiar
        places = sum(cells.place_named(text[column]) is not None for column in np.flatnonzero(roles))
        sure = places > 1 or ((roles & foreign & (usual == Kind.NUMBER)).any() and len(set(words)) == len(words))
        sure = sure or any(text[column] in self.names for column in np.flatnonzero(roles))
        no_numbers = not (familiar & (kinds != Kind.WORD)).any()
        if upper is not None:
            above = self.table.cells(upper)[left:]
            # Names go on below a question that spans columns, or codes such as Q1_1, or a title and a blank line.
            spans = any(cell and (not name or _NO_NAME.fullmatch(name)) for name, cell in zip(above[1:], text[1:]))
            vague = len(set(filter(None, above))) < sum(map(bool, above)) or (
                self.content == "ballots" and re.search(r"\d$", max(above, key=len))
            )
            vague = vague or spans or self.table.lines[row] > self.table.lines[upper] + 1
            goes_on = (foreign.any() and vague) or (spans and not own[0] and below[:, 0].all())
            return "header" if no_numbers and (sure or goes_on) else "data"
        reach, reaches = _reach(own), _reach(below) if len(below) else _reach(own[None])
        if sure and 2 * reach >= np.median(reaches) and len(words) >= min(2, reaches.max()):
            return "header"
        if after_data or (self.content == "ballots" and not len(below)):
            return "data"
        side = [self.table.words[code] for code in below[:, 0]]
        if reach == reaches.max() > 1 and len(below) and self._numbers_columns(text[:reach], side, familiar[0]):
            return "header"
        wide = reach >= reaches.max() - 1 and len(words) >= min(2, reaches.max())
        wide = wide and not (self.prose and reach > reaches.max()) and not (len(words) < 3 and words[0][-1] == ":")
        if wide and foreign.any() and (no_numbers or self.content == "bits"):
            return "header"
        known = familiar | ((kinds == usual) & (self.uses[own] > 1) & (kinds > 0))
        if not kinds.any() or (known.any() and known.sum() >= foreign.sum() + (new & ~known).sum()):
            return "title" if foreign[0] and not wide and (self.content != "numbers" or ":" in text[0]) else "data"
        if self.content != "ballots":
            return "data" if wide and not no_numbers else "header" if wide else "title"
        if len(words) == 1:
            # Among ballots of one item, a new name may be one more, unless it is plainly of another sort.
            singles = [cell for cell, size in zip(side[1:], reaches[1:]) if size == 1 and not re.search("[>;,]", cell)]
            alike = singles and (" " in "".join(side) or not re.search("[ :]", words[0]))
            return "doubt" if alike else "title"
        # Rows that draw on no more words than there are columns leave no room for a ballot of new ones.
        closed = len(np.unique(keys[filled & ~labels])) <= len(words) + 1 and (times > 1).any() and not known.any()
        stems = {re.sub(r"\d+", "", word) for word in words[len(words) > 2 :]}
        coded = len(stems) == 1 and stems.isdisjoint(re.sub(r"\d+", "", self.table.words[c]) for c in np.unique(below))
        worded = (
            (roles.any() and not known.any())
            or (not own[0] and counts_upwards(side[:9]))
            or "winner" in map(str.casefold, words)
        )
        return "title" if not wide else "header" if foreign.any() or closed or coded or worded else "doubt"

    def _numbers_columns(self, top: list[str], side: list[str], familiar_corner: bool) -> bool:
        """Is this a header of numbers: 0, 1, 2, or any beside an empty corner, or orderings such as 123?"""
        corner = not top[0] and all(side) and len(set(side)) == len(side) and len(set(top)) == len(top)
        if self.content == "numbers":
            return corner or are_orderings(top) or are_orderings(top[1:])
        if counts_upwards(top, [0]) and not familiar_corner:
            return True
        corner = corner and (top[1] == "0" or len(side) > len(top) or not cells.is_number(side[0]))
        return counts_upwards(top[1:]) and (corner or bool(LABEL_NAME.fullmatch(top[0])))


def split_header(table: Table, content: Content, names: Collection[str], known: int = 0, prose: bool = False) -> Table:
    """Return the body of a table, with its header. The first `known` rows are known to hold names.

    In `prose`, spaces separate the cells and none is quoted, so that a title has cells too.
    """
    top = _Top(table, content, names, prose)
    marks = [row for row in range(min(len(table), 6)) if max(table.cells(row)).startswith(_QUALTRICS)]
    verdicts: list[Verdict] = ["header"] * (marks[0] + 1 if marks else known)
    for row in range(len(verdicts), 0 if marks else min(len(table), _TOP_ROWS)):
        upper = row - 1 if verdicts[-1:] == ["header"] else None
        after_data = "data" in verdicts or "doubt" in verdicts
        if upper is None and after_data and not top.roles[table.codes[row]].any():
            verdicts.append("data")
        else:
            verdicts.append(top.verdict(row, upper, after_data))
        if upper is not None and verdicts[-1] == "data":
            break
    if "header" not in verdicts and "doubt" in verdicts:
        problem = "this row shares no item with those below, so it may be a title, a header or a ballot"
        raise table.error(f"{problem}; give the table the header first, second, ...", verdicts.index("doubt"))
    start = len(verdicts) - verdicts[::-1].index("header") if "header" in verdicts else verdicts.count("title")
    sizes, levels = np.count_nonzero(table.codes[:start], axis=1), []
    for row in range(start):
        if verdicts[row] == "data" and (sizes[row] > 2 or sizes[row] == 2 and top.uses[table.codes[row]].min() > 1):
            raise table.error("this looks like a row of data, but stands above the header", row)
        # Two cells above the header, such as "Exported, 3 May", are a title unless they name columns that it does not.
        adds = sizes[row] == 2 and (top.roles[table.codes[row]] > table.codes[start - 1]).any()
        is_level = row < known or row == start - 1 or (not prose and (sizes[row] > 2 or adds))
        if "header" in verdicts and row not in marks and is_level:
            levels.append(row)
    body = table.rows(slice(start, None))
    for row in levels + marks:  # Files that were joined repeat their header.
        if not known and top.uses[table.codes[row].max()] > 1:
            body = body.rows((body.codes != table.codes[row]).any(axis=1))
    skipped = tuple(int(table.lines[row]) for row in range(start) if row not in levels + marks)
    header = [[_NO_NAME.sub("", cell) for cell in table.cells(row)] for row in levels]
    body = replace(body, header=header, skipped=skipped)
    return _tidied(body, content, int(table.lengths[start - 1]), prose) if len(body) else body


def _tidied(table: Table, content: Content, header_length: int, prose: bool) -> Table:
    """Cut off the empty margins, find the row names, and spread a question's name over its columns."""
    used = np.flatnonzero(np.any([table.codes.any(axis=0), *(list(map(bool, row)) for row in table.header)], axis=0))
    left, right = (used[0], used[-1] + 1) if len(used) and not table.row_names else (0, table.width)
    header = [row[left:right] for row in table.header]
    table = replace(table, codes=table.codes[:, left:right], lengths=table.lengths - left, margin=int(left))
    if not header:
        return table
    if not header[-1][-1] and (table.lengths == header_length - left + 1).all() and table.all_differ(0):
        # R writes no name over its row names.
        side = [table.words[code] for code in table.sample.codes[:, 0]]
        numbers = counts_upwards([table.words[code] for code in table.codes[:_TOP_ROWS, 0]], [1])
        if prose and numbers and content == "numbers" and not re.search(r"\d$", header[-1][0]):
            raise table.error("the first line may be a title, or name all columns but the first; begin a title with #")
        apart = not np.isin(table.codes[:, 0], table.codes[:, 1:]).all()
        apart = apart and (content != "numbers" or not any(map(cells.is_number, side)))
        if (numbers or apart) and not LABEL_NAME.fullmatch(header[-1][0]):
            header = [["", *row[:-1]] for row in header]
    unnamed = not max(header[::-1], key=lambda row: sum(map(bool, row)))[0]
    row_names = table.row_names or (0,) * (unnamed and (content == "numbers" or table.all_differ(0)))
    for row in header[:-1]:
        spread = accumulate(row, lambda before, cell: cell or before)
        row[:] = [cell or (name if lower else "") for cell, name, lower in zip(row, spread, header[-1], strict=True)]
    return replace(table, header=header, row_names=row_names)
