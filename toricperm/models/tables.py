"""Log-linear models of contingency tables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from toricperm._core.checks import as_list
from toricperm._core.lazy_sequence import LazySequence
from toricperm._core.types import Listable, NetworkxGraph
from toricperm._core.wording import format_count, listing
from toricperm._io.archive import storable
from toricperm.data.contingency import ContingencyTable
from toricperm.data.labels import Cell
from toricperm.data.matrices import integer_array
from toricperm.errors import InputError
from toricperm.estimation.estimate import Estimate, Options
from toricperm.models.base import ToricModel
from toricperm.models.table_labels import table_of
from toricperm_backends.budget import Budget, require_memory
from toricperm_backends.sparse_rows import Array, SparseRows, offsets


@storable("table model")
@dataclass(frozen=True, repr=False)
class TableModel(ToricModel):
    """A log-linear model of a contingency table. `table_model` makes one.

    Its outcomes are the cells in numpy's order, less the structural zeros. Axes and levels count from 0.

    Attributes
    ----------
    shape : tuple of int
        The number of levels on each axis.
    margins : tuple
        The sets of axes whose margins are the statistics.
    structural_zeros : tuple
        The cells that cannot occur.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.table_model((2, 3, 4), [(0, 1), (1, 2)]).name
    '[0,1][1,2] of a 2x3x4 table'
    """

    shape: tuple[int, ...]
    margins: tuple[tuple[int, ...], ...]
    structural_zeros: tuple[tuple[int, ...], ...] = ()

    @property
    def name(self) -> str:
        """The margins and the shape."""
        margins = "".join(f"[{','.join(map(str, margin))}]" for margin in self.margins)
        return f"{margins} of a {'x'.join(map(str, self.shape))} table"

    @property
    def outcome_count(self) -> int:
        """The number of cells that can occur."""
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
        """The cells that can occur."""
        return LazySequence(self.outcome_count, self._cells_at)

    def _cells_at(self, columns: Sequence[int]) -> list[Cell]:
        return list(map(Cell, zip(*(axis[list(columns)].tolist() for axis in self.cells), strict=True)))

    def arranged(self, values: object, what: str = "a count") -> Array:
        """List a value for each cell that can occur, in numpy's order.

        Parameters
        ----------
        values : array, data frame, series or dict
            A table of the model's shape; a series or dict with one level of labels for each axis, as
            ``value_counts()`` gives; or one value for each outcome, in their order.
        what : str
            What one value is, for the message if they are refused.
        """
        if isinstance(values, ContingencyTable):
            raise InputError("this model goes by position; make one by name with log_linear_model, or pass the counts")
        table = table_of(values, self.shape, symmetric=not self.structural_zeros)
        if table is None:
            return super().arranged(values, what)
        if np.count_nonzero(table) > np.count_nonzero(table[self.cells]):
            raise InputError(f"the table has {what} in a structural zero")
        return table[self.cells]

    def _codes(self, margin: tuple[int, ...]) -> Array:
        """Return for each outcome the number of the cell of this margin that it lies in."""
        codes = np.zeros(len(self.cells[0]), np.int64)
        for axis in margin:
            codes = codes * self.shape[axis] + self.cells[axis]
        return codes

    def _margin_rows(self, margin: tuple[int, ...]) -> SparseRows:
        """Return a row for each cell of this margin that has an outcome in it."""
        return rows_of_classes(self._codes(margin))

    def _decomposition(self) -> list[tuple[tuple[int, ...], tuple[int, ...]]] | None:
        """Order the margins so that what each shares with the earlier ones lies in one of those, and say what that is.

        The margin that shares most comes next, which finds such an order if there is any (Tarjan and Yannakakis, 1984).
        """
        sets = set(map(frozenset, self.margins))
        waiting = sorted((each for each in sets if not any(each < other for other in sets)), key=sorted)
        order, earlier, seen = [], list[frozenset[int]](), frozenset[int]()
        while waiting:
            waiting.remove(margin := max(waiting, key=lambda each: len(each & seen)))
            if earlier and not any(margin & seen <= each for each in earlier):
                return None
            order.append((tuple(sorted(margin)), tuple(sorted(margin & seen))))
            earlier.append(margin)
            seen |= margin
        return order

    def _estimate(self, data: Any, options: Options, budget: Budget) -> Estimate:
        """A decomposable model's fit is the product of its margins, over those of what they share."""
        steps = None if self.structural_zeros or options.method else self._decomposition()
        if not steps or len(set().union(*self.margins)) < len(self.shape):
            return super()._estimate(data, options, budget)
        from toricperm.estimation.toric.law import PathLaw

        logs, live, free, dimension = np.zeros(len(data)), np.ones(len(data), bool), 0, 0
        for step in steps:
            for sign, margin in zip((1, -1), step, strict=True):
                sums = np.bincount(codes := self._codes(margin), data)
                logs += sign * np.log(sums.clip(1))[codes]
                live &= sums[codes] > 0
                free, dimension = free + sign * int(np.count_nonzero(sums)), dimension + sign * len(sums)
        law = PathLaw(self._graph, np.where(live, logs, -np.inf))
        return Estimate(law, "closed form", free, dimension, on_boundary=not live.all())

    @cached_property
    def design(self) -> SparseRows:
        """The matrix, exactly."""
        return SparseRows.stack([self._margin_rows(margin) for margin in self.margins])

    @cached_property
    def statistics(self) -> Sequence[str]:
        """The cells of the margins, with + on each axis that is summed over."""
        return tuple(
            ",".join(str(level) if axis in margin else "+" for axis, level in enumerate(cell))
            for margin in self.margins
            for rows in [self._margin_rows(margin)]
            for cell in self._cells_at(rows.columns[rows.starts[:-1]].tolist())
        )


