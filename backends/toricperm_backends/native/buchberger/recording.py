"""Between the kernel's arrays and a `CompletionRecord`, which does not depend on them."""

from collections.abc import Iterator

import numpy as np

from toricperm_backends.native.buchberger import dispatch
from toricperm_backends.native.buchberger.dispatch import Job, Shared
from toricperm_backends.native.buchberger.pair_queue import (
    BUCKET,
    FIRST_PAIR,
    INPUT,
    LEAST_DEGREES,
    LENGTH,
    waiting_batches,
)
from toricperm_backends.native.buchberger.store import ACTIVE, COUNT, ENTRIES, START, Store
from toricperm_backends.native.records import CompletionRecord
from toricperm_backends.sparse_rows import Array, SparseRows


def _pairs_in(batches: Array) -> Array:
    # A pair is copied as one word, which is several times as quick.
    places = np.arange(0, batches.shape[1], 2, dtype=np.int32)
    is_used = (places >= FIRST_PAIR) & (places < batches[:, LENGTH, None])
    return batches.view(np.int64).ravel()[is_used.ravel()].view(np.int32).reshape(-1, 2)


def _waiting_pairs(shared: Shared, jobs: list[Job]) -> Iterator[tuple[int, Array]]:
    """Yield buckets with pairs: from the queue, and from the workers, who may hold some to reduce or to submit."""
    for bucket, batches in waiting_batches(shared.queue):
        yield bucket, _pairs_in(shared.queue.batches.take(batches, axis=0))
    for job in jobs:
        yield job.batch[BUCKET], _pairs_in(job.batch[None])
        formed = job.pairs[: job.cursor[dispatch.PAIRS]]
        for bucket in np.unique(formed[:, 0]):
            yield bucket, formed[formed[:, 0] == bucket, 1:3]


def recorded(store: Store, shared: Shared, jobs: list[Job], inputs: SparseRows) -> CompletionRecord:
    """Return a record that shares memory with the store. No worker may be running."""
    count, entries = store.sizes[COUNT], store.sizes[ENTRIES]
    starts = np.append(store.bounds[:count, START].astype(np.int64), entries)
    # A binomial that a worker has yet to pair, and all after it, will be paired again.
    ranges = [job.cursor[dispatch.PAIRING : dispatch.PAIRING_END + 1] for job in jobs]
    paired = min([shared.control[dispatch.PAIRED], *(first for first, end in ranges if first < end)])
    successors = shared.history[:count, dispatch.SUCCESSOR].copy()
    for job in jobs:
        formed = job.pairs[: job.cursor[dispatch.PAIRS]]
        successors[formed[formed[:, 3] != 0, 2]] = formed[formed[:, 3] != 0, 1]
    successors[successors >= paired] = 0
    waiting, runs, degrees = [np.arange(shared.control[dispatch.INPUTS_SCHEDULED], len(inputs))], [], []
    for bucket, pairs in _waiting_pairs(shared, jobs):
        is_input = pairs[:, 1] == INPUT
        waiting.append(pairs[is_input, 0])
        is_kept = ~is_input & (pairs[:, 0] < paired)
        runs.append(pairs if is_kept.all() else pairs.compress(is_kept, axis=0))
        degrees.append(LEAST_DEGREES[bucket // 2])
    waiting_inputs = np.unique(np.concatenate(waiting))
    # An input that is being tested is not known to be in the ideal. Whoever resumes the run must add it again.
    tested = np.arange(*shared.control[dispatch.FIRST_TESTED : dispatch.TESTED_END + 1])
    return CompletionRecord(
        shared.weights[: store.sizes[ACTIVE]],
        SparseRows(starts, store.variables[:entries].view(np.int32), store.exponents[:entries], inputs.width),
        shared.history[:count, dispatch.ORIGIN].astype(np.int8),
        successors,
        int(paired),
        np.concatenate([np.zeros((0, 2), np.int32), *runs]),
        np.array(degrees),
        np.array([len(run) for run in runs], np.int64),
        inputs.take(np.setdiff1d(waiting_inputs, tested)),
    )


def restore(record: CompletionRecord, shared: Shared, job: Job) -> Job:
    """Fill in what is known of the binomials, which are in the store. Return the job with the pairs to submit."""
    binomials, history = record.binomials, shared.history
    count, retired = len(binomials), record.successors.nonzero()[0]
    history[:count, dispatch.ORIGIN], history[:count, dispatch.SUCCESSOR] = record.origins, record.successors
    history[: len(retired), dispatch.RETIREMENTS] = retired[np.argsort(record.successors[retired])]
    shared.control[dispatch.PAIRED], shared.control[dispatch.RETIRED] = record.paired, len(retired)
    if count:
        terms = shared.weights[binomials.columns] * np.maximum(binomials.values, 0)
        degrees = np.add.reduceat(terms, binomials.starts[:-1])
        highest = np.maximum.accumulate(degrees)
        history[:count, dispatch.MAY_RETIRE] = dispatch.may_have_multiples(shared, degrees, highest)
        shared.degrees[dispatch.HIGHEST_LEAD] = highest[-1]
    pairs = np.zeros((max(len(record.pairs), len(job.pairs)), 4), np.int32)
    pairs[: len(record.pairs), 0] = np.repeat(
        2 * LEAST_DEGREES[:-1].searchsorted(record.pair_degrees), record.pair_counts
    )
    pairs[: len(record.pairs), 1:3] = record.pairs
    job.cursor[dispatch.PAIRS] = len(record.pairs)
    job.cursor[dispatch.IS_BUSY] = shared.control[dispatch.BUSY] = 1
    return job._replace(pairs=pairs)
