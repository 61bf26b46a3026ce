"""Permutations of 1..n as a group. The product ab is the map k -> a(b(k))."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from toricperm.combinatorics.partitions import numbers_in
from toricperm.combinatorics.permutations import Ordering, Ranking
from toricperm.errors import InputError
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array


def as_ordering(value: Any, n: int | None = None) -> Ordering:
    """Take an ordering of 1..n as an `Ordering`, a sequence or text like "2143". A `Ranking` is converted."""
    if isinstance(value, Ranking):
        value = value.to_ordering()
    if not isinstance(value, Iterable):
        raise InputError(f"{value!r} is not an ordering, such as (2, 1, 3) or '213'")
    ordering = Ordering(numbers_in(value) if isinstance(value, str) else value)
    size = len(ordering) if n is None else n
    if set(ordering) != set(range(1, size + 1)):
        raise InputError(f"{ordering} is not an ordering of 1..{size}")
    return ordering


def multiplied(orderings: Array, left: Any = None, right: Any = None) -> Array:
    """Return left * ordering * right, for rows counted from 0: `left` renames items, `right` picks places."""
    n = orderings.shape[-1]
    if right is not None:
        orderings = orderings[..., np.array(as_ordering(right, n).items) - 1]
    if left is not None:
        orderings = (np.array(as_ordering(left, n).items, orderings.dtype) - 1)[orderings]
    return orderings


def generated_group(generators: Iterable[Any], n: int) -> frozenset[Ordering]:
    """List the products of these permutations."""
    steps = [as_ordering(generator, n).items for generator in generators]
    group = latest = {tuple(range(1, n + 1))}
    if n > 9 and steps:
        from sympy.combinatorics import Permutation, PermutationGroup

        order = int(PermutationGroup([Permutation([0, *step]) for step in steps]).order())
        require_memory(order * (300 + 16 * n), f"a list of a group of order {order:,}")
    while latest := {tuple(step[k - 1] for k in element) for element in latest for step in steps} - group:
        group = group | latest
    return frozenset(map(Ordering, group))
