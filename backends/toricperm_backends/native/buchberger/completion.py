"""Runs the Buchberger kernel: gives it memory and threads, and watches the budget."""

import time
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from toricperm_backends.budget import Budget, available_cores
from toricperm_backends.errors import Unsupported
from toricperm_backends.native.buchberger import dispatch
from toricperm_backends.native.buchberger.dispatch import Hand, Shared, new_hand
from toricperm_backends.native.buchberger.kernel import advance
from toricperm_backends.native.buchberger.pair_queue import PAGES_USED, new_agenda
from toricperm_backends.native.buchberger.store import (
    COUNT,
    TOO_LARGE,
    TRUSTED,
    as_rows,
    enlarged,
    lengthened,
    new_store,
    stored_rows,
)
from toricperm_backends.native.buchberger.workspace import Workspace, has_overflowed, new_workspace, refitted
from toricperm_backends.sparse_rows import Array, SparseRows

# Efforts, in blocks read: about a millisecond alone before threads are worth starting, and then a few
# hundredths of a second between looks at the budget.
_ALONE = 20_000
_BETWEEN_CHECKS = 500_000


class Completion:
    """A Gröbner basis in the making, in the first `len(weights)` variables.

    The order is reverse lexicographic on those variables and the `order_rows` coordinates after them. The caller
    vouches that this is a well-order on each fibre, and that the inputs generate an ideal which is saturated by
    the first `trusted` variables, these being bounded. Work goes in order of the degree by `weights`, which are
    at least 1, and pairs above `ceiling` are left out.
    """

    def __init__(
        self,
        inputs: SparseRows,
        weights: Array,
        budget: Budget,
        *,
        trusted: int,
        order_rows: int = 0,
        ceiling: float = np.inf,
    ) -> None:
        self._inputs, self._budget, self._ordered = inputs, budget, len(weights) + order_rows
        self.width = inputs.width
        capacity = 3 * len(inputs) + 500
        self.store = new_store(self.width, len(weights), capacity, 4 * len(inputs.values) + 4000, budget)
        self.store.tally[TRUSTED] = trusted
        self.shared = Shared(
            np.zeros(32, np.int64),
            np.array([0.0, ceiling]),
            np.concatenate([weights.astype(float), np.zeros(self.width - len(weights))]),
            np.zeros((capacity, 4), np.int32),
            as_rows(inputs),
            new_agenda(capacity),
        )
        self._workers: list[tuple[Workspace, Hand]] = []

    def __len__(self) -> int:
        return int(self.store.tally[COUNT])

    def add(self, inputs: SparseRows, *, doubtful: bool = False) -> None:
        """Add inputs. What is left of doubtful ones counts as a new move; add those only between whole runs."""
        if doubtful:
            tally = self.shared.tally
            tally[dispatch.FIRST_DOUBTFUL], tally[dispatch.DOUBTFUL_END] = (
                len(self._inputs),
                len(self._inputs) + len(inputs),
            )
        self._inputs = SparseRows.stack([self._inputs, inputs])
        self.shared = self.shared._replace(inputs=as_rows(self._inputs))

    def run(self, stage: str, size_limit: float = np.inf) -> bool:
        """Complete the basis and return True; or return False once it has passed `size_limit`."""
        threads = min(self._budget.threads, available_cores())
        alone = True
        while True:
            self.shared.tally[dispatch.SIGNAL] = dispatch.RUNNING
            if alone:
                status = self._advance(0, _ALONE)
                alone = status > dispatch.IDLE and len(self) < 2000
                self._budget.check(f"{stage}: {len(self):,} binomials")
            else:
                status = self._run_together(threads, stage, size_limit)
            if status == dispatch.DONE:
                return True
            if status in (dispatch.NEW_MOVE, dispatch.HALTED):
                return False
            if status == dispatch.OVERFLOW:
                raise Unsupported(TOO_LARGE)
            if status == dispatch.FULL:
                self._enlarge()

    def _advance(self, worker: int, effort: int) -> int:
        self._hire(worker + 1)
        return advance(self.store, self.shared, *self._workers[worker], effort)

    def _hire(self, count: int) -> None:
        while len(self._workers) < count:
            work = new_workspace(self.store, self.width, self._ordered)
            self._workers.append((work, new_hand(self.store, self.width)))

    def _assist(self, worker: int) -> None:
        while (status := self._advance(worker, _BETWEEN_CHECKS)) <= dispatch.IDLE:
            if status == dispatch.IDLE:
                time.sleep(0)

    def _run_together(self, threads: int, stage: str, size_limit: float) -> int:
        self._hire(threads)
        helpers: list[Future[None]] = []
        with ThreadPoolExecutor(threads) as pool:
            try:
                helpers += [pool.submit(self._assist, worker) for worker in range(1, threads)]
                while (status := self._advance(0, _BETWEEN_CHECKS)) <= dispatch.IDLE:
                    self._budget.check(f"{stage}: {len(self):,} binomials")
                    if len(self) > size_limit:
                        self.shared.tally[dispatch.SIGNAL] = dispatch.HALTED
            except BaseException:
                self.shared.tally[dispatch.SIGNAL] = dispatch.HALTED
                raise
        for helper in helpers:
            helper.result()
        # Another thread's signal can replace that of an overflow.
        return dispatch.OVERFLOW if any(map(has_overflowed, (work for work, _ in self._workers))) else status

    def _enlarge(self) -> None:
        self.store = enlarged(self.store, self.width, self._budget)
        agenda, notes = self.shared.agenda, lengthened(self.shared.notes, len(self.store.bounds))
        if agenda.tally[PAGES_USED] == len(agenda.pages):
            self._budget.reserve(2 * agenda.pages.nbytes)
            agenda = agenda._replace(pages=lengthened(agenda.pages, 2 * len(agenda.pages)))
        self.shared = self.shared._replace(agenda=agenda, notes=notes)
        self._workers = [
            (refitted(work, self.store), new_hand(self.store, self.width, hand)) for work, hand in self._workers
        ]

    def pause_for_new_moves(self, known_degree: int) -> None:
        """Make `run` return False whenever it stores one of the `new_moves`.

        The inputs generate the toric ideal up to the total degree `known_degree`.
        """
        self.shared.tally[dispatch.PAUSE_FOR_NEW_MOVES], self.shared.tally[dispatch.KNOWN_DEGREE] = (True, known_degree)

    def new_moves(self, first: int) -> SparseRows:
        """Return the binomials from number `first` on that the earlier inputs may not generate, unsorted."""
        chosen = self.shared.notes[first : len(self), dispatch.ORIGIN] == dispatch.NEW
        return stored_rows(self.store, first + chosen.nonzero()[0], self.width)

    def generators(self) -> SparseRows:
        """Return enough of the binomials to generate their ideal, with unsorted columns."""
        notes = self.shared.notes[: len(self)]
        in_use = notes[:, dispatch.SUCCESSOR] == 0
        original = notes[:, dispatch.ORIGIN] != dispatch.FROM_PAIR
        return stored_rows(self.store, min(in_use, original, key=np.count_nonzero).nonzero()[0], self.width)

    def groebner(self) -> SparseRows:
        """Return a minimal Gröbner basis, leads positive, with unsorted columns."""
        in_use = self.shared.notes[: len(self), dispatch.SUCCESSOR] == 0
        return stored_rows(self.store, in_use.nonzero()[0], self.width)