def rows_of_classes(codes: Array) -> SparseRows:
    """Return a row for each code that occurs, with a 1 in each column that has it."""
    sizes, columns = np.bincount(codes), np.argsort(codes, kind="stable").astype(np.int32)
    return SparseRows(offsets(sizes[sizes > 0]), columns, np.ones(len(codes), np.int64), len(codes))


def masked_cells(zeros: Any, shape: tuple[int, ...]) -> tuple[tuple[int, ...], ...]:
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


def cliques(graph: Any) -> list[list[Any]]:
    """The margins of a graphical model are the maximal cliques of its graph."""
    import networkx

    if graph.is_directed():
        raise InputError("the graph of a log-linear model is undirected; for a directed one, see bayesian_network")
    return list(networkx.find_cliques(graph))


def _numbered_cliques(graph: Any, axes: int) -> list[list[int]]:
    found = cliques(graph)
    if set(graph) != set(range(axes)):
        raise InputError(f"the nodes of the graph must be the axes 0 to {axes - 1}, each once, not {listing(graph)}")
    return sorted(map(sorted, found))


def table_model(
    shape: Sequence[int],
    margins: Iterable[Iterable[int] | int] | NetworkxGraph | None = None,
    structural_zeros: Iterable[Sequence[int]] | Listable = (),
) -> TableModel:
    """Return the log-linear model of a contingency table that fixes the given margins.

    Axes and levels go by number. `log_linear_model` takes names and formulas.

    Parameters
    ----------
    shape : list of int
        The number of levels on each axis.
    margins : list or networkx.Graph, optional
        Sets of axes, counted from 0. A graph on the axes stands for its maximal cliques, which gives the graphical
        model. By default the axes are independent.
    structural_zeros : list of cells, or boolean array
        The cells that cannot occur. They get no column.

    Returns
    -------
    TableModel
        The model.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.fit(tp.table_model((2, 2)), [[30, 10], [15, 25]]).expected().round(1)
    array([22.5, 17.5, 22.5, 17.5])
    >>> import networkx
    >>> tp.table_model((2, 2, 2), networkx.path_graph(3)).margins
    ((0, 1), (1, 2))
    """
    sizes = integer_array(shape, "the table's shape")
    if sizes.ndim != 1 or sizes.size == 0 or (sizes < 1).any():
        raise InputError(f"the table's shape must be a list of positive sizes, not {shape!r}")
    if hasattr(margins, "is_directed"):
        margins = _numbered_cliques(margins, len(sizes))
    elif isinstance(margins, Mapping) or hasattr(margins, "iloc"):
        raise InputError("the margins are a list of sets of axes, such as [(0, 1), (1, 2)], or a networkx graph")
    kept = []
    for margin in range(len(sizes)) if margins is None else as_list(margins, "the margins"):
        axes = integer_array(list(margin) if isinstance(margin, Iterable) else [margin], "a margin").tolist()
        if not all(axis in range(len(sizes)) for axis in axes):
            raise InputError(f"the margin {margin!r} names an axis outside 0 to {len(sizes) - 1}")
        kept.append(tuple(sorted(set(axes))))
    if not kept:
        raise InputError("a table model needs a margin; the margin () fixes only the total")
    dimensions = tuple(sizes.tolist())
    return TableModel(dimensions, tuple(kept), masked_cells(structural_zeros, dimensions))
