"""Tells the titles and the header of a table from its data, by comparing each of its first rows with those below.

A cell is *familiar* if it is a word that the rows below use too, or an entry of a matrix above other such entries. It
is *foreign* if it is of another kind than the cells below it, such as a word above numbers. A row of familiar cells is
data. A row as wide as the data that has foreign cells is a header, and a narrower one is a title. A row of new words
above other words could be either a header or a ballot, so there the reader may have to ask.
"""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import Literal

import numpy as np

from toricperm._io import cells
from toricperm._io.cells import BITS, FAILED_CELL, LABEL_NAME, PERHAPS_COUNT, Kind
from toricperm._io.table import Table, are_orderings, counts_upwards, used_codes

Content = Literal["ballots", "bits", "numbers", "names"]
Verdict = Literal["data", "title", "header", "doubt"]

_TOP_ROWS = 50  # Titles and headers end within this many rows.
_CELLS_SAMPLED = 20_000  # A wide table shows what it holds in fewer rows.
_QUALTRICS = '{"ImportId"'  # So begins each cell in the last of its three rows of names.
# What pandas puts in place of an empty name, and what numpy puts before a header.
_NO_NAME = re.compile(r"Unnamed: \d+(_level_\d+)?|^# ?(?=[^\W\d])")
_TITLE = re.compile(r":|\b(rank|order|pref|choice|ballot|vote|result)", re.IGNORECASE)


def names_role(cell: str) -> bool:
    return bool(PERHAPS_COUNT.fullmatch(cell) or LABEL_NAME.fullmatch(cell) or cells.place_named(cell))


def _kind(cell: str, content: Content) -> Kind:
    """Among 0s and 1s, any other number is of another kind."""
    if content == "bits" and (cell.casefold() in BITS or cells.is_number(cell)):
        return Kind.NUMBER if cells.number(cell) in (None, -1, 0, 1) else Kind.ORDINAL
    return Kind.BLANK if FAILED_CELL.fullmatch(cell) else cells.kind(cell)


