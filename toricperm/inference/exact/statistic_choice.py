"""From the user's words to a statistic. The default depends only on the numbers of items and ballots."""

from math import perm
from typing import Any

import numpy as np

from toricperm.errors import InputError
from toricperm.inference.comparison import is_nested
from toricperm.inference.exact import statistics
from toricperm.inference.exact.kendall_kernel import KendallKernel
from toricperm.inference.exact.statistics import Statistic
from toricperm.inference.fit_result import Fit
from toricperm.inference.fitting import fitted_name
from toricperm.models.base import ToricModel
from toricperm.models.containment import contains
from toricperm.models.matrix_model import matrix_model
from toricperm.models.ranking_model import RankingModel
from toricperm.models.rankings.path_model import PathModel
from toricperm.models.rankings.registry import MODEL_NAMES

_PLAIN = {each.name: each() for each in (statistics.Deviance, statistics.Pearson, statistics.Probability)}
_BALLOTS_A_CELL = 5
STATISTICS = (*_PLAIN, "kernel")


def default_statistic(fit: Fit) -> Statistic:
    """The deviance sees only repeated ballots, so it needs several ballots for each possible one."""
    if ballots := fit.ballots:
        lengths = np.unique(ballots.lengths).tolist()
        possible = sum(perm(ballots.n, length) for length in lengths)
        if ballots.total < _BALLOTS_A_CELL * possible:
            return statistics.Kernel(KendallKernel.of(ballots))
    return _PLAIN["deviance"]


def _larger_model(fit: Fit, against: Any) -> ToricModel:
    predecessors = fit.model.predecessors if isinstance(fit.model, RankingModel) else None
    larger: ToricModel | None
    if isinstance(against, str):
        name, n = fitted_name(against), fit.require_ballots().n
        larger = PathModel(n, name, predecessors=predecessors) if name in MODEL_NAMES else None
    else:
        larger = against if isinstance(against, ToricModel) else matrix_model(against)
        name = larger.name
        if isinstance(larger, RankingModel) != bool(fit.items):
            raise InputError("a model of rankings is tested against a model of rankings, and a matrix against a matrix")
    named = fit.model is None or isinstance(fit.model, PathModel)
    if named and isinstance(larger, PathModel | None) and (not larger or larger.predecessors == predecessors):
        nested = is_nested(fit.name, name)
    else:
        nested = bool(fit.model and larger and contains(larger, fit.model))
    if not (nested and larger):
        known = [other for other in MODEL_NAMES if named and is_nested(fit.name, other)]
        advice = f"; those that do are {', '.join(known)}" if known else ""
        raise InputError(f"{name} is not a larger model that contains {fit.name}{advice}")
    return larger


def choose_statistic(fit: Fit, statistic: Any, against: Any) -> Statistic:
    if against is not None:
        if statistic is not None:
            raise InputError("a test against a larger model uses the likelihood ratio, so it takes no other statistic")
        return statistics.LikelihoodRatio(_larger_model(fit, against))
    if statistic is None:
        return default_statistic(fit)
    if callable(statistic):
        return statistics.UsersStatistic(statistic)
    name = str(statistic).strip().lower()
    if name not in STATISTICS:
        raise InputError(f'there is no statistic "{statistic}"; the statistics are {", ".join(STATISTICS)}')
    return statistics.Kernel(KendallKernel.of(fit.require_ballots())) if name == "kernel" else _PLAIN[name]
