"""A fit as text, tables and JSON."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from toricperm._core.display import ROWS_SHOWN, Summary
from toricperm._core.wording import counted, listing
from toricperm._io.spreadsheets import Table
from toricperm.combinatorics.permutations import lexicographic_index
from toricperm.data.ballots import Ballots, spelled
from toricperm.estimation.estimate import HELD, REMAINDER, UNDETERMINED, UNSEEN
from toricperm.inference import mixture_report
from toricperm.inference.fitted import Fitted
from toricperm.inference.goodness import Cells, p_text
from toricperm.inference.printing import figure, finite, records
from toricperm.models.base import ToricModel
from toricperm.models.ranking_model import ModelOfRankings, RankingModel
from toricperm_backends.sparse_rows import Array

EXACT_TEST = "use the exact test (toricperm test, or fit.exact_test())"
SPARSE = "Pearson's statistic and its df are left out where nearly every possible outcome is too rare to be seen."
_LISTED_ITEMS = 7  # Up to here, the residuals of all n! orderings are listed.
_LEAST_EXPECTED = 0.01  # Among hopelessly sparse cells, a residual of a rarer one only says that it was seen.
_PARAMETERS_SUMMARISED = 300  # The errors of more would cost more than the fit.
_OTHERS_SAVED = 100_000  # A workbook lists no more parameters without an estimate.
_OTHERS_NAMED = 6
_OTHER_WORDS = {
    HELD: "Held at 0, as references for the others",
    REMAINDER: "Not listed, as the chances after each set add up to 1",
    UNSEEN: "Never occur, and have probability 0",
    UNDETERMINED: "Not determined by the data",
}
_FIGURES = ("log_likelihood", "pearson", "deviance", "df", "p_value", "aic", "bic", "free_parameters")


def order_kind(fit: Fitted) -> str:
    matters = isinstance(model := fit._single_model, ModelOfRankings) and model.depends_on_order
    return "searched" if fit.order_search else "given" if matters else "any"


def figures(fit: Fitted) -> dict[str, Any]:
    """Pearson's statistic goes with its df, where that is too large to be held."""
    found = {name: finite(getattr(fit, name)) for name in _FIGURES}
    return found if found["df"] is not None else found | {"pearson": None}


def goodness_texts(fit: Fitted) -> tuple[str, str, str]:
    """Word Pearson's statistic, the deviance and the df."""
    if fit._cells.hopelessly_sparse:
        return "-", figure(fit.deviance), "-"
    return figure(fit.pearson), figure(fit.deviance), f"{fit.df:,}"


def data_record(fit: Fitted) -> dict[str, Any]:
    """Return the keys that every result on these data has."""
    if fit.ballots is None:
        return {}
    return {"length_test": fit.length_test and asdict(fit.length_test), **fit.ballots.provenance.to_dict()}


def _shows_worths(fit: Fitted) -> bool:
    return fit._has_worths and len(fit.items) <= _PARAMETERS_SUMMARISED


def _component_record(fit: Fitted) -> dict[str, Any]:
    found: dict[str, Any] = {"bic_table": records(mixture_report.bic_table(fit))} if fit.candidates else {}
    if len(fit.weights) == 1:
        return found
    each = [
        mixture_report.profile(part) | ({"worths": part._worths.to_list()} if _shows_worths(part) else {})
        for part in fit.components
    ]
    return found | {"seed": fit.options.seed, "starts": fit.estimate.starts, "component_fits": each}


def record(fit: Fitted) -> dict[str, Any]:
    return {
        "model": fit._single_model.name,
        **figures(fit),
        "dimension": fit.dimension,
        "items": list(fit.items),
        "order": order_kind(fit),
        "total": fit.total,
        "on_boundary": fit.on_boundary,
        "facial_set_size": finite(fit.facial_set_size),
        "method": fit.method,
        "iterations": fit.iterations,
        "maxima": list(fit.estimate.maxima),
        "determined_places": fit.determined_places if fit.items else None,
        "prior": fit.options.prior,
        "components": len(fit.weights),
        "weights": fit.weights.tolist(),
        **_component_record(fit),
        **({"worths": fit._worths.to_list()} if _shows_worths(fit) else {}),
        **data_record(fit),
        "notes": notes(fit),
    }


def fit_table(fits: Sequence[Fitted]) -> Table:
    return {
        "model": [fit.name for fit in fits],
        "order": [order_kind(fit) for fit in fits],
        **{name: [figures(fit)[name] for fit in fits] for name in _FIGURES},
        **{name: [getattr(fit, name) for fit in fits] for name in ("dimension", "on_boundary")},
        "items": [", ".join(fit.items) for fit in fits],
    }


