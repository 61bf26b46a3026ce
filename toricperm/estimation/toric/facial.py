"""Facial sets without a list of outcomes.

A face is where a linear functional of the statistics is greatest. Such a functional adds up along a path, so
the face is the set of all paths within some set of edges.
"""

import numpy as np
from scipy import sparse

from toricperm.algebra.polyhedra.faces import facial_set
from toricperm.errors import CouldNotFinish
from toricperm.estimation.newton import Maximum, null_space
from toricperm.estimation.toric.family import Face, Family
from toricperm.estimation.watch import check_limits
from toricperm_backends.sparse_rows import Array

_EDGES_FOR_ONE_PROGRAMME = 600
_ROUNDS = 500
_SLACK = 1e-6


def candidate_edges(family: Family, support: Array) -> Array:
    """Remove the edges that simple counting rules out. For L and S, what is left is the facial set."""
    if family.kind == "L" or support.all():
        return support
    if not family.indicators:
        return np.ones(len(support), bool)
    live = without_unseen_statistics(family.statistics, support)
    live = live if live.all() else family.graph.on_paths(live)
    if family.kind == "S":
        # Between two places this is a transportation problem: an edge can carry flow if it lies on a cycle.
        labels = family.blocks(live, support)
        return live & (labels[family.graph.sources] == labels[family.graph.targets + family.graph.nodes])
    return live


def without_unseen_statistics(statistics: sparse.csr_array, support: Array) -> Array:
    """Mark the edges that add only to statistics that some edge of `support` adds to."""
    unseen = statistics.T @ support.astype(float) == 0
    return statistics @ unseen.astype(float) == 0


def proves_interior(face: Face, counts: Array, total: float, maximum: Maximum) -> bool:
    """Does Newton's last step show that the observed statistics are interior to this face?

    With s the step and m the mean, the weights p(1 + s(T - m)) have exactly the observed statistics. If
    they are all positive, no smaller face holds the data.
    """
    change = face.statistics @ maximum.step
    least = -face.family.graph.longest(face.barrier - change)[0]
    return maximum.sharp and least - counts @ change / total > -0.1


def facial_face(family: Family, support: Array) -> Face:
    """Return the smallest face that holds the paths within `support`."""
    face = family.face(candidate_edges(family, support))
    while not family.kind and (smaller := smaller_face(face, support)):
        face = smaller
    return face


def smaller_face(face: Face, support: Array, likely: Array | None = None) -> Face | None:
    """Return a smaller face that holds `support`, or None if there is none.

    `likely` marks edges that are probably on the facial set. It makes the search quicker, and never wrong.
    """
    graph = face.family.graph
    if graph.lattice is None or face.live.sum() <= _EDGES_FOR_ONE_PROGRAMME:
        if not _constant_directions(face, support).size:
            return None
        live = _by_one_programme(face, support)
        return None if (live == face.live).all() else face.family.face(live)
    for known in ([] if likely is None else [graph.on_paths(likely | support)]) + [support]:
        smaller = face
        while (found := _by_cutting_planes(smaller, known)) is not None:
            smaller = face.family.face(found, smaller.columns)
        if smaller is not face:
            return smaller
    return None


def _constant_directions(face: Face, known: Array) -> Array:
    """Return a basis of the functionals that are constant on the paths within `known`."""
    graph = face.family.graph
    chances = graph.uniform(known)
    scale = graph.flows(chances) @ face.statistics.power(2)
    return null_space(graph.covariance(face.statistics, chances), scale)


def _by_one_programme(face: Face, support: Array) -> Array:
    """Sums of paths are the flows on the graph, so conservation at each inner node is one more statistic."""
    graph, edges = face.family.graph, np.flatnonzero(face.live)
    ends, columns = np.concatenate([graph.sources[edges], graph.targets[edges]]), np.arange(len(edges))
    signs = np.repeat([1.0, -1.0], len(edges))
    balance = sparse.csr_array((signs, (ends, np.tile(columns, 2))), shape=(graph.nodes, len(edges)))
    live = face.live.copy()
    live[edges] = facial_set(sparse.vstack([balance[:-1], face.statistics[edges].T]), support[edges])
    return live


def _by_cutting_planes(face: Face, known: Array) -> Array | None:
    """Look for a functional that is greatest on `known`, and not constant, by a linear programme.

    Its constraints are the paths. Only those that a longest-path search finds violated are ever listed.
    """
    from scipy.optimize import linprog

    graph, rng = face.family.graph, np.random.default_rng(0)
    directions = _constant_directions(face, known)
    size = directions.shape[1]
    if not size:
        return None
    anywhere = graph.uniform(face.live)
    level = graph.flows(graph.uniform(known)) @ face.statistics @ directions
    mean = graph.flows(anywhere) @ face.statistics @ directions - level
    paths, cuts = graph.walk(anywhere, 4 * size + 20, rng), np.zeros((0, size))
    for _ in range(_ROUNDS):
        check_limits("facial set")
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
