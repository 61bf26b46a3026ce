"""The parametric bootstrap: data simulated from the fit, each fitted again from the start."""

from dataclasses import replace

import numpy as np

from toricperm.errors import TooLarge
from toricperm.estimation.plackett_luce.existence import NoEstimate
from toricperm.inference.exact.listing import Setting
from toricperm.inference.exact.monte_carlo import WORK, affordable, ranked_test
from toricperm.inference.exact.result import ExactTest, FailedTest, Method
from toricperm.inference.exact.statistics import Statistic, fitting_cost
from toricperm.inference.fit_result import Fit
from toricperm_backends.budget import Budget
from toricperm_backends.jobs import Jobs

_MOST_REPLICATES = 1999
_FEWEST_REPLICATES = 39
_MOST_WORK = 20 * WORK
_REPLICATES_A_JOB = 10
_ATTEMPTS = 200


def _replicates(
    fit: Fit, statistic: Statistic, seeds: list[np.random.SeedSequence], budget: Budget
) -> tuple[list[float], int]:
    """Return the values, and how many data sets were drawn again because they had no estimate."""
    values, redrawn = [], 0
    for rng in map(np.random.default_rng, seeds):
        for _ in range(_ATTEMPTS):
            budget.check()
            try:
                values.append(statistic.of_fit(fit.refit(fit.resample(rng)), rng))
                break
            except NoEstimate:
                redrawn += 1
        else:
            raise FailedTest(f"{_ATTEMPTS} simulated data sets in a row had no estimate")
    return values, redrawn


def _default_replicates(fit: Fit, statistic: Statistic) -> int:
    fits = fit.order_search.orders_fitted / 2 + 1 if fit.order_search else 1
    simulating = 150 * fit.total * len(fit.items) * (4 if statistic.name == "kernel" else 1)
    cost = fits * fitting_cost(fit.model, fit.data) + simulating + 8 * statistic.cost(fit, len(fit.cells.observed))
    if _FEWEST_REPLICATES * cost > _MOST_WORK:
        raise TooLarge(
            f"each replicate of the bootstrap would take about {cost / 1e9:,.0f} s; "
            "give the number of samples to run it all the same"
        )
    return affordable(_MOST_REPLICATES, cost, fewest=_FEWEST_REPLICATES)


def by_bootstrap(fit: Fit, statistic: Statistic, reason: str, samples: int | None, seed: int, jobs: Jobs) -> ExactTest:
    samples = samples or _default_replicates(fit, statistic)
    own, *seeds = np.random.SeedSequence(seed).spawn(samples + 1)
    futures = [
        jobs.submit(_replicates, fit, statistic, seeds[first : first + _REPLICATES_A_JOB])
        for first in range(0, samples, _REPLICATES_A_JOB)
    ]
    values, redrawn = [statistic.of_fit(fit, np.random.default_rng(own))], 0
    for future in futures:
        more, again = jobs.result(future, f"bootstrap: {len(values) - 1:,} of {samples:,} replicates")
        values, redrawn = values + more, redrawn + again
    notes = ["This p-value is approximate: it takes the fitted law for the true one."]
    if redrawn:
        notes.append(f"{redrawn:,} simulated data sets had no estimate, and were drawn again.")
    test = ranked_test(Setting(fit, None), statistic, values[0], [np.array(values)], Method.BOOTSTRAP, reason)
    return replace(test, notes=tuple(notes))
