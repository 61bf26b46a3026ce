"""Seeded, exact instances on which statements are tried, and the engine's bases to compare with."""

from collections.abc import Sequence
from fractions import Fraction
from math import prod
from typing import Any

import numpy as np

from toricperm.algebra.bases.computation import markov_basis
from toricperm.algebra.bases.markov_basis import MarkovBasis
from toricperm.algebra.probabilities import normalised
from toricperm.models.rankings.registry import model
from toricperm.theorems.statement import parallel_step
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import SparseRows

# Several statements need the same basis, whatever their limits.
_ENGINE_BASES: dict[tuple[str, int, int | None], MarkovBasis] = {}


def monomials(matrix: SparseRows, parameters: Sequence[Any]) -> list[Any]:
    """Return the product of powers of the parameters for each column."""
    columns = matrix.transposed()
    return [
        prod(parameters[row] ** power for row, power in zip(rows.tolist(), powers.tolist(), strict=True))
        for rows, powers in map(columns.row, range(len(columns)))
    ]


def random_member(matrix: SparseRows, rng: np.random.Generator, *, zeros: bool = False) -> list[Fraction]:
    """Return a distribution of F(M). With `zeros`, only a few columns' parameters are positive."""
    parameters = rng.integers(1, 6, len(matrix))
    if zeros:
        used = matrix.entry_rows[np.isin(matrix.columns, rng.choice(matrix.width, rng.integers(3, 9)))]
        parameters *= np.isin(np.arange(len(matrix)), used)
    return normalised(monomials(matrix, parameters.tolist()))


def perturbed(distribution: Sequence[Fraction], rng: np.random.Generator) -> list[Fraction]:
    """Raise one probability by a part in 10^30 of the whole, far below what floats can see."""
    weights = list(distribution)
    weights[rng.integers(len(weights))] += Fraction(1, 10**30)
    return normalised(weights)


def model_basis(name: str, n: int, budget: Budget, max_degree: int | None = None) -> MarkovBasis:
    """Return the basis that a user gets: in closed form where there is one."""
    return parallel_step(budget, markov_basis, model(name, n), max_degree=max_degree)


def engine_basis(name: str, n: int, budget: Budget, max_degree: int | None = None) -> MarkovBasis:
    """Compute a basis from the bare matrix, so that no closed form takes part."""
    if (key := (name, n, max_degree)) not in _ENGINE_BASES:
        _ENGINE_BASES[key] = parallel_step(budget, markov_basis, model(name, n).design, max_degree=max_degree)
    return _ENGINE_BASES[key]


def by_degree(basis: MarkovBasis) -> str:
    return ", ".join(f"{count:,} of degree {degree}" for degree, count in basis.degrees.items()) or "no moves"
