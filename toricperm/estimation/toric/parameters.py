"""The parameters of a fitted toric model that the data determine, with their standard errors.

Each function returns the statistics that the parameters belong to, their estimates and their errors.
"""

import numpy as np

from toricperm.combinatorics.graphs.path_graph import PathGraph
from toricperm.data.ballots import Ballots
from toricperm.estimation.estimate import Law
from toricperm.estimation.newton import independent_part, null_space
from toricperm.estimation.toric.climbing import INFORMATION_TOLERANCE
from toricperm.estimation.toric.family import Family
from toricperm.estimation.toric.law import PathLaw
from toricperm.estimation.toric.likelihood import Likelihood
from toricperm.estimation.toric.observations import Observations
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

# A parameter that moves more than this along a flat direction of unit length is not determined.
_STILL = 1e-4


def transition_parameters(graph: PathGraph, ballots: Ballots) -> tuple[Array, Array, Array]:
    """Return the chance of each edge that was taken, but for the last out of each node."""
    sources, counts = graph.sources, Observations.of(graph, ballots).counts
    edges = np.flatnonzero(counts)
    edges = edges[:-1][np.diff(sources[edges]) == 0]
    leaving = np.bincount(sources, counts)[sources[edges]]
    chances = counts[edges] / leaving
    return edges, chances, np.sqrt(chances * (1 - chances) / leaving)


def log_linear_parameters(
    family: Family, law: Law, data: Ballots | Array, budget: Budget
) -> tuple[Array, Array, Array]:
    """Return the coefficients of independent statistics, with errors from the observed information."""
    assert isinstance(law, PathLaw)
    observed = Observations.of(family.graph, data)
    face, theta = family.face_of(law.log_chances, budget)
    point = Likelihood(face.statistics, face.live, observed, budget)(theta)
    information, flat = point.information(), np.zeros((len(theta), 0))
    kept = np.flatnonzero(point.scale > 0)
    if not observed.complete:
        kept = independent_part(information, point.scale, INFORMATION_TOLERANCE)
        flat = null_space(information, point.scale, INFORMATION_TOLERANCE)
    # Any generalised inverse gives the right error to a parameter that is determined.
    inverse = np.linalg.inv(information[np.ix_(kept, kept)])
    if face.to_model is None:
        variances = np.bincount(kept, inverse.diagonal(), len(theta))
    else:
        theta, flat, mixed = face.to_model @ theta, face.to_model @ flat, face.to_model[:, kept]
        variances = (mixed @ inverse * mixed).sum(axis=1)
    determined = (abs(flat) <= _STILL * abs(flat).max(axis=0, initial=0)).all(axis=1) & (variances > 0)
    return face.columns[determined], theta[determined], np.sqrt(variances[determined])
