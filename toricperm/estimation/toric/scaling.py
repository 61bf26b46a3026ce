"""Iterative proportional scaling, as in Section 2 of Csiszár's thesis summary."""

import numpy as np

from toricperm.errors import CouldNotFinish, InputError
from toricperm.estimation.toric.family import Face, Family
from toricperm.estimation.toric.listed import ListedFamily
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

MAX_CYCLES = 20_000
_TOLERANCE = 1e-9


def partitions(family: Family) -> list[slice]:
    """Group consecutive statistics into the classes of one partition of the outcomes.

    A statistic that belongs to no such run makes a partition with its complement.
    """
    graph, statistics = family.graph, family.statistics.tocsc()
    refusal = InputError("iterative proportional scaling needs a matrix of zeros and ones")
    if isinstance(family, ListedFamily) and not family.zero_one:
        raise refusal
    shares = np.cumsum(graph.flows(graph.uniform(np.ones(graph.edge_count, bool))) @ statistics)
    runs, first = [], 0
    while first < len(shares):
        last = min(int(np.searchsorted(shares, (first and shares[first - 1]) + 1 - 1e-9)) + 1, len(shares))
        hits = statistics[:, first:last].sum(axis=1)
        if not graph.longest(hits)[0] == 1 == -graph.longest(-hits)[0]:
            last = first + 1
            if graph.longest(statistics[:, first:last].sum(axis=1))[0] > 1:
                raise refusal
        runs.append(slice(first, last))
        first = last
    return runs


def scaled_weights(face: Face, counts: Array, total: float, budget: Budget) -> tuple[Array, int]:
    """Return the fitted log-weights of the edges, and the number of cycles through the partitions.

    Scaling starts from the uniform law on the facial set, as it converges very slowly towards a boundary.
    """
    graph, by_column = face.family.graph, face.family.statistics.tocsc()
    classes = [by_column[:, run] for run in partitions(face.family)]
    steps = [(part, part.T, counts @ part / total) for part in classes]
    weights = face.barrier.copy()
    for cycle in range(1, MAX_CYCLES + 1):
        worst = 0.0
        for part, transposed, observed in steps:
            budget.check(f"iterative proportional scaling, cycle {cycle}")
            fitted = transposed @ graph.flows(graph.backward(weights)[1])
            seen = observed > 0
            logs = np.zeros(len(observed))
            logs[seen] = np.log(observed[seen] / fitted[seen])
            if len(observed) == 1 and 0 < observed[0] < 1:
                logs -= np.log((1 - observed) / (1 - fitted))
            weights += part @ logs
            worst = max(worst, np.abs(logs).max())
        if worst < _TOLERANCE:
            return weights, cycle
    raise CouldNotFinish(f"iterative proportional scaling did not converge in {MAX_CYCLES:,} cycles")
