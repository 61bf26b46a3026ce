"""Finds the columns of a table that hold the ballots.

A ranking question takes one of three forms, and each can be checked: columns of ranks, whose rows number the places 1,
2, 3, ...; columns of choices, which share their words; or one column of whole ballots. Names such as "Lunch [Soup]" or
"Mayor 2nd choice" propose which columns belong together. The table must hold one such question, and no other column
may look like a part of it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from toricperm._io import cells
from toricperm._io.cells import LIKELY_COUNT, PERHAPS_COUNT, Kind
from toricperm._io.table import Table
from toricperm.data.ballots import natural_key
from toricperm.data.readers.roles import Roles
from toricperm_backends.sparse_rows import Array

# A column is no rank if leaving it out mends this many times as many rows as it breaks. Leaving out a true rank breaks
# every row in which it is neither last nor tied, while a stray number fits only by chance.
_MENDED_PER_BROKEN = 5
_OFTEN = 1 / 3  # It must mend this share of its rows too: an item that is mostly last is tied now and then.
_MOST_STRAY_COLUMNS = 50  # Past this many, the numbers are not ranks with some strays among them.
_MOST_REPEATS = 1 / 3  # Two answers of yes or no agree in half the rows or more; far fewer ballots repeat an item.
_RECURRENCE = 2  # Items are few if each is named this often. Only then is it telling that a column names none.

_PART_OR_NOT = "may be a part of the ballots, or something else"
_NUMBERING = re.compile(f"#|{cells.LABEL_NAME.pattern}", re.IGNORECASE)
QUESTION_AND_ITEM = re.compile(r"(.*?)(?: ?\[.*\]|(?: [-\u2013] |: ).+)", re.DOTALL)


class _Question(NamedTuple):
    """Columns that may hold ballots. They are `sure` if they pass their check; `loose` ones may belong with them."""

    columns: list[int]
    sure: bool
    loose: Sequence[int] = ()


def _place_of(table: Table, column: int) -> tuple[int, str] | None:
    return next(filter(None, (cells.place_named(row[column]) for row in reversed(table.header))), None)


def places_of(table: Table, columns: Sequence[int]) -> dict[int, int]:
    """Return the place that each column is named after, if all are. "Best first - Soup" is named after none."""
    places = {column: named[0] for column in columns if (named := _place_of(table, column))}
    return places if len(places) == len(columns) and len(set(places.values())) > 1 else {}


def list_mark(words: Iterable[str]) -> str | None:
    """Return the sign between the items, if these cells hold whole ballots."""
    text = re.sub(r"\{[^{}]*\}", "", "".join(words))
    return next((mark for mark in ">;|," if mark in text), None)


def list_items(cell: str, mark: str) -> list[str]:
    return [item.strip() for item in re.split(re.escape(mark) + r"(?![^{]*\})", cell.rstrip(mark))]


def _keys(table: Table, column: int) -> Iterator[tuple[str, str]]:
    """Yield what a column's names may have in common with the others of its question, the likeliest first."""
    names = [row[column] for row in table.header]
    span = names[0] if len(names) > 1 and table.header[0].count(names[0]) > 1 else ""
    if named := _place_of(table, column):
        yield "place", span + re.sub(r"\(.*?\)|[\W_]", "", named[1].casefold())
    if span:
        yield "title", span
    for name in names:
        if match := QUESTION_AND_ITEM.fullmatch(name) or re.fullmatch(r"(.*\d)_\d+", name):
            yield "title", match[1]
        if re.search(r"\d", name):
            yield (
                "title" if re.fullmatch(r"[VX]?\d+", name) and table.kinds[column] == Kind.WORD else "code",
                re.sub(r"\d+(?=\D*$)", "#", name),
            )


def _proposed(table: Table, columns: list[int]) -> dict[tuple[str, str], list[int]]:
    """Group columns by the first key that each has in common with another."""
    keys = {column: dict.fromkeys(_keys(table, column)) for column in columns}
    times, groups = Counter(key for own in keys.values() for key in own), defaultdict(list)
    for column, own in keys.items():
        groups[next((key for key in own if times[key] > 1), ("", ""))].append(column)
    return groups


