"""Whatever a user passes as a matrix or vector, as exact integers."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from toricperm._core.types import Listable, PandasObject, ScipySparse, Vector
from toricperm.errors import InputError
from toricperm_backends.sparse_rows import Array, SparseRows, exact_array

_LARGEST_EXACT_FLOAT = 2**53


@dataclass(frozen=True)
class LabelledMatrix:
    """A matrix with the names that a file or a data frame gave to its rows and columns.

    Attributes
    ----------
    numbers : SparseRows
        The entries.
    row_names, column_names : tuple of str
        The names, or none if there were none.
    """

    numbers: SparseRows
    row_names: tuple[str, ...] = ()
    column_names: tuple[str, ...] = ()


MatrixLike = Sequence[Vector] | Listable | PandasObject | ScipySparse | SparseRows | LabelledMatrix
"""Nested lists, or a numpy, scipy, pandas or sympy matrix, of integers."""


def _whole(value: Any, what: str) -> int:
    if isinstance(value, Integral | np.bool_):
        return int(value)
    if not isinstance(value, Real) or value != value or value in (np.inf, -np.inf) or value % 1:
        raise InputError(f"{what} must hold integers, but holds {value!r}")
    if isinstance(value, float | np.floating) and abs(value) > _LARGEST_EXACT_FLOAT:
        raise InputError(f"{what} holds {value!r}, too large for a float to give exactly; pass integers")
    return int(float(value)) if isinstance(value, np.floating) else int(value)  # type: ignore[call-overload]


def integer_array(values: Any, what: str) -> Array:
    """Return an array of any shape as int64 or Python integers. Whole floats pass; nothing is rounded."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"the rows of {what} differ in length") from None
    if array.dtype.kind in "biu":
        return exact_array(array)
    if array.dtype.kind == "f" and ((abs(array) < _LARGEST_EXACT_FLOAT) & (np.rint(array) == array)).all():
        return array.astype(np.int64)
    # numpy turns a list with large integers into floats, so go back to what was given.
    entries = np.array(values, dtype=object)
    whole = np.array([_whole(entry, what) for entry in entries.flat], dtype=object)
    return exact_array(whole.reshape(entries.shape))


def as_rows(matrix: Any, what: str = "the matrix", width: int | None = None) -> SparseRows:
    """Take nested lists, or a numpy, scipy, pandas or sympy matrix. `width` is its required width."""
    if isinstance(matrix, SparseRows | LabelledMatrix):
        rows = matrix if isinstance(matrix, SparseRows) else matrix.numbers
    elif hasattr(matrix, "tocoo") and matrix.ndim == 2:
        entries = matrix.tocoo()
        rows = SparseRows.from_entries(entries.row, entries.col, integer_array(entries.data, what), matrix.shape)
    else:
        dense = integer_array(matrix, what)
        if dense.ndim != 2 and not (width and dense.size == 0):
            raise InputError(f"{what} must be a list of rows of equal length, such as [[1, 1, 1], [0, 1, 2]]")
        rows = SparseRows.from_dense(dense, width)
    if width is not None and rows.width != width:
        raise InputError(f"{what} must have {width} columns, not {rows.width}")
    if rows.width == 0:
        raise InputError(f"{what} has no columns")
    return rows


def labelled(matrix: Any, what: str = "the matrix", width: int | None = None) -> LabelledMatrix:
    """Take a matrix in any form, and keep the names of a data frame's rows and columns."""
    rows = as_rows(matrix, what, width)
    if isinstance(matrix, LabelledMatrix):
        return matrix
    if not hasattr(matrix, "iloc"):
        return LabelledMatrix(rows)
    return LabelledMatrix(rows, axis_names(matrix.index), axis_names(matrix.columns))


def axis_names(axis: Any) -> tuple[str, ...]:
    """Return the labels of a pandas axis as text, or none if they are the default 0, 1, 2, ..."""
    labels = axis.tolist()
    if labels == list(range(len(labels))):
        return ()
    return tuple(",".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in labels)
