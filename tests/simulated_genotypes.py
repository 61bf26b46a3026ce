"""Small sets of genotypes for the tests of conjunctive networks."""

import numpy as np

from tests.poset_oracle import SLIDES
from toricperm import ConjunctiveNetwork, Genotypes, Poset

POSET = Poset(SLIDES, [1, 2, 3, 4])
THETA = [0.7, 0.8, 0.6, 0.5]


def sample(size=400, error_rate=0.05, unobserved=0.0, seed=0, poset=POSET, theta=THETA):
    """`error_rate` may be a pair: for false positives, and for false negatives."""
    rng, (positive, negative) = np.random.default_rng(seed), np.broadcast_to(error_rate, 2).tolist()
    network = ConjunctiveNetwork(poset)
    table = network.simulate(theta, size, false_positive_rate=positive, false_negative_rate=negative, rng=rng)
    return table.mask(rng.random(table.shape) < unobserved)


def counted(rows):
    """Genotypes on A, B, ... from the count of each row, in which ? is unobserved."""
    table = [[None if cell == "?" else int(cell) for cell in row] for row in rows]
    return Genotypes.from_table(table, "ABCD"[: len(table[0])], list(rows.values()))
