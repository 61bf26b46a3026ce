"""Facial sets without a list of outcomes.

A face is where a linear functional of the statistics is greatest. Such a functional adds up along a path, so
the face is the set of all paths within some set of edges.
"""

import numpy as np
from scipy import sparse

from toricperm.algebra.polyhedra.faces import facial_set
from toricperm.data.matrices import as_rows
from toricperm.errors import CouldNotFinish
from toricperm.estimation.newton import Maximum, null_space
from toricperm.estimation.toric.covariance import covariance
from toricperm.estimation.toric.family import Face, Family
from toricperm.estimation.toric.listed import ListedFamily
from toricperm.estimation.toric.observations import Observations
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

_EDGES_FOR_ONE_PROGRAMME = 600  # Up to here one programme with all the edges is quicker than cutting planes.
_ROUNDS = 500
_SLACK = 1e-6  # The functionals have entries up to 1 and the statistics are small integers, so less is rounding.


def proves_interior(face: Face, observed: Observations, maximum: Maximum) -> bool:
    """Does Newton's last step show that the observed statistics are interior to this face?

    With s the step and m the mean, the weights p(1 + s(T - m)) have exactly the observed statistics. If
    they are all positive, no smaller face holds the data.
    """
    change = face.statistics @ maximum.step
    least = -face.family.graph.longest(face.barrier - change)[0]
    return maximum.sharp and least - observed.counts @ change / observed.total > -0.1


def facial_face(family: Family, support: Array, budget: Budget) -> Face:
    """Return the smallest face that holds the paths within `support`."""
    if isinstance(family, ListedFamily):
        return family.face(family.facial_edges(support, budget), budget)
    live, settled = family.candidate_edges(support)
    face = family.face(live, budget)
    while not settled and (smaller := smaller_face(face, support, budget)):
        face = smaller
    return face


def smaller_face(face: Face, support: Array, budget: Budget, likely: Array | None = None) -> Face | None:
    """Return a smaller face that holds `support`, or None if there is none.

    `likely` marks edges that are probably on the facial set. It makes the search quicker, and never wrong.
    """
    if face.live.sum() <= _EDGES_FOR_ONE_PROGRAMME:
        if not _constant_directions(face, support, budget).size:
            return None
        live = _by_one_programme(face, support, budget)
        return None if (live == face.live).all() else face.family.face(live, budget)
    for known in ([] if likely is None else [face.family.graph.on_paths(likely | support)]) + [support]:
        smaller = face
        while (found := _by_cutting_planes(smaller, known, budget)) is not None:
            smaller = face.family.face(found, budget, smaller.columns)
        if smaller is not face:
            return smaller
    return None


def _constant_directions(face: Face, known: Array, budget: Budget) -> Array:
    """Return a basis of the functionals that are constant on the paths within `known`."""
    graph = face.family.graph
    chances = graph.uniform(known)
    scale = graph.flows(chances) @ face.statistics.power(2)
    return null_space(covariance(graph, face.statistics, chances, budget), scale)


def _by_one_programme(face: Face, support: Array, budget: Budget) -> Array:
    """Sums of paths are the flows on the graph, so conservation at each inner node is one more statistic."""
    graph, edges = face.family.graph, np.flatnonzero(face.live)
    ends, columns = np.concatenate([graph.sources[edges], graph.targets[edges]]), np.arange(len(edges))
    signs = np.repeat([1.0, -1.0], len(edges))
    balance = sparse.csr_array((signs, (ends, np.tile(columns, 2))), shape=(graph.node_count, len(edges)))
    live = face.live.copy()
    live[edges] = facial_set(as_rows(sparse.vstack([balance[:-1], face.statistics[edges].T])), support[edges], budget)
    return live


def _by_cutting_planes(face: Face, known: Array, budget: Budget) -> Array | None:
    """Look for a functional that is greatest on `known`, and not constant, by a linear programme.

    Its constraints are the paths. Only those that a longest-path search finds violated are ever listed.
    """
    from scipy.optimize import linprog

    graph, rng = face.family.graph, np.random.default_rng(0)
    directions = _constant_directions(face, known, budget)
    size = directions.shape[1]
    if not size:
        return None
    anywhere = graph.uniform(face.live)
    level = graph.flows(graph.uniform(known)) @ face.statistics @ directions
    mean = graph.flows(anywhere) @ face.statistics @ directions - level
    paths, cuts = graph.walk(anywhere, 4 * size + 20, rng), np.zeros((0, size))
    for _ in range(_ROUNDS):
        budget.check("facial set")
        totals = sum(face.statistics[column] for column in paths.T) @ directions - level
        cuts = np.unique(np.vstack([cuts, np.round(totals, 9)]), axis=0)
        solution = linprog(mean / max(np.abs(mean).max(), 1e-300), cuts, np.zeros(len(cuts)), bounds=(-1, 1))
        if not solution.success:
            raise CouldNotFinish(f"the linear programme for the facial set failed: {solution.message}")
        if np.abs(solution.x).max() < 0.5:
            return None
        weights = face.weights(directions @ solution.x)
        best = graph.longest(weights)
        excess = best[0] - level @ solution.x
        with np.errstate(invalid="ignore"):
            loss = np.nan_to_num(best[graph.sources] - weights - best[graph.targets], nan=np.inf)
        if excess < _SLACK:
            live = graph.on_paths(loss < _SLACK) | known
            return None if (live == face.live).all() else live
        # Draw paths that break the constraints: the worst ones, and others nearly as bad.
        tilted = graph.backward(weights * (8 / excess))[1]
        paths = np.vstack([graph.walk(c, size + 10, rng) for c in (graph.uniform(loss < _SLACK), tilted)])
    raise CouldNotFinish(f"the facial set was not found in {_ROUNDS} rounds of linear programming")
