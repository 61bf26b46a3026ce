"""Monte Carlo tests on a fibre, by independent draws or by chains.

Chains are laid out as Besag and Clifford (1989) allow: as arms from one hub, with the observed table at a
random place on a random arm. A reversible chain runs the same from any place, so under the null the observed
table is a random one of them all. Its rank is then a valid p-value, however short the chains and whatever
they fail to reach.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import ceil, nan
from typing import NamedTuple

import numpy as np

from toricperm.inference.exact import costs, diagnostics
from toricperm.inference.exact.listing import Setting
from toricperm.inference.exact.plan import Plan
from toricperm.inference.exact.result import ExactTest, FailedTest, Method
from toricperm.inference.exact.samplers.sampler import Sampler
from toricperm.inference.exact.statistic_choice import default_statistic
from toricperm.inference.exact.statistics import Statistic
from toricperm.inference.random_draws import new_stream
from toricperm_backends.budget import Budget
from toricperm_backends.jobs import Jobs
from toricperm_backends.sparse_rows import Array

CHAINS = 4
_PILOT_TABLES = 400  # Enough to show a correlation time of about ten tables; a longer one is met by wider spacing.
_ENTRIES_A_BATCH = 100_000  # Keeps a batch of tables in the cache.
# So many independent tables keep the error of any p-value within the target.
_ENOUGH_EFFECTIVE = 0.25 / costs.TARGET_ERROR**2


class _Walk(NamedTuple):
    values: Array
    end: Array
    moved: bool
    accepted: int
    proposed: int


@dataclass(frozen=True)
class _Walker:
    setting: Setting
    sampler: Sampler
    statistic: Statistic
    spacing: int

    @property
    def reading_cost(self) -> float:
        return self.sampler.record_cost + self.statistic.cost(self.setting.fit, self.sampler.entries)

    @property
    def table_cost(self) -> float:
        return self.spacing * self.sampler.step_cost + self.reading_cost

    def walk(self, start: Array, tables: int, seed: np.random.SeedSequence, budget: Budget) -> _Walk:
        stream, state = new_stream(seed), start.copy()
        batch = max(int(min(costs.WORK_A_BATCH / self.table_cost, _ENTRIES_A_BATCH / self.sampler.entries)), 1)
        values, moved, accepted, proposed = [np.zeros(0)], False, 0, 0
        for done in range(0, tables, batch):
            budget.check()
            made = self.sampler.run(stream, state, min(batch, tables - done), self.spacing)
            values.append(self.statistic.of_tables(self.setting, made.tables, budget))
            moved = moved or not made.tables.all_equal(self.setting.observed(made.tables.cells.ndim == 1))
            accepted, proposed = accepted + made.accepted, proposed + made.proposed
        return _Walk(np.concatenate(values), state, moved, accepted, proposed)


def _shares(total: int) -> list[int]:
    return [(total + chain) // CHAINS for chain in range(CHAINS)]


def ranked_test(plan: Plan, statistic: Statistic, observed: float, traces: list[Array]) -> ExactTest:
    """Return the test that takes these values, the observed one among them, as independent."""
    setting, values = plan.setting, np.concatenate(traces)
    hits = int(np.count_nonzero(values >= observed - statistic.tolerance(setting.fit, observed)))
    return ExactTest(
        setting.fit.name,
        statistic.name,
        observed,
        plan.method,
        p_value=hits / len(values),
        p_value_is_bound=hits == 1,
        standard_error=diagnostics.standard_error(hits, len(values)),
        samples=len(values) - 1,
        grounds=plan.grounds,
        traces=tuple(traces),
        effective_samples=float(len(values) - 1),
    )


def by_independent_draws(plan: Plan, statistic: Statistic, samples: int | None, seed: int, jobs: Jobs) -> ExactTest:
    setting, sampler = plan.setting, plan.sampler
    assert sampler is not None
    walker = _Walker(setting, sampler, statistic, 1)
    samples = samples or costs.affordable(costs.DRAWS, walker.table_cost)
    state, seeds = sampler.state_of(setting.fit.data), np.random.SeedSequence(seed).spawn(CHAINS)
    futures = [jobs.submit(walker.walk, state, *job) for job in zip(_shares(samples), seeds, strict=True)]
    observed = statistic.of_tables(setting, setting.observed(listed=not setting.fit.items), jobs.budget)
    values = [observed, *(jobs.result(future, f"drawing {samples:,} tables").values for future in futures)]
    test = ranked_test(plan, statistic, float(observed[0]), [np.concatenate(values)])
    return replace(test, acceptance_rate=1.0)


def _pilot_time(walker: _Walker, length: int, seed: np.random.SeedSequence, jobs: Jobs) -> float:
    """Return the correlation time, in steps, on data simulated from the fit.

    Those data depend on the fibre and not on the observed table, so tuning on them leaves the p-value valid.
    """
    fit, sampler, rng = walker.setting.fit, walker.sampler, np.random.default_rng(seed)
    pilot = replace(walker, statistic=default_statistic(fit))
    states = [sampler.state_of(fit.resample(rng)) for _ in range(CHAINS)]
    while (tables := min(length, int(costs.WORK / 10 / CHAINS / pilot.table_cost))) >= 40:
        futures = [jobs.submit(pilot.walk, state, tables, *seed.spawn(1)) for state in states]
        walks = [jobs.result(future, "tuning the chains") for future in futures]
        chains = (diagnostics.halves([walk.values]) for walk in walks)
        tolerance = pilot.statistic.tolerance(fit, 0)
        times = [diagnostics.correlation_time(diagnostics.ranked(each, tolerance)) for each in chains]
        time = float(np.mean([each for each in times if each] or [4]))
        if time < tables / 40 + 2:
            return time * pilot.spacing
        pilot = replace(pilot, spacing=ceil(pilot.spacing * time / 3))
    return 4.0 * pilot.spacing


def _arms(walker: _Walker, samples: int, seed: np.random.SeedSequence, jobs: Jobs) -> tuple[list[Array], list[_Walk]]:
    """Return the values on each arm from the hub outwards, with NaN in the observed table's place."""
    lengths, seeds = _shares(samples + 1), seed.spawn(CHAINS + 1)
    arm, place = 0, int(np.random.default_rng(seed).integers(samples + 1))
    while place >= lengths[arm]:
        arm, place = arm + 1, place - lengths[arm]
    start, status = walker.sampler.state_of(walker.setting.fit.data), f"running chains for {samples:,} tables"
    to_hub = jobs.submit(walker.walk, start, place + 1, seeds[-1])
    futures = {arm: jobs.submit(walker.walk, start, lengths[arm] - place - 1, seeds[arm])}
    inward = jobs.result(to_hub, status)
    for other in range(CHAINS):
        if other != arm:
            futures[other] = jobs.submit(walker.walk, inward.end, lengths[other], seeds[other])
    walks = [jobs.result(futures[each], status) for each in range(CHAINS)]
    traces = [walk.values for walk in walks]
    traces[arm] = np.concatenate([inward.values[:-1][::-1], [nan], traces[arm]])
    return traces, [inward, *walks]


