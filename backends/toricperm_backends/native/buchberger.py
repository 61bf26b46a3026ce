"""Buchberger's algorithm on lattice vectors, as one kernel that any number of threads run at once.

The order is reverse lexicographic on the active variables. A thread takes a job from the shared state under a
lock (the sieve for a new binomial, or else a page of pairs), does it without the lock, and adds what it found.
"""

from typing import NamedTuple

import numpy as np

from toricperm_backends.jit import bare_kernel, inlined
from toricperm_backends.native.agenda import (
    BUCKET,
    FIRST_PAIR,
    INPUT,
    LENGTH,
    PAGES_HELD,
    Agenda,
    bucket_of,
    schedule,
    take_page,
)
from toricperm_backends.native.intrinsics import acquire, observe, publish
from toricperm_backends.native.sieve import (
    KIND,
    NEEDED,
    PARTNER,
    SUPERSEDED,
    SUPPORT,
    Sieve,
    pick_multiples,
    pick_partners,
)
from toricperm_backends.native.store import ACTIVE, COUNT, TRUSTED, Rows, Store, exceeds_both, lead_entries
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
LOCK, SIEVED, BUSY, RETIRED, INPUTS_SCHEDULED = range(5)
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
SIEVING, PICKS, HOLDS_JOB, RETIREMENTS_SEEN, LATECOMERS_SEEN = range(5)


class Shared(NamedTuple):
    """`weights` give the degree by which work is ordered. Correctness does not depend on that order."""

    tally: Array
    degrees: Array
    weights: Array
    notes: Array
    inputs: Rows
    agenda: Agenda


class Hand(NamedTuple):
    """The job that one thread holds. It survives a return to Python, so that arrays can grow."""

    tally: Array
    page: Array
    sieve: Sieve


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
    """Leave the needed pairs of one binomial in the hand, each with its bucket in the column SUPPORT."""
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
    kept = 0
    for k in range(pick_partners(store, work, hand.sieve, element, count)):
        if picks[k, KIND] & NEEDED:
            pair_degree = degree + _lcm_degree(store, shared, work, picks[k, PARTNER])
            picks[kept, PARTNER], picks[kept, KIND] = picks[k, PARTNER], picks[k, KIND]
            picks[kept, SUPPORT] = bucket_of(pair_degree, False)
            kept += pair_degree <= shared.degrees[CEILING]
    hand.tally[PICKS] = kept
    clear(work)


@inlined
def _hand_in(shared: Shared, hand: Hand) -> bool:
    """Schedule all pairs in the hand, and any new inputs, unless room runs out."""
    element, picks, inputs = hand.tally[SIEVING], hand.sieve.picks, shared.inputs
    while hand.tally[PICKS]:
        k = hand.tally[PICKS] - 1
        partner = picks[k, PARTNER]
        if not schedule(shared.agenda, picks[k, SUPPORT], element, partner):
            return False
        if picks[k, KIND] & SUPERSEDED and not shared.notes[partner, SUCCESSOR]:
            shared.notes[partner, SUCCESSOR] = element
            shared.notes[shared.tally[RETIRED], RETIREMENTS] = partner
            publish(shared.tally, RETIRED, shared.tally[RETIRED] + 1)
        hand.tally[PICKS] = k
    while hand.page[LENGTH] > FIRST_PAIR:
        last = hand.page[LENGTH] - 2
        if not schedule(
            shared.agenda,
            np.int64(hand.page[BUCKET]),
            np.int64(hand.page[last]),
            np.int64(hand.page[last + 1]),
        ):
            return False
        hand.page[LENGTH] = last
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
def _next_job(store: Store, shared: Shared, hand: Hand) -> int:
    acquire(shared.tally, LOCK)
    status = RUNNING
    if not _hand_in(shared, hand):
        status = FULL
    else:
        hand.tally[SIEVING], hand.tally[LATECOMERS_SEEN] = -1, shared.tally[LATECOMERS]
        if shared.tally[SIEVED] < store.tally[COUNT]:
            hand.tally[SIEVING] = shared.tally[SIEVED]
            shared.tally[SIEVED] += 1
        elif shared.agenda.tally[PAGES_HELD]:
            take_page(shared.agenda, hand.page)
        else:
            status = IDLE
        shared.tally[BUSY] += (status == RUNNING) - hand.tally[HOLDS_JOB]
        hand.tally[HOLDS_JOB] = status == RUNNING
        if not shared.tally[BUSY]:
            status = DONE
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
            if degree < 0.95 * highest:
                shared.tally[LATECOMERS] += 1
            if origin == NEW and shared.tally[PAUSE_FOR_NEW_MOVES]:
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
        if ask(store, work, side) <= shared.tally[KNOWN_DEGREE] and common < store.tally[ACTIVE]:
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
    return RUNNING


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
        else:
            status = _next_job(store, shared, hand)
            if status == RUNNING and hand.tally[SIEVING] >= 0:
                catch_up(store, work)
                _sieve(store, shared, work, hand)
            elif status == IDLE:
                for _ in range(4000):
                    if observe(shared.agenda.tally, PAGES_HELD) or not observe(shared.tally, BUSY):
                        break
                work.tally[EFFORT] += effort // 64
        if status > IDLE:
            publish(shared.tally, SIGNAL, status)
            break
    return status
