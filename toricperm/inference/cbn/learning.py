"""From genotypes to the order in which their events occur."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from toricperm._core.checks import seed_from, whole_number
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.types import FilePath, Listable, PandasObject, Seed
from toricperm.combinatorics.posets.poset import Poset, Relation, Relations
from toricperm.data.genotypes import Genotypes
from toricperm.data.readers.genotypes import read_genotypes
from toricperm.errors import InputError, Stopped
from toricperm.inference.cbn.estimation import best_poset, estimate, has_closed_form
from toricperm.inference.cbn.result import CbnFit
from toricperm.models.conjunctive.network import ConjunctiveNetwork, checked_error_rate
from toricperm_backends.budget import Budget, require_memory
from toricperm_backends.errors import reason_for
from toricperm_backends.jobs import jobs_within


def learn_cbn(
    genotypes: Genotypes | FilePath | PandasObject | Listable | Sequence[Sequence[float | None]],
    poset: Poset | Relations | None = None,
    *,
    error_rate: float | None = None,
    penalty: float | None = None,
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

    The model is a `ConjunctiveNetwork` in which each event is then misread, in either direction, at a common error
    rate. The poset is found by a local search on the penalised likelihood, which does not prove it the best. At an
    error rate of 0, with every cell observed, there is no search and no penalty: the estimate has a closed form.

    Parameters
    ----------
    genotypes : Genotypes, path, pandas.DataFrame or array
        A table of 0 and 1, or a file that holds one, with a row for each sample and a column for each event.
    poset : Poset, or iterable of pairs, optional
        Fit this poset and do not search. Its elements are matched with the events by name, and events that it does not
        name are unrelated.
    error_rate : float, optional
        The chance that an event is misread, from 0 up to but not including 0.5. By default it is estimated.
    penalty : float, optional
        The log-likelihood that a cover relation must gain. For N samples and n events, the default is
        ``log(N) / 2 + log(n * (n - 1) / 2)``.
    bootstrap : int
        The number of resamples from which to learn the poset again, to give the support of each relation.
    patience : int
        The search ends when this many restarts in a row find nothing better.
    rng : int, numpy.random.Generator or None
        The seed of the search and the bootstrap. It gives the same result on any number of threads.
    threads, timeout, memory, executor, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    CbnFit
        The poset, the parameters and the error rate.

    Raises
    ------
    Stopped
        If a limit or Ctrl-C ends the run. During the bootstrap, its ``partial`` is the fit with the resamples that
        had finished.

    Examples
    --------
    >>> import toricperm as tp
    >>> truth = tp.ConjunctiveNetwork([("A", "B"), ("A", "C")])
    >>> simulated = truth.simulate(0.6, 1000, error_rate=0.05, rng=0)
    >>> fit = tp.learn_cbn(simulated)
    >>> fit.relations
    (('A', 'B'), ('A', 'C'))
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
    require_memory(4000 * bootstrap, f"{bootstrap:,} bootstrap replicates")  # Each has a seed and a future.
    seed = seed_from(rng)
    if poset is not None:
        poset = Poset.from_masks(genotypes.events, Poset.of(poset).masks_for(genotypes.events))
    kept = _informative(genotypes, poset)
    data = kept.genotypes
    if has_closed_form(data, error_rate):
        penalty, chosen = 0.0, "the MLE without errors"
    else:
        penalty = _default_penalty(len(data), len(data.events)) if penalty is None else float(penalty)
        chosen = "search on the penalised likelihood"
    for_search, for_bootstrap = np.random.SeedSequence(seed).spawn(2)
    with limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget:
        if poset is None:
            order = best_poset(data, error_rate, penalty, patience, for_search, budget)
        else:
            order, chosen = poset.restricted(data.events), "given"
        fitted = estimate(data, order, error_rate, budget)
        parameters = kept.constant | {
            event: float(theta) for own, theta in zip(kept.groups.values(), fitted.theta, strict=True) for event in own
        }
        fit = CbnFit(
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
            shares=(),
            replicates=0,
            poset_method=chosen,
            method=fitted.method,
            seed=seed,
        )
        return _bootstrapped(fit, kept, for_bootstrap.spawn(bootstrap), budget) if bootstrap else fit


def _default_penalty(samples: int, events: int) -> float:
    """Return the cost of a cover relation: BIC's, and the logarithm of the number of pairs to choose from.

    The second term keeps the chance of a false relation among independent events small, however many they are.
    """
    return math.log(samples) / 2 + math.log(max(math.comb(events, 2), 1))


@dataclass(frozen=True)
class _Informative:
    """`genotypes` has the first event of each of `groups`, and none that is `constant`.

    Events that always occur together have no order among them, and neither they nor an event that never
    varies show any errors. Left in, they would pull the error rate of all the others towards 0.
    """

    genotypes: Genotypes
    groups: dict[Any, tuple[Any, ...]]
    constant: dict[Any, float]

    def expanded(self, relation: Relation) -> list[Relation]:
        return [(a, b) for a in self.groups[relation[0]] for b in self.groups[relation[1]]]


def _informative(genotypes: Genotypes, poset: Poset | None) -> _Informative:
    """Merge inseparable events and set constant ones aside, unless a given poset has its own view of them."""
    events, frequencies = genotypes.events, genotypes.frequencies
    for event, column in zip(events, genotypes.patterns.T, strict=True):
        if (column < 0).all():
            raise InputError(f'the event "{event}" was not observed in any sample; remove its column')
    places: Sequence[tuple[int, int]] = [(0, 0)] * len(events)
    if poset is not None:
        places = list(zip(poset.below, poset.dual().below, strict=True))
    constant = [e for e in range(len(events)) if frequencies[e] in (0, 1) and places[e] == (0, 0)]
    if len(constant) == len(events):
        raise InputError("every event is the same in all samples, so the data say nothing about an order")
    alike: dict[Any, list[int]] = {}
    for number, group in enumerate(genotypes.inseparable()):
        for event in set(group) - set(constant):
            alike.setdefault((number, places[event]), []).append(event)
    groups = sorted(map(sorted, alike.values()))
    merged = genotypes.patterns[:, [group[0] for group in groups]]
    for column, group in enumerate(groups):
        merged[:, column] = genotypes.patterns[:, group].max(axis=1)
    return _Informative(
        Genotypes.tally([events[group[0]] for group in groups], merged, genotypes.counts),
        {events[group[0]]: tuple(events[e] for e in group) for group in groups},
        {events[e]: float(frequencies[e]) for e in constant},
    )


def _bootstrapped(fit: CbnFit, kept: _Informative, seeds: Sequence[np.random.SeedSequence], budget: Budget) -> CbnFit:
    """Add the support of each relation to a fit.

    Each replicate has its own seed, and they are collected in order. So the result does not depend on who runs them or
    when, and a stopped run does not favour the quick ones.
    """
    error_rate = fit.error_rate if fit.error_rate_given else None
    found: list[tuple[Relation, ...]] = []
    try:
        with jobs_within(budget) as jobs:
            futures = [jobs.submit(_replicate, kept.genotypes, error_rate, fit.penalty, seed) for seed in seeds]
            for future in futures:
                found.append(jobs.result(future, f"bootstrap: {len(found):,} of {len(seeds):,} replicates"))
    except (Stopped, KeyboardInterrupt) as stop:
        raise Stopped(reason_for(stop), _with_support(fit, kept, found)) from None
    return _with_support(fit, kept, found)


def _replicate(
    genotypes: Genotypes, error_rate: float | None, penalty: float, seed: np.random.SeedSequence, budget: Budget
) -> tuple[Relation, ...]:
    """Learn the poset of a resample. It does not start from that of the full data, which would flatter that one."""
    for_data, for_search = seed.spawn(2)
    sample = genotypes.resampled(np.random.default_rng(for_data))
    return best_poset(sample, error_rate, penalty, 0, for_search, budget).relations


def _with_support(fit: CbnFit, kept: _Informative, found: Sequence[tuple[Relation, ...]]) -> CbnFit:
    if not found:
        return fit
    times = dict.fromkeys(fit.network.poset.relations, 0) | dict(Counter(chain.from_iterable(found)).most_common())
    shares = tuple((pair, count / len(found)) for key, count in times.items() for pair in kept.expanded(key))
    return replace(fit, shares=shares, replicates=len(found))
