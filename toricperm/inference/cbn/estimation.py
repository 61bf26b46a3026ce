"""The estimate of a poset, and of the parameters of a given one: in closed form where there is one.

The closed forms, for genotypes read without error, are from N. Beerenwinkel, N. Eriksson and B. Sturmfels, Conjunctive
Bayesian networks, Bernoulli 13 (2007). They need no kernel, so the search and EM are imported only when they are used.
"""

from typing import NamedTuple

import numpy as np

from toricperm.combinatorics.posets.ideal_lattice import MAX_IDEALS, MAX_ITEMS, members
from toricperm.combinatorics.posets.poset import Poset
from toricperm.data.genotypes import Genotypes
from toricperm.errors import InputError, TooLarge
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array


class Estimate(NamedTuple):
    """What the data do not determine is NaN in `theta`, and None as the `error_rate`."""

    theta: Array
    error_rate: float | None
    log_likelihood: float
    method: str


def has_closed_form(genotypes: Genotypes, error_rate: float | None) -> bool:
    return error_rate == 0 and genotypes.complete


def best_poset(
    genotypes: Genotypes,
    error_rate: float | None,
    penalty: float,
    patience: int,
    seed: np.random.SeedSequence,
    budget: Budget,
) -> Poset:
    size = len(genotypes.events)
    if has_closed_form(genotypes, error_rate):
        return _largest_compatible_poset(genotypes)
    if size == 1:
        return Poset((), genotypes.events)
    if 2**size > MAX_IDEALS:
        raise TooLarge(
            f"a search on {size:,} events meets lattices J(P) of up to 2^{size} genotypes, and the limit is "
            f"2^{MAX_IDEALS.bit_length() - 1}; keep fewer events, or give the poset"
        )
    from toricperm.inference.cbn.search import Search

    search = Search(genotypes, error_rate, penalty, np.random.default_rng(seed), budget)
    return Poset.from_masks(genotypes.events, search.run(patience).below)


def estimate(genotypes: Genotypes, poset: Poset, error_rate: float | None, budget: Budget) -> Estimate:
    """Fit a poset whose elements are the events, in their order."""
    if error_rate == 0:
        _require_compatible(genotypes, poset)
    if has_closed_form(genotypes, error_rate) or not (poset.covers or error_rate):
        # Unrelated events are independent, misread or not: every small error rate fits as well as 0.
        theta, log_likelihood = _closed_form(genotypes, poset)
        return Estimate(theta, error_rate, log_likelihood, "closed form")
    if len(poset) > MAX_ITEMS:
        raise TooLarge(f"a network of {len(poset):,} events is past the limit of {MAX_ITEMS}")
    from toricperm.inference.cbn.em import fit_by_em

    point, log_likelihood = fit_by_em(genotypes, np.array(poset.below, np.int64), error_rate, budget)
    return Estimate(point[:-1], None if np.isnan(point[-1]) else float(point[-1]), log_likelihood, "EM")


def _largest_compatible_poset(genotypes: Genotypes) -> Poset:
    """Return the MLE of the poset: a < b unless b was seen without a.

    The genotypes must be complete. Events that always occur together are left unrelated. So is one that never varies,
    as can happen in a resample: it would be related to all the others for mere want of an exception.
    """
    events = genotypes.events
    varies = genotypes.patterns.min(axis=0) < genotypes.patterns.max(axis=0)
    implied = (genotypes.joint_counts(0, 1) == 0) & varies & varies[:, None]
    return Poset([(events[a], events[b]) for a, b in np.argwhere(implied & ~implied.T)], events)


def _require_compatible(genotypes: Genotypes, poset: Poset) -> None:
    exceptions = genotypes.joint_counts(0, 1)
    for lower, upper in poset.relations:
        if count := int(exceptions[poset.index(lower), poset.index(upper)]):
            raise InputError(
                f'"{upper}" occurs without "{lower}" in {count:,} of the genotypes, which the poset forbids '
                "at an error rate of 0; let the error rate be estimated"
            )


def _closed_form(genotypes: Genotypes, poset: Poset) -> tuple[Array, float]:
    """Return the MLE of the parameters, and its log-likelihood, from genotypes that obey the poset.

    An event's parameter is its share among the samples that have all the events below it, if there are any. Cells may
    be unobserved only if no two events are related.
    """
    patterns, counts = genotypes.patterns, genotypes.counts
    theta, log_likelihood = np.zeros(len(poset)), 0.0
    for event, below in enumerate(poset.lower_covers):
        ready = (patterns[:, members(below)] == 1).all(axis=1)
        outcomes = np.array([counts @ (ready & (patterns[:, event] == value)) for value in (0, 1)])
        shares = outcomes / max(outcomes.sum(), 1)
        theta[event] = shares[1] if outcomes.any() else np.nan
        log_likelihood += outcomes @ np.log(np.where(outcomes, shares, 1))
    return theta, float(log_likelihood)
