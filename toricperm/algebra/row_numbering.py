"""Finding sparse rows among others."""

import numpy as np

from toricperm_backends.sparse_rows import Array, SparseRows


def row_numbers(rows: SparseRows) -> Array:
    """Number the rows so that two have the same number exactly when they are equal."""
    values = rows.values if rows.values.dtype != object else np.unique(rows.values, return_inverse=True)[1]
    entries = np.column_stack([rows.columns, values]).astype(np.int64)
    numbers, lengths, used = np.zeros(len(rows), np.int64), rows.lengths, 1
    for length in np.unique(lengths[lengths > 0]).tolist():
        chosen = np.flatnonzero(lengths == length)
        block = entries[rows.starts[chosen, None] + np.arange(length)].reshape(len(chosen), -1)
        numbers[chosen] = used + np.unique(block.view(f"V{16 * length}").ravel(), return_inverse=True)[1]
        used += len(chosen)
    return numbers


def positions_in(known: SparseRows, wanted: SparseRows) -> Array:
    """Return for each wanted row the position of an equal known row, or -1."""
    numbers = row_numbers(SparseRows.stack([known, wanted]))
    position = np.full(len(numbers) + 1, -1)
    position[numbers[: len(known)]] = np.arange(len(known))
    return position[numbers[len(known) :]]
