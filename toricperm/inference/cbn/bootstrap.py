"""How often each relation is found again in resampled genotypes."""

from collections import Counter
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from contextlib import ExitStack

import numpy as np

from toricperm.combinatorics.poset import Relation
from toricperm.data.genotypes import Genotypes
from toricperm.inference.cbn.estimation import best_poset
from toricperm_backends.budget import Budget, require_memory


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
    with ExitStack() as stack:
        executor: Executor = budget.executor or stack.enter_context(ThreadPoolExecutor(budget.threads))
        # Threads share this budget, and so stop with the caller. Other workers finish the replicate in hand.
        shared = Budget()
        stack.callback(shared.cancel, "the bootstrap was stopped")
        futures = [
            executor.submit(_replicate, genotypes, error_rate, penalty, own, shared)
            for own in seed.spawn(replicates)
        ]
        stack.callback(lambda: [future.cancel() for future in futures])
        for done, future in enumerate(futures):
            while wait([future], timeout=0.2).not_done:
                budget.check(f"bootstrap: {done:,} of {replicates:,} replicates")
            budget.check(f"bootstrap: {done + 1:,} of {replicates:,} replicates")
            found.update(future.result())
    return {relation: times / replicates for relation, times in found.most_common()}


def _replicate(
    genotypes: Genotypes,
    error_rate: float | None,
    penalty: float,
    seed: np.random.SeedSequence,
    budget: Budget,
) -> tuple[Relation, ...]:
    for_data, for_search = seed.spawn(2)
    sample = genotypes.resampled(np.random.default_rng(for_data))
    return best_poset(sample, error_rate, penalty, 0, for_search, budget).relations
