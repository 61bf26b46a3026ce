"""Hilbert series, from the leading monomials of a Gröbner basis."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import accumulate
from math import comb
from operator import or_
from typing import TYPE_CHECKING, Any

import numpy as np

from toricperm.combinatorics.posets.ideal_lattice import members
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import SparseRows

if TYPE_CHECKING:
    from sympy import Expr

Polynomial = dict[int, int]
# The same small ideals come up again and again, but a record of them all would outgrow the memory.
_REMEMBERED = 200_000
# Fewer monomials take Python less time than loading the kernel does.
_MONOMIALS_WORTH_A_KERNEL = 400
# The kernel remembers nothing, so past this much work for each pair of monomials, splitting further is cheaper.
_WORK_A_PAIR = 100
# It holds a copy of the ideal for each variable.
_KERNEL_VARIABLES = 256


def _product(left: Polynomial, right: Polynomial) -> Polynomial:
    total: Polynomial = defaultdict(int)
    for a, x in left.items():
        for b, y in right.items():
            total[a + b] += x * y
    return total


def _polarised(leads: SparseRows, grading: Sequence[int]) -> tuple[list[int], list[int]]:
    """Return squarefree monomials, as bit masks, with the same numerator, and their variables' degrees.

    A new variable stands for each step between two exponents that an old variable has.
    """
    entries = list(zip(leads.columns.tolist(), leads.values.tolist(), strict=True))
    power: dict[tuple[int, int], int] = {}
    weights: list[int] = []
    last = (-1, 0)
    for column, exponent in sorted(set(entries)):
        lower, mask = (last[1], power[last]) if last[0] == column else (0, 0)
        last = column, exponent
        power[last] = mask | 1 << len(weights)
        weights.append((exponent - lower) * grading[column])
    spans = zip(leads.starts[:-1].tolist(), leads.starts[1:].tolist(), strict=True)
    return [sum(power[entry] for entry in entries[first:end]) for first, end in spans], weights


def _unrelated_parts(monomials: list[int]) -> list[list[int]]:
    parts = []
    while monomials:
        reach, before = monomials[0], 0
        while reach != before:
            before = reach
            for monomial in monomials:
                if monomial & reach:
                    reach |= monomial
        parts.append([monomial for monomial in monomials if monomial & reach])
        monomials = [monomial for monomial in monomials if not monomial & reach]
    return parts


def _by_cones(monomials: list[int], weights: list[int], budget: Budget) -> Polynomial | None:
    """Many monomials in few variables leave few cones, which a kernel counts. Return None if they do not."""
    bits = list(members(reduce(or_, monomials)))
    if len(bits) > min(_KERNEL_VARIABLES, len(monomials) // 4) or len({weights[bit] for bit in bits}) > 1:
        return None
    from toricperm.algebra.ideals.stanley import stanley_cones

    renumbered = {bit: 1 << place for place, bit in enumerate(bits)}
    packed = [sum(map(renumbered.__getitem__, members(monomial))) for monomial in monomials]
    cones = stanley_cones(packed, len(bits), _WORK_A_PAIR * len(monomials) ** 2, budget)
    if cones is None:
        return None
    total = np.zeros(2 * len(cones), object)
    for column in cones.T[::-1].astype(object):
        total[1:] = total[1:] - total[:-1]
        total[: len(column)] += column
    return {degree * weights[bits[0]]: coefficient for degree, coefficient in enumerate(total) if coefficient}


def hilbert_numerator(leads: SparseRows, grading: Sequence[int], budget: Budget) -> Polynomial:
    """Return K, where K(t) / prod(1 - t^weight) counts the monomials that no lead divides.

    With a pivot x of degree w, K(I) = (1 - t^w) K(I without x) + t^w K(I : x). Unrelated parts multiply.
    """
    masks, weights = _polarised(leads, grading)
    known: dict[frozenset[int], Polynomial] = {}

    def connected(monomials: list[int]) -> Polynomial:
        if len(monomials) == 1:
            return {0: 1, sum(weights[bit] for bit in members(monomials[0])): -1}
        if (key := frozenset(monomials)) in known:
            return known[key]
        budget.check("Hilbert series")
        if len(masks) >= _MONOMIALS_WORTH_A_KERNEL and (counted := _by_cones(monomials, weights, budget)):
            return known.setdefault(key, counted)
        pivot = Counter(bit for monomial in monomials for bit in members(monomial)).most_common(1)[0][0]
        without = [monomial for monomial in monomials if not monomial >> pivot & 1]
        divided = [monomial ^ 1 << pivot for monomial in monomials if monomial >> pivot & 1]
        kept = without
        for divisor in divided:
            kept = [monomial for monomial in kept if monomial & divisor != divisor]
            budget.check()
        total = _product({0: 1, weights[pivot]: -1}, whole(without))
        for degree, coefficient in whole(divided + kept).items():
            total[degree + weights[pivot]] += coefficient
        if len(known) > _REMEMBERED:
            known.clear()
        known[key] = {degree: coefficient for degree, coefficient in total.items() if coefficient}
        return known[key]

    def whole(monomials: list[int]) -> Polynomial:
        total = {0: 1}
        for part in _unrelated_parts(monomials):
            total = _product(total, connected(part))
        return total

    return {degree: coefficient for degree, coefficient in sorted(whole(masks).items()) if coefficient}


def degree_of(numerator: Polynomial, codimension: int) -> int:
    """Return the value at 1 of numerator / (1 - t)^codimension, by Taylor's formula."""
    return int((-1) ** codimension * sum(c * comb(degree, codimension) for degree, c in numerator.items()))


