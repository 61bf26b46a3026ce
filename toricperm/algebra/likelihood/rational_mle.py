"""Whether the maximum likelihood estimate of a toric model is a rational function of the data, and its formula."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.types import FilePath
from toricperm._core.wording import counted, shortened
from toricperm._io.archive import builds, save_archive
from toricperm.algebra.design import BareMatrix, ByOutcome, Design, MatrixOrModel, design_of, integers_by_outcome
from toricperm.algebra.likelihood.horn import Obstacle, horn_matrix
from toricperm.data.labels import label_positions
from toricperm.errors import InputError
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array, SparseRows

if TYPE_CHECKING:
    from sympy import Expr

_PROVED = "factoring shows that the formula gives back every distribution of the model"


@dataclass(frozen=True, repr=False)
class RationalMle(Summarised):
    """Whether a model's estimate is a rational function of the counts u. It is true in a condition if so.

    `rational_mle` returns one. The estimate of p_j is then a constant times the product of ``abs(h @ u) ** h[j]`` over
    the rows h of the Horn matrix.

    Attributes
    ----------
    model : ToricModel or matrix
        What was asked about.
    grounds : str
        The proof of the answer.
    rows : SparseRows or None
        The Horn matrix, if there is one. `horn_matrix` gives it as an array.
    face : tuple
        If there is none: the outcomes of a face on which the estimate already fails to be rational.

    Examples
    --------
    >>> import toricperm as tp
    >>> found = tp.rational_mle(tp.table_model((2, 2)))
    >>> found.formula((0, 1))
    (u[0,0] + u[0,1])*(u[0,1] + u[1,1])/(u[0,0] + u[0,1] + u[1,0] + u[1,1])**2
    >>> found.estimate([[1, 2], [3, 4]])
    [Fraction(3, 25), Fraction(9, 50), Fraction(7, 25), Fraction(21, 50)]
    """

    model: Design
    grounds: str
    rows: SparseRows | None
    face: tuple[Any, ...] = ()

    @property
    def is_rational(self) -> bool:
        """The answer."""
        return self.rows is not None

    def __bool__(self) -> bool:
        return self.is_rational

    @property
    def _rows(self) -> SparseRows:
        if self.rows is None:
            raise InputError("the estimate of this model is not rational, so it has no formula; `fit` finds it")
        return self.rows

    @property
    def horn_matrix(self) -> Array:
        """A row for each linear form, and a column for each outcome. The numerators' rows are the positive ones."""
        return self._rows.to_dense()

    def _products(self, forms: Sequence[Any]) -> list[Any]:
        columns = self._rows.transposed()
        return [
            prod(forms[row] ** int(power) for row, power in zip(*columns.row(column), strict=True))
            for column in range(len(columns))
        ]

    def _forms_at(self, counts: Array) -> list[Fraction]:
        return [Fraction(abs(value)) for value in self._rows.dot(counts).tolist()]

    @cached_property
    def constants(self) -> tuple[Fraction, ...]:
        """The constant of each outcome's formula. They make the estimate uniform where the counts are."""
        width = self._rows.width
        return tuple(Fraction(1, width) / value for value in self._products(self._forms_at(np.ones(width, int))))

    def estimate(self, counts: ByOutcome) -> list[Fraction]:
        """Return the estimated probability of each outcome, exactly. Where the formula is 0/0, return its limit.

        Parameters
        ----------
        counts : sequence of int, dict or series
            A count for each outcome. Labelled counts are matched to the outcomes, and one that is left out is 0.
        """
        data = integers_by_outcome(self.model, counts, "the counts", "a count")
        if (data < 0).any() or not data.any():
            raise InputError("the counts must not be negative, and must not all be 0")
        # Add e to every count. A form that was 0 becomes e times its value at the uniform counts.
        forms, uniform = self._forms_at(data), self._forms_at(np.ones(len(data), int))
        orders = self._rows.transposed().dot(np.array([form == 0 for form in forms], int))
        values = self._products([form or instead for form, instead in zip(forms, uniform, strict=True)])
        return [c * value * int(order == 0) for c, value, order in zip(self.constants, values, orders, strict=True)]

    def formula(self, outcome: object) -> Expr:
        """Return the estimated probability of one outcome, in symbols such as ``u[123]`` for the counts.

        Parameters
        ----------
        outcome : object
            One of the model's outcomes, or its name. The columns of a bare matrix are called 1, 2 and so on.
        """
        from sympy import Add, Mul, Rational, Symbol

        outcomes, powers = self.model.outcomes, self._rows.transposed()
        (column,) = label_positions([outcome], outcomes, "a formula asked of it")
        constant, factors = Rational(self.constants[column]), []
        for row, power in zip(*powers.row(column), strict=True):
            terms = zip(*(part.tolist() for part in self._rows.row(row)), strict=True)
            content, form = Add(*(abs(c) * Symbol(f"u[{outcomes[j]}]") for j, c in terms)).primitive()
            constant *= content ** int(power)
            factors.append(form ** int(power))
        return Mul(constant, *factors)

    def save(self, path: FilePath) -> Path:
        """Write the result to `path`, a ``.tpz`` file, and return the file written."""
        return save_archive(self, path)

    def _stored(self) -> tuple[str, dict[str, Any]]:
        return "rational estimate", {"model": self.model, "grounds": self.grounds, "rows": self.rows, "face": self.face}

    def _written(self, row: int) -> str:
        columns, values = (part[:ROWS_SHOWN].tolist() for part in self._rows.row(row))
        terms = (
            f"{abs(c)}*" * (abs(c) > 1) + f"u[{self.model.outcomes[j]}]" for j, c in zip(columns, values, strict=True)
        )
        return shortened(" + ".join(terms), 80)

    def summary(self) -> Summary:
        """Return what the result prints."""
        if self.rows is None:
            face = f"{counted(len(self.face), 'outcome')}: {shortened(' '.join(map(str, self.face)), 80)}"
            return Summary("The estimate is not rational", [("face", face), ("proof", self.grounds)])
        powers = self.rows.transposed().row(0)
        shown = [(str(power), self._written(row)) for row, power in zip(*powers, strict=True)][:ROWS_SHOWN]
        first = f"{self.constants[0]}" + " times these powers" * bool(shown)
        facts = [
            ("proof", self.grounds),
            ("linear forms", f"{len(self.rows):,}"),
            (f"p[{self.model.outcomes[0]}]", first),
        ]
        return Summary(
            "The estimate is rational", facts, ("power", "form") * bool(shown), shown, len(powers[0]) - len(shown)
        )


