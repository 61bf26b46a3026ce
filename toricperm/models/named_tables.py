"""Log-linear models of tables whose factors and levels have names."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from itertools import combinations, product
from typing import Any

import numpy as np

from toricperm._core.checks import as_list, is_frame
from toricperm._core.display import Summary
from toricperm._core.types import Listable, NetworkxGraph, PandasObject
from toricperm._core.wording import format_count, listing, shortened
from toricperm._io.archive import storable
from toricperm._io.text_files import cell_text
from toricperm.data.contingency import ContingencyTable, cell_name, factor_position
from toricperm.data.labels import Cell
from toricperm.data.readers.contingency.reader import Reading, TableLike, table_from
from toricperm.errors import InputError
from toricperm.estimation.estimate import Estimate, Options, Parameters
from toricperm.models.formula import formula_terms, names_in_formula, written
from toricperm.models.matrix_model import matrix_model
from toricperm.models.tables import TableModel, cliques, masked_cells, rows_of_classes
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array, SparseRows

Terms = str | Iterable[Iterable[str] | str] | NetworkxGraph
Zeros = str | Iterable[Sequence[Hashable] | Mapping[str, Hashable]] | Mapping[str, Hashable] | Listable | PandasObject

SQUARE_MODELS = ("symmetry", "quasi-symmetry", "quasi-independence")
MODEL_NAMES = ("independence", "saturated", *SQUARE_MODELS)


@storable("named table model")
@dataclass(frozen=True, repr=False)
class NamedTableModel(TableModel):
    """A log-linear model of a table with names. `log_linear_model` makes one, and so does `analyse_table`.

    Its outcomes are tuples of levels, so moves, parameters and residuals all carry the names.

    Attributes
    ----------
    shape, margins, structural_zeros : tuple
        As for `TableModel`, by position.
    factors, levels : tuple
        The name of each axis, and the names along it.
    square : str or None
        "symmetry", "quasi-symmetry" or "quasi-independence", for these models of a square table.

    Examples
    --------
    >>> import toricperm as tp
    >>> model = tp.log_linear_model({"arm": ["drug", "placebo"], "outcome": ["cured", "ill"]})
    >>> model.name, model.markov_basis()[0]
    ('arm + outcome', x[drug,cured]*x[placebo,ill] - x[drug,ill]*x[placebo,cured])
    """

    factors: tuple[str, ...] = ()
    levels: tuple[tuple[str, ...], ...] = ()
    square: str | None = None

    @property
    def name(self) -> str:
        """The formula, or the name of a model of a square table."""
        return self.square or written(self.margins, self.factors)

    def _cells_at(self, columns: Sequence[int]) -> list[Cell]:
        return [Cell(self._levels_at(cell)) for cell in super()._cells_at(columns)]  # type: ignore[arg-type]

    def _levels_at(self, cell: Sequence[int]) -> list[str]:
        return [levels[level] for levels, level in zip(self.levels, cell, strict=True)]

    def _worded(self, axes: Sequence[int], column: int) -> str:
        return cell_name([self.factors[k] for k in axes], [self.levels[k][self.cells[k][column]] for k in axes])

    def _square_classes(self) -> tuple[SparseRows, list[str]]:
        """Return the rows that a model of a square table has beside its margins, and their labels."""
        if self.square is None:
            return SparseRows.empty(self.outcome_count), []
        low, high = np.minimum(*self.cells), np.maximum(*self.cells)
        rows = rows_of_classes(low * self.shape[0] + high)
        if self.square == "quasi-independence":
            rows = rows.take(np.flatnonzero((low == high)[rows.columns[rows.starts[:-1]]]))
        pairs = [(self.levels[0][low[k]], self.levels[0][high[k]]) for k in rows.columns[rows.starts[:-1]].tolist()]
        return rows, [f"both {first}" if first == second else f"{first} with {second}" for first, second in pairs]

    @cached_property
    def design(self) -> SparseRows:
        """The matrix, exactly."""
        return SparseRows.stack([*map(self._margin_rows, self.margins), self._square_classes()[0]])

    @cached_property
    def statistics(self) -> Sequence[str]:
        """The cells of the margins, and then the diagonal cells or the pairs of mirrored cells."""
        margins = [
            self._worded(margin, column)
            for margin in self.margins
            for rows in [self._margin_rows(margin)]
            for column in rows.columns[rows.starts[:-1]].tolist()
        ]
        return (*margins, *self._square_classes()[1])

    def _decomposition(self) -> list[tuple[tuple[int, ...], tuple[int, ...]]] | None:
        return None if self.square else super()._decomposition()

    def _parameters(self, estimate: Estimate, data: Any, options: Options, budget: Budget) -> Parameters:
        """Contrast each level with the first that has cases, as R and statsmodels do with the first."""
        terms = {term for margin in self.margins for k in range(len(margin)) for term in combinations(margin, k + 1)}
        bases, parts, labels = [axis[data > 0].min() for axis in self.cells], [], []
        for term in sorted(terms, key=lambda term: (len(term), term)):
            rows = self._margin_rows(term)
            firsts = rows.columns[rows.starts[:-1]]
            kept = np.flatnonzero(np.all([self.cells[axis][firsts] != bases[axis] for axis in term], axis=0))
            parts.append(rows.take(kept))
            labels += [self._worded(term, column) for column in firsts[kept].tolist()]
        rows, names = self._square_classes()
        if self.square != "quasi-independence":
            # The pairs that the main effects, or in their absence the total, already account for.
            firsts = rows.columns[rows.starts[:-1]]
            low = np.minimum(*self.cells)[firsts] if self.square else firsts
            kept = np.flatnonzero(low > 0) if self.margins else np.arange(1, len(rows))
            rows, names = rows.take(kept), [names[row] for row in kept.tolist()]
        if not labels + names:
            return super()._parameters(estimate, data, options, budget)
        contrasts = matrix_model(SparseRows.stack([*parts, rows]), statistics=labels + names)
        return contrasts._parameters(estimate, data, options, budget)

    def arranged(self, values: object, what: str = "a count") -> Array:
        """List a value for each cell that can occur, in numpy's order.

        Parameters
        ----------
        values : ContingencyTable, data frame, series, dict or array
            Factors and levels are matched to the model's by name. An array must have the model's shape.
        what : str
            What one value is, for the message if they are refused.
        """
        if isinstance(values, ContingencyTable):
            values = self._whole(values)
        elif isinstance(values, Mapping) or hasattr(values, "iloc"):
            values = self._by_labels(values)
        if (whole := np.asarray(values, object)).shape == self.shape:
            for cell in self.structural_zeros:
                if value := whole[cell]:
                    name = cell_name(self.factors, self._levels_at(cell))
                    raise InputError(f"the cell {name} is a structural zero, but has {what} of {value}")
        return super().arranged(values, what)

    def _axes_of(self, names: Sequence[Any]) -> list[int]:
        """Return the model's axis for each of the data's: by its name, or else by its place."""
        if len(names) != len(self.factors):
            raise InputError(f"the data have the factors {listing(names)}, but the model has {listing(self.factors)}")
        axes = [self.factors.index(name) if name in self.factors else None for name in map(cell_text, names)]
        free = [axis for axis in range(len(axes)) if axis not in axes]
        return [free.pop(0) if axis is None else axis for axis in axes]

    def _placed(self, axis: int, labels: Iterable[Any]) -> list[int]:
        return [
            factor_position(cell_text(label), self.levels[axis], f"level of {self.factors[axis]}") for label in labels
        ]

    def _whole(self, table: ContingencyTable) -> Array:
        axes, whole = self._axes_of(table.factors), np.zeros(self.shape, np.int64)
        places = [self._placed(axis, levels) for axis, levels in zip(axes, table.levels, strict=True)]
        np.add.at(whole.transpose(axes), np.ix_(*places), table.counts)
        zeros = set(self.structural_zeros)
        for blank in table.blanks:
            cell = tuple(places[axes.index(axis)][blank[axes.index(axis)]] for axis in range(len(axes)))
            if cell not in zeros:
                name = cell_name(self.factors, self._levels_at(cell))
                raise InputError(f"the count of {name} is missing; write 0, or name the cell as a structural zero")
        return whole

    def _by_labels(self, values: Any) -> Array:
        """The values may be probabilities or a move's entries, so they do not go through the reader of counts."""
        import pandas

        if hasattr(values, "columns"):
            values = values.stack(list(range(values.columns.nlevels)), future_stack=True)
        index = (series := pandas.Series(values)).index
        if not index.is_unique:
            raise InputError(f"the cell {index[index.duplicated()][0]} is given twice")
        axes, whole = self._axes_of(index.names), np.zeros(self.shape, object)
        cells = [self._placed(axis, index.get_level_values(level)) for level, axis in enumerate(axes)]
        whole.transpose(axes)[tuple(cells)] = series.to_numpy(object)
        return whole

    def _checked(self, data: Any) -> Any:
        if isinstance(data, str | os.PathLike) or is_frame(data):
            data = table_from(data, Reading(), self.factors)
        return super()._checked(data)

    def with_terms(self, terms: Terms) -> NamedTableModel:
        """Return another model of the same cells.

        Parameters
        ----------
        terms : str, list or networkx.Graph
            A formula, a model's name, margins or a graph, as for `log_linear_model`.
        """
        return _with_terms(self, terms, by_position=self.square is not None)

    def summary(self) -> Summary:
        """Return what the model prints."""
        facts = [(factor, shortened(listing(levels))) for factor, levels in zip(self.factors, self.levels, strict=True)]
        zeros = [("structural zeros", format_count(len(self.structural_zeros)))] * bool(self.structural_zeros)
        return Summary(f"Log-linear model {self.name}", facts + zeros)


