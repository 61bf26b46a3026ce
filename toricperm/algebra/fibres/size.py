"""Barvinok and Hartigan's approximation to the number of points of a fibre."""

from math import inf, log

import numpy as np

from toricperm_backends.linalg.lattice import independent_rows
from toricperm_backends.sparse_rows import Array, SparseRows

_NEWTON_STEPS = 100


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
