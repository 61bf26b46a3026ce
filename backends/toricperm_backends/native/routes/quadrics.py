"""A head start for the last lift: its Gröbner basis up to degree 3, read off the fibres without any S-pair.

The smallest monomial of each fibre is standard, and the leads are the others whose every divisor is standard. A pair
of two quadrics that share a variable has degree 3, so all those pairs are then resolved. Where there are many
quadrics, they are most of the work.
"""

from functools import reduce

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.linalg.lattice import in_kernel, positive_grading
from toricperm_backends.native.buchberger.dispatch import FROM_INPUT
from toricperm_backends.native.hashing import row_space_hash
from toricperm_backends.native.records import CompletionRecord
from toricperm_backends.native.tuning import CUBICS_A_PAIR, MOST_CUBIC_TESTS, NARROWEST_FOR_QUADRICS
from toricperm_backends.sparse_rows import Array, SparseRows


def _leads_among(monomials: Array, words: Array) -> tuple[Array, SparseRows]:
    """Of monomials as rows of variables, smallest first, return those that are not first in a fibre, and moves."""
    keys = reduce(np.add, (words.take(variables) for variables in monomials.T))
    ordered = np.sort(keys)
    # A filter on the low bits passes over most monomials that are alone in their fibres.
    mask = (2 << len(keys).bit_length()) - 1
    may_repeat = np.zeros(mask + 1, bool)
    may_repeat[ordered[1:][ordered[1:] == ordered[:-1]] & mask] = True
    shared = np.flatnonzero(may_repeat.take(keys & mask))
    _, first, fibre = np.unique(keys[shared], return_index=True, return_inverse=True)
    is_lead = first[fibre] != np.arange(len(shared))
    leads, tails = monomials[shared[is_lead]], monomials[shared[first[fibre[is_lead]]]]
    sides, degree = np.hstack([leads, tails]), monomials.shape[1]
    rows, signs = np.repeat(np.arange(len(leads)), 2 * degree), np.tile(np.repeat([1, -1], degree), len(leads))
    return leads, SparseRows.from_entries(rows, sides.ravel(), signs, (len(leads), len(words)))


def head_start(rows: Array, inputs: SparseRows, weights: Array, budget: Budget) -> CompletionRecord | None:
    """Return a run on these inputs in which the quadrics are paired; or None where that would not save work."""
    width = inputs.width
    if not NARROWEST_FOR_QUADRICS <= width == len(weights) or width**3 > 6 * MOST_CUBIC_TESTS:
        return None
    words = row_space_hash(matrix := SparseRows.from_dense(rows))
    # In descending order of their variables, the monomials of a fibre come smallest first.
    products = np.column_stack(np.tril_indices(width)).astype(np.int32)[::-1]
    leads, quadrics = _leads_among(products, words)
    standard_share = 1 - len(leads) / len(products)
    cubics, pairs = (standard_share * width) ** 3 / 6, len(leads) ** 2 / width / 3
    if cubics > CUBICS_A_PAIR * pairs or len(np.unique(words)) < width:
        return None
    if (grading := positive_grading(matrix, budget)) is None or (grading != 1).any():
        return None
    is_standard = np.tri(width, dtype=bool)
    is_standard[leads[:, 0], leads[:, 1]] = False
    products = products[is_standard[products[:, 0], products[:, 1]]]
    budget.reserve(3 * len(products) * width)
    backwards = is_standard[:, ::-1].copy()
    extends = backwards.take(products[:, 0], axis=0) & backwards.take(products[:, 1], axis=0)
    product, third = np.divmod(np.flatnonzero(extends), width)
    budget.reserve(60 * len(third))
    budget.spend(len(third))
    monomials = np.column_stack([products.take(product, axis=0), (width - 1 - third).astype(np.int32)])
    binomials = SparseRows.stack([quadrics, _leads_among(monomials, words)[1]])
    # Fibres are told by a hash. It cannot split one, and this shows that it has not joined two.
    if not in_kernel(matrix, binomials, budget).all():
        return None
    origins, successors = np.full(len(binomials), FROM_INPUT), np.zeros(len(binomials), np.int32)
    no_pairs = np.zeros((0, 2), np.int32), np.zeros(0), np.zeros(0, np.int64)
    return CompletionRecord(weights, binomials, origins, successors, len(quadrics), *no_pairs, inputs)
