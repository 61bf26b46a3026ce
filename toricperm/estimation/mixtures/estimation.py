"""The maximum likelihood estimate of a mixture, from seeded starts that go on until the best maximum recurs."""

from __future__ import annotations

from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from toricperm.combinatorics.permutations import item_levels
from toricperm.data.ballots import Ballots
from toricperm.estimation.component import Component
from toricperm.estimation.estimate import Estimate, Options
from toricperm.estimation.mixtures.identifiability import LEAST_INFORMATION, Dimension
from toricperm.estimation.mixtures.likelihood import MixtureLikelihood
from toricperm.estimation.newton import Point, maximise
from toricperm.estimation.starts import PATIENCE, SAME_MAXIMUM, unless_given_up, until_best_recurs
from toricperm_backends.blas import one_blas_thread
from toricperm_backends.budget import Budget
from toricperm_backends.jobs import jobs_within
from toricperm_backends.sparse_rows import Array

_LEAST_STARTS = 10  # Five starts too often agree on a maximum that is not the best.
_LEAST_STARTS_IF_DISCRETE = 50  # The best centres may have a far smaller basin than the second best.
_STRAY_SHARE = 0.1  # At the start, so much of each ballot is spread evenly, which keeps components off the boundary.
_ROUGH_GAIN = 1.0  # A component's start is good enough once a step gains less log-likelihood than this.
_FIRST_DAMPING = 1.0  # The first steps are then like those of EM, and stay in the basin of their start.
_NEIGHBOURS_CLIMBED = 2  # For each component, so many of the most promising other centres are tried.
_SCORES_WORTH_THREADS = 100_000  # Smaller climbs are mostly Python, which threads only slow.
_MOST_AHEAD = 12  # No more starts run at once, so those that are this far back have ended, and can be rivals.


class _Climbed(NamedTuple):
    value: float
    likelihood: MixtureLikelihood
    theta: Array
    iterations: int


@dataclass(frozen=True)
class _Weighted:
    """One component's likelihood on its share of the ballots."""

    component: Component
    weights: Array
    dense: bool
    concave = False

    def __call__(self, theta: Array) -> Point:
        return self.component.terms(theta).weighted(self.weights)


@dataclass(frozen=True)
class _Climber:
    """`places` has a row for each distinct ballot, in which similar ballots are close."""

    component: Component
    blocs: int
    counts: Array
    places: Array

    def _first_shares(self, rng: np.random.Generator) -> Array:
        """Share the ballots out among random leaders, by their distances and with some noise."""
        distances, nearest = [], np.ones(len(self.counts))
        for _ in range(self.blocs):
            chances = self.counts * (nearest + 1e-9)
            leader = self.places[rng.choice(len(chances), p=chances / chances.sum())]
            distances.append(((self.places - leader) ** 2).sum(axis=1))
            nearest = np.min(distances, axis=0)
        logs = -np.array(distances) * (rng.uniform(1, 8) / (np.mean(distances) + 1e-9))
        logs += rng.normal(0, rng.uniform(0, 1.5), logs.shape)
        return (1 - _STRAY_SHARE) * np.exp(logs - np.logaddexp.reduce(logs)) + _STRAY_SHARE / self.blocs

    def __call__(self, seed: np.random.SeedSequence, rival: float, budget: Budget) -> _Climbed:
        masses = self._first_shares(np.random.default_rng(seed)) * self.counts
        likelihood = MixtureLikelihood([self.component.suited_to(mass) for mass in masses], self.counts)
        thetas = [
            maximise(_Weighted(each, mass, likelihood.dense), np.zeros(each.size), budget, _ROUGH_GAIN).theta
            for each, mass in zip(likelihood.components, masses, strict=True)
        ]
        theta = np.concatenate([*thetas, np.log(masses[1:].sum(axis=1) / masses[0].sum())])
        rival = -np.inf if self.component.neighbours else rival
        maximum = maximise(likelihood, theta, budget, rival=rival, damping=_FIRST_DAMPING, patience=PATIENCE)
        climbed = _Climbed(unless_given_up(maximum.value, rival), likelihood, maximum.theta, maximum.iterations)
        while self.component.neighbours and (better := _recentred(climbed, budget)):
            climbed = better
        return climbed