def model_name(terms: Any) -> str | None:
    """Return the name of a model, if that is what these terms are."""
    name = "-".join(terms.lower().replace("_", " ").split()) if isinstance(terms, str) else None
    return next((known for known in MODEL_NAMES if name in (known, known.replace("-", ""))), None)


def factors_named(terms: Any) -> list[str]:
    """Return the factors that a formula, a graph or margins name. A model's name names none."""
    if terms is None or model_name(terms):
        return []
    if isinstance(terms, str):
        names = names_in_formula(terms)
        if len(names) == 1 and (close := get_close_matches(names[0].lower(), MODEL_NAMES, 1, 0.85)):
            raise InputError(f'there is no model "{terms}"; did you mean {close[0]}?')
        return names
    margins = [list(terms)] if hasattr(terms, "is_directed") else _listed_margins(terms)
    return [cell_text(name) for margin in margins for name in margin]


def _listed_margins(terms: Any) -> list[list[Any]]:
    return [[each] if np.isscalar(each) else as_list(each, "a margin") for each in as_list(terms, "the model")]


def _with_terms(frame: NamedTableModel, terms: Any, by_position: bool) -> NamedTableModel:
    """Put a model on the cells of `frame`. The levels of a square table may be paired `by_position`."""
    factors, name = frame.factors, "independence" if terms is None else model_name(terms)
    axes = range(len(factors))
    if name == "quasi-independence" and frame.structural_zeros:
        name = "independence"
    if name in SQUARE_MODELS:
        if len(factors) != 2:
            raise InputError(f"{name} is a model of two factors, but there are {listing(factors)}; choose two columns")
        first, second = frame.levels
        if first != second and not (by_position and len(first) == len(second) and not set(first) & set(second)):
            raise InputError(
                f"{name} needs the same levels on both sides, but {factors[0]} has {listing(first)}, "
                f"and {factors[1]} has {listing(second)}"
            )
        return replace(frame, margins=() if name == "symmetry" else ((0,), (1,)), square=name)
    if name:
        sets = {frozenset([axis]) for axis in axes} if name == "independence" else {frozenset(axes)}
    elif isinstance(terms, str):
        factors_named(terms)
        sets = formula_terms(terms, factors)
    else:
        if hasattr(terms, "is_directed"):
            terms = cliques(terms)
        sets = {
            frozenset(factor_position(cell_text(each), factors) for each in margin) for margin in _listed_margins(terms)
        }
    if missing := [factors[axis] for axis in axes if not any(axis in each for each in sets)]:
        raise InputError(f"the model leaves out {listing(missing)}; add each as a term, or leave it out of the table")
    margins = sorted(tuple(sorted(each)) for each in sets if not any(each < other for other in sets))
    return replace(frame, margins=tuple(margins), square=None)


