"""Which fibres a truncated basis is to serve, as users state it."""

from dataclasses import dataclass
from typing import Any, SupportsInt

import numpy as np

from toricperm._core.types import Vector
from toricperm._core.wording import listing
from toricperm.algebra.bases.arguments import fibre_point, weight_rows
from toricperm.algebra.bases.lattice import columns_of, lattice_of
from toricperm.algebra.design import ByOutcome, MatrixOrModel
from toricperm.data.matrices import MatrixLike, integer_array
from toricperm.errors import InputError
from toricperm_backends.budget import Budget
from toricperm_backends.linalg.projection import Projection
from toricperm_backends.linalg.row_space import exact_product
from toricperm_backends.native.programs.wanted_fibres import WantedFibres, tightest_grading
from toricperm_backends.sparse_rows import Array


@dataclass(frozen=True, eq=False)
class Truncation:
    """The fibres for which a Markov or Gröbner basis is wanted. Only the moves that these need are then kept.

    Give weights with their limits, or one fibre, or both.

    Parameters
    ----------
    weights : vector or matrix, optional
        Non-negative integers, one for each outcome, or several rows of them. Each row must be constant on every fibre.
    limits : int or sequence of int, optional
        The largest degree that is wanted in each row of weights.
    point : sequence of int, dict or series, optional
        A point of the one fibre that is wanted. Entries may be negative; it stands for the non-negative points that
        differ from it by a move.
    rhs : sequence of int, dict or series, optional
        In place of a point, the right-hand side: the value of each row of the matrix.

    Examples
    --------
    >>> import toricperm as tp
    >>> cubic = [[1, 1, 1, 1], [0, 1, 2, 3]]
    >>> list(tp.markov_basis(cubic, truncation=tp.Truncation(rhs=[2, 3])))
    [x[1]*x[4] - x[2]*x[3]]
    >>> len(tp.markov_basis(cubic, truncation=tp.Truncation(weights=[0, 1, 2, 3], limits=3)))
    2
    """

    weights: ByOutcome | MatrixLike | None = None
    limits: SupportsInt | Vector | None = None
    point: ByOutcome | None = None
    rhs: ByOutcome | None = None

    def __post_init__(self) -> None:
        if (self.weights is None) != (self.limits is None):
            raise InputError("a truncation needs its weights and their limits together")
        if self.weights is None and self.point is None and self.rhs is None:
            raise InputError("a truncation needs weights and limits, or a point, or a right-hand side")


def _by_weights(truncation: Truncation, matrix: MatrixOrModel, projection: Projection) -> WantedFibres:
    if truncation.weights is None:
        return WantedFibres(np.zeros((0, len(projection.signed)), object), np.zeros(0, object))
    weights = weight_rows(truncation.weights, columns_of(matrix)).to_dense()
    limits = integer_array(truncation.limits, "the limits").ravel()
    if len(limits) != len(weights):
        raise InputError(f"each row of weights needs one limit, but there are {len(weights)} and {len(limits)}")
    if (weights < 0).any() or np.delete(weights, projection.signed, axis=1).any():
        raise InputError("the weights of a truncation must not be negative, and must be 0 for a free variable")
    if (varies := exact_product(weights, projection.whole.triangular_basis().T).any(axis=1)).any():
        raise InputError(
            f"row {varies.argmax() + 1} of the weights is not constant on the fibres, so it gives a move no degree; "
            "use a combination of the rows of the matrix"
        )
    return WantedFibres(weights[:, projection.signed].astype(object), limits.astype(object))


def _signed_point(truncation: Truncation, matrix: MatrixOrModel, budget: Budget) -> Array:
    """Return a point of the one fibre, without the free variables."""
    from toricperm_backends.native.programs.optimum import any_point

    projection, point = lattice_of(matrix)._projection, fibre_point(matrix, truncation.point, truncation.rhs, budget)
    if point is None or (point := any_point(point[projection.signed], projection.image.basis, budget)) is None:
        raise InputError("the fibre to truncate at is empty: it has no non-negative integer point")
    return point


def wanted_fibres(truncation: Any, matrix: MatrixOrModel, budget: Budget) -> tuple[WantedFibres, str]:
    """Return the fibres, on the variables that are not free, and words for them."""
    if not isinstance(truncation, Truncation):
        raise InputError(f"truncation must be a toricperm.Truncation, not {truncation!r:.60}")
    projection = lattice_of(matrix)._projection
    wanted = _by_weights(truncation, matrix, projection)
    scopes = [f"the fibres of weight up to {listing(wanted.limits)}"] * bool(len(wanted.limits))
    if truncation.point is not None or truncation.rhs is not None:
        point = _signed_point(truncation, matrix, budget)
        wanted, scopes = wanted.below(projection.image, point, budget), ["one fibre", *scopes]
    return wanted, ", within ".join(scopes)


def by_one_grading(truncation: Truncation, matrix: MatrixOrModel, budget: Budget) -> Truncation:
    """Replace the one fibre by all those up to its degree in the grading that suits it best, which is quick to test."""
    projection = lattice_of(matrix)._projection
    point, weights = _signed_point(truncation, matrix, budget), np.zeros((1, projection.whole.width), object)
    weights[0, projection.signed] = tightest_grading(projection.image, point, budget)
    limits = weights[:, projection.signed] @ point
    if truncation.weights is not None:
        weights = np.vstack([weight_rows(truncation.weights, columns_of(matrix)).to_dense(), weights])
        limits = np.append(integer_array(truncation.limits, "the limits"), limits)
    return Truncation(weights, limits)
