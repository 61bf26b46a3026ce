"""The ideal of a map whose image is a toric variety, or the distributions on one, without elimination.

The powers of the coordinates' irreducible factors form a matrix, whose toric ideal vanishes on the image. That ideal
is prime, so it is the whole ideal if the dimensions agree. If it is homogeneous, it stays prime when the sum of the
coordinates is set to 1, and loses one dimension. Decomposable Bayesian networks are of that second kind.
"""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations

from toricperm.algebra.bases.groebner_basis import term_order
from toricperm.algebra.bases.groebner_computation import find_groebner_basis
from toricperm.algebra.design import design_of, with_ones
from toricperm.algebra.ideals.rational_maps import RationalMap
from toricperm_backends import selection
from toricperm_backends.budget import Budget
from toricperm_backends.interface import Polynomial
from toricperm_backends.linalg.lattice import rank
from toricperm_backends.sparse_rows import SparseRows

Word = tuple[int, ...]
"""A monomial as its variables in order, each as often as it occurs."""
# A monomial's divisors are listed to find a leading term in it, which suits only low degrees.
_HIGHEST_REWRITTEN = 8


def monomial(powers: Sequence[tuple[int, int]], size: int) -> tuple[int, ...]:
    exponents = [0] * size
    for variable, power in powers:
        exponents[variable] += power
    return tuple(exponents)


def toric_image(image: RationalMap, backend: str, budget: Budget) -> tuple[list[Polynomial], str] | None:
    """Return the reduced grevlex basis and how it was found, or None if the image is not shown to be of these kinds."""
    size, live = len(image.scales), [j for j, scale in enumerate(image.scales) if scale]
    if not live or not image.factors:
        return None
    matrix = SparseRows.from_dense(image.powers[:, live])
    lacking = (dimension := rank(matrix)) - image.least_dimension()
    if lacking and not (lacking == 1 and rank(with_ones(matrix)) == dimension and image.sums_to_one()):
        return None
    source = design_of(matrix)
    found = find_groebner_basis(source, term_order("grevlex", None, source, budget), budget, backend)
    basis = [{monomial([(j, 1)], size): Fraction(1)} for j, scale in enumerate(image.scales) if not scale]
    binomials = []
    for binomial in found:
        plus, minus = ([(live[column], power) for column, power in side] for side in (binomial.plus, binomial.minus))
        ratio = Fraction(1)
        for j, power in (*plus, *((j, -power) for j, power in minus)):
            ratio *= image.scales[j] ** power
        binomials.append({monomial(plus, size): Fraction(1), monomial(minus, size): -ratio})
    method = f"toric ideal by {found.backend} {found.version}"
    if not lacking:
        return basis + binomials, method
    total = {monomial([(j, 1)], size): Fraction(1) for j in live} | {(0,) * size: Fraction(-1)}
    if all(not lead[live[0]] and sum(lead) <= _HIGHEST_REWRITTEN for lead, _ in binomials):
        return [*basis, total, *_without_first(binomials, live, size, budget)], f"{method}, and the sum 1"
    basis, used = selection.eliminate([*basis, total, *binomials], size, 0, budget, backend)
    return basis, f"{method}, and the sum 1 added in {used.name} {used.version()}"


def _without_first(binomials: Sequence[Polynomial], live: Sequence[int], size: int, budget: Budget) -> list[Polynomial]:
    """Reduce the tails, where the first variable is 1 less the others.

    No leading term holds that variable, so by the product criterion the basis needs nothing but the sum.
    """

    def word(exponents: Sequence[int]) -> Word:
        return tuple(j for j, power in enumerate(exponents) for _ in range(power))

    def number(value: Fraction) -> Fraction | int:
        return int(value) if value.denominator == 1 else value

    rules = {word(lead): (word(tail), number(-each[tail])) for each in binomials for lead, tail in [each]}
    degrees, (first, *others) = sorted(set(map(len, rules))), live

    @cache
    def normal_form(term: Word) -> dict[Word, Fraction | int]:
        parts: list[tuple[Word, Fraction | int]]
        if term[:1] == (first,):
            parts = [(term[1:], 1), *(((*term[1:], j), -1) for j in others)]
        elif lead := next((part for k in degrees for part in combinations(term, k) if part in rules), None):
            rest = list(term)
            for j in lead:
                rest.remove(j)
            parts = [((*rest, *rules[lead][0]), rules[lead][1])]
        else:
            return {term: 1}
        budget.check()
        form: dict[Word, Fraction | int] = defaultdict(int)
        for part, times in parts:
            for standard, coefficient in normal_form(tuple(sorted(part))).items():
                form[standard] += times * coefficient
        return {standard: coefficient for standard, coefficient in form.items() if coefficient}

    exponents = cache(lambda term: monomial([(j, 1) for j in term], size))
    return [
        {exponents(lead): Fraction(1)} | {exponents(term): Fraction(-c) for term, c in normal_form(lead).items()}
        for lead in rules
    ]
