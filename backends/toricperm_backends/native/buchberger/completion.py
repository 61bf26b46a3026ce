"""Runs the Buchberger kernel: gives it memory and threads, and watches the budget."""

import time
from concurrent.futures import Future, ThreadPoolExecutor, wait

import numpy as np

from toricperm_backends.budget import Budget, available_cores
from toricperm_backends.errors import Unsupported
from toricperm_backends.native.buchberger import dispatch
from toricperm_backends.native.buchberger.dispatch import Job, Shared, new_job
from toricperm_backends.native.buchberger.grouping import regroup
from toricperm_backends.native.buchberger.intrinsics import BLOCK
from toricperm_backends.native.buchberger.kernel import advance
from toricperm_backends.native.buchberger.pair_queue import BATCHES_USED, new_queue
from toricperm_backends.native.buchberger.recording import recorded, restore
from toricperm_backends.native.buchberger.reduction import filled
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
from toricperm_backends.native.buchberger.workspace import (
    EFFORT,
    Workspace,
    follow_regrouping,
    has_overflowed,
    new_workspace,
    refitted,
)
from toricperm_backends.native.records import CompletionRecord
from toricperm_backends.native.tuning import (
    BINOMIALS_ALONE,
    BUCHBERGER_WORK_A_CALL,
    LEADS_A_GROUPING,
    RUN_GROWTH,
    UNGROUPED_HEAD,
    WORK_ALONE,
)
from toricperm_backends.sparse_rows import Array, SparseRows


