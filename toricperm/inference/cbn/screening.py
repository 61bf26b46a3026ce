"""What the 2 x 2 tables of all pairs of events say about a poset. The search uses it to choose what to fit."""

import math

import numpy as np

from toricperm.inference.cbn.em import matching_point
from toricperm.inference.cbn.neighbours import close, fingerprint, lower_covers, moved, predecessors
from toricperm_backends.jit import inlined, kernel
from toricperm_backends.sparse_rows import Array

# Rounding can make the probability of a cell 0 or negative.
_LEAST_CELL = 1e-12
# A start relates two events if they go together by this many standard errors, and errors explain the exceptions to
# within this many.
_ASSOCIATED = 3.0
_EXPLAINED = 2.0


def associations(tables: Array) -> Array:
    """Return, in standard errors, how much more often each two events are seen together than independent ones are."""
    first, second = tables.sum(axis=1), tables.sum(axis=0)
    variance = first[0] * first[1] * second[0] * second[1] / np.maximum(tables.sum(axis=(0, 1)), 1)
    scores = (tables[1, 1] * tables[0, 0] - tables[0, 1] * tables[1, 0]) / np.sqrt(np.maximum(variance, _LEAST_CELL))
    np.fill_diagonal(scores, -np.inf)
    return scores


def plausible_poset(tables: Array, frequencies: Array, rates: tuple[float, float]) -> Array:
    """Return the order of the associated pairs whose exceptions could all be errors, at these rates."""
    # With these weights, the cells sum to a multiple of the true number of samples with the upper event alone.
    weights = np.outer([-rates[0], 1 - rates[0]], [1 - rates[1], -rates[1]])
    exceptions, variance = np.tensordot(weights, tables, 2), np.tensordot(weights**2, tables, 2)
    below = (exceptions <= _EXPLAINED * np.sqrt(variance)) & (associations(tables) > _ASSOCIATED)
    below &= frequencies[:, None] < frequencies
    close(below)
    return below


def lenient_poset(tables: Array, frequencies: Array, share: float) -> Array:
    """Return the order of all the pairs whose upper event is seen alone in less than this share of its cases."""
    below = (tables[1, 0] < share * (tables[1, 0] + tables[1, 1])) & (frequencies[:, None] < frequencies)
    close(below)
    return below


@inlined
def _log(probability: float) -> float:
    return math.log(max(probability, _LEAST_CELL))


@kernel
def _gain(below: Array, chances: Array, tables: Array, base: Array, base_point: Array, terms: Array) -> float:
    """Return the gain in composite log-likelihood over the poset `base`, whose `terms` are given.

    With an empty `base_point`, write the terms of `below` instead.

    Each event has a term for its margin, and each pair one for its dependence. Only those that differ are computed.
    """
    n, fill = len(below), len(base_point) == 0
    point, (lists, lengths) = matching_point(below, chances), predecessors(below)
    floor, signal = point[n], 1 - point[n] - point[n + 1]
    single, changed = np.empty(n), np.empty(n, np.bool_)
    for event in range(n):
        single[event], differs = point[event], fill or point[event] != base_point[event]
        for lower in range(n):
            differs |= below[event, lower] != base[event, lower]
        for place in range(lengths[event]):
            single[event] *= point[lists[event, place]]
            differs = differs or point[lists[event, place]] != base_point[lists[event, place]]
        changed[event] = differs
    gain = 0.0
    for a in range(n):
        for b in range(n if changed[a] else 0):
            if changed[b] and b > a:
                continue
            read_a, read_b = floor + signal * single[a], floor + signal * single[b]
            shared, term = point[b] if below[a, b] else 1.0, 0.0
            for place in range(lengths[b]):
                lower = lists[b, place]
                shared *= point[lower] if lower == a or below[a, lower] else 1.0
            if a == b:
                term = tables[1, 1, a, a] * _log(read_a) + tables[0, 0, a, a] * _log(1 - read_a)
            elif shared < 1:
                excess = signal**2 * single[a] * single[b] * (1 / shared - 1)
                term = tables[1, 1, a, b] * _log(1 + excess / (read_a * read_b))
                term += tables[1, 0, a, b] * _log(1 - excess / (read_a * (1 - read_b)))
                term += tables[0, 1, a, b] * _log(1 - excess / ((1 - read_a) * read_b))
                term += tables[0, 0, a, b] * _log(1 + excess / ((1 - read_a) * (1 - read_b)))
            gain += term - terms[a, b]
            if fill:
                terms[a, b] = terms[b, a] = term
    return gain


@kernel
def guessed_gains(below: Array, moves: Array, chances: Array, tables: Array, penalty: float) -> tuple[Array, Array]:
    """Guess what each move gains in penalised likelihood. Return the guesses, and a fingerprint of each new poset.

    A move that gives no poset has the guess -inf.
    """
    n = len(below)
    guesses, fingerprints = np.empty(len(moves)), np.zeros(len(moves), np.int64)
    (covers, count), point = lower_covers(below), matching_point(below, chances)
    terms, new = np.zeros((n, n)), below.copy()
    _gain(below, chances, tables, below, point[:0], terms)
    for index in range(len(moves)):
        guesses[index] = -math.inf
        if moved(below, covers, moves[index, 0], moves[index, 1], moves[index, 2], new):
            fingerprints[index] = fingerprint(new)
            gain = _gain(new, chances, tables, below, point, terms)
            guesses[index] = gain - penalty * (lower_covers(new)[1] - count)
    return guesses, fingerprints
