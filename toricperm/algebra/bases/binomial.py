"""Binomials in variables named by outcome."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from toricperm._core.display import latex_text, plain_text
from toricperm._core.types import Listable, Vector
from toricperm._core.wording import shortened
from toricperm.data.labels import in_outcome_order
from toricperm.data.matrices import axis_names, integer_array
from toricperm.errors import InputError
from toricperm_backends.sparse_rows import Array, exact_array

if TYPE_CHECKING:
    from sympy import Expr

Monomial = tuple[tuple[int, int], ...]
"""Pairs of a column and its positive exponent, by column."""

_LONGEST_SHOWN = 160
# MathJax knows few of LaTeX's escapes, and some notebooks read Markdown around it.
_PLAIN_NAME = re.compile(r"(?:[^\W_]|[ ,.:+-])*")


class SympyExpression(Protocol):
    """A sympy expression or polynomial."""

    def as_expr(self) -> Any: ...


def variable_name(label: Any) -> str:
    return f"x[{label}]"


def latex_variable(label: Any) -> str:
    text = str(label)
    return f"x_{{{text if set(text) <= set('0123456789,') else latex_text(plain_text(text))}}}"


@dataclass(frozen=True, repr=False)
class Binomial:
    """A move, written as the difference of two monomials.

    A basis yields these, and `from_move` makes one. Two are equal if their monomials are.

    Attributes
    ----------
    plus, minus : tuple of (int, int)
        Each monomial, as pairs of a column, counted from 0, and its exponent.
    labels : sequence
        The outcome that each column stands for.

    Examples
    --------
    >>> import toricperm as tp
    >>> move = tp.Binomial.from_move([1, -2, 1], "abc")
    >>> move, move.degree
    (x[a]*x[c] - x[b]^2, 2)
    """

    plus: Monomial
    minus: Monomial
    labels: Sequence[Any] = field(compare=False)

    @classmethod
    def from_entries(cls, columns: Iterable[int], values: Iterable[int], labels: Sequence[object]) -> Binomial:
        """Make a binomial from the entries of a move.

        Parameters
        ----------
        columns, values : iterable of int
            Distinct columns, counted from 0, and the move's entry in each.
        labels : sequence
            The outcome of every column.
        """
        entries = sorted(zip(map(int, columns), map(int, values), strict=True))
        plus = tuple((column, value) for column, value in entries if value > 0)
        return cls(plus, tuple((column, -value) for column, value in entries if value < 0), labels)

    @classmethod
    def from_move(cls, move: Vector | Mapping[Any, int], labels: Sequence[object] | None = None) -> Binomial:
        """Make a binomial from a vector.

        Parameters
        ----------
        move : sequence of int, dict or series
            The exponents of the first monomial less those of the second. Labelled ones are matched to `labels`.
        labels : sequence, optional
            The outcome of every column. By default they are the labels of `move`, or else 1, 2, 3 and so on.
        """
        if labels is None and hasattr(move, "keys"):
            labels = list(move) if isinstance(move, Mapping) else axis_names(move.keys()) or None
        vector = integer_array(move if labels is None else in_outcome_order(move, labels, "an exponent"), "a move")
        if vector.ndim != 1 or (labels is not None and len(labels) != len(vector)):
            raise InputError("a move must be a vector with one entry for each outcome")
        columns = np.flatnonzero(vector)
        return cls.from_entries(columns, vector[columns], range(1, len(vector) + 1) if labels is None else labels)

    @property
    def degree(self) -> int:
        """The degree of the larger side."""
        return max(sum(exponent for _, exponent in side) for side in (self.plus, self.minus))

    def __neg__(self) -> Binomial:
        return Binomial(self.minus, self.plus, self.labels)

    def evaluate(self, point: Sequence[Any] | Mapping[Any, Any] | Listable) -> Any:
        """Return the value at a point: exactly, for integers or fractions.

        Parameters
        ----------
        point : sequence, dict or series
            A number for each column. Labelled numbers are matched to the outcomes, and one that is left out is 0.
        """
        values = in_outcome_order(point, self.labels, "a value")
        if len(values) != len(self.labels):
            raise InputError(f"the point has {len(values):,} entries, but there are {len(self.labels):,} outcomes")
        return self._value(lambda j: int(values[j]) if isinstance(values[j], np.integer) else values[j])

    def _value(self, variable: Callable[[int], Any]) -> Any:
        plus, minus = (prod(variable(column) ** power for column, power in side) for side in (self.plus, self.minus))
        return plus - minus

    def to_array(self) -> Array:
        """Return the move: the exponents of `plus` less those of `minus`."""
        move = np.zeros(len(self.labels), object)
        for sign, side in ((1, self.plus), (-1, self.minus)):
            for column, exponent in side:
                move[column] += sign * exponent
        return exact_array(move)

    def to_sympy(self) -> Expr:
        """Return a sympy expression in symbols such as ``x[123]``."""
        from sympy import Symbol, sympify

        return sympify(self._value(lambda column: Symbol(variable_name(self.labels[column]))))

    def _written(self, variable: Callable[[int], str], power: str, times: str) -> str:
        def factor(column: int, exponent: int) -> str:
            return variable(column) + (power.format(exponent) if exponent > 1 else "")

        return " - ".join(times.join(factor(*pair) for pair in side) or "1" for side in (self.plus, self.minus))

    def to_latex(self) -> str:
        """Return LaTeX for mathematics mode."""
        return self._written(lambda column: latex_variable(self.labels[column]), "^{{{}}}", " ")

    def to_macaulay2(self) -> str:
        """Return the binomial in the variables ``x_1``, ``x_2`` and so on, numbered by column."""
        return self._written(lambda column: f"x_{column + 1}", "^{}", "*")

    def __repr__(self) -> str:
        return self._written(lambda column: plain_text(variable_name(self.labels[column])), "^{}", "*")

    def shortened(self) -> str:
        """Return the text, cut to fit a line."""
        return shortened(self._beginning(), _LONGEST_SHOWN)

    def _beginning(self) -> str:
        return str(Binomial(self.plus[:_LONGEST_SHOWN], self.minus[:_LONGEST_SHOWN], self.labels))

    def _suits_a_notebook(self) -> bool:
        """Say whether it fits a line, and its names would stay as they are in a notebook's mathematics."""
        names = (str(self.labels[column]) for column, _ in self.plus + self.minus)
        return len(self._beginning()) <= _LONGEST_SHOWN and all(map(_PLAIN_NAME.fullmatch, names))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.shortened())

    def _repr_latex_(self) -> str | None:
        return f"${self.to_latex()}$" if self._suits_a_notebook() else None
