"""The likelihood of the log-worths, with one of them held at 0 or with a prior."""

from __future__ import annotations

from functools import partial

import numpy as np

from toricperm.data.ballots import Ballots
from toricperm.estimation.component import Component, Terms
from toricperm.estimation.estimate import Law
from toricperm.estimation.newton import Point
from toricperm.estimation.plackett_luce.law import PlackettLuceLaw
from toricperm.estimation.plackett_luce.likelihood import Stages
from toricperm_backends.sparse_rows import Array

_WIDEST = 300.0  # Log-worths are cut off this far below the greatest, where the square of a worth is still a float.
_BISECTIONS = 60


class WorthComponent(Component):
    """Only differences of log-worths matter, so that of the item with the most wins is held at 0.

    With a `prior`, each item also wins and loses that many contests against an imaginary one, which is held instead.
    Calling it gives the log-likelihood of all the ballots.
    """

    concave = True

    def __init__(self, ballots: Ballots, prior: float) -> None:
        top_k = ballots.partial == "top-k"
        self.stages = Stages(ballots.n, ballots.orderings, ballots.tied, ballots.weighted_counts, top_k)
        self.prior, self.dense, self.items = prior, self.stages.dense, ballots.items
        self.free = np.flatnonzero(np.arange(ballots.n) != (-1 if prior else self.stages.wins.argmax()))
        self.size = len(self.free)
        if prior:
            self.notes = (
                f"The estimate is penalised, and is not the MLE: by the prior, each item also wins {prior:g} and loses "
                f"{prior:g} contests against an imaginary average item.",
            )

    @property
    def names(self) -> list[str]:  # type: ignore[override]
        return [f"worth of {item}" for item in self.items]

    def full(self, theta: Array) -> Array:
        full = np.zeros(self.stages.n)
        full[self.free] = theta
        return np.maximum(full, full.max() - _WIDEST)

    def _penalty(self, theta: Array) -> float:
        return -self.prior * float((np.logaddexp(0, theta) + np.logaddexp(0, -theta)).sum()) if self.prior else 0.0

    def _point(self, stages: Stages, theta: Array) -> Point:
        point, free = stages(self.full(theta)), self.free
        if not self.prior:
            return Point(
                point.value, point.gradient[free], point.scale[free], lambda: point.information()[free][:, free]
            )
        lean = np.tanh(theta / 2)
        curvature = self.prior * (1 - lean**2) / 2
        return Point(
            point.value + self._penalty(theta),
            point.gradient - self.prior * lean,
            point.scale + curvature,
            lambda: point.information() + np.diag(curvature),
        )

    def __call__(self, theta: Array) -> Point:
        return self._point(self.stages, theta)

    def terms(self, theta: Array) -> Terms:
        full = self.full(theta)
        return Terms(
            self.stages.log_probabilities(full),
            partial(self._weighted, theta),
            lambda: self.stages.scores(full)[:, self.free],
            self._penalty(theta),
        )

    def _weighted(self, theta: Array, weights: Array) -> Point:
        return self._point(self.stages.counted(weights), theta)

    def law(self, theta: Array) -> PlackettLuceLaw:
        return PlackettLuceLaw(self.full(theta))

    def around(self, law: Law) -> tuple[WorthComponent, Array]:
        assert isinstance(law, PlackettLuceLaw)
        return self, self.parameters_of(law.log_worths)

    def parameters_of(self, log_worths: Array) -> Array:
        """With a prior, the imaginary item stands where it wins half of its contests."""
        if not self.prior:
            return log_worths[self.free] - np.delete(log_worths, self.free)
        low, high = log_worths.min(), log_worths.max()
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            low, high = (middle, high) if np.tanh((log_worths - middle) / 2).sum() > 0 else (low, middle)
        return log_worths - low

    def reported(self, theta: Array) -> tuple[Array, Array]:
        worths = self.law(theta).worths
        return worths, (np.diag(worths) - np.outer(worths, worths))[:, self.free]

    def centred(self) -> Array:
        """Return the derivatives of the log-worths, less their mean."""
        return (np.eye(self.stages.n) - 1 / self.stages.n)[:, self.free]
