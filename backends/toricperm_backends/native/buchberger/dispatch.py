"""What the threads of one Buchberger run share, and how each gets its next job.

A thread takes a job under a lock (the sieve for some new binomials, or else a page of pairs), does it without the
lock, and hands in what it found.
"""

from typing import NamedTuple

import numpy as np

from toricperm_backends.jit import inlined
from toricperm_backends.native.buchberger.intrinsics import acquire, as_int, publish
from toricperm_backends.native.buchberger.pair_queue import (
    BUCKET,
    BUCKETS,
    FIRST_PAIR,
    INPUT,
    LENGTH,
    PAGE,
    Agenda,
    bucket_of,
    lowest_bucket,
    schedule,
    take_page,
)
from toricperm_backends.native.buchberger.sieve import Sieve, new_sieve
from toricperm_backends.native.buchberger.store import COUNT, Rows, Store, lengthened
from toricperm_backends.sparse_rows import Array

# Places in `Shared.tally`. Those that are read all the time keep away from the lock's cache line.
LOCK, SIEVED, BUSY, RETIRED, INPUTS_SCHEDULED, TURN_END = range(6)
SIGNAL, LATECOMERS, KNOWN_DEGREE, PAUSE_FOR_NEW_MOVES, FIRST_DOUBTFUL, DOUBTFUL_END = range(16, 22)
# What a thread reports. Any but the first two is also signalled to all others, which stop.
RUNNING, IDLE, DONE, FULL, OVERFLOW, NEW_MOVE, HALTED = range(7)
# Places in `Shared.degrees`.
HIGHEST_LEAD, CEILING = range(2)
# Columns of `Shared.notes`.
ORIGIN, IS_LATE, SUCCESSOR, RETIREMENTS = range(4)
# Where a binomial came from: earlier ones generate it; it is an input; or it may be new to the ideal, since a
# common factor was cancelled from it or it is a doubtful input.
FROM_PAIR, FROM_INPUT, NEW = range(3)
# Places in `Hand.tally`.
SIEVING, SIEVING_END, PAIRS, PAIRS_HANDED_IN, HOLDS_JOB, RETIREMENTS_SEEN, LATECOMERS_SEEN = range(7)
SUSPENDED, SUSPENDED_COMMON = 7, 8

_BUCKETS_A_TURN, _SIEVED_AT_ONCE, PAIRS_IN_HAND = 5, 16, 512


class Shared(NamedTuple):
    """`weights` give the degree by which work is ordered. Correctness does not depend on that order."""

    tally: Array
    degrees: Array
    weights: Array
    notes: Array
    inputs: Rows
    agenda: Agenda


class Hand(NamedTuple):
    """The job that one thread holds. It survives a return to Python, so that arrays can grow.

    A row of `pairs` is a bucket, two binomials, and whether the first supersedes the second.
    """

    tally: Array
    page: Array
    pairs: Array
    sieve: Sieve


def new_hand(store: Store, width: int, old: Hand | None = None) -> Hand:
    """Return a hand that fits the store, holding what the old one held."""
    room = len(store.bounds) + PAIRS_IN_HAND
    if old is None:
        return Hand(
            np.zeros(32, np.int64), np.zeros(2 * PAGE, np.int32), np.empty((room, 4), np.int32), new_sieve(store, width)
        )
    return old._replace(pairs=lengthened(old.pairs, room), sieve=new_sieve(store, width))


@inlined
def _hand_in(shared: Shared, hand: Hand) -> bool:
    """Schedule all pairs in the hand, and any new inputs, unless room runs out."""
    pairs, page, inputs = hand.pairs, hand.page, shared.inputs
    for pair in range(hand.tally[PAIRS_HANDED_IN], hand.tally[PAIRS]):
        element, partner = as_int(pairs[pair, 1]), as_int(pairs[pair, 2])
        if not schedule(shared.agenda, as_int(pairs[pair, 0]), element, partner):
            hand.tally[PAIRS_HANDED_IN] = pair
            return False
        if pairs[pair, 3] and not shared.notes[partner, SUCCESSOR]:
            shared.notes[partner, SUCCESSOR] = element
            shared.notes[shared.tally[RETIRED], RETIREMENTS] = partner
            publish(shared.tally, RETIRED, shared.tally[RETIRED] + 1)
    hand.tally[PAIRS] = hand.tally[PAIRS_HANDED_IN] = 0
    while page[LENGTH] > FIRST_PAIR:
        last = page[LENGTH] - 2
        if not schedule(shared.agenda, as_int(page[BUCKET]), as_int(page[last]), as_int(page[last + 1])):
            return False
        page[LENGTH] = last
    for row in range(shared.tally[INPUTS_SCHEDULED], len(inputs.starts) - 1):
        positive = negative = 0.0
        for entry in range(inputs.starts[row], inputs.starts[row + 1]):
            weight = shared.weights[inputs.variables[entry]] * inputs.values[entry]
            positive += max(weight, 0.0)
            negative -= min(weight, 0.0)
        if not schedule(shared.agenda, bucket_of(max(positive, negative), True), row, INPUT):
            return False
        shared.tally[INPUTS_SCHEDULED] = row + 1
    return True


@inlined
def _take_job(store: Store, shared: Shared, hand: Hand) -> bool:
    """Reducing and sieving take turns, a few buckets at a time, so that the index is still while it is sieved."""
    tally, agenda = shared.tally, shared.agenda
    hand.tally[LATECOMERS_SEEN] = tally[LATECOMERS]
    bucket, unsieved = lowest_bucket(agenda), store.tally[COUNT] - tally[SIEVED]
    if unsieved and bucket > tally[TURN_END]:
        hand.tally[SIEVING] = tally[SIEVED]
        tally[SIEVED] += min(1 + unsieved // 4, _SIEVED_AT_ONCE)
        hand.tally[SIEVING_END], tally[TURN_END] = tally[SIEVED], -1
    elif bucket < BUCKETS:
        if bucket > tally[TURN_END]:
            tally[TURN_END] = min(bucket + _BUCKETS_A_TURN, BUCKETS - 1)
        take_page(agenda, hand.page)
    else:
        return False
    return True


@inlined
def next_job(store: Store, shared: Shared, hand: Hand) -> int:
    acquire(shared.tally, LOCK)
    status = RUNNING if _hand_in(shared, hand) else FULL
    if status == RUNNING and hand.tally[SIEVING] == hand.tally[SIEVING_END]:
        holds_job = _take_job(store, shared, hand)
        shared.tally[BUSY] += holds_job - hand.tally[HOLDS_JOB]
        hand.tally[HOLDS_JOB] = holds_job
        status = RUNNING if holds_job else IDLE if shared.tally[BUSY] else DONE
    publish(shared.tally, LOCK, 0)
    return status
