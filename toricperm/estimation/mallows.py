"""Mallows's model: an ordering's probability falls by exp(-theta) with each pair out of the central order.

Summed over the ways to break ties, the pairs within a group of g items give the q-factorial of g, with
q = exp(-theta). The unlisted items of a top-k ballot are one such group.
"""

from collections.abc import Sequence
from copy import copy

import numpy as np

from toricperm._core.wording import shortened
from toricperm._io.archive import storable
from toricperm.combinatorics.permutations import item_levels
from toricperm.data.ballots import BLANK, Ballots, spelled
from toricperm.estimation.component import Component, Terms
from toricperm.estimation.estimate import Estimate, Law, Options, Parameters
from toricperm.estimation.kemeny import kemeny_order
from toricperm.estimation.newton import Point, maximise
from toricperm_backends.budget import Budget, require_memory
from toricperm_backends.sparse_rows import Array

_SHARPEST = 100.0  # Where a finite theta is needed, this stands for a law that is all at its centre.


def _ranks_in_group(orderings: Array, tied: Array) -> Array:
    """Count, for each listed item, the items before it in its group."""
    if not tied.any():
        return np.zeros((len(tied), 0), int)
    places = np.arange(tied.shape[1])
    return places - np.maximum.accumulate(np.where(tied, 0, places), axis=1)


def _distances(levels: Array, centre: Array) -> Array:
    """Count the pairs that each ballot puts out of the central order."""
    levels = levels[centre]
    return np.sum([(levels[rank + 1 :] < levels[rank]).sum(axis=0) for rank in range(len(centre))], axis=0)


@storable("mallows law", centre="centre", theta="theta", unplaced="unplaced")
class MallowsLaw(Law):
    """`unplaced` marks the ranks of the centre whose item no ballot compares with a neighbour."""

    def __init__(self, centre: Array, theta: float, unplaced: Array) -> None:
        self.n, self.centre, self.theta, self.unplaced = len(centre), centre, theta, unplaced
        self.powers = np.exp(-theta) ** np.arange(self.n)

    @property
    def determined_places(self) -> int:
        return int(self.unplaced.argmax()) if self.unplaced.any() else self.n

    def determines(self, orderings: Array) -> Array:
        return np.asarray(~np.isin(orderings, self.centre[self.unplaced]).any(axis=1))

    def log_probabilities(self, orderings: Array, tied: Array) -> Array:
        distances = _distances(item_levels(orderings, tied, self.n), self.centre)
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
        marginals[self.unplaced] = np.nan
        return np.maximum(marginals[np.argsort(self.centre)], 0)

    def most_likely(self, count: int) -> Array:
        if self.unplaced.any():
            return self.centre[None, : self.determined_places]
        return self._descend_from(self.centre, min(count, 1) if self.theta == np.inf else count)

    def continuations(self, heads: Array, groups: Sequence[int]) -> int:
        return len(heads) if self.theta == np.inf else super().continuations(heads, groups)


def _moments(theta: float, n: int) -> tuple[Array, Array, Array]:
    """Return the log of each 1 + q + ... + q^j, and the mean and variance of the exponent in it."""
    steps = np.arange(n)
    powers = np.exp(-abs(theta) * steps)
    totals, first, second = (np.cumsum(powers * steps**k) for k in range(3))
    means, logs = first / totals, np.log(totals)
    variances = second / totals - means**2
    return (logs - theta * steps, steps - means, variances) if theta < 0 else (logs, means, variances)


class _Dispersion:
    """The log-likelihood of theta. `factors[j]` counts the divisions by 1 + q + ... + q^j."""

    concave = dense = True

    def __init__(self, distance: float, factors: Array) -> None:
        self.distance, self.factors = distance, factors

    def __call__(self, theta: Array) -> Point:
        logs, means, variances = _moments(theta[0], len(self.factors))
        variance = self.factors @ variances
        gradient = np.array([self.factors @ means - self.distance])
        value = float(-theta[0] * self.distance - self.factors @ logs)
        return Point(value, gradient, np.array([variance]), lambda: np.array([[variance]]))


