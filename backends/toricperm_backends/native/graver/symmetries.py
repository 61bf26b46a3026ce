"""The symmetries that one lift can use."""

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.linalg.flag import find_flag
from toricperm_backends.linalg.lattice import hermite_form
from toricperm_backends.native.graver.projection import Projection
from toricperm_backends.native.graver.store import Group
from toricperm_backends.native.symmetry.search import ColumnGraph, SearchTree
from toricperm_backends.sparse_rows import Array, SparseRows


def permutations_of(basis: Array, projection: Projection, box: Array, budget: Budget) -> Array:
    """Return permutations that keep the projected lattice and the box, and fix the last column.

    The projection often has more of them than the lattice. The search looks only at its rational span.
    """
    form = hermite_form(basis[:, projection.columns])
    flag = find_flag(SparseRows.from_dense(form), budget)
    if (graph := ColumnGraph(flag, budget)).is_rigid:
        return np.zeros((0, form.shape[1]), np.int64)
    kinds = np.append(np.unique(box, axis=1, return_inverse=True)[1] + 1, 0)
    found = SearchTree(graph, kinds[flag.columns]).stabiliser().renumbered(flag.columns).generators
    return found[[np.array_equal(hermite_form(form[:, each]), form) for each in found]]


def group_of(permutations: Array, box: Array) -> Group:
    """Negation is the first generator, if the box allows it."""
    negation = np.arange(permutations.shape[1])[None][: int((box[0] == -box[1]).all())]
    signs = np.repeat([-1, 1], [len(negation), len(permutations)])
    return Group(np.vstack([negation, permutations]).astype(np.uint32), signs)
