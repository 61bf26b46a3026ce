"""Estimates of the number of points of a fibre: Knuth's, and Barvinok and Hartigan's."""

from math import inf, log, log10

import numpy as np

from toricperm.algebra.fibres.search import STEPS, STEPS_A_CALL, new_search, probe
from toricperm_backends.linalg.lattice import independent_rows
from toricperm_backends.sparse_rows import Array, SparseRows

_NEWTON_STEPS = 100
# Random descents for an estimate of the size, which is then good to some tens of percent.
_PROBES = 2000
# The normal approximation is rough, so it refuses only what is far past a limit.
_MARGIN = 1000


def estimated_size(columns: SparseRows, statistic: Array) -> float:
    """Estimate the size of the fibre of a non-negative matrix, given by its columns, by random descents."""
    search, rng = new_search(columns, statistic), np.random.default_rng(0)
    weights: list[float] = []
    while len(weights) < _PROBES and search.state[STEPS] < 2 * STEPS_A_CALL:
        weights.append(probe(search, rng.random(len(search.alive))))
    return sum(weights) / len(weights)


def size_above(columns: SparseRows, statistic: Array, most: int) -> str | None:
    """Word the size of a fibre that seems to have more than `most` points."""
    if (estimate := estimated_size(columns, statistic)) > most and estimate < inf:
        return f"about {estimate:.1e}"
    digits = log10_gaussian_size(columns, statistic)
    return f"roughly 1e+{round(digits)}" if digits > log10(most * _MARGIN) else None


def log10_gaussian_size(columns: SparseRows, statistic: Array) -> float:
    """Approximate the size of the fibre of a non-negative matrix, given by its columns; -inf if that fails.

    Independent geometric counts whose statistic has the right mean give every point of the fibre one chance.
    So the size is the chance of the fibre, taken from the normal law, over that of a point.
    """
    rows = independent_rows(transposed := columns.transposed())
    matrix, target = transposed.to_scipy().astype(float), statistic.astype(float)
    weights = np.full(len(target), np.log1p(len(columns) / target.sum()) / matrix.sum(axis=0).mean())

    def surprise(trial: Array) -> float:
        rates = trial @ matrix
        return float(trial @ target - np.log(-np.expm1(-rates)).sum()) if (rates > 0).all() else inf

    for _ in range(_NEWTON_STEPS):
        means = 1 / np.expm1(np.minimum(weights @ matrix, 700))
        covariance = ((matrix[rows] * (means * (1 + means))) @ matrix[rows].T).toarray()
        excess, step = (matrix @ means - target)[rows], np.zeros(len(target))
        step[rows] = np.linalg.lstsq(covariance, excess)[0]
        if step[rows] @ excess < 1e-3:
            # The identity keeps the chance below 1 in directions in which the statistic hardly varies.
            spread = np.linalg.slogdet(np.eye(len(rows)) + 2 * np.pi * covariance)[1]
            return float(surprise(weights) - spread / 2) / log(10)
        before = surprise(weights)
        while surprise(weights + step) > before:
            step /= 2
        weights += step
    return -inf
