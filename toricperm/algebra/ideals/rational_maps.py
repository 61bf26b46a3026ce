"""A map whose coordinates are rational functions, held as products of powers of irreducible polynomials."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from math import prod
from typing import Any

import numpy as np
import sympy
from flint import fmpq, fmpq_mpoly_ctx, nmod_mat

from toricperm.errors import InputError
from toricperm_backends.budget import UNLIMITED, Budget
from toricperm_backends.interface import Polynomial
from toricperm_backends.sparse_rows import Array

_PRIME = 2**61 - 1


def exact_expression(value: Any) -> Any:
    """Return a sympy expression in which 0.1 is 1/10. Text is refused, as sympy would run it as code."""
    if isinstance(value, sympy.Poly):
        value = value.as_expr()
    try:
        expression = sympy.sympify(value, strict=True)
    except sympy.SympifyError:
        expression = None
    if not isinstance(expression, sympy.Expr):
        raise InputError(f"{value!r} is not a number or a sympy expression")
    return expression.xreplace({number: sympy.Rational(str(number)) for number in expression.atoms(sympy.Float)})


def _fraction(number: Any) -> Fraction:
    return Fraction(int(number.p), int(number.q))


def as_polynomial(element: Any) -> Polynomial:
    return {tuple(map(int, term)): _fraction(coefficient) for term, coefficient in element.to_dict().items()}


def _quotient(expression: Any, parameters: dict[Any, Any], ring: Any) -> tuple[Any, Any]:
    """Return a numerator and a denominator."""
    one = ring.constant(1)
    if expression in parameters:
        return parameters[expression], one
    if expression.is_Rational:
        return one * fmpq(expression.p, expression.q), one
    if expression.is_Pow and expression.exp.is_Integer:
        top, bottom = _quotient(expression.base, parameters, ring)[:: 1 if expression.exp > 0 else -1]
        if bottom.is_zero():
            raise InputError(f"{expression} is not a rational function, as its denominator is 0")
        return top ** abs(int(expression.exp)), bottom ** abs(int(expression.exp))
    if not (expression.is_Add or expression.is_Mul):
        raise InputError(f"{expression} is not a rational function with rational coefficients")
    (top, bottom), *others = (_quotient(part, parameters, ring) for part in expression.args)
    for above, below in others:
        top, bottom = top * below + above * bottom if expression.is_Add else top * above, bottom * below
        if not bottom.is_one():
            common = top.gcd(bottom)
            top, bottom = top / common, bottom / common
    return top, bottom


@dataclass(frozen=True)
class RationalMap:
    """Coordinate j is `scales[j]` times the product of `factors[k] ** powers[k, j]`. A scale may be 0."""

    ring: Any
    scales: list[Fraction]
    factors: list[Any]
    powers: Array

    @classmethod
    def of(cls, values: Iterable[Any], budget: Budget = UNLIMITED) -> RationalMap:
        expressions = list(map(exact_expression, values))
        symbols = sorted(set().union(*(value.free_symbols for value in expressions)), key=sympy.default_sort_key)
        ring = fmpq_mpoly_ctx.get(("t", max(len(symbols), 1)), "lex")
        parameters, factors = dict(zip(symbols, ring.gens(), strict=False)), {}

        @cache
        def factored(base: Any) -> tuple[Fraction, Counter[str]]:
            scale, powers = Fraction(1), Counter[str]()
            for sign, side in zip((1, -1), _quotient(base, parameters, ring), strict=True):
                constant, parts = side.factor()
                scale *= _fraction(constant) ** sign
                for factor, power in parts:
                    factors[str(factor)] = factor
                    powers[str(factor)] += sign * int(power)
            return scale, powers

        scales, columns = [], []
        for expression in expressions:
            budget.check()
            scale, column = Fraction(1), Counter[str]()
            for part in sympy.Mul.make_args(expression):
                base, times = (part.base, int(part.exp)) if part.is_Pow and part.exp.is_Integer else (part, 1)
                constant, powers = factored(base)
                if times < 0 and not constant:
                    raise InputError(f"{part} is not a rational function, as its denominator is 0")
                scale *= constant**times
                column.update({name: power * times for name, power in powers.items()})
            scales.append(scale)
            columns.append(column if scale else Counter())
        table = np.array([[column[name] for column in columns] for name in factors], object)
        return cls(ring, scales, list(factors.values()), table.reshape(len(factors), len(columns)))

    def product(self, powers: Array, scale: Fraction = Fraction(1)) -> Any:
        """Return a multiple of the product of the factors to those of these powers that are positive."""
        used = (self.factors[k] ** int(powers[k]) for k in np.flatnonzero(powers > 0))
        return prod(used, start=self.ring.constant(fmpq(scale.numerator, scale.denominator)))

    def over_one_denominator(self) -> tuple[list[Any], Any]:
        """Return the coordinates' numerators, and their least common denominator."""
        common = (-self.powers).max(axis=1, initial=0)
        numerators = [self.product(column + common, c) for column, c in zip(self.powers.T, self.scales, strict=True)]
        return numerators, self.product(common)

    def sums_to_one(self) -> bool:
        numerators, denominator = self.over_one_denominator()
        return bool(sum(numerators) == denominator)

    def least_dimension(self) -> int:
        """Return a lower bound on the dimension of the image: the rank of the Jacobian at a point, modulo a prime."""
        point = [fmpq(value) for value in np.random.default_rng(0).integers(2, 2**30, self.ring.nvars()).tolist()]
        slopes = np.zeros((len(self.factors), len(point)), object)
        with suppress(ZeroDivisionError, ValueError):
            for row, factor in zip(slopes, self.factors, strict=True):
                for k in np.flatnonzero(factor.degrees()).tolist():
                    slope = _fraction(factor.derivative(k)(*point) / factor(*point))
                    row[k] = slope.numerator * pow(slope.denominator, -1, _PRIME) % _PRIME
            return int((nmod_mat(self.powers.T.tolist(), _PRIME) * nmod_mat(slopes.tolist(), _PRIME)).rank())
        return 0
