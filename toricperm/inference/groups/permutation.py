"""The exact test that groups share one distribution, by permuting their labels.

If they do, then given how often each ballot was cast and how large each group is, all the ways to deal the ballots out
among the groups are equally likely. That holds whether or not the model is true: the model only chooses the statistic.
A deal is a table of distinct ballots by groups.
"""

from __future__ import annotations

import sys
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from toricperm._core.checks import seed_from, whole_number
from toricperm._core.display import Summary
from toricperm._core.types import Seed
from toricperm._io.archive import storable
from toricperm.errors import InputError, TooLarge
from toricperm.inference.exact import costs, diagnostics
from toricperm.inference.exact.result import ExactTest, Method
from toricperm.inference.fitted import Fitted
from toricperm.inference.groups.statistics import GroupStatistic, chosen_statistic, log_factorials
from toricperm.inference.random_draws import hypergeometric, new_stream
from toricperm_backends.blas import one_blas_thread
from toricperm_backends.budget import Budget, require_memory
from toricperm_backends.jit import kernel
from toricperm_backends.jobs import jobs_within
from toricperm_backends.sparse_rows import Array

_CELLS_A_BATCH = 500_000  # The tables of one job fit in a few megabytes.
_MOST_LISTED_CELLS = 4_000_000
_NANOSECONDS_A_CELL = 60  # The nominal cost of a draw.
_WORK = costs.WORK / 4  # A table is cheap, so a run that is shorter than that of a test of fit is long enough.
_METHODS = {"enumeration": Method.ENUMERATION, "independent-draws": Method.INDEPENDENT, "auto": None}


@storable("group test")
@dataclass(frozen=True, eq=False, repr=False)
class GroupTest(ExactTest):
    """An `ExactTest` whose null is that the groups share one distribution. `GroupComparison.exact_test` makes one.

    Examples
    --------
    >>> import toricperm as tp
    >>> rows = [["x", "A", "B"]] * 8 + [["x", "B", "A"]] * 2 + [["y", "A", "B"]] + [["y", "B", "A"]] * 5
    >>> groups = tp.compare_groups("L", tp.read_rankings(rows, by=1))
    >>> round(groups.exact_test(statistic="probability").p_value, 6)
    0.034965
    """

    def summary(self) -> Summary:
        """Return what the test prints."""
        summary = super().summary()
        facts = [("grounds" if name == "connectivity" else name, value) for name, value in summary.facts]
        return replace(summary, title=f"Exact test that the groups share one distribution ({self.model})", facts=facts)


@kernel
def _deal(stream: Array, counts: Array, sizes: Array, tables: Array) -> None:
    """Give each ballot's copies to the groups, without replacement from the room that those have left."""
    for table in range(len(tables)):
        room, left = sizes.copy(), sizes.sum()
        for ballot in range(len(counts)):
            copies, rest = counts[ballot], left
            left -= copies
            for group in range(len(room)):
                if not copies:
                    break
                taken = hypergeometric(stream, rest, room[group], copies)
                tables[table, ballot, group] = taken
                rest, copies = rest - room[group], copies - taken
                room[group] -= taken


def _drawn(
    statistic: GroupStatistic, counts: Array, sizes: Array, samples: int, seed: np.random.SeedSequence, budget: Budget
) -> Array:
    tables = np.zeros((samples, len(counts), len(sizes)))
    _deal(new_stream(seed), counts, sizes, tables)
    return statistic(tables, budget)


def all_tables(counts: Array, sizes: Array, most: int) -> Array | None:
    """List the tables with these margins, or give up if there are more than `most`.

    Each partial table has a completion, so their number never falls.
    """
    room, rest, steps = sizes[None].copy(), np.zeros(1, np.int64), []
    for count in counts.tolist():
        for group in range(len(sizes)):
            rest = np.full(len(room), count) if not group else rest
            low, high = np.maximum(rest - room[:, group + 1 :].sum(axis=1), 0), np.minimum(rest, room[:, group])
            if (ways := high - low + 1).sum(dtype=float) > most:
                return None
            parent = np.arange(len(room)).repeat(ways)
            taken = low[parent] + np.arange(len(parent)) - (np.cumsum(ways) - ways)[parent]
            room, rest = room[parent], rest[parent] - taken
            room[:, group] -= taken
            steps.append((parent, taken))
    tables, at = np.empty((len(room), len(steps))), np.arange(len(room))
    for cell, (parent, taken) in reversed(list(enumerate(steps))):
        tables[:, cell], at = taken[at], parent[at]
    return tables.reshape(len(room), len(counts), len(sizes))


