"""What every model offers, and what every toric model adds to that."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from toricperm._core.display import Summarised, Summary
from toricperm._core.lazy_sequence import LazySequence
from toricperm._core.progress import Progress
from toricperm._core.types import FilePath
from toricperm._core.wording import format_count
from toricperm._io.cells import MAX_COUNT
from toricperm.algebra.design import KnownResults, with_ones
from toricperm.combinatorics.graphs.path_graph import PathGraph
from toricperm.data.ballots import Ballots
from toricperm.data.labels import in_outcome_order
from toricperm.data.matrices import MatrixLike, integer_array
from toricperm.errors import InputError
from toricperm.estimation.estimate import Estimate, Options, Parameters
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array, SparseRows

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from toricperm.algebra.bases.markov_basis import MarkovBasis
    from toricperm.algebra.ideals.toric_ideal import ToricIdeal
    from toricperm.estimation.toric.family import Family


@dataclass(frozen=True, repr=False)
class Model(Summarised, ABC):
    """A family of distributions that `fit` can fit. A model is an immutable value, and holds no data.

    Examples
    --------
    >>> import toricperm as tp
    >>> fit = tp.fit("mallows", [["A", "B", "C"], ["A", "C", "B"], ["A", "B", "C"]])
    >>> isinstance(fit.model, tp.Model), fit.model.name
    (True, 'mallows')
    """

    @property
    @abstractmethod
    def name(self) -> str:
        """What results call the model."""

    @abstractmethod
    def _checked(self, data: Any) -> Ballots | Array:
        """Return a user's data in the form that the model is fitted to, or refuse them."""

    @abstractmethod
    def _estimate(self, data: Any, options: Options, budget: Budget) -> Estimate:
        """Return the maximum likelihood estimate from checked data."""

    @abstractmethod
    def _parameters(self, estimate: Estimate, data: Any, options: Options, budget: Budget) -> Parameters:
        """Return the parameters that the data determine, with their standard errors."""

    def _refit_cost(self, data: Ballots | Array) -> float:
        """Return the nominal nanoseconds of a fit, by which a test plans how many it can afford."""
        return 2e6 + 300 * (data.orderings.size if isinstance(data, Ballots) else len(data))


