"""Numbering the distinct rows of an array of small integers."""

import numpy as np

from toricperm_backends.sparse_rows import Array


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
