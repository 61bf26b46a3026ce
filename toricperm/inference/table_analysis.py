"""A contingency table from its file to its exact p-value, in one step."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from toricperm._core.display import Summarised, Summary
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.types import FilePath, Seed
from toricperm._core.wording import listing
from toricperm._io.archive import storable
from toricperm._io.spreadsheets import Table, save_result
from toricperm.algebra.fibres.fibre import count_fibre, fibre
from toricperm.data.contingency import ContingencyTable, cell_name
from toricperm.data.readers.contingency.reader import Reading, TableLike, table_from
from toricperm.errors import InputError
from toricperm.estimation.estimate import Options
from toricperm.inference import fit_report
from toricperm.inference.exact.result import ExactTest, Method
from toricperm.inference.exact.testing import exact_test
from toricperm.inference.fit import Fit
from toricperm.inference.goodness import p_text
from toricperm.models.formula import split_formula
from toricperm.models.named_tables import (
    SQUARE_MODELS,
    NamedTableModel,
    Terms,
    Zeros,
    factors_named,
    model_name,
    model_of,
)
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

_WORST_CELLS = 5
_LEAST_RESIDUAL = 0.005  # A smaller one prints as 0.
_TEST_KEYS = (
    "p_value",
    "standard_error",
    "p_value_is_bound",
    "method",
    "grounds",
    "statistic",
    "observed",
    "samples",
    "effective_samples",
    "r_hat",
    "seed",
)


@storable("table analysis")
@dataclass(frozen=True, eq=False, repr=False)
class TableAnalysis(Summarised):
    """The fit of a log-linear model to a table, with its exact test. `analyse_table` makes one.

    Attributes
    ----------
    table : ContingencyTable
        The counts, and how they were read.
    fit : Fit
        The estimate, with its `Fit.parameters`.
    test : ExactTest
        The p-value, how it was found, and the null distribution.
    larger : Fit or None
        The fit of the model that it was tested against.
    tables : int or None
        The number of tables that have the same sufficient statistics, if they were counted.

    Examples
    --------
    >>> import toricperm as tp
    >>> result = tp.analyse_table([[3, 1, 4], [1, 5, 2]], count_tables=True)
    >>> round(result.p_value, 6), result.df, result.tables
    (0.230769, 2, 29)
    """

    table: ContingencyTable
    fit: Fit
    test: ExactTest
    larger: Fit | None = None
    tables: int | None = None

    @property
    def model(self) -> NamedTableModel:
        """The model, whose moves carry the names of the levels."""
        assert isinstance(self.fit.model, NamedTableModel)
        return self.fit.model

    @property
    def p_value(self) -> float:
        """The exact p-value. `test` has its Monte Carlo error, if there is any."""
        return self.test.p_value

    @property
    def deviance(self) -> float:
        """Twice the log-likelihood by which the saturated model fits better."""
        return self.fit.deviance

    @property
    def df(self) -> int:
        """The degrees of freedom, counted on the cells whose fitted count is positive."""
        return self.fit.df

    def _cells(self) -> tuple[Array, Array, Array]:
        return fit_report.residual_counts(self.fit)[:3]

    def _cell_table(self) -> Table:
        model, figures = self.model, dict(zip(("observed", "expected", "residual"), self._cells(), strict=True))
        names = (f"{factor} (level)" if factor in figures else factor for factor in model.factors)
        levels = [
            np.array(levels, object)[cells].tolist() for levels, cells in zip(model.levels, model.cells, strict=True)
        ]
        return dict(zip(names, levels, strict=True)) | {name: values.tolist() for name, values in figures.items()}

    def residuals(self) -> DataFrame:
        """Return observed and expected counts and Pearson residuals, with a level of the index for each factor."""
        import pandas

        model, (observed, expected, residuals) = self.model, self._cells()
        index = pandas.MultiIndex(model.levels, model.cells, names=model.factors)
        return pandas.DataFrame({"observed": observed, "expected": expected, "residual": residuals}, index)

    def _worst_cells(self) -> list[dict[str, Any]]:
        observed, expected, residuals = self._cells()
        worst = np.argsort(-np.abs(residuals).round(9), kind="stable")[:_WORST_CELLS].tolist()
        return [
            {
                "levels": list(self.model.outcomes[cell]),
                "observed": int(observed[cell]),
                "expected": float(expected[cell]),
                "residual": float(residuals[cell]),
            }
            for cell in worst
            if abs(residuals[cell]) >= _LEAST_RESIDUAL
        ]

    def _notes(self) -> list[str]:
        model, observed = self.model, self._cells()[0]
        notes, empty = self.table.provenance.notes(), []
        for factor, levels, cells in zip(model.factors, model.levels, model.cells, strict=True):
            unseen = np.bincount(cells, observed, len(levels)) == 0
            empty += [cell_name([factor], [levels[level]]) for level in np.flatnonzero(unseen)]
        if empty:
            notes.append(f"No case has {listing(empty)}.")
        if self.fit.on_boundary:
            share = f"{self.fit.facial_set_size:,} of {model.outcome_count:,} cells"
            notes.append(f"The fit is positive in only {share}, and df counts only those.")
        if model.square and model.levels[0] != model.levels[1]:
            pairs = (f"{first} with {second}" for first, second in zip(*model.levels, strict=True))
            notes.append(f"The levels are paired by their places: {listing(pairs)}.")
        return [*notes, *self.test.notes]

    def to_dict(self) -> dict[str, Any]:
        """Return the figures of the fit and of the test, as values that strict JSON can hold."""
        fit, model, test, read = self.fit, self.model, self.test.to_dict(), self.table.provenance.to_dict()
        return {
            "model": model.name,
            "factors": [{"name": n, "levels": list(each)} for n, each in zip(model.factors, model.levels, strict=True)],
            "total": fit.total,
            "structural_zeros": [model._levels_at(cell) for cell in model.structural_zeros],
            **{name: fit_report.finite(getattr(fit, name)) for name in ("deviance", "pearson", "df", "aic", "bic")},
            "on_boundary": fit.on_boundary,
            "chi_squared_p_value": fit.p_value,
            "against": self.larger and self.larger.name,
            "against_df": self.larger and self.larger.df,
            **{name: test[name] for name in _TEST_KEYS},
            **({} if self.tables is None else {"tables": self.tables}),
            "worst_cells": self._worst_cells(),
            "layout": self.table.layout,
            **{name: read[name] for name in ("columns", "skipped_lines")},
            "notes": self._notes(),
        }

    def save(self, path: FilePath) -> Path:
        """Save the result in the format that the file's name ends in, and return the file.

        Parameters
        ----------
        path : str or Path
            A ``.tpz`` file holds it all, for `load`. A ``.xlsx`` file has sheets for the figures, the cells, the
            parameters and the notes. A ``.csv`` file has the figures in one row, and a ``.json`` file has `to_dict`.
        """
        figures: Table = {name: [value] for name, value in self.to_dict().items() if not isinstance(value, list)}

        def sheets() -> dict[str, Table]:
            parts = {"cells": self._cell_table(), "parameters": fit_report.parameter_table(self.fit)}
            return {"test": figures, **parts, "notes": {"note": self._notes()}}

        return save_result(path, self, self.to_dict, lambda: figures, sheets)

    def plot(self, factors: list[str] | None = None) -> Figure:
        """Draw a mosaic: a tile for each cell, whose area is its count and whose colour is its Pearson residual.

        Parameters
        ----------
        factors : list of str, optional
            Up to four factors, in the order in which they split the picture. Counts and fitted counts are summed over
            any others. By default they are the first four.
        """
        from toricperm.inference.mosaic import plot_mosaic

        title = f"{self.model.name}: p-value {self.test._p_text(3)}"
        return plot_mosaic(title, self.model, *self._cells()[:2], factors)

    def summary(self) -> Summary:
        """Return what the result prints."""
        fit, test, zeros = self.fit, self.test, len(self.model.structural_zeros)
        statistic = test.statistic + " (Fisher's test)" * (test.statistic == "probability")
        if self.larger:
            statistic += f" = {test.observed:.3f}, on {fit.df - self.larger.df:,} df"
        drawn = test.method not in (Method.ENUMERATION, Method.NETWORK)
        facts = {
            "structural zeros": zeros and f"{zeros:,}",
            "deviance": fit_report.figure(fit.deviance),
            "Pearson": fit_report.figure(fit.pearson),
            "df": f"{fit.df:,}",
            "chi-squared p-value": fit.p_value is not None and not self.larger and p_text(fit.p_value),
            "p-value" if test.method is Method.BOOTSTRAP else "exact p-value": test._p_text(6 - 3 * drawn),
            "standard error": drawn and not test.p_value_is_bound and f"{test.standard_error:.2g}",
            "statistic": statistic,
            "method": test.method.value + f" ({test.samples:,} tables, seed {test.seed})" * drawn,
            "tables in the fibre": self.tables is not None and f"{self.tables:,}",
        }
        rows = [
            [", ".join(cell["levels"]), f"{cell['observed']:,}", f"{cell['expected']:,.2f}", f"{cell['residual']:+.2f}"]
            for cell in self._worst_cells()
        ]
        header = ["cells that fit worst", "observed", "expected", "residual"] * bool(rows)
        shown = [(name, str(value)) for name, value in facts.items() if value]
        return Summary(f"Model {self.model.name} for {self.table.title}", shown, header, rows, notes=self._notes())


def table_and_models(
    source: Any, reading: Reading, terms: Any, against: Any, zeros: Any
) -> tuple[ContingencyTable, NamedTableModel, NamedTableModel | None]:
    """Read the factors that the model names, or all if it names none."""
    if isinstance(terms, str) and (count := split_formula(terms)[0]) and not isinstance(source, ContingencyTable):
        if reading.count not in (None, count):
            raise InputError(f'the formula takes the counts from "{count}", but the option from "{reading.count}"')
        reading = replace(reading, count=count)
    wanted = factors_named(terms)
    table = table_from(source, reading, wanted)
    table = table.margin(wanted) if wanted else table
    square = any(model_name(each) in SQUARE_MODELS for each in (terms, against))
    larger = None if against is None else model_of(table, against, zeros, square)
    return table, model_of(table, terms, zeros, square), larger


def analyse(
    table: ContingencyTable,
    model: NamedTableModel,
    larger: NamedTableModel | None,
    statistic: Any,
    count_tables: bool,
    samples: int | None,
    rng: Seed,
    method: str | None,
    budget: Budget,
) -> TableAnalysis:
    counts = model._checked(table)
    if statistic is None and larger is None and len(model.margins) == len(model.shape) == 2 and not model.square:
        statistic = "probability"
    if str(statistic).strip().lower() == "kernel":
        raise InputError("the kernel statistic is for rankings; a table takes probability, deviance or pearson")
    tables = count_fibre(fibre(model, counts), "auto", budget) if count_tables else None
    fit = Fit._of(model, counts, Options(), budget)
    test = exact_test(fit, statistic, larger, samples, rng, method, None, budget)
    return TableAnalysis(table, fit, test, Fit._of(larger, counts, Options(), budget) if larger else None, tables)


def analyse_table(
    table: TableLike,
    model: Terms | None = None,
    *,
    structural_zeros: Zeros = (),
    statistic: str | Callable[[Any], float] | None = None,
    against: Terms | None = None,
    count_tables: bool = False,
    samples: int | None = None,
    rng: Seed = None,
    method: str | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
    executor: Executor | None = None,
    progress: bool | Progress | None = None,
) -> TableAnalysis:
    """Fit a log-linear model to a contingency table, and test it exactly.

    Parameters
    ----------
    table : ContingencyTable, path, DataFrame, Series, dict or array
        Anything that `read_table` reads without options, or its result.
    model : str, list or networkx.Graph, optional
        A formula such as ``"A*B + B*C"``, a name, margins or a graph, as for `log_linear_model`. The table is summed
        over any factor that it does not name. The default is that all the factors are independent.
    structural_zeros : list, str or mask, optional
        The cells that cannot occur, as for `log_linear_model`.
    statistic : str or function, optional
        "probability", "deviance" or "pearson", or a function of the vector of counts. The default for the independence
        of two factors is "probability", which is Fisher's test. For any other model it is "deviance".
    against : str, list or networkx.Graph, optional
        A larger model. The statistic is then the likelihood ratio against it.
    count_tables : bool
        Whether to count the tables that have the same sufficient statistics; see `Fibre.count`.
    samples, rng, method : optional
        As for `Fit.exact_test`.
    threads, timeout, memory, executor, progress : optional
        Limits on the run; see `markov_basis`.

    Returns
    -------
    TableAnalysis
        The fit, its true df, the exact p-value, the residuals and a mosaic plot.

    Examples
    --------
    >>> import toricperm as tp
    >>> result = tp.analyse_table("examples/simulated_trial.csv", "centre*arm + centre*outcome", rng=0)
    >>> result.df, str(result.test.method)
    (8, 'independent-draws')
    """
    with limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget:
        models = table_and_models(table, Reading(), model, against, structural_zeros)
        return analyse(*models, statistic, count_tables, samples, rng, method, budget)
