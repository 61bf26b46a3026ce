"""The components of a mixture, as text and tables."""

from __future__ import annotations

from typing import Any

import numpy as np

from toricperm._core.display import Summary
from toricperm._core.wording import shortened
from toricperm._io.spreadsheets import Table
from toricperm.inference.fitted import Fitted
from toricperm.inference.printing import figure, finite
from toricperm_backends.sparse_rows import Array

NO_TEST = "The number of components has no chi-squared test, as that law does not hold for it; judge it by BIC."
_PARAMETERS_SUMMARISED = 700  # The errors of more would cost more than a start of the fit.
_LEADERS = 6


def mean_places(fit: Fitted) -> Array:
    """Return each item's mean place. The places that the data leave open count as their own mean."""
    marginals, known = fit._law.place_marginals(), fit.determined_places
    first = np.nan_to_num(marginals[:, :known])
    return first @ np.arange(1, known + 1) + (1 - first.sum(axis=1)) * (known + 1 + len(marginals)) / 2


def profile(part: Fitted) -> dict[str, Any]:
    """Return what says most about a component, whatever its model."""
    firsts = part._law.place_marginals()[:, 0]
    return {"mean_places": mean_places(part).tolist(), "first_places": list(map(finite, firsts.tolist()))}


def membership_table(fit: Fitted) -> Table:
    ballots = fit._require_ballots()
    shares = {f"component {bloc}": column for bloc, column in enumerate(fit._memberships.T.tolist(), 1)}
    return {
        "ballot": list(map(ballots.describe, range(len(ballots.counts)))),
        "count": ballots.counts.tolist(),
    } | shares


def bic_table(fit: Fitted) -> Table:
    rows = fit.candidates or [(len(fit.weights), fit.log_likelihood, fit.dimension, fit.bic)]
    return dict(zip(("components", "log_likelihood", "dimension", "bic"), zip(*rows, strict=True), strict=True))


def sheets(fit: Fitted) -> dict[str, Table]:
    found = {"BIC": bic_table(fit)} if fit.candidates else {}
    if len(fit.weights) == 1:
        return found
    places = {f"component {bloc}": mean_places(part).tolist() for bloc, part in enumerate(fit.components, 1)}
    return found | {"mean places": {"item": fit.items} | places, "memberships": membership_table(fit)}


def notes(fit: Fitted) -> list[str]:
    found = [NO_TEST] * bool(fit.candidates or len(fit.weights) > 1)
    if len(fit.candidates) > 1 and len(fit.weights) == fit.candidates[-1][0]:
        found.append("BIC is least at the most components that were tried, so more may do better.")
    if len(fit.weights) > 1 and fit.on_boundary:
        found.append("The estimate lies on the boundary: some component, or some ballot in one, has next to no chance.")
    return found


def summary(fit: Fitted) -> Summary:
    """Return the table of components, for the summary of the fit to take over."""
    known = fit._has_errors and len(fit.weights) * fit.components[0].dimension <= _PARAMETERS_SUMMARISED
    errors = fit._errors.of_weights() if known else np.full(len(fit.weights), np.nan)
    rows = []
    for bloc, part in enumerate(fit.components):
        places = mean_places(part)
        leaders = [f"{shortened(fit.items[i], 20)} {places[i]:.1f}" for i in np.argsort(places)[:_LEADERS]]
        text = ", ".join(leaders) + ", ..." * (len(places) > _LEADERS)
        rows.append([str(bloc + 1), figure(fit.weights[bloc], 4), figure(errors[bloc], 4), text])
    return Summary("", (), ["component", "weight", "standard error", "items by mean place"], rows)


def bic_summary(fit: Fitted) -> Summary:
    rows = [
        [str(count), figure(value), f"{size:,}", figure(bic, 1), "least" * (count == len(fit.weights))]
        for count, value, size, bic in fit.candidates
    ]
    return Summary("The number of components", (), ["components", "log-likelihood", "parameters", "BIC", ""], rows)
