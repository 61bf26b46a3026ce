"""Finding sparse rows among others."""

import numpy as np

from toricperm_backends.row_order import ranked_rows
from toricperm_backends.sparse_rows import Array, SparseRows


def positions_in(known: SparseRows, wanted: SparseRows) -> Array:
    """Return for each wanted row the position of an equal known row, or -1."""
    first, places = ranked_rows(SparseRows.stack([known, wanted]))
    return np.where(first < len(known), first, -1)[places[len(known) :]]
