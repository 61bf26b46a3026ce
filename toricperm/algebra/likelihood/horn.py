"""Horn matrices of toric models: how one is found, proved or ruled out. docs/rational-mle.md has the proofs.

By Huh's theorem, a rational estimate is p_j = c_j prod_i |h_i . u|^h_ij for an integer matrix with the rows h_i.
"""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

import numpy as np

from toricperm.algebra.design import with_ones
from toricperm.algebra.likelihood.series import Line
from toricperm.algebra.polyhedra.cones import extreme_rays
from toricperm.errors import CouldNotFinish
from toricperm_backends.budget import Budget
from toricperm_backends.linalg.flag import find_flag
from toricperm_backends.linalg.lattice import independent_rows
from toricperm_backends.linalg.row_order import ranked_rows
from toricperm_backends.linalg.row_space import RowSpace
from toricperm_backends.sparse_rows import Array, SparseRows

# Each round looks at a face with twice as many relations as the last, and at series that are twice as long.
_FIRST_RELATIONS, _FIRST_TERMS_A_DIMENSION, _FIRST_SPARE_TERMS = 4, 4, 4
_MOST_TERMS = 2**14


@dataclass(frozen=True)
class Obstacle:
    """The columns of a face whose estimate is not rational, and the reason."""

    face: Array
    reason: str


def horn_matrix(matrix: SparseRows, budget: Budget) -> Array | Obstacle:
    """Return the Horn matrix of the model, or a proof that it has none. Chance decides only how long that takes."""
    matrix, rng = with_ones(matrix), np.random.default_rng(0)
    space, faces = RowSpace.of(matrix, budget), _faces(matrix, budget)
    facets: dict[int, Array] = {}
    for doubling in count():
        order = _FIRST_TERMS_A_DIMENSION * (space.dimension + 2) << doubling
        if order > _MOST_TERMS:
            break
        face = next(face for relations, face in faces if relations <= _FIRST_RELATIONS << doubling)
        part = space if len(face) == space.width else RowSpace.of(space.basis[:, face], budget)
        if len(face) not in facets:
            facets[len(face)] = extreme_rays(part, budget)
        with suppress(ZeroDivisionError):
            line, spare = Line.random(len(face), rng), _FIRST_SPARE_TERMS << doubling
            if reason := _why_not_rational(part, facets[len(face)], order, spare, line, budget):
                return Obstacle(face, reason)
            horn = _guess(space, order, Line.random(space.width, rng), budget)
            if horn is not None and is_horn_matrix(space, horn, budget):
                return horn
    raise CouldNotFinish(f"power series of up to {_MOST_TERMS:,} terms did not settle whether the estimate is rational")


def _faces(matrix: SparseRows, budget: Budget) -> list[tuple[int, Array]]:
    """Return a chain of faces from the whole polytope down, each with the number of relations among its points."""
    flag = find_flag(matrix, budget)
    points = ranked_rows(SparseRows.from_dense(flag.rows.T))[0]
    return [
        (int((points >= start).sum()) - (len(flag.ends) - k), np.sort(flag.columns[start:]))
        for k, start in enumerate([0, *flag.ends[:-1]])
    ]


def _why_not_rational(space: RowSpace, facets: Array, order: int, spare: int, line: Line, budget: Budget) -> str | None:
    """The positive rows of a Horn matrix are the facets. So their product, divided by p_j, is a polynomial.

    Look for a term beyond its degree, up to `spare` further on, but not past `order`.
    """
    if space.dimension == 1:
        return None
    if not (facets == 1).any(axis=1).all():
        return "one of its facets has no outcome at lattice distance 1"
    degrees = facets.sum(axis=0)
    if not len(tested := np.flatnonzero(degrees < order)):
        return None
    order = min(order, int(degrees[tested].max()) + spare)
    numerators = line.product(line.log_derivatives(line.slopes(facets), order).T, line.residues(facets[:, tested]))
    scores = (numerators - line.scores(space.basis, order, budget)[:, tested]) % line.prime
    if line.exponential(scores, budget)[np.arange(order + 1)[:, None] > degrees[tested]].any():
        return "its facets force the numerators of a formula, and a power series shows that no denominators fit"
    return None


def _guess(space: RowSpace, order: int, line: Line, budget: Budget) -> Array | None:
    """Read a Horn matrix off the series: d log p_j has a pole for each row, with the residue h_ij."""
    from flint import fmpz_mod_poly_ctx

    scores = line.scores(space.basis, order, budget)
    if not scores.any():
        return np.zeros((0, space.width), np.int64)
    # A random combination of the series has all their poles.
    mixed = line.product(scores.T, line.direction**2 % line.prime)
    recurrence = fmpz_mod_poly_ctx(line.prime).minpoly(mixed.tolist())
    if not 0 < (size := recurrence.degree()) < order // 2 or len(roots := recurrence.roots()) < size:
        return None
    slopes = np.array([-int(root) % line.prime for root, _ in roots])
    budget.check()
    horn = line.product(line.inverse(line.log_derivatives(slopes, size)).T, scores[:size])
    horn = np.where(horn > line.prime // 2, horn - line.prime, horn)
    return horn[sorted(range(size), key=lambda row: (horn[row].max() <= 0, (-abs(horn[row])).tolist()))]


def is_horn_matrix(space: RowSpace, horn: Array, budget: Budget) -> bool:
    """Prove that the formula gives back every distribution of the model, by factoring its linear forms there.

    The forms depend only on the sufficient statistics, which data share with their estimate. So the formula gives
    the estimate for all data.
    """
    from flint import fmpz_mpoly_ctx

    signs, forms = np.sign(horn.sum(axis=1)), abs(horn)
    if (forms * signs[:, None] != horn).any() or horn.sum(axis=0).any() or not space.contains(horn):
        return False
    # The facets span the row space, and give a parametrisation with small exponents.
    facets = with_ones(SparseRows.from_dense(horn[signs > 0], space.width))
    exponents = facets.take(independent_rows(facets)).to_dense()
    if len(exponents) < space.dimension:
        return False
    ring, monomials = fmpz_mpoly_ctx.get(("t", len(exponents)), "lex"), list(map(tuple, exponents.T.tolist()))
    # For each irreducible polynomial, its power in each (formula for p_j) * (sum of the monomials) / (monomial j).
    powers: dict[str, Array] = defaultdict(lambda: np.zeros(space.width, np.int64))
    powers |= {str(parameter): -row for parameter, row in zip(ring.gens(), exponents, strict=True)}
    for done, row in enumerate([*horn, np.ones(space.width, np.int64)]):
        budget.check(f"proving the formula: factor {done:,} of {len(horn):,}")
        terms: dict[tuple[int, ...], int] = defaultdict(int)
        for column in np.flatnonzero(row):
            terms[monomials[column]] += abs(int(row[column]))
        for factor, power in ring.from_dict(terms).factor()[1]:
            powers[str(factor)] += int(power) * row
    return not any(power.any() for power in powers.values())
