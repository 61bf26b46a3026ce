"""A model or a matrix, and a basis or a list of moves, in whichever form the caller has them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from toricperm.algebra.integer_matrices import as_rows
from toricperm_backends.sparse_rows import SparseRows


def design_of(source: Any) -> SparseRows:
    """Return the matrix of a model or a basis, or the matrix itself."""
    return as_rows(getattr(source, "design", source))


def labels_of(source: Any, width: int) -> Sequence[Any]:
    """Return the names of the columns: a model's outcomes, or else the numbers from 1."""
    return getattr(source, "outcomes", None) or getattr(source, "labels", None) or range(1, width + 1)


def move_rows(moves: Any, width: int) -> SparseRows:
    """Take a basis, a list of binomials, or a matrix with one move a row."""
    if isinstance(moves, list | tuple):
        moves = [move.to_array() if hasattr(move, "to_array") else move for move in moves]
    return as_rows(getattr(moves, "moves", moves), "the moves", width)


def with_ones(matrix: SparseRows) -> SparseRows:
    """Append the row that stands for the normalising constant of a probability model."""
    return SparseRows.stack([matrix, SparseRows.from_dense(np.ones((1, matrix.width), np.int64))])
