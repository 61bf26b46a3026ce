"""The estimate of a poset, and of the parameters of a given one: in closed form where there is one.

The closed forms, for genotypes read without error, are from N. Beerenwinkel, N. Eriksson and B. Sturmfels, Conjunctive
Bayesian networks, Bernoulli 13 (2007).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from toricperm.combinatorics.posets.ideal_lattice import members
from toricperm.combinatorics.posets.poset import Poset
from toricperm.data.genotypes import Genotypes
from toricperm.errors import CouldNotFinish, InputError, TooLarge
from toricperm.inference.cbn.em import converge, matching_point, starting_chances
from toricperm.inference.cbn.error_model import ErrorModel
from toricperm.inference.cbn.likelihood import sums_over
from toricperm.inference.cbn.neighbours import poset_of, relation_matrix
from toricperm.inference.cbn.search import MOST_EVENTS_SEARCHED, search
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

# The likelihood can have a maximum at a low error rate and another at a high one, so EM starts at several.
_COMMON_RATES = (0.005, 0.03, 0.1, 0.2, 0.35)
_UNEQUAL_RATES = ((0.005, 0.2), (0.05, 0.4), (0.2, 0.01))
# The gain of a step at which a fit is good enough to be compared with others, though not to be shown.
ROUGH = 1e-5


class Learner(NamedTuple):
    """All that decides how genotypes become a network. `poset` is None if it is to be found."""

    poset: Poset | None
    models: Sequence[ErrorModel]
    penalty: float
    patience: int = 0


class Choice(NamedTuple):
    """A poset on the events in their order, an error model, and a start for EM if there was a search."""

    poset: Poset
    errors: ErrorModel
    hint: Array | None = None
    approximations: tuple[str, ...] = ()


class Estimate(NamedTuple):
    """`point` is one of the maxima, even where the data do not determine it."""

    point: Array
    log_likelihood: float


def is_error_free(genotypes: Genotypes, errors: ErrorModel) -> bool:
    return errors.is_exact and genotypes.complete


def has_closed_form(genotypes: Genotypes, poset: Poset, errors: ErrorModel) -> bool:
    """Unrelated events are independent, misread or not: every small error rate fits them as well as 0."""
    return is_error_free(genotypes, errors) or not (poset.covers or errors.false_positive or errors.false_negative)


def choose(genotypes: Genotypes, learner: Learner, seed: np.random.SeedSequence, budget: Budget) -> Choice:
    """Find the poset, unless it is given, and the error model."""
    poset, models, size = learner.poset, learner.models, len(genotypes.events)
    if poset is not None:
        if models[0].is_exact:
            _require_compatible(genotypes, poset)
        if len(models) == 1:
            return Choice(poset, models[0])
        choices = [Choice(poset, errors) for errors in models]
        fits = [rough_estimate(genotypes, choice, budget) for choice in choices]
        scores = [fit.log_likelihood - errors.cost(len(genotypes)) for fit, errors in zip(fits, models, strict=True)]
        return choices[np.argmax(scores)]._replace(hint=fits[np.argmax(scores)].point)
    if is_error_free(genotypes, models[0]):
        return Choice(_largest_compatible_poset(genotypes), models[0])
    if size == 1:
        return Choice(Poset((), genotypes.events), models[0])
    if size > MOST_EVENTS_SEARCHED:
        raise TooLarge(
            f"a search on {size:,} events is past the limit of {MOST_EVENTS_SEARCHED}; "
            "pick some with --columns, or give the poset"
        )
    found = search(genotypes, models, learner.penalty, learner.patience, np.random.default_rng(seed), budget)
    return Choice(poset_of(found.below, genotypes.events), found.errors, found.point, found.approximations)


def rough_estimate(genotypes: Genotypes, choice: Choice, budget: Budget) -> Estimate:
    """Fit the parameters from the hint alone, if there is one."""
    if has_closed_form(genotypes, choice.poset, choice.errors):
        return closed_form(genotypes, choice.poset)[0]
    starts = starting_points(genotypes, choice) if choice.hint is None else [choice.hint.copy()]
    sums = sums_over(genotypes, choice.poset)
    return best_of([Estimate(point, converge(sums, point, choice.errors.links, ROUGH, budget)) for point in starts])


def starting_points(genotypes: Genotypes, choice: Choice) -> list[Array]:
    below, frequencies = relation_matrix(choice.poset), genotypes.frequencies
    every_rates = choice.errors.starts(_COMMON_RATES, _UNEQUAL_RATES)
    return [matching_point(below, starting_chances(frequencies, rates)) for rates in every_rates]


def best_of(fits: Sequence[Estimate]) -> Estimate:
    best = max(fits, key=lambda fit: fit.log_likelihood)
    if best.log_likelihood == -math.inf:
        raise CouldNotFinish("a genotype is so unlikely under this poset and error rate that it rounds to 0")
    return best


def closed_form(genotypes: Genotypes, poset: Poset) -> tuple[Estimate, Array]:
    """Return the MLE from genotypes that obey the poset, and the number of samples that bear on each theta.

    An event's parameter is its share among the samples that have all the events below it, if there are any. Cells may
    be unobserved only if no two events are related.
    """
    cells, counts = np.ascontiguousarray(genotypes.patterns.T), genotypes.counts
    outcomes = np.empty((2, len(poset)))
    for event, below in enumerate(poset.lower_covers):
        ready = counts * (cells[members(below)] == 1).all(axis=0)
        outcomes[:, event] = ready @ (cells[event] == 0), ready @ (cells[event] == 1)
    trials = outcomes.sum(axis=0)
    shares = np.where(trials, outcomes / np.maximum(trials, 1), 0.5)
    log_likelihood = float((outcomes * np.log(np.where(outcomes, shares, 1))).sum())
    return Estimate(np.append(shares[1], [0, 0]), log_likelihood), trials


def _largest_compatible_poset(genotypes: Genotypes) -> Poset:
    """Return the MLE of the poset: a < b unless b was seen without a.

    The genotypes must be complete. Events that always occur together are left unrelated. So is one that never varies,
    as can happen in a resample: it would be related to all the others for mere want of an exception.
    """
    varies = genotypes.patterns.min(axis=0) < genotypes.patterns.max(axis=0)
    implied = (genotypes.joint_counts(1, 0) == 0) & varies & varies[:, None]
    return poset_of(implied & ~implied.T, genotypes.events)


def _require_compatible(genotypes: Genotypes, poset: Poset) -> None:
    exceptions = genotypes.joint_counts(0, 1)
    for lower, upper in poset.relations:
        if count := int(exceptions[poset.index(lower), poset.index(upper)]):
            raise InputError(
                f'"{upper}" occurs without "{lower}" in {count:,} of the genotypes, which the poset forbids '
                "at an error rate of 0; let the error rate be estimated"
            )
