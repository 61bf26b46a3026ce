"""All the ranking models fitted to one set of ballots, side by side."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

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
from toricperm.errors import CouldNotFinish, InputError, Stopped, TooLarge
from toricperm.estimation.estimate import STARTS, STEPS_FROM_SEVERAL_STARTS, Options
from toricperm.estimation.plackett_luce.existence import NoEstimate
from toricperm.inference import fit_report, mixture_report
from toricperm.inference.fit import Fit
from toricperm.inference.fit_task import checked_options, component_counts, model_for
from toricperm.inference.goodness import chi_squared_tail, p_text
from toricperm.inference.printing import SeveralTables, figure
from toricperm.models.rankings.registry import is_nested, known_name, model_classes
from toricperm_backends.budget import Budget

if TYPE_CHECKING:
    from pandas import DataFrame

# Up to so many items, the best order is searched for unasked, as that takes seconds.
SEARCHED_ITEMS, SEARCHED_ITEMS_IF_PARTIAL = 10, 8
_SECONDS_UNASKED = 30  # A fit whose nominal time is longer is made only if it is named.
_MIXED_PARAMETERS_UNASKED = 400  # Each of up to a hundred starts of a larger mixture takes seconds.
BALLOTS_A_PARAMETER = 5  # With fewer, the chi-squared law of a likelihood ratio is not to be trusted.


@dataclass(frozen=True)
class LikelihoodRatio:
    """A likelihood-ratio test of one model within a larger one.

    Attributes
    ----------
    model, within : str
        The smaller and the larger model.
    statistic : float
        Twice the gain in log-likelihood.
    df : int
        The number of parameters that the larger model adds.
    p_value : float or None
        The chi-squared p-value, or None where that law does not apply.
    reason : str
        Why it does not, or else empty.

    Examples
    --------
    >>> import toricperm as tp
    >>> test = tp.compare("examples/simulated_election.csv", ["L", "S"]).likelihood_ratios[0]
    >>> test.model, test.within, test.df, round(test.p_value, 2)
    ('S', 'L', 23, 0.38)
    """

    model: str
    within: str
    statistic: float
    df: int
    p_value: float | None
    reason: str


def label(fitted: Fit) -> str:
    return f"{fitted.name} (best order)" if fitted.order_search else fitted.name


def likelihood_ratio(smaller: Fit, larger: Fit) -> LikelihoodRatio:
    statistic = max(2 * (larger.log_likelihood - smaller.log_likelihood), 0.0)
    df = larger.dimension - smaller.dimension
    reasons = {
        "weighted ballots": larger._is_weighted,
        "penalised": smaller.options.prior,
        "order chosen from the data": smaller.order_search or larger.order_search,
        "on the boundary": smaller.on_boundary or larger.on_boundary,
        "no degrees of freedom": df <= 0,
        "too few ballots": larger.total < BALLOTS_A_PARAMETER * larger.dimension,
    }
    reason = next((text for text, holds in reasons.items() if holds), "")
    p_value = None if reason else chi_squared_tail(statistic, df)
    return LikelihoodRatio(label(smaller), label(larger), statistic, df, p_value, reason)


def _contains(larger: Fit, smaller: Fit) -> bool:
    if len(larger.weights) > 1 or len(smaller.weights) > 1:
        return False
    if "any" in (fit_report.order_kind(smaller), fit_report.order_kind(larger)):
        return is_nested(smaller.name, larger.name) and not larger.order_search
    same_order = smaller.items == larger.items and bool(smaller.order_search) == bool(larger.order_search)
    return is_nested(smaller.name, larger.name) and same_order


@storable("comparison")
@dataclass(frozen=True, eq=False, repr=False)
class Comparison(SeveralTables):
    """Several models fitted to the same ballots. `compare` makes one.

    A fit is found by its position or by its label, as in ``comparison["S"]`` or ``comparison["bi-L (best order)"]``.

    Attributes
    ----------
    fits : tuple of Fit
        The fits.
    omitted : tuple of str
        Sentences that say why a model is absent.
    failed : tuple of str
        The models that are absent because their fit did not finish.

    Examples
    --------
    >>> import toricperm as tp
    >>> comparison = tp.compare("examples/simulated_election.csv", search_order=False)
    >>> comparison.to_pandas()["aic"].idxmin(), comparison["L"].df
    ('S', 70)
    """

    fits: tuple[Fit, ...]
    omitted: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.fits)

    def __iter__(self) -> Iterator[Fit]:
        return iter(self.fits)

    def __getitem__(self, key: int | str) -> Fit:
        return self.fits[key] if isinstance(key, int) else {label(f).lower(): f for f in self.fits}[key.lower()]

    @cached_property
    def likelihood_ratios(self) -> tuple[LikelihoodRatio, ...]:
        """The test of each model within the next larger ones."""
        return tuple(
            likelihood_ratio(smaller, larger)
            for smaller in self.fits
            for larger in self.fits
            if _contains(larger, smaller)
            and not any(
                _contains(larger, between) and _contains(between, smaller) and not between.order_search
                for between in self.fits
            )
        )

    def _test_table(self) -> Table:
        tests = [asdict(test) for test in self.likelihood_ratios]
        return {key: [test[key] for test in tests] for key in LikelihoodRatio.__dataclass_fields__}

    def tests(self) -> DataFrame:
        """Return the likelihood-ratio tests, as a data frame."""
        return frame(self._test_table())

    def to_pandas(self) -> DataFrame:
        """Return the figures of the fits, one a row."""
        return frame({**fit_report.fit_table(self.fits), "model": list(map(label, self.fits))})

    def to_list(self) -> list[dict[str, Any]]:
        """Return each fit's `to_dict`, with its tests within larger models."""
        tests = [asdict(test) for test in self.likelihood_ratios]
        return [f.to_dict() | {"likelihood_ratios": [t for t in tests if t["model"] == label(f)]} for f in self.fits]

    def save(self, path: FilePath) -> Path:
        """Save the comparison in the format that the file's name ends in, and return the file.

        Parameters
        ----------
        path : str or Path
            A ``.tpz`` file holds all the fits, for `load`. A ``.csv`` file has a row for each fit, a ``.xlsx`` file
            adds sheets of the tests and the notes, and a ``.json`` file has `to_list`.
        """
        fits = fit_report.fit_table(self.fits)
        sheets = {"fits": fits, "tests": self._test_table(), "notes": {"note": self._notes()}}
        return save_result(path, self, self.to_list, lambda: fits, lambda: sheets)

    def _notes(self) -> list[str]:
        notes = fit_report.data_notes(self.fits[0])
        for f in self.fits:
            if f.order_search and len(f.weights) == 1:
                notes.append(f"{label(f)}: {listing(f.items)}; chosen from the data by {f.order_search}.")
            notes += [f"{label(f)}: {note}" for note in fit_report.estimate_notes(f)]
        if any(f._cells.hopelessly_sparse for f in self.fits):
            notes.append(fit_report.SPARSE)
        if any(len(f.weights) > 1 for f in self.fits):
            notes.append(mixture_report.NO_TEST)
        if any(f.on_boundary for f in self.fits):
            notes.append("* The MLE lies on the boundary; df counts only the outcomes of positive probability.")
        if any(f.p_value is None and f.df and not f._is_weighted for f in self.fits):
            notes.append(
                "There is no chi-squared p-value on the boundary, after an order search, or where expected "
                f"counts are too small; {fit_report.EXACT_TEST}."
            )
        return notes + list(self.omitted)

    def summary(self) -> Summary:
        """Return the table of fits that the comparison prints."""
        rows = [
            [
                label(f) + " *" * f.on_boundary,
                figure(f.log_likelihood),
                *fit_report.goodness_texts(f),
                p_text(f.p_value),
                figure(f.aic, 1),
                figure(f.bic, 1),
            ]
            for f in self.fits
        ]
        header = ["model", "log-likelihood", "Pearson", "deviance", "df", "p-value", "AIC", "BIC"]
        items = [("items", listing(self.fits[0].items))]
        return Summary(
            f"Models fitted to {fit_report.data_title(self.fits[0])}", items, header, rows, notes=self._notes()
        )

    def _summaries(self) -> Sequence[Summary]:
        rows = [
            (t.model, t.within, figure(t.statistic), f"{t.df:,}", p_text(t.p_value), t.reason)
            for t in self.likelihood_ratios
        ]
        tests = Summary("Likelihood-ratio tests", (), ["model", "within", "statistic", "df", "p-value", ""], rows)
        return [self.summary(), tests] if rows else [self.summary()]


