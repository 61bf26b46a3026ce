"""Diaconis's spectral analysis: the counts of the orderings, split among the irreducible representations of S_n.

The part for a partition with character c and dimension d has the squared length d / n! times the sum of
f(s) f(t) c(s / t) over all pairs of orderings. The lowest orders need only the places of items and of pairs.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from math import comb, factorial

import numpy as np

from toricperm.combinatorics.permutations import inverses
from toricperm.data.ballots import Ballots
from toricperm.inference.observed import place_counts
from toricperm_backends.budget import Budget
from toricperm_backends.jit import kernel
from toricperm_backends.sparse_rows import Array

Shape = tuple[int, ...]

MOST_ITEMS = 40  # The pairs of more items, in pairs of places, make too large a table.
_ITEMS_IN_FULL = 10  # More items have over 50 partitions, which nobody reads.
_BALLOTS_IN_FULL = 8000  # Every pair of distinct ballots is looked at, which for so many takes about a second.
_PAIRS_A_CALL = 2_000_000


def shapes(n: int, largest: int | None = None) -> Iterator[Shape]:
    """Yield the partitions of n, from (n) down to (1, ..., 1)."""
    if not n:
        yield ()
    for first in range(min(n, largest or n), 0, -1):
        yield from ((first, *rest) for rest in shapes(n - first, first))


@cache
def _character(beads: frozenset[int], cycles: Shape) -> int:
    if not cycles:
        return 1
    step = cycles[0]
    return sum(
        (-1) ** sum(bead - step < other < bead for other in beads) * _character(beads ^ {bead, bead - step}, cycles[1:])
        for bead in beads
        if bead >= step and bead - step not in beads
    )


def character(shape: Shape, cycles: Shape) -> int:
    """Return a character of S_n at a cycle type, by the Murnaghan-Nakayama rule on an abacus."""
    return _character(frozenset(part + row for row, part in enumerate(reversed(shape))), cycles)


@kernel
def _add_cycle_types(
    orderings: Array, places: Array, counts: Array, codes: Array, first: int, end: int, totals: Array
) -> None:
    """Add each pair's product of counts to its cycle type, whose number is the sum of the `codes` of its cycles."""
    n = orderings.shape[1]
    for one in range(first, end):
        for other in range(one + 1):
            seen, key = 0, 0
            for start in range(n):
                length, at = 0, start
                while not seen >> at & 1:
                    seen |= 1 << at
                    length, at = length + 1, places[other, orderings[one, at]]
                key += codes[length]
            totals[key] += counts[one] * counts[other] * (1 + (one != other))


def _in_full(orderings: Array, counts: Array, budget: Budget) -> dict[Shape, tuple[int, float]]:
    n, orderings = orderings.shape[1], orderings.astype(np.int64)
    codes = np.cumprod([1, *(n // length + 1 for length in range(1, n + 1))])
    totals, codes, places = np.zeros(codes[-1]), np.append(0, codes[:-1]), inverses(orderings).astype(np.int64)
    step = max(_PAIRS_A_CALL // len(counts), 1)
    for first in range(0, len(counts), step):
        budget.check("spectral analysis")
        _add_cycle_types(orderings, places, counts, codes, first, min(first + step, len(counts)), totals)
    by_type = {cycles: totals[codes[list(cycles)].sum()] for cycles in shapes(n)}
    found: dict[Shape, tuple[int, float]] = {}
    for shape in shapes(n):
        size = character(shape, (1,) * n)
        found[shape] = size, size * sum(character(shape, cycles) * total for cycles, total in by_type.items())
    return found


def _pair_counts(orderings: Array, counts: Array) -> tuple[Array, Array]:
    """Count each pair of items (a row) in each pair of places: in either order, and signed by the order."""
    n = orderings.shape[1]
    first, second = np.triu_indices(n, 1)
    number = np.zeros((n, n), int)
    number[first, second] = number[second, first] = np.arange(len(first))
    plain, signed = np.zeros((2, len(first), len(first)))
    for column, (early, late) in enumerate(zip(first, second, strict=True)):
        a, b = orderings[:, early], orderings[:, late]
        plain[:, column] = np.bincount(number[a, b], counts, len(first))
        signed[:, column] = np.bincount(number[a, b], np.where(a < b, counts, -counts), len(first))
    return plain, signed


def _without_first_order(table: Array, n: int, sign: int) -> Array:
    """Project both sides of a table of pairs off the functions g(a) + sign * g(b) of a pair (a, b)."""
    first, second = np.triu_indices(n, 1)
    basis = np.linalg.svd(np.eye(n)[first] + sign * np.eye(n)[second], full_matrices=False)[0][:, : n - (sign < 0)]
    table = table - basis @ (basis.T @ table)
    return table - table @ basis @ basis.T


def spectral_analysis(ballots: Ballots, budget: Budget) -> tuple[dict[str, tuple[int, float]], Array, Array]:
    """Return each part's dimension and squared length over n!, and the first- and second-order effects.

    The ballots are complete. Where the whole spectrum would cost too much, the parts above the second order are joined.
    """
    n, counts = ballots.n, ballots.weighted_counts.astype(float)
    first = place_counts(ballots) - counts.sum() / n
    plain, signed = _pair_counts(ballots.orderings, counts)
    second = _without_first_order(plain, n, 1) if n > 3 else np.zeros((0, 0))
    if n <= _ITEMS_IN_FULL and len(counts) <= _BALLOTS_IN_FULL:
        parts, rest = _in_full(ballots.orderings, counts, budget), {}
    else:
        tables = {
            (n,): (1, counts.sum()),
            (n - 1, 1): (n - 1, first),
            (n - 2, 2): (comb(n, 2) - n, second),
            (n - 2, 1, 1): (comb(n - 1, 2), _without_first_order(signed, n, -1)),
        }
        parts = {shape: (size, size * np.square(table).sum()) for shape, (size, table) in tables.items()}
        left = float(factorial(n)) * (counts @ counts) - sum(value for _, value in parts.values())
        rest = {"higher": (factorial(n) - sum(size**2 for size, _ in parts.values()), left)}
    named = {",".join(map(str, shape)): (size**2, value) for shape, (size, value) in parts.items()} | rest
    return (
        {name: (size, max(float(value), 0) / factorial(n) ** 2) for name, (size, value) in named.items()},
        first,
        second,
    )
