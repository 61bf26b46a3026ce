"""Permutations of the outcomes, in LaTeX: as relabellings of orderings where they are such, and else as cycles."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from toricperm.algebra.bases.binomial import latex_variable
from toricperm.combinatorics.permutations import Ordering
from toricperm_backends.sparse_rows import Array


def latex_symmetry(images: Sequence[int], labels: Sequence[Any]) -> str:
    """Write the permutation that sends column j to column `images[j]`, for LaTeX's text mode."""
    if isinstance(labels[0], Ordering) and (
        formula := _relabelling(np.array([each.items for each in labels]) - 1, images)
    ):
        return f"${formula}$"
    cycles, seen = [], set()
    for column in range(len(images)):
        cycle = []
        while column not in seen:
            seen.add(column)
            cycle.append(f"${latex_variable(labels[column])}$")
            column = images[column]
        cycles += [f"({' '.join(cycle)})"] * (len(cycle) > 1)
    return " ".join(cycles)


def _relabelling(orderings: Array, images: Sequence[int]) -> str | None:
    """Find permutations such that each ordering, or its inverse, goes to its product with them on the two sides."""
    after, n = orderings[list(images)], orderings.shape[1]

    def pattern(column: Array) -> bytes:
        """The same for two columns exactly if one is the other with the items renamed."""
        _, first, kinds = np.unique(column, return_index=True, return_inverse=True)
        return bytes(first[kinds].tobytes())

    for name, before in ((r"\pi", orderings), (r"\pi^{-1}", np.argsort(orderings))):
        place_of = {pattern(column): place for place, column in enumerate(before.T)}
        places = [place_of.get(pattern(column), -1) for column in after.T]
        if sorted(places) != list(range(n)):
            continue
        items = np.empty(n, np.int64)
        items[before[0, places]] = after[0]
        if (items[before[:, places]] == after).all():
            left, right = (
                [str(Ordering([k + 1 for k in each]))] * (each != sorted(each)) for each in (items.tolist(), places)
            )
            return r"\pi \mapsto " + r" \circ ".join([*left, name, *right])
    return None
