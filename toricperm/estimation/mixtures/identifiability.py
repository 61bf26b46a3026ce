"""How many parameters of a mixture ballots can determine, and the errors of those that they do."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from math import perm

import numpy as np

from toricperm.data.ballots import BLANK, Ballots
from toricperm.estimation.component import Component
from toricperm.estimation.estimate import Law
from toricperm.estimation.mixtures.likelihood import MixtureLikelihood
from toricperm_backends.sparse_rows import Array

LEAST_INFORMATION = 1e-3  # A direction with less has a standard error above 30 on the log scale, and is taken as flat.
_STILL = 1e-3  # A parameter that moves more than this along a flat direction of unit length is not determined.
_MOST_PARAMETERS = 1000  # The rank of more would cost more than the fit.
_PROBES_A_PARAMETER, _LEAST_PROBES = 12, 3000  # So many random ballots meet even the rare statistics.
_ROUNDING = 1e-10  # A singular value that is so much smaller than the largest is 0.


@dataclass(frozen=True)
class Dimension:
    """Of the `nominal` parameters, `count` change the law of the ballots. Unless `exact`, it is an upper bound."""

    count: int
    nominal: int
    exact: bool

    def notes(self) -> list[str]:
        if self.count < self.nominal:
            return [
                f"The components are not identified: of their {self.nominal:,} parameters, such ballots can determine "
                f"{'only' if self.exact else 'at most'} {self.count:,}. Other components, and perhaps other weights, "
                "give the same fit."
            ]
        return ["The count of parameters is an upper bound, as the mixture is too large to check it."] * (
            not self.exact
        )


def _probes(ballots: Ballots, count: int, uniform: Law | None, rng: np.random.Generator) -> Ballots:
    """Return the possible ballots of the observed design: all of them if they are few, and else a random `count`."""
    n, longest = ballots.n, int(ballots.lengths.max())
    untied = ~ballots.tied.any(axis=1)
    # The law of the longest untied ballots determines that of all others.
    decisive = ballots.partial == "top-k" and (ballots.lengths[untied] == longest).any()
    if decisive and uniform is None and perm(n, longest) <= count:
        return Ballots.tally(ballots.items, list(permutations(range(n), longest)))
    patterns = np.flatnonzero(untied & (ballots.lengths == longest) if decisive else ballots.counts)
    rows = np.resize(rng.permutation(patterns), count)
    like, tied = ballots.orderings[rows], ballots.tied[rows]
    if ballots.partial == "subset":
        order = np.argsort(np.where(like == BLANK, 2, rng.random(like.shape)), axis=1)
        return Ballots.tally(ballots.items, np.take_along_axis(like, order, 1), tied=tied, partial="subset")
    drawn = rng.random((count, n)).argsort(axis=1) if uniform is None else uniform.sample(count, rng)
    return Ballots.tally(ballots.items, np.where(like == BLANK, BLANK, drawn[:, :longest]), tied=tied)


def mixture_dimension(
    whole: Callable[[Ballots], Component], single: int, blocs: int, ballots: Ballots, uniform: Law | None
) -> Dimension:
    """Find the rank of the map from parameters to probabilities, at a random point.

    `whole` gives the model on any ballots, and such ballots determine `single` of its parameters. If only some
    orderings are possible, `uniform` draws them.
    """
    nominal, rng = blocs * (single + 1) - 1, np.random.default_rng(0)
    possible = perm(ballots.n, int(ballots.lengths.max()))
    if nominal > _MOST_PARAMETERS:
        return Dimension(nominal if ballots.partial == "subset" else min(nominal, possible - 1), nominal, False)
    probes = _probes(ballots, max(_PROBES_A_PARAMETER * nominal, _LEAST_PROBES), uniform, rng)
    component, size = whole(probes), len(probes.counts)
    likelihood = MixtureLikelihood([component.suited_to(rng.random(size) ** 9) for _ in range(blocs)], probes.counts)
    theta = rng.normal(0, 1, likelihood.size)
    for each, block in zip(likelihood.components, likelihood.blocks, strict=True):
        # Components that are neither alike nor far apart keep the small singular values well above rounding.
        theta[block] *= 1.5 / max(float(each.terms(theta[block]).logs.std()), 1.5)
    values = np.linalg.svd(likelihood.scores(theta), compute_uv=False)
    return Dimension(min(int((values > _ROUNDING * values[0]).sum()), nominal), nominal, True)


@dataclass(frozen=True)
class Errors:
    """The uncertainty of a fitted mixture, by its observed information. Not knowing the blocs is allowed for."""

    likelihood: MixtureLikelihood
    theta: Array

    @cached_property
    def _axes(self) -> tuple[Array, Array]:
        """The directions that the data determine, each as long as its standard error, and the flat ones."""
        values, vectors = np.linalg.eigh(self.likelihood(self.theta).information())
        steep = values > LEAST_INFORMATION
        return vectors[:, steep] / np.sqrt(values[steep]), vectors[:, ~steep]

    def root(self, slopes: Array, block: slice) -> Array:
        """Return R with the covariance RR' of the functions that have these slopes. An undetermined row is NaN."""
        steep, flat = (slopes @ axes[block] for axes in self._axes)
        return np.where((abs(flat) > _STILL).any(axis=1, keepdims=True), np.nan, steep)

    def of_weights(self) -> Array:
        weights = np.exp(self.likelihood.log_weights(self.theta))
        slopes = (np.diag(weights) - np.outer(weights, weights))[:, 1:]
        return np.linalg.norm(self.root(slopes, self.likelihood.odds), axis=1)

    def of_component(self, bloc: int) -> tuple[Array, Array]:
        """Return a component's reported parameters, and their standard errors."""
        block = self.likelihood.blocks[bloc]
        estimates, slopes = self.likelihood.components[bloc].reported(self.theta[block])
        return estimates, np.linalg.norm(self.root(slopes, block), axis=1)
