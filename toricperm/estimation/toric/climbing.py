"""Newton's method on the faces of a model: down to the facial set, and from several starts."""

from collections import deque
from concurrent.futures import Future
from dataclasses import replace

import numpy as np

from toricperm.combinatorics.graphs.path_graph import PathGraph
from toricperm.errors import CouldNotFinish, Stopped
from toricperm.estimation.estimate import Options
from toricperm.estimation.newton import Maximum, independent_part, maximise
from toricperm.estimation.starts import PATIENCE, SAME_MAXIMUM, Starts, unless_given_up, until_best_recurs
from toricperm.estimation.toric import facial
from toricperm.estimation.toric.family import Face, Family
from toricperm.estimation.toric.likelihood import Likelihood
from toricperm.estimation.toric.observations import Observations
from toricperm_backends.budget import Budget
from toricperm_backends.jobs import jobs_within
from toricperm_backends.sparse_rows import Array

_MOST_AHEAD = 8  # No more further starts run at once.
_SAME_CHANCE = 1e-2  # Fits whose chances at a node differ by more disagree there.
_VANISHED = 1e-5  # An edge with a smaller chance, or expected count, is probably off the facial set.
_LEAST_SQUARES_PARAMETERS = 2500  # Past this, a climb finds a point on a new face sooner than a linear system does.
INFORMATION_TOLERANCE = 1e-8  # A direction with less of the information of complete data is flat.


def _climb(face: Face, observed: Observations, budget: Budget, start: Array | None = None) -> Maximum:
    start = np.zeros(len(face.columns)) if start is None else start
    return maximise(Likelihood(face.statistics, face.live, observed, budget), start, budget)


def on_facial_set(family: Family, observed: Observations, budget: Budget) -> tuple[Face, Maximum]:
    """Newton's method usually proves that the data are interior. If it cannot, a linear programme decides."""
    graph, support, start, steps = family.graph, observed.support(), None, 0
    live, settled = family.candidate_edges(support)
    face = family.face(live, budget)
    while True:
        maximum = _climb(face, observed, budget, start)
        maximum = replace(maximum, iterations=steps + maximum.iterations)
        if settled or (face.live == support).all() or facial.proves_interior(face, observed, maximum):
            return face, maximum
        flows = graph.flows(graph.backward(face.weights(maximum.theta))[1])
        smaller = facial.smaller_face(face, support, budget, likely=flows * observed.total > _VANISHED)
        if smaller is None:
            return face, maximum
        face, start, steps = smaller, _nearest(smaller, face.weights(maximum.theta), budget), maximum.iterations


def disagreeing_nodes(graph: PathGraph, weights: list[Array]) -> Array:
    """Mark the nodes that equally good fits reach, and at which they choose differently.

    A climb leaves a flat direction as its random start had it, so these are the choices that the data leave open.
    """
    chances = np.array([graph.backward(each)[1] for each in weights])
    flow = np.max([graph.flows(each) for each in chances], axis=0)
    differs = (np.ptp(chances, axis=0) > _SAME_CHANCE) & (flow > _VANISHED**2)
    return np.bincount(graph.sources[differs], minlength=graph.node_count) > 0


def from_several_starts(
    family: Family, observed: Observations, options: Options, budget: Budget
) -> tuple[Face, Maximum, Starts[Array]]:
    """Return the best maximum with its face, and the weights that each start which reached it gave the edges.

    A maximum also fits the ballots as the model completes them, so it lies on the face of their edges.
    """
    face = family.face(family.candidate_edges(observed.support())[0], budget)
    rng, size = np.random.default_rng(0), len(face.columns)
    spread = 1 / np.sqrt(max(face.statistics.nnz / family.graph.edge_count, 1))

    steps: list[int] = []
    values: list[float] = []
    ahead: deque[Future[tuple[float, Maximum]]] = deque()

    def from_start(start: Array, rival: float, budget: Budget) -> tuple[float, Maximum]:
        likelihood = Likelihood(face.statistics, face.live, observed, budget)
        maximum = maximise(likelihood, start, budget, rival=rival, patience=PATIENCE)
        return unless_given_up(maximum.value, rival), maximum

    def rival_for(start: int) -> float:
        """It comes from starts that have surely ended, so the result does not depend on the threads."""
        return max(values[: max(start - _MOST_AHEAD, options.starts)]) if start >= options.starts else -np.inf

    def climb(distance: float) -> tuple[float, Maximum]:
        # Once more starts are needed than were asked for, the other threads take the next ones. Their order is kept.
        start = len(values)
        while start >= options.starts and len(ahead) < min(budget.threads, _MOST_AHEAD) > 1:
            ahead.append(jobs.submit(from_start, rng.normal(0, spread, size), rival_for(start + len(ahead))))
        rival = rival_for(start)
        values.append(-np.inf)  # A start that fails keeps its number.
        values[start], maximum = (
            jobs.result(ahead.popleft()) if ahead else from_start(rng.normal(0, spread, size) * distance, rival, budget)
        )
        steps.append(maximum.iterations)
        return values[start], maximum

    with jobs_within(budget, local=True) as jobs:
        found = until_best_recurs(climb, options.starts, lambda: sum(steps) > options.most_steps)
    starts = Starts([face.weights(each.theta) for each in found.best], found.maxima, found.notes, found.tried)
    best = found.best[0]
    while smaller := _limit(face, observed, best, budget):
        face, best = smaller
    return face, best, starts


def _limit(face: Face, observed: Observations, maximum: Maximum, budget: Budget) -> tuple[Face, Maximum] | None:
    """Move to the face that the parameters run off to, if there is one and it fits as well."""
    chances = Likelihood(face.statistics, face.live, observed, budget).chances(maximum.theta)
    support = observed.support(usable=chances > _VANISHED) & face.live
    smaller = facial.facial_face(face.family, face.family.graph.on_paths(support), budget)
    if smaller.live.sum() >= face.live.sum():
        return None
    try:
        polished = _climb(smaller, observed, budget, _nearest(smaller, face.weights(maximum.theta), budget))
    except Stopped:
        raise
    except CouldNotFinish:
        return None
    polished = replace(polished, iterations=maximum.iterations + polished.iterations)
    return (smaller, polished) if polished.value > maximum.value - SAME_MAXIMUM else None


def _nearest(face: Face, weights: Array, budget: Budget) -> Array:
    if len(face.columns) <= _LEAST_SQUARES_PARAMETERS:
        return face.parameters_of(weights, budget)
    graph = face.family.graph
    flows = graph.flows(graph.backward(weights + face.barrier)[1])
    return _climb(face, Observations.of_counts(graph, flows * 1e6), budget).theta


def determined_parameters(face: Face, observed: Observations, theta: Array, longest: int, budget: Budget) -> int:
    likelihood = Likelihood(face.statistics, face.live, observed, budget)
    if not likelihood.dense:
        return face.family.determined_by_top(face, longest, budget)
    point = likelihood(theta)
    return len(independent_part(point.information(), point.scale, INFORMATION_TOLERANCE))
