"""The maximum likelihood estimate of a mixture, from seeded starts that go on until the best maximum recurs."""

from __future__ import annotations

from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from toricperm.combinatorics.permutations import item_levels
from toricperm.data.ballots import Ballots
from toricperm.estimation.component import Component
from toricperm.estimation.estimate import Estimate, Options
from toricperm.estimation.mixtures.identifiability import LEAST_INFORMATION, Dimension
from toricperm.estimation.mixtures.likelihood import MixtureLikelihood
from toricperm.estimation.newton import Point, maximise, one_blas_thread
from toricperm.estimation.starts import SAME_MAXIMUM, until_best_recurs
from toricperm_backends.budget import Budget
from toricperm_backends.jobs import jobs_within
from toricperm_backends.sparse_rows import Array

LEAST_STARTS = 10  # Five starts too often agree on a maximum that is not the best.
_STRAY_SHARE = 0.1  # At the start, so much of each ballot is spread evenly, which keeps components off the boundary.
_ROUGH_GAIN = 1.0  # A component's start is good enough once a step gains less log-likelihood than this.
_FIRST_DAMPING = 1.0  # The first steps are then like those of EM, and stay in the basin of their start.
_NEIGHBOURS_CLIMBED = 2  # For each component, so many of the most promising other centres are tried.
_SCORES_WORTH_THREADS = 100_000  # Smaller climbs are mostly Python, which threads only slow.
_LEAST_AHEAD = 4  # The starts that are kept waiting on a user's executor, whose number of workers is not known.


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

    def __call__(self, seed: np.random.SeedSequence, budget: Budget) -> _Climbed:
        masses = self._first_shares(np.random.default_rng(seed)) * self.counts
        likelihood = MixtureLikelihood([self.component.suited_to(mass) for mass in masses], self.counts)
        thetas = [
            maximise(_Weighted(each, mass, likelihood.dense), np.zeros(each.size), budget, _ROUGH_GAIN).theta
            for each, mass in zip(likelihood.components, masses, strict=True)
        ]
        theta = np.concatenate([*thetas, np.log(masses[1:].sum(axis=1) / masses[0].sum())])
        maximum = maximise(likelihood, theta, budget, damping=_FIRST_DAMPING)
        climbed = _Climbed(maximum.value, likelihood, maximum.theta, maximum.iterations)
        while better := _recentred(climbed, budget):
            climbed = better
        return climbed


def _recentred(climbed: _Climbed, budget: Budget) -> _Climbed | None:
    """Look for a higher maximum under other discrete parameters: those that EM would take, and those nearby."""
    value, likelihood, theta, steps = climbed
    masses = likelihood.memberships(theta) * likelihood.counts
    others = [
        likelihood.with_component(bloc, other)
        for bloc, each in enumerate(likelihood.components)
        for other in (each.suited_to(masses[bloc]), *each.neighbours())
        if other is not each
    ]
    for other in sorted(others, key=lambda other: -other.value(theta))[: _NEIGHBOURS_CLIMBED * len(masses)]:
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
    ahead, tried = max(budget.threads, _LEAST_AHEAD) if budget.executor else threads, 0

    def climb(_: float) -> tuple[float, _Climbed]:
        nonlocal tried
        tried += 1
        while len(waiting) < ahead:
            waiting.append(jobs.submit(climber, *seeds.spawn(1)))
        climbed = jobs.result(waiting.popleft(), f"{blocs} components, start {tried}")
        return climbed.value, climbed

    with one_blas_thread(), jobs_within(budget, threads) as jobs:
        starts = until_best_recurs(climb, max(options.starts, LEAST_STARTS))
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
