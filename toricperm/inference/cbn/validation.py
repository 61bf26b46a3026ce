"""How well a network predicts genotypes that it was not learnt from."""

import numpy as np

from toricperm.combinatorics.posets.poset import Poset
from toricperm.data.genotypes import Genotypes
from toricperm.inference.cbn.error_model import FIXED
from toricperm.inference.cbn.estimation import Learner, choose, closed_form, rough_estimate
from toricperm.inference.cbn.likelihood import e_step, sums_over
from toricperm_backends.budget import Budget, require_memory
from toricperm_backends.jobs import jobs_within
from toricperm_backends.sparse_rows import Array


def cross_validated(
    genotypes: Genotypes, learner: Learner, folds: int, seed: np.random.SeedSequence, budget: Budget
) -> tuple[float, float]:
    """Return the mean held-out log-likelihood of a genotype: under the network, and under independent events.

    Each fold learns its own poset and error model. Those of the full data have seen what is held out.
    """
    for_split, *seeds = seed.spawn(folds + 1)
    with jobs_within(budget) as jobs:
        futures = [
            jobs.submit(fold_scores, genotypes, held_out, learner, own)
            for held_out, own in zip(split(genotypes, folds, np.random.default_rng(for_split)), seeds, strict=True)
            if held_out.any()
        ]
        scores = [jobs.result(future, f"cross-validation: {i} of {folds} folds") for i, future in enumerate(futures)]
    network, independent = np.sum(scores, axis=0) / len(genotypes)
    return float(network), float(independent)


def split(genotypes: Genotypes, folds: int, rng: np.random.Generator) -> Array:
    """Put each sample in a fold at random, though not all in one. Return each fold's count of each genotype."""
    require_memory(8 * folds * len(genotypes.counts), f"{folds:,} folds")
    while True:
        counts = rng.multinomial(genotypes.counts, np.full(folds, 1 / folds)).T
        if counts.sum(axis=1).max() < len(genotypes):
            return counts


def _score(held_out: Genotypes, poset: Poset, point: Array, links: Array, learnt_from: int) -> float:
    """Score new genotypes. An estimate is kept half a sample from 0 and 1, or a single surprise would score -inf."""
    is_free, least = np.append(np.ones(len(poset), bool), links != FIXED), 0.5 / (learnt_from + 1)
    return e_step(sums_over(held_out, poset), np.where(is_free, point.clip(least, 1 - least), point))[0]


def fold_scores(
    genotypes: Genotypes, counts: Array, learner: Learner, seed: np.random.SeedSequence, budget: Budget
) -> tuple[float, float]:
    """Hold out these `counts` of the genotypes. Return their log-likelihood under both models, learnt from the rest."""
    held_out = Genotypes.tally(genotypes.events, genotypes.patterns, counts)
    rest = Genotypes.tally(genotypes.events, genotypes.patterns, genotypes.counts - counts)
    choice, unrelated = choose(rest, learner, seed, budget), Poset((), genotypes.events)
    point, margins = rough_estimate(rest, choice, budget).point, closed_form(rest, unrelated)[0].point
    # A closed form has rates of exactly 0, which are no estimates.
    links = np.where(point[-2:] == 0, FIXED, choice.errors.links)
    return (
        _score(held_out, choice.poset, point, links, len(rest)),
        _score(held_out, unrelated, margins, np.full(2, FIXED), len(rest)),
    )
