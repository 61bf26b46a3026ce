"""Log-linear models of contingency tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from toricperm._core.checks import as_list
from toricperm._core.lazy_sequence import LazySequence
from toricperm._core.wording import format_count
from toricperm.data.labels import Cell
from toricperm.data.matrices import integer_array
from toricperm.errors import InputError
from toricperm.models.base import ToricModel
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array, SparseRows, offsets


@dataclass(frozen=True, repr=False)
class TableModel(ToricModel):
    """Outcomes are the cells, in numpy's order, less the structural zeros. Axes and levels count from 0."""

    shape: tuple[int, ...]
    margins: tuple[tuple[int, ...], ...]
    structural_zeros: tuple[tuple[int, ...], ...] = ()

    @property
    def name(self) -> str:
        margins = "".join(f"[{','.join(map(str, margin))}]" for margin in self.margins)
        return f"{margins} of a {'x'.join(map(str, self.shape))} table"

    @property
    def outcome_count(self) -> int:
        return prod(self.shape) - len(self.structural_zeros)

    @cached_property
    def cells(self) -> tuple[Array, ...]:
        """The outcomes as a numpy index: `table[model.cells]` is the vector of counts."""
        size = prod(self.shape) * 8 * (len(self.shape) + 4 * len(self.margins))
        require_memory(size, f"the matrix of a table with {format_count(self.outcome_count)} cells")
        possible = np.ones(self.shape, bool)
        for cell in self.structural_zeros:
            possible[cell] = False
        return np.nonzero(possible)

    @property
    def outcomes(self) -> Sequence[Cell]:
        return LazySequence(self.outcome_count, self._cells_at)

    def _cells_at(self, columns: Sequence[int]) -> list[Cell]:
        return list(map(Cell, zip(*(axis[list(columns)].tolist() for axis in self.cells), strict=True)))

    def _margin_rows(self, margin: tuple[int, ...]) -> SparseRows:
        """Return a row for each cell of this margin that has an outcome in it."""
        code = np.zeros(len(self.cells[0]), np.int64)
        for axis in margin:
            code = code * self.shape[axis] + self.cells[axis]
        sizes = np.bincount(code)
        columns = np.argsort(code, kind="stable").astype(np.int32)
        return SparseRows(offsets(sizes[sizes > 0]), columns, np.ones(len(code), np.int64), len(code))

    @cached_property
    def design(self) -> SparseRows:
        return SparseRows.stack([self._margin_rows(margin) for margin in self.margins])

    @cached_property
    def statistics(self) -> Sequence[str]:
        return tuple(
            ",".join(str(level) if axis in margin else "+" for axis, level in enumerate(cell))
            for margin in self.margins
            for rows in [self._margin_rows(margin)]
            for cell in self._cells_at(rows.columns[rows.starts[:-1]].tolist())
        )


def _zero_cells(zeros: Any, shape: tuple[int, ...]) -> tuple[tuple[int, ...], ...]:
    if isinstance(zeros, set | frozenset):
        zeros = list(zeros)
    cells = integer_array(zeros, "structural_zeros")
    if np.asarray(zeros).dtype == bool:
        if cells.shape != shape:
            raise InputError(f"the mask of structural zeros has shape {cells.shape}, but the table {shape}")
        cells = np.argwhere(cells)
    if cells.size and (cells.ndim != 2 or cells.shape[1] != len(shape)):
        raise InputError(f"structural_zeros must be a boolean mask, or cells of {len(shape)} indices each")
    listed = sorted(set(map(tuple, cells.tolist()))) if cells.size else []
    for cell in listed:
        if not all(0 <= level < size for level, size in zip(cell, shape, strict=True)):
            raise InputError(f"the structural zero {cell} is outside the table; levels count from 0")
    if len(listed) == prod(shape):
        raise InputError("every cell of the table is a structural zero")
    return tuple(listed)


def table_model(
    shape: Sequence[int], margins: Iterable[Iterable[int] | int] | None = None, structural_zeros: Any = ()
) -> TableModel:
    """Return the model whose statistics are the margins on the given sets of axes, counted from 0.

    Without `margins`, the axes are independent. `structural_zeros` is a list of cells or a boolean mask.
    """
    sizes = integer_array(shape, "the table's shape")
    if sizes.ndim != 1 or sizes.size == 0 or (sizes < 1).any():
        raise InputError(f"the table's shape must be a list of positive sizes, not {shape!r}")
    kept = []
    for margin in range(len(sizes)) if margins is None else as_list(margins, "the margins"):
        axes = integer_array(list(margin) if isinstance(margin, Iterable) else [margin], "a margin").tolist()
        if not all(axis in range(len(sizes)) for axis in axes):
            raise InputError(f"the margin {margin!r} names an axis outside 0 to {len(sizes) - 1}")
        kept.append(tuple(sorted(set(axes))))
    if not kept:
        raise InputError("a table model needs a margin; the margin () fixes only the total")
    dimensions = tuple(sizes.tolist())
    return TableModel(dimensions, tuple(kept), _zero_cells(structural_zeros, dimensions))
