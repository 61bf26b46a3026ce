"""Fibres and their null law by plain recursion, sharing no code with the package."""

from collections import Counter
from math import factorial, prod

import numpy as np
from scipy.stats import chisquare

import toricperm as tp
from tests import oracle


def null_law(matrix, counts):
    """The probability of each table that has the same image and total as `counts`."""
    matrix = np.vstack([matrix, np.ones(len(counts), int)])
    found = []

    def extend(cells, rest, usable):
        if not rest[-1]:
            found.extend([cells] * (not rest.any()))
            return
        usable = usable[(matrix[:, usable] <= rest[:, None]).all(axis=0)]
        if (matrix[:, usable].any(axis=1) >= (rest > 0)).all():
            for position, cell in enumerate(usable):
                extend((*cells, cell), rest - matrix[:, cell], usable[position:])

    extend((), matrix @ counts, np.arange(len(counts)))
    tables = [tuple(np.bincount(cells, minlength=len(counts)).tolist()) for cells in found]
    weights = np.array([1 / prod(map(factorial, table)) for table in tables])
    return dict(zip(tables, weights / weights.sum(), strict=True))


def ranking_case(name, n, total, relations=(), sizes=(6, 150)):
    """A fit to simulated ballots whose fibre has a number of points within `sizes`, and its null law."""
    matrix = oracle.ranking_matrix(name, n, relations)
    model = tp.model(name, n, poset=tp.Poset(relations, range(1, n + 1)))
    for rng in map(np.random.default_rng, range(200)):
        counts = rng.multinomial(total, rng.dirichlet(np.full(matrix.shape[1], 0.6)))
        if sizes[0] <= len(law := null_law(matrix, counts)) <= sizes[1]:
            return tp.fit(model, counts), law
    raise AssertionError("no fibre of that size was found")


def counts_of(model, ballots):
    return tuple(np.bincount(model._columns_of(ballots.orderings), ballots.counts, model.outcome_count).astype(int))


def agreement(draws, law):
    """The p-value of Pearson's test that independent draws have this law. A draw outside it is an error."""
    seen = Counter(draws)
    assert set(seen) <= set(law)
    observed = np.array([seen[table] for table in law])
    expected = np.array(list(law.values())) * len(draws)
    rare = expected < max(5, np.sort(expected)[0] * 1.01)
    if rare.all():
        rare[1:] = False
    pooled = (np.append(each[~rare], each[rare].sum()) for each in (observed, expected))
    return chisquare(*pooled).pvalue
