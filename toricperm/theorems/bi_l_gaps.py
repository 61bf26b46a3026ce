"""Theorem 3.10: the gaps between F(M_B), its closure and the bi-L-decomposable distributions.

Each witness is searched for on at most four items. Further items stay in their own places, which gives a
feasible face on which the model is that of four items.
"""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from toricperm.algebra.closedness import facet_matrix
from toricperm.algebra.membership import feasible_hull
from toricperm.models.decomposability import bi_l_decomposition
from toricperm.models.distribution import Distribution
from toricperm.models.rankings.path_model import PathModel
from toricperm.models.rankings.registry import model as named_model

_SEARCHED = 4


def _uniform(model: PathModel, columns: Iterable[int], n: int) -> Distribution:
    return Distribution({(*model.outcomes[column], *range(model.n + 1, n + 1)): 1 for column in columns})


def limit_outside_model(n: int) -> Distribution | None:
    """Return a distribution in the closure of F(M_B) and not in F(M_B), or None if there is none (n < 4)."""
    model = named_model("bi-L", min(n, _SEARCHED))
    facets = facet_matrix(model) == 0
    for size in range(1, model.outcome_count):
        for columns in combinations(range(model.outcome_count), size):
            face = facets[facets[:, columns].all(axis=1)].all(axis=0)
            if (feasible_hull(model.design, face) != face).any():
                return _uniform(model, np.flatnonzero(face), n)
    return None


def decomposable_outside_closure(n: int) -> Distribution | None:
    """Return a bi-L-decomposable distribution outside the closure of F(M_B); for n < 4, None.

    It is uniform on one side of a move, so that move's binomial does not vanish on it.
    """
    model = named_model("bi-L", min(n, _SEARCHED))
    sides = (_uniform(model, (column for column, _ in move.plus), n) for move in model.markov_basis())
    return next(filter(bi_l_decomposition, sides), None)
