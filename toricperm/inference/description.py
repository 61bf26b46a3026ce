"""A first look at ballots, before any model: who leads, who beats whom, and what structure there is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from math import factorial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from toricperm._core.display import ROWS_SHOWN, Summary
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.types import FilePath
from toricperm._core.wording import counted, format_count, shortened
from toricperm._io.archive import storable
from toricperm._io.spreadsheets import Table, frame, save_result
from toricperm.data.ballots import Ballots
from toricperm.data.readers.rankings import RankingsLike, read_rankings
from toricperm.errors import InputError
from toricperm.inference import observed, spectrum
from toricperm.inference.goodness import chi_squared_tail, p_text
from toricperm.inference.printing import SeveralTables, figure, finite, records
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

_LEAST_EXPECTED = 5  # The chi-squared law needs about so many ballots a cell.
_ITEMS_PRINTED, _COLUMNS_PRINTED, _EFFECTS_PRINTED = 100, 10, 5
_ITEMS_WITH_ALL_PAIRS, _EFFECTS_DRAWN = 8, 30


class _Uniformity(NamedTuple):
    test: str
    statistic: float
    df: int
    p_value: float | None


@storable("description")
@dataclass(frozen=True, eq=False, repr=False)
class Description(SeveralTables):
    """What ballots show without a model. `describe` makes one.

    Attributes
    ----------
    ballots : Ballots
        The ballots.
    parts : dict
        The spectral analysis of the complete ballots, which `spectrum` shows.
    effects : tuple of numpy.ndarray
        The first- and second-order effects, which `first_order` and `second_order` show.

    Examples
    --------
    >>> import toricperm as tp
    >>> description = tp.describe("examples/simulated_election.csv")
    >>> description.mean_ranks()["mean_rank"].idxmin(), int(description.pairwise().loc["Ada", "Ben"])
    ('Cleo', 1610)
    """

    ballots: Ballots
    parts: dict[str, tuple[int, float]]
    effects: tuple[Array, ...]

    @property
    def items(self) -> tuple[str, ...]:
        """The names of the items."""
        return self.ballots.items

    @cached_property
    def _ranks(self) -> Array:
        return observed.mid_ranks(self.ballots)

    @cached_property
    def _means(self) -> Array:
        return observed.column_means(self._ranks, self.ballots.weighted_counts)

    @cached_property
    def _order(self) -> Array:
        return np.argsort(self._means, kind="stable")

    def _counted(self, values: Array) -> Array:
        return values.round().astype(np.int64) if self.ballots.weights is None else values

    @cached_property
    def _wins(self) -> Array:
        return self._counted(self.ballots._wins(self.ballots.weighted_counts))

    @cached_property
    def _places(self) -> Array:
        return self._counted(observed.place_counts(self.ballots))

    @cached_property
    def _complete(self) -> int:
        return int(self.ballots.counts @ _is_complete(self.ballots))

    @cached_property
    def _rank_table(self) -> Table:
        ballots, counts = self.ballots, self.ballots.weighted_counts
        spread = observed.column_means((self._ranks - self._means) ** 2, counts)
        present = counts @ ~np.isnan(self._ranks) if ballots.weights is None else np.zeros(ballots.n)
        listed = np.bincount(ballots.orderings.ravel() + 1, counts.repeat(ballots.orderings.shape[1]), ballots.n + 1)
        columns = {
            "mean_rank": self._means,
            "standard_error": np.sqrt(spread / np.where(present > 1, present - 1, np.nan)),
            "first_share": observed.column_means(observed.first_places(ballots), counts),
            "listed": self._counted(listed[1:]),
        }
        return {"item": self.items} | {name: column.tolist() for name, column in columns.items()}

    def _by_item(self, columns: Sequence[str], values: Array) -> Table:
        # The key of the first column is empty, which no item's name is.
        return {"": self.items} | dict(zip(columns, values.T.tolist(), strict=True))

    def _by_place(self, values: Array) -> Table:
        return self._by_item([f"place {place + 1}" for place in range(values.shape[1])], values)

    def _length_table(self) -> Table:
        counts = self._counted(np.bincount(self.ballots.lengths, self.ballots.weighted_counts))
        return {"length": np.flatnonzero(counts).tolist(), "ballots": counts[counts > 0].tolist()}

    def _group_table(self) -> Table:
        parts = self.ballots.split().items()
        means = [observed.column_means(observed.mid_ranks(part), part.weighted_counts) for _, part in parts]
        return self._by_item(self.ballots.groups, np.array(means).T)

    @cached_property
    def _uniformity(self) -> list[_Uniformity]:
        ballots, n = self.ballots, self.ballots.n
        if ballots.weights is not None:
            return []
        statistic, df = observed.rank_sum_statistic(self._ranks, ballots.counts)
        tests = [("mean ranks", statistic, df, ballots.total >= _LEAST_EXPECTED)] * (df > 0)
        # A choice of the complete ballots among others could itself depend on preference, so they must all be complete.
        if ballots.is_complete and n > 2:
            marginals = (n - 1) / ballots.total * float(((self._places - ballots.total / n) ** 2).sum())
            tests.append(("place marginals", marginals, (n - 1) ** 2, ballots.total >= _LEAST_EXPECTED * n))
            if ballots.total >= _LEAST_EXPECTED * (cells := factorial(min(n, 20))):
                pearson = cells * float((ballots.counts / ballots.total) @ ballots.counts) - ballots.total
                tests.append(("all orderings", max(pearson, 0.0), cells - 1, True))
        return [_Uniformity(*test[:3], chi_squared_tail(*test[1:3]) if test[3] else None) for test in tests]

    def _uniformity_table(self) -> Table:
        return {name: [getattr(test, name) for test in self._uniformity] for name in _Uniformity._fields}

    def _spectrum_table(self) -> Table:
        sizes, sums = [size for size, _ in self.parts.values()], [value for _, value in self.parts.values()]
        # Under uniformity a part's squared length is on average its dimension times the mean count.
        scale = float(factorial(self.ballots.n)) ** 2 / self._complete if self.parts else 0
        ratios = [value * scale / size for size, value in self.parts.values()]
        ratios = [np.nan if not row or self.ballots.weights is not None else each for row, each in enumerate(ratios)]
        return {"partition": list(self.parts), "dimension": sizes, "sum_of_squares": sums, "ratio_to_chance": ratios}

    def _effects(self, order: int) -> Array:
        if not self.effects:
            raise InputError(f"there is no spectral analysis, as {_no_spectrum_because(self.ballots)}")
        if not self.effects[order - 1].size:
            raise InputError("second-order effects need at least four items")
        return self.effects[order - 1]

    def _pairs(self) -> tuple[list[str], list[str]]:
        pairs = list(combinations(range(self.ballots.n), 2))
        return [f"{self.items[a]}, {self.items[b]}" for a, b in pairs], [f"{a + 1}, {b + 1}" for a, b in pairs]

    def _second_order_table(self) -> Table:
        columns, (items, places) = self._effects(2).T.tolist(), self._pairs()
        return {"items": items} | {f"places {pair}": column for pair, column in zip(places, columns, strict=True)}

    def _largest_effects(self, count: int) -> list[tuple[str, str, float]]:
        effects, (items, places) = self._effects(2), self._pairs()
        cells = np.argsort(-abs(effects).round(6), axis=None, kind="stable")[:count]
        return [(items[a], places[b], effects[a, b]) for a, b in zip(*np.divmod(cells, len(places)), strict=True)]

    def mean_ranks(self) -> DataFrame:
        """Return each item's mean place with its error, its share of first places, and how many ballots list it."""
        return frame(self._rank_table)

    def group_mean_ranks(self) -> DataFrame:
        """Return each item's mean place in each group, if the ballots were read with ``by=``."""
        return frame(self._group_table())

    def pairwise(self) -> DataFrame:
        """Return how many ballots put the item of each row before that of each column."""
        return frame(self._by_item(self.items, self._wins))

    def place_marginals(self) -> DataFrame:
        """Return how many ballots put each item, untied, in each place."""
        return frame(self._by_place(self._places))

    def lengths(self) -> DataFrame:
        """Return how many ballots list each number of items."""
        return frame(self._length_table())

    def uniformity(self) -> DataFrame:
        """Return chi-squared tests of the claim that all orderings are equally likely, each against one alternative."""
        self.ballots._require_unweighted("a test")
        return frame(self._uniformity_table())

    def spectrum(self) -> DataFrame:
        """Return, for each partition of n, the squared length of its part of the counts, divided by n!."""
        self._effects(1)
        return frame(self._spectrum_table())

    def first_order(self) -> DataFrame:
        """Return by how many ballots each item takes each place more often than chance would have it."""
        return frame(self._by_place(self._effects(1)))

    def second_order(self) -> DataFrame:
        """Return the same for each pair of items in each pair of places, with the first-order effects taken out."""
        return frame(self._second_order_table())

    def to_dict(self) -> dict[str, Any]:
        """Return the figures, as values that strict JSON can hold. Lists follow the order of `items`."""
        groups = {name: list(map(finite, means)) for name, means in self._groups().items() if name}
        return {
            "items": list(self.items),
            "total": self.ballots.total,
            "mean_ranks": list(map(finite, self._means.tolist())),
            "pairwise": self._wins.tolist(),
            "place_marginals": self._places.tolist(),
            "lengths": {str(length): count for length, count in zip(*self._length_table().values(), strict=True)},
            "uniformity": records(self._uniformity_table()),
            "spectrum": {name: value for name, (_, value) in self.parts.items()},
            "complete_ballots": self._complete,
            "first_order": self.effects[0].tolist() if self.effects else [],
            "second_order": self.effects[1].tolist() if self.effects else [],
            "group_mean_ranks": groups,
            **self.ballots.provenance.to_dict(),
            "notes": self._notes(),
        }

    def _groups(self) -> Table:
        return self._group_table() if self.ballots.groups else {}

    def save(self, path: FilePath) -> Path:
        """Save the description in the format that the file's name ends in, and return the file.

        Parameters
        ----------
        path : str or Path
            A ``.tpz`` file is for `load`. A ``.xlsx`` file has a sheet for each table, a ``.csv`` file has the mean
            ranks, and a ``.json`` file has `to_dict`.
        """
        return save_result(path, self, self.to_dict, lambda: self._rank_table, self._sheets)

    def _sheets(self) -> dict[str, Table]:
        sheets = {
            "mean ranks": self._rank_table,
            "mean ranks by group": self._groups(),
            "pairwise": self._by_item(self.items, self._wins),
            "place marginals": self._by_place(self._places),
            "lengths": self._length_table(),
            "uniformity": self._uniformity and self._uniformity_table(),
            "spectrum": self.parts and self._spectrum_table(),
            "first order": self.parts and self._by_place(self.effects[0]),
            "second order": self.parts and self.effects[1].size and self._second_order_table(),
            "notes": {"note": self._notes()},
        }
        return {name: table for name, table in sheets.items() if table and isinstance(table, dict)}

    def _ranked_names(self) -> list[str]:
        return [self.items[item] for item in self._order]

    def plot_mean_ranks(self) -> Figure:
        """Draw each item's mean place with a 95% interval, the best on top."""
        from toricperm.inference.item_plots import plot_intervals

        reach = 1.96 * np.array(self._rank_table["standard_error"])
        title = "Mean ranks" + ", with 95% intervals" * bool(np.isfinite(reach).any())
        return plot_intervals(title, self.items, self._means, reach, "mean place (1 is the best)", sign=1)

    def plot_pairwise(self) -> Figure:
        """Draw the share of the ballots that prefer each row to each column, among those that prefer either."""
        from toricperm.inference.item_plots import plot_map

        wins, names = self._wins[np.ix_(self._order, self._order)], self._ranked_names()
        shares = wins / np.where(wins + wins.T > 0, wins + wins.T, np.nan)
        return plot_map("Pairwise preferences", names, names, shares, "share for the row", 0.5)

    def plot_marginals(self) -> Figure:
        """Draw each item's share of the ballots that fill each place."""
        from toricperm.inference.item_plots import plot_map

        shares = self._places[self._order] / np.where(self._places.any(axis=0), self._places.sum(axis=0), np.nan)
        places = [str(place + 1) for place in range(shares.shape[1])]
        return plot_map("Each item's share of each place", self._ranked_names(), places, shares, "share")

    def plot_lengths(self) -> Figure:
        """Draw how many ballots list each number of items."""
        from toricperm.inference.item_plots import plot_bars

        lengths, counts = self._length_table().values()
        return plot_bars("Lengths of the ballots", [counted(each, "item") for each in lengths], counts, "ballots")

    def plot_spectrum(self) -> Figure:
        """Draw each part's sum of squares as a multiple of what chance alone would give it."""
        from toricperm.inference.item_plots import plot_bars

        self._effects(1)
        table = self._spectrum_table()
        if self.ballots.weights is not None:
            return plot_bars("Spectrum", table["partition"][1:], table["sum_of_squares"][1:], "sum of squares")
        scale = "sum of squares, as a multiple of that under uniformity"
        return plot_bars("Spectrum", table["partition"][1:], table["ratio_to_chance"][1:], scale, line=1)

    def plot_first_order(self) -> Figure:
        """Draw the first-order effects."""
        from toricperm.inference.item_plots import plot_map

        effects, places = self._effects(1)[self._order], [str(place + 1) for place in range(self.ballots.n)]
        title = "First-order effects: items in places"
        return plot_map(title, self._ranked_names(), places, effects, "ballots above chance", 0, ".0f")

    def plot_second_order(self) -> Figure:
        """Draw the second-order effects: all of them for up to 8 items, and else the largest."""
        from toricperm.inference.item_plots import plot_bars, plot_map

        scale = "ballots above the first order"
        if self.ballots.n <= _ITEMS_WITH_ALL_PAIRS:
            title = "Second-order effects: pairs of items in pairs of places"
            return plot_map(title, *self._pairs(), self._effects(2), scale, 0, ".0f")
        largest = self._largest_effects(_EFFECTS_DRAWN)
        names = [f"{shortened(items, 34)} in {places}" for items, places, _ in largest]
        return plot_bars("The largest second-order effects", names, [each[2] for each in largest], scale)

    def _notes(self) -> list[str]:
        ballots = self.ballots
        notes = replace(ballots.provenance, groups=()).notes()
        if ballots.weights is not None:
            notes.append("Every figure uses the survey weights, scaled to a mean of 1. There are no errors or tests.")
        if ballots.partial == "subset":
            notes.append("An item's figures come from the ballots that rank it, and so depend on whom it met.")
        elif ballots.lengths.min() < ballots.n:
            notes.append("The items that a ballot leaves out come after the others, and share the remaining places.")
        if ballots.has_ties:
            notes.append("Tied items share their places in the mean ranks, and count in no pair or place marginal.")
        if any(test.p_value is None for test in self._uniformity):
            notes.append("A test of uniformity has no p-value where the ballots are too few for the chi-squared law.")
        if not self.parts:
            notes.append(f"There is no spectral analysis, as {_no_spectrum_because(ballots)}.")
        elif not ballots.is_complete:
            left = counted(ballots.total - self._complete, "partial or tied ballot")
            notes.append(f"The spectral analysis is of the {self._complete:,} complete ballots, and leaves out {left}.")
        return notes

    def summary(self) -> Summary:
        """Return the table of mean ranks, with which the description begins."""
        table, (lengths, counts) = self._rank_table, self._length_table().values()
        rows = [
            [
                self.items[item],
                *(figure(table[name][item]) for name in ("mean_rank", "standard_error", "first_share")),
                f"{table['listed'][item]:,.0f}",
            ]
            for item in self._order[:_ITEMS_PRINTED]
        ]
        spread = "; ".join(f"{count:,.0f} list {length}" for length, count in zip(lengths, counts, strict=True))
        header = ["item", "mean rank", "standard error", "share of firsts", "listed on"]
        title, omitted = self.ballots.summary().title, len(self.items) - len(rows)
        return Summary(title, [("lengths", shortened(spread))], header, rows, omitted, self._notes())

    def _matrix(self, title: str, columns: Sequence[str], values: Array, form: str = ",.0f") -> Summary:
        """Show the leading items' rows, and as many columns as a terminal holds."""
        shown, width = self._order[: _COLUMNS_PRINTED if len(self.items) > ROWS_SHOWN else None], _COLUMNS_PRINTED
        rows = [[self.items[item], *(format(value, form) for value in values[item, :width])] for item in shown]
        header = ["", *(shortened(name, 9) for name in columns[:width])]
        title += f" (the first {width} of {len(columns):,} columns)" * (len(columns) > width)
        return Summary(title, (), header, rows, len(self.items) - len(shown))

    def _summaries(self) -> list[Summary]:
        places = [str(place + 1) for place in range(self._places.shape[1])]
        found = [
            self.summary(),
            self._matrix(
                "Ballots that put the row before the column", self._ranked_names(), self._wins[:, self._order]
            ),
            self._matrix("Ballots that put each item in each place", places, self._places),
        ]
        if groups := self.ballots.groups:
            means = np.array([self._group_table()[name] for name in groups[:_COLUMNS_PRINTED]]).T
            found.append(self._matrix("Mean ranks by group", groups, means, ".2f"))
        if self._uniformity:
            rows = [[t.test, figure(t.statistic), f"{t.df:,}", p_text(t.p_value)] for t in self._uniformity]
            found.append(Summary("Tests of uniformity", (), ["against", "statistic", "df", "p-value"], rows))
        if self.parts:
            rows = [
                [name, format_count(size), f"{value:.2f}" if self.ballots.n < 7 else f"{value:.3e}", figure(ratio, 1)]
                for name, size, value, ratio in zip(*self._spectrum_table().values(), strict=True)
            ]
            header = ["partition", "dimension", "sum of squares / n!", "ratio to chance"]
            found.append(Summary("Spectral analysis", (), header, rows[:ROWS_SHOWN], max(len(rows) - ROWS_SHOWN, 0)))
        if self.parts and self.effects[1].size:
            rows = [
                [items, places, f"{value:+,.1f}"] for items, places, value in self._largest_effects(_EFFECTS_PRINTED)
            ]
            found.append(Summary("The largest second-order effects", (), ["items", "in places", "ballots"], rows))
        return found


