"""An ideal of polynomials with rational coefficients, held as a Gröbner basis."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import sympy
from sympy.polys.groebnertools import groebner

from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm._core.wording import listing
from toricperm.algebra.bases.binomial import SympyExpression
from toricperm.errors import InputError
from toricperm_backends.interface import Polynomial

Expression = SympyExpression | int | float | Fraction
_TERMS_SHOWN = 12


def grevlex_ring(variables: Sequence[Any]) -> Any:
    return sympy.ring(list(variables), sympy.QQ, sympy.grevlex)[0]


def to_ring(ring: Any, polynomial: Polynomial) -> Any:
    return ring.from_dict({term: sympy.QQ(c.numerator, c.denominator) for term, c in polynomial.items()})


def from_ring(element: Any) -> Polynomial:
    return {term: Fraction(int(c.numerator), int(c.denominator)) for term, c in element.items()}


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


def polynomial_in(ring: Any, value: Any) -> Any:
    """Return an expression as an element of the ring. Symbols are matched by name, whatever they assume."""
    expression, named = exact_expression(value), {str(symbol): symbol for symbol in ring.symbols}
    matched = {s: named.get(str(s), s) for s in expression.free_symbols if s not in ring.symbols}
    try:
        return ring.from_expr(expression.xreplace(matched))
    except ValueError:
        raise InputError(f"{expression} is not a polynomial in {listing(named)} with rational coefficients") from None


def in_parameters(values: Iterable[Any]) -> tuple[list[Polynomial], int]:
    """Return expressions as polynomials in all their symbols, and the number of those (at least 1)."""
    expressions = list(map(exact_expression, values))
    symbols = sorted(set().union(*(value.free_symbols for value in expressions)), key=sympy.default_sort_key)
    ring = grevlex_ring(symbols or [sympy.Symbol("t")])
    return [from_ring(polynomial_in(ring, value)) for value in expressions], ring.ngens


@dataclass(frozen=True, repr=False, eq=False)
class PolynomialIdeal(Summarised):
    """An ideal of polynomials with rational coefficients, held as a Gröbner basis.

    `implicitize` returns one. The order is degree reverse lexicographic, with the first variable largest. The ideal
    iterates over its generators, and ``f in ideal`` tests membership.

    Attributes
    ----------
    variables : tuple of sympy.Symbol
        The coordinates.
    polynomials : tuple of dict
        The basis, each member as the coefficients of its exponent vectors. `generators` gives them as expressions.
    reduced : bool
        Whether the basis is the reduced one.
    method : str
        How it was found.

    Examples
    --------
    >>> import toricperm as tp
    >>> from sympy import symbols
    >>> t, x, y = symbols("t x y")
    >>> cusp = tp.implicitize({x: t**2, y: t**3})
    >>> x**4 - x * y**2 in cusp, cusp.normal_form(x**3 + 1)
    (True, y**2 + 1)
    """

    variables: tuple[sympy.Symbol, ...]
    polynomials: tuple[Polynomial, ...]
    reduced: bool
    method: str

    @cached_property
    def _ring(self) -> Any:
        return grevlex_ring(self.variables)

    @cached_property
    def _basis(self) -> list[Any]:
        return [to_ring(self._ring, polynomial) for polynomial in self.polynomials]

    @cached_property
    def generators(self) -> tuple[sympy.Expr, ...]:
        """The Gröbner basis, as sympy expressions."""
        return tuple(element.as_expr() for element in self._basis)

    @property
    def leading_monomials(self) -> tuple[sympy.Expr, ...]:
        """The leading monomial of each generator."""
        return tuple(self._monomial(max(polynomial, key=sympy.grevlex)) for polynomial in self.polynomials)

    def __len__(self) -> int:
        return len(self.polynomials)

    def __iter__(self) -> Iterator[sympy.Expr]:
        return iter(self.generators)

    def normal_form(self, polynomial: Expression) -> sympy.Expr:
        """Return the remainder on division by the basis, which depends only on the ideal.

        Parameters
        ----------
        polynomial : sympy expression
            A polynomial in the ideal's variables, which are matched by name.
        """
        return polynomial_in(self._ring, polynomial).rem(self._basis).as_expr()

    def __contains__(self, polynomial: Expression) -> bool:
        return bool(self.normal_form(polynomial) == 0)

    def is_generated_by(self, polynomials: Iterable[Expression]) -> bool:
        """Say whether some polynomials generate this very ideal.

        Parameters
        ----------
        polynomials : iterable of sympy expressions
            Polynomials in the ideal's variables.
        """
        given = [element for value in polynomials if (element := polynomial_in(self._ring, value))]
        if any(element.rem(self._basis) for element in given):
            return False
        basis = groebner(given, self._ring) if given else []
        return not any(element.rem(basis) for element in self._basis)

    def vanishes_on(self, parametrisation: Mapping[Any, Expression]) -> bool:
        """Say whether every generator is exactly 0 on the image of a polynomial map.

        Parameters
        ----------
        parametrisation : dict
            For each variable, or its name, the sympy polynomial that replaces it.
        """
        from flint import fmpq, fmpq_mpoly_ctx

        def fast(polynomial: Polynomial, size: int) -> Any:
            terms = {term: fmpq(c.numerator, c.denominator) for term, c in polynomial.items()}
            return fmpq_mpoly_ctx.get(("x", size), "lex").from_dict(terms)

        named = {str(variable): value for variable, value in parametrisation.items()}
        if lacking := [str(variable) for variable in self.variables if str(variable) not in named]:
            raise InputError(f"the parametrisation does not give {lacking[0]}")
        images, size = in_parameters(named[str(variable)] for variable in self.variables)
        point = [fast(image, size) for image in images]
        return all(fast(f, len(point)).compose(*point).is_zero() for f in self.polynomials)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, PolynomialIdeal) or self.variables != other.variables:
            return False
        if self.reduced and other.reduced:
            return set(self._basis) == set(other._basis)
        return not any(f.rem(b._basis) for a, b in ((self, other), (other, self)) for f in a._basis)

    def __hash__(self) -> int:
        return hash(self.variables)

    def _monomial(self, exponents: tuple[int, ...]) -> Any:
        return sympy.Mul(*(x**power for x, power in zip(self.variables, exponents, strict=True) if power))

    def _written(self, polynomial: Polynomial) -> str:
        """Write the terms from the leading one down."""
        terms = sorted(polynomial, key=sympy.grevlex, reverse=True)
        shown = [str(sympy.Rational(polynomial[term]) * self._monomial(term)) for term in terms[:_TERMS_SHOWN]]
        rest = [f"... ({len(terms):,} terms)"] if len(terms) > _TERMS_SHOWN else []
        return " + ".join(shown + rest).replace("+ -", "- ").replace("**", "^")

    def summary(self) -> Summary:
        """Return what the ideal prints."""
        kind = "reduced Gröbner basis" if self.reduced else "Gröbner basis"
        return Summary(
            f"Ideal in {len(self.variables):,} variables, with a {kind} of {len(self):,} (grevlex)",
            [("method", self.method)],
            rows=[[self._written(polynomial)] for polynomial in self.polynomials[:ROWS_SHOWN]],
            omitted=max(len(self) - ROWS_SHOWN, 0),
        )
