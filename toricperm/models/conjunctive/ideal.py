"""The Gröbner bases of a conjunctive Bayesian network, written down without elimination."""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np

from toricperm.combinatorics.posets.ideal_lattice import IdealLattice
from toricperm_backends.budget import require_memory
from toricperm_backends.interface import Polynomial
from toricperm_backends.sparse_rows import Array, SparseRows

# A quadric maps pairs i >= j of variables to coefficients. The index after the last one is the constant 1,
# which makes the larger monomial the one with the smaller pair, among those of one degree.
Quadric = Counter[tuple[int, int]]


def _incomparable_pairs(lattice: IdealLattice) -> Array:
    """Return a row for each two incomparable ideals g and h: the positions of g, h, g & h and g | h."""
    require_memory(len(lattice) ** 2 * 40, f"the pairs of {len(lattice):,} genotypes")
    masks = lattice.masks
    # The ideals are sorted by size, so a later one is never inside an earlier one.
    first, second = np.nonzero(np.triu(masks[:, None] & ~masks != 0))
    g, h = masks[first], masks[second]
    return np.column_stack([first, second, lattice.index_of(g & h), lattice.index_of(g | h)])


def hibi_moves(lattice: IdealLattice) -> SparseRows:
    """Return the exponents of q_g q_h - q_(g & h) q_(g | h), for each two incomparable ideals."""
    # By size, the meet comes before both ideals and the join after them.
    columns = _incomparable_pairs(lattice).astype(np.int32)[:, [2, 0, 1, 3]].ravel()
    starts, values = np.arange(0, len(columns) + 1, 4), np.tile([-1, 1, 1, -1], len(columns) // 4)
    return SparseRows(starts, columns, values, len(lattice))


def groebner_polynomials(lattice: IdealLattice, reduced: bool) -> tuple[Polynomial, ...]:
    """Write Hibi's binomials in the p coordinates. Each q_h leads with p_h, so leading terms carry over."""
    masks = lattice.masks
    one, what = len(masks), f"a Gröbner basis on {len(masks):,} genotypes"
    require_memory(4 * one**3, what)  # The exponent vectors of the quadratic monomials.
    pairs = _incomparable_pairs(lattice)
    supersets = [np.flatnonzero(masks & mask == mask).tolist() for mask in masks]
    sizes = np.array(list(map(len, supersets)), float)[pairs]
    terms = (sizes[:, 0] * sizes[:, 1] + sizes[:, 2] * sizes[:, 3]).sum()
    require_memory(250 * terms + 4 * one**3, what)
    linear = Counter({(one, i): 1 for i in range(one)} | {(one, one): -1})
    if reduced:
        # The linear invariant says that q of the empty genotype is 1, and no other q holds its leading term.
        supersets[0] = [one]
    quadrics: dict[tuple[int, int], Quadric] = {}
    for g, h, meet, join in pairs.tolist():
        quadrics[h, g] = _product(supersets[g], supersets[h])
        quadrics[h, g].subtract(_product(supersets[meet], supersets[join]))
    if reduced:
        _interreduce(quadrics)

    @cache
    def exponents(term: tuple[int, int]) -> tuple[int, ...]:
        return tuple(term.count(i) for i in range(one))

    fraction = cache(Fraction)
    return tuple(
        {exponents(term): fraction(coefficient) for term, coefficient in quadric.items() if coefficient}
        for quadric in (linear, *quadrics.values())
    )


def _product(first: list[int], second: list[int]) -> Quadric:
    return Counter((a, b) if a > b else (b, a) for a, b in product(first, second))


def _interreduce(quadrics: dict[tuple[int, int], Quadric]) -> None:
    """Clear each leading term from the other quadrics, which hold it only if they lead with a larger one."""
    for leading in sorted(quadrics, reverse=True):
        quadric = quadrics[leading]
        for term in [term for term in quadric if term != leading and term in quadrics]:
            if factor := quadric[term]:
                for other, coefficient in quadrics[term].items():
                    quadric[other] -= factor * coefficient
        quadrics[leading] = Counter({term: coefficient for term, coefficient in quadric.items() if coefficient})
