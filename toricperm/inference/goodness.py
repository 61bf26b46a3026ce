"""Pearson's statistic, the deviance and their degrees of freedom.

Partial ballots are judged by their choices alone: those that enter a stage of the design with the same beginning form
one multinomial sample. For rankings of subsets, those with the same subset and pattern of ties do.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from toricperm.data.ballots import BLANK, Ballots
from toricperm.estimation.estimate import Law, arrangements
from toricperm.inference.design import first_fork, histories
from toricperm_backends.linalg.row_order import distinct_rows
from toricperm_backends.sparse_rows import Array

_MANY_CELLS, _CELLS_AN_OBSERVATION = 10**6, 1000


@dataclass(frozen=True)
class Cells:
    """The observed cells, with the `samples` that they belong to and the log of their fitted chances in those.

    `possible` counts the cells of positive chance in all the samples, observed or not. A cell of ballots holds the
    places `spans[cell]` of the distinct ballot `rows[cell]`.
    """

    observed: Array
    log_probabilities: Array
    samples: Array
    possible: int
    rows: Array | None = None
    spans: Array | None = None

    @classmethod
    def of_ballots(cls, ballots: Ballots, law: Law) -> "Cells":
        if ballots.partial == "subset":
            return cls._of_subsets(ballots, law)
        counted = ballots.weighted_counts
        if ballots.is_complete:
            logs = law.log_probabilities(ballots.orderings, ballots.tied)
            possible = law.continuations(np.zeros((1, 0), int), [1] * law.n)
            return cls(counted, logs, np.zeros(len(logs), int), possible)
        parts, samples, possible = [], 0, 0
        for stage in first_fork(ballots).stages():
            chosen, end = stage.then.rows, stage.then.place
            first, cell = histories(ballots.orderings[chosen], end)
            heads, sample = histories(ballots.orderings[rows := chosen[first]], stage.start)
            possible += law.continuations(ballots.orderings[rows[heads], : stage.start], stage.groups)
            counts = np.bincount(cell, counted[chosen]).astype(counted.dtype)
            parts.append((rows, np.tile([stage.start, end], (len(rows), 1)), counts, samples + sample))
            samples += len(heads)
        rows, spans, observed, sample = map(np.concatenate, zip(*parts, strict=True))
        heads = np.unique(sample, return_index=True)[1]
        # One call gives the chance of each sample's beginning and of each cell, as ballots that stop there.
        cut, ends = np.append(rows[heads], rows), np.append(spans[heads, 0], spans[:, 1])
        kept = np.arange(ballots.orderings.shape[1]) < ends[:, None]
        logs = law.log_probabilities(np.where(kept, ballots.orderings[cut], BLANK), ballots.tied[cut] & kept)
        return cls(observed, logs[len(heads) :] - logs[sample], sample, possible, rows, spans)

    @classmethod
    def _of_subsets(cls, ballots: Ballots, law: Law) -> "Cells":
        first, patterns = distinct_rows(np.column_stack([ballots.lengths, ballots.tied]))
        sizes = []
        for row in first:
            length = int(ballots.lengths[row])
            sizes.append(
                arrangements(length, np.diff(np.flatnonzero(~ballots.tied[row, :length]), append=length).tolist())
            )
        first, samples = distinct_rows(np.column_stack([patterns, np.sort(ballots.orderings, axis=1)]))
        possible = sum(size * times for size, times in zip(sizes, np.bincount(patterns[first]).tolist(), strict=True))
        logs = law.log_subset_probabilities(ballots.orderings, ballots.tied)
        return cls(ballots.weighted_counts, logs, samples, possible)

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
    def hopelessly_sparse(self) -> bool:
        """Whether the cells so outnumber the data that Pearson's statistic and its df only count empty ones."""
        return self.possible > max(_MANY_CELLS, _CELLS_AN_OBSERVATION * int(self.observed.sum()))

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


def p_text(p_value: float | None) -> str:
    return "-" if p_value is None else "< 0.0001" if p_value < 1e-4 else f"{p_value:.4f}"
