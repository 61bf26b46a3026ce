"""Theorems 3.11, 3.13 and 3.14 of Csiszár's thesis, which single out S, a group and quasi-independence."""

from fractions import Fraction
from math import factorial, prod

import numpy as np

from toricperm.combinatorics.permutations import Ordering, all_orderings
from toricperm.models.containment import log_space
from toricperm.models.decomposability import choice_weights, l_decomposition, s_decomposition
from toricperm.models.distribution import Distribution
from toricperm.models.rankings.registry import model
from toricperm.models.relabelling import generated_group, invariance_group, invariant_space
from toricperm.theorems.instances import perturbed, random_member
from toricperm.theorems.statement import THESIS_SIZES, Finding, Statement, step
from toricperm_backends.budget import Budget


def _chosen_by_weights(n: int, rng: np.random.Generator) -> Distribution:
    """Return the chain that picks each next set with a chance proportional to a random weight."""
    weights = rng.integers(1, 6, 2**n).tolist()

    def chance(before: int, item: int) -> Fraction:
        total = sum(weights[before | 1 << other] for other in range(n) if not before >> other & 1)
        return Fraction(weights[before | 1 << item], total)

    orderings = all_orderings(n).tolist()
    return Distribution([prod(chance(sum(1 << i for i in o[:k]), o[k]) for k in range(n)) for o in orderings])


def check_choice_weights(n: int, budget: Budget) -> Finding:
    rng = np.random.default_rng(n)
    inside = [Distribution(random_member(model("S", n).design, rng)) for _ in range(3)]
    inside += [_chosen_by_weights(n, rng) for _ in range(3)]
    others = [Distribution(random_member(model("L", n).design, rng)) for _ in range(3)]
    others += [Distribution(perturbed(p.to_vector(), rng)) for p in inside[::2]]
    left = [s_decomposition(p).holds for p in inside + others]
    right = [l_decomposition(p).holds and choice_weights(p) is not None for p in inside + others]
    return Finding(
        left == right and all(left[: len(inside)]),
        f"both sides, exactly, on {len(left)} positive samples: from S, choice weights or L, and perturbed",
        f"{sum(left)} are S-decomposable; the two sides differ on {sum(np.not_equal(left, right))}",
    )


def stated_group(n: int) -> frozenset[Ordering]:
    return generated_group([range(n, 0, -1), (2, 1, *range(3, n + 1))], n)


def check_invariance(n: int, budget: Budget) -> Finding:
    left = step(budget, invariance_group, model("L", n), "left")
    right = step(budget, invariance_group, model("L", n), "right")
    shown = " ".join(sorted(map(str, right.elements))[:24])
    return Finding(
        len(left) == factorial(n) and len(right) == 8 and right.elements == stated_group(n),
        f"which of the {factorial(n):,} multiplications on each side keep the row space of M_L, and so L",
        f"{len(left):,} on the left; {len(right):,} on the right: {shown}",
    )


def check_quasi_independence(n: int, budget: Budget) -> Finding:
    space = invariant_space(model("L", n), "right")
    equal = space == log_space(model("birkhoff", n))
    return Finding(
        equal,
        "by exact linear algebra, the log-probabilities that stay in L under every right multiplication",
        f"dimension {space.dimension}; it {'is' if equal else 'is not'} the space of quasi-independence",
    )


STATEMENTS = (
    Statement(
        "3.11",
        "A positive distribution is in S exactly if it is in L and chooses each next set by weights",
        THESIS_SIZES,
        check_choice_weights,
        3,
    ),
    Statement(
        "3.13",
        "L is invariant under every left multiplication, and under eight right ones",
        THESIS_SIZES,
        check_invariance,
        4,
    ),
    Statement(
        "3.14",
        "The positive distributions that stay in L under all right multiplications are the quasi-independent",
        THESIS_SIZES,
        check_quasi_independence,
        4,
    ),
)