def _diagonal(frame: NamedTableModel, by_position: bool) -> list[tuple[str, str]]:
    first, second = frame.levels if len(frame.levels) == 2 else ((), ("",))
    if shared := [(level, level) for level in first if level in second]:
        return shared
    if not by_position or len(first) != len(second):
        raise InputError("the table has no diagonal, which needs two factors with the same levels")
    return list(zip(first, second, strict=True))


def _zero_cells(zeros: Any, frame: NamedTableModel, by_position: bool) -> tuple[tuple[int, ...], ...]:
    if hasattr(zeros, "iloc"):
        zeros = frame._by_labels(zeros).astype(bool)
    zeros = [zeros] if isinstance(zeros, Mapping | str) else as_list(() if zeros is None else zeros, "the zeros")
    if len(zeros) == len(frame.factors) and all(map(np.isscalar, zeros)) and "diagonal" not in zeros:
        zeros = [zeros]
    marks = np.array(zeros, object)
    # Factors may have the levels True and False, and then these are cells.
    is_mask = marks.shape == frame.shape and all(isinstance(mark, bool | np.bool_) for mark in marks.flat)
    if is_mask and not (isinstance(zeros[0], tuple) and {"True", "False"} & set(frame.levels[0])):
        return masked_cells(marks.astype(bool), frame.shape)
    cells = set[tuple[int, ...]]()
    for zero in zeros:
        if isinstance(zero, str) and zero.strip().lower() == "diagonal":
            zeros += _diagonal(frame, by_position)
            continue
        if isinstance(zero, Mapping):
            named = {factor_position(cell_text(factor), frame.factors): level for factor, level in zero.items()}
        elif not isinstance(zero, Sized) or isinstance(zero, str) or len(zero) != len(frame.factors):
            raise InputError(f"the structural zero {zero!r:.60} must give a level for each of {listing(frame.factors)}")
        else:
            levels = enumerate(as_list(zero, "a structural zero"))
            named = {axis: level for axis, level in levels if level != "*" or "*" in frame.levels[axis]}
        ranges = [frame._placed(k, [named[k]]) if k in named else range(size) for k, size in enumerate(frame.shape)]
        cells.update(product(*ranges))
    return masked_cells(sorted(cells), frame.shape)