class _Job(NamedTuple):
    name: str
    search: bool
    blocs: int

    def __str__(self) -> str:
        return f"mixture of {self.blocs} " * (self.blocs > 1) + self.name + " (best order)" * self.search


def _fitted(job: _Job, ballots: Ballots, poset: Poset | None, options: Options, asked: bool, budget: Budget) -> Fit:
    model = model_for(job.name, ballots, poset)
    options = options if model.takes_prior else replace(options, prior=0.0)
    model._checked(ballots)
    model._require_room()
    seconds = 0 if asked else model._seconds_to_fit(ballots)
    if seconds > _SECONDS_UNASKED:
        raise TooLarge(f"On {ballots.n} items, a fit may take minutes or hours; to run it, name it in --models.")
    budget.check(f"fitting {job.name}")
    bounded = replace(options, most_steps=STEPS_FROM_SEVERAL_STARTS * _SECONDS_UNASKED / seconds if seconds else inf)
    return replace(Fit._of(model, ballots, bounded, budget, job.search), options=options)


def _not_fitted(errors: dict[str, Exception]) -> list[str]:
    names: dict[str, list[str]] = {}
    for name, error in errors.items():
        names.setdefault(str(error).removesuffix("."), []).append(name)
    return [f"Not fitted: {', '.join(names[why])}. {why[:1].upper()}{why[1:]}." for why in names]


