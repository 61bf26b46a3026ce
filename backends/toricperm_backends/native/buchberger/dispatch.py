"""What the workers of one Buchberger run share, and how each gets its next job.

A worker takes a job under a lock: to form the pairs of some new binomials, or else to reduce a batch of pairs. It
does the job without the lock, and then submits the pairs that it formed to the queue.
"""

from typing import Any, NamedTuple

import numpy as np

from toricperm_backends.jit import short_loop_step
from toricperm_backends.native.buchberger.criteria import Candidates, new_candidates
from toricperm_backends.native.buchberger.intrinsics import acquire, as_int, publish
from toricperm_backends.native.buchberger.pair_queue import (
    BATCH,
    BUCKET,
    BUCKETS,
    FIRST_PAIR,
    INPUT,
    LENGTH,
    PairQueue,
    bucket_of,
    lowest_bucket,
    schedule,
    take_batch,
)
from toricperm_backends.native.buchberger.store import COUNT, Rows, Store, lengthened
from toricperm_backends.native.tuning import BINOMIALS_A_JOB, BUCKETS_A_TURN, PAIRS_HELD
from toricperm_backends.sparse_rows import Array

# Places in `Shared.control`. PAIRED binomials have had their pairs formed, or a worker is at it; BUSY workers hold a
# job; and reductions go on up to the bucket TURN_END before more pairs are formed.
LOCK, PAIRED, BUSY, RETIRED, INPUTS_SCHEDULED, TURN_END = range(6)
# These are read all the time, so they keep away from the lock's cache line.
SIGNAL, DEGREE_FALLS, KNOWN_DEGREE, PAUSE_FOR_NEW_MOVES, FIRST_TESTED, TESTED_END = range(16, 22)
# What a worker reports. Any but the first two is also signalled to all others, which stop.
RUNNING, IDLE, DONE, FULL, OVERFLOW, NEW_MOVE, HALTED = range(7)
# Places in `Shared.degrees`. The last is that of a variable which a lead may hold.
HIGHEST_LEAD, CEILING, LEAST_WEIGHT = range(3)
# Columns of `Shared.history`, which has a row for each binomial. A retired binomial's SUCCESSOR is a later one whose
# lead divides its own. The last column lists the retired binomials, in the order in which they retired.
ORIGIN, MAY_RETIRE, SUCCESSOR, RETIREMENTS = range(4)
# Where a binomial came from: earlier ones generate it; it is an input; or it may be new to the ideal, since a
# common factor was cancelled from it or it is what remains of an input whose membership is being tested.
FROM_PAIR, FROM_INPUT, NEW = range(3)
# Places in `Job.cursor`. The binomials from PAIRING to PAIRING_END still need their pairs formed.
PAIRING, PAIRING_END, PAIRS, PAIRS_SUBMITTED, IS_BUSY, RETIREMENTS_SEEN, FALLS_SEEN = range(7)
# Whether a reduction was left half done in the workspace, and the first variable that its sides had shared.
SUSPENDED, SUSPENDED_COMMON = 7, 8
# How many binomials the workspace has marked as earlier ones.
EARLIER_END = 9


class Shared(NamedTuple):
    """`weights` give the degree by which work is ordered. Correctness does not depend on that order."""

    control: Array
    degrees: Array
    weights: Array
    history: Array
    inputs: Rows
    queue: PairQueue


class Job(NamedTuple):
    """What one worker is doing. It survives a return to Python, so that arrays can grow.

    `batch` holds pairs to reduce, and `pairs` those newly formed. A row of `pairs` is a bucket, two binomials,
    and whether the first retires the second.
    """

    cursor: Array
    batch: Array
    pairs: Array
    candidates: Candidates


def new_job(store: Store, width: int, old: Job | None = None) -> Job:
    """Return a job that fits the store, holding what the old one held."""
    room = len(store.bounds) + PAIRS_HELD
    if old is None:
        return Job(
            np.zeros(32, np.int64),
            np.zeros(2 * BATCH, np.int32),
            np.empty((room, 4), np.int32),
            new_candidates(store, width),
        )
    return old._replace(pairs=lengthened(old.pairs, room), candidates=new_candidates(store, width))


