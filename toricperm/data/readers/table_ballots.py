"""Reads the columns of a ranking question as orderings or as rankings, and asks where they could be either."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from toricperm._core.wording import shortened
from toricperm._io.cells import MISSING, Kind, kind, mark, place, usual_spelling
from toricperm._io.table import Table, first, padded, used_codes
from toricperm.data.ballots import BLANK, closed_up, natural_key, spelled
from toricperm.data.provenance import Provenance
from toricperm.data.readers.ballot_columns import (
    QUESTION_AND_ITEM,
    ballot_columns,
    list_items,
    list_mark,
    places_of,
    skipped_places,
)
from toricperm.data.readers.raw_ballots import OVERVOTE, RawBallots, Reading, choice, only_ends
from toricperm.data.readers.roles import Roles
from toricperm.errors import InputError
from toricperm_backends.sparse_rows import Array, offsets

_NO_ITEMS = {"": BLANK, "undervote": BLANK, "overvote": OVERVOTE}
_WRITE_IN = re.compile(r"write[ -]?ins?", re.IGNORECASE)
_PLACE_WORD = re.compile(r"\d\D.*|.*\b(best|worst|most|least|last|middle|choice)\b.*", re.IGNORECASE)


def table_ballots(roles: Roles, reading: Reading, counts: Array | None) -> RawBallots:
    table = roles.table
    if not any(table.kinds):
        raise table.error("there are no ballots")
    columns = ballot_columns(roles, reading.read_as, reading.items)
    counts, provenance = roles.settle(columns, "ballot", counts)
    read = _rankings if _meaning(table, columns, reading) == "rankings" else _orderings
    raw = replace(read(table, columns, reading, counts, provenance), weights=roles.weights())
    if roles.group is None:
        return raw
    codes, member = np.unique(table.codes[:, roles.group], return_inverse=True)
    return replace(raw, groups=([usual_spelling(table.words[code]) or "(blank)" for code in codes], member))


def _meaning(table: Table, columns: list[int], reading: Reading) -> str:
    """Names are items, and "2nd" is a place. So is a number, unless it is an item's; only a large one tells which."""
    kinds, placed = Counter(table.kinds[c] for c in columns if table.kinds[c]), places_of(table, columns)
    if kinds[Kind.WORD] * 2 >= kinds.total():
        if reading.read_as == "rankings":
            raise table.error("the cells hold names, so the rows are orderings; leave out --as rankings")
        grid = table.header and all(map(QUESTION_AND_ITEM.fullmatch, table.headings(columns)))
        worded = table.header and table.share(columns[0], _PLACE_WORD.fullmatch) > 0.5
        if (grid or worded) and len(columns) > 1 and not (placed or reading.read_as):
            problem = "the header may name the items, and the cells their places. If so, write the places as 1, 2, 3"
            answer = choice("as", "orderings", "the columns run from first to last")
            raise table.error(f"{problem}. If not, say:{answer}")
        return "orderings"
    if reading.read_as or (kinds[Kind.ORDINAL] and not placed):
        return reading.read_as or "rankings"
    ranks = table.sample.values(columns, place, float)
    if (ranks > len(columns)).any() and (placed or not table.header):
        return "orderings"
    row = first(~np.isnan(ranks))[0]
    cells = [table.sample.cells(row)[column] for column in columns]
    ordering, tied = closed_up(np.where(np.isnan(ranks), BLANK, np.arange(len(columns))), ranks)
    ranked = spelled(_item_names(table, columns, reading), ordering[row], tied[row])
    answers = choice("as", "orderings", f"items from first to last, {shortened(' > '.join(filter(None, cells)))}")
    answers += choice("as", "rankings", f"the place of each item, {shortened(ranked)}")
    problem = f"the numbers {shortened(', '.join(cells))} can be read in two ways"
    raise table.sample.error(f"{problem}. Say which:{answers}", row)


