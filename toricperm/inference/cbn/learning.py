"""From genotypes to the order in which their events occur."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import chain
from numbers import Real

import numpy as np

from toricperm._core.checks import seed_from, whole_number
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.types import FilePath, Listable, PandasObject, Seed
from toricperm.combinatorics.posets.poset import Poset, Relation, Relations
from toricperm.data.genotypes import Genotypes
from toricperm.data.readers.genotypes import read_genotypes
from toricperm.errors import InputError, Stopped, TooLarge
from toricperm.inference.cbn.checking import MOST_SAMPLES, checked
from toricperm.inference.cbn.error_model import FIXED, ErrorModelName, error_models
from toricperm.inference.cbn.estimation import Choice, Learner, choose, is_error_free
from toricperm.inference.cbn.informative import Informative, informative
from toricperm.inference.cbn.likelihood import MOST_EVENTS
from toricperm.inference.cbn.neighbours import relation_matrix
from toricperm.inference.cbn.result import CbnFit
from toricperm.inference.cbn.uncertainty import Reported, reported_estimate
from toricperm.inference.cbn.validation import cross_validated
from toricperm.models.conjunctive.network import ConjunctiveNetwork
from toricperm_backends.blas import one_blas_thread
from toricperm_backends.budget import Budget, require_memory
from toricperm_backends.errors import reason_for
from toricperm_backends.jobs import jobs_within


def learn_cbn(
    genotypes: Genotypes | FilePath | PandasObject | Listable | Sequence[Sequence[float | None]],
    poset: Poset | Relations | None = None,
    *,
    error_model: ErrorModelName = "auto",
    error_rate: float | None = None,
    false_positive_rate: float | None = None,
    false_negative_rate: float | None = None,
    penalty: float | None = None,
    check: int = 199,
    folds: int = 5,
    bootstrap: int = 0,
    patience: int = 30,
    rng: Seed = 0,
    threads: int | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
    executor: Executor | None = None,
    progress: bool | Progress | None = None,
) -> CbnFit:
    """Learn the order in which events, such as mutations, occur.

    The model is a `ConjunctiveNetwork` in which each event may then be misread. The poset is found by a local search on
    the penalised likelihood, which does not prove it the best. At an error rate of 0, with every cell observed, there
    is no search and no penalty: the estimate has a closed form. The fit is then tested and cross-validated.

    Parameters
    ----------
    genotypes : Genotypes, path, pandas.DataFrame or array
        A table of 0 and 1, or a file that holds one, with a row for each sample and a column for each event.
    poset : Poset, or iterable of pairs, optional
        Fit this poset and do not search. Its elements are matched with the events by name, and events that it does not
        name are unrelated.
    error_model : {"auto", "common", "separate"}
        Whether false positives and false negatives have one rate or two. By default they have two if that gains more
        than ``log(N) / 2`` in penalised likelihood, for N samples.
    error_rate : float, optional
        Fix the common rate, from 0 up to but not including 0.5. By default it is estimated.
    false_positive_rate, false_negative_rate : float, optional
        Fix the chance that an absent event is read as present, or that of the reverse. The other is estimated.
    penalty : float, optional
        The log-likelihood that a cover relation must gain. For N samples and n events, the default is
        ``log(N) / 2 + log(n * (n - 1) / 2)``.
    check : int
        The number of data sets to simulate from the fit, to test whether it fits. 0 leaves the test out.
    folds : int
        The number of folds in the cross-validation. 0 leaves it out.
    bootstrap : int
        The number of resamples from which to learn the poset again, to give the support of each relation.
    patience : int
        The search ends when this many restarts in a row find nothing better.
    rng : int, numpy.random.Generator or None
        The seed of all that is random. It gives the same result on any number of threads.
    threads, timeout, memory, executor, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    CbnFit
        The poset, the parameters, the error rates, and how well they fit.

    Raises
    ------
    Stopped
        If a limit or Ctrl-C ends the run. Once the parameters are fitted, its ``partial`` is the fit with the checks
        and the resamples that had finished.

    Examples
    --------
    >>> import toricperm as tp
    >>> truth = tp.ConjunctiveNetwork([("A", "B"), ("A", "C")])
    >>> simulated = truth.simulate(0.6, 1000, error_rate=0.05, rng=0)
    >>> fit = tp.learn_cbn(simulated)
    >>> fit.relations
    (('A', 'B'), ('A', 'C'))
    >>> fit.fit_p_value > 0.05, fit.held_out_log_likelihood > fit.independent_log_likelihood
    (True, True)
    """
    if isinstance(genotypes, str | os.PathLike):
        genotypes = read_genotypes(genotypes)
    elif not isinstance(genotypes, Genotypes):
        genotypes = Genotypes.from_table(genotypes)
    models = error_models(error_model, error_rate, false_positive_rate, false_negative_rate)
    if penalty is not None and not (isinstance(penalty, Real) and 0 <= float(penalty) < math.inf):
        raise InputError(f"the penalty must be a finite number of at least 0, not {penalty!r}")
    patience = whole_number(patience, "the patience", 0)
    bootstrap = whole_number(bootstrap, "the number of bootstrap replicates", 0)
    check = whole_number(check, "the number of replicates of the check", 0)
    if (folds := whole_number(folds, "the number of folds", 0)) == 1:
        raise InputError("a cross-validation needs at least 2 folds; 0 leaves it out")
    require_memory(4000 * (bootstrap + check), f"{bootstrap + check:,} bootstrap replicates")  # Each has a seed.
    seed = seed_from(rng)
    if poset is not None:
        poset = Poset.from_masks(genotypes.events, Poset.of(poset).masks_for(genotypes.events))
    kept = informative(genotypes, poset)
    data = kept.genotypes
    if is_error_free(data, models[0]):
        penalty, chosen = 0.0, "the MLE without errors"
    else:
        penalty = default_penalty(len(data), len(data.events)) if penalty is None else float(penalty)
        chosen = "search on the penalised likelihood"
    learner = Learner(None if poset is None else poset.restricted(data.events), models, penalty)
    for_search, for_bootstrap, for_check, for_folds = np.random.SeedSequence(seed).spawn(4)
    limits = limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress)
    with limits as budget, one_blas_thread():
        choice = choose(data, learner._replace(patience=patience), for_search, budget)
        fitted = reported_estimate(data, choice, budget)
        fit = _fit(genotypes, kept, choice, fitted, penalty, chosen if poset is None else "given", seed)
        try:
            if (check or folds) and len(data.events) > MOST_EVENTS:
                fit = _noted(fit, f"The fit was not checked: it has more than {MOST_EVENTS} events.")
            else:
                if check:
                    fit = _with_check(fit, data, choice, fitted, check, for_check, budget)
                if (folds := min(folds, len(data))) > 1:
                    fit = _with_validation(fit, data, learner, folds, for_folds, budget)
        except (Stopped, KeyboardInterrupt) as stop:
            raise Stopped(reason_for(stop), fit) from None
        resampler = Learner(None, [choice.errors], penalty)
        return _bootstrapped(fit, kept, resampler, for_bootstrap.spawn(bootstrap), budget) if bootstrap else fit


def _fit(
    genotypes: Genotypes, kept: Informative, choice: Choice, fitted: Reported, penalty: float, how: str, seed: int
) -> CbnFit:
    """Return the fit on all the events, of which `choice` has those that were `kept`."""
    place = {event: index for index, group in enumerate(kept.groups.values()) for event in group}
    theta, rates = fitted.values.tolist(), fitted.values[-2:]
    if choice.errors.name == "common":
        misread = rates[0]
    else:
        own = fitted.estimate.point[:-2]
        present = np.mean([own[event] * own[below].prod() for event, below in enumerate(relation_matrix(choice.poset))])
        misread = rates @ [1 - present, present]
    errors = fitted.standard_errors.tolist()
    return CbnFit(
        genotypes=genotypes,
        poset=Poset([pair for cover in choice.poset.covers for pair in kept.expanded(cover)], genotypes.events),
        network=ConjunctiveNetwork(choice.poset),
        theta=tuple(theta[place[event]] if event in place else kept.constant[event] for event in genotypes.events),
        error_rate=None if np.isnan(misread) else float(misread),
        error_rate_given=bool((choice.errors.links == FIXED).all()),
        log_likelihood=fitted.estimate.log_likelihood,
        penalty=penalty,
        together=tuple(group for group in kept.groups.values() if len(group) > 1),
        constant=tuple(kept.constant),
        shares=(),
        replicates=0,
        poset_method=how,
        method=fitted.method,
        seed=seed,
        separate_rates=() if choice.errors.name == "common" else tuple(theta[-2:]),
        rates_given=tuple((choice.errors.links == FIXED).tolist()),
        theta_errors=tuple(errors[place[event]] if event in place else math.nan for event in genotypes.events),
        rate_errors=tuple(errors[-2:]),
        approximations=choice.approximations,
    )


def _noted(fit: CbnFit, approximation: str) -> CbnFit:
    return replace(fit, approximations=(*fit.approximations, approximation))


def _with_check(
    fit: CbnFit,
    data: Genotypes,
    choice: Choice,
    fitted: Reported,
    replicates: int,
    seed: np.random.SeedSequence,
    budget: Budget,
) -> CbnFit:
    p_value, pairs = checked(data, choice, fitted.estimate, replicates, seed, budget)
    fit = replace(fit, fit_p_value=p_value, check_replicates=replicates, pairs=pairs)
    if len(data) > MOST_SAMPLES:
        return _noted(fit, f"The check, with its pairs, is of {MOST_SAMPLES:,} of the genotypes, drawn at random.")
    return fit


def _with_validation(
    fit: CbnFit, data: Genotypes, learner: Learner, folds: int, seed: np.random.SeedSequence, budget: Budget
) -> CbnFit:
    try:
        network, independent = cross_validated(data, learner, folds, seed, budget)
    except TooLarge as reason:  # A fit in closed form needs no diagram, but its held-out likelihood does.
        return _noted(fit, f"The fit was not cross-validated: {reason}.")
    return replace(fit, folds=folds, held_out_log_likelihood=network, independent_log_likelihood=independent)


def default_penalty(samples: int, events: int) -> float:
    """Return the cost of a cover relation: BIC's, and the logarithm of the number of pairs to choose from.

    The second term keeps the chance of a false relation among independent events small, however many they are.
    """
    return math.log(samples) / 2 + math.log(max(math.comb(events, 2), 1))


def _bootstrapped(
    fit: CbnFit, kept: Informative, learner: Learner, seeds: Sequence[np.random.SeedSequence], budget: Budget
) -> CbnFit:
    """Add the support of each relation to a fit.

    Each replicate has its own seed, and they are collected in order. So the result does not depend on who runs them or
    when, and a stopped run does not favour the quick ones.
    """
    found: list[tuple[Relation, ...]] = []
    try:
        with jobs_within(budget) as jobs:
            futures = [jobs.submit(_replicate, kept.genotypes, learner, seed) for seed in seeds]
            for future in futures:
                found.append(jobs.result(future, f"bootstrap: {len(found):,} of {len(seeds):,} replicates"))
    except (Stopped, KeyboardInterrupt) as stop:
        raise Stopped(reason_for(stop), _with_support(fit, kept, found)) from None
    return _with_support(fit, kept, found)


def _replicate(
    genotypes: Genotypes, learner: Learner, seed: np.random.SeedSequence, budget: Budget
) -> tuple[Relation, ...]:
    """Learn the poset of a resample. It does not start from that of the full data, which would flatter that one."""
    for_data, for_search = seed.spawn(2)
    sample = genotypes.resampled(np.random.default_rng(for_data))
    return choose(sample, learner, for_search, budget).poset.relations


def _with_support(fit: CbnFit, kept: Informative, found: Sequence[tuple[Relation, ...]]) -> CbnFit:
    if not found:
        return fit
    times = dict.fromkeys(fit.network.poset.relations, 0) | dict(Counter(chain.from_iterable(found)).most_common())
    shares = tuple((pair, count / len(found)) for key, count in times.items() for pair in kept.expanded(key))
    return replace(fit, shares=shares, replicates=len(found))
