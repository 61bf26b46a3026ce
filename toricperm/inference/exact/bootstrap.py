"""The parametric bootstrap: data simulated from the fit, each fitted again from the start."""

from dataclasses import replace

import numpy as np

from toricperm.errors import TooLarge
from toricperm.estimation.estimate import STARTS, rows_drawn
from toricperm.estimation.plackett_luce.existence import NoEstimate
from toricperm.inference.exact import costs
from toricperm.inference.exact.monte_carlo import ranked_test
from toricperm.inference.exact.plan import Plan
from toricperm.inference.exact.result import ExactTest, FailedTest
from toricperm.inference.exact.statistics import Kernel, Statistic
from toricperm.inference.fitted import Fitted
from toricperm_backends.budget import Budget
from toricperm_backends.jobs import Jobs

_REPLICATES_A_JOB = 10  # Few enough for progress to show, and enough to be worth sending to a worker.
_ATTEMPTS = 200  # A fit whose samples so rarely have an estimate is not worth testing.


def _replicates(
    fit: Fitted, statistic: Statistic, seeds: list[np.random.SeedSequence], budget: Budget
) -> tuple[list[float], int]:
    """Return the values, and how many data sets were drawn again because they had no estimate."""
    values, redrawn = [], 0
    for rng in map(np.random.default_rng, seeds):
        for _ in range(_ATTEMPTS):
            budget.check()
            try:
                data = fit._resampled(rng, same_samples=not isinstance(statistic, Kernel))
                values.append(statistic.of_fit(fit._refitted(data, budget), rng, budget))
                break
            except NoEstimate:
                redrawn += 1
        else:
            raise FailedTest(f"{_ATTEMPTS} simulated data sets in a row had no estimate")
    return values, redrawn


def _default_replicates(fit: Fitted, statistic: Statistic) -> int:
    fits = fit.order_search.orders_fitted / 2 + 1 if fit.order_search else 1
    fits *= max(fit.estimate.starts / STARTS, 1)
    simulating = (
        150 * rows_drawn(len(fit.items), fit.total) * len(fit.items) * (4 if isinstance(statistic, Kernel) else 1)
    )
    cost = fits * fit.model._refit_cost(fit.data) + simulating + 8 * statistic.cost(fit, len(fit._cells.observed))
    if costs.FEWEST_REPLICATES * cost > costs.REFUSED_BOOTSTRAP:
        raise TooLarge(
            f"each replicate of the bootstrap would take about {cost / 1e9:,.0f} s; "
            "give the number of samples to run it all the same"
        )
    return costs.affordable(costs.REPLICATES, cost, fewest=costs.FEWEST_REPLICATES)


def by_bootstrap(plan: Plan, statistic: Statistic, samples: int | None, seed: int, jobs: Jobs) -> ExactTest:
    fit = plan.setting.fit
    samples = samples or _default_replicates(fit, statistic)
    own, *seeds = np.random.SeedSequence(seed).spawn(samples + 1)
    futures = [
        jobs.submit(_replicates, fit, statistic, seeds[first : first + _REPLICATES_A_JOB])
        for first in range(0, samples, _REPLICATES_A_JOB)
    ]
    values, redrawn = [statistic.of_fit(fit, np.random.default_rng(own), jobs.budget)], 0
    for future in futures:
        more, again = jobs.result(future, f"bootstrap: {len(values) - 1:,} of {samples:,} replicates")
        values, redrawn = values + more, redrawn + again
    notes = ["This p-value is approximate: it takes the fitted law for the true one."]
    if redrawn:
        notes.append(f"{redrawn:,} simulated data sets had no estimate, and were drawn again.")
    test = ranked_test(plan, statistic, values[0], [np.array(values)])
    return replace(test, notes=tuple(notes))
