"""What a test measures in a table. A larger value means a worse fit."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import isnan, lgamma, log
from numbers import Real
from typing import Any

import numpy as np

from toricperm.algebra.design import columns_at, with_ones
from toricperm.data.ballots import Ballots
from toricperm.errors import InputError
from toricperm.estimation.estimate import Options
from toricperm.inference.exact.kendall_kernel import KendallKernel
from toricperm.inference.exact.listing import Listing, Setting
from toricperm.inference.exact.refitting import Larger, likelihood_ratios
from toricperm.inference.exact.tables import Tables
from toricperm.inference.fitted import Fitted
from toricperm.inference.random_draws import log_factorial
from toricperm.models.base import ToricModel
from toricperm.models.rankings.path_model import PathModel
from toricperm_backends.budget import Budget
from toricperm_backends.jit import kernel
from toricperm_backends.sparse_rows import Array

_TABULATED = 2**13
_COUNT_TIMES_LOG = np.arange(_TABULATED) * np.log(np.arange(_TABULATED).clip(1))
_REFERENCE_SAMPLES = 3  # More would cost more, and add little power.


@kernel
def _count_sums(starts: Array, counts: Array, factorials: bool) -> Array:
    sums = np.empty(len(starts) - 1)
    for table in range(len(sums)):
        total = 0.0
        for entry in range(np.uint64(starts[table]), np.uint64(starts[table + 1])):
            count = counts[entry]
            if factorials:
                total += log_factorial(count)
            else:
                total += _COUNT_TIMES_LOG[np.uint64(count)] if count < _TABULATED else count * log(count)
        sums[table] = total
    return sums


def log_factorial_sums(tables: Tables) -> Array:
    return _count_sums(tables.starts, tables.counts, True)


def _of_choices(setting: Setting, tables: Tables, measure: Callable[[Tables], Array]) -> Array:
    """Add up a measure of concentration over the stages, less what the ballots brought into each."""
    total = np.zeros(tables.size)
    for cells, beginnings in setting.stages(tables):
        total += measure(cells) if beginnings is None else measure(cells) - measure(beginnings)
    return total


class Statistic(ABC):
    """It is found for many tables of one fibre at once, or, for the bootstrap, from a table's own fit."""

    name: str

    @abstractmethod
    def of_tables(self, setting: Setting, tables: Tables, budget: Budget) -> Array: ...

    @abstractmethod
    def of_fit(self, fit: Fitted, rng: np.random.Generator, budget: Budget) -> float: ...

    def cost(self, fit: Fitted, entries: int) -> float:
        """Return the nominal nanoseconds for a table that fills this many cells."""
        return 2.0 * entries

    def tolerance(self, fit: Fitted, observed: float) -> float:
        """Return how far apart rounding, of sums and of the fit, can put two equal values."""
        return 1e-9 + 2e-15 * fit.total * log(fit.total + 1)


class Deviance(Statistic):
    name = "deviance"

    def of_tables(self, setting: Setting, tables: Tables, budget: Budget) -> Array:
        fit = setting.fit
        sums = _of_choices(setting, tables, lambda each: _count_sums(each.starts, each.counts, False))
        # The log of the fitted law lies in the row space, so the likelihood is the same for all the tables.
        return 2 * (sums - fit.total * log(fit.total) - fit.log_likelihood)

    def of_fit(self, fit: Fitted, rng: np.random.Generator, budget: Budget) -> float:
        return fit.deviance


class Pearson(Statistic):
    name = "pearson"

    def of_tables(self, setting: Setting, tables: Tables, budget: Budget) -> Array:
        total = np.zeros(tables.size)
        for cells, beginnings in setting.stages(tables):
            expected = setting.chances(cells)
            if beginnings is None:
                expected *= setting.fit.total
            else:
                # Both are in one order, so running totals say which cells each beginning has.
                beginning = np.searchsorted(np.cumsum(beginnings.counts), np.cumsum(cells.counts))
                expected *= (beginnings.counts / setting.chances(beginnings))[beginning]
            with np.errstate(divide="ignore", over="ignore"):
                total += cells.sums(cells.counts / expected * cells.counts - cells.counts)
        return total

    def of_fit(self, fit: Fitted, rng: np.random.Generator, budget: Budget) -> float:
        return fit.pearson

    def cost(self, fit: Fitted, entries: int) -> float:
        return entries * (8.0 + 25 * len(fit.items))

    def tolerance(self, fit: Fitted, observed: float) -> float:
        return 1e-7 * min(observed, 1e300) + super().tolerance(fit, observed)


class Probability(Statistic):
    """Minus the log of the table's probability under the fit, which orders tables as Fisher's test does."""

    name = "probability"

    def of_tables(self, setting: Setting, tables: Tables, budget: Budget) -> Array:
        return (
            _of_choices(setting, tables, log_factorial_sums)
            - lgamma(setting.fit.total + 1)
            - setting.fit.log_likelihood
        )

    def of_fit(self, fit: Fitted, rng: np.random.Generator, budget: Budget) -> float:
        from scipy.special import gammaln

        cells = fit._cells
        return float(gammaln(cells.observed + 1).sum() - gammaln(cells.totals + 1).sum()) - fit.log_likelihood


