"""Buchberger's algorithm on lattice vectors, as one kernel that any number of threads run at once.

The order is reverse lexicographic on the active variables. A thread takes a job from the shared state under a
lock (the sieve for some new binomials, or else a page of pairs), does it without the lock, and adds what it found.
"""

from typing import NamedTuple

import numpy as np

from toricperm_backends.jit import bare_kernel, inlined
from toricperm_backends.native.agenda import (
    BUCKET,
    BUCKETS,
    FIRST_PAIR,
    INPUT,
    LENGTH,
    PAGE,
    PAGES_HELD,
    Agenda,
    bucket_of,
    lowest_bucket,
    schedule,
    take_page,
)
from toricperm_backends.native.intrinsics import acquire, observe, publish
from toricperm_backends.native.sieve import (
    KIND,
    NEEDED,
    PARTNER,
    SUPERSEDED,
    Sieve,
    new_sieve,
    pick_multiples,
    pick_partners,
)
from toricperm_backends.native.store import (
    ACTIVE,
    COUNT,
    TRUSTED,
    Rows,
    Store,
    exceeds_both,
    lead_entries,
    lengthened,
)
from toricperm_backends.native.workspace import (
    EFFORT,
    LIVE,
    NOTHING,
    SEEN,
    Workspace,
    add_binomial,
    add_row,
    append,
    ask,
    catch_up,
    clear,
    divides,
    leading_sign,
    next_divisor,
    overflowed,
    rewrite,
)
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

_BUCKETS_A_TURN, _SIEVED_AT_ONCE, _PAIRS_IN_HAND = 5, 16, 512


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
    room = len(store.bounds) + _PAIRS_IN_HAND
    if old is None:
        return Hand(
            np.zeros(32, np.int64),
            np.zeros(2 * PAGE, np.int32),
            np.empty((room, 4), np.int32),
            new_sieve(store, width),
        )
    return old._replace(pairs=lengthened(old.pairs, room), sieve=new_sieve(store, width))


@inlined
def _lcm_degree(store: Store, shared: Shared, work: Workspace, element: int) -> float:
    """Return the degree that a lead has beyond the positive side of the workspace."""
    degree = 0.0
    for entry in lead_entries(store, element):
        variable = store.variables[entry]
        degree += shared.weights[variable] * max(store.exponents[entry] - max(work.vector[variable], 0), 0)
    return degree


@inlined
def _sieve(store: Store, shared: Shared, work: Workspace, hand: Hand) -> None:
    """Add the pairs that the hand's next binomial needs to those that it holds."""
    element, picks = hand.tally[SIEVING], hand.sieve.picks
    # A binomial may be left out only by those after its successor, which stands in for it.
    while hand.tally[RETIREMENTS_SEEN] < observe(shared.tally, RETIRED):
        retired = shared.notes[hand.tally[RETIREMENTS_SEEN], RETIREMENTS]
        if shared.notes[retired, SUCCESSOR] > element:
            break
        work.bits[LIVE, retired >> 6] &= ~(1 << (retired & 63))
        hand.tally[RETIREMENTS_SEEN] += 1
    degree = _lcm_degree(store, shared, work, element)
    add_binomial(store, work, element, 1)
    count = pick_multiples(store, work, hand.sieve, element) if shared.notes[element, IS_LATE] else 0
    for k in range(pick_partners(store, work, hand.sieve, element, count)):
        if picks[k, KIND] & NEEDED:
            pair_degree, pair = (
                degree + _lcm_degree(store, shared, work, picks[k, PARTNER]),
                hand.tally[PAIRS],
            )
            hand.pairs[pair, 0], hand.pairs[pair, 1] = bucket_of(pair_degree, False), element
            hand.pairs[pair, 2], hand.pairs[pair, 3] = picks[k, PARTNER], picks[k, KIND] & SUPERSEDED
            hand.tally[PAIRS] += pair_degree <= shared.degrees[CEILING]
    hand.tally[SIEVING] += 1
    clear(work)


@inlined
def _hand_in(shared: Shared, hand: Hand) -> bool:
    """Schedule all pairs in the hand, and any new inputs, unless room runs out."""
    pairs, page, inputs = hand.pairs, hand.page, shared.inputs
    for pair in range(hand.tally[PAIRS_HANDED_IN], hand.tally[PAIRS]):
        element, partner = np.int64(pairs[pair, 1]), np.int64(pairs[pair, 2])
        if not schedule(shared.agenda, np.int64(pairs[pair, 0]), element, partner):
            hand.tally[PAIRS_HANDED_IN] = pair
            return False
        if pairs[pair, 3] and not shared.notes[partner, SUCCESSOR]:
            shared.notes[partner, SUCCESSOR] = element
            shared.notes[shared.tally[RETIRED], RETIREMENTS] = partner
            publish(shared.tally, RETIRED, shared.tally[RETIRED] + 1)
    hand.tally[PAIRS] = hand.tally[PAIRS_HANDED_IN] = 0
    while page[LENGTH] > FIRST_PAIR:
        last = page[LENGTH] - 2
        if not schedule(
            shared.agenda, np.int64(page[BUCKET]), np.int64(page[last]), np.int64(page[last + 1])
        ):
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
def _next_job(store: Store, shared: Shared, hand: Hand) -> int:
    acquire(shared.tally, LOCK)
    status = RUNNING if _hand_in(shared, hand) else FULL
    if status == RUNNING and hand.tally[SIEVING] == hand.tally[SIEVING_END]:
        holds_job = _take_job(store, shared, hand)
        shared.tally[BUSY] += holds_job - hand.tally[HOLDS_JOB]
        hand.tally[HOLDS_JOB] = holds_job
        status = RUNNING if holds_job else IDLE if shared.tally[BUSY] else DONE
    publish(shared.tally, LOCK, 0)
    return status


