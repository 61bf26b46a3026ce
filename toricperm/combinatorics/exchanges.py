"""The moves of Csiszár's Theorems 3.3 and 3.12, as exchanges between orderings. Items count from 0.

Both theorems hold for the linear extensions of any poset: their proofs use only that orderings are paths.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import combinations, islice, product
from typing import NamedTuple

import numpy as np

from toricperm.combinatorics.posets.ideal_walks import Cycle, IdealWalks, Path, added_item

_SHORT_SPAN = 6


class Sweep(IntEnum):
    """A kind of exchange that a chain tries across all the ballots at hand, in one step."""

    SWAPS = 0
    ROTATIONS = 1
    INVERSE_SWAPS = 2
    INVERSE_ROTATIONS = 3
    NEIGHBOURS = 4
    CYCLES = 5
    REGIONS = 6
    BLOCKS = 7
    TRIPLES = 8


class Exchange(NamedTuple):
    """Take the orderings `before` out of a sample, and put the orderings `after` in."""

    before: tuple[Path, ...]
    after: tuple[Path, ...]


def swap(heads: Sequence[Path], tails: Sequence[Path]) -> Exchange:
    """Theorem 3.3: two orderings that begin with the same set exchange their tails."""
    return Exchange((heads[0] + tails[0], heads[1] + tails[1]), (heads[0] + tails[1], heads[1] + tails[0]))


def rotation(cycle: Cycle, heads: Sequence[Path], tails: Sequence[Path]) -> Exchange:
    """Theorem 3.12: around a cycle of sets, each ordering takes over the tail of the one before it."""

    def joined(shift: int) -> tuple[Path, ...]:
        return tuple(
            (*heads[i], added_item(lower, cycle.upper[i - shift]), *tails[i - shift])
            for i, lower in enumerate(cycle.lower)
        )

    return Exchange(joined(0), joined(1))


def _choices(walks: IdealWalks, spans: Sequence[tuple[int, int]]) -> Iterator[tuple[Path, ...]]:
    """Yield a path for each span in every way. `product` lists its factors, so it gets only short spans."""
    if all((end ^ start).bit_count() <= _SHORT_SPAN for start, end in spans):
        yield from product(*(walks.paths(*span) for span in spans))
        return
    for path in walks.paths(*spans[0]):
        for others in _choices(walks, spans[1:]):
            yield path, *others


def swaps(walks: IdealWalks) -> Iterator[Exchange]:
    """Yield each move of Theorem 3.3 once, up to sign: at the last set at which it can be made."""
    for size in range(2, walks.n - 1):
        for ideal in walks.ideals(size):
            for steps in combinations(walks.above(ideal), 2):
                items = [added_item(ideal, step) for step in steps]
                for position, second in enumerate(walks.paths(0, ideal)):
                    for first in islice(walks.paths(0, ideal), position):
                        for rests in _choices(walks, [(step, walks.full) for step in steps]):
                            yield swap((first, second), [(items[0], *rests[0]), (items[1], *rests[1])])


def rotations(walks: IdealWalks, degree: int) -> Iterator[Exchange]:
    """Yield each move of Theorem 3.12 on a cycle of `degree` distinct pairs of sets once, up to sign.

    A closed walk that repeats a set splits into such cycles, so its move is not needed.
    """
    for cycle in walks.cycles(degree):
        spans = [(0, ideal) for ideal in cycle.lower] + [(ideal, walks.full) for ideal in cycle.upper]
        for paths in _choices(walks, spans):
            yield rotation(cycle, paths[:degree], paths[degree:])


def random_swap(walks: IdealWalks, rng: np.random.Generator) -> Exchange | None:
    """Return a move of Theorem 3.3, or None if this draw gave the zero move."""
    if walks.n < 4:
        return None
    head = walks.random_path(0, walks.full, rng)[: rng.integers(2, walks.n - 1)]
    ideal = sum(1 << item for item in head)
    heads = [walks.random_path(0, ideal, rng) for _ in range(2)]
    tails = [walks.random_path(ideal, walks.full, rng) for _ in range(2)]
    return swap(heads, tails) if heads[0] != heads[1] and tails[0] != tails[1] else None


def random_rotation(walks: IdealWalks, rng: np.random.Generator) -> Exchange | None:
    """Return a move of Theorem 3.12, or None if this draw found no cycle. Both signs are equally likely."""
    if walks.n < 3 or (cycle := walks.random_cycle(rng)) is None:
        return None
    heads = [walks.random_path(0, ideal, rng) for ideal in cycle.lower]
    move = rotation(cycle, heads, [walks.random_path(ideal, walks.full, rng) for ideal in cycle.upper])
    return move if rng.integers(2) else Exchange(move.after, move.before)