def _ranks(table: Table, columns: Sequence[int]) -> Array:
    """Return the places in a sample of the rows, with NaN for 0 and for anything that is no place."""
    return table.sample.values(columns, lambda cell: cells.place(cell) or np.nan, float)


def _steps(ranks: Array) -> Array:
    """Return each row's steps from one place to the next. In a strict ranking they are all 1."""
    return np.diff(np.sort(ranks), prepend=0)


def _are_rankings(ranks: Array) -> bool:
    """Are half the rows strict rankings, or all of them rankings with ties?"""
    ranks = ranks[(~np.isnan(ranks)).sum(axis=1) > 1]
    faulty = (abs(_steps(ranks) - 1) > 0).any(axis=1)
    return bool((ranks > 1).any() and (faulty.mean() <= 0.5 or not (skipped_places(ranks) | (ranks < 1)).any()))


def skipped_places(ranks: Array) -> Array:
    """Mark the entries of each sorted row that come after a gap: fewer items have so good a place than it says.

    This allows ties to be numbered in any of the usual ways.
    """
    ordered = np.sort(ranks)
    skipped = ordered > np.arange(1, ranks.shape[1] + 1)
    for column in np.flatnonzero(skipped[:, :-1].any(axis=0))[::-1]:
        skipped[:, column] &= skipped[:, column + 1] | (ordered[:, column] != ordered[:, column + 1])
    return skipped


def _ties_keep_places(ranks: Array) -> bool:
    """Are all ties numbered like 1, 2, 2, 4, or all like 1, 2.5, 2.5, 4? A stray column rather gives 1, 2, 2, 3."""
    ordered, places = np.sort(ranks), np.arange(1, ranks.shape[1] + 1)
    begins, ends = _steps(ranks) > 0, (np.diff(ordered, append=np.nan) != 0) & ~np.isnan(ordered)
    return bool((ordered == places)[begins].all() or (ordered.cumsum(axis=1) == places.cumsum())[ends].all())


def _effects(ranks: Array) -> tuple[Array, Array]:
    """Count for each column the rows that have fewer ties and gaps without it, and those that have more."""
    # Ties such as 1, 1, 3 and 1, 2, 3, 3, 3 are not the work of a stray column.
    lowest = ranks == np.fmax.reduce(ranks, axis=1, keepdims=True, initial=0)
    ranks = np.where(lowest & (lowest.sum(axis=1, keepdims=True) > 2), np.nan, ranks)
    ranks = ranks[~((np.sort(ranks) == np.arange(1, ranks.shape[1] + 1)) & (_steps(ranks) > 1)).any(axis=1)]
    before, change = _steps(ranks), np.empty(ranks.shape)
    after = np.diff(np.sort(ranks), append=np.nan)
    joined, lower, upper = (1 * (abs(step - 1) > 0) for step in (before + after, before, after))
    np.put_along_axis(change, np.argsort(ranks), joined - lower - upper, axis=1)
    return (change < 0).sum(axis=0), (change > 0).sum(axis=0)


