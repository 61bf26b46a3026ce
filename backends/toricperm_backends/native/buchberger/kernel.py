"""Buchberger's algorithm on lattice vectors, as one kernel that any number of threads run at once.

The order is reverse lexicographic on the workspace's ordered variables.
"""

from toricperm_backends.jit import short_loop_kernel, short_loop_step
from toricperm_backends.native.buchberger.criteria import (
    KIND,
    NEEDED,
    PARTNER,
    RETIRES,
    choose_partners,
    retire,
    retire_multiples,
)
from toricperm_backends.native.buchberger.dispatch import (
    BUSY,
    CEILING,
    DEGREE_FALLS,
    EARLIER_END,
    FALLS_SEEN,
    FIRST_TESTED,
    FROM_INPUT,
    FROM_PAIR,
    FULL,
    HIGHEST_LEAD,
    IDLE,
    KNOWN_DEGREE,
    LOCK,
    MAY_RETIRE,
    NEW,
    NEW_MOVE,
    ORIGIN,
    OVERFLOW,
    PAIRING,
    PAIRING_END,
    PAIRS,
    PAUSE_FOR_NEW_MOVES,
    RETIRED,
    RETIREMENTS,
    RETIREMENTS_SEEN,
    RUNNING,
    SIGNAL,
    SUCCESSOR,
    SUSPENDED,
    SUSPENDED_COMMON,
    TESTED_END,
    TURN_END,
    Job,
    Shared,
    may_retire,
    next_job,
)
from toricperm_backends.native.buchberger.intrinsics import acquire, as_int, observe, prefetch, publish
from toricperm_backends.native.buchberger.pair_queue import BATCHES_WAITING, FIRST_PAIR, INPUT, LENGTH, bucket_of
from toricperm_backends.native.buchberger.store import (
    ACTIVE,
    COUNT,
    GROUPED,
    SLOT,
    TRUSTED,
    Store,
    exceeds_both,
    lead_entries,
    mark,
    prefetch_entries,
)
from toricperm_backends.native.buchberger.workspace import (
    EARLIER,
    EFFORT,
    NOTHING,
    SEEN,
    SIDES_MEET,
    Workspace,
    add_binomial,
    add_row,
    append,
    catch_up,
    clear,
    divides,
    leading_sign,
    next_divisor,
    overflowed,
    rewrite,
    set_query,
)
from toricperm_backends.native.tuning import DEGREE_FALL, IDLE_SPINS, PAIRS_HELD


@short_loop_step
def _lcm_degree(store: Store, shared: Shared, work: Workspace, element: int) -> float:
    """Return the degree that a lead has beyond the positive side of the workspace."""
    degree = 0.0
    for entry in lead_entries(store, element):
        variable = store.variables[entry]
        degree += shared.weights[variable] * max(store.exponents[entry] - max(work.vector[variable], 0), 0)
    return degree


@short_loop_step
def _form_pairs(store: Store, shared: Shared, work: Workspace, job: Job) -> None:
    """Form the S-pairs that the job's next binomial needs with earlier ones."""
    element, partners = job.cursor[PAIRING], job.candidates.partners
    for earlier in range(job.cursor[EARLIER_END], element):
        mark(work.bits, EARLIER, as_int(store.places[earlier, SLOT]))
    job.cursor[EARLIER_END] = element
    # The chain criterion: a retired binomial needs no pair with those after its successor.
    while job.cursor[RETIREMENTS_SEEN] < observe(shared.control, RETIRED):
        retired = shared.history[job.cursor[RETIREMENTS_SEEN], RETIREMENTS]
        if shared.history[retired, SUCCESSOR] > element:
            break
        retire(work, as_int(store.places[retired, SLOT]))
        job.cursor[RETIREMENTS_SEEN] += 1
    degree = _lcm_degree(store, shared, work, element)
    add_binomial(store, work, element, 1)
    count = retire_multiples(store, work, job.candidates, element) if shared.history[element, MAY_RETIRE] else 0
    count = choose_partners(store, work, job.candidates, element, count)
    for k in range(count if store.sizes[GROUPED] else 0):
        prefetch_entries(store, partners[k, PARTNER] if partners[k, KIND] & NEEDED else element)
    for k in range(count):
        if partners[k, KIND] & NEEDED:
            pair_degree, pair = (degree + _lcm_degree(store, shared, work, partners[k, PARTNER]), job.cursor[PAIRS])
            job.pairs[pair, 0], job.pairs[pair, 1] = bucket_of(pair_degree, False), element
            job.pairs[pair, 2], job.pairs[pair, 3] = partners[k, PARTNER], partners[k, KIND] & RETIRES
            job.cursor[PAIRS] += pair_degree <= shared.degrees[CEILING]
    job.cursor[PAIRING] += 1
    clear(work)


@short_loop_step
def _insert(store: Store, shared: Shared, work: Workspace, sign: int, origin: int) -> int:
    """Store an irreducible vector. Return IDLE if another worker has meanwhile made it reducible."""
    acquire(shared.control, LOCK)
    status, element = RUNNING, store.sizes[COUNT]
    for other in range(work.state[SEEN], element):
        if divides(store, work, other, sign):
            status = IDLE
    if status == RUNNING:
        if append(store, work, sign):
            degree = 0.0
            for entry in lead_entries(store, element):
                degree += shared.weights[store.variables[entry]] * store.exponents[entry]
            highest = shared.degrees[HIGHEST_LEAD]
            shared.history[element, ORIGIN] = origin
            shared.history[element, MAY_RETIRE] = may_retire(shared, degree, highest)
            shared.degrees[HIGHEST_LEAD] = max(highest, degree)
            pause = origin == NEW and shared.control[PAUSE_FOR_NEW_MOVES] != 0
            if pause or degree < DEGREE_FALL * highest:
                shared.control[DEGREE_FALLS] += 1
                shared.control[TURN_END] = -1
            if pause:
                publish(shared.control, SIGNAL, NEW_MOVE)
        else:
            status = FULL
    publish(shared.control, LOCK, 0)
    return status