def _is_complete(ballots: Ballots) -> Array:
    return (ballots.lengths == ballots.n) & ~ballots.tied.any(axis=1)


def _no_spectrum_because(ballots: Ballots) -> str | None:
    if not _is_complete(ballots).any():
        return "no ballot puts all the items in a strict order"
    return f"it takes at most {spectrum.MOST_ITEMS} items" if ballots.n > spectrum.MOST_ITEMS else None


def describe(
    data: RankingsLike,
    *,
    timeout: float | None = None,
    memory: int | str | None = None,
    progress: bool | Progress | None = None,
) -> Description:
    """Summarise ballots without a model: mean ranks, pairs, places, lengths, uniformity and the spectrum.

    Parameters
    ----------
    data : Ballots, path, data frame, list or dict
        The ballots, or anything that `read_rankings` reads without options.
    timeout, memory, progress : optional
        Limits on the run; see `markov_basis`.

    Returns
    -------
    Description
        The tables, each with a plot.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.describe({"A > B > C": 3, "B > A > C": 1}).mean_ranks()["mean_rank"].tolist()
    [1.25, 1.75, 3.0]
    """
    ballots = read_rankings(data)
    if _no_spectrum_because(ballots):
        return Description(ballots, {}, ())
    with limited(timeout=timeout, memory=memory, progress=progress) as budget:
        parts, *effects = spectrum.spectral_analysis(
            ballots if ballots.is_complete else ballots.complete_only(), budget
        )
    return Description(ballots, parts, tuple(effects))
