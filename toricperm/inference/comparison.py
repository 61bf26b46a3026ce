"""All the ranking models fitted to one set of ballots, side by side."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from toricperm._core.display import Summarised, Summary
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.types import FilePath
from toricperm._core.wording import format_count, listing
from toricperm._io.output import write_atomically
from toricperm._io.spreadsheets import Table, spreadsheet_bytes
from toricperm.data.readers.rankings import read_rankings
from toricperm.errors import CouldNotFinish, InputError, Stopped, TooLarge
from toricperm.estimation.plackett_luce.existence import NoEstimate
from toricperm.estimation.watch import watched
from toricperm.inference import fit_report
from toricperm.inference.fit_cost import nominal_seconds, require_fit_memory
from toricperm.inference.fit_report import figure, p_text
from toricperm.inference.fit_result import Fit
from toricperm.inference.fitting import FITTED_MODELS, fit, fitted_name, named_model
from toricperm.inference.goodness import chi_squared_tail
from toricperm.inference.order_search import ORDERED_MODELS
from toricperm.models.rankings.registry import MODEL_NAMES

if TYPE_CHECKING:
    from pandas import DataFrame

    from toricperm.combinatorics.posets.poset import Poset
    from toricperm.data.ballots import Ballots

SEARCHED_ITEMS = 10
SEARCHED_ITEMS_IF_PARTIAL = 8
_SECONDS_UNASKED = 30
_BALLOTS_A_PARAMETER = 5

# Each model, and the next larger ones. Plackett-Luce lies in S, as each denominator depends on a set alone.
_LARGER = {
    "S": ("L",),
    "bi-L": ("L",),
    "bi-S": ("S", "bi-L"),
    "birkhoff": ("bi-S",),
    "inversion": ("L",),
    "plackett-luce": ("S",),
    "mallows": ("inversion",),
}


def is_nested(smaller: str, larger: str) -> bool:
    """Does the first named model lie within the second, for one order of the items?"""
    return any(name == larger or is_nested(name, larger) for name in _LARGER.get(smaller, ()))


@dataclass(frozen=True)
class LikelihoodRatio:
    """A test of one model within a larger one. Where `p_value` is None, `reason` says why."""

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
        "order chosen from the data": smaller.order_search or larger.order_search,
        "on the boundary": smaller.on_boundary or larger.on_boundary,
        "no degrees of freedom": df <= 0,
        "too few ballots": larger.total < _BALLOTS_A_PARAMETER * larger.dimension,
    }
    reason = next((text for text, holds in reasons.items() if holds), "")
    p_value = None if reason else chi_squared_tail(statistic, df)
    return LikelihoodRatio(label(smaller), label(larger), statistic, df, p_value, reason)


def _contains(larger: Fit, smaller: Fit) -> bool:
    ordered = smaller.name in ORDERED_MODELS and larger.name in ORDERED_MODELS
    if not ordered:
        return is_nested(smaller.name, larger.name) and not larger.order_search
    same_order = smaller.items == larger.items and bool(smaller.order_search) == bool(larger.order_search)
    return is_nested(smaller.name, larger.name) and same_order


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Summarised):
    """Fits, found by position or by label: `comparison["S"]`, `comparison["bi-L (best order)"]`.

    `omitted` says why a model is absent, and `failed` names those that are because their fit did not finish.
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
        """Test each model within the next larger ones."""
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
        """Return the likelihood-ratio tests."""
        return fit_report.frame(self._test_table())

    def to_pandas(self) -> DataFrame:
        return fit_report.frame({**fit_report.fit_table(self.fits), "model": list(map(label, self.fits))})

    def to_list(self) -> list[dict[str, Any]]:
        """Return each fit's `to_dict`, with its tests within larger models."""
        tests = [asdict(test) for test in self.likelihood_ratios]
        return [f.to_dict() | {"likelihood_ratios": [t for t in tests if t["model"] == label(f)]} for f in self.fits]

    def save(self, path: FilePath) -> Path:
        """Write the fits and the tests to a .csv or .xlsx file."""
        tables = {
            "fits": fit_report.fit_table(self.fits),
            "tests": self._test_table(),
            "notes": {"note": self._notes()},
        }
        return write_atomically(Path(path), [spreadsheet_bytes(tables, Path(path).suffix)])

    def _notes(self) -> list[str]:
        notes = fit_report.design_note(self.fits[0].ballots)
        for f in self.fits:
            if f.order_search:
                notes.append(f"{label(f)}: {listing(f.items)}; chosen from the data by {f.order_search}.")
            notes += [f"{label(f)}: {note}" for note in fit_report.estimate_notes(f)]
        if any(f.on_boundary for f in self.fits):
            notes.append("* The MLE lies on the boundary; df counts only the outcomes of positive probability.")
        if any(f.p_value is None and f.df for f in self.fits):
            notes.append(
                "There is no chi-squared p-value on the boundary, after an order search, or where expected "
                f"counts are too small; {fit_report.EXACT_TEST}."
            )
        return notes + list(self.omitted)

    def summary(self) -> Summary:
        rows = [
            [
                label(f) + " *" * f.on_boundary,
                *map(figure, (f.log_likelihood, f.pearson, f.deviance)),
                format_count(f.df),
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

    def __repr__(self) -> str:
        return "\n\n".join(summary.text() for summary in self._summaries())

    def _repr_html_(self) -> str:
        return "".join(summary.html() for summary in self._summaries())


def _require_quick(name: str, ballots: Ballots, poset: Poset | None) -> None:
    if name in MODEL_NAMES:
        require_fit_memory(model := named_model(name, ballots, poset))
        if nominal_seconds(model, ballots) > _SECONDS_UNASKED:
            raise TooLarge(f"On {ballots.n} items, a fit may take minutes or hours; to run it, name it in --models.")


def _not_fitted(errors: dict[str, Exception]) -> list[str]:
    names: dict[str, list[str]] = {}
    for name, error in errors.items():
        names.setdefault(str(error).removesuffix("."), []).append(name)
    return [f"Not fitted: {', '.join(names[why])}. {why[:1].upper()}{why[1:]}." for why in names]


def compare(
    data: Any,
    models: Iterable[str] | None = None,
    *,
    search_order: bool | None = None,
    poset: Poset | None = None,
    timeout: float | None = None,
    executor: Executor | None = None,
    progress: bool | Progress | None = None,
) -> Comparison:
    """Fit the named models, by default all that can take these ballots in reasonable time.

    bi-L and bi-S are fitted in the given order and, if `search_order` (by default up to `SEARCHED_ITEMS`
    items, or fewer if ballots are partial), in the best one too. The other arguments are those of `fit`.
    After a timeout or Ctrl-C, the `partial` of `Stopped` compares the fits that had finished.
    """
    ballots = read_rankings(data)
    omitted: list[str] = []
    if models is not None:
        names = list(dict.fromkeys(map(fitted_name, [models] if isinstance(models, str) else models)))
    elif poset is not None or ballots.partial != "subset":
        names = list(FITTED_MODELS if poset is None else MODEL_NAMES)
    else:
        names = ["plackett-luce"]
        omitted.append(f"{', '.join(MODEL_NAMES)} and mallows cannot be fitted to rankings of a subset.")
    most = SEARCHED_ITEMS if ballots.is_complete else SEARCHED_ITEMS_IF_PARTIAL
    searching = ballots.n <= most if search_order is None else search_order
    jobs = [(name, s) for name in names for s in (False, True) if not s or (searching and name in ORDERED_MODELS)]
    fits: list[Fit] = []
    errors: dict[str, Exception] = {}
    try:
        with limited(timeout=timeout, progress=progress) as budget:
            for name, search in jobs:
                try:
                    if models is None:
                        _require_quick(name, ballots, poset)
                    with watched(budget, f"fitting {name}"):
                        fits.append(
                            fit(name, ballots, search_order=search, poset=poset, executor=executor, progress=False)
                        )
                except Stopped:
                    raise
                except (NoEstimate, TooLarge, CouldNotFinish) as error:
                    errors[name + " (best order)" * search] = error
    except Stopped as stop:
        rest = [name + " (best order)" * search for name, search in jobs[len(fits) + len(errors) :]]
        notes = omitted + _not_fitted(errors | dict.fromkeys(rest, stop))
        stop.partial = Comparison(tuple(fits), tuple(notes), tuple(rest)) if fits else None
        raise
    if not fits:
        raise next(iter(errors.values()), InputError("no model is named"))
    omitted += _not_fitted(errors)
    if search_order is None and not searching and any(f.name in ORDERED_MODELS for f in fits):
        omitted.append(f"Past {most} items, the best order is searched for only with --search-order.")
    failed = tuple(name for name, error in errors.items() if isinstance(error, CouldNotFinish))
    return Comparison(tuple(fits), tuple(omitted), failed)