class MallowsComponent(Component):
    """The laws around one `centre`. Each ballot has a row of `factors`, as in `_Dispersion`."""

    size, names = 1, ("theta",)

    def __init__(self, ballots: Ballots) -> None:
        n, within = ballots.n, _ranks_in_group(ballots.orderings, ballots.tied)
        self.ballots, self.levels = ballots, item_levels(ballots.orderings, ballots.tied, n)
        self.factors = (np.arange(n) >= n - ballots.lengths[:, None]).astype(float)
        np.subtract.at(self.factors, (np.arange(len(within))[:, None], within), 1)
        self.neighbours = n - 1
        self.centre, self.distances = np.arange(n), _distances(self.levels, np.arange(n))

    def _at(self, centre: Array) -> "MallowsComponent":
        other = copy(self)
        other.centre, other.distances = centre, _distances(self.levels, centre)
        return other

    def terms(self, theta: Array) -> Terms:
        logs, means, _ = _moments(theta[0], len(self.centre))
        return Terms(
            -theta[0] * self.distances - self.factors @ logs,
            lambda weights: _Dispersion(float(weights @ self.distances), weights @ self.factors)(theta),
            lambda: (self.factors @ means - self.distances)[:, None],
        )

    def suited_to(self, weights: Array) -> "MallowsComponent":
        other = self._at(kemeny_order(self.ballots._wins(weights))[0])
        return other if weights @ other.distances < weights @ self.distances * (1 - 1e-12) else self

    def neighbour(self, number: int) -> "MallowsComponent":
        """Swap two items that are next to each other in the centre."""
        other, (ahead, behind) = copy(self), self.centre[number : number + 2]
        other.centre = self.centre.copy()
        other.centre[number : number + 2] = behind, ahead
        other.distances = self.distances + np.sign(self.levels[behind] - self.levels[ahead])
        return other

    def law(self, theta: Array) -> MallowsLaw:
        centre = self.centre if theta[0] >= 0 else self.centre[::-1]
        unseen = ~np.isin(centre, self.ballots.orderings)
        return MallowsLaw(centre.copy(), min(abs(float(theta[0])), _SHARPEST), unseen & (unseen.sum() > 1))

    def around(self, law: Law) -> tuple["MallowsComponent", Array]:
        assert isinstance(law, MallowsLaw)
        return self._at(law.centre), np.array([min(law.theta, _SHARPEST)])


def _factors(ballots: Ballots) -> Array:
    n, counts = ballots.n, ballots.weighted_counts.astype(float)
    within = _ranks_in_group(ballots.orderings, ballots.tied)
    # A ballot that leaves u items unlisted divides by the factors from j = u on.
    factors = np.cumsum(np.bincount(n - ballots.lengths, counts, n + 1))[:n]
    return factors - np.bincount(within.ravel(), counts.repeat(within.shape[1]), n)


def estimate_mallows(ballots: Ballots, options: Options, budget: Budget) -> Estimate:
    """The best centre has the least total distance, whatever theta is."""
    method, wins = options.method_among(["newton"], "Mallows"), ballots._wins(ballots.weighted_counts)
    centre, exact = kemeny_order(wins)
    distance = float(np.tril(wins[np.ix_(centre, centre)]).sum())
    theta, iterations = np.inf, 0
    if distance:
        maximum = maximise(_Dispersion(distance, _factors(ballots)), np.zeros(1), budget)
        theta, iterations = max(float(maximum.theta[0]), 0.0), maximum.iterations
    level = np.append(False, wins[centre[:-1], centre[1:]] == wins[centre[1:], centre[:-1]])
    found = "the best of all" if exact else "found by local search"
    note = f"The central ordering ({found}) is {shortened(spelled(ballots.items, centre, level), 400)}."
    note += " Items joined by = could change places in it, and the fit would be as good." * bool(level.any())
    unseen = level & np.append(False, wins[centre[:-1], centre[1:]] == 0)
    law = MallowsLaw(centre, theta, unseen | np.roll(unseen, -1))
    return Estimate(law, method, int(distance > 0), 1, iterations, not distance, notes=(note,))


def dispersion_parameter(law: Law, ballots: Ballots) -> Parameters:
    assert isinstance(law, MallowsLaw)
    theta, error = np.array([law.theta]), np.array([np.nan])
    if law.theta < np.inf:
        error = _Dispersion(0.0, _factors(ballots))(theta).scale ** -0.5
    return Parameters(["theta"], theta, error)
