"""A fit as text, tables and JSON."""

from __future__ import annotations

from collections.abc import Sequence
from math import isfinite
from typing import TYPE_CHECKING, Any

import numpy as np

from toricperm._core.display import ROWS_SHOWN, Summary
from toricperm._core.wording import format_count, listing
from toricperm._io.spreadsheets import Table
from toricperm.combinatorics.permutations import all_orderings, lexicographic_index
from toricperm.data.ballots import Ballots, spelled
from toricperm.inference.order_search import ORDERED_MODELS
from toricperm.models.ranking_model import RankingModel
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    from pandas import DataFrame

    from toricperm.inference.fit_result import Fit

EXACT_TEST = "use the exact test (toricperm test, or fit.exact_test())"
_LISTED_ITEMS = 7
_PARAMETERS_SUMMARISED = 300
_FIGURES = ("log_likelihood", "pearson", "deviance", "df", "p_value", "aic", "bic", "free_parameters")


def frame(table: Table) -> DataFrame:
    """Return a data frame whose index is the table's first column."""
    import pandas

    return pandas.DataFrame(table).set_index(next(iter(table)))


def finite(value: Any) -> Any:
    """Return None for a number that a double cannot hold."""
    too_large = isinstance(value, int) and value > 10**308
    return None if too_large or (isinstance(value, float) and not isfinite(value)) else value


def figure(value: float | None, digits: int = 3) -> str:
    if value is None or value != value:
        return "-"
    return f"{value:.{digits}f}" if abs(value) < 1e9 else f"{value:.3e}"


def p_text(p_value: float | None) -> str:
    return "-" if p_value is None else "< 0.0001" if p_value < 1e-4 else f"{p_value:.4f}"


def order_kind(fit: Fit) -> str:
    return "searched" if fit.order_search else "given" if fit.name in ORDERED_MODELS else "any"


def record(fit: Fit) -> dict[str, Any]:
    return {
        "model": fit.name,
        **{name: finite(getattr(fit, name)) for name in _FIGURES},
        "dimension": fit.dimension,
        "items": list(fit.items),
        "order": order_kind(fit),
        "total": fit.total,
        "on_boundary": fit.on_boundary,
        "facial_set_size": finite(fit.facial_set_size),
        "method": fit.method,
        "iterations": fit.iterations,
        "maxima": list(fit.estimate.maxima),
        "notes": notes(fit),
    }


def fit_table(fits: Sequence[Fit]) -> Table:
    return {
        "model": [fit.name for fit in fits],
        "order": [order_kind(fit) for fit in fits],
        **{name: [finite(getattr(fit, name)) for fit in fits] for name in (*_FIGURES, "dimension", "on_boundary")},
        "items": [", ".join(fit.items) for fit in fits],
    }


def parameter_table(fit: Fit) -> Table:
    names, estimates, errors = fit.parameter_values
    return {"parameter": names, "estimate": estimates.tolist(), "standard_error": errors.tolist()}


def residual_counts(fit: Fit) -> tuple[Array, Array, Array, Any]:
    """Return observed and expected counts, residuals, and a function that names a cell.

    All cells are listed for a matrix and for complete ballots on a few items, else the observed ones.
    """
    data = fit.data
    if not isinstance(data, Ballots):
        assert fit.model is not None
        outcomes = fit.model.outcomes
        observed, name = data, lambda cell: str(outcomes[cell])
    elif data.is_complete and data.n <= _LISTED_ITEMS:
        model = fit.model if isinstance(fit.model, RankingModel) else None
        listed = model.orderings() if model else all_orderings(data.n)
        observed, name = np.zeros(len(listed), np.int64), lambda cell: spelled(fit.items, listed[cell])
        observed[model.columns_of(data.orderings) if model else lexicographic_index(data.orderings)] = data.counts
    else:
        return data.counts, fit.cells.expected, fit.cells.residuals, data.describe
    expected = fit.expected()
    return observed, expected, (observed - expected) / np.sqrt(np.where(expected > 0, expected, 1)), name


def residual_table(fit: Fit) -> Table:
    observed, expected, residuals, name = residual_counts(fit)
    columns = {"observed": observed, "expected": expected, "residual": residuals}
    return {"outcome": list(map(name, range(len(observed))))} | {k: v.tolist() for k, v in columns.items()}


def marginal_table(fit: Fit) -> Table:
    items, marginals = fit.require_ballots().items, fit.distribution.place_marginals()
    return {"item": items} | {f"place {k}": column for k, column in enumerate(marginals.T.tolist(), 1)}


def tables(fit: Fit) -> dict[str, Table]:
    marginals = {"place marginals": marginal_table(fit)} if fit.items else {}
    return {
        "fit": fit_table([fit]),
        "parameters": parameter_table(fit),
        **marginals,
        "residuals": residual_table(fit),
        "notes": {"note": notes(fit)},
    }


def design_note(ballots: Ballots | None) -> list[str]:
    if ballots is None or ballots.is_complete:
        return []
    design = "subset" if ballots.partial == "subset" else "length"
    design += " and pattern of ties" * ballots.has_ties
    return [f"A ballot's {design} is taken to say nothing about preference. Pearson and df are by {design}."]


def estimate_notes(fit: Fit) -> list[str]:
    found = list(fit.estimate.notes)
    if len(maxima := fit.estimate.maxima) > 1:
        values = ", ".join(map(figure, maxima))
        found.append(f"The starts reached different maxima ({values}); the best is shown, and may not be global.")
    return found


def notes(fit: Fit) -> list[str]:
    found = design_note(fit.ballots) + estimate_notes(fit)
    if fit.order_search:
        found.append(f"The order of the items was chosen from the data, by {fit.order_search}.")
    if fit.on_boundary:
        found.append(
            f"The MLE lies on the boundary: {format_count(fit.facial_set_size)} outcomes have positive "
            "probability, and df counts only those."
        )
    if fit.no_p_value_because:
        found.append(f"No chi-squared p-value, as {fit.no_p_value_because}" + f"; {EXACT_TEST}" * (fit.df > 0) + ".")
    return found


def data_title(fit: Fit) -> str:
    if fit.ballots is None:
        return f"{fit.total:,} observations in {len(fit.data):,} cells"
    return fit.ballots.summary().title


def summary(fit: Fit) -> Summary:
    steps = f", {fit.iterations:,} iterations" if fit.iterations else ""
    facts = [("items", listing(fit.items))] * bool(fit.items) + [
        ("log-likelihood", figure(fit.log_likelihood)),
        ("Pearson", figure(fit.pearson)),
        ("deviance", figure(fit.deviance)),
        ("df", format_count(fit.df)),
        *[("p-value", p_text(fit.p_value))] * (fit.p_value is not None),
        ("AIC", figure(fit.aic)),
        ("BIC", figure(fit.bic)),
        ("free parameters", f"{fit.free_parameters:,}"),
        ("method", fit.method + steps),
    ]
    title = f"Fit of {fit.name} to {data_title(fit)}"
    if not 0 < fit.free_parameters < (ROWS_SHOWN if fit.model else _PARAMETERS_SUMMARISED) and fit.name != "mallows":
        return Summary(title, facts, notes=notes(fit))
    names, estimates, errors = fit.parameter_values
    shown = np.argsort(-estimates, kind="stable")[:ROWS_SHOWN] if len(names) > ROWS_SHOWN else range(len(names))
    rows = [(names[i], figure(estimates[i], 4), figure(errors[i], 4)) for i in shown]
    return Summary(title, facts, ["parameter", "estimate", "standard error"], rows, len(names) - len(rows), notes(fit))
