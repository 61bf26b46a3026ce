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
