"""Binomials in variables named by outcome."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Any

import numpy as np

from toricperm._core.display import latex_text, plain_text
from toricperm._core.wording import shortened
from toricperm.data.matrices import integer_array
from toricperm.errors import InputError
from toricperm_backends.sparse_rows import Array, exact_array

Monomial = tuple[tuple[int, int], ...]
"""Pairs of a column and its positive exponent, by column."""

_LONGEST_SHOWN = 160
# MathJax knows few of LaTeX's escapes, and some notebooks read Markdown around it.
_PLAIN_NAME = re.compile(r"(?:[^\W_]|[ ,.:+-])*")


def variable_name(label: Any) -> str:
    return f"x[{label}]"


def _latex_variable(label: Any) -> str:
    text = str(label)
    return f"x_{{{text if set(text) <= set('0123456789,') else latex_text(plain_text(text))}}}"


@dataclass(frozen=True, repr=False)
class Binomial:
    """The monomial `plus` less the monomial `minus`. Column j stands for the outcome `labels[j]`."""

    plus: Monomial
    minus: Monomial
    labels: Sequence[Any] = field(compare=False)

    @classmethod
    def from_entries(cls, columns: Iterable[int], values: Iterable[int], labels: Sequence[Any]) -> Binomial:
        """Take the entries of a move, in distinct columns."""
        entries = sorted(zip(map(int, columns), map(int, values), strict=True))
        plus = tuple((column, value) for column, value in entries if value > 0)
        return cls(plus, tuple((column, -value) for column, value in entries if value < 0), labels)

    @classmethod
    def from_move(cls, move: Any, labels: Sequence[Any] | None = None) -> Binomial:
        """Take a vector of integers. The variables are numbered from 1 unless `labels` names them."""
        vector = integer_array(move, "a move")
        if vector.ndim != 1 or (labels is not None and len(labels) != len(vector)):
            raise InputError("a move must be a vector with one entry for each outcome")
        columns = np.flatnonzero(vector)
        return cls.from_entries(columns, vector[columns], labels or range(1, len(vector) + 1))

    @property
    def degree(self) -> int:
        """The degree of the larger side."""
        return max(sum(exponent for _, exponent in side) for side in (self.plus, self.minus))

    def __neg__(self) -> Binomial:
        return Binomial(self.minus, self.plus, self.labels)

    def evaluate(self, point: Any) -> Any:
        """Return the value at `point`, indexed by column: exactly, for integers or fractions."""

        def value(side: Monomial) -> Any:
            bases = [(point[column], exponent) for column, exponent in side]
            return prod((int(base) if isinstance(base, np.integer) else base) ** power for base, power in bases)

        return value(self.plus) - value(self.minus)

    def to_array(self) -> Array:
        """Return the move: the exponents of `plus` less those of `minus`."""
        move = np.zeros(len(self.labels), object)
        for sign, side in ((1, self.plus), (-1, self.minus)):
            for column, exponent in side:
                move[column] += sign * exponent
        return exact_array(move)

    def to_sympy(self) -> Any:
        from sympy import Symbol, sympify

        columns = [column for column, _ in self.plus + self.minus]
        return sympify(self.evaluate({j: Symbol(variable_name(self.labels[j])) for j in columns}))

    def _written(self, variable: Callable[[int], str], power: str, times: str) -> str:
        def factor(column: int, exponent: int) -> str:
            return variable(column) + (power.format(exponent) if exponent > 1 else "")

        return " - ".join(times.join(factor(*pair) for pair in side) or "1" for side in (self.plus, self.minus))

    def to_latex(self) -> str:
        return self._written(lambda column: _latex_variable(self.labels[column]), "^{{{}}}", " ")

    def to_macaulay2(self) -> str:
        """Return the binomial in the variables x_1, x_2, ..., numbered by column."""
        return self._written(lambda column: f"x_{column + 1}", "^{}", "*")

    def __repr__(self) -> str:
        return self._written(lambda column: plain_text(variable_name(self.labels[column])), "^{}", "*")

    def shortened(self) -> str:
        """Return the text, cut to fit a line."""
        return shortened(self._beginning(), _LONGEST_SHOWN)

    def _beginning(self) -> str:
        return str(Binomial(self.plus[:_LONGEST_SHOWN], self.minus[:_LONGEST_SHOWN], self.labels))

    def suits_a_notebook(self) -> bool:
        """Say whether it fits a line, and its names would stay as they are in a notebook's mathematics."""
        names = (str(self.labels[column]) for column, _ in self.plus + self.minus)
        return len(self._beginning()) <= _LONGEST_SHOWN and all(map(_PLAIN_NAME.fullmatch, names))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.shortened())

    def _repr_latex_(self) -> str | None:
        return f"${self.to_latex()}$" if self.suits_a_notebook() else None
