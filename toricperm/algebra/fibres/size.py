"""Barvinok and Hartigan's approximation to the number of points of a fibre."""

from math import inf, log

import numpy as np

from toricperm_backends.linalg.lattice import independent_rows
from toricperm_backends.sparse_rows import Array, SparseRows

# Only the number of digits matters, so the search ends once a step would gain this little, or else is given up.
_ACCURACY, _MOST_STEPS = 1e-3, 200


def log10_gaussian_size(columns: SparseRows, statistic: Array) -> float:
    """Approximate the size of the fibre of a non-negative matrix, given by its columns; -inf if that fails.

    Independent geometric counts whose statistic has the right mean give every point of the fibre one chance.
    So the size is the chance of the fibre, taken from the normal law, over that of a point.
    """
    from scipy.optimize import minimize

    rows = independent_rows(transposed := columns.transposed())
    matrix, target = transposed.to_scipy().astype(float), statistic.astype(float)
    # The search starts with one weight for all rows, and shifts those of the independent rows, in units of it.
    unit = np.log1p(len(columns) / target.sum()) / matrix.sum(axis=0).mean()
    base, offset, matrix, target = matrix.sum(axis=0), target.sum(), matrix[rows], target[rows]

    def rates(shift: Array) -> Array:
        return np.clip(unit * (base + shift @ matrix), 0, 700)

    def means(shift: Array) -> Array:
        return 1 / np.expm1(np.where(rates(shift) > 0, rates(shift), 1))

    def surprise(shift: Array) -> float:
        if not rates(shift).all():
            return inf
        return float(unit * (offset + shift @ target) - np.log(-np.expm1(-rates(shift))).sum())

    def covariance(shift: Array) -> Array:
        return ((matrix * (means(shift) * (1 + means(shift)))) @ matrix.T).toarray()

    def excess(shift: Array) -> Array:
        return matrix @ means(shift) - target

    def is_close(shift: Array) -> bool:
        """The slope alone says little, as the rows may differ in scale by any factor."""
        return bool(np.linalg.lstsq(covariance(shift), excess(shift))[0] @ excess(shift) < _ACCURACY)

    def stop_if_close(shift: Array) -> None:
        if is_close(shift):
            raise StopIteration

    best = minimize(
        surprise,
        np.zeros(len(rows)),
        method="trust-exact",
        jac=lambda shift: -unit * excess(shift),
        hess=lambda shift: unit**2 * covariance(shift),
        callback=stop_if_close,
        options={"gtol": 1e-12, "maxiter": _MOST_STEPS, "max_trust_radius": inf},
    )
    if not is_close(best.x):
        return -inf
    # The identity keeps the chance below 1 in directions in which the statistic hardly varies.
    spread = np.linalg.slogdet(np.eye(len(rows)) + 2 * np.pi * covariance(best.x))[1]
    return float(best.fun - spread / 2) / log(10)
