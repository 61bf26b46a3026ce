"""Whether a distribution is in the toric model F(M), only in its closure, or outside (Csiszár's Theorem 2.1).

F(M) holds the distributions proportional to the products of powers, given by M's columns, of non-negative
parameters. So the all-ones row always counts among the rows.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import factorial, lcm
from typing import Any, Literal

import numpy as np

from toricperm._core.checks import as_list
from toricperm._core.display import Summarised, Summary
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.types import Listable
from toricperm.algebra.bases.binomial import Binomial
from toricperm.algebra.design import Design, MatrixOrModel, by_outcome, columns_at, design_of, with_ones
from toricperm.algebra.polyhedra.cones import face_certificate
from toricperm.algebra.probabilities import TOLERANCE, Probability, is_exact, normalised, power_product, product_is_one
from toricperm.data.labels import label_positions, label_text
from toricperm.errors import InputError
from toricperm_backends.budget import Budget
from toricperm_backends.linalg.row_space import RowSpace, primitive, rational_solution
from toricperm_backends.sparse_rows import Array, SparseRows

Weights = Sequence[Any] | Mapping[Any, Any] | Listable
"""A rational or a float for each outcome, by position or by label."""

_WORDS = {
    "model": "The distribution is in the toric model",
    "closure": "The distribution is in the closure of the toric model, but not in the model",
    "outside": "The distribution is outside the closure of the toric model",
}


def exponent_matrix(source: Design) -> SparseRows:
    """Return the matrix of a model in which a parameter may be zero."""
    if ((matrix := source.design).values < 0).any():
        raise InputError(
            "F(M) needs a matrix without negative entries, since a parameter may be 0; "
            "adding a constant to a row keeps the positive distributions"
        )
    return matrix


def feasible_hull(matrix: SparseRows, support: Array) -> Array:
    """Return the least feasible set around the marked columns: those that use only rows which these use."""
    used = np.zeros(len(matrix), bool)
    used[matrix.entry_rows[support[matrix.columns]]] = True
    return np.bincount(matrix.columns[~used[matrix.entry_rows]], minlength=matrix.width) == 0


def is_feasible(source: MatrixOrModel, outcomes: Iterable[object]) -> bool:
    """Say whether a set of outcomes is the support of some distribution in a toric model.

    It is, and is called M-feasible, if each other outcome uses a parameter that none of these does.

    Parameters
    ----------
    source : matrix or model
        The matrix M, without negative entries.
    outcomes : iterable
        Outcomes or their names. An ordering or a cell may be a tuple. The outcomes of a matrix without column names
        are 1, 2, 3 and so on.

    Returns
    -------
    bool

    Examples
    --------
    >>> import toricperm as tp
    >>> matrix = [[0, 0, 1, 1], [0, 1, 0, 1]]
    >>> tp.is_feasible(matrix, [1, 2]), tp.is_feasible(matrix, [3, 4])
    (True, False)
    """
    model = design_of(source)
    matrix, names = exponent_matrix(model), dict.fromkeys(map(label_text, as_list(outcomes, "the outcomes")))
    columns = label_positions(list(names), list(map(label_text, model.outcomes)), "a place in the set")
    support = np.isin(np.arange(matrix.width), columns)
    return bool((feasible_hull(matrix, support) == support).all())


@dataclass(frozen=True, eq=False, repr=False)
class Membership(Summarised):
    """Where a distribution lies with respect to a toric model, and the proof. `locate` returns one.

    Attributes
    ----------
    matrix : SparseRows
        The model's matrix.
    probabilities : tuple
        The distribution, by column and scaled to add up to 1.
    status : {"model", "closure", "outside"}
        Whether it is in the model, only a limit of the model's distributions, or neither. In the model,
        `parameters` and `constant` give it.
    binomial : Binomial or None
        Outside, a binomial that vanishes on the model and not on the distribution.
    forced : outcome or None
        Only in the closure, an outcome of probability 0 whose parameters must all be positive.
    exposing : numpy.ndarray or None
        Only in the closure, a vector of the row space that is 0 just on the support. The model tends to the
        distribution along it.

    Examples
    --------
    >>> import toricperm as tp
    >>> found = tp.locate([[0, 0, 1, 1], [0, 1, 0, 1]], [1, 2, 3, 7])
    >>> found.status, found.binomial
    ('outside', x[1]*x[4] - x[2]*x[3])
    """

    matrix: SparseRows
    probabilities: tuple[Probability, ...]
    status: Literal["model", "closure", "outside"]
    binomial: Binomial | None = None
    forced: Any = None
    exposing: Array | None = None

    @property
    def exact(self) -> bool:
        """Whether the distribution is rational, so that the answer rests on no rounding."""
        return is_exact(self.probabilities)

    @property
    def parameters(self) -> tuple[Any, ...] | None:
        """In the model, one for each row. For rational input they are fractions, or else sympy radicals."""
        return self._solution[:-1] if self.status == "model" else None

    @property
    def constant(self) -> Any:
        """In the model, the factor that makes the products of the parameters add up to 1."""
        return self._solution[-1] if self.status == "model" else None

    @cached_property
    def _solution(self) -> tuple[Any, ...]:
        """Solve for the logarithms on independent columns, with the parameters of dependent rows set to 1."""
        support = np.flatnonzero([p > 0 for p in self.probabilities])
        columns = with_ones(self.matrix).transposed().take(support)
        chosen = RowSpace.of(columns.transposed()).pivots
        system = RowSpace.of(np.hstack([columns.take(chosen).to_dense(), np.eye(len(chosen), dtype=np.int64)]))
        bases = [self.probabilities[column] for column in support[chosen]]
        kind = Fraction if self.exact else float
        solution = [kind(int(used)) for used in np.bincount(columns.columns, minlength=columns.width) > 0]
        for row, exponents in zip(system.pivots, system.basis[:, columns.width :].tolist(), strict=True):
            solution[row] = power_product(bases, exponents, system.scale)
        return tuple(solution)

    def summary(self) -> Summary:
        """Return what the result prints."""
        return Summary(_WORDS[self.status], evidence(self.exact, self.binomial, self.forced))


def evidence(exact: bool, binomial: Binomial | None, forced: Any) -> list[tuple[str, str]]:
    """Return the facts that a summary gives for a verdict on a distribution."""
    facts = [("arithmetic", "exact" if exact else "floating point")]
    if binomial is not None:
        facts.append(("violated binomial", binomial.shortened()))
    if forced is not None:
        facts.append(("zero that no parameters give", str(forced)))
    return facts


def _probabilities(source: Design, distribution: Any) -> list[Probability]:
    # The columns of a ranking model are all orderings in lexicographic order, and so are numbered ones taken to be.
    lexicographic = hasattr(source, "n") or isinstance(source.outcomes, range)
    if lexicographic and hasattr(distribution, "to_vector") and factorial(distribution.n) == source.design.width:
        return distribution.to_vector()
    return normalised(by_outcome(source, distribution, "the distribution", "a weight"))


def _violated_on(
    matrix: SparseRows, probabilities: Sequence[Probability], support: Array, tolerance: float, budget: Budget
) -> tuple[Array, Array] | None:
    """Return a move within the support whose two monomials differ, of low degree."""
    circuits = RowSpace.of(columns_at(matrix, support), budget).kernel()
    for circuit in np.argsort(circuits.positive_part().sums(), kind="stable"):
        budget.check()
        columns, values = circuits.row(circuit)
        if not product_is_one([probabilities[j] for j in support[columns]], values.tolist(), tolerance):
            return support[columns], values
    return None


def locate(
    source: MatrixOrModel,
    distribution: Weights,
    tolerance: float = TOLERANCE,
    *,
    timeout: float | None = None,
    memory: int | str | None = None,
    progress: bool | Progress | None = None,
) -> Membership:
    """Place a distribution in a toric model, at its edge, or outside it.

    Parameters
    ----------
    source : matrix or model
        The matrix M, without negative entries. The all-ones row always counts among its rows.
    distribution : sequence, dict or series
        A weight for each outcome. Labelled weights are matched to the outcomes, and one that is left out is 0.
        Integers, fractions and text such as ``"1/3"`` give an exact answer.
    tolerance : float
        Floats may each be off by the factor 1 + `tolerance`, but only 0 counts as zero.
    timeout, memory, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    Membership
        The answer, with its proof.

    Examples
    --------
    >>> import toricperm as tp
    >>> matrix = [[0, 0, 1, 1], [0, 1, 0, 1]]
    >>> tp.locate(matrix, [1, 2, 3, 6]).parameters
    (Fraction(3, 1), Fraction(2, 1))
    >>> tp.locate(matrix, [0, 0, 1, 2]).status
    'closure'
    """
    with limited(timeout=timeout, memory=memory, progress=progress) as budget:
        return find_membership(source, distribution, budget, tolerance)


def find_membership(
    source: MatrixOrModel, distribution: Weights, budget: Budget, tolerance: float = TOLERANCE
) -> Membership:
    """Do what `locate` does, within a budget."""
    model = design_of(source)
    matrix = exponent_matrix(model)
    labels, full, probabilities = model.outcomes, with_ones(matrix), tuple(_probabilities(model, distribution))
    support = np.array([p > 0 for p in probabilities])
    if (violated := _violated_on(full, probabilities, np.flatnonzero(support), tolerance, budget)) is not None:
        return Membership(matrix, probabilities, "outside", Binomial.from_entries(*violated, labels))
    hull = np.flatnonzero(feasible_hull(matrix, support))
    if support[hull].all():
        return Membership(matrix, probabilities, "model")
    # The hull is a face, so the support is one exactly if it is a face of the hull.
    is_face, proof = face_certificate(RowSpace.of(columns_at(full, hull), budget), support[hull], budget)
    if not is_face:
        binomial = Binomial.from_entries(hull[proof != 0], proof[proof != 0], labels)
        return Membership(matrix, probabilities, "outside", binomial)
    forced = labels[int(hull[~support[hull]][0])]
    return Membership(matrix, probabilities, "closure", None, forced, _extended(full, hull, proof))


def _extended(matrix: SparseRows, hull: Array, exposing: Array) -> Array:
    """Extend a vector of the row space from the hull to all columns, and make it positive off the hull."""
    columns = matrix.transposed()
    weights = rational_solution(columns.take(hull), exposing)
    assert weights is not None
    scale = lcm(*(weight.denominator for weight in weights))
    vector = columns.dot(np.array([int(weight * scale) for weight in weights], object)).astype(object)
    unused = np.bincount(columns.take(hull).columns, minlength=len(matrix)) == 0
    return primitive(vector + (1 - min(vector)) * columns.dot(unused.astype(np.int64)).astype(object))
