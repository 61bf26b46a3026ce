"""Theorem 3.5 of Csiszár's thesis, on the maximum likelihood estimate of L."""

import operator
from collections import Counter

import numpy as np

from toricperm.combinatorics.permutations import Ordering
from toricperm.inference.l_estimate import estimate_l, hyper_markov_violation, sampling_law, sampling_probabilities
from toricperm.models.decomposability import edge_totals, l_decomposition
from toricperm.models.distribution import Distribution
from toricperm.models.rankings.registry import model
from toricperm.theorems.statement import THESIS_SIZES, Finding, Statement, step
from toricperm_backends.budget import Budget

# All samples of this size from so many orderings are listed: about 5,000.
_SAMPLE_SIZE = 3
_LARGEST_SUPPORT = 30


def _truth(n: int, rng: np.random.Generator) -> Distribution:
    """Return a random L-decomposable distribution whose samples can be listed."""
    subject = model("L", n)
    chosen = {subject.outcomes[0]: 1}
    for column in rng.permutation(subject.outcome_count)[:200]:
        trial = chosen | {subject.outcomes[column]: int(rng.integers(1, 6))}
        if len(estimate_l(trial).distribution()) <= _LARGEST_SUPPORT:
            chosen = trial
    return estimate_l(chosen).distribution()


def _is_maximum(sample: list[tuple[int, ...]]) -> bool:
    """By Birch's theorem, the one member of the closed model with the sample's statistics is the maximum."""
    estimate = estimate_l(sample)
    fitted = estimate.distribution()
    expected = {edge: mass * len(sample) for edge, mass in edge_totals(fitted).items()}
    return l_decomposition(fitted).holds and expected == edge_totals(Counter(map(Ordering, sample)))


def check_estimate(n: int, budget: Budget) -> Finding:
    rng = np.random.default_rng(n)
    samples = [[tuple(rng.permutation(n) + 1) for _ in range(size)] for size in (1, 3, 10, 30, 300)]
    maxima = sum(map(_is_maximum, samples))
    truth = _truth(n, rng)
    law = step(budget, sampling_law, truth, _SAMPLE_SIZE)
    matched = sum(map(operator.eq, sampling_probabilities(law, truth), law.values()))
    broken = [k for k in range(1, n) if hyper_markov_violation(law, k) is not None]
    return Finding(
        maxima == len(samples) and matched == len(law) and not broken,
        f"in fractions: Birch's equations on {len(samples)} simulated samples; the law of the estimate "
        f"over all samples of {_SAMPLE_SIZE} from a distribution on {len(truth)} orderings",
        f"{maxima} estimates solve them; the formula matches {matched:,} of {len(law):,} chances; "
        + (f"not hyper Markov at k = {broken[0]}" if broken else "hyper Markov at every k"),
    )


STATEMENTS = (
    Statement(
        "3.5", "The estimate of L is explicit, has a known law and is hyper Markov", THESIS_SIZES, check_estimate, 3
    ),
)