@dataclass(frozen=True)
class Kernel(Statistic):
    kendall: KendallKernel
    name = "kernel"

    def of_tables(self, setting: Setting, tables: Tables, budget: Budget) -> Array:
        return _of_choices(setting, tables, lambda each: self.kendall.clustering(each, setting.outcomes(each)))

    def of_fit(self, fit: Fitted, rng: np.random.Generator, budget: Budget) -> float:
        """Across fibres, clustering mostly reflects the parameters, so compare with the fit's samples."""
        references: list[Any] = [fit.resample(rng) for _ in range(_REFERENCE_SAMPLES)]
        return self.kendall.discrepancy(fit._require_ballots(), references)

    def cost(self, fit: Fitted, entries: int) -> float:
        return self.kendall.cost(entries)

    def tolerance(self, fit: Fitted, observed: float) -> float:
        return 20 * super().tolerance(fit, observed)


class _OfData(Statistic):
    """A statistic that takes one table at a time, in the form of the fit's data."""

    @abstractmethod
    def of_data(self, data: Ballots | Array, log_likelihood: float, budget: Budget) -> float: ...

    def of_tables(self, setting: Setting, tables: Tables, budget: Budget) -> Array:
        each = (setting.data(tables.part(table, table + 1)) for table in range(tables.size))
        return np.array([self.of_data(data, setting.fit.log_likelihood, budget) for data in each])

    def of_fit(self, fit: Fitted, rng: np.random.Generator, budget: Budget) -> float:
        return self.of_data(fit.data, fit.log_likelihood, budget)


@dataclass(frozen=True)
class LikelihoodRatio(_OfData):
    larger: ToricModel

    @property
    def name(self) -> str:  # type: ignore[override]
        return f"likelihood ratio against {self.larger.name}"

    def of_data(self, data: Ballots | Array, log_likelihood: float, budget: Budget) -> float:
        return max(2 * (Fitted._of(self.larger, data, Options(), budget).log_likelihood - log_likelihood), 0.0)

    def of_fit(self, fit: Fitted, rng: np.random.Generator, budget: Budget) -> float:
        larger = self.larger
        if isinstance(larger, PathModel) and isinstance(fit.model, PathModel) and larger.constrained:
            # A search for the order of the items renumbers the constraints.
            larger = replace(larger, predecessors=fit.model.predecessors)
        return LikelihoodRatio(larger).of_data(fit.data, fit.log_likelihood, budget)

    def cost(self, fit: Fitted, entries: int) -> float:
        return self.larger._refit_cost(fit.data)

    def tolerance(self, fit: Fitted, observed: float) -> float:
        return 1e-6 + super().tolerance(fit, observed)


@dataclass(frozen=True)
class RatioOfCounts(LikelihoodRatio):
    """The ratio against a larger model of counts. That is fitted on the `listing` alone, where all the tables lie."""

    prepared: Larger = field(compare=False)

    @classmethod
    def of(cls, larger: ToricModel, listing: Listing) -> LikelihoodRatio:
        prepared = Larger.of(with_ones(columns_at(larger.design, listing.outcomes)))
        return cls(larger, prepared) if prepared else LikelihoodRatio(larger)

    def of_tables(self, setting: Setting, tables: Tables, budget: Budget) -> Array:
        assert setting.listing is not None
        typed = Tables(*(np.array(part, np.int64) for part in tables))
        ratios = likelihood_ratios(self.prepared, setting.listing.expected, typed)
        for table in np.flatnonzero(np.isnan(ratios)).tolist():
            ratios[table] = super().of_tables(setting, tables.part(table, table + 1), budget)[0]
        return ratios.clip(0)

    def cost(self, fit: Fitted, entries: int) -> float:
        model = self.prepared
        scaling, climbing = 30.0 * len(model.cells), model.rank**3 + 300.0 * len(model.rows)
        # Where the counts are sparse, more of the tables lie on a boundary.
        return scaling + climbing / 10 * min(len(model.column_starts) / fit.total, 1) if scaling else climbing


@dataclass(frozen=True)
class UsersStatistic(_OfData):
    function: Callable[[Any], float]

    @property
    def name(self) -> str:  # type: ignore[override]
        return getattr(self.function, "__name__", "a function")

    def of_data(self, data: Ballots | Array, log_likelihood: float, budget: Budget) -> float:
        value = self.function(data)
        if not isinstance(value, Real | np.bool_) or isnan(value):
            raise InputError(f"the statistic must return one number for each table, but it returned {value!r:.60}")
        return float(value)

    def cost(self, fit: Fitted, entries: int) -> float:
        return 2e6

    def tolerance(self, fit: Fitted, observed: float) -> float:
        return 1e-10 * min(abs(observed), 1e300)
