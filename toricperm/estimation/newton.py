"""Newton's method for log-likelihoods, damped where they are flat or not concave."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg import lapack

from toricperm.errors import CouldNotFinish
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

TOLERANCE = 1e-7  # A step that would gain less log-likelihood than this is the last.
MAX_STEPS = 1000
_LEAST_DAMPING = 1e-14  # About the rounding error of the information matrix.
_LONGEST_STEP = 10.0  # No parameter moves further at once, as the exponential soon leaves its quadratic model.
_RIDGE = 1e-3  # The share of the damping that goes on the diagonal when a metric takes the rest.
_PACE_STEPS = 4  # The recent steps by whose gain a climb's chance of beating a rival is judged.
_PLATEAU_STEPS, _PLATEAU_RISE = 50, 1e-3  # A climb that gains less than this in so many steps has ended.
_MOST_GRADIENT_STEPS = 2000


class Point(NamedTuple):
    """A log-likelihood at one point. `scale` is about the diagonal of the matrix that `information` gives.

    Where that may be indefinite, `metric` gives the information of complete data, with which to damp it.
    """

    value: float
    gradient: Array
    scale: Array
    information: Callable[[], Array]
    metric: Callable[[], Array] | None = None


class Objective(Protocol):
    @property
    def concave(self) -> bool: ...

    @property
    def dense(self) -> bool:
        """Is the information matrix small enough to form? If not, steps come from conjugate gradients."""

    def __call__(self, theta: Array) -> Point: ...


@dataclass(frozen=True)
class Maximum:
    """Where the search ended. `step` is its last step, and `sharp` says that rounding did not shape it."""

    theta: Array
    value: float
    step: Array
    sharp: bool
    iterations: int


def maximise(
    objective: Objective,
    start: Array,
    budget: Budget,
    tolerance: float = TOLERANCE,
    rival: float = -np.inf,
    damping: float = _LEAST_DAMPING,
    patience: int = _PACE_STEPS,
) -> Maximum:
    """Climb until a step would gain less than `tolerance`, or until beating `rival` looks hopeless.

    A large first `damping` makes the early steps cautious. The chance of beating the rival is judged by the gain of
    the last `patience` steps.
    """
    theta, point = start, objective(start)
    if not len(theta):
        return Maximum(theta, point.value, theta, True, 0)
    values = [-np.inf] * _PLATEAU_STEPS
    # What is left to gain is half of `gain` on a quadratic, and all of it on an exponential tail.
    reach = 1.2 if objective.concave else 2
    tolerance = max(tolerance, 1e-17 * abs(point.value))
    for iteration in range(1, MAX_STEPS + 1):
        budget.check(f"Newton's method, step {iteration}")
        solve = _cholesky_solver(point) if objective.dense else _gradient_solver(objective, theta, point, budget)
        while True:
            step, least_pivot = solve(damping)
            if step is not None:
                gain = float(point.gradient @ step)
                if damping < 1e-6 and point.value + reach * gain + 1 < rival:
                    return Maximum(theta, point.value, step, False, iteration)
                if found := _line_search(objective, theta, point, step, gain):
                    break
            damping = max(10 * damping, 1e-11 if step is None else 1e-5)
            if damping > 1e12:
                raise CouldNotFinish("the fit did not converge: no step raises the likelihood")
        size, point = found
        theta = theta + size * step
        values.append(point.value)
        settled = gain < tolerance and damping <= (1e-9 if objective.concave else 1e-7)
        # On a curved ridge that rises ever more slowly, the steps stay damped and never become small.
        if settled or (values[-1] - values[-_PLATEAU_STEPS] < _PLATEAU_RISE and _stationary(point)):
            return Maximum(theta, point.value, step, damping < 1e-12 and least_pivot > 1e-9, iteration)
        # Damped steps say little of what is left to gain, so judge by the recent pace.
        if not objective.concave and point.value + 2 * (point.value - values[-patience]) + 1 < rival:
            return Maximum(theta, point.value, step, False, iteration)
        if size >= 1:
            damping = max(damping / (1000 if objective.concave else 10), _LEAST_DAMPING)
    raise CouldNotFinish(f"the fit did not converge in {MAX_STEPS} steps of Newton's method")


def _stationary(point: Point) -> bool:
    return bool((point.gradient**2 / _positive(point.scale)).sum() < _PLATEAU_RISE)


def _line_search(
    objective: Objective, theta: Array, point: Point, step: Array, gain: float
) -> tuple[float, Point] | None:
    longest = float(np.abs(step).max())
    if not longest < 100 * _LONGEST_STEP:
        return None
    size = _LONGEST_STEP / max(longest, _LONGEST_STEP)
    rounding = 1e-13 * (abs(point.value) + float(np.abs(theta) @ point.scale))
    for _ in range(3):
        trial = objective(theta + size * step)
        if trial.value >= point.value + 0.1 * size * gain - rounding:
            # A quadratic rises by half the gain. More means an exponential tail, where longer steps pay.
            if size == 1 and trial.value - point.value > 0.6 * gain > 1e3 * rounding:
                while 2 * size * longest <= _LONGEST_STEP and size < 4:
                    further = objective(theta + 2 * size * step)
                    if not further.value > trial.value:
                        break
                    size, trial = 2 * size, further
            return size, trial
        size /= 2
    return None


Solver = Callable[[float], tuple[Array | None, float]]


def _positive(scale: Array) -> Array:
    return scale + (1e-15 * scale.max() + 1e-300)


def _cholesky_solver(point: Point) -> Solver:
    information, scale = point.information(), _positive(point.scale)
    metric = cache(point.metric) if point.metric else None

    def solve(damping: float) -> tuple[Array | None, float]:
        damped, ridge = information.copy(), damping
        if metric and damping > _LEAST_DAMPING:
            damped += damping * metric()
            ridge = max(damping * _RIDGE, _LEAST_DAMPING)
        damped.flat[:: len(scale) + 1] += ridge * scale
        factor, step, failed = lapack.dposv(damped.T, point.gradient, lower=True, overwrite_a=True)
        return (None, 0.0) if failed else (step, float((factor.diagonal() ** 2 / scale).min()))

    return solve


def _gradient_solver(objective: Objective, theta: Array, point: Point, budget: Budget) -> Solver:
    """Conjugate gradients, in which a difference of gradients stands for a product with the matrix."""
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import LinearOperator, cg

    scale = _positive(point.scale)
    # Far from the maximum a rough step will do; near it, the accuracy rises with the convergence.
    accuracy = np.sqrt(max(1e-3 * min(point.gradient**2 @ (1 / scale), 1) ** 0.5, 1e-6))

    def solve(damping: float) -> tuple[Array | None, float]:
        step = None

        def times(direction: Array) -> Array:
            budget.check()
            length = 1e-6 / np.abs(direction).max()
            product = (point.gradient - objective(theta + length * direction).gradient) / length
            product += damping * scale * direction
            if direction @ product <= 0 or (step is not None and np.abs(step).max() > _LONGEST_STEP):
                raise StopIteration  # The quadratic model holds no further, so the step so far is taken.
            return product

        def keep(iterate: Array) -> None:
            nonlocal step
            step = iterate.copy()

        matrix, inverse = LinearOperator((len(theta),) * 2, times, dtype=float), diags_array(1 / scale)
        with suppress(StopIteration):
            step = cg(
                matrix,
                point.gradient,
                rtol=accuracy,
                atol=1e-10,
                maxiter=_MOST_GRADIENT_STEPS,
                M=inverse,
                callback=keep,
            )[0]
        return step, 0.0

    return solve


def independent_part(matrix: Array, scale: Array, tolerance: float = 1e-10) -> Array:
    """Return a basis among the columns of a positive semidefinite matrix with a diagonal up to `scale`."""
    if not len(scale):
        return np.zeros(0, int)
    # Among equally good columns, the earlier one is taken.
    unit = np.linspace(1, 1 - 1e-6, len(scale)) / np.sqrt(np.where(scale > 0, scale, np.inf))
    scaled = matrix * unit
    scaled *= unit[:, None]
    if scaled.diagonal().max() <= tolerance:
        return np.zeros(0, int)
    _, pivots, rank, _ = lapack.dpstrf(scaled.T, tol=tolerance, overwrite_a=True)
    return np.sort(pivots[:rank] - 1)


def null_space(matrix: Array, scale: Array, tolerance: float = 1e-10) -> Array:
    """Return columns that span the kernel of a positive semidefinite matrix."""
    kept = independent_part(matrix, scale, tolerance)
    rest = np.setdiff1d(np.arange(len(scale)), kept)
    basis = np.zeros((len(scale), len(rest)))
    basis[rest] = np.eye(len(rest))
    basis[kept] = -np.linalg.solve(matrix[np.ix_(kept, kept)], matrix[np.ix_(kept, rest)])
    return basis
