"""Plackett-Luce as it is reported: log-worths, their covariance, contrasts and quasi-standard errors."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import erfc, sqrt
from pathlib import Path
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm._core.types import FilePath
from toricperm._core.wording import listing
from toricperm._io.archive import storable
from toricperm._io.cells import usual_spelling
from toricperm._io.spreadsheets import Table, frame, save_result
from toricperm.errors import InputError
from toricperm.inference.printing import figure, records
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

_MOST_STEPS, _SETTLED = 200, 1e-10
_ITEMS_PRINTED = 100  # Of more items, only the best are printed.


class Contrast(NamedTuple):
    """The difference of two log-worths, which is the log of the odds that the first item beats the second.

    Attributes
    ----------
    estimate, standard_error : float
        The difference and its error.
    lower, upper : float
        Its confidence interval.
    p_value : float
        The two-sided Wald p-value for equal worths.

    Examples
    --------
    >>> import toricperm as tp
    >>> contrast = tp.fit("plackett-luce", {"A > B": 30, "B > A": 10}).worths().contrast("A", "B")
    >>> round(contrast.estimate, 3), round(contrast.standard_error, 3)
    (1.099, 0.365)
    """

    estimate: float
    standard_error: float
    lower: float
    upper: float
    p_value: float


def quasi_variances(contrasts: Array) -> Array:
    """Find q with q_i + q_j near the variance of each contrast, by least squares on the log scale (Firth)."""
    n, off = len(contrasts), ~np.eye(len(contrasts), dtype=bool)
    if n == 2:
        return np.full(2, contrasts[0, 1] / 2)
    targets = np.log(np.where(off, contrasts, 1))

    def errors(q: Array) -> Array:
        sums = np.where(off, q[:, None] + q, 1)
        return targets - np.log(sums) if (sums > 0).all() else np.full((n, n), np.inf)

    q = np.where(off, contrasts, np.inf).min(axis=1) / 2
    for _ in range(_MOST_STEPS):
        slopes, now = off / np.where(off, q[:, None] + q, 1), errors(q)
        step = np.linalg.solve(slopes**2 + np.diag((slopes**2).sum(axis=1)), (slopes * now).sum(axis=1))
        while (errors(q + step) ** 2).sum() > (now**2).sum():
            step /= 2
        q = q + step
        if np.abs(slopes * step).max() < _SETTLED:
            break
    return q


@storable("worths")
@dataclass(frozen=True, eq=False, repr=False)
class Worths(Summarised):
    """The log-worths of a Plackett-Luce fit, with their uncertainty. `Fit.worths` makes one.

    Attributes
    ----------
    items : tuple of str
        The items, in the order of the arrays.
    log_worths : numpy.ndarray
        The logarithms of the worths, less that of the reference.
    covariance : numpy.ndarray
        Their covariance matrix. It is NaN where the data give none, as with survey weights.
    reference : str or None
        The item whose log-worth is 0, or None if their mean is.
    level : float
        The confidence level of the intervals.
    notes : tuple of str
        Remarks for the reader.

    Examples
    --------
    >>> import toricperm as tp
    >>> worths = tp.fit("plackett-luce", "examples/simulated_election.csv").worths(reference="Dev")
    >>> worths.to_pandas()[["log_worth", "lower", "upper"]].round(2).loc["Cleo"].tolist()
    [0.41, 0.35, 0.47]
    """

    items: tuple[str, ...]
    log_worths: Array
    covariance: Array
    reference: str | None = None
    level: float = 0.95
    notes: tuple[str, ...] = ()

    def _position(self, item: object) -> int:
        spellings = list(map(usual_spelling, self.items))
        if (name := usual_spelling(str(item))) not in spellings:
            raise InputError(f'there is no item "{name}"; the items are {listing(self.items)}')
        return spellings.index(name)

    def _relative_to(self, reference: object) -> Worths:
        at = self._position(reference)
        covariance = self.covariance - self.covariance[at] - self.covariance[:, [at]] + self.covariance[at, at]
        covariance[at] = covariance[:, at] = 0
        logs = self.log_worths - self.log_worths[at]
        return Worths(self.items, logs, covariance, self.items[at], self.level, self.notes)

    @property
    def _quantile(self) -> float:
        return NormalDist().inv_cdf((1 + self.level) / 2)

    @property
    def standard_errors(self) -> Array:
        """The standard error of each log-worth, which depends on the reference."""
        return np.sqrt(self.covariance.diagonal())

    @cached_property
    def _contrast_variances(self) -> Array:
        variances = self.covariance.diagonal()
        return variances[:, None] + variances - 2 * self.covariance

    @cached_property
    def _quasi_variances(self) -> Array:
        contrasts = self._contrast_variances
        usable = (contrasts + np.eye(len(contrasts)) > 0).all()
        return quasi_variances(contrasts) if usable else np.full(len(contrasts), np.nan)

    @property
    def quasi_standard_errors(self) -> Array:
        """Errors that need no reference: the squares of any two add up to about the variance of their contrast.

        One is NaN where the best quasi-variance is negative, which can happen if items are compared only in a chain.
        """
        return np.sqrt(np.where(self._quasi_variances > -1e-12, abs(self._quasi_variances), np.nan))

    @property
    def worst_quasi_error(self) -> float:
        """The largest relative error in the standard error of a contrast, if it is found from the quasi-errors."""
        first, second = np.triu_indices(len(self.items), 1)
        sums = self._quasi_variances[first] + self._quasi_variances[second]
        return float(np.abs(np.sqrt(sums / self._contrast_variances[first, second]) - 1).max())

    def contrast(self, first: object, second: object) -> Contrast:
        """Return the log-worth of the item `first` less that of `second`, with its exact standard error."""
        one, other = self._position(first), self._position(second)
        if one == other:
            raise InputError("a contrast needs two different items")
        estimate = float(self.log_worths[one] - self.log_worths[other])
        error = float(np.sqrt(self._contrast_variances[one, other]))
        reach = self._quantile * error
        return Contrast(estimate, error, estimate - reach, estimate + reach, erfc(abs(estimate) / error / sqrt(2)))

    def _table(self) -> Table:
        order, reach = np.argsort(-self.log_worths, kind="stable"), self._quantile * self.standard_errors
        columns = {
            "worth": np.exp(self.log_worths - np.logaddexp.reduce(self.log_worths)),
            "log_worth": self.log_worths,
            "standard_error": self.standard_errors,
            "lower": self.log_worths - reach,
            "upper": self.log_worths + reach,
            "quasi_standard_error": self.quasi_standard_errors,
        }
        ranked = {"item": [self.items[item] for item in order], "rank": list(range(1, len(order) + 1))}
        return ranked | {name: column[order].tolist() for name, column in columns.items()}

    def to_pandas(self) -> DataFrame:
        """Return a row for each item, the best first. `lower` and `upper` bound its log-worth."""
        return frame(self._table())

    def to_list(self) -> list[dict[str, Any]]:
        """Return the rows of `to_pandas`, as values that strict JSON can hold."""
        return records(self._table())

    def save(self, path: FilePath) -> Path:
        """Save the worths in the format that the file's name ends in, and return the file.

        Parameters
        ----------
        path : str or Path
            A ``.tpz`` file is for `load`. A ``.csv`` or ``.json`` file has the table, and a ``.xlsx`` file adds the
            covariance.
        """
        return save_result(path, self, self.to_list, self._table, self._sheets)

    def _sheets(self) -> dict[str, Table]:
        columns = {f"with {item}": column for item, column in zip(self.items, self.covariance.tolist(), strict=True)}
        return {"log-worths": self._table(), "covariance": {"item": self.items} | columns}

    def plot(self) -> Figure:
        """Draw the log-worths, the best on top, with intervals from the quasi-standard errors."""
        from toricperm.inference.item_plots import plot_intervals

        quasi = bool(np.isfinite(self.quasi_standard_errors).all())
        errors = self.quasi_standard_errors if quasi else self.standard_errors
        kind = f", with {self.level:.0%} {'comparison' if quasi else 'confidence'} intervals"
        title = "Log-worths" + kind * bool(np.isfinite(errors).any())
        return plot_intervals(title, self.items, self.log_worths, self._quantile * errors, self._scale())

    def _scale(self) -> str:
        return f"log-worth, less {'the mean' if self.reference is None else 'that of ' + self.reference}"

    def summary(self) -> Summary:
        """Return the table that the worths print."""
        table = self._table()
        rows = [
            [str(rank), item, f"{worth:.4f}" if worth >= 5e-5 else f"{worth:.0e}", *map(figure, rest)]
            for item, rank, worth, *rest in zip(*table.values(), strict=True)
        ][: None if len(self.items) <= _ITEMS_PRINTED else ROWS_SHOWN]
        header = ["rank", "item", "worth", "log-worth", "standard error", "lower", "upper", "quasi-error"]
        notes = [f"The {100 * self.level:g}% interval is for the {self._scale()}."] * (
            not np.isnan(self.standard_errors).all()
        )
        if np.isfinite(worst := self.worst_quasi_error):
            notes.append(f"Quasi-errors give the standard error of any difference to within {max(worst, 0.001):.1%}.")
        return Summary("Log-worths", (), header, rows, len(self.items) - len(rows), [*notes, *self.notes])