def _paired(levels: Sequence[tuple[str, ...]], complete: bool) -> tuple[tuple[str, ...], ...]:
    """Give both sides one list of levels. If the lists are known to be `complete`, one must hold the other."""
    long, short = sorted(levels, key=len, reverse=True)
    if set(short) <= set(long) or (not complete and set(short) & set(long)):
        return (tuple(dict.fromkeys(long + short)),) * 2
    return tuple(levels)


def model_of(table: Any, terms: Any, zeros: Any, square: bool) -> NamedTableModel:
    """`log_linear_model` describes the arguments. For a `square` table, both sides get one list of levels."""
    if isinstance(table, ContingencyTable):
        factors, levels, laid_out = table.factors, table.levels, table.layout == "crosstab"
    else:
        factors, laid_out = tuple(map(cell_text, table)), True
        levels = tuple(tuple(map(cell_text, as_list(each, "the levels of a factor"))) for each in table.values())
    for names in (factors, *levels):
        if len(set(names)) < len(names) or not names:
            raise InputError(
                f"a table needs factors, and each factor levels, with distinct names, not [{listing(names)}]"
            )
    if len(factors) == 2 and square:
        levels = _paired(levels, complete=laid_out)
    frame = NamedTableModel(tuple(map(len, levels)), (), (), factors, levels)
    return _with_terms(
        replace(frame, structural_zeros=_zero_cells(zeros, frame, laid_out)), terms, by_position=laid_out
    )


def log_linear_model(
    table: TableLike | Mapping[str, Sequence[Hashable]], terms: Terms | None = None, structural_zeros: Zeros = ()
) -> NamedTableModel:
    """Return a log-linear model of a table, by the names of its factors and levels.

    Parameters
    ----------
    table : ContingencyTable, dict, or anything that `read_table` reads
        A table, of which only the names matter; or the list of levels of each factor.
    terms : str, list or networkx.Graph, optional
        A formula such as ``"A*B + B*C"`` or ``"(A + B + C)^2"``; a list of margins, each a list of factors; or a graph
        on the factors, which stands for its maximal cliques. Each factor must occur. The names are "independence",
        which is the default, "saturated", and for a square table "symmetry", "quasi-symmetry" and
        "quasi-independence". The last fits the diagonal exactly, unless structural zeros are given in its place.
    structural_zeros : list, str or mask, optional
        The cells that cannot occur: each a tuple of levels, or a dict of the levels of some factors; ``"diagonal"``;
        or a boolean array or frame.

    Returns
    -------
    NamedTableModel
        The model. `fit` takes the whole table for it.

    Examples
    --------
    >>> import toricperm as tp
    >>> levels = ["left", "centre", "right"]
    >>> tp.log_linear_model({"before": levels, "after": levels}, "quasi-symmetry").markov_basis()[0]
    x[left,centre]*x[centre,right]*x[right,left] - x[left,right]*x[centre,left]*x[right,centre]
    """
    if not (isinstance(table, Mapping) and not any(map(np.isscalar, table.values()))):
        table = table_from(table, Reading(), factors_named(terms))
    return model_of(table, terms, structural_zeros, model_name(terms) in SQUARE_MODELS)
