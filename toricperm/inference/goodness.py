"""Pearson's statistic, the deviance and their degrees of freedom.

Ballots of one design (length, pattern of ties, and subset if they rank one) form one multinomial sample.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from toricperm.data.ballots import Ballots
from toricperm.estimation.estimate import Distribution
from toricperm_backends.linalg.row_order import distinct_rows
from toricperm_backends.sparse_rows import Array


@dataclass(frozen=True)
class Cells:
    """The observed cells, with the `samples` that they belong to and the log of their fitted probabilities.

    `possible` counts the cells of positive probability in all the samples, observed or not.
    """

    observed: Array
    log_probabilities: Array
    samples: Array
    possible: int

    @classmethod
    def of_ballots(cls, ballots: Ballots, distribution: Distribution, logs: Array) -> "Cells":
        if ballots.is_complete:
            return cls(ballots.counts, logs, np.zeros(len(logs), int), distribution.cells([1] * ballots.n))
        design = np.column_stack([ballots.lengths, ballots.tied]) if ballots.has_ties else ballots.lengths[:, None]
        first, shapes = distinct_rows(design)
        samples, sizes = shapes, []
        for row in first:
            length = ballots.lengths[row]
            groups = np.diff(np.flatnonzero(~ballots.tied[row, :length]), append=length).tolist()
            rest = [ballots.n - int(length)] * (ballots.partial == "top-k" and int(length) < ballots.n)
            sizes.append(distribution.cells(groups + rest))
        repeats = [1] * len(sizes)
        if ballots.partial == "subset":
            first, samples = distinct_rows(np.column_stack([shapes, np.sort(ballots.orderings, axis=1)]))
            repeats = np.bincount(shapes[first]).tolist()
        return cls(ballots.counts, logs, samples, sum(a * b for a, b in zip(sizes, repeats, strict=True)))

    @cached_property
    def totals(self) -> Array:
        return np.bincount(self.samples, self.observed)

    @cached_property
    def log_expected(self) -> Array:
        return np.log(self.totals)[self.samples] + self.log_probabilities

    @cached_property
    def expected(self) -> Array:
        return np.exp(self.log_expected)

    @property
    def unobserved(self) -> float:
        """The expected count of all the cells that were not observed."""
        rest = float(self.observed.sum() - self.expected.sum())
        return max(rest, 0.0) if self.possible > len(self.observed) else 0.0

    @property
    def residuals(self) -> Array:
        with np.errstate(divide="ignore", over="ignore"):
            expected = self.expected
            return (self.observed - expected) / np.sqrt(expected)

    @property
    def pearson(self) -> float:
        with np.errstate(over="ignore"):
            return float((self.residuals**2).sum() + self.unobserved)

    @property
    def deviance(self) -> float:
        return max(2 * float(self.observed @ (np.log(self.observed) - self.log_expected)), 0.0)

    @property
    def saturated_parameters(self) -> int:
        return self.possible - len(self.totals)

    @property
    def chi_squared_applies(self) -> bool:
        """Cochran's rule: no expected count below 1, and at most a fifth below 5.

        Cells that were not observed count as below 5, and must expect 1 on average.
        """
        expected, empty = self.expected, self.possible - len(self.observed)
        few_small = 5 * (int((expected < 5).sum()) + empty) <= self.possible
        return bool(few_small and expected.min() >= 1 and self.unobserved >= empty)


def chi_squared_tail(statistic: float, df: int) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(df, statistic))