class _Top:
    """The first rows of a table and a sample of the others, with each word's kind, spelling and role, by its code."""

    def __init__(self, table: Table, content: Content, names: Collection[object], prose: bool) -> None:
        self.table, self.content, self.names, self.prose = table, content, names, prose
        others = table.rows(slice(_TOP_ROWS, None)).sample.codes
        self.codes = np.vstack([table.codes[:_TOP_ROWS], others[:: 1 + others.size // _CELLS_SAMPLED]])
        self.kinds, self.spellings, self.roles = np.zeros((3, len(table.words)), np.int32)
        alike: dict[str, int] = {}
        for code in used_codes(self.codes):
            word = table.words[code]
            self.kinds[code] = _kind(word, content)
            self.spellings[code] = alike.setdefault(word.casefold(), code)
            self.roles[code] = self.kinds[code] != Kind.NUMBER and (names_role(word) or word in names)


class _Row:
    """One of the first rows, compared with those below it."""

    def __init__(self, top: _Top, row: int) -> None:
        own, below = top.codes[row], top.codes[row + 1 :]
        below = below[(below != own).any(axis=1)]
        left = int(((own > 0) | below.any(axis=0)).argmax())
        self.top, self.row, self.own, self.below = top, row, own[left:], below[:, left:]
        self.left, self.text, self.side = (
            left,
            top.table.cells(row)[left:],
            [top.table.words[c] for c in below[:, left]],
        )
        self.words, kinds, kinds_below = list(filter(None, self.text)), top.kinds[self.own], top.kinds[self.below]
        votes = np.stack([(kinds_below == kind).sum(axis=0) for kind in list(Kind)[1:]])
        usual = np.where(votes.any(axis=0), 1 + votes.argmax(axis=0), kinds)
        # An item's name in a column of words does not make the same name familiar above a column of ranks.
        keys, keys_below = (top.spellings[codes] * len(Kind) + usual for codes in (self.own, self.below))
        entries = (kinds == usual) & (kinds == Kind.NUMBER) & (top.content != "ballots")
        self.familiar = (kinds > 0) & (np.isin(keys, keys_below) | entries)
        self.foreign = (kinds > 0) & ~self.familiar & (kinds != usual)
        self.has_entries = bool((self.familiar & (kinds != Kind.WORD)).any())
        self.unlike = 2 * self.familiar.sum() < np.count_nonzero(kinds) and not self.has_entries
        self.has_row_names = not self.own[0] and all(self.side) and len(set(self.side)) == len(self.side) > 0
        roles = np.flatnonzero(top.roles[self.own] > self.familiar)
        over_numbers = (self.foreign & (usual == Kind.NUMBER))[roles].any() and len(set(self.words)) == len(self.words)
        places = sum(cells.place_named(self.text[column]) is not None for column in roles)
        self.named = over_numbers or places > 1 or any(self.text[column] in top.names for column in roles)
        reaches = ((np.vstack([self.own, self.below]) > 0) * np.arange(1, len(self.own) + 1)).max(axis=1)
        self.reach, self.reaches = reaches[0], reaches[1:] if len(below) else reaches

    def is_named_header(self) -> bool:
        return (
            self.named and 2 * self.reach >= np.median(self.reaches) and len(self.words) >= min(2, self.reaches.max())
        )

    def continues_header(self) -> bool:
        """Names go on below a question that spans columns, below codes such as Q1_1, or below a title and a gap."""
        table, above = self.top.table, self.top.table.cells(self.row - 1)[self.left :]
        spans = any(cell and not _NO_NAME.sub("", name) for name, cell in zip(above[1:], self.text[1:], strict=True))
        coded = self.top.content == "ballots" and any(name[-1:].isdigit() for name in above)
        repeated = len(set(above) - {""}) < len(above) - above.count("")
        vague = spans or coded or repeated or table.lines[self.row] > table.lines[self.row - 1] + 1
        fills_in = spans and self.has_row_names and not self.has_entries
        return fills_in or (self.unlike and (self.named or (vague and self.foreign.any())))

    def verdict(self) -> Verdict:
        """Judge a row that has only titles above it."""
        content, width = self.top.content, self.reaches.max()
        wide = width - 1 <= self.reach <= (width if self.top.prose else np.inf)
        wide &= len(self.words) + self.has_row_names >= min(2, width)
        wide &= len(self.words) > 2 or not self.words[0].endswith(":")
        if self.is_named_header() or (self.reach == width > 1 and self._numbers_columns()):
            return "header"
        if wide and self.foreign.any() and (self.unlike or content == "bits"):
            return "header"
        if self.familiar.any() or not self.top.kinds[self.own].any():
            # A title may end in a number, as "Data of 2020" does. A matrix's row with just one word is faulty data.
            words = (self.top.kinds[self.own] == Kind.WORD) & ~self.familiar
            titled = self.reach != width and (words.sum() > 1 or ":" in self.text[0])
            plainly = self.foreign[0] and not wide if content == "ballots" else titled
            return "title" if words[0] and plainly else "data"
        if content != "ballots":
            return "header" if wide else "title"
        if not len(self.below):
            return "header" if LABEL_NAME.fullmatch(self.words[0]) else "data"
        if np.isin(self.top.table.codes[self.row + 1 :], self.own[self.own > 0]).any() and not self.foreign.any():
            return "data"  # The sample lacks these items.
        return self._new_words(wide)

    def _new_words(self, wide: bool) -> Verdict:
        text = "".join(self.words)
        vocabulary = [self.top.table.words[code] for code in used_codes(self.below) if code]
        if self.reach == 1 and (marks := [m for m in ">;," if m in "".join(self.side) and self.reaches.max() == 1]):
            return "data" if marks[0] in text else "title"  # Each cell holds a whole ballot.
        if not wide or self.reach == 1:
            like_items = (" " in "".join(vocabulary) or " " not in text) and not _TITLE.search(text)
            lengths = set(self.reaches[int(self.reaches[0] == 1) :])
            return "doubt" if like_items and (len(lengths) != 1 or 1 in lengths or len(self.below) < 3) else "title"
        # Rows that repeat no more words than there are columns leave no room for a ballot of new ones.
        closed = len(vocabulary) <= min(len(self.words) + 1, int(np.count_nonzero(self.below)) // 2)
        repeats = len(vocabulary) < np.count_nonzero(self.below)
        stems = Counter(re.sub(r"\d+", "", word) for word in self.words)
        coded = {stem for stem in stems if stems[stem] > 1} - {re.sub(r"\d+", "", word) for word in vocabulary}
        listed = any(mark in "".join(vocabulary) and mark not in text for mark in ">;")
        worded = self.has_row_names or listed or (self.top.roles[self.own].any() and repeats)
        return "header" if closed or coded or worded else "doubt"

    def _numbers_columns(self) -> bool:
        """Is this a header of numbers: beside row names, or 0, 1, 2, or orderings such as 123?"""
        names = self.text[: self.reach]
        if self.top.content == "numbers":
            return (self.has_row_names and len(set(names)) == len(names)) or any(map(are_orderings, (names, names[1:])))
        if counts_upwards(names[1:]) and not counts_upwards(names, [0]):
            # A first ballot that leaves out the first item looks so too, but the other ballots soon repeat a rank.
            many = self.has_row_names and (len(self.side) > len(names) or not self.side[0].isdigit() or "0" in names)
            return many or bool(LABEL_NAME.fullmatch(names[0]))
        return counts_upwards(names, [0]) and not self.familiar[0]


def _verdicts(top: _Top, known: int) -> list[Verdict]:
    """Judge the rows down to the end of the header. Below data, only a header of familiar names is believed."""
    verdicts: list[Verdict] = ["header"] * known
    for row in range(known, min(len(top.codes), _TOP_ROWS)):
        if "header" in verdicts:
            if not _Row(top, row).continues_header():
                break
            verdicts.append("header")
        elif "data" in verdicts or verdicts.count("doubt") > 1:
            named = top.roles[top.codes[row]].any() and _Row(top, row).is_named_header()
            verdicts.append("header" if named else "data")
        else:
            verdicts.append(_Row(top, row).verdict())
    return verdicts


def split_header(table: Table, content: Content, names: Collection[object], known: int, prose: bool) -> Table:
    """Return the body of a table, with its header. The first `known` rows are known to hold names.

    In `prose`, spaces separate the cells and none is quoted, so that a title has cells too.
    """
    top = _Top(table, content, names, prose)
    marks = [row for row in range(1, min(len(table), 6)) if max(table.cells(row)).startswith(_QUALTRICS)][:1]
    verdicts = ["header"] * (marks[0] + 1) if marks else _verdicts(top, known)
    start, levels = len(verdicts), []
    if "header" not in verdicts:
        if "doubt" in verdicts:
            problem = "this row shares no item with those below, so it may be a title, a header or a ballot"
            raise table.error(f"{problem}; give the table the header first, second, ...", verdicts.index("doubt"))
        start = verdicts.count("title")
    for row, size in enumerate(np.count_nonzero(table.codes[:start], axis=1) if "header" in verdicts else ()):
        if verdicts[row] == "data" and size > 1 and (size > 2 or _Row(top, row).familiar.sum() == 2):
            raise table.error("this looks like a row of data, but stands above the header", row)
        # Two cells above the header, such as "Exported, 3 May", are a title unless they name a column that it does not.
        adds = size > 2 or (size == 2 and (top.roles[table.codes[row]] > table.codes[start - 1]).any())
        if row not in marks and (row < known or row == start - 1 or (adds and not prose)):
            levels.append(row)
    body = table.rows(slice(start, None))
    for row in levels + marks if not known else ():  # Files that were joined repeat their header.
        if table.codes[row].max() in body.codes:
            body = body.rows((body.codes != table.codes[row]).any(axis=1))
    skipped = tuple(int(table.lines[row]) for row in range(start) if row not in levels + marks)
    body = replace(body, header=[[_NO_NAME.sub("", cell) for cell in table.cells(r)] for r in levels], skipped=skipped)
    if not len(body):
        return body
    # R writes no name over its row names.
    one_short = bool(levels) and (body.lengths == table.lengths[start - 1] + 1).all()
    return _with_row_names(_without_margins(body), content, one_short, prose)


def _without_margins(table: Table) -> Table:
    used = np.flatnonzero(
        np.logical_or(table.codes.any(axis=0), [any(table.headings([c])) for c in range(table.width)])
    )
    left, right = (int(used[0]), used[-1] + 1) if len(used) and not table.row_names else (0, table.width)
    header = [row[left:right] for row in table.header]
    return replace(table, codes=table.codes[:, left:right], lengths=table.lengths - left, header=header, margin=left)


def _with_row_names(table: Table, content: Content, one_short: bool, prose: bool) -> Table:
    """Find a first column without a name, and spread the name of a question over its columns."""
    if not (header := table.header):
        return table
    if one_short and not header[-1][-1] and table.all_differ(0) and not LABEL_NAME.fullmatch(header[-1][0]):
        side = table.column(0, _TOP_ROWS)
        if counts_upwards(side, [1]) and prose and content == "numbers" and not header[-1][0][-1:].isdigit():
            raise table.error("the first line may be a title, or name all columns but the first; begin a title with #")
        words = (
            not any(map(cells.is_number, side))
            if content == "numbers"
            else table.codes[-1, 0] not in table.codes[:, 1:]
        )
        header = [["", *row[:-1]] for row in header] if words or counts_upwards(side, [1]) else header
    unnamed = not max(header[::-1], key=lambda row: sum(map(bool, row)))[0]
    row_names = table.row_names or (0,) * (unnamed and (content == "numbers" or table.all_differ(0)))
    for row in header[:-1]:
        for column in range(1, table.width):
            row[column] = row[column] or (header[-1][column] and row[column - 1])
    return replace(table, header=header, row_names=row_names)
