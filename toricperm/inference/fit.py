"""Fits any model to ballots or counts, and returns a result that can report, plot, test and save itself."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from math import exp
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsInt

import numpy as np

from toricperm._core.checks import whole_number
from toricperm._core.display import Summary
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.types import FilePath, PandasObject, Seed, Vector
from toricperm._core.wording import counted, listing
from toricperm._io.archive import builds
from toricperm._io.spreadsheets import frame, save_result
from toricperm.combinatorics.permutations import Ordering, Ranking
from toricperm.combinatorics.posets.poset import Poset, Relations
from toricperm.data.ballots import BLANK, Ballots
from toricperm.data.contingency import ContingencyTable
from toricperm.data.matrices import MatrixLike
from toricperm.data.readers.rankings import RankingsLike, read_rankings
from toricperm.errors import InputError
from toricperm.estimation.estimate import STARTS, Estimate, Law, Options
from toricperm.estimation.mixtures.law import MixtureLaw
from toricperm.estimation.toric.law import PathLaw
from toricperm.inference import fit_report, mixture_report
from toricperm.inference.fit_task import FitTask, checked_options
from toricperm.inference.fitted import Fitted
from toricperm.inference.order_search import OrderSearch
from toricperm.inference.worths import Worths
from toricperm.models.base import Model, ToricModel
from toricperm.models.mixture import Mixture, mixture_of
from toricperm.models.ranking_model import ModelOfRankings, is_count_vector
from toricperm.models.rankings.named import NamedModel
from toricperm.models.rankings.path_model import ChoiceModel
from toricperm.models.rankings.registry import named_model
from toricperm_backends.budget import UNLIMITED
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from toricperm.algebra.bases.markov_basis import MarkovBasis
    from toricperm.inference.exact.result import ExactTest

CountsLike = ContingencyTable | Vector | Sequence[Sequence[Any]] | Mapping[Any, SupportsInt] | PandasObject


class Fit(Fitted):
    """The maximum likelihood fit of a model to data. The function `fit` makes one.

    Attributes
    ----------
    model : Model
        The model.
    data : Ballots or numpy.ndarray
        The ballots, with their items in the fitted order, or a count for each outcome.
    order_search : OrderSearch or None
        How the order of the items was found, if it was chosen from the data.
    estimate, options : object
        The fitted law and the settings that found it, for toricperm's own use.
    candidates : tuple
        If the number of components was chosen, the rows of `bic_table`.
    part_of : (Fit, int) or None
        For a component of a mixture, the mixture and the component's position in it.

    Examples
    --------
    >>> import toricperm as tp
    >>> fit = tp.fit("S", "examples/simulated_election.csv")
    >>> round(fit.deviance, 2), fit.df, round(fit.p_value, 3)
    (107.34, 93, 0.157)
    >>> round(fit.probability(["Cleo"]), 3)
    0.224
    """

    def exact_test(
        self,
        *,
        statistic: str | Callable[[Any], float] | None = None,
        against: str | ToricModel | MatrixLike | None = None,
        samples: int | None = None,
        rng: Seed = None,
        method: str | None = None,
        moves: MarkovBasis | FilePath | MatrixLike | None = None,
        threads: int | None = None,
        timeout: float | None = None,
        memory: int | str | None = None,
        executor: Executor | None = None,
        progress: bool | Progress | None = None,
    ) -> ExactTest:
        """Test the fit with a p-value that needs no large sample.

        The data are compared with the other tables that have the same sufficient statistics. Where a fit has no such
        tables, they are compared with data simulated from it, which is a parametric bootstrap.

        Parameters
        ----------
        statistic : str or function, optional
            "deviance", "pearson", "probability" or "kernel", or a function of data like `data` that is large for a
            poor fit. The default is "kernel" if ballots are few, and otherwise "deviance".
        against : str, ToricModel or matrix, optional
            A larger model, which for a named table may be a formula. The statistic is then the likelihood ratio.
        samples : int, optional
            The number of tables to draw. The default aims at a standard error under 0.005.
        rng : int or numpy.random.Generator, optional
            The source of randomness. The result names a seed that repeats it, on any number of threads.
        method : str, optional
            "enumeration", "network", "independent-draws", "markov-chain", "besag-clifford" or "parametric-bootstrap".
            By default the model and the size of the problem decide.
        moves : MarkovBasis, matrix or path, optional
            Moves for the chain. Only a complete `MarkovBasis` is trusted to reach every table.
        threads, timeout, memory, executor, progress : optional
            Limits on the run; see `markov_basis`.

        Returns
        -------
        ExactTest
            The p-value, its Monte Carlo error, and how it was found.

        Raises
        ------
        FailedTest
            If the chains do not move, or disagree.

        Examples
        --------
        On a two-way table, the statistic "probability" gives Fisher's exact test.

        >>> import toricperm as tp
        >>> fit = tp.fit(tp.table_model((2, 2)), [[8, 2], [1, 5]])
        >>> round(fit.exact_test(statistic="probability").p_value, 6)
        0.034965
        """
        from toricperm.inference.exact.testing import exact_test

        if self.part_of:
            raise InputError("a component cannot be tested alone; test the whole mixture")
        if self.ballots:
            self.ballots._require_unweighted("a test")
        model = self.model._holding(self._law, self.data) if isinstance(self.model, ChoiceModel) else self.model
        tested = self if model is self.model else replace(self, model=model)
        with limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget:
            return exact_test(tested, statistic, against, samples, rng, method, moves, budget)

    def probability(self, ordering: Iterable[Hashable]) -> float:
        """Return the probability that a ballot is this ordering, or begins with it.

        Parameters
        ----------
        ordering : list, Ordering, Ranking or str
            Names of items, first to last, or a text such as ``"A > B"``.

        Raises
        ------
        InputError
            If the ballots leave that probability open, as top-3 ballots do for the fourth place under L.
        """
        ballots = self._require_ballots()
        if isinstance(ordering, Ranking):
            ordering = ordering.to_ordering(self.items)
        elif isinstance(ordering, str):
            ordering = [ordering] if ordering in self.items else map(str.strip, ordering.split(">"))
        row = np.array([ballots.positions(ordering) or [BLANK]])
        if not self._law.determines(row)[0]:
            raise InputError(f"the ballots do not determine this probability under {self.name}{self._known_part()}")
        return exp(self._log_probabilities(row)[0])

    def _known_part(self) -> str:
        places = self.determined_places
        return f"; they determine the law of the first {counted(places, 'place')}" if places else ""

    def _require_first_place(self) -> int:
        if not self.determined_places:
            raise InputError(f"the ballots do not determine even the first place under {self.name}")
        return self.determined_places

    def most_likely(self, count: int = 5) -> list[tuple[Ordering, float]]:
        """Return the likeliest orderings, each with its probability. They fill only the `determined_places`.

        Parameters
        ----------
        count : int
            How many to return.
        """
        self._require_first_place()
        rows = self._law.most_likely(whole_number(count, "the number of orderings"))
        chances = np.exp(self._log_probabilities(rows)).tolist()
        return [(Ordering(self.items[item] for item in row), p) for row, p in zip(rows, chances, strict=True)]

    def simulate(self, count: int, rng: Seed = None) -> Ballots | Array:
        """Draw new ballots, or a new table of counts, from the fitted law.

        The ballots are complete, unless the data leave the later places open; they then fill the `determined_places`.

        Parameters
        ----------
        count : int
            The number of observations.
        rng : int or numpy.random.Generator, optional
            The source of randomness.
        """
        count = whole_number(count, "the number to simulate")
        if not self.items:
            return self._drawn_counts(count, rng)
        places = self._require_first_place() if isinstance(self._single_model, ToricModel) else len(self.items)
        orderings, counts = self._law.counted_sample(count, np.random.default_rng(rng))
        return Ballots.tally(self.items, orderings[:, :places], counts)

    def refit(self, data: RankingsLike | CountsLike) -> Fit:
        """Repeat the whole fit on other data, with the search for an order if there was one.

        Parameters
        ----------
        data : ballots or counts
            As for `fit`. Ballots on the same items are matched to this fit's by name.
        """
        model, given = self._single_model, _with_known_items(data, self.items)
        if isinstance(given, Ballots) and isinstance(model, NamedModel) and given.items != self.items:
            if model.constrained:
                raise InputError("these ballots are on other items than the constraints of this fit")
            fresh: ModelOfRankings = named_model(model.name, given.n)
            fresh = mixture_of(fresh, len(self.weights)) if len(self.weights) > 1 else fresh
            return self._of(fresh, fresh._checked(given), self.options, UNLIMITED, bool(self.order_search))
        return self._refitted(self.model._checked(given), UNLIMITED)

    def parameters(self, every: bool = False) -> DataFrame:
        """Return the parameters that the data determine, with their standard errors.

        Parameters
        ----------
        every : bool
            Whether to list the model's other parameters too. The column ``status`` then says of each that it is
            "estimated", "held at 0" as a reference, "1 less the others", "not determined" or "never occurs".
        """
        return frame(fit_report.every_parameter(self) if every else fit_report.parameter_table(self))

    def worths(self, reference: str | int | None = None, level: float = 0.95) -> Worths:
        """Return the log-worths of a Plackett-Luce fit, with their covariance, intervals and quasi-standard errors.

        Parameters
        ----------
        reference : str, optional
            The item whose log-worth is 0. By default their mean is.
        level : float, default 0.95
            The confidence level of the intervals.
        """
        if not (isinstance(level, Real) and 0 < level < 1):
            raise InputError(f"the level must lie between 0 and 1, such as 0.95, not {level!r:.60}")
        notes = (*(self.part_of[0] if self.part_of else self).estimate.notes, *fit_report.weight_notes(self))
        worths = replace(self._worths, level=float(level), notes=notes)
        return worths if reference is None else worths._relative_to(reference)

    def memberships(self, data: RankingsLike | None = None) -> DataFrame:
        """Return, for each distinct ballot, its count and the probability that it came from each component.

        Parameters
        ----------
        data : ballots, optional
            Other ballots on the same items, such as those of one group. By default, those that were fitted.
        """
        self._require_ballots()
        fit = self if data is None else replace(self, data=self.model._checked(_with_known_items(data, self.items)))
        if fit.items != self.items:
            raise InputError(f"these ballots are on other items than the fit, whose items are {listing(self.items)}")
        return frame(mixture_report.membership_table(fit))

    def bic_table(self) -> DataFrame:
        """Return the log-likelihood, the number of parameters and the BIC of each number of components tried."""
        return frame(mixture_report.bic_table(self))

    def residuals(self) -> DataFrame:
        """Return observed and expected counts, and Pearson residuals.

        For partial ballots or more than 7 items, only what was observed is listed.
        """
        return frame(fit_report.residual_table(self))

    def place_marginals(self) -> DataFrame:
        """Return the fitted probability that each item takes each place, or NaN where the data leave it open."""
        return frame(fit_report.marginal_table(self))

    def to_dict(self) -> dict[str, Any]:
        """Return the figures of the fit, as values that strict JSON can hold."""
        return fit_report.record(self)

    def to_pandas(self) -> DataFrame:
        """Return the figures of the fit, as a data frame of one row."""
        return frame(fit_report.fit_table([self]))

    def save(self, path: FilePath) -> Path:
        """Save the fit in the format that the file's name ends in, and return the file.

        Parameters
        ----------
        path : str or Path
            A ``.tpz`` file holds the whole fit, for `load`. A ``.xlsx`` file has a sheet for each table, a ``.csv``
            file has the parameters beside the figures, and a ``.json`` file has `to_dict`.
        """
        return save_result(
            path, self, self.to_dict, lambda: fit_report.flat_table(self), lambda: fit_report.tables(self)
        )

    def plot_marginals(self) -> Figure:
        """Draw each item's observed and fitted share of each place."""
        from toricperm.inference.fit_plots import plot_marginals

        return plot_marginals(self)

    def plot_residuals(self) -> Figure:
        """Draw Pearson residuals against expected counts, and name the five largest."""
        from toricperm.inference.fit_plots import plot_residuals

        return plot_residuals(self)

    def plot_components(self) -> Figure:
        """Draw each item's mean place in each component of a mixture."""
        from toricperm.inference.fit_plots import plot_components

        self._require_first_place()
        return plot_components(self)

    def plot_flow(self, edges: int = 80) -> Figure:
        """Draw the fitted flow through the sets of leading items, as far as the data determine it.

        Parameters
        ----------
        edges : int
            How many of the heaviest steps to draw.
        """
        from toricperm.inference.fit_plots import plot_flow

        self._require_first_place()
        return plot_flow(self, edges)

    def summary(self) -> Summary:
        """Return what the fit prints."""
        return fit_report.summary(self)

    def _summaries(self) -> list[Summary]:
        return fit_report.summaries(self)

    def _stored(self) -> tuple[str, dict[str, Any]]:
        """A law on paths is saved without its graph, which the model gives back."""
        if self.part_of:
            return "component", {"mixture": self.part_of[0], "position": self.part_of[1]}
        fields = {name: getattr(self, name) for name in ("model", "data", "options", "order_search", "candidates")}
        return "fit", fields | {"estimate": replace(self.estimate, law=_packed(self._law))}


