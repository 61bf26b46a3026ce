"""The maximum likelihood estimate of a toric model, in the closure of the model."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from toricperm.errors import CouldNotFinish
from toricperm.inference.estimate import Estimate, choose_method
from toricperm.inference.newton import Maximum, independent_part, maximise
from toricperm.inference.paths import facial
from toricperm.inference.paths.distribution import PathDistribution
from toricperm.inference.paths.family import Face, Family
from toricperm.inference.paths.likelihood import Likelihood
from toricperm.inference.paths.observations import Observations
from toricperm.inference.paths.parameters import log_linear_parameters, transition_parameters
from toricperm.inference.paths.scaling import scaled_weights
from toricperm_backends.sparse_rows import Array

STARTS = 5
_SAME_MAXIMUM = 1e-3
_VANISHED = 1e-5
_UNDETERMINED = "The ballots do not determine every parameter; what they leave open is filled in arbitrarily."


def estimate_paths(
    family: Family,
    observed: Observations,
    longest: int,
    names: Sequence[str],
    method: str | None,
    starts: int,
) -> Estimate:
    """`longest` is the greatest length of a ballot, and `names` are the items'."""
    explicit = family.kind == "L" and isinstance(observed.copies, slice)
    allowed = ["closed form"] * explicit + ["newton"] + ["ips"] * observed.complete
    method = choose_method(method, allowed, family.model.name)
    if method == "closed form":
        return _closed_form(family, observed, longest, names)
    maxima: tuple[float, ...] = ()
    if method == "ips":
        face = facial.facial_face(family, observed.support())
        weights, iterations = scaled_weights(face, observed.counts, observed.total)
        theta = None
    else:
        if observed.complete:
            face, maximum = _on_facial_set(family, observed)
        else:
            face, maximum, maxima = _from_several_starts(family, observed, starts)
        theta, iterations = maximum.theta, maximum.iterations
        weights = face.weights(theta)
    free = len(face.columns) if observed.complete else _determined(face, observed, maximum.theta, longest)
    boundary = not face.live.all()
    return Estimate(
        PathDistribution(family.graph, face.live, weights),
        method,
        free,
        _dimension(family, longest) if boundary else free,
        partial(log_linear_parameters, face, observed, theta, names),
        iterations,
        boundary,
        maxima,
        (_UNDETERMINED,) * (free < len(face.columns)),
    )


def _dimension(family: Family, longest: int) -> int:
    return family.dimension if longest >= family.graph.length else family.whole.determined_by_top(longest)


def _closed_form(family: Family, observed: Observations, longest: int, names: Sequence[str]) -> Estimate:
    """Under L, the chance of an edge is its share of the ballots that go on from its source."""
    graph, counts = family.graph, observed.counts
    leaving = np.bincount(graph.sources, counts, graph.nodes)
    shares = np.where(leaving[graph.sources] > 0, counts, 1.0)
    shares /= np.bincount(graph.sources, shares, graph.nodes)[graph.sources]
    live = shares > 0 if observed.complete and leaving[:-1].all() else graph.on_paths(shares > 0)
    weights = np.log(shares, where=live, out=np.full(graph.edges, -np.inf))
    free = int(np.count_nonzero(counts) - np.count_nonzero(leaving))
    guessed = (live & (counts == 0) & (shares < 1)).any()
    return Estimate(
        PathDistribution(graph, live, weights),
        "closed form",
        free,
        _dimension(family, longest),
        partial(transition_parameters, family, counts, names),
        on_boundary=not live.all(),
        notes=("Where no ballot goes on from a set of items, the rest are taken in random order.",)
        * int(guessed),
    )


def _climb(face: Face, observed: Observations, start: Array | None = None) -> Maximum:
    start = np.zeros(len(face.columns)) if start is None else start
    return maximise(Likelihood(face.statistics, face.live, observed), start)


def _on_facial_set(family: Family, observed: Observations) -> tuple[Face, Maximum]:
    """Newton's method usually proves that the data are interior. If it cannot, a linear programme decides."""
    support = observed.support()
    face = family.face(facial.candidate_edges(family, support))
    while True:
        maximum = _climb(face, observed)
        settled = family.kind or (face.live == support).all()
        if settled or facial.proves_interior(face, observed.counts, observed.total, maximum):
            return face, maximum
        flows = family.graph.flows(family.graph.backward(face.weights(maximum.theta))[1])
        live = facial.smaller_face(face, support, likely=flows * observed.total > _VANISHED)
        if live is None:
            return face, maximum
        face = family.face(live)


def _from_several_starts(
    family: Family, observed: Observations, starts: int
) -> tuple[Face, Maximum, tuple[float, ...]]:
    """A maximum also fits the ballots as the model completes them, so it lies on the face of their edges."""
    face = family.face(facial.candidate_edges(family, observed.support()))
    rng, size = np.random.default_rng(0), len(face.columns)
    spread = 1 / np.sqrt(max(face.statistics.nnz / family.graph.edges, 1))
    found = [_climb(face, observed, rng.normal(0, spread, size) * (index > 0)) for index in range(starts)]
    values = sorted((maximum.value for maximum in found), reverse=True)
    best = next(maximum for maximum in found if maximum.value > values[0] - 1e-5)
    maxima = tuple(v for i, v in enumerate(values) if not i or values[i - 1] - v > _SAME_MAXIMUM)
    while smaller := _limit(face, observed, best):
        face, best = smaller
    return face, best, maxima


def _limit(face: Face, observed: Observations, maximum: Maximum) -> tuple[Face, Maximum] | None:
    """Move to the face that the parameters run off to, if there is one and it fits as well."""
    chances = Likelihood(face.statistics, face.live, observed).chances(maximum.theta)[1]
    support = observed.support(usable=chances > _VANISHED) & face.live
    smaller = facial.facial_face(face.family, face.family.graph.on_paths(support))
    if smaller.live.sum() >= face.live.sum():
        return None
    # Start from the member of the smaller face that is closest to the estimate.
    graph = face.family.graph
    flows = graph.flows(graph.backward(face.weights(maximum.theta) + smaller.barrier)[1])
    try:
        start = _climb(smaller, Observations.of_counts(graph, flows * observed.total)).theta
        polished = _climb(smaller, observed, start)
    except CouldNotFinish:
        return None
    return (smaller, polished) if polished.value > maximum.value - _SAME_MAXIMUM else None


def _determined(face: Face, observed: Observations, theta: Array, longest: int) -> int:
    likelihood = Likelihood(face.statistics, face.live, observed)
    if not likelihood.dense:
        return face.determined_by_top(longest)
    point = likelihood(theta)
    return len(independent_part(point.information(), point.scale, 1e-8))
