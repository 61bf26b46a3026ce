"""Whether a distribution is in the toric model F(M), only in its closure, or outside (Theorem 2.1).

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
from toricperm.algebra.arguments import columns_at, design_of, labels_of, with_ones
from toricperm.algebra.bases.binomial import Binomial
from toricperm.algebra.polyhedra.cones import face_certificate
from toricperm.algebra.probabilities import TOLERANCE, Probability, is_exact, normalised, power_product, product_is_one
from toricperm.errors import InputError
from toricperm_backends.linalg.row_space import RowSpace, primitive, rational_solution
from toricperm_backends.sparse_rows import Array, SparseRows

_WORDS = {
    "model": "The distribution is in the toric model",
    "closure": "The distribution is in the closure of the toric model, but not in the model",
    "outside": "The distribution is outside the closure of the toric model",
}


def exponent_matrix(source: Any) -> SparseRows:
    """Return the matrix of a model in which a parameter may be zero."""
    if ((matrix := design_of(source)).values < 0).any():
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


def _columns(source: Any, width: int, outcomes: Iterable[Any]) -> list[int]:
    """Find outcomes by name. An ordering or a cell may be given as a tuple."""
    places: dict[Any, int] = {}
    for column, label in enumerate(labels_of(source, width)):
        places[str(label)] = places[tuple(label) if isinstance(label, Iterable) else label] = column
    keys = [
        key if isinstance(key, tuple) else tuple(key) if isinstance(key, list) else str(key)
        for key in as_list(outcomes, "the outcomes")
    ]
    for key in keys:
        if key not in places:
            raise InputError(f"{key} is not an outcome of this model; those of a bare matrix are 1, 2, ...")
    return [places[key] for key in keys]


def is_feasible(source: Any, outcomes: Iterable[Any]) -> bool:
    """Say whether outcomes are M-feasible: each other outcome uses a parameter that none of these does."""
    matrix = exponent_matrix(source)
    support = np.isin(np.arange(matrix.width), _columns(source, matrix.width, outcomes))
    return bool((feasible_hull(matrix, support) == support).all())


@dataclass(frozen=True, eq=False, repr=False)
class Membership(Summarised):
    """Where a distribution lies, and the proof.

    In the model, `parameters` and `constant` give it. Only in the closure, `forced` is an outcome of
    probability 0 whose parameters must all be positive, and `exposing` is a vector of the row space that is 0
    just on the support, along which the model tends to it. Outside, `binomial` vanishes on the model and not
    on it.
    """

    matrix: SparseRows
    probabilities: tuple[Probability, ...]
    status: Literal["model", "closure", "outside"]
    binomial: Binomial | None = None
    forced: Any = None
    exposing: Array | None = None

    @property
    def exact(self) -> bool:
        return is_exact(self.probabilities)

    @property
    def parameters(self) -> tuple[Any, ...] | None:
        """One for each row. For rational input: fractions, or sympy radicals where a root is needed."""
        return self._solution[:-1] if self.status == "model" else None

    @property
    def constant(self) -> Any:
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
        return Summary(_WORDS[self.status], evidence(self.exact, self.binomial, self.forced))


def evidence(exact: bool, binomial: Binomial | None, forced: Any) -> list[tuple[str, str]]:
    """Return the facts that a summary gives for a verdict on a distribution."""
    facts = [("arithmetic", "exact" if exact else "floating point")]
    if binomial is not None:
        facts.append(("violated binomial", binomial.shortened()))
    if forced is not None:
        facts.append(("zero that no parameters give", str(forced)))
    return facts


def _probabilities(source: Any, width: int, distribution: Any) -> list[Probability]:
    if hasattr(distribution, "to_vector") and factorial(distribution.n) == width:
        return distribution.to_vector()
    if not isinstance(distribution, Mapping):
        weights = np.asarray(distribution, object).ravel().tolist()
        if len(weights) != width:
            raise InputError(f"the distribution has {len(weights):,} entries, but there are {width:,} outcomes")
        return normalised(weights)
    probabilities = [Fraction(0)] * width
    for column, p in zip(_columns(source, width, distribution), normalised(distribution.values()), strict=True):
        probabilities[column] += p
    return probabilities


def _violated_on(
    matrix: SparseRows, probabilities: Sequence[Probability], support: Array, tolerance: float
) -> tuple[Array, Array] | None:
    """Return a move within the support whose two monomials differ, of low degree."""
    circuits = RowSpace.of(columns_at(matrix, support)).kernel()
    for circuit in np.argsort(circuits.positive_part().dot(np.ones(len(support), np.int64)), kind="stable"):
        columns, values = circuits.row(circuit)
        if not product_is_one([probabilities[j] for j in support[columns]], values.tolist(), tolerance):
            return support[columns], values
    return None


def locate(source: Any, distribution: Any, tolerance: float = TOLERANCE) -> Membership:
    """Place a distribution in, at the edge of, or outside the toric model of a matrix or model.

    It is a weight for each column, or a mapping from outcomes to weights. The answer is exact for rational
    weights. Floats may each be off by the factor 1 + `tolerance`, but only 0 counts as zero.
    """
    matrix = exponent_matrix(source)
    labels, full = labels_of(source, matrix.width), with_ones(matrix)
    probabilities = tuple(_probabilities(source, matrix.width, distribution))
    support = np.array([p > 0 for p in probabilities])
    if (violated := _violated_on(full, probabilities, np.flatnonzero(support), tolerance)) is not None:
        return Membership(matrix, probabilities, "outside", Binomial.from_entries(*violated, labels))
    hull = np.flatnonzero(feasible_hull(matrix, support))
    if support[hull].all():
        return Membership(matrix, probabilities, "model")
    # The hull is a face, so the support is one exactly if it is a face of the hull.
    is_face, proof = face_certificate(RowSpace.of(columns_at(full, hull)), support[hull])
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