def _chain_test(
    walker: _Walker, plan: Plan, samples: int, seed: np.random.SeedSequence, jobs: Jobs
) -> tuple[ExactTest, str | None]:
    """Return the test, and why it must not be used, if so."""
    setting, statistic = walker.setting, walker.statistic
    observed = float(statistic.of_tables(setting, setting.observed(listed=not setting.fit.items), jobs.budget)[0])
    tolerance = statistic.tolerance(setting.fit, observed)
    traces, walks = _arms(walker, samples, seed, jobs)
    traces = [np.where(np.isnan(trace), observed, trace) for trace in traces]
    test, halves = ranked_test(plan, statistic, observed, traces), diagnostics.halves(traces)
    ranks = diagnostics.ranked(halves, tolerance)
    time, ratio = diagnostics.correlation_time(ranks) or 1.0, diagnostics.r_hat(ranks)
    time_of_hits = diagnostics.time_of_hits((halves >= observed - tolerance).astype(float), time)
    test = replace(
        test,
        standard_error=diagnostics.standard_error(round(test.p_value * (samples + 1)), samples + 1, time_of_hits),
        effective_samples=samples / time,
        r_hat=ratio,
        acceptance_rate=sum(walk.accepted for walk in walks) / sum(walk.proposed for walk in walks),
        spacing=walker.spacing,
    )
    if not any(walk.moved for walk in walks):
        return test, f"the chains never left the observed table in {samples * walker.spacing:,} steps"
    if diagnostics.disagree(ratio, halves.shape[1]):
        return test, f"the chains disagree (R-hat is {ratio:.2f}); ask for more samples than {samples:,}"
    return test, None


def by_chains(plan: Plan, statistic: Statistic, samples: int | None, seed: int, jobs: Jobs) -> ExactTest:
    """Space the tables by about the correlation time. Unless `samples` is given, keep within the default work."""
    setting, sampler, seeds = plan.setting, plan.sampler, np.random.SeedSequence(seed)
    if sampler is None:
        raise FailedTest("none of the moves can apply to these data")
    walker = _Walker(setting, sampler, statistic, sampler.least_spacing)
    length = min(max((samples or costs.TABLES) // 8, _PILOT_TABLES // 4), _PILOT_TABLES)
    time = _pilot_time(walker, length, seeds.spawn(1)[0], jobs)
    # Where a table costs more to read than to reach, or few are asked for, a longer way between two is cheap.
    ideal = max(0.6 * time, min(walker.reading_cost / sampler.step_cost, 4 * time))
    if samples and samples < 2000:
        ideal = 4 * time
    walker, work = replace(walker, spacing=max(ceil(ideal), walker.spacing)), costs.WORK
    while True:
        tables = samples or costs.affordable(costs.TABLES, walker.table_cost, work)
        test, failure = _chain_test(walker, plan, tables, seeds.spawn(1)[0], jobs)
        work -= tables * walker.table_cost
        longer = replace(walker, spacing=4 * walker.spacing)
        # With a Markov basis the p-value estimates one number, so a poor run may give way to a longer one. How well a
        # run mixed is a property of all its tables together, whichever of them is the observed one.
        poor = failure or (not samples and tables > 2 * _ENOUGH_EFFECTIVE > 2 * (test.effective_samples or 0))
        if not (poor and plan.method is Method.CHAIN and work >= tables * longer.table_cost):
            break
        walker = longer
    if failure:
        raise FailedTest(failure, replace(test, p_value=nan, p_value_is_bound=False, standard_error=nan, seed=seed))
    return test
