"""How often each relation is found again in resampled genotypes."""

from collections import Counter

import numpy as np

from toricperm.combinatorics.posets.poset import Relation
from toricperm.data.genotypes import Genotypes
from toricperm.inference.cbn.estimation import best_poset
from toricperm_backends.budget import Budget, require_memory
from toricperm_backends.jobs import jobs_within


def bootstrap_support(
    genotypes: Genotypes,
    error_rate: float | None,
    penalty: float,
    replicates: int,
    seed: np.random.SeedSequence,
    budget: Budget,
) -> dict[Relation, float]:
    """Return the share of replicates in which a < b, directly or not, for each pair that is related in any.

    Each replicate has its own seed, so the result does not depend on who runs it or when. None starts from
    the poset of the full data, which would flatter that poset.
    """
    require_memory(4000 * replicates, f"{replicates:,} bootstrap replicates")
    found: Counter[Relation] = Counter()
    with jobs_within(budget) as jobs:
        futures = [jobs.submit(_replicate, genotypes, error_rate, penalty, own) for own in seed.spawn(replicates)]
        for done, future in enumerate(futures):
            found.update(jobs.result(future, f"bootstrap: {done:,} of {replicates:,} replicates"))
    return {relation: times / replicates for relation, times in found.most_common()}


def _replicate(
    genotypes: Genotypes, error_rate: float | None, penalty: float, seed: np.random.SeedSequence, budget: Budget
) -> tuple[Relation, ...]:
    for_data, for_search = seed.spawn(2)
    sample = genotypes.resampled(np.random.default_rng(for_data))
    return best_poset(sample, error_rate, penalty, 0, for_search, budget).relations
