"""A model or a matrix, and a basis or a list of moves, in whichever form the caller has them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from toricperm.algebra.bases.binomial import Binomial
from toricperm.data.matrices import as_rows
from toricperm.errors import InputError
from toricperm_backends.sparse_rows import Array, SparseRows, exact_array


def design_of(source: Any) -> SparseRows:
    """Return the matrix of a model or a basis, or the matrix itself."""
    return as_rows(getattr(source, "design", source))


def labels_of(source: Any, width: int) -> Sequence[Any]:
    """Return the names of the columns: a model's outcomes, or else the numbers from 1."""
    return getattr(source, "outcomes", None) or getattr(source, "labels", None) or range(1, width + 1)


def move_rows(moves: Any, width: int) -> SparseRows:
    """Take a basis, any iterable of binomials, or a matrix with one move a row."""
    if isinstance(moves, Iterator | list | tuple | set):
        moves = iter(moves)
        head = list(islice(moves, 1))
        if head and isinstance(head[0], Binomial):
            return _binomial_rows(chain(head, moves), width)
        moves = [*head, *moves]
    return as_rows(getattr(moves, "moves", moves), "the moves", width)


def _binomial_rows(binomials: Iterable[Binomial], width: int) -> SparseRows:
    lengths, columns, values = [], [], []
    for binomial in binomials:
        lengths.append(len(binomial.plus) + len(binomial.minus))
        for sign, side in ((1, binomial.plus), (-1, binomial.minus)):
            columns += [column for column, _ in side]
            values += [sign * power for _, power in side]
    if max(columns, default=0) >= width:
        raise InputError(f"a move has a variable beyond the {width} columns of the matrix")
    rows = np.repeat(np.arange(len(lengths)), lengths)
    return SparseRows.from_entries(rows, np.array(columns, int), exact_array(values), (len(lengths), width))


def with_ones(matrix: SparseRows) -> SparseRows:
    """Append the row that stands for the normalising constant of a probability model."""
    return SparseRows.stack([matrix, SparseRows.from_dense(np.ones((1, matrix.width), np.int64))])


def columns_at(matrix: SparseRows, columns: Array) -> SparseRows:
    """Return the matrix of these distinct columns, in this order."""
    position = np.full(matrix.width, -1)
    position[columns] = np.arange(len(columns))
    return matrix.where(position[matrix.columns] >= 0).renumbered(position, len(columns))
