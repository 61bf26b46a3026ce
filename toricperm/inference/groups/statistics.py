"""How far apart groups are, measured on many tables of distinct ballots by groups at once. Larger is further."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from toricperm.data.ballots import Ballots
from toricperm.errors import InputError
from toricperm.inference.fitted import Fitted
from toricperm.inference.observed import mid_ranks
from toricperm.models.ranking_model import ModelOfRankings, RankingModel
from toricperm.models.rankings.mallows import Mallows
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

# Past either size, the covariance of the scores costs more than the test.
_MOST_PARAMETERS, _MOST_SCORES = 500, 20_000_000
_ROUNDING = 1e-10  # A direction in which the scores vary so much less than in the widest is constant.


class GroupStatistic(ABC):
    name: str
    cost: float = 0.0
    """The nominal nanoseconds for a table, beyond those of reading it."""
    tolerance = 1e-9
    """The relative difference up to which two values are equal."""

    @abstractmethod
    def __call__(self, tables: Array, budget: Budget) -> Array: ...


def log_factorials(tables: Array) -> Array:
    from scipy.special import gammaln

    return gammaln(tables + 1).sum(axis=(1, 2))


class Probability(GroupStatistic):
    """Minus the log of a table's probability, up to a constant, which orders tables as Fisher's test does."""

    name, tolerance = "probability", 1e-12

    def __call__(self, tables: Array, budget: Budget) -> Array:
        return log_factorials(tables)


class Score(GroupStatistic):
    """The spread between the groups of the mean of some `features` of a ballot, each of variance about 1."""

    def __init__(self, name: str, features: Array | sparse.csr_array, counts: Array, sizes: Array) -> None:
        self.name, self.by_feature, self.sizes = name, features.T, sizes
        self.expected = np.outer(self.by_feature @ counts, sizes / sizes.sum())
        self.cost = len(sizes) * features.size * (0.2 if isinstance(features, np.ndarray) else 2.0)

    @classmethod
    def whitened(cls, features: Array, counts: Array, sizes: Array) -> Score:
        centred = features - counts @ features / counts.sum()
        values, vectors = np.linalg.eigh((centred.T * (counts / counts.sum())) @ centred)
        kept = values > _ROUNDING * values.max(initial=_ROUNDING)
        return cls("score", centred @ (vectors[:, kept] / np.sqrt(values[kept])), counts, sizes)

    @classmethod
    def scaled(cls, name: str, features: sparse.csr_array, counts: Array, sizes: Array) -> Score:
        """Take each count apart, as Pearson's statistic does."""
        means = counts @ features.power(2) / counts.sum()
        scaled = features[:, means > 0] @ sparse.diags_array(means[means > 0] ** -0.5)
        return cls(name, sparse.csr_array(scaled), counts, sizes)

    def __call__(self, tables: Array, budget: Budget) -> Array:
        sums = self.by_feature @ tables.transpose(1, 0, 2).reshape(tables.shape[1], -1)
        sums = sums.reshape(len(self.expected), len(tables), len(self.sizes))
        return ((sums - self.expected[:, None]) ** 2).sum(axis=0) @ (1 / self.sizes)


@dataclass(frozen=True)
class Deviance(GroupStatistic):
    """Twice the log-likelihood that separate fits gain."""

    pooled: Fitted
    groups: int
    name, tolerance = "deviance", 1e-5

    @property
    def cost(self) -> float:  # type: ignore[override]
        return self.groups * self.pooled.model._refit_cost(self.pooled.data)

    def __call__(self, tables: Array, budget: Budget) -> Array:
        pooled, ballots = self.pooled, self.pooled._require_ballots()
        options = replace(pooled.options, limits=True)

        def log_likelihood(counts: Array) -> float:
            seen = counts > 0
            part = Ballots(
                ballots.items,
                ballots.orderings[seen],
                counts[seen].astype(np.int64),
                ballots.tied[seen],
                ballots.partial,
            )
            return Fitted._of(pooled.model, part, options, budget).log_likelihood

        return 2 * (np.array([sum(map(log_likelihood, table.T)) for table in tables]) - pooled.log_likelihood)


def _score(pooled: Fitted, sizes: Array, budget: Budget) -> Score:
    """Rao's score statistic at the fit to all the ballots. It needs no further fit, and is near the deviance."""
    from toricperm.estimation.toric.component import PathComponent

    ballots, model, single = pooled._require_ballots(), pooled.model, pooled._single_model
    assert isinstance(model, ModelOfRankings)
    counts, size = ballots.counts.astype(float), pooled.free_parameters
    if isinstance(single, RankingModel) and (size > _MOST_PARAMETERS or size * len(counts) > _MOST_SCORES):
        component = single._component(ballots, pooled.options, budget)
        assert isinstance(component, PathComponent)
        return Score.scaled("pearson of the model's statistics", component.every_statistic(), counts, sizes)
    features = model._scores(pooled._law, ballots, pooled.options, budget)
    if isinstance(single, Mallows):
        # The centre has no score, but another centre shows in the mean ranks.
        features = np.hstack([features, mid_ranks(ballots)])
    return Score.whitened(features, counts, sizes)


def chosen_statistic(name: str | None, pooled: Fitted, sizes: Array, budget: Budget) -> GroupStatistic:
    counts = pooled._require_ballots().counts.astype(float)
    match str(name or "score").strip().lower():
        case "score":
            return _score(pooled, sizes, budget)
        case "deviance":
            return Deviance(pooled, len(sizes))
        case "pearson":
            return Score.scaled("pearson", sparse.eye_array(len(counts), format="csr"), counts, sizes)
        case "probability":
            return Probability()
    raise InputError(f'groups have no statistic "{name}"; the statistics are score, deviance, pearson, probability')
