"""From genotypes to the order in which their events occur."""

import math
import os
from numbers import Real
from typing import Any

import numpy as np

from toricperm._core.checks import seed_from, whole_number
from toricperm._core.limits import limited
from toricperm.combinatorics.posets.poset import Poset
from toricperm.data.genotypes import Genotypes
from toricperm.data.readers.genotypes import read_genotypes
from toricperm.errors import InputError
from toricperm.inference.cbn.bootstrap import bootstrap_support
from toricperm.inference.cbn.estimation import best_poset, estimate, has_closed_form
from toricperm.inference.cbn.informative import informative
from toricperm.inference.cbn.result import CbnFit
from toricperm.models.conjunctive.network import ConjunctiveNetwork, checked_error_rate


def default_penalty(samples: int, events: int) -> float:
    """Return the cost of a cover relation: BIC's, and the logarithm of the number of pairs to choose from.

    The second term keeps the chance of a false relation among independent events small, however many they
    are.
    """
    return math.log(samples) / 2 + math.log(max(math.comb(events, 2), 1))


def learn_cbn(
    genotypes: Any,
    poset: Poset | None = None,
    *,
    error_rate: float | None = None,
    penalty: float | None = None,
    bootstrap: int = 0,
    patience: int = 30,
    rng: int | np.random.Generator | None = 0,
    **limits: Any,
) -> CbnFit:
    """Fit a conjunctive Bayesian network to `Genotypes`, a table of 0 and 1, or a file.

    Each event is misread with probability `error_rate`, which is estimated unless given. Without a `poset`,
    the search maximises the log-likelihood less `penalty` for each cover relation, and ends when `patience`
    restarts in a row find nothing better. At an error rate of 0, with no cell unobserved, there is no search
    or penalty: the poset and the parameters are the MLE in closed form. `bootstrap` replicates give the
    support of each relation. `limits` are `threads` or an `executor` for them, `timeout`, `memory` and
    `progress`.
    """
    if isinstance(genotypes, str | os.PathLike):
        genotypes = read_genotypes(genotypes)
    elif not isinstance(genotypes, Genotypes):
        genotypes = Genotypes.from_table(genotypes)
    error_rate = None if error_rate is None else checked_error_rate(error_rate)
    if penalty is not None and not (isinstance(penalty, Real) and 0 <= float(penalty) < math.inf):
        raise InputError(f"the penalty must be a finite number of at least 0, not {penalty!r}")
    patience = whole_number(patience, "the patience", 0)
    bootstrap = whole_number(bootstrap, "the number of bootstrap replicates", 0)
    seed = seed_from(rng)
    if poset is not None:
        poset = Poset.from_masks(genotypes.events, Poset.of(poset).masks_for(genotypes.events))
    kept = informative(genotypes, poset)
    data = kept.genotypes
    if has_closed_form(data, error_rate):
        penalty, chosen = 0.0, "the MLE without errors"
    else:
        penalty = default_penalty(len(data), len(data.events)) if penalty is None else float(penalty)
        chosen = "search on the penalised likelihood"
    for_search, for_bootstrap = np.random.SeedSequence(seed).spawn(2)
    with limited(**limits) as budget:
        if poset is None:
            order = best_poset(data, error_rate, penalty, patience, for_search, budget)
        else:
            order, chosen = poset.restricted(data.events), "given"
        fitted = estimate(data, order, error_rate, budget)
        shares = bootstrap_support(data, error_rate, penalty, bootstrap, for_bootstrap, budget) if bootstrap else {}
    parameters = kept.constant | {
        event: float(theta) for group, theta in zip(kept.groups.values(), fitted.theta, strict=True) for event in group
    }
    shares = {relation: 0.0 for relation in order.relations if bootstrap} | shares
    return CbnFit(
        genotypes=genotypes,
        poset=Poset([pair for cover in order.covers for pair in kept.expanded(cover)], genotypes.events),
        network=ConjunctiveNetwork(order),
        theta=tuple(parameters[event] for event in genotypes.events),
        error_rate=fitted.error_rate,
        error_rate_given=error_rate is not None,
        log_likelihood=fitted.log_likelihood,
        penalty=penalty,
        together=tuple(group for group in kept.groups.values() if len(group) > 1),
        constant=tuple(kept.constant),
        shares=tuple((pair, share) for key, share in shares.items() for pair in kept.expanded(key)),
        replicates=bootstrap,
        poset_method=chosen,
        method=fitted.method,
        seed=seed,
    )