def may_have_multiples(shared: Shared, degree: Any, highest: Any) -> Any:
    """Say whether a lead of this degree may properly divide one of the `highest` degree.

    That one would be higher by at least the least weight. Below 10^12, rounding cannot take up 1/2.
    """
    return (degree + shared.degrees[LEAST_WEIGHT] - 0.5 < highest) | (highest > 1e12)


may_retire = short_loop_step(may_have_multiples)


@short_loop_step
def _submit(shared: Shared, job: Job) -> bool:
    """Put the job's pairs, new or not yet reduced, and any new inputs in the queue, unless room runs out."""
    pairs, batch, inputs = job.pairs, job.batch, shared.inputs
    for pair in range(job.cursor[PAIRS_SUBMITTED], job.cursor[PAIRS]):
        element, partner = as_int(pairs[pair, 1]), as_int(pairs[pair, 2])
        if not schedule(shared.queue, as_int(pairs[pair, 0]), element, partner):
            job.cursor[PAIRS_SUBMITTED] = pair
            return False
        if pairs[pair, 3] and not shared.history[partner, SUCCESSOR]:
            shared.history[partner, SUCCESSOR] = element
            shared.history[shared.control[RETIRED], RETIREMENTS] = partner
            publish(shared.control, RETIRED, shared.control[RETIRED] + 1)
    job.cursor[PAIRS] = job.cursor[PAIRS_SUBMITTED] = 0
    while batch[LENGTH] > FIRST_PAIR:
        last = batch[LENGTH] - 2
        if not schedule(shared.queue, as_int(batch[BUCKET]), as_int(batch[last]), as_int(batch[last + 1])):
            return False
        batch[LENGTH] = last
    for row in range(shared.control[INPUTS_SCHEDULED], len(inputs.starts) - 1):
        positive = negative = 0.0
        for entry in range(inputs.starts[row], inputs.starts[row + 1]):
            weight = shared.weights[inputs.variables[entry]] * inputs.values[entry]
            positive += max(weight, 0.0)
            negative -= min(weight, 0.0)
        if not schedule(shared.queue, bucket_of(max(positive, negative), True), row, INPUT):
            return False
        shared.control[INPUTS_SCHEDULED] = row + 1
    return True


@short_loop_step
def _take_job(store: Store, shared: Shared, job: Job) -> bool:
    """Reducing pairs and forming them take turns, a few buckets at a time."""
    control, queue = shared.control, shared.queue
    job.cursor[FALLS_SEEN] = control[DEGREE_FALLS]
    bucket, unpaired = lowest_bucket(queue), store.sizes[COUNT] - control[PAIRED]
    if unpaired and bucket > control[TURN_END]:
        job.cursor[PAIRING] = control[PAIRED]
        control[PAIRED] += min(1 + unpaired // 4, BINOMIALS_A_JOB)
        job.cursor[PAIRING_END], control[TURN_END] = control[PAIRED], -1
    elif bucket < BUCKETS:
        if bucket > control[TURN_END]:
            control[TURN_END] = min(bucket + BUCKETS_A_TURN, BUCKETS - 1)
        take_batch(queue, job.batch)
    else:
        return False
    return True


@short_loop_step
def next_job(store: Store, shared: Shared, job: Job) -> int:
    acquire(shared.control, LOCK)
    status = RUNNING if _submit(shared, job) else FULL
    if status == RUNNING and job.cursor[PAIRING] == job.cursor[PAIRING_END]:
        is_busy = _take_job(store, shared, job)
        shared.control[BUSY] += is_busy - job.cursor[IS_BUSY]
        job.cursor[IS_BUSY] = is_busy
        status = RUNNING if is_busy else IDLE if shared.control[BUSY] else DONE
    publish(shared.control, LOCK, 0)
    return status
