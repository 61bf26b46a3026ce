"""Newton's method on the faces of a model: down to the facial set, and from several starts."""

from dataclasses import replace

import numpy as np

from toricperm.errors import CouldNotFinish, Stopped
from toricperm.estimation.newton import Maximum, independent_part, maximise
from toricperm.estimation.toric import facial
from toricperm.estimation.toric.family import Face, Family
from toricperm.estimation.toric.likelihood import Likelihood
from toricperm.estimation.toric.observations import Observations
from toricperm_backends.sparse_rows import Array

_LEAST_SQUARES_PARAMETERS = 2500
_SAME_MAXIMUM = 1e-3
_VANISHED = 1e-5


def _climb(face: Face, observed: Observations, start: Array | None = None) -> Maximum:
    start = np.zeros(len(face.columns)) if start is None else start
    return maximise(Likelihood(face.statistics, face.live, observed), start)


def on_facial_set(family: Family, observed: Observations) -> tuple[Face, Maximum]:
    """Newton's method usually proves that the data are interior. If it cannot, a linear programme decides."""
    support = observed.support()
    face, start, steps = family.face(facial.candidate_edges(family, support)), None, 0
    while True:
        maximum = _climb(face, observed, start)
        maximum = replace(maximum, iterations=steps + maximum.iterations)
        settled = family.kind or (face.live == support).all()
        if settled or facial.proves_interior(face, observed.counts, observed.total, maximum):
            return face, maximum
        flows = family.graph.flows(family.graph.backward(face.weights(maximum.theta))[1])
        smaller = facial.smaller_face(face, support, likely=flows * observed.total > _VANISHED)
        if smaller is None:
            return face, maximum
        face, start = smaller, _nearest(smaller, face.weights(maximum.theta))
        steps = maximum.iterations


def from_several_starts(
    family: Family, observed: Observations, starts: int
) -> tuple[Face, Maximum, tuple[float, ...], int]:
    """A maximum also fits the ballots as the model completes them, so it lies on the face of their edges.

    Return the best maximum with its face, the values of all of them, and the number of starts that failed.
    """
    face = family.face(facial.candidate_edges(family, observed.support()))
    rng, size = np.random.default_rng(0), len(face.columns)
    spread = 1 / np.sqrt(max(face.statistics.nnz / family.graph.edges, 1))
    found, failure = [], None
    for index in range(starts):
        try:
            found.append(_climb(face, observed, rng.normal(0, spread, size) * (index > 0)))
        except Stopped:
            raise
        except CouldNotFinish as error:
            failure = error
    if not found:
        raise CouldNotFinish(f"{failure}, from any of {starts} starts; the ballots may be too short for this model")
    maxima = distinct([maximum.value for maximum in found])
    best = next(maximum for maximum in found if maximum.value > maxima[0] - 1e-5)
    while smaller := _limit(face, observed, best):
        face, best = smaller
    return face, best, maxima, starts - len(found)


def distinct(values: list[float]) -> tuple[float, ...]:
    values = sorted(values, reverse=True)
    return tuple(v for i, v in enumerate(values) if not i or values[i - 1] - v > _SAME_MAXIMUM)


def _limit(face: Face, observed: Observations, maximum: Maximum) -> tuple[Face, Maximum] | None:
    """Move to the face that the parameters run off to, if there is one and it fits as well."""
    chances = Likelihood(face.statistics, face.live, observed).chances(maximum.theta)
    support = observed.support(usable=chances > _VANISHED) & face.live
    smaller = facial.facial_face(face.family, face.family.graph.on_paths(support))
    if smaller.live.sum() >= face.live.sum():
        return None
    try:
        polished = _climb(smaller, observed, _nearest(smaller, face.weights(maximum.theta)))
    except Stopped:
        raise
    except CouldNotFinish:
        return None
    polished = replace(polished, iterations=maximum.iterations + polished.iterations)
    return (smaller, polished) if polished.value > maximum.value - _SAME_MAXIMUM else None


def _nearest(face: Face, weights: Array) -> Array:
    if len(face.columns) <= _LEAST_SQUARES_PARAMETERS:
        return face.parameters_of(weights)
    graph = face.family.graph
    flows = graph.flows(graph.backward(weights + face.barrier)[1])
    return _climb(face, Observations.of_counts(graph, flows * 1e6)).theta


def determined(face: Face, observed: Observations, theta: Array, longest: int) -> int:
    likelihood = Likelihood(face.statistics, face.live, observed)
    if not likelihood.dense:
        return face.determined_by_top(longest)
    point = likelihood(theta)
    return len(independent_part(point.information(), point.scale, 1e-8))
