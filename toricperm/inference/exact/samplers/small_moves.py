"""Exchanges between two or three of the ballots at hand, each as likely as its reverse or corrected to be so.

Ballots are rows of items. `spare` is working space of at least 4 rows and n + 2 columns.
"""

import numpy as np

from toricperm.inference.random_draws import below, uniform
from toricperm_backends.jit import bare_kernel, inlined
from toricperm_backends.sparse_rows import Array

_DEALS = np.array([(0, 1, 2), (0, 2, 1), (1, 0, 2), (1, 2, 0), (2, 0, 1), (2, 1, 0)])


@inlined
def _exchange_places(ballots: Array, first: int, second: int, places: int) -> None:
    for place in range(ballots.shape[1]):
        if places >> place & 1:
            ballots[first, place], ballots[second, place] = ballots[second, place], ballots[first, place]


@inlined
def respects(ballots: Array, ballot: int, predecessors: Array) -> bool:
    placed = missing = 0
    for place in range(ballots.shape[1]):
        missing |= predecessors[ballots[ballot, place]] & ~placed
        placed |= 1 << ballots[ballot, place]
    return missing == 0


@bare_kernel
def exchange_cycle(stream: Array, ballots: Array, first: int, second: int, spare: Array) -> None:
    """The quadrics of Birkhoff: exchange the items in a cycle of places that hold the same items in both."""
    for place in range(ballots.shape[1]):
        spare[0, ballots[first, place]] = place
    start = place = below(stream, ballots.shape[1])
    while True:
        ballots[first, place], ballots[second, place] = ballots[second, place], ballots[first, place]
        place = spare[0, ballots[first, place]]
        if place == start:
            return


@bare_kernel
def exchange_region(stream: Array, ballots: Array, first: int, second: int, spare: Array) -> None:
    """The quadrics of bi-L and bi-S: exchange a connected region in which two ballots' arrays r differ.

    r(k, j) counts the items below j in places below k, and each statistic depends on neighbouring entries.
    """
    n = ballots.shape[1]
    start = below(stream, n)
    if ballots[first, start] == ballots[second, start]:
        return
    for k in range(n + 2):
        spare[0, k] = spare[1, k] = spare[2, k] = 0
    for k in range(1, n):
        differing = 0
        for j in range(1, n):
            spare[2, j] += int(ballots[first, k - 1] < j) - int(ballots[second, k - 1] < j)
            differing |= int(spare[2, j] != 0) << j
        spare[0, k] = differing
    for k in (start, start + 1):
        spare[1, k] = spare[0, k] & 3 << ballots[first, start]
    grown = True
    while grown:
        grown = False
        for turn in range(1, 2 * n - 2):
            k = min(turn, 2 * n - 2 - turn)
            near = spare[1, k - 1] | spare[1, k] | spare[1, k + 1]
            reached = (near | near << 1 | near >> 1) & spare[0, k]
            grown |= reached != spare[1, k]
            spare[1, k] = reached
    places = 0
    for place in range(n):
        places |= int((spare[1, place] | spare[1, place + 1]) >> ballots[first, place] & 3 != 0) << place
    _exchange_places(ballots, first, second, places)


@bare_kernel
def exchange_block(stream: Array, ballots: Array, first: int, second: int, spare: Array) -> None:
    """The quadrics of the inversion model: exchange the order within items that are consecutive in both."""
    n = ballots.shape[1]
    for place in range(n):
        spare[0, ballots[second, place]] = place
    length = 2 + min(below(stream, n - 1), below(stream, n - 1))
    start = below(stream, n - length + 1)
    low, high = n, 0
    for place in range(start, start + length):
        low, high = min(low, spare[0, ballots[first, place]]), max(high, spare[0, ballots[first, place]])
    if high - low < length:
        for k in range(length):
            ballots[first, start + k], ballots[second, low + k] = (ballots[second, low + k], ballots[first, start + k])


@bare_kernel
def shuffle_neighbours(stream: Array, ballots: Array, pair_counts: Array, parities: Array) -> None:
    """Cut each ballot into pairs of neighbours, and for each two items shuffle which ballots put which first.

    This is many of the shortest quadrics of the inversion model at once. `pair_counts` is n x n, and starts and
    ends 0.
    """
    n = ballots.shape[1]
    for ballot in range(len(ballots)):
        parities[ballot] = below(stream, 2)
        for place in range(parities[ballot], n - 1, 2):
            pair_counts[ballots[ballot, place], ballots[ballot, place + 1]] += 1
    for ballot in range(len(ballots)):
        for place in range(parities[ballot], n - 1, 2):
            a, b = np.int64(ballots[ballot, place]), np.int64(ballots[ballot, place + 1])
            turned = (a ^ b) * (uniform(stream) * (pair_counts[a, b] + pair_counts[b, a]) >= pair_counts[a, b])
            ballots[ballot, place], ballots[ballot, place + 1] = a ^ turned, b ^ turned
            pair_counts[a ^ turned, b ^ turned] -= 1


@inlined
def _deals_that_fit(x: int, y: int, z: int, held: tuple[int, int, int]) -> tuple[int, int]:
    """Return a mask and a count of the ways to deal three items, as bits, to ballots that lack them."""
    items, fitting, count = (x, y, z), 0, 0
    for deal in range(6):
        clash = items[_DEALS[deal, 0]] & held[0] | items[_DEALS[deal, 1]] & held[1]
        fits = int(clash | items[_DEALS[deal, 2]] & held[2] == 0)
        fitting, count = fitting | fits << deal, count + fits
    return int(fitting), int(count)


@bare_kernel
def reshuffle_three(stream: Array, ballots: Array, trio: tuple[int, int, int], spare: Array) -> None:
    """Deal the three items in each place anew. This reaches every move of Birkhoff of degree up to 3.

    A deal is proposed with probability 1 / prod (choices at each place), which the Hastings ratio undoes.
    """
    old = new = (0, 0, 0)
    ratio = 1.0
    for place in range(ballots.shape[1]):
        x = 1 << ballots[trio[0], place]
        y = 1 << ballots[trio[1], place]
        z = 1 << ballots[trio[2], place]
        fitting, choices = _deals_that_fit(x, y, z, new)
        if not choices:
            return
        ratio *= choices / _deals_that_fit(x, y, z, old)[1]
        deal, passed = -1, below(stream, choices)
        while passed >= 0:
            deal += 1
            passed -= fitting >> deal & 1
        for k in range(3):
            spare[k, place] = ballots[trio[_DEALS[deal, k]], place]
        old = old[0] | x, old[1] | y, old[2] | z
        new = new[0] | 1 << spare[0, place], new[1] | 1 << spare[1, place], new[2] | 1 << spare[2, place]
    if uniform(stream) < ratio:
        for k in range(3):
            for place in range(ballots.shape[1]):
                ballots[trio[k], place] = spare[k, place]
