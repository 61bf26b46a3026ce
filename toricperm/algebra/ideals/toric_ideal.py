"""The toric ideal of a matrix."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Number
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.wording import counted
from toricperm.algebra.bases.binomial import Binomial, SympyExpression, variable_name
from toricperm.algebra.bases.computation import find_markov_basis
from toricperm.algebra.bases.groebner_basis import GroebnerBasis, TermOrder, term_order
from toricperm.algebra.bases.groebner_computation import find_groebner_basis
from toricperm.algebra.bases.integer_program import least_point, normal_forms
from toricperm.algebra.bases.lattice import Lattice, columns_of, lattice_of, special_lattice
from toricperm.algebra.bases.markov_basis import MarkovBasis
from toricperm.algebra.bases.minimal_vectors import GraverBasis
from toricperm.algebra.bases.term_order import Ties
from toricperm.algebra.design import ByOutcome, MatrixOrModel, integers_by_outcome, labelled_moves, matched
from toricperm.algebra.ideals.hilbert_series import HilbertSeries, degree_of, hilbert_numerator
from toricperm.algebra.polyhedra.graver_basis import find_graver_basis
from toricperm.algebra.polyhedra.systems import GRAVER, linear_system
from toricperm.errors import InputError
from toricperm_backends import selection
from toricperm_backends.budget import Budget, OutOfWork, WorkAllowance
from toricperm_backends.linalg.lattice import positive_grading, rank
from toricperm_backends.sparse_rows import Array, SparseRows

if TYPE_CHECKING:
    from sympy import Expr, Symbol

# The least point of a fibre comes from a Gröbner basis or from an integer program, and either can be hopeless where the
# other is quick. So they take turns. The first turn, in units of work, lasts about a tenth of a second, and each later
# one so many times longer. The program gets a share of it, as the basis serves later questions too.
_FIRST_TURN, _TURN_GROWTH, _TURNS_A_SHARE = 2_000_000, 8, 2


@dataclass(frozen=True, repr=False)
class BettiTable(Summarised):
    """The Betti numbers of a minimal free resolution, as `ToricIdeal.betti_table` returns them.

    Attributes
    ----------
    numbers : mapping
        For a step and a degree, the number of that step's generators of that degree. Step 1 is the Markov basis.
    backend, version : str
        What computed them.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.ToricIdeal([[1, 1, 1, 1], [0, 1, 2, 3]]).betti_table().totals  # doctest: +SKIP
    (1, 3, 2)
    """

    numbers: Mapping[tuple[int, int], int]
    backend: str
    version: str | None

    @property
    def totals(self) -> tuple[int, ...]:
        """The number of generators at each step."""
        steps = range(1 + max(step for step, _ in self.numbers))
        return tuple(sum(count for (at, _), count in self.numbers.items() if at == step) for step in steps)

    def summary(self) -> Summary:
        """Return the table, laid out as Macaulay2 prints it."""
        steps = range(len(self.totals))
        shifts = sorted({degree - step for step, degree in self.numbers})
        rows = [
            [f"{shift}:", *(str(self.numbers.get((step, step + shift), ".")) for step in steps)]
            for shift in shifts[:ROWS_SHOWN]
        ]
        return Summary(
            f"Betti table over the rationals, from {self.backend} {self.version}",
            header=["", *map(str, steps)],
            rows=[["total:", *map(str, self.totals)], *rows],
            omitted=len(shifts) - len(rows),
        )


def _is_expression(value: object) -> bool:
    return isinstance(value, Number) or hasattr(value, "as_expr")


class ToricIdeal(Summarised):
    """The ideal of all binomials x^u - x^v with A u = A v, for a matrix A or a toric model; or a lattice ideal.

    It computes each thing when first asked, and keeps it. ``f in ideal`` tests a move, a `Binomial` or a sympy
    expression, and needs no basis.

    Parameters
    ----------
    matrix : matrix, model or Lattice
        As for `markov_basis`. A lattice has no free variables here.
    backend : str
        What computes Markov and Gröbner bases; see `markov_basis`.
    threads, timeout, memory, executor, progress
        Limits on the run; see `markov_basis`. They hold afresh for each question, with all the steps that it needs.

    Examples
    --------
    >>> import toricperm as tp
    >>> ideal = tp.ToricIdeal([[1, 1, 1, 1], [0, 1, 2, 3]])
    >>> len(ideal.generators), ideal.dimension, ideal.degree
    (3, 2, 3)
    >>> [2, -3, 0, 1] in ideal
    True
    """

    def __init__(
        self,
        matrix: MatrixOrModel,
        backend: str = "auto",
        *,
        threads: int | None = None,
        timeout: float | None = None,
        memory: int | str | None = None,
        executor: Executor | None = None,
        progress: bool | Progress | None = None,
    ) -> None:
        self._limited = partial(
            limited, threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress
        )
        with self._limited():  # Bad options are refused now, and not at the first question.
            selection.is_auto(backend)
            self._source, self._backend = columns_of(matrix), backend
        self._special = special_lattice(matrix)
        if self._special and self._special.free:
            raise InputError("a lattice with free variables has no ideal in a polynomial ring")
        self._given: MatrixOrModel = self._special or self._source
        self._markov_basis: MarkovBasis | None = None
        self._groebner_bases: dict[TermOrder, GroebnerBasis] = {}
        self._work: dict[TermOrder, tuple[int, int]] = {}
        self._numerators: dict[tuple[int, ...], dict[int, int]] = {}

    @property
    def design(self) -> SparseRows:
        """The matrix, in exact integers. A lattice that is not saturated has none, and this is then an error."""
        return self._lattice.design

    @property
    def lattice(self) -> Lattice | None:
        """The lattice, if no matrix stands for it."""
        return self._special

    @cached_property
    def _lattice(self) -> Lattice:
        return lattice_of(self._given)

    @property
    def labels(self) -> Sequence[Any]:
        """The outcome that each column stands for."""
        return self._source.outcomes

    @cached_property
    def variables(self) -> tuple[Symbol, ...]:
        """The sympy symbols, by column."""
        from sympy import Symbol

        return tuple(Symbol(variable_name(label)) for label in self.labels)

    def _generators(self, budget: Budget) -> MarkovBasis:
        if self._markov_basis is None:
            self._markov_basis = find_markov_basis(self._given, budget, self._backend)
        return self._markov_basis

    @property
    def generators(self) -> MarkovBasis:
        """A minimal generating set."""
        with self._limited() as budget:
            return self._generators(budget)

    @cached_property
    def dimension(self) -> int:
        """The dimension of the affine variety, which is the matrix's rank."""
        return rank(self._source.design)

    def _groebner_basis(self, order: TermOrder, budget: Budget) -> GroebnerBasis:
        if order not in self._groebner_bases:
            markov = self._generators(budget).moves
            self._groebner_bases[order] = find_groebner_basis(self._given, order, budget, self._backend, markov=markov)
        return self._groebner_bases[order]

    def groebner_basis(
        self, order: str | ByOutcome = "grevlex", variables: Sequence[int] | None = None, *, ties: Ties = "grevlex"
    ) -> GroebnerBasis:
        """Return the reduced Gröbner basis for a term order.

        Parameters
        ----------
        order, variables, ties
            The term order, by default grevlex with the first variable largest; see `toricperm.groebner_basis`.
        """
        with self._limited() as budget:
            return self._groebner_basis(term_order(order, variables, self._lattice, budget, ties), budget)

    def graver_basis(self) -> GraverBasis:
        """Return the Graver basis, as `graver_basis` does."""
        with self._limited() as budget:
            return find_graver_basis(linear_system(self._given, GRAVER), budget)

    def _terms(self, polynomial: Any) -> tuple[SparseRows, list[Any]]:
        """Return the exponents and coefficients of a Binomial, a move or a sympy expression."""
        if _is_expression(polynomial):
            return self._sympy_terms(polynomial)
        if isinstance(polynomial, Binomial):
            rows = matched(labelled_moves([polynomial], self._lattice.width), self.labels, "the binomial").moves
        else:
            rows = SparseRows.from_dense(integers_by_outcome(self._source, polynomial, "a move", "an exponent")[None])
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
        return SparseRows.from_dense(exponents).renumbered(columns, self._lattice.width), list(coefficients)

    def __contains__(self, polynomial: Binomial | SympyExpression | int | ByOutcome) -> bool:
        """A polynomial is in the ideal when its coefficients add up to 0 on each fibre."""
        monomials, coefficients = self._terms(polynomial)
        totals: dict[tuple[int, ...], Any] = defaultdict(int)
        for index, coefficient in enumerate(coefficients):
            exponents = monomials.take(np.array([index])).to_dense()[0]
            totals[self._lattice._group.coset(exponents)] += coefficient
        return all(total == 0 for total in totals.values())

    def _without_basis(self, counts: Array, order: TermOrder, budget: Budget) -> Array | None:
        """Return the least point of a fibre, unless the Gröbner basis comes sooner."""
        while order not in self._groebner_bases and selection.is_native(self._backend):
            turn, left = self._work.get(order, (0, 0))
            if left <= 0:
                turn = _TURN_GROWTH * turn or _FIRST_TURN
                with suppress(OutOfWork):
                    self._groebner_basis(order, WorkAllowance(turn, budget))
                    break
            allowance = WorkAllowance(left if left > 0 else turn // _TURNS_A_SHARE, budget)
            try:
                with suppress(OutOfWork):
                    return least_point(self._lattice, counts, order, allowance)
            finally:
                self._work[order] = turn, allowance.work_left
        return None

    def normal_form(
        self,
        polynomial: Binomial | SympyExpression | int | ByOutcome,
        order: str | ByOutcome = "grevlex",
        variables: Sequence[int] | None = None,
        *,
        ties: Ties = "grevlex",
    ) -> Expr | Array:
        """Return the remainder on division by a Gröbner basis.

        Parameters
        ----------
        polynomial : Binomial, sympy expression or counts
            The first two give a sympy expression. Counts, one for each outcome, stand for a monomial, and give the
            vector that is least in their fibre.
        order, variables, ties
            The term order; see `toricperm.groebner_basis`.
        """
        symbolic = isinstance(polynomial, Binomial) or _is_expression(polynomial)
        if symbolic:
            monomials, coefficients = self._terms(polynomial)
        else:
            counts = integers_by_outcome(self._source, polynomial, "a monomial", "a count")
            if (counts < 0).any():
                raise InputError("a monomial has no negative exponent; to reduce a move, pass it as a Binomial")
            monomials = SparseRows.from_dense(counts[None])
        with self._limited() as budget:
            chosen = term_order(order, variables, self._lattice, budget, ties)
            if not symbolic and (least := self._without_basis(counts, chosen, budget)) is not None:
                return least
            reduced = normal_forms(self._lattice, self._groebner_basis(chosen, budget).moves, monomials, budget)
        if not symbolic:
            return reduced.to_dense()[0]
        from sympy import Add, Mul

        def monomial(row: int) -> Expr:
            return Mul(*(self.variables[j] ** int(e) for j, e in zip(*reduced.row(row), strict=True)))

        return Add(*(coefficient * monomial(row) for row, coefficient in enumerate(coefficients)))

    def _grading(self, purpose: str, budget: Budget) -> tuple[int, ...]:
        grading = positive_grading(self._source.design, budget)
        if grading is None:
            raise InputError(f"{purpose} needs a positive grading, and this matrix has none: its fibres are infinite")
        return tuple(grading.tolist())

    def _numerator(self, grading: tuple[int, ...], budget: Budget) -> dict[int, int]:
        if grading not in self._numerators:
            leads = self._groebner_basis(
                term_order("grevlex", None, self._lattice, budget), budget
            ).moves.positive_part()
            self._numerators[grading] = hilbert_numerator(leads, grading, budget)
        return self._numerators[grading]

    @property
    def degree(self) -> int:
        """The degree of the variety; if the ideal is not homogeneous, that of its projective closure."""
        with self._limited() as budget:
            return degree_of(self._numerator((1,) * self._lattice.width, budget), self._lattice.width - self.dimension)

    def hilbert_series(self) -> HilbertSeries:
        """Return the series of the quotient ring: in total degree if possible, else in a positive grading."""
        with self._limited() as budget:
            grading = self._grading("a Hilbert series", budget)
            return HilbertSeries._reduced(self._numerator(grading, budget), grading)

    def betti_table(self) -> BettiTable:
        """Return the Betti table of the quotient ring. This needs Macaulay2."""
        with self._limited() as budget:
            grading = self._grading("a Betti table", budget)
            numbers, used = selection.betti(self._generators(budget).moves, grading, budget)
        return BettiTable(MappingProxyType(numbers), used.name, used.version())

    def to_macaulay2(self) -> str:
        """Return a script that defines the ring R and this ideal I."""
        return self.generators.to_macaulay2()

    def summary(self) -> Summary:
        """Return what the ideal prints."""
        known = "not computed yet" if self._markov_basis is None else f"{len(self._markov_basis):,}"
        return Summary(
            f"{'Lattice' if self.lattice else 'Toric'} ideal in {counted(self._lattice.width, 'variable')}",
            [("generators", known)],
        )
