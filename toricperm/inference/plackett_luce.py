"""The Plackett-Luce model: each place goes to one of the items left, in proportion to its worth."""

from functools import partial

import numpy as np

from toricperm.data.ballots import BLANK, Ballots
from toricperm.errors import CouldNotFinish
from toricperm.inference.estimate import Distribution, Estimate, Parameters, choose_method
from toricperm.inference.newton import Point, maximise
from toricperm.inference.plackett_luce_existence import NoEstimate, require_estimate
from toricperm.inference.plackett_luce_likelihood import Stages
from toricperm.inference.watch import check_limits
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array

__all__ = ["NoEstimate", "PlackettLuce", "estimate_plackett_luce"]

MAX_ITERATIONS = 100_000
_TOLERANCE = 1e-10


class PlackettLuce(Distribution):
    """Items arrive at independent exponential times, whose rates are the `worths`. These add up to 1."""

    def __init__(self, log_worths: Array) -> None:
        self.n = len(log_worths)
        self.log_worths = log_worths - np.logaddexp.reduce(log_worths)
        self.worths = np.exp(self.log_worths)

    def log_probabilities(self, orderings: Array, tied: Array) -> Array:
        return Stages(self.n, orderings, tied, np.ones(len(tied)), True).log_probabilities(self.log_worths)

    def log_subset_probabilities(self, orderings: Array, tied: Array) -> Array:
        return Stages(self.n, orderings, tied, np.ones(len(tied)), False).log_probabilities(self.log_worths)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        require_memory(24 * count * self.n, f"a sample of {count:,} ballots")
        return np.argsort(rng.standard_exponential((count, self.n)) / self.worths, axis=1)

    def sample_subsets(self, subsets: Array, rng: np.random.Generator) -> Array:
        times = np.where(
            subsets == BLANK, np.inf, rng.standard_exponential(subsets.shape) / self.worths[subsets]
        )
        return np.take_along_axis(subsets, np.argsort(times, axis=1), axis=1)

    def most_likely(self, count: int) -> Array:
        return self._descend_from(np.argsort(-self.worths, kind="stable"), count)

    def place_marginals(self) -> Array:
        """Integrate, over an item's time, the law of the number of others that have arrived by then."""
        require_memory(8 * self.n**2, f"the place marginals of {self.n:,} items")
        spacing = 0.4 / np.sqrt(self.n)
        late = np.log(40 / self.worths.min())
        x = np.exp(self.log_worths[:, None] + np.arange(-25, late, spacing))
        arrived, density = -np.expm1(-x), x * np.exp(-x) * spacing

        def with_items(law: Array, items: range) -> Array:
            for item in items:
                law = np.pad(law * (1 - arrived[item]), ((0, 1), (0, 0))) + np.pad(
                    law * arrived[item], ((1, 0), (0, 0))
                )
            return law

        def rows(items: range, others: Array) -> list[Array]:
            if len(items) == 1:
                return [others @ density[items[0]]]
            first, second = items[: len(items) // 2], items[len(items) // 2 :]
            return rows(first, with_items(others, second)) + rows(second, with_items(others, first))

        return np.array(rows(range(self.n), np.ones((1, x.shape[1]))))


def estimate_plackett_luce(ballots: Ballots, method: str | None) -> Estimate:
    stages = Stages(ballots.n, ballots.orderings, ballots.tied, ballots.counts, ballots.partial == "top-k")
    method = choose_method(method, ["newton"] if stages.has_ties else ["newton", "mm", "em"], "Plackett-Luce")
    require_estimate(ballots)
    theta, iterations = _newton(stages) if method == "newton" else _fixed_point(stages, method)
    law = PlackettLuce(theta)
    parameters = partial(_parameters, stages, law, ballots.items)
    return Estimate(law, method, ballots.n - 1, ballots.n - 1, parameters, iterations)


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
        return Point(
            point.value, point.gradient[free], point.scale[free], lambda: point.information()[free][:, free]
        )


def _newton(stages: Stages) -> tuple[Array, int]:
    objective = _Anchored(stages)
    start = np.log((stages.wins + 0.5) / (stages.sums(np.ones(stages.n))[1] + 0.5))
    maximum = maximise(objective, start[objective.free] - start[stages.wins.argmax()])
    return objective.full(maximum.theta), maximum.iterations


def _fixed_point(stages: Stages, method: str) -> tuple[Array, int]:
    """Hunter's MM step, or the thesis's EM step, which also waits for the items that are not chosen."""
    present = np.where(stages.orderings == BLANK, stages.n, stages.orderings).ravel()
    appearances = np.bincount(present, stages.counts.repeat(stages.orderings.shape[1]), stages.n + 1)[:-1]
    if stages.top_k:
        appearances[:] = stages.counts.sum()
    worths = np.full(stages.n, 1 / stages.n)
    for iteration in range(1, MAX_ITERATIONS + 1):
        check_limits(f"step {iteration}")
        exposure = stages.sums(worths)[1]
        if method == "mm":
            new = stages.wins / exposure
        else:
            new = appearances / (exposure + (appearances - stages.wins) / worths)
        previous, worths = worths, new / new.sum()
        if np.abs(worths / previous - 1).max() < _TOLERANCE:
            return np.log(worths), iteration
    raise CouldNotFinish(f"{method.upper()} did not converge in {MAX_ITERATIONS:,} iterations")


def _parameters(stages: Stages, law: PlackettLuce, items: tuple[str, ...]) -> Parameters:
    """Return the worths, with errors by the delta method."""
    objective, worths = _Anchored(stages), law.worths
    information = stages(law.log_worths).information()[np.ix_(objective.free, objective.free)]
    slopes = (np.diag(worths) - np.outer(worths, worths))[objective.free]
    variances = (slopes * np.linalg.solve(information, slopes)).sum(axis=0)
    return Parameters([f"worth of {item}" for item in items], worths, np.sqrt(variances))