def _item_names(table: Table, columns: list[int], reading: Reading) -> list[str]:
    """Name the item of each column, without the words of the question that all the names begin with."""
    if not table.header:
        named = reading.items and len(reading.items) == len(columns) and not all(map(str.isdigit, reading.items))
        return list(reading.items or ()) if named else [str(place + 1) for place in range(len(columns))]
    names = list(map(usual_spelling, table.headings(columns)))
    question = re.match(r"(.*(?:\[| - |: )).*(?:\n\1.*)+$", "\n".join(names).replace("\u2013", "-"))
    if not question or set(names) <= set(reading.items or ()):
        return names
    return [name[len(question[1]) :].removesuffix("]" * question[1].endswith("[")).strip() for name in names]


def _rank(cell: str) -> float | None:
    if place(cell) is None and ((kind(cell) and cell != "-99") or mark(cell) == "overvote"):
        raise InputError(f'"{shortened(cell, 40)}" is not a place')
    backwards = r"\b(worst|least|lowest)" if place(cell) == 1 else r"^\S+ \W+(best|most|highest)"
    if re.search(backwards, cell, re.IGNORECASE):
        raise InputError(f'"{shortened(cell, 40)}" is a score, and places have 1 as the best')
    return place(cell)


def _rankings(table: Table, columns: list[int], reading: Reading, counts: Array, provenance: Provenance) -> RawBallots:
    items, size = _item_names(table, columns, reading), len(columns)
    name, times = Counter(items).most_common(1)[0]
    if "" in items:
        raise table.error("the header has no name for this item", None, columns[items.index("")])
    if times > 1:
        raise table.error(f'the header names "{name}" twice')
    ranks = table.values(columns, _rank, float)
    if (zeros := ranks == 0).any():
        from_zero = (zeros.sum(axis=1) == ~np.isnan(ranks).all(axis=1)).all() and np.nanmax(ranks) < size
        if from_zero and reading.partial and not np.isnan(ranks[zeros.any(axis=1)]).any():
            raise table.error("0 may be the first place or mean unranked; leave out --partial, or write NA for it")
        ranks = ranks + 1 if from_zero else np.where(zeros, np.nan, ranks)
        provenance = replace(provenance, remarks=("Places count from 0." if from_zero else "0 means unranked.",))
    if any("-99" in table.tallies[column] for column in columns):
        provenance = replace(provenance, remarks=(*provenance.remarks, "-99 means unranked."))
    if (wrong := (ranks < 1) | (ranks > (np.inf if reading.partial == "subset" else size))).any():
        row, column = first(wrong)
        problem = f'"{items[column]}" has the place {table.cells(row)[columns[column]]}'
        raise table.error(f"{problem}, but places run from 1 to {size}; leave an unranked item's cell empty", row)
    if zeros.any() and not (ranks > 1).any():
        raise table.error("the cells hold only 0 and 1, which are no places")
    orderings, tied = closed_up(np.where(np.isnan(ranks), BLANK, np.arange(size, dtype=np.int32)), ranks)
    skipped = skipped_places(ranks) & (reading.partial != "subset")
    return RawBallots(table, items, orderings, tied, skipped, counts, provenance)


