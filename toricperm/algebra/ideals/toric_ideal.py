"""The toric ideal of a matrix."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Number
from types import MappingProxyType
from typing import Any

import numpy as np

from toricperm._core.display import Summarised, Summary
from toricperm._core.limits import limited
from toricperm._core.wording import counted
from toricperm.algebra.bases.binomial import Binomial, variable_name
from toricperm.algebra.bases.computation import markov_basis
from toricperm.algebra.bases.markov_basis import MarkovBasis
from toricperm.algebra.bases.move_set import MoveSet
from toricperm.algebra.ideals.betti_table import BettiTable
from toricperm.algebra.ideals.hilbert_series import HilbertSeries, degree_of, hilbert_numerator
from toricperm.algebra.ideals.term_order import TermOrder, term_order
from toricperm.algebra.known_results import presented
from toricperm.data.matrices import as_rows, integer_array
from toricperm.errors import InputError
from toricperm_backends import selection
from toricperm_backends.linalg import lattice
from toricperm_backends.linalg.row_order import tidy
from toricperm_backends.sparse_rows import SparseRows


@dataclass(frozen=True, repr=False, eq=False)
class GroebnerBasis(MoveSet):
    """The reduced Gröbner basis for `order`. Each binomial's `plus` is its leading term."""

    order: TermOrder

    @property
    def title(self) -> str:
        return f"Reduced Gröbner basis in {self.order.name} order: {counted(len(self), 'binomial')}"


@dataclass(frozen=True, repr=False, eq=False)
class GraverBasis(MoveSet):
    """The kernel vectors, up to sign, that are no sum of two others in their orthant."""

    @property
    def title(self) -> str:
        return f"Graver basis: {counted(len(self), 'move')}"


def _is_expression(value: Any) -> bool:
    return isinstance(value, Number) or hasattr(value, "as_expr")


