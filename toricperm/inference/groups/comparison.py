"""One model fitted to each group of voters, and to all of them together."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from toricperm._core.display import Summary
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.types import FilePath, Seed
from toricperm._core.wording import listing
from toricperm._io.archive import storable
from toricperm._io.spreadsheets import Table, frame, save_result
from toricperm.combinatorics.posets.poset import Poset, Relations
from toricperm.data.ballots import Ballots
from toricperm.data.readers.rankings import RankingsLike, read_rankings
from toricperm.errors import InputError
from toricperm.estimation.estimate import STARTS
from toricperm.inference import fit_report, observed
from toricperm.inference.comparison import BALLOTS_A_PARAMETER, LikelihoodRatio
from toricperm.inference.fit import Fit
from toricperm.inference.fit_task import FitTask, checked_options
from toricperm.inference.goodness import chi_squared_tail, p_text
from toricperm.inference.groups.permutation import GroupTest, permutation_test
from toricperm.inference.printing import SeveralTables, figure, finite, records
from toricperm.models.base import Model
from toricperm.models.ranking_model import ModelOfRankings
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

_GROUPS_PRINTED, _DIFFERENCES_PRINTED = 60, 8
_GROUPS_AS_POINTS = 4  # More groups are drawn as a map.
_MEASURES = {"mean rank": observed.mid_ranks, "share of firsts": observed.first_places}


@storable("group comparison")
@dataclass(frozen=True, eq=False, repr=False)
class GroupComparison(SeveralTables):
    """Fits of one model to each group, and the test that they share one distribution. `compare_groups` makes one.

    A group's fit is found by its name, as in ``groups["North"]``.

    Attributes
    ----------
    pooled : Fit
        The fit to all the ballots together.
    fits : dict
        The fit to each group, by its name.

    Examples
    --------
    >>> import toricperm as tp
    >>> ballots = tp.read_rankings("examples/simulated_members.csv", by="branch", partial="top-k")
    >>> groups = tp.compare_groups("plackett-luce", ballots)
    >>> list(groups.fits), groups.homogeneity.df, groups.homogeneity.p_value < 0.001
    (['North', 'South'], 4, True)
    """

    pooled: Fit
    fits: Mapping[str, Fit]

    def __getitem__(self, group: str) -> Fit:
        if str(group) not in self.fits:
            raise InputError(f'there is no group "{group}"; the groups are {listing(self.fits)}')
        return self.fits[str(group)]

    @cached_property
    def _gains(self) -> list[float]:
        """Twice the log-likelihood that each group gains by a fit of its own."""
        if self.pooled._is_weighted:
            return [np.nan] * len(self.fits)
        shared = (replace(self.pooled, data=fit.data).log_likelihood for fit in self.fits.values())
        return [2 * (fit.log_likelihood - value) for fit, value in zip(self.fits.values(), shared, strict=True)]

    @cached_property
    def homogeneity(self) -> LikelihoodRatio:
        """The likelihood-ratio test of one fit for all within a fit for each group."""
        pooled, fits = self.pooled, self.fits.values()
        statistic, df = float(np.maximum(sum(self._gains), 0)), sum(fit.dimension for fit in fits) - pooled.dimension
        assert isinstance(pooled.model, ModelOfRankings)
        reasons = {
            "the ballots are weighted": pooled._is_weighted,
            "the estimates are penalised": pooled.options.prior,
            f"that law does not hold for {'a mixture' if len(pooled.weights) > 1 else 'a discrete centre'}": (
                not pooled.model.is_smooth
            ),
            "the order was chosen from the data": pooled.order_search,
            "a group's estimate is on the boundary": any(fit.on_boundary for fit in fits),
            "there are no degrees of freedom": df <= 0,
            "a group has too few ballots": any(fit.total < BALLOTS_A_PARAMETER * fit.dimension for fit in fits),
        }
        reason = next((text for text, holds in reasons.items() if holds), "")
        p_value = None if reason else chi_squared_tail(statistic, df)
        return LikelihoodRatio(pooled.name, f"{pooled.name} in each group", statistic, df, p_value, reason)

    def exact_test(
        self,
        *,
        statistic: str | None = None,
        samples: int | None = None,
        rng: Seed = None,
        method: str | None = None,
        threads: int | None = None,
        timeout: float | None = None,
        memory: int | str | None = None,
        executor: Executor | None = None,
        progress: bool | Progress | None = None,
    ) -> GroupTest:
        """Test that the groups share one distribution, by permuting their labels. It is valid at any size.

        The test holds whether or not the model does. The model decides which differences it is best at seeing.

        Parameters
        ----------
        statistic : str, optional
            "score", the default, is near the likelihood ratio and needs no further fits. "deviance" is the likelihood
            ratio itself. "pearson" and "probability" (Fisher's) use no model, and compare the counts of the ballots.
        samples : int, optional
            The number of permutations. The default aims at a standard error under 0.005.
        rng : int or numpy.random.Generator, optional
            The source of randomness. The result names a seed that repeats it, on any number of threads.
        method : str, optional
            "enumeration" or "independent-draws". By default the tables are listed if they are few.
        threads, timeout, memory, executor, progress : optional
            Limits on the run; see `markov_basis`.
        """
        with limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget:
            return permutation_test(self.pooled, statistic, samples, rng, method, budget)

    @cached_property
    def _measured(self) -> dict[str, tuple[Array, Array, Array]]:
        """For each measure, its mean by group and item, that of the other groups, and their difference in errors."""
        from scipy.sparse import csr_array

        ballots, found = self.pooled._require_ballots(), {}
        rows, counts, member = ballots._entries()
        table = csr_array((counts if ballots.weights is None else ballots.weights, (member, rows)), dtype=float)
        for name, measure in _MEASURES.items():
            values = measure(ballots)
            sums, sizes = table @ np.nan_to_num(values), table @ (~np.isnan(values)).astype(float)
            total = sizes.sum(axis=0)
            with np.errstate(divide="ignore", invalid="ignore"):
                means, others = sums / sizes, (sums.sum(axis=0) - sums) / (total - sizes)
                spread = observed.column_means((values - sums.sum(axis=0) / total) ** 2, ballots.counts)
                # The exact variance of the difference when the labels are permuted.
                errors = np.sqrt(spread * total**2 / ((total - 1) * sizes * (total - sizes)))
                usable = (spread > 1e-20) & (ballots.weights is None)
                found[name] = means, others, np.where(usable, (means - others) / errors, np.nan)
        return found

    def _difference_table(self) -> Table:
        names, items = list(self.fits), self.pooled.items
        # Of two groups, the second only mirrors the first.
        groups = 1 if len(names) == 2 else len(names)
        means, others, z = (np.array([each[k][:groups] for each in self._measured.values()]) for k in range(3))
        size = abs(means - others) if self.pooled._is_weighted else abs(z)
        cells = np.unravel_index(np.argsort(-np.nan_to_num(size), axis=None, kind="stable"), z.shape)
        labels = {"group": (names, 1), "item": (items, 2), "measure": (list(_MEASURES), 0)}
        columns = {"in_group": means, "in_others": others, "z": z}
        return {name: [words[at] for at in cells[axis]] for name, (words, axis) in labels.items()} | {
            name: column[cells].tolist() for name, column in columns.items()
        }

    def differences(self) -> DataFrame:
        """Return each item's mean rank and share of first places in each group and in the others together.

        ``z`` is their difference in standard errors, and the largest come first. No model enters it, and it makes no
        allowance for the number of comparisons.
        """
        return frame(self._difference_table())

    def _parameter_table(self) -> Table:
        tables = {name: fit_report.parameter_table(fit) for name, fit in self.fits.items()}
        groups = [name for name, table in tables.items() for _ in table["parameter"]]
        keys = ("parameter", "estimate", "standard_error")
        return {"group": groups} | {key: [cell for table in tables.values() for cell in table[key]] for key in keys}

    def parameters(self) -> DataFrame:
        """Return the parameters of each group's fit, with their standard errors."""
        return frame(self._parameter_table())

    def _group_table(self) -> Table:
        columns = ("total", "log_likelihood", "dimension", "on_boundary")
        table = {name: [getattr(fit, name) for fit in self.fits.values()] for name in columns}
        return {"group": list(self.fits), **table, "gain": self._gains}

    def to_pandas(self) -> DataFrame:
        """Return a row for each group. ``gain`` is its part of the likelihood-ratio statistic."""
        return frame(self._group_table())

    def to_dict(self) -> dict[str, Any]:
        """Return the `to_dict` of the pooled fit, with the test, each group's fit and the largest differences."""
        test = {name: finite(getattr(self.homogeneity, name)) for name in ("statistic", "df", "p_value", "reason")}
        each = {name: fit.to_dict() for name, fit in self.fits.items()}
        largest = records(self._difference_table())[:_DIFFERENCES_PRINTED]
        added = {"homogeneity": test, "group_fits": each, "differences": largest, "notes": self._notes()}
        return self.pooled.to_dict() | added

    def save(self, path: FilePath) -> Path:
        """Save the comparison in the format that the file's name ends in, and return the file.

        Parameters
        ----------
        path : str or Path
            A ``.tpz`` file holds all the fits, for `load`. A ``.csv`` file has the parameters of each group, a
            ``.xlsx`` file adds the test and the differences, and a ``.json`` file has `to_dict`.
        """
        return save_result(path, self, self.to_dict, self._parameter_table, self._sheets)

    def _sheets(self) -> dict[str, Table]:
        return {
            "homogeneity": {name: [value] for name, value in vars(self.homogeneity).items()},
            "groups": self._group_table(),
            "differences": self._difference_table(),
            "parameters": self._parameter_table(),
            "notes": {"note": self._notes()},
        }

    def plot(self) -> Figure:
        """Draw each item's mean rank in each group. Past four groups, draw how far it lies from the other groups'."""
        from toricperm.inference.item_plots import plot_map, plot_series

        ballots, (means, others, _) = self.pooled._require_ballots(), self._measured["mean rank"]
        order = np.argsort(observed.column_means(observed.mid_ranks(ballots), ballots.weighted_counts), kind="stable")
        items = [ballots.items[item] for item in order]
        if len(self.fits) <= _GROUPS_AS_POINTS:
            series = dict(zip(self.fits, means[:, order], strict=True))
            return plot_series("Mean ranks by group", items, series, "mean place (1 is the best)")
        lead, scale = (others - means).T[order], "places higher than in the other groups"
        return plot_map("Mean ranks by group", items, list(self.fits), lead, scale, 0)

    def _notes(self) -> list[str]:
        notes = replace(self.pooled._require_ballots().provenance, groups=()).notes()
        notes += fit_report.weight_notes(self.pooled)
        notes += self.pooled.estimate.notes
        if self.pooled.order_search:
            notes.append(f"Every group has the order of the items that suits them all: {listing(self.pooled.items)}.")
        if any(fit.on_boundary for fit in self.fits.values()):
            notes.append("* The group's estimate lies on the boundary of the model.")
        if reason := self.homogeneity.reason:
            advice = "; use the exact test (toricperm test --by, or exact_test())" * (not self.pooled._is_weighted)
            notes.append(f"No chi-squared p-value for the groups, as {reason}{advice}.")
        return notes

    def summary(self) -> Summary:
        """Return the test and the table of groups that the comparison prints."""
        test, items = self.homogeneity, self.pooled.items
        facts = [
            ("log-likelihood together", figure(self.pooled.log_likelihood)),
            *[("gain in deviance apart", f"{figure(test.statistic)} on {test.df:,} df")]
            * (not np.isnan(test.statistic)),
            *[("p-value", p_text(test.p_value))] * (test.p_value is not None),
        ]
        leaders = np.nan_to_num(self._measured["mean rank"][0], nan=np.inf).argmin(axis=1)
        rows = [
            [name + " *" * fit.on_boundary, f"{fit.total:,}", figure(fit.log_likelihood), figure(gain, 1), items[best]]
            for (name, fit), gain, best in zip(self.fits.items(), self._gains, leaders, strict=True)
        ][:_GROUPS_PRINTED]
        title = f"Fits of {self.pooled.name} to {len(self.fits):,} groups of {fit_report.data_title(self.pooled)}"
        header = ["group", "ballots", "log-likelihood", "gain", "best mean rank"]
        return Summary(title, facts, header, rows, len(self.fits) - len(rows), self._notes())

    def _summaries(self) -> list[Summary]:
        rows = [
            [*row[:3], figure(row[3]), figure(row[4]), figure(row[5], 1)]
            for row in list(zip(*self._difference_table().values(), strict=True))[:_DIFFERENCES_PRINTED]
        ]
        header = ["group", "item", "measure", "in the group", "in the others", "z"]
        return [self.summary(), Summary("Where the groups differ most", (), header, rows)]


def require_groups(ballots: Ballots) -> Ballots:
    if not ballots.groups:
        raise InputError("these ballots have no groups; read them with by=COLUMN")
    if len(ballots.groups) < 2:
        raise InputError(f"all the ballots are of the group {ballots.groups[0]}, so there is nothing to compare")
    return ballots


def compare_groups(
    model: str | Model,
    data: RankingsLike,
    *,
    method: str | None = None,
    search_order: bool = False,
    poset: Poset | Relations | None = None,
    starts: int = STARTS,
    components: int | Iterable[int] | None = None,
    prior: float | None = None,
    rng: Seed = None,
    threads: int | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
    executor: Executor | None = None,
    progress: bool | Progress | None = None,
) -> GroupComparison:
    """Fit a model to each group of ballots and to all together, and test that the groups share one distribution.

    Parameters
    ----------
    model : str or Model
        A model of rankings, as for `fit`.
    data : Ballots
        Ballots that were read with ``by=``.
    method, search_order, poset, starts, components, prior, rng : optional
        As for `fit`. An order of the items, or a number of components, is chosen on all the ballots together.
    threads, timeout, memory, executor, progress : optional
        Limits on the run; see `markov_basis`.

    Returns
    -------
    GroupComparison
        The fits, the likelihood-ratio test, the exact test and the differences.

    Examples
    --------
    >>> import toricperm as tp
    >>> ballots = tp.read_rankings("examples/simulated_members.csv", by="branch", partial="top-k")
    >>> tp.compare_groups("S", ballots).exact_test(samples=999, rng=0).p_value
    0.001
    """
    ballots, options = require_groups(read_rankings(data)), checked_options(method, starts, prior, rng)
    # The likelihood ratio needs only the supremum, which exists even where a small group's worths have no maximum.
    options = replace(options, limits=True)
    task = FitTask.of(model, ballots, options, search_order, poset, components)
    with limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget:
        pooled, fits = task.run(Fit, budget), {}
        for name, part in pooled._require_ballots().split().items():
            budget.check(f"fitting the group {name}")
            fits[name] = Fit._of(pooled.model, part, options, budget)
    return GroupComparison(pooled, fits)
