"""Hemmecke and Malkin's project-and-lift, along a chain of faces.

Ignoring the variables of a face projects the lattice. A Markov basis for one face, with a few vectors of the
next layer, connects the fibres for the next smaller face as long as that layer's last variable x may go
negative. A Gröbner basis with x cheapest connects them by paths on which x never falls, so it is a Markov basis
outright. Every variable of an earlier layer is trusted, which ends most S-pairs without reducing them.
"""

from dataclasses import replace

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.errors import Unsupported
from toricperm_backends.linalg.flag import Flag
from toricperm_backends.linalg.lattice import echelon_kernel, lll
from toricperm_backends.linalg.tableau import scaled_rows
from toricperm_backends.linalg.unbounded import unit_moves
from toricperm_backends.native.buchberger.completion import Completion
from toricperm_backends.native.buchberger.store import LARGEST, TOO_LARGE
from toricperm_backends.native.records import LiftRecord
from toricperm_backends.native.routes.quadrics import head_start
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

    `kernel` is a basis of the lattice, and `resumed` says whether `start` has joined.
    """

    def __init__(self, state: LiftRecord, start: SparseRows, budget: Budget) -> None:
        self.flag, self._start, self._budget = state.flag, start, budget
        self.kernel = echelon_kernel(self.flag.rows, self.flag.basis)
        trusted = self.flag.layer(state.lifted)[0] if state.running else 0
        running = None if state.running is None else Completion.resumed(state.running, budget, trusted=trusted)
        # The two change in one step, so that Ctrl-C cannot come between them.
        self._now = replace(state, running=None), running
        self.resumed, self._work_before = False, 0

    @classmethod
    def along(cls, flag: Flag, start: SparseRows, budget: Budget) -> "Lifting":
        return cls(LiftRecord(flag, 0, SparseRows.empty(start.width), np.zeros(0), 0), start, budget)

    @property
    def remaining(self) -> int:
        return len(self.flag.ends) - self._now[0].lifted

    @property
    def stored(self) -> int:
        """The sizes of the Gröbner bases so far, added up."""
        return self._now[0].stored

    @property
    def work(self) -> int:
        return self._work_before + (0 if self._now[1] is None else self._now[1].work)

    @property
    def waste(self) -> float:
        """How many binomials the running lift has stored for each that may be needed as a generator."""
        running = self._now[1]
        return 1 if running is None else len(running) / max(int(running.originals().sum()), 1)

    def lift(self, size_limit: float = np.inf, groebner_bases: dict[int, SparseRows] | None = None) -> bool:
        """Take in the next layer and return True; or pause, once its Gröbner basis has grown past `size_limit`.

        That basis is entered in `groebner_bases` under the layer's number, unless no move changes its last variable.
        """
        state, running = self._now
        if running is None:
            state, running = self._now = self._begun(state, {} if groebner_bases is None else groebner_bases)
        if running is not None:
            if not running.run(f"lift {state.lifted + 1} of {len(self.flag.ends)}", size_limit):
                return False
            if groebner_bases is not None:
                groebner_bases[state.lifted] = running.groebner()
            self._work_before += running.work
            moves, stored = running.generators(), state.stored + len(running)
            self._now = replace(state, lifted=state.lifted + 1, moves=moves, stored=stored), None
        self._budget.checkpoints.offer()
        return True

    def _begun(self, state: LiftRecord, groebner_bases: dict[int, SparseRows]) -> tuple[LiftRecord, Completion | None]:
        """Return the run that makes the next lift; or, if that needs none, the state after it."""
        flag, k, moves = self.flag, state.lifted, state.moves
        first, end = flag.layer(k)
        if not k and is_worth_tabulating(flag.rows[0, :end], self.kernel[: end - 1]):
            moves = groebner_bases[0] = groebner_by_residues(flag.rows[0, :end], self.kernel[: end - 1], self._budget)
            return LiftRecord(flag, 1, moves, _next_grading(flag, 0, state.grading, 0), 0), None
        # Each earlier layer has one basic position, and one kernel vector for each of its others.
        if end - first > 1:
            layer = _layer_moves(self.kernel[first - k : end - k - 1], np.arange(first, end - 1), self._budget)
            moves = SparseRows.stack([moves, layer])
        if self.remaining == 1 and len(self._start):
            moves, self.resumed = SparseRows.stack([moves, self._start]), True
        grading = _next_grading(flag, k, state.grading, len(moves) // MOVES_A_NEWTON_STEP)
        if not (moves.columns == end - 1).any():
            return LiftRecord(flag, k + 1, moves, grading, state.stored + len(moves)), None
        weights = np.append(state.grading, np.zeros(end - first)) + SHARE_OF_NEW_GRADING * grading
        weights /= weights.min()
        if self.remaining == 1 and (record := head_start(flag.rows, moves, weights, self._budget)):
            running = Completion.resumed(record, self._budget, trusted=first)
        else:
            running = Completion(moves, weights, self._budget, trusted=first)
        return LiftRecord(flag, k, moves, grading, state.stored), running

    def record(self) -> LiftRecord | None:
        state, running = self._now
        if running is None:
            return state
        record = running.record()
        return replace(state, moves=SparseRows.empty(state.moves.width), running=record) if record else None

    def found(self) -> SparseRows:
        """Return the moves met so far, some of them more than once."""
        state, running = self._now
        return state.moves if running is None else SparseRows.stack([running.inputs, running.generators()])

    def generators(self) -> SparseRows:
        """Return generators of the toric ideal, once no lift remains."""
        moves = self._now[0].moves
        if self.flag.bounded == moves.width:
            return moves
        return SparseRows.stack([moves, unit_moves(self.flag, self.kernel)])