@dataclass(frozen=True, repr=False)
class ToricModel(Model):
    """The distributions whose logarithms lie in the row space of an integer matrix, and their limits.

    `model`, `table_model`, `matrix_model` and `hierarchical_model` make one. A subclass of your own gives `name`,
    `outcomes`, `statistics` and `design`.

    Examples
    --------
    >>> import toricperm as tp
    >>> model = tp.table_model((2, 2))
    >>> model.statistics, model.rank
    (('0,+', '1,+', '+,0', '+,1'), 3)
    >>> model.markov_basis()[0]
    x[0,0]*x[1,1] - x[0,1]*x[1,0]
    """

    @property
    @abstractmethod
    def outcomes(self) -> Sequence[Hashable]:
        """What the columns stand for. `str` of an outcome names its variable."""

    @property
    @abstractmethod
    def statistics(self) -> Sequence[str]:
        """What the rows count."""

    @property
    @abstractmethod
    def design(self) -> SparseRows:
        """The matrix, exactly: a row for each statistic and a column for each outcome."""

    @property
    def outcome_count(self) -> int:
        """The number of columns."""
        return len(self.outcomes)

    @cached_property
    def matrix(self) -> csr_array:
        """The matrix, as a scipy sparse array."""
        return self.design.to_scipy().copy()

    @cached_property
    def rank(self) -> int:
        """The exact rank of the matrix."""
        from toricperm_backends.linalg.lattice import rank

        return rank(self.design)

    def known_results(self) -> KnownResults:
        """Return what theory says of the Markov basis, for the backend ``auto`` to use."""
        return KnownResults()

    def markov_basis(
        self,
        backend: str = "auto",
        *,
        start: MarkovBasis | FilePath | MatrixLike | None = None,
        max_degree: int | None = None,
        checkpoint: FilePath | None = None,
        threads: int | None = None,
        timeout: float | None = None,
        memory: int | str | None = None,
        executor: Executor | None = None,
        progress: bool | Progress | None = None,
    ) -> MarkovBasis:
        """Return a minimal Markov basis.

        Parameters
        ----------
        backend, start, max_degree, checkpoint, threads, timeout, memory, executor, progress : optional
            As for the function `markov_basis`.
        """
        from toricperm.algebra.bases.computation import markov_basis

        limits: dict[str, Any] = {"threads": threads, "timeout": timeout, "memory": memory, "executor": executor}
        return markov_basis(
            self, backend, start=start, max_degree=max_degree, checkpoint=checkpoint, progress=progress, **limits
        )

    def ideal(
        self,
        backend: str = "auto",
        *,
        threads: int | None = None,
        timeout: float | None = None,
        memory: int | str | None = None,
        executor: Executor | None = None,
        progress: bool | Progress | None = None,
    ) -> ToricIdeal:
        """Return the toric ideal.

        Parameters
        ----------
        backend, threads, timeout, memory, executor, progress : optional
            As for `ToricIdeal`.
        """
        from toricperm.algebra.ideals.toric_ideal import ToricIdeal

        return ToricIdeal(
            self, backend, threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress
        )

    def arranged(self, values: object, what: str = "a count") -> Array:
        """List a value for each outcome, in the order of the matrix's columns.

        Parameters
        ----------
        values : dict, series, data frame, array or list
            Values with labels are matched to the outcomes by those, and an outcome that is left out gets 0.
            A table without labels is read row by row.
        what : str
            What one value is, for the message if they are refused.
        """
        values = in_outcome_order(values, self.outcomes, what)
        array = values if isinstance(values, np.ndarray) else np.array(values, object)
        shape = array.squeeze().shape
        # A bare matrix has no shape, so a table is read row by row. Its statistics may still show that this is wrong.
        turned = shape != shape[::-1] and array.size == self.outcome_count and self._fixes_margins(shape[::-1])
        if turned and not self._fixes_margins(shape):
            raise InputError(f"the table has the shape {shape}, but the matrix is for {shape[::-1]}; transpose it")
        return array.ravel()

    def _fixes_margins(self, shape: tuple[int, ...]) -> bool:
        """Say whether the statistics determine the total of each level, if the columns are a table of this shape."""
        from toricperm_backends.linalg.lattice import rank

        rows = with_ones(self.design)
        levels = [
            cells.ravel() == np.arange(size)[:, None] for cells, size in zip(np.indices(shape), shape, strict=True)
        ]
        return rank(SparseRows.stack([rows, SparseRows.from_dense(np.vstack(levels))])) == rank(rows)

    def summary(self) -> Summary:
        """Return what the model prints."""
        return Summary(f"Toric model {self.name}", [("outcomes", format_count(self.outcome_count))])

    def _checked(self, data: Any) -> Ballots | Array:
        if isinstance(data, Ballots | str | os.PathLike):
            raise InputError(f"the model {self.name} is fitted to a vector of counts, one for each column")
        counts = integer_array(self.arranged(data), "the counts")
        if len(counts) != self.outcome_count:
            outcomes = format_count(self.outcome_count)
            raise InputError(f"there are {len(counts):,} counts, but the model has {outcomes} outcomes")
        if (counts < 0).any():
            position = (counts < 0).argmax()
            raise InputError(f"count number {position + 1} is negative ({counts[position]})")
        if not 0 < counts.sum(dtype=object) <= MAX_COUNT:
            raise InputError(f"the counts must add up to a number from 1 to {MAX_COUNT:,}")
        counts = counts.astype(np.int64)
        counts.flags.writeable = False
        return counts

    @cached_property
    def _graph(self) -> PathGraph:
        """The graph whose paths are the outcomes."""
        return PathGraph.of_cells(self.outcome_count)

    @cached_property
    def _family(self) -> Family:
        from toricperm.estimation.toric.listed import ListedFamily

        return ListedFamily.on(self._graph, self.design)

    def _estimate(self, data: Ballots | Array, options: Options, budget: Budget) -> Estimate:
        from toricperm.estimation.toric.estimation import estimate_paths

        return estimate_paths(self._family, self.name, data, options, budget)

    def _parameters(self, estimate: Estimate, data: Ballots | Array, options: Options, budget: Budget) -> Parameters:
        from toricperm.estimation.toric.parameters import log_linear_parameters

        rows, estimates, errors, others = log_linear_parameters(self._family, estimate.law, data, budget)
        items = data.items if isinstance(data, Ballots) else ()
        named = {status: self._labels_on_demand(each, items) for status, each in others.items()}
        return Parameters(self._labels(rows.tolist(), items), estimates, errors, named)

    def _labels_on_demand(self, rows: Array, items: Sequence[str], form: str = "{}") -> Sequence[str]:
        return LazySequence(len(rows), partial(self._labels_at, rows, items, form))

    def _labels_at(self, rows: Array, items: Sequence[str], form: str, positions: Sequence[int]) -> list[str]:
        return list(map(form.format, self._labels(rows[list(positions)].tolist(), items)))

    def _labels(self, rows: Sequence[int], items: Sequence[str]) -> list[str]:
        """Word these statistics; with the names of the items, where the model knows how."""
        labels = self.statistics
        return labels.make(rows) if isinstance(labels, LazySequence) else [labels[row] for row in rows]

    def _refit_cost(self, data: Ballots | Array) -> float:
        return 3e6 + 100 * len(self.design.values) * min(len(self.design), 100)

    def _stored(self) -> tuple[str, dict[str, Any]]:
        """A model of a class that toricperm does not know is saved as its matrix."""
        labels = {"column_labels": self.outcomes, "row_labels": self.statistics, "title": self.name}
        return "matrix model", {"rows": self.design, **labels}
