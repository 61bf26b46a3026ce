"""Term orders as `Backend.groebner` defines them: rows of weights, then reverse lexicographic."""

import numpy as np

from toricperm_backends.sparse_rows import SparseRows


def leading_first(moves: SparseRows, order: SparseRows) -> SparseRows:
    """Return the moves, none of which is zero, with the sign that makes the leading term positive."""
    sign = np.zeros(len(moves), np.int64)
    for index in range(len(order)):
        tied = np.flatnonzero(sign == 0)
        if not len(tied):
            break
        sign[tied] = np.sign(moves.take(tied).dot(order.take(np.array([index])).to_dense()[0]))
    sign[sign == 0] = -np.sign(moves.values[moves.starts[1:][sign == 0] - 1])
    return moves.with_values(moves.values * np.repeat(sign, moves.lengths))
