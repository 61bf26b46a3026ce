"""McCullagh's inversions, and the graph G_H of moving an item to its own place."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, permutations
from math import factorial
from typing import TYPE_CHECKING

from toricperm._core.checks import whole_number
from toricperm.combinatorics.permutations import Ordering, OrderingLike, as_ordering
from toricperm_backends.budget import require_memory

if TYPE_CHECKING:
    import networkx

__all__ = ["homing_graph"]


def is_inversion(items: tuple[int, ...]) -> bool:
    """Say whether no item stands where it would if they were sorted. With k items, its order is k - 1."""
    return all(item != in_order for item, in_order in zip(items, sorted(items), strict=True))


def inversions_up_to(n: int, order: int) -> Iterator[tuple[int, ...]]:
    """Yield the inversions among 1..n of orders 1 to `order`, lowest first."""
    for size in range(2, min(order + 1, n) + 1):
        for items in combinations(range(1, n + 1), size):
            yield from filter(is_inversion, permutations(items))


def inversion_count(n: int, order: int) -> int:
    """Count `inversions_up_to`, by the recurrence for derangements."""
    total, subsets, derangements = 0, 1, 1
    for size in range(1, min(order + 1, n) + 1):
        subsets, derangements = subsets * (n - size + 1) // size, derangements * size + (-1) ** size
        total += subsets * derangements
    return total


def homing_steps(ordering: OrderingLike) -> list[Ordering]:
    """Return the orderings that arise when one misplaced item i moves to place i, and the others shift."""
    items, steps = as_ordering(ordering).items, []
    for place, item in enumerate(items):
        if item != place + 1:
            others = items[:place] + items[place + 1 :]
            steps.append(Ordering((*others[: item - 1], item, *others[item - 1 :])))
    return list(dict.fromkeys(steps))


def homing_graph(n: int) -> networkx.DiGraph:
    """Return the graph G_H, in which a step moves one item to its own place.

    A step takes out an item i that is not in place i, and puts it back there while the others shift. Csiszár's
    Theorem 3.2 says that no sequence of steps comes back to its start.

    Parameters
    ----------
    n : int
        The number of items.

    Returns
    -------
    networkx.DiGraph
        Its nodes are the n! orderings, each an `Ordering`, and its edges are the steps.

    Examples
    --------
    >>> import toricperm as tp
    >>> from toricperm.combinatorics.inversions import homing_graph
    >>> [str(step) for step in homing_graph(3)[tp.Ordering([2, 3, 1])]]
    ['321', '213', '123']
    """
    import networkx

    n = whole_number(n, "the number of items")
    require_memory(factorial(min(n, 30)) * n * 500, f"the graph G_H on {n}! orderings")
    orderings = map(Ordering, permutations(range(1, n + 1)))
    return networkx.DiGraph({ordering: homing_steps(ordering) for ordering in orderings})