def _recentred(climbed: _Climbed, budget: Budget) -> _Climbed | None:
    """Look for a higher maximum under other discrete parameters: those that EM would take, and those nearby."""
    value, likelihood, theta, steps = climbed
    masses = likelihood.memberships(theta) * likelihood.counts
    suited = [each.suited_to(mass) for each, mass in zip(likelihood.components, masses, strict=True)]
    best, tried = MixtureLikelihood(suited, likelihood.counts), []
    most = best.value(theta)
    for bloc, component in enumerate(suited):
        budget.check()
        for number in range(component.neighbours):
            other = best.with_component(bloc, best.components[bloc].neighbour(number))
            tried.append((other.value(theta), other))
            most, best = max((most, best), tried[-1], key=itemgetter(0))
    # Some gain only once the other parameters have followed them.
    tried.sort(key=itemgetter(0), reverse=True)
    for _, other in [(most, best), *tried[: _NEIGHBOURS_CLIMBED * len(masses)]]:
        maximum = maximise(other, theta, budget, rival=value)
        if maximum.value > value + SAME_MAXIMUM:
            maximum = maximise(other, maximum.theta, budget)
            return _Climbed(maximum.value, other, maximum.theta, steps + maximum.iterations)
    return None


def _places(ballots: Ballots) -> Array:
    levels = item_levels(ballots.orderings, ballots.tied, ballots.n)
    unlisted = (ballots.lengths + 1) / 2 if ballots.partial == "subset" else ballots.lengths + 1
    places = np.where(levels > ballots.n, unlisted, levels).T.astype(float)
    places -= places.mean(axis=1, keepdims=True)
    return places / (np.linalg.norm(places, axis=1, keepdims=True) + 1e-9)


def estimate_mixture(
    component: Component, blocs: int, dimension: Dimension, ballots: Ballots, options: Options, budget: Budget
) -> Estimate:
    """The result depends on the seed alone, and not on the threads or the executor."""
    method = options.method_among(["newton"], "a mixture")
    climber = _Climber(component, blocs, ballots.weighted_counts.astype(float), _places(ballots))
    seeds, waiting = np.random.SeedSequence(options.seed), deque[Future[_Climbed]]()
    threads = budget.threads if blocs * component.size * len(ballots.counts) > _SCORES_WORTH_THREADS else 1
    ahead, values = _MOST_AHEAD if budget.executor else min(threads, _MOST_AHEAD), list[float]()

    def climb(_: float) -> tuple[float, _Climbed]:
        while len(waiting) < ahead:
            ended = values[: max(len(values) + len(waiting) - _MOST_AHEAD, 0)]
            waiting.append(jobs.submit(climber, *seeds.spawn(1), max(ended, default=-np.inf)))
        values.append(-np.inf)  # A start that fails keeps its number.
        climbed = jobs.result(waiting.popleft(), f"{blocs} components, start {len(values)}")
        values[-1] = climbed.value
        return climbed.value, climbed

    with one_blas_thread(), jobs_within(budget, threads) as jobs:
        starts = until_best_recurs(
            climb, max(options.starts, _LEAST_STARTS_IF_DISCRETE if component.neighbours else _LEAST_STARTS)
        )
    _, likelihood, theta, iterations = starts.best[0]
    point = likelihood(theta)
    if likelihood.dense:
        degenerate = (np.linalg.eigvalsh(point.information()) > LEAST_INFORMATION).sum() < dimension.count
    else:
        degenerate = point.scale.min() < LEAST_INFORMATION
    return Estimate(
        likelihood.law(theta),
        method,
        dimension.count,
        dimension.count,
        iterations,
        bool(degenerate or component.excludes_ballots),
        starts.maxima,
        (*starts.notes, *dimension.notes()),
        starts.tried,
    )
