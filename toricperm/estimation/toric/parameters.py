"""The parameters of a fitted toric model that the data determine, with their standard errors.

Each function returns the statistics that the parameters belong to, their estimates and their errors.
"""

import numpy as np

from toricperm.combinatorics.graphs.path_graph import PathGraph
from toricperm.data.ballots import Ballots
from toricperm.estimation.estimate import HELD, REMAINDER, UNDETERMINED, UNSEEN, Law
from toricperm.estimation.newton import independent_part, null_space
from toricperm.estimation.toric.climbing import INFORMATION_TOLERANCE
from toricperm.estimation.toric.family import Face, Family
from toricperm.estimation.toric.law import PathLaw
from toricperm.estimation.toric.likelihood import Likelihood
from toricperm.estimation.toric.observations import Observations
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

# A parameter that moves more than this along a flat direction of unit length is not determined.
_STILL = 1e-4
_ROUNDING = 1e-14  # The share of the information that floating point cannot tell from none.


def transition_parameters(graph: PathGraph, ballots: Ballots) -> tuple[Array, Array, Array, dict[str, Array]]:
    """Return the chance of each edge that was taken, but for the last out of each node, and the other edges."""
    sources, counts = graph.sources, Observations.of(graph, ballots).counts
    taken, leaving = np.flatnonzero(counts), np.bincount(sources, counts)[sources]
    last = np.append(np.diff(sources[taken]) != 0, True)
    edges = taken[~last]
    chances = counts[edges] / leaving[edges]
    others = {REMAINDER: taken[last], UNSEEN: np.flatnonzero((counts == 0) & (leaving > 0))}
    return edges, chances, np.sqrt(chances * (1 - chances) / leaving[edges]), others


def other_statistics(face: Face, determined: Array) -> dict[str, Array]:
    """Return the statistics without an estimate, under the reason. `determined` marks columns of the face."""
    family = face.family
    occurs = face.live.astype(float) @ family.statistics > 0
    if family.seen:
        # The arbitrary ways on from the ends of the ballots stand for no parameters.
        real = family.graph.flows(np.where(family.seen.unknown[family.graph.sources], 0.0, 1.0)) > 0
        rest = np.setdiff1d(np.flatnonzero(real.astype(float) @ family.statistics), face.columns)
    else:
        rest = np.setdiff1d(np.arange(len(occurs)), face.columns)
    return {HELD: rest[occurs[rest]], UNSEEN: rest[~occurs[rest]], UNDETERMINED: face.columns[~determined]}


def log_linear_parameters(
    family: Family, law: Law, data: Ballots | Array, budget: Budget
) -> tuple[Array, Array, Array, dict[str, Array]]:
    """Return the coefficients of independent statistics, with errors from the observed information, and the others."""
    assert isinstance(law, PathLaw)
    observed = Observations.of(family.graph, data)
    face, theta = family.face_of(law.log_chances, budget)
    point = Likelihood(face.statistics, face.live, observed, budget)(theta)
    information, flat = point.information(), np.zeros((len(theta), 0))
    kept = np.flatnonzero(point.scale > 0)
    # Even complete data can leave a direction flat, where some fitted counts are below the rounding error.
    if not observed.complete or len(independent_part(information, point.scale, _ROUNDING)) < len(kept):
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
    errors = np.sqrt(variances[determined])
    return face.columns[determined], theta[determined], errors, other_statistics(face, determined)
