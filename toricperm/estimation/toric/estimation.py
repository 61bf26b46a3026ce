"""The maximum likelihood estimate of a toric model, in the closure of the model."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from toricperm.estimation.estimate import Estimate, choose_method
from toricperm.estimation.toric import climbing, facial
from toricperm.estimation.toric.distribution import PathDistribution
from toricperm.estimation.toric.family import Family
from toricperm.estimation.toric.graph import Graph
from toricperm.estimation.toric.observations import Observations
from toricperm.estimation.toric.parameters import log_linear_parameters, transition_parameters
from toricperm.estimation.toric.scaling import scaled_weights
from toricperm.estimation.toric.tie_breaking import TieBreaker
from toricperm.estimation.toric.transport import transport_weights
from toricperm_backends.sparse_rows import Array

STARTS = 5
_NEWTON_PARAMETERS = 330
_UNDETERMINED = "The ballots do not determine every parameter; what they leave open is filled in arbitrarily."


def estimate_paths(
    family: Family, observed: Observations, longest: int, names: Sequence[str], method: str | None, starts: int
) -> Estimate:
    """`longest` is the greatest length of a ballot, and `names` are the items'."""
    allowed = ["newton"] + ["ips"] * observed.complete
    if family.kind and observed.has_ties:
        allowed = ["em", "newton"] if family.dimension > _NEWTON_PARAMETERS else ["newton", "em"]
    elif family.kind == "L":
        allowed.insert(0, "closed form")
    method = choose_method(method, allowed, family.model.name)
    graph, counts = family.graph, observed.counts
    maxima: tuple[float, ...] = ()
    iterations = failed = 0
    if method == "closed form":
        weights, free = _closed_form(graph, counts)
    elif method == "em":
        breaker, rng = TieBreaker(family, observed), np.random.default_rng(0)
        climbs = [breaker.climb(rng, float(index > 0)) for index in range(starts)]
        _, counts, iterations = max(climbs, key=lambda climb: climb[0])
        maxima = climbing.distinct([climb[0] for climb in climbs])
        weights, free, *_ = _closed_form(graph, counts) if family.kind == "L" else transport_weights(family, counts)
    elif method == "ips":
        face = facial.facial_face(family, observed.support())
        (weights, iterations), free = scaled_weights(face, counts, observed.total), len(face.columns)
    elif family.kind == "S" and not observed.has_ties:
        weights, free, iterations = transport_weights(family, counts)
    else:
        if observed.complete:
            face, maximum = climbing.on_facial_set(family, observed)
        else:
            face, maximum, maxima, failed = climbing.from_several_starts(family, observed, starts)
        weights, iterations = face.weights(maximum.theta), maximum.iterations
        free = len(face.columns) if observed.complete else climbing.determined(face, observed, maximum.theta, longest)
    law = PathDistribution(graph, weights)
    boundary = not law.live.all()
    notes = [f"{failed} of {starts} starts did not converge, and may have led higher."] * bool(failed)
    if not observed.complete and free < len(family.face(law.live).columns):
        notes.append(_UNDETERMINED)
    if method == "em":
        notes.append("The count of free parameters is an upper bound, as ties may hide some of them.")
    if method == "closed form":
        parameters = partial(transition_parameters, family, counts, names)
    else:
        parameters = partial(log_linear_parameters, family, law, observed, names)
    dimension = _dimension(family, longest) if boundary else free
    return Estimate(law, method, free, dimension, parameters, iterations, boundary, maxima, tuple(notes))


def _dimension(family: Family, longest: int) -> int:
    return family.dimension if longest >= family.graph.length else family.whole.determined_by_top(longest)


def _closed_form(graph: Graph, counts: Array) -> tuple[Array, int]:
    """Under L, the chance of an edge is its share of the ballots that go on from its source.

    Where none does, the edges are equally likely. Return the log-weights and the number of free parameters.
    """
    leaving = np.bincount(graph.sources, counts, graph.nodes)
    shares = np.where(leaving[graph.sources] > 0, counts, 1.0)
    shares /= np.bincount(graph.sources, shares, graph.nodes)[graph.sources]
    weights = np.log(shares, where=shares > 0, out=np.full(graph.edges, -np.inf))
    return weights, int(np.count_nonzero(counts) - np.count_nonzero(leaving))