@short_loop_step
def _is_obsolete(store: Store, shared: Shared, first: int, second: int) -> bool:
    """The chain criterion: say whether one of a pair has a successor whose lcms with the two properly divide theirs."""
    retired, other = (first, second) if shared.history[first, SUCCESSOR] else (second, first)
    successor = as_int(shared.history[retired, SUCCESSOR])
    return (
        successor > 0
        and exceeds_both(store, retired, other, successor)
        and exceeds_both(store, other, retired, retired)
    )


@short_loop_step
def _reduce_pair(store: Store, shared: Shared, work: Workspace, job: Job, effort: int) -> int:
    """Reduce the last S-pair or input of the batch, and store its remainder.

    It ends early once it is a multiple of a move of lower degree that the inputs are known to generate: when its
    sides share a trusted variable, or when they share any and the rest has at most the known degree.
    If the effort runs out first, it is left in the workspace, suspended.
    """
    first, second = as_int(job.batch[job.batch[LENGTH] - 2]), as_int(job.batch[job.batch[LENGTH] - 1])
    common, lead = NOTHING, 0
    if job.cursor[SUSPENDED]:
        common, job.cursor[SUSPENDED] = job.cursor[SUSPENDED_COMMON], False
    elif second == INPUT:
        add_row(work, shared.inputs, first, 1)
    elif not _is_obsolete(store, shared, first, second):
        add_binomial(store, work, first, 1)
        common = add_binomial(store, work, second, -1)
    while common >= store.sizes[TRUSTED] and not overflowed(work):
        side = -lead if lead else leading_sign(work)
        if not side:
            break
        degree, known_degree = set_query(store, work, side), shared.control[KNOWN_DEGREE]
        if 0 < degree <= known_degree and common < store.sizes[ACTIVE]:
            break
        ending = store.sizes[ACTIVE if 1 < degree <= known_degree + 1 else TRUSTED]
        divisor = next_divisor(store, work, side, 0, work.state[SEEN], ending)
        if divisor == SIDES_MEET:
            break
        if divisor >= 0:
            common = min(common, rewrite(store, work, divisor, side))
            if work.state[EFFORT] > effort:
                job.cursor[SUSPENDED], job.cursor[SUSPENDED_COMMON] = True, common
                return RUNNING
        elif not lead:
            lead = side
        else:
            tested = second == INPUT and shared.control[FIRST_TESTED] <= first < shared.control[TESTED_END]
            origin = NEW if tested or common < store.sizes[ACTIVE] else FROM_INPUT if second == INPUT else FROM_PAIR
            status = _insert(store, shared, work, lead, origin)
            if status == FULL:
                clear(work)
                return FULL
            if status == RUNNING:
                break
            catch_up(store, work)
            lead = 0
    clear(work)
    job.batch[LENGTH] -= 2
    return OVERFLOW if overflowed(work) else RUNNING


@short_loop_step
def _prefetch_batch(store: Store, shared: Shared, job: Job) -> None:
    """A basis that is large enough to be grouped has outgrown the cache, so a batch's binomials are fetched at once."""
    for place in range(FIRST_PAIR, job.batch[LENGTH], 2):
        if job.batch[place + 1] != INPUT:
            for element in as_int(job.batch[place]), as_int(job.batch[place + 1]):
                prefetch(shared.history, element)
                prefetch_entries(store, element)


@short_loop_kernel
def advance(store: Store, shared: Shared, work: Workspace, job: Job, effort: int) -> int:
    """Do about `effort` units of work, unless there is something to report sooner."""
    work.state[EFFORT] = 0
    status = RUNNING
    while work.state[EFFORT] < effort:
        signal = observe(shared.control, SIGNAL)
        if signal:
            return signal
        work.state[EFFORT] += 2
        # After a degree fall, the batch returns to the queue, so that the new binomial's pairs come first.
        batch_is_due = job.cursor[FALLS_SEEN] == observe(shared.control, DEGREE_FALLS)
        if job.cursor[SUSPENDED] or (batch_is_due and job.batch[LENGTH] > FIRST_PAIR):
            catch_up(store, work)
            status = _reduce_pair(store, shared, work, job, effort)
        elif job.cursor[PAIRING] < job.cursor[PAIRING_END] and job.cursor[PAIRS] < PAIRS_HELD:
            catch_up(store, work)
            _form_pairs(store, shared, work, job)
        else:
            status = next_job(store, shared, job)
            if store.sizes[GROUPED]:
                _prefetch_batch(store, shared, job)
            if status == IDLE:
                for _ in range(IDLE_SPINS):
                    if observe(shared.queue.counters, BATCHES_WAITING) or not observe(shared.control, BUSY):
                        break
                work.state[EFFORT] += effort // 64
        if status > IDLE:
            publish(shared.control, SIGNAL, status)
            break
    return status
