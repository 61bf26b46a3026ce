"""Maximum likelihood in closed form, for genotypes read without error.

N. Beerenwinkel, N. Eriksson and B. Sturmfels, Conjunctive Bayesian networks, Bernoulli 13 (2007).
"""

import numpy as np

from toricperm.combinatorics.posets.ideal_lattice import members
from toricperm.combinatorics.posets.poset import Poset
from toricperm.data.genotypes import Genotypes
from toricperm.errors import InputError
from toricperm_backends.sparse_rows import Array


def largest_compatible_poset(genotypes: Genotypes) -> Poset:
    """Return the MLE of the poset: a < b unless b was seen without a.

    The genotypes must be complete. Events that always occur together are left unrelated.
    """
    events = genotypes.events
    implied = genotypes.joint_counts(0, 1) == 0
    return Poset([(events[a], events[b]) for a, b in np.argwhere(implied & ~implied.T)], events)


def require_compatible(genotypes: Genotypes, poset: Poset) -> None:
    exceptions = genotypes.joint_counts(0, 1)
    for lower, upper in poset.relations:
        if count := int(exceptions[poset.index(lower), poset.index(upper)]):
            raise InputError(
                f'"{upper}" occurs without "{lower}" in {count:,} of the genotypes, which the poset forbids '
                "at an error rate of 0; let the error rate be estimated"
            )


def closed_form(genotypes: Genotypes, poset: Poset) -> tuple[Array, float]:
    """Return the MLE of the parameters, and its log-likelihood, from genotypes that obey the poset.

    An event's parameter is its share among the samples that have all the events below it. Cells may be
    unobserved only if no two events are related.
    """
    patterns, counts = genotypes.patterns, genotypes.counts
    theta, log_likelihood = np.zeros(len(poset)), 0.0
    for event, below in enumerate(poset.lower_covers):
        ready = (patterns[:, members(below)] == 1).all(axis=1)
        outcomes = np.array([counts @ (ready & (patterns[:, event] == value)) for value in (0, 1)])
        shares = outcomes / max(outcomes.sum(), 1)
        theta[event] = shares[1]
        log_likelihood += outcomes @ np.log(np.where(outcomes, shares, 1))
    return theta, float(log_likelihood)
