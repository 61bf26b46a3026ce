"""From the user's words to a statistic. The default depends only on the numbers of items and ballots."""

from __future__ import annotations

from math import perm
from typing import Any

import numpy as np

from toricperm.algebra.design import columns_at
from toricperm.data.labels import label_positions
from toricperm.data.matrices import labelled
from toricperm.errors import InputError
from toricperm.inference.exact import costs
from toricperm.inference.exact.kendall_kernel import KendallKernel
from toricperm.inference.exact.listing import list_cells
from toricperm.inference.exact.statistics import (
    Deviance,
    Kernel,
    LikelihoodRatio,
    Pearson,
    Probability,
    RatioOfCounts,
    Statistic,
    UsersStatistic,
)
from toricperm.inference.fitted import Fitted
from toricperm.models.base import Model, ToricModel
from toricperm.models.containment import contains
from toricperm.models.matrix_model import matrix_model
from toricperm.models.named_tables import NamedTableModel
from toricperm.models.ranking_model import ModelOfRankings
from toricperm.models.rankings.named import NamedModel
from toricperm.models.rankings.registry import is_nested, known_name, named_model, toric_names

_PLAIN = {each.name: each() for each in (Deviance, Pearson, Probability)}
STATISTICS = (*_PLAIN, Kernel.name)


def default_statistic(fit: Fitted) -> Statistic:
    if ballots := fit.ballots:
        possible = sum(perm(ballots.n, length) for length in np.unique(ballots.lengths).tolist())
        if ballots.total < costs.BALLOTS_A_CELL_FOR_DEVIANCE * possible:
            return Kernel(KendallKernel.of(ballots))
    return Deviance()


def _on_outcomes_of(model: Model, matrix: Any) -> ToricModel:
    """Return the model of a matrix, with its columns in the order of the model's if both have names."""
    table = labelled(matrix)
    if not (table.column_names and isinstance(model, ToricModel) and not isinstance(model.outcomes, range)):
        return matrix_model(table.numbers)
    positions = label_positions(table.column_names, model.outcomes, "a column of the larger matrix")
    return matrix_model(columns_at(table.numbers, np.argsort(positions)))


def _larger_model(model: Model, against: Any) -> ToricModel:
    of_rankings = isinstance(model, ModelOfRankings)
    if isinstance(against, str) and isinstance(model, ModelOfRankings):
        against = named_model(known_name(against), model.n, model.predecessors)
    elif isinstance(against, str) and isinstance(model, NamedTableModel):
        against = model.with_terms(against)
    elif not isinstance(against, str | Model):
        against = _on_outcomes_of(model, against)
    if isinstance(against, str) or isinstance(against, ModelOfRankings) != of_rankings:
        raise InputError("a model of rankings is tested against a model of rankings, and a matrix against a matrix")
    if isinstance(model, NamedModel) and isinstance(against, NamedModel) and against.predecessors == model.predecessors:
        nested = is_nested(model.name, against.name) and against.n == model.n
    else:
        nested = isinstance(model, ToricModel) and isinstance(against, ToricModel) and contains(against, model)
    if not (nested and isinstance(against, ToricModel)):
        known = [other for other in toric_names() if isinstance(model, NamedModel) and is_nested(model.name, other)]
        advice = f"; those that do are {', '.join(known)}" if known else ""
        raise InputError(f"{against.name} is not a larger model that contains {model.name}{advice}")
    return against if of_rankings else _in_order_of(model, against)


def _in_order_of(model: Model, larger: ToricModel) -> ToricModel:
    """The larger model is fitted to the same vector of counts, so outcomes of the same names must be in one order."""
    assert isinstance(model, ToricModel)
    if isinstance(model, NamedTableModel) and isinstance(larger, NamedTableModel) and model.factors != larger.factors:
        raise InputError("the two models must have the same factors, in the same order")
    own, theirs = (list(map(str, each.outcomes)) for each in (model, larger))
    if own == theirs or set(own) != set(theirs):
        return larger
    return matrix_model(columns_at(larger.design, np.array(label_positions(own, theirs))), name=larger.name)


def choose_statistic(fit: Fitted, statistic: Any, against: Any) -> Statistic:
    if against is not None:
        if statistic is not None:
            raise InputError("a test against a larger model uses the likelihood ratio, so it takes no other statistic")
        larger = _larger_model(fit.model, against)
        listing = None if fit.ballots else list_cells(fit)
        return RatioOfCounts.of(larger, listing) if listing else LikelihoodRatio(larger)
    if statistic is None:
        return default_statistic(fit)
    if callable(statistic):
        return UsersStatistic(statistic)
    name = str(statistic).strip().lower().replace("fisher", Probability.name)
    if name not in STATISTICS:
        raise InputError(f'there is no statistic "{statistic}"; the statistics are {", ".join(STATISTICS)}')
    return _PLAIN.get(name) or Kernel(KendallKernel.of(fit._require_ballots()))
