"""Hemmecke and Malkin's project-and-lift, along a chain of faces.

Ignoring the variables of a face projects the lattice. A Markov basis for one face, with a few vectors of the
next layer, connects the fibres for the next smaller face as long as that layer's last variable x may go
negative. A Gröbner basis with x cheapest connects them by paths on which x never falls, so it is a Markov basis
outright. Every variable of an earlier layer is trusted, which settles most S-pairs without reducing them.
"""

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.errors import Stopped, Unsupported
from toricperm_backends.lattice import echelon_kernel, lll
from toricperm_backends.native.completion import Completion
from toricperm_backends.native.store import LARGEST, TOO_LARGE
from toricperm_backends.sparse_rows import Array, SparseRows, exact_array, largest_entry
from toricperm_backends.tableau import Flag
from toricperm_backends.unbounded import unit_moves

_SHARE_OF_NEW_GRADING = 0.3
_WORTH_CENTRING = 100


def _connecting(vectors: Array, free: slice) -> Array:
    """Turn a basis of a layer's lattice, which has full rank on its `free` variables, into a Markov basis there.

    A basis and one positive vector will do: enough of that vector makes room for any other step.
    """
    if (vectors[:, free] == np.eye(len(vectors), dtype=int)).all():
        return vectors
    vectors = lll(vectors)
    if largest_entry(vectors) >= LARGEST:
        raise Unsupported(TOO_LARGE)
    square = vectors[:, free].astype(float)
    # Rounding moves a point by at most half the column sums, so the last scale all but always succeeds.
    direction = np.linalg.lstsq(square.T, abs(square).sum(axis=0) / 2 + 1, rcond=None)[0]
    for scale in 0.25, 0.5, 1, 2:
        positive = np.array([round(c) for c in scale * direction], object) @ vectors.astype(object)
        if (positive[free] > 0).all():
            return exact_array(np.vstack([vectors, positive]))
    raise Unsupported(TOO_LARGE)


def _next_grading(flag: Flag, k: int, grading: Array, steps: int) -> Array:
    """Extend a grading of the first k layers to one of the next as well, of mean 1.

    Newton steps towards the analytic centre keep its weights of one size. Only speed depends on the result.
    """
    start, end = flag.layer(k)
    rows = flag.rows[: k + 1, :end]
    rows = (rows / abs(rows).max(axis=1)[:, None]).astype(float)
    weights = np.maximum(rows[k], -1.0)
    weights[:start] += grading * (0.5 + (-rows[k, :start] / grading).max(initial=0))
    weights = np.maximum(weights / weights.mean(), 1e-9)
    for _ in range(steps):
        scaled = rows / weights
        gram = scaled @ scaled.T
        gram.flat[:: k + 2] *= 1 + 1e-10
        step = np.linalg.solve(gram, scaled @ (1 - weights)) @ scaled
        weights *= 1 + step / (1 + max(0, -step.min()))
    return np.maximum(weights, 1e-9)


def project_and_lift(flag: Flag, start: SparseRows, budget: Budget, size_limit: float = np.inf) -> SparseRows | None:
    """Return generators of the toric ideal, or None if a lift grows past `size_limit` binomials.

    Columns are the flag's positions, unsorted. `start` holds known moves, and so does the `partial` of a stop.
    """
    width = len(flag.columns)
    kernel = echelon_kernel(flag.rows, flag.basis)
    moves, grading, completion = SparseRows.empty(width), np.zeros(0), None
    try:
        for k in range(len(flag.ends)):
            first, end = flag.layer(k)
            # Each earlier layer has one basic position, and one kernel vector for each of its others.
            if end - first > 1:
                vectors = _connecting(kernel[first - k : end - k - 1], slice(first, end - 1))
                moves = SparseRows.stack([moves, SparseRows.from_dense(vectors)])
            if end == flag.bounded and len(start):
                moves = SparseRows.stack([moves, start])
            # Old weights put multiples after what they are multiples of; new ones find minimal moves first.
            weights = np.append(grading, np.zeros(end - first))
            grading = _next_grading(flag, k, grading, 1 if len(moves) < _WORTH_CENTRING else 3)
            weights += _SHARE_OF_NEW_GRADING * grading
            if (moves.columns == end - 1).any():
                completion = Completion(moves, weights / weights.min(), budget, trusted=first)
                if not completion.run(f"lift {k + 1} of {len(flag.ends)}", lambda size: size > size_limit):
                    return None
                moves, completion = completion.generators(), None
    except (Stopped, KeyboardInterrupt) as stop:
        found = [start, moves] if completion is None else [start, moves, completion.generators()]
        raise Stopped.after(stop, SparseRows.stack(found)) from None
    return moves if flag.bounded == width else SparseRows.stack([moves, unit_moves(flag, kernel)])