def _rank_columns(roles: Roles, numbers: list[int], read_as: str | None) -> _Question:
    """Take stray columns away one by one, until those that are left hold rankings."""
    table, columns, ranks = roles.table, np.array(numbers), _ranks(roles.table, numbers)
    filled, largest = (~np.isnan(ranks)).sum(axis=0), np.fmax.reduce(ranks, initial=0)
    counting = np.array([table.is_called(column, PERHAPS_COUNT) for column in numbers])
    named = counting | [roles.is_label(column) for column in numbers]
    # An item may be called "weight" or "race", so unless the name is plainer than that, the values must bear it out.
    plain = np.array([table.is_called(column, LIKELY_COUNT) for column in numbers])
    plain |= [len(table) > len(numbers) and table.all_differ(column) for column in numbers]
    plain |= read_as == "orderings"

    def could_be_among(size: int) -> Array:
        return 2 * ((ranks > 0) & (ranks <= size)).sum(axis=0) >= np.maximum(filled, 1)

    outside = named & ((read_as == "orderings") | (plain & (largest > len(numbers))))
    kept = np.flatnonzero((could_be_among(len(numbers)) | (not table.header)) & ~outside)
    start, peeled = kept, []
    varied = np.fmin.reduce(ranks, initial=np.inf) < largest
    vouched = varied & ~counting & (read_as == "rankings" and _ties_keep_places(ranks[:, kept]))
    for _ in range(_MOST_STRAY_COLUMNS):
        mended, broken = _effects(ranks[:, kept])
        often = (mended > _OFTEN * filled[kept]) | (largest[kept] > len(kept))
        if not (stray := (often | counting[kept]) & (mended > _MENDED_PER_BROKEN * broken) & ~vouched[kept]).any():
            break
        peeled.append(kept[np.lexsort((mended - broken, named[kept], stray))[-1]])
        kept = kept[kept != peeled[-1]]
    if len(kept) < 2 < len(start) and read_as == "rankings" and _are_rankings(ranks[:, start]):
        # With this many ties, no column is surely a rank.
        return _Question(columns[start[start != peeled[0]]].tolist(), False, [numbers[peeled[0]]])
    strict, sure = not (abs(_steps(ranks[:, kept]) - 1) > 0).any(), _are_rankings(ranks[:, kept])
    if len(kept) < 2 or not (strict or read_as == "rankings" or (sure and not read_as)):
        return _Question(columns[~(named & (plain | (largest > len(numbers))))].tolist(), False)
    too_large = largest > len(kept) + 1
    settled = named & (plain | too_large) if table.header else too_large & strict
    loose = np.setdiff1d(np.flatnonzero((could_be_among(len(kept) + 1) | (read_as == "orderings")) & ~settled), kept)
    return _Question(columns[kept].tolist(), sure, columns[loose].tolist())


def _words(table: Table, *columns: int) -> set[str]:
    return {word for column in columns for word in table.tallies[column]}


def _seldom_repeat(table: Table, columns: Sequence[int]) -> bool:
    codes = table.sample.codes[:, columns] * table.sample.values(columns, cells.kind, bool)
    codes = np.sort(codes[np.count_nonzero(codes, axis=1) > 1])
    return ((codes[:, 1:] == codes[:, :-1]) & (codes[:, 1:] > 0)).any(axis=1).sum() <= _MOST_REPEATS * len(codes)


def _recur(table: Table, columns: Sequence[int]) -> bool:
    return sum(sum(table.tallies[column].values()) for column in columns) >= _RECURRENCE * len(_words(table, *columns))


def _shares(table: Table, columns: Sequence[int]) -> list[float]:
    """Return for each column the share of its words that another of these has too."""
    holders = Counter(word for column in columns for word in table.tallies[column])
    return [sum(holders[word] > 1 for word in table.tallies[c]) / max(len(table.tallies[c]), 1) for c in columns]


def _choice_columns(table: Table, columns: list[int]) -> list[_Question]:
    """Take the columns that share half of their words, and join those that have any in common."""
    groups: list[tuple[list[int], set[str]]] = []
    for column in compress(columns, (share >= 0.5 for share in _shares(table, columns))):
        joined, words = [column], _words(table, column)
        for group in [group for group in groups if not group[1].isdisjoint(words)]:
            groups.remove(group)
            joined, words = group[0] + joined, group[1] | words
        groups.append((sorted(joined), words))
    return [_Question(group, True) for group, _ in groups if len(group) > 1 and _seldom_repeat(table, group)]


