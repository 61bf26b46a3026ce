"""A contingency table from an array, a data frame, a series or a dict, with its shape and labels respected."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from toricperm._core.wording import listing
from toricperm._io.cells import TOTAL_NAME
from toricperm.errors import InputError
from toricperm_backends.sparse_rows import Array


def table_of(values: Any, shape: tuple[int, ...], *, symmetric: bool) -> Array | None:
    """Return the table of this shape, or None if the values are a vector, with at most one label each.

    A model is `symmetric` if it stays the same when the levels of an axis are put in another order.
    """
    if isinstance(values, Mapping) and values and all(isinstance(key, tuple) or len(shape) == 1 for key in values):
        import pandas

        values = pandas.Series(list(values.values()), pandas.Index(list(values)))
    if hasattr(values, "columns") and values.shape[1] == 1 and values.shape != shape:
        values = values.iloc[:, 0]
    if hasattr(values, "columns"):
        if values.index.nlevels + values.columns.nlevels == 2:
            return _of_frame(values, shape, symmetric)
        values = values.stack(list(range(values.columns.nlevels)), future_stack=True)
    if hasattr(values, "iloc"):
        return None if values.index.nlevels == 1 < len(shape) else _of_series(values, shape, symmetric)
    return None if isinstance(values, Mapping) else _of_array(values, shape)


def _of_array(values: Any, shape: tuple[int, ...]) -> Array | None:
    table = values if isinstance(values, np.ndarray) else np.array(values, object)
    if table.squeeze().shape == tuple(size for size in shape if size > 1):
        return np.asarray(table).reshape(shape)
    if table.squeeze().ndim <= 1:
        return None
    advice = "; put its axes in the model's order" * (sorted(table.shape) == sorted(shape))
    raise InputError(f"the table has the shape {table.shape}, but the model is for the shape {shape}{advice}")


def _are_indices(labels: list[Any], size: int) -> bool:
    return all(isinstance(label, Real) and label in range(size) for label in labels)


def _refuse_totals(table: Array, axis: int, labels: list[Any]) -> None:
    for level, label in enumerate(labels):
        if TOTAL_NAME.fullmatch(str(label)) and (2 * table.take(level, axis) == table.sum(axis)).all():
            raise InputError(f'"{label}" on axis {axis} holds the totals; leave it out of the table and of its shape')


def _of_frame(frame: Any, shape: tuple[int, ...], symmetric: bool) -> Array | None:
    """A frame's levels are taken as it lays them out, unless they are the indices 0, 1, ... in another order."""
    rows, columns = frame.index.tolist(), frame.columns.tolist()
    if any(dtype.kind not in "biuf" for dtype in frame.infer_objects().dtypes) and frame.shape != shape:
        raise InputError(
            "this data frame is no table of counts; pass frame.value_counts(), "
            "or a series of counts with a level of its index for each axis"
        )
    for axis, labels in enumerate((rows, columns)):
        _refuse_totals(frame.to_numpy(), axis, labels)
        if len(set(labels)) < len(labels):
            raise InputError(f"two levels on axis {axis} have the same label; add them up, or name them apart")
        if _are_indices(labels, len(labels)):
            frame = frame.sort_index(axis=axis)
    if not symmetric and set(rows) == set(columns) and frame.index.tolist() != frame.columns.tolist():
        raise InputError("the rows and the columns have the same labels in different orders; put them in one order")
    if (table := _of_array(frame.to_numpy(), shape)) is None:
        raise InputError(f"the data frame has the shape {frame.shape}, but the model is for the shape {shape}")
    return table


def _of_series(series: Any, shape: tuple[int, ...], symmetric: bool) -> Array:
    """Levels that are not the indices 0, 1, ... are sorted, or put in the order of their categories."""
    index, cell, named = series.index, [], {}
    if index.nlevels != len(shape):
        raise InputError(f"the counts have {index.nlevels} levels of labels, but the table has {len(shape)} axes")
    if not index.is_unique:
        raise InputError(f"the cell {index[index.duplicated()][0]} is given twice; add up its counts")
    for axis, size in enumerate(shape):
        codes, distinct = index.get_level_values(axis).factorize(sort=True, use_na_sentinel=False)
        labels = distinct.tolist()
        if _are_indices(labels, size):
            codes = np.array(labels, int)[codes]
        elif len(labels) != size:
            raise InputError(
                f"axis {axis} has {size} levels in the model, but {len(labels)} in the counts: {listing(labels)}"
            )
        elif not symmetric:
            raise InputError(
                f"the structural zeros are given by position, and nothing says which of {listing(labels)} is which; "
                "label the levels 0, 1, ..., or pass an array"
            )
        else:
            named[axis] = labels
        cell.append(codes)
    table = np.zeros(shape, object)
    table[tuple(cell)] = series.to_numpy(object)
    for axis, labels in named.items():
        _refuse_totals(table, axis, labels)
    return table
