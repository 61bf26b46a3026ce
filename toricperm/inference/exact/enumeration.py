"""The test that lists the whole fibre, and so has no Monte Carlo error."""

import sys
from contextlib import suppress

import numpy as np

from toricperm.algebra.fibres.fibre import fibre
from toricperm.errors import TooLarge
from toricperm.inference.exact.listing import Setting
from toricperm.inference.exact.result import ExactTest, Method
from toricperm.inference.exact.statistics import Statistic, log_factorial_sums
from toricperm.inference.exact.tables import Tables
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import SparseRows

_MOST_ENTRIES = 20_000_000
_STEPS = 15_000_000
_MANY_STEPS = 500_000_000
_FEW_DIMENSIONS = 6
_LARGEST_MATRIX = 500_000
_WORK = 2e10
_WORK_A_BATCH = 1e8


def _as_tables(points: SparseRows) -> Tables:
    return Tables(points.starts, points.values, points.columns)


def small_fibre(setting: Setting, statistic: Statistic) -> Tables | None:
    """Return the fibre if a bounded search finishes it. The search sees only the sufficient statistics."""
    fit, listing = setting.fit, setting.listing
    if listing is None or (len(listing.matrix.values) > _LARGEST_MATRIX and fit.total > 10):
        return None
    if np.count_nonzero(listing.expected >= 4) - (len(listing) - fit.df) > 2 * _FEW_DIMENSIONS:
        return None
    entries = min(len(listing), fit.total)
    most = int(min(_MOST_ENTRIES / entries, max(_WORK / statistic.cost(fit, entries), 100)))
    whole = fibre(listing.matrix, listing.counts_of(fit.data))
    try:
        steps = _STEPS
        if fit.df <= _FEW_DIMENSIONS:
            if whole.estimated_size() > 2 * most:
                return None
            steps = _MANY_STEPS
        points = whole.points_within(most, steps)
    except TooLarge:
        return None
    return None if points is None else _as_tables(points)


def is_alone(setting: Setting) -> bool:
    """Can a bounded search prove that the observed table is the only one in its fibre?"""
    if (listing := setting.listing) is None:
        return False
    with suppress(TooLarge):
        return fibre(listing.matrix, listing.counts_of(setting.fit.data)).points_within(1, _MANY_STEPS) is not None
    return False


def whole_fibre(setting: Setting, budget: Budget) -> Tables:
    if (listing := setting.listing) is None:
        raise TooLarge("the fibre is spread over too many orderings to be listed")
    return _as_tables(
        fibre(listing.matrix, listing.counts_of(setting.fit.data)).points(
            timeout=budget.seconds_left, progress=budget.progress or False
        )
    )


def by_enumeration(setting: Setting, statistic: Statistic, tables: Tables, budget: Budget) -> ExactTest:
    fit, parts = setting.fit, []
    observed = float(statistic.of_tables(setting, setting.observed(listed=tables.cells.ndim == 1))[0])
    batch = int(np.clip(_WORK_A_BATCH / statistic.cost(fit, int(tables.starts[1])), 1, 2**16))
    for first in range(0, tables.size, batch):
        budget.check(f"{first:,} of {tables.size:,} tables")
        parts.append(statistic.of_tables(setting, tables.part(first, first + batch)))
    values, costs = np.concatenate(parts), log_factorial_sums(tables)
    weights = np.exp(costs.min() - costs)
    tail = weights[values >= observed - statistic.tolerance(fit, observed)].sum() / weights.sum()
    return ExactTest(
        fit.name,
        statistic.name,
        observed,
        Method.ENUMERATION,
        p_value=float(np.clip(tail, sys.float_info.min, 1)),
        standard_error=0.0,
        samples=tables.size,
        grounds="the whole fibre was listed",
        traces=(values,),
        weights=weights / weights.sum(),
    )
