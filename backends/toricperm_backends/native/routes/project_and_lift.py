"""Hemmecke and Malkin's project-and-lift, along a chain of faces.

Ignoring the variables of a face projects the lattice. A Markov basis for one face, with a few vectors of the
next layer, connects the fibres for the next smaller face as long as that layer's last variable x may go
negative. A Gröbner basis with x cheapest connects them by paths on which x never falls, so it is a Markov basis
outright. Every variable of an earlier layer is trusted, which ends most S-pairs without reducing them.
"""

import numpy as np

from toricperm_backends.budget import Budget, OutOfWork
from toricperm_backends.errors import Unsupported
from toricperm_backends.linalg.flag import Flag
from toricperm_backends.linalg.lattice import echelon_kernel, lll
from toricperm_backends.linalg.tableau import scaled_rows
from toricperm_backends.linalg.unbounded import unit_moves
from toricperm_backends.native.buchberger.completion import Completion
from toricperm_backends.native.buchberger.store import LARGEST, TOO_LARGE
from toricperm_backends.native.routes.residues import groebner_by_residues, is_worth_tabulating
from toricperm_backends.native.tuning import (
    MOST_NEWTON_STEPS,
    MOVES_A_NEWTON_STEP,
    SHARE_OF_NEW_GRADING,
    VECTORS_AN_LLL,
)
from toricperm_backends.sparse_rows import Array, SparseRows, exact_array, largest_entry


def _with_positive_vector(vectors: Array, free: Array) -> Array:
    """Return short vectors of a lattice that has full rank on the variables `free`: a basis, and a positive one.

    They are a Markov basis on those variables, since enough of the positive one makes room for any other step.
    """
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


def _layer_moves(vectors: Array, free: Array, budget: Budget) -> SparseRows:
    """Turn a basis of a layer's lattice, triangular on the variables `free`, into a Markov basis on those."""
    coupled = ((vectors[:, free] != np.eye(len(free), dtype=int)).any(axis=0)).nonzero()[0]
    if not len(coupled):
        return SparseRows.from_dense(vectors)
    # Every other variable occurs in one vector only, so a wide layer can be reduced a batch at a time.
    plain, parts = np.delete(np.arange(len(free)), coupled), []
    for batch in np.array_split(plain, 1 + len(plain) // VECTORS_AN_LLL):
        budget.check()
        chosen = np.sort(np.append(batch, coupled))
        used = vectors[chosen].any(axis=0).nonzero()[0]
        moves = _with_positive_vector(vectors[chosen][:, used], np.searchsorted(used, free[chosen]))
        parts.append(SparseRows.from_dense(moves).renumbered(used, vectors.shape[1]))
    return SparseRows.stack(parts)


def _next_grading(flag: Flag, k: int, grading: Array, steps: int) -> Array:
    """Extend a grading of the first k layers to one of the next as well, of mean 1.

    Newton steps towards the analytic centre keep its weights of one size. Only speed depends on the result.
    """
    start, end = flag.layer(k)
    rows = scaled_rows(flag.rows[: k + 1, :end] if steps else flag.rows[k : k + 1, :end])
    weights = rows[-1].copy()
    weights[:start] += grading * (0.5 + (-rows[-1, :start] / grading).max(initial=0))
    weights = np.maximum(weights / weights.mean(), 1e-9)
    for _ in range(min(steps, MOST_NEWTON_STEPS)):
        scaled = rows / weights
        gram = scaled @ scaled.T
        gram.flat[:: k + 2] *= 1 + 1e-10
        step = np.linalg.solve(gram, scaled @ (1 - weights)) @ scaled
        weights *= 1 + step / (1 + max(0, -step.min()))
    return np.maximum(weights, 1e-9)


class Lifting:
    """Columns are the flag's positions, unsorted. `start` holds known moves, which join the last lift.

    `kernel` is a basis of the lattice, and `stored` adds up the sizes of the Gröbner bases so far. `resumed` says
    whether `start` has joined.
    """

    def __init__(self, flag: Flag, start: SparseRows, budget: Budget) -> None:
        self._flag, self._start, self._budget = flag, start, budget
        self.kernel = echelon_kernel(flag.rows, flag.basis)
        self._moves, self._grading = SparseRows.empty(start.width), np.zeros(0)
        self._running: Completion | None = None
        self._lifted = self.stored = 0
        self.resumed = False

    @property
    def remaining(self) -> int:
        return len(self._flag.ends) - self._lifted

    def lift(self, size_limit: float = np.inf) -> None:
        """Take in the next layer, or raise `OutOfWork` if its Gröbner basis grows past `size_limit`."""
        flag, k = self._flag, self._lifted
        first, end = flag.layer(k)
        if not k and is_worth_tabulating(flag.rows[0, :end], self.kernel[: end - 1]):
            self._moves = groebner_by_residues(flag.rows[0, :end], self.kernel[: end - 1], self._budget)
            self._grading, self._lifted = _next_grading(flag, 0, self._grading, 0), 1
            return
        # Each earlier layer has one basic position, and one kernel vector for each of its others.
        if end - first > 1:
            moves = _layer_moves(self.kernel[first - k : end - k - 1], np.arange(first, end - 1), self._budget)
            self._moves = SparseRows.stack([self._moves, moves])
        if self.remaining == 1 and len(self._start):
            self._moves, self.resumed = SparseRows.stack([self._moves, self._start]), True
        weights = np.append(self._grading, np.zeros(end - first))
        self._grading = _next_grading(flag, k, self._grading, len(self._moves) // MOVES_A_NEWTON_STEP)
        weights += SHARE_OF_NEW_GRADING * self._grading
        size = len(self._moves)
        if (self._moves.columns == end - 1).any():
            self._running = Completion(self._moves, weights / weights.min(), self._budget, trusted=first)
            self._running.run(f"lift {k + 1} of {len(flag.ends)}", size_limit)
            size, self._moves, self._running = len(self._running), self._running.generators(), None
        if size > size_limit:
            raise OutOfWork(f"a lift needs more than {size_limit:,.0f} binomials")
        self._lifted += 1
        self.stored += size

    def found(self) -> SparseRows:
        """Return the moves met so far, some of them more than once."""
        return SparseRows.stack([self._moves, *([self._running.generators()] if self._running else [])])

    def generators(self) -> SparseRows:
        """Return generators of the toric ideal, once no lift remains."""
        if self._flag.bounded == self._moves.width:
            return self._moves
        return SparseRows.stack([self._moves, unit_moves(self._flag, self.kernel)])