@inlined
def _insert(store: Store, shared: Shared, work: Workspace, sign: int, origin: int) -> int:
    """Store an irreducible vector. Return IDLE if another thread has meanwhile made it reducible."""
    acquire(shared.tally, LOCK)
    status, element = RUNNING, store.tally[COUNT]
    for other in range(work.tally[SEEN], element):
        if divides(store, work, other, sign):
            status = IDLE
    if status == RUNNING:
        if append(store, work, sign):
            degree = 0.0
            for entry in lead_entries(store, element):
                degree += shared.weights[store.variables[entry]] * store.exponents[entry]
            highest = shared.degrees[HIGHEST_LEAD]
            shared.notes[element, ORIGIN] = origin
            # Only a lead that follows one of higher degree can divide an earlier lead. Weights are at least 1.
            shared.notes[element, IS_LATE] = degree + 0.5 < highest or highest > 1e12
            shared.degrees[HIGHEST_LEAD] = max(highest, degree)
            pause = origin == NEW and shared.tally[PAUSE_FOR_NEW_MOVES] != 0
            if pause or degree < 0.95 * highest:
                shared.tally[LATECOMERS] += 1
                shared.tally[TURN_END] = -1
            if pause:
                publish(shared.tally, SIGNAL, NEW_MOVE)
        else:
            status = FULL
    publish(shared.tally, LOCK, 0)
    return status


@inlined
def _is_obsolete(store: Store, shared: Shared, first: int, second: int) -> bool:
    """Return whether one of a pair has a successor through which the two are joined in lower degrees."""
    retired, other = (first, second) if shared.notes[first, SUCCESSOR] else (second, first)
    successor = np.int64(shared.notes[retired, SUCCESSOR])
    return (
        successor > 0
        and exceeds_both(store, retired, other, successor)
        and exceeds_both(store, other, retired, retired)
    )


@inlined
def _settle(store: Store, shared: Shared, work: Workspace, first: int, second: int) -> int:
    """Reduce one S-pair or input, and store what is left of it.

    Once its sides share a trusted variable, it is a multiple of a move of lower degree, and needs no more work.
    """
    if second == INPUT:
        add_row(work, shared.inputs, first, 1)
        doubtful = shared.tally[FIRST_DOUBTFUL] <= first < shared.tally[DOUBTFUL_END]
        common, origin = NOTHING, NEW if doubtful else FROM_INPUT
    elif _is_obsolete(store, shared, first, second):
        return RUNNING
    else:
        add_binomial(store, work, first, 1)
        common, origin = add_binomial(store, work, second, -1), FROM_PAIR
    lead = 0
    while common >= store.tally[TRUSTED]:
        if overflowed(work):
            return OVERFLOW
        side = -lead if lead else leading_sign(work)
        if not side:
            break
        if 0 < ask(store, work, side) <= shared.tally[KNOWN_DEGREE] and common < store.tally[ACTIVE]:
            break
        divisor = next_divisor(store, work, side, 0, work.tally[SEEN])
        if divisor >= 0:
            common = min(common, rewrite(store, work, divisor, side))
            if observe(shared.tally, SIGNAL) == HALTED:
                return HALTED
        elif not lead:
            lead = side
        else:
            status = _insert(store, shared, work, lead, NEW if common < store.tally[ACTIVE] else origin)
            if status != IDLE:
                return status
            catch_up(store, work)
            lead = 0
    return OVERFLOW if overflowed(work) else RUNNING


@bare_kernel
def advance(store: Store, shared: Shared, work: Workspace, hand: Hand, effort: int) -> int:
    """Work until about `effort` blocks have been read, or there is something to report."""
    work.tally[EFFORT] = 0
    status = RUNNING
    while work.tally[EFFORT] < effort:
        signal = observe(shared.tally, SIGNAL)
        if signal:
            return signal
        work.tally[EFFORT] += 2
        length = hand.page[LENGTH]
        # After a binomial of much lower degree, its pairs go first, and the page goes back.
        if length > FIRST_PAIR and hand.tally[LATECOMERS_SEEN] == observe(shared.tally, LATECOMERS):
            catch_up(store, work)
            status = _settle(
                store, shared, work, np.int64(hand.page[length - 2]), np.int64(hand.page[length - 1])
            )
            clear(work)
            if status == RUNNING:
                hand.page[LENGTH] = length - 2
        elif hand.tally[SIEVING] < hand.tally[SIEVING_END] and hand.tally[PAIRS] < _PAIRS_IN_HAND:
            catch_up(store, work)
            _sieve(store, shared, work, hand)
        else:
            status = _next_job(store, shared, hand)
            if status == IDLE:
                for _ in range(4000):
                    if observe(shared.agenda.tally, PAGES_HELD) or not observe(shared.tally, BUSY):
                        break
                work.tally[EFFORT] += effort // 64
        if status > IDLE:
            publish(shared.tally, SIGNAL, status)
            break
    return status
