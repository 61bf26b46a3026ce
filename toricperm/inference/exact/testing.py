"""Tests of fit: from the user's words to a plan, and from the plan to a p-value."""

from __future__ import annotations

import sys
from dataclasses import replace
from typing import Any

import numpy as np

from toricperm._core.checks import seed_from, whole_number
from toricperm._core.types import Seed
from toricperm.errors import InputError, TooLarge
from toricperm.inference import fit_report
from toricperm.inference.exact import costs
from toricperm.inference.exact.bootstrap import by_bootstrap
from toricperm.inference.exact.monte_carlo import by_chains, by_independent_draws
from toricperm.inference.exact.plan import Plan, drawn_afresh, plan_if_alone, plan_test
from toricperm.inference.exact.result import ExactTest, FailedTest, Method
from toricperm.inference.exact.statistic_choice import choose_statistic
from toricperm.inference.exact.statistics import Statistic, log_factorial_sums
from toricperm.inference.exact.two_way.tail import two_way_tail
from toricperm.inference.fitted import Fitted
from toricperm_backends.blas import one_blas_thread
from toricperm_backends.budget import Budget, require_memory
from toricperm_backends.jobs import Jobs, jobs_within

MAX_TOTAL = 10**10


def exact_test(
    fit: Fitted,
    statistic: Any,
    against: Any,
    samples: int | None,
    rng: Seed,
    method: str | None,
    moves: Any,
    budget: Budget,
) -> ExactTest:
    """`Fit.exact_test` describes the arguments."""
    measure, asked, seed = choose_statistic(fit, statistic, against), _method_named(method), seed_from(rng)
    if samples is not None:
        samples = whole_number(samples, "the number of samples")
        require_memory(150 * samples, f"a test of {samples:,} samples")
    if fit.total > MAX_TOTAL:
        raise TooLarge(f"a test of {fit.total:,} observations is past the limit of {MAX_TOTAL:,}")
    with one_blas_thread(), jobs_within(budget) as jobs:
        plan = plan_test(fit, measure, asked, moves, budget)
        if plan.method is Method.NETWORK:
            test = _by_network(plan, measure, samples, seed, jobs, asked=bool(asked))
        else:
            test = _carried_out(plan, measure, samples, seed, jobs)
    notes = (*test.notes, *_notes(test, fit, measure, samples), *fit_report.data_notes(fit))
    provenance = fit.ballots.provenance if fit.ballots else None
    return replace(test, seed=seed, notes=notes, length_test=fit.length_test, provenance=provenance)


def _method_named(method: str | None) -> Method | None:
    if (name := str(method or "auto").strip().lower()) == "auto":
        return None
    for known in Method:
        if name == known or name in known.split("-"):
            return known
    raise InputError(f'there is no method "{method}"; the methods are auto, {", ".join(Method)}')


def _carried_out(plan: Plan, statistic: Statistic, samples: int | None, seed: int, jobs: Jobs) -> ExactTest:
    if plan.method is Method.BOOTSTRAP:
        return by_bootstrap(plan, statistic, samples, seed, jobs)
    if plan.method is Method.INDEPENDENT:
        return by_independent_draws(plan, statistic, samples, seed, jobs)
    if plan.method is Method.ENUMERATION:
        return _by_enumeration(plan, statistic, jobs.budget)
    try:
        return by_chains(plan, statistic, samples, seed, jobs)
    except FailedTest:
        if (alone := plan_if_alone(plan.setting)) is None:
            raise
    return _by_enumeration(alone, statistic, jobs.budget)


def _by_network(plan: Plan, statistic: Statistic, samples: int | None, seed: int, jobs: Jobs, asked: bool) -> ExactTest:
    fit, listing = plan.setting.fit, plan.setting.listing
    assert listing and listing.layout
    try:
        tail = two_way_tail(
            listing.layout.table(listing.counts_of(fit.data)), statistic.name, jobs.budget, limited=not asked
        )
    except TooLarge:
        if asked:
            raise
        test = by_independent_draws(drawn_afresh(plan.setting, plan.sampler), statistic, samples, seed, jobs)
        return replace(test, notes=("Adding up all the tables would pass the default work, so tables were drawn.",))
    assert plan.sampler is not None
    few = costs.affordable(costs.DRAWS_FOR_A_PLOT, plan.sampler.record_cost, costs.WORK_A_BATCH)
    shown = by_independent_draws(plan, statistic, samples or few, seed, jobs)
    return replace(
        shown,
        p_value=max(tail, sys.float_info.min),
        p_value_is_bound=tail < sys.float_info.min,
        standard_error=0.0,
        traces=(shown.traces[0][1:],),
        effective_samples=None,
        acceptance_rate=None,
    )


def _by_enumeration(plan: Plan, statistic: Statistic, budget: Budget) -> ExactTest:
    setting, fit, tables, parts = plan.setting, plan.setting.fit, plan.tables, []
    assert tables is not None
    observed = float(statistic.of_tables(setting, setting.observed(listed=tables.cells.ndim == 1), budget)[0])
    batch = int(np.clip(costs.WORK_A_BATCH / statistic.cost(fit, int(tables.starts[1])), 1, 2**16))
    for first in range(0, tables.size, batch):
        budget.check(f"{first:,} of {tables.size:,} tables")
        parts.append(statistic.of_tables(setting, tables.part(first, first + batch), budget))
    values, log_factorials = np.concatenate(parts), log_factorial_sums(tables)
    weights = np.exp(log_factorials.min() - log_factorials)
    tail = weights[values >= observed - statistic.tolerance(fit, observed)].sum() / weights.sum()
    return ExactTest(
        fit.name,
        statistic.name,
        observed,
        Method.ENUMERATION,
        p_value=float(np.clip(tail, sys.float_info.min, 1)),
        p_value_is_bound=bool(tail < sys.float_info.min),
        standard_error=0.0,
        samples=tables.size,
        grounds=plan.grounds,
        traces=(values,),
        weights=weights / weights.sum(),
    )


def _notes(test: ExactTest, fit: Fitted, statistic: Statistic, samples: int | None) -> list[str]:
    notes, values = list[str](), test.null_distribution
    all_differ = fit.ballots is not None and fit.ballots.counts.max() == 1
    if test.method is Method.NETWORK:
        return []
    if len(values) == 1:
        notes.append("No other table has these sufficient statistics, so the data cannot contradict the model.")
    elif test.p_value == 1 and test.statistic in ("deviance", "probability") and all_differ:
        notes.append("All ballots differ, so this statistic has no power here; the kernel statistic sees close ones.")
    elif values.max() <= values.min() + statistic.tolerance(fit, test.observed):
        notes.append("The statistic was the same for every table, so it has no power here.")
    if test.method is Method.EXCHANGEABLE:
        notes.append("The p-value is valid even if the moves do not connect the fibre, but the test may lose power.")
    if test.p_value_is_bound and test.method is not Method.ENUMERATION:
        notes.append("No table drawn was as extreme as the observed one; more samples could give a smaller p-value.")
    if test.standard_error >= costs.TARGET_ERROR and samples is None:
        cause = "the chains mix slowly" if (test.effective_samples or 0) < test.samples / 3 else "each table is costly"
        notes.append(
            f"The standard error is above {costs.TARGET_ERROR} because {cause}, and the default run is kept short; "
            "ask for more samples to lower it."
        )
    return notes
