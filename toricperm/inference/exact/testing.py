"""Tests of fit. The choice of method depends on the fibre, never on the observed table within it."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

from toricperm._core.checks import seed_from, whole_number
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm.errors import InputError, TooLarge
from toricperm.inference.exact.bootstrap import by_bootstrap
from toricperm.inference.exact.chain_choice import choose_chain
from toricperm.inference.exact.enumeration import by_enumeration, is_alone, small_fibre, whole_fibre
from toricperm.inference.exact.listing import Setting, list_cells
from toricperm.inference.exact.monte_carlo import by_chains, by_independent_draws
from toricperm.inference.exact.result import TARGET_ERROR, ExactTest, FailedTest, Method
from toricperm.inference.exact.samplers.independent import IndependentDraws
from toricperm.inference.exact.statistic_choice import choose_statistic
from toricperm.inference.exact.statistics import Statistic
from toricperm.inference.fit_result import Fit, Seed
from toricperm.models.rankings.path_model import PathModel
from toricperm_backends.budget import require_memory
from toricperm_backends.jobs import Jobs, jobs_within

MAX_TOTAL = 10**10


def exact_test(
    fit: Fit,
    *,
    statistic: str | Callable[[Any], float] | None = None,
    against: Any = None,
    samples: int | None = None,
    rng: Seed = None,
    method: str | None = None,
    moves: Any = None,
    threads: int | None = None,
    timeout: float | None = None,
    executor: Executor | None = None,
    progress: bool | Progress | None = None,
) -> ExactTest:
    """Test a fit, given its sufficient statistics where that is valid, and else by a parametric bootstrap.

    `statistic` is deviance, pearson, probability, kernel, or a function of data like `fit.data` that is large
    for a poor fit. `against` is a larger model, for the likelihood ratio. `samples` is the number of tables
    to draw; by default, enough for a standard error under 0.005. `rng` is a seed or a generator. `method`
    overrides the choice of a `Method`, and `moves` (a Markov basis, an array or a file) are moves for the
    chain. Chains and replicates run on `threads` threads or on `executor`, with the same result.

    Raises `FailedTest` if the chains do not move or disagree.
    """
    measure, asked, seed = choose_statistic(fit, statistic, against), _method_named(method), seed_from(rng)
    if samples is not None:
        samples = whole_number(samples, "the number of samples")
        require_memory(150 * samples, f"a test of {samples:,} samples")
    if fit.total > MAX_TOTAL:
        raise TooLarge(f"a test of {fit.total:,} observations is past the limit of {MAX_TOTAL:,}")
    reason = _no_fibre_because(fit)
    if reason and (asked not in (None, Method.BOOTSTRAP) or moves is not None):
        raise InputError(f"only the parametric bootstrap can test this fit: {reason}")
    if moves is not None and asked not in (None, Method.CHAIN, Method.EXCHANGEABLE):
        raise InputError(f"moves are for a chain, and {asked} has no use for them")
    with (
        limited(threads=threads, timeout=timeout, executor=executor, progress=progress) as budget,
        jobs_within(budget) as jobs,
    ):
        if reason or asked is Method.BOOTSTRAP:
            test = by_bootstrap(fit, measure, reason or "the bootstrap was asked for", samples, seed, jobs)
        else:
            test = _conditional_test(fit, measure, asked, moves, samples, seed, jobs)
    return replace(test, seed=seed, notes=(*test.notes, *_notes(test, fit, measure, samples)))


def _method_named(method: str | None) -> Method | None:
    if (name := str(method or "auto").strip().lower()) == "auto":
        return None
    for known in Method:
        if name == known or name in known.split("-"):
            return known
    raise InputError(f'there is no method "{method}"; the methods are auto, {", ".join(Method)}')


def _is_l(fit: Fit) -> bool:
    return isinstance(fit.model, PathModel) and fit.model.kind == "L"


def _no_fibre_because(fit: Fit) -> str | None:
    if fit.model is None:
        return f"{fit.name} is not a toric model"
    if fit.order_search:
        return "the order of the items was chosen from the data, so the search is repeated on each data set"
    if fit.ballots and fit.ballots.has_ties:
        return "ballots with ties have no fibre"
    if fit.ballots and not fit.ballots.is_complete and not _is_l(fit):
        return "top-k ballots have a fibre only under L"
    return None


def _conditional_test(
    fit: Fit, statistic: Statistic, method: Method | None, moves: Any, samples: int | None, seed: int, jobs: Jobs
) -> ExactTest:
    complete, budget = not fit.ballots or fit.ballots.is_complete, jobs.budget
    if method is Method.INDEPENDENT and not _is_l(fit):
        raise InputError(f"independent draws are for the model L, not {fit.name}")
    if not complete and (method in (Method.CHAIN, Method.EXCHANGEABLE) or moves is not None):
        raise InputError("chains need complete ballots; L tests top-k ballots by independent draws")
    if complete and not fit.df:
        setting = Setting(fit, None if fit.items else list_cells(fit))
        return by_enumeration(setting, statistic, setting.observed(listed=not fit.items), budget)
    setting = Setting(fit, list_cells(fit))
    if method is Method.ENUMERATION:
        return by_enumeration(setting, statistic, whole_fibre(setting, budget), budget)
    if method is None and moves is None and (tables := small_fibre(setting, statistic)):
        return by_enumeration(setting, statistic, tables, budget)
    if _is_l(fit) and method in (None, Method.INDEPENDENT) and moves is None:
        sampler = IndependentDraws.of(fit.require_ballots())
        return by_independent_draws(setting, statistic, sampler, samples, seed, jobs)
    chain = choose_chain(setting, moves, None if method is None else method is Method.CHAIN, budget)
    if chain.connected and chain.sampler is None:
        return by_enumeration(setting, statistic, setting.observed(listed=True), budget)
    if method is Method.CHAIN and not chain.connected:
        raise InputError("the moves given are not known to be a Markov basis; besag-clifford can use them")
    if method is Method.EXCHANGEABLE:
        chain = chain._replace(connected=False)
    try:
        return by_chains(setting, statistic, chain, samples, seed, jobs)
    except FailedTest:
        if not is_alone(setting):
            raise
    return by_enumeration(setting, statistic, setting.observed(listed=True), budget)


def _notes(test: ExactTest, fit: Fit, statistic: Statistic, samples: int | None) -> list[str]:
    notes, values = [], test.null_distribution
    all_differ = fit.ballots is not None and fit.ballots.counts.max() == 1
    if len(values) == 1:
        notes.append("No other table has these sufficient statistics, so the data cannot contradict the model.")
    elif test.p_value == 1 and test.statistic in ("deviance", "probability") and all_differ:
        notes.append("All ballots differ, so this statistic has no power here; the kernel statistic sees close ones.")
    elif values.max() <= values.min() + statistic.tolerance(fit, test.observed):
        notes.append("The statistic was the same for every table, so it has no power here.")
    if test.method is Method.EXCHANGEABLE:
        notes.append("The p-value is valid even if the moves do not connect the fibre, but the test may lose power.")
    if test.method is not Method.ENUMERATION and round(test.p_value * len(values)) == 1:
        notes.append("No table drawn was as extreme as the observed one; more samples could give a smaller p-value.")
    if test.standard_error >= TARGET_ERROR and samples is None:
        cause = "the chains mix slowly" if (test.effective_samples or 0) < test.samples / 3 else "each table is costly"
        notes.append(
            f"The standard error is above {TARGET_ERROR} because {cause}, and the default run is kept short; "
            "ask for more samples to lower it."
        )
    return notes