def _list_column(table: Table, column: int) -> list[_Question]:
    """Ticked boxes are listed in one cell too, but they vary in number, and keep their order."""
    mark = list_mark(table.tallies[column])
    lists = [list_items(word, mark) for word in table.tallies[column]] if mark else []
    if not lists or (len(lists) > 2 and sum(map(len, lists)) < _RECURRENCE * len(set().union(*lists))):
        return []
    pairs = {pair for items in lists for pair in pairwise(items) if all(pair) and pair[0] != pair[1]}
    complete = mark != "," and len(lists) > 1 == len(set(map(frozenset, lists)))
    reordered = any(pair[::-1] in pairs for pair in pairs)
    forms = all(word.endswith(";") for word in table.tallies[column])  # Microsoft's rankings are always complete.
    return [_Question([column], complete or (mark == ">" and bool(pairs)) or (reordered and not forms))]


def _proposed_question(roles: Roles, how: str, group: list[int], read_as: str | None) -> list[_Question]:
    """Check columns that belong together by their places, by a title, by a code such as V1, or by nothing."""
    table = roles.table
    kinds = {table.kinds[column] for column in group} - {Kind.BLANK}
    ranked = [column for column in group if not table.kinds[column] or table.share(column, cells.place)]
    if len(group) > 1 and (
        how == "place" or (how == "title" and kinds == {Kind.WORD} and _seldom_repeat(table, group))
    ):
        return [_Question(group, any(_shares(table, group)))]
    if how == "title" and len(ranked) > 1 and (Kind.ORDINAL in kinds or _are_rankings(_ranks(table, ranked))):
        return [_Question(ranked, True)]
    if how == "code" and len(ranked) > 1 and _rank_columns(roles, ranked, read_as) == (ranked, True, []):
        return [_Question(ranked, True)]
    return _choice_columns(table, [c for c in group if table.kinds[c] == Kind.WORD and not roles.is_label(c)])


def _questions(roles: Roles, columns: list[int], read_as: str | None) -> list[_Question]:
    table, kinds = roles.table, roles.table.kinds
    columns = [c for c in columns if not (table.is_called(c, _NUMBERING) and roles.numbers_rows(c))]
    filled = [column for column in columns if kinds[column] and not roles.is_label(column)]
    texts = [column for column in filled if kinds[column] == Kind.WORD]
    if not table.header and len(texts) > 1 and not _are_rankings(_ranks(table, columns)):
        items = _words(table, *texts)
        return [_Question([c for c in columns if kinds[c] != Kind.NUMBER or items & _words(table, c)], True)]
    groups = _proposed(table, columns).items()
    found = [question for (how, _), group in groups for question in _proposed_question(roles, how, group, read_as)]
    taken, sure = ({c for question in found if question.sure >= least for c in question.columns} for least in (0, 1))
    for kind in (Kind.NUMBER, Kind.ORDINAL):
        pool = [c for c in columns if c not in taken and (kinds[c] == kind or not (kinds[c] or table.header))]
        if len(set(pool) & set(filled)) > 1 and len((question := _rank_columns(roles, pool, read_as)).columns) > 1:
            found.append(question)
    found += [question for column in texts if column not in sure for question in _list_column(table, column)]
    # Names may be too many to recur, or the ballots all alike, or each of them a single choice.
    alone = len(filled) <= len(texts) + 1 and len(_proposed(table, texts)) == 1 and not roles.timed
    if not found and alone and list_mark(_words(table, *texts)) != ">" and _seldom_repeat(table, texts):
        return [_Question(texts, False)]
    return found


def _refuse_foreign_edge(roles: Roles, block: list[int]) -> None:
    """Labels or counts that no name announces would pass for items on short ballots."""
    table, shares = roles.table, _shares(roles.table, block)
    for edge in (0, -1) if len(block) > 2 else ():
        others = [column for column in block if column != block[edge]]
        if not shares[edge] and len(table.tallies[block[edge]]) > 1 and _recur(table, others):
            raise roles.ask(block[edge], _PART_OR_NOT, others)