def _orderings(table: Table, columns: list[int], reading: Reading, counts: Array, provenance: Provenance) -> RawBallots:
    columns = [column for column in columns if table.header or table.codes[:, column].any()]
    codes, words = table.codes.take(columns, axis=1), table.words
    whole_ballots = set(table.tallies[columns[0]]) - set(reading.items or ()) if len(columns) == 1 else ()
    if sign := list_mark(whole_ballots):
        distinct, row = np.unique(codes[:, 0], return_inverse=True)
        lists = Table.of_rows((list_items(words[code], sign) for code in distinct), table.source, "row")
        codes, words = lists.codes[row], lists.words
    used = {code: words[code] for code in used_codes(codes) if code}
    blank = [code for code, word in used.items() if _is_padding(codes, code, used, reading)]
    cells = _cell_items({code: word for code, word in used.items() if code not in blank}, table, reading)
    items = sorted({name for names in cells.values() for name in names} - _NO_ITEMS.keys(), key=natural_key)
    position = {name: index for index, name in enumerate(items)} | _NO_ITEMS
    spread = [[position[name] for name in cells.get(code, [""])] for code in range(max(used, default=0) + 1)]
    sizes = np.array(list(map(len, spread)))
    entries = np.array([item for cell in spread for item in cell], np.min_scalar_type(-len(position)))
    orderings, tied = entries[offsets(sizes)[:-1]][codes], np.zeros(codes.shape, bool)
    if sizes.max() > 1:  # Each of the tied items gets a column of its own.
        flat, lengths = sizes[codes].ravel(), sizes[codes].sum(axis=1)
        within = np.arange(flat.sum()) - np.repeat(offsets(flat)[:-1], flat)
        orderings = padded(entries[np.repeat(offsets(sizes)[codes].ravel(), flat) + within], lengths, BLANK)
        tied = padded(within > 0, lengths, False)
    remarks = tuple(f'"{used[code]}" was read as an empty cell.' for code in blank)
    official = any(map(mark, used.values()))  # Only a voting machine writes marks.
    raw = RawBallots(table, items, orderings, tied, orderings == BLANK, counts, replace(provenance, remarks=remarks))
    return replace(raw, declared=False, official=official)


def _is_padding(codes: Array, code: int, used: dict[int, str], reading: Reading) -> bool:
    """NA may be an item, such as North America, but not among numbers, nor twice in a row. 0 may be an item too."""
    word = used[code]
    if word.casefold() not in {*MISSING, "0"} - {"none"} or word in (reading.items or ()):
        return False
    if word != "0" and all(kind(other) != Kind.WORD for other in used.values()):
        return True
    spare = word != "0" and len(used) > codes.shape[1] and only_ends(np.where(codes, codes, BLANK), code)
    return spare or bool(((codes == code).sum(axis=1) > 1).any())


def _cell_items(used: dict[int, str], table: Table, reading: Reading) -> dict[int, list[str]]:
    """Return each cell's items. A name may hold = too, so only names that stand alone are split off."""
    used = {code: usual_spelling(word) for code, word in used.items()}
    write_ins = [code for code, word in used.items() if _WRITE_IN.fullmatch(word)]
    used |= dict.fromkeys(write_ins, used[write_ins[0]]) if write_ins else {}
    if all(kind(word) != Kind.WORD for word in used.values()):
        used = {code: re.sub(r"^(\d+)[.,]0+$", r"\1", word) for code, word in used.items()}
        if reading.items and set(reading.items).isdisjoint(used.values()):  # The names stand for 1, 2, ... or 0, 1, ...
            name = {str(index): item for index, item in enumerate(reading.items, "0" not in used.values())}
            used = {code: name.get(word, word) for code, word in used.items()}
    alone, cells = {*used.values(), *(reading.items or ())}, {}
    for code, word in used.items():
        braced = re.fullmatch(r"\{(.+[,=].+)\}", word)
        names = re.split(r"\s*[,=]\s*", braced[1].strip()) if braced else re.split(r"\s*=\s*", word)
        several = re.split(r"\s*[|/;]\s*", word)
        if word in (reading.items or ()):
            cells[code] = [word]
        elif mark(word) or (len(several) > 1 and alone.issuperset(several)):
            cells[code] = [mark(word) or "overvote"]
        elif braced or (len(names) > 1 and alone.issuperset(names)):
            cells[code] = names
        elif _may_be_tie(names, alone) or (" > " in word and not table.header):
            advice = "write a tie as {A,B}, or list all the items with --items"
            raise table.error(f'"{shortened(word, 60)}" may be a tie, a ballot or one name; {advice}')
        else:
            cells[code] = [word]
    return cells


def _may_be_tie(names: list[str], alone: set[str]) -> bool:
    """One sign, as in k=1, ties only if it joins an item."""
    return all(names) and (len(names) > 2 or (len(names) == 2 and not alone.isdisjoint(names)))
