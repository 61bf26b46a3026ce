"""Newton's method on the faces of a model: down to the facial set, and from several starts."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from toricperm.combinatorics.graphs.path_graph import PathGraph
from toricperm.errors import CouldNotFinish, Stopped, TooLarge
from toricperm.estimation.estimate import Options
from toricperm.estimation.newton import Maximum, independent_part, maximise
from toricperm.estimation.toric import facial
from toricperm.estimation.toric.family import Face, Family
from toricperm.estimation.toric.likelihood import Likelihood
from toricperm.estimation.toric.observations import Observations
from toricperm_backends.budget import Budget
from toricperm_backends.jobs import jobs_within
from toricperm_backends.sparse_rows import Array

Result = TypeVar("Result")

MAX_STARTS = 100
# Once two starts have disagreed, the likelihood is known to have several maxima, and one success says little.
_STARTS_AFTER_DISAGREEMENT, _MEETINGS_AFTER_DISAGREEMENT = 20, 3
_SAME_MAXIMUM = 1e-3  # Log-likelihoods that differ by less are one maximum.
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


@dataclass(frozen=True)
class Starts(Generic[Result]):
    """The results of the starts that reached the best maximum, the value of each distinct one, and any doubts."""

    best: list[Result]
    maxima: tuple[float, ...]
    notes: tuple[str, ...]
    tried: int


def until_best_recurs(
    climb: Callable[[float], tuple[float, Result]], least: int, exhausted: Callable[[], bool] = lambda: False
) -> Starts[Result]:
    """Climb from the centre, and then from random points until the best maximum has been met again.

    `climb` takes how far from the centre to start, and returns the value that it reached with its result. Once the
    work allowed is `exhausted`, a maximum that was met only once is refused.
    """
    found: list[tuple[float, Result]] = []
    best: list[tuple[float, Result]] = []
    for tried in range(1, max(MAX_STARTS, least) + 1):
        try:
            found.append(climb(float(tried > 1)))
        except Stopped:
            raise
        except CouldNotFinish as error:
            if not found and tried >= max(least, 2):
                raise CouldNotFinish(f"{error}, from any of {tried} starts; the ballots may be too short") from None
            continue
        top = max(value for value, _ in found)
        best = sorted((each for each in found if each[0] > top - _SAME_MAXIMUM), key=lambda each: each[0] < top - 1e-5)
        starts, meetings = (
            (2, 2) if len(best) == len(found) else (_STARTS_AFTER_DISAGREEMENT, _MEETINGS_AFTER_DISAGREEMENT)
        )
        if tried >= max(least, starts) and len(best) >= meetings:
            break
        if tried >= least and exhausted():
            if len(best) < 2:
                raise TooLarge(f"No two of {tried} starts reached the best maximum; to try more, name it in --models.")
            break
    values = sorted((value for value, _ in found), reverse=True)
    maxima = tuple(value for i, value in enumerate(values) if not i or values[i - 1] - value > _SAME_MAXIMUM)
    notes = []
    if len(maxima) > 1 or len(best) < 2:
        doubt = ", so a higher one may well exist" * (len(best) < 2)
        notes.append(f"The likelihood has several maxima. Of {tried} starts, {len(best)} reached the best one{doubt}.")
    if len(found) < tried:
        notes.append(f"{tried - len(found)} of {tried} starts did not converge, and may have led higher.")
    return Starts([result for _, result in best], maxima, tuple(notes), tried)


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
    ahead: deque[Future[Maximum]] = deque()

    def from_start(start: Array, budget: Budget) -> Maximum:
        return _climb(face, observed, budget, start)

    def climb(distance: float) -> tuple[float, Maximum]:
        # Once more starts are needed than were asked for, the other threads take the next ones. Their order is kept.
        while len(steps) >= options.starts and len(ahead) < budget.threads > 1:
            ahead.append(jobs.submit(from_start, rng.normal(0, spread, size)))
        maximum = jobs.result(ahead.popleft()) if ahead else from_start(rng.normal(0, spread, size) * distance, budget)
        steps.append(maximum.iterations)
        return maximum.value, maximum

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
    return (smaller, polished) if polished.value > maximum.value - _SAME_MAXIMUM else None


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
