"""Faces of the cone over the columns of a matrix, by linear programming."""

from typing import Any

import numpy as np

from toricperm.errors import CouldNotFinish
from toricperm_backends.sparse_rows import Array, SparseRows


def facial_set(matrix: Any, support: Array) -> Array:
    """Mark the columns on the smallest face of the cone that holds the columns marked by `support`.

    These are the cells with a positive fitted value, for any counts with that support. `matrix` is a
    `SparseRows`, a scipy matrix or an array; the caller adds the all-ones row if its rows do not span it.
    """
    return exposing_functional(matrix, support)[0]


def exposing_functional(matrix: Any, support: Array) -> tuple[Array, Array]:
    """Return the facial set, and floats c, one a row, with cA = 0 on it and cA >= 1 off it.

    Functionals that vanish on the support and are nowhere negative form a cone, so one of them is at least 1
    on every column on which any is positive. Maximising the sum of min(cA, 1) finds it.
    """
    from scipy import sparse
    from scipy.optimize import linprog

    if isinstance(matrix, SparseRows):
        matrix = matrix.with_values(matrix.values.astype(float)).to_scipy()
    columns = sparse.csr_array(sparse.csr_array(matrix, dtype=float).T)
    support = np.asarray(support, bool)
    rows, unknown = columns.shape[1], np.flatnonzero(~support)
    if not len(unknown) or not columns.nnz:
        return np.ones(len(support), bool), np.zeros(rows)
    scale = 1 / np.maximum(abs(columns).max(axis=0).toarray().ravel(), 1)
    columns = columns @ sparse.diags_array(scale)
    known = columns[np.flatnonzero(support)]
    solution = linprog(
        np.concatenate([np.zeros(rows), -np.ones(len(unknown))]),
        A_ub=sparse.hstack([-columns[unknown], sparse.eye_array(len(unknown))]),
        b_ub=np.zeros(len(unknown)),
        A_eq=sparse.hstack([known, sparse.csr_array((known.shape[0], len(unknown)))]),
        b_eq=np.zeros(known.shape[0]),
        bounds=[(None, None)] * rows + [(0, 1)] * len(unknown),
    )
    if not solution.success:
        raise CouldNotFinish(f"the linear programme for the facial set failed: {solution.message}")
    face = support.copy()
    face[unknown] = solution.x[rows:] < 0.5
    return face, solution.x[:rows] * scale
