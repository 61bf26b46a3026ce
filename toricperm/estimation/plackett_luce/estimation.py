"""The maximum likelihood estimate of the worths, by Newton's method, MM or EM."""

import numpy as np

from toricperm.data.ballots import BLANK, Ballots
from toricperm.errors import CouldNotFinish
from toricperm.estimation.estimate import Estimate, Law, Options, Parameters
from toricperm.estimation.newton import Point, maximise
from toricperm.estimation.plackett_luce.existence import require_estimate
from toricperm.estimation.plackett_luce.law import PlackettLuceLaw
from toricperm.estimation.plackett_luce.likelihood import Stages
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

MAX_ITERATIONS = 100_000
_TOLERANCE = 1e-10


def _stages_of(ballots: Ballots) -> Stages:
    return Stages(ballots.n, ballots.orderings, ballots.tied, ballots.counts, ballots.partial == "top-k")


def estimate_plackett_luce(ballots: Ballots, options: Options, budget: Budget) -> Estimate:
    stages = _stages_of(ballots)
    method = options.method_among(["newton"] if stages.has_ties else ["newton", "mm", "em"], "Plackett-Luce")
    require_estimate(ballots)
    theta, iterations = _newton(stages, budget) if method == "newton" else _fixed_point(stages, method, budget)
    return Estimate(PlackettLuceLaw(theta), method, ballots.n - 1, ballots.n - 1, iterations)


class _Anchored:
    """The likelihood with one log-worth held at 0, as only differences matter."""

    concave = True

    def __init__(self, stages: Stages) -> None:
        self.stages, self.dense = stages, stages.dense
        self.free = np.flatnonzero(np.arange(stages.n) != stages.wins.argmax())

    def full(self, theta: Array) -> Array:
        full = np.zeros(self.stages.n)
        full[self.free] = theta
        return full

    def __call__(self, theta: Array) -> Point:
        point, free = self.stages(self.full(theta)), self.free
        return Point(point.value, point.gradient[free], point.scale[free], lambda: point.information()[free][:, free])


def _newton(stages: Stages, budget: Budget) -> tuple[Array, int]:
    objective = _Anchored(stages)
    start = np.log((stages.wins + 0.5) / (stages.sums(np.ones(stages.n))[1] + 0.5))
    maximum = maximise(objective, start[objective.free] - start[stages.wins.argmax()], budget)
    return objective.full(maximum.theta), maximum.iterations


def _fixed_point(stages: Stages, method: str, budget: Budget) -> tuple[Array, int]:
    """Hunter's MM step, or the thesis's EM step, which also waits for the items that are not chosen."""
    present = np.where(stages.orderings == BLANK, stages.n, stages.orderings).ravel()
    appearances = np.bincount(present, stages.counts.repeat(stages.orderings.shape[1]), stages.n + 1)[:-1]
    if stages.top_k:
        appearances[:] = stages.counts.sum()
    worths = np.full(stages.n, 1 / stages.n)
    for iteration in range(1, MAX_ITERATIONS + 1):
        budget.check(f"{method.upper()}, step {iteration}")
        exposure = stages.sums(worths)[1]
        if method == "mm":
            new = stages.wins / exposure
        else:
            new = appearances / (exposure + (appearances - stages.wins) / worths)
        previous, worths = worths, new / new.sum()
        if np.abs(worths / previous - 1).max() < _TOLERANCE:
            return np.log(worths), iteration
    raise CouldNotFinish(f"{method.upper()} did not converge in {MAX_ITERATIONS:,} iterations")


def worth_parameters(law: Law, ballots: Ballots) -> Parameters:
    """Return the worths, with errors by the delta method."""
    assert isinstance(law, PlackettLuceLaw)
    stages = _stages_of(ballots)
    objective, worths = _Anchored(stages), law.worths
    information = stages(law.log_worths).information()[np.ix_(objective.free, objective.free)]
    slopes = (np.diag(worths) - np.outer(worths, worths))[objective.free]
    variances = (slopes * np.linalg.solve(information, slopes)).sum(axis=0)
    return Parameters([f"worth of {item}" for item in ballots.items], worths, np.sqrt(variances))
