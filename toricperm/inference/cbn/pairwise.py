"""A quick guess at how well posets fit, from pairs of events alone. It only decides which are tried first."""

import math

import numpy as np

from toricperm.data.genotypes import Genotypes
from toricperm.inference.cbn.em import matching_point, occurrence_chances
from toricperm.inference.cbn.neighbours import count_covers
from toricperm_backends.jit import kernel
from toricperm_backends.sparse_rows import Array


def pair_tables(genotypes: Genotypes) -> Array:
    """Return the 2 x 2 table of every two events: indexed by the two values, and then by the two events."""
    return np.array([[genotypes.joint_counts(first, second) for second in (0, 1)] for first in (0, 1)])


@kernel
def pairwise_scores(posets: Array, tables: Array, chances: Array, penalty: float) -> Array:
    """Return the penalised sum of the log-likelihoods of all these tables, for each poset."""
    scores = np.empty(len(posets))
    n = len(chances) - 1
    error, signal = chances[n], 1 - 2 * chances[n]
    for index in range(len(posets)):
        below = posets[index]
        point = matching_point(below, chances)
        single = occurrence_chances(below, point)
        score = -penalty * count_covers(below)
        for a in range(n):
            for b in range(a):
                both, further = single[a], (below[b] | 1 << b) & ~(below[a] | 1 << a)
                for event in range(n):
                    both *= point[event] if further >> event & 1 else 1.0
                read_a, read_b = error + signal * single[a], error + signal * single[b]
                read_both = read_a * read_b + signal**2 * (both - single[a] * single[b])
                score += tables[1, 1, a, b] * math.log(max(read_both, 1e-12))
                score += tables[1, 0, a, b] * math.log(max(read_a - read_both, 1e-12))
                score += tables[0, 1, a, b] * math.log(max(read_b - read_both, 1e-12))
                score += tables[0, 0, a, b] * math.log(max(1 - read_a - read_b + read_both, 1e-12))
        scores[index] = score
    return scores
