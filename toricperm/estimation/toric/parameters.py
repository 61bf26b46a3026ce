"""The identifiable parameters of a fitted toric model, with their standard errors."""

import re
from collections.abc import Sequence

import numpy as np

from toricperm._core.lazy_sequence import LazySequence
from toricperm.estimation.estimate import Parameters
from toricperm.estimation.newton import independent_part
from toricperm.estimation.toric.distribution import PathDistribution
from toricperm.estimation.toric.family import Family
from toricperm.estimation.toric.likelihood import Likelihood
from toricperm.estimation.toric.observations import Observations
from toricperm.models.rankings.path_model import PathModel
from toricperm_backends.sparse_rows import Array

# Where the label of a statistic holds the numbers of items.
_ITEM_NUMBERS = {
    "L": r"\d+",
    "S": r"\d+",
    "inversion": r"\d+",
    "birkhoff": r"^\d+",
    "bi-S": r"(?<=items )1|\d+(?= in places)",
    "bi-L": r"(?<=[<=>] )\d+|(?<=below )\d+|(?<=and )\d+",
}


def _labels(family: Family, columns: Array, items: Sequence[str]) -> list[str]:
    model = family.model
    statistics, wanted = model.statistics, columns.tolist()
    labels = statistics.make(wanted) if isinstance(statistics, LazySequence) else [statistics[c] for c in wanted]
    if not isinstance(model, PathModel):
        return labels
    numbers = re.compile(_ITEM_NUMBERS[model.kind])
    return [numbers.sub(lambda number: items[int(number[0]) - 1], label) for label in labels]


def transition_parameters(family: Family, counts: Array, items: Sequence[str]) -> Parameters:
    """Return the chance of each edge of L that was taken, but for the last out of each set."""
    sources, edges = family.graph.sources, np.flatnonzero(counts)
    edges = edges[:-1][np.diff(sources[edges]) == 0]
    leaving = np.bincount(sources, counts)[sources[edges]]
    chances = counts[edges] / leaving
    names = [f"P({label})" for label in _labels(family, edges, items)]
    return Parameters(names, chances, np.sqrt(chances * (1 - chances) / leaving))


def log_linear_parameters(
    family: Family, law: PathDistribution, observed: Observations, items: Sequence[str]
) -> Parameters:
    """Return the coefficients of independent statistics, with errors from the observed information."""
    face = family.face(law.live)
    theta, likelihood = face.parameters_of(law.log_chances), Likelihood(face.statistics, face.live, observed)
    point = likelihood(theta)
    information = point.information()
    kept = np.arange(len(theta)) if observed.complete else independent_part(information, point.scale, 1e-8)
    covariance = np.linalg.inv(information[np.ix_(kept, kept)])
    if face.to_model is not None:
        theta, covariance = face.to_model @ theta, face.to_model @ covariance @ face.to_model.T
    return Parameters(_labels(face.family, face.columns[kept], items), theta[kept], np.sqrt(covariance.diagonal()))
