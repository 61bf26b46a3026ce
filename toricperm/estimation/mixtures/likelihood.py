"""The likelihood of a mixture, with the information matrix by which Newton's method climbs it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from itertools import pairwise

import numpy as np

from toricperm.estimation.component import Component, Terms
from toricperm.estimation.mixtures.law import MixtureLaw
from toricperm.estimation.newton import Point
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array

# Past either size, conjugate gradients take a step sooner than the information matrix does.
_DENSE_PARAMETERS, _DENSE_SCORES = 700, 20_000_000
_LEAST_LOG_WEIGHT = -600.0  # Keeps a weight that dies away within the range of a float.


class MixtureLikelihood:
    """The parameters are those of each component in turn, and then the log-odds of the later weights to the first."""

    concave = False

    def __init__(self, components: Sequence[Component], counts: Array) -> None:
        self.components, self.counts = components, counts
        ends = np.cumsum([0, *(component.size for component in components)]).tolist()
        self.blocks = [slice(*pair) for pair in pairwise(ends)]
        self.odds = slice(ends[-1], ends[-1] + len(components) - 1)
        self.size = self.odds.stop
        self.dense = self.size <= _DENSE_PARAMETERS and self.size * len(counts) <= _DENSE_SCORES

    @classmethod
    def around(cls, component: Component, law: MixtureLaw, counts: Array) -> tuple[MixtureLikelihood, Array]:
        """Return the likelihood of a fitted mixture, and its parameters."""
        components, thetas = zip(*map(component.around, law.components), strict=True)
        return cls(components, counts), np.concatenate([*thetas, np.log(law.weights[1:] / law.weights[0])])

    def log_weights(self, theta: Array) -> Array:
        odds = np.append(0.0, theta[self.odds])
        return np.maximum(odds - np.logaddexp.reduce(odds), _LEAST_LOG_WEIGHT)

    def law(self, theta: Array) -> MixtureLaw:
        """Return the law, with the largest component first."""
        weights = np.exp(self.log_weights(theta))
        order = np.argsort(-weights, kind="stable")
        return MixtureLaw(weights[order], tuple(self.components[k].law(theta[self.blocks[k]]) for k in order))

    def _shared_out(self, theta: Array) -> tuple[list[Terms], Array, Array, Array]:
        """Return each component's terms, the weights, each ballot's log-probability, and its share in each."""
        terms = [each.terms(theta[block]) for each, block in zip(self.components, self.blocks, strict=True)]
        log_weights = self.log_weights(theta)
        joint = np.array([each.logs for each in terms]) + log_weights[:, None]
        top = joint.max(axis=0)
        shares = np.exp(joint - top)
        totals = shares.sum(axis=0)
        return terms, np.exp(log_weights), top + np.log(totals), shares / totals

    def with_component(self, bloc: int, component: Component) -> MixtureLikelihood:
        return MixtureLikelihood([*self.components[:bloc], component, *self.components[bloc + 1 :]], self.counts)

    def value(self, theta: Array) -> float:
        return float(self.counts @ self._shared_out(theta)[2])

    def memberships(self, theta: Array) -> Array:
        """Return the share of each ballot (a column) that belongs to each component."""
        return self._shared_out(theta)[3]

    def scores(self, theta: Array) -> Array:
        """Return the gradient of each ballot's log-probability."""
        terms, weights, _, shares = self._shared_out(theta)
        own = [each.scores() * share[:, None] for each, share in zip(terms, shares, strict=True)]
        return np.hstack([*own, shares[1:].T - weights[1:]])

    def __call__(self, theta: Array) -> Point:
        terms, weights, logs, shares = self._shared_out(theta)
        masses, total = shares * self.counts, self.counts.sum()
        points = [each.weighted(mass) for each, mass in zip(terms, masses, strict=True)]
        sizes, expected = masses[1:].sum(axis=1), total * weights[1:]
        of_weights = np.diag(expected) - np.outer(expected, weights[1:])
        known = cache(partial(self._joined, of_weights, points, False))
        return Point(
            float(self.counts @ logs) + sum(each.penalty for each in terms),
            np.concatenate([*(point.gradient for point in points), sizes - expected]),
            np.concatenate([*(point.scale for point in points), (sizes + expected) / 2]),
            lambda: known() - self._missing(terms, shares),
            partial(self._joined, of_weights, points, True) if points[0].metric else known,
        )

    def _joined(self, of_weights: Array, points: list[Point], complete: bool) -> Array:
        """Return the information if each voter's bloc were known, and with `complete`, each whole ordering too."""
        require_memory(8 * self.size * (6 * self.size + 4 * len(self.counts)), f"a mixture of {self.size:,} parameters")
        matrix = np.zeros((self.size, self.size))
        matrix[self.odds, self.odds] = of_weights
        for point, block in zip(points, self.blocks, strict=True):
            matrix[block, block] = point.metric() if complete and point.metric else point.information()
        return matrix

    def _missing(self, terms: list[Terms], shares: Array) -> Array:
        """Return what is lost by not knowing the blocs: the covariance of each ballot's score over them (Louis)."""
        means, missing = np.empty((len(self.counts), self.size)), np.zeros((self.size, self.size))
        roots = np.sqrt(self.counts)
        for bloc, (each, share, block) in enumerate(zip(terms, shares, self.blocks, strict=True)):
            scores = each.scores() * roots[:, None]
            means[:, block] = weighted = scores * share[:, None]
            missing[block, block] = weighted.T @ scores
            if bloc:
                odds = self.odds.start + bloc - 1
                means[:, odds] = share * roots
                missing[odds, block] = missing[block, odds] = roots @ weighted
                missing[odds, odds] = share @ self.counts
        return missing - means.T @ means
