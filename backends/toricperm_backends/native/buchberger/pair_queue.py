"""The S-pairs and inputs that wait to be reduced, in buckets of nearly equal degree, lowest first."""

from typing import NamedTuple

import numpy as np

from toricperm_backends.jit import inlined
from toricperm_backends.native.buchberger.intrinsics import float_bits
from toricperm_backends.sparse_rows import Array

# Places in `Agenda.tally`.
LOWEST, FREE_PAGE, PAGES_USED, PAGES_HELD = range(4)
# A page is the number of the next one in its bucket, its length, and then pairs. Page 0 stands for none.
NEXT, LENGTH, FIRST_PAIR, PAGE = 0, 1, 2, 64
# A page that was taken out holds its bucket instead.
BUCKET = NEXT
BUCKETS = 2 * 64 * 64
# In place of a pair's second binomial, this says that the first number is an input's.
INPUT = -1
_ONE = 1023 << 52


class Agenda(NamedTuple):
    tally: Array
    heads: Array
    pages: Array


def new_agenda(pages: int) -> Agenda:
    tally = np.zeros(16, np.int64)
    tally[LOWEST], tally[PAGES_USED] = BUCKETS, 1
    return Agenda(tally, np.zeros(BUCKETS, np.int32), np.empty((pages, PAGE), np.int32))


@inlined
def bucket_of(degree: float, is_input: bool) -> int:
    """There are 64 buckets to an octave of degree; the inputs of each come after its S-pairs."""
    return 2 * min(max(float_bits(degree) - _ONE, 0) >> 46, BUCKETS // 2 - 1) + is_input


@inlined
def schedule(agenda: Agenda, bucket: int, first: int, second: int) -> bool:
    """Add a pair, unless there is no room."""
    tally, pages = agenda.tally, agenda.pages
    page = np.int64(agenda.heads[bucket])
    if page == 0 or pages[page, LENGTH] == PAGE:
        if tally[FREE_PAGE]:
            page = tally[FREE_PAGE]
            tally[FREE_PAGE] = pages[page, NEXT]
        elif tally[PAGES_USED] < len(pages):
            page = tally[PAGES_USED]
            tally[PAGES_USED] += 1
        else:
            return False
        pages[page, NEXT], pages[page, LENGTH] = agenda.heads[bucket], FIRST_PAIR
        agenda.heads[bucket] = page
        tally[LOWEST] = min(tally[LOWEST], bucket)
        tally[PAGES_HELD] += 1
    length = pages[page, LENGTH]
    pages[page, length], pages[page, length + 1] = first, second
    pages[page, LENGTH] = length + 2
    return True


@inlined
def lowest_bucket(agenda: Agenda) -> int:
    """Return the lowest bucket that holds a pair, or BUCKETS if none does."""
    if not agenda.tally[PAGES_HELD]:
        return BUCKETS
    while agenda.heads[agenda.tally[LOWEST]] == 0:
        agenda.tally[LOWEST] += 1
    return agenda.tally[LOWEST]


@inlined
def take_page(agenda: Agenda, into: Array) -> None:
    """Move a page out of the bucket that `lowest_bucket` has just found."""
    tally, pages = agenda.tally, agenda.pages
    page = agenda.heads[tally[LOWEST]]
    for place in range(PAGE):
        into[place] = pages[page, place]
    into[BUCKET] = tally[LOWEST]
    agenda.heads[tally[LOWEST]] = pages[page, NEXT]
    pages[page, NEXT] = tally[FREE_PAGE]
    tally[FREE_PAGE] = page
    tally[PAGES_HELD] -= 1
