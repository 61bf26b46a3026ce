"""The maximum likelihood estimate of the worths, by Newton's method, MM or EM."""

import numpy as np

from toricperm._core.wording import listing
from toricperm.data.ballots import BLANK, Ballots
from toricperm.errors import CouldNotFinish
from toricperm.estimation.estimate import Estimate, Law, Options, Parameters
from toricperm.estimation.newton import maximise
from toricperm.estimation.plackett_luce.component import WorthComponent
from toricperm.estimation.plackett_luce.existence import NoEstimate, require_estimate
from toricperm.estimation.plackett_luce.law import PlackettLuceLaw
from toricperm.estimation.plackett_luce.likelihood import Stages
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

MAX_ITERATIONS = 100_000
_TOLERANCE = 1e-10


def estimate_plackett_luce(ballots: Ballots, options: Options, budget: Budget) -> Estimate:
    objective, free = WorthComponent(ballots, options.prior), ballots.n - 1
    stages, on_boundary, notes = objective.stages, False, list(objective.notes)
    only_newton = stages.has_ties or options.prior
    method = options.method_among(["newton"] if only_newton else ["newton", "mm", "em"], "Plackett-Luce")
    if not options.prior:
        try:
            require_estimate(ballots)
        except NoEstimate as error:
            if not options.limits:
                raise
            method, on_boundary = "newton", True
            notes.append(f"The worths have no maximum, because of {listing(error.items)}; this is their limit.")
    theta, iterations = _newton(objective, budget) if method == "newton" else _fixed_point(stages, method, budget)
    return Estimate(PlackettLuceLaw(theta), method, free, free, iterations, on_boundary, notes=tuple(notes))


def _newton(objective: WorthComponent, budget: Budget) -> tuple[Array, int]:
    stages = objective.stages
    start = np.log((stages.wins + 0.5) / (stages.sums(np.ones(stages.n))[1] + 0.5))
    maximum = maximise(objective, objective.parameters_of(start), budget)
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


def _covariance(objective: WorthComponent, theta: Array, slopes: Array) -> Array:
    """Return the covariance of functions with these slopes, by the delta method."""
    return slopes @ np.linalg.solve(objective(theta).information(), slopes.T)


def worth_parameters(estimate: Estimate, ballots: Ballots, prior: float) -> Parameters:
    objective, theta = WorthComponent(ballots, prior).around(estimate.law)
    worths, slopes = objective.reported(theta)
    if estimate.on_boundary:
        return Parameters(objective.names, worths, np.full(ballots.n, np.nan))
    return Parameters(objective.names, worths, np.sqrt(_covariance(objective, theta, slopes).diagonal()))


def log_worth_covariance(law: Law, ballots: Ballots, prior: float) -> Array:
    """Return the covariance of the log-worths, less their mean."""
    objective, theta = WorthComponent(ballots, prior).around(law)
    return _covariance(objective, theta, objective.centred())