def _with_neighbours(roles: Roles, block: list[int], as_ranks: bool, items: Sequence[str] | None) -> list[int]:
    """No other column may hold a further rank or choice, unless it is named for a place."""
    table, words, placed = roles.table, _words(roles.table, *block), bool(places_of(roles.table, block))
    for column in sorted(set(roles.free) - set(block)):
        if not table.kinds[column] or roles.is_label(column) or table.is_called(column, LIKELY_COUNT):
            continue
        own, wider = _words(table, column), [*block, column]
        if as_ranks:
            mended, broken = _effects(ranks := _ranks(table, wider))
            doubt = mended[-1] <= broken[-1] and bool(np.nansum(ranks[:, -1]))
        else:
            doubt = table.share(column, words.__contains__) > placed / 2 and _seldom_repeat(table, wider)
            # An item that always comes first is in no other column, and with few rows any item may be in just one.
            beside = block[0] - 1 <= column <= block[-1] + 1 and len(_proposed(table, wider)) == 1 < len(block)
            few = own <= set(items) if items else len(own) < 3 or len(table) < 6 or not _recur(table, block)
            doubt |= beside and few and table.kinds[column] == table.kinds[block[0]] == Kind.WORD
        if doubt and not (placed and _place_of(table, column)):
            raise roles.ask(column, _PART_OR_NOT, block)
        block = wider if doubt else block
    return block


def _in_order(roles: Roles, columns: list[int], read_as: str | None) -> list[int]:
    """Sort columns by the places that they are named after, which must follow on each other, or by their numbers."""
    table = roles.table
    if not (places := places_of(table, columns)):
        stems = {re.sub(r"\d+$", "#", table.names[column]) for column in columns}
        numbered = (
            len(stems) == 1 and stems != {"#"} and (read_as == "orderings" or table.kinds[columns[0]] == Kind.WORD)
        )
        return sorted(columns, key=lambda column: natural_key(table.names[column])) if numbered else columns
    columns = sorted(columns, key=places.__getitem__)
    if places[columns[0]] > 1:
        raise table.error(
            f"the first place is missing before {roles.listed(columns[:1])}; list the columns with --columns"
        )
    for before, after in pairwise(columns):
        if places[after] not in (places[before] + 1, cells.LAST):
            raise table.error(f"the place {roles.listed([after])} does not follow on {roles.listed([before])}")
    return columns


def ballot_columns(roles: Roles, read_as: str | None, items: Sequence[str] | None) -> list[int]:
    """Return the columns of the table's one ranking question, in order."""
    table = roles.table
    named = [column for column in roles.free if table.header and table.names[column] in (items or ())]
    if roles.chosen:
        # A pattern may also match a second question, or the box for comments that goes with the first.
        groups = [group for key, group in _proposed(table, roles.chosen).items() if key[0] and len(group) > 1]
        whole = roles.exact or len(roles.chosen) == sum(map(len, groups[:1])) or not groups
        found = [_Question(roles.chosen, True)] if whole else _questions(roles, roles.chosen, read_as)
    elif items and len(named) == len(items) and read_as == "rankings":
        return named
    else:
        found = _questions(roles, [column for column in roles.free if column not in table.row_names], read_as)
        found = found or _questions(roles, roles.free, read_as)
    sure = [question for question in found if question.sure]
    if len(sure) > 1:
        options = "".join(f"\n  --columns {roles.spelled(q.columns)}: {roles.listed(q.columns[:3])}" for q in sure)
        raise table.error(f"there are {len(sure)} ranking questions. Say which (in Python, columns=):{options}")
    if len(sure or found) != 1:
        raise table.error(f"no columns plainly hold rankings; choose with --columns among {roles.listed(roles.free)}")
    ((block, _, loose),) = sure or found
    if loose:
        raise roles.ask(loose[0], "holds numbers that may be ranks, counts or groups", block)
    if not roles.chosen:
        numeric, placed = table.kinds[block[0]] != Kind.WORD, bool(places_of(table, block))
        if not (placed or items or (numeric and read_as == "rankings")):
            _refuse_foreign_edge(roles, block)
        if table.header:
            block = _with_neighbours(roles, block, numeric and not placed and read_as != "orderings", items)
    return block if roles.exact and roles.chosen else _in_order(roles, block, read_as)