def permutation_test(
    pooled: Fitted, statistic: str | None, samples: int | None, rng: Seed, method: str | None, budget: Budget
) -> GroupTest:
    """`GroupComparison.exact_test` describes the arguments."""
    ballots, seed = pooled._require_ballots(), seed_from(rng)
    ballots._require_unweighted("a test")
    if (key := str(method or "auto").strip().lower()) not in _METHODS:
        raise InputError(f'groups are tested by enumeration or independent-draws, not by "{method}"')
    if samples is not None:
        samples = whole_number(samples, "the number of samples")
        require_memory(150 * samples, f"a test of {samples:,} samples")
    assert ballots.group_counts is not None
    cells = len(ballots.counts) * len(ballots.groups)
    require_memory(64 * cells, f"a table of {len(ballots.counts):,} ballots by {len(ballots.groups):,} groups")
    table = ballots.group_counts.to_dense().astype(np.int64)
    counts, sizes, batch = table.sum(axis=1), table.sum(axis=0), max(_CELLS_A_BATCH // cells, 1)
    with one_blas_thread(), jobs_within(budget) as jobs:
        measure = chosen_statistic(statistic, pooled, sizes, budget)
        cost = measure.cost + _NANOSECONDS_A_CELL * cells
        batch = int(np.clip(costs.WORK_A_BATCH / cost, 1, batch))
        observed = float(measure(table[None].astype(float), budget)[0])
        least = observed - measure.tolerance * max(abs(observed), 1)
        most = _MOST_LISTED_CELLS // cells if _METHODS[key] else int(min(_MOST_LISTED_CELLS / cells, _WORK / cost))
        tables = None if _METHODS[key] is Method.INDEPENDENT else all_tables(counts, sizes, most)
        if tables is None and _METHODS[key] is Method.ENUMERATION:
            raise TooLarge(f"there are over {most:,} ways to deal the ballots out, which is too many to list")
        if tables is None:
            samples = samples or costs.affordable(costs.DRAWS, cost, _WORK)
            parts = np.diff([*range(0, samples, batch), samples]).tolist()
            seeds = np.random.SeedSequence(seed).spawn(len(parts))
            futures = [jobs.submit(_drawn, measure, counts, sizes, *job) for job in zip(parts, seeds, strict=True)]
        else:
            futures = [jobs.submit(measure, tables[first : first + batch]) for first in range(0, len(tables), batch)]
        values = np.concatenate([jobs.result(future, "permuting the labels") for future in futures])
    notes = replace(ballots.provenance, groups=()).notes()
    if np.ptp(values) <= observed - least and abs(values[0] - observed) <= observed - least:
        notes.insert(0, "The statistic was the same for every table, so it has no power here; try a smaller model.")
    if not ballots.is_complete:
        notes.insert(0, "The null is that the groups share one distribution of ballots, their lengths included.")
    shared = partial(GroupTest, pooled.name, measure.name, observed, seed=seed, provenance=ballots.provenance)
    if tables is not None:
        logs = log_factorials(tables)
        weights = np.exp(logs.min() - logs)
        weights /= weights.sum()
        tail = float(weights[values >= least].sum())
        return shared(
            Method.ENUMERATION,
            p_value=float(np.clip(tail, sys.float_info.min, 1)),
            p_value_is_bound=tail < sys.float_info.min,
            standard_error=0.0,
            samples=len(tables),
            grounds="every way to deal the ballots out among the groups was listed",
            traces=(values,),
            weights=weights,
            notes=tuple(notes),
        )
    hits = 1 + int((values >= least).sum())
    if hits == 1:
        notes.insert(0, "No table drawn was as extreme as the observed one; more samples could give a smaller p-value.")
    return shared(
        Method.INDEPENDENT,
        p_value=hits / (len(values) + 1),
        p_value_is_bound=hits == 1,
        standard_error=diagnostics.standard_error(hits, len(values) + 1),
        samples=len(values),
        grounds="the labels of the groups were permuted at random",
        traces=(np.append(observed, values),),
        notes=tuple(notes),
    )
