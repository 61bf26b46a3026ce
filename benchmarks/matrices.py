"""Families of matrices for the engine's benchmark. The random ones are drawn from a seed."""

from itertools import combinations

import numpy as np

import toricperm as tp


def ranking(name, n):
    return tp.model(name, n).design.to_dense()


def log_linear(shape, margins):
    return tp.table_model(shape, margins).design.to_dense()


def three_way(*shape):
    return log_linear(shape, list(combinations(range(3), 2)))


def cycle(*levels):
    return log_linear(levels, [(v, (v + 1) % len(levels)) for v in range(len(levels))])


def with_zeros(matrix, removed, rng):
    """Remove columns at random, as structural zeros do."""
    return np.delete(matrix, rng.choice(matrix.shape[1], removed, replace=False), axis=1)


def random_graph(vertices, edges, rng):
    pairs = np.array(list(combinations(range(vertices), 2)))
    chosen = pairs[np.sort(rng.choice(len(pairs), edges, replace=False))]
    return (np.arange(vertices)[:, None, None] == chosen).sum(axis=2)


def dense(rows, columns, largest, rng):
    return rng.integers(1, largest + 1, (rows, columns))


def knapsack(columns, largest, rng):
    return np.sort(rng.integers(largest // 10, largest, (1, columns)))


def short_columns(rows, columns, rng):
    """A diagonal of 3 to 9 and two columns up to 5, which nearly generate the semigroup, beside columns up to 64."""
    short = [np.diag(rng.integers(3, 10, rows)), rng.integers(0, 6, (rows, 2))]
    return np.hstack([*short, rng.integers(4, 65, (rows, columns - rows - 2))])


def lawrence(matrix):
    """The Markov basis of this lifting is the Graver basis of the matrix."""
    identity = np.eye(matrix.shape[1], dtype=int)
    return np.block([[matrix, 0 * matrix], [identity, identity]])


def homogeneous(matrix):
    return np.vstack([np.ones(matrix.shape[1], int), matrix])


def without_repeats(matrix):
    """Drop columns of zeros, and all but the first of equal columns."""
    first = np.sort(np.unique(matrix, axis=1, return_index=True)[1])
    return matrix[:, first[matrix[:, first].any(axis=0)]]


def column_orders(matrix, rng):
    """Return the matrix as given, reversed, sorted and shuffled."""
    return [matrix, matrix[:, ::-1], matrix[:, np.lexsort(matrix[::-1])], rng.permutation(matrix, axis=1)]
