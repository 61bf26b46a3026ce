"""Mallows's model: an ordering's probability falls by exp(-theta) with each pair out of the central order.

Summed over the ways to break ties, the pairs within a group of g items give the q-factorial of g, with
q = exp(-theta). The unlisted items of a top-k ballot are one such group.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from toricperm._core.wording import shortened
from toricperm.data.ballots import BLANK, Ballots, spelled
from toricperm.estimation.estimate import Distribution, Estimate, Parameters, choose_method
from toricperm.estimation.kemeny import kemeny_order
from toricperm.estimation.newton import Point, maximise
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array


def item_levels(orderings: Array, tied: Array, n: int) -> Array:
    """Return, in a row for each item, the number of the group in which each ballot puts it."""
    require_memory(12 * n * len(orderings), f"the places of {n:,} items in {len(orderings):,} ballots")
    levels = np.full((n + 1, len(orderings)), n + 1, np.int16 if n < 2**14 else np.int32)
    np.put_along_axis(levels, orderings.T, np.cumsum(~tied.T, axis=0, dtype=levels.dtype), axis=0)
    return levels[:n]


def _ranks_in_group(orderings: Array, tied: Array) -> Array:
    """Count, for each listed item, the items before it in its group."""
    if not tied.any():
        return np.zeros((len(tied), 0), int)
    places = np.arange(tied.shape[1])
    return places - np.maximum.accumulate(np.where(tied, 0, places), axis=1)


class Mallows(Distribution):
    def __init__(self, centre: Array, theta: float) -> None:
        self.n, self.centre, self.theta = len(centre), centre, theta
        self.powers = np.exp(-theta) ** np.arange(self.n)

    def log_probabilities(self, orderings: Array, tied: Array) -> Array:
        levels = item_levels(orderings, tied, self.n)[self.centre]
        distances = sum((levels[rank + 1 :] < levels[rank]).sum(axis=0) for rank in range(self.n))
        factors = np.log(np.cumsum(self.powers))
        factorials = np.append(0.0, np.cumsum(factors))
        unlisted = self.n - (orderings != BLANK).sum(axis=1)
        groups = factors[_ranks_in_group(orderings, tied)].sum(axis=1) + factorials[unlisted]
        return groups - factorials[-1] - np.where(distances, self.theta, 0.0) * distances

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Each place skips a truncated geometric number of the best items left."""
        require_memory(16 * count * self.n, f"a sample of {count:,} ballots")
        ranks, totals = np.zeros((self.n, count), np.int32), np.cumsum(self.powers)
        for place in range(self.n - 2, -1, -1):
            ranks[place] = np.searchsorted(totals, rng.random(count) * totals[self.n - place - 1])
            ranks[place + 1 :] += ranks[place + 1 :] >= ranks[place]
        return self.centre[ranks.T]

    def place_marginals(self) -> Array:
        """Insert the items in the central order; each pushes back those that it passes."""
        marginals = np.zeros((self.n, self.n))
        for rank in range(self.n):
            landing = self.powers[rank::-1] / self.powers[: rank + 1].sum()
            pushed = marginals[:rank, :rank] * np.cumsum(landing)[:rank]
            marginals[:rank, :rank] -= pushed
            marginals[:rank, 1 : rank + 1] += pushed
            marginals[rank, : rank + 1] = landing
        return np.maximum(marginals[np.argsort(self.centre)], 0)

    def most_likely(self, count: int) -> Array:
        return self._descend_from(self.centre, min(count, 1) if self.theta == np.inf else count)

    def cells(self, groups: Sequence[int]) -> int:
        return 1 if self.theta == np.inf else super().cells(groups)


class _Dispersion:
    """The log-likelihood of theta. `factors[j]` counts the divisions by 1 + q + ... + q^j."""

    concave = dense = True

    def __init__(self, distance: float, factors: Array) -> None:
        self.distance, self.factors = distance, factors

    def __call__(self, theta: Array) -> Point:
        steps = np.arange(len(self.factors))
        powers = np.exp(-abs(theta[0]) * steps)
        totals, first, second = (np.cumsum(powers * steps**k) for k in range(3))
        means, logs = first / totals, np.log(totals)
        variance = self.factors @ (second / totals - means**2)
        if theta[0] < 0:
            means, logs = steps - means, logs - theta[0] * steps
        gradient = np.array([self.factors @ means - self.distance])
        value = float(-theta[0] * self.distance - self.factors @ logs)
        return Point(value, gradient, np.array([variance]), lambda: np.array([[variance]]))


def estimate_mallows(ballots: Ballots, method: str | None) -> Estimate:
    """The best centre has the least total distance, whatever theta is."""
    choose_method(method, ["newton"], "Mallows")
    n, counts = ballots.n, ballots.counts.astype(float)
    require_memory(40 * n * n, f"the comparisons among {n:,} items")
    levels = item_levels(ballots.orderings, ballots.tied, n)
    wins = np.array([np.einsum("ij,j->i", level < levels, counts) for level in levels])
    centre, exact = kemeny_order(wins)
    distance = float(np.tril(wins[np.ix_(centre, centre)]).sum())
    within = _ranks_in_group(ballots.orderings, ballots.tied)
    # A ballot that leaves u items unlisted divides by the factors from j = u on.
    factors = np.cumsum(np.bincount(n - ballots.lengths, counts, n + 1))[:n]
    factors -= np.bincount(within.ravel(), counts.repeat(within.shape[1]), n)
    objective = _Dispersion(distance, factors)
    theta, error, iterations = np.inf, np.nan, 0
    if distance:
        maximum = maximise(objective, np.zeros(1))
        theta, iterations = max(float(maximum.theta[0]), 0.0), maximum.iterations
        error = objective(maximum.theta).scale[0] ** -0.5
    found = "the best of all" if exact else "found by local search"
    note = f"The central ordering ({found}) is {shortened(spelled(ballots.items, centre), 400)}."
    parameters = partial(Parameters, ["theta"], np.array([theta]), np.array([error]))
    boundary = not distance
    return Estimate(Mallows(centre, theta), "newton", 1 - boundary, 1, parameters, iterations, boundary, notes=(note,))