def _packed(law: Law) -> Any:
    if isinstance(law, MixtureLaw):
        return MixtureLaw(law.weights, tuple(map(_packed, law.components)))
    return (law.weights, law.undetermined) if type(law) is PathLaw else law


def _unpacked(saved: Any, model: Model) -> Law:
    if isinstance(model, Mixture):
        return MixtureLaw(saved.weights, tuple(_unpacked(each, model.component) for each in saved.components))
    if not isinstance(model, ToricModel) or isinstance(saved, Law):
        return saved
    if tuple(map(len, saved)) != (model._graph.edge_count, model._graph.node_count):
        raise ValueError("the weights are not those of this model")
    return PathLaw(model._graph, *saved)


@builds("component")
def _loaded_component(mixture: Fit, position: int) -> Fit:
    return mixture.components[position]


@builds("fit")
def _loaded(
    model: Model,
    data: Ballots | Array,
    estimate: Estimate,
    options: Options,
    order_search: OrderSearch | None,
    candidates: tuple[tuple[int, float, int, float], ...] = (),
) -> Fit:
    estimate = replace(estimate, law=_unpacked(estimate.law, model))
    return Fit(model, model._checked(data), estimate, options, order_search, candidates)


def _with_known_items(data: Any, items: tuple[str, ...]) -> Any:
    """Read rankings, and put their items in this order if they are the same ones."""
    if not items or is_count_vector(data):
        return data
    ballots = read_rankings(data)
    return ballots.reordered(items) if ballots.items != items and set(ballots.items) == set(items) else ballots


