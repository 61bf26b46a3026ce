"""Listed moves, laid out for the chain on counts, with the odds and the order in which it takes them.

All of this follows from the fitted counts, which are the same for every table of the fibre.
"""

from typing import NamedTuple

import numpy as np

from toricperm.inference.random_draws import below
from toricperm_backends.jit import kernel
from toricperm_backends.sparse_rows import Array, SparseRows, offsets

_MOSTLY, _SELDOM = 0.8, 0.02  # The shares of moves that apply above which a table is dense, and below which sparse.
_SLOTS_A_SIDE, _SHORTEST_ORDER = 8, 20_000  # How finely the odds of the moves are rounded into lists.
_CELLS_WORTH_A_TOUR = 400  # Planning a tour takes time by the cube of the cells.
_CANDIDATES, _TOUR_STEPS_A_CELL = 100, 12  # Each step of a tour is the best of so many moves; more gained nothing.
_TOURS_TO_A_SHUFFLE = 15  # A tour leaves moves out, so all of them follow it now and then.


class Moves(NamedTuple):
    """Move m is the entries `starts[m]:starts[m + 1]`, and its negative side begins at `middles[m]`.

    Each side begins with its anchor, the cell least likely to be filled. A move is `square` if it is 1, 1,
    -1, -1.
    """

    starts: Array
    middles: Array
    cells: Array
    values: Array
    square: Array


class Anchors(NamedTuple):
    """Cell c draws from `moves[firsts[c]:firsts[c + 1]]`, and so side s of move m with `chances[m, s]`."""

    firsts: Array
    moves: Array
    chances: Array


class Proposals(NamedTuple):
    """Moves come from `anchors` for the share `informed` of the tables, and else from the cyclic `order`."""

    order: Array
    anchors: Anchors
    informed: float


def arranged(moves: SparseRows, expected: Array) -> Moves:
    order = np.lexsort((expected[moves.columns].astype(np.float32), moves.values < 0, moves.entry_rows))
    cells, values = moves.columns[order].astype(np.uint32), moves.values[order].astype(np.int64)
    middles = moves.starts[:-1] + moves.positive_part().lengths
    square = (moves.lengths == 4) & (np.add.reduceat(abs(values), moves.starts[:-1]) == 4)
    return Moves(moves.starts.astype(np.uint32), middles.astype(np.uint32), cells, values, square)


def _sides(moves: Moves) -> Array:
    return np.column_stack([moves.starts[:-1], moves.middles]).astype(np.int64)


def _side_chances(moves: Moves, expected: Array) -> Array:
    """Return roughly how often each side of each move is among the counts."""
    filled = (-np.expm1(-expected[moves.cells] / abs(moves.values))) ** abs(moves.values)
    return np.multiply.reduceat(filled, _sides(moves).ravel()).reshape(-1, 2)


def _anchors(moves: Moves, weights: Array, width: int) -> Anchors:
    """Every move keeps a slot, whatever its weight."""
    anchors, weights = moves.cells[_sides(moves).ravel()], weights.repeat(2)
    mean = np.bincount(anchors, weights)[anchors] / np.bincount(anchors)[anchors]
    slots = 1 + (_SLOTS_A_SIDE * weights / mean).astype(np.int64)
    totals = np.bincount(anchors, slots, width).astype(np.int64)
    order = np.argsort(anchors, kind="stable")
    drawn = (order // 2).repeat(slots[order]).astype(np.uint32)
    return Anchors(offsets(totals).astype(np.uint32), drawn, (slots / totals[anchors]).reshape(-1, 2))


@kernel
def _tour(stream: Array, starts: Array, cells: Array, units: Array, width: int, length: int) -> Array:
    """Pick moves so that each is nearly orthogonal to the recent ones, and renews what they left as it was.

    For large counts a step redraws the standardised residuals along the unit vector of its move. `stale` is
    the covariance of what has not been redrawn lately.
    """
    stale, image, tour = np.eye(width), np.empty(width), np.empty(length, np.uint32)
    for step in range(length):
        best = -1.0
        for _ in range(_CANDIDATES):
            move, score = below(stream, len(starts) - 1), 0.0
            for i in range(starts[move], starts[move + 1]):
                for j in range(starts[move], starts[move + 1]):
                    score += units[i] * units[j] * stale[cells[i], cells[j]]
            if score > best:
                best, tour[step] = score, move
        entries = range(starts[tour[step]], starts[tour[step] + 1])
        for cell in range(width):
            image[cell] = 0.0
            for i in entries:
                image[cell] += units[i] * stale[cells[i], cell]
        for i in entries:
            image[cells[i]] -= best / 2 * units[i]
        for i in entries:
            for cell in range(width):
                stale[cells[i], cell] -= units[i] * image[cell]
                stale[cell, cells[i]] -= units[i] * image[cell]
        if step % (width // 8 + 1) == 0:
            stale *= 0.9
            for cell in range(width):
                stale[cell, cell] += 0.1
    return tour


def _toured(moves: Moves, expected: Array) -> Array:
    shuffled, width = np.random.default_rng(0).permutation(len(moves.square)).astype(np.uint32), len(expected)
    if width > _CELLS_WORTH_A_TOUR:
        return shuffled
    units = moves.values / np.sqrt(expected[moves.cells] + 0.5)
    units /= np.sqrt(np.add.reduceat(units**2, moves.starts[:-1])).repeat(np.diff(moves.starts))
    tour = _tour(np.ones(1, np.uint64), moves.starts, moves.cells, units, width, _TOUR_STEPS_A_CELL * width)
    return np.concatenate([np.tile(tour, 1 + _TOURS_TO_A_SHUFFLE * len(shuffled) // len(tour)), shuffled])


def proposals_for(moves: Moves, expected: Array) -> Proposals:
    """Where most moves apply, go round them all. Otherwise favour those that most often go both ways.

    Then moves are also drawn from the cells at hand, and mainly so if even the favoured ones seldom apply.
    """
    chances = _side_chances(moves, expected)
    applies, both_ways = chances.max(axis=1), chances.min(axis=1) + 1e-300
    anchors = _anchors(moves, both_ways, len(expected))
    if applies.mean() >= _MOSTLY:
        return Proposals(_toured(moves, expected), anchors, 0.0)
    odds = np.sqrt(both_ways) / np.sqrt(both_ways).sum()
    slots = np.rint(odds * max(_SLOTS_A_SIDE * len(odds), _SHORTEST_ORDER)).astype(np.int64)
    order = np.random.default_rng(0).permutation(np.arange(len(odds), dtype=np.uint32).repeat(slots))
    return Proposals(order, anchors, 0.15 if odds @ applies >= _SELDOM else 0.9)
