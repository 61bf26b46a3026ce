"""Buchberger's algorithm on lattice vectors, as one kernel that any number of threads run at once.

The order is reverse lexicographic on the workspace's ordered variables.
"""

from toricperm_backends.jit import bare_kernel, inlined
from toricperm_backends.native.buchberger.dispatch import (
    BUSY,
    CEILING,
    DOUBTFUL_END,
    FIRST_DOUBTFUL,
    FROM_INPUT,
    FROM_PAIR,
    FULL,
    HIGHEST_LEAD,
    IDLE,
    IS_LATE,
    KNOWN_DEGREE,
    LATECOMERS,
    LATECOMERS_SEEN,
    LOCK,
    NEW,
    NEW_MOVE,
    ORIGIN,
    OVERFLOW,
    PAIRS,
    PAIRS_IN_HAND,
    PAUSE_FOR_NEW_MOVES,
    RETIRED,
    RETIREMENTS,
    RETIREMENTS_SEEN,
    RUNNING,
    SIEVING,
    SIEVING_END,
    SIGNAL,
    SUCCESSOR,
    SUSPENDED,
    SUSPENDED_COMMON,
    TURN_END,
    Hand,
    Shared,
    next_job,
)
from toricperm_backends.native.buchberger.intrinsics import acquire, as_int, observe, publish
from toricperm_backends.native.buchberger.pair_queue import FIRST_PAIR, INPUT, LENGTH, PAGES_HELD, bucket_of
from toricperm_backends.native.buchberger.sieve import KIND, NEEDED, PARTNER, SUPERSEDED, pick_multiples, pick_partners
from toricperm_backends.native.buchberger.store import ACTIVE, COUNT, TRUSTED, Store, exceeds_both, lead_entries
from toricperm_backends.native.buchberger.workspace import (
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
            pair_degree, pair = (degree + _lcm_degree(store, shared, work, picks[k, PARTNER]), hand.tally[PAIRS])
            hand.pairs[pair, 0], hand.pairs[pair, 1] = bucket_of(pair_degree, False), element
            hand.pairs[pair, 2], hand.pairs[pair, 3] = picks[k, PARTNER], picks[k, KIND] & SUPERSEDED
            hand.tally[PAIRS] += pair_degree <= shared.degrees[CEILING]
    hand.tally[SIEVING] += 1
    clear(work)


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
    successor = as_int(shared.notes[retired, SUCCESSOR])
    return (
        successor > 0
        and exceeds_both(store, retired, other, successor)
        and exceeds_both(store, other, retired, retired)
    )


@inlined
def _settle(store: Store, shared: Shared, work: Workspace, hand: Hand, effort: int) -> int:
    """Reduce the last S-pair or input on the page, and store what is left of it.

    Once its sides share a trusted variable, it is a multiple of a move of lower degree, and needs no more work.
    If the effort runs out first, it is left in the workspace, suspended.
    """
    first, second = as_int(hand.page[hand.page[LENGTH] - 2]), as_int(hand.page[hand.page[LENGTH] - 1])
    common, lead = NOTHING, 0
    if hand.tally[SUSPENDED]:
        common, hand.tally[SUSPENDED] = hand.tally[SUSPENDED_COMMON], False
    elif second == INPUT:
        add_row(work, shared.inputs, first, 1)
    elif not _is_obsolete(store, shared, first, second):
        add_binomial(store, work, first, 1)
        common = add_binomial(store, work, second, -1)
    while common >= store.tally[TRUSTED] and not overflowed(work):
        side = -lead if lead else leading_sign(work)
        if not side or (0 < ask(store, work, side) <= shared.tally[KNOWN_DEGREE] and common < store.tally[ACTIVE]):
            break
        divisor = next_divisor(store, work, side, 0, work.tally[SEEN])
        if divisor >= 0:
            common = min(common, rewrite(store, work, divisor, side))
            if work.tally[EFFORT] > effort:
                hand.tally[SUSPENDED], hand.tally[SUSPENDED_COMMON] = True, common
                return RUNNING
        elif not lead:
            lead = side
        else:
            doubtful = second == INPUT and shared.tally[FIRST_DOUBTFUL] <= first < shared.tally[DOUBTFUL_END]
            origin = NEW if doubtful or common < store.tally[ACTIVE] else FROM_INPUT if second == INPUT else FROM_PAIR
            status = _insert(store, shared, work, lead, origin)
            if status == FULL:
                clear(work)
                return FULL
            if status == RUNNING:
                break
            catch_up(store, work)
            lead = 0
    clear(work)
    hand.page[LENGTH] -= 2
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
        # After a binomial of much lower degree, its pairs go first, and the page goes back.
        page_is_due = hand.tally[LATECOMERS_SEEN] == observe(shared.tally, LATECOMERS)
        if hand.tally[SUSPENDED] or (page_is_due and hand.page[LENGTH] > FIRST_PAIR):
            catch_up(store, work)
            status = _settle(store, shared, work, hand, effort)
        elif hand.tally[SIEVING] < hand.tally[SIEVING_END] and hand.tally[PAIRS] < PAIRS_IN_HAND:
            catch_up(store, work)
            _sieve(store, shared, work, hand)
        else:
            status = next_job(store, shared, hand)
            if status == IDLE:
                for _ in range(4000):
                    if observe(shared.agenda.tally, PAGES_HELD) or not observe(shared.tally, BUSY):
                        break
                work.tally[EFFORT] += effort // 64
        if status > IDLE:
            publish(shared.tally, SIGNAL, status)
            break
    return status
