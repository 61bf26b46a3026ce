"""EM on tied ballots, for families of choices that have too many parameters for Newton's method.

They give each step a chance of its own, so the places that a ballot leaves open at its end drop out, and only
the small lattices inside its ties are summed over.
"""

from __future__ import annotations

from copy import copy

import numpy as np

from toricperm.errors import CouldNotFinish
from toricperm.estimation.toric.choices import ChoiceFamily
from toricperm.estimation.toric.observations import Observations
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

MAX_ROUNDS = 5000
_TOLERANCE = 1e-6  # The climb ends when ten rounds gain less than this.
_VANISHED = 1e-4  # A way through a tie with a smaller chance at the end is taken to have none.
_FLOOR = -100.0  # Keeps the factors within the range of a float.
_NEGLIGIBLE, _ROUNDS_BETWEEN_CUTS = 1e-14, 5  # Every few rounds, ways with less flow than this are dropped.


class TieBreaker:
    """The parameters are the logarithms of the factors."""

    def __init__(self, family: ChoiceFamily, observed: Observations) -> None:
        graph, everywhere = observed.graph, np.ones(observed.graph.edge_count, bool)
        tails = graph.on_paths(everywhere, observed.normaliser)
        inside = np.flatnonzero(graph.on_paths(everywhere, observed.masses) & ~tails)
        self.ties, nodes = graph.part(inside)
        self.masses, copies = observed.masses[nodes], np.asarray(observed.copies)[inside]
        sources = family.graph.sources
        self.size = family.graph.edge_count
        self.edges = np.flatnonzero(np.isin(sources, np.append(sources[observed.counts > 0], sources[copies])))
        self.copies, self.certain = np.searchsorted(self.edges, copies), observed.counts[self.edges]
        self.sources = np.unique(sources[self.edges], return_inverse=True)[1]
        self.factors = np.unique(family.factors(self.edges), return_inverse=True)[1]

    def _logs(self, theta: Array) -> tuple[Array, Array]:
        """Return the log-chance of each edge, and the total of the factors at each source."""
        totals = np.bincount(self.sources, np.exp(theta)[self.factors])
        return theta[self.factors] - np.log(totals)[self.sources], totals

    def _step(self, theta: Array, least: float = 0.0) -> tuple[float, Array, Array]:
        """Return the log-likelihood, the next parameters, and the counts of ways likelier than `least`."""
        logs, totals = self._logs(theta)
        values, chances = self.ties.backward(logs[self.copies])
        if least:
            chances = self.ties.backward(np.where(chances > least, logs[self.copies], -np.inf))[1]
        counts = self.certain + np.bincount(self.copies, self.ties.flows(chances, self.masses), len(logs))
        exposure = np.bincount(self.factors, (np.bincount(self.sources, counts) / totals)[self.sources])
        new = np.log(np.bincount(self.factors, counts) + 1e-300) - np.log(exposure + 1e-300)
        return (float((self.certain * logs).sum() + (self.masses * values).sum()), new.clip(_FLOOR, -_FLOOR), counts)

    def _without_vanished(self, theta: Array) -> tuple[TieBreaker, Array]:
        """Most ways through a large tie soon lose all their chance. Drop them, if that halves the work."""
        logs = self._logs(theta)[0]
        flows = self.ties.flows(self.ties.backward(logs[self.copies])[1], self.masses)
        alive = np.flatnonzero(self.ties.on_paths(flows > _NEGLIGIBLE, self.masses))
        if not 0 < 2 * len(alive) < self.ties.edge_count:
            return self, theta
        taken = self.certain > 0
        taken[self.copies[alive]] = True
        kept = np.isin(self.sources, self.sources[taken]) & np.isin(self.factors, self.factors[taken])
        less = copy(self)
        less.ties, nodes = self.ties.part(alive)
        less.masses, less.copies = self.masses[nodes], (np.cumsum(kept) - 1)[self.copies[alive]]
        less.edges, less.certain = self.edges[kept], self.certain[kept]
        less.sources = np.unique(self.sources[kept], return_inverse=True)[1]
        used, less.factors = np.unique(self.factors[kept], return_inverse=True)
        return less, theta[used]

    def climb(self, rng: np.random.Generator, spread: float, budget: Budget) -> tuple[float, Array, int]:
        """Return a maximum, the completed count of each edge, and the number of rounds.

        Each round takes two steps, and extrapolates them if that does better.
        """
        theta, values, reach = rng.normal(0, spread, self.factors.max() + 1), [-np.inf] * 10, 4.0
        rest = self
        for rounds in range(1, MAX_ROUNDS + 1):
            budget.check(f"EM, round {rounds}")
            if rounds % _ROUNDS_BETWEEN_CUTS == 0:
                rest, theta = rest._without_vanished(theta)
            first = rest._step(theta)[1]
            value, second, _ = rest._step(first)
            leap, beyond, _ = rest._step((second + reach * (second - first)).clip(_FLOOR, -_FLOOR))
            theta, reach = (beyond, 2 * reach) if leap >= value else (second, max(reach / 4, 1))
            reach = min(reach, 1e4)
            values.append(value)
            if value - values[-10] < _TOLERANCE + 1e-14 * abs(value):
                counts = np.zeros(self.size)
                counts[rest.edges] = rest._step(theta, _VANISHED)[2]
                return value, counts, rounds
        raise CouldNotFinish(f"EM did not converge in {MAX_ROUNDS:,} rounds")
