"""Theorems 3.7, 3.8 and 3.10 of Csiszár's thesis, on hierarchical models and bi-L."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from toricperm.algebra.closedness import facet_matrix
from toricperm.algebra.membership import feasible_hull, locate
from toricperm.combinatorics.partitions import Partition
from toricperm.models.bi_l_parameters import orthogonal_parametrisation, zero_one_parametrisation
from toricperm.models.containment import crossed_generators, log_space
from toricperm.models.decomposability import bi_l_decomposition
from toricperm.models.distribution import Distribution
from toricperm.models.hierarchical import hierarchical_model
from toricperm.models.ranking_model import RankingModel
from toricperm.models.rankings.registry import model
from toricperm.models.relabelling import inverse
from toricperm.theorems.instances import model_basis
from toricperm.theorems.statement import THESIS_SIZES, Finding, Statement, step
from toricperm_backends.budget import Budget
from toricperm_backends.linalg.row_space import RowSpace, exact_product

_RANDOM_PAIRS = 8
# The witnesses of Theorem 3.10 are searched for on at most this many items. Further items stay in their own places,
# which gives a feasible face on which the model is that of the first four.
_SEARCHED = 4


def _random_family(n: int, rng: np.random.Generator) -> tuple[Partition, list[Partition]]:
    """Return a partition into at least three blocks, and two that it refines."""
    blocks = rng.permutation(np.arange(n) % rng.integers(3, n + 1))

    def grouped(numbers: np.ndarray) -> Partition:
        return Partition(np.flatnonzero(numbers == number) + 1 for number in range(n))

    return grouped(blocks), [grouped(rng.permutation(np.arange(blocks.max() + 1) % k)[blocks]) for k in (2, 3)]


def check_intersections(n: int, budget: Budget) -> Finding:
    rng = np.random.default_rng(n)
    pairs: list[tuple[RankingModel, RankingModel]] = [(model(m, n), inverse(model(m, n))) for m in ("L", "S")]
    for _ in range(_RANDOM_PAIRS):
        (places, some_places), (items, some_items) = _random_family(n, rng), _random_family(n, rng)
        first = hierarchical_model((each, items) for each in some_places)
        pairs.append((first, hierarchical_model((places, each) for each in some_items)))
    spaces = [log_space(first).intersection(log_space(second)) for first, second in pairs]
    crossed = [crossed_generators(*pair) for pair in pairs]
    agreed = sum(
        generators is not None and log_space(hierarchical_model(generators)) == space
        for generators, space in zip(crossed, spaces, strict=True)
    )
    named = spaces[:2] == [log_space(model(name, n)) for name in ("bi-L", "bi-S")]
    return Finding(
        agreed == len(pairs) and named,
        f"by exact linear algebra, the intersections of L and S with their inverses, and of {_RANDOM_PAIRS} "
        "random pairs that meet the hypothesis",
        f"{agreed} of {len(pairs)} equal the theorem's model; the first two {'are' if named else 'are not'} "
        "bi-L and bi-S",
    )


def check_dimension(n: int, budget: Budget) -> Finding:
    space = log_space(model("L", n)).intersection(log_space(inverse(model("L", n))))
    claimed = sum(i * i for i in range(n))
    orthogonal, zero_one = orthogonal_parametrisation(n), zero_one_parametrisation(n)
    bases = all(len(each) == claimed and RowSpace.of(each.model().design) == space for each in (orthogonal, zero_one))
    gram = exact_product(orthogonal.vectors, orthogonal.vectors.T)
    shaped = np.count_nonzero(gram) == len(gram) and bool(np.isin(zero_one.vectors, (0, 1)).all())
    return Finding(
        space.dimension - 1 == claimed and bases and shaped,
        "the exact dimension of the intersection of L and its inverse, and both parametrisations' spans",
        f"{space.dimension - 1} free parameters, against {claimed} stated; the orthogonal and the 0-1 family "
        f"{'are' if bases and shaped else 'are not'} such bases",
    )


def _uniform(subject: RankingModel, columns: Iterable[int], n: int) -> Distribution:
    return Distribution({(*subject.outcomes[column], *range(subject.n + 1, n + 1)): 1 for column in columns})


def limit_outside_model(n: int, budget: Budget) -> Distribution | None:
    """Return a distribution in the closure of F(M_B) and not in F(M_B), or None if there is none (n < 4)."""
    subject = model("bi-L", min(n, _SEARCHED))
    facets = step(budget, facet_matrix, subject) == 0
    for size in range(1, subject.outcome_count):
        for columns in combinations(range(subject.outcome_count), size):
            face = facets[facets[:, columns].all(axis=1)].all(axis=0)
            if (feasible_hull(subject.design, face) != face).any():
                return _uniform(subject, np.flatnonzero(face), n)
    return None


def decomposable_outside_closure(n: int, budget: Budget) -> Distribution | None:
    """Return a bi-L-decomposable distribution outside the closure of F(M_B); for n < 4, None.

    It is uniform on one side of a move, so that move's binomial does not vanish on it.
    """
    subject = model("bi-L", min(n, _SEARCHED))
    sides = (
        _uniform(subject, (column for column, _ in move.plus), n) for move in model_basis("bi-L", subject.n, budget)
    )
    return next(filter(bi_l_decomposition, sides), None)


def _spelled(p: Distribution) -> str:
    return " + ".join(f"{mass} [{ordering}]" for ordering, mass in p.items())


def check_gaps(n: int, budget: Budget) -> Finding:
    computed = "two exact distributions, each placed against F(M_B) and tested for bi-L-decomposability"
    limit, beyond = limit_outside_model(n, budget), decomposable_outside_closure(n, budget)
    if limit is None or beyond is None:
        missing = "every face is feasible, so F(M_B) is closed" if limit is None else "no second witness"
        return Finding(False, computed, f"{missing}; the theorem needs n >= 4")
    first, second = (locate(model("bi-L", n), p) for p in (limit, beyond))
    decomposable = bi_l_decomposition(beyond).holds
    if (first.status, second.status, decomposable) != ("closure", "outside", True):
        return Finding(False, computed, f"{_spelled(limit)} and {_spelled(beyond)} are not both witnesses")
    return Finding(
        True,
        computed,
        f"{_spelled(limit)} is a limit, but no parameters make {first.forced} 0; {_spelled(beyond)} is "
        f"bi-L-decomposable, but violates {second.binomial}",
    )


STATEMENTS = (
    Statement("3.7", "L(D_i x R) and L(D x R_j) intersect in L(D_i x R_j)", THESIS_SIZES, check_intersections, 3),
    Statement("3.8", "bi-L has 1 + 4 + ... + (n - 1)^2 free parameters", THESIS_SIZES, check_dimension, 2),
    Statement(
        "3.10",
        "F(M_B) is not closed, and its closure lacks some bi-L-decomposable distributions",
        THESIS_SIZES,
        check_gaps,
        2,
    ),
)