@dataclass(frozen=True, repr=False)
class HilbertSeries:
    """The Hilbert series of a quotient ring, as `ToricIdeal.hilbert_series` returns it.

    Its coefficient of t^d is the number of fibres of degree d. In total degree it is in lowest terms.

    Attributes
    ----------
    numerator : tuple of (int, int)
        The degree and the coefficient of each term.
    denominator : tuple of int
        The exponent w of each factor 1 - t^w.

    Examples
    --------
    >>> import toricperm as tp
    >>> series = tp.ToricIdeal([[1, 1, 1, 1], [0, 1, 2, 3]]).hilbert_series()
    >>> series, series.coefficients(4)
    ((1 + 2*t) / (1 - t)^2, [1, 4, 7, 10])
    """

    numerator: tuple[tuple[int, int], ...]
    denominator: tuple[int, ...]

    @classmethod
    def _reduced(cls, numerator: Polynomial, grading: Sequence[int]) -> HilbertSeries:
        weights = sorted(grading)
        while weights and weights[-1] == 1 and not sum(numerator.values()):
            sums = accumulate(numerator.get(degree, 0) for degree in range(max(numerator)))
            numerator = {degree: coefficient for degree, coefficient in enumerate(sums) if coefficient}
            weights.pop()
        return cls(tuple(numerator.items()), tuple(weights))

    def coefficients(self, count: int) -> list[int]:
        """Return the first values of the Hilbert function.

        Parameters
        ----------
        count : int
            How many, from degree 0.
        """
        terms = dict(self.numerator)
        series = np.array([terms.get(degree, 0) for degree in range(count)], object)
        for weight in self.denominator:
            for first in range(min(weight, count)):
                series[first::weight] = np.cumsum(series[first::weight])
        return list(series)

    @cached_property
    def _fraction(self) -> tuple[Any, Any]:
        from sympy import Add, Mul, Symbol

        t = Symbol("t")
        return Add(*(c * t**d for d, c in self.numerator)), Mul(*(1 - t**weight for weight in self.denominator))

    def to_sympy(self) -> Expr:
        """Return the series as a fraction in the sympy symbol ``t``."""
        return self._fraction[0] / self._fraction[1]

    def _written(self, power: str, times: str) -> tuple[str, str]:
        def raised(base: str, exponent: int) -> str:
            return base + (power.format(exponent) if exponent > 1 else "")

        def term(degree: int, size: int) -> str:
            return str(size) if degree == 0 else (f"{size}{times}" if size > 1 else "") + raised("t", degree)

        terms = [f"{'+' if c > 0 else '-'} {term(d, abs(c))}" for d, c in self.numerator]
        factors = [raised(f"(1 - {raised('t', w)})", count) for w, count in Counter(self.denominator).items()]
        return " ".join(terms).removeprefix("+ "), times.join(factors)

    def __repr__(self) -> str:
        above, below = self._written("^{}", "*")
        return f"({above}) / " + (below if len(set(self.denominator)) == 1 else f"({below})")

    def _repr_latex_(self) -> str:
        above, below = self._written("^{{{}}}", " ")
        return rf"$\frac{{{above}}}{{{below}}}$"
