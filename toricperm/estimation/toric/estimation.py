"""The maximum likelihood estimate of a toric model, in the closure of the model."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from toricperm.data.ballots import Ballots
from toricperm.estimation.estimate import Estimate, Options
from toricperm.estimation.starts import Starts, until_best_recurs
from toricperm.estimation.toric import climbing, facial
from toricperm.estimation.toric.choices import ChoiceFamily
from toricperm.estimation.toric.family import Family
from toricperm.estimation.toric.listed import ListedFamily
from toricperm.estimation.toric.observations import Observations
from toricperm.estimation.toric.scaling import scaled_weights
from toricperm.estimation.toric.tie_breaking import TieBreaker
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

# Past this many parameters, EM fits a family of choices to tied ballots sooner than Newton's method does.
_NEWTON_PARAMETERS = 330


class _Found(NamedTuple):
    weights: Array
    free_parameters: int
    iterations: int
    undetermined: Array | None = None
    starts: Starts[Any] | None = None


def estimate_paths(family: Family, name: str, data: Ballots | Array, options: Options, budget: Budget) -> Estimate:
    observed = Observations.of(family.graph, data)
    longest = int(data.lengths.max()) if isinstance(data, Ballots) else 1
    method = options.method_among(_methods(family, observed, budget), name)
    if method == "ips":
        face = facial.facial_face(family, observed.support(), budget)
        weights, cycles = scaled_weights(face, observed.counts, observed.total, budget)
        found = _Found(weights, len(face.columns), cycles)
    elif isinstance(family, ChoiceFamily) and method == "em":
        found = _by_em(family, observed, options.starts, budget)
    elif isinstance(family, ChoiceFamily) and method == family.method and not observed.has_ties:
        weights, undetermined, free, iterations = family.from_choices(observed.counts, budget)
        found = _Found(weights, free, iterations, undetermined)
    elif not observed.complete:
        found = _from_several_starts(family, observed, longest, options, budget)
    elif isinstance(family, ListedFamily):
        found = _Found(*family.maximum(observed, budget))
    else:
        face, maximum = climbing.on_facial_set(family, observed, budget)
        found = _Found(face.weights(maximum.theta), len(face.columns), maximum.iterations)
    law = family.law(found.weights, found.undetermined)
    boundary = law.on_boundary
    dimension = dimension_for(family, longest, budget) if boundary else found.free_parameters
    estimate = Estimate(law, method, found.free_parameters, dimension, found.iterations, boundary)
    if starts := found.starts:
        return replace(estimate, maxima=starts.maxima, notes=starts.notes, starts=starts.tried)
    return estimate


def _methods(family: Family, observed: Observations, budget: Budget) -> list[str]:
    """List the methods that can fit these data, the default first."""
    if isinstance(family, ChoiceFamily) and family.seen:
        return ["em" if observed.has_ties else family.method]
    general = ["newton"] + ["ips"] * observed.complete
    if not isinstance(family, ChoiceFamily):
        return general
    if observed.has_ties:
        return (
            ["em", "newton"]
            if dimension_for(family, family.graph.length, budget) > _NEWTON_PARAMETERS
            else ["newton", "em"]
        )
    return list(dict.fromkeys([family.method, *general]))


def dimension_for(family: Family, longest: int, budget: Budget) -> int:
    """Count the parameters of the whole model that ballots of up to so many places can determine."""
    if family.seen:
        return family.seen.by_length[longest]
    if longest >= family.graph.length and family.dimension is not None:
        return family.dimension
    return family.determined_by_top(family.whole(budget), longest, budget)


def open_beyond(family: Family, longest: int, budget: Budget) -> Array:
    """Mark the choices after the end of the longest ballot, if ballots this short cannot fix the model.

    A fit on the boundary may seem to fix them, but only by lying at an extreme.
    """
    graph = family.graph
    short = dimension_for(family, longest, budget) < dimension_for(family, graph.length, budget)
    return short & (np.diff(graph.starts) > 1) & (np.arange(graph.node_count) >= graph.levels[longest])


def _from_several_starts(
    family: Family, observed: Observations, longest: int, options: Options, budget: Budget
) -> _Found:
    face, maximum, starts = climbing.from_several_starts(family, observed, options, budget)
    free = climbing.determined_parameters(face, observed, maximum.theta, longest, budget)
    graph = family.graph
    undetermined, choosing = climbing.disagreeing_nodes(graph, starts.best), np.diff(graph.starts) > 1
    if free < len(face.columns) and not undetermined.any():
        # A maximum that was met only once has nothing to be compared with. Trust only the steps that were seen.
        undetermined = choosing & (np.bincount(graph.sources, observed.counts, graph.node_count) == 0)
    undetermined |= open_beyond(family, longest, budget)
    return _Found(face.weights(maximum.theta), free, maximum.iterations, undetermined, starts)


def _by_em(family: ChoiceFamily, observed: Observations, least: int, budget: Budget) -> _Found:
    breaker, rng = TieBreaker(family, observed), np.random.default_rng(0)

    def climb(distance: float) -> tuple[float, tuple[Array, int]]:
        value, counts, rounds = breaker.climb(rng, distance, budget)
        return value, (counts, rounds)

    starts = until_best_recurs(climb, least)
    best, *others = (family.from_choices(counts, budget) for counts, _ in starts.best[:3])
    undetermined = best.undetermined | climbing.disagreeing_nodes(
        family.graph, [each.weights for each in (best, *others)]
    )
    notes = (*starts.notes, "The count of free parameters is an upper bound, as ties may hide some of them.")
    return _Found(best.weights, best.free_parameters, starts.best[0][1], undetermined, replace(starts, notes=notes))