def parameter_table(fit: Fitted) -> Table:
    names, estimates, errors, _ = fit._parameters
    return {"parameter": names, "estimate": estimates.tolist(), "standard_error": errors.tolist()}


def every_parameter(fit: Fitted) -> Table:
    table = {name: list(column) for name, column in parameter_table(fit).items()}
    table["status"] = ["estimated"] * len(table["parameter"])
    for status, names in fit._parameters.others.items():
        table["parameter"] += names
        for column, value in (("estimate", 0.0 if status == HELD else np.nan), ("standard_error", np.nan)):
            table[column] += [value] * len(names)
        table["status"] += [status] * len(names)
    return table


def flat_table(fit: Fitted) -> Table:
    """Return a row for each parameter, and at least one, with the figures of the whole fit beside it."""
    parameters = {name: list(column) or [None] for name, column in parameter_table(fit).items()}
    figures = {name: list(column) * len(parameters["parameter"]) for name, column in fit_table([fit]).items()}
    return {"model": figures["model"], **parameters, **figures}


def residual_counts(fit: Fitted) -> tuple[Array, Array, Array, Callable[[int], str]]:
    """Return observed and expected counts, residuals, and a function that names a cell.

    All cells are listed for a matrix and for complete ballots on a few items, else the observed ones.
    """
    data, model = fit.data, fit.model
    if not isinstance(data, Ballots):
        assert isinstance(model, ToricModel)
        outcomes = model.outcomes
        observed, name = data, lambda cell: str(outcomes[cell])
    elif data.is_complete and data.n <= _LISTED_ITEMS:
        listed = fit._orderings()
        observed, name = (
            np.zeros(len(listed), data.weighted_counts.dtype),
            lambda cell: spelled(fit.items, listed[cell]),
        )
        observed[
            model._columns_of(data.orderings)
            if isinstance(model, RankingModel)
            else lexicographic_index(data.orderings)
        ] = data.weighted_counts
    else:
        cells = fit._cells
        meaningless = cells.hopelessly_sparse & (cells.expected < _LEAST_EXPECTED)
        return (
            cells.observed,
            cells.expected,
            np.where(meaningless, np.nan, cells.residuals),
            partial(_cell_name, data, cells),
        )
    expected = fit.total * np.exp(fit._outcome_logs())
    return observed, expected, (observed - expected) / np.sqrt(np.where(expected > 0, expected, 1)), name


def _cell_name(ballots: Ballots, cells: Cells, cell: int) -> str:
    """A stage of a partial ballot is named by its choices, after the beginning that they follow."""
    if cells.rows is None or cells.spans is None:
        return ballots.describe(cell)
    (start, end), row = cells.spans[cell], cells.rows[cell]
    head, choices = (
        spelled(ballots.items, ballots.orderings[row, a:b], ballots.tied[row, a:b])
        for a, b in ((0, start), (start, end))
    )
    return f"{head}, then {choices}" if start else choices


def residual_table(fit: Fitted) -> Table:
    observed, expected, residuals, name = residual_counts(fit)
    columns = {"observed": observed, "expected": expected, "residual": residuals}
    return {"outcome": list(map(name, range(len(observed))))} | {k: v.tolist() for k, v in columns.items()}


def marginal_table(fit: Fitted) -> Table:
    items, marginals = fit._require_ballots().items, fit._law.place_marginals()
    return {"item": items} | {f"place {k}": column for k, column in enumerate(marginals.T.tolist(), 1)}


def tables(fit: Fitted) -> dict[str, Table]:
    marginals = {"place marginals": marginal_table(fit)} if fit.items else {}
    others = sum(map(len, fit._parameters.others.values()))
    return {
        "fit": fit_table([fit]),
        "parameters": parameter_table(fit),
        **({"every parameter": every_parameter(fit)} if 0 < others <= _OTHERS_SAVED else {}),
        **(fit._worths._sheets() if _shows_worths(fit) else {}),
        **mixture_report.sheets(fit),
        **marginals,
        "residuals": residual_table(fit),
        "notes": {"note": notes(fit)},
    }


def weight_notes(fit: Fitted) -> list[str]:
    weighted = (
        "The estimates use the survey weights, scaled to a mean of 1. There are no standard errors or tests, which "
        "would need the survey's design, and AIC and BIC are only rough guides."
    )
    return [] if fit._has_errors else [weighted]


