"""Whether a network fits its genotypes, by a parametric bootstrap.

The deviance of whole genotypes has no power when most are seen once. The 2 x 2 tables of the pairs of events stay full,
so the test takes the largest of their deviances, which finds one bad pair among many, and their sum, which finds many
small faults. Where genotypes repeat, it adds the whole deviance. The smallest of their p-values is then ranked among
those of the replicates, so looking at several costs nothing in size.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from toricperm.data.genotypes import Genotypes
from toricperm.inference.cbn.em import inside
from toricperm.inference.cbn.estimation import Choice, Estimate, rough_estimate
from toricperm.inference.cbn.neighbours import relation_matrix
from toricperm.models.conjunctive.network import drawn_genotypes
from toricperm_backends.budget import Budget
from toricperm_backends.jobs import jobs_within
from toricperm_backends.sparse_rows import Array

# Each replicate draws every sample, so a larger set is checked on this many of them.
MOST_SAMPLES = 20_000
WORST_PAIRS = 5
_REPLICATES_A_JOB = 10
# Statistics are compared to this many decimals, past which EM leaves noise in them.
_DECIMALS = 2
_LEAST_CHANCE = 1e-15


class PairFit(NamedTuple):
    """How a network explains two events: in how many samples both were seen, and in how many it expects them.

    `deviance` is that of their 2 x 2 table, and `p_value` the chance that some pair is explained as badly.
    """

    first: Any
    second: Any
    observed: int
    expected: float
    deviance: float
    p_value: float


class Check(NamedTuple):
    p_value: float
    pairs: tuple[PairFit, ...]


def checked(
    genotypes: Genotypes,
    choice: Choice,
    estimate: Estimate,
    replicates: int,
    seed: np.random.SeedSequence,
    budget: Budget,
) -> Check:
    """Test the chosen poset and error model. Each replicate has the data's unobserved cells, and is fitted afresh."""
    for_sample, *seeds = seed.spawn(replicates + 1)
    if len(genotypes) > MOST_SAMPLES:
        genotypes = _subsample(genotypes, np.random.default_rng(for_sample))
        estimate = rough_estimate(genotypes, choice._replace(hint=inside(estimate.point, choice.errors.links)), budget)
    choice = choice._replace(hint=inside(estimate.point, choice.errors.links))
    whole = 2 * int((genotypes.counts == 1).sum()) < len(genotypes)
    below = relation_matrix(choice.poset)
    rows = [_statistics(genotypes, below, estimate, whole)]
    with jobs_within(budget) as jobs:
        futures = [
            jobs.submit(_replicates, genotypes, choice, estimate.point, whole, seeds[first : first + _REPLICATES_A_JOB])
            for first in range(0, replicates, _REPLICATES_A_JOB)
        ]
        for future in futures:
            rows += jobs.result(future, f"checking the fit: {len(rows) - 1:,} of {replicates:,} replicates")
    statistics = np.round(rows, _DECIMALS)
    return Check(_combined_p_value(statistics), _worst_pairs(genotypes, below, estimate.point, statistics[1:, 0]))


def pair_chances(below: Array, point: Array) -> Array:
    """Return the chance of each cell of `Genotypes.pair_tables`, off the diagonal.

    Two events have both occurred just if all those up to either have.
    """
    needs = (below | np.eye(len(below), dtype=bool)).astype(float)
    logs = np.log(np.maximum(point[:-2], _LEAST_CHANCE))
    single = needs @ logs
    covariance = np.exp(single[:, None] + single - (needs * logs) @ needs.T) - np.exp(single[:, None] + single)
    signal = 1 - point[-2:].sum()
    seen = point[-2] + signal * np.exp(single)
    margins, signs = np.array([1 - seen, seen]), np.array([[1, -1], [-1, 1]])
    return margins[:, None, :, None] * margins[:, None] + signs[..., None, None] * signal**2 * covariance


def _pair_deviances(genotypes: Genotypes, below: Array, point: Array) -> tuple[Array, Array, Array]:
    """Return the observed and expected tables, and above the diagonal the deviance of each."""
    observed = genotypes.pair_tables()
    expected = np.maximum(pair_chances(below, point), _LEAST_CHANCE) * observed.sum(axis=(0, 1))
    ratios = np.divide(observed, expected, out=np.ones_like(observed), where=observed > 0)
    return observed, expected, np.triu(2 * (observed * np.log(ratios)).sum(axis=(0, 1)), 1)


def _statistics(genotypes: Genotypes, below: Array, estimate: Estimate, whole: bool) -> list[float]:
    deviances = _pair_deviances(genotypes, below, estimate.point)[2]
    statistics = [deviances.max(), deviances.sum()]
    if whole:
        # With unobserved cells this is the deviance less a constant, which the replicates share.
        statistics.append(2 * (genotypes.counts @ np.log(genotypes.counts / len(genotypes)) - estimate.log_likelihood))
    return statistics


def _replicates(
    genotypes: Genotypes,
    choice: Choice,
    point: Array,
    whole: bool,
    seeds: Sequence[np.random.SeedSequence],
    budget: Budget,
) -> list[list[float]]:
    unobserved = np.repeat(genotypes.patterns < 0, genotypes.counts, axis=0)
    below, found = relation_matrix(choice.poset), []
    for seed in seeds:
        budget.check()
        rows = drawn_genotypes(choice.poset, point[:-2], point[-2:], len(genotypes), np.random.default_rng(seed))
        rows[unobserved] = -1
        once = np.ones(len(rows), np.int64)
        sample = Genotypes.tally(genotypes.events, rows) if whole else Genotypes(genotypes.events, rows, once)
        found.append(_statistics(sample, below, rough_estimate(sample, choice, budget), whole))
    return found


def _combined_p_value(statistics: Array) -> float:
    """Rank the first row among all, by its most extreme statistic: first in rank, and then in standard deviations."""
    ranks = np.min([len(column) - np.searchsorted(np.sort(column), column) for column in statistics.T], axis=0)
    scores = ((statistics - statistics.mean(axis=0)) / np.maximum(statistics.std(axis=0), 10.0**-_DECIMALS)).max(axis=1)
    return float(((ranks < ranks[0]) | ((ranks == ranks[0]) & (scores >= scores[0]))).mean())


def _worst_pairs(genotypes: Genotypes, below: Array, point: Array, simulated_worst: Array) -> tuple[PairFit, ...]:
    observed, expected, deviances = _pair_deviances(genotypes, below, point)
    pairs = np.argwhere(np.triu(observed.sum(axis=(0, 1)), 1))
    return tuple(
        PairFit(
            genotypes.events[a],
            genotypes.events[b],
            int(observed[1, 1, a, b]),
            float(expected[1, 1, a, b]),
            max(float(deviances[a, b]), 0.0),
            float(np.append(simulated_worst >= deviances[a, b].round(_DECIMALS), True).mean()),
        )
        for a, b in pairs[np.argsort(-deviances[tuple(pairs.T)], kind="stable")[:WORST_PAIRS]]
    )


def _subsample(genotypes: Genotypes, rng: np.random.Generator) -> Genotypes:
    rows = np.searchsorted(
        np.cumsum(genotypes.counts), rng.choice(len(genotypes), MOST_SAMPLES, replace=False), "right"
    )
    return Genotypes.tally(genotypes.events, genotypes.patterns[rows])
