"""Sorting and numbering sparse rows."""

from collections.abc import Callable

import numpy as np

from toricperm_backends.sparse_rows import ROWS_AT_ONCE, Array, SparseRows, largest_entry


def ranked_rows(rows: SparseRows) -> tuple[Array, Array]:
    """Return the first index of each distinct row, in sorted order, and each row's place in that order.

    Rows are compared entry by entry: an earlier column comes first, then a larger value, then a shorter row.
    For the monomials of one fibre this is descending lexicographic order.
    """
    values, bound = rows.values, largest_entry(rows.values)
    if bound > 2**30:
        values = np.unique(values, return_inverse=True)[1]
        bound = len(values)
    span = 2 * bound + 1
    code_type = np.dtype(np.min_scalar_type(span * (rows.width + 1))).newbyteorder(">")
    lengths = rows.lengths
    codes = np.zeros((len(rows), max(lengths.max(initial=0), 1)), code_type)
    codes[np.arange(codes.shape[1]) < lengths[:, None]] = (
        rows.columns * np.int64(span) + (bound + 1) - values.astype(np.int64, copy=False)
    )
    keys = codes.view(f"S{codes.shape[1] * code_type.itemsize}").ravel()
    order = keys.argsort(kind="stable")
    keys = keys[order]
    is_new = np.ones(len(rows), bool)
    is_new[1:] = keys[1:] != keys[:-1]
    places = np.empty(len(rows), np.int64)
    places[order] = is_new.cumsum() - 1
    return order[is_new], places


def degrees_of(moves: SparseRows) -> Array:
    """Return the degree of each move: that of its larger side."""
    ones = np.ones(moves.width, np.int64)
    positive = moves.with_values(np.maximum(moves.values, 0)).dot(ones)
    return np.maximum(positive, positive - moves.dot(ones))


def _sorted(moves: SparseRows, degrees: Array) -> SparseRows:
    flipped = np.repeat(moves.values[moves.starts[:-1]] < 0, moves.lengths)
    moves = moves.with_values(np.where(flipped, -moves.values, moves.values))
    distinct = ranked_rows(moves)[0]
    return moves.take(distinct[degrees[distinct].argsort(kind="stable")])


def tidy(moves: SparseRows, check: Callable[[], None] = lambda: None) -> SparseRows:
    """Return the distinct non-zero moves, each with its first entry positive, in order of degree."""
    moves = moves.without_zero_rows()
    if len(moves) <= ROWS_AT_ONCE:
        return _sorted(moves, degrees_of(moves))
    # Moves of one degree and first column stay together, so many moves can be sorted piece by piece.
    degrees = np.concatenate([degrees_of(piece) for piece in moves.pieces(check)])
    kinds = np.searchsorted(np.unique(degrees), degrees) * moves.width + moves.columns[moves.starts[:-1]]
    check()
    order = kinds.astype(np.min_scalar_type(kinds.max())).argsort(kind="stable")
    cuts = np.unique(np.searchsorted(kinds[order], kinds[order[ROWS_AT_ONCE::ROWS_AT_ONCE]]))
    parts = []
    for rows in np.split(order, cuts):
        check()
        parts.append(_sorted(moves.take(rows), degrees[rows]))
    return SparseRows.stack(parts)


def positions_in(known: SparseRows, wanted: SparseRows) -> Array:
    """Return for each wanted row the position of an equal known row, or -1."""
    first, places = ranked_rows(SparseRows.stack([known, wanted]))
    return np.where(first < len(known), first, -1)[places[len(known) :]]


def distinct_rows(rows: Array) -> tuple[Array, Array]:
    """Return where each distinct row first occurs, in lexicographic order, and each row's number among them.

    Entries are at least -1. Columns are packed into integers, which sort far faster than rows do.
    """
    base = int(rows.max(initial=0)) + 2
    key, bound = np.zeros(len(rows), np.int64), 1
    for column in rows.T:
        if bound * base >= 2**63:
            key = np.unique(key, return_inverse=True)[1]
            bound = int(key.max(initial=0)) + 1
            if bound == len(rows):
                break
        key, bound = key * base + column + 1, bound * base
    return np.unique(key, return_index=True, return_inverse=True)[1:]
