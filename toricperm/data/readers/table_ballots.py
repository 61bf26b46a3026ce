"""Reads the cells of a table as orderings or as rankings, and asks where they could be either."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from toricperm._core.wording import shortened
from toricperm._io.cells import MISSING, number, usual_spelling
from toricperm.data.ballots import BLANK, Ballots, closed_up
from toricperm.data.readers.ballot_reading import RawBallots, Reading, natural_key
from toricperm.data.readers.cell_grid import Grid, padded
from toricperm.data.readers.table_header import place_number
from toricperm.data.readers.table_layout import Layout, find_layout
from toricperm.errors import InputError
from toricperm_backends.sparse_rows import Array, offsets

_RARE = 1 / 3


def read_table(grid: Grid, reading: Reading, header: list[str] | None = None, counts: Array | None = None) -> Ballots:
    """`header` is as for `find_layout`. `counts` has an entry for each row of a table that lacks them."""
    layout = find_layout(grid, reading, header)
    if counts is not None:
        if (layout.counts != 1).any():
            raise reading.error(None, "`counts` is given, but the table has a column of counts")
        layout = replace(layout, counts=counts[: len(layout.counts)])
    if layout.numeric:
        reading = replace(reading, read_as=reading.read_as or _orderings_unless_ambiguous(layout, reading))
    elif reading.read_as == "rankings":
        raise reading.error(None, "the cells hold names, so the rows are orderings; leave out --as rankings")
    read = _rankings if reading.read_as == "rankings" else _orderings
    return read(layout, reading).checked(reading)


def _orderings_unless_ambiguous(layout: Layout, reading: Reading) -> str:
    """Numbers larger than the number of columns are no places; under item names they may be scores."""
    grid, header = layout.grid, layout.header
    if np.nanmax(grid.by_word(number, np.nan)) > grid.width and (not header or all(map(place_number, header))):
        return "orderings"
    row = int(grid.codes.any(axis=1).argmax())
    cells = grid.cells(row)
    names = _column_names(layout, reading)
    placed = sorted((value, c) for c, cell in enumerate(cells) if (value := number(cell)) is not None)
    ranked = "".join(
        (" = " if i and value == placed[i - 1][0] else " > ") + names[c] for i, (value, c) in enumerate(placed)
    )
    ordered = " > ".join(filter(None, cells))
    raise reading.error(
        grid.lines[row],
        f"the numbers {shortened(', '.join(cells))} can be read in two ways. Say which:\n"
        f"  {reading.option('as', 'orderings')}, items from first to last: {shortened(ordered)}\n"
        f"  {reading.option('as', 'rankings')}, the place of each item: {shortened(ranked[3:])}",
    )


def _column_names(layout: Layout, reading: Reading) -> list[str]:
    if layout.header:
        return layout.header
    if reading.items and len(reading.items) == layout.grid.width and not all(map(str.isdigit, reading.items)):
        return list(reading.items)
    return [str(column + 1) for column in range(layout.grid.width)]


def _rankings(layout: Layout, reading: Reading) -> RawBallots:
    grid, items = layout.grid, _column_names(layout, reading)
    name, times = Counter(items).most_common(1)[0]
    if times > 1 or "" in items:
        problem = f'names "{name}" twice' if "" not in items else f"has no name for column {items.index('') + 1}"
        raise reading.error(None, f"the header {problem}")
    _refuse_text(grid, reading, "is not a place")
    ranks = grid.by_word(number, np.nan)[grid.codes]
    if ((ranks == 0).sum(axis=1) == 1).all() and np.nanmax(ranks) < grid.width:
        ranks += 1
    largest = np.inf if reading.partial == "subset" else grid.width
    for row, column in np.argwhere((ranks < 1) | (ranks > largest))[:1]:
        raise reading.error(
            grid.lines[row],
            f'"{items[column]}" has the place {grid.cells(row)[column]}, but places run from 1 to '
            f"{grid.width}; leave the cell of an unranked item empty",
        )
    orderings, tied = closed_up(np.where(np.isnan(ranks), BLANK, np.arange(grid.width, dtype=np.int32)), ranks)
    if reading.partial != "subset":
        # Whichever way ties are numbered, the last item of a group has a place no greater than its position.
        ends = np.append(~tied[:, 1:], np.ones((len(tied), 1), bool), axis=1)
        for row, column in np.argwhere(ends & (np.sort(ranks, axis=1) > np.arange(1, grid.width + 1)))[:1]:
            raise reading.error(grid.lines[row], f"no item has place {column + 1}, but one has a later place")
    return RawBallots(items, orderings, tied, layout.counts, grid.lines)


def _refuse_text(grid: Grid, reading: Reading, problem: str) -> None:
    text = grid.by_word(lambda word: number(word) is None and word.casefold() not in MISSING, False)
    for row, column in np.argwhere(text[grid.codes])[:1]:
        raise reading.error(grid.lines[row], f'"{grid.cells(row)[column]}" {problem}')


def _orderings(layout: Layout, reading: Reading) -> RawBallots:
    grid = layout.grid
    used = {code: grid.words[code] for code in np.flatnonzero(grid.uses()).tolist()}
    words = set(used.values())
    used = {code: usual if (usual := usual_spelling(word)) in words else word for code, word in used.items()}
    if layout.numeric:
        used = _numbered_items(used, reading)
    groups = _groups(used, grid.width == 1, reading)
    names = sorted({name for parts in groups.values() for name, _ in parts}, key=natural_key)
    orderings, tied = _spread(grid, groups, names, reading)
    raw = RawBallots(names, orderings, tied, layout.counts, grid.lines)
    if reading.items is None:
        _refuse_strays(raw, reading)
    return raw


def _numbered_items(used: dict[int, str], reading: Reading) -> dict[int, str]:
    """Spell equal numbers alike. Given names that are not these numbers stand for 1, 2, ... or 0, 1, ..."""
    words = {code: re.sub(r"^(\d+)[.,]0+$", r"\1", word) for code, word in used.items()}
    words = {code: word for code, word in words.items() if word.casefold() not in MISSING}
    if reading.items and set(reading.items).isdisjoint(words.values()):
        numbered = enumerate(reading.items, 0 if "0" in words.values() else 1)
        name = {str(index): item for index, item in numbered}
        return {code: name.get(word, word) for code, word in words.items()}
    return words


def _groups(used: dict[int, str], whole_ballots: bool, reading: Reading) -> dict[int, list[tuple[str, bool]]]:
    """Return the items in each cell, each with whether it ties with the one before.

    A cell is split only into names that also stand elsewhere, since a name may itself hold = or a comma.
    """
    marks = r"\s*([=>,])\s*"
    pieces = {code: re.split(marks, word.strip("{}")) for code, word in used.items()}
    known = Counter(name for parts in pieces.values() for name in set(parts[::2]) - {""})
    alone = {*used.values(), *(reading.items or ())}
    groups = {}
    for code, parts in pieces.items():
        word, names = used[code], parts[::2]
        tie = "=" + "," * word.startswith("{")
        allowed = tie + ">," * whole_ballots
        familiar = all(name in alone or (whole_ballots and known[name] > 1) for name in names)
        if len(names) > 1 and set(parts[1::2]) <= set(allowed) and (familiar or "," in tie) and all(names):
            groups[code] = list(zip(names, [False, *(mark in tie for mark in parts[1::2])], strict=True))
        elif _may_be_tie(parts, alone) and word not in (reading.items or ()):
            raise reading.error(
                None,
                f'"{shortened(word, 60)}" may be a tie or one name; write a tie as {{A,B}}, '
                "or list all the items with --items",
            )
        else:
            groups[code] = [(word, False)]
    return groups


def _may_be_tie(parts: list[str], items: set[str]) -> bool:
    """`parts` are names with marks between them. One sign, as in k=1, ties only if it joins an item."""
    names = parts[::2]
    return set(parts[1::2]) == {"="} and all(names) and (len(names) > 2 or not items.isdisjoint(names))


def _spread(
    grid: Grid, groups: dict[int, list[tuple[str, bool]]], names: list[str], reading: Reading
) -> tuple[Array, Array]:
    """Give each item of each cell a column of its own."""
    position = {name: index for index, name in enumerate(names)}
    sizes = np.zeros(len(grid.words), np.int32)
    sizes[list(groups)] = [len(parts) for parts in groups.values()]
    parts = [part for code in sorted(groups) for part in groups[code]]
    items = np.array([position[name] for name, _ in parts] + [BLANK], np.int32)
    ties = np.array([tie for _, tie in parts] + [False])
    cell_sizes = sizes[grid.codes]
    filled = cell_sizes > 0
    if sizes.max() <= 1:
        for row, column in np.argwhere(filled[:, 1:] > filled[:, :-1])[:1]:
            raise reading.error(grid.lines[row], f"place {column + 1} is empty, but a later place is filled")
        orderings = np.where(sizes > 0, items[offsets(sizes)[:-1]], BLANK)[grid.codes]
        return orderings, np.zeros(orderings.shape, bool)
    flat = cell_sizes.ravel()
    entries = np.repeat(offsets(sizes)[grid.codes.ravel()] - offsets(flat)[:-1], flat) + np.arange(flat.sum())
    lengths = cell_sizes.sum(axis=1)
    return padded(items[entries], lengths, BLANK), padded(ties[entries], lengths, False)


def _refuse_strays(raw: RawBallots, reading: Reading) -> None:
    """A slip of the pen would become an item, and change every fit. Stop at names that look like one."""
    listed = raw.orderings != BLANK
    uses = np.bincount(raw.orderings[listed], minlength=len(raw.items))

    def stray(item: int, why: str) -> InputError:
        line = raw.lines[(raw.orderings == item).any(axis=1).argmax()]
        advice = "correct it, or if it is an item, list all the items with --items"
        return reading.error(line, f'"{raw.items[item]}" is an unknown item ({why}); {advice}')

    by_use = np.argsort(-uses, kind="stable").tolist()
    spelling: dict[str, int] = {}
    for item in by_use:
        usual = spelling.setdefault("".join(raw.items[item].casefold().split()), item)
        if usual != item and not ((raw.orderings == item).any(axis=1) & (raw.orderings == usual).any(axis=1)).any():
            raise stray(item, f'elsewhere there is "{raw.items[usual]}"')
    longest = int(listed.sum(axis=1).max(initial=0))
    if len(raw.items) <= longest or reading.partial == "subset":
        return
    for item in by_use:
        if raw.items[item].casefold() in MISSING:
            after = raw.orderings[:, 1:][raw.orderings[:, :-1] == item]
            if np.isin(after, (item, BLANK)).all():
                raise stray(item, "it only ever ends a ballot, so it may stand for an empty cell")
    rows = np.isin(raw.orderings, by_use[longest:]).any(axis=1).sum()
    if len(listed) > 2 and rows <= max(1, _RARE * len(listed)) and (longest > 2 or not reading.partial):
        raise stray(by_use[-1], f"most rows use only {longest} other items")
