"""A model fitted to data, and everything that can be asked of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from math import exp, log
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from toricperm._core.checks import whole_number
from toricperm._core.display import Summarised, Summary
from toricperm._core.types import FilePath
from toricperm._io.output import write_atomically
from toricperm._io.spreadsheets import spreadsheet_bytes
from toricperm.combinatorics.permutations import Ordering, Ranking, all_orderings
from toricperm.data.ballots import BLANK, Ballots
from toricperm.errors import InputError
from toricperm.estimation.estimate import Distribution, Estimate, Parameters
from toricperm.estimation.watch import one_blas_thread
from toricperm.inference import fit_report
from toricperm.inference.goodness import Cells, chi_squared_tail
from toricperm.models.base import ToricModel
from toricperm.models.ranking_model import RankingModel
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from toricperm.inference.order_search import OrderSearch

Seed = int | np.random.Generator | None


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Summarised):
    """The maximum likelihood fit of a model. Make one with `toricperm.fit`.

    `model` is None for Plackett-Luce and Mallows. `data` is a count for each outcome of the model, or ballots
    whose items are in the fitted order. `order_search` is set if that order was chosen from the data.
    """

    name: str
    model: ToricModel | None
    data: Ballots | Array
    estimate: Estimate
    procedure: Callable[[Any], Fit]
    order_search: OrderSearch | None = None

    @property
    def ballots(self) -> Ballots | None:
        return self.data if isinstance(self.data, Ballots) else None

    def require_ballots(self) -> Ballots:
        if not isinstance(self.data, Ballots):
            raise InputError("this needs a fit to rankings; for a matrix, see expected() and residuals()")
        return self.data

    @property
    def items(self) -> tuple[str, ...]:
        return self.data.items if isinstance(self.data, Ballots) else ()

    @property
    def total(self) -> int:
        return self.data.total if isinstance(self.data, Ballots) else int(self.data.sum())

    @property
    def distribution(self) -> Distribution:
        return self.estimate.distribution

    @property
    def method(self) -> str:
        return self.estimate.method

    @property
    def iterations(self) -> int:
        return self.estimate.iterations

    @property
    def on_boundary(self) -> bool:
        """Does the estimate give some outcomes probability 0, so that it lies only in the model's closure?"""
        return self.estimate.on_boundary

    @property
    def free_parameters(self) -> int:
        """The number of parameters that the data determine, on the facial set."""
        return self.estimate.free_parameters

    @property
    def dimension(self) -> int:
        """The parameters that AIC and BIC charge for: also those that the data sent to the boundary."""
        return self.estimate.dimension

    @property
    def facial_set_size(self) -> int:
        """The number of outcomes with a positive fitted probability."""
        return self.distribution.cells([1] * len(self.items)) if self.items else self.cells.possible

    @cached_property
    def cells(self) -> Cells:
        law, data = self.distribution, self.data
        if isinstance(data, Ballots):
            subsets = data.partial == "subset"
            logs = (law.log_subset_probabilities if subsets else law.log_probabilities)(data.orderings, data.tied)
            return Cells.of_ballots(data, law, logs)
        logs, seen = self._outcome_logs(), data > 0
        return Cells(data[seen], logs[seen], np.zeros(seen.sum(), int), int(np.isfinite(logs).sum()))

    @cached_property
    def log_likelihood(self) -> float:
        return float(self.cells.observed @ self.cells.log_probabilities)

    @cached_property
    def pearson(self) -> float:
        return self.cells.pearson

    @cached_property
    def deviance(self) -> float:
        return self.cells.deviance

    @property
    def df(self) -> int:
        return max(self.cells.saturated_parameters - self.free_parameters, 0)

    @property
    def aic(self) -> float:
        return 2 * self.dimension - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return log(self.total) * self.dimension - 2 * self.log_likelihood

    @cached_property
    def no_p_value_because(self) -> str | None:
        if self.order_search:
            return "the order was chosen from the data"
        if self.on_boundary:
            return "the estimate is on the boundary"
        if not self.df:
            return "there are no degrees of freedom"
        return None if self.cells.chi_squared_applies else "expected counts are too small"

    @property
    def p_value(self) -> float | None:
        """The chi-squared tail of Pearson's statistic, or None where that law does not apply."""
        return None if self.no_p_value_because else chi_squared_tail(self.pearson, self.df)

    def exact_test(self, **options: Any) -> Any:
        from toricperm.inference.exact.testing import exact_test

        with one_blas_thread():
            return exact_test(self, **options)

    def log_probabilities(self, orderings: Array) -> Array:
        """Take rows of positions in `items`; a row padded with -1 is a top-k prefix."""
        self.require_ballots()
        return self.distribution.log_probabilities(orderings, np.zeros(orderings.shape, bool))

    def probability(self, ordering: Iterable[Any]) -> float:
        """Return the probability that a ballot is this ordering of item names, or begins with it."""
        ballots = self.require_ballots()
        if isinstance(ordering, Ranking):
            ordering = ordering.to_ordering(self.items)
        elif isinstance(ordering, str):
            ordering = [ordering] if ordering in self.items else map(str.strip, ordering.split(">"))
        return exp(self.log_probabilities(np.array([ballots.positions(ordering) or [BLANK]]))[0])

    def most_likely(self, count: int = 5) -> list[tuple[Ordering, float]]:
        names = self.require_ballots().items
        rows = self.distribution.most_likely(whole_number(count, "the number of orderings"))
        chances = np.exp(self.log_probabilities(rows)).tolist()
        return [(Ordering(names[item] for item in row), p) for row, p in zip(rows, chances, strict=True)]

    def _outcome_logs(self) -> Array:
        if not self.items:
            return self.distribution.log_chances  # type: ignore[attr-defined]
        listed = self.model.orderings() if isinstance(self.model, RankingModel) else all_orderings(len(self.items))
        require_memory(24 * listed.size, f"the probabilities of {len(listed):,} orderings")
        return self.log_probabilities(listed)

    def expected(self) -> Array:
        """Return the fitted count of every outcome, in the order of the matrix's columns."""
        return self.total * np.exp(self._outcome_logs())

    def simulate(self, count: int, rng: Seed = None) -> Ballots | Array:
        """Draw complete ballots, or a table of counts, from the fitted law."""
        generator = np.random.default_rng(rng)
        count = whole_number(count, "the number to simulate")
        if not self.items:
            return generator.multinomial(count, np.exp(self._outcome_logs()))
        return Ballots.tally(self.items, self.distribution.sample(count, generator))

    def resample(self, rng: Seed = None) -> Ballots | Array:
        """Draw data of the observed design: each ballot keeps its length, its ties and its subset."""
        data, generator = self.data, np.random.default_rng(rng)
        if not isinstance(data, Ballots) or data.is_complete:
            return self.simulate(self.total, generator)
        require_memory(32 * data.total * data.orderings.shape[1], f"a sample of {data.total:,} ballots")
        design, tied = data.orderings.repeat(data.counts, axis=0), data.tied.repeat(data.counts, axis=0)
        if data.partial == "subset":
            drawn = self.distribution.sample_subsets(design, generator)
        else:
            drawn = self.distribution.sample(data.total, generator)[:, : design.shape[1]]
        return Ballots.tally(data.items, np.where(design == BLANK, BLANK, drawn), tied=tied, partial=data.partial)

    def refit(self, data: Ballots | Array) -> Fit:
        """Repeat the whole fit on other data, with the search for an order if there was one."""
        if self.order_search and isinstance(data, Ballots):
            data = data.reordered(self.order_search.given)
        return self.procedure(data)

    @cached_property
    def parameter_values(self) -> Parameters:
        return self.estimate.parameters()

    def parameters(self) -> DataFrame:
        """Return the identifiable parameters with their standard errors."""
        return fit_report.frame(fit_report.parameter_table(self))

    def residuals(self) -> DataFrame:
        """Return observed and expected counts, and Pearson residuals."""
        return fit_report.frame(fit_report.residual_table(self))

    def place_marginals(self) -> DataFrame:
        """Return the fitted probability that each item takes each place."""
        return fit_report.frame(fit_report.marginal_table(self))

    def to_dict(self) -> dict[str, Any]:
        """Return the figures of the fit, as values that strict JSON can hold."""
        return fit_report.record(self)

    def to_pandas(self) -> DataFrame:
        return fit_report.frame(fit_report.fit_table([self]))

    def save(self, path: FilePath) -> Path:
        """Write the fit's tables to a .csv or .xlsx file."""
        return write_atomically(Path(path), [spreadsheet_bytes(fit_report.tables(self), Path(path).suffix)])

    def plot_marginals(self) -> Figure:
        from toricperm.inference.fit_plots import plot_marginals

        return plot_marginals(self)

    def plot_residuals(self) -> Figure:
        from toricperm.inference.fit_plots import plot_residuals

        return plot_residuals(self)

    def plot_flow(self, edges: int = 80) -> Figure:
        """Draw the fitted flow through the sets of leading items, along its heaviest `edges`."""
        from toricperm.inference.fit_plots import plot_flow

        return plot_flow(self, edges)

    def summary(self) -> Summary:
        return fit_report.summary(self)
