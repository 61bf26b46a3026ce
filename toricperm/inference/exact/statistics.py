"""What a test measures in a table. A larger value means a worse fit."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import isnan, lgamma, log
from numbers import Real
from typing import Any

import numpy as np

from toricperm.data.ballots import Ballots
from toricperm.errors import InputError
from toricperm.inference.exact.kendall_kernel import KendallKernel
from toricperm.inference.exact.listing import Setting
from toricperm.inference.exact.samplers.step_length import log_factorial
from toricperm.inference.exact.tables import Tables
from toricperm.inference.fit_result import Fit
from toricperm.inference.fitting import fit as fit_model
from toricperm.models.base import ToricModel
from toricperm.models.rankings.path_model import PathModel
from toricperm_backends.jit import kernel
from toricperm_backends.sparse_rows import Array

_TABULATED = 2**13
_COUNT_TIMES_LOG = np.arange(_TABULATED) * np.log(np.arange(_TABULATED).clip(1))
_REFERENCE_SAMPLES = 3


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


def fitting_cost(model: ToricModel | None, data: Ballots | Array) -> float:
    """Return the nominal nanoseconds of one fit."""
    size = data.orderings.size if isinstance(data, Ballots) else len(data)
    if model is None:
        return 2e6 + 300 * size
    if not isinstance(model, PathModel):
        return 3e6 + 100 * len(model.design.values) * min(len(model.design), 100)
    edges, partial = model.lattice.edge_count, isinstance(data, Ballots) and not data.is_complete
    if model.kind == "L":
        return 2e6 + 100 * (edges + size)
    return (3e6 + 100 * size + 20 * edges * min(model.rank, 300)) * (4 if partial else 1)


class Statistic(ABC):
    """It is found for many tables of one fibre at once, or, for the bootstrap, from a table's own fit."""

    name: str

    @abstractmethod
    def of_tables(self, setting: Setting, tables: Tables) -> Array: ...

    @abstractmethod
    def of_fit(self, fit: Fit, rng: np.random.Generator) -> float: ...

    def cost(self, fit: Fit, entries: int) -> float:
        """Return the nominal nanoseconds for a table that fills this many cells."""
        return 2.0 * entries

    def tolerance(self, fit: Fit, observed: float) -> float:
        """Return how far apart rounding, of sums and of the fit, can put two equal values."""
        return 1e-9 + 2e-15 * fit.total * log(fit.total + 1)


class Deviance(Statistic):
    name = "deviance"

    def of_tables(self, setting: Setting, tables: Tables) -> Array:
        cells = setting.fit.cells
        # The log of the fitted counts lies in the row space, so this term is the same for all tables.
        return 2 * (_count_sums(tables.starts, tables.counts, False) - cells.observed @ cells.log_expected)

    def of_fit(self, fit: Fit, rng: np.random.Generator) -> float:
        return fit.deviance


class Pearson(Statistic):
    name = "pearson"

    def of_tables(self, setting: Setting, tables: Tables) -> Array:
        with np.errstate(divide="ignore", over="ignore"):
            return tables.sums(tables.counts / setting.expected(tables) * tables.counts) - setting.fit.total

    def of_fit(self, fit: Fit, rng: np.random.Generator) -> float:
        return fit.pearson

    def cost(self, fit: Fit, entries: int) -> float:
        return entries * (8.0 + 25 * len(fit.items))

    def tolerance(self, fit: Fit, observed: float) -> float:
        return 1e-7 * min(observed, 1e300) + super().tolerance(fit, observed)


class Probability(Statistic):
    """Minus the log of the table's probability under the fit, which orders tables as Fisher's test does."""

    name = "probability"

    def _constant(self, fit: Fit) -> float:
        return sum(lgamma(total + 1) for total in fit.cells.totals) + fit.log_likelihood

    def of_tables(self, setting: Setting, tables: Tables) -> Array:
        return log_factorial_sums(tables) - self._constant(setting.fit)

    def of_fit(self, fit: Fit, rng: np.random.Generator) -> float:
        counts = np.array(fit.cells.observed)
        return float(log_factorial_sums(Tables.single(counts, counts))[0]) - self._constant(fit)


@dataclass(frozen=True)
class Kernel(Statistic):
    kendall: KendallKernel
    name = "kernel"

    def of_tables(self, setting: Setting, tables: Tables) -> Array:
        return self.kendall.clustering(tables, setting.outcomes(tables))

    def of_fit(self, fit: Fit, rng: np.random.Generator) -> float:
        """Across fibres, clustering mostly reflects the parameters, so compare with the fit's samples."""
        references: list[Any] = [fit.resample(rng) for _ in range(_REFERENCE_SAMPLES)]
        return self.kendall.discrepancy(fit.require_ballots(), references)

    def cost(self, fit: Fit, entries: int) -> float:
        return self.kendall.cost(entries)

    def tolerance(self, fit: Fit, observed: float) -> float:
        return 20 * super().tolerance(fit, observed)


class _OfData(Statistic):
    """A statistic that takes one table at a time, in the form of the fit's data."""

    @abstractmethod
    def of_data(self, data: Ballots | Array, log_likelihood: float) -> float: ...

    def of_tables(self, setting: Setting, tables: Tables) -> Array:
        each = (setting.data(tables.part(table, table + 1)) for table in range(tables.size))
        return np.array([self.of_data(data, setting.fit.log_likelihood) for data in each])

    def of_fit(self, fit: Fit, rng: np.random.Generator) -> float:
        return self.of_data(fit.data, fit.log_likelihood)


@dataclass(frozen=True)
class LikelihoodRatio(_OfData):
    larger: ToricModel

    @property
    def name(self) -> str:  # type: ignore[override]
        return f"likelihood ratio against {self.larger.name}"

    def of_data(self, data: Ballots | Array, log_likelihood: float) -> float:
        return max(2 * (fit_model(self.larger, data).log_likelihood - log_likelihood), 0.0)

    def of_fit(self, fit: Fit, rng: np.random.Generator) -> float:
        larger = self.larger
        if isinstance(larger, PathModel) and isinstance(fit.model, PathModel) and larger.constrained:
            # A search for the order of the items renumbers the constraints.
            larger = replace(larger, predecessors=fit.model.predecessors)
        return LikelihoodRatio(larger).of_data(fit.data, fit.log_likelihood)

    def cost(self, fit: Fit, entries: int) -> float:
        return fitting_cost(self.larger, fit.data)

    def tolerance(self, fit: Fit, observed: float) -> float:
        return 1e-6 + super().tolerance(fit, observed)


@dataclass(frozen=True)
class UsersStatistic(_OfData):
    function: Callable[[Any], float]

    @property
    def name(self) -> str:  # type: ignore[override]
        return getattr(self.function, "__name__", "a function")

    def of_data(self, data: Ballots | Array, log_likelihood: float) -> float:
        value = self.function(data)
        if not isinstance(value, Real | np.bool_) or isnan(value):
            raise InputError(f"the statistic must return one number for each table, but it returned {value!r:.60}")
        return float(value)

    def cost(self, fit: Fit, entries: int) -> float:
        return 2e6

    def tolerance(self, fit: Fit, observed: float) -> float:
        return 1e-10 * min(abs(observed), 1e300)
