"""An ideal of polynomials with rational coefficients, held as a Gröbner basis."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

import sympy
from sympy.polys.groebnertools import groebner

from toricperm._core.display import ROWS_SHOWN, Summarised, Summary, plain_text
from toricperm._core.types import FilePath
from toricperm._core.wording import listing
from toricperm._io.output import format_of, write_atomically
from toricperm._io.text_files import file_path
from toricperm.algebra.bases.binomial import SympyExpression
from toricperm.algebra.ideals.rational_maps import RationalMap, exact_expression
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


def polynomial_in(ring: Any, value: Any) -> Any:
    """Return an expression as an element of the ring. Symbols are matched by name, whatever they assume."""
    expression, named = exact_expression(value), {str(symbol): symbol for symbol in ring.symbols}
    matched = {s: named.get(str(s), s) for s in expression.free_symbols if s not in ring.symbols}
    try:
        return ring.from_expr(expression.xreplace(matched))
    except ValueError:
        raise InputError(f"{expression} is not a polynomial in {listing(named)} with rational coefficients") from None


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
        """Say whether every generator is exactly 0 on the image of a rational map.

        Parameters
        ----------
        parametrisation : dict
            For each variable, or its name, the sympy polynomial or rational function that replaces it.
        """
        from flint import fmpq, fmpq_mpoly_ctx

        def homogeneous(polynomial: Polynomial) -> Any:
            degree = max(map(sum, polynomial))
            terms = {(*term, degree - sum(term)): fmpq(c.numerator, c.denominator) for term, c in polynomial.items()}
            return fmpq_mpoly_ctx.get(("x", len(self.variables) + 1), "lex").from_dict(terms)

        named = {str(variable): value for variable, value in parametrisation.items()}
        if lacking := [str(variable) for variable in self.variables if str(variable) not in named]:
            raise InputError(f"the parametrisation does not give {lacking[0]}")
        numerators, denominator = RationalMap.of(named[str(each)] for each in self.variables).over_one_denominator()
        return all(homogeneous(f).compose(*numerators, denominator).is_zero() for f in self.polynomials)

    def to_macaulay2(self) -> str:
        """Return a script that defines the ring R and the ideal I, in the variables ``x_1``, ``x_2`` and so on."""

        def written(term: tuple[int, ...], coefficient: Fraction) -> str:
            factors = [f"x_{j}" + f"^{power}" * (power > 1) for j, power in enumerate(term, 1) if power]
            factors = [f"({abs(coefficient)})"] * (abs(coefficient) != 1) + factors
            return f"{'-' if coefficient < 0 else '+'} {'*'.join(factors) or 1}"

        names = "".join(f"-- x_{j}: {plain_text(str(variable))}\n" for j, variable in enumerate(self.variables, 1))
        lines = ",\n".join(
            "  " + " ".join(written(term, f[term]) for term in sorted(f, key=sympy.grevlex, reverse=True)).lstrip("+ ")
            for f in self.polynomials
        )
        return f"{names}R = QQ[x_1..x_{len(self.variables)}];\nI = ideal matrix(R, {{{{\n{lines}\n}}}});\n"

    def save(self, path: FilePath) -> Path:
        """Write `to_macaulay2` to `path`, a ``.m2`` file, and return the file written."""
        if format_of(path) != ".m2":
            raise InputError(f"this ideal is saved as a script for Macaulay2; end the name {path} in .m2")
        return write_atomically(file_path(path), [self.to_macaulay2().encode()])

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