@builds("rational estimate")
def _loaded(model: Design, grounds: str, rows: SparseRows | None, face: tuple[Any, ...]) -> RationalMle:
    if rows is not None and rows.width != len(model.outcomes):
        raise ValueError("the formula does not fit its model")
    return RationalMle(model, grounds, rows, face)


def rational_mle(
    source: MatrixOrModel,
    *,
    timeout: float | None = None,
    memory: int | str | None = None,
    progress: bool | Progress | None = None,
) -> RationalMle:
    """Decide whether the maximum likelihood estimate of a toric model is a rational function of the counts.

    Both answers are proofs, in exact arithmetic. A yes comes with the formula, which is checked symbolically. A no
    comes with a face of the model on which no formula can exist.

    Parameters
    ----------
    source : matrix or model
        The all-ones row always counts among its rows.
    timeout, memory, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    RationalMle
        The answer, with the formula or the face.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.rational_mle(tp.model("L", 4)).is_rational, tp.rational_mle(tp.model("birkhoff", 3)).is_rational
    (True, False)
    """
    with limited(timeout=timeout, memory=memory, progress=progress) as budget:
        return find_rational_mle(source, budget)


def find_rational_mle(source: MatrixOrModel, budget: Budget) -> RationalMle:
    """Do what `rational_mle` does, within a budget."""
    model = design_of(source)
    if not model.design.width:
        raise InputError("the matrix has no columns, so there is nothing to estimate")
    if not hasattr(model, "arranged"):
        model = BareMatrix(model.design, model.outcomes, model.statistics)
    found = horn_matrix(model.design, budget)
    if isinstance(found, Obstacle):
        return RationalMle(model, found.reason, None, tuple(model.outcomes[column] for column in found.face.tolist()))
    return RationalMle(model, _PROVED, SparseRows.from_dense(found))