class ToricIdeal(Summarised):
    """The ideal of all x^u - x^v with A u = A v, for a matrix or a model.

    It computes each thing when first asked. `limits` are those of `markov_basis` (threads, timeout, memory,
    executor, progress), and hold for each step.
    """

    def __init__(self, matrix: Any, backend: str = "auto", **limits: Any) -> None:
        selection.is_auto(backend)
        with limited(**limits):
            self._source, self._backend, self._limits = presented(matrix), backend, limits
        self._groebner_bases: dict[TermOrder, GroebnerBasis] = {}

    @property
    def design(self) -> SparseRows:
        return self._source.design

    @property
    def labels(self) -> Sequence[Any]:
        return self._source.outcomes

    @cached_property
    def variables(self) -> tuple[Any, ...]:
        """The sympy symbols, by column."""
        from sympy import Symbol

        return tuple(Symbol(variable_name(label)) for label in self.labels)

    @cached_property
    def generators(self) -> MarkovBasis:
        """A minimal generating set."""
        return markov_basis(self._source, self._backend, **self._limits)

    @cached_property
    def dimension(self) -> int:
        """The dimension of the affine variety, which is the matrix's rank."""
        return lattice.rank(self.design)

    def groebner_basis(self, order: Any = "grevlex", variables: Sequence[int] | None = None) -> GroebnerBasis:
        """Return the reduced basis for grevlex, grlex, lex, or non-negative weights (a vector, or rows).

        The first column is the largest variable, unless `variables` lists the columns, from 0, largest first.
        """
        chosen = term_order(order, variables, self.design.width)
        if chosen not in self._groebner_bases:
            place = np.argsort(chosen.variables)
            matrix, generators = self.design.renumbered(place), self.generators.moves.renumbered(place)
            with limited(**self._limits) as budget:
                found, used = selection.groebner(matrix, generators, chosen.weights, budget, self._backend)
            moves = found.renumbered(np.array(chosen.variables))
            self._groebner_bases[chosen] = GroebnerBasis(moves, self.labels, used.name, used.version(), chosen)
        return self._groebner_bases[chosen]

    def graver_basis(self) -> GraverBasis:
        """Return the Graver basis, which 4ti2 computes."""
        with limited(**self._limits) as budget:
            moves, used = selection.first_able("4ti2", lambda engine: engine.graver(self.design, budget))
        return GraverBasis(tidy(moves), self.labels, used.name, used.version())

    def _terms(self, polynomial: Any) -> tuple[SparseRows, list[Any]]:
        """Return the exponents and coefficients of a Binomial, a move or a sympy expression."""
        if _is_expression(polynomial):
            return self._sympy_terms(polynomial)
        move = polynomial.to_array() if isinstance(polynomial, Binomial) else integer_array(polynomial, "a move")
        rows = as_rows(move.reshape(1, -1), "a move", self.design.width)
        return SparseRows.stack([rows.positive_part(), (-rows).positive_part()]), [1, -1]

    def _sympy_terms(self, polynomial: Any) -> tuple[SparseRows, list[Any]]:
        from sympy import Poly, PolynomialError, sympify

        expression = sympify(polynomial, strict=True).as_expr()
        column = {variable: index for index, variable in enumerate(self.variables)}
        if strangers := sorted(map(str, expression.free_symbols - column.keys())):
            raise InputError(f"{strangers[0]} is not one of the ideal's variables, such as {self.variables[0]}")
        used = list(expression.free_symbols) or [self.variables[0]]
        try:
            exponents, coefficients = zip(*Poly(expression, *used).terms(), strict=True)
        except PolynomialError:
            raise InputError(f"{expression} is not a polynomial") from None
        columns = np.array([column[variable] for variable in used])
        return SparseRows.from_dense(exponents).renumbered(columns, self.design.width), list(coefficients)

    def __contains__(self, polynomial: Any) -> bool:
        """A polynomial is in the ideal when its coefficients add up to 0 on each fibre."""
        monomials, coefficients = self._terms(polynomial)
        totals: dict[tuple[int, ...], Any] = defaultdict(int)
        for index, coefficient in enumerate(coefficients):
            exponents = monomials.take(np.array([index])).to_dense()[0]
            totals[tuple(self.design.dot(exponents).tolist())] += coefficient
        return all(total == 0 for total in totals.values())

    def normal_form(self, polynomial: Any, order: Any = "grevlex", variables: Sequence[int] | None = None) -> Any:
        """Return the remainder of a Binomial or a sympy expression, as a sympy expression.

        A vector of counts stands for a monomial, and gives the vector that is least in its fibre.
        """
        from toricperm_backends.native.buchberger.reduction import normal_forms

        symbolic = isinstance(polynomial, Binomial) or _is_expression(polynomial)
        if symbolic:
            monomials, coefficients = self._terms(polynomial)
        else:
            counts = integer_array(polynomial, "a monomial").reshape(1, -1)
            monomials = as_rows(counts, "a monomial", self.design.width)
            if (monomials.values < 0).any():
                raise InputError("a monomial has no negative exponent; to reduce a move, pass it as a Binomial")
        rules = self.groebner_basis(order, variables).moves
        with limited(**self._limits) as budget:
            reduced = normal_forms(rules, monomials, budget)
        if not symbolic:
            return reduced.to_dense()[0]
        from sympy import Add, Mul

        def monomial(row: int) -> Any:
            return Mul(*(self.variables[j] ** int(e) for j, e in zip(*reduced.row(row), strict=True)))

        return Add(*(coefficient * monomial(row) for row, coefficient in enumerate(coefficients)))

    def _grading(self, purpose: str) -> list[int]:
        grading = lattice.positive_grading(self.design)
        if grading is None:
            raise InputError(f"{purpose} needs a positive grading, and this matrix has none: its fibres are infinite")
        return list(grading.tolist())

    def _numerator(self, grading: Sequence[int]) -> dict[int, int]:
        leads = self.groebner_basis().moves.positive_part()
        with limited(**self._limits) as budget:
            return hilbert_numerator(leads, grading, budget)

    @cached_property
    def _total_numerator(self) -> dict[int, int]:
        return self._numerator([1] * self.design.width)

    @property
    def degree(self) -> int:
        """The degree of the variety; if the ideal is not homogeneous, that of its projective closure."""
        return degree_of(self._total_numerator, self.design.width - self.dimension)

    def hilbert_series(self) -> HilbertSeries:
        """Return the series of the quotient ring: in total degree if possible, else in a positive grading."""
        grading = self._grading("a Hilbert series")
        numerator = self._total_numerator if set(grading) == {1} else self._numerator(grading)
        return HilbertSeries.reduced(numerator, grading)

    def betti_table(self) -> BettiTable:
        """Return the Betti table of the quotient ring, which Macaulay2 computes."""
        grading, moves = self._grading("a Betti table"), self.generators.moves
        with limited(**self._limits) as budget:
            numbers, used = selection.first_able("macaulay2", lambda engine: engine.betti(moves, grading, budget))
        return BettiTable(MappingProxyType(numbers), used.name, used.version())

    def to_macaulay2(self) -> str:
        return self.generators.to_macaulay2()

    def summary(self) -> Summary:
        known = "generators" in vars(self)
        facts = [("generators", f"{len(self.generators):,}" if known else "not computed yet")]
        return Summary(f"Toric ideal in {counted(self.design.width, 'variable')}", facts)