def fit(
    model: str | Model | MatrixLike,
    data: RankingsLike | CountsLike,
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
) -> Fit:
    """Fit a model to rankings or to counts, by maximum likelihood.

    With few data, the best fit may give some outcomes probability 0. It then lies on the boundary of the model, and
    says so.

    Parameters
    ----------
    model : str, Model or matrix
        A name (L, S, bi-L, bi-S, birkhoff, inversion, second-order, plackett-luce or mallows), any toric model, or an
        integer matrix with a column for each outcome. The row of ones is added to a matrix that lacks it.
    data : ballots or counts
        For a model of rankings, `Ballots` or anything that `read_rankings` reads without options. For any other, a
        count for each outcome. Counts with labels are matched to the outcomes by those, or refused.
    method : str, optional
        "newton", "ips", "mm" or "em", where the model allows it. The default is the quickest.
    search_order : bool
        Whether to find the order of the items in which bi-L or bi-S fits best.
    poset : Poset, optional
        An order on some of the items, by name. A named toric model is then fitted on the orderings that respect it.
    starts : int
        The least number of starting points, where the likelihood may have several maxima. More are tried until the
        best maximum has been met again.
    components : int or list of int, optional
        Fit a mixture of so many laws of the model. Given several numbers, such as ``range(1, 5)``, return the mixture
        with the least BIC.
    prior : float, optional
        For Plackett-Luce, the strength of a penalty that keeps every worth finite. 0.5 is usual.
    rng : int or numpy.random.Generator, optional
        The source of a mixture's starting points. The default is the seed 0, so that one file gives one answer.
    threads, timeout, memory, executor, progress : optional
        Limits on the run; see `markov_basis`.

    Returns
    -------
    Fit
        The estimate, with its figures, tables, plots and exact test.

    Raises
    ------
    NoEstimate
        If Plackett-Luce has no maximum on these ballots, and there is no prior.
    CouldNotFinish
        If the fit does not converge, or a limit stops it.

    Examples
    --------
    >>> import toricperm as tp
    >>> ballots = {("A", "B", "C"): 5, ("B", "A", "C"): 3, ("C", "A", "B"): 2}
    >>> tp.fit("plackett-luce", ballots).parameters()["estimate"].round(2).tolist()
    [0.6, 0.32, 0.07]
    >>> tp.fit([[1, 1, 1], [0, 1, 2]], [30, 40, 30]).expected().round(1)
    array([33.3, 33.3, 33.3])
    """
    options = checked_options(method, starts, prior, rng)
    task = FitTask.of(model, data, options, search_order, poset, components)
    with limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget:
        return task.run(Fit, budget)