def compare(
    data: RankingsLike,
    models: Iterable[str] | None = None,
    *,
    search_order: bool | None = None,
    poset: Poset | Relations | None = None,
    components: int | Iterable[int] | None = None,
    prior: float | None = None,
    rng: Seed = None,
    threads: int | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
    executor: Executor | None = None,
    progress: bool | Progress | None = None,
) -> Comparison:
    """Fit the models of rankings to the same ballots, and test each within the next larger ones.

    Parameters
    ----------
    data : Ballots, path, data frame, list or dict
        The ballots, or anything that `read_rankings` reads without options.
    models : list of str, optional
        The names of the models. The default is all that can take these ballots and fit them in reasonable time.
    search_order : bool, optional
        Whether to fit bi-L and bi-S also in their best order of the items. By default they are, up to 10 items, or 8
        if the ballots are partial.
    poset : Poset, optional
        An order on some of the items, by name. Only the orderings that respect it are then possible.
    components : int or list of int, optional
        Also fit mixtures of each model, with each of these numbers of components.
    prior, rng : optional
        The penalty for Plackett-Luce, and the source of the mixtures' starting points; see `fit`.
    threads, timeout, memory, executor, progress : optional
        Limits on the run; see `markov_basis`.

    Returns
    -------
    Comparison
        The fits and their tests.

    Raises
    ------
    Stopped
        After a limit or Ctrl-C. Its ``partial`` compares the fits that had finished.

    Examples
    --------
    >>> import toricperm as tp
    >>> comparison = tp.compare("examples/simulated_election.csv", ["L", "S", "plackett-luce"])
    >>> comparison.to_pandas()["df"].to_dict()
    {'L': 70, 'S': 93, 'plackett-luce': 115}
    """
    ballots, classes = read_rankings(data), model_classes()
    poset = None if poset is None else Poset.of(poset)
    options, counts = checked_options(None, STARTS, prior, rng), sorted({1, *component_counts(components, ballots)})
    omitted: list[str] = []
    if models is not None:
        names = list(dict.fromkeys(map(known_name, [models] if isinstance(models, str) else models)))
    else:
        names = [name for name, kind in classes.items() if poset is None or kind.takes_constraints]
        names = [name for name in names if classes[name]._is_compared(ballots)]
        if poset is None and ballots.partial == "subset":
            unable = [name for name in names if not classes[name].takes_subsets]
            names = [name for name in names if name not in unable]
            omitted.append(f"{', '.join(unable[:-1])} and {unable[-1]} cannot be fitted to rankings of a subset.")
    if options.prior and not any(classes[name].takes_prior for name in names):
        raise InputError("only plackett-luce takes a prior, and it is not among the models")
    most = SEARCHED_ITEMS if ballots.is_complete else SEARCHED_ITEMS_IF_PARTIAL
    searching = ballots.n <= most if search_order is None else search_order
    jobs = [
        _Job(name, search, blocs)
        for blocs in counts
        for name in names
        for search in ((False, True) if searching and classes[name].depends_on_order else (False,))
    ]
    fits: dict[_Job, Fit] = {}
    errors: dict[str, Exception] = {}
    try:
        with limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget:
            for job in jobs:
                try:
                    if job.blocs == 1:
                        fits[job] = _fitted(job, ballots, poset, options, models is not None, budget)
                    elif single := fits.get(job._replace(blocs=1)):
                        if models is None and job.blocs * single.free_parameters > _MIXED_PARAMETERS_UNASKED:
                            raise TooLarge(
                                "So large a mixture may take minutes; to fit it, name its model in --models."
                            )
                        fits[job] = single._mixed(job.blocs, budget)
                except Stopped:
                    raise
                except (NoEstimate, TooLarge, CouldNotFinish) as error:
                    errors[str(job)] = error
    except Stopped as stop:
        rest = [str(job) for job in jobs if job not in fits and str(job) not in errors]
        notes = omitted + _not_fitted(errors | dict.fromkeys(rest, stop))
        stop.partial = Comparison(tuple(fits.values()), tuple(notes), tuple(rest)) if fits else None
        raise
    if not fits:
        raise next(iter(errors.values()), InputError("no model is named"))
    omitted += _not_fitted(errors)
    if search_order is None and not searching and any(classes[job.name].depends_on_order for job in fits):
        omitted.append(f"Past {most} items, the best order is searched for only with --search-order.")
    failed = tuple(name for name, error in errors.items() if isinstance(error, CouldNotFinish))
    return Comparison(tuple(fits.values()), tuple(omitted), failed)