def data_notes(fit: Fitted) -> list[str]:
    """Say what became of the data, and which claim about partial ballots is the one being judged."""
    if (ballots := fit.ballots) is None:
        return []
    found = ballots.provenance.notes() + weight_notes(fit)
    if ballots.partial == "subset":
        found.append("The model is judged within each subset, and which items a ballot ranks is taken as given.")
    elif fit.length_test:
        found.append("The model is judged by which item comes next on the ballots that go on, wherever they stop.")
        found.append(str(fit.length_test))
    return found


def estimate_notes(fit: Fitted) -> list[str]:
    found = list(fit.estimate.notes)
    if fit.items and (places := fit.determined_places) < len(fit.items):
        found.append(f"The ballots determine the law of only the first {counted(places, 'place')} of {len(fit.items)}.")
    return found


def notes(fit: Fitted) -> list[str]:
    if fit.part_of:
        return weight_notes(fit) + estimate_notes(fit) + list(fit.part_of[0].estimate.notes)
    found = data_notes(fit) + estimate_notes(fit) + mixture_report.notes(fit)
    if fit.order_search:
        found.append(f"The order of the items was chosen from the data, by {fit.order_search}.")
        found += ["It is the best order for one component."] * (len(fit.weights) > 1)
    if fit._cells.hopelessly_sparse:
        found.append(SPARSE)
    if fit.on_boundary and len(fit.weights) == 1:
        some = (
            "some"
            if fit._cells.hopelessly_sparse or fit.length_test or finite(fit.facial_set_size) is None
            else f"{fit.facial_set_size:,}"
        )
        found.append(
            f"The MLE lies on the boundary: only {some} outcomes have positive probability, and df counts only those."
        )
    if fit._no_p_value_because:
        advice = f"; {EXACT_TEST}" * (fit.df > 0 and not fit._is_weighted)
        found.append(f"No chi-squared p-value, as {fit._no_p_value_because}{advice}.")
    return found


def data_title(fit: Fitted) -> str:
    if fit.ballots is None:
        return f"{fit.total:,} observations in {len(fit.data):,} cells"
    return fit.ballots.summary().title


def summary(fit: Fitted) -> Summary:
    steps = f", {fit.iterations:,} iterations" if fit.iterations else ""
    facts = [("items", listing(fit.items))] * bool(fit.items) + [
        ("log-likelihood", figure(fit.log_likelihood)),
        *[fact for fact in zip(("Pearson", "deviance", "df"), goodness_texts(fit), strict=True) if fact[1] != "-"],
        *[("p-value", p_text(fit.p_value))] * (fit.p_value is not None),
        ("AIC", figure(fit.aic)),
        ("BIC", figure(fit.bic)),
        ("free parameters", f"{fit.free_parameters:,}"),
        ("method", fit.method + steps),
    ]
    title = f"Fit of {fit.name} to {data_title(fit)}"
    if fit.part_of:
        whole, bloc = fit.part_of
        title = f"Component {bloc + 1} of the {whole.name}, with weight {whole.weights[bloc]:.4f}"
        facts = facts[:1]
    if _shows_worths(fit):
        worths = fit._worths.summary()
        return replace(worths, title=title, facts=facts, notes=[*worths.notes, *notes(fit)])
    if len(fit.weights) > 1:
        return replace(mixture_report.summary(fit), title=title, facts=facts, notes=notes(fit))
    if fit.free_parameters >= ROWS_SHOWN or not len(fit._parameters.names):
        return Summary(title, facts, notes=notes(fit))
    names, estimates, errors, others = fit._parameters
    rows = [(name, figure(a, 4), figure(b, 4)) for name, a, b in zip(names, estimates, errors, strict=True)]
    rest = [_others_note(status, each) for status, each in others.items() if len(each)]
    return Summary(title, facts, ["parameter", "estimate", "standard error"], rows, notes=rest + notes(fit))


def _others_note(status: str, names: Sequence[str]) -> str:
    more = f"; and {len(names) - _OTHERS_NAMED:,} more, which parameters(every=True) and a .xlsx file list"
    return f"{_OTHER_WORDS[status]}: {'; '.join(names[:_OTHERS_NAMED])}{more * (len(names) > _OTHERS_NAMED)}."


def summaries(fit: Fitted) -> list[Summary]:
    return [summary(fit), mixture_report.bic_summary(fit)] if fit.candidates else [summary(fit)]
