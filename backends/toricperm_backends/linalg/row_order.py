"""Sorting and numbering rows, and the signs of moves."""

import numpy as np

from toricperm_backends.budget import UNLIMITED, Budget
from toricperm_backends.sparse_rows import ROWS_AT_ONCE, Array, SparseRows, largest_entry, stable_order


def _distinct(keys: Array) -> tuple[Array, Array]:
    """Return what `distinct_rows` does, for non-negative integers."""
    order = stable_order(keys)
    ordered, is_first = keys.take(order), np.ones(len(keys), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    numbers = np.empty(len(keys), np.int64)
    numbers[order] = is_first.cumsum() - 1
    return order[is_first], numbers


def distinct_rows(rows: Array) -> tuple[Array, Array]:
    """Return where each distinct row first occurs, in lexicographic order, and each row's number among them.

    Entries are at least -1. Columns are packed into integers, which sort far faster than rows do.
    """
    if (base := int(rows.max(initial=0)) + 2) * len(rows) >= 2**63:
        return distinct_rows(np.unique(rows, return_inverse=True)[1].reshape(rows.shape))
    key, bound = np.zeros(len(rows), np.int64), 1
    # A key that leaves room for a row's index is sorted fastest.
    room = 2**63 >> len(rows).bit_length()
    for column in rows.T:
        if bound * base >= (room if base**2 * len(rows) < room else 2**63):
            first, key = _distinct(key)
            if (bound := max(len(first), 1)) == len(rows):
                return first, key
        key, bound = key * base + column + 1, bound * base
    return _distinct(key)


def ranked_rows(rows: SparseRows) -> tuple[Array, Array]:
    """Return what `distinct_rows` does, for sparse rows.

    Rows are compared entry by entry: an earlier column comes first, then a larger value, then a shorter row.
    For the monomials of one fibre this is descending lexicographic order.
    """
    values, bound = rows.values, largest_entry(rows.values)
    if bound > 2**30:
        values = np.unique(values, return_inverse=True)[1]
        bound = len(values)
    span, lengths = 2 * bound + 1, rows.lengths
    codes = np.full((len(rows), lengths.max(initial=0)), -1, np.min_scalar_type(-span * (rows.width + 1)))
    codes[np.arange(codes.shape[1]) < lengths[:, None]] = (
        rows.columns * np.int64(span) + bound - values.astype(np.int64, copy=False)
    )
    return distinct_rows(codes)


def degrees_of(moves: SparseRows) -> Array:
    """Return the degree of each move: that of its larger side."""
    positive = moves.with_values(np.maximum(moves.values, 0)).sums()
    return np.maximum(positive, positive - moves.sums())


def _sorted(moves: SparseRows, degrees: Array) -> SparseRows:
    flipped = np.repeat(moves.values[moves.starts[:-1]] < 0, moves.lengths)
    moves = moves.with_values(np.where(flipped, -moves.values, moves.values))
    distinct = ranked_rows(moves)[0]
    return moves.take(distinct[degrees[distinct].argsort(kind="stable")])


def tidy(moves: SparseRows, budget: Budget = UNLIMITED) -> SparseRows:
    """Return the distinct non-zero moves, each with its first entry positive, in order of degree."""
    moves = moves.without_zero_rows()
    if len(moves) <= ROWS_AT_ONCE:
        return _sorted(moves, degrees_of(moves))
    # Moves of one degree and first column stay together, so many moves can be sorted piece by piece.
    degrees = np.concatenate([degrees_of(piece) for piece in moves.pieces(budget)])
    kinds = np.searchsorted(np.unique(degrees), degrees) * moves.width + moves.columns[moves.starts[:-1]]
    budget.check()
    order = kinds.astype(np.min_scalar_type(kinds.max())).argsort(kind="stable")
    cuts = np.unique(np.searchsorted(kinds[order], kinds[order[ROWS_AT_ONCE::ROWS_AT_ONCE]]))
    parts = []
    for rows in np.split(order, cuts):
        budget.check()
        parts.append(_sorted(moves.take(rows), degrees[rows]))
    return SparseRows.stack(parts)


def positions_in(known: SparseRows, wanted: SparseRows) -> Array:
    """Return for each wanted row the position of an equal known row, or -1."""
    first, places = ranked_rows(SparseRows.stack([known, wanted]))
    return np.where(first < len(known), first, -1)[places[len(known) :]]


def leading_first(moves: SparseRows, order: SparseRows) -> SparseRows:
    """Return the moves, none of which is zero, with the sign that makes the leading term positive.

    `order` is a term order as `Backend.groebner` defines it.
    """
    sign = np.zeros(len(moves), np.int64)
    for index in range(len(order)):
        tied = np.flatnonzero(sign == 0)
        if not len(tied):
            break
        sign[tied] = np.sign(moves.take(tied).dot(order.take(np.array([index])).to_dense()[0]))
    sign[sign == 0] = -np.sign(moves.values[moves.starts[1:][sign == 0] - 1])
    return moves.with_values(moves.values * np.repeat(sign, moves.lengths))