class Completion:
    """A Gröbner basis in the making, in the first `len(weights)` variables.

    The order is reverse lexicographic on those variables and the `order_rows` coordinates after them, and must be
    a well-order on each fibre. Work goes in order of the degree by `weights`, which are at least 1, and pairs above
    `ceiling` are left out.

    A pair ends as soon as its sides share one of the first `trusted` variables. That is sound by induction on a
    non-negative grading that is positive on those variables: if the inputs connect every fibre of degree below d,
    then up to degree d, any two points that they connect get one normal form. So the result holds only up to a
    degree below which the caller knows the fibres to be connected. If the last variable is cheapest and not
    trusted, the connecting paths may take it below zero. docs/engine.md has the proof.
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
        self.inputs, self._budget, self._ordered = inputs, budget, len(weights) + order_rows
        self.width = inputs.width
        capacity = 3 * len(inputs) + 500
        lead_room = int(inputs.lengths.max(initial=0)) // 16 * 8 + 8
        self.store = new_store(self.width, len(weights), capacity, 4 * len(inputs.values) + 4000, budget, lead_room)
        self.store.sizes[TRUSTED] = trusted
        self.shared = Shared(
            np.zeros(32, np.int64),
            np.array([0.0, ceiling, weights[: self._ordered - 1].min(initial=np.inf)]),
            np.concatenate([weights.astype(float), np.zeros(self.width - len(weights))]),
            np.zeros((capacity, 4), np.int32),
            as_rows(inputs),
            new_queue(capacity),
        )
        self._workers: list[tuple[Workspace, Job]] = []
        self._groups = [UNGROUPED_HEAD]
        self.work = 0
        self._others: list[Future[None]] = []

    @classmethod
    def resumed(cls, record: CompletionRecord, budget: Budget, *, trusted: int) -> "Completion":
        completion = cls(record.inputs, record.weights, budget, trusted=trusted)
        binomials, width = record.binomials, completion.width
        room = 3 * len(binomials) // 2 + 500, 3 * len(binomials.values) // 2 + 4000
        completion.store = filled(new_store(width, len(record.weights), *room, budget), binomials, budget)
        completion.store.sizes[TRUSTED] = trusted
        history = np.zeros((len(completion.store.bounds), 4), np.int32)
        completion.shared = completion.shared._replace(history=history)
        job = restore(record, completion.shared, new_job(completion.store, width))
        completion._workers = [(new_workspace(completion.store, width, completion._ordered), job)]
        return completion

    def record(self) -> CompletionRecord | None:
        """Return what `resumed` goes on from, between runs or after a stop; or None if an overflow has lost a pair."""
        wait(self._others)  # A second Ctrl-C may have cut short the wait for them.
        if self._has_overflowed():
            return None
        return recorded(self.store, self.shared, [job for _, job in self._workers], self.inputs)

    def _has_overflowed(self) -> bool:
        return any(has_overflowed(work) for work, _ in self._workers)

    def __len__(self) -> int:
        return int(self.store.sizes[COUNT])

    def add(self, inputs: SparseRows, *, tested: bool = False) -> None:
        """Add inputs. The remainder of one that is `tested` counts as a new move; add those only between whole runs."""
        if tested:
            self.shared.control[dispatch.FIRST_TESTED] = len(self.inputs)
            self.shared.control[dispatch.TESTED_END] = len(self.inputs) + len(inputs)
        self.inputs = SparseRows.stack([self.inputs, inputs])
        self.shared = self.shared._replace(inputs=as_rows(self.inputs))

    def run(self, stage: str, size_limit: float = np.inf) -> bool:
        """Complete the basis and return True; or return False once it has passed `size_limit`."""
        threads = min(self._budget.threads, available_cores())
        alone = True
        while True:
            if len(self) >= self._groups[-1] + LEADS_A_GROUPING:
                self._regroup()
            self.shared.control[dispatch.SIGNAL] = dispatch.RUNNING
            if alone:
                status = self._advance(0, WORK_ALONE)
                alone = status > dispatch.IDLE and len(self) < BINOMIALS_ALONE
                self._budget.check(f"{stage}: {len(self):,} binomials")
            else:
                status = self._run_together(threads, stage, size_limit)
            # Another thread's signal, or a stop, can hide that of an overflow.
            if self._has_overflowed():
                raise Unsupported(TOO_LARGE)
            if status == dispatch.DONE:
                return True
            if status == dispatch.FULL:
                self._enlarge()
            if status == dispatch.NEW_MOVE or len(self) > size_limit:
                return False
            self._budget.checkpoints.offer()

    def _regroup(self) -> None:
        """Sort the latest leads into blocks, along with each run before them that is not much longer."""
        end, groups = len(self) // BLOCK * BLOCK, self._groups
        while len(groups) > 1 and groups[-1] - groups[-2] < RUN_GROWTH * (end - groups[-1]):
            groups.pop()
        origins = regroup(self.store, groups[-1], end)
        for work, _ in self._workers:
            follow_regrouping(work, groups[-1], origins)
        groups.append(end)

    def _advance(self, worker: int, effort: int) -> int:
        self._add_workers(worker + 1)
        work, job = self._workers[worker]
        status = advance(self.store, self.shared, work, job, effort)
        self.work += int(work.state[EFFORT])
        self._budget.spend(work.state[EFFORT])
        return status

    def _add_workers(self, count: int) -> None:
        while len(self._workers) < count:
            work = new_workspace(self.store, self.width, self._ordered)
            self._workers.append((work, new_job(self.store, self.width)))

    def _run_worker(self, worker: int) -> None:
        while (status := self._advance(worker, BUCHBERGER_WORK_A_CALL)) <= dispatch.IDLE:
            if status == dispatch.IDLE:
                time.sleep(0)

    def _run_together(self, threads: int, stage: str, size_limit: float) -> int:
        self._add_workers(threads)
        pause = min(size_limit, self._groups[-1] + LEADS_A_GROUPING)
        with ThreadPoolExecutor(threads) as pool:
            try:
                self._others = [pool.submit(self._run_worker, worker) for worker in range(1, threads)]
                while (status := self._advance(0, BUCHBERGER_WORK_A_CALL)) <= dispatch.IDLE:
                    self._budget.check(f"{stage}: {len(self):,} binomials")
                    if len(self) > pause or self._budget.checkpoints.is_due():
                        self.shared.control[dispatch.SIGNAL] = dispatch.HALTED
            except BaseException:
                self.shared.control[dispatch.SIGNAL] = dispatch.HALTED
                raise
        for other in self._others:
            other.result()
        return status

    def _enlarge(self) -> None:
        self.store = enlarged(self.store, self.width, self._budget)
        queue, history = self.shared.queue, lengthened(self.shared.history, len(self.store.bounds))
        if queue.counters[BATCHES_USED] == len(queue.batches):
            self._budget.reserve(2 * queue.batches.nbytes)
            queue = queue._replace(batches=lengthened(queue.batches, 2 * len(queue.batches)))
        self.shared = self.shared._replace(queue=queue, history=history)
        self._workers = [
            (refitted(work, self.store), new_job(self.store, self.width, job)) for work, job in self._workers
        ]

    def pause_for_new_moves(self, known_degree: int) -> None:
        """Make `run` return False whenever it stores one of the `new_moves`.

        The inputs generate the toric ideal up to the total degree `known_degree`.
        """
        self.shared.control[dispatch.PAUSE_FOR_NEW_MOVES] = True
        self.shared.control[dispatch.KNOWN_DEGREE] = known_degree

    def new_moves(self, first: int) -> SparseRows:
        """Return the binomials from number `first` on that the earlier inputs may not generate, unsorted."""
        chosen = self.shared.history[first : len(self), dispatch.ORIGIN] == dispatch.NEW
        return stored_rows(self.store, first + chosen.nonzero()[0], self.width)

    def originals(self) -> Array:
        """Say of each binomial whether earlier ones are not known to generate it."""
        return self.shared.history[: len(self), dispatch.ORIGIN] != dispatch.FROM_PAIR

    def generators(self) -> SparseRows:
        """Return enough of the binomials to generate their ideal, with unsorted columns.

        Those in use do so once the run is complete. So do those that earlier ones are not known to generate.
        """
        in_use, original = self.shared.history[: len(self), dispatch.SUCCESSOR] == 0, self.originals()
        return stored_rows(self.store, min(in_use, original, key=np.count_nonzero).nonzero()[0], self.width)

    def groebner(self) -> SparseRows:
        """Return a minimal Gröbner basis, leads positive, with unsorted columns."""
        in_use = self.shared.history[: len(self), dispatch.SUCCESSOR] == 0
        return stored_rows(self.store, in_use.nonzero()[0], self.width)
