"""Mallows's model: an ordering's probability falls by exp(-theta) with each pair out of the central order.

Summed over the ways to break ties, the pairs within a group of g items give the q-factorial of g, with
q = exp(-theta). The unlisted items of a top-k ballot are one such group.
"""

from collections.abc import Sequence

import numpy as np

from toricperm._core.wording import shortened
from toricperm._io.archive import storable
from toricperm.combinatorics.permutations import item_levels
from toricperm.data.ballots import BLANK, Ballots, spelled
from toricperm.estimation.estimate import Estimate, Law, Options, Parameters
from toricperm.estimation.kemeny import kemeny_order
from toricperm.estimation.newton import Point, maximise
from toricperm_backends.budget import Budget, require_memory
from toricperm_backends.sparse_rows import Array


def _ranks_in_group(orderings: Array, tied: Array) -> Array:
    """Count, for each listed item, the items before it in its group."""
    if not tied.any():
        return np.zeros((len(tied), 0), int)
    places = np.arange(tied.shape[1])
    return places - np.maximum.accumulate(np.where(tied, 0, places), axis=1)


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
        marginals[self.unplaced] = np.nan
        return np.maximum(marginals[np.argsort(self.centre)], 0)

    def most_likely(self, count: int) -> Array:
        if self.unplaced.any():
            return self.centre[None, : self.determined_places]
        return self._descend_from(self.centre, min(count, 1) if self.theta == np.inf else count)

    def continuations(self, heads: Array, groups: Sequence[int]) -> int:
        return len(heads) if self.theta == np.inf else super().continuations(heads, groups)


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


def _wins(ballots: Ballots) -> Array:
    """Count the ballots that put the item of each row before that of each column."""
    require_memory(40 * ballots.n**2, f"the comparisons among {ballots.n:,} items")
    levels, counts = item_levels(ballots.orderings, ballots.tied, ballots.n), ballots.counts.astype(float)
    return np.array([np.einsum("ij,j->i", level < levels, counts) for level in levels])


def _factors(ballots: Ballots) -> Array:
    n, counts, within = ballots.n, ballots.counts.astype(float), _ranks_in_group(ballots.orderings, ballots.tied)
    # A ballot that leaves u items unlisted divides by the factors from j = u on.
    factors = np.cumsum(np.bincount(n - ballots.lengths, counts, n + 1))[:n]
    return factors - np.bincount(within.ravel(), counts.repeat(within.shape[1]), n)


def estimate_mallows(ballots: Ballots, options: Options, budget: Budget) -> Estimate:
    """The best centre has the least total distance, whatever theta is."""
    method, wins = options.method_among(["newton"], "Mallows"), _wins(ballots)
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
