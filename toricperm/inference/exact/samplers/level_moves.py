"""The moves of Theorems 3.3 and 3.12 between all the ballots at hand, at one cut.

Each ballot is cut into a head and a tail, and these are matched anew. On numbered ballots the null law is
uniform, so a move needs only to be as likely as its reverse.
"""

from typing import NamedTuple

import numpy as np

from toricperm.inference.random_draws import below
from toricperm_backends.jit import bare_kernel, inlined
from toricperm_backends.sparse_rows import Array

_EMPTY = -1
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


class Matching(NamedTuple):
    """Working space. Tails that follow the set `keys[s]` are `members[firsts[s]:firsts[s] + sizes[s]]`."""

    keys: Array
    firsts: Array
    sizes: Array
    members: Array
    sets: Array
    owners: Array
    tails: Array
    wanted: Array
    visits: Array


def new_matching(ballots: int) -> Matching:
    slots = 1 << (2 * ballots).bit_length()
    return Matching(*np.zeros((3, slots), np.int64), *np.zeros((6, ballots), np.int64))


@inlined
def _slot(keys: Array, key: int) -> int:
    slot = np.int64(np.uint64(key) * _SPREAD >> np.uint64(32)) & len(keys) - 1
    while keys[slot] != key and keys[slot] != _EMPTY:
        slot = slot + 1 & len(keys) - 1
    return int(slot)


@bare_kernel
def _group_tails(ballots: Array, cut: int, work: Matching) -> int:
    """Group the ballots by the set of their first `cut` items, and return the number of groups."""
    for slot in range(len(work.keys)):
        work.keys[slot], work.sizes[slot] = _EMPTY, 0
    for ballot in range(len(ballots)):
        key = 0
        for place in range(cut):
            key |= 1 << ballots[ballot, place]
        slot = _slot(work.keys, key)
        work.keys[slot], work.sets[ballot], work.wanted[ballot] = key, key, slot
        work.sizes[slot] += 1
    end = groups = 0
    for slot in range(len(work.keys)):
        end += work.sizes[slot]
        groups += work.sizes[slot] > 0
        work.firsts[slot] = end
    for ballot in range(len(ballots)):
        work.firsts[work.wanted[ballot]] -= 1
        work.members[work.firsts[work.wanted[ballot]]] = ballot
    return groups


@bare_kernel
def swap_tails(stream: Array, ballots: Array, cut: int, work: Matching) -> None:
    """Theorem 3.3: shuffle the tails among the ballots that begin with the same set of `cut` items."""
    _group_tails(ballots, cut, work)
    for position in range(len(ballots)):
        ballot = work.members[position]
        first = work.firsts[work.wanted[ballot]]
        if position > first:
            other = work.members[first + below(stream, position - first + 1)]
            for place in range(cut, ballots.shape[1]):
                ballots[ballot, place], ballots[other, place] = ballots[other, place], ballots[ballot, place]


@inlined
def _another_tail(stream: Array, before: Array, cut: int, head: int, work: Matching, slots: Array) -> int:
    """Draw uniformly from the tails that fit this head, except its own unless there is no other."""
    lower = work.sets[head] ^ 1 << before[head, cut]
    fitting = 0
    for place in range(cut, before.shape[1]):
        slots[place] = _slot(work.keys, lower | 1 << before[head, place])
        fitting += work.sizes[slots[place]]
    own = work.tails[head]
    if fitting == 1:
        return int(own)
    position = below(stream, fitting - 1)
    while True:
        place = cut
        while position >= work.sizes[slots[place]]:
            position -= work.sizes[slots[place]]
            place += 1
        tail = work.members[work.firsts[slots[place]] + position]
        if tail != own:
            return int(tail)
        position = fitting - 1


@bare_kernel
def rotate_tails(stream: Array, ballots: Array, before: Array, cut: int, work: Matching, slots: Array) -> None:
    """Theorem 3.12: pass tails around cycles of heads of `cut` items. `before` is a copy of `ballots`.

    A head asks for a tail, that tail's head asks for another, and so on until the requests close a cycle. How
    many tails fit a head is the same all over the fibre, so the walk that undoes the cycle is just as likely.
    """
    count = len(ballots)
    groups = _group_tails(ballots, cut + 1, work)
    for ballot in range(count):
        work.owners[ballot], work.tails[ballot], work.visits[ballot] = ballot, ballot, -1
    for walk in range((groups + int(np.sqrt(count))) // 2):
        head = below(stream, count)
        while work.visits[head] != walk:
            work.visits[head] = walk
            work.wanted[head] = _another_tail(stream, before, cut, head, work, slots)
            head = work.owners[work.wanted[head]]
        while work.visits[head] == walk:
            tail, work.visits[head] = work.wanted[head], -1
            work.tails[head] = tail
            work.owners[tail], head = head, work.owners[tail]
    for head in range(count):
        tail = work.tails[head]
        if tail != head:
            # Between them goes the item that the tail's set has and the head lacks.
            item = np.int64(before[tail, cut])
            for place in range(cut):
                item += before[tail, place] - before[head, place]
            ballots[head, cut] = item
            for place in range(cut + 1, ballots.shape[1]):
                ballots[head, place] = before[tail, place]
