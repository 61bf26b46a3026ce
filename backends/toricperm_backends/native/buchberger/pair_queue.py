"""The S-pairs and inputs that wait to be reduced, in buckets of nearly equal degree, lowest first."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from toricperm_backends.jit import short_loop_step
from toricperm_backends.native.buchberger.intrinsics import float_bits
from toricperm_backends.sparse_rows import Array

# Places in `PairQueue.counters`.
LOWEST, FREE_BATCH, BATCHES_USED, BATCHES_WAITING = range(4)
# A bucket is a linked list of batches.
# A batch is the number of the next one in its bucket, its length, and then pairs. Batch 0 stands for none.
NEXT, LENGTH, FIRST_PAIR, BATCH = 0, 1, 2, 64
# A batch that was taken out holds its bucket instead.
BUCKET = NEXT
BUCKETS = 2 * 64 * 64
# In place of a pair's second binomial, this says that the first number is an input's.
INPUT = -1
_ONE = 1023 << 52
# Where each bucket of S-pairs begins.
LEAST_DEGREES = (_ONE + (np.arange(BUCKETS // 2) << 46)).view(float)


class PairQueue(NamedTuple):
    counters: Array
    heads: Array
    batches: Array


def new_queue(batches: int) -> PairQueue:
    counters = np.zeros(16, np.int64)
    counters[LOWEST], counters[BATCHES_USED] = BUCKETS, 1
    return PairQueue(counters, np.zeros(BUCKETS, np.int32), np.empty((batches, BATCH), np.int32))


def waiting_batches(queue: PairQueue) -> Iterator[tuple[int, list[int]]]:
    """Yield each bucket that holds pairs, with its batches."""
    following = queue.batches[: queue.counters[BATCHES_USED], NEXT].tolist()
    for bucket in queue.heads.nonzero()[0].tolist():
        batches = [int(queue.heads[bucket])]
        while batch := following[batches[-1]]:
            batches.append(batch)
        yield bucket, batches


@short_loop_step
def bucket_of(degree: float, is_input: bool) -> int:
    """There are 64 buckets to an octave of degree; the inputs of each come after its S-pairs."""
    return 2 * min(max(float_bits(degree) - _ONE, 0) >> 46, BUCKETS // 2 - 1) + is_input


@short_loop_step
def schedule(queue: PairQueue, bucket: int, first: int, second: int) -> bool:
    """Add a pair, unless there is no room."""
    counters, batches = queue.counters, queue.batches
    batch = np.int64(queue.heads[bucket])
    if batch == 0 or batches[batch, LENGTH] == BATCH:
        if counters[FREE_BATCH]:
            batch = counters[FREE_BATCH]
            counters[FREE_BATCH] = batches[batch, NEXT]
        elif counters[BATCHES_USED] < len(batches):
            batch = counters[BATCHES_USED]
            counters[BATCHES_USED] += 1
        else:
            return False
        batches[batch, NEXT], batches[batch, LENGTH] = queue.heads[bucket], FIRST_PAIR
        queue.heads[bucket] = batch
        counters[LOWEST] = min(counters[LOWEST], bucket)
        counters[BATCHES_WAITING] += 1
    length = batches[batch, LENGTH]
    batches[batch, length], batches[batch, length + 1] = first, second
    batches[batch, LENGTH] = length + 2
    return True


@short_loop_step
def lowest_bucket(queue: PairQueue) -> int:
    """Return the lowest bucket that holds a pair, or BUCKETS if none does."""
    if not queue.counters[BATCHES_WAITING]:
        return BUCKETS
    while queue.heads[queue.counters[LOWEST]] == 0:
        queue.counters[LOWEST] += 1
    return queue.counters[LOWEST]


@short_loop_step
def take_batch(queue: PairQueue, into: Array) -> None:
    """Move a batch out of the bucket that `lowest_bucket` has just found."""
    counters, batches = queue.counters, queue.batches
    batch = queue.heads[counters[LOWEST]]
    for place in range(BATCH):
        into[place] = batches[batch, place]
    into[BUCKET] = counters[LOWEST]
    queue.heads[counters[LOWEST]] = batches[batch, NEXT]
    batches[batch, NEXT] = counters[FREE_BATCH]
    counters[FREE_BATCH] = batch
    counters[BATCHES_WAITING] -= 1
